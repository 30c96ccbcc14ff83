/* Multiplies two matrices on every Level Zero device, and checks the product. Nothing here is particular to Sealevel.
 *
 *     sealevel exec -- build/bin/example-matmul build/examples/matmul.spv */
#include "common.h"

enum { N = 512, TILE = 16 };

/* The entries are small whole numbers, so every sum is exact in any order. */
static float *new_matrix(const target *t, int period) {
    float *matrix = allocate(t, sizeof(float[N][N]));
    for (int i = 0; i < N * N; i++)
        matrix[i] = (float)(i % period);
    return matrix;
}

static void verify(const float *c, const float *a, const float *b) {
    for (int row = 0; row < N; row++) {
        float sums[N] = {0};
        for (int i = 0; i < N; i++)
            for (int column = 0; column < N; column++)
                sums[column] += a[row * N + i] * b[i * N + column];
        for (int column = 0; column < N; column++)
            if (c[row * N + column] != sums[column])
                errx(1, "entry %d,%d is %g, not %g", row, column, c[row * N + column], sums[column]);
    }
}

static void multiply(const target *t) {
    float *matrices[3] = {new_matrix(t, 1), new_matrix(t, 29), new_matrix(t, 31)};
    for (uint32_t i = 0; i < 3; i++)
        CHECK(zeKernelSetArgumentValue(t->kernel, i, sizeof matrices[i], &matrices[i]));
    CHECK(zeKernelSetArgumentValue(t->kernel, 3, sizeof(int), &(int){N}));
    CHECK(zeKernelSetGroupSize(t->kernel, TILE, TILE, 1));
    const ze_group_count_t groups = {N / TILE, N / TILE, 1};
    CHECK(zeCommandListAppendLaunchKernel(t->list, t->kernel, &groups, NULL, 0, NULL));

    verify(matrices[0], matrices[1], matrices[2]);
    printf("%s: the product of two %d x %d matrices is right\n", t->properties.name, N, N);
    for (int i = 0; i < 3; i++)
        CHECK(zeMemFree(t->context, matrices[i]));
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "give the path of matmul.spv");
    target targets[MAX_HANDLES];
    for (uint32_t i = 0, count = find_targets(targets); i < count; i++) {
        open_target(&targets[i], argv[1], "matmul");
        multiply(&targets[i]);
        close_target(&targets[i]);
    }
    return 0;
}
