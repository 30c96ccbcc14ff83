/* Fills. The driver's own take only aligned patterns of up to four bytes, so one kernel serves them all. */
#include "device/cuda/gpu.h"

enum { BLOCK_THREADS = 256, THREAD_BYTES = 16 };

_Static_assert(sizeof(sl_fill_block) == 144, "the kernel spells out this layout");

/* Each thread has one aligned piece of 16 bytes, and goes byte by byte if the range covers only part of it. */
static const char fill_ptx[] = ".version 7.7\n"
                               ".target sm_70\n"
                               ".address_size 64\n"
                               ".visible .entry sealevel_fill(.param .align 16 .b8 block[144]) {\n"
                               "    .reg .pred test;\n"
                               "    .reg .b32 group, thread, byte;\n"
                               "    .reg .b64 begin, end, at, stop, pattern, source, low, high;\n"
                               "    ld.param.v2.u64 {begin, end}, [block];\n"
                               "    mov.u64 pattern, block;\n"
                               "    mov.u32 group, %ctaid.x;\n"
                               "    mov.u32 thread, %tid.x;\n"
                               "    and.b64 at, begin, -16;\n"
                               "    mad.wide.u32 at, group, 4096, at;\n"
                               "    mad.wide.u32 at, thread, 16, at;\n"
                               "    add.u64 stop, at, 16;\n"
                               "    setp.lt.u64 test, at, begin;\n"
                               "    setp.gt.or.u64 test, stop, end, test;\n"
                               "    max.u64 at, at, begin;\n"
                               "    min.u64 stop, stop, end;\n"
                               "    and.b64 source, at, 127;\n"
                               "    add.u64 source, source, pattern;\n"
                               "    @test bra part;\n"
                               "    ld.param.v2.u64 {low, high}, [source + 16];\n"
                               "    st.global.v2.u64 [at], {low, high};\n"
                               "    ret;\n"
                               "part:\n"
                               "    setp.ge.u64 test, at, stop;\n"
                               "    @test ret;\n"
                               "    ld.param.u8 byte, [source + 16];\n"
                               "    st.global.u8 [at], byte;\n"
                               "    add.u64 at, at, 1;\n"
                               "    add.u64 source, source, 1;\n"
                               "    bra part;\n"
                               "}\n";

sl_status sl_gpu_start_fill(sl_gpu *gpu) {
    cu_module module;
    SL_TRY(SL_CUDA(cuModuleLoadData, &module, fill_ptx));
    return SL_CUDA(cuModuleGetFunction, &gpu->fill, module, "sealevel_fill");
}

void sl_gpu_fill_call(const sl_gpu *gpu, const sl_fill *fill, sl_gpu_call *out) {
    sl_fill_block *block = &out->fill;
    *block = (sl_fill_block){.begin = (uintptr_t)fill->address, .end = (uintptr_t)fill->address + fill->size};
    const uint8_t *pattern = fill->pattern;
    for (unsigned i = 0; i < SL_MAX_PATTERN_BYTES; i++)
        block->pattern[(block->begin + i) % SL_MAX_PATTERN_BYTES] = pattern[i & (fill->pattern_bytes - 1)];
    uint64_t blocks = sl_div_up(block->begin % THREAD_BYTES + fill->size, BLOCK_THREADS * THREAD_BYTES);
    out->parameter = block;
    out->kernel = (cu_kernel_call){gpu->fill, {blocks, 1, 1}, {BLOCK_THREADS, 1, 1}, .parameters = &out->parameter};
}
