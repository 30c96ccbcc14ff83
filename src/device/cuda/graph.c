/* Batches that run again and again. Each row of launches and fills in one becomes a CUDA graph, which the card runs
 * several times faster than the host can issue its commands. Other commands are issued between the graphs: copies,
 * whose memory may be mapped anew, cooperative launches, and launches that a tuner is still timing. */
#include "base/log.h"
#include "base/memory.h"
#include "device/cuda/stream.h"

enum {
    FEWEST_NODES = 2,  /* That are faster as a graph. */
    MOST_NODES = 4096, /* So that the card can start on one graph while the host launches the next. */
};

/* What a recording knows of one command. */
typedef struct {
    const sl_command *command;
    bool fits;               /* It can be a node. */
    const sl_binary *binary; /* Of a launch that fits. */
    cu_executable graph;     /* That starts here, or null. */
    uint32_t nodes;          /* Of that graph. */
} sl_slot;

/* Each stream has its own, since the driver runs all launches of one graph in turn, whatever their streams. */
typedef struct sl_recording {
    struct sl_recording *next;
    const sl_gpu_stream *stream;
    uint64_t runs;
    size_t count;
    sl_slot *slots; /* Null until the second run: most lists never have one, and a graph costs several. */
} sl_recording;

static sl_status add_nodes(const sl_gpu *gpu, cu_graph graph, const sl_slot *slots, uint32_t count) {
    cu_node last = NULL;
    for (const sl_slot *slot = slots; slot < slots + count; slot++) {
        sl_gpu_call call;
        if (slot->binary)
            SL_TRY(sl_gpu_launch_call(gpu, &slot->command->launch, slot->binary, &call));
        else
            sl_gpu_fill_call(gpu, &slot->command->fill, &call);
        cu_node before = last;
        SL_TRY(SL_CUDA(cuGraphAddKernelNode, &last, graph, before ? &before : NULL, before != NULL, &call.kernel));
    }
    return SL_OK;
}

static sl_status make_graph(const sl_gpu *gpu, sl_slot *first, uint32_t count) {
    cu_graph graph;
    cu_executable executable;
    SL_TRY(SL_CUDA(cuGraphCreate, &graph, 0));
    sl_status status = add_nodes(gpu, graph, first, count);
    if (status == SL_OK)
        status = SL_CUDA(cuGraphInstantiateWithFlags, &executable, graph, 0);
    sl_cuda.cuGraphDestroy(graph);
    SL_TRY(status);
    first->graph = executable;
    first->nodes = count;
    return SL_OK;
}

/* The driver keeps a graph that is still running until it ends. */
static void drop_graphs(sl_recording *recording) {
    for (sl_slot *slot = recording->slots; slot && slot < recording->slots + recording->count; slot++) {
        if (slot->graph)
            sl_cuda.cuGraphExecDestroy(slot->graph);
        slot->graph = NULL;
    }
}

static void make_graphs(const sl_gpu *gpu, sl_recording *recording) {
    for (size_t first = 0; first < recording->count;) {
        uint32_t count = 0;
        while (first + count < recording->count && recording->slots[first + count].fits && count < MOST_NODES)
            count++;
        if (count >= FEWEST_NODES && make_graph(gpu, &recording->slots[first], count) != SL_OK)
            sl_log(SL_LOG_INFO, "%u commands of a list run without a graph: %s", count, sl_message());
        first += SL_MAX(count, 1);
    }
}

/* Gives whether anything has changed. */
static bool review(sl_slot *slot, const sl_command *command) {
    bool fits = command->kind == SL_COMMAND_FILL && command->fill.kind != SL_MEMORY_FOREIGN;
    const sl_binary *binary = NULL;
    if (command->kind == SL_COMMAND_LAUNCH && !command->launch.cooperative) {
        sl_turn turn = sl_tuner_pick(&command->launch);
        fits = !turn.timed || sl_is_too_brief_to_time(&command->launch);
        binary = fits ? turn.binary : NULL;
    }
    bool changed = slot->fits != fits || slot->binary != binary;
    slot->command = command;
    slot->fits = fits;
    slot->binary = binary;
    return changed;
}

static void renew(const sl_gpu *gpu, sl_recording *recording, const sl_command *command) {
    if (!recording->slots)
        recording->slots = sl_calloc(recording->count, sizeof *recording->slots);
    bool changed = false;
    for (sl_slot *slot = recording->slots; slot && command; slot++, command = command->next)
        changed |= review(slot, command);
    if (!changed)
        return;
    drop_graphs(recording);
    make_graphs(gpu, recording);
}

/* Null if the batch is too short for a graph, or if there is no memory. */
static sl_recording *find_recording(const sl_gpu_stream *stream, const sl_batch *batch) {
    for (sl_recording *recording = *batch->replay; recording; recording = recording->next)
        if (recording->stream == stream)
            return recording;
    size_t count = 0;
    for (const sl_command *command = batch->commands; command; command = command->next)
        count++;
    sl_recording *recording = count >= FEWEST_NODES ? sl_calloc(1, sizeof *recording) : NULL;
    if (!recording)
        return NULL;
    *recording = (sl_recording){.stream = stream, .count = count};
    while (!atomic_compare_exchange_weak(batch->replay, (void **)&recording->next, recording)) {
    }
    return recording;
}

static sl_status replay(sl_gpu_stream *stream, const sl_batch *batch, const sl_recording *recording) {
    const sl_slot *slot = recording->slots;
    for (; slot < recording->slots + recording->count; slot += slot->graph ? slot->nodes : 1)
        SL_TRY(slot->graph ? SL_CUDA(cuGraphLaunch, slot->graph, stream->handle)
                           : sl_gpu_issue(stream, batch, slot->command));
    return SL_OK;
}

sl_status sl_gpu_issue_all(sl_gpu_stream *stream, const sl_batch *batch) {
    sl_recording *recording = batch->replay ? find_recording(stream, batch) : NULL;
    uint64_t run = recording ? ++recording->runs : 0;
    /* Every form of a kernel stays loaded and gives the same bits, so a graph need only catch up now and then. */
    if (run > 1 && sl_is_power_of_two(run))
        renew(stream->gpu, recording, batch->commands);
    if (recording && recording->slots)
        return replay(stream, batch, recording);
    for (const sl_command *command = batch->commands; command; command = command->next)
        SL_TRY(sl_gpu_issue(stream, batch, command));
    return SL_OK;
}

void sl_gpu_forget(sl_device *device, void *recording) {
    bool has_context = sl_gpu_enter(sl_gpu_of(device)) == SL_OK;
    for (sl_recording *each = recording, *next; each; each = next) {
        next = each->next;
        if (has_context)
            drop_graphs(each);
        sl_free(each->slots);
        sl_free(each);
    }
    if (has_context)
        sl_gpu_leave();
}
