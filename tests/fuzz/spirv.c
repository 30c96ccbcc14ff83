/* A module is refused with a message, or else its kernels compile to code that loads. The compiler runs in this
 * process, so what would only fail a build in the driver is a finding here. */
#include "compiler/portable/stored.h"
#include "device/cpu/loader.h"
#include "spirv/mutate.h"
#include "target.h"

#include <string.h>
#include <time.h>

enum { CHOICE_WORD = 4, MOST_KERNELS = 2, MOST_SECONDS = 30 };

static sl_debug_level debug_level(uint32_t choice) {
    return (choice >> 12 & 7) == 2 ? SL_DEBUG_LINES : (choice >> 12 & 7) > 5 ? SL_DEBUG_VARIABLES : SL_DEBUG_NONE;
}

static sl_request choose_request(const sl_program *program, const sl_kernel_info *kernel, uint32_t choice) {
    static const uint32_t sizes[][3] = {{64, 1, 1}, {16, 16, 1}, {1, 1, 1}, {5, 3, 2}};
    sl_request request = {program, kernel, .target = {choice & 3, 90, 80},
                          .options = {(choice >> 4 & 7) == 7, choice >> 7 & 1, choice >> 8 & 1, false},
                          .variant = {.zero_offset = choice >> 9 & 1, .compact = choice >> 10 & 1}};
    request.variant.merge[0] = choice >> 11 & 1;
    request.variant.counts = (choice >> 12 & 7) == 1;
    request.variant.checked = (choice >> 12 & 7) == 2 && request.target.isa != SL_ISA_PTX;
    request.options.steppable = debug_level(choice) == SL_DEBUG_VARIABLES;
    request.options.unoptimized |= request.options.steppable;
    memcpy(request.variant.group_size,
           kernel->required_group_size[0] ? kernel->required_group_size : sizes[choice >> 2 & 3], sizeof sizes[0]);
    return request;
}

static void compile(sl_arena *arena, const sl_request *request) {
    sl_code code;
    sl_status status = sealevel_compiler.compile(request, arena, &code);
    REQUIRE(status == SL_OK || status == SL_NO_RESOURCES, sealevel_compiler.message());
    if (status != SL_OK || request->target.isa == SL_ISA_PTX)
        return;
    sl_object object;
    REQUIRE(sl_object_load(&code, &object) == SL_OK, sl_message());
    sl_object_unload(&object);
}

static void build(sl_arena *arena, sl_span module) {
    sl_program program;
    uint32_t choice = 0; /* The header's last word means nothing to the reader. */
    if (module.size >= (CHOICE_WORD + 1) * sizeof choice)
        memcpy(&choice, (const char *)module.data + CHOICE_WORD * sizeof choice, sizeof choice);
    sl_source source = {module, &(sl_spec_constant){7, &(uint64_t){3}}, 1, .debug = debug_level(choice)};
    REQUIRE(sl_spec_constant_size(module, 7) <= sizeof(uint64_t), "a constant is too large");
    sl_status status = sealevel_compiler.read(&source, arena, &program);
    REQUIRE(status == SL_OK || (status == SL_BUILD_FAILED && *sealevel_compiler.message()),
            sealevel_compiler.message());
    if (status != SL_OK || sl_check_complete(&program) != SL_OK)
        return;
    for (uint32_t i = 0; i < SL_MIN(program.kernel_count, MOST_KERNELS); i++) {
        sl_request request = choose_request(&program, &program.kernels[i], choice);
        if (sl_check_sub_group_size(request.kernel, request.target) == SL_OK)
            compile(arena, &request);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sl_arena arena = {0};
    clock_t start = clock();
    build(&arena, (sl_span){data, size});
    sl_arena_release(&arena);
    REQUIRE(clock() - start < MOST_SECONDS * CLOCKS_PER_SEC, "a small module takes too long");
    return 0;
}

/* libFuzzer's own changes seldom leave a module that gets as far as code generation. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (seed % 8 == 0 || size < 64)
        return LLVMFuzzerMutate(data, size, room);
    sl_arena arena = {0};
    uint32_t *words = sl_arena_copy(&arena, data, size);
    unsigned short random[3] = {1, seed, seed >> 16};
    mutate_module(random, sl_arena_copy(&arena, data, size), words, size / sizeof *words);
    words[CHOICE_WORD] = seed % 8 == 1 ? (uint32_t)jrand48(random) : words[CHOICE_WORD];
    memcpy(data, words, size);
    sl_arena_release(&arena);
    return size;
}
