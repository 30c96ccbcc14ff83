/* Much private data kept across a barrier, in the largest groups, in a process whose threads have small stacks. */
#include "kernels/builds.h"

#include <pthread.h>

enum { STACK_BYTES = 128 << 10, GROUPS = 3 };

typedef struct {
    sl_test *test;
    ze_kernel_handle_t kernel;
    ze_group_count_t groups;
    ze_result_t result;
} launch;

static void *run_launch(void *argument) {
    launch *job = argument;
    job->result = zeCommandListAppendLaunchKernel(job->test->list, job->kernel, &job->groups, NULL, 0, NULL);
    return NULL;
}

/* Runs a kernel whose items each give one result, from a new thread, and checks the results against a model. */
static void check(sl_test *test, const char *source, uint32_t (*model)(uint32_t id)) {
    ze_device_compute_properties_t limits = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    ZE_OK(zeDeviceGetComputeProperties(test->device, &limits));
    uint32_t group = limits.maxTotalGroupSize, items = GROUPS * group, *out = sl_test_alloc(test, items * sizeof *out);
    for (uint32_t id = 0; id < items; id++)
        out[id] = id;
    launch job = {.test = test, .kernel = build_kernel(test, source)};
    SL_TEST_ARGS(job.kernel, SL_ARG(out));
    job.groups = sl_test_groups(job.kernel, (sl_dim){.x = items}, (sl_dim){.x = group});
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_launch, &job), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    ZE_OK(job.result);
    for (uint32_t id = 0; id < items; id++)
        assert_int_equal(out[id], model(id));
}

static uint32_t array_model(uint32_t id) {
    uint32_t sum = 0;
    for (uint32_t i = id % 7; i < 4096; i += 61)
        sum = sum * 3 + (id ^ i);
    return sum;
}

static void large_array(void **state) {
    const char *source = CL(kernel void k(global uint * out) {
        uint id = out[get_global_id(0)], array[4096], sum = 0;
        for (uint i = 0; i < 4096; i++)
            array[i] = id ^ i;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = id % 7; i < 4096; i += 61)
            sum = sum * 3 + array[i];
        out[get_global_id(0)] = sum;
    });
    check(*state, source, array_model);
}

static uint32_t aligned_model(uint32_t id) {
    return id % 3 + (id + id % 5);
}

static void aligned_arrays(void **state) {
    const char *source = CL(kernel void k(global uint * out) {
        uint id = out[get_global_id(0)];
        uchar bytes[3] = {0, 1, 2};
        double16 wide[5];
        for (uint i = 0; i < 5; i++)
            wide[i] = id + i;
        bytes[id % 3] = id % 3;
        volatile ulong address = (ulong)&wide[id % 5];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = bytes[id % 3] + (uint)wide[id % 5].sf + 1000000 * (address % 128);
    });
    check(*state, source, aligned_model);
}

static uint32_t values_model(uint32_t id) {
    uint32_t values[192], sum = 0, last = id;
    for (int i = 0; i < 192; i++)
        values[i] = last = last * last + 12345;
    for (int i = 191; i >= 0; i--)
        sum = sum * 31 + values[i];
    return sum;
}

/* Once unrolled, the array is 192 values that are all live at the barrier. */
static void many_live_values(void **state) {
    const char *source = CL(kernel void k(global uint * out) {
        uint values[192], sum = 0, last = out[get_global_id(0)];
        __attribute__((opencl_unroll_hint(192))) for (int i = 0; i < 192; i++)
            values[i] = last = last * last + 12345;
        barrier(CLK_GLOBAL_MEM_FENCE);
        __attribute__((opencl_unroll_hint(192))) for (int i = 191; i >= 0; i--)
            sum = sum * 31 + values[i];
        out[get_global_id(0)] = sum;
    });
    check(*state, source, values_model);
}

int main(void) {
    /* What a small `ulimit -s` does to every thread that does not choose its own size. */
    pthread_attr_t small;
    if (pthread_attr_init(&small) || pthread_attr_setstacksize(&small, STACK_BYTES) ||
        pthread_setattr_default_np(&small))
        return 1;
    const struct CMUnitTest tests[] = {SL_TEST(large_array), SL_TEST(aligned_arrays), SL_TEST(many_live_values)};
    return KERNEL_TESTS_MAIN(tests);
}
