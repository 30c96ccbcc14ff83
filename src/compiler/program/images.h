/* Images and samplers in the scalar form, built at the job's builder. An image is a generic pointer to an sl_image,
 * and a sampler is an i64 with the bits of compiler/image.h. The types of all other operands are untrusted. */
#pragma once

#include "compiler/program/program.h"

/* The operands of SPIR-V's OpTypeImage from `Dim` on, which clang's types have too. */
typedef struct {
    uint32_t dim, depth, arrayed, multisampled, sampled, format, access;
} sl_image_type;

sl_status sl_check_image_type(sl_image_type type);

/* These fill in a kernel argument's kind and type. */
void sl_describe_image(sl_job *job, sl_image_type type, sl_arg_source *arg);
void sl_describe_sampler(sl_arg_source *arg);

/* The struct that matches sl_image, and its members. */
LLVMTypeRef sl_image_struct(const sl_job *job);
enum { SL_IMAGE_ADDRESS, SL_IMAGE_MODE, SL_IMAGE_PITCH, SL_IMAGE_WIDTH, SL_IMAGE_HEIGHT, SL_IMAGE_DEPTH };

/* `sampler` may be null. The result has as many of the colour's components as `type` does. */
sl_status sl_build_image_read(sl_job *job, LLVMValueRef image, LLVMValueRef sampler, LLVMValueRef at, LLVMTypeRef type,
                              LLVMValueRef *out);
sl_status sl_build_image_write(sl_job *job, LLVMValueRef image, LLVMValueRef at, LLVMValueRef colour);

typedef enum {
    SL_QUERY_SIZE, /* From the width on, with an array's layers after the others, and zero in the fourth place. */
    SL_QUERY_HEIGHT,
    SL_QUERY_DEPTH,
    SL_QUERY_LAYERS,
    SL_QUERY_ORDER, /* These two give SPIR-V's numbers. */
    SL_QUERY_DATA_TYPE,
} sl_image_query;

sl_status sl_build_image_query(sl_job *job, LLVMValueRef image, sl_image_query query, LLVMTypeRef type,
                               LLVMValueRef *out);
