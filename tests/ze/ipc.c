/* Memory and events between processes. The other process is this program again, which is told its part and reads a
 * handle from its standard input. */
#include "ze/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define REFUSED(call) ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, call)
enum { NOBODY = 65534 };

typedef union {
    ze_ipc_mem_handle_t memory;
    ze_ipc_event_pool_handle_t pool;
    ze_ipc_event_counter_based_handle_t counter;
} any_handle;

typedef struct {
    pid_t id;
    int output;
} other_process;

static other_process start(const char *part, const any_handle *handle) {
    int in[2], out[2];
    assert_int_equal(pipe2(in, O_CLOEXEC), 0);
    assert_int_equal(pipe2(out, O_CLOEXEC), 0);
    assert_int_equal(write(in[1], handle, sizeof *handle), sizeof *handle);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    other_process other = {.output = out[0]};
    assert_int_equal(
        posix_spawn(&other.id, "/proc/self/exe", &actions, NULL, (char *[]){"ipc", (char *)part, NULL}, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(in[0]);
    close(in[1]);
    close(out[1]);
    return other;
}

static void say_ready(void) {
    assert_int_equal(write(STDOUT_FILENO, "", 1), 1);
}

static void await_ready(other_process other) {
    assert_int_equal(read(other.output, &(char){0}, 1), 1);
}

static void finish(other_process other) {
    int status;
    assert_int_equal(waitpid(other.id, &status, 0), other.id);
    close(other.output);
    assert_int_equal(status, 0);
}

static any_handle handle_of(sl_test *test, const void *memory) {
    any_handle handle;
    ZE_OK(zeMemGetIpcHandle(test->context, memory, &handle.memory));
    return handle;
}

static void *open_memory(sl_test *test, const any_handle *handle) {
    void *memory;
    ZE_OK(zeMemOpenIpcHandle(test->context, test->device, handle->memory, 0, &memory));
    return memory;
}

static size_t count_descriptors(void) {
    glob_t found;
    assert_int_equal(glob("/proc/self/fd/*", 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Memory */

static void turn_ones_into_twos(sl_test *test, const any_handle *handle) {
    void *memory = open_memory(test, handle);
    size_t size;
    ZE_OK(zeMemGetAddressRange(test->context, memory, NULL, &size));
    expect_words(test, memory, size, 1);
    fill_words(test, memory, size, 2);
    ZE_OK(zeMemCloseIpcHandle(test->context, memory));
}

static void another_process_reads_and_writes_an_allocation(void **state) {
    sl_test *test = *state;
    const size_t sizes[] = {4, 5000, (5 << 20) + 4};
    for (size_t i = 0; i < SL_COUNT(sizes); i++) {
        void *memory = new_memory(test, i == 1 ? ZE_MEMORY_TYPE_HOST : ZE_MEMORY_TYPE_DEVICE, sizes[i]);
        fill_words(test, memory, sizes[i], 1);
        any_handle handle = handle_of(test, memory);
        finish(start("turn_ones_into_twos", &handle));
        ZE_OK(zeMemPutIpcHandle(test->context, handle.memory));
        expect_words(test, memory, sizes[i], 2);
    }
}

static void a_kernel_sees_host_memory_after_it_is_shared(void **state) {
    sl_test *test = *state;
    uint32_t *memory = new_memory(test, ZE_MEMORY_TYPE_HOST, 256);
    fill_words(test, memory, 256, 1);
    any_handle handle = handle_of(test, memory);
    finish(start("turn_ones_into_twos", &handle));
    append_increment(test->list, new_increment(test, memory), 64, NULL, NULL);
    assert_all(memory, 64, 3);
}

static void another_process_opens_physical_memory(void **state) {
    skip_under_layers("physical memory cannot be destroyed");
    sl_test *test = *state;
    size_t page;
    void *range;
    ze_physical_mem_handle_t physical;
    ZE_OK(zeVirtualMemQueryPageSize(test->context, test->device, 1, &page));
    ZE_OK(zePhysicalMemCreate(test->context, test->device,
                              &(ze_physical_mem_desc_t){ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = page}, &physical));
    ZE_OK(zeVirtualMemReserve(test->context, NULL, page, &range));
    ZE_OK(zeVirtualMemMap(test->context, range, page, physical, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    fill_words(test, range, page, 1);
    any_handle handle = handle_of(test, range);
    finish(start("turn_ones_into_twos", &handle));
    expect_words(test, range, page, 2);
    ZE_OK(zeVirtualMemFree(test->context, range, page));
    ZE_OK(zePhysicalMemDestroy(test->context, physical));
    REFUSED(zeMemOpenIpcHandle(test->context, test->device, handle.memory, 0, &range));
}

static void what_a_process_opens_of_its_own_outlives_the_allocation(void **state) {
    skip_under_layers("a GPU gives one address twice");
    sl_test *test = *state;
    void *memory, *other;
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, 64, 0, &memory));
    fill_words(test, memory, 64, 7);
    any_handle handle = handle_of(test, memory);
    sl_test_setup(&other);
    sl_test *openers[] = {test, test, other, other};
    void *opened[SL_COUNT(openers)];
    for (size_t i = 0; i < SL_COUNT(openers); i++)
        opened[i] = open_memory(openers[i], &handle);
    ZE_OK(zeMemFree(test->context, memory));
    for (size_t i = 0; i < SL_COUNT(openers); i++) {
        expect_words(openers[i], opened[i], 64, 7);
        ZE_OK(zeMemCloseIpcHandle(openers[i]->context, opened[i]));
    }
    sl_test_teardown(&other);
    REFUSED(zeMemOpenIpcHandle(test->context, test->device, handle.memory, 0, &memory));
}

static void be_refused_as_nobody(sl_test *test, const any_handle *handle) {
    assert_int_equal(setuid(NOBODY), 0);
    REFUSED(zeMemOpenIpcHandle(test->context, test->device, handle->memory, 0, &(void *){0}));
}

static void another_user_cannot_open_even_the_right_handle(void **state) {
    sl_test *test = *state;
    if (geteuid() != 0)
        skip(); /* Only root can become someone else. */
    any_handle handle = handle_of(test, new_memory(test, ZE_MEMORY_TYPE_DEVICE, 64));
    finish(start("be_refused_as_nobody", &handle));
}

static void stale_and_foreign_handles_are_refused(void **state) {
    sl_test *test = *state;
    void *memory;
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, 64, 0, &memory));
    any_handle stale = handle_of(test, memory), blank = {0};
    REFUSED(zeMemCloseIpcHandle(test->context, memory));
    REFUSED(zeEventPoolOpenIpcHandle(test->context, stale.pool, &(ze_event_pool_handle_t){0}));
    ZE_OK(zeMemFree(test->context, memory));
    handle_of(test, new_memory(test, ZE_MEMORY_TYPE_DEVICE, 64)); /* This one takes the descriptor's number. */
    REFUSED(zeMemOpenIpcHandle(test->context, test->device, stale.memory, 0, &memory));
    REFUSED(zeMemOpenIpcHandle(test->context, test->device, blank.memory, 0, &memory));
    REFUSED(zeMemPutIpcHandle(test->context, blank.memory));
    REFUSED(zeMemGetIpcHandle(test->context, &blank, &blank.memory));
    REFUSED(zeMemGetIpcHandle(test->context, new_memory(test, ZE_MEMORY_TYPE_SHARED, 64), &blank.memory));
}

static sl_test *on_cpu(void **state) {
    if (!((sl_test *)*state)->is_cpu)
        skip(); /* The host cannot look at a GPU's memory. */
    return *state;
}

static void a_handle_shows_nothing_but_its_allocation(void **state) {
    sl_test *test = on_cpu(state);
    enum { SIZE = 100, PAGE = 4096 };
    uint8_t *neighbours[8];
    for (size_t i = 0; i < SL_COUNT(neighbours); i++)
        neighbours[i] = memset(new_memory(test, ZE_MEMORY_TYPE_DEVICE, SIZE), 0xff, SIZE);
    any_handle handle = handle_of(test, neighbours[4]);
    uint8_t *opened = open_memory(test, &handle), *page = opened - (uintptr_t)opened % PAGE;
    for (uint8_t *byte = page; byte < page + PAGE; byte++)
        assert_int_equal(*byte, byte >= opened && byte < opened + SIZE ? 0xff : 0);
    memset(page, 1, PAGE);
    for (size_t i = 0; i < SL_COUNT(neighbours); i++)
        assert_int_equal(neighbours[i][0], i == 4 ? 1 : 0xff);
}

static void freed_memory_is_private_again(void **state) {
    sl_test *test = on_cpu(state);
    size_t descriptors = count_descriptors();
    for (size_t size = 1024; size <= 4 << 20; size *= 64) {
        void *memory;
        ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, size, 0, &memory));
        any_handle handle = handle_of(test, memory);
        uint32_t *opened = open_memory(test, &handle);
        ZE_OK(zeMemFree(test->context, memory));
        fill_words(test, opened, size, 0x5ec2e7);
        uint32_t *fresh = new_memory(test, ZE_MEMORY_TYPE_DEVICE, size);
        assert_null(memmem(fresh, size, opened, 8));
        fill_words(test, fresh, size, 1);
        assert_all(opened, size / 4, 0x5ec2e7);
        ZE_OK(zeMemCloseIpcHandle(test->context, opened));
    }
    assert_int_equal(count_descriptors(), descriptors);
}

static void a_fork_shares_only_what_was_exported(void **state) {
    sl_test *test = on_cpu(state);
    char *memory[] = {new_memory(test, ZE_MEMORY_TYPE_HOST, 8), new_memory(test, ZE_MEMORY_TYPE_HOST, 8),
                      new_memory(test, ZE_MEMORY_TYPE_DEVICE, 4 << 20)};
    for (size_t i = 0; i < SL_COUNT(memory); i++)
        *memory[i] = 1;
    handle_of(test, memory[0]);
    pid_t child = fork();
    if (child == 0) {
        *memory[0] = *memory[1] = *memory[2] = 2;
        _exit(0);
    }
    finish((other_process){child, -1});
    assert_true(*memory[0] == 2 && *memory[1] == 1 && *memory[2] == 1);
}

static void share_while_kernels_count(sl_test *test) {
    enum { ITEMS = 1 << 20, ROUNDS = 400 };
    uint32_t *data = new_memory(test, ZE_MEMORY_TYPE_DEVICE, (size_t)4 * ITEMS);
    fill_words(test, data, (size_t)4 * ITEMS, 0);
    ze_kernel_handle_t kernel = new_increment(test, data);
    ze_command_list_handle_t lists[] = {new_immediate_list(test), new_immediate_list(test)};
    ze_event_handle_t before = NULL, gate = new_event(test, 0);
    for (int i = 0; i < ROUNDS; i++) {
        ze_event_handle_t done = new_event(test, 0);
        append_increment(lists[i % 2], kernel, ITEMS, done, before);
        before = done;
    }
    append_increment(lists[1], kernel, ITEMS, NULL, gate);
    handle_of(test, data);
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeCommandListHostSynchronize(lists[1], FOREVER));
    expect_words(test, data, (size_t)4 * ITEMS, ROUNDS + 1);
}

