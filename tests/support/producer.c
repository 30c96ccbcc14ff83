#include "support/producer.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Shell scripts whose arguments are the source file, the output file and the flags. */
static const char *const scripts[] = {
    [SL_CLANG_22] = "clang-22 --target=spirv64 -x cl -cl-std=CL3.0 -O2 $3 -c \"$1\" -o \"$2\"",
    [SL_BITCODE] = ("clang-22 --target=spir64 -x cl -cl-std=CL3.0 -O2 -Xclang -disable-llvm-passes $3 "
                    "-emit-llvm -c \"$1\" -o \"$2\""),
    [SL_LLVM_SPIRV_15] =
        "clang-15 --target=spir64 -x cl -cl-std=CL3.0 -O2 $3 -emit-llvm -c \"$1\" -o \"$2\" && "
        "llvm-spirv-15 --spirv-ext=+SPV_EXT_shader_atomic_float_add,+SPV_KHR_no_integer_wrap_decoration"
        " \"$2\" -o \"$2\"",
};

void sl_test_path(char *out, const char *path) {
    char program[PATH_MAX];
    bool relative = path[0] != '/' && realpath("/proc/self/exe", program);
    (void)snprintf(out, PATH_MAX, "%s%s%s", relative ? dirname(dirname(program)) : "", relative ? "/" : "", path);
}

sl_span sl_test_read_file(const char *path) {
    char absolute[PATH_MAX];
    sl_test_path(absolute, path);
    int file = open(absolute, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (sl_span){0};
    struct stat info;
    char *bytes = fstat(file, &info) == 0 ? calloc(1, (size_t)info.st_size + 1) : NULL;
    bool whole = bytes && read(file, bytes, (size_t)info.st_size) == info.st_size;
    close(file);
    if (whole)
        return (sl_span){bytes, (size_t)info.st_size};
    free(bytes);
    return (sl_span){0};
}

static bool write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool written = fputs(text, file) >= 0;
    return fclose(file) == 0 && written;
}

static bool run_script(const char *script, const char *input, const char *output, const char *flags) {
    const char *argv[] = {"sh", "-c", script, "sh", input, output, flags, NULL};
    pid_t child;
    int status;
    return posix_spawnp(&child, "sh", NULL, NULL, (char **)argv, environ) == 0 && waitpid(child, &status, 0) == child &&
           status == 0;
}

/* Works under names of its own and then renames, because test programs run side by side. */
static void produce(const char *source, const char *script, const char *flags, const char *path) {
    char input[PATH_MAX + 32], output[PATH_MAX + 32];
    sl_test_path(input, "spirv");
    mkdir(input, 0777);
    (void)snprintf(input, sizeof input, "%s.%d.cl", path, gettid());
    (void)snprintf(output, sizeof output, "%s.%d.out", path, gettid());
    if (!write_text(input, source) || !run_script(script, input, output, flags) || rename(output, path) != 0)
        unlink(output);
    unlink(input);
}

sl_span sl_produce_spirv(const char *source, const sl_producer_options *options) {
    const char *script = scripts[options ? options->producer : SL_CLANG_22];
    const char *flags = options && options->flags ? options->flags : "";
    const char *parts[] = {script, flags, source};
    unsigned long long hash = 0;
    for (size_t i = 0; i < SL_COUNT(parts); i++)
        hash = XXH3_64bits_withSeed(parts[i], strlen(parts[i]), hash);
    char name[32], path[PATH_MAX];
    (void)snprintf(name, sizeof name, "spirv/%016llx.spv", hash);
    sl_test_path(path, name);
    if (access(path, R_OK) != 0)
        produce(source, script, flags, path);
    return sl_test_read_file(path);
}
