/* The command `compile`. It calls the compiler itself, so it needs neither the loader nor the target's hardware. */
#include "base/settings.h"
#include "cli/kernel.h"

#include <string.h>

typedef struct {
    cli_kernel kernel;
    sl_request request;
    const char *show, *output, *spirv_output;
    bool list;
    const char *stages; /* Those that the compiler went through, with commas between them. */
} compile_options;

enum {
    OPTION_GANG = 0x100,
    OPTION_LARGE,
    OPTION_NO_MERGE,
    OPTION_OFFSET,
    OPTION_CHECKED,
    OPTION_PTX,
    OPTION_STAGES,
    OPTION_SPIRV
};
enum { USUAL_GROUP_ITEMS = 256, MAX_GANG_SIDE = 256, NEWEST_PTX = 90 };

static const struct argp_option option_table[] = {
    {"target", 't', "TARGET",
     .doc = "sse2, avx2, avx512, or an NVIDIA GPU such as sm_90 (default: SEALEVEL_CPU_ISA, or this CPU)"},
    {"show", 's', "STAGE,...", .doc = "The stages to print, or all, or none (default: shape and assembly)"},
    {"stages", OPTION_STAGES, .doc = "List the stages instead"},
    {"output", 'o', "FILE", .doc = "Write the x86-64 object file or the PTX"},
    {"spirv", OPTION_SPIRV, "FILE", .doc = "Write the module's SPIR-V"},
    {.doc = "What the driver would learn at a launch:", .group = 2},
    {"gang", OPTION_GANG, "LANESxROWS", .doc = "Ask for this gang shape (default: SEALEVEL_GANG)"},
    {"large-buffers", OPTION_LARGE, .doc = "A buffer is too large for 32-bit offsets"},
    {"few-groups", OPTION_NO_MERGE, .doc = "The launch is too small for a gang to span several groups"},
    {"with-offset", OPTION_OFFSET, .doc = "The launch has a global offset"},
    {"checked", OPTION_CHECKED, .doc = "The program runs under `sealevel check`, on the CPU"},
    {"ptx-version", OPTION_PTX, "N", .doc = "The newest PTX that the NVIDIA driver reads, as 87 for 8.7"},
    {0},
};

static void parse_target(const char *text, sl_target *target) {
    static const char *const names[] = {[SL_ISA_SSE2] = "sse2", [SL_ISA_AVX2] = "avx2", [SL_ISA_AVX512] = "avx512"};
    for (size_t isa = 0; isa < SL_COUNT(names); isa++)
        if (!strcmp(text, names[isa])) {
            target->isa = isa;
            return;
        }
    if (strncmp(text, "sm_", 3))
        errx(CLI_USAGE, "--target: '%s' is not sse2, avx2, avx512 or a GPU such as sm_90", text);
    target->isa = SL_ISA_PTX;
    target->sm = cli_parse_count(text + 3, 70, 999, "--target sm_");
}

/* What the driver would use here. */
static sl_isa host_isa(void) {
    if (sl_settings()->cpu_isa)
        return sl_settings()->cpu_isa - 1;
    return __builtin_cpu_supports("x86-64-v4")   ? SL_ISA_AVX512
           : __builtin_cpu_supports("x86-64-v3") ? SL_ISA_AVX2
                                                 : SL_ISA_SSE2;
}

