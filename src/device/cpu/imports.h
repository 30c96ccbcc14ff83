#pragma once

/* The address of a function that compiled code may call, or null. */
const void *sl_cpu_import(const char *name);