typedef struct {
    ze_command_list_handle_t list;
    ze_kernel_handle_t kernel;
    _Atomic uint32_t rounds;
    _Atomic bool done;
} submitting;

enum { SUBMITTED_ITEMS = 1 << 12 };

static void *submit_until_done(void *data) {
    submitting *job = data;
    for (; !job->done; job->rounds++) {
        append_increment(job->list, job->kernel, SUBMITTED_ITEMS, NULL, NULL);
        if (job->rounds % 4 == 3)
            ZE_OK(zeCommandListHostSynchronize(job->list, FOREVER));
    }
    ZE_OK(zeCommandListHostSynchronize(job->list, FOREVER));
    return NULL;
}

/* The kernels count at the start of an allocation that takes long to copy. */
static void share_while_a_thread_submits(sl_test *test, ze_memory_type_t type) {
    enum { BYTES = 64 << 20 };
    uint32_t *data = new_memory(test, type, BYTES);
    fill_words(test, data, BYTES, 1);
    submitting job = {new_immediate_list(test), .kernel = new_increment(test, data)};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, submit_until_done, &job), 0);
    while (job.rounds < 4)
        usleep(100);
    handle_of(test, data);
    job.done = true;
    pthread_join(thread, NULL);
    expect_words(test, data, (size_t)4 * SUBMITTED_ITEMS, 1 + job.rounds);
}

