/* Everything goes to and from clang through files in memory, so that no folder has to be writable and no pipe can
 * fill up or raise a signal in the host. */
#include "compiler/portable/clang.h"

#include "base/file.h"
#include "compiler/language.h"
#include "compiler/portable/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLANG "clang-22"
#define ENABLE(name) ",+" #name

static const char language[] = "-cl-ext=-all" SL_C_EXTENSIONS(ENABLE) SL_C_FEATURES(ENABLE);

static const char *const fixed_flags[] = {
    CLANG, "--no-default-config", "--target=spir64", "-xcl", "-", "-c", "-emit-llvm", "-o-", "-fno-crash-diagnostics",
    /* -O0 would leave out the bodies of inline functions. */
    "-O2", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers", "-fno-strict-aliasing",
    /* The device. */
    "-Xclang", language, "-D__OPENCL_VERSION__=300", "-cl-std=CL1.2", "-cl-kernel-arg-info",
    /* These extensions are for every version. Clang defines their macros from 2.0 on, or never. */
    "-Dcl_khr_extended_bit_ops", "-Dcl_khr_integer_dot_product", "-D__opencl_c_integer_dot_product_input_4x8bit",
    "-D__opencl_c_integer_dot_product_input_4x8bit_packed", "-Dcl_khr_image2d_from_buffer",
    /* Programs were written for compilers that only warn of these. */
    "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
    /* Hosts often count a string's final NUL in its length. */
    "-Wno-null-character",
    /* Embedded headers appear in the current folder. */
    "-I.", "-MD", "-MTx"};

/* The text goes along, so that a debugger can show it wherever the binary is loaded. */
static const char *const debug_flags[] = {"-g", "-gdwarf-5", "-gembed-source",
                                          ("-fdebug-compilation-dir=" SL_SOURCE_FOLDER)};

/* The first three are clang's standard streams. The headers follow. */
enum { SOURCE, BITCODE, LOG, DEPENDENCIES, FIXED_FILES };
enum { MOST_OUTPUT_BYTES = 256 << 20 };

typedef struct {
    sl_arena *arena;
    int *files;
    uint32_t file_count;
    const char **argv;
    uint32_t argc;
} sl_clang_run;

static const char *search_path(void) {
    const char *path = secure_getenv("PATH");
    return path && *path ? path : "/usr/local/bin:/usr/bin:/bin";
}

static bool find_clang(char path[PATH_MAX], struct stat *info) {
    for (const char *folder = search_path(); *folder;) {
        int length = (int)strcspn(folder, ":");
        (void)snprintf(path, PATH_MAX, "%.*s/" CLANG, length, folder);
        if (stat(path, info) == 0 && S_ISREG(info->st_mode) && access(path, X_OK) == 0)
            return true;
        folder += length + (folder[length] != '\0');
    }
    return false;
}

static const char *name_of_text(const sl_options *options) {
    return options->file_name ? options->file_name : "program.cl";
}

sl_digest sl_clang_digest(const sl_text *text, const sl_options *options) {
    char path[PATH_MAX];
    struct stat info;
    int64_t identity[2] = {0};
    if (find_clang(path, &info))
        memcpy(identity, (int64_t[]){info.st_size, info.st_mtime}, sizeof identity);
    sl_digest digest = sl_digest_add((sl_digest){0}, identity, sizeof identity);
    digest = sl_digest_add(digest, name_of_text(options), options->debug_info ? strlen(name_of_text(options)) : 0);
    for (uint32_t i = 0; i < options->clang_flag_count; i++)
        digest = sl_digest_add(digest, options->clang_flags[i], strlen(options->clang_flags[i]));
    return sl_digest_add(digest, text->text.data, text->text.size);
}

