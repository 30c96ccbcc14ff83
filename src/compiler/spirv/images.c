/* Instructions on images and samplers. A sampled image is a struct of the two. */
#include "compiler/program/images.h"
#include "compiler/spirv/reader.h"

#include <string.h>

static sl_image_type image_type_of(const sl_inst *declaration) {
    sl_image_type type = {.access = SpvAccessQualifierReadOnly};
    memcpy(&type, declaration->words + 1, SL_MIN((declaration->count - 1) * sizeof(uint32_t), sizeof type));
    return type;
}

static sl_status declare_image(sl_reader *reader, sl_step *step) {
    sl_spirv_declare_type(reader, step, SL_TYPE_IMAGE, sl_pointer(reader->job, SL_SPACE_GENERIC));
    return sl_check_image_type(image_type_of(step->inst));
}

static sl_status declare_sampler(sl_reader *reader, sl_step *step) {
    sl_spirv_declare_type(reader, step, SL_TYPE_SAMPLER, sl_int(reader->job, 64));
    return SL_OK;
}

static LLVMTypeRef pair_type(const sl_job *job) {
    LLVMTypeRef members[] = {sl_pointer(job, SL_SPACE_GENERIC), sl_int(job, 64)};
    return LLVMStructTypeInContext(job->context, members, SL_COUNT(members), false);
}

static sl_status declare_sampled_image(sl_reader *reader, sl_step *step) {
    sl_spirv_declare_type(reader, step, SL_TYPE_SAMPLED_IMAGE, pair_type(reader->job));
    return SL_OK;
}

sl_status sl_spirv_describe_image(sl_reader *reader, const sl_inst *parameter, sl_arg_source *out) {
    if (parameter->type->kind == SL_TYPE_SAMPLED_IMAGE)
        return sl_refuse("a kernel cannot take a sampled image, only an image and a sampler");
    if (parameter->type->kind == SL_TYPE_IMAGE)
        sl_describe_image(reader->job, image_type_of(reader->ids[parameter->type_id]), out);
    if (parameter->type->kind == SL_TYPE_SAMPLER)
        sl_describe_sampler(out);
    return SL_OK;
}

static sl_status constant_sampler(sl_reader *reader, sl_step *step) {
    static const uint32_t addressing[] = {[SpvSamplerAddressingModeNone] = SL_ADDRESS_NONE,
                                          [SpvSamplerAddressingModeClampToEdge] = SL_ADDRESS_EDGE,
                                          [SpvSamplerAddressingModeClamp] = SL_ADDRESS_BORDER,
                                          [SpvSamplerAddressingModeRepeat] = SL_ADDRESS_REPEAT,
                                          [SpvSamplerAddressingModeRepeatMirrored] = SL_ADDRESS_MIRROR};
    if (step->words[0] >= SL_COUNT(addressing))
        return sl_refuse("%u is not an addressing mode", step->words[0]);
    /* A literal of OpenCL C that names no filter comes out of the translator with a mode of -1. */
    step->result = sl_i64(reader->job, addressing[step->words[0]] | (step->words[1] ? SL_NORMALIZED : 0) |
                                           (step->words[2] == SpvSamplerFilterModeLinear ? SL_LINEAR : SL_NEAREST));
    return SL_OK;
}

static sl_status need(const sl_step *step, uint32_t index, sl_type_kind kind) {
    static const char *const names[] = {
        [SL_TYPE_IMAGE] = "an image", [SL_TYPE_SAMPLER] = "a sampler", [SL_TYPE_SAMPLED_IMAGE] = "a sampled image"};
    return step->defs[index]->type->kind == kind ? SL_OK : sl_refuse("%%%u is not %s", step->words[index], names[kind]);
}

static LLVMValueRef make_pair(sl_reader *reader, LLVMValueRef image, LLVMValueRef sampler) {
    LLVMValueRef pair = LLVMBuildInsertValue(reader->builder, LLVMConstNull(pair_type(reader->job)), image, 0, "");
    return LLVMBuildInsertValue(reader->builder, pair, sampler, 1, "");
}

static sl_status join(sl_reader *reader, sl_step *step) {
    SL_TRY(need(step, 0, SL_TYPE_IMAGE));
    SL_TRY(need(step, 1, SL_TYPE_SAMPLER));
    step->result = make_pair(reader, step->args[0], step->args[1]);
    return SL_OK;
}

/* The modes of a bindless image are in memory, so its code chooses among all formats as it runs. */
static sl_status from_handle(sl_reader *reader, sl_step *step) {
    sl_job *job = reader->job;
    LLVMValueRef record = LLVMBuildIntToPtr(reader->builder, step->args[0], sl_pointer(job, SL_SPACE_GLOBAL), "");
    LLVMValueRef image = LLVMBuildAddrSpaceCast(reader->builder, record, sl_pointer(job, SL_SPACE_GENERIC), "");
    LLVMValueRef slot = sl_build_offset(job, record, sl_i64(job, offsetof(sl_bindless_image, sampler)));
    LLVMValueRef sampler = LLVMBuildLoad2(reader->builder, sl_int(job, 64), slot, "");
    step->result = step->variant == SL_TYPE_IMAGE     ? image
                   : step->variant == SL_TYPE_SAMPLER ? sampler
                                                      : make_pair(reader, image, sampler);
    return SL_OK;
}

