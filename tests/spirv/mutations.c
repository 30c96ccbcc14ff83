/* Changes good modules at random. Each must be read, into IR that LLVM's verifier takes, or refused with a message.
 * SL_TEST_MUTATIONS and SL_TEST_SEED ask for a longer run or another one. */
#include "mutate.h"
#include "read_test.h"
#include "support/producer.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_MUTATIONS = 20000 };

static const char source[] =
    "typedef struct { char c; float3 v; } record; constant int table[] = {5, 3, 9}; global int total, *where = &total;"
    "record make(int i) { return (record){i, (float3)(i)}; }"
    "kernel void k(global float *p, local int *l, record r, int n) { int a[4] = {0};"
    "  for (int i = get_global_id(0); i < n; i++) switch (i) { case 1: a[n & 3] += table[i]; break; case 7: return; }"
    "  barrier(CLK_LOCAL_MEM_FENCE); atomic_inc(l); atomic_max(where, a[1]); float whole;"
    "  vstore3(fract(p[1], &whole) * make(n).v + r.v.zyx + vload_half(1, (global half *)p), 0, p); }";

static uint64_t setting(const char *name, uint64_t usual) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 0) : usual;
}

static bool read_mutant(unsigned short random[3], sl_span seed, uint64_t number) {
    sl_arena arena = {0};
    uint32_t *words = sl_arena_copy(&arena, seed.data, seed.size);
    for (uint32_t changes = 1 + below(random, 1 + below(random, 3)); changes > 0; changes--)
        mutate_module(random, seed.data, words, seed.size / sizeof *words);
    sl_program program;
    sl_status status = sealevel_compiler.read(&(sl_source){.spirv = {words, seed.size}}, &arena, &program);
    sl_arena_release(&arena);
    if (status != SL_OK && (status != SL_BUILD_FAILED || !*sealevel_compiler.message()))
        fail_msg("mutant %zu gave status %d: %s", number, status, sealevel_compiler.message());
    return status == SL_OK;
}

static sl_span produce(sl_arena *arena, sl_producer producer, const char *flags) {
    sl_span made = sl_produce_spirv(source, &(sl_producer_options){producer, flags});
    sl_span spirv = {sl_arena_copy(arena, made.data, made.size), made.size};
    free((void *)made.data);
    read_program(arena, spirv);
    return spirv;
}

void survives_mutations(void **state) {
    sl_span produced[] = {produce(*state, SL_CLANG_22, "-cl-std=CL2.0 -O0"),
                          produce(*state, SL_CLANG_22, "-cl-std=CL2.0"),
                          produce(*state, SL_LLVM_SPIRV_15, "-cl-std=CL2.0 -g")};
    size_t written_count = accepted_module_count + instruction_case_count;
    sl_span *written = SL_NEW(*state, sl_span, written_count);
    for (size_t i = 0; i < written_count; i++)
        written[i] = i < accepted_module_count
                         ? assemble(*state, accepted_modules[i].text)
                         : assemble_instruction(*state, &instruction_cases[i - accepted_module_count]);
    unsigned short random[3] = {1, 2, (unsigned short)setting("SL_TEST_SEED", 0)};
    uint64_t count = setting("SL_TEST_MUTATIONS", DEFAULT_MUTATIONS);
    uint64_t taken = 0;
    for (uint64_t i = 0; i < count; i++) {
        sl_span seed = i % 4 ? written[below(random, i % 2 ? written_count : accepted_module_count)]
                             : produced[below(random, SL_COUNT(produced))];
        taken += read_mutant(random, seed, i);
    }
    /* Both outcomes must be common for the run to mean anything. */
    assert_in_range(taken, count / 50, count / 2);
}
