/* One small client of each API, so that a test is written once and runs through both. Their functions give the API's
 * own code, which is zero for success, and release what they have made whatever fails. */
#pragma once

#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Launches of a kernel `k(global int *p)`, or `k(global int *p, T value)`. */
typedef struct {
    int *data; /* Copied to the device before, and back after. */
    size_t count;
    size_t items, group; /* A zero means `count`, or the driver's choice. */
    sl_span value;
    unsigned launches; /* A zero counts as one. */
    bool in_place;     /* The kernel gets `data` itself, which only a CPU can. */
    bool immediate;    /* Level Zero: through an immediate list, and not the session's queue. */
} door_job;

typedef struct {
    const char *name;
    bool takes_text;
    /* A session is a context and a queue, which threads may share, as they may a program. */
    int (*open)(void **session);
    void (*close)(void *session);
    /* From SPIR-V, a stored binary, or OpenCL C. A failure leaves its log in door_log. */
    int (*build)(void *session, sl_span input, void **program);
    void (*release)(void *program);
    int (*run)(void *session, void *program, door_job job);
    int build_failure;
    int no_memory[3];
} door;

extern const door level_zero, opencl;
extern _Thread_local char door_log[1 << 15];

/* The door that the running test uses. */
extern const door *api;

/* Starts both loaders. Gives false if there is no device. */
bool doors_start(void);

/* Runs the tests through each door, with a session as their state. */
#define DOOR_TEST(name) cmocka_unit_test_setup_teardown(name, door_setup, door_teardown)
#define DOOR_TESTS_MAIN(tests) door_tests_main(tests, SL_COUNT(tests))
int door_tests_main(const struct CMUnitTest *tests, size_t count);
int door_setup(void **state);
int door_teardown(void **state);

#define CL(...) #__VA_ARGS__
#define SPAN(text) ((sl_span){text, strlen(text)})
bool starts_with(sl_span input, const char *magic);

/* What the door takes for OpenCL C: the text, or SPIR-V. It lasts until the next call. */
sl_span input_for(const char *source);
/* These fail the test if a call fails. */
void *must_build(void *session, sl_span input);
void build_and_run(void *session, sl_span input, door_job job);

/* Adds one to each element, in a loop, so that it is no brief launch. */
extern const char increment[];
void expect_increments(void *session, void *program, door_job job);
/* The same, from the build on. */
void expect_to_work(void *session);

/* Runs `body` in a child with a new session, and fails unless that then exits with zero. */
void in_child(void (*body)(void *session));
/* Starts a child, in which a failed assertion ends the process. */
pid_t start_child(void);
int status_of_child(pid_t child);

size_t count_paths(const char *pattern);
