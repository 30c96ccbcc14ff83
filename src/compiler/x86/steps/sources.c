/* Finds the texts that a debugger could not open by their names: the program's own, and its embedded headers. */
#include "compiler/x86/steps/steps.h"

typedef SL_LIST(char) sl_letters;

static void append(sl_arena *arena, sl_letters *all, const char *text) {
    do
        SL_PUSH(arena, all, *text);
    while (*text++);
}

static void add_file(sl_job *job, sl_arena *arena, sl_letters *all, LLVMMetadataRef file) {
    unsigned length = 0;
    const char *text = LLVMDIFileGetSource(file, &length);
    append(arena, all, sl_file_name(job, file));
    for (unsigned i = 0; i < length; i++)
        if (text[i]) /* Hosts leave a NUL at the end of each of their strings. */
            SL_PUSH(arena, all, text[i]);
    append(arena, all, "");
}

sl_span sl_gather_sources(sl_job *job, sl_arena *arena) {
    sl_letters all = {0};
    sl_map seen = {.arena = job->arena};
    SL_EACH_FUNCTION (function, job->module) {
        sl_values insts = sl_instructions(job, function);
        for (uint32_t i = 0; i < insts.count; i++) {
            LLVMMetadataRef place = LLVMInstructionGetDebugLoc(insts.items[i]);
            LLVMMetadataRef file = place ? LLVMDIScopeGetFile(LLVMDILocationGetScope(place)) : NULL;
            if (!file || sl_map_get(&seen, file))
                continue;
            sl_map_put(&seen, file, file);
            if (sl_is_embedded(job, file))
                add_file(job, arena, &all, file);
        }
    }
    return (sl_span){all.items, all.count};
}
