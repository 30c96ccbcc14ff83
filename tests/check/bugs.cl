/* Each line that must be reported says so: the kind, the access, the argument or `-`, and the size of the object. `?` is any.
 * A line with BUG0 is reported only if no optimiser has had the kernel before the driver. */
#include "arguments.h"

constant int primes[4] = {2, 3, 5, 7};
global int counters[8], neighbour[8];

/* Global memory */

KERNEL(write_past_end) {
    out[ID + 1] = 1; // BUG out-of-bounds write 0 512
}
KERNEL(read_before_start) {
    out[ID] = in[ID - 1]; // BUG out-of-bounds read 1 512
}
KERNEL(loop_too_long) {
    for (int i = 0; i <= count; i++)
        out[ID] += in[i]; // BUG out-of-bounds read 1 512
}
KERNEL(unsigned_wraps) {
    out[ID] = in[(uint)ID - 1u]; // BUG out-of-bounds read 1 512
}
KERNEL(index_of_four_gigabytes) {
    out[ID] = in[ID + ((long)count << 25)]; // BUG out-of-bounds read 1 512
}
KERNEL(straddles_end) {
    *(global int *)((global char *)out + 4 * count - 2 + zero) = 1; // BUG out-of-bounds write 0 512
}
KERNEL(lands_in_other_allocation) {
    long distance = *(global volatile long *)&pointers[TO_VICTIM] - (long)out;
    out[distance / 4 + ID] = -1; // BUG out-of-bounds write 0 512
}
KERNEL(interior_pointer) {
    middle[ID] = 1; // BUG out-of-bounds write 5 512
}
KERNEL(loaded_pointer) {
    pointers[TO_SHARED][ID + 1] = 1; // BUG out-of-bounds write - 512
}
KERNEL(pointer_for_each_item) {
    global int *own = pointers[ID % 2 ? TO_SHARED : TO_SYSTEM];
    out[ID] = own[ID + ID % 2]; // BUG out-of-bounds read - 512
}
KERNEL(pointer_in_struct) {
    held.data[ID + held.count] = 1; // BUG out-of-bounds write 9 512
}
KERNEL(pointer_as_integer) {
    *(global int *)((ulong)held.data + 4 * (ID + 1)) = 1; // BUG out-of-bounds write ? 512
}
KERNEL(integer_far_outside) {
    ulong aligned = ((ulong)out + 63) & ~63UL;
    *(global int *)(aligned + 4096 * get_global_id(0)) = 1; // BUG out-of-bounds write 0 512
}
KERNEL(chosen_pointer) {
    global int *from = ID % 2 ? in : out;
    held.data[ID] = from[ID + 1]; // BUG out-of-bounds read 1 512
}
KERNEL(walking_pointer) {
    for (global int *p = out + ID; p <= out + count; p += 64)
        *p = 1; // BUG out-of-bounds write 0 512
}
KERNEL(vector_load) {
    out[ID] = vload4(0, in + ID).w; // BUG out-of-bounds read 1 512
}
KERNEL(vector_store) {
    if (ID <= 42)
        vstore3((int3)ID, ID, out); // BUG out-of-bounds write 0 512
}
KERNEL(atomic_past_end) {
    atomic_inc(&out[ID + 1]); // BUG out-of-bounds atomic 0 512
}
KERNEL(swap_past_end) {
    while (atomic_cmpxchg(&out[count], 5, 6) != 5) { // BUG out-of-bounds atomic 0 512
    }
}
typedef struct {
    int words[40];
} record;
KERNEL(struct_copy) {
    if (ID < 4)
        ((global record *)out)[ID] = *(global record *)in; // BUG out-of-bounds write 0 512
}
KERNEL(long_asynchronous_copy) {
    event_t done = async_work_group_copy(scratch, in + 100, 64, 0); // BUG out-of-bounds read 1 512
    wait_group_events(1, &done);
}
KERNEL(unused_read) {
    int unused = in[count]; // BUG0 out-of-bounds read 1 512
}
KERNEL(constant_table) {
    out[ID] = primes[ID % 5]; // BUG out-of-bounds read - 16
}
KERNEL(constant_index_of_constant) {
    constant int *table = primes;
    out[ID] = table[4]; // BUG0 out-of-bounds read - 16
}
KERNEL(into_next_variable) {
    neighbour[ID % 8] = counters[ID % 9]; // BUG out-of-bounds read - 32
}
static void put(int *to, int index) {
    to[index] = 1; // BUG out-of-bounds write 0 512 generic_pointer
}
KERNEL(generic_pointer) {
    put(out, ID + 1);
}

/* Local and private memory */

