/* Kernels that come close to a fault and have none. */
#include "arguments.h"

KERNEL(fill) {
    out[get_global_linear_id()] = ID + zero;
}
KERNEL(guarded) {
    out[ID] = (ID ? in[ID - 1] : 0) + (nothing ? *nothing : 0) + (zero ? ID / zero : 0);
}
KERNEL(to_the_last_byte) {
    out[ID] = vload3(0, in + count - 3).z + ((global char *)in)[4 * count - 1] + middle[-64] + middle[63] + fixed[ID];
}
KERNEL(pointers_outside) {
    global int *from_one = in - 1, *end = pointers[TO_END];
    out[ID] = from_one[ID + 1] + end[-1 - ID];
}
KERNEL(system_memory) {
    held.system[ID] = ID;
    out[ID] = pointers[TO_SYSTEM][ID];
}
KERNEL(integers_lead_elsewhere) {
    ulong distance = *(global volatile ulong *)&pointers[TO_VICTIM] - (ulong)out;
    out[ID] = ((global int *)((ulong)out + distance))[ID];
}
KERNEL(buffers_take_turns) {
    local int *from = scratch, *to = spare;
    from[LID] = ID;
    for (int step = 1; step < count / 2; step *= 2) {
        BARRIER;
        to[LID] = from[LID] + (LID >= step ? from[LID - step] : 0);
        local int *old = from;
        from = to;
        to = old;
    }
    out[ID] = from[LID];
}
KERNEL(pointers_in_memory) {
    local int part[64];
    int own[64], *ends[] = {part + 64, scratch + 64, spare + 64, own + 64, out + ID / 64 * 64 + 64};
    for (int i = zero; i < 5; i++)
        ends[i][LID - 64] = ID;
    BARRIER;
    out[ID] += part[63 - LID] + scratch[63 - LID] + spare[63 - LID] + own[LID];
}
KERNEL(same_value) {
    local int size, found;
    size = count;
    out[ID] = size;
    if (LID == 0)
        found = 0;
    BARRIER;
    if (ID % 3 == 0)
        found = 1;
    BARRIER;
    out[ID] += found;
}
typedef struct {
    char tag;
    long value;
} padded;
KERNEL(padding) {
    local padded all[64], common;
    local int3 points[64];
    local int4 pairs[64];
    all[LID].tag = 1;
    all[LID].value = ID;
    points[LID] = (int3)ID;
    pairs[LID].x = ID;
    BARRIER;
    padded own = all[63 - LID];
    common = all[0];
    BARRIER;
    out[ID] = own.tag + own.value + points[63 - LID].z + pairs[63 - LID].x + common.value;
}
KERNEL(neighbouring_bytes) {
    local uchar *bytes = (local uchar *)scratch;
    bytes[LID] = ID;
    BARRIER;
    out[ID] = scratch[LID % 16];
}
KERNEL(histogram) {
    scratch[LID] = 0;
    BARRIER;
    spare[atomic_inc(&scratch[63])] = atomic_add(&scratch[in[ID] % 7], 0);
    BARRIER;
    out[ID] = scratch[LID] + spare[LID];
}
KERNEL(adds_floats) {
    volatile local float *sum = (local float *)scratch;
    scratch[LID] = 0;
    BARRIER;
    union {
        int bits;
        float value;
    } old, next;
    do {
        old.value = *sum;
        next.value = old.value + ID;
    } while (atomic_cmpxchg(scratch, old.bits, next.bits) != old.bits);
    BARRIER;
    out[ID] = *sum;
}
KERNEL(padding_in_pieces) {
    local struct {
        long index;
        int value;
    } all[64];
    all[LID].index = all[LID].value = ID;
    BARRIER;
    held.data[ID] = ((local int *)&all[63 - LID])[3]; /* As an optimiser copies it. */
    out[ID] = all[63 - LID].value;
}
KERNEL(within_sub_group) {
    scratch[LID] = ID;
    for (int step = get_max_sub_group_size() / 2; step; step /= 2) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        int other = scratch[LID ^ step];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        scratch[LID] += other;
    }
    out[ID] = scratch[LID];
}
KERNEL(last_one_sums) {
    local atomic_int done;
    if (LID == 0)
        atomic_init(&done, 0);
    BARRIER;
    out[ID] = scratch[LID] = ID;
    if (atomic_fetch_add_explicit(&done, 1, memory_order_acq_rel, memory_scope_work_group) == 63)
        for (int i = 0; i < 64; i++)
            held.system[ID] += scratch[i];
}
KERNEL(asynchronous_copies) {
    event_t done = async_work_group_strided_copy(scratch, in, 64, 2, 0);
    wait_group_events(1, &done);
    spare[LID] = scratch[63 - LID];
    BARRIER;
    done = async_work_group_copy(out + ID / 64 * 64, spare, 64, 0);
    wait_group_events(1, &done);
}
KERNEL(whole_groups_leave) {
    if (get_group_id(0))
        return;
    for (int i = 0; i < in[3]; i++)
        out[ID] = work_group_reduce_add(ID + i);
}
KERNEL(more_barriers_than_epochs) {
    scratch[LID] = ID;
    for (int i = 0; i < 520 * count; i++) {
        BARRIER;
        out[ID] += scratch[(LID + 1) % 64];
    }
}
KERNEL(library_tables) {
    int quotient;
    out[ID] = sin(1e20f * ID) + remquo(ID, 3.0f, &quotient) + quotient;
}