static sl_status add_file(sl_clang_run *run, sl_span content) {
    if (!sl_may_write(content.size))
        return sl_fail(SL_NO_HOST_MEMORY, "the text for " CLANG " is larger than the process's limit on files");
    int file = sl_lift_descriptor(memfd_create("sealevel", MFD_CLOEXEC));
    if (file < 0)
        return sl_fail(SL_NO_HOST_MEMORY, "cannot make a file for " CLANG ": %s", strerrordesc_np(errno));
    run->files[run->file_count++] = file;
    if (!sl_write_all(file, content) || lseek(file, 0, SEEK_SET) != 0)
        return sl_fail(SL_NO_HOST_MEMORY, "cannot fill a file for " CLANG ": %s", strerrordesc_np(errno));
    return SL_OK;
}

static sl_status add_flag(sl_clang_run *run, const char *flag) {
    run->argv[run->argc++] = flag;
    return flag ? SL_OK : sl_fail(SL_NO_HOST_MEMORY, "out of memory for the options of " CLANG);
}

static sl_status add_header(sl_clang_run *run, const sl_header *header) {
    if (strchr(header->name, ';'))
        return sl_fail(SL_BUILD_FAILED, "the header \"%.200s\" has a semicolon in its name", header->name);
    SL_TRY(add_file(run, header->text));
    SL_TRY(add_flag(run, "-Xclang"));
    SL_TRY(add_flag(run, "-remap-file"));
    SL_TRY(add_flag(run, "-Xclang"));
    return add_flag(run, sl_arena_printf(run->arena, "%s%s;/proc/self/fd/%d", *header->name == '/' ? "" : "./",
                                         header->name, run->files[run->file_count - 1]));
}

/* Clang passes over a byte-order mark only at the very start, and hosts put lines of their own ahead of a file. */
static void blank_marks(int file, sl_span text) {
    static const char mark[] = "\n\xef\xbb\xbf";
    const char *start = text.data;
    for (const char *at = start; text.size && (at = memmem(at, text.size - (at - start), mark, strlen(mark))); at++)
        (void)pwrite(file, "\n   ", strlen(mark), at - start);
}

static sl_status add_debug_flags(sl_clang_run *run, const sl_options *options) {
    for (size_t i = 0; i < SL_COUNT(debug_flags); i++)
        SL_TRY(add_flag(run, debug_flags[i]));
    return add_flag(run, sl_arena_printf(run->arena, "-fdebug-prefix-map=<stdin>=%s", name_of_text(options)));
}

static sl_status prepare(sl_clang_run *run, const sl_text *text, const sl_options *options) {
    run->files = SL_NEW(run->arena, int, FIXED_FILES + (size_t)text->header_count);
    run->argv = SL_NEW(run->arena, const char *,
                       SL_COUNT(fixed_flags) + SL_COUNT(debug_flags) + options->clang_flag_count +
                           4 * (size_t)text->header_count + 3);
    if (!run->files || !run->argv)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory to run " CLANG);
    for (int i = 0; i < FIXED_FILES; i++)
        SL_TRY(add_file(run, i == SOURCE ? text->text : (sl_span){0}));
    blank_marks(run->files[SOURCE], text->text);
    for (size_t i = 0; i < SL_COUNT(fixed_flags); i++)
        SL_TRY(add_flag(run, fixed_flags[i]));
    if (options->debug_info)
        SL_TRY(add_debug_flags(run, options));
    for (uint32_t i = 0; i < options->clang_flag_count; i++)
        SL_TRY(add_flag(run, options->clang_flags[i]));
    for (uint32_t i = text->header_count; i-- > 0;) /* To clang, the last one counts. */
        SL_TRY(add_header(run, &text->headers[i]));
    return add_flag(run, sl_arena_printf(run->arena, "-MF/proc/self/fd/%d", run->files[DEPENDENCIES]));
}

