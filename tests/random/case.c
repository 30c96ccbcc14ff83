#include "random/case.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

static void *map_pages(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        err(1, "mmap");
    return pages;
}

static void unmap_pages(void *pages, size_t bytes) {
    munmap(pages, bytes);
}

const case_memory case_mapped_memory = {map_pages, unmap_pages, true};

static const char *next_word(char **rest) {
    const char *word = strsep(rest, " \n");
    if (!word || !*word)
        errx(1, "a case is cut short");
    return word;
}

static void read_numbers(char **rest, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoull(next_word(rest), NULL, 10);
}

static void parse(char *rest, random_case *out) {
    out->module = next_word(&rest);
    out->name = next_word(&rest);
    read_numbers(&rest, &out->seed, 1);
    read_numbers(&rest, &out->uses_barriers, 1);
    read_numbers(&rest, out->group_size, 3);
    read_numbers(&rest, out->group_count, 3);
    read_numbers(&rest, out->offset, 3);
    read_numbers(&rest, &out->argument_count, 1);
    if (out->argument_count > CASE_MAX_ARGUMENTS)
        errx(1, "%s has too many arguments", out->name);
    for (case_argument *argument = out->arguments; argument < out->arguments + out->argument_count; argument++) {
        *argument = (case_argument){.kind = (case_kind)next_word(&rest)[0]};
        read_numbers(&rest, &argument->element_bytes, 1);
        read_numbers(&rest, &argument->number, 1);
    }
}

static size_t inner_bytes(const case_argument *buffer) {
    return sl_round_up(buffer->number * buffer->element_bytes, CASE_PAGE);
}

static void protect_ends(const case_argument *buffer, int protection) {
    if (mprotect(buffer->pages, CASE_PAGE, protection) != 0 ||
        mprotect(buffer->pages + CASE_PAGE + inner_bytes(buffer), CASE_PAGE, protection) != 0)
        err(1, "mprotect");
}

/* A quarter of the integers are tiny, so that zero divisors and equal neighbours occur. */
static void fill(const case_argument *buffer, uint64_t seed) {
    for (uint64_t i = 0; i < buffer->number; i++) {
        uint64_t bits = XXH3_64bits_withSeed(&i, sizeof i, seed);
        int64_t integer = bits >> 62 ? (int64_t)(bits * 5) : (int64_t)(bits % 8) - 2;
        double wide = (double)(int16_t)bits / 100;
        float narrow = (float)wide;
        const void *real = buffer->element_bytes == sizeof wide ? (void *)&wide : &narrow;
        memcpy((char *)buffer->data + i * buffer->element_bytes, buffer->kind == CASE_REALS ? real : &integer,
               buffer->element_bytes);
    }
}

static void create_buffer(const case_memory *memory, case_argument *buffer, uint64_t seed) {
    size_t bytes = inner_bytes(buffer), slack = bytes - buffer->number * buffer->element_bytes;
    buffer->pages = memory->allocate(bytes + 2 * CASE_PAGE);
    buffer->data = buffer->pages + CASE_PAGE + (seed % 4 ? slack : 0);
    memset(buffer->pages + CASE_PAGE, 0xA5, bytes);
    fill(buffer, seed);
    if (memory->guards)
        protect_ends(buffer, PROT_NONE);
}

static void destroy_buffer(const case_memory *memory, const case_argument *buffer) {
    if (memory->guards)
        protect_ends(buffer, PROT_READ | PROT_WRITE);
    memory->release(buffer->pages, inner_bytes(buffer) + 2 * CASE_PAGE);
}

/* The bits of a NaN are the processor's choice. */
static void settle_nans(const case_argument *buffer) {
    float *narrow = buffer->data;
    double *wide = buffer->data;
    for (uint64_t i = 0; i < buffer->number; i++)
        if (buffer->element_bytes == sizeof *wide ? isnan(wide[i]) : isnan(narrow[i]))
            memset((char *)buffer->data + i * buffer->element_bytes, 0xFF, buffer->element_bytes);
}

static void print_buffer(const case_argument *buffer, bool in_full) {
    if (buffer->kind == CASE_REALS)
        settle_nans(buffer);
    printf(" %" PRIx64, XXH3_64bits(buffer->pages + CASE_PAGE, inner_bytes(buffer)));
    for (uint64_t i = 0; in_full && i < buffer->number; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (char *)buffer->data + i * buffer->element_bytes, buffer->element_bytes);
        printf(",%" PRIx64, bits);
    }
}

static void serve_one(random_case *one, const case_memory *memory, void (*launch)(const random_case *), bool in_full) {
    for (uint64_t i = 0; i < one->argument_count; i++)
        if (one->arguments[i].kind == CASE_INTEGERS || one->arguments[i].kind == CASE_REALS)
            create_buffer(memory, &one->arguments[i], one->seed + i);
        else if (one->arguments[i].kind == CASE_ALIAS && i > 0)
            one->arguments[i].data = one->arguments[i - 1].data;
    launch(one);
    printf("%s", one->name);
    for (const case_argument *buffer = one->arguments; buffer < one->arguments + one->argument_count; buffer++) {
        if (buffer->pages) {
            print_buffer(buffer, in_full);
            destroy_buffer(memory, buffer);
        }
    }
    printf("\n");
    fflush(stdout); /* Whoever reads this tells from the lines so far which case crashed. */
}

void case_serve(const case_memory *memory, void (*launch)(const random_case *), bool in_full) {
    static random_case one;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        parse(line, &one);
        serve_one(&one, memory, launch, in_full);
    }
    free(line);
}
