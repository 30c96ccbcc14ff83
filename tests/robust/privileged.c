/* robust-privileged DRIVER BINARY: builds a stored binary, and prints whether the process has privileges that its user
 * lacks, the device's compute units, and whether the build worked. It opens the driver itself, as loaders take their
 * settings from the environment. */
#include "support/producer.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

int main(int argc, char **argv) {
    void *driver = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    clIcdGetPlatformIDsKHR_fn get_platforms = driver ? dlsym(driver, "clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform;
    if (!get_platforms || get_platforms(1, &platform, NULL) != CL_SUCCESS)
        return EXIT_FAILURE;
    const cl_icd_dispatch *cl = *(const cl_icd_dispatch **)platform;
    cl_device_id device;
    cl_uint units = 0;
    cl_int code;
    cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    cl->clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    sl_span binary = sl_test_read_file(argv[2]);
    cl->clReleaseProgram(cl->clCreateProgramWithBinary(context, 1, &device, &binary.size,
                                                       (const unsigned char **)&binary.data, NULL, &code));
    cl->clReleaseContext(context);
    free((void *)binary.data);
    printf("%lu %u %d\n", getauxval(AT_SECURE), units, code);
    return EXIT_SUCCESS;
}
