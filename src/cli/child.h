/* Runs an unmodified program as `exec` does, and gathers what the driver in each of its processes has recorded. */
#pragma once

#include "cli/cli.h"
#include "core/profile_format.h"

typedef struct {
    char **command; /* Ends with a null. */
    int status;     /* As waitpid gives it. */
    uint64_t start, end;
    SL_LIST(sl_span) files; /* Those made by sl_create_record_file, oldest first. A NUL follows each. */
} cli_child;

/* For a parser run with ARGP_IN_ORDER: asks for a program, and leaves it and its arguments alone. */
error_t cli_parse_program(int key, struct argp_state *state);

/* Gives the program `setting`=`words`,FOLDER, with a private folder that is gone when this returns. `words` may be
 * empty. Signals sent to this process go to the program, so that one that is interrupted still gets its report. If it
 * cannot be started, this exits as `exec` does. */
cli_child cli_run_child(char **command, const char *setting, const char *words);

static inline const sl_record *cli_record_at(sl_span file, uint64_t units) {
    return (const sl_record *)((const char *)file.data + units * SL_RECORD_UNIT);
}

/* Gives the first record if `record` is null, and null after the last. */
const sl_record *cli_next_record(sl_span file, const sl_record *record);

/* As a shell would give it: 128 and the signal's number for a program that a signal has ended. */
int cli_child_status(const cli_child *child);
/* Gives the program's exit status, or ends this process by the signal that ended the program. */
int cli_end_like(const cli_child *child);
