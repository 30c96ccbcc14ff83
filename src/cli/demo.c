/* The command `demo`. */
#include "cli/cli.h"
#include "cli/environment.h"

#include <stdlib.h>
#include <unistd.h>

int cli_demo(int argc, char **argv) {
    const struct argp parser = {.doc = "Multiply two matrices on each device, and check the product.\v"
                                       "The program is examples/matmul.c, an ordinary client of Level Zero."};
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    if (setenv("ZE_ENABLE_ALT_DRIVERS", cli_driver_path(), true))
        err(CLI_FAILED, "setting ZE_ENABLE_ALT_DRIVERS");
    const char *program = cli_own_path("bin/example-matmul");
    execl(program, program, cli_own_path("examples/matmul.spv"), NULL);
    err(CLI_FAILED, "%s", program);
}
