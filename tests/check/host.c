/* HOST CODE OPTIONS WORD... runs the kernels that the words name, with the arguments of arguments.h. A word that starts
 * with a colon is something for the host to do, with the kernel `fill`. */
#include "host.h"

#include "support/producer.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUT, IN, FIXED, FREED, NOTHING, MIDDLE, POINTERS, SCRATCH, SPARE, HELD, COUNT, ZERO };

static struct {
    void *out, *in, *fixed;
    int *shared, *victim, *freed, *system, **pointers;
} memory;

static int numbers[ITEMS];

static void make_memory(void) {
    for (int i = 0; i < ITEMS; i++)
        numbers[i] = i;
    memory.out = api_buffer(WRITABLE, numbers);
    memory.in = api_buffer(PART, numbers);
    memory.fixed = api_buffer(READ_ONLY, numbers);
    memory.shared = api_alloc(BYTES);
    memory.victim = memcpy(api_alloc(BYTES), numbers, BYTES);
    memory.freed = api_alloc(BYTES);
    memory.system = calloc(1, BYTES);
    memory.pointers = (int **)api_alloc(BYTES);
    int *const unmapped = (int *)(UINT64_C(1) << 45);
    int *const pointers[] = {memory.shared, memory.freed,          NULL,         memory.system,
                             unmapped,      memory.shared + ITEMS, memory.victim};
    memcpy((void *)memory.pointers, (const void *)pointers, sizeof pointers);
    api_free(memory.freed);
}

static void set_arguments(unsigned count) {
    const struct {
        int count, *data, *freed, *system, table[4];
    } held = {ITEMS, memory.shared, memory.freed, memory.system, {0, 1, 2, 3}};
    api_set_buffer(OUT, memory.out);
    api_set_buffer(IN, memory.in);
    api_set_buffer(FIXED, memory.fixed);
    api_set_pointer(FREED, memory.freed);
    api_set_pointer(NOTHING, NULL);
    api_set_pointer(MIDDLE, memory.shared + ITEMS / 2);
    api_set_pointer(POINTERS, (void *)memory.pointers);
    api_set_value(SCRATCH, NULL, GROUP * sizeof(int));
    api_set_value(SPARE, NULL, GROUP * sizeof(int));
    api_set_value(HELD, &held, sizeof held);
    api_set_value(COUNT, &(int){ITEMS}, sizeof(int));
    if (count > ZERO)
        api_set_value(ZERO, &(int){0}, sizeof(int));
}

static void run(const char *kernel) {
    api_choose_kernel(kernel);
    set_arguments(ZERO + 1);
    OK(!api_launch());
    api_finish();
}

/* No kernel may write to these, though some try. */
static void check_untouched(void) {
    int fixed[ITEMS];
    api_read(memory.fixed, fixed);
    OK(memcmp(fixed, numbers, BYTES) || memcmp(memory.victim, numbers, BYTES));
}

static void print_out(void) {
    int out[ITEMS];
    api_read(memory.out, out);
    for (int i = 0; i < ITEMS; i++)
        printf("%d%c", out[i], i + 1 < ITEMS ? ' ' : '\n');
}

static void leave_unset(void) {
    api_choose_kernel("fill");
    set_arguments(ZERO);
    REFUSED(!api_launch());
}

static void *launch_on_new_memory(void) {
    void *fresh = api_alloc(BYTES);
    api_choose_kernel("fill");
    set_arguments(ZERO + 1);
    api_set_pointer(MIDDLE, fresh);
    OK(!api_launch());
    return fresh;
}

static void free_in_use(void) {
    api_hold();
    api_free(launch_on_new_memory());
    api_release();
    api_finish();
}

static void free_without_waiting(void) {
    void *early = launch_on_new_memory();
    usleep(100000);
    api_free(early);
    api_finish();
}

static void free_twice(void) {
    api_free(memory.freed);
}

static void leak_memory(void) {
    api_alloc(BYTES);
    api_alloc(BYTES);
}

static void copy_badly(void) {
    OK(!api_copy(memory.shared, memory.freed, BYTES));
    REFUSED(!api_copy(memory.shared + 1, numbers, BYTES));
}

static void *wait_in_vain(void *unused) {
    REFUSED(!api_wait());
    return unused;
}

static void wait_for_ever(void) {
    pthread_t thread;
    api_hold();
    OK(pthread_create(&thread, NULL, wait_in_vain, NULL) || pthread_join(thread, NULL));
    api_release();
}

static void *release_later(void *unused) {
    usleep(500000);
    api_release();
    return unused;
}

static void wait_for_thread(void) {
    pthread_t thread;
    api_hold();
    OK(pthread_create(&thread, NULL, release_later, NULL) || !api_wait() || pthread_join(thread, NULL));
}

static void fork_and_exit(void) {
    const pid_t child = fork();
    if (!child)
        exit(0);
    OK(waitpid(child, NULL, 0) != child);
}

static void fail(void) {
    _exit(7);
}

static void play(const char *name) {
    static const struct {
        const char *name;
        void (*run)(void);
    } plays[] = {{"print", print_out},
                 {"unset", leave_unset},
                 {"free-in-use", free_in_use},
                 {"free-twice", free_twice},
                 {"leak", leak_memory},
                 {"copy", copy_badly},
                 {"hang", wait_for_ever},
                 {"wait", wait_for_thread},
                 {"free-early", free_without_waiting},
                 {"fork", fork_and_exit},
                 {"fail", fail},
                 {"crash", abort}};
    for (size_t i = 0; i < SL_COUNT(plays); i++)
        if (strcmp(name, plays[i].name) == 0) {
            plays[i].run();
            return;
        }
    api_choose_kernel("fill");
    set_arguments(ZERO + 1);
    api_play(name);
}

int main(int argc, char **argv) {
    OK(argc < 3);
    api_open();
    api_build(sl_test_read_file(argv[1]), argv[2]);
    make_memory();
    for (int i = 3; i < argc; i++)
        (*argv[i] == ':' ? play : run)(argv[i] + (*argv[i] == ':'));
    check_untouched();
    api_free(memory.shared);
    api_free(memory.victim);
    api_free((void *)memory.pointers);
    api_close();
    return 0;
}
