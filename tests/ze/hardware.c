/* What a device tells about itself. */
#include "ze/objects.h"

#include <stdio.h>

/* Declares a struct of rubbish, so that a field that the driver leaves alone shows. */
#define CHAINED(type, name, kind, next)                                                                                \
    type name;                                                                                                         \
    memset(&(name), 0xee, sizeof(name));                                                                               \
    (name).stype = ZE_STRUCTURE_TYPE_##kind;                                                                           \
    (name).pNext = next

static void chained_structs_agree_with_the_plain_ones(void **state) {
    sl_test *test = *state;
    CHAINED(ze_eu_count_ext_t, units, EU_COUNT_EXT, NULL);
    CHAINED(ze_device_luid_ext_properties_t, local, DEVICE_LUID_EXT_PROPERTIES, &units);
    CHAINED(ze_device_usablemem_size_ext_properties_t, usable, DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES, &local);
    CHAINED(ze_device_properties_t, device, DEVICE_PROPERTIES, &usable);
    ZE_OK(zeDeviceGetProperties(test->device, &device));
    assert_int_equal(units.numTotalEUs, device.numSlices * device.numSubslicesPerSlice * device.numEUsPerSubslice);
    assert_int_equal(local.nodeMask, 1);

    CHAINED(ze_device_memory_ext_properties_t, modules, DEVICE_MEMORY_EXT_PROPERTIES, NULL);
    CHAINED(ze_device_memory_properties_t, memory, DEVICE_MEMORY_PROPERTIES, &modules);
    ZE_OK(zeDeviceGetMemoryProperties(test->device, &(uint32_t){1}, &memory));
    assert_in_range(usable.currUsableMemSize, 1, memory.totalSize);
    assert_int_equal(modules.physicalSize, memory.totalSize);
    assert_int_equal(modules.readBandwidth, (memory.maxClockRate * (uint64_t)memory.maxBusWidth / 4 + 500) / 1000);

    CHAINED(ze_cache_reservation_ext_desc_t, reservation, CACHE_RESERVATION_EXT_DESC, NULL);
    CHAINED(ze_device_cache_line_size_ext_t, line, DEVICE_CACHELINE_SIZE_EXT, &reservation);
    CHAINED(ze_device_cache_properties_t, cache, DEVICE_CACHE_PROPERTIES, &line);
    ZE_OK(zeDeviceGetCacheProperties(test->device, &(uint32_t){1}, &cache));
    assert_true(line.cacheLineSize == (test->is_cpu ? 64 : 128) && reservation.maxCacheReservationSize == 0);

    CHAINED(ze_device_vector_width_properties_ext_t, widths, DEVICE_VECTOR_WIDTH_PROPERTIES_EXT, NULL);
    ZE_OK(zeDeviceGetVectorWidthPropertiesExt(test->device, &(uint32_t){1}, &widths));
    assert_int_equal(widths.vector_width_size, device.physicalEUSimdWidth);
    assert_int_equal(widths.native_vector_width_float, test->is_cpu ? device.physicalEUSimdWidth : 1);
}

static void a_device_is_a_vertex_with_no_edge_to_itself(void **state) {
    sl_test *test = *state;
    ze_fabric_vertex_handle_t first, vertex;
    ze_device_handle_t device;
    ZE_OK(zeFabricVertexGetExp(test->driver, &(uint32_t){1}, &first));
    ZE_OK(zeDeviceGetFabricVertexExp(test->device, &vertex));
    ZE_OK(zeFabricVertexGetDeviceExp(vertex, &device));
    assert_true(vertex == first && device == test->device);
    ze_device_properties_t of_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_fabric_vertex_exp_properties_t of_vertex = {.stype = ZE_STRUCTURE_TYPE_FABRIC_VERTEX_EXP_PROPERTIES};
    ZE_OK(zeDeviceGetProperties(device, &of_device));
    ZE_OK(zeFabricVertexGetPropertiesExp(vertex, &of_vertex));
    assert_memory_equal(&of_device.uuid, &of_vertex.uuid, sizeof of_vertex.uuid);
    uint32_t edges = 0;
    ZE_OK(zeFabricEdgeGetExp(vertex, vertex, &edges, NULL));
    assert_int_equal(edges, 0);
}

