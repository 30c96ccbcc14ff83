/* Queues, lists, events and memory that go when the test ends. */
#pragma once

#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

#define FOREVER UINT64_MAX
enum { MILLISECOND = 1000000 };

/* An entry point as the driver serves it, which works under a loader that is too old to have it. */
#define DIRECT(test, name) ((typeof(&(name)))find_function(test, #name))
void *find_function(sl_test *test, const char *name);

/* Whether the loader's validation layer is on. It refuses some calls that the driver takes. docs/level-zero.md names
 * its faults. */
bool has_layers(void);
void skip_under_layers(const char *reason);

/* The mocks of tests/cl have the sonames of NVIDIA's libraries, which are then never looked for. */
void *load_mock(const char *name);

ze_command_queue_handle_t new_queue(sl_test *test);
ze_command_list_handle_t new_list(sl_test *test);
ze_command_list_handle_t new_mutable_list(sl_test *test);
/* Has a list that the test has made itself go in the same way. */
ze_command_list_handle_t own_list(sl_test *test, ze_command_list_handle_t list);
/* Runs a closed list on a queue of its own, and waits. */
void run_list(sl_test *test, ze_command_list_handle_t list);
/* Asynchronous. */
ze_command_list_handle_t new_immediate_list(sl_test *test);
ze_command_list_handle_t new_immediate_list_as(sl_test *test, ze_command_queue_desc_t desc);
ze_fence_handle_t new_fence(sl_test *test, ze_command_queue_handle_t queue);
ze_event_handle_t new_event(sl_test *test, ze_event_pool_flags_t flags);
ze_event_handle_t new_counted_event(sl_test *test, ze_event_counter_based_flags_t flags, const void *chain);
void *new_memory(sl_test *test, ze_memory_type_t type, size_t size);
ze_result_t try_memory(sl_test *test, ze_memory_type_t type, size_t size, size_t alignment, void **out);

ze_kernel_handle_t new_kernel(sl_test *test, const char *source, const char *name);
/* A kernel with a loop, in groups of 64, that adds one to each element. */
ze_kernel_handle_t new_increment(sl_test *test, uint32_t *data);
void append_increment(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t items,
                      ze_event_handle_t signal, ze_event_handle_t wait);
/* Through the device, so that they work on any memory. Sizes are in bytes. */
void fill_words(sl_test *test, void *memory, size_t size, uint32_t value);
void expect_words(sl_test *test, const void *memory, size_t size, uint32_t value);
void assert_all(const uint32_t *data, size_t count, uint32_t value);
