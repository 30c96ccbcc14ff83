/* Sysman on the machine as it is. With the argument "zesInit" the device comes from Sysman's own driver, and otherwise
 * it is the core's. */
#include "ze/sysman.h"

#include "base/thread.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool through_zes_init;

static zes_device_handle_t device_of(const sl_test *test) {
    zes_driver_handle_t driver;
    zes_device_handle_t device = test->device;
    if (!through_zes_init)
        return device;
    ZE_OK(zesInit(0));
    ZE_OK(zesDriverGet(&(uint32_t){1}, &driver));
    ZE_OK(zesDeviceGet(driver, &(uint32_t){1}, &device));
    return device;
}

static void the_device_is_the_one_that_the_core_shows(void **state) {
    sl_test *test = *state;
    ASK(ze_device_properties_t, core, zeDeviceGetProperties, test->device);
    zes_device_ext_properties_t more = {.stype = ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES};
    zes_device_properties_t own = {ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &more};
    ZE_OK(zesDeviceGetProperties(device_of(test), &own));
    print_message("%s, %s, serial %s, board %s\n", own.vendorName, own.modelName, own.serialNumber, own.boardNumber);
    assert_memory_equal(more.uuid.id, core.uuid.id, sizeof core.uuid.id);
    assert_string_equal(own.core.name, core.name);
    ASK(zes_device_state_t, health, zesDeviceGetState, device_of(test));
    assert_int_equal(health.reset, 0);
    ASK(zes_pci_properties_t, pci, zesDevicePciGetProperties, device_of(test));
    ASK(zes_pci_state_t, link, zesDevicePciGetState, device_of(test));
    LIST(zes_pci_bar_properties_t, bars, zesDevicePciGetBars, device_of(test));
    print_message("PCIe %d x%d of %d x%d, %u regions, replays %d\n", link.speed.gen, link.speed.width, pci.maxSpeed.gen,
                  pci.maxSpeed.width, bars_count, pci.haveReplayCounters);
    assert_true(test->is_cpu ? link.speed.gen == -1 : link.speed.gen >= 1 && link.speed.gen <= pci.maxSpeed.gen);
}

/* NVIDIA's driver names processes as the host does, which a container cannot know, so there all count. */
static uint64_t bytes_of_this_process(const sl_test *test) {
    LIST(zes_process_state_t, processes, zesDeviceProcessesGetState, device_of(test));
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < processes_count; i++)
        bytes += processes[i].processId == (uint32_t)getpid() || !test->is_cpu ? processes[i].memSize : 0;
    return bytes;
}

static bool sees_an_allocation(sl_test *test, zes_mem_handle_t module) {
    enum { BYTES = 256 << 20 };
    ASK(zes_mem_state_t, before, zesMemoryGetState, module);
    assert_in_range(before.free, 1, before.size);
    uint64_t own = bytes_of_this_process(test);
    void *memory;
    const ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ZE_OK(zeMemAllocDevice(test->context, &desc, BYTES, 0, test->device, &memory));
    ASK(zes_mem_state_t, after, zesMemoryGetState, module);
    uint64_t grown = bytes_of_this_process(test);
    ZE_OK(zeMemFree(test->context, memory));
    print_message("free %zu, then %zu; processes %zu, then %zu\n", before.free, after.free, own, grown);
    return test->is_cpu ? grown == own + BYTES && bytes_of_this_process(test) == own
                        : grown >= own + BYTES && after.free + BYTES <= before.free;
}

static void an_allocation_takes_memory(void **state) {
    sl_test *test = *state;
    LIST(zes_mem_handle_t, modules, zesDeviceEnumMemoryModules, device_of(test));
    assert_int_equal(modules_count, 1);
    ASK(zes_mem_properties_t, properties, zesMemoryGetProperties, modules[0]);
    assert_int_equal(properties.location, test->is_cpu ? ZES_MEM_LOC_SYSTEM : ZES_MEM_LOC_DEVICE);
    /* Other processes may free a card's memory meanwhile. */
    for (int tries = test->is_cpu ? 1 : 20; !sees_an_allocation(test, modules[0]);)
        assert_true(--tries > 0);
}

