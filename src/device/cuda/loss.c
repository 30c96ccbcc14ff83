/* The message for a fault. The driver tells neither the kernel nor the stream, so all kernels of the GPU that are not
 * known to have ended are suspects. */
#include "device/cuda/stream.h"

#include <stdio.h>

enum { MAX_SUSPECTS = 12 };

typedef struct {
    FILE *text;
    const sl_kernel_info *named[MAX_SUSPECTS]; /* Only ever compared. */
    unsigned count;                            /* One more than fit, if there are others. */
} sl_suspects;

static void name_kernel(sl_suspects *suspects, const sl_kernel_info *kernel) {
    for (unsigned i = 0; i < suspects->count; i++)
        if (suspects->named[i] == kernel)
            return;
    if (suspects->count == MAX_SUSPECTS) {
        fputs(" or a later one", suspects->text);
    } else {
        fprintf(suspects->text, "%s%s", suspects->count ? " or " : ", while the GPU ran kernel ", kernel->name);
        suspects->named[suspects->count] = kernel;
    }
    suspects->count++;
}

static void name_batch(sl_suspects *suspects, const sl_batch *batch) {
    for (const sl_command *command = batch->commands; command; command = command->next)
        if (command->kind == SL_COMMAND_LAUNCH && suspects->count <= MAX_SUSPECTS)
            name_kernel(suspects, command->launch.binary->kernel);
}

static void name_stream(sl_suspects *suspects, sl_gpu_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    for (const sl_batch *batch = stream->flight.first; batch; batch = batch->next)
        name_batch(suspects, batch);
    if (stream->issuing)
        name_batch(suspects, stream->backlog.first);
    pthread_mutex_unlock(&stream->lock);
}

void sl_gpu_note_loss(sl_gpu *gpu, const sl_batch *issued) {
    pthread_mutex_lock(&gpu->streams.lock);
    sl_suspects suspects = {.text = gpu->lost ? NULL : fmemopen(gpu->message, sizeof gpu->message - 1, "w")};
    if (suspects.text) {
        fputs(sl_message(), suspects.text);
        for (sl_gpu_stream *each = gpu->streams.newest; each; each = each->older)
            name_stream(&suspects, each);
        if (issued)
            name_batch(&suspects, issued);
        fclose(suspects.text);
    }
    gpu->lost = true;
    pthread_mutex_unlock(&gpu->streams.lock);
}

sl_status sl_gpu_explain(sl_gpu *gpu, sl_status status) {
    if (status != SL_DEVICE_LOST)
        return status;
    sl_gpu_note_loss(gpu, NULL);
    return sl_fail(status, "%s", gpu->message);
}
