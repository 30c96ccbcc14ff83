/* An ordinary allocation is private memory, because only that gets huge pages and stays private after a fork. The first
 * request to share one copies it to a file, and maps the file in its place. */
#include "core/sharing.h"

#include "base/log.h"
#include "core/freeze.h"
#include "core/keyed.h"
#include "core/live_counters.h"
#include "core/voucher.h"
#include "core/wait.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Allocations that are made of a descriptor's pages */

static bool needs_pinning(const sl_memory *memory) {
    return memory->kind == SL_MEMORY_HOST && !memory->device->caps.host_memory;
}

static sl_status pin(const sl_memory *memory, bool read_only) {
    return needs_pinning(memory) ? memory->device->ops->pin(memory->device, memory->backing, read_only) : SL_OK;
}

static void unpin(const sl_memory *memory) {
    if (needs_pinning(memory))
        memory->device->ops->unpin(memory->device, memory->backing);
}

static void unmap_pages(const sl_memory *memory) {
    const sl_paging_ops *paging = sl_paging_of(memory->device, memory->kind);
    (void)paging->unmap(memory->device, memory->backing);
    paging->release(memory->device, memory->backing);
}

static void free_pages(const sl_memory *memory) {
    unpin(memory);
    unmap_pages(memory);
}

static sl_status map_pages(const sl_physical *physical, sl_memory *memory) {
    uint64_t page;
    SL_TRY(physical->paging->page_bytes(memory->device, &page));
    if (physical->offset % memory->alignment)
        return sl_fail(SL_INVALID, "the memory does not have the alignment that is asked for");
    uint64_t size = sl_round_up(physical->offset + memory->size, page);
    void *start;
    SL_TRY(physical->paging->reserve(memory->device, NULL, size, SL_MAX(memory->alignment, page), &start));
    memory->backing = (sl_span){start, size};
    memory->address = (char *)start + physical->offset;
    sl_status status = sl_physical_map(physical, 0, memory->backing, SL_ACCESS_WRITE);
    if (status == SL_OK)
        status = pin(memory, false);
    if (status != SL_OK)
        unmap_pages(memory);
    return status;
}

static sl_status adopt_pages(sl_context *context, sl_allocation model, int descriptor, void **out) {
    sl_memory *memory = &model.memory;
    sl_physical *physical;
    SL_TRY(sl_physical_create(memory->device, memory->kind, memory->size, descriptor, &physical));
    sl_status status = map_pages(physical, memory);
    /* A process may open more handles than it can have descriptors. */
    if (status != SL_OK || model.origin == SL_ORIGIN_OPENED)
        sl_physical_release(physical);
    else
        model.physical = physical;
    SL_TRY(status);
    model.free = free_pages;
    return sl_context_adopt(context, &model, out);
}

sl_status sl_context_alloc_pages(sl_context *context, sl_device *device, sl_memory_kind kind, uint64_t size,
                                 uint64_t alignment, int descriptor, void **out) {
    sl_allocation model = sl_context_plan(context, device, kind, size, alignment);
    if (kind == SL_MEMORY_SHARED && !model.memory.device->caps.host_memory)
        return sl_fail(SL_UNSUPPORTED, "%s cannot import or export shared allocations", model.memory.device->caps.name);
    return adopt_pages(context, model, needs_pinning(&model.memory) ? sl_live_backing(descriptor) : descriptor, out);
}

sl_status sl_context_borrow(sl_context *context, sl_span pages, bool read_only) {
    if (msync((void *)pages.data, pages.size, MS_ASYNC) != 0)
        return sl_fail(SL_INVALID, "the %zu bytes at %p are not all mapped", pages.size, pages.data);
    sl_allocation model = sl_context_plan(context, NULL, SL_MEMORY_HOST, pages.size, 0);
    model.memory.address = (void *)pages.data;
    model.memory.backing = pages;
    model.origin = SL_ORIGIN_BORROWED;
    model.free = unpin;
    SL_TRY(pin(&model.memory, read_only));
    return sl_context_adopt(context, &model, &(void *){0});
}

/* Sharing an ordinary allocation */

