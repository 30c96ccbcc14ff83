/* Turns operations on images into calls of the built-in library. The calls take the image's members one by one, so
 * that its mode is a plain constant once the kernel's own functions are inlined. */
#include "compiler/program/images.h"

#include "compiler/program/import.h"

#include <spirv/unified1/spirv.h>

enum { COMPONENTS = 4 };

sl_status sl_check_image_type(sl_image_type type) {
    bool has_layers = type.dim == SpvDim1D || type.dim == SpvDim2D;
    if (!has_layers && ((type.dim != SpvDim3D && type.dim != SpvDimBuffer) || type.arrayed))
        return sl_fail(SL_BUILD_FAILED, "an image must be 1D, 2D, 3D or a buffer, or an array of 1D or 2D");
    return type.multisampled ? sl_fail(SL_BUILD_FAILED, "multisampled images are not supported") : SL_OK;
}

void sl_describe_image(sl_job *job, sl_image_type type, sl_arg_source *arg) {
    unsigned axes = type.dim == SpvDimBuffer ? 1 : type.dim + 1;
    arg->kind = SL_ARG_IMAGE;
    arg->image = (sl_image_info){
        .kind = type.arrayed ? SL_IMAGE_1D_ARRAY + axes - 1 : axes,
        .reads = type.access != SpvAccessQualifierWriteOnly,
        .writes = type.access != SpvAccessQualifierReadOnly,
    };
    arg->type = sl_arena_printf(job->arena, "image%ud%s%s%s_t", axes, type.dim == SpvDimBuffer ? "_buffer" : "",
                                type.arrayed ? "_array" : "", type.depth == 1 ? "_depth" : "");
}

void sl_describe_sampler(sl_arg_source *arg) {
    arg->kind = SL_ARG_SAMPLER;
    arg->type = "sampler_t";
}

LLVMTypeRef sl_image_struct(const sl_job *job) {
    LLVMTypeRef word = sl_int(job, 32), size = sl_int(job, 16);
    LLVMTypeRef members[] = {sl_pointer(job, SL_SPACE_GLOBAL), word, word, word, size, size};
    return LLVMStructTypeInContext(job->context, members, SL_COUNT(members), false);
}

static LLVMValueRef load_member(sl_job *job, LLVMValueRef image, unsigned member) {
    LLVMTypeRef type = sl_image_struct(job);
    LLVMValueRef value = LLVMBuildLoad2(job->builder, LLVMStructGetTypeAtIndex(type, member),
                                        LLVMBuildStructGEP2(job->builder, type, image, member, ""), "");
    return member == SL_IMAGE_ADDRESS ? value : LLVMBuildZExt(job->builder, value, sl_int(job, 32), "");
}

static LLVMValueRef mode_field(sl_job *job, LLVMValueRef image, unsigned first_bit, unsigned mask) {
    LLVMValueRef shifted =
        LLVMBuildLShr(job->builder, load_member(job, image, SL_IMAGE_MODE), sl_i32(job, first_bit), "");
    return LLVMBuildAnd(job->builder, shifted, sl_i32(job, mask), "");
}

static LLVMTypeRef four_words(const sl_job *job) {
    return LLVMVectorType(sl_int(job, 32), COMPONENTS);
}

/* As the library takes it. */
static LLVMValueRef load_size(sl_job *job, LLVMValueRef image) {
    static const unsigned members[] = {SL_IMAGE_WIDTH, SL_IMAGE_HEIGHT, SL_IMAGE_DEPTH, SL_IMAGE_PITCH};
    LLVMValueRef size = LLVMConstNull(four_words(job));
    for (unsigned i = 0; i < COMPONENTS; i++)
        size = sl_set_component(job, size, i, load_member(job, image, members[i]));
    return size;
}