static void work_makes_the_engines_busy(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = sl_test_kernel(
        test,
        sl_test_build(test, "kernel void k(volatile global int *p) { for (int i = 0; i < 20000; i++) p[1] = *p; }",
                      NULL),
        "k");
    int *data = sl_test_alloc(test, 2 * sizeof *data);
    SL_TEST_ARGS(kernel, SL_ARG(data));
    LIST(zes_engine_handle_t, engines, zesDeviceEnumEngineGroups, device_of(test));
    assert_int_equal(engines_count, 2);
    ASK(zes_engine_stats_t, before, zesEngineGetActivity, engines[1]);
    zes_engine_stats_t after = before;
    for (uint64_t end = sl_deadline(UINT64_C(10000000000));
         after.activeTime < before.activeTime + 20000 && sl_now() < end;) {
        sl_test_launch(test, kernel, (sl_dim){.x = 1024}, (sl_dim){.x = 64});
        ZE_OK(zesEngineGetActivity(engines[1], &after));
    }
    print_message("busy for %zu of %zu us\n", after.activeTime - before.activeTime, after.timestamp - before.timestamp);
    assert_in_range(after.activeTime - before.activeTime, 20000, after.timestamp - before.timestamp);
}

static void frequencies_are_plausible(void **state) {
    sl_test *test = *state;
    LIST(zes_freq_handle_t, domains, zesDeviceEnumFrequencyDomains, device_of(test));
    assert_true(test->is_cpu || domains_count == 2);
    for (uint32_t i = 0; i < domains_count; i++) {
        ASK(zes_freq_properties_t, properties, zesFrequencyGetProperties, domains[i]);
        ASK(zes_freq_state_t, now, zesFrequencyGetState, domains[i]);
        print_message("%.0f MHz, from %.0f to %.0f, slowed by %#x\n", now.actual, properties.min, properties.max,
                      now.throttleReasons);
        assert_in_range(now.actual, 100, 20000);
        assert_in_range(properties.min, 1, properties.max);
        ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, zesFrequencySetRange(domains[i], &(zes_freq_range_t){-1, -1}));
    }
}

static void power_and_temperatures_are_plausible(void **state) {
    sl_test *test = *state;
    LIST(zes_pwr_handle_t, domains, zesDeviceEnumPowerDomains, device_of(test));
    LIST(zes_temp_handle_t, sensors, zesDeviceEnumTemperatureSensors, device_of(test));
    assert_true(test->is_cpu || (domains_count == 1 && sensors_count >= 2));
    for (uint32_t i = 0; i < domains_count; i++) {
        ASK(zes_power_energy_counter_t, before, zesPowerGetEnergyCounter, domains[i]);
        usleep(400000);
        ASK(zes_power_energy_counter_t, after, zesPowerGetEnergyCounter, domains[i]);
        uint64_t watts = (after.energy - before.energy) / (after.timestamp - before.timestamp);
        ASK(zes_power_properties_t, limits, zesPowerGetProperties, domains[i]);
        print_message("%zu W, of %d mW (%d to %d)\n", watts, limits.defaultLimit, limits.minLimit, limits.maxLimit);
        assert_in_range(watts, !test->is_cpu, 3000);
    }
    for (uint32_t i = 0; i < sensors_count; i++) {
        ASK(double, degrees, zesTemperatureGetState, sensors[i]);
        print_message("%.0f degrees\n", degrees);
        assert_in_range(degrees, 1, 130);
    }
}

static void other_components_are_absent_and_nothing_can_be_changed(void **state) {
    zes_device_handle_t device = device_of(*state);
    LIST(zes_fan_handle_t, fans, zesDeviceEnumFans, device);
    LIST(zes_ras_handle_t, errors, zesDeviceEnumRasErrorSets, device);
    assert_int_equal(fans_count + errors_count, 0);
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, zesDeviceReset(device, false));
}

int main(int argc, char **argv) {
    through_zes_init = argc > 1 && strcmp(argv[1], "zesInit") == 0;
    if (!through_zes_init)
        setenv("ZES_ENABLE_SYSMAN", "1", true);
    const struct CMUnitTest tests[] = {SL_TEST(the_device_is_the_one_that_the_core_shows),
                                       SL_TEST(an_allocation_takes_memory),
                                       SL_TEST(work_makes_the_engines_busy),
                                       SL_TEST(frequencies_are_plausible),
                                       SL_TEST(power_and_temperatures_are_plausible),
                                       SL_TEST(other_components_are_absent_and_nothing_can_be_changed)};
    return SL_TEST_MAIN(tests);
}
