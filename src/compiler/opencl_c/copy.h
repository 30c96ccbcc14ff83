/* Copies clang's spir64 module into job->module, in the scalar form. LLVM cannot change the type of a value, and the
 * address spaces differ, so everything is built anew. Only what is known to be harmless comes along: no calling
 * convention, few attributes and hardly any metadata. */
#pragma once

#include "compiler/program/program.h"

/* The address spaces of spir64. */
enum { SL_SPIR_GLOBAL = 1, SL_SPIR_CONSTANT = 2, SL_SPIR_LOCAL = 3 };

typedef struct {
    sl_job *job;
    LLVMModuleRef linked; /* All of the objects. */
    sl_map copies;        /* Of types, constants, variables and functions. */
    sl_map originals;     /* Of variables and functions. */
    sl_values pending;    /* Originals whose initializers or bodies may not have been copied yet. */
    sl_debug_level debug; /* What is wanted, if the objects have any. */
} sl_copier;

/* Whether it is the one of clang's types that has a name such as "spirv.Image". */
bool sl_is_opaque_type(LLVMTypeRef type, const char *name);

sl_status sl_copy_type(sl_copier *copier, LLVMTypeRef type, LLVMTypeRef *out);

/* A variable or a function that this meets for the first time is declared, and joins `pending`. */
sl_status sl_copy_constant(sl_copier *copier, LLVMValueRef constant, LLVMValueRef *out);
sl_status sl_copy_global(sl_copier *copier, LLVMValueRef original, LLVMValueRef *out);

/* What instructions and constant expressions share: arithmetic, casts and addresses. */
sl_status sl_copy_operation(sl_copier *copier, LLVMValueRef original, LLVMOpcode opcode, LLVMValueRef *operands,
                            LLVMValueRef *out);

sl_status sl_copy_alignment(LLVMValueRef original, LLVMValueRef copy);

sl_status sl_copy_body(sl_copier *copier, LLVMValueRef original, LLVMValueRef copy);

/* debug.c: takes over the objects' debug information, or else strips them of it. */
void sl_open_debug_info(sl_copier *copier, sl_debug_level wanted);
/* Gives whether the copy is to have lines. */
bool sl_copy_subprogram(sl_copier *copier, LLVMValueRef original, LLVMValueRef copy);
/* Follows the body, whose parameters, instructions and blocks have their copies in `values`. */
sl_status sl_copy_variables(sl_copier *copier, LLVMValueRef original, LLVMValueRef copy, const sl_map *values);

/* Reads a kernel's name, attributes and arguments from its metadata. */
sl_kernel_source sl_describe_kernel(sl_job *job, LLVMValueRef original, LLVMValueRef copy);

/* The two halves of reading, between which SPIR-V modules that are linked with the objects can be read. A declaration
 * that has got an entry in `copies` by then stands for that definition. */
sl_status sl_open_objects(sl_job *job, const sl_source *source, sl_copier *out);
sl_status sl_copy_objects(sl_copier *copier, sl_interface *interface);

/* The function or the variable that the objects define under this name for others, or null. */
LLVMValueRef sl_find_export(const sl_copier *copier, const char *name);
