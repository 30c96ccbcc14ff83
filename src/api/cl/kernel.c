/* Kernel objects, their arguments and their queries. */
#include "api/cl/image.h"
#include "base/memory.h"

#include <string.h>

static void destroy_kernel(void *object) {
    cl_kernel kernel = object;
    for (cl_uint i = 0; kernel->cores && i < kernel->program->devices.count; i++)
        if (kernel->cores[i].module)
            sl_kernel_release(&kernel->cores[i]);
    sl_free(kernel->cores);
    sl_free((void *)kernel->buffers);
    kernel->program->kernel_count--;
    sl_cl_drop(kernel->program);
}

static bool same_arguments(const sl_kernel_info *a, const sl_kernel_info *b) {
    bool same = a->arg_count == b->arg_count;
    for (uint32_t i = 0; same && i < a->arg_count; i++)
        same = a->args[i].kind == b->args[i].kind && a->args[i].size == b->args[i].size;
    return same;
}

/* Needs the program's lock, or another kernel of the program. */
static cl_int new_kernel(cl_program program, const sl_kernel_info *info, cl_kernel *out) {
    cl_kernel kernel = SL_CL_NEW(*out, destroy_kernel);
    if (!kernel)
        return sl_cl_no_memory();
    kernel->program = sl_cl_share(program);
    program->kernel_count++;
    kernel->info = info;
    kernel->buffers = (cl_mem *)sl_calloc(info->arg_count + 1, sizeof *kernel->buffers);
    kernel->cores = sl_calloc(program->devices.count, sizeof *kernel->cores);
    if (!kernel->buffers || !kernel->cores)
        return sl_cl_no_memory();
    for (cl_uint i = 0; i < program->devices.count; i++) {
        sl_module *module = program->targets[i].module;
        if (!module)
            continue;
        const sl_kernel_info *own = sl_module_kernel(module, info->name);
        SL_CL_REQUIRE(own && same_arguments(own, info), CL_INVALID_KERNEL_DEFINITION,
                      "kernel %s differs between the devices that it was built for", info->name);
        SL_CL_TRY(sl_to_cl(sl_kernel_init(&kernel->cores[i], module, own)));
    }
    return CL_SUCCESS;
}

static cl_int find_module(cl_program program, const sl_module **out) {
    SL_CL_REQUIRE(!program->building, CL_INVALID_PROGRAM_EXECUTABLE, "the program is being built");
    return sl_cl_executable(program, out);
}

static cl_int create_named(cl_program program, const char *name, cl_kernel *out) {
    const sl_module *module;
    SL_CL_TRY(find_module(program, &module));
    SL_CL_REQUIRE(name, CL_INVALID_VALUE, "the kernel's name is null");
    const sl_kernel_info *info = sl_module_kernel(module, name);
    SL_CL_REQUIRE(info, CL_INVALID_KERNEL_NAME, "the program has no kernel named %s", name);
    return new_kernel(program, info, out);
}

static cl_int create_kernel(cl_program program, const char *name, cl_kernel *out) {
    SL_CL_CHECK(program);
    pthread_mutex_lock(&program->lock);
    cl_int code = create_named(program, name, out);
    pthread_mutex_unlock(&program->lock);
    return code;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
    cl_kernel kernel = NULL;
    return sl_cl_made(create_kernel(program, name, &kernel), &kernel, error);
}

static cl_int create_all(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count) {
    const sl_module *module;
    SL_CL_TRY(find_module(program, &module));
    uint32_t total = module->program.kernel_count;
    SL_CL_REQUIRE(!kernels || room >= total, CL_INVALID_VALUE, "the program has %u kernels, not %u", total, room);
    for (uint32_t i = 0; kernels && i < total; i++) {
        cl_int code = new_kernel(program, &module->program.kernels[i], &kernels[i]);
        for (uint32_t j = 0; code != CL_SUCCESS && j <= i; j++)
            sl_cl_drop(kernels[j]);
        SL_CL_TRY(code);
    }
    SL_CL_GIVE(count, total);
    return CL_SUCCESS;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count) {
    SL_CL_CHECK(program);
    pthread_mutex_lock(&program->lock);
    cl_int code = create_all(program, room, kernels, count);
    pthread_mutex_unlock(&program->lock);
    return code;
}

static cl_int clone_kernel(cl_kernel source, cl_kernel *out) {
    SL_CL_CHECK(source);
    SL_CL_TRY(new_kernel(source->program, source->info, out));
    memcpy((void *)(*out)->buffers, (const void *)source->buffers, source->info->arg_count * sizeof *source->buffers);
    for (cl_uint i = 0; i < source->program->devices.count; i++)
        if (source->cores[i].module)
            sl_kernel_copy_args(&(*out)->cores[i], &source->cores[i]);
    return CL_SUCCESS;
}

