#include "api/cl/image.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

static void destroy_sampler(void *object) {
    cl_sampler sampler = object;
    sl_free((void *)sampler->properties.data);
    sl_cl_drop(sampler->context);
}

static cl_int take_property(cl_sampler sampler, cl_sampler_properties name, cl_sampler_properties value) {
    if (name == CL_SAMPLER_NORMALIZED_COORDS && value <= CL_TRUE)
        sampler->normalized = (cl_bool)value;
    else if (name == CL_SAMPLER_ADDRESSING_MODE && value >= CL_ADDRESS_NONE && value <= CL_ADDRESS_MIRRORED_REPEAT)
        sampler->addressing = (cl_addressing_mode)value;
    else if (name == CL_SAMPLER_FILTER_MODE && (value == CL_FILTER_NEAREST || value == CL_FILTER_LINEAR))
        sampler->filter = (cl_filter_mode)value;
    else
        return sl_cl_fail(CL_INVALID_VALUE, "a sampler has no property %#" PRIx64 " with the value %#" PRIx64, name,
                          value);
    return CL_SUCCESS;
}

static cl_int create_sampler(cl_context context, const cl_sampler_properties *list, bool keeps_list, cl_sampler *out) {
    SL_CL_CHECK(context);
    cl_sampler sampler = SL_CL_NEW(*out, destroy_sampler);
    if (!sampler)
        return sl_cl_no_memory();
    sampler->context = sl_cl_share(context);
    sampler->normalized = CL_TRUE;
    sampler->addressing = CL_ADDRESS_CLAMP;
    sampler->filter = CL_FILTER_NEAREST;
    for (const cl_sampler_properties *item = list; item && item[0]; item += 2)
        SL_CL_TRY(take_property(sampler, item[0], item[1]));
    return sl_cl_keep_properties(keeps_list ? list : NULL, CL_INVALID_VALUE, &sampler->properties);
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *list, cl_int *error) {
    cl_sampler sampler = NULL;
    return sl_cl_made(create_sampler(context, list, true, &sampler), &sampler, error);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int *error) {
    const cl_sampler_properties list[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                          normalized,
                                          CL_SAMPLER_ADDRESSING_MODE,
                                          addressing,
                                          CL_SAMPLER_FILTER_MODE,
                                          filter,
                                          0};
    cl_sampler sampler = NULL;
    return sl_cl_made(create_sampler(context, list, false, &sampler), &sampler, error);
}

cl_int clRetainSampler(cl_sampler sampler) {
    return sl_cl_retain(sampler, CL_INVALID_SAMPLER);
}

cl_int clReleaseSampler(cl_sampler sampler) {
    return sl_cl_release(sampler, CL_INVALID_SAMPLER);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t size, void *value, size_t *size_out) {
    SL_CL_CHECK(sampler);
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_SAMPLER_REFERENCE_COUNT, cl_uint, sampler->object.client_refs),
        SL_CL_VALUE(CL_SAMPLER_CONTEXT, cl_context, sampler->context),
        SL_CL_VALUE(CL_SAMPLER_NORMALIZED_COORDS, cl_bool, sampler->normalized),
        SL_CL_VALUE(CL_SAMPLER_ADDRESSING_MODE, cl_addressing_mode, sampler->addressing),
        SL_CL_VALUE(CL_SAMPLER_FILTER_MODE, cl_filter_mode, sampler->filter),
        {CL_SAMPLER_PROPERTIES, sampler->properties.size, sampler->properties.data},
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

cl_int sl_cl_sampler_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value, uint64_t *out) {
    static const uint32_t addressing[] = {SL_ADDRESS_NONE, SL_ADDRESS_EDGE, SL_ADDRESS_BORDER, SL_ADDRESS_REPEAT,
                                          SL_ADDRESS_MIRROR};
    cl_sampler sampler = NULL;
    SL_CL_REQUIRE(size == sizeof sampler, CL_INVALID_ARG_SIZE, "argument %u of %s takes a cl_sampler, not %zu bytes",
                  index, kernel->info->name, size);
    SL_CL_REQUIRE(value, CL_INVALID_SAMPLER, "argument %u of %s needs a sampler", index, kernel->info->name);
    memcpy((void *)&sampler, value, size);
    SL_CL_CHECK(sampler);
    *out = addressing[sampler->addressing - CL_ADDRESS_NONE] | (sampler->normalized ? SL_NORMALIZED : 0) |
           (sampler->filter == CL_FILTER_LINEAR ? SL_LINEAR : SL_NEAREST);
    return CL_SUCCESS;
}
