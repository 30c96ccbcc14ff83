#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void out_of_memory(void) {
    errx(CLI_FAILED, "out of memory");
}

sl_arena cli_arena = {.exhausted = out_of_memory};

const char *cli_own_path(const char *name) {
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        err(CLI_FAILED, "cannot find this program's own path");
    return cli_format("%s/%s", dirname(dirname(program)), name);
}

const char *cli_library_path(const char *name) {
    return cli_own_path(cli_format("lib/%s", name));
}

const char *cli_variable(const char *name, const char *unset) {
    const char *value = getenv(name);
    return value && *value ? value : unset;
}

typedef struct {
    int key;
    bool given;
} flag_state;

static error_t note_flag(int key, [[maybe_unused]] char *text, struct argp_state *state) {
    flag_state *flag = state->input;
    flag->given |= key == flag->key;
    return key == flag->key ? 0 : ARGP_ERR_UNKNOWN;
}

bool cli_parse_flag(int argc, char **argv, struct argp_option flag, const char *help) {
    const struct argp_option options[] = {flag, {0}};
    flag_state state = {.key = flag.key};
    argp_parse(&(struct argp){options, note_flag, .doc = help}, argc, argv, 0, NULL, &state);
    return state.given;
}

sl_span cli_read_stream(FILE *stream, const char *name) {
    if (!stream)
        err(CLI_FAILED, "%s", name);
    char *data = NULL, block[1 << 16];
    size_t size = 0;
    FILE *copy = open_memstream(&data, &size);
    while (copy && !feof(stream) && !ferror(stream) && !ferror(copy))
        fwrite(block, 1, fread(block, 1, sizeof block, stream), copy);
    if (!copy || !feof(stream) || ferror(copy) || fclose(copy))
        err(CLI_FAILED, "%s", name);
    fclose(stream);
    return (sl_span){data, size};
}

sl_span cli_read_file(const char *path) {
    return cli_read_stream(fopen(path, "rb"), path);
}

void cli_write_file(const char *path, sl_span bytes) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file))
        err(CLI_FAILED, "%s", path);
}

uint64_t cli_parse_count(const char *text, uint64_t low, uint64_t high, const char *what) {
    char *end;
    errno = 0;
    const uint64_t value = strtoull(text, &end, 10);
    if (errno || !isdigit((unsigned char)*text) || *end || value < low || value > high)
        errx(CLI_USAGE, "%s: '%s' is not a whole number from %" PRIu64 " to %" PRIu64, what, text, low, high);
    return value;
}

void cli_parse_sizes(const char *text, uint32_t low, const char *what, uint32_t sizes[3]) {
    char *rest = cli_format("%s", text);
    for (int d = 0; d < 3; d++) {
        const char *size = strsep(&rest, ",x");
        /* Otherwise "1,024" would quietly mean one by twenty-four. */
        if (size && size[0] == '0' && size[1])
            errx(CLI_USAGE, "%s: '%s' has a leading zero; a comma starts the next dimension", what, text);
        sizes[d] = size ? cli_parse_count(size, low, UINT32_MAX, what) : low;
    }
    if (rest)
        errx(CLI_USAGE, "%s: '%s' has more than three dimensions", what, text);
}

const char *cli_format_sizes(const uint32_t sizes[3]) {
    return cli_format("%u,%u,%u", sizes[0], sizes[1], sizes[2]);
}

const char *cli_format_bytes(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < SL_COUNT(units); unit++)
        value /= 1024;
    return cli_format("%.4g %s", value, units[unit]);
}

bool cli_list_has(const char *list, char separator, const char *item) {
    return strstr(cli_format("%c%s%c", separator, list, separator), cli_format("%c%s%c", separator, item, separator));
}
