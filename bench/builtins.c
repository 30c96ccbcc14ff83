/* Times the kernels of one program on the one OpenCL driver that is visible. bench/builtin-speed makes its files.
 *
 *   RUNNER cpu|gpu SOURCE BINARY SAMPLES MILLISECONDS < JOBS
 *
 * A job is a line "KERNEL INPUT ITEMS GROUP", where INPUT is a file in the current folder, as is "small". For each that
 * the program has, this prints "KERNEL MICROSECONDS", and appends the start of the kernel's output to SAMPLES. */
#include "opencl.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 8 << 20, SAMPLE_BYTES = 4096, BATCH_US = 500, MIN_BATCHES = 2 };

static void load(void *buffer, const char *path) {
    size_t size;
    char *bytes = read_file(path, &size);
    if (size > BUFFER_BYTES)
        errx(1, "%s is larger than a buffer", path);
    api_write(buffer, bytes, size);
    free(bytes);
}

static double time_batch_us(int launches) {
    const double start = now_ms();
    for (int i = 0; i < launches; i++)
        api_launch();
    api_finish();
    return (now_ms() - start) * 1e3 / launches;
}

/* Launches go in batches, so that the wait for the last counts for little. */
static double best_time_us(double milliseconds) {
    double best = time_batch_us(1);
    const double end = now_ms() + milliseconds;
    for (int i = 0; milliseconds > 0 && (i < MIN_BATCHES || now_ms() < end); i++)
        best = fmin(best, time_batch_us(1 + (int)(BATCH_US / best)));
    return best;
}

static void save_sample(void *output, FILE *samples) {
    char sample[SAMPLE_BYTES] = {0};
    api_write(output, sample, sizeof sample);
    api_launch();
    api_read(output, sample, sizeof sample);
    if (fwrite(sample, sizeof sample, 1, samples) != 1)
        err(1, "writing a sample");
}

int main(int argc, char **argv) {
    if (argc != 6)
        errx(2, "usage: cpu|gpu SOURCE BINARY SAMPLES MILLISECONDS < JOBS");
    FILE *samples = fopen(argv[4], "wb");
    if (!samples)
        err(1, "%s", argv[4]);
    api_open(argv[1]);
    api_build_kept(argv[2], argv[3]);
    void *buffers[] = {api_new_buffer(BUFFER_BYTES), api_new_buffer(BUFFER_BYTES), api_new_buffer(BUFFER_BYTES)};
    load(buffers[2], "small");
    char name[64], input[64], loaded[64] = "", items[64], group[64];
    while (scanf("%63s %63s %63s %63s", name, input, items, group) == 4) {
        if (!api_choose_kernel(name))
            continue;
        if (strcmp(input, loaded) != 0)
            load(buffers[1], memcpy(loaded, input, sizeof input));
        for (unsigned i = 0; i < 3; i++)
            api_set_arg(i, (const void *)&buffers[i], sizeof buffers[i]);
        api_set_range(
            &(api_range){.dims = 1, .global = {strtoul(items, NULL, 10)}, .local = {strtoul(group, NULL, 10)}});
        save_sample(buffers[0], samples);
        printf("%s %f\n", name, best_time_us(strtod(argv[5], NULL)));
    }
    return fclose(samples) != 0;
}