KERNEL(local_array) {
    local int first[64], second[64];
    second[LID] = 1;
    first[LID + 1] = 2; // BUG out-of-bounds write - 256
    BARRIER;
    out[ID] = first[LID | 1] + second[63 - LID];
}
KERNEL(local_argument) {
    scratch[LID + 64] = 1; // BUG out-of-bounds write 7 256
}
KERNEL(local_pointer_in_array) {
    local int *both[] = {scratch, spare};
    both[zero][LID + 1] = 1; // BUG out-of-bounds write 7 256
}
KERNEL(private_array) {
    int own[4] = {1, 2, 3, zero};
    own[ID % 5] = count;       // BUG out-of-bounds write - 16
    out[ID] = own[ID % 7 - 1]; // BUG out-of-bounds read - 16
}
KERNEL(private_constant_index) {
    int own[4];
    for (int i = 0; i <= 4; i++)
        own[i] = i; // BUG0 out-of-bounds write - 16
    int end = 4;
    out[ID] = own[end]; // BUG0 out-of-bounds read - 16
}
KERNEL(private_struct) {
    record own;
    int end = 40;
    own.words[end] = 1; // BUG0 out-of-bounds write - 160
}
KERNEL(private_pointer_in_array) {
    int first[4] = {zero}, second[4] = {count}, *both[] = {first, second};
    out[ID] = both[ID % 2][zero + ID % 2 * 4]; // BUG out-of-bounds read - 16
}
KERNEL(array_in_struct_argument) {
    out[ID] = held.table[ID % 5]; // BUG out-of-bounds read 9 48
}

/* Pointers that lead nowhere */

KERNEL(freed_argument) {
    freed[ID] = 1; // BUG use-after-free write 3 512
}
KERNEL(freed_loaded) {
    out[ID] = pointers[TO_FREED][ID]; // BUG use-after-free read - 512
}
KERNEL(freed_in_struct) {
    out[ID] = held.freed[0]; // BUG use-after-free read 9 512
}
KERNEL(null_argument) {
    nothing[ID] = 1; // BUG null-pointer write 4 0
}
KERNEL(null_loaded) {
    out[ID] = pointers[TO_NULL][ID + (count << 20)]; // BUG null-pointer read - 0
}
KERNEL(null_on_one_path) {
    global int *to = 0;
    if (ID != 77)
        to = out;
    to[ID] = 1; // BUG0 null-pointer write - 0
}
KERNEL(unmapped) {
    out[ID] = *pointers[TO_UNMAPPED]; // BUG wild-pointer read - 0
}
KERNEL(read_only_buffer) {
    fixed[ID] = -1;             // BUG read-only write 2 ?
    atomic_inc(&fixed[zero]); // BUG read-only atomic 2 ?
}

/* Barriers */

KERNEL(barrier_in_branch) {
    if (LID < 32)
        BARRIER; // BUG divergent-barrier barrier - -
}
KERNEL(return_before_barrier) {
    if (ID >= count - 3)
        return;
    BARRIER; // BUG divergent-barrier barrier - -
}
KERNEL(two_barriers) {
    if (LID % 2) {
        BARRIER; // BUG0 divergent-barrier barrier - -
        out[ID] = 1;
    } else {
        BARRIER; // BUG0 divergent-barrier barrier - -
    }
}
KERNEL(barrier_in_uneven_loop) {
    for (int i = LID; i < 100; i += 64)
        BARRIER; // BUG divergent-barrier barrier - -
}
KERNEL(reduction_in_branch) {
    if (LID)
        out[ID] = work_group_reduce_add(ID); // BUG divergent-barrier barrier - -
}
KERNEL(sub_group_barrier_in_branch) {
    if (LID % 2)
        sub_group_barrier(CLK_LOCAL_MEM_FENCE); // BUG divergent-barrier sub-group - -
}

/* Races */

