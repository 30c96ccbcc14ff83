/* Arguments and ranges. */
#include "client.h"

#include <stdlib.h>

static const char mixed_source[] = "kernel __attribute__((reqd_work_group_size(4, 1, 1)))"
                                   "void k(global uint *restrict out, constant int *in, local int *shared, short add) {"
                                   "    shared[get_local_id(0)] = in ? in[get_global_id(0)] : 0;"
                                   "    barrier(CLK_LOCAL_MEM_FENCE);"
                                   "    out[get_global_id(0)] = shared[3 - get_local_id(0)] + add;"
                                   "}";

static cl_int launch_1d(cl_kernel kernel, size_t global, size_t local) {
    return clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &global, &local, NO_EVENTS);
}

TEST(checks_captures_and_clones_arguments) {
    cl_kernel kernel = build_kernel(make_program(mixed_source), NULL);
    cl_int values[] = {1, 2, 3, 4};
    cl_mem out = make_buffer(sizeof values, NULL), second = make_buffer(sizeof values, NULL);
    EXPECT(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, 4, 4, values));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 0, 4, values));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, 8, (const void *)&cl.queue));
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 2, 4, values));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 2, 0, NULL));
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 3, 2, NULL));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 3, 4, values));
    set_buffer(kernel, 0, out);
    set_buffer(kernel, 1, make_buffer(sizeof values, values));
    OK(clSetKernelArg(kernel, 3, 2, &(cl_short){10}));
    EXPECT(CL_INVALID_KERNEL_ARGS, launch_1d(kernel, 4, 4));
    OK(clSetKernelArg(kernel, 2, 1 << 30, NULL));
    EXPECT(CL_OUT_OF_RESOURCES, launch_1d(kernel, 4, 4));
    OK(clSetKernelArg(kernel, 2, sizeof values, NULL));
    assert_int_equal(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, cl.device, CL_KERNEL_LOCAL_MEM_SIZE),
                     sizeof values);
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, launch_1d(kernel, 4, 2));

    cl_kernel clone = keep_kernel(clCloneKernel(kernel, NULL));
    cl_event start = make_user_event();
    OK(clEnqueueWaitForEvents(cl.queue, 1, &start));
    launch(cl.queue, clone, 4);
    set_buffer(clone, 0, second);
    set_buffer(clone, 1, NULL);
    launch(cl.queue, clone, 4);
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    read_buffer(out, sizeof values, values);
    assert_memory_equal(values, ((cl_int[]){14, 13, 12, 11}), sizeof values);
    assert_int_equal(first_int(second), 10);
}

TEST(describes_arguments) {
    cl_kernel silent = build_kernel(make_program(mixed_source), NULL);
    EXPECT(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, clGetKernelArgInfo(silent, 0, CL_KERNEL_ARG_NAME, 0, NULL, NULL));
    cl_kernel kernel = build_kernel(make_program(mixed_source), "-cl-kernel-arg-info");
    assert_string_equal(TEXT(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(4,1,1)");
    assert_string_equal(TEXT(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "uint*");
    assert_string_equal(TEXT(clGetKernelArgInfo, kernel, 2, CL_KERNEL_ARG_NAME), "shared");
    const cl_uint spaces[] = {CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_LOCAL,
                              CL_KERNEL_ARG_ADDRESS_PRIVATE};
    const cl_bitfield qualifiers[] = {CL_KERNEL_ARG_TYPE_RESTRICT, CL_KERNEL_ARG_TYPE_CONST, 0, 0};
    for (cl_uint i = 0; i < SL_COUNT(spaces); i++) {
        assert_int_equal(INFO(cl_uint, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER), spaces[i]);
        assert_int_equal(INFO(cl_bitfield, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER), qualifiers[i]);
    }
}

TEST(refuses_bad_ranges_and_skips_empty_ones) {
    cl_kernel kernel = build_kernel(make_program("kernel void k(global int *p) { *p = 1; }"), NULL);
    cl_mem buffer = make_buffer(4, &(cl_int){0});
    set_buffer(kernel, 0, buffer);
    const size_t square[] = {1024, 1024}, huge[] = {1UL << 62, 1UL << 62};
    EXPECT(CL_INVALID_WORK_DIMENSION, clEnqueueNDRangeKernel(cl.queue, kernel, 4, NULL, square, NULL, NO_EVENTS));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, clEnqueueNDRangeKernel(cl.queue, kernel, 2, NULL, square, square, NO_EVENTS));
    EXPECT(CL_INVALID_GLOBAL_WORK_SIZE, clEnqueueNDRangeKernel(cl.queue, kernel, 2, NULL, huge, NULL, NO_EVENTS));
    EXPECT(CL_INVALID_GLOBAL_OFFSET,
           clEnqueueNDRangeKernel(cl.queue, kernel, 1, &(size_t){SIZE_MAX}, square, NULL, NO_EVENTS));
    EXPECT(CL_INVALID_WORK_ITEM_SIZE, launch_1d(kernel, 1UL << 32, 1UL << 32));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, launch_1d(kernel, 8, 0));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, launch_1d(kernel, 8, 3));
    OK(launch_1d(kernel, 0, 1));
    assert_int_equal(first_int(buffer), 0);
}

enum { FACTS = 8 };

