/* A kernel with its arguments, and launches of it. Any number of threads may record launches of one kernel, while
 * none changes it. */
#pragma once

#include "core/late.h"
#include "core/list.h"
#include "core/module.h"

typedef struct {
    sl_module *module;
    const sl_kernel_info *info;
    uint8_t *block;          /* A launch block, in which a local argument holds its size. */
    bool *is_set;            /* For each argument. */
    struct sl_bounds *views; /* The same, but null unless kernels are checked. Those of a size are an API's buffers. */
} sl_kernel;

typedef struct {
    uint32_t dimensions;
    uint32_t group_size[3];
    uint64_t group_count[3], offset[3];
    uint32_t remainder[3]; /* Items in a smaller group that follows the others, or zero. */
    bool cooperative;      /* The groups must all run at the same time. */
} sl_range;

/* Whether the device takes that many groups in one launch. */
sl_status sl_range_check(const sl_caps *caps, const sl_range *range);

/* Fills in a kernel, which takes a reference to the module. */
sl_status sl_kernel_init(sl_kernel *kernel, sl_module *module, const sl_kernel_info *info);
void sl_kernel_release(sl_kernel *kernel);

/* A null value is a null pointer or all zeros. For a local argument only the size counts. The index is in range, and
 * the one thing that can be wrong is the size. */
sl_status sl_kernel_set_arg(sl_kernel *kernel, uint32_t index, size_t size, const void *value);
/* Tells the checker that the argument just set is a buffer, which may be only a part of its allocation. */
void sl_kernel_set_view(sl_kernel *kernel, uint32_t index, sl_span buffer, bool read_only);
/* Between two kernels with the same info. */
void sl_kernel_copy_args(sl_kernel *to, const sl_kernel *from);
/* Whether all its arguments have been set. A launch checks this itself. */
sl_status sl_kernel_check_set(const sl_kernel *kernel);
/* Of its variables and the arguments set so far. */
uint64_t sl_kernel_local_bytes(const sl_kernel *kernel);

/* In a group. */
uint32_t sl_kernel_most_items(const sl_kernel *kernel);
sl_status sl_kernel_check_group_size(const sl_kernel *kernel, const uint32_t size[3]);
/* A group size that divides the global size, in which no dimension is zero. */
void sl_kernel_suggest_group_size(const sl_kernel *kernel, const uint64_t global[3], uint32_t out[3]);

/* Null for any other kind of argument than a pointer to global or constant memory. */
const void *sl_kernel_pointer(const sl_kernel *kernel, uint32_t index);
/* Whether the device can reach what the arguments point to. A launch checks this itself. */
sl_status sl_kernel_check_pointers(const sl_kernel *kernel, sl_context *context);

/* Captures the arguments, and compiles the variant that the launch needs. The group size has been checked. Adds
 * nothing for an empty range. */
sl_status sl_record_launch(sl_list *list, const sl_kernel *kernel, const sl_range *range, sl_action *action);

/* The same for a range whose group count is read only when the launch is due. `late` tells from where. */
sl_status sl_record_late_launch(sl_list *list, const sl_kernel *kernel, const sl_range *range, sl_late late,
                                sl_action *action);

/* Of the variant last launched with this group size, or else of the one that a large launch would use. */
sl_status sl_kernel_machine_code(const sl_kernel *kernel, const uint32_t group_size[3], sl_span *out);
