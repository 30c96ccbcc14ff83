#include "device/cpu/runner.h"

#include "base/per_thread.h"
#include "device/cpu/loader.h"
#include "device/cpu/perf.h"

#include <fenv.h>
#include <fpu_control.h>
#include <immintrin.h>
#include <inttypes.h>
#include <sys/mman.h>

enum {
    GUARD_BYTES = 1 << 20,
    LEAST_SCRATCH_BYTES = 1 << 20,
    SCRATCH_MARGIN = 4096,  /* SL_MOST_TABLE_BYTES, in whole pages. */
    DEFAULT_MXCSR = 0x1f80, /* Round to nearest, no traps, and denormals kept. */
    MXCSR_FLAGS = 0x3f,
    MXCSR_FLUSH = 0x8040, /* FTZ and DAZ. */
};

/* Usable memory with a guard on each side. Pages that are never touched cost nothing. */
typedef struct {
    char *start;
    uint64_t size;
} sl_region;

typedef struct {
    sl_region stack, scratch;
} sl_runner;

static void unmap_region(sl_region *region) {
    if (region->start)
        munmap(region->start - GUARD_BYTES, region->size + 2 * GUARD_BYTES);
    *region = (sl_region){0};
}

static bool map_region(sl_region *region, uint64_t size) {
    unmap_region(region);
    char *mapping = mmap(NULL, size + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    *region = (sl_region){mapping + GUARD_BYTES, size};
    if (mprotect(region->start, size, PROT_READ | PROT_WRITE) != 0)
        unmap_region(region);
    return region->start != NULL;
}

static void release_runner(void *data) {
    sl_runner *ending = data;
    unmap_region(&ending->stack);
    unmap_region(&ending->scratch);
}

static sl_status equip(const sl_launch *launch, sl_runner **out) {
    static sl_per_thread runners = {.size = sizeof(sl_runner), .end = release_runner};
    sl_runner *runner = *out = sl_per_thread_get(&runners);
    if (!runner || !runner->stack.start) {
        if (!runner || !map_region(&runner->stack, SL_CPU_STACK_BYTES))
            return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a kernel's stack");
        madvise(runner->stack.start, runner->stack.size, MADV_NOHUGEPAGE); /* Only its top is ever used. */
    }
    uint64_t scratch_bytes =
        launch->binary->code.scratch_bytes + launch->local_arg_bytes + 2 * (uint64_t)SCRATCH_MARGIN;
    if (runner->scratch.size < scratch_bytes &&
        !map_region(&runner->scratch, sl_round_up(scratch_bytes, LEAST_SCRATCH_BYTES)))
        return sl_fail(SL_NO_RESOURCES, "cannot get %" PRIu64 " bytes of private and local memory", scratch_bytes);
    return SL_OK;
}

/* Calls `entry` with the first four arguments, on the stack that ends at `top`. Debuggers can walk back through it. */
void sl_call_on_stack(const sl_launch_header *launch, void *scratch, uint64_t first, uint64_t count, void *entry,
                      void *top);
__asm__(".pushsection .text\n"
        ".type sl_call_on_stack, @function\n"
        "sl_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %r9, %rsp\n"
        "    call *%r8\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size sl_call_on_stack, . - sl_call_on_stack\n"
        ".popsection\n");

static void call_kernel(const sl_runner *runner, const sl_launch *launch, uint64_t first, uint64_t count) {
    const sl_object *object = launch->binary->loaded;
    unsigned mode = _mm_getcsr(), wanted = DEFAULT_MXCSR | (launch->binary->code.flush_denormals ? MXCSR_FLUSH : 0);
    if ((mode & ~MXCSR_FLAGS) != wanted)
        _mm_setcsr(wanted);
    bool counted = sl_perf_groups;
    if (counted)
        sl_perf_enter();
    sl_call_on_stack(launch->block, runner->scratch.start + SCRATCH_MARGIN, first, count, object->entry,
                     runner->stack.start + runner->stack.size);
    if (counted)
        sl_perf_leave();
    if (_mm_getcsr() != mode)
        _mm_setcsr(mode);
}

sl_status sl_equip_runner(const sl_launch *launch) {
    return equip(launch, &(sl_runner *){0});
}

sl_status sl_run_tiles(const sl_launch *launch, uint64_t first, uint64_t count) {
    sl_runner *runner;
    SL_TRY(equip(launch, &runner));
    /* Kernels have no x87 code, but the library functions that they call take their mode from its control word. */
    fpu_control_t control;
    _FPU_GETCW(control);
    if (control == _FPU_DEFAULT) {
        call_kernel(runner, launch, first, count);
        return SL_OK;
    }
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    call_kernel(runner, launch, first, count);
    fesetenv(&environment);
    return SL_OK;
}
