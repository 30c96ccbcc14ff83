/* Times one kernel, or the runtime's overheads, on the one driver that is visible.
 *
 *   RUNNER cpu|gpu CODE FILE.cl OUT           times launches, and writes the output buffers to OUT.N
 *   RUNNER cpu|gpu CODE FILE.cl --first       times the way to the first result, and gives the peak memory
 *   RUNNER cpu|gpu CODE FILE.cl --overheads   times start-up, launches and transfers; the kernel is increment.cl
 *
 * CODE is the kernel as SPIR-V, or as OpenCL C if the API takes that. FILE.cl describes the launch. */
#include "launch.h"

#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The warm-up is long enough for a driver to recompile a hot kernel in the background. */
enum { MIN_RUNS = 5, MAX_RUNS = 200, WARM_UPS = 3, WARM_UP_MS = 300, TIMED_MS = 150, ROUNDS = 9 };

static const char *code;
static size_t code_size;
static launch_plan plan;
static void *buffers[MAX_ARGS];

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

static void open_with_buffers(const char *kind) {
    api_open(kind);
    for (unsigned i = 0; i < plan.arg_count; i++)
        if (plan.args[i].data)
            buffers[i] = new_buffer(plan.args[i].data, plan.args[i].bytes);
}

static void close_with_buffers(void) {
    for (unsigned i = 0; i < plan.arg_count; i++)
        if (buffers[i])
            api_free_buffer(buffers[i]);
    api_close();
}

static void build_kernel(void) {
    api_build(code, code_size, plan.options);
    for (unsigned i = 0; i < plan.arg_count; i++) {
        const launch_arg *arg = &plan.args[i];
        if (arg->data)
            api_set_arg(i, (const void *)&buffers[i], sizeof buffers[i]);
        else
            api_set_arg(i, arg->is_local ? NULL : &arg->scalar, arg->bytes);
    }
    api_set_range(&plan.range);
}

static void read_outputs(void) {
    for (unsigned i = 0; i < plan.arg_count; i++)
        if (plan.args[i].is_output)
            api_read(buffers[i], plan.args[i].data, plan.args[i].bytes);
}

/* getrusage would count the process that started this one, because its peak survives an exec. */
static double peak_mib_of(long process) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/status", process);
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    double kib = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (!strncmp(line, "VmHWM:", 6))
            kib = strtod(line + 6, NULL);
    fclose(file);
    return kib / 1024;
}

/* With that of the processes that the driver has started and that still run, such as its compiler. */
static double peak_mib(void) {
    double mib = peak_mib_of(getpid());
    glob_t lists;
    if (glob("/proc/self/task/*/children", 0, NULL, &lists))
        errx(1, "the kernel does not list a process's children");
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        FILE *file = fopen(lists.gl_pathv[i], "r");
        for (char word[32]; file && fscanf(file, "%31s", word) == 1;)
            mib += peak_mib_of(strtol(word, NULL, 10));
        if (file)
            fclose(file);
    }
    globfree(&lists);
    return mib;
}

/* Making and checking data takes longer than a GPU's work, so several runners may do that while one has the card. */
static int wait_for_turn(void) {
    char *program = realpath("/proc/self/exe", NULL);
    const int folder = program ? open(dirname(program), O_RDONLY | O_CLOEXEC) : -1;
    if (folder < 0 || flock(folder, LOCK_EX))
        err(1, "locking the runners' folder");
    free(program);
    return folder;
}

static void time_first_result(const char *kind) {
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* So that a driver's detached processes stay in sight. */
    const int turn = wait_for_turn();
    const double start = now_ms();
    open_with_buffers(kind);
    const double opened = now_ms();
    build_kernel();
    const double launch_ms = run_once();
    const double launched = now_ms();
    read_outputs();
    const double end = now_ms();
    printf("cold_ms %f\nwhole_ms %f\npeak_MiB %f\n", launched - opened, end - start, peak_mib());
    printf("launch_ms %f\n", launch_ms);
    close(turn);
    close_with_buffers();
}

