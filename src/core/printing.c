#include "core/printing.h"

#include "core/format.h"

#include <locale.h>

static void print_records(const sl_print_buffer *buffer, const sl_strings *strings) {
    for (uint64_t at = 0; at < SL_MIN(buffer->used, SL_PRINTF_WORDS);) {
        uint64_t words = buffer->words[at];
        if (words < 2 || words > SL_MAX_PRINTF_RECORD_WORDS)
            break; /* The launch was cut off by a fault. */
        sl_format_record(stdout, strings, &buffer->words[at + 1], words - 1);
        at += words;
    }
}

void sl_print(const sl_print_buffer *buffer, const sl_module *module) {
    if (!buffer->used)
        return;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
    flockfile(stdout);
    print_records(buffer, &(sl_strings){&module->program.variables, (uintptr_t)module->variables.address});
    fflush(stdout);
    funlockfile(stdout);
    uselocale(before);
    freelocale(plain);
}