/* Pages of zeros stay holes in the file, so memory that was never touched is not committed now. */
static sl_status copy_to_file(const sl_memory *memory, int file, uint64_t offset) {
    enum { STEP = 64 << 10 };
    for (uint64_t done = 0; done < memory->size; done += STEP) {
        const char *bytes = (const char *)memory->address + done;
        size_t size = SL_MIN(memory->size - done, STEP);
        bool blank = !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
        if (!blank && pwrite(file, bytes, size, (off_t)(offset + done)) != (ssize_t)size)
            return sl_fail(SL_NO_HOST_MEMORY, "out of memory while sharing an allocation");
    }
    return SL_OK;
}

static sl_span pages_of(const sl_memory *memory) {
    uint64_t offset = (uintptr_t)memory->address % getpagesize();
    return (sl_span){(char *)memory->address - offset, sl_round_up(offset + memory->size, getpagesize())};
}

static sl_status replace_pages(sl_memory *memory, const sl_physical *physical) {
    SL_TRY(copy_to_file(memory, physical->file, physical->offset));
    memory->remapped = true;
    const sl_span pages = pages_of(memory);
    if (mmap((void *)pages.data, pages.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, physical->file, 0) ==
        MAP_FAILED)
        return sl_fail_for_errno("share the allocation");
    return SL_OK;
}

/* What is written during the copy would be lost. A freeze holds up every thread, and so the CPU's kernels. Where the
 * system refuses that, a pause holds up the kernels at least. */
static sl_status move_unpinned(sl_context *to_pause, sl_memory *memory, const sl_physical *physical) {
    sl_freeze freeze;
    bool frozen = sl_freeze_begin(pages_of(memory), &freeze), pauses = !frozen && to_pause;
    if (!frozen)
        sl_log(SL_LOG_INFO, "the system refuses userfaultfd, so only commands may write to %p while it is first shared",
               memory->address);
    if (pauses)
        SL_TRY(sl_queues_pause(to_pause));
    sl_status status = replace_pages(memory, physical);
    if (pauses)
        sl_queues_resume(to_pause);
    if (frozen)
        sl_freeze_end(&freeze);
    return status;
}

/* A device has pinned the pages and not their address, and no freeze holds up its writes. */
static sl_status move_pinned(sl_context *context, sl_memory *memory, const sl_physical *physical) {
    SL_TRY(sl_queues_pause(context));
    unpin(memory);
    sl_status moved = move_unpinned(NULL, memory, physical), pinned = pin(memory, false);
    sl_queues_resume(context);
    return pinned == SL_OK ? moved : pinned;
}