cl_kernel clCloneKernel(cl_kernel source, cl_int *error) {
    cl_kernel kernel = NULL;
    return sl_cl_made(clone_kernel(source, &kernel), &kernel, error);
}

cl_int clRetainKernel(cl_kernel kernel) {
    return sl_cl_retain(kernel, CL_INVALID_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel) {
    return sl_cl_release(kernel, CL_INVALID_KERNEL);
}

/* Arguments */

static cl_int find_argument(cl_kernel kernel, cl_uint index, const sl_arg_info **out) {
    SL_CL_CHECK(kernel);
    SL_CL_REQUIRE(index < kernel->info->arg_count, CL_INVALID_ARG_INDEX, "kernel %s has no argument %u",
                  kernel->info->name, index);
    *out = &kernel->info->args[index];
    return CL_SUCCESS;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value, cl_mem buffer) {
    for (cl_uint i = 0; i < kernel->program->devices.count; i++)
        SL_CL_REQUIRE(!kernel->cores[i].module || sl_kernel_set_arg(&kernel->cores[i], index, size, value) == SL_OK,
                      CL_INVALID_ARG_SIZE, "%s", sl_message());
    kernel->buffers[index] = buffer;
    for (cl_uint i = 0; sl_checking && buffer && !buffer->image && i < kernel->program->devices.count; i++)
        sl_kernel_set_view(&kernel->cores[i], index, (sl_span){buffer->address, buffer->size},
                           buffer->flags & CL_MEM_READ_ONLY);
    return CL_SUCCESS;
}

static cl_int set_buffer(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    cl_mem buffer = NULL;
    SL_CL_REQUIRE(size == sizeof buffer, CL_INVALID_ARG_SIZE, "argument %u of %s takes a cl_mem, not %zu bytes", index,
                  kernel->info->name, size);
    if (value)
        memcpy((void *)&buffer, value, size);
    if (buffer) {
        SL_CL_CHECK(buffer);
        SL_CL_REQUIRE(!buffer->image && buffer->context == kernel->program->context, CL_INVALID_MEM_OBJECT,
                      "argument %u of %s needs a buffer of the kernel's context", index, kernel->info->name);
    }
    return set_argument(kernel, index, size, buffer ? (const void *)&buffer->address : NULL, buffer);
}

static cl_int set_image(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    cl_mem image;
    SL_CL_TRY(sl_cl_image_argument(kernel, index, size, value, &image));
    return set_argument(kernel, index, sizeof(sl_image), &image->image->core, image);
}

static cl_int set_sampler(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    uint64_t mode;
    SL_CL_TRY(sl_cl_sampler_argument(kernel, index, size, value, &mode));
    return set_argument(kernel, index, sizeof mode, &mode, NULL);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    const sl_arg_info *arg;
    SL_CL_TRY(find_argument(kernel, index, &arg));
    if (arg->kind == SL_ARG_GLOBAL || arg->kind == SL_ARG_CONSTANT)
        return set_buffer(kernel, index, size, value);
    if (arg->kind == SL_ARG_IMAGE || arg->kind == SL_ARG_SAMPLER)
        return (arg->kind == SL_ARG_IMAGE ? set_image : set_sampler)(kernel, index, size, value);
    SL_CL_REQUIRE(!value == (arg->kind == SL_ARG_LOCAL), CL_INVALID_ARG_VALUE, "argument %u of %s %s", index,
                  kernel->info->name, value ? "is local memory, and takes no value" : "needs a value");
    SL_CL_REQUIRE(size, CL_INVALID_ARG_SIZE, "argument %u of %s cannot have a size of zero", index, kernel->info->name);
    return set_argument(kernel, index, size, value, NULL);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer) {
    const sl_arg_info *arg;
    SL_CL_TRY(find_argument(kernel, index, &arg));
    SL_CL_REQUIRE(arg->kind == SL_ARG_GLOBAL || arg->kind == SL_ARG_CONSTANT, CL_INVALID_ARG_VALUE,
                  "argument %u of %s is not a global or constant pointer", index, kernel->info->name);
    return set_argument(kernel, index, sizeof pointer, (const void *)&pointer, NULL);
}

/* All of a context's memory is always within a kernel's reach, so there is nothing to record. */
cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value) {
    SL_CL_CHECK(kernel);
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) {
        SL_CL_REQUIRE((value || !size) && size % sizeof(void *) == 0, CL_INVALID_VALUE, "that is no list of pointers");
        return CL_SUCCESS;
    }
    bool system = name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM;
    SL_CL_REQUIRE(system || name == CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL ||
                      name == CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL ||
                      name == CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
                  CL_INVALID_VALUE, "%#x is not a kind of execution info", name);
    SL_CL_REQUIRE(value && size == sizeof(cl_bool), CL_INVALID_VALUE, "execution info %#x takes a cl_bool", name);
    cl_device_svm_capabilities svm = 0;
    for (cl_uint i = 0; i < kernel->program->devices.count; i++)
        svm |= sl_cl_svm_capabilities(kernel->program->devices.items[i]->core);
    SL_CL_REQUIRE(!system || !*(const cl_bool *)value || (svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), CL_INVALID_OPERATION,
                  "none of the kernel's devices has fine-grained system SVM");
    return CL_SUCCESS;
}

