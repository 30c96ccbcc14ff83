/* Small allocations come from the heap, or take one page if they must have it to themselves. Large ones are mappings on
 * huge pages, which are kept for a while once freed, because faulting pages in costs more than most kernels do. */
#include "base/memory.h"
#include "base/thread.h"
#include "device/cpu/cpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LARGE_BYTES = 256 << 10,
    /* GPUs allocate in such steps, so kernels that run a little past a small buffer get away with it there. Here they
     * would damage the application's heap. */
    GRANULE_BYTES = 256,
    /* Intel's driver gives a shared allocation this much at least, and programs that overrun one go unnoticed there. */
    ROOMY_BYTES = 64 << 10,
    MAX_ROOMY = 1024,      /* Allocations that have such room at one time. */
    MAX_WARM_PAGES = 4096, /* Freed single pages that stay in memory. */
    HUGE_PAGE_BYTES = 2 << 20,
    /* On huge pages, the same index in two buffers would fall into the same set of every cache. So each buffer starts
     * a step further in, and a step is a page and a few lines. */
    STAGGER_STEP = SL_PAGE_BYTES + 3 * SL_MAX_ALIGNMENT,
    STAGGER_STEPS = 16,
    MAX_SPARES = 32,
    SPARE_SHARE = 16, /* Spare mappings take at most this fraction of the memory. */
};

static struct {
    pthread_mutex_t lock;
    sl_span items[MAX_SPARES]; /* Oldest first. */
    uint32_t count;
    uint64_t bytes;
    void **pages; /* Single pages that have been freed. The first `cold_count` take no memory. */
    size_t page_count, cold_count;
    size_t page_room, pages_cut; /* There is room for every page, so that freeing one cannot fail. */
    sl_span unused;              /* The rest of the mapping that new single pages come from. */
} spares = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_spares(void) {
    pthread_mutex_lock(&spares.lock);
}

static void unlock_spares(void) {
    pthread_mutex_unlock(&spares.lock);
}

/* A worker may free memory at any moment, also while another thread forks. The handler that is registered first runs
 * last, so this lock is not held while fork waits for a background chore, which may free memory too. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock_spares, unlock_spares, unlock_spares);
}

static sl_span remove_spare(uint32_t index) {
    sl_span mapping = spares.items[index];
    spares.count--;
    spares.bytes -= mapping.size;
    memmove(&spares.items[index], &spares.items[index + 1], (spares.count - index) * sizeof mapping);
    return mapping;
}

/* The newest that wastes no more than a quarter. */
static sl_span take_spare(uint64_t size) {
    sl_span mapping = {0};
    lock_spares();
    for (uint32_t i = spares.count; i-- > 0 && !mapping.data;)
        if (spares.items[i].size >= size && spares.items[i].size - size <= size / 4)
            mapping = remove_spare(i);
    unlock_spares();
    return mapping;
}

/* Needs the lock. */
static void trim_spares(uint32_t count, uint64_t bytes) {
    while (spares.count > count || spares.bytes > bytes) {
        sl_span oldest = remove_spare(0);
        munmap((void *)oldest.data, oldest.size);
    }
}

static sl_span map_on_huge_pages(uint64_t size) {
    uint64_t slack = size >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    char *start = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return (sl_span){0};
    if (slack) {
        uint64_t head = -(uintptr_t)start % HUGE_PAGE_BYTES;
        if (head)
            munmap(start, head);
        start += head;
        munmap(start + size, slack - head);
        madvise(start, size, MADV_HUGEPAGE);
    }
    return (sl_span){start, size};
}

static sl_span get_mapping(uint64_t size, bool *untouched) {
    sl_span mapping = take_spare(size);
    *untouched = !mapping.data;
    if (mapping.data)
        return mapping;
    /* Spares must not stand between a program and its memory limit, so new memory displaces as much of them. */
    lock_spares();
    trim_spares(MAX_SPARES, spares.bytes - SL_MIN(spares.bytes, size));
    unlock_spares();
    return map_on_huge_pages(size);
}

/* Needs the lock. The first mapping is too small for a huge page, which a small program should not pay for. */
static void *cut_page(void) {
    if (spares.pages_cut == spares.page_room) {
        size_t room = 2 * spares.page_room + 256;
        void **pages = (void **)sl_realloc((void *)spares.pages, room, sizeof *pages);
        if (!pages)
            return NULL;
        spares.pages = pages;
        spares.page_room = room;
    }
    if (!spares.unused.size)
        spares.unused = map_on_huge_pages(spares.pages_cut ? HUGE_PAGE_BYTES : HUGE_PAGE_BYTES / 2);
    char *page = (char *)spares.unused.data;
    if (page) {
        spares.unused = (sl_span){page + SL_PAGE_BYTES, spares.unused.size - SL_PAGE_BYTES};
        spares.pages_cut++;
    }
    return page;
}