KERNEL(read_after_write) {
    scratch[LID] = ID;
    out[ID] = scratch[LID ^ 1]; // BUG race read 7 256
}
KERNEL(write_after_read) {
    local int part[64];
    part[LID] = ID;
    BARRIER;
    int next = part[(LID + 1) % 64];
    part[LID] = next; // BUG race write - 256
    BARRIER;
    out[ID] = part[0];
}
KERNEL(next_round_overwrites) {
    for (int round = 0; round < in[2]; round++) /* On one line, as either side may be the one that is reported. */
        scratch[LID] = ID + round, BARRIER, out[ID] += scratch[63 - LID]; // BUG race ? 7 256
}
KERNEL(barrier_is_skipped) {
    scratch[LID] = ID;
    if (zero)
        BARRIER;
    out[ID] = scratch[LID ^ 1]; // BUG race read 7 256
}
KERNEL(arrays_do_not_take_turns) {
    scratch[LID] = spare[LID] = ID;
    BARRIER;
    int next = scratch[LID ^ 1];
    (zero ? spare : scratch)[LID] = next; // BUG race write 7 256
}
KERNEL(pairs_increment) {
    scratch[LID] = 0;
    BARRIER;
    scratch[LID / 2]++; // BUG race write 7 256
}
KERNEL(barrier_for_global_memory) {
    scratch[LID] = ID;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[ID] = scratch[63 - LID]; // BUG race read 7 256
}
KERNEL(different_values) {
    scratch[LID / 2] = ID; // BUG race write 7 256
}
KERNEL(values_differ_far_apart) {
    if (LID % 63 == 0)
        *scratch = ID; // BUG race write 7 256
}
KERNEL(plain_increment) {
    scratch[LID] = 0;
    BARRIER;
    scratch[0] += 1; // BUG race ? 7 256
}
KERNEL(last_reader_writes) {
    scratch[LID] = ID;
    BARRIER;
    out[ID] = scratch[0];
    if (LID == 63)
        scratch[0] = 1; // BUG race write 7 256
}
KERNEL(lock_step_reduction) {
    volatile local int *part = scratch;
    part[LID] = ID;
    BARRIER;
    for (int step = 4; step; step /= 2)
        if (LID < step)
            part[LID] += part[LID + step]; // BUG race ? 7 256
}
KERNEL(read_during_atomics) {
    scratch[LID] = 0;
    BARRIER;
    atomic_inc(scratch);
    if (LID == 63)
        out[ID] = *scratch; // BUG race read 7 256
}
KERNEL(bytes_and_words) {
    scratch[LID] = 0;
    BARRIER;
    ((local char *)scratch)[4 * LID + 1] = 1;
    out[ID] = ((local short *)scratch)[2 * (LID & ~1)]; // BUG race read 7 256
}
KERNEL(wide_vectors) {
    scratch[LID] = ID;
    out[ID] = vload8(LID / 8, scratch).s7; // BUG race read 7 256
}
KERNEL(only_whole_vectors) {
    local int4 fours[64];
    fours[LID] = ID;
    out[ID] = any(((local int8 *)fours)[LID / 2] > 9); // BUG race read - 1024
}
KERNEL(sub_group_barrier_is_not_enough) {
    scratch[LID] = ID;
    BARRIER;
    out[ID] = scratch[0];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (LID == 63)
        scratch[0] = ID; // BUG race write 7 256
}
KERNEL(copy_not_waited_for) {
    async_work_group_copy(scratch, in, 64, 0);
    out[ID] = scratch[LID]; // BUG race read 7 256
}

/* Local memory that nothing wrote */

KERNEL(never_written) {
    out[ID] = scratch[LID]; // BUG uninitialized read 7 256
}
KERNEL(half_written) {
    local int part[64];
    if (LID < 32)
        part[LID] = ID;
    BARRIER;
    out[ID] = part[63 - LID]; // BUG uninitialized read - 256
}
KERNEL(written_by_other_group) {
    if (get_group_id(0) == 0)
        scratch[LID] = 1;
    BARRIER;
    out[ID] = scratch[LID]; // BUG uninitialized read 7 256
}
KERNEL(counter_not_cleared) {
    atomic_add(&scratch[LID % 4], 1); // BUG uninitialized atomic 7 256
}
KERNEL(last_long_not_written) {
    local long wide[64];
    if (LID < 63)
        wide[LID] = ID;
    BARRIER;
    long2 pair = vload2(LID / 2, wide); // BUG uninitialized read - 512
    out[ID] = pair.x * pair.y;
}
KERNEL(sum_not_cleared) {
    scratch[LID] += ID; // BUG uninitialized read 7 256
}
KERNEL(member_not_written) {
    local struct {
        long key;
        int value;
    } pairs[64];
    pairs[LID].key = ID;
    BARRIER;
    out[ID] = pairs[63 - LID].value; // BUG0 uninitialized read - 1024
}
KERNEL(vector_partly_written) {
    if (LID < 63)
        scratch[LID] = 1;
    BARRIER;
    vstore4(vload4(LID % 16, scratch), LID % 16, out); // BUG uninitialized read 7 256
}

/* Division */

KERNEL(divides_by_argument) {
    out[ID] = ID / zero; // BUG division-by-zero division - -
}
KERNEL(remainder_in_one_item) {
    out[ID] = (ulong)count % (ulong)(ID ^ 100); // BUG division-by-zero division - -
}
KERNEL(divides_vectors) {
    int4 quotients = (int4)count / (int4)(1, 2, ID, 4); // BUG division-by-zero division - -
    out[ID] = quotients.x + quotients.z;
}
KERNEL(unused_quotient) {
    int none = 0, unused = ID / none; // BUG0 division-by-zero division - -
}
