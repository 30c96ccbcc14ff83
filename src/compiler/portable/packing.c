/* A value is its struct as it lies in memory, followed by all that it points to. One function describes a type for
 * both directions, by passing each of its pointers through `move`. */
#include "compiler/portable/packing.h"

#include <string.h>

typedef struct {
    char *bytes; /* Null while it only measures. */
    size_t at, size;
    bool unpacks, damaged;
} sl_packer;

/* `field` is the address of a pointer to `size` bytes, which only unpacking changes. Gives whether they are there. */
static bool move(sl_packer *packer, const void *field, size_t size) {
    const void **pointer = (const void **)field;
    packer->damaged |= packer->unpacks && (size > packer->size - packer->at || (size && !*pointer));
    if (packer->damaged || !*pointer)
        return false;
    if (packer->unpacks)
        *pointer = packer->bytes + packer->at;
    else if (packer->bytes)
        memcpy(packer->bytes + packer->at, *pointer, size);
    packer->at += sl_round_up(size, sizeof(uint64_t));
    return true;
}

/* These give how many items there are to look into. */
#define MOVE_ITEMS(packer, items, count)                                                                               \
    (move(packer, (const void *)&(items), (count) * sizeof(typeof(*(items)))) ? (count) : 0)
#define MOVE_OPTIONAL(packer, item) ((item) && MOVE_ITEMS(packer, item, 1))

static void move_span(sl_packer *packer, const sl_span *span) {
    move(packer, (const void *)&span->data, span->size);
}

static void move_text(sl_packer *packer, const char *const *text) {
    size_t length = packer->unpacks ? strnlen(packer->bytes + packer->at, packer->size - packer->at) : strlen(*text);
    move(packer, (const void *)text, length + 1);
}

/* Makes a pointer into an array follow that array, which lay at `before`. */
static void follow(sl_packer *packer, const void *field, uintptr_t before, sl_span array) {
    const void **pointer = (const void **)field;
    if (!packer->unpacks || !*pointer)
        return;
    packer->damaged |= (uintptr_t)*pointer - before >= array.size;
    if (!packer->damaged)
        *pointer = (const char *)array.data + ((uintptr_t)*pointer - before);
}

static void pack_clang_output(sl_packer *packer, const void *value) {
    const sl_clang_output *output = value;
    move_span(packer, &output->bitcode);
    move_text(packer, &output->log);
}

static void pack_kernel(sl_packer *packer, const sl_kernel_info *kernel) {
    move_text(packer, &kernel->name);
    move_text(packer, &kernel->symbol);
    move_text(packer, &kernel->attributes);
    for (uint32_t i = 0, count = MOVE_ITEMS(packer, kernel->args, kernel->arg_count); i < count; i++) {
        move_text(packer, &kernel->args[i].name);
        move_text(packer, &kernel->args[i].type);
        move_text(packer, &kernel->args[i].declared);
    }
}

static void pack_program(sl_packer *packer, const void *value) {
    const sl_program *program = value;
    const sl_variables *variables = &program->variables;
    move_span(packer, &program->bitcode);
    move_span(packer, &variables->initial);
    (void)MOVE_ITEMS(packer, variables->pointers, variables->pointer_count);
    (void)MOVE_ITEMS(packer, variables->references, variables->reference_count);
    for (uint32_t i = 0, count = MOVE_ITEMS(packer, program->symbols, program->symbol_count); i < count; i++) {
        move_text(packer, &program->symbols[i].name);
        move_text(packer, &program->symbols[i].alias);
    }
    for (uint32_t i = 0, count = MOVE_ITEMS(packer, program->kernels, program->kernel_count); i < count; i++)
        pack_kernel(packer, &program->kernels[i]);
}

static void pack_code(sl_packer *packer, const void *value) {
    const sl_code *code = value;
    move_span(packer, &code->image);
    move_text(packer, &code->symbol);
    move_span(packer, &code->sources);
}

