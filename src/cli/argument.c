#include "cli/argument.h"

#include "cli/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    const cli_argument_request *request;
    const char *label; /* Starts each error. */
    cli_type type;
    size_t count; /* Zero if the user gave none. */
} argument;

typedef SL_LIST(long double) number_list;

#define refuse(arg, ...) errx(CLI_USAGE, "%s: %s", (arg)->label, cli_format(__VA_ARGS__))

static long double number(const argument *arg, const char *text) {
    long double value;
    const char *fault = cli_parse_number(arg->type.scalar, text, &value);
    if (fault)
        refuse(arg, "%s", fault);
    return value;
}

/* For values that could go on for ever. */
static cli_array generated_array(const argument *arg) {
    const size_t usual = arg->request->parameter->kind == SL_ARG_VALUE ? 1 : arg->request->work_items;
    return cli_new_array(arg->type, arg->count ? arg->count : usual);
}

static size_t components(const cli_array *array) {
    return array->count * array->type.lanes;
}

/* For values that end: the number of elements in `size` units, of which each takes `element`. */
static size_t given_count(const argument *arg, size_t size, size_t element, const char *units) {
    if (!size)
        refuse(arg, "there are no %s", units);
    if (size % element)
        refuse(arg, "%zu %s do not make whole elements of %zu", size, units, element);
    if (arg->count && arg->count != size / element)
        refuse(arg, "the count is %zu, but the %s make %zu elements", arg->count, units, size / element);
    return size / element;
}

static cli_array repeated(cli_array array, number_list numbers) {
    for (size_t i = 0; i < components(&array); i++)
        cli_set_component(&array, i, numbers.items[i % numbers.count]);
    return array;
}

static cli_array listed(const argument *arg, number_list numbers) {
    return repeated(cli_new_array(arg->type, given_count(arg, numbers.count, arg->type.lanes, "numbers")), numbers);
}

static number_list split_numbers(const argument *arg, char *text) {
    number_list numbers = {0};
    do
        SL_PUSH(&cli_arena, &numbers, number(arg, strsep(&text, ",")));
    while (text);
    return numbers;
}

static cli_array make_fill(const argument *arg, char *text) {
    return repeated(generated_array(arg), split_numbers(arg, text));
}

static cli_array make_range(const argument *arg, char *text) {
    const long double start = text ? number(arg, strsep(&text, ":")) : 0;
    /* An unsigned range may step down. */
    const long double step = !text ? 1 : *text == '-' ? -number(arg, text + 1) : number(arg, text);
    const cli_array array = generated_array(arg);
    const long double last = start + step * (components(&array) - 1);
    if (!cli_fits(arg->type.scalar, last))
        refuse(arg, "the range ends at %Lg, which does not fit in %s", last, arg->type.scalar->name);
    for (size_t i = 0; i < components(&array); i++)
        cli_set_component(&array, i, start + step * i);
    return array;
}

/* From `low` up to but not including `high`. */
static long double draw(const cli_scalar *scalar, unsigned short state[3], long double low, long double high) {
    for (;;) {
        const uint64_t upper = (uint32_t)jrand48(state), bits = upper << 32 | (uint32_t)jrand48(state);
        const long double exact = low + (high - low) * (bits * 0x1p-64L);
        const long double value = scalar->kind == CLI_REAL ? cli_round(scalar, exact) : floorl(exact);
        if (value < high)
            return value;
    }
}

static cli_array make_random(const argument *arg, char *text) {
    const cli_scalar *scalar = arg->type.scalar;
    long double low = 0, high = 1;
    if (text) {
        low = cli_round(scalar, number(arg, strsep(&text, ":")));
        high = text ? cli_round(scalar, number(arg, text)) : low;
        if (!(low < high) || isinf(high - low))
            refuse(arg, "write random:LOW:HIGH, with finite bounds and LOW below HIGH");
    } else if (scalar->kind != CLI_REAL) {
        low = cli_lowest(scalar);
        high = cli_highest(scalar) + 1;
    }
    /* Small seeds would give small first values, and alike ones. */
    const uint64_t seed = XXH3_64bits_withSeed(&arg->request->index, sizeof arg->request->index, arg->request->seed);
    unsigned short state[3] = {seed, seed >> 16, seed >> 32};
    const cli_array array = generated_array(arg);
    for (size_t i = 0; i < components(&array); i++)
        cli_set_component(&array, i, draw(scalar, state, low, high));
    return array;
}

static cli_array make_raw(const argument *arg, char *path) {
    const sl_span bytes = cli_read_file(path);
    return (cli_array){arg->type, given_count(arg, bytes.size, cli_type_bytes(arg->type), "bytes"), (void *)bytes.data};
}

