#include "launch.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t random32(void) {
    static uint64_t state = 0x9e3779b97f4a7c15u;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

static size_t bytes_of(const char *type) {
    static const char *const types[] = {"f32", "f64", "u32", "u16", "u8"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (!strcmp(type, types[i]))
            return strtoul(type + 1, NULL, 10) / 8;
    errx(1, "'%s' is not a buffer type", type);
}

launch_arg random_buffer(const char *type, size_t count, uint32_t bound) {
    const size_t size = bytes_of(type);
    void *data = count ? calloc(count, size) : NULL;
    if (!data)
        errx(1, "cannot make a buffer of %zu values of %s", count, type);
    for (size_t i = 0; i < count; i++) {
        const uint32_t r = bound && type[0] == 'u' ? random32() % bound : random32();
        if (type[0] == 'f' && size == 4)
            ((float *)data)[i] = (float)(r >> 8) * 0x1p-24f;
        else if (type[0] == 'f')
            ((double *)data)[i] = r * 0x1p-32;
        else if (size == 4)
            ((uint32_t *)data)[i] = r;
        else if (size == 2)
            ((uint16_t *)data)[i] = (uint16_t)r;
        else
            ((uint8_t *)data)[i] = (uint8_t)r;
    }
    return (launch_arg){.data = data, .bytes = count * size};
}

/* Evaluates a size such as "N*N/256" from left to right. */
static size_t size_of(const launch_plan *plan, const char *size) {
    size_t value = 1;
    const char *text = size;
    for (char op = '*'; op;) {
        char *end = (char *)text + 1;
        const size_t term = *text == 'N' ? plan->problem_size : strtoull(text, &end, 10);
        if (end == text || !strchr("*/+", op) || (op == '/' && !term))
            errx(1, "'%s' is not a size", size);
        value = op == '*' ? value * term : op == '/' ? value / term : value + term;
        op = *end;
        text = end + 1;
    }
    return value;
}

typedef char word[32];

static launch_arg read_arg(const launch_plan *plan, word words[4]) {
    if (!strcmp(words[0], "int"))
        return (launch_arg){.scalar.i = (int32_t)size_of(plan, words[1]), .bytes = sizeof(int32_t)};
    if (!strcmp(words[0], "float"))
        return (launch_arg){.scalar.f = strtof(words[1], NULL), .bytes = sizeof(float)};
    if (!strcmp(words[0], "double"))
        return (launch_arg){.scalar.d = strtod(words[1], NULL), .bytes = sizeof(double)};
    if (!strcmp(words[0], "scratch"))
        return (launch_arg){.is_local = true, .bytes = size_of(plan, words[1])};
    if (strcmp(words[0], "in") && strcmp(words[0], "out"))
        errx(1, "'//! %s' is not a known line", words[0]);
    launch_arg arg = random_buffer(words[1], size_of(plan, words[2]), words[3][0] ? size_of(plan, words[3]) : 0);
    arg.is_output = !strcmp(words[0], "out");
    return arg;
}

static void read_line(launch_plan *plan, const char *kind, const char *line) {
    word words[4] = {{0}};
    const int count = sscanf(line, "//! %31s %31s %31s %31s", words[0], words[1], words[2], words[3]);
    if (count < 2 || !strcmp(words[0], "tolerance"))
        return;
    if (!strcmp(words[0], "options")) {
        sscanf(line, "//! options %127[^\n]", plan->options);
    } else if (!strcmp(words[0], "size")) {
        plan->problem_size = size_of(plan, words[strcmp(kind, "gpu") ? 1 : 2]);
    } else if (!strcmp(words[0], "global") || !strcmp(words[0], "local")) {
        size_t *sizes = words[0][0] == 'g' ? plan->range.global : plan->range.local;
        plan->range.dims = count - 1;
        for (int d = 1; d < count; d++)
            sizes[d - 1] = size_of(plan, words[d]);
    } else if (plan->arg_count < MAX_ARGS) {
        plan->args[plan->arg_count++] = read_arg(plan, words);
    } else {
        errx(1, "a kernel may have at most %d arguments", MAX_ARGS);
    }
}

void read_launch(const char *path, const char *kind, launch_plan *plan) {
    FILE *file = fopen(path, "r");
    if (!file)
        err(1, "%s", path);
    *plan = (launch_plan){0};
    for (char line[256]; fgets(line, sizeof line, file);)
        read_line(plan, kind, line);
    fclose(file);
}
