/* usage: debugger-opencl FILE OPTIONS [SAVED]
 * Runs the kernel `sums` of a text, of two texts with a comma between their names, or of a stored binary, prints its
 * last result, and may save the binary. */
#include "support/producer.h"

#include <CL/cl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void save(cl_program program, const char *path) {
    size_t size;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    void *bytes = malloc(size);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, (void *)&bytes, NULL);
    FILE *file = fopen(path, "we");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        err(1, "%s", path);
    free(bytes);
}

static cl_program load(cl_context context, cl_device_id device, const char *path) {
    sl_span file = sl_test_read_file(path);
    cl_program program =
        strstr(path, ".cl")
            ? clCreateProgramWithSource(context, 1, (const char **)&file.data, NULL, NULL)
            : clCreateProgramWithBinary(context, 1, &device, &file.size, (const uint8_t **)&file.data, NULL, NULL);
    free((void *)file.data);
    return program;
}

static cl_program build(cl_context context, cl_device_id device, char *path, const char *options) {
    cl_program program = load(context, device, path);
    return clBuildProgram(program, 0, NULL, options, NULL, NULL) ? NULL : program;
}

static cl_program link_two(cl_context context, cl_device_id device, char *paths, const char *options) {
    cl_program parts[2];
    for (size_t i = 0; i < SL_COUNT(parts); i++) {
        parts[i] = load(context, device, strsep(&paths, ","));
        clCompileProgram(parts[i], 0, NULL, options, 0, NULL, NULL, NULL, NULL);
    }
    return clLinkProgram(context, 0, NULL, NULL, SL_COUNT(parts), parts, NULL, NULL, NULL);
}

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    if (argc < 3 || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL))
        errx(1, "no file or no device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = (strchr(argv[1], ',') ? link_two : build)(context, device, argv[1], argv[2]);
    if (!program)
        errx(1, "the build failed");
    if (argc > 3)
        save(program, argv[3]);
    int results[32], bias = 1;
    cl_mem buffer = clCreateBuffer(context, 0, sizeof results, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "sums", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&buffer);
    clSetKernelArg(kernel, 1, sizeof bias, &bias);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){SL_COUNT(results)}, &(size_t){8}, 0, NULL, NULL) ||
        clEnqueueReadBuffer(queue, buffer, true, 0, sizeof results, results, 0, NULL, NULL))
        errx(1, "the launch failed");
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    printf("result %d\n", results[SL_COUNT(results) - 1]);
    return 0;
}
