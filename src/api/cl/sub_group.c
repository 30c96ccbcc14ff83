/* Queries about a kernel's sub-groups. */
#include "api/cl/handles.h"

#include <string.h>

typedef struct {
    size_t size;
    const void *value;
} sl_cl_input;

static cl_int count_items(sl_cl_input input, size_t *items) {
    const size_t *sizes = input.value;
    SL_CL_REQUIRE(sizes && input.size && input.size % sizeof *sizes == 0 && input.size <= 3 * sizeof *sizes,
                  CL_INVALID_VALUE, "the input is not a group size of one to three dimensions");
    *items = 1;
    for (size_t d = 0; d < input.size / sizeof *sizes; d++)
        *items *= sizes[d];
    return CL_SUCCESS;
}

/* Leaves zeros if no group that the kernel allows has that many sub-groups, in as many dimensions as there is room for.
 */
static void size_for_count(const sl_kernel *kernel, size_t count, size_t dimensions, size_t out[3]) {
    const sl_caps *caps = &kernel->module->device->caps;
    const uint32_t *required = kernel->info->required_group_size,
                   width = sl_sub_group_width(kernel->info, caps->target);
    size_t size[3] = {SL_MIN(count, (size_t)caps->max_group_items + 1) * width, 1, 1}, items = 1;
    for (size_t d = 0; d < 3; d++) {
        size[d] = required[0] ? required[d] : size[d];
        items *= size[d];
        if (d >= dimensions && size[d] > 1)
            return;
    }
    if (count && items <= caps->max_group_items && sl_div_up(items, width) == count)
        memcpy(out, size, sizeof size);
}

static cl_int answer_size_for_count(const sl_kernel *kernel, sl_cl_input input, size_t size, void *value,
                                    size_t *size_out) {
    size_t sizes[3] = {0}, dimensions = value ? size / sizeof *sizes : 3;
    SL_CL_REQUIRE(input.value && input.size == sizeof(size_t), CL_INVALID_VALUE, "the input is not a count");
    SL_CL_REQUIRE(dimensions, CL_INVALID_VALUE, "there is no room for a group size");
    dimensions = SL_MIN(dimensions, 3);
    size_for_count(kernel, *(const size_t *)input.value, dimensions, sizes);
    const sl_cl_row row = SL_CL_ARRAY(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, sizes, dimensions);
    return sl_cl_answer(&row, 1, row.name, size, value, size_out);
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                               const void *input_value, size_t size, void *value, size_t *size_out) {
    const sl_kernel *core;
    SL_CL_TRY(sl_cl_kernel_on(kernel, device, &core));
    sl_cl_input input = {input_size, input_value};
    if (name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT)
        return answer_size_for_count(core, input, size, value, size_out);
    size_t items = 0, width = sl_sub_group_width(core->info, core->module->device->caps.target);
    if (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE || name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)
        SL_CL_TRY(count_items(input, &items));
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, size_t, width),
        SL_CL_VALUE(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, size_t, sl_div_up(items, width)),
        SL_CL_VALUE(CL_KERNEL_MAX_NUM_SUB_GROUPS, size_t, sl_div_up(sl_kernel_most_items(core), width)),
        SL_CL_VALUE(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, size_t, 0),
        SL_CL_VALUE(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, size_t, core->info->required_sub_group_size),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

cl_int clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                                  size_t input_size, const void *input_value, size_t size, void *value,
                                  size_t *size_out) {
    return clGetKernelSubGroupInfo(kernel, device, name, input_size, input_value, size, value, size_out);
}
