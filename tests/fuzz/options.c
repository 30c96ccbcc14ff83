/* Options are refused with a message, or else give clang no word that it could take for a file or for its own option.
 */
#include "compiler/portable/options.h"

#include "target.h"

#include <string.h>

static bool is_harmless(const char *flag) {
    bool has_value = flag[0] == '-' && flag[1] && strchr("DUI", flag[1]) && flag[2];
    return has_value || strncmp(flag, "-cl-", 4) == 0 || strncmp(flag, "-g", 2) == 0 || strcmp(flag, "-w") == 0 ||
           strcmp(flag, "-Werror") == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    for (sl_options_use use = SL_OPTIONS_COMPILE; use <= SL_OPTIONS_LINK; use++) {
        sl_arena arena = {0};
        sl_options options;
        sl_set_message("%s", "");
        sl_status status = sl_parse_options(text, use, &arena, &options);
        REQUIRE(status == SL_OK || (status == SL_INVALID && *sl_message()), sl_message());
        for (uint32_t i = 0; status == SL_OK && i < options.clang_flag_count; i++)
            REQUIRE(is_harmless(options.clang_flags[i]), options.clang_flags[i]);
        sl_arena_release(&arena);
    }
    free(text);
    return 0;
}
