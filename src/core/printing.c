#include "core/printing.h"

#include "core/format.h"

#include <locale.h>

typedef struct sl_printout {
    sl_refs refs; /* Only the list ever holds it. */
    sl_memory memory;
    sl_strings strings;
    struct sl_printout *next; /* Of the same action. */
} sl_printout;

static void print_buffer(const sl_printout *printout) {
    sl_print_buffer *buffer = printout->memory.address;
    for (uint64_t at = 0; at < SL_MIN(buffer->used, SL_PRINTF_WORDS);) {
        uint64_t words = buffer->words[at];
        if (words < 2 || words > SL_MAX_PRINTF_RECORD_WORDS)
            break; /* The launch was cut off by a fault. */
        sl_format_record(stdout, &printout->strings, &buffer->words[at + 1], words - 1);
        at += words;
    }
    buffer->used = 0;
}

static void print_all(void *data) {
    for (const sl_printout *printout = data; printout; printout = printout->next) {
        if (!((const sl_print_buffer *)printout->memory.address)->used)
            continue;
        locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
        flockfile(stdout);
        print_buffer(printout);
        fflush(stdout);
        funlockfile(stdout);
        uselocale(before);
        freelocale(plain);
    }
}

static void release(void *object) {
    const sl_memory *memory = &((sl_printout *)object)->memory;
    if (memory->address)
        memory->device->ops->free(memory);
}

sl_status sl_record_printing(sl_list *list, const sl_module *module, sl_action *action, uint64_t *address) {
    sl_printout *printout;
    SL_TRY(sl_list_alloc(list, sizeof *printout, (void **)&printout));
    SL_TRY(sl_list_hold(list, printout, &printout->refs, release));
    sl_memory memory = {list->device, SL_MEMORY_HOST, sizeof(sl_print_buffer), SL_MAX_ALIGNMENT, NULL, {0}};
    SL_TRY(list->device->ops->alloc(&memory));
    ((sl_print_buffer *)memory.address)->used = 0;
    printout->memory = memory;
    printout->strings = (sl_strings){&module->program.variables, (uintptr_t)module->variables.address};
    printout->next = action->finish_data;
    action->finish = print_all;
    action->finish_data = printout;
    *address = (uintptr_t)memory.address;
    return SL_OK;
}
