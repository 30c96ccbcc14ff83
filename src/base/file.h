/* Files and folders. */
#pragma once

#include "base/arena.h"

#include <limits.h>

/* All of a regular file, followed by a NUL that is not counted. */
bool sl_read_file(int file, sl_arena *arena, sl_span *out);
bool sl_write_all(int file, sl_span bytes);

/* Makes a new file in a folder from which the sealevel command gathers records. Gives its descriptor, open for reading
 * and writing, or -1. */
int sl_create_record_file(const char *folder, char path[PATH_MAX]);

/* Whether a file may grow to this size. Writing past the process's limit on files would end it. */
bool sl_may_write(uint64_t size);

/* Makes a folder and those above it, for the user alone, unless they would be in one of sudo's caller. The path is
 * changed meanwhile. */
void sl_make_folders(char *path);

/* The same, and tells whether the last is now a folder, and no link, that only this user can change. */
bool sl_make_private_folder(char *path);

/* The number on the first line that starts with the label, or zero. */
uint64_t sl_number_in_file(const char *path, const char *label);
