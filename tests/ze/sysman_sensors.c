/* Sysman on a machine that the test makes up: a tree that stands for /sys and /proc, and the mock cards of tests/cl.
 * The driver reaches those folders through fopen and glob, so the program has its own. With the argument "bare" the
 * processor has hardly a sensor. */
#include "cl/mock_machine.h"
#include "ze/objects.h"
#include "ze/sysman.h"

#include "base/file.h"

#include <dlfcn.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CARD, VIRTUAL_CARD, CPU, DEVICES };
static zes_device_handle_t devices[DEVICES];
static mock_machine *plugs;
static char root[] = "/tmp/sealevel-sysman-XXXXXX";
static int cpu; /* The only one that the process may use. */

static const char *in_tree(const char *path, char moved[PATH_MAX]) {
    bool is_ours = strncmp(path, "/sys/", 5) == 0 || strcmp(path, "/proc/stat") == 0 || strstr(path, "/proc/[");
    (void)snprintf(moved, PATH_MAX, "%s%s", is_ours ? root : "", path);
    return moved;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
SL_EXPORT FILE *fopen(const char *path, const char *mode) {
    return ((typeof(&fopen))dlsym(RTLD_NEXT, "fopen"))(in_tree(path, (char[PATH_MAX]){0}), mode);
}

SL_EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *out) {
    return ((typeof(&glob))dlsym(RTLD_NEXT, "glob"))(in_tree(pattern, (char[PATH_MAX]){0}), flags, on_error, out);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* `files` has a name, "=" and a text for each file, with ";" between them. */
static void put(const char *folder, const char *files) {
    char path[PATH_MAX], *copy = strdup(files);
    (void)snprintf(path, sizeof path, "%s%s", root, folder);
    sl_make_folders(path);
    for (char *rest = copy, *text; (text = strsep(&rest, ";"));) {
        (void)snprintf(path, sizeof path, "%s%s/%s", root, folder, strsep(&text, "="));
        FILE *file = fopen(path, "we");
        if (file)
            fprintf(file, "%s\n", text);
        assert_true(file && fclose(file) == 0);
    }
    free(copy);
}

static void put_load(int user, int idle) {
    char text[200];
    (void)snprintf(text, sizeof text, "stat=cpu  9 9 9 9\ncpu%d %d 0 0 %d 7 0 0 5\ncpu%d 900 0 0 0\nintr 1", cpu, user,
                   idle, cpu + 1);
    put("/proc", text);
}

static void furnish(void) {
    char folder[64];
    (void)snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/cpufreq", cpu);
    put(folder, "cpuinfo_min_freq=800000;cpuinfo_max_freq=3500000;scaling_cur_freq=2100500;scaling_min_freq=1000000;"
                "scaling_max_freq=3000000;scaling_available_frequencies=3500000 2000000 800000 ");
    put("/sys/class/powercap/intel-rapl:0",
        "name=package-0;energy_uj=900;max_energy_range_uj=1000;constraint_0_name=long_term;"
        "constraint_0_power_limit_uw=65000000;constraint_0_time_window_us=28000000;constraint_0_max_power_uw=60000000;"
        "constraint_1_name=short_term;constraint_1_power_limit_uw=90000000;constraint_1_time_window_us=2440");
    put("/sys/class/powercap/intel-rapl:0:0", "name=core;energy_uj=1");
    put("/sys/class/powercap/intel-rapl:0:1", "name=dram;energy_uj=5");
    put("/sys/class/hwmon/hwmon0", "name=nvme;temp1_input=99000");
    put("/sys/class/hwmon/hwmon1", "name=coretemp;temp1_input=48000;temp1_crit=100000");
    put("/sys/class/hwmon/hwmon2", "name=k10temp;temp1_input=81500;temp2_label=Tdie;temp2_input=61500");
    put("/sys/bus/pci/devices/0000:01:00.0", "resource=0x1000 0x1fff 0x40200\n0x0 0x0 0x0\n0x20000 0x3ffff 0x14220c");
    put("/proc/4000000", "maps=7f00-7f10 r-xp 0 0:0 1 /usr/lib/libsealevel.so;status=VmRSS:\t 12 kB");
    put("/proc/4000001", "maps=7f00-7f10 r-xp 0 0:0 1 /usr/lib/libc.so.6;status=VmRSS:\t 99 kB");
    put_load(3, 100);
}

static void a_processor_is_as_busy_as_the_cpus_that_it_may_use(void **state) {
    (void)state;
    LIST(zes_engine_handle_t, engines, zesDeviceEnumEngineGroups, devices[CPU]);
    ASK(zes_engine_stats_t, before, zesEngineGetActivity, engines[0]);
    usleep(30000);
    put_load(5, 101);
    ASK(zes_engine_stats_t, after, zesEngineGetActivity, engines[0]);
    assert_int_equal(after.activeTime - before.activeTime, 2 * 1000000 / sysconf(_SC_CLK_TCK));
    put_load(5000000, 101);
    ZE_OK(zesEngineGetActivity(engines[0], &before));
    assert_int_equal(before.activeTime - after.activeTime, before.timestamp - after.timestamp);
}

static void expect_frequency(zes_freq_handle_t domain, zes_freq_domain_t type, double actual, const double *all,
                             uint32_t count) {
    ASK(zes_freq_properties_t, properties, zesFrequencyGetProperties, domain);
    ASK(zes_freq_state_t, now, zesFrequencyGetState, domain);
    LIST(double, clocks, zesFrequencyGetAvailableClocks, domain);
    assert_true(properties.type == type && !properties.canControl && now.actual == actual);
    assert_true(properties.min == all[0] && properties.max == all[count - 1]);
    assert_int_equal(clocks_count, count);
    assert_memory_equal(clocks, all, count * sizeof *all);
}

static void frequencies_come_from_cpufreq_and_from_the_card(void **state) {
    (void)state;
    LIST(zes_freq_handle_t, own, zesDeviceEnumFrequencyDomains, devices[CPU]);
    LIST(zes_freq_handle_t, card, zesDeviceEnumFrequencyDomains, devices[CARD]);
    assert_true(own_count == 1 && card_count == 2);
    expect_frequency(own[0], ZES_FREQ_DOMAIN_GPU, 2100.5, (double[]){800, 2000, 3500}, 3);
    expect_frequency(card[0], ZES_FREQ_DOMAIN_GPU, 1200, (double[]){345, 1200, 1980}, 3);
    expect_frequency(card[1], ZES_FREQ_DOMAIN_MEMORY, 2619, (double[]){1593, 2619}, 2);
    ASK(zes_freq_range_t, range, zesFrequencyGetRange, own[0]);
    assert_true(range.min == 1000 && range.max == 3000);
    ASK(zes_freq_state_t, now, zesFrequencyGetState, card[0]);
    assert_int_equal(now.throttleReasons,
                     ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP | ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT);
}

static void expect_power(zes_pwr_handle_t power, zes_power_domain_t domain, int32_t usual, uint64_t energy) {
    zes_power_limit_ext_desc_t limit = {0};
    zes_power_ext_properties_t more = {ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES, .defaultLimit = &limit};
    ZE_OK(zesPowerGetProperties(power, &(zes_power_properties_t){ZES_STRUCTURE_TYPE_POWER_PROPERTIES, .pNext = &more}));
    ASK(zes_power_energy_counter_t, counter, zesPowerGetEnergyCounter, power);
    assert_true(more.domain == domain && limit.limit == usual);
    assert_int_equal(counter.energy, energy);
}

static void energy_goes_on_when_its_counter_wraps(void **state) {
    (void)state;
    LIST(zes_pwr_handle_t, domains, zesDeviceEnumPowerDomains, devices[CPU]);
    assert_int_equal(domains_count, 2);
    expect_power(domains[0], ZES_POWER_DOMAIN_PACKAGE, 60000, 900);
    expect_power(domains[1], ZES_POWER_DOMAIN_MEMORY, -1, 5);
    put("/sys/class/powercap/intel-rapl:0", "energy_uj=50");
    expect_power(domains[0], ZES_POWER_DOMAIN_PACKAGE, 60000, 1050);
    LIST(zes_power_limit_ext_desc_t, limits, zesPowerGetLimitsExt, domains[0]);
    assert_true(limits_count == 2 && limits[0].limit == 65000 && limits[0].interval == 28000);
    assert_true(limits[1].level == ZES_POWER_LEVEL_BURST && limits[1].limit == 90000);
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, zesPowerSetLimitsExt(domains[0], &limits_count, limits));

    ASK(zes_pwr_handle_t, card, zesDeviceGetCardPowerDomain, devices[CARD]);
    expect_power(card, ZES_POWER_DOMAIN_CARD, 600000, 123456000);
    zes_power_sustained_limit_t sustained;
    zes_power_burst_limit_t burst;
    ZE_OK(zesPowerGetLimits(card, &sustained, &burst, NULL));
    assert_true(sustained.enabled && sustained.power == 500000 && !burst.enabled);
}