static void parse_gang(const char *text, sl_variant *variant) {
    uint32_t shape[3];
    cli_parse_sizes(text, 1, "--gang", shape);
    if (!sl_is_power_of_two(shape[0]) || !sl_is_power_of_two(shape[1]) || shape[2] != 1 ||
        SL_MAX(shape[0], shape[1]) > MAX_GANG_SIDE)
        errx(CLI_USAGE, "--gang: '%s' is not two powers of two up to %d, such as 64x4", text, MAX_GANG_SIDE);
    variant->lanes = shape[0];
    variant->rows = shape[1];
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
    compile_options *options = state->input;
    sl_variant *variant = &options->request.variant;
    switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = &options->kernel; break;
    case 't': parse_target(text, &options->request.target); break;
    case 's': options->show = text; break;
    case 'o': options->output = text; break;
    case OPTION_STAGES: options->list = true; break;
    case OPTION_SPIRV: options->spirv_output = text; break;
    case OPTION_GANG: parse_gang(text, variant); break;
    case OPTION_LARGE: variant->compact = false; break;
    case OPTION_NO_MERGE: variant->merge[0] = false; break;
    case OPTION_OFFSET: variant->zero_offset = false; break;
    case OPTION_CHECKED: variant->checked = true; break;
    case OPTION_PTX: options->request.target.ptx_version = cli_parse_count(text, 60, 999, "--ptx-version"); break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* Prints as it goes, so that the stages before a failure can be read. One stage alone has no heading, for pipes. */
static void show_stage(void *user, const char *stage, const char *text) {
    compile_options *options = user;
    options->stages = options->stages ? cli_format("%s,%s", options->stages, stage) : cli_format("%s", stage);
    const char *wanted = options->show ? options->show : "shape,assembly";
    if (options->list) {
        puts(stage);
    } else if (!strcmp(wanted, "all") || cli_list_has(wanted, ',', stage)) {
        if (strcmp(wanted, stage))
            printf("==== %s ====\n", stage);
        printf("%s%s", text, *text && text[strlen(text) - 1] == '\n' ? "" : "\n");
    }
    fflush(stdout);
}

static void check_stages(const compile_options *options) {
    if (!options->show || cli_list_has("all none", ' ', options->show))
        return;
    const char *stages = options->stages ? options->stages : "";
    for (char *rest = cli_format("%s", options->show); rest;) {
        const char *stage = strsep(&rest, ",");
        if (!cli_list_has(stages, ',', stage))
            errx(CLI_USAGE, "--show: there is no stage '%s' here; there are %s", stage, stages);
    }
}

static void choose_group_size(const cli_kernel *kernel, uint32_t size[3]) {
    static const uint32_t usual[3] = {USUAL_GROUP_ITEMS, 1, 1};
    const uint32_t *hinted = kernel->info->hinted_group_size;
    const bool use_hint = hinted[0] && (double)hinted[0] * hinted[1] * hinted[2] <= SL_MAX_GROUP_ITEMS;
    memcpy(size, kernel->group_size[0] ? kernel->group_size : use_hint ? hinted : usual, sizeof usual);
}

static sl_code compile(compile_options *options) {
    const cli_kernel *kernel = &options->kernel;
    sl_request *request = &options->request;
    if (request->variant.checked && request->target.isa == SL_ISA_PTX)
        errx(CLI_USAGE, "--checked: kernels are checked only on the CPU");
    request->program = &kernel->program;
    request->kernel = kernel->info;
    request->options = kernel->options;
    request->observer = (sl_observer){show_stage, options};
    choose_group_size(kernel, request->variant.group_size);
    for (unsigned d = 1; d < 3; d++)
        request->variant.merge[d] = request->variant.merge[0] && request->variant.group_size[d] > 1;
    static sl_arena arena; /* The compiler has it to itself, while the observer uses ours. */
    sl_code code;
    if (kernel->compiler->compile(request, &arena, &code) != SL_OK)
        errx(CLI_FAILED, "%s: %s", kernel->path, kernel->compiler->message());
    return code;
}

int cli_compile(int argc, char **argv) {
    compile_options options = {.request = {.target = {.isa = host_isa(), .ptx_version = NEWEST_PTX},
                                           .variant = {.zero_offset = true, .compact = true, .merge = {true}}}};
    options.request.variant.lanes = sl_settings()->gang[0];
    options.request.variant.rows = sl_settings()->gang[1];
    options.request.variant.lane_dimension = sl_settings()->gang[2];
    const char *help = "Show what the compiler makes of one kernel from a file of SPIR-V, or of OpenCL C if its name "
                       "ends in .cl. The target's hardware is not needed.\v"
                       "The stage 'shape' tells which gang shape was chosen for a CPU, and why. Code depends on the "
                       "group size, which is 256 unless the kernel or --local gives one.";
    const struct argp parser = {option_table, parse_option, "FILE", help, .children = cli_kernel_options};
    argp_parse(&parser, argc, argv, 0, NULL, &options);
    cli_load_kernel(&options.kernel);
    if (options.spirv_output)
        cli_write_file(options.spirv_output, options.kernel.source.object_count
                                                 ? cli_produce_spirv(options.kernel.path, options.kernel.clang_flags)
                                                 : options.kernel.source.spirv);
    sl_code code = compile(&options);
    check_stages(&options);
    code.image.size -= options.request.target.isa == SL_ISA_PTX; /* A text file has no NUL. */
    if (options.output)
        cli_write_file(options.output, code.image);
    return 0;
}
