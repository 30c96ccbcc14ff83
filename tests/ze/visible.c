/* Which devices a process sees, out of two mock cards and the CPU. The driver reads its environment once, so each case
 * has a process of its own. */
#include "ze/objects.h"

#include <dlfcn.h>
#include <level_zero/zer_api.h>
#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEVICES = 3, BROKEN = 255 };

static bool runtime_agrees(const ze_device_handle_t *devices, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (zerTranslateDeviceHandleToIdentifier(devices[i]) != i ||
            zerTranslateIdentifierToDeviceHandle(i) != devices[i])
            return false;
    const char *message = "?";
    return zerGetLastErrorDescription(&message) == ZE_RESULT_SUCCESS && !*message &&
           !zerTranslateIdentifierToDeviceHandle(count) && zerGetLastErrorDescription(&message) == ZE_RESULT_SUCCESS &&
           strstr(message, "no device");
}

/* Gives a digit in base 4 for each device: 1 and 2 for the cards and 3 for the CPU. */
static int list_devices(void) {
    char path[PATH_MAX];
    sl_test_path(path, "lib/libcl_mock_cuda.so");
    if (!dlopen(path, RTLD_NOW))
        return BROKEN;
    sl_test_path(path, "lib/libsealevel.so");
    setenv("ZE_ENABLE_ALT_DRIVERS", path, true);
    ze_driver_handle_t driver;
    ze_device_handle_t devices[DEVICES];
    uint32_t count = DEVICES;
    if (zeInit(0) == ZE_RESULT_ERROR_UNINITIALIZED)
        return 0;
    if (zeDriverGet(&(uint32_t){1}, &driver) || zeDeviceGet(driver, &count, devices) ||
        !runtime_agrees(devices, count) || !zerGetDefaultContext() ||
        zerGetDefaultContext() != zeDriverGetDefaultContext(driver))
        return BROKEN;
    int digits = 0;
    for (uint32_t i = 0; i < count; i++) {
        ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
        if (zeDeviceGetProperties(devices[i], &properties))
            return BROKEN;
        digits = 4 * digits + (strncmp(properties.name, "Mock ", 5) ? 3 : properties.name[5] - '0' + 1);
    }
    return digits;
}

static void assert_devices(const char *mask, const char *by_address, const char *expected) {
    pid_t child = fork();
    if (!child) {
        setenv("ZE_AFFINITY_MASK", mask, true);
        setenv("ZE_ENABLE_PCI_ID_DEVICE_ORDER", by_address, true);
        _exit(list_devices());
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), strtol(expected, NULL, 4));
}

static void the_mask_chooses_devices_and_keeps_their_order(void **state) {
    (void)state;
    assert_devices("", "0", "123");
    assert_devices("1", "0", "2");
    assert_devices("2,0", "0", "13");
    assert_devices("0.1,1.0,x,,20", "0", "2");
    assert_devices("3", "0", "");
}

static void the_mask_counts_in_the_order_of_the_bus_if_asked(void **state) {
    (void)state;
    assert_devices("", "1", "213");
    assert_devices("0", "1", "2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mask_chooses_devices_and_keeps_their_order),
        cmocka_unit_test(the_mask_counts_in_the_order_of_the_bus_if_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
