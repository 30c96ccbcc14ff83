/* Bandwidth, the fabric and shared memory, on the mock cards of tests/cl. */
#include "cl/mock_machine.h"
#include "ze/objects.h"

#include <dlfcn.h>

enum { FIRST, SECOND, CPU, DEVICES };
static ze_device_handle_t devices[DEVICES];
static mock_machine *plugs;

static int plug_in(void **state) {
    *plugs = (mock_machine){.pcie_generation = {5, 4}, .pcie_lanes = {16, 8}};
    sl_test_setup(state);
    ZE_OK(zeDeviceGet(((sl_test *)*state)->driver, &(uint32_t){DEVICES}, devices));
    return 0;
}

static ze_device_p2p_bandwidth_exp_properties_t route_between(int a, int b) {
    ze_device_p2p_bandwidth_exp_properties_t route = {.stype = ZE_STRUCTURE_TYPE_DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES};
    ZE_OK(zeDeviceGetP2PProperties(
        devices[a], devices[b],
        &(ze_device_p2p_properties_t){ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES, .pNext = &route}));
    assert_true(route.bandwidthUnit == ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC && route.latencyUnit == ZE_LATENCY_UNIT_HOP);
    return route;
}

static void expect_edge(int a, int b, const char *model, uint32_t bandwidth) {
    ze_fabric_vertex_handle_t from, to, ends[2];
    ZE_OK(zeDeviceGetFabricVertexExp(devices[a], &from));
    ZE_OK(zeDeviceGetFabricVertexExp(devices[b], &to));
    ze_fabric_edge_handle_t edge;
    uint32_t count = 1;
    ZE_OK(zeFabricEdgeGetExp(from, to, &count, &edge));
    assert_int_equal(count, model != NULL);
    if (!model)
        return;
    ZE_OK(zeFabricEdgeGetVerticesExp(edge, &ends[a > b], &ends[a < b]));
    assert_true(ends[0] == from && ends[1] == to);
    ze_fabric_edge_exp_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_FABRIC_EDGE_EXP_PROPERTIES};
    ZE_OK(zeFabricEdgeGetPropertiesExp(edge, &properties));
    assert_string_equal(properties.model, model);
    assert_int_equal(properties.bandwidth, bandwidth);
}

/* Without a direct link, the route has two hops. */
static void expect_route(int one, int other, uint32_t bandwidth, const char *direct_link) {
    for (int turn = 0; turn < 2; turn++) {
        int a = turn ? other : one, b = turn ? one : other;
        ze_device_p2p_bandwidth_exp_properties_t route = route_between(a, b);
        assert_int_equal(route.logicalBandwidth, bandwidth);
        assert_int_equal(route.physicalBandwidth, direct_link ? bandwidth : 0);
        assert_int_equal(route.logicalLatency, direct_link ? 1 : 2);
        assert_int_equal(route.physicalLatency, direct_link ? 1 : 0);
        expect_edge(a, b, direct_link, bandwidth);
    }
}

/* The card has the memory of an H100, for which NVIDIA gives 3.35 TB/s. */
static void a_copy_has_half_of_the_memory_bandwidth([[maybe_unused]] void **state) {
    ze_device_memory_ext_properties_t modules = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES};
    ZE_OK(zeDeviceGetMemoryProperties(
        devices[FIRST], &(uint32_t){1},
        &(ze_device_memory_properties_t){ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, .pNext = &modules}));
    assert_true(modules.readBandwidth == 3352 && modules.type == ZE_DEVICE_MEMORY_EXT_TYPE_HBM);
    ze_copy_bandwidth_exp_properties_t copy = {.stype = ZE_STRUCTURE_TYPE_COPY_BANDWIDTH_EXP_PROPERTIES};
    ZE_OK(zeDeviceGetCommandQueueGroupProperties(
        devices[FIRST], &(uint32_t){1},
        &(ze_command_queue_group_properties_t){ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES, .pNext = &copy}));
    assert_int_equal(copy.copyBandwidth, 1676);
}

