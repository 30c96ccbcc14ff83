/* Puts a batch's commands on a CUDA stream. */
#include "device/cpu/work.h"
#include "device/cuda/gpu.h"

/* The driver copies in the background only between the card and memory that it has pinned or manages. */
static bool blocks(const sl_command *command) {
    if (command->kind == SL_COMMAND_FILL)
        return command->fill.kind == SL_MEMORY_FOREIGN;
    if (command->kind != SL_COMMAND_COPY)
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

/* cuStreamSynchronize would spin. */
sl_status sl_gpu_drain(cu_stream stream) {
    cu_result result = sl_cuda.cuStreamQuery(stream);
    if (result != CU_NOT_READY)
        return sl_cuda_check(result, "waiting for the GPU");
    cu_event event;
    SL_TRY(SL_CUDA(cuEventCreate, &event, CU_EVENT_BLOCKING_SYNC | CU_EVENT_UNTIMED));
    result = sl_cuda.cuEventRecord(event, stream);
    if (result == CU_SUCCESS)
        result = sl_cuda.cuEventSynchronize(event);
    sl_cuda.cuEventDestroy(event);
    return sl_cuda_check(result, "waiting for the GPU");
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

static sl_status issue(const sl_gpu *gpu, cu_stream stream, const sl_command *command) {
    switch (command->kind) {
    case SL_COMMAND_LAUNCH: return sl_gpu_launch(gpu, stream, &command->launch);
    case SL_COMMAND_COPY:
        for (uint64_t slice = 0; slice < command->copy.size[2]; slice++)
            SL_TRY(copy_slice(stream, &command->copy, slice));
        break;
    case SL_COMMAND_FILL:
        if (command->fill.kind != SL_MEMORY_FOREIGN)
            return sl_gpu_fill(gpu, stream, &command->fill);
        return sl_run_work(command, 0, sl_measure_work(command).units);
    case SL_COMMAND_PREFETCH: /* Only a hint, so a refusal does not matter. */
        sl_cuda.cuMemPrefetchAsync(command->prefetch.address, command->prefetch.size, gpu->handle, stream);
        break;
    }
    return SL_OK;
}

sl_status sl_gpu_issue(const sl_gpu *gpu, cu_stream stream, const sl_batch *batch) {
    for (const sl_command *command = batch->commands; command; command = command->next) {
        if (blocks(command))
            SL_TRY(sl_gpu_drain(stream));
        SL_TRY(issue(gpu, stream, command));
    }
    return SL_OK;
}
