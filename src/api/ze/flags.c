#include "api/ze/flags.h"

#include <stdlib.h>
#include <string.h>

/* Gives null after the last word. A quote that is left open runs to the end. */
static const char *next_word(const char **flags, char **room) {
    *flags += strspn(*flags, " \t\n\v\f\r");
    const char *word = *room;
    if (!**flags)
        return NULL;
    (void)sl_take_word(flags, room);
    ++*room;
    return word;
}

const char *sl_ze_translate_flags(const char *flags, char *room) {
    static const char *const forms[3][2] = {
        {"", "-cl-fp32-correctly-rounded-divide-sqrt"},
        {"-cl-opt-disable", "-cl-opt-disable -cl-fp32-correctly-rounded-divide-sqrt"},
        {"-g -cl-opt-disable", "-g -cl-opt-disable -cl-fp32-correctly-rounded-divide-sqrt"}};
    bool disabled = false, exact = false, debug = false;
    const char *level = NULL;
    for (const char *word; (word = next_word(&flags, &room));) {
        const char *name = strncmp(word, "-ze-", 4) == 0 || strncmp(word, "-cl-", 4) == 0 ? word + 4 : "";
        disabled |= strcmp(name, "opt-disable") == 0;
        debug |= strcmp(word, "-g") == 0;
        exact |= strcmp(name, "fp32-correctly-rounded-divide-sqrt") == 0;
        if (strcmp(name, "opt-level") == 0)
            level = next_word(&flags, &room);
        else if (strncmp(name, "opt-level=", strlen("opt-level=")) == 0)
            level = name + strlen("opt-level=");
    }
    disabled |= level && strcmp(level + (*level == 'O'), "0") == 0;
    return forms[disabled ? 1 + debug : 0][exact];
}

zet_profile_flags_t sl_ze_profile_flags(const char *flags) {
    static const char name[] = "-zet-profile-flags ";
    const char *option = flags ? strstr(flags, name) : NULL;
    return option ? strtoul(option + strlen(name), NULL, 16) &
                        (ZET_PROFILE_FLAG_REGISTER_REALLOCATION | ZET_PROFILE_FLAG_FREE_REGISTER_INFO)
                  : 0;
}
