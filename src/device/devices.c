#include "device/devices.h"

#include "base/settings.h"
#include "core/check/check.h"
#include "core/profile.h"

#include <pthread.h>

static sl_device_list devices;

static void discover(void) {
    sl_check_start();
    uint32_t allowed = sl_checking ? SL_DEVICES_CPU : sl_settings()->devices;
    /* Many clients take the first device and look no further. */
    if (allowed & SL_DEVICES_CUDA)
        sl_cuda_discover(&devices);
    if (allowed & SL_DEVICES_CPU)
        sl_cpu_discover(&devices);
    for (uint32_t i = 0; i < devices.count; i++)
        sl_profile_prepare(devices.items[i]);
}

const sl_device_list *sl_devices(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    return &devices;
}