static void expect_temperatures(int device, const char *expected) {
    LIST(zes_temp_handle_t, sensors, zesDeviceEnumTemperatureSensors, devices[device]);
    char text[200] = "";
    for (uint32_t i = 0; i < sensors_count; i++) {
        ASK(zes_temp_properties_t, properties, zesTemperatureGetProperties, sensors[i]);
        ASK(double, degrees, zesTemperatureGetState, sensors[i]);
        (void)snprintf(text + strlen(text), sizeof text - strlen(text), "%s %g of %g; ",
                       (const char *[]){"all", "cores", "memory"}[properties.type], degrees, properties.maxTemperature);
    }
    assert_string_equal(text, expected);
}

static void the_whole_is_as_hot_as_its_hottest_part(void **state) {
    (void)state;
    expect_temperatures(CPU, "cores 48 of 100; cores 61.5 of -1; all 61.5 of 100; ");
    expect_temperatures(CARD, "cores 55 of 92; memory 60 of -1; all 60 of 92; ");
}

static void processes_are_those_that_use_the_device(void **state) {
    (void)state;
    LIST(zes_process_state_t, own, zesDeviceProcessesGetState, devices[CPU]);
    assert_true(own_count == 2 && own[0].processId == (uint32_t)getpid());
    assert_true(own[1].processId == 4000000 && own[1].memSize == 12 << 10);
    LIST(zes_process_state_t, card, zesDeviceProcessesGetState, devices[CARD]);
    assert_true(card_count == 2 && card[0].processId == 41 && card[0].memSize == 1000 && card[1].memSize == 0);
    card_count = 1;
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SIZE, zesDeviceProcessesGetState(devices[CARD], &card_count, card));
}

