#include "core/variables.h"

#include "core/wait.h"

#include <inttypes.h>
#include <string.h>

/* The bytes up to the last one that does not start as zero, with pointers that suit a block at `address`. */
static sl_status relocate(sl_list *list, const sl_variables *variables, const void *address, sl_span *out) {
    size_t size = variables->initial.size;
    for (uint32_t i = 0; i < variables->pointer_count; i++)
        size = SL_MAX(size, variables->pointers[i] + sizeof(uint64_t));
    char *bytes;
    SL_TRY(sl_list_alloc(list, size, (void **)&bytes));
    if (variables->initial.size)
        memcpy(bytes, variables->initial.data, variables->initial.size);
    for (uint32_t i = 0; i < variables->pointer_count; i++) {
        uint64_t word;
        memcpy(&word, bytes + variables->pointers[i], sizeof word);
        word += (uintptr_t)address;
        memcpy(bytes + variables->pointers[i], &word, sizeof word);
    }
    *out = (sl_span){bytes, size};
    return SL_OK;
}

static sl_status add_write(sl_list *list, const sl_memory *block, uint64_t offset, sl_span bytes, sl_action *action) {
    sl_copy copy = {{(char *)block->address + offset, bytes.size, bytes.size, block->kind},
                    {(void *)bytes.data, bytes.size, bytes.size, SL_MEMORY_FOREIGN},
                    {bytes.size, 1, 1}};
    return sl_list_command(list, &(sl_command){.kind = SL_COMMAND_COPY, .copy = copy}, action);
}

static sl_status upload(sl_list *list, const sl_variables *variables, const sl_memory *block) {
    sl_span initial;
    SL_TRY(relocate(list, variables, block->address, &initial));
    sl_fill zeros = {block->address, block->size, block->kind, "", 1};
    sl_action action = {0};
    if (!block->untouched) /* A module of a few words may ask for all of the machine's memory. */
        SL_TRY(sl_list_command(list, &(sl_command){.kind = SL_COMMAND_FILL, .fill = zeros}, &action));
    if (initial.size)
        SL_TRY(add_write(list, block, 0, initial, &action));
    SL_TRY(sl_list_add(list, &action, NULL));
    return sl_list_run(list);
}

static sl_status upload_addresses(sl_list *list, const sl_variables *variables, const sl_memory *block,
                                  const uint64_t *addresses) {
    uint64_t *words;
    SL_TRY(sl_list_alloc(list, variables->reference_count * sizeof *words, (void **)&words));
    sl_action action = {0};
    for (uint32_t i = 0; i < variables->reference_count; i++) {
        uint64_t offset = variables->references[i].offset;
        memcpy(&words[i], (const char *)variables->initial.data + offset, sizeof *words);
        words[i] += addresses[i];
        SL_TRY(add_write(list, block, offset, (sl_span){&words[i], sizeof *words}, &action));
    }
    SL_TRY(sl_list_add(list, &action, NULL));
    return sl_list_run(list);
}

sl_status sl_bind_variables(const sl_variables *variables, const sl_memory *block, const uint64_t *addresses) {
    sl_list *list;
    SL_TRY(sl_list_create(NULL, block->device, false, &list));
    sl_status status = upload_addresses(list, variables, block, addresses);
    sl_list_release(list);
    return status;
}

/* Holds the blocks of all modules. A module has no context of its own, and may outlast the one that it was made in. */
static sl_context *_Atomic blocks;
static atomic_bool exposed; /* Until then, no copy can name a variable, and none pays for a search. */

static sl_status make_blocks(void) {
    sl_context *made;
    SL_TRY(sl_context_create(NULL, &made));
    if (!atomic_compare_exchange_strong(&blocks, &(sl_context *){NULL}, made))
        sl_context_destroy(made);
    return SL_OK;
}

sl_status sl_place_variables(sl_device *device, const sl_variables *variables, sl_memory *out) {
    if (variables->size > device->caps.max_allocation_bytes)
        return sl_fail(SL_BUILD_FAILED, "the module's variables take %" PRIu64 " bytes, more than %s can allocate",
                       variables->size, device->caps.name);
    if (!blocks)
        SL_TRY(make_blocks());
    void *address;
    SL_TRY(sl_context_alloc(blocks, device, SL_MEMORY_DEVICE, variables->size, variables->alignment, &address));
    *out = sl_context_find(blocks, address)->memory;
    sl_list *list;
    SL_TRY(sl_list_create(NULL, device, false, &list));
    sl_status status = upload(list, variables, out);
    sl_list_release(list);
    return status;
}

void sl_free_variables(const sl_memory *block) {
    if (block->address)
        (void)sl_context_free(blocks, block->address);
}

void *sl_expose_variable(const sl_memory *block, const sl_symbol *variable) {
    exposed = true;
    return (char *)block->address + variable->address;
}

sl_allocation *sl_find_variables(const void *address) {
    return exposed ? sl_context_find(blocks, address) : NULL;
}
