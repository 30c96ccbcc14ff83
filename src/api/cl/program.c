/* Making programs and asking about them. build.c builds them. */
#include "api/cl/handles.h"
#include "base/memory.h"

#include <string.h>

enum { SPIRV_MAGIC = 0x07230203, SPIRV_HEADER_BYTES = 20 };

void sl_cl_target_clear(sl_cl_target *target) {
    if (target->module)
        sl_module_release(target->module);
    sl_build_release(target->build);
    sl_free(target->options);
    sl_free(target->log);
    *target = (sl_cl_target){.status = CL_BUILD_NONE, .loaded = target->loaded};
}

static void destroy_program(void *object) {
    cl_program program = object;
    for (cl_uint i = 0; i < program->devices.count; i++) {
        sl_cl_target_clear(&program->targets[i]);
        sl_build_release(program->targets[i].loaded);
    }
    sl_free(program->constants);
    sl_free((void *)program->text.data);
    sl_cl_drop(program->context);
}

cl_int sl_cl_program_create(cl_context context, const sl_cl_devices *devices, cl_program *out) {
    cl_program program = SL_CL_NEW(*out, destroy_program);
    if (!program)
        return sl_cl_no_memory();
    program->context = sl_cl_share(context);
    program->devices = *devices;
    pthread_mutex_init(&program->lock, NULL);
    for (cl_uint i = 0; i < devices->count; i++)
        program->targets[i].status = CL_BUILD_NONE;
    return CL_SUCCESS;
}

static size_t length_of(const char **strings, const size_t *lengths, cl_uint i) {
    return lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
}

static cl_int create_with_text(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                               cl_program *out) {
    SL_CL_CHECK(context);
    SL_CL_REQUIRE(count && strings, CL_INVALID_VALUE, "the list of strings is null or empty");
    size_t size = 1;
    for (cl_uint i = 0; i < count; i++)
        SL_CL_REQUIRE(strings[i] && !__builtin_add_overflow(size, length_of(strings, lengths, i), &size),
                      CL_INVALID_VALUE, "string %u is null or too long", i);
    SL_CL_TRY(sl_cl_program_create(context, &context->devices, out));
    char *end = sl_calloc(1, size);
    if (!end)
        return sl_cl_no_memory();
    (*out)->text = (sl_span){end, size - 1};
    for (cl_uint i = 0; i < count; i++)
        end = mempcpy(end, strings[i], length_of(strings, lengths, i));
    return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *error) {
    cl_program program = NULL;
    return sl_cl_made(create_with_text(context, count, strings, lengths, &program), &program, error);
}

/* The build checks the rest, as only it has a log to explain a fault in. */
static cl_int create_with_il(cl_context context, const char *il, size_t size, cl_program *out) {
    SL_CL_CHECK(context);
    uint32_t magic = 0;
    if (il && size >= SPIRV_HEADER_BYTES && size % sizeof magic == 0)
        memcpy(&magic, il, sizeof magic);
    SL_CL_REQUIRE(magic == SPIRV_MAGIC || magic == __builtin_bswap32(SPIRV_MAGIC), CL_INVALID_VALUE,
                  "the intermediate language is not SPIR-V");
    SL_CL_TRY(create_with_text(context, 1, &il, &size, out));
    (*out)->origin = SL_FROM_IL;
    return CL_SUCCESS;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t size, cl_int *error) {
    cl_program program = NULL;
    return sl_cl_made(create_with_il(context, il, size, &program), &program, error);
}

static cl_int load_binary(sl_cl_target *target, cl_device_id device, sl_span binary) {
    SL_CL_REQUIRE(binary.data && binary.size, CL_INVALID_VALUE, "a binary is null or empty");
    sl_cl_target_clear(target);
    sl_build_release(target->loaded);
    sl_status status = sl_build_load(binary, &target->loaded);
    if (status == SL_NO_HOST_MEMORY)
        return sl_to_cl(status);
    SL_CL_REQUIRE(status == SL_OK, CL_INVALID_BINARY, "%s", target->loaded->log);
    target->build = target->loaded;
    sl_ref(&target->build->refs);
    /* Other drivers give the kernels of an executable without a build, and programs count on that. */
    if (target->build->kind == SL_BUILD_EXECUTABLE)
        status = sl_module_load(device->core, target->build, &target->module);
    if (status == SL_NO_HOST_MEMORY || status == SL_NO_DEVICE_MEMORY)
        return sl_to_cl(SL_NO_HOST_MEMORY);
    SL_CL_REQUIRE(status == SL_OK, CL_INVALID_BINARY, "%s", sl_message());
    return CL_SUCCESS;
}

