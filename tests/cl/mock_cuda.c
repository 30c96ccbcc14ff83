/* A mock of NVIDIA's driver with two cards, whose memory is the host's. Each has 64 MiB, of which the first has
 * 48 MiB free and the second 16 MiB. Like the real one, it grants any amount of managed memory. */
#include "mock_cuda.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MIB = 1 << 20 };
static struct cu_context {
    size_t free_bytes;
} cards[] = {{(size_t)48 * MIB}, {(size_t)16 * MIB}};
static _Thread_local cu_context contexts[8];
static _Thread_local unsigned depth;
mock_machine machine;

cu_result cuDriverGetVersion(int *version) {
    *version = 12000;
    return CU_SUCCESS;
}

cu_result cuDeviceGetCount(int *count) {
    *count = SL_COUNT(cards);
    return CU_SUCCESS;
}

cu_result cuDeviceGet(cu_device *device, int index) {
    *device = index;
    return CU_SUCCESS;
}

cu_result cuDeviceGetName(char *name, int size, cu_device device) {
    (void)snprintf(name, size, "Mock %d", device);
    return CU_SUCCESS;
}

cu_result cuDeviceGetAttribute(int *value, cu_device_attribute attribute, cu_device device) {
    switch (attribute) {
    case CU_CAPABILITY_MAJOR: *value = 8; break;
    case CU_PCI_BUS: *value = 1 - device; break;
    case CU_CAPABILITY_MINOR:
    case CU_PCI_DOMAIN:
    case CU_PCI_DEVICE: *value = 0; break;
    case CU_MEMORY_CLOCK_KHZ: *value = 2619000; break;
    case CU_MEMORY_BUS_BITS: *value = 5120; break;
    default: *value = 32;
    }
    return CU_SUCCESS;
}

cu_result cuDeviceGetUuid(uint8_t *uuid, cu_device device) {
    *uuid = (uint8_t)device;
    return CU_SUCCESS;
}

cu_result cuDeviceCanAccessPeer(int *can, cu_device device, cu_device peer) {
    *can = machine.peers && device != peer;
    return CU_SUCCESS;
}

cu_result cuDeviceTotalMem(size_t *bytes, [[maybe_unused]] cu_device device) {
    *bytes = (size_t)64 * MIB;
    return CU_SUCCESS;
}

cu_result cuDevicePrimaryCtxRetain(cu_context *context, cu_device device) {
    *context = &cards[device];
    return CU_SUCCESS;
}

cu_result cuCtxPushCurrent(cu_context context) {
    REQUIRE(context && depth < SL_COUNT(contexts));
    contexts[depth++] = context;
    return CU_SUCCESS;
}

cu_result cuCtxPopCurrent(cu_context *context) {
    *context = mock_context();
    depth--;
    return CU_SUCCESS;
}

cu_context mock_context(void) {
    REQUIRE(depth > 0);
    return contexts[depth - 1];
}

int mock_card(void) {
    return (int)(mock_context() - cards);
}

cu_result cuCtxEnablePeerAccess(cu_context peer, unsigned flags) {
    REQUIRE(machine.peers && peer && peer != mock_context() && !flags);
    machine.joined[mock_card()] = true;
    return CU_SUCCESS;
}

cu_result cuMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    *free_bytes = mock_context()->free_bytes;
    return cuDeviceTotalMem(total_bytes, 0);
}

cu_result cuMemAlloc(void **address, size_t size) {
    if (machine.faulted[mock_card()])
        return CU_ILLEGAL_ADDRESS;
    *address = aligned_alloc(256, sl_round_up(size, 256));
    return *address ? CU_SUCCESS : CU_OUT_OF_MEMORY;
}

cu_result cuMemAllocManaged(void **address, size_t size, [[maybe_unused]] unsigned flags) {
    return cuMemAlloc(address, size);
}

cu_result cuMemHostAlloc(void **address, size_t size, [[maybe_unused]] unsigned flags) {
    return cuMemAlloc(address, size);
}

cu_result cuMemFreeHost(const void *address) {
    return cuMemFree(address);
}

/* Like the real one, it waits for the whole card. */
cu_result cuMemFree(const void *address) {
    while (machine.stalled[mock_card()])
        usleep(100);
    machine.frees++;
    free((void *)address);
    return CU_SUCCESS;
}
