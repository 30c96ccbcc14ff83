/* A process serves one job at a time and is kept for the next, so there are as many as threads have built at once. */
#include "core/compiler_process.h"

#include "base/file.h"
#include "base/log.h"
#include "base/settings.h"
#include "compiler/portable/child.h"
#include "compiler/portable/packing.h"
#include "compiler/portable/wire.h"
#include "core/background.h"
#include "core/compiler_library.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "sealevel-compiler"

enum { MOST_KEPT = 64 };

typedef struct {
    int number; /* Zero for none. */
    ino_t inode;
} sl_socket;

typedef struct {
    atomic_bool taken;
    sl_socket ours, theirs; /* The second only while the process starts. */
} sl_line;

static sl_line lines[MOST_KEPT];

static ino_t inode_of(int number) {
    struct stat info;
    return fstat(number, &info) == 0 && S_ISSOCK(info.st_mode) ? info.st_ino : 0;
}

/* A daemon closes descriptors that it did not open, and then uses their numbers. */
static bool is_open(const sl_socket *socket) {
    return socket->number > 0 && inode_of(socket->number) == socket->inode;
}

static void close_socket(sl_socket *socket) {
    if (is_open(socket))
        close(socket->number);
    socket->number = 0;
}

/* A child that kept a socket would take its parent's answers, and keep each side from seeing the other end. */
static void drop_lines(void) {
    for (sl_line *line = lines; line < lines + MOST_KEPT; line++) {
        close_socket(&line->ours);
        close_socket(&line->theirs);
        line->taken = false;
    }
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, drop_lines);
}

static sl_status open_sockets(sl_line *line) {
    int ends[2] = {-1, -1};
    (void)socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    for (int i = 0; i < 2; i++) {
        ends[i] = sl_lift_descriptor(ends[i]);
        *(i ? &line->theirs : &line->ours) = (sl_socket){ends[i], inode_of(ends[i])};
    }
    return ends[0] < 0 || ends[1] < 0 ? sl_fail(SL_UNSUPPORTED, "cannot make a socket for the compiler") : SL_OK;
}

static sl_status start_process(int socket, sl_arena *scratch) {
    const char *library = sl_compiler_path(), *folders = secure_getenv("LD_LIBRARY_PATH");
    char real[PATH_MAX];
    if (!realpath(library, real))
        return sl_fail(SL_UNSUPPORTED, "cannot find %.700s", library);
    const char *program = sl_arena_printf(scratch, "%.*s/" PROGRAM, (int)(strrchr(real, '/') - real), real);
    const char *variable = sl_arena_printf(scratch, "LD_LIBRARY_PATH=%s", folders ? folders : "");
    if (!program || !variable)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory to start the compiler");
    const int streams[] = {socket, -1, sl_settings()->log ? STDERR_FILENO : -1};
    pid_t child;
    SL_TRY(sl_child_start(program, (const char *[]){program, real, NULL}, variable, streams, 3, &child));
    int status = 0; /* It forks and ends at once. */
    (void)TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status ? sl_fail(SL_UNSUPPORTED, "%.700s does not start", program) : SL_OK;
}

static void reap_if_ours(pid_t child) {
    char path[32], ended[48];
    (void)snprintf(path, sizeof path, "/proc/%d/stat", child);
    (void)snprintf(ended, sizeof ended, "%d (%.15s) Z", child, PROGRAM);
    if (sl_number_in_file(path, ended))
        waitpid(child, NULL, WNOHANG);
}

/* The first process of a container inherits every orphan, and few programs that find themselves there reap any. */
static void reap_orphans(void) {
    int adopts = 0;
    if (getpid() != 1 && (prctl(PR_GET_CHILD_SUBREAPER, &adopts) != 0 || !adopts))
        return;
    char path[48], word[16];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/children", getpid());
    FILE *children = fopen(path, "re");
    if (!children)
        return;
    while (fscanf(children, "%15s", word) == 1)
        reap_if_ours((pid_t)strtol(word, NULL, 10));
    (void)fclose(children);
}

static sl_status open_line(sl_line *line, sl_arena *scratch) {
    close_socket(&line->ours);
    reap_orphans();
    sl_status status = open_sockets(line);
    if (status == SL_OK)
        status = start_process(line->theirs.number, scratch);
    close_socket(&line->theirs);
    return status;
}

static sl_status exchange(const sl_line *line, sl_letter question, sl_arena *arena, sl_letter *answer) {
    SL_TRY(sl_wire_send(line->ours.number, question));
    return sl_wire_receive(line->ours.number, arena, answer);
}

/* A process that was kept may have ended since, so only a new one's failure counts. */
static sl_status ask_on(sl_line *line, sl_letter question, sl_arena *scratch, sl_arena *arena, sl_letter *answer) {
    sl_status status = is_open(&line->ours) ? exchange(line, question, arena, answer) : SL_ABORTED;
    if (status != SL_ABORTED)
        return status;
    SL_TRY(open_line(line, scratch));
    return exchange(line, question, arena, answer);
}

/* Gives SL_UNSUPPORTED if no process can be started, and SL_ABORTED if one ends without an answer. */
static sl_status ask(sl_letter question, sl_arena *scratch, sl_arena *arena, sl_letter *answer) {
    sl_line spare = {0}, *line = lines;
    while (line < lines + MOST_KEPT && atomic_exchange(&line->taken, true))
        line++;
    line = line < lines + MOST_KEPT ? line : &spare;
    sl_background_pause();
    sl_status status = ask_on(line, question, scratch, arena, answer);
    sl_background_resume();
    if (status != SL_OK || line == &spare)
        close_socket(&line->ours);
    line->taken = false;
    return status;
}

/* For a sandbox that forbids new processes. */
static sl_status run_here(sl_packed kind, const void *argument, sl_arena *scratch, sl_arena *arena, sl_span *out) {
    sl_log(SL_LOG_INFO, "compiling in this process: %s", sl_message());
    const sl_compiler *compiler;
    SL_TRY(sl_load_compiler(&compiler));
    return sl_call_compiler(compiler, kind, argument, scratch, arena, out);
}

static sl_status run(sl_packed kind, const void *argument, sl_arena *scratch, sl_arena *arena, sl_span *out) {
    sl_letter question = {.code = kind}, answer;
    SL_TRY(sl_pack(kind, argument, scratch, &question.bytes));
    sl_status status = ask(question, scratch, arena, &answer);
    if (status == SL_UNSUPPORTED)
        return run_here(kind, argument, scratch, arena, out);
    if (status == SL_ABORTED)
        return kind == SL_PACKED_SOURCE ? SL_BUILD_FAILED : SL_INTERNAL;
    SL_TRY(status);
    *out = answer.bytes;
    return answer.code == SL_OK ? SL_OK : sl_fail((sl_status)answer.code, "%s", (const char *)answer.bytes.data);
}

sl_status sl_run_compiler(sl_packed kind, const void *argument, sl_arena *arena, sl_span *out) {
    sl_arena scratch = {0};
    sl_status status = run(kind, argument, &scratch, arena, out);
    sl_arena_release(&scratch);
    return status;
}