/* Clang gets none of the variables that could change its work. A few macros can make warnings without end. */
static sl_status start(const sl_clang_run *run, pid_t *child) {
    char path[PATH_MAX];
    if (!find_clang(path, &(struct stat){0}))
        return sl_fail(SL_UNSUPPORTED, "OpenCL C needs " CLANG ", which is not on the PATH. "
                                       "On Debian it is in the package of that name.");
    const char *variable = sl_arena_printf(run->arena, "PATH=%s", search_path());
    if (!variable)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory to run " CLANG);
    SL_TRY(sl_child_start(path, run->argv, variable, run->files, run->file_count, child));
    prlimit(*child, RLIMIT_FSIZE, &(struct rlimit){MOST_OUTPUT_BYTES, MOST_OUTPUT_BYTES}, NULL);
    prlimit(*child, RLIMIT_CORE, &(struct rlimit){0}, NULL);
    struct rlimit time; /* Its budget has the soft limit, at which clang would print a report of a crash. */
    if (getrlimit(RLIMIT_CPU, &time) == 0)
        prlimit(*child, RLIMIT_CPU, &(struct rlimit){time.rlim_max, time.rlim_max}, NULL);
    return SL_OK;
}

/* If the host ignores SIGCHLD or reaps every child, this still waits, but the output alone tells how it went. */
static sl_status await(pid_t child, int *status) {
    sl_budget budget = sl_budget_open(CLANG, child, SL_READ_SECONDS);
    struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, child, 0), .events = POLLIN};
    sl_status verdict = SL_OK;
    while (waitpid(child, status, WNOHANG) == 0) {
        if (verdict != SL_OK)
            kill(child, SIGKILL);
        if (poll(&end, 1, SL_BUDGET_CHECK_MS) <= 0 && verdict == SL_OK)
            verdict = sl_budget_check(&budget);
    }
    if (end.fd >= 0)
        close(end.fd);
    return verdict;
}

/* Whether the text or an option may ask for the time, or for a file that need not exist. */
static bool may_look_around(const sl_clang_run *run, sl_span text) {
    static const char *const words[] = {"__has_include", "__has_embed", "__DATE__", "__TIME"};
    for (size_t i = 0; i < SL_COUNT(words); i++) {
        if (text.size && memmem(text.data, text.size, words[i], strlen(words[i])))
            return true;
        for (uint32_t j = 0; j < run->argc; j++)
            if (strstr(run->argv[j], words[i]))
                return true;
    }
    return false;
}

/* Whether the rule that clang wrote for make names only one file, which is then its own default header. */
static bool read_no_file(sl_span rule) {
    int end = -1;
    (void)sscanf(rule.data, "x:%*[ \\\n]/%*s %n", &end);
    return end == (int)rule.size;
}

static sl_status execute(const sl_clang_run *run, sl_span text, sl_clang_output *out) {
    pid_t child;
    int status = 0;
    SL_TRY(start(run, &child));
    SL_TRY(await(child, &status));
    sl_span log, dependencies;
    if (!sl_read_file(run->files[LOG], run->arena, &log) ||
        !sl_read_file(run->files[BITCODE], run->arena, &out->bitcode) ||
        !sl_read_file(run->files[DEPENDENCIES], run->arena, &dependencies))
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for the output of " CLANG);
    out->log = log.data;
    out->self_contained = read_no_file(dependencies) && !may_look_around(run, text);
    if (WIFSIGNALED(status))
        return sl_fail(SL_BUILD_FAILED, CLANG " was ended by signal %d (%s)", WTERMSIG(status),
                       sigdescr_np(WTERMSIG(status)));
    return status == 0 && out->bitcode.size ? SL_OK : sl_fail(SL_BUILD_FAILED, "the program does not compile");
}

sl_status sl_run_clang(const sl_text *text, const sl_options *options, sl_arena *arena, sl_clang_output *out) {
    *out = (sl_clang_output){.log = ""};
    sl_clang_run run = {.arena = arena};
    sl_status status = prepare(&run, text, options);
    if (status == SL_OK)
        status = execute(&run, text->text, out);
    for (uint32_t i = 0; i < run.file_count; i++)
        close(run.files[i]);
    return status;
}
