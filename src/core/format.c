#include "core/format.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { MAX_PREFIX = 24 };

/* %[flags][width][.precision][vN][length]letter */
typedef struct {
    const char *start, *end;
    int prefix;          /* The length of all before the vector's size, which means the same in C. */
    unsigned components; /* One for a scalar. */
    unsigned bits;       /* Of an integer. */
    char letter;
} sl_conversion_spec;

/* Gives null for an address that is not that of a string of the module. */
static const char *find_string(const sl_strings *strings, uint64_t address) {
    uint64_t offset = address - strings->address;
    sl_span initial = strings->variables->initial;
    if (offset >= initial.size)
        return offset < strings->variables->size ? "" : NULL;
    const char *text = (const char *)initial.data + offset;
    return memchr(text, '\0', initial.size - offset) ? text : NULL;
}

static sl_conversion_spec parse(const char *start) {
    static const struct {
        const char *text;
        unsigned bits;
    } lengths[] = {{"hh", 8}, {"hl", 32}, {"h", 16}, {"ll", 64}, {"l", 64}, {"z", 64}, {"", 32}};
    char *at = (char *)start + 1;
    at += strspn(at, "-+ #0");
    at += strspn(at, DIGITS);
    if (*at == '.')
        at += 1 + strspn(at + 1, DIGITS);
    sl_conversion_spec spec = {.start = start, .prefix = (int)(at - start), .components = 1};
    if (*at == 'v')
        spec.components = (unsigned)strtoul(at + 1, &at, 10);
    size_t i = 0;
    while (strncmp(at, lengths[i].text, strlen(lengths[i].text)) != 0)
        i++;
    at += strlen(lengths[i].text);
    spec.bits = lengths[i].bits;
    spec.letter = *at;
    spec.end = at + (*at != '\0');
    return spec;
}

static bool fits(const sl_conversion_spec *spec, sl_print_argument argument) {
    return spec->letter && spec->prefix <= MAX_PREFIX && spec->components == argument.components &&
           strchr(argument.is_real ? "aAeEfFgG" : "cdiopsuxX", spec->letter);
}

static void print_value(FILE *out, const sl_strings *strings, const sl_conversion_spec *spec,
                        sl_print_argument argument, uint64_t word) {
    char format[MAX_PREFIX + sizeof "llx"];
    (void)snprintf(format, sizeof format, "%.*s%s%c", spec->prefix, spec->start,
                   strchr("diouxX", spec->letter) ? "ll" : "", spec->letter);
    unsigned spare = (64 - SL_MIN(spec->bits, argument.bits)) % 64;
    double real;
    memcpy(&real, &word, sizeof real);
    const char *text = spec->letter == 's' ? find_string(strings, word) : NULL;
    switch (spec->letter) {
    case 'c': fprintf(out, format, (int)word); break;
    case 'p': fprintf(out, format, (void *)word); break;
    case 's': fprintf(out, format, text ? text : word ? "(not a literal)" : "(null)"); break;
    case 'd':
    case 'i': fprintf(out, format, (long long)(word << spare) >> spare); break;
    default:
        if (argument.is_real)
            fprintf(out, format, real);
        else
            fprintf(out, format, (unsigned long long)(word << spare) >> spare);
    }
}

/* Gives the first word after the argument. */
static const uint64_t *convert(FILE *out, const sl_strings *strings, const sl_conversion_spec *spec,
                               const uint64_t *words, const uint64_t *end) {
    sl_print_argument argument = {0};
    if (words < end)
        memcpy(&argument, words++, sizeof argument);
    bool present = argument.components && argument.components <= end - words;
    if (!present || !fits(spec, argument)) {
        fwrite(spec->start, 1, spec->end - spec->start, out);
        return present ? words + argument.components : end;
    }
    for (unsigned i = 0; i < argument.components; i++) {
        fputs(i ? "," : "", out);
        print_value(out, strings, spec, argument, *words++);
    }
    return words;
}

void sl_format_record(FILE *out, const sl_strings *strings, const uint64_t *words, size_t count) {
    const uint64_t *end = words + count;
    const char *format = find_string(strings, *words++);
    if (!format)
        format = "(the format of printf is not a literal)\n";
    while (*format) {
        if (*format != '%' || format[1] == '%') {
            fputc(*format, out);
            format += *format == '%' ? 2 : 1;
            continue;
        }
        sl_conversion_spec spec = parse(format);
        words = convert(out, strings, &spec, words, end);
        format = spec.end;
    }
}
