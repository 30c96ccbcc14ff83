/* The kinds of Sysman's components of which no device has any. */
#include "api/ze/sysman.h"

static ze_result_t none(uint32_t *count) {
    *count = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDeviceEnumActiveVFExp(zes_device_handle_t, uint32_t *count, zes_vf_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumDiagnosticTestSuites(zes_device_handle_t, uint32_t *count, zes_diag_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumEnabledVFExp(zes_device_handle_t, uint32_t *count, zes_vf_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumFabricPorts(zes_device_handle_t, uint32_t *count, zes_fabric_port_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumFans(zes_device_handle_t, uint32_t *count, zes_fan_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumFirmwares(zes_device_handle_t, uint32_t *count, zes_firmware_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumLeds(zes_device_handle_t, uint32_t *count, zes_led_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumOverclockDomains(zes_device_handle_t, uint32_t *count, zes_overclock_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumPerformanceFactorDomains(zes_device_handle_t, uint32_t *count, zes_perf_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumPsus(zes_device_handle_t, uint32_t *count, zes_psu_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumRasErrorSets(zes_device_handle_t, uint32_t *count, zes_ras_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumSchedulers(zes_device_handle_t, uint32_t *count, zes_sched_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceEnumStandbyDomains(zes_device_handle_t, uint32_t *count, zes_standby_handle_t *) {
    return none(count);
}

ze_result_t sl_zesDeviceGetSubDevicePropertiesExp(zes_device_handle_t, uint32_t *count,
                                                  zes_subdevice_exp_properties_t *) {
    return none(count);
}