static cl_int create_with_binary(cl_context context, cl_uint count, const cl_device_id *list, const size_t *sizes,
                                 const unsigned char **binaries, cl_int *statuses, cl_program *out) {
    SL_CL_CHECK(context);
    sl_cl_devices devices;
    SL_CL_TRY(sl_cl_gather_devices(count, list, &context->devices, &devices));
    SL_CL_REQUIRE(sizes && binaries, CL_INVALID_VALUE, "the list of binaries or of their sizes is null");
    SL_CL_TRY(sl_cl_program_create(context, &devices, out));
    (*out)->origin = SL_FROM_BINARY;
    cl_int first_error = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        sl_cl_target *target = &(*out)->targets[sl_cl_device_index(&devices, list[i])];
        cl_int code = load_binary(target, list[i], (sl_span){binaries[i], sizes[i]});
        first_error = first_error ? first_error : code;
        if (statuses)
            statuses[i] = code;
    }
    return first_error;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *list, const size_t *sizes,
                                     const unsigned char **binaries, cl_int *statuses, cl_int *error) {
    cl_program program = NULL;
    return sl_cl_made(create_with_binary(context, count, list, sizes, binaries, statuses, &program), &program, error);
}

cl_int clRetainProgram(cl_program program) {
    return sl_cl_retain(program, CL_INVALID_PROGRAM);
}

cl_int clReleaseProgram(cl_program program) {
    return sl_cl_release(program, CL_INVALID_PROGRAM);
}