static void a_card_tells_of_its_board_its_link_and_its_memory(void **state) {
    (void)state;
    ASK(zes_device_properties_t, properties, zesDeviceGetProperties, devices[CARD]);
    assert_string_equal(properties.serialNumber, "1650123");
    assert_string_equal(properties.boardNumber, "unknown"); /* The mock lacks that function. */
    ASK(zes_pci_properties_t, pci, zesDevicePciGetProperties, devices[CARD]);
    ASK(zes_pci_stats_t, link, zesDevicePciGetStats, devices[CARD]);
    assert_true(pci.address.bus == 1 && pci.maxSpeed.gen == 5 && pci.haveReplayCounters);
    assert_true(link.replayCounter == 7 && link.speed.gen == 1 && link.speed.width == 16);
    LIST(zes_pci_bar_properties_t, bars, zesDevicePciGetBars, devices[CARD]);
    assert_true(bars_count == 2 && bars[0].type == ZES_PCI_BAR_TYPE_MMIO && bars[0].size == 0x1000);
    assert_true(bars[1].type == ZES_PCI_BAR_TYPE_MEM && bars[1].index == 2 && bars[1].base == 0x20000);
    LIST(zes_mem_handle_t, modules, zesDeviceEnumMemoryModules, devices[CARD]);
    ASK(zes_mem_state_t, memory, zesMemoryGetState, modules[0]);
    assert_true(memory.free == 40 << 20 && memory.size == 64 << 20);
}