/* The units of a chain are one array, from that of its first module to that of its last. */
static void pack_units(sl_packer *packer, const sl_source *first, const sl_source *last) {
    uintptr_t before = (uintptr_t)first->unit;
    size_t count = ((uintptr_t)last->unit - before) / sizeof(sl_unit) + 1;
    count = MOVE_ITEMS(packer, first->unit, count);
    const sl_span units = {first->unit, count * sizeof(sl_unit)};
    for (const sl_source *source = first->next; source; source = source->next)
        follow(packer, (const void *)&source->unit, before, units);
    for (size_t i = 0; i < count && MOVE_ITEMS(packer, first->unit[i].program, 1); i++) {
        const sl_unit *unit = &first->unit[i];
        pack_program(packer, unit->program);
        for (uint32_t j = 0, symbols = MOVE_ITEMS(packer, unit->providers, unit->program->symbol_count); j < symbols;
             j++)
            follow(packer, (const void *)&unit->providers[j], before, units);
    }
}

static void pack_module(sl_packer *packer, const sl_source *source) {
    move_span(packer, &source->spirv);
    for (uint32_t i = 0, count = MOVE_ITEMS(packer, source->constants, source->constant_count); i < count; i++)
        move(packer, (const void *)&source->constants[i].value, sizeof(uint64_t));
    for (uint32_t i = 0, count = MOVE_ITEMS(packer, source->objects, source->object_count); i < count; i++)
        move_span(packer, &source->objects[i]);
}

static void pack_source(sl_packer *packer, const void *value) {
    const sl_source *first = value, *last = first;
    for (pack_module(packer, last); MOVE_OPTIONAL(packer, last->next); pack_module(packer, last))
        last = last->next;
    if (first->unit && !packer->damaged)
        pack_units(packer, first, last);
}

static void pack_request(sl_packer *packer, const void *value) {
    const sl_request *request = value;
    if (!MOVE_ITEMS(packer, request->program, 1))
        return;
    const sl_program *program = request->program;
    uintptr_t before = (uintptr_t)program->kernels;
    pack_program(packer, program);
    follow(packer, (const void *)&request->kernel, before,
           (sl_span){program->kernels, program->kernel_count * sizeof(sl_kernel_info)});
    if (request->variant.block && request->kernel && !packer->damaged)
        move(packer, (const void *)&request->variant.block, request->kernel->launch_bytes);
    (void)MOVE_OPTIONAL(packer, request->facts);
}

static const struct {
    size_t size;
    void (*pack)(sl_packer *packer, const void *value);
} types[] = {
    [SL_PACKED_CLANG_OUTPUT] = {sizeof(sl_clang_output), pack_clang_output},
    [SL_PACKED_PROGRAM] = {sizeof(sl_program), pack_program},
    [SL_PACKED_CODE] = {sizeof(sl_code), pack_code},
    [SL_PACKED_SOURCE] = {sizeof(sl_source), pack_source},
    [SL_PACKED_REQUEST] = {sizeof(sl_request), pack_request},
};

/* Gives the packer as it is afterwards. */
static sl_packer run(sl_packer packer, sl_packed kind, const void *value) {
    if (move(&packer, (const void *)&value, types[kind].size))
        types[kind].pack(&packer, value);
    return packer;
}

sl_status sl_pack(sl_packed kind, const void *value, sl_arena *arena, sl_span *out) {
    char *bytes = SL_NEW(arena, char, run((sl_packer){0}, kind, value).at);
    if (!bytes)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a copy of a program");
    *out = (sl_span){bytes, run((sl_packer){.bytes = bytes}, kind, value).at};
    return SL_OK;
}

bool sl_unpack(sl_packed kind, sl_span bytes, void *out) {
    if (bytes.size < types[kind].size || bytes.size % sizeof(uint64_t))
        return false;
    sl_packer packer = run((sl_packer){(char *)bytes.data, .size = bytes.size, .unpacks = true}, kind, bytes.data);
    if (packer.damaged || packer.at != packer.size)
        return false;
    memcpy(out, bytes.data, types[kind].size);
    return true;
}

sl_status sl_call_compiler(const sl_compiler *compiler, sl_packed kind, const void *argument, sl_arena *scratch,
                           sl_arena *arena, sl_span *out) {
    sl_program program;
    sl_code code;
    bool reads = kind == SL_PACKED_SOURCE;
    sl_status status =
        reads ? compiler->read(argument, scratch, &program) : compiler->compile(argument, scratch, &code);
    if (status != SL_OK)
        return sl_fail(status, "%s", compiler->message());
    return reads ? sl_pack(SL_PACKED_PROGRAM, &program, arena, out) : sl_pack(SL_PACKED_CODE, &code, arena, out);
}
