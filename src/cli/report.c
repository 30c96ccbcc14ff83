#include "cli/report.h"

#include <errno.h>
#include <libgen.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

const char *cli_check_report_path(const char *path, const char *option) {
    if (!*path || (path[0] == '-' && path[1]))
        errx(CLI_USAGE, "%s needs the name of a file, or - for standard output", option);
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        errx(CLI_FAILED, "%s: %s is a folder", option, path);
    if (strcmp(path, "-") && access(exists ? path : cli_format("%s/.", dirname(cli_format("%s", path))), W_OK))
        err(CLI_FAILED, "%s: cannot write %s", option, path);
    return path;
}

FILE *cli_open_report(const char *path) {
    FILE *file = strcmp(path, "-") ? fopen(path, "we") : stdout;
    if (!file)
        err(CLI_FAILED, "cannot write %s", path);
    return file;
}

void cli_close_report(FILE *file, const char *path) {
    if (fflush(file) || ferror(file) || (file != stdout && fclose(file)))
        err(CLI_FAILED, "cannot write %s", path);
}

/* The marks that turn the direction of writing would garble the rest of the line. */
static bool is_printable(wchar_t c) {
    return iswprint((wint_t)c) && !(c >= 0x202a && c <= 0x202e) && !(c >= 0x2066 && c <= 0x2069);
}

const char *cli_printable(const char *text) {
    setlocale(LC_CTYPE, "C.UTF-8");
    char *result = SL_NEW(&cli_arena, char, 4 * strlen(text) + 1), *to = result;
    for (const char *end = text + strlen(text); text < end;) {
        wchar_t c;
        const size_t size = mbrtowc(&c, text, end - text, &(mbstate_t){0});
        if (size <= MB_CUR_MAX && is_printable(c)) {
            to = mempcpy(to, text, size);
            text += size;
        } else {
            to += sprintf(to, "\\x%02x", (unsigned char)*text++);
        }
    }
    return result;
}

char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

const char *cli_demangle(const char *name) {
    char *plain = strncmp(name, "_Z", 2) ? NULL : __cxa_demangle(name, NULL, NULL, NULL);
    if (!plain)
        return name;
    const char *prefix = "typeinfo name for ";
    name = cli_format("%s", plain + (strncmp(plain, prefix, strlen(prefix)) ? 0 : strlen(prefix)));
    free(plain);
    return name;
}

json_t *cli_json_text(const char *text) {
    json_t *string = json_string(text);
    return string ? string : json_string(cli_printable(text));
}

json_t *cli_json_of_child(const cli_child *child) {
    json_t *command = json_array();
    for (char **word = child->command; *word; word++)
        json_array_append_new(command, cli_json_text(*word));
    return json_pack("{s:o, s:i}", "command", command, "exit_status", cli_child_status(child));
}

void cli_write_json(const char *path, const json_t *value) {
    FILE *file = cli_open_report(path);
    if (json_dumpf(value, file, JSON_INDENT(2) | JSON_REAL_PRECISION(9)))
        err(CLI_FAILED, "cannot write %s", path);
    fputc('\n', file);
    cli_close_report(file, path);
}
