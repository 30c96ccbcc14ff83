/* Times one kernel, or the runtime's overheads, on the one driver that is visible.
 *
 *   RUNNER cpu|gpu CODE FILE.cl OUT   prints "cold_ms" and "run_ms"; writes the output buffers to OUT.N
 *   RUNNER cpu|gpu CODE --overheads   prints start-up, launch and transfer figures; CODE is increment.cl
 *
 * CODE is the kernel in the form that the API builds. FILE.cl describes the launch. */
#include "launch.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_RUNS = 5, MAX_RUNS = 200, WARM_UPS = 3, WARM_UP_MS = 100, TIMED_MS = 150, ROUNDS = 9 };

static const char *code;
static size_t code_size;

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count) {
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

static void *new_buffer(const void *contents, size_t bytes) {
    void *buffer = api_new_buffer(bytes);
    api_write(buffer, contents, bytes);
    return buffer;
}

static double run_once(void) {
    const double start = now_ms();
    api_launch();
    api_finish();
    return now_ms() - start;
}

static double time_first_result(const launch_plan *plan, void *const *buffers) {
    const double start = now_ms();
    api_build(code, code_size);
    for (unsigned i = 0; i < plan->arg_count; i++)
        if (buffers[i])
            api_set_arg(i, &buffers[i], sizeof buffers[i]);
        else
            api_set_arg(i, &plan->args[i].scalar, sizeof plan->args[i].scalar);
    api_set_range(&plan->range);
    run_once();
    return now_ms() - start;
}

static double time_warm_runs(void) {
    double start = now_ms(), times[MAX_RUNS];
    for (int i = 0; i < WARM_UPS || now_ms() - start < WARM_UP_MS; i++)
        run_once();
    int runs = 0;
    for (start = now_ms(); runs < MIN_RUNS || (runs < MAX_RUNS && now_ms() - start < TIMED_MS); runs++)
        times[runs] = run_once();
    return median(times, runs);
}

/* Restores the outputs' random contents and runs once more, so that the tuned code is what gets checked. */
static void save_outputs(const launch_plan *plan, void *const *buffers, const char *prefix) {
    for (unsigned i = 0; i < plan->arg_count; i++)
        if (plan->args[i].is_output)
            api_write(buffers[i], plan->args[i].data, plan->args[i].bytes);
    run_once();
    for (unsigned i = 0, saved = 0; i < plan->arg_count; i++) {
        const launch_arg *arg = &plan->args[i];
        if (!arg->data || !arg->is_output)
            continue;
        api_read(buffers[i], arg->data, arg->bytes);
        char path[4096];
        snprintf(path, sizeof path, "%s.%u", prefix, saved++);
        FILE *file = fopen(path, "wb");
        if (!file || fwrite(arg->data, 1, arg->bytes, file) != arg->bytes || fclose(file))
            err(1, "%s", path);
    }
}

static void time_kernel(const char *kind, const char *path, const char *prefix) {
    static launch_plan plan;
    read_launch(path, kind, &plan);
    api_open(kind);
    void *buffers[MAX_ARGS] = {0};
    for (unsigned i = 0; i < plan.arg_count; i++)
        if (plan.args[i].data)
            buffers[i] = new_buffer(plan.args[i].data, plan.args[i].bytes);
    printf("cold_ms %f\n", time_first_result(&plan, buffers));
    printf("run_ms %f\n", time_warm_runs());
    save_outputs(&plan, buffers, prefix);
}

enum { BATCH = 1000 };

static double time_launch_us(bool wait_each) {
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now_ms();
        for (int i = 0; i < BATCH; i++) {
            api_launch();
            if (wait_each)
                api_finish();
        }
        api_finish();
        times[round] = (now_ms() - start) * 1e3 / BATCH;
    }
    return median(times, ROUNDS);
}

static void time_launches(void) {
    enum { ITEMS = 256 };
    int32_t counters[ITEMS] = {0};
    api_build(code, code_size);
    void *buffer = new_buffer(counters, sizeof counters);
    api_set_arg(0, &buffer, sizeof buffer);
    api_set_range(&(api_range){.dims = 1, .global = {ITEMS}});
    printf("launch_and_wait_us %f\n", time_launch_us(true));
    printf("launch_in_stream_us %f\n", time_launch_us(false));
    api_read(buffer, counters, sizeof counters);
    for (int i = 0; i < ITEMS; i++)
        if (counters[i] != 2 * ROUNDS * BATCH)
            errx(1, "work-item %d ran %d times, not %d", i, counters[i], 2 * ROUNDS * BATCH);
}

static void time_transfers(void) {
    const launch_arg host = random_buffer("u32", (64 << 20) / 4, 0);
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now_ms();
        void *fresh = new_buffer(host.data, host.bytes);
        api_read(fresh, host.data, host.bytes);
        api_free_buffer(fresh);
        times[round] = now_ms() - start;
    }
    printf("alloc_write_read_64MiB_ms %f\n", median(times, ROUNDS));
    free(host.data);
}

static void time_overheads(const char *kind) {
    const double start = now_ms();
    api_open(kind);
    printf("start_up_ms %f\n", now_ms() - start);
    time_launches();
    time_transfers();
}

int main(int argc, char **argv) {
    const bool overheads = argc == 4 && !strcmp(argv[3], "--overheads");
    if (!overheads && argc != 5)
        errx(2, "usage: cpu|gpu CODE (FILE.cl OUT | --overheads)");
    code = read_file(argv[2], &code_size);
    if (overheads)
        time_overheads(argv[1]);
    else
        time_kernel(argv[1], argv[3], argv[4]);
    printf("device %s\n", api_device_name());
    return 0;
}
