/* Copies to, from and between images. They move bytes, and convert nothing. */
#include "api/ze/append.h"
#include "api/ze/image.h"
#include "core/transfer.h"

#include <string.h>

/* Null stands for the whole image. Clients give any origin, and a size of zero, for an axis that the image lacks. */
static sl_status find_region(const sl_image *image, const ze_image_region_t *given, sl_region *out) {
    *out = sl_whole_image(image);
    if (given)
        *out =
            (sl_region){{given->originX, given->originY, given->originZ}, {given->width, given->height, given->depth}};
    for (unsigned d = sl_axes(image->mode); d < 3; d++) {
        out->origin[d] = 0;
        out->size[d] = SL_MAX(out->size[d], 1);
    }
    return sl_check_region(image, out);
}

static sl_status record_between(sl_append *append, const sl_image *to, const sl_image *from,
                                const ze_image_region_t *to_region, const ze_image_region_t *from_region) {
    sl_region target, source;
    SL_TRY(find_region(to, to_region, &target));
    SL_TRY(find_region(from, from_region, &source));
    if (sl_pixel_bytes(to->mode) != sl_pixel_bytes(from->mode))
        return sl_fail(SL_INVALID, "the pixels of the two images differ in size");
    if (memcmp(target.size, source.size, sizeof target.size) != 0)
        return sl_fail(SL_INVALID, "the two regions of a copy differ in size");
    sl_copy copy = sl_image_copy(from, &source, sl_image_place(to, &target), true);
    return sl_record_copy(append->core, copy, append->core->context, &append->action);
}

ze_result_t sl_zeCommandListAppendImageCopyRegion(ze_command_list_handle_t list, ze_image_handle_t to,
                                                  ze_image_handle_t from, const ze_image_region_t *to_region,
                                                  const ze_image_region_t *from_region, ze_event_handle_t signal,
                                                  uint32_t wait_count, ze_event_handle_t *waits) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, record_between(&append, &to->core, &from->core, to_region, from_region));
}

ze_result_t sl_zeCommandListAppendImageCopy(ze_command_list_handle_t list, ze_image_handle_t to, ze_image_handle_t from,
                                            ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits) {
    return sl_zeCommandListAppendImageCopyRegion(list, to, from, NULL, NULL, signal, wait_count, waits);
}

static sl_status record_memory(sl_append *append, const sl_image *image, const ze_image_region_t *given,
                               sl_place memory, bool to_memory) {
    sl_region region;
    SL_TRY(find_region(image, given, &region));
    sl_copy copy = sl_image_copy(image, &region, memory, to_memory);
    return sl_record_copy(append->core, copy, append->core->context, &append->action);
}

ze_result_t sl_zeCommandListAppendImageCopyToMemoryExt(ze_command_list_handle_t list, void *to, ze_image_handle_t from,
                                                       const ze_image_region_t *region, uint32_t row_pitch,
                                                       uint32_t slice_pitch, ze_event_handle_t signal,
                                                       uint32_t wait_count, ze_event_handle_t *waits) {
    sl_place memory = {to, row_pitch, .slice_pitch = slice_pitch};
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, record_memory(&append, &from->core, region, memory, true));
}

ze_result_t sl_zeCommandListAppendImageCopyFromMemoryExt(ze_command_list_handle_t list, ze_image_handle_t to,
                                                         const void *from, const ze_image_region_t *region,
                                                         uint32_t row_pitch, uint32_t slice_pitch,
                                                         ze_event_handle_t signal, uint32_t wait_count,
                                                         ze_event_handle_t *waits) {
    sl_place memory = {(void *)from, row_pitch, .slice_pitch = slice_pitch};
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, record_memory(&append, &to->core, region, memory, false));
}

ze_result_t sl_zeCommandListAppendImageCopyToMemory(ze_command_list_handle_t list, void *to, ze_image_handle_t from,
                                                    const ze_image_region_t *region, ze_event_handle_t signal,
                                                    uint32_t wait_count, ze_event_handle_t *waits) {
    return sl_zeCommandListAppendImageCopyToMemoryExt(list, to, from, region, 0, 0, signal, wait_count, waits);
}

ze_result_t sl_zeCommandListAppendImageCopyFromMemory(ze_command_list_handle_t list, ze_image_handle_t to,
                                                      const void *from, const ze_image_region_t *region,
                                                      ze_event_handle_t signal, uint32_t wait_count,
                                                      ze_event_handle_t *waits) {
    return sl_zeCommandListAppendImageCopyFromMemoryExt(list, to, from, region, 0, 0, signal, wait_count, waits);
}
