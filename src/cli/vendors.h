/* The drivers that an OpenCL loader is told of. */
#pragma once

#include "cli/cli.h"

#define CLI_VENDORS_FOLDER "/etc/OpenCL/vendors"

/* The library that an .icd file names, or NULL if it cannot be read. */
const char *cli_read_icd_file(const char *path);

/* The libraries that a loader would open now. */
cli_words cli_opencl_drivers(void);

/* A value for OCL_ICD_VENDORS under which a loader finds `driver`, and all that it finds now but other copies of it. */
const char *cli_vendors_with(const char *driver);