static LLVMValueRef call_library(sl_job *job, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                                 unsigned count) {
    name = sl_arena_printf(job->arena, SL_LIBRARY_PREFIX "image_%s_f32", name);
    LLVMTypeRef *types = SL_NEW(job->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(args[i]);
    LLVMValueRef function = LLVMGetNamedFunction(job->module, name);
    return sl_build_call(
        job, function ? function : LLVMAddFunction(job->module, name, LLVMFunctionType(result, types, count, false)),
        args);
}

/* Fills in the first three of `args`. */
static LLVMValueRef call_access(sl_job *job, const char *name, LLVMTypeRef result, LLVMValueRef image,
                                LLVMValueRef *args, unsigned count) {
    args[0] = load_member(job, image, SL_IMAGE_ADDRESS);
    args[1] = load_member(job, image, SL_IMAGE_MODE);
    args[2] = load_size(job, image);
    return call_library(job, name, result, args, count);
}

static sl_status check_numbers(LLVMTypeRef type, const char *what) {
    if (sl_component_count(type) <= COMPONENTS && (sl_real_bits(type) || sl_integer_bits(type) >= 8))
        return SL_OK;
    return sl_fail(SL_BUILD_FAILED, "%s must be one to four numbers", what);
}

/* Four floats or four 32-bit integers, of which those that `value` lacks are zero. */
static LLVMValueRef widen(sl_job *job, LLVMValueRef value) {
    bool is_real = sl_real_bits(LLVMTypeOf(value));
    LLVMTypeRef type = is_real ? LLVMFloatTypeInContext(job->context) : sl_int(job, 32);
    LLVMValueRef wide = LLVMConstNull(LLVMVectorType(type, COMPONENTS));
    for (unsigned i = 0; i < sl_component_count(LLVMTypeOf(value)); i++) {
        LLVMValueRef part = sl_get_component(job, value, i);
        part = is_real ? LLVMBuildFPCast(job->builder, part, type, "")
                       : LLVMBuildIntCast2(job->builder, part, type, true, "");
        wide = sl_set_component(job, wide, i, part);
    }
    return wide;
}

/* The first of four words, as the components of `type`. A floating-point type takes their bits as floats. */
static LLVMValueRef narrow(sl_job *job, LLVMValueRef words, LLVMTypeRef type) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef component = sl_component_type(type), single = LLVMFloatTypeInContext(job->context);
    LLVMValueRef value = LLVMConstNull(type);
    for (unsigned i = 0; i < sl_component_count(type); i++) {
        LLVMValueRef part = sl_get_component(job, words, i);
        part = sl_real_bits(type) ? LLVMBuildFPCast(b, LLVMBuildBitCast(b, part, single, ""), component, "")
                                  : LLVMBuildIntCast2(b, part, component, true, "");
        value = sl_set_component(job, value, i, part);
    }
    return value;
}

sl_status sl_build_image_read(sl_job *job, LLVMValueRef image, LLVMValueRef sampler, LLVMValueRef at, LLVMTypeRef type,
                              LLVMValueRef *out) {
    SL_TRY(check_numbers(LLVMTypeOf(at), "a coordinate"));
    SL_TRY(check_numbers(type, "a colour"));
    LLVMValueRef args[] = {[3] = sampler ? sampler : sl_i64(job, SL_NEAREST), widen(job, at), sl_i32(job, false)};
    LLVMValueRef colour = sl_real_bits(LLVMTypeOf(at)) ? call_access(job, "sample", four_words(job), image, args, 6)
                                                       : call_access(job, "read", four_words(job), image, args, 5);
    *out = narrow(job, colour, type);
    return SL_OK;
}

/* Integers of fewer than 32 bits have a sign only if the image's do. */
static LLVMValueRef widen_colour(sl_job *job, LLVMValueRef image, LLVMValueRef colour) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef words = LLVMBuildBitCast(b, widen(job, colour), four_words(job), "");
    unsigned bits = sl_integer_bits(LLVMTypeOf(colour));
    if (!bits || bits >= 32)
        return words;
    LLVMValueRef has_sign =
        LLVMBuildICmp(b, LLVMIntEQ, mode_field(job, image, SL_MODE_NUMBER, 7), sl_i32(job, SL_SINT), "");
    return LLVMBuildSelect(b, has_sign, words,
                           LLVMBuildAnd(b, words, sl_constant(four_words(job), (1U << bits) - 1), ""), "");
}

sl_status sl_build_image_write(sl_job *job, LLVMValueRef image, LLVMValueRef at, LLVMValueRef colour) {
    SL_TRY(check_numbers(LLVMTypeOf(at), "a coordinate"));
    SL_TRY(check_numbers(LLVMTypeOf(colour), "a colour"));
    if (sl_real_bits(LLVMTypeOf(at)))
        return sl_fail(SL_BUILD_FAILED, "the coordinate of a write must be integers");
    LLVMValueRef args[] = {[3] = widen(job, at), widen_colour(job, image, colour)};
    call_access(job, "write", LLVMVoidTypeInContext(job->context), image, args, SL_COUNT(args));
    return SL_OK;
}

