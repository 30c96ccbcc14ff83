/* OpenCL C to SPIR-V, by the producer that cmake/clients.cmake names. */
#include "cli/kernel.h"

#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Runs a program to its end, and gives its output as a file in memory, or -1 if it failed. */
static int run_tool(const char *const *argv, int input) {
    const int output = memfd_create(argv[0], MFD_CLOEXEC);
    if (output < 0)
        err(CLI_FAILED, "making a file for %s", argv[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child;
    const int error = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        errx(CLI_FAILED, "--spirv needs %s, from Debian's package of that name: %s", argv[0], strerror(error));
    int status;
    return waitpid(child, &status, 0) == child && status == 0 && lseek(output, 0, SEEK_SET) == 0 ? output : -1;
}

sl_span cli_produce_spirv(const char *path, cli_words flags) {
    const char *const head[] = {SL_SPIRV_CLANG,  SL_SPIRV_CLANG_FLAGS,       "-xcl",
                                "-cl-std=CL3.0", "-fno-discard-value-names", "-o-"};
    const char **clang = SL_NEW(&cli_arena, const char *, SL_COUNT(head) + flags.count + 2);
    memcpy(clang, head, sizeof head);
    for (uint32_t i = 0; i < flags.count; i++)
        clang[SL_COUNT(head) + i] = flags.items[i];
    /* Clang would take a leading '-' for an option, and a leading '@' for a file of options. */
    clang[SL_COUNT(head) + flags.count] = strchr("-@", *path) ? cli_format("./%s", path) : path;

    const int bitcode = run_tool(clang, STDIN_FILENO);
    if (bitcode < 0)
        errx(CLI_FAILED, "%s does not compile", path);
    const int spirv = run_tool((const char *const[]){SL_SPIRV_TRANSLATOR, "-o", "-", NULL}, bitcode);
    if (spirv < 0)
        errx(CLI_FAILED, SL_SPIRV_TRANSLATOR " cannot turn %s into SPIR-V", path);
    close(bitcode);
    return cli_read_stream(fdopen(spirv, "rb"), path);
}
