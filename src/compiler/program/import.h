/* What the files behind sl_build_import share. The name, the count and the types of a call are untrusted. */
#pragma once

#include "compiler/builtins/lower.h"
#include "compiler/program/operations.h"

typedef struct {
    sl_job *job;
    const char *name;       /* Plain, as in "sin" or "llvm.tanh". */
    const char *parameters; /* The rest of the mangled name. */
    /* What the mangled name tells of the first parameter, or of what that points to. */
    bool is_unsigned;
    LLVMTypeRef first; /* Null unless it is a number or a vector. */
    LLVMTypeRef type;  /* Of the result. */
    LLVMValueRef *args;
    unsigned count;
    int variant; /* From the table. */
    LLVMValueRef result;
} sl_import_call;

/* A table of these ends with a zeroed row. */
typedef struct {
    const char *pattern; /* For the plain name, as fnmatch takes it with FNM_EXTMATCH. */
    sl_status (*build)(sl_import_call *call);
    int variant;
} sl_import;

extern const sl_import sl_bfloat16_imports[], sl_sync_imports[], sl_value_imports[], sl_integer_imports[],
    sl_group_imports[], sl_image_imports[];

#define sl_wrong_import_type() sl_fail(SL_BUILD_FAILED, "the built-in function has another type")

/* Whether the call stands for an instruction of OpenCL.std, whose number then becomes its variant. */
bool sl_find_standard_import(sl_import_call *call);
sl_status sl_build_standard_import(sl_import_call *call);
/* `dot` or `dot_acc_sat` of vectors of bytes. */
sl_status sl_build_vector_dot_import(sl_import_call *call);
