/* An OpenCL program to be profiled. It takes the names of scenes, each with a count, and plays them in order. */
#include <CL/cl.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ITEMS = 4096, GROUP = 64, THREADS = 4, MOST_DEVICES = 16, NO_DEVICE = 77 };

static const char *source =
    "kernel void scale(global float *x) { size_t i = get_global_id(0); x[i] = x[i] * 0.5f + 1; }\n"
    "kernel void pick(global float *x) { size_t i = get_global_id(0); if (i % 2 == 0) x[i] = x[i * 97 % 4096 | 1]; }\n"
    "kernel void slow(global float *x) {\n"
    "    float y = x[get_global_id(0)];\n"
    "    for (int i = 0; i < 20000; i++) y = y * 0.5f + 1;\n"
    "    x[get_global_id(0)] = y;\n"
    "}\n"
    "kernel void say(global float *x) { if (get_global_id(0) == 0) printf(\"kernel\\n\"); }\n";

static cl_device_id devices[MOST_DEVICES];
static cl_uint device_count;
static cl_context context;
static cl_program program;
static cl_int error;

#define OK(call) ((call) ? errx(EXIT_FAILURE, "%s failed", #call) : (void)0)

typedef struct {
    cl_command_queue queue;
    cl_mem buffer;
    long count;
} stage;

static void open_platform(void) {
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &device_count))
        exit(NO_DEVICE);
    context = clCreateContext(NULL, device_count, devices, NULL, NULL, &error);
    program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    OK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
}

static stage open_stage(cl_device_id device, long count) {
    const cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    stage s = {clCreateCommandQueueWithProperties(context, device, timed, &error),
               clCreateBuffer(context, 0, ITEMS * sizeof(float), NULL, &error), count};
    OK(clEnqueueFillBuffer(s.queue, s.buffer, &(float){0}, sizeof(float), 0, ITEMS * sizeof(float), 0, NULL, NULL));
    return s;
}

static void launch(const stage *s, const char *name, size_t items, cl_event *done) {
    cl_kernel kernel = clCreateKernel(program, name, &error);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&s->buffer));
    for (long i = 0; i < s->count; i++)
        OK(clEnqueueNDRangeKernel(s->queue, kernel, 1, NULL, &items, &(size_t){GROUP}, 0, NULL, done));
    OK(clReleaseKernel(kernel));
}

static void scale(stage *s) {
    launch(s, "scale", ITEMS, NULL);
}

static void pick(stage *s) {
    launch(s, "pick", ITEMS, NULL);
}

static void say(stage *s) {
    launch(s, "say", GROUP, NULL);
}

static void uneven(stage *s) {
    launch(s, "scale", GROUP + 5, NULL);
}

/* Prints the time that its last launch took by the API's own events. */
static void slow(stage *s) {
    cl_event done;
    cl_ulong start, end;
    launch(s, "slow", ITEMS, &done);
    OK(clWaitForEvents(1, &done));
    OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    printf("%llu\n", (unsigned long long)(end - start));
}

static void copies(stage *s) {
    static float host[ITEMS];
    OK(clEnqueueWriteBuffer(s->queue, s->buffer, CL_FALSE, 0, 1000, host, 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(s->queue, s->buffer, s->buffer, 0, 2000, 300, 0, NULL, NULL));
    scale(s);
    OK(clEnqueueReadBuffer(s->queue, s->buffer, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL));
    printf("%g\n", host[ITEMS - 1]);
}

static void *run_thread(void *data) {
    stage *s = data;
    scale(s);
    OK(clFinish(s->queue));
    return NULL;
}

static void threads(stage *s) {
    pthread_t ids[THREADS];
    stage stages[THREADS];
    for (cl_uint i = 0; i < THREADS; i++) {
        stages[i] = open_stage(devices[i % device_count], s->count);
        OK(pthread_create(&ids[i], NULL, run_thread, &stages[i]));
    }
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(ids[i], NULL));
}

/* The child runs the code that its parent has compiled. */
static void forked(stage *s) {
    run_thread(s);
    if (fork() == 0) {
        stage own = open_stage(devices[0], s->count);
        run_thread(&own);
        _exit(0);
    }
    wait(NULL);
    scale(s);
}

static void leave(stage *s) {
    cl_event never = clCreateUserEvent(context, &error);
    OK(clEnqueueBarrierWithWaitList(s->queue, 1, &never, NULL));
    scale(s);
    exit(3);
}

static void crash(stage *s) {
    OK(clFinish(s->queue));
    s->buffer = NULL;
    pick(s);
}

static void hang([[maybe_unused]] stage *s) {
    puts("ready");
    (void)fflush(stdout);
    pause();
}

static const struct {
    const char *name;
    void (*play)(stage *s);
} scenes[] = {{"scale", scale}, {"pick", pick},     {"say", say},         {"uneven", uneven},
              {"slow", slow},   {"copies", copies}, {"threads", threads}, {"fork", forked},
              {"leave", leave}, {"crash", crash},   {"hang", hang}};

int main(int argc, char **argv) {
    open_platform();
    stage s = open_stage(devices[0], 0);
    for (int i = 1; i + 1 < argc; i += 2) {
        s.count = strtol(argv[i + 1], NULL, 10);
        for (size_t j = 0; j < sizeof scenes / sizeof *scenes; j++)
            if (strcmp(scenes[j].name, argv[i]) == 0)
                scenes[j].play(&s);
        OK(clFinish(s.queue));
    }
    return 0;
}
