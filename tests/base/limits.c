/* Settings, and the share of the machine that the CPU device takes. */
#include "base/settings.h"
#include "device/cpu/cgroup.h"
#include "device/devices.h"

#include <ftw.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    if (!file)
        abort();
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void expect_limits(const char *membership, uint64_t cpus, uint64_t memory_bytes) {
    put("membership", membership);
    sl_cgroup_limits limits = sl_read_cgroup_limits("membership", ".");
    assert_int_equal(limits.cpus, cpus);
    assert_int_equal(limits.memory_bytes, memory_bytes);
}

static void version_2_takes_the_tightest_ancestor(void **state) {
    (void)state;
    assert_true(mkdir("job", 0700) == 0 && mkdir("job/step", 0700) == 0);
    put("job/cpu.max", "150000 100000\n");
    put("job/memory.max", "max\n");
    put("job/step/cpu.max", "max 100000\n");
    put("job/step/memory.max", "4096\n");
    expect_limits("0::/job/step\n", 2, 4096);
    expect_limits("0::/\n", UINT64_MAX, UINT64_MAX);
}

static void version_1_is_found_at_a_containers_root(void **state) {
    (void)state;
    assert_true(mkdir("cpu,cpuacct", 0700) == 0 && mkdir("memory", 0700) == 0);
    put("cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
    put("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("memory/memory.limit_in_bytes", "8192\n");
    const char *membership = "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\nnonsense\n";
    expect_limits(membership, 3, 8192);
    put("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    expect_limits(membership, UINT64_MAX, 8192);
}

static void the_device_follows_affinity_and_settings(void **state) {
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    setenv("SEALEVEL_DEVICES", "cpu", true);
    setenv("SEALEVEL_CPU_ISA", "sse2", true);
    setenv("SEALEVEL_GANG", "32x2", true);
    setenv("SEALEVEL_THREADS", "2 or so", true);
    setenv("SEALEVEL_VENDOR_ID", "0x8086", true);
    assert_int_equal(sl_devices()->count, 1);
    const sl_caps *caps = &sl_devices()->items[0]->caps;
    assert_int_equal(caps->compute_units, 1);
    assert_true(caps->target.isa == SL_ISA_SSE2 && sl_settings()->gang[0] == 32 && sl_settings()->gang[1] == 2);
    assert_int_equal(sl_settings()->vendor_id, 0x8086);
}

static int remove_path(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int main(void) {
    char folder[] = "/tmp/sealevel-limits-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_tightest_ancestor),
        cmocka_unit_test(version_1_is_found_at_a_containers_root),
        cmocka_unit_test(the_device_follows_affinity_and_settings),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return nftw(folder, remove_path, 8, FTW_DEPTH | FTW_PHYS) != 0 || failures;
}
