#include "cli/kernel.h"

#include "base/settings.h"
#include "compiler/portable/clang.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_STD = 0x200, OPTION_UNOPTIMIZED, OPTION_DEBUG, OPTION_EXACT };

static const struct argp_option options[] = {
    {"kernel", 'k', "NAME", .doc = "The kernel, if the file has several"},
    {"local", 'l', "X[,Y[,Z]]", .doc = "Work-items in a group"},
    {"unoptimized", OPTION_UNOPTIMIZED, .doc = "Run only the passes that code generation needs"},
    {"debug", OPTION_DEBUG, .doc = "Build for stepping in gdb"},
    {"exact-divide-sqrt", OPTION_EXACT, .doc = "Round float division and square root correctly"},
    {.doc = "For a file of OpenCL C:", .group = 1},
    {"define", 'D', "NAME[=VALUE]", .doc = "Define a macro"},
    {"include", 'I', "FOLDER", .doc = "Look for headers there too"},
    {"std", OPTION_STD, "VERSION", .doc = "CL1.2, CL2.0 or CL3.0 (the default)"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state) {
    cli_kernel *kernel = state->input;
    switch (key) {
    case 'k': kernel->name = text; break;
    case 'l': cli_parse_sizes(text, 1, "--local", kernel->group_size); break;
    case OPTION_UNOPTIMIZED: kernel->options.unoptimized = true; break;
    case OPTION_DEBUG: kernel->options.unoptimized = kernel->options.steppable = true; break;
    case OPTION_EXACT: kernel->options.exact_divide_sqrt = true; break;
    case 'D':
    case 'I':
        SL_PUSH(&cli_arena, &kernel->clang_flags, cli_format("-%c", key));
        SL_PUSH(&cli_arena, &kernel->clang_flags, text);
        break;
    case OPTION_STD: SL_PUSH(&cli_arena, &kernel->clang_flags, cli_format("-cl-std=%s", text)); break;
    case ARGP_KEY_ARG:
        if (kernel->path)
            return ARGP_ERR_UNKNOWN;
        kernel->path = text;
        break;
    case ARGP_KEY_NO_ARGS:
        if (!kernel->path)
            argp_error(state, "name a .spv or .cl file");
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {.options = options, .parser = parse_option};
const struct argp_child cli_kernel_options[] = {{.argp = &parser}, {0}};

const char *cli_describe_parameter(const sl_arg_info *parameter) {
    static const char *const spaces[] = {
        [SL_ARG_VALUE] = "",       [SL_ARG_GLOBAL] = "global ", [SL_ARG_CONSTANT] = "constant ",
        [SL_ARG_LOCAL] = "local ", [SL_ARG_IMAGE] = "",         [SL_ARG_SAMPLER] = ""};
    return cli_format("%s%s%s%s", spaces[parameter->kind], parameter->type, *parameter->name ? " " : "",
                      parameter->name);
}

const char *cli_describe_kernel(const sl_kernel_info *kernel) {
    const char *list = "";
    for (uint32_t i = 0; i < kernel->arg_count; i++)
        list = cli_format("%s%s%s", list, i ? ", " : "", cli_describe_parameter(&kernel->args[i]));
    return cli_format("%s(%s)", kernel->name, list);
}

static const sl_compiler *open_compiler(void) {
    void *library = dlopen(cli_library_path("libsealevel-compiler.so"), RTLD_NOW);
    const sl_compiler *compiler = library ? dlsym(library, "sealevel_compiler") : NULL;
    if (!compiler)
        errx(CLI_FAILED, "cannot load the compiler: %s", dlerror());
    return compiler;
}

static void compile_text(cli_kernel *kernel) {
    if (access(kernel->path, R_OK))
        err(CLI_FAILED, "%s", kernel->path);
    /* Clang then names the file in its messages, and looks for headers beside it. */
    const char *text = cli_format("#include \"%s\"\n", kernel->path);
    const char *standard = "-cl-std=CL3.0";
    cli_words flags = {0};
    SL_PUSH(&cli_arena, &flags, standard);
    for (uint32_t i = 0; i < kernel->clang_flags.count; i++)
        SL_PUSH(&cli_arena, &flags, kernel->clang_flags.items[i]);
    const sl_options options = {.debug_info = kernel->options.steppable || sl_settings()->check_folder,
                                .clang_flags = flags.items,
                                .clang_flag_count = flags.count};
    sl_clang_output *output = SL_NEW(&cli_arena, sl_clang_output, 1);
    const sl_status status = sl_run_clang(&(sl_text){.text = {text, strlen(text)}}, &options, &cli_arena, output);
    const char *preamble = "In file included from <stdin>:1:\n";
    fputs(output->log + (strncmp(output->log, preamble, strlen(preamble)) ? 0 : strlen(preamble)), stderr);
    if (status != SL_OK)
        errx(CLI_FAILED, "%s: %s", kernel->path, sl_message());
    kernel->source = (sl_source){.objects = &output->bitcode, .object_count = 1};
}

static void read_source(cli_kernel *kernel) {
    const char *extension = strrchr(kernel->path, '.');
    if (extension && !strcasecmp(extension, ".cl"))
        compile_text(kernel);
    else if (kernel->clang_flags.count)
        errx(CLI_USAGE, "-D, -I and --std need a file of OpenCL C, whose name ends in .cl");
    else
        kernel->source.spirv = cli_read_file(kernel->path);
}

static const sl_kernel_info *choose_kernel(const cli_kernel *kernel) {
    const sl_program *program = &kernel->program;
    if (!program->kernel_count)
        errx(CLI_FAILED, "%s has no kernel", kernel->path);
    for (uint32_t i = 0; i < program->kernel_count; i++)
        if (kernel->name ? !strcmp(kernel->name, program->kernels[i].name) : program->kernel_count == 1)
            return &program->kernels[i];
    if (kernel->name)
        warnx("%s has no kernel '%s'; it has:", kernel->path, kernel->name);
    else
        warnx("%s has several kernels; choose one with --kernel:", kernel->path);
    for (uint32_t i = 0; i < program->kernel_count; i++)
        fprintf(stderr, "  %s\n", cli_describe_kernel(&program->kernels[i]));
    exit(CLI_USAGE);
}

static void settle_group_size(cli_kernel *kernel) {
    const uint32_t *required = kernel->info->required_group_size;
    uint32_t *size = kernel->group_size;
    if (required[0] && size[0] && memcmp(required, size, sizeof kernel->group_size))
        errx(CLI_USAGE, "--local: %s requires groups of %s", kernel->info->name, cli_format_sizes(required));
    if (required[0])
        memcpy(size, required, sizeof kernel->group_size);
    if ((double)size[0] * size[1] * size[2] > SL_MAX_GROUP_ITEMS)
        errx(CLI_USAGE, "a group of %s has more than %d work-items", cli_format_sizes(size), SL_MAX_GROUP_ITEMS);
}

void cli_load_kernel(cli_kernel *kernel) {
    read_source(kernel);
    kernel->source.debug = kernel->options.steppable ? SL_DEBUG_VARIABLES : SL_DEBUG_NONE;
    kernel->compiler = open_compiler();
    if (kernel->compiler->read(&kernel->source, &cli_arena, &kernel->program) != SL_OK)
        errx(CLI_FAILED, "%s: %s", kernel->path, kernel->compiler->message());
    if (sl_check_complete(&kernel->program) != SL_OK)
        errx(CLI_FAILED, "%s: %s", kernel->path, sl_message());
    kernel->info = choose_kernel(kernel);
    settle_group_size(kernel);
}