static void a_route_over_pcie_is_as_fast_as_its_slowest_link([[maybe_unused]] void **state) {
    expect_route(FIRST, CPU, 63, "PCIe");
    expect_route(SECOND, CPU, 16, "PCIe");
    expect_route(FIRST, SECOND, 16, NULL);
    ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    ZE_OK(zeDevicePciGetPropertiesExt(devices[SECOND], &pci));
    assert_true(pci.maxSpeed.genVersion == 4 && pci.maxSpeed.width == 8 && pci.maxSpeed.maxBandwidth == 15753846153);
}

static void nvlinks_add_up_where_cards_are_peers([[maybe_unused]] void **state) {
    plugs->nvlinks[FIRST] = plugs->nvlinks[SECOND] = 12;
    expect_route(FIRST, SECOND, 16, NULL);
    plugs->peers = true;
    expect_route(FIRST, SECOND, 300, "NVLink");
    plugs->switched = true;
    plugs->nvlinks[FIRST] = 18;
    expect_route(FIRST, SECOND, 300, NULL);
    expect_route(FIRST, CPU, 63, "PCIe");
}

static void a_link_that_tells_nothing_is_measured_once([[maybe_unused]] void **state) {
    plugs->pcie_generation[FIRST] = 0;
    ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    ZE_OK(zeDevicePciGetPropertiesExt(devices[FIRST], &pci));
    assert_true(pci.maxSpeed.genVersion == -1 && pci.maxSpeed.maxBandwidth == -1);
    expect_route(FIRST, CPU, route_between(CPU, FIRST).logicalBandwidth, "PCIe");
    expect_route(FIRST, SECOND, route_between(SECOND, FIRST).logicalBandwidth, NULL);
}

static void kernels_and_fills_reach_another_card_only_if_it_is_a_peer(void **state) {
    sl_test *test = *state;
    void *memory;
    ZE_OK(zeMemAllocDevice(test->context,
                           &(ze_device_mem_alloc_desc_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC}, 4, 0,
                           devices[SECOND], &memory));
    ze_kernel_handle_t kernel = new_kernel(test, "kernel void k(global int *p) { *p = 1; }", "k");
    SL_TEST_ARGS(kernel, SL_ARG(memory));
    for (int peers = 0; peers < 2; peers++) {
        plugs->peers = peers;
        ze_bool_t can;
        ZE_OK(zeDeviceCanAccessPeer(devices[FIRST], devices[SECOND], &can));
        assert_int_equal(can, peers);
        ZE_OK(zeDeviceCanAccessPeer(devices[FIRST], devices[CPU], &can));
        assert_false(can);
        ze_result_t result =
            zeCommandListAppendLaunchKernel(new_list(test), kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL);
        assert_int_equal(result == ZE_RESULT_ERROR_INVALID_ARGUMENT, !peers);
        ZE_EXPECT(peers ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT,
                  zeCommandListAppendMemoryFill(new_list(test), memory, "x", 1, 4, NULL, 0, NULL));
    }
}