/* Each item stores what it knows of each dimension. It learns its group's size from the others too. */
static const char facts_source[] =
    "kernel void k(global ulong8 *out) {"
    "    local int members;"
    "    if (get_local_linear_id() == 0) members = 0;"
    "    barrier(CLK_LOCAL_MEM_FENCE);"
    "    atomic_inc(&members);"
    "    barrier(CLK_LOCAL_MEM_FENCE);"
    "    bool all_met = members == get_local_size(0) * get_local_size(1) * get_local_size(2);"
    "    for (uint d = 0; d < 3 && all_met; d++)"
    "        out[get_global_linear_id() * 3 + d] = (ulong8)(get_global_id(d), get_local_id(d), get_group_id(d),"
    "            get_local_size(d), get_enqueued_local_size(d), get_global_size(d), get_num_groups(d),"
    "            get_global_offset(d));"
    "}";

static void expect_facts(cl_kernel kernel, const size_t offset[3], const size_t global[3], const size_t local[3]) {
    size_t items = global[0] * global[1] * global[2], size = items * 3 * FACTS * sizeof(cl_ulong);
    cl_ulong(*facts)[FACTS] = test_calloc(1, size);
    cl_mem buffer = make_buffer(size, facts);
    set_buffer(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(cl.queue, kernel, 3, offset, global, local, NO_EVENTS));
    read_buffer(buffer, size, facts);
    for (size_t item = 0; item < items; item++)
        for (size_t d = 0, rest = item; d < 3; rest /= global[d++]) {
            size_t at = rest % global[d], group = at / local[d];
            const cl_ulong expected[FACTS] = {offset[d] + at,
                                              at % local[d],
                                              group,
                                              SL_MIN(local[d], global[d] - group * local[d]),
                                              local[d],
                                              global[d],
                                              sl_div_up(global[d], local[d]),
                                              offset[d]};
            assert_memory_equal(facts[item * 3 + d], expected, sizeof expected);
        }
    test_free(facts);
}

TEST(items_know_their_place_with_a_global_offset) {
    cl_kernel kernel = build_kernel(make_program(facts_source), "-cl-std=CL3.0");
    expect_facts(kernel, (size_t[]){0, 0, 0}, (size_t[]){10, 6, 4}, (size_t[]){5, 2, 2});
    expect_facts(kernel, (size_t[]){3, 1UL << 40, 7}, (size_t[]){10, 6, 4}, (size_t[]){5, 2, 2});
}

/* A GPU takes 65,535 at once. */
TEST(any_dimension_may_have_many_groups) {
    cl_kernel kernel = build_kernel(make_program(facts_source), "-cl-std=CL3.0");
    expect_facts(kernel, (size_t[]){0, 0, 0}, (size_t[]){1, 65536, 1}, (size_t[]){1, 1, 1});
    expect_facts(kernel, (size_t[]){0, 5, 9}, (size_t[]){1, 1, 131081}, (size_t[]){1, 1, 2});
}

TEST(the_last_groups_may_be_smaller_where_the_program_allows) {
    sl_span spirv = sl_produce_spirv(
        facts_source, &(sl_producer_options){SL_LLVM_SPIRV_15, "-cl-std=CL2.0 -Xclang -disable-llvm-passes"});
    cl_program from_il = keep_program(clCreateProgramWithIL(cl.context, spirv.data, spirv.size, NULL));
    free((void *)spirv.data);
    cl_kernel kernel = build_kernel(make_program(facts_source), "-cl-std=CL3.0");
    expect_facts(kernel, (size_t[]){3, 0, 7}, (size_t[]){11, 7, 5}, (size_t[]){4, 2, 3});
    expect_facts(kernel, (size_t[]){0, 0, 0}, (size_t[]){3, 4, 1}, (size_t[]){8, 2, 1});
    expect_facts(build_kernel(from_il, NULL), (size_t[]){0, 0, 0}, (size_t[]){8, 5, 1}, (size_t[]){4, 2, 1});
    cl_kernel uniform = build_kernel(make_program("kernel void k() {}"), "-cl-std=CL3.0 -cl-uniform-work-group-size");
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, launch_1d(uniform, 8, 3));
}

/* Large enough for a gang to span groups. */
TEST(a_large_range_with_smaller_groups_runs_each_item_once) {
    enum { ITEMS = 100003, GROUP = 8 };
    const char *source = "kernel void k(global int *p) { p[get_group_id(0) * get_enqueued_local_size(0) + "
                         "get_local_id(0)] += get_global_size(0) - get_global_id(0); }";
    cl_kernel kernel = build_kernel(make_program(source), "-cl-std=CL3.0");
    static cl_int values[ITEMS + GROUP];
    cl_mem buffer = make_buffer(sizeof values, values);
    set_buffer(kernel, 0, buffer);
    OK(launch_1d(kernel, ITEMS, GROUP));
    read_buffer(buffer, sizeof values, values);
    for (int i = 0; i < ITEMS + GROUP; i++)
        assert_int_equal(values[i], SL_MAX(ITEMS - i, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(checks_captures_and_clones_arguments),
        CL_TEST(describes_arguments),
        CL_TEST(refuses_bad_ranges_and_skips_empty_ones),
        CL_TEST(items_know_their_place_with_a_global_offset),
        CL_TEST(any_dimension_may_have_many_groups),
        CL_TEST(the_last_groups_may_be_smaller_where_the_program_allows),
        CL_TEST(a_large_range_with_smaller_groups_runs_each_item_once),
    };
    return CL_TEST_MAIN(tests);
}
