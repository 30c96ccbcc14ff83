/* Virtual memory and IPC for mock_cuda.c. Like the real driver, it unmaps only exactly what one call has mapped. */
#include "mock_cuda.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 2 << 20 };
static sl_span mappings[8];

cu_result cuMemGetAllocationGranularity(size_t *bytes, const cu_pages_kind *kind, int option) {
    *bytes = PAGE;
    return kind->type != CU_PAGES_PINNED || kind->location.type != CU_LOCATION_DEVICE || option;
}

cu_result cuMemAddressReserve(void **address, size_t size, size_t alignment, const void *wanted, uint64_t flags) {
    void *start = mmap((void *)wanted, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *address = (void *)sl_round_up((uintptr_t)start, alignment);
    machine.objects++;
    return size % PAGE || flags;
}

cu_result cuMemAddressFree(const void *address, size_t size) {
    machine.objects--;
    return munmap((void *)address, size);
}

cu_result cuMemCreate(uint64_t *pages, size_t size, const cu_pages_kind *kind, uint64_t flags) {
    *pages = size;
    machine.objects++;
    return size % PAGE || kind->handle_types != CU_HANDLE_FILE || flags;
}

cu_result cuMemRelease(uint64_t pages) {
    machine.objects--;
    return !pages;
}

static cu_result replace(sl_span before, sl_span after, int change) {
    for (sl_span *mapping = mappings; mapping < mappings + SL_COUNT(mappings); mapping++)
        if (mapping->data == before.data && mapping->size == before.size) {
            *mapping = after;
            machine.objects += change;
            return CU_SUCCESS;
        }
    return CU_INVALID_VALUE;
}

cu_result cuMemMap(const void *address, size_t size, size_t offset, uint64_t pages, uint64_t flags) {
    return offset || flags || size > pages ? CU_INVALID_VALUE : replace((sl_span){0}, (sl_span){address, size}, 1);
}

cu_result cuMemUnmap(const void *address, size_t size) {
    return replace((sl_span){address, size}, (sl_span){0}, -1);
}

cu_result cuIpcGetMemHandle(cu_memory_key *key, const void *address) {
    memcpy(key->bytes + sizeof *key - sizeof address, (const void *)&address, sizeof address);
    return CU_SUCCESS;
}

/* All keys here are the process's own. */
cu_result cuIpcOpenMemHandle([[maybe_unused]] void **address, [[maybe_unused]] cu_memory_key key, unsigned flags) {
    REQUIRE(flags == CU_IPC_ENABLE_PEERS);
    return CU_INVALID_VALUE;
}

/* Pages are known by their size. */
cu_result cuMemExportToShareableHandle(int *descriptor, uint64_t pages, int type, uint64_t flags) {
    REQUIRE(type == CU_HANDLE_FILE && !flags && mock_context());
    *descriptor = memfd_create("pages", MFD_CLOEXEC);
    return ftruncate(*descriptor, (off_t)pages) != 0;
}

cu_result cuMemImportFromShareableHandle(uint64_t *pages, void *descriptor, int type) {
    REQUIRE(type == CU_HANDLE_FILE);
    *pages = lseek((int)(intptr_t)descriptor, 0, SEEK_END);
    machine.objects++;
    return CU_SUCCESS;
}
