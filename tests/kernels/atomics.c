/* Atomics whose results matter, with many lanes and many groups on one address. */
#include "kernels/builds.h"

enum { GROUP = 100, GROUPS = 64, ITEMS = GROUP * GROUPS };

/* Each item that is not a multiple of three draws a ticket. In every run of `span` items, the tickets must be 0, 1, 2
 * and so on, in some order. */
static void check_tickets(sl_test *test, const char *source, uint32_t span) {
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint64_t *counter = sl_test_alloc(test, sizeof *counter);
    uint32_t *tickets = sl_test_alloc(test, ITEMS * sizeof *tickets);
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(counter), SL_ARG(tickets));
    for (uint32_t first = 0; first < ITEMS; first += span) {
        uint8_t seen[ITEMS] = {0};
        uint32_t drawn = 0;
        for (uint32_t id = first; id < first + span; id++) {
            if (id % 3) {
                assert_in_range(tickets[id], 0, span - 1);
                seen[tickets[id]]++;
                drawn++;
            }
        }
        for (uint32_t ticket = 0; ticket < drawn; ticket++)
            assert_int_equal(seen[ticket], 1);
    }
}

#define TICKET_KERNEL(type, ...)                                                                                       \
    CL(kernel void k(global type *counter, global uint *tickets) {                                                     \
        local uint in_group;                                                                                           \
        if (get_local_id(0) == 0)                                                                                      \
            in_group = 0;                                                                                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                                  \
        uint ticket = 0;                                                                                               \
        if (get_global_id(0) % 3) {                                                                                    \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
        tickets[get_global_id(0)] = ticket;                                                                            \
    })

static void global_add(void **state) {
    check_tickets(*state, TICKET_KERNEL(uint, ticket = atomic_add(counter, 1);), ITEMS);
}

static void local_add(void **state) {
    check_tickets(*state, TICKET_KERNEL(uint, ticket = atomic_add(&in_group, 1);), GROUP);
}

static void wide_add(void **state) {
    const char *source = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" TICKET_KERNEL(
        ulong, ticket = atom_add(counter, 0x100000001UL) >> 32;);
    check_tickets(*state, source, ITEMS);
}

static void global_compare_exchange_loop(void **state) {
    const char *source = TICKET_KERNEL(
        uint, for (uint seen; (seen = atomic_cmpxchg(counter, ticket, ticket + 1)) != ticket;) ticket = seen;);
    check_tickets(*state, source, ITEMS);
}

static void local_compare_exchange_loop(void **state) {
    const char *source = TICKET_KERNEL(
        uint, for (uint seen; (seen = atomic_cmpxchg(&in_group, ticket, ticket + 1)) != ticket;) ticket = seen;);
    check_tickets(*state, source, GROUP);
}

static void c11_compare_exchange_loop(void **state) {
    const char *source = TICKET_KERNEL(atomic_uint, {
        ticket = atomic_load_explicit(counter, memory_order_acquire, memory_scope_device);
        while (!atomic_compare_exchange_strong(counter, &ticket, ticket + 1))
            continue;
    });
    check_tickets(*state, source, ITEMS);
}

/* The lock is in the low half of the counter, and guards its high half. */
#define LOCK_KERNEL(take, give)                                                                                        \
    TICKET_KERNEL(uint, volatile global uint *lock = counter; take; mem_fence(CLK_GLOBAL_MEM_FENCE);                   \
                  ticket = lock[1]++; mem_fence(CLK_GLOBAL_MEM_FENCE); give;)

/* OpenCL does not promise that items of one group can wait for each other, but the CPU device lets them take locks. */
static void check_lock(sl_test *test, const char *source, uint32_t span) {
    if (!test->is_cpu)
        skip();
    check_tickets(test, source, span);
}

static void lock_holds_a_constant(void **state) {
    check_lock(*state, LOCK_KERNEL(while (atomic_cmpxchg(lock, 0, 1)) continue, atomic_xchg(lock, 0)), ITEMS);
}

static void lock_holds_its_owner(void **state) {
    check_lock(*state, LOCK_KERNEL(while (atomic_xchg(lock, get_global_id(0) + 1)) continue, atomic_xchg(lock, 0)),
               ITEMS);
}

/* Within one group, so that no thread waits for another that the system has put aside. */
static void ticket_lock(void **state) {
    const char *source = CL(kernel void k(global uint * unused, global uint * tickets) {
        local uint next, served, count;
        if (get_local_id(0) == 0)
            next = served = count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_global_id(0) % 3) {
            uint mine = atomic_inc(&next);
            while (*(volatile local uint *)&served != mine)
                continue;
            tickets[get_global_id(0)] = (*(volatile local uint *)&count)++;
            atomic_inc(&served);
        }
    });
    check_lock(*state, source, GROUP);
}

/* Each value that is put in comes out once, but for the one that stays. */
static void exchange_loses_nothing(void **state) {
    sl_test *test = *state;
    const char *source = CL(kernel void k(global uint * slot, global uint * counts) {
        atomic_add(&counts[atomic_xchg(slot, (uint)get_global_id(0) + 1)], 1);
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint32_t *slot = sl_test_alloc(test, sizeof *slot), *counts = sl_test_alloc(test, (ITEMS + 1) * sizeof *counts);
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(slot), SL_ARG(counts));
    for (uint32_t i = 0; i <= ITEMS; i++)
        assert_int_equal(counts[i], i != *slot);
}

static void local_exchange_loses_nothing(void **state) {
    sl_test *test = *state;
    const char *source = CL(kernel void k(global uint * sum) {
        local uint slot;
        slot = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(sum, atomic_xchg(&slot, (uint)get_local_id(0) + 1));
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(sum, get_local_id(0) ? 0 : slot);
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint32_t *sum = sl_test_alloc(test, sizeof *sum);
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(sum));
    assert_int_equal(*sum, GROUPS * GROUP * (GROUP + 1) / 2);
}

/* The steps by which items raise a maximum add up to its last value. */
static void maximum_gives_what_it_replaced(void **state) {
    sl_test *test = *state;
    const char *source = CL(kernel void k(global uint * peaks, global uint * sum) {
        uint id = get_global_id(0), height = id * 7919 % get_global_size(0);
        atomic_add(sum, sub_sat(height, atomic_max(&peaks[height % 2], height)));
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint32_t *peaks = sl_test_alloc(test, 2 * sizeof *peaks), *sum = sl_test_alloc(test, sizeof *sum);
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(peaks), SL_ARG(sum));
    assert_int_equal(peaks[0], ITEMS - 2);
    assert_int_equal(peaks[1], ITEMS - 1);
    assert_int_equal(*sum, peaks[0] + peaks[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(global_add),
        SL_TEST(local_add),
        SL_TEST(wide_add),
        SL_TEST(global_compare_exchange_loop),
        SL_TEST(local_compare_exchange_loop),
        SL_TEST(c11_compare_exchange_loop),
        SL_TEST(lock_holds_a_constant),
        SL_TEST(lock_holds_its_owner),
        SL_TEST(ticket_lock),
        SL_TEST(exchange_loses_nothing),
        SL_TEST(local_exchange_loses_nothing),
        SL_TEST(maximum_gives_what_it_replaced),
    };
    return KERNEL_TESTS_MAIN(tests);
}
