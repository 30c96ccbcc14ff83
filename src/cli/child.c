#include "cli/child.h"

#include "base/thread.h"
#include "cli/environment.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

error_t cli_parse_program(int key, struct argp_state *state) {
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name a program to run");
    return ARGP_ERR_UNKNOWN;
}

/* The path is absolute, since the program may change its directory. */
static const char *make_folder(void) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent == '/' ? parent : P_tmpdir;
    const char *folder = mkdtemp(cli_format("%s/sealevel-XXXXXX", parent));
    if (!folder)
        err(CLI_FAILED, "cannot make a folder in %s", parent);
    return folder;
}

static void gather_files(const char *folder, cli_child *child) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        warn("the records in %s are lost", folder);
    for (int i = 0; i < count; i++) {
        const char *path = cli_format("%s/%s", folder, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.') {
            SL_PUSH(&cli_arena, &child->files, cli_read_file(path));
            unlink(path);
        }
        free(entries[i]);
    }
    free((void *)entries);
    rmdir(folder);
}

/* Gives zero, or why the program did not start. That comes back through a pipe, which a successful exec closes. */
static int start(char **command, const char *assignment, const sigset_t *mask, pid_t *out) {
    int ends[2], error = 0;
    *out = pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (*out < 0)
        return errno;
    if (*out == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* The one signal that cannot be passed on. */
        sigprocmask(SIG_SETMASK, mask, NULL);
        if (putenv((char *)assignment) == 0)
            execvp(command[0], command);
        (void)!write(ends[1], &(int){errno}, sizeof error);
        _exit(CLI_FAILED);
    }
    close(ends[1]);
    (void)!read(ends[0], &error, sizeof error);
    close(ends[0]);
    return error;
}

static int wait_for(pid_t program, const sigset_t *signals) {
    int status = 0;
    while (waitpid(program, &status, WNOHANG) == 0) {
        siginfo_t info;
        const int number = sigwaitinfo(signals, &info);
        /* The terminal sends its keys' signals to the program too. */
        const bool from_keys = (number == SIGINT || number == SIGQUIT) && info.si_code == SI_KERNEL;
        if (number > 0 && number != SIGCHLD && !from_keys)
            kill(program, number);
    }
    return status;
}

static sigset_t awaited_signals(void) {
    static const int numbers[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < SL_COUNT(numbers); i++)
        sigaddset(&signals, numbers[i]);
    return signals;
}

cli_child cli_run_child(char **command, const char *setting, const char *words) {
    cli_set_environment();
    sigset_t signals = awaited_signals(), usual;
    signal(SIGCHLD, SIG_DFL); /* Ignoring it, which is inherited, would discard the program's status. */
    sigprocmask(SIG_BLOCK, &signals, &usual);
    const char *folder = make_folder();
    cli_child child = {.command = command, .start = sl_now()};
    pid_t program = 0;
    const int error =
        start(command, cli_format("%s=%s%s%s", setting, words, *words ? "," : "", folder), &usual, &program);
    if (!error)
        child.status = wait_for(program, &signals);
    child.end = sl_now();
    gather_files(folder, &child);
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0) { /* These were meant for the program. */
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    errno = error;
    if (error)
        err(error == ENOENT ? 127 : 126, "%s", command[0]);
    return child;
}

int cli_child_status(const cli_child *child) {
    return WIFSIGNALED(child->status) ? 128 + WTERMSIG(child->status) : WEXITSTATUS(child->status);
}

int cli_end_like(const cli_child *child) {
    if (WIFSIGNALED(child->status)) {
        fflush(NULL);
        prctl(PR_SET_DUMPABLE, 0); /* A core file of this process would replace the program's. */
        signal(WTERMSIG(child->status), SIG_DFL);
        raise(WTERMSIG(child->status));
    }
    return cli_child_status(child);
}

/* A process that outlives the program may be adding a record, which can then reach past what was read. */
const sl_record *cli_next_record(sl_span file, const sl_record *record) {
    const uint64_t all = file.size / SL_RECORD_UNIT;
    const uint64_t next =
        record ? ((const char *)record - (const char *)file.data) / SL_RECORD_UNIT + record->units : 0;
    record = cli_record_at(file, next);
    return next < all && record->units && next + record->units <= all ? record : NULL;
}
