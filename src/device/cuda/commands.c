/* Puts commands on a CUDA stream. */
#include "device/cpu/work.h"
#include "device/cuda/stream.h"

enum { SMALL_UPLOAD_BYTES = 64 << 10 };

/* The driver takes a copy of so few bytes and returns. They may be read early: no kernel writes pageable memory, and a
 * command that does has ended by the time that it has been issued. */
static bool is_small_upload(const sl_copy *copy) {
    return copy->to.kind == SL_MEMORY_DEVICE && copy->size[0] <= SMALL_UPLOAD_BYTES && copy->size[1] == 1 &&
           copy->size[2] == 1;
}

/* Otherwise the driver copies in the background only between the card and memory that it has pinned or manages. */
static bool blocks(const sl_command *command) {
    if (command->kind == SL_COMMAND_FILL)
        return command->fill.kind == SL_MEMORY_FOREIGN;
    if (command->kind != SL_COMMAND_COPY || is_small_upload(&command->copy))
        return false;
    sl_memory_kind to = command->copy.to.kind;
    sl_memory_kind from = command->copy.from.kind;
    return to == SL_MEMORY_FOREIGN || from == SL_MEMORY_FOREIGN || (to != SL_MEMORY_DEVICE && from != SL_MEMORY_DEVICE);
}

bool sl_gpu_blocks(const sl_batch *batch) {
    for (const sl_command *command = batch->commands; command; command = command->next)
        if (blocks(command))
            return true;
    return false;
}

static char *row_at(const sl_place *place, uint64_t row, uint64_t slice) {
    return (char *)place->address + row * place->row_pitch + slice * place->slice_pitch;
}

static cu_copy_side side_of(const sl_place *place, uint64_t slice) {
    return (cu_copy_side){
        .memory_type = CU_MEMORY_UNIFIED, .unified = row_at(place, 0, slice), .pitch = place->row_pitch};
}

static sl_status copy_slice(cu_stream stream, const sl_copy *copy, uint64_t slice) {
    if (copy->size[1] > 1) {
        cu_copy_2d plane = {side_of(&copy->from, slice), side_of(&copy->to, slice), copy->size[0], copy->size[1]};
        cu_result result = sl_cuda.cuMemcpy2DAsync(&plane, stream);
        if (result != CU_INVALID_VALUE) /* Which is the answer to a pitch that the copy engines do not take. */
            return sl_cuda_check(result, "cuMemcpy2DAsync");
    }
    for (uint64_t row = 0; row < copy->size[1]; row++)
        SL_TRY(SL_CUDA(cuMemcpyAsync, row_at(&copy->to, row, slice), row_at(&copy->from, row, slice), copy->size[0],
                       stream));
    return SL_OK;
}

static sl_status issue_copy(sl_gpu_stream *stream, const sl_command *command) {
    const sl_copy *copy = &command->copy;
    if (blocks(command)) {
        sl_status staged = sl_gpu_stage(stream->gpu, stream->handle, copy);
        if (staged != SL_NOT_READY)
            return staged;
        SL_TRY(sl_gpu_drain(stream->handle));
    }
    for (uint64_t slice = 0; slice < copy->size[2]; slice++)
        SL_TRY(copy_slice(stream->handle, copy, slice));
    return copy->to.kind == SL_MEMORY_FOREIGN ? sl_gpu_drain(stream->handle) : SL_OK;
}

static sl_status call_kernel(cu_stream stream, const cu_kernel_call *call, bool cooperative) {
    const unsigned *grid = call->grid, *block = call->block;
    if (cooperative)
        return SL_CUDA(cuLaunchCooperativeKernel, call->function, grid[0], grid[1], grid[2], block[0], block[1],
                       block[2], call->shared_bytes, stream, call->parameters);
    return SL_CUDA(cuLaunchKernel, call->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                   call->shared_bytes, stream, call->parameters, NULL);
}

static sl_status launch_as(sl_gpu_stream *stream, const sl_batch *batch, const sl_launch *launch,
                           const sl_binary *binary) {
    ((sl_batch *)batch)->ran = binary;
    sl_gpu_call call;
    SL_TRY(sl_gpu_launch_call(stream->gpu, launch, binary, &call));
    return call_kernel(stream->handle, &call.kernel, launch->cooperative);
}

/* A tuned form may want more local or private memory than is to be had. Nothing of it has then run. */
static sl_status issue_launch(sl_gpu_stream *stream, const sl_batch *batch, const sl_launch *launch) {
    sl_turn turn = sl_tuner_pick(launch);
    bool timed = turn.timed && sl_stopwatch_start(stream, batch, launch, turn);
    sl_status status = launch_as(stream, batch, launch, turn.binary);
    if (turn.binary != launch->binary && (status == SL_NO_RESOURCES || status == SL_NO_DEVICE_MEMORY))
        status = launch_as(stream, batch, launch, launch->binary);
    if (timed && status == SL_OK)
        sl_stopwatch_stop(stream);
    return status;
}

static sl_status issue_fill(sl_gpu_stream *stream, const sl_command *command) {
    if (command->fill.kind == SL_MEMORY_FOREIGN) {
        SL_TRY(sl_gpu_drain(stream->handle));
        return sl_run_work(command, 0, sl_measure_work(command).units);
    }
    sl_gpu_call call;
    sl_gpu_fill_call(stream->gpu, &command->fill, &call);
    return call_kernel(stream->handle, &call.kernel, false);
}

sl_status sl_gpu_issue(sl_gpu_stream *stream, const sl_batch *batch, const sl_command *command) {
    switch (command->kind) {
    case SL_COMMAND_LAUNCH: return issue_launch(stream, batch, &command->launch);
    case SL_COMMAND_COPY: return issue_copy(stream, command);
    case SL_COMMAND_FILL: return issue_fill(stream, command);
    case SL_COMMAND_PREFETCH: /* Only a hint, so a refusal does not matter. */
        sl_cuda.cuMemPrefetchAsync(command->prefetch.address, command->prefetch.size, stream->gpu->handle,
                                   stream->handle);
        break;
    }
    return SL_OK;
}
