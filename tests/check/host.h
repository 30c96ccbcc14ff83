/* What host.c needs of either API. A call that fails ends the process. */
#pragma once

#include "base/common.h"

#include <err.h>

enum { ITEMS = 128, GROUP = 64, BYTES = ITEMS * sizeof(int) };

#define OK(call) ((call) ? errx(2, "%s:%d: %s has failed", __FILE__, __LINE__, #call) : (void)0)
#define REFUSED(call) OK(!(call))

typedef enum { WRITABLE, PART, READ_ONLY } buffer_kind;

void api_open(void);
void api_close(void);

void *api_alloc(size_t bytes);
void api_free(void *address);
/* A buffer of BYTES, or else an allocation. It lasts until api_close. */
void *api_buffer(buffer_kind kind, const int *contents);
void api_read(void *buffer, int *out);

/* OpenCL C or SPIR-V. */
void api_build(sl_span code, const char *options);
void api_choose_kernel(const char *name);
void api_set_value(unsigned index, const void *value, size_t size); /* A null value is local memory. */
void api_set_buffer(unsigned index, void *buffer);
void api_set_pointer(unsigned index, void *address);
/* ITEMS in groups of GROUP. Gives whether the API took it. */
bool api_launch(void);
void api_finish(void);

/* Holds the queue until api_release. */
void api_hold(void);
void api_release(void);
/* Gives whether that went well. */
bool api_wait(void);
bool api_copy(void *to, const void *from, size_t bytes);

/* Does what only this API has. */
void api_play(const char *name);
