/* tag-spaces: tells LLVM that local and global memory never overlap, which it does not conclude from address spaces
 * on x86. The tags are type-based alias metadata with one "type" for each space. Keeps: all instructions. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/pointer.h"
#include "compiler/passes/passes.h"

#include <string.h>

static LLVMValueRef space_tag(sl_job *job, const char *name) {
    LLVMContextRef context = job->context;
    LLVMMetadataRef zero = LLVMValueAsMetadata(sl_i64(job, 0));
    LLVMMetadataRef title = LLVMMDStringInContext2(context, "space", strlen("space"));
    LLVMMetadataRef type[] = {LLVMMDStringInContext2(context, name, strlen(name)),
                              LLVMMDNodeInContext2(context, &title, 1), zero};
    LLVMMetadataRef node = LLVMMDNodeInContext2(context, type, SL_COUNT(type));
    LLVMMetadataRef tag[] = {node, node, zero};
    return LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, tag, SL_COUNT(tag)));
}

void sl_tag_spaces(sl_job *job) {
    LLVMValueRef local = space_tag(job, "local"), global = space_tag(job, "global");
    unsigned kind = sl_metadata_kind(job, "tbaa");
    SL_EACH_BLOCK (block, job->kernel)
        SL_EACH_INST (inst, block) {
            if (!LLVMIsALoadInst(inst) && !LLVMIsAStoreInst(inst))
                continue;
            unsigned space = sl_space_of(sl_accessed_pointer(inst));
            LLVMSetMetadata(inst, kind, space == SL_SPACE_LOCAL ? local : space == SL_SPACE_GLOBAL ? global : NULL);
        }
}
