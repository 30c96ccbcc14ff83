/* Images and samplers, for the rest of the Level Zero layer. */
#pragma once

#include "api/ze/objects.h"
#include "core/image.h"

struct _ze_image_handle_t {
    ze_handle_t tables;
    sl_image core;
    sl_context *context;
    bool is_view;                /* Of memory that another image, or the client, owns. */
    sl_bindless_image *bindless; /* In the device's memory, or null. */
};

struct _ze_sampler_handle_t {
    ze_handle_t tables;
    uint64_t mode;
};

ze_result_t sl_ze_sampler_mode(const ze_sampler_desc_t *desc, uint64_t *out);

/* Each does what the chain behind an image's descriptor asks for, if anything. */
ze_result_t sl_ze_use_pitched_memory(sl_context *context, const void *chain, sl_image *image);
ze_result_t sl_ze_make_bindless(ze_image_handle_t image, sl_device *device, const void *chain);

/* As sl_kernel_set_arg, for an argument that takes the handle of an image or a sampler. */
sl_status sl_ze_set_image_arg(sl_kernel *kernel, uint32_t index, size_t size, const void *value);
