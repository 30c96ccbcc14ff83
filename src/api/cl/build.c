/* Building, compiling and linking. Each has ended when its call returns, with or without a callback. */
#include "api/cl/handles.h"
#include "base/memory.h"

#include <string.h>

typedef void sl_cl_notify(cl_program program, void *data);

/* The codes by which one of the three calls fails. */
typedef struct {
    cl_int bad_options, failure, no_compiler;
} sl_cl_codes;

static const sl_cl_codes building = {CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE, CL_COMPILER_NOT_AVAILABLE};
static const sl_cl_codes compiling = {CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE,
                                      CL_COMPILER_NOT_AVAILABLE};
static const sl_cl_codes linking = {CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE, CL_LINKER_NOT_AVAILABLE};

typedef struct {
    const sl_cl_codes *codes;
    const char *options;
    sl_cl_devices devices;
    sl_arena arena;
    sl_text text;
    sl_source il;
} sl_cl_job;

static cl_int start_job(sl_cl_job *job, const sl_cl_devices *all, cl_uint count, const cl_device_id *list,
                        sl_cl_notify *notify, const void *data) {
    SL_CL_REQUIRE(notify || !data, CL_INVALID_VALUE, "there is user data but no callback");
    job->options = job->options ? job->options : "";
    job->devices = *all;
    return count || list ? sl_cl_gather_devices(count, list, all, &job->devices) : CL_SUCCESS;
}

static sl_cl_target *target_of(cl_program program, cl_device_id device) {
    return &program->targets[sl_cl_device_index(&program->devices, device)];
}

static char *join(const char *first, const char *second) {
    char *text = sl_calloc(1, strlen(first) + strlen(second) + 1);
    if (text)
        stpcpy(stpcpy(text, first), second);
    return text;
}

/* Makes the outcome of a build the program's state for a device. Without a build, this thread's message is the log. */
static cl_int settle(const sl_cl_job *job, cl_program program, cl_device_id device, sl_status status, sl_build *build) {
    cl_int code = status == SL_INVALID       ? job->codes->bad_options
                  : status == SL_UNSUPPORTED ? job->codes->no_compiler
                                             : job->codes->failure;
    const char *remark = build ? "" : sl_message();
    sl_module *module = NULL;
    if (build && status == SL_OK && build->kind == SL_BUILD_EXECUTABLE) {
        status = sl_module_load(device->core, build, &module);
        remark = status == SL_OK ? "" : sl_message();
    }
    char *options = join(job->options, ""), *log = join(build ? build->log : "", remark);
    sl_cl_target *target = target_of(program, device);
    pthread_mutex_lock(&program->lock);
    sl_cl_target_clear(target);
    *target = (sl_cl_target){status == SL_OK ? CL_BUILD_SUCCESS : CL_BUILD_ERROR,
                             options,
                             log,
                             target->loaded,
                             status == SL_OK ? build : target->loaded,
                             module};
    if (target->build)
        sl_ref(&target->build->refs);
    pthread_mutex_unlock(&program->lock);
    if (status == SL_NO_HOST_MEMORY || status == SL_NO_DEVICE_MEMORY || !options || !log)
        return sl_cl_no_memory();
    SL_CL_REQUIRE(status == SL_OK, code, "%s", log);
    return CL_SUCCESS;
}

/* Building and compiling */

static cl_int copy_constants(sl_cl_job *job, cl_program program) {
    uint32_t count = program->constant_count;
    sl_spec_constant *constants = SL_NEW(&job->arena, sl_spec_constant, count);
    sl_cl_constant *values = sl_arena_copy(&job->arena, program->constants, count * sizeof *values);
    if (!constants || !values)
        return sl_cl_no_memory();
    for (uint32_t i = 0; i < count; i++)
        constants[i] = (sl_spec_constant){values[i].id, &values[i].value};
    job->il = (sl_source){.spirv = program->text, .constants = constants, .constant_count = count};
    return CL_SUCCESS;
}

