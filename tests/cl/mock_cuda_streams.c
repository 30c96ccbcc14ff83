/* Streams, events and copies for mock_cuda.c. Work is done when it is given, but a stalled card does not admit that. */
#include "mock_cuda.h"

#include <string.h>
#include <unistd.h>

/* The work before it ends once none of these cards, by their bits, is stalled. */
typedef _Atomic unsigned mock_causes;

struct cu_stream {
    int card;
    mock_causes causes;
};

struct cu_event {
    int card;
    unsigned flags;
    _Atomic bool recorded;
    mock_causes causes;
};

static unsigned stalled_cards(void) {
    return machine.stalled[0] | machine.stalled[1] << 1;
}

static cu_result state_of(int card, unsigned causes) {
    return machine.faulted[card] ? CU_ILLEGAL_ADDRESS : causes & stalled_cards() ? CU_NOT_READY : CU_SUCCESS;
}

cu_result mock_occupy(cu_stream stream) {
    REQUIRE(stream->card == mock_card());
    stream->causes = (stream->causes | 1 << stream->card) & stalled_cards();
    machine.stalled_work += stream->causes != 0;
    return state_of(stream->card, 0);
}

cu_result cuStreamCreate(cu_stream *stream, unsigned flags) {
    REQUIRE(flags == CU_STREAM_NON_BLOCKING);
    *stream = calloc(1, sizeof **stream);
    (*stream)->card = mock_card();
    return CU_SUCCESS;
}

cu_result cuStreamQuery(cu_stream stream) {
    return state_of(stream->card, stream->causes);
}

cu_result cuStreamWaitEvent(cu_stream stream, cu_event event, unsigned flags) {
    REQUIRE(event->recorded && !flags);
    machine.waits++;
    stream->causes |= event->causes;
    return mock_occupy(stream);
}

cu_result cuEventCreate(cu_event *event, unsigned flags) {
    *event = calloc(1, sizeof **event);
    **event = (struct cu_event){.card = mock_card(), .flags = flags};
    return CU_SUCCESS;
}

cu_result cuEventDestroy(cu_event event) {
    free(event);
    return CU_SUCCESS;
}

cu_result cuEventRecord(cu_event event, cu_stream stream) {
    REQUIRE(event->card == stream->card && stream->card == mock_card());
    event->causes = stream->causes;
    event->recorded = true;
    return state_of(stream->card, 0);
}

cu_result cuEventQuery(cu_event event) {
    REQUIRE(event->recorded);
    return state_of(event->card, event->causes);
}

/* With any other event, the real one spins. */
cu_result cuEventSynchronize(cu_event event) {
    cu_result result;
    while ((result = cuEventQuery(event)) == CU_NOT_READY) {
        REQUIRE(event->flags & CU_EVENT_BLOCKING_SYNC);
        usleep(100);
    }
    return result;
}

cu_result cuEventElapsedTime(float *milliseconds, cu_event from, cu_event to) {
    REQUIRE(!((from->flags | to->flags) & CU_EVENT_UNTIMED) && from->card == to->card);
    REQUIRE(cuEventQuery(from) != CU_NOT_READY && cuEventQuery(to) != CU_NOT_READY);
    machine.timings++;
    *milliseconds = machine.milliseconds;
    return cuEventQuery(to);
}

cu_result cuPointerGetAttribute([[maybe_unused]] void *value, int attribute, const void *address) {
    REQUIRE(attribute == CU_POINTER_MEMORY_TYPE && address);
    return CU_INVALID_VALUE;
}

cu_result cuMemcpyAsync(void *to, const void *from, size_t size, cu_stream stream) {
    machine.copies++;
    memmove(to, from, size);
    return mock_occupy(stream);
}

cu_result cuMemcpy2DAsync(const cu_copy_2d *copy, cu_stream stream) {
    machine.copies++;
    for (size_t row = 0; row < copy->rows; row++)
        memmove((char *)copy->to.unified + row * copy->to.pitch,
                (const char *)copy->from.unified + row * copy->from.pitch, copy->row_bytes);
    return mock_occupy(stream);
}