static sl_status share_host_pages(sl_context *context, sl_allocation *allocation) {
    const sl_memory *memory = &allocation->memory;
    int file;
    uint64_t offset = (uintptr_t)memory->address % getpagesize();
    SL_TRY(
        sl_shared_file_create((sl_file_label){.content = SL_FILE_MEMORY, memory->kind, offset, memory->size}, &file));
    sl_physical *physical = NULL;
    sl_status status = sl_physical_create(memory->device, SL_MEMORY_HOST, memory->size, file, &physical);
    close(file);
    if (status == SL_OK)
        status = (needs_pinning(memory) ? move_pinned : move_unpinned)(context, &allocation->memory, physical);
    if (status == SL_OK)
        allocation->physical = physical;
    else
        sl_physical_release(physical);
    return status;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A child process does not have the thread that was sharing. */
static void forget_parent(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    sl_paused_context = NULL;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

static sl_status share(sl_context *context, sl_allocation *allocation) {
    const sl_memory *memory = &allocation->memory;
    if (allocation->physical || allocation->key_file)
        return SL_OK;
    if (allocation->origin != SL_ORIGIN_OWN)
        return sl_fail(SL_INVALID, "only the owner of the memory at %p can share it", memory->address);
    if (memory->kind == SL_MEMORY_SHARED)
        return sl_fail(SL_INVALID, "%p is a shared allocation, which other processes cannot open", memory->address);
    bool moves = memory->device->caps.host_memory || memory->kind == SL_MEMORY_HOST;
    if (needs_pinning(memory) && !memory->own_pages)
        return sl_fail(SL_UNSUPPORTED, "%s can share this host memory only if it is allocated for export",
                       memory->device->caps.name);
    pthread_mutex_lock(&lock);
    bool done = allocation->physical || allocation->key_file;
    sl_status status = done ? SL_OK : moves ? share_host_pages(context, allocation) : sl_share_by_key(allocation);
    pthread_mutex_unlock(&lock);
    return status;
}

/* Gives the pages at an address, or else the file with their key. */
static sl_status find_shared(sl_context *context, const void *address, sl_physical **physical, int *key_file) {
    sl_allocation *allocation = sl_context_find(context, address);
    sl_stretch stretch = {0};
    if (allocation)
        SL_TRY(share(context, allocation));
    else if (!sl_space_find(sl_context_space(context), address, &stretch))
        return sl_fail(SL_INVALID, "%p is in no allocation or mapping of this context", address);
    *physical = allocation ? allocation->physical : stretch.physical;
    *key_file = allocation ? allocation->key_file - 1 : -1;
    return SL_OK;
}

sl_status sl_context_export(sl_context *context, const void *address, int *descriptor) {
    sl_physical *physical;
    SL_TRY(find_shared(context, address, &physical, &(int){0}));
    if (!physical)
        return sl_fail(SL_INVALID, "the memory at %p was not allocated for export", address);
    return physical->paging->export(physical, descriptor);
}

sl_status sl_physical_ticket(sl_physical *physical, sl_ticket *out) {
    SL_TRY(sl_physical_check_shareable(physical));
    if (physical->file < 0)
        return sl_voucher_ticket(physical, out);
    SL_TRY(sl_ticket_of(physical->file, out));
    if (sl_ticket_names(out, physical->lent))
        out->descriptor = physical->lent; /* The application knows the memory by this one. */
    return SL_OK;
}

sl_status sl_context_ticket(sl_context *context, const void *address, sl_ticket *out) {
    sl_physical *physical;
    int key_file;
    SL_TRY(find_shared(context, address, &physical, &key_file));
    return physical ? sl_physical_ticket(physical, out) : sl_ticket_of(key_file, out);
}

/* Opening */

static sl_status open_device_pages(sl_context *context, sl_allocation model, int voucher, const sl_file_label *label,
                                   void **out) {
    int descriptor;
    SL_TRY(sl_voucher_redeem(voucher, label, &descriptor));
    sl_status status = adopt_pages(context, model, descriptor, out);
    close(descriptor);
    return status;
}

static sl_status open_file(sl_context *context, sl_device *device, int file, void **out) {
    sl_file_label label;
    struct stat info;
    if (!sl_shared_file_label(file, &label))
        label = (sl_file_label){.content = SL_FILE_MEMORY, .size = fstat(file, &info) == 0 ? info.st_size : 0};
    bool on_card = label.content == SL_FILE_DEVICE_KEY || label.content == SL_FILE_DEVICE_PAGES;
    if (!label.size || (!on_card && label.content != SL_FILE_MEMORY))
        return sl_fail(SL_INVALID, "the IPC handle does not name memory");
    if (on_card && device->caps.host_memory)
        return sl_fail(SL_INVALID, "%s cannot reach the GPU memory of the IPC handle", device->caps.name);
    /* To a GPU, what the CPU device calls its own memory is host memory. */
    bool on_host = !on_card && (label.flags == SL_MEMORY_HOST || !device->caps.host_memory);
    sl_allocation model =
        sl_context_plan(context, on_host ? NULL : device, on_host ? SL_MEMORY_HOST : SL_MEMORY_DEVICE, label.size, 0);
    model.origin = SL_ORIGIN_OPENED;
    if (label.content == SL_FILE_DEVICE_KEY)
        return sl_open_by_key(context, model, &label, out);
    return on_card ? open_device_pages(context, model, file, &label, out) : adopt_pages(context, model, file, out);
}

sl_status sl_context_open(sl_context *context, sl_device *device, const sl_ticket *ticket, void **out) {
    int file;
    SL_TRY(sl_ticket_open(ticket, &file));
    sl_status status = open_file(context, device, file, out);
    close(file);
    return status;
}