/* Runs under the program's lock. */
static cl_int claim(sl_cl_job *job, cl_program program) {
    SL_CL_REQUIRE(!program->building, CL_INVALID_OPERATION, "another build of the program has not ended");
    SL_CL_REQUIRE(!program->kernel_count, CL_INVALID_OPERATION, "the program has kernel objects");
    if (program->origin == SL_FROM_IL)
        SL_CL_TRY(copy_constants(job, program));
    program->building = true;
    for (cl_uint i = 0; i < job->devices.count; i++)
        target_of(program, job->devices.items[i])->status = CL_BUILD_IN_PROGRESS;
    return CL_SUCCESS;
}

/* A stored object or library still has to be linked. */
static sl_status build_binary(const sl_cl_job *job, sl_build *loaded, sl_build **out) {
    SL_TRY(sl_check_build_options(job->options));
    if (loaded->kind != SL_BUILD_EXECUTABLE)
        return sl_build_link(&loaded, 1, NULL, out);
    sl_ref(&loaded->refs);
    *out = loaded;
    return SL_OK;
}

static cl_int build_targets(sl_cl_job *job, cl_program program, sl_build_kind kind) {
    sl_build *build = NULL;
    sl_status status = SL_OK;
    job->text.text = program->text;
    if (program->origin == SL_FROM_SOURCE)
        status = sl_build_text(&job->text, job->options, kind, &build);
    else if (program->origin == SL_FROM_IL)
        status = sl_build_spirv(&job->il, job->options, kind, &build);
    cl_int first_error = CL_SUCCESS;
    for (cl_uint i = 0; i < job->devices.count; i++) {
        cl_device_id device = job->devices.items[i];
        if (program->origin == SL_FROM_BINARY) {
            sl_build_release(build);
            build = NULL;
            status = build_binary(job, target_of(program, device)->loaded, &build);
        }
        cl_int code = settle(job, program, device, status, build);
        first_error = first_error ? first_error : code;
    }
    sl_build_release(build);
    return first_error;
}

static cl_int run_job(sl_cl_job *job, cl_program program, sl_build_kind kind, sl_cl_notify *notify, void *data) {
    pthread_mutex_lock(&program->lock);
    cl_int code = claim(job, program);
    pthread_mutex_unlock(&program->lock);
    SL_CL_TRY(code);
    code = build_targets(job, program, kind);
    pthread_mutex_lock(&program->lock);
    program->building = false;
    pthread_mutex_unlock(&program->lock);
    if (notify)
        notify(program, data);
    return code;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *list, const char *options,
                      sl_cl_notify *notify, void *data) {
    SL_CL_CHECK(program);
    sl_cl_job job = {.codes = &building, .options = options};
    SL_CL_TRY(start_job(&job, &program->devices, count, list, notify, data));
    SL_CL_REQUIRE(program->origin != SL_FROM_LINK, CL_INVALID_OPERATION, "a linked program cannot be built again");
    cl_int code = run_job(&job, program, SL_BUILD_EXECUTABLE, notify, data);
    sl_arena_release(&job.arena);
    return code;
}

static cl_int gather_headers(sl_cl_job *job, cl_uint count, const cl_program *programs, const char **names) {
    SL_CL_REQUIRE(!count == !programs && !count == !names, CL_INVALID_VALUE, "the headers and their count disagree");
    sl_header *headers = SL_NEW(&job->arena, sl_header, count);
    if (!headers)
        return sl_cl_no_memory();
    for (cl_uint i = 0; i < count; i++) {
        SL_CL_CHECK(programs[i]);
        SL_CL_REQUIRE(names[i], CL_INVALID_VALUE, "header %u has no name", i);
        SL_CL_REQUIRE(programs[i]->origin == SL_FROM_SOURCE, CL_INVALID_OPERATION, "header %u has no source", i);
        headers[i] = (sl_header){names[i], programs[i]->text};
    }
    job->text = (sl_text){.headers = headers, .header_count = count};
    return CL_SUCCESS;
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *list, const char *options,
                        cl_uint header_count, const cl_program *headers, const char **names, sl_cl_notify *notify,
                        void *data) {
    SL_CL_CHECK(program);
    sl_cl_job job = {.codes = &compiling, .options = options};
    SL_CL_TRY(start_job(&job, &program->devices, count, list, notify, data));
    SL_CL_REQUIRE(program->text.data, CL_INVALID_OPERATION, "the program has neither source nor SPIR-V");
    cl_int code = gather_headers(&job, header_count, headers, names);
    if (code == CL_SUCCESS)
        code = run_job(&job, program, SL_BUILD_OBJECT, notify, data);
    sl_arena_release(&job.arena);
    return code;
}