/* As in a container. */
static void share_without_userfaultfd(sl_test *test, [[maybe_unused]] const any_handle *handle) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){SL_COUNT(rules), rules}), 0);
    share_while_kernels_count(test);
    share_while_a_thread_submits(test, ZE_MEMORY_TYPE_DEVICE);
}

static void sharing_loses_nothing_that_kernels_write_meanwhile(void **state) {
    sl_test *test = *state;
    share_while_kernels_count(test);
    share_while_a_thread_submits(test, ZE_MEMORY_TYPE_HOST);
    if (test->is_cpu)
        finish(start("share_without_userfaultfd", &(any_handle){0}));
}

static sl_test *where_writers_can_be_held(void **state) {
    int watcher = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    if (watcher < 0)
        skip(); /* Containers often forbid it. */
    close(watcher);
    return on_cpu(state);
}

enum { COUNTERS = 4096, COUNTER_STEP = 1024 };

typedef struct {
    volatile uint32_t *words;
    _Atomic uint32_t rounds;
    _Atomic bool done;
} counting;

static void *count_until_done(void *data) {
    counting *job = data;
    for (; !job->done; job->rounds++)
        for (size_t i = 0; i < COUNTERS; i++)
            job->words[i * COUNTER_STEP]++;
    return NULL;
}