static void every_queue_group_has_a_copy_bandwidth(void **state) {
    sl_test *test = *state;
    enum { MOST = 8 };
    ze_copy_bandwidth_exp_properties_t copies[MOST];
    ze_command_queue_group_properties_t groups[MOST];
    for (int i = 0; i < MOST; i++) {
        copies[i] = (ze_copy_bandwidth_exp_properties_t){.stype = ZE_STRUCTURE_TYPE_COPY_BANDWIDTH_EXP_PROPERTIES};
        groups[i] = (ze_command_queue_group_properties_t){ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
                                                          .pNext = &copies[i]};
    }
    uint32_t count = MOST;
    ZE_OK(zeDeviceGetCommandQueueGroupProperties(test->device, &count, groups));
    for (uint32_t i = 0; i < MOST; i++) {
        assert_int_equal(copies[i].copyBandwidth != 0, i < count);
        assert_int_equal(copies[i].copyBandwidthUnit, i < count ? ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC : 0);
    }
    CHAINED(ze_device_p2p_bandwidth_exp_properties_t, route, DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES, NULL);
    ZE_OK(zeDeviceGetP2PProperties(
        test->device, test->device,
        &(ze_device_p2p_properties_t){ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES, .pNext = &route}));
    assert_true(route.logicalBandwidth == copies->copyBandwidth && route.physicalBandwidth == copies->copyBandwidth);
    assert_true(route.logicalLatency == 0 && route.latencyUnit == ZE_LATENCY_UNIT_HOP);
}

/* Adds, and takes the least and the most, on 64 items, in global and in local memory. Every sum is exact even in half.
 */
static void check_float_atomics(sl_test *test, const char *type) {
    char source[2048];
    (void)snprintf(source, sizeof source,
                   "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                   "typedef %s T;\n"
                   "#define RUN(p) __atomic_fetch_add(p, x, 0), __atomic_fetch_min(p + 1, -x, 0), \\\n"
                   "    __atomic_fetch_max(p + 2, x, 0)\n"
                   "kernel void f(global T *g, local T *l, global int *out) {\n"
                   "    size_t i = get_local_id(0);\n"
                   "    T x = i;\n"
                   "    if (i < 3) l[i] = 0;\n"
                   "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                   "    RUN(g), RUN(l);\n"
                   "    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
                   "    if (i < 3) out[i] = g[i], out[i + 3] = l[i];\n"
                   "}",
                   type);
    ze_kernel_handle_t kernel =
        sl_test_kernel(test, sl_test_build(test, source, &(sl_producer_options){.producer = SL_BITCODE}), "f");
    void *cells = sl_test_alloc(test, 32);
    int *out = sl_test_alloc(test, 32);
    SL_TEST_ARGS(kernel, SL_ARG(cells), SL_LOCAL(32), SL_ARG(out));
    sl_test_launch(test, kernel, (sl_dim){.x = 64}, (sl_dim){.x = 64});
    assert_memory_equal(out, ((int[]){2016, -63, 63, 2016, -63, 63}), 6 * sizeof *out);
}

static void the_float_atomics_that_are_reported_work(void **state) {
    sl_test *test = *state;
    CHAINED(ze_float_atomic_ext_properties_t, atomics, FLOAT_ATOMIC_EXT_PROPERTIES, NULL);
    ZE_OK(zeDeviceGetModuleProperties(
        test->device, &(ze_device_module_properties_t){ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, .pNext = &atomics}));
    const uint32_t all = 0x70007;
    assert_true(atomics.fp16Flags == all && atomics.fp32Flags == all && atomics.fp64Flags == all);
    check_float_atomics(test, "half");
    check_float_atomics(test, "float");
    check_float_atomics(test, "double");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(chained_structs_agree_with_the_plain_ones),
        SL_TEST(a_device_is_a_vertex_with_no_edge_to_itself),
        SL_TEST(every_queue_group_has_a_copy_bandwidth),
        SL_TEST(the_float_atomics_that_are_reported_work),
    };
    return SL_TEST_MAIN(tests);
}
