#include "base/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct sl_setting {
    const char *name;
    /* Leaves the value alone if the text is bad. */
    bool (*parse)(const struct sl_setting *setting, const char *text);
    uint32_t *value;
    const char *expected; /* For a choice, its words in the order of their values. */
    uint32_t limit;       /* The largest number, or the value of a choice's first word. */
    const char **folder;
} sl_setting;

/* The position of a word among those that `|` separates, or -1. */
static int find_word(const char *words, const char *word, size_t length) {
    for (int index = 0; *words; index++) {
        size_t span = strcspn(words, "|");
        if (span == length && strncasecmp(words, word, length) == 0)
            return index;
        words += span + (words[span] != '\0');
    }
    return -1;
}

static bool parse_choice(const sl_setting *setting, const char *text) {
    int index = find_word(setting->expected, text, strlen(text));
    if (index >= 0)
        *setting->value = setting->limit + (uint32_t)index;
    return index >= 0;
}

static bool parse_folder(const sl_setting *setting, const char *text) {
    if (*text == '/')
        *setting->folder = strdup(text); /* The program may change its environment. */
    return *text == '/';
}

/* Any number of the choices, with commas between them. A setting that has a folder may end with its absolute path. */
static bool parse_mask(const sl_setting *setting, const char *text) {
    uint32_t mask = 0;
    while (*text && !(setting->folder && *text == '/')) {
        size_t length = strcspn(text, ",");
        int index = find_word(setting->expected, text, length);
        if (index < 0)
            return false;
        mask |= 1U << index;
        text += length + (text[length] != '\0');
    }
    *setting->value = mask;
    return !*text || parse_folder(setting, text);
}

static bool parse_number(const sl_setting *setting, const char *text) {
    char *end;
    unsigned long number = strtoul(text, &end, 0);
    if (*end || number == 0 || number > setting->limit)
        return false;
    *setting->value = (uint32_t)number;
    return true;
}

static bool parse_number_or_off(const sl_setting *setting, const char *text) {
    if (strcasecmp(text, "off") != 0)
        return parse_number(setting, text);
    *setting->value = 0;
    return true;
}

static bool parse_shape(const sl_setting *setting, const char *text) {
    char *end;
    unsigned long lanes = strtoul(text, &end, 10);
    unsigned long rows = *end == 'x' ? strtoul(end + 1, &end, 10) : 0;
    uint32_t dimension = *end == 'y' || *end == 'z' ? (uint32_t)(*end++ - 'x') : 0;
    if (*end || !sl_is_power_of_two(lanes) || !sl_is_power_of_two(rows) || SL_MAX(lanes, rows) > setting->limit)
        return false;
    setting->value[0] = (uint32_t)lanes;
    setting->value[1] = (uint32_t)rows;
    setting->value[2] = dimension;
    return true;
}

static sl_setting_values values = {.devices = SL_DEVICES_CPU | SL_DEVICES_CUDA, .cache_mib = 512};

static const sl_setting table[] = {
    {"SEALEVEL_LOG", parse_choice, &values.log, "off|error|info", 0, NULL},
    {"SEALEVEL_DEVICES", parse_mask, &values.devices, "cpu|cuda", 0, NULL},
    {"SEALEVEL_THREADS", parse_number, &values.threads, "a number from 1 to 1024", SL_MAX_THREADS, NULL},
    {"SEALEVEL_CPU_ISA", parse_choice, &values.cpu_isa, "sse2|avx2|avx512", 1, NULL},
    {"SEALEVEL_GANG", parse_shape, values.gang, "LANESxROWS, powers of two up to 256, such as 64x4", 256, NULL},
    {"SEALEVEL_TUNE", parse_choice, &values.tune, "on|off|eager", 0, NULL},
    {"SEALEVEL_CACHE", parse_number_or_off, &values.cache_mib, "off, or a size in MiB", 1 << 20, NULL},
    {"SEALEVEL_ZE_CPU_TYPE", parse_choice, &values.ze_as_cpu, "gpu|cpu", 0, NULL},
    {"SEALEVEL_METRIC_TYPES", parse_choice, &values.metric_types, "auto|standard|intel", 0, NULL},
    {"SEALEVEL_VENDOR_ID", parse_number, &values.vendor_id, "a PCI vendor id, such as 0x8086", UINT16_MAX, NULL},
    {"SEALEVEL_PROFILE", parse_mask, &values.profile, "perf|timeline|metrics", 0, &values.profile_folder},
    {"SEALEVEL_CHECK", parse_folder, NULL, "the absolute path of a folder", 0, &values.check_folder},
};

static bool read_setting(const sl_setting *setting) {
    const char *text = secure_getenv(setting->name);
    return !text || !*text || setting->parse(setting, text);
}

static void read_environment(void) {
    for (const sl_setting *setting = table; setting < table + SL_COUNT(table); setting++)
        if (!read_setting(setting))
            (void)fprintf(stderr, "sealevel: ignoring %s=%s: expected %s\n", setting->name, getenv(setting->name),
                          setting->expected);
    if (secure_getenv("PERF_BUILDID_DIR")) /* Linux perf gives this to the programs that it starts. */
        values.profile |= SL_PROFILE_PERF;
}

sl_status sl_check_setting(const char *name) {
    for (const sl_setting *setting = table; setting < table + SL_COUNT(table); setting++)
        if (strcmp(setting->name, name) == 0)
            return read_setting(setting) ? SL_OK : sl_fail(SL_INVALID, "%s takes %s", name, setting->expected);
    return sl_fail(SL_INVALID, "%s is not a setting", name);
}

const sl_setting_values *sl_settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &values;
}
