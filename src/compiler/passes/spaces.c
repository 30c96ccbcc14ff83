/* tag-spaces: tells LLVM that local and global memory never overlap, which it does not conclude from address spaces
 * on x86. The tags are type-based alias metadata with one "type" for each space, and below global memory one for each
 * object that is known. Keeps: all instructions. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/pointer.h"
#include "compiler/passes/passes.h"

#include <string.h>

static LLVMMetadataRef text(sl_job *job, const char *name) {
    return LLVMMDStringInContext2(job->context, name, strlen(name));
}

/* A type overlaps its parent and its children, and no other. */
static LLVMMetadataRef new_type(sl_job *job, const char *name, LLVMMetadataRef parent) {
    LLVMMetadataRef parts[] = {text(job, name), parent, LLVMValueAsMetadata(sl_i64(job, 0))};
    return LLVMMDNodeInContext2(job->context, parts, parent ? SL_COUNT(parts) : 1);
}

static LLVMMetadataRef space_type(sl_job *job, const char *name) {
    return new_type(job, name, new_type(job, "space", NULL));
}

static LLVMValueRef tag_of(sl_job *job, LLVMMetadataRef type) {
    LLVMMetadataRef tag[] = {type, type, LLVMValueAsMetadata(sl_i64(job, 0))};
    return LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, tag, SL_COUNT(tag)));
}

void sl_tag_object(sl_job *job, LLVMValueRef access, unsigned number) {
    if (number)
        LLVMSetMetadata(
            access, sl_metadata_kind(job, "tbaa"),
            tag_of(job, new_type(job, sl_arena_printf(job->arena, "object %u", number), space_type(job, "global"))));
}

void sl_tag_spaces(sl_job *job) {
    LLVMValueRef local = tag_of(job, space_type(job, "local")), global = tag_of(job, space_type(job, "global"));
    unsigned kind = sl_metadata_kind(job, "tbaa");
    SL_EACH_BLOCK (block, job->kernel)
        SL_EACH_INST (inst, block) {
            if (!LLVMIsALoadInst(inst) && !LLVMIsAStoreInst(inst))
                continue;
            unsigned space = sl_space_of(sl_accessed_pointer(inst));
            LLVMSetMetadata(inst, kind, space == SL_SPACE_LOCAL ? local : space == SL_SPACE_GLOBAL ? global : NULL);
        }
}

bool sl_reach_apart(const sl_job *job, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef accesses[] = {a, b}, types[2], parents[2];
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef tag = LLVMGetMetadata(accesses[i], sl_metadata_kind(job, "tbaa"));
        if (!tag || !sl_accessed_pointer(accesses[i]) || LLVMIsAtomic(accesses[i]) || LLVMGetVolatile(accesses[i]))
            return false;
        types[i] = LLVMGetOperand(tag, 0);
        if (LLVMGetMDNodeNumOperands(types[i]) < 2)
            return false;
        parents[i] = LLVMGetOperand(types[i], 1);
    }
    return types[0] != types[1] && types[0] != parents[1] && types[1] != parents[0];
}