static sl_status take_image(sl_reader *reader, sl_step *step) {
    SL_TRY(need(step, 0, SL_TYPE_SAMPLED_IMAGE));
    step->result = LLVMBuildExtractValue(reader->builder, step->args[0], 0, "");
    return SL_OK;
}

/* An image has one level, so the choice of one changes nothing. Its format tells how its integers are extended. */
static sl_status check_operands(const sl_step *step, uint32_t index) {
    const uint32_t harmless = SpvImageOperandsLodMask | SpvImageOperandsGradMask | SpvImageOperandsSignExtendMask |
                              SpvImageOperandsZeroExtendMask | SpvImageOperandsNontemporalMask;
    uint32_t others = index < step->count ? step->words[index] & ~harmless : 0;
    return others ? sl_refuse("the image operands %#x are not supported", others) : SL_OK;
}

static sl_status sample(sl_reader *reader, sl_step *step) {
    SL_TRY(check_operands(step, 2));
    SL_TRY(take_image(reader, step));
    LLVMValueRef sampler = LLVMBuildExtractValue(reader->builder, step->args[0], 1, "");
    return sl_build_image_read(reader->job, step->result, sampler, step->args[1], step->type->llvm, &step->result);
}

static sl_status read_image(sl_reader *reader, sl_step *step) {
    SL_TRY(need(step, 0, SL_TYPE_IMAGE));
    SL_TRY(check_operands(step, 2));
    return sl_build_image_read(reader->job, step->args[0], NULL, step->args[1], step->type->llvm, &step->result);
}

static sl_status write_image(sl_reader *reader, sl_step *step) {
    SL_TRY(need(step, 0, SL_TYPE_IMAGE));
    SL_TRY(check_operands(step, 3));
    return sl_build_image_write(reader->job, step->args[0], step->args[1], step->args[2]);
}

static sl_status query(sl_reader *reader, sl_step *step) {
    SL_TRY(need(step, 0, SL_TYPE_IMAGE));
    return sl_build_image_query(reader->job, step->args[0], (sl_image_query)step->variant, step->type->llvm,
                                &step->result);
}

/* Of levels, or of samples in a pixel. */
static sl_status count(sl_reader *reader, sl_step *step) {
    (void)reader;
    step->result = sl_constant(step->type->llvm, 1);
    return need(step, 0, SL_TYPE_IMAGE);
}

const sl_rule sl_image_rules[] = {
    {SpvOpTypeImage, SL_IN_MODULE, "-:#######.", declare_image, 0},
    {SpvOpTypeSampler, SL_IN_MODULE, "-:", declare_sampler, 0},
    {SpvOpTypeSampledImage, SL_IN_MODULE, "-:#", declare_sampled_image, 0},
    {SpvOpConstantSampler, SL_IN_MODULE, "a:###", constant_sampler, 0},
    {SpvOpSampledImage, SL_IN_FUNCTION, "a:aa", join, 0},
    {SpvOpConvertHandleToImageINTEL, SL_IN_FUNCTION, "a:I", from_handle, SL_TYPE_IMAGE},
    {SpvOpConvertHandleToSamplerINTEL, SL_IN_FUNCTION, "a:I", from_handle, SL_TYPE_SAMPLER},
    {SpvOpConvertHandleToSampledImageINTEL, SL_IN_FUNCTION, "a:I", from_handle, SL_TYPE_SAMPLED_IMAGE},
    {SpvOpImage, SL_IN_FUNCTION, "a:a", take_image, 0},
    {SpvOpImageSampleExplicitLod, SL_IN_FUNCTION, "a:aa.", sample, 0},
    {SpvOpImageRead, SL_IN_FUNCTION, "a:aa.", read_image, 0},
    {SpvOpImageFetch, SL_IN_FUNCTION, "a:aa.", read_image, 0},
    {SpvOpImageWrite, SL_IN_FUNCTION, "-:aaa.", write_image, 0},
    {SpvOpImageQuerySize, SL_IN_FUNCTION, "a:a", query, SL_QUERY_SIZE},
    {SpvOpImageQuerySizeLod, SL_IN_FUNCTION, "a:aI", query, SL_QUERY_SIZE},
    {SpvOpImageQueryFormat, SL_IN_FUNCTION, "I:a", query, SL_QUERY_DATA_TYPE},
    {SpvOpImageQueryOrder, SL_IN_FUNCTION, "I:a", query, SL_QUERY_ORDER},
    {SpvOpImageQueryLevels, SL_IN_FUNCTION, "I:a", count, 0},
    {SpvOpImageQuerySamples, SL_IN_FUNCTION, "I:a", count, 0},
    {0},
};
