/* Sysman: engines, frequencies, power and temperatures. */
#include "api/ze/sysman.h"

#include <string.h>

static const sl_gauge *gauge_of(const void *handle) {
    return ((const sl_zes_component *)handle)->gauge;
}

static sl_monitor *monitor_of(const void *handle) {
    return ((const sl_zes_component *)handle)->monitor;
}

static ze_result_t read_gauge(void *handle, sl_reading *out) {
    return sl_to_ze(sl_monitor_read(monitor_of(handle), ((sl_zes_component *)handle)->gauge, out));
}

/* `out` is an array of handles. */
static ze_result_t list_gauges(zes_device_handle_t device, sl_gauge_kind kind, uint32_t *count, void *out) {
    sl_zes_device *own = sl_zes_open(device);
    void *handles[SL_MAX_GAUGES];
    uint32_t found = 0;
    for (uint32_t i = 0; i < own->monitor.gauge_count; i++)
        if (own->gauges[i].gauge->kind == kind)
            handles[found++] = &own->gauges[i];
    if (sl_ze_clamp_count(count, found, out))
        memcpy(out, (void *)handles, *count * sizeof *handles);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDeviceEnumEngineGroups(zes_device_handle_t device, uint32_t *count, zes_engine_handle_t *out) {
    return list_gauges(device, SL_GAUGE_ENGINE, count, (void *)out);
}

ze_result_t sl_zesEngineGetProperties(zes_engine_handle_t engine, zes_engine_properties_t *out) {
    SL_ZE_SET(out,
              .type = gauge_of(engine)->part == SL_PART_WHOLE ? ZES_ENGINE_GROUP_ALL : ZES_ENGINE_GROUP_COMPUTE_ALL);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesEngineGetActivity(zes_engine_handle_t engine, zes_engine_stats_t *out) {
    sl_reading reading;
    SL_ZE_TRY(read_gauge(engine, &reading));
    *out = (zes_engine_stats_t){reading.count, reading.time_us};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDeviceEnumFrequencyDomains(zes_device_handle_t device, uint32_t *count, zes_freq_handle_t *out) {
    return list_gauges(device, SL_GAUGE_FREQUENCY, count, (void *)out);
}

ze_result_t sl_zesFrequencyGetProperties(zes_freq_handle_t frequency, zes_freq_properties_t *out) {
    const sl_gauge *gauge = gauge_of(frequency);
    SL_ZE_SET(out, .type = gauge->part == SL_PART_MEMORY ? ZES_FREQ_DOMAIN_MEMORY : ZES_FREQ_DOMAIN_GPU,
              .min = gauge->least, .max = gauge->most);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesFrequencyGetAvailableClocks(zes_freq_handle_t frequency, uint32_t *count, double *out) {
    double clocks[SL_MAX_CLOCKS];
    uint32_t found = sl_monitor_clocks(monitor_of(frequency), gauge_of(frequency), clocks);
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, found, out); i < n; i++)
        out[i] = clocks[i];
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesFrequencyGetRange(zes_freq_handle_t frequency, zes_freq_range_t *out) {
    sl_reading reading;
    SL_ZE_TRY(read_gauge(frequency, &reading));
    *out = (zes_freq_range_t){reading.floor, reading.ceiling};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesFrequencyGetState(zes_freq_handle_t frequency, zes_freq_state_t *out) {
    sl_reading reading;
    SL_ZE_TRY(read_gauge(frequency, &reading));
    SL_ZE_SET(out, .currentVoltage = -1, .request = -1, .tdp = -1, .efficient = -1, .actual = reading.value,
              .throttleReasons =
                  (reading.slowed & SL_SLOWED_BY_POWER ? ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP : 0) |
                  (reading.slowed & SL_SLOWED_BY_HEAT ? ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT : 0) |
                  (reading.slowed & SL_SLOWED_BY_SUPPLY ? ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT : 0) |
                  (reading.slowed & SL_SLOWED_BY_SETTING ? ZES_FREQ_THROTTLE_REASON_FLAG_SW_RANGE : 0));
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDeviceEnumPowerDomains(zes_device_handle_t device, uint32_t *count, zes_pwr_handle_t *out) {
    return list_gauges(device, SL_GAUGE_POWER, count, (void *)out);
}

static zes_power_domain_t domain_of(zes_pwr_handle_t power) {
    if (gauge_of(power)->part == SL_PART_MEMORY)
        return ZES_POWER_DOMAIN_MEMORY;
    return monitor_of(power)->device->caps.is_cpu ? ZES_POWER_DOMAIN_PACKAGE : ZES_POWER_DOMAIN_CARD;
}

ze_result_t sl_zesDeviceGetCardPowerDomain(zes_device_handle_t device, zes_pwr_handle_t *out) {
    uint32_t count = 1;
    list_gauges(device, SL_GAUGE_POWER, &count, (void *)out);
    if (count && domain_of(*out) == ZES_POWER_DOMAIN_CARD)
        return ZE_RESULT_SUCCESS;
    *out = NULL;
    return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the device has no power domain for a whole card");
}

static void describe_limit(sl_limit_kind kind, sl_power_limit limit, zes_power_limit_ext_desc_t *out) {
    static const zes_power_level_t levels[] = {ZES_POWER_LEVEL_SUSTAINED, ZES_POWER_LEVEL_BURST, ZES_POWER_LEVEL_PEAK};
    SL_ZE_SET(out, .level = levels[kind], .source = ZES_POWER_SOURCE_ANY, .limitUnit = ZES_LIMIT_UNIT_POWER,
              .enabledStateLocked = true, .enabled = limit.milliwatts > 0, .intervalValueLocked = true,
              .interval = limit.window_ms, .limitValueLocked = true, .limit = limit.milliwatts);
}

ze_result_t sl_zesPowerGetProperties(zes_pwr_handle_t power, zes_power_properties_t *out) {
    const sl_gauge *gauge = gauge_of(power);
    SL_ZE_SET(out, .defaultLimit = (int32_t)gauge->usual, .minLimit = (int32_t)gauge->least,
              .maxLimit = (int32_t)gauge->most);
    zes_power_ext_properties_t *more = sl_zes_chained(out->pNext, ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES);
    if (more)
        more->domain = domain_of(power);
    if (more && more->defaultLimit)
        describe_limit(SL_LIMIT_SUSTAINED, (sl_power_limit){out->defaultLimit, -1}, more->defaultLimit);
    zes_power_domain_exp_properties_t *domain =
        sl_zes_chained(out->pNext, ZES_STRUCTURE_TYPE_POWER_DOMAIN_EXP_PROPERTIES);
    if (domain)
        domain->powerDomain = domain_of(power);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesPowerGetEnergyCounter(zes_pwr_handle_t power, zes_power_energy_counter_t *out) {
    sl_reading reading;
    SL_ZE_TRY(read_gauge(power, &reading));
    *out = (zes_power_energy_counter_t){reading.count, reading.time_us};
    return ZE_RESULT_SUCCESS;
}

static void read_limits(zes_pwr_handle_t power, sl_power_limit limits[SL_POWER_LIMITS]) {
    monitor_of(power)->device->ops->monitor->limits(monitor_of(power), gauge_of(power), limits);
}

static int32_t milliwatts_of(sl_power_limit limit) {
    return limit.milliwatts ? limit.milliwatts : -1;
}

ze_result_t sl_zesPowerGetLimits(zes_pwr_handle_t power, zes_power_sustained_limit_t *sustained,
                                 zes_power_burst_limit_t *burst, zes_power_peak_limit_t *peak) {
    sl_power_limit limits[SL_POWER_LIMITS];
    read_limits(power, limits);
    const sl_power_limit lasting = limits[SL_LIMIT_SUSTAINED], brief = limits[SL_LIMIT_BURST];
    if (sustained)
        *sustained = (zes_power_sustained_limit_t){lasting.milliwatts != 0, milliwatts_of(lasting), lasting.window_ms};
    if (burst)
        *burst = (zes_power_burst_limit_t){brief.milliwatts != 0, milliwatts_of(brief)};
    if (peak)
        *peak = (zes_power_peak_limit_t){milliwatts_of(limits[SL_LIMIT_PEAK]), -1};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesPowerGetLimitsExt(zes_pwr_handle_t power, uint32_t *count, zes_power_limit_ext_desc_t *out) {
    sl_power_limit limits[SL_POWER_LIMITS];
    read_limits(power, limits);
    uint32_t found = 0;
    for (sl_limit_kind kind = 0; kind < SL_POWER_LIMITS; kind++) {
        if (limits[kind].milliwatts && out && found < *count)
            describe_limit(kind, limits[kind], &out[found]);
        found += limits[kind].milliwatts != 0;
    }
    sl_ze_clamp_count(count, found, out);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDeviceEnumTemperatureSensors(zes_device_handle_t device, uint32_t *count, zes_temp_handle_t *out) {
    return list_gauges(device, SL_GAUGE_TEMPERATURE, count, (void *)out);
}

ze_result_t sl_zesTemperatureGetProperties(zes_temp_handle_t sensor, zes_temp_properties_t *out) {
    static const zes_temp_sensors_t types[] = {ZES_TEMP_SENSORS_GLOBAL, ZES_TEMP_SENSORS_GPU, ZES_TEMP_SENSORS_MEMORY};
    SL_ZE_SET(out, .type = types[gauge_of(sensor)->part], .maxTemperature = gauge_of(sensor)->most);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesTemperatureGetState(zes_temp_handle_t sensor, double *degrees) {
    sl_reading reading;
    SL_ZE_TRY(read_gauge(sensor, &reading));
    *degrees = reading.value;
    return ZE_RESULT_SUCCESS;
}
