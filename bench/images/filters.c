/* Times each kernel of filters.cl on each format, on the first device of the first OpenCL platform.
 * usage: bench-images filters.cl FOLDER
 * It prints a line for each, with the first launch's time and the best one's, and leaves the pixels in FOLDER. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 1024, VALUES = 4 * SIDE * SIDE, ROUNDS = 3 };

static const struct {
    const char *name;
    cl_image_format format;
    size_t bytes;
} formats[] = {
    {"rgba8", {CL_RGBA, CL_UNORM_INT8}, 4},
    {"r8", {CL_R, CL_UNORM_INT8}, 1},
    {"rgba32f", {CL_RGBA, CL_FLOAT}, 16},
    {"r32f", {CL_R, CL_FLOAT}, 4},
};
static const char *const filters[] = {"invert", "blur", "sharpen", "tile", "enlarge", "turn"};

static cl_context context;
static cl_command_queue queue;
static cl_int status;
static float values[VALUES];

/* For a call that reports through `status`. */
#define CHECKED(call) checked(call, #call)
static void *checked(void *made, const char *what) {
    if (status != CL_SUCCESS)
        errx(1, "%s: OpenCL error %d", what, status);
    return made;
}
#define CHECK(call) (status = (call), checked(NULL, #call))

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static cl_program start(const char *path) {
    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = CHECKED(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    queue = CHECKED(clCreateCommandQueueWithProperties(context, device, NULL, &status));
    char *text = NULL;
    FILE *file = fopen(path, "re");
    if (!file || getdelim(&text, &(size_t){0}, '\0', file) < 0 || fclose(file))
        err(1, "%s", path);
    cl_program program = CHECKED(clCreateProgramWithSource(context, 1, (const char **)&text, NULL, &status));
    free(text);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

/* Its bytes, too, are random enough for an image of bytes. */
static cl_mem noise(const cl_image_format *format) {
    unsigned short seed[3] = {1};
    for (size_t i = 0; i < VALUES; i++)
        values[i] = (float)erand48(seed);
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, SIDE, SIDE, .mem_object = NULL};
    return CHECKED(clCreateImage(context, CL_MEM_COPY_HOST_PTR, format, &desc, values, &status));
}

static double launch_ms(cl_kernel kernel) {
    double start = now_ms();
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){SIDE, SIDE}, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
    return now_ms() - start;
}

static void save(cl_mem image, size_t pixel_bytes, const char *path) {
    CHECK(clEnqueueReadImage(queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){SIDE, SIDE, 1}, 0, 0, values, 0, NULL,
                             NULL));
    FILE *file = fopen(path, "we");
    if (!file || !fwrite(values, pixel_bytes * SIDE * SIDE, 1, file) || fclose(file))
        err(1, "%s", path);
}

static void run(cl_program program, size_t format, const char *filter, const cl_mem images[2], const char *folder) {
    cl_kernel kernel = CHECKED(clCreateKernel(program, filter, &status));
    for (cl_uint i = 0; i < 2; i++)
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), (const void *)&images[i]));
    double first = launch_ms(kernel), best = INFINITY;
    for (int i = 0; i < ROUNDS; i++)
        best = fmin(best, launch_ms(kernel));
    printf("%s.%s %.3f %.3f\n", filter, formats[format].name, first, best);
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", folder, filter, formats[format].name);
    save(images[1], formats[format].bytes, path);
    CHECK(clReleaseKernel(kernel));
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "usage: bench-images filters.cl FOLDER");
    cl_program program = start(argv[1]);
    for (size_t format = 0; format < sizeof formats / sizeof *formats; format++) {
        const cl_mem images[] = {noise(&formats[format].format), noise(&formats[format].format)};
        for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
            run(program, format, filters[i], images, argv[2]);
        for (int i = 0; i < 2; i++)
            CHECK(clReleaseMemObject(images[i]));
    }
}