/* Only white space separates numbers, since a comma in a file may as well be a decimal mark. */
static cli_array make_text(const argument *arg, char *path) {
    const sl_span bytes = cli_read_file(path);
    char *rest = (char *)bytes.data;
    if (strlen(rest) != bytes.size)
        refuse(arg, "%s is not UTF-8 text; raw: takes a binary file", path);
    if (!strncmp(rest, "\xef\xbb\xbf", 3))
        rest += 3;
    number_list numbers = {0};
    for (size_t line = 1; rest; line++) {
        char *words = strsep(&rest, "\n");
        for (const char *word; (word = strsep(&words, " \t\r"));) {
            if (!*word)
                continue;
            long double value;
            const char *fault = cli_parse_number(arg->type.scalar, word, &value);
            if (fault)
                refuse(arg, "%s, line %zu: %s%s", path, line, fault,
                       strpbrk(word, ",;") ? "; use decimal points, and white space between numbers" : "");
            SL_PUSH(&cli_arena, &numbers, value);
        }
    }
    return listed(arg, numbers);
}

static cli_array make_values(const argument *arg, char *text) {
    static const struct {
        const char *name, *needs;
        cli_array (*make)(const argument *arg, char *text);
    } forms[] = {
        {"fill", "VALUE", make_fill}, {"range", NULL, make_range}, {"random", NULL, make_random},
        {"raw", "FILE", make_raw},    {"text", "FILE", make_text},
    };
    const size_t length = strcspn(text, ":");
    for (size_t i = 0; i < SL_COUNT(forms); i++) {
        if (strlen(forms[i].name) != length || strncmp(forms[i].name, text, length))
            continue;
        if (!text[length] && forms[i].needs)
            refuse(arg, "write %s:%s", forms[i].name, forms[i].needs);
        return forms[i].make(arg, text[length] ? text + length + 1 : NULL);
    }
    return listed(arg, split_numbers(arg, text));
}

/* SPIR-V's integers have no sign. */
static bool same_scalar(const cli_scalar *a, const cli_scalar *b) {
    return a->bytes == b->bytes && (a->kind == CLI_REAL) == (b->kind == CLI_REAL);
}

static void check_type(const argument *arg, const cli_array *array) {
    const sl_arg_info *parameter = arg->request->parameter;
    const size_t length = strlen(parameter->type) - (parameter->kind != SL_ARG_VALUE);
    const cli_type wanted = cli_parse_type(cli_format("%.*s", (int)length, parameter->type));
    const bool differs = wanted.scalar && !same_scalar(wanted.scalar, arg->type.scalar);
    if (parameter->kind != SL_ARG_VALUE) {
        /* Only a warning, because a producer guesses at what an untyped pointer points to, and falls back on char. */
        if (differs && wanted.scalar->bytes > 1)
            warnx("warning: %s: the buffer holds %s", arg->label, arg->type.scalar->name);
    } else if (differs || (wanted.scalar && wanted.lanes != arg->type.lanes)) {
        refuse(arg, "'%s' is of another type", arg->request->text);
    } else if (cli_array_bytes(array).size != parameter->size) {
        refuse(arg, "it takes %u bytes, but '%s' has %zu", parameter->size, arg->request->text,
               cli_array_bytes(array).size);
    }
}

cli_array cli_parse_argument(const cli_argument_request *request) {
    const sl_arg_kind kind = request->parameter->kind;
    argument arg = {.request = request,
                    .label =
                        cli_format("argument %u (%s)", request->index, cli_describe_parameter(request->parameter))};
    if (kind == SL_ARG_IMAGE || kind == SL_ARG_SAMPLER)
        refuse(&arg, "images and samplers cannot be given on the command line");
    if (!strcmp(request->text, "null") && (kind == SL_ARG_GLOBAL || kind == SL_ARG_CONSTANT))
        return (cli_array){0};

    char *values = cli_format("%s", request->text), *count = strsep(&values, "=");
    arg.type = cli_parse_type(strsep(&count, ":"));
    if (!arg.type.scalar)
        refuse(&arg, "'%s' does not start with a type, as int=3 and float:64=range do", request->text);
    if (count)
        arg.count = cli_parse_count(count, 1, UINT64_C(1) << 48, arg.label);
    if (kind == SL_ARG_LOCAL && (!count || values))
        refuse(&arg, "local memory takes a count and no values, as in float:256");
    if (kind == SL_ARG_VALUE && !values)
        refuse(&arg, "give its value, as in %s=1", request->text);

    const cli_array array = values ? make_values(&arg, values) : generated_array(&arg);
    check_type(&arg, &array);
    return array;
}
