#include "core/printing.h"

#include "core/format.h"

#include <locale.h>
#include <stdlib.h>

/* Gives whether an assertion has failed. */
static bool print_records(const sl_print_buffer *buffer, const sl_strings *strings) {
    bool failed = false;
    for (uint64_t at = 0; at < SL_MIN(buffer->used, SL_PRINTF_WORDS);) {
        uint64_t words = buffer->words[at] & ~SL_PRINTF_FATAL;
        if (words < 2 || words > SL_MAX_PRINTF_RECORD_WORDS)
            break; /* The launch was cut off by a fault. */
        bool fatal = buffer->words[at] & SL_PRINTF_FATAL;
        sl_format_record(fatal ? stderr : stdout, strings, &buffer->words[at + 1], words - 1);
        failed |= fatal;
        at += words;
    }
    return failed;
}

void sl_print(const sl_print_buffer *buffer, const sl_module *module) {
    if (!buffer->used)
        return;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
    flockfile(stdout);
    bool failed =
        print_records(buffer, &(sl_strings){&module->program.variables, (uintptr_t)module->variables.address});
    fflush(stdout);
    funlockfile(stdout);
    uselocale(before);
    freelocale(plain);
    if (failed)
        abort(); /* As the program's own assert would on the host. */
}