/* Queries */

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t size, void *value, size_t *size_out) {
    SL_CL_CHECK(kernel);
    const char *attributes = kernel->program->origin == SL_FROM_IL ? "" : kernel->info->attributes;
    const sl_cl_row rows[] = {
        SL_CL_TEXT(CL_KERNEL_FUNCTION_NAME, kernel->info->name),
        SL_CL_VALUE(CL_KERNEL_NUM_ARGS, cl_uint, kernel->info->arg_count),
        SL_CL_VALUE(CL_KERNEL_REFERENCE_COUNT, cl_uint, kernel->object.client_refs),
        SL_CL_VALUE(CL_KERNEL_CONTEXT, cl_context, kernel->program->context),
        SL_CL_VALUE(CL_KERNEL_PROGRAM, cl_program, kernel->program),
        SL_CL_TEXT(CL_KERNEL_ATTRIBUTES, attributes),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

/* The specification gives argument info to a program from source only if its options ask for it. */
static bool withholds_arg_info(cl_program program) {
    bool asked = false;
    for (const sl_cl_target *target = program->targets; target < program->targets + program->devices.count; target++)
        asked |= target->options && strstr(target->options, "-cl-kernel-arg-info");
    return program->origin == SL_FROM_SOURCE && !asked;
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size, void *value,
                          size_t *size_out) {
    static const cl_kernel_arg_address_qualifier spaces[] = {
        [SL_ARG_VALUE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,     [SL_ARG_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [SL_ARG_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT, [SL_ARG_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
        [SL_ARG_IMAGE] = CL_KERNEL_ARG_ADDRESS_GLOBAL,      [SL_ARG_SAMPLER] = CL_KERNEL_ARG_ADDRESS_PRIVATE};
    static const cl_kernel_arg_access_qualifier accesses[2][2] = {
        {CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_WRITE_ONLY},
        {CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_ACCESS_READ_WRITE}};
    static_assert(SL_ARG_IS_CONST == CL_KERNEL_ARG_TYPE_CONST && SL_ARG_IS_RESTRICT == CL_KERNEL_ARG_TYPE_RESTRICT &&
                  SL_ARG_IS_VOLATILE == CL_KERNEL_ARG_TYPE_VOLATILE);
    const sl_arg_info *arg;
    SL_CL_TRY(find_argument(kernel, index, &arg));
    SL_CL_REQUIRE(*arg->declared && !withholds_arg_info(kernel->program), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
                  "the kernel was not built from OpenCL C with -cl-kernel-arg-info");
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_KERNEL_ARG_ADDRESS_QUALIFIER, cl_kernel_arg_address_qualifier, spaces[arg->kind]),
        SL_CL_VALUE(CL_KERNEL_ARG_ACCESS_QUALIFIER, cl_kernel_arg_access_qualifier,
                    accesses[arg->image.reads][arg->image.writes]),
        SL_CL_TEXT(CL_KERNEL_ARG_TYPE_NAME, arg->declared),
        SL_CL_VALUE(CL_KERNEL_ARG_TYPE_QUALIFIER, cl_kernel_arg_type_qualifier, arg->qualifiers),
        SL_CL_TEXT(CL_KERNEL_ARG_NAME, arg->name),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

cl_int sl_cl_kernel_on(cl_kernel kernel, cl_device_id device, const sl_kernel **out) {
    SL_CL_CHECK(kernel);
    const sl_cl_devices *devices = &kernel->program->devices;
    cl_uint index = !device && devices->count == 1 ? 0 : sl_cl_device_index(devices, device);
    SL_CL_REQUIRE(index < devices->count && kernel->cores[index].module, CL_INVALID_DEVICE,
                  "the kernel was not built for that device");
    *out = &kernel->cores[index];
    return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void *value, size_t *size_out) {
    const sl_kernel *core;
    SL_CL_TRY(sl_cl_kernel_on(kernel, device, &core));
    const sl_caps *caps = &core->module->device->caps;
    const uint32_t *group = core->info->required_group_size;
    const size_t required[] = {group[0], group[1], group[2]};
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_KERNEL_WORK_GROUP_SIZE, size_t, sl_kernel_most_items(core)),
        SL_CL_ARRAY(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required, 3),
        SL_CL_VALUE(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong, sl_kernel_local_bytes(core)),
        SL_CL_VALUE(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, caps->simd_width),
        SL_CL_VALUE(CL_KERNEL_SPILL_MEM_SIZE_INTEL, cl_ulong, 0), /* Spills go to the stack. */
        SL_CL_VALUE(CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong, core->info->private_bytes),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}
