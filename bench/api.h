/* What the runner asks of a compute API: one device, one in-order queue and one kernel. A failure ends the process. */
#pragma once

#include <stddef.h>

typedef struct {
    unsigned dims;
    size_t global[3];
    size_t local[3]; /* Zero leaves the choice to the driver. */
} api_range;

/* Opens the first device of the one driver that is visible. `kind` is "cpu" or "gpu". */
void api_open(const char *kind);
/* Gives back all but the buffers. */
void api_close(void);
const char *api_device_name(void);

/* Builds the kernel `k` from SPIR-V, or from OpenCL C with these options if the API takes that. */
void api_build(const char *code, size_t size, const char *options);
/* With no value, the argument is local memory of this size. */
void api_set_arg(unsigned index, const void *value, size_t size);
void api_set_range(const api_range *range);

/* A buffer is device memory, and is passed to a kernel as this handle. Copies have ended when they return. */
void *api_new_buffer(size_t bytes);
void api_free_buffer(void *buffer);
void api_write(void *buffer, const void *data, size_t bytes);
void api_read(void *buffer, void *data, size_t bytes);

/* Queues one launch without waiting for it. */
void api_launch(void);
void api_finish(void);
/* Records so many launches, which api_replay queues. Where the driver cannot record, that queues them one by one. */
void api_record(unsigned launches);
void api_replay(void);

/* The runner's monotonic clock. */
double now_ms(void);
/* The whole of a file and a NUL, for the caller to free. */
char *read_file(const char *path, size_t *size);
