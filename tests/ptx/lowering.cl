/* Kernels that LLVM's NVPTX back end, left to itself, gets wrong or gives up on. Each takes 64 ints, which start as
 * their own indices, and runs as one group of 64. */

/* Adds 7. */
static void update(atomic_int *p) {
    int expected = atomic_fetch_add_explicit(p, 1, memory_order_acq_rel, memory_scope_work_group) + 1;
    atomic_compare_exchange_strong(p, &expected, expected + 2);
    atomic_store(p, atomic_load(p) + 5);
    atomic_fetch_sub_explicit(p, 1, memory_order_seq_cst, memory_scope_all_svm_devices);
}

kernel void atomics_in_any_space(global int *data) {
    local int shared[64];
    int own[2];
    int i = get_local_id(0);
    int *p = data[i] % 3 == 0 ? (int *)&own[i & 1] : data[i] % 3 == 1 ? (int *)&shared[i] : (int *)&data[i];
    *p = i;
    update((atomic_int *)p);
    data[i] = *p;
}

kernel void atomics_in_private_memory(global int *data) {
    int i = get_local_id(0);
    int own[4] = {i, i, i, i};
    update((atomic_int *)&own[data[i] & 3]);
    data[i] = own[i & 3];
}

typedef struct {
    char tag;
    short3 triples[2];
    double weight;
} record;

constant record records[] = {{1, {(short3)(1, 2, 3), (short3)(4, 5, 6)}, 0.5},
                             {2, {(short3)(7, 8, 9), (short3)(10, 11, 12)}, 0.25}};

kernel void padded_constants(global int *data) {
    int i = get_local_id(0);
    constant record *r = &records[i & 1];
    data[i] = r->tag * 1000 + r->triples[i >> 1 & 1].z * 10 + (int)(r->weight * 4);
}

constant int first = 5, second = 9;
constant int *constant choices[] = {&first, &second};

kernel void pointers_in_constants(global int *data) {
    int i = get_local_id(0);
    data[i] = *choices[i & 1];
}

/* Only some lanes of a warp leave, and they do so at different times. */
kernel void exits_between_barriers(global int *data) {
    local int count;
    int i = get_local_id(0);
    if (i == 63)
        count = 0;
    for (int round = 0; round < 3; round++) {
        if (data[i] % 4 == round)
            return;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&count);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    data[i] = count;
}

kernel void null_local_pointers(global int *data) {
    local int shared[64];
    int i = get_local_id(0);
    local int *volatile kept = data[i] & 1 ? (local int *)0 : shared;
    int *volatile anywhere = kept;
    data[i] = (kept == 0) + 2 * (anywhere == 0);
}

kernel void large_private_array(global int *data) {
    int i = get_local_id(0);
    int own[2048];
    for (int n = 0; n < 2048; n++)
        own[n] = n + i;
    data[i] = own[data[i] * 32];
}
