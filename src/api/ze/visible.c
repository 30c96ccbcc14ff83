/* The devices that Level Zero shows, as the specification's environment variables choose and order them. No device has
 * sub-devices, so ZE_FLAT_DEVICE_HIERARCHY makes no difference. */
#include "api/ze/objects.h"

#include <stdlib.h>
#include <string.h>

/* A device that is not on the bus comes last. */
static int compare_addresses(const void *left, const void *right) {
    const sl_caps *a = &(*(sl_device *const *)left)->caps, *b = &(*(sl_device *const *)right)->caps;
    const uint32_t first[] = {a->is_cpu, a->pci.domain, a->pci.bus, a->pci.device, a->pci.function};
    const uint32_t second[] = {b->is_cpu, b->pci.domain, b->pci.bus, b->pci.device, b->pci.function};
    for (size_t i = 0; i < SL_COUNT(first); i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return 0;
}

/* A device counts as its own first sub-device. Entries that name nothing are ignored. */
static bool is_in_mask(const char *mask, uint32_t ordinal) {
    for (const char *entry = mask;; entry++) {
        char *end;
        bool matches = strtoul(entry, &end, 10) == ordinal && end != entry;
        while (strncmp(end, ".0", 2) == 0)
            end += 2;
        if (matches && (*end == ',' || !*end))
            return true;
        entry = strchr(end, ',');
        if (!entry)
            return false;
    }
}

static sl_device_list visible;

static void choose(void) {
    const char *mask = secure_getenv("ZE_AFFINITY_MASK"), *by_address = secure_getenv("ZE_ENABLE_PCI_ID_DEVICE_ORDER");
    sl_device_list all = *sl_devices();
    if (by_address && strcmp(by_address, "1") == 0)
        qsort((void *)all.items, all.count, sizeof *all.items, compare_addresses);
    for (uint32_t i = 0; i < all.count; i++)
        if (!mask || !*mask || strcmp(mask, "default") == 0 || is_in_mask(mask, i))
            visible.items[visible.count++] = all.items[i];
}

const sl_device_list *sl_ze_devices(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return &visible;
}
