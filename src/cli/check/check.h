/* What `sealevel check` makes of the records that a program leaves. */
#pragma once

#include "cli/report.h"
#include "core/check/format.h"

typedef struct {
    const sl_finding *finding;
    uint64_t count, leaked_bytes;
    const char *kernel, *object, *message; /* Empty where there is none. */
    const sl_source_line *lines[2];        /* Of its two sides, or null. */
} cli_finding;

typedef struct {
    const cli_child *child;
    SL_LIST(cli_finding) findings; /* In the order in which they came, with leaks last. */
    uint32_t kernels;              /* That were checked. */
    bool incomplete;               /* Records were lost. */
} cli_verdict;

extern const char *const cli_finding_kinds[SL_FOUND_KINDS];

/* `ignored` has a bit for each sl_finding_kind. */
cli_verdict cli_read_findings(const cli_child *child, uint32_t ignored);

/* The innermost line that is the program's own, and not in a header of SYCL or of the system. */
const sl_source_line *cli_own_line(const sl_source_line *line);
const char *cli_deed_name(sl_deed deed);
const char *cli_region_name(sl_region_kind region);
/* Whether it is about an access to memory. */
bool cli_has_access(const sl_finding *finding);
/* One sentence on what happened. */
const char *cli_explain(const cli_finding *found);

void cli_print_verdict(const cli_verdict *verdict, FILE *file);
void cli_write_verdict(const cli_verdict *verdict, const char *path);
