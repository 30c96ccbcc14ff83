/* Plays Life on a torus under MPI. Each rank has a strip of rows, and a GPU or some cores of its own.
 *
 *     mpirun -n 2 sealevel exec -- build/bin/example-life build/examples/life.spv */
#include "common.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 256, ROWS = 32, STEPS = 40 };
typedef uint8_t row[WIDTH];

static int rank_in(MPI_Comm group) {
    int rank;
    MPI_Comm_rank(group, &rank);
    return rank;
}

static int size_of(MPI_Comm group) {
    int size;
    MPI_Comm_size(group, &size);
    return size;
}

/* Sealevel starts a worker for each core that the process may use when the driver starts. mpirun may have given several
 * ranks the same socket, or the whole machine, so those ranks deal its cores out. Gives this rank's, as text. */
static char *take_cores(MPI_Comm machine) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores))
        err(1, "sched_getaffinity");
    int first = 0;
    while (!CPU_ISSET(first, &cores))
        first++;
    MPI_Comm sharers;
    MPI_Comm_split(machine, first, 0, &sharers);
    const int turn = rank_in(sharers) % CPU_COUNT(&cores), turns = size_of(sharers);
    MPI_Comm_free(&sharers);

    static char text[CPU_SETSIZE * sizeof " 1024"];
    for (int core = first, dealt = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && dealt++ % turns == turn)
            sprintf(text + strlen(text), " %d", core);
        else
            CPU_CLR(core, &cores);
    if (sched_setaffinity(0, sizeof cores, &cores))
        err(1, "sched_setaffinity");
    return text;
}

/* A machine's ranks take its GPUs in turn. Sealevel lists those first, and marks the CPU as integrated. */
static target take_device(MPI_Comm machine) {
    target targets[MAX_HANDLES];
    uint32_t count = find_targets(targets), gpus = 0;
    while (gpus < count && !(targets[gpus].properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED))
        gpus++;
    return targets[gpus ? rank_in(machine) % gpus : 0];
}

/* MPI reads and writes the driver's allocation in place. */
static void exchange_halos(row *cells) {
    const int rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);
    const int above = (rank + ranks - 1) % ranks, below = (rank + 1) % ranks;
    MPI_Sendrecv(cells[1], WIDTH, MPI_BYTE, above, 0, cells[ROWS + 1], WIDTH, MPI_BYTE, below, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(cells[ROWS], WIDTH, MPI_BYTE, below, 1, cells[0], WIDTH, MPI_BYTE, above, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void play_strip(const target *t, row *strip) {
    row *cells[2] = {allocate(t, sizeof(row[ROWS + 2])), allocate(t, sizeof(row[ROWS + 2]))};
    memcpy(cells[0] + 1, strip, sizeof(row[ROWS]));
    CHECK(zeKernelSetGroupSize(t->kernel, WIDTH, 1, 1));
    for (int step = 0; step < STEPS; step++) {
        exchange_halos(cells[step % 2]);
        CHECK(zeKernelSetArgumentValue(t->kernel, 0, sizeof(row *), &cells[(step + 1) % 2]));
        CHECK(zeKernelSetArgumentValue(t->kernel, 1, sizeof(row *), &cells[step % 2]));
        CHECK(zeCommandListAppendLaunchKernel(t->list, t->kernel, &(ze_group_count_t){1, ROWS, 1}, NULL, 0, NULL));
    }
    memcpy(strip, cells[STEPS % 2] + 1, sizeof(row[ROWS]));
    CHECK(zeMemFree(t->context, cells[0]));
    CHECK(zeMemFree(t->context, cells[1]));
}

/* The same game on the host, with no halos. `world` has room for as many rows again. */
static void play_whole(row *world, int height) {
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < height * WIDTH; i++) {
            int x = i % WIDTH, y = i / WIDTH, around = 0;
            for (int near = 0; near < 9; near++)
                around += world[(y + height + near / 3 - 1) % height][(x + WIDTH + near % 3 - 1) % WIDTH];
            world[height + y][x] = around == 3 || (around == 4 && world[y][x]);
        }
        memcpy(world, world + height, height * sizeof(row));
    }
}

static void play_and_check(const target *t) {
    const int height = size_of(MPI_COMM_WORLD) * ROWS, top = rank_in(MPI_COMM_WORLD) * ROWS;
    row strip[ROWS], *world = calloc(2 * height, sizeof(row));
    if (!world)
        err(1, "allocating the world");
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < height * WIDTH; i++)
        world[i / WIDTH][i % WIDTH] = erand48(seed) < 0.3;
    memcpy(strip, world + top, sizeof strip);
    play_strip(t, strip);
    play_whole(world, height);
    if (memcmp(strip, world + top, sizeof strip) != 0)
        errx(1, "the strip from row %d is wrong", top);
    free(world);
}

int main(int argc, char **argv) {
    /* MPI looks at the machine through hwloc, which would start every driver before the cores are dealt. */
    setenv("HWLOC_COMPONENTS", "-opencl,-levelzero", 0);
    MPI_Init(&argc, &argv);
    if (argc != 2)
        errx(2, "give the path of life.spv");
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    const char *cores = take_cores(machine);
    target t = take_device(machine);
    open_target(&t, argv[1], "life");
    play_and_check(&t);
    const ze_device_properties_t *p = &t.properties;
    printf("rank %d: %s, %u compute units, cores%s: the strip is right\n", rank_in(MPI_COMM_WORLD), p->name,
           p->numSlices * p->numSubslicesPerSlice * p->numEUsPerSubslice, cores);
    close_target(&t);
    return MPI_Finalize();
}