static cl_int set_constant(cl_program program, sl_cl_constant constant) {
    uint32_t index = 0;
    while (index < program->constant_count && program->constants[index].id != constant.id)
        index++;
    if (index == program->constant_count) {
        sl_cl_constant *constants = sl_realloc(program->constants, index + 1, sizeof constant);
        if (!constants)
            return sl_cl_no_memory();
        program->constants = constants;
        program->constant_count++;
    }
    program->constants[index] = constant;
    return CL_SUCCESS;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size, const void *value) {
    SL_CL_CHECK(program);
    SL_CL_REQUIRE(program->origin == SL_FROM_IL, CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
    sl_cl_constant constant = {.id = id};
    uint32_t expected = sl_spec_constant_size(program->text, id);
    SL_CL_REQUIRE(expected && expected <= sizeof constant.value, CL_INVALID_SPEC_ID,
                  "the module has no specialization constant %u", id);
    SL_CL_REQUIRE(value && size == expected, CL_INVALID_VALUE, "constant %u needs a value of %u bytes", id, expected);
    memcpy(&constant.value, value, size);
    pthread_mutex_lock(&program->lock);
    cl_int code = set_constant(program, constant);
    pthread_mutex_unlock(&program->lock);
    return code;
}

/* Queries */

cl_int sl_cl_executable(cl_program program, const sl_module **out) {
    for (cl_uint i = 0; i < program->devices.count; i++) {
        *out = program->targets[i].module;
        if (*out)
            return CL_SUCCESS;
    }
    return sl_cl_fail(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
}

static cl_int answer_kernels(cl_program program, cl_program_info name, size_t size, void *value, size_t *size_out) {
    const sl_module *module;
    SL_CL_TRY(sl_cl_executable(program, &module));
    const sl_program *built = &module->program;
    size_t room = 1;
    for (uint32_t i = 0; i < built->kernel_count; i++)
        room += strlen(built->kernels[i].name) + 1;
    char *names = sl_calloc(1, room), *end = names;
    if (!names)
        return sl_cl_no_memory();
    for (uint32_t i = 0; i < built->kernel_count; i++)
        end = stpcpy(stpcpy(end, i ? ";" : ""), built->kernels[i].name);
    const sl_cl_row rows[] = {SL_CL_VALUE(CL_PROGRAM_NUM_KERNELS, size_t, built->kernel_count),
                              SL_CL_TEXT(CL_PROGRAM_KERNEL_NAMES, names)};
    cl_int code = sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
    sl_free(names);
    return code;
}

/* The client's array says where each binary goes, and does not change. */
static cl_int answer_binaries(cl_program program, size_t size, void **places, size_t *size_out) {
    size_t needed = program->devices.count * sizeof *places;
    SL_CL_REQUIRE(!places || size >= needed, CL_INVALID_VALUE, "the array of binaries takes %zu bytes", needed);
    for (cl_uint i = 0; places && i < program->devices.count; i++) {
        const sl_build *build = program->targets[i].build;
        if (places[i] && build)
            memcpy(places[i], build->binary.data, build->binary.size);
    }
    SL_CL_GIVE(size_out, needed);
    return CL_SUCCESS;
}

static cl_int answer_program(cl_program program, cl_program_info name, size_t size, void *value, size_t *size_out) {
    if (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES)
        return answer_kernels(program, name, size, value, size_out);
    if (name == CL_PROGRAM_BINARIES)
        return answer_binaries(program, size, (void **)value, size_out);
    size_t sizes[SL_MAX_DEVICES];
    for (cl_uint i = 0; i < program->devices.count; i++)
        sizes[i] = program->targets[i].build ? program->targets[i].build->binary.size : 0;
    const char *source = program->origin == SL_FROM_SOURCE ? program->text.data : "";
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_PROGRAM_REFERENCE_COUNT, cl_uint, program->object.client_refs),
        SL_CL_VALUE(CL_PROGRAM_CONTEXT, cl_context, program->context),
        SL_CL_VALUE(CL_PROGRAM_NUM_DEVICES, cl_uint, program->devices.count),
        SL_CL_ARRAY(CL_PROGRAM_DEVICES, program->devices.items, program->devices.count),
        SL_CL_TEXT(CL_PROGRAM_SOURCE, source),
        {CL_PROGRAM_IL, program->origin == SL_FROM_IL ? program->text.size : 0, program->text.data},
        SL_CL_ARRAY(CL_PROGRAM_BINARY_SIZES, sizes, program->devices.count),
        SL_CL_VALUE(CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl_bool, CL_FALSE),
        SL_CL_VALUE(CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, cl_bool, CL_FALSE),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void *value, size_t *size_out) {
    SL_CL_CHECK(program);
    pthread_mutex_lock(&program->lock);
    cl_int code = answer_program(program, name, size, value, size_out);
    pthread_mutex_unlock(&program->lock);
    return code;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t size,
                             void *value, size_t *size_out) {
    static const cl_program_binary_type types[] = {[SL_BUILD_EXECUTABLE] = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                                                   [SL_BUILD_OBJECT] = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                                                   [SL_BUILD_LIBRARY] = CL_PROGRAM_BINARY_TYPE_LIBRARY};
    SL_CL_CHECK(program);
    cl_uint index = sl_cl_device_index(&program->devices, device);
    SL_CL_REQUIRE(index < program->devices.count, CL_INVALID_DEVICE, "the device is not one of the program's");
    pthread_mutex_lock(&program->lock);
    const sl_cl_target *target = &program->targets[index];
    const char *options = target->options ? target->options : "", *log = target->log ? target->log : "";
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_PROGRAM_BUILD_STATUS, cl_build_status, target->status),
        SL_CL_TEXT(CL_PROGRAM_BUILD_OPTIONS, options),
        SL_CL_TEXT(CL_PROGRAM_BUILD_LOG, log),
        SL_CL_VALUE(CL_PROGRAM_BINARY_TYPE, cl_program_binary_type,
                    target->build ? types[target->build->kind] : CL_PROGRAM_BINARY_TYPE_NONE),
        SL_CL_VALUE(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, size_t,
                    target->module ? target->module->program.variables.size : 0),
    };
    cl_int code = sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
    pthread_mutex_unlock(&program->lock);
    return code;
}
