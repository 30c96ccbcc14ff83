/* Runs code that was built for a debugger. The work-items of a group take turns on one thread, in the order of their
 * ids, and each runs until it ends or has to wait. Each has its own stack, by which a debugger tells them apart when
 * it steps over a barrier. */
#include "compiler/steps.h"

#include <string.h>

enum { MOST_FRAMES = 512 }; /* Calls nest less deeply than this. */

/* It lies at the top of its stack. */
typedef struct {
    _Alignas(64) sl_work_item item;
    void *resume; /* Its stack pointer, or the group's while it runs. */
    bool ready;
    sl_wait_kind wait;
    uint32_t value, lane;
    void *const *frame;
    uint64_t answer;
} sl_strand;

typedef struct {
    const sl_stepped_kernel *kernel;
    const sl_launch_header *launch;
    void (*run)(void);
    char *scratch;
    uint64_t id[3];
} sl_group;

static _Thread_local sl_strand *current;

/* Exchanges the stack pointer with the one at `other`. The registers that a call keeps are on the stack meanwhile. */
void sl_switch_stacks(void **other);
/* Where a new stack leads: calls the function in rbx, and then the one in r12. A backtrace ends here. */
void sl_start_work_item(void);
__asm__(".pushsection .text\n"
        ".type sl_switch_stacks, @function\n"
        "sl_switch_stacks:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov (%rdi), %rax\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rax, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".size sl_switch_stacks, . - sl_switch_stacks\n"
        ".type sl_start_work_item, @function\n"
        "sl_start_work_item:\n"
        "    .cfi_startproc\n"
        "    .cfi_undefined %rip\n"
        "    call *%rbx\n"
        "    call *%r12\n"
        "    .cfi_endproc\n"
        ".size sl_start_work_item, . - sl_start_work_item\n"
        ".popsection\n");

const sl_work_item *sl_current_work_item(void) {
    return &current->item;
}

uint64_t sl_work_item_wait(sl_wait_kind kind, uint32_t value, uint32_t lane, void *const *frame) {
    sl_strand *strand = current;
    strand->wait = kind;
    strand->value = value;
    strand->lane = lane;
    strand->frame = frame;
    sl_switch_stacks(&strand->resume);
    return strand->answer;
}

static void end_work_item(void) {
    sl_work_item_wait(SL_WAIT_FOREVER, 0, 0, NULL);
}

static sl_strand *strand_of(const sl_group *group, uint32_t number) {
    return (sl_strand *)(group->scratch + (group->kernel->waits ? number + 1 : 1) * group->kernel->stack_bytes) - 1;
}

static sl_strand *begin(const sl_group *group, uint32_t number) {
    const sl_stepped_kernel *kernel = group->kernel;
    sl_strand *strand = strand_of(group, number);
    void *const saved[] = {NULL, NULL, NULL, end_work_item, group->run, NULL, sl_start_work_item};
    *strand = (sl_strand){{.launch = group->launch, .local_args = group->scratch + kernel->scratch_bytes},
                          memcpy((char *)strand - sizeof saved, (const void *)saved, sizeof saved),
                          .ready = true};
    sl_work_item *item = &strand->item;
    for (int d = 0; d < 3; number /= kernel->group_size[d++]) {
        item->local_id[d] = number % kernel->group_size[d];
        item->position[d] = group->id[d] * kernel->group_size[d] + item->local_id[d];
        item->global_id[d] = item->position[d] + group->launch->global_offset[d];
        item->group_id[d] = group->id[d] + (kernel->partial ? group->launch->whole.first_group[d] : 0);
    }
    return strand;
}

static void resume(sl_strand *strand) {
    if (!strand->ready)
        return;
    strand->ready = false;
    current = strand;
    sl_switch_stacks(&strand->resume);
}

/* Gives how many return addresses there are, with the outermost last. */
static int trace(void *const *frame, uintptr_t addresses[MOST_FRAMES]) {
    int count = 0;
    for (; frame && count < MOST_FRAMES; frame = (void *const *)frame[0])
        addresses[count++] = (uintptr_t)frame[1];
    return count;
}

static int compare_places(const sl_strand *a, const sl_strand *b) {
    uintptr_t left[MOST_FRAMES], right[MOST_FRAMES];
    for (int i = trace(a->frame, left), j = trace(b->frame, right); i-- > 0 && j-- > 0;)
        if (left[i] != right[j])
            return left[i] < right[j] ? -1 : 1;
    return 0;
}

/* A bit for each of the lanes that wait for their sub-group at the first place. */
static uint64_t first_waiting(sl_strand *const *lanes, uint32_t count) {
    uint64_t mask = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (lanes[i]->wait >= SL_WAIT_GROUP)
            continue;
        int order = mask ? compare_places(lanes[i], lanes[__builtin_ctzll(mask)]) : -1;
        if (order <= 0)
            mask = (order ? 0 : mask) | UINT64_C(1) << i;
    }
    return mask;
}

static void answer(sl_strand *const *lanes, uint32_t count, uint32_t width, uint64_t mask) {
    uint64_t ballot = 0;
    for (uint32_t i = 0; i < count; i++)
        ballot |= (uint64_t)(lanes[i]->value != 0) << i;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = lanes[i]->lane % width;
        lanes[i]->ready = mask >> i & 1;
        lanes[i]->answer = lanes[i]->wait == SL_WAIT_BALLOT ? ballot & mask : from < count ? lanes[from]->value : 0;
    }
}

/* Runs it up to the group's next barrier, and gives whether there is one. */
static bool run_sub_group(const sl_group *group, uint32_t first, uint32_t count) {
    sl_strand *lanes[64];
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = strand_of(group, first + i);
    for (uint64_t mask = 1; mask; answer(lanes, count, group->kernel->sub_group_width, mask)) {
        for (uint32_t i = 0; i < count; i++)
            resume(lanes[i]);
        mask = first_waiting(lanes, count);
    }
    bool goes_on = false;
    for (uint32_t i = 0; i < count; i++)
        goes_on |= lanes[i]->ready = lanes[i]->wait == SL_WAIT_GROUP;
    return goes_on;
}

static void run_group(const sl_group *group) {
    const sl_stepped_kernel *kernel = group->kernel;
    uint32_t items = kernel->group_size[0] * kernel->group_size[1] * kernel->group_size[2];
    for (uint32_t i = 0; i < items; i++) {
        sl_strand *strand = begin(group, i);
        if (!kernel->waits)
            resume(strand);
    }
    for (bool goes_on = kernel->waits; goes_on;) {
        goes_on = false;
        for (uint32_t first = 0; first < items; first += kernel->sub_group_width)
            goes_on |= run_sub_group(group, first, SL_MIN(kernel->sub_group_width, items - first));
    }
}

void sl_run_work_items(const sl_launch_header *launch, void *scratch, uint64_t first, uint64_t count,
                       const sl_stepped_kernel *kernel, void (*run)(void)) {
    const uint64_t *groups = launch->group_count;
    for (uint64_t i = first; i < first + count; i++)
        run_group(&(sl_group){
            kernel, launch, run, scratch, {i % groups[0], i / groups[0] % groups[1], i / groups[0] / groups[1]}});
}
