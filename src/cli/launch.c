#include "cli/launch.h"

#include "compiler/portable/stored.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    const cli_launch *launch;
    ze_context_handle_t context;
    ze_command_queue_handle_t queue;
    ze_command_list_handle_t upload, compute, download;
    ze_module_handle_t module;
    ze_kernel_handle_t kernel;
    SL_LIST(void *) buffers;
    cli_outcome outcome;
} session;

static double now_ms(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e3 + (double)t.tv_nsec * 1e-6;
}

static ze_command_list_handle_t new_list(const session *s) {
    const ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t list;
    CLI_ZE(zeCommandListCreate, s->context, s->launch->device, &desc, &list);
    return list;
}

static void open_queue(session *s) {
    CLI_ZE(zeContextCreate, cli_ze.driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &s->context);
    const ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    CLI_ZE(zeCommandQueueCreate, s->context, s->launch->device, &desc, &s->queue);
    s->upload = new_list(s);
    s->compute = new_list(s);
    s->download = new_list(s);
}

static const char *log_text(ze_module_build_log_handle_t log) {
    size_t size = 0;
    CLI_ZE(zeModuleBuildLogGetString, log, &size, NULL);
    char *text = SL_NEW(&cli_arena, char, size + 1);
    CLI_ZE(zeModuleBuildLogGetString, log, &size, text);
    return text;
}

static void build(session *s) {
    const cli_kernel *kernel = s->launch->kernel;
    sl_span binary;
    if (sl_store_binary(&(sl_stored){SL_BUILD_EXECUTABLE, kernel->options, kernel->source}, &cli_arena, &binary) !=
        SL_OK)
        errx(CLI_FAILED, "%s", sl_message());
    const ze_module_desc_t desc = {
        .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
        .format = ZE_MODULE_FORMAT_NATIVE,
        .inputSize = binary.size,
        .pInputModule = binary.data,
    };
    ze_module_build_log_handle_t log = NULL;
    const ze_result_t result = cli_ze.zeModuleCreate(s->context, s->launch->device, &desc, &s->module, &log);
    if (result != ZE_RESULT_SUCCESS && log)
        errx(CLI_FAILED, "%s: %s", kernel->path, log_text(log));
    cli_ze_check(result, "zeModuleCreate");
    const ze_kernel_desc_t kernel_desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = kernel->info->name};
    CLI_ZE(zeKernelCreate, s->module, &kernel_desc, &s->kernel);
}

/* Gives device memory, and records the copies to and from it. */
static void *new_buffer(session *s, uint32_t index) {
    const cli_array *array = &s->launch->arguments[index];
    const sl_span bytes = cli_array_bytes(array);
    const ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *buffer;
    CLI_ZE(zeMemAllocDevice, s->context, &desc, bytes.size, SL_MAX_ALIGNMENT, s->launch->device, &buffer);
    SL_PUSH(&cli_arena, &s->buffers, buffer);
    s->outcome.buffers[index] = cli_new_array(array->type, array->count);
    CLI_ZE(zeCommandListAppendMemoryCopy, s->upload, buffer, bytes.data, bytes.size, NULL, 0, NULL);
    CLI_ZE(zeCommandListAppendMemoryCopy, s->download, s->outcome.buffers[index].data, buffer, bytes.size, NULL, 0,
           NULL);
    return buffer;
}

static void set_arguments(session *s) {
    const sl_kernel_info *info = s->launch->kernel->info;
    s->outcome.buffers = SL_NEW(&cli_arena, cli_array, info->arg_count);
    for (uint32_t i = 0; i < info->arg_count; i++) {
        const cli_array *array = &s->launch->arguments[i];
        const sl_arg_kind kind = info->args[i].kind;
        if (kind == SL_ARG_VALUE || kind == SL_ARG_LOCAL) {
            const sl_span bytes = cli_array_bytes(array);
            CLI_ZE(zeKernelSetArgumentValue, s->kernel, i, bytes.size, kind == SL_ARG_VALUE ? bytes.data : NULL);
        } else {
            void *buffer = array->count ? new_buffer(s, i) : NULL;
            CLI_ZE(zeKernelSetArgumentValue, s->kernel, i, sizeof buffer, &buffer);
        }
    }
}

static void record_launch(session *s) {
    const uint32_t *global = s->launch->global_size, *offset = s->launch->offset;
    uint32_t *group = memcpy(s->outcome.group_size, s->launch->kernel->group_size, sizeof s->outcome.group_size);
    if (!group[0])
        CLI_ZE(zeKernelSuggestGroupSize, s->kernel, global[0], global[1], global[2], &group[0], &group[1], &group[2]);
    for (int d = 0; d < 3; d++)
        if (!group[d] || global[d] % group[d])
            errx(CLI_USAGE, "groups of %s do not divide the global size %s", cli_format_sizes(group),
                 cli_format_sizes(global));
    CLI_ZE(zeKernelSetGroupSize, s->kernel, group[0], group[1], group[2]);
    CLI_ZE(zeKernelSetGlobalOffsetExp, s->kernel, offset[0], offset[1], offset[2]);
    const ze_group_count_t groups = {global[0] / group[0], global[1] / group[1], global[2] / group[2]};
    CLI_ZE(zeCommandListAppendLaunchKernel, s->compute, s->kernel, &groups, NULL, 0, NULL);
    CLI_ZE(zeCommandListClose, s->compute);
}

static double execute(const session *s, ze_command_list_handle_t list) {
    const double start = now_ms();
    CLI_ZE(zeCommandQueueExecuteCommandLists, s->queue, 1, &list, NULL);
    CLI_ZE(zeCommandQueueSynchronize, s->queue, UINT64_MAX);
    return now_ms() - start;
}

/* A kernel on the CPU runs in this process, so its stray access is this process's fault. */
static void report_fault([[maybe_unused]] int number) {
    static const char text[] = "sealevel: memory fault while the kernel ran; is a buffer too short for the launch?\n";
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(CLI_FAILED);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void run_launches(session *s) {
    const uint32_t repeats = s->launch->repeats;
    double *times = SL_NEW(&cli_arena, double, repeats);
    CLI_ZE(zeCommandListClose, s->upload);
    CLI_ZE(zeCommandListClose, s->download);
    signal(SIGSEGV, report_fault);
    for (uint32_t i = 0; i < repeats; i++) {
        execute(s, s->upload);
        times[i] = execute(s, s->compute);
    }
    signal(SIGSEGV, SIG_DFL);
    execute(s, s->download);
    qsort(times, repeats, sizeof *times, by_value);
    s->outcome.median_ms = times[repeats / 2];
}

/* `sealevel check` would report them. */
static void give_all_back(const session *s) {
    CLI_ZE(zeCommandListDestroy, s->upload);
    CLI_ZE(zeCommandListDestroy, s->compute);
    CLI_ZE(zeCommandListDestroy, s->download);
    for (uint32_t i = 0; i < s->buffers.count; i++)
        CLI_ZE(zeMemFree, s->context, s->buffers.items[i]);
    CLI_ZE(zeKernelDestroy, s->kernel);
    CLI_ZE(zeModuleDestroy, s->module);
    CLI_ZE(zeCommandQueueDestroy, s->queue);
    CLI_ZE(zeContextDestroy, s->context);
}

cli_outcome cli_launch_kernel(const cli_launch *launch) {
    session s = {.launch = launch};
    open_queue(&s);
    const double start = now_ms();
    build(&s);
    set_arguments(&s);
    record_launch(&s);
    s.outcome.build_ms = now_ms() - start;
    run_launches(&s);
    give_all_back(&s);
    return s.outcome;
}