static sl_span get_page(uint64_t start, uint64_t size) {
    lock_spares();
    char *page = spares.page_count ? spares.pages[--spares.page_count] : cut_page();
    spares.cold_count = SL_MIN(spares.cold_count, spares.page_count);
    unlock_spares();
    if (page)
        memset(page + start, 0, size);
    return (sl_span){page, size};
}

/* Unmapping single pages would use up the mappings that a process may have, so the oldest only lose their memory. */
static void put_page(void *page) {
    lock_spares();
    spares.pages[spares.page_count++] = page;
    if (spares.page_count - spares.cold_count > MAX_WARM_PAGES)
        madvise(spares.pages[spares.cold_count++], SL_PAGE_BYTES, MADV_DONTNEED);
    unlock_spares();
}

static _Atomic uint32_t roomy_count;

/* Room is a courtesy, which must not cost a program with very many allocations its memory. */
static bool claim_room(void) {
    if (++roomy_count <= MAX_ROOMY)
        return true;
    roomy_count--;
    return false;
}

/* The bytes before and after the block are not touched. */
static sl_span get_padded_block(uint64_t before, uint64_t size, uint64_t after) {
    char *block = sl_realloc(NULL, 1, before + size + after);
    if (block)
        memset(block + before, 0, size);
    return (sl_span){block, size};
}

static _Atomic uint64_t allocated_bytes;

uint64_t sl_cpu_allocated_bytes(void) {
    return allocated_bytes;
}

sl_status sl_cpu_alloc(sl_memory *memory) {
    static _Atomic uint32_t turn;
    uint64_t size, stagger = 0;
    bool too_large = __builtin_add_overflow(memory->size, memory->alignment + -memory->size % GRANULE_BYTES, &size) ||
                     size > PTRDIFF_MAX;
    memory->roomy = memory->roomy && !too_large && size < ROOMY_BYTES && claim_room();
    if (too_large) {
        memory->backing = (sl_span){0};
    } else if (size <= SL_PAGE_BYTES && memory->own_pages) {
        stagger = turn++ % STAGGER_STEPS * STAGGER_STEP % (SL_PAGE_BYTES - size + 1);
        memory->backing = get_page(stagger, size);
    } else if (size < LARGE_BYTES && memory->own_pages) {
        stagger = SL_PAGE_BYTES; /* A page on either side keeps the heap's other data out of its pages. */
        memory->backing = get_padded_block(stagger, size, SL_PAGE_BYTES);
    } else if (memory->roomy) {
        stagger = turn++ % STAGGER_STEPS * STAGGER_STEP % SL_PAGE_BYTES;
        memory->backing = get_padded_block(stagger, size, ROOMY_BYTES + memory->alignment - size);
        roomy_count -= !memory->backing.data;
    } else if (size < LARGE_BYTES) {
        memory->backing = (sl_span){sl_calloc(1, size), size};
    } else {
        stagger = turn++ % STAGGER_STEPS * STAGGER_STEP;
        memory->backing =
            get_mapping(sl_round_up(size + STAGGER_STEPS * STAGGER_STEP, SL_PAGE_BYTES), &memory->untouched);
    }
    if (!memory->backing.data)
        return sl_fail(memory->kind == SL_MEMORY_HOST ? SL_NO_HOST_MEMORY : SL_NO_DEVICE_MEMORY,
                       "cannot allocate %" PRIu64 " bytes", memory->size);
    memory->address = (void *)sl_round_up((uintptr_t)memory->backing.data + stagger, memory->alignment);
    allocated_bytes += memory->kind == SL_MEMORY_HOST ? 0 : memory->size;
    return SL_OK;
}

/* No later allocation may get pages that other processes still see. */
static bool make_private(const sl_memory *memory) {
    uint64_t offset = (uintptr_t)memory->address % SL_PAGE_BYTES;
    return mmap((char *)memory->address - offset, offset + memory->size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void sl_cpu_free(const sl_memory *memory) {
    sl_span backing = memory->backing;
    uint64_t limit = memory->device->caps.memory_bytes / SPARE_SHARE;
    allocated_bytes -= memory->kind == SL_MEMORY_HOST ? 0 : memory->size;
    if (memory->roomy)
        roomy_count--;
    if (backing.size < LARGE_BYTES) {
        if (!memory->remapped || make_private(memory))
            (backing.size <= SL_PAGE_BYTES && memory->own_pages ? put_page : sl_free)((void *)backing.data);
    } else if (backing.size > limit || memory->remapped) {
        munmap((void *)backing.data, backing.size);
    } else {
        lock_spares();
        trim_spares(MAX_SPARES - 1, limit - backing.size);
        spares.items[spares.count++] = backing;
        spares.bytes += backing.size;
        unlock_spares();
    }
}

uint64_t sl_cpu_free_bytes(sl_device *device) {
    static const char field[] = "MemAvailable:";
    uint64_t available = UINT64_MAX;
    FILE *file = fopen("/proc/meminfo", "re");
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, field, sizeof field - 1) == 0)
            available = strtoull(line + sizeof field - 1, NULL, 10) << 10;
    if (file)
        (void)fclose(file);
    return SL_MIN(available, device->caps.memory_bytes);
}