/* Linking */

/* A reference to a program's object or library for a device, or null. */
static sl_build *take_input(cl_program program, cl_device_id device) {
    if (sl_cl_device_index(&program->devices, device) == program->devices.count)
        return NULL;
    pthread_mutex_lock(&program->lock);
    sl_build *build = program->building ? NULL : target_of(program, device)->build;
    if (build && build->kind != SL_BUILD_EXECUTABLE)
        sl_ref(&build->refs);
    else
        build = NULL;
    pthread_mutex_unlock(&program->lock);
    return build;
}

/* A device for which no input was compiled is left out. */
static cl_int link_target(sl_cl_job *job, cl_program program, cl_device_id device, cl_uint count,
                          const cl_program *inputs) {
    sl_build **builds = SL_NEW(&job->arena, sl_build *, count), *linked = NULL;
    if (!builds)
        return sl_cl_no_memory();
    cl_uint found = 0;
    for (cl_uint i = 0; i < count; i++)
        found += (builds[found] = take_input(inputs[i], device)) != NULL;
    cl_int code = CL_SUCCESS;
    if (found == count) {
        sl_status status = sl_build_link(builds, count, job->options, &linked);
        code = settle(job, program, device, status, linked);
    } else if (found) {
        code = sl_cl_fail(CL_INVALID_OPERATION, "only some inputs are compiled for %s", device->core->caps.name);
    }
    sl_build_release(linked);
    while (found)
        sl_build_release(builds[--found]);
    return code;
}

static cl_int link_targets(sl_cl_job *job, cl_context context, cl_uint count, const cl_program *inputs,
                           cl_program *out) {
    SL_CL_REQUIRE(count && inputs, CL_INVALID_VALUE, "the list of programs is null or empty");
    for (cl_uint i = 0; i < count; i++)
        SL_CL_CHECK(inputs[i]);
    SL_CL_TRY(sl_cl_program_create(context, &job->devices, out));
    (*out)->origin = SL_FROM_LINK;
    cl_int first_error = CL_SUCCESS;
    bool any = false;
    for (cl_uint i = 0; i < job->devices.count; i++) {
        cl_int code = link_target(job, *out, job->devices.items[i], count, inputs);
        first_error = first_error ? first_error : code;
        any |= (*out)->targets[i].status != CL_BUILD_NONE;
    }
    SL_CL_TRY(first_error);
    SL_CL_REQUIRE(any, CL_INVALID_OPERATION, "no input is a compiled object or a library");
    return CL_SUCCESS;
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *list, const char *options,
                         cl_uint input_count, const cl_program *inputs, sl_cl_notify *notify, void *data,
                         cl_int *error) {
    sl_cl_job job = {.codes = &linking, .options = options};
    cl_program program = NULL;
    cl_int code = sl_cl_is(context, CL_INVALID_CONTEXT) ? start_job(&job, &context->devices, count, list, notify, data)
                                                        : sl_cl_fail(CL_INVALID_CONTEXT, "the context is not valid");
    if (code == CL_SUCCESS)
        code = link_targets(&job, context, input_count, inputs, &program);
    sl_arena_release(&job.arena);
    /* A link that fails still gives a program, for the sake of its log. */
    if (code != CL_SUCCESS && code != CL_LINK_PROGRAM_FAILURE)
        return sl_cl_made(code, &program, error);
    SL_CL_GIVE(error, code);
    if (notify)
        notify(program, data);
    return program;
}
