/* sealevel-compiler LIBRARY: runs the compiler for a driver, which sends it jobs through standard input. Whatever a
 * module does to LLVM, it does to this process and not to the application. */
#include "compiler/portable/child.h"
#include "compiler/portable/packing.h"
#include "compiler/portable/wire.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* A process that is idle or has grown large ends, and the driver starts another when it needs one. */
enum { DRIVER = STDIN_FILENO, IDLE_MS = 20000, LARGE_KIB = 512 << 10 };

typedef struct {
    const char *library;
    sl_arena arena;
    sl_letter question;
    sl_status status;
    sl_span result;
    char message[SL_MESSAGE_BYTES];
} sl_service;

static sl_status compile(sl_service *service) {
    void *library = dlopen(service->library, RTLD_LAZY);
    const sl_compiler *compiler = library ? dlsym(library, "sealevel_compiler") : NULL;
    if (!compiler)
        return sl_fail(SL_INTERNAL, "cannot load the compiler: %s", dlerror());
    sl_packed kind = service->question.code == SL_PACKED_SOURCE ? SL_PACKED_SOURCE : SL_PACKED_REQUEST;
    union {
        sl_source source;
        sl_request request;
    } argument;
    if (!sl_unpack(kind, service->question.bytes, &argument))
        return sl_fail(SL_INTERNAL, "the driver and its compiler are of different builds");
    return sl_call_compiler(compiler, kind, &argument, &service->arena, &service->arena, &service->result);
}

static void *work(void *data) {
    sl_service *service = data;
    service->status = compile(service);
    (void)snprintf(service->message, sizeof service->message, "%s", sl_message());
    return NULL;
}

static sl_letter failure(sl_status status, const char *message) {
    return (sl_letter){status, {message, strlen(message)}};
}

static bool has_ended(pthread_t thread) {
    enum { NS_PER_SECOND = 1000000000 };
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long ns = until.tv_nsec + SL_BUDGET_CHECK_MS * 1000000L;
    until = (struct timespec){until.tv_sec + ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    return pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &until) == 0;
}

/* Runs a job on a thread, and watches it and the driver from this one. Gives whether the process is fit for another. */
static bool serve(sl_service *service) {
    bool reads = service->question.code == SL_PACKED_SOURCE;
    sl_budget budget = sl_budget_open("the compiler", getpid(), reads ? SL_READ_SECONDS : SL_COMPILE_SECONDS);
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, service) != 0)
        return false;
    while (!has_ended(thread)) {
        if (poll(&(struct pollfd){.fd = DRIVER, .events = POLLRDHUP}, 1, 0) > 0)
            return false;
        if (sl_budget_check(&budget) != SL_OK) {
            (void)sl_wire_send(DRIVER, failure(reads ? SL_BUILD_FAILED : SL_NO_RESOURCES, sl_message()));
            return false;
        }
    }
    sl_status status = service->status;
    (void)sl_wire_send(DRIVER,
                       status == SL_OK ? (sl_letter){SL_OK, service->result} : failure(status, service->message));
    sl_arena_release(&service->arena);
    struct rusage usage;
    return status != SL_INTERNAL && getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < LARGE_KIB;
}

/* The terminal's signals are for the application, and if memory runs out, this process should go before that. */
static void stand_aside(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    int score = open("/proc/self/oom_score_adj", O_WRONLY);
    dprintf(score, "1000");
    close(score);
    closefrom(STDERR_FILENO + 1);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("This program is a part of Sealevel's driver, which starts it.\n", stderr);
        return EXIT_FAILURE;
    }
    stand_aside();
    /* The application may wait for any child that it has, so this must not stay one. */
    pid_t child = fork();
    if (child != 0)
        _exit(child < 0);
    sl_service service = {.library = argv[1]};
    while (poll(&(struct pollfd){.fd = DRIVER, .events = POLLIN}, 1, IDLE_MS) > 0 &&
           sl_wire_receive(DRIVER, &service.arena, &service.question) == SL_OK && serve(&service)) {
    }
    _exit(EXIT_SUCCESS); /* A job may still be running. */
}