static LLVMValueRef answer(sl_job *job, LLVMValueRef image, sl_image_query query) {
    LLVMValueRef args[] = {load_member(job, image, SL_IMAGE_MODE), NULL}, size = args[1] = load_size(job, image);
    switch (query) {
    case SL_QUERY_SIZE: return sl_set_component(job, size, 3, sl_i32(job, 0));
    case SL_QUERY_HEIGHT: return sl_get_component(job, size, 1);
    case SL_QUERY_DEPTH: return sl_get_component(job, size, 2);
    case SL_QUERY_LAYERS: return call_library(job, "layers", sl_int(job, 32), args, 2);
    case SL_QUERY_DATA_TYPE: return call_library(job, "data_type", sl_int(job, 32), args, 1);
    case SL_QUERY_ORDER: break;
    }
    return mode_field(job, image, SL_MODE_ORDER, 31);
}

sl_status sl_build_image_query(sl_job *job, LLVMValueRef image, sl_image_query query, LLVMTypeRef type,
                               LLVMValueRef *out) {
    if (sl_integer_bits(type) < 8 || sl_component_count(type) > (query == SL_QUERY_SIZE ? COMPONENTS : 1))
        return sl_fail(SL_BUILD_FAILED, "the answer to a query about an image cannot have this type");
    *out = narrow(job, answer(job, image, query), type);
    return SL_OK;
}

/* The functions of OpenCL C */

static bool takes_image(const sl_import_call *call, unsigned count) {
    return call->count == count && LLVMTypeOf(call->args[0]) == sl_pointer(call->job, SL_SPACE_GENERIC);
}

static sl_status import_read(sl_import_call *call) {
    bool sampled = takes_image(call, 3) && LLVMTypeOf(call->args[1]) == sl_int(call->job, 64);
    if (!sampled && !takes_image(call, 2))
        return sl_wrong_import_type();
    return sl_build_image_read(call->job, call->args[0], sampled ? call->args[1] : NULL, call->args[call->count - 1],
                               call->type, &call->result);
}

static sl_status import_write(sl_import_call *call) {
    if (!takes_image(call, 3))
        return sl_wrong_import_type();
    return sl_build_image_write(call->job, call->args[0], call->args[1], call->args[2]);
}

static sl_status import_query(sl_import_call *call) {
    enum { CLK_R = 0x10b0, CLK_SNORM_INT8 = 0x10d0 }; /* Where SPIR-V's numbers start in OpenCL C. */
    if (!takes_image(call, 1))
        return sl_wrong_import_type();
    SL_TRY(sl_build_image_query(call->job, call->args[0], (sl_image_query)call->variant, call->type, &call->result));
    uint64_t first = call->variant == SL_QUERY_ORDER ? CLK_R : CLK_SNORM_INT8;
    if (call->variant >= SL_QUERY_ORDER)
        call->result = LLVMBuildAdd(call->job->builder, call->result, sl_constant(call->type, first), "");
    return SL_OK;
}

static sl_status import_sampler(sl_import_call *call) {
    if (call->count != 1 || LLVMTypeOf(call->args[0]) != sl_int(call->job, 32))
        return sl_wrong_import_type();
    call->result = LLVMBuildZExt(call->job->builder, call->args[0], sl_int(call->job, 64), "");
    return SL_OK;
}

const sl_import sl_image_imports[] = {
    {"read_image@(f|h|i|ui)", import_read, 0},
    {"write_image@(f|h|i|ui)", import_write, 0},
    {"get_image_@(width|dim)", import_query, SL_QUERY_SIZE},
    {"get_image_height", import_query, SL_QUERY_HEIGHT},
    {"get_image_depth", import_query, SL_QUERY_DEPTH},
    {"get_image_array_size", import_query, SL_QUERY_LAYERS},
    {"get_image_channel_order", import_query, SL_QUERY_ORDER},
    {"get_image_channel_data_type", import_query, SL_QUERY_DATA_TYPE},
    {"__translate_sampler_initializer", import_sampler, 0},
    {0},
};
