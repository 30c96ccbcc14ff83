/* Links the built-in library. The build compiles it once for each instruction set and width, and each of those pieces
 * is read lazily, so that a kernel pays only for the functions that it calls. */
#include "compiler/builtins/lower.h"
#include "compiler/stages.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

/* Defines `pieces`, by instruction set and then for float and double. */
#include "builtin_pieces.inc"

static bool is_library_function(LLVMValueRef function) {
    return strncmp(sl_name(function), SL_LIBRARY_PREFIX, strlen(SL_LIBRARY_PREFIX)) == 0;
}

static bool needs_piece(const sl_job *job, const char *suffix) {
    SL_EACH_FUNCTION (function, job->module)
        if (is_library_function(function) && LLVMIsDeclaration(function) &&
            strcmp(strrchr(sl_name(function), '_'), suffix) == 0)
            return true;
    return false;
}

/* These describe the target that clang compiled for, which is not the job's. */
static void drop_string_attributes(sl_job *job, LLVMValueRef function) {
    unsigned count = LLVMGetAttributeCountAtIndex(function, LLVMAttributeFunctionIndex);
    LLVMAttributeRef *attributes = SL_NEW(job->arena, LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(function, LLVMAttributeFunctionIndex, attributes);
    for (unsigned i = 0, length; i < count; i++) {
        if (!LLVMIsStringAttribute(attributes[i]))
            continue;
        const char *kind = LLVMGetStringAttributeKind(attributes[i], &length);
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind, length);
    }
}

/* The linker takes a link-once function only if something calls it. */
static void offer_functions(sl_job *job, LLVMModuleRef piece, const char *suffix) {
    SL_EACH_FUNCTION (function, piece) {
        drop_string_attributes(job, function);
        if (LLVMIsDeclaration(function) || LLVMGetLinkage(function) != LLVMExternalLinkage)
            continue;
        const char *name = sl_arena_printf(job->arena, SL_LIBRARY_PREFIX "%s%s", sl_name(function), suffix);
        LLVMSetValueName2(function, name, strlen(name));
        LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    }
}

static void define_option(LLVMModuleRef piece, const char *name, bool value) {
    LLVMValueRef option = LLVMGetNamedGlobal(piece, name);
    if (!option)
        return;
    LLVMSetInitializer(option, sl_constant(LLVMGlobalGetValueType(option), value));
    LLVMSetLinkage(option, LLVMPrivateLinkage);
}

static sl_status link_piece(sl_job *job, sl_span bitcode, const char *suffix) {
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "builtins", false);
    LLVMModuleRef piece;
    if (LLVMGetBitcodeModuleInContext2(job->context, buffer, &piece))
        return sl_fail(SL_INTERNAL, "the built-in library cannot be read");
    LLVMSetTarget(piece, LLVMGetTarget(job->module));
    LLVMSetDataLayout(piece, LLVMGetDataLayoutStr(job->module));
    offer_functions(job, piece, suffix);
    define_option(piece, "exact_divide_sqrt", job->request->options.exact_divide_sqrt);
    define_option(piece, "flush_denormals", job->request->options.flush_denormals);
    return LLVMLinkModules2(job->module, piece) ? SL_INTERNAL : SL_OK;
}

sl_status sl_link_builtins(sl_job *job) {
    static const char *const suffixes[] = {"_f32", "_f64"};
    SL_EACH_FUNCTION (function, job->module)
        if (job->request->target.isa != SL_ISA_PTX)
            sl_spell_out_saturation(job, function);
    for (size_t i = 0; i < SL_COUNT(suffixes); i++)
        if (needs_piece(job, suffixes[i]))
            SL_TRY(link_piece(job, pieces[job->request->target.isa][i], suffixes[i]));
    SL_EACH_FUNCTION (function, job->module) {
        if (!is_library_function(function))
            continue;
        if (LLVMIsDeclaration(function))
            return sl_fail(SL_INTERNAL, "the built-in library lacks %s", sl_name(function));
        LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    return SL_OK;
}
