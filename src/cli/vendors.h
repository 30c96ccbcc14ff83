#pragma once

/* A value for OCL_ICD_VENDORS under which an OpenCL loader finds `driver` and all that it finds now. */
const char *cli_vendors_with(const char *driver);
