/* Runs random kernels that the host's C compiler has made into a shared library, one work-item at a time, with a
 * coroutine for each item of a group if there are barriers. It shares no code with the driver.
 *
 *     random-reference LIBRARY forward|backward hashes|elements < CASES
 *
 * A race in a kernel shows as a difference between the two orders. */
#include "random/reference.h"
#include "compiler/launch.h"
#include "random/case.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 << 10, RETURNED = -1 };

typedef struct {
    ucontext_t context;
    uint64_t id[3];
    int line; /* Of the barrier at which it waits, or RETURNED. */
} work_item;

static void *library;
static bool backward;
static const random_case *running;
static void (*entry)(void *const *arguments);
static void *arguments[CASE_MAX_ARGUMENTS];
static uint64_t group_id[3];
static work_item items[SL_MAX_GROUP_ITEMS], *item;
static char stacks[SL_MAX_GROUP_ITEMS][STACK_BYTES];
static ucontext_t scheduler;

unsigned long get_global_id(unsigned dim) {
    return running->offset[dim] + group_id[dim] * running->group_size[dim] + item->id[dim];
}

unsigned long get_global_size(unsigned dim) {
    return running->group_count[dim] * running->group_size[dim];
}

unsigned long get_global_offset(unsigned dim) {
    return running->offset[dim];
}

unsigned long get_local_id(unsigned dim) {
    return item->id[dim];
}

unsigned long get_local_size(unsigned dim) {
    return running->group_size[dim];
}

unsigned long get_group_id(unsigned dim) {
    return group_id[dim];
}

void reference_barrier(int line) {
    item->line = line;
    swapcontext(&item->context, &scheduler);
}

static uint64_t volume(const uint64_t size[3]) {
    return size[0] * size[1] * size[2];
}

typedef struct {
    const unsigned *values;
    uint64_t count, lane;
} sub_group;

static sub_group share(int line, unsigned width, unsigned value) {
    static unsigned values[SL_MAX_GROUP_ITEMS];
    const uint64_t *size = running->group_size;
    uint64_t id = item->id[0] + size[0] * (item->id[1] + size[1] * item->id[2]), first = id - id % width;
    reference_barrier(line);
    values[id] = value;
    reference_barrier(line);
    return (sub_group){values + first, SL_MIN(volume(size) - first, width), id - first};
}

unsigned reference_fold(int line, unsigned width, const char *reach, const char *operation, unsigned value) {
    sub_group all = share(line, width, value);
    uint64_t count = strcmp(reach, "reduce") == 0 ? all.count : all.lane + (strcmp(reach, "scan_inclusive") == 0);
    bool adds = strcmp(operation, "add") == 0;
    unsigned result = 0;
    for (uint64_t i = 0; i < count; i++)
        result = adds ? result + all.values[i] : SL_MAX(result, all.values[i]);
    return result;
}

unsigned reference_shuffle(int line, unsigned width, unsigned value, unsigned lane) {
    sub_group all = share(line, width, value);
    return all.values[lane % all.count];
}

/* The id that has this turn among all those below `size`. */
static void id_of_turn(uint64_t turn, const uint64_t size[3], uint64_t id[3]) {
    uint64_t rest = backward ? volume(size) - 1 - turn : turn;
    for (int dim = 0; dim < 3; rest /= size[dim++])
        id[dim] = rest % size[dim];
}

static void run_item(void) {
    entry(arguments);
    item->line = RETURNED;
}

static void start_item(void) {
    item->line = 0;
    getcontext(&item->context);
    item->context.uc_stack = (stack_t){.ss_sp = stacks[item - items], .ss_size = STACK_BYTES};
    item->context.uc_link = &scheduler;
    makecontext(&item->context, run_item, 0);
}

/* Takes each item to its next barrier. One that has returned counts as arrived. Gives whether any is left. */
static bool run_to_barrier(void) {
    int line = RETURNED;
    for (item = items; item < items + volume(running->group_size); item++) {
        if (item->line != RETURNED)
            swapcontext(&scheduler, &item->context);
        if (item->line != RETURNED && line != RETURNED && item->line != line)
            errx(1, "%s has items at the barriers of lines %d and %d", running->name, line, item->line);
        line = SL_MAX(line, item->line);
    }
    return line != RETURNED;
}

static void run_group(void) {
    for (item = items; item < items + volume(running->group_size); item++) {
        id_of_turn(item - items, running->group_size, item->id);
        if (running->uses_barriers)
            start_item();
        else
            run_item();
    }
    for (bool waiting = running->uses_barriers; waiting;)
        waiting = run_to_barrier();
}

static void launch(const random_case *one) {
    running = one;
    char symbol[64];
    snprintf(symbol, sizeof symbol, "run_%s", one->name);
    entry = (void (*)(void *const *))dlsym(library, symbol);
    if (!entry)
        errx(1, "%s", dlerror());
    for (uint64_t i = 0; i < one->argument_count; i++) {
        const case_argument *argument = &one->arguments[i];
        arguments[i] = argument->kind == CASE_VALUE   ? (void *)argument->number
                       : argument->kind == CASE_LOCAL ? calloc(argument->number, argument->element_bytes)
                                                      : argument->data;
    }
    for (uint64_t turn = 0; turn < volume(one->group_count); turn++) {
        id_of_turn(turn, one->group_count, group_id);
        run_group();
    }
    for (uint64_t i = 0; i < one->argument_count; i++)
        if (one->arguments[i].kind == CASE_LOCAL)
            free(arguments[i]);
}

int main(int argc, char **argv) {
    if (argc != 4)
        errx(2, "usage: random-reference LIBRARY forward|backward hashes|elements < CASES");
    library = dlopen(argv[1], RTLD_NOW);
    if (!library)
        errx(1, "%s", dlerror());
    backward = strcmp(argv[2], "backward") == 0;
    case_serve(&case_mapped_memory, launch, strcmp(argv[3], "elements") == 0);
    return 0;
}