static void a_card_gets_its_mappings_back_whole(void **state) {
    sl_test *test = *state;
    size_t page;
    char *range;
    ze_physical_mem_handle_t on_card, on_cpu;
    ZE_OK(zeVirtualMemQueryPageSize(test->context, devices[FIRST], 1, &page));
    ZE_OK(zeVirtualMemReserve(test->context, NULL, 2 * page + 4096, (void **)&range));
    ZE_OK(zePhysicalMemCreate(test->context, devices[FIRST],
                              &(ze_physical_mem_desc_t){ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = 2 * page},
                              &on_card));
    ZE_OK(zePhysicalMemCreate(test->context, devices[CPU],
                              &(ze_physical_mem_desc_t){ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = 4096}, &on_cpu));
    ZE_OK(zeVirtualMemMap(test->context, range, 2 * page, on_card, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    ZE_OK(zeVirtualMemMap(test->context, range + 2 * page, 4096, on_cpu, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    ZE_OK(zeVirtualMemSetAccessAttribute(test->context, range + page, page, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY));
    ZE_OK(zePhysicalMemDestroy(test->context, on_card));
    ZE_OK(zePhysicalMemDestroy(test->context, on_cpu));

    ze_command_list_handle_t list;
    ZE_OK(zeCommandListCreateImmediate(
        test->context, devices[CPU],
        &(ze_command_queue_desc_t){ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS},
        &list));
    own_list(test, list);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandListAppendMemoryFill(list, range, "x", 1, 1, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendMemoryFill(list, range + 2 * page, "x", 1, 1, NULL, 0, NULL));
    assert_true(range[2 * page] == 'x' && plugs->objects == 3);
    ZE_OK(zeVirtualMemFree(test->context, range, 2 * page + 4096));
    assert_int_equal(plugs->objects, 0);
}

static void *open_handle_of(sl_test *owner, const void *memory, const sl_test *opener) {
    ze_ipc_mem_handle_t handle;
    void *opened;
    ZE_OK(zeMemGetIpcHandle(owner->context, memory, &handle));
    ZE_OK(zeMemOpenIpcHandle(opener->context, devices[FIRST], handle, 0, &opened));
    return opened;
}

static void a_card_s_memory_lasts_while_its_own_process_has_it_open(void **state) {
    sl_test *test = *state;
    void *memory, *other;
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, 100, 1 << 20, &memory));
    ze_ipc_mem_handle_t handle;
    ZE_OK(zeMemGetIpcHandle(test->context, memory, &handle));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeMemOpenIpcHandle(test->context, devices[CPU], handle, 0, &other));
    sl_test_setup(&other);
    assert_true(open_handle_of(test, memory, other) == memory && open_handle_of(test, memory, test) == memory);
    ZE_OK(zeMemFree(test->context, memory));
    ZE_OK(zeMemCloseIpcHandle(test->context, memory));
    assert_true(plugs->frees == 0 && plugs->objects == 0);
    sl_test_teardown(&other);
    assert_int_equal(plugs->frees, 1);
}

static void a_card_s_pages_are_sent_for_their_handle(void **state) {
    sl_test *test = *state;
    ze_physical_mem_handle_t physical;
    ZE_OK(zePhysicalMemCreate(test->context, devices[FIRST],
                              &(ze_physical_mem_desc_t){ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = 4 << 20},
                              &physical));
    void *opened[] = {open_handle_of(test, physical, test), open_handle_of(test, physical, test)};
    size_t size;
    ZE_OK(zeMemGetAddressRange(test->context, opened[1], NULL, &size));
    assert_true(opened[0] != opened[1] && size == 4 << 20);
    ZE_OK(zePhysicalMemDestroy(test->context, physical));
    for (int i = 0; i < 2; i++)
        ZE_OK(zeMemCloseIpcHandle(test->context, opened[i]));
    assert_int_equal(plugs->objects, 0);
}

static void pinned_memory_can_be_shared(void **state) {
    char *memory = memset(new_memory(*state, ZE_MEMORY_TYPE_HOST, 5000), 1, 5000);
    char *opened = open_handle_of(*state, memory, *state);
    opened[0] += opened[4999];
    assert_true(opened != memory && memory[0] == 2);
}

int main(void) {
#define TEST(function) cmocka_unit_test_setup_teardown(function, plug_in, sl_test_teardown)
    const struct CMUnitTest tests[] = {
        TEST(a_copy_has_half_of_the_memory_bandwidth),
        TEST(a_route_over_pcie_is_as_fast_as_its_slowest_link),
        TEST(nvlinks_add_up_where_cards_are_peers),
        TEST(a_link_that_tells_nothing_is_measured_once),
        TEST(kernels_and_fills_reach_another_card_only_if_it_is_a_peer),
        TEST(a_card_gets_its_mappings_back_whole),
        TEST(a_card_s_memory_lasts_while_its_own_process_has_it_open),
        TEST(a_card_s_pages_are_sent_for_their_handle),
        TEST(pinned_memory_can_be_shared),
    };
    plugs = dlsym(load_mock("lib/libcl_mock_cuda.so"), "machine");
    load_mock("lib/libcl_mock_nvml.so");
    return SL_TEST_MAIN(tests);
}
