/* The command `devices`. */
#include "cli/bandwidth.h"

static void print_fact(const char *name, const char *value) {
    printf("   %-16s%s\n", name, value);
}

static void print_memory(ze_device_handle_t device, uint64_t largest) {
    ze_device_memory_properties_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    CLI_ZE(zeDeviceGetMemoryProperties, device, &(uint32_t){1}, &memory);
    print_fact("memory",
               cli_format("%s, up to %s in one piece", cli_format_bytes(memory.totalSize), cli_format_bytes(largest)));
}

static void print_groups(ze_device_handle_t device) {
    ze_device_compute_properties_t compute = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    CLI_ZE(zeDeviceGetComputeProperties, device, &compute);
    print_fact("work-groups", cli_format("up to %u items and %s of local memory", compute.maxTotalGroupSize,
                                         cli_format_bytes(compute.maxSharedLocalMemory)));
}

static void print_modules(ze_device_handle_t device) {
    ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    CLI_ZE(zeDeviceGetModuleProperties, device, &module);
    print_fact("kernels", cli_format("SPIR-V %u.%u%s%s%s", ZE_MAJOR_VERSION(module.spirvVersionSupported),
                                     ZE_MINOR_VERSION(module.spirvVersionSupported),
                                     module.flags & ZE_DEVICE_MODULE_FLAG_FP16 ? ", half" : "",
                                     module.flags & ZE_DEVICE_MODULE_FLAG_FP64 ? ", double" : "",
                                     module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS ? ", 64-bit atomics" : ""));
}

static const char *format_speed(uint32_t reported, ze_device_handle_t device, ze_device_handle_t peer, bool measure) {
    const char *text = reported ? cli_format("%u GB/s", reported) : "unknown";
    return measure ? cli_format("%s (%.1f GB/s measured now)", text, cli_measure_copies(device, peer)) : text;
}

static void print_bandwidth(ze_device_handle_t device, bool measure) {
    print_fact("copies", format_speed(cli_copy_bandwidth(device), device, device, measure));
    for (uint32_t i = 0; i < cli_ze.device_count; i++) {
        if (cli_ze.devices[i] == device)
            continue;
        const ze_device_p2p_bandwidth_exp_properties_t route = cli_route(device, cli_ze.devices[i]);
        print_fact(cli_format("to device %u", i),
                   cli_format("%s, %s", format_speed(route.logicalBandwidth, device, cli_ze.devices[i], measure),
                              route.logicalLatency == 1 ? "direct" : cli_format("%u hops", route.logicalLatency)));
    }
}

static void print_device(uint32_t index, ze_device_handle_t device, bool measure) {
    const ze_device_properties_t properties = cli_device_properties(device);
    printf("%u: %s\n", index, properties.name);
    print_fact("reported as", cli_format("%s, vendor %#06x", properties.type == ZE_DEVICE_TYPE_CPU ? "CPU" : "GPU",
                                         properties.vendorId));
    const uint32_t units = properties.numSlices * properties.numSubslicesPerSlice * properties.numEUsPerSubslice;
    print_fact("compute units", cli_format("%u, each %u lanes wide", units, properties.physicalEUSimdWidth));
    print_memory(device, properties.maxMemAllocSize);
    print_groups(device);
    print_modules(device);
    print_bandwidth(device, measure);
}

static const char help[] = "List Sealevel's devices, as a Level Zero program sees them.\v"
                           "NVIDIA GPUs come first. SEALEVEL_DEVICES=cpu or =cuda hides the other kind. "
                           "The CPU is reported as a GPU, because many programs look for nothing else.";

int cli_devices(int argc, char **argv) {
    const struct argp_option flag = {"measure", 'm',
                                     .doc = "Time real copies, and show that beside each reported bandwidth"};
    const bool measure = cli_parse_flag(argc, argv, flag, help);
    cli_ze_open();
    for (uint32_t i = 0; i < cli_ze.device_count; i++)
        print_device(i, cli_ze.devices[i], measure);
    return 0;
}