static void a_card_is_as_busy_as_its_new_samples_say(void **state) {
    (void)state;
    LIST(zes_engine_handle_t, engines, zesDeviceEnumEngineGroups, devices[CARD]);
    for (uint64_t quarters = 1; quarters <= 3; quarters += 2) {
        ASK(zes_engine_stats_t, before, zesEngineGetActivity, engines[0]);
        plugs->sampled += quarters - 1;
        usleep(1000);
        ASK(zes_engine_stats_t, after, zesEngineGetActivity, engines[0]);
        assert_int_equal(after.activeTime - before.activeTime, (after.timestamp - before.timestamp) * quarters / 4);
    }
}

static void what_is_not_exposed_is_not_listed(void **state) {
    (void)state;
    for (int device = VIRTUAL_CARD; device <= CPU; device++) {
        LIST(zes_engine_handle_t, engines, zesDeviceEnumEngineGroups, devices[device]);
        LIST(zes_freq_handle_t, frequencies, zesDeviceEnumFrequencyDomains, devices[device]);
        LIST(zes_pwr_handle_t, powers, zesDeviceEnumPowerDomains, devices[device]);
        LIST(zes_pci_bar_properties_t, bars, zesDevicePciGetBars, devices[device]);
        assert_int_equal(engines_count + frequencies_count + powers_count + bars_count, 0);
    }
    expect_temperatures(VIRTUAL_CARD, "");
    expect_temperatures(CPU, "cores 40 of -1; all 40 of -1; ");
}

static int find_devices(void **state) {
    (void)state;
    zes_driver_handle_t driver;
    return zesInit(0) || zesDriverGet(&(uint32_t){1}, &driver) || zesDeviceGet(driver, &(uint32_t){DEVICES}, devices);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_processor_is_as_busy_as_the_cpus_that_it_may_use),
                                       cmocka_unit_test(frequencies_come_from_cpufreq_and_from_the_card),
                                       cmocka_unit_test(energy_goes_on_when_its_counter_wraps),
                                       cmocka_unit_test(the_whole_is_as_hot_as_its_hottest_part),
                                       cmocka_unit_test(processes_are_those_that_use_the_device),
                                       cmocka_unit_test(a_card_tells_of_its_board_its_link_and_its_memory),
                                       cmocka_unit_test(a_card_is_as_busy_as_its_new_samples_say)};
    const struct CMUnitTest bare_tests[] = {cmocka_unit_test(what_is_not_exposed_is_not_listed)};
    bool bare = argc > 1 && strcmp(argv[1], "bare") == 0;
    cpu_set_t one = {0};
    cpu = sched_getcpu();
    CPU_SET(cpu, &one);
    assert_true(mkdtemp(root) && sched_setaffinity(0, sizeof one, &one) == 0);
    put("/sys/class/thermal/thermal_zone0", "type=x86_pkg_temp;temp=40000");
    put("/sys/class/powercap/intel-rapl:1", "name=package-1"); /* As a user without rights sees it. */
    if (!bare)
        furnish();
    plugs = dlsym(load_mock("lib/libcl_mock_cuda.so"), "machine");
    *plugs = (mock_machine){.pcie_generation = {5, 4}, .pcie_lanes = {16, 8}};
    load_mock("lib/libcl_mock_nvml.so");
    int failed = !sl_test_start() || (bare ? cmocka_run_group_tests(bare_tests, find_devices, NULL)
                                           : cmocka_run_group_tests(tests, find_devices, NULL));
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0 || failed;
}
