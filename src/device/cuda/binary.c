/* Turns PTX into a loaded cubin, and says how to launch it. */
#include "base/memory.h"
#include "device/cuda/gpu.h"

#include <fenv.h>
#include <inttypes.h>
#include <string.h>

/* A thread has 512 KiB, of which the driver keeps a little. */
enum { MAX_PRIVATE_BYTES = 510 << 10 };

/* A block's registers are handed out to four warps at a time, and to each thread in eights. */
enum { BLOCK_REGISTERS = 65536, THREAD_STEP = 128, REGISTER_STEP = 8 };

static sl_status link_cubin(cu_link link, sl_binary *binary) {
    sl_span ptx = binary->code.image;
    sl_span cubin;
    SL_TRY(SL_CUDA(cuLinkAddData, link, CU_JIT_INPUT_PTX, ptx.data, ptx.size, binary->code.symbol, 0, NULL, NULL));
    SL_TRY(SL_CUDA(cuLinkComplete, link, &cubin.data, &cubin.size));
    sl_gpu_code *code = sl_calloc(1, sizeof *code + cubin.size);
    if (!code)
        return sl_fail(SL_NO_HOST_MEMORY, "allocating a cubin of %zu bytes", cubin.size);
    binary->loaded = code;
    binary->machine_code = (sl_span){memcpy(code->cubin, cubin.data, cubin.size), cubin.size};
    return SL_OK;
}

/* A limit of zero leaves the number of registers to the assembler. */
static sl_status assemble(sl_binary *binary, uintptr_t max_registers) {
    char log[SL_MESSAGE_BYTES] = "";
    int options[] = {CU_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_BYTES, CU_JIT_MAX_REGISTERS};
    void *values[] = {log, (void *)(sizeof log - 1), (void *)max_registers};
    cu_link link;
    SL_TRY(SL_CUDA(cuLinkCreate, SL_COUNT(options) - !max_registers, options, values, &link));
    sl_status status = link_cubin(link, binary);
    sl_cuda.cuLinkDestroy(link);
    if (status != SL_OK && log[0])
        return sl_fail(SL_BUILD_FAILED, "NVIDIA's assembler refused kernel %s: %s", binary->kernel->name, log);
    return status;
}

/* A launch reserves private memory for every thread that the GPU can hold, however few it runs. */
static sl_status check_private_memory(const sl_caps *caps, const sl_binary *binary, cu_function function) {
    int bytes;
    SL_TRY(SL_CUDA(cuFuncGetAttribute, &bytes, CU_FUNCTION_LOCAL_BYTES, function));
    uint64_t threads = (uint64_t)caps->compute_units * caps->threads_per_unit;
    uint64_t limit = SL_MIN(caps->memory_bytes / threads, (uint64_t)MAX_PRIVATE_BYTES);
    if ((uint32_t)bytes > limit)
        return sl_fail(SL_NO_RESOURCES, "kernel %s needs %u bytes of private memory, and %s has %" PRIu64,
                       binary->kernel->name, (uint32_t)bytes, caps->name, limit);
    return SL_OK;
}

/* `gpu` is null if its context cannot be had. */
static void discard(sl_gpu *gpu, sl_binary *binary) {
    sl_gpu_code *code = binary->loaded;
    if (code && code->module && gpu)
        sl_gpu_release(gpu, SL_GPU_MODULE, (sl_span){.data = code->module});
    sl_free(code);
    binary->loaded = NULL;
    binary->machine_code = (sl_span){0};
}

static sl_status load_function(sl_gpu *gpu, sl_binary *binary, uintptr_t max_registers, cu_function *out) {
    SL_TRY(assemble(binary, max_registers));
    sl_gpu_code *code = binary->loaded;
    SL_TRY(sl_gpu_load_module(gpu, code->cubin, &code->module));
    SL_TRY(SL_CUDA(cuModuleGetFunction, &code->function, code->module, binary->code.symbol));
    *out = code->function;
    return SL_OK;
}

/* Given any bound, the linker's assembler spends all the registers that it allows, which can halve a kernel's speed.
 * So it gets one only if its own choice leaves no room for a whole group. */
static sl_status load(sl_gpu *gpu, sl_binary *binary) {
    const sl_caps *caps = &gpu->device.caps;
    const uint32_t *size = binary->code.threads;
    uint32_t items = size[0] * size[1] * size[2];
    cu_function function;
    int max_items;
    SL_TRY(load_function(gpu, binary, 0, &function));
    SL_TRY(SL_CUDA(cuFuncGetAttribute, &max_items, CU_FUNCTION_MAX_THREADS, function));
    if ((uint32_t)max_items < items) {
        discard(gpu, binary);
        uint64_t registers = BLOCK_REGISTERS / sl_round_up(items, THREAD_STEP);
        SL_TRY(load_function(gpu, binary, registers - registers % REGISTER_STEP, &function));
    }
    SL_TRY(check_private_memory(caps, binary, function));
    return SL_CUDA(cuFuncSetAttribute, function, CU_FUNCTION_MAX_DYNAMIC_SHARED_BYTES, caps->local_bytes);
}

sl_status sl_gpu_load(sl_device *device, sl_binary *binary) {
    SL_TRY(sl_gpu_enter(sl_gpu_of(device)));
    fenv_t callers; /* The assembler runs on this thread, and folds constants. */
    (void)fegetenv(&callers);
    (void)fesetenv(FE_DFL_ENV);
    sl_status status = load(sl_gpu_of(device), binary);
    (void)fesetenv(&callers);
    if (status != SL_OK)
        discard(sl_gpu_of(device), binary);
    sl_gpu_leave();
    return sl_gpu_explain(sl_gpu_of(device), status);
}

void sl_gpu_unload(sl_device *device, sl_binary *binary) {
    bool has_context = sl_gpu_enter(sl_gpu_of(device)) == SL_OK;
    discard(has_context ? sl_gpu_of(device) : NULL, binary);
    if (has_context)
        sl_gpu_leave();
}

sl_status sl_gpu_launch_call(const sl_gpu *gpu, const sl_launch *launch, const sl_binary *binary, sl_gpu_call *out) {
    const sl_gpu_code *code = binary->loaded;
    const uint32_t *size = binary->code.threads;
    uint64_t count[3];
    for (int d = 0; d < 3; d++)
        count[d] = sl_div_up(launch->block->group_count[d] * binary->variant.group_size[d], binary->code.tile[d]);
    uint64_t local_bytes = binary->code.scratch_bytes + launch->local_arg_bytes;
    if (local_bytes > gpu->device.caps.local_bytes)
        return sl_fail(SL_NO_RESOURCES, "kernel %s needs %" PRIu64 " bytes of local memory with padding, and has %u",
                       binary->kernel->name, local_bytes, gpu->device.caps.local_bytes);
    out->parameter = launch->block;
    out->kernel = (cu_kernel_call){.function = code->function,
                                   .grid = {count[0], count[1], count[2]},
                                   .block = {size[0], size[1], size[2]},
                                   .shared_bytes = local_bytes,
                                   .parameters = &out->parameter};
    return SL_OK;
}