static void share_while_a_thread_counts(sl_test *test) {
    for (int touched = 0; touched < 4; touched++) {
        counting job = {.words = new_memory(test, ZE_MEMORY_TYPE_HOST, sizeof(uint32_t) * COUNTERS * COUNTER_STEP)};
        for (size_t i = 0; i < COUNTERS; i++)
            if (job.words[i * COUNTER_STEP])
                job.words[i * COUNTER_STEP] = 0;
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, count_until_done, &job), 0);
        while (touched && !job.rounds)
            sched_yield();
        handle_of(test, (const void *)job.words);
        job.done = true;
        pthread_join(thread, NULL);
        for (size_t i = 0; i < COUNTERS; i++)
            assert_int_equal(job.words[i * COUNTER_STEP], job.rounds);
    }
}

static void share_as_nobody(sl_test *test, [[maybe_unused]] const any_handle *handle) {
    assert_int_equal(setuid(NOBODY), 0);
    share_while_a_thread_counts(test);
}

static void sharing_loses_nothing_that_a_thread_writes_meanwhile(void **state) {
    share_while_a_thread_counts(where_writers_can_be_held(state));
    if (geteuid() == 0)
        finish(start("share_as_nobody", &(any_handle){0}));
}

static void a_kernel_can_wait_for_the_process_that_gets_the_handle(void **state) {
    sl_test *test = where_writers_can_be_held(state);
    uint32_t *flag = new_memory(test, ZE_MEMORY_TYPE_DEVICE, 4);
    fill_words(test, flag, 4, 1);
    ze_kernel_handle_t kernel =
        new_kernel(test, "kernel void await(global int *p) { while (atomic_or(p, 0) != 2); }", "await");
    SL_TEST_ARGS(kernel, SL_ARG(flag));
    ze_command_list_handle_t list = new_immediate_list(test);
    ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
    any_handle handle = handle_of(test, flag);
    finish(start("turn_ones_into_twos", &handle));
    ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
}

/* Events */

static ze_event_handle_t event_at(ze_event_pool_handle_t pool, uint32_t index) {
    ze_event_handle_t event;
    ZE_OK(zeEventCreate(pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC, .index = index}, &event));
    return event;
}

static void answer_an_event(sl_test *test, const any_handle *handle) {
    ze_event_pool_handle_t pool;
    ZE_OK(zeEventPoolOpenIpcHandle(test->context, handle->pool, &pool));
    ze_event_handle_t question = event_at(pool, 0), answer = event_at(pool, 999);
    REFUSED(
        zeEventCreate(pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC, .index = 1000}, &(ze_event_handle_t){0}));
    ze_command_list_handle_t list = new_immediate_list(test);
    ZE_OK(zeCommandListAppendWaitOnEvents(list, 1, &question));
    ZE_OK(zeCommandListAppendEventReset(list, question));
    ZE_OK(zeCommandListAppendBarrier(list, answer, 0, NULL));
    say_ready();
    ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
    ZE_OK(zeEventDestroy(question));
    ZE_OK(zeEventDestroy(answer));
    ZE_OK(zeEventPoolCloseIpcHandle(pool));
}

