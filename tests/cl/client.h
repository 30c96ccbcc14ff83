/* OpenCL for cmocka tests, through the system's ICD loader and with a second platform installed. Each test gets a
 * context of all devices and an in-order queue on the first. SEALEVEL_DEVICES and SL_TEST_FILTER work as in
 * support/harness.h. */
#pragma once

#include "support/producer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>

#include <CL/cl_ext.h>
#include <cmocka.h>

enum { MAX_DEVICES = 32, SKIPPED = 77 };

typedef struct {
    cl_platform_id platform, other_platform;
    cl_device_id device, devices[MAX_DEVICES];
    cl_uint device_count;
    cl_context context;
    cl_command_queue queue;
    cl_int error; /* For the calls that make something. */
} cl_client;

extern cl_client cl;

/* Gives false if there is no device. */
bool client_start(void);
int client_setup(void **state);
/* Fails unless the context ends, which shows that no object is left. */
int client_teardown(void **state);

#define TEST(name) static void name([[maybe_unused]] void **state)
#define CL_TEST(name) cmocka_unit_test_setup_teardown(name, client_setup, client_teardown)
#define CL_TEST_MAIN(tests) (client_start() ? cmocka_run_group_tests(tests, NULL, NULL) != 0 : SKIPPED)

#define EXPECT(code, call) assert_int_equal((cl_int)(call), code)
#define OK(call) EXPECT(CL_SUCCESS, call)
/* For a call that reports through cl.error, and gives null when it fails. */
#define REFUSED(code, call) (assert_null(call), EXPECT(code, cl.error))
#define NO_EVENTS 0, NULL, NULL
#define INTEL(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(cl.platform, #name))

/* The answer to a query, which must have the size of the type. */
#define INFO(type, function, ...)                                                                                      \
    ({                                                                                                                 \
        type answer;                                                                                                   \
        size_t answer_size;                                                                                            \
        OK(function(__VA_ARGS__, sizeof(type), (void *)&answer, &answer_size));                                        \
        assert_int_equal(answer_size, sizeof(type));                                                                   \
        answer;                                                                                                        \
    })
/* The same for text, which lasts until the next such query. */
#define TEXT(function, ...) (OK(function(__VA_ARGS__, sizeof client_text, client_text, NULL)), client_text)
extern char client_text[16384];

/* Each of these has the object released when the test ends, and fails for null. */
cl_command_queue keep_queue(cl_command_queue queue);
cl_mem keep_buffer(cl_mem buffer);
cl_event keep_event(cl_event event);
cl_program keep_program(cl_program program);
cl_kernel keep_kernel(cl_kernel kernel);

/* So do these. A buffer starts as a copy of `data`, if there is any. */
cl_command_queue make_queue(cl_device_id device, cl_command_queue_properties flags);
cl_mem make_buffer(size_t size, const void *data);
cl_event make_user_event(void);
cl_program make_program(const char *source);
/* Builds a program, and gives its kernel "k". */
cl_kernel build_kernel(cl_program program, const char *options);

void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer);
void launch(cl_command_queue queue, cl_kernel kernel, size_t items);
void read_buffer(cl_mem buffer, size_t size, void *out);
cl_int first_int(cl_mem buffer);
cl_int status_of(cl_event event);

/* Waits for another thread to bring a counter to a value, and fails after a minute. */
void await_count(const atomic_int *counter, int value);