static void time_warm_runs(void) {
    run_once();
    double start = now_ms(), times[MAX_RUNS];
    for (int i = 0; i < WARM_UPS || now_ms() - start < WARM_UP_MS; i++)
        run_once();
    int runs = 0;
    for (start = now_ms(); runs < MIN_RUNS || (runs < MAX_RUNS && now_ms() - start < TIMED_MS); runs++)
        times[runs] = run_once();
    const double mean = (now_ms() - start) / runs;
    printf("run_ms %f\nmean_ms %f\n", median(times, runs), mean);
}

/* Restores the outputs' random contents and runs once more, so that the tuned code is what gets checked. */
static void rerun_for_outputs(void) {
    for (unsigned i = 0; i < plan.arg_count; i++)
        if (plan.args[i].is_output)
            api_write(buffers[i], plan.args[i].data, plan.args[i].bytes);
    run_once();
    read_outputs();
}

static void save_outputs(const char *prefix) {
    for (unsigned i = 0, saved = 0; i < plan.arg_count; i++) {
        const launch_arg *arg = &plan.args[i];
        if (!arg->is_output)
            continue;
        char path[4096];
        snprintf(path, sizeof path, "%s.%u", prefix, saved++);
        FILE *file = fopen(path, "wb");
        if (!file || fwrite(arg->data, 1, arg->bytes, file) != arg->bytes || fclose(file))
            err(1, "%s", path);
    }
}

static void time_kernel(const char *kind, const char *prefix) {
    const int turn = wait_for_turn();
    open_with_buffers(kind);
    build_kernel();
    time_warm_runs();
    rerun_for_outputs();
    close(turn);
    save_outputs(prefix);
    close_with_buffers();
}

enum { BATCH = 1000 };

static void launch_and_wait(void) {
    for (int i = 0; i < BATCH; i++) {
        api_launch();
        api_finish();
    }
}

static void launch_in_stream(void) {
    for (int i = 0; i < BATCH; i++)
        api_launch();
}

static void write_and_read(void) {
    for (int i = 0; i < BATCH; i++) {
        api_write(buffers[0], plan.args[0].data, plan.args[0].bytes);
        api_read(buffers[0], plan.args[0].data, plan.args[0].bytes);
    }
}

/* For one of a batch. */
static double time_us(void (*run_batch)(void)) {
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now_ms();
        run_batch();
        api_finish();
        times[round] = (now_ms() - start) * 1e3 / BATCH;
    }
    return median(times, ROUNDS);
}

static void time_launches(void) {
    const launch_arg *arg = &plan.args[0];
    const uint32_t *counters = arg->data;
    if (plan.arg_count != 1 || !arg->is_output)
        errx(1, "--overheads needs the launch of increment.cl");
    buffers[0] = new_buffer(counters, arg->bytes);
    build_kernel();
    printf("launch_and_wait_us %f\n", time_us(launch_and_wait));
    printf("launch_in_stream_us %f\n", time_us(launch_in_stream));
    api_record(BATCH);
    printf("launch_replayed_us %f\n", time_us(api_replay));
    read_outputs();
    for (size_t i = 0; i < arg->bytes / sizeof *counters; i++)
        if (counters[i] != 3 * ROUNDS * BATCH)
            errx(1, "work-item %zu ran %u times, not %d", i, counters[i], 3 * ROUNDS * BATCH);
    printf("small_transfers_us %f\n", time_us(write_and_read));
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
    printf("transfers_ms %f\n", median(times, ROUNDS));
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
    if (argc != 5)
        errx(2, "usage: cpu|gpu CODE FILE.cl (OUT | --first | --overheads)");
    code = read_file(argv[2], &code_size);
    read_launch(argv[3], argv[1], &plan);
    if (!strcmp(argv[4], "--overheads"))
        time_overheads(argv[1]);
    else if (!strcmp(argv[4], "--first"))
        time_first_result(argv[1]);
    else
        time_kernel(argv[1], argv[4]);
    printf("device %s\n", api_device_name());
    return 0;
}
