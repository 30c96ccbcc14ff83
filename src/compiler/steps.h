/* What x86-64 code in the form for a debugger shares with the CPU device. Such code is one work-item's, with its calls
 * and its variables as the source has them. The device gives each work-item a stack, and takes turns among them. */
#pragma once

#include "compiler/launch.h"

typedef struct {
    uint64_t global_id[3], local_id[3], group_id[3];
    uint64_t position[3]; /* The global id without the offset. */
    const sl_launch_header *launch;
    void *local_args;
} sl_work_item;

typedef struct {
    uint64_t stack_bytes, scratch_bytes; /* The stacks are at the start of the scratch memory. */
    uint32_t group_size[3], sub_group_width;
    uint32_t waits;   /* Work-items may wait for each other. If not, they share one stack. */
    uint32_t partial; /* As in sl_variant. */
} sl_stepped_kernel;

typedef enum {
    SL_WAIT_SUB_GROUP, /* For those of the sub-group that get to the same place. */
    SL_WAIT_SHUFFLE,   /* The same, and gives the value of another lane. */
    SL_WAIT_BALLOT,    /* The same, and gives a bit for each value that is not zero. */
    SL_WAIT_GROUP,
    SL_WAIT_FOREVER, /* The work-item has ended. */
} sl_wait_kind;

/* The code imports these from the device. */

/* An sl_cpu_entry whose tiles are groups. `run` is the code of one work-item. */
void sl_run_work_items(const sl_launch_header *launch, void *scratch, uint64_t first, uint64_t count,
                       const sl_stepped_kernel *kernel, void (*run)(void));
const sl_work_item *sl_current_work_item(void);
/* `frame` is the caller's frame pointer. The return addresses along its chain tell the place: they rise in the order in
 * which the code runs, but for the way back to the top of a loop, ahead of which work-items wait too. */
uint64_t sl_work_item_wait(sl_wait_kind kind, uint32_t value, uint32_t lane, void *const *frame);