static void queues_and_hosts_wait_for_another_process(void **state) {
    skip_under_layers("an opened event pool is an unknown handle");
    sl_test *test = *state;
    ze_event_pool_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                 .flags = ZE_EVENT_POOL_FLAG_IPC | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, .count = 1000};
    ze_event_pool_handle_t pool;
    ZE_OK(zeEventPoolCreate(test->context, &desc, 0, NULL, &pool));
    ze_event_handle_t question = event_at(pool, 0), answer = event_at(pool, 999);
    any_handle handle;
    ZE_OK(zeEventPoolGetIpcHandle(pool, &handle.pool));
    other_process other = start("answer_an_event", &handle);
    await_ready(other);
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventQueryStatus(answer));
    uint64_t asked;
    ZE_OK(zeDeviceGetGlobalTimestamps(test->device, &(uint64_t){0}, &asked));
    ZE_OK(zeEventHostSignal(question));
    ZE_OK(zeEventHostSynchronize(answer, FOREVER));
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventQueryStatus(question));
    ze_kernel_timestamp_result_t times;
    ZE_OK(zeEventQueryKernelTimestamp(answer, &times));
    assert_true(times.global.kernelEnd + MILLISECOND > asked);
    finish(other);

    ZE_OK(zeEventDestroy(answer));
    answer = event_at(pool, 999);
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventQueryStatus(answer));
    ZE_OK(zeEventPoolPutIpcHandle(test->context, handle.pool));
    REFUSED(zeEventPoolCloseIpcHandle(pool));
    ZE_OK(zeEventDestroy(question));
    ZE_OK(zeEventDestroy(answer));
    ZE_OK(zeEventPoolDestroy(pool));
}

static void await_a_counter(sl_test *test, const any_handle *handle) {
    ze_event_handle_t event;
    ZE_OK(zeEventCounterBasedOpenIpcHandle(test->context, handle->counter, &event));
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventQueryStatus(event));
    say_ready();
    ZE_OK(zeCommandListAppendWaitOnEvents(test->list, 1, &event));
    ZE_OK(zeEventCounterBasedCloseIpcHandle(event));
}

static void a_counter_handle_names_one_use(void **state) {
    skip_under_layers("an opened event is an unknown handle");
    sl_test *test = *state;
    ze_event_handle_t event = new_counted_event(test, ZE_EVENT_COUNTER_BASED_FLAG_IPC, NULL), gate = new_event(test, 0);
    ZE_OK(zeCommandListAppendBarrier(new_immediate_list(test), event, 1, &gate));
    any_handle handle;
    ZE_OK(zeEventCounterBasedGetIpcHandle(event, &handle.counter));
    ZE_OK(zeCommandListAppendBarrier(test->list, event, 0, NULL));
    other_process other = start("await_a_counter", &handle);
    await_ready(other);
    ZE_OK(zeEventHostSignal(gate));
    finish(other);

    ze_event_pool_handle_t plain;
    ZE_OK(zeEventGetEventPool(gate, &plain));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, zeEventPoolGetIpcHandle(plain, &handle.pool));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, zeEventCounterBasedGetIpcHandle(gate, &handle.counter));
}

static int play(const char *part) {
#define PART(function)                                                                                                 \
    {                                                                                                                  \
        #function, function                                                                                            \
    }
    static const struct {
        const char *name;
        void (*run)(sl_test *test, const any_handle *handle);
    } parts[] = {PART(turn_ones_into_twos),       PART(be_refused_as_nobody), PART(share_as_nobody),
                 PART(share_without_userfaultfd), PART(answer_an_event),      PART(await_a_counter)};
    setenv("CMOCKA_TEST_ABORT", "1", true);
    alarm(120);
    any_handle handle;
    void *test;
    if (read(STDIN_FILENO, &handle, sizeof handle) != sizeof handle || !sl_test_start() || sl_test_setup(&test))
        return 1;
    for (size_t i = 0; i < SL_COUNT(parts); i++)
        if (strcmp(part, parts[i].name) == 0) {
            parts[i].run(test, &handle);
            _exit(0); /* A leak checker cannot run once the user has changed. */
        }
    return 1;
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        SL_TEST(another_process_reads_and_writes_an_allocation),
        SL_TEST(a_kernel_sees_host_memory_after_it_is_shared),
        SL_TEST(another_process_opens_physical_memory),
        SL_TEST(what_a_process_opens_of_its_own_outlives_the_allocation),
        SL_TEST(another_user_cannot_open_even_the_right_handle),
        SL_TEST(stale_and_foreign_handles_are_refused),
        SL_TEST(a_handle_shows_nothing_but_its_allocation),
        SL_TEST(freed_memory_is_private_again),
        SL_TEST(a_fork_shares_only_what_was_exported),
        SL_TEST(sharing_loses_nothing_that_kernels_write_meanwhile),
        SL_TEST(sharing_loses_nothing_that_a_thread_writes_meanwhile),
        SL_TEST(a_kernel_can_wait_for_the_process_that_gets_the_handle),
        SL_TEST(queues_and_hosts_wait_for_another_process),
        SL_TEST(a_counter_handle_names_one_use),
    };
    return argc > 1 ? play(argv[1]) : SL_TEST_MAIN(tests);
}
