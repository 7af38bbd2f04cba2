/* Copies between the device and ordinary memory. The driver would pass them through pinned memory with one
 * thread, at a fraction of the bus's speed. Here all threads fill or empty one buffer while the other
 * crosses. */
#include "gpu/runtime.cuh"

static Block staging;

static char *buffer_for(size_t piece)
{
    const size_t room = gpu.tuning.piece_bytes;
    return (char *)reserve_pinned(&staging, 2 * room) + piece % 2 * room;
}

static void copy_in_parallel(char *to, const char *from, size_t bytes)
{
#pragma omp parallel
    {
        const Span own = threads_span(bytes);
        memcpy(to + own.first, from + own.first, span_length(own));
    }
}

static size_t pieces_in(size_t bytes) { return divide_up(bytes, gpu.tuning.piece_bytes); }

void copy_bytes_to_device(char *to, const char *from, size_t bytes)
{
    const size_t pieces = pieces_in(bytes);
    if (pieces == 1)
        CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
    if (pieces <= 1)
        return;
    for (size_t p = 0; p < pieces; p++) {
        const Span piece = span_share(bytes, p, pieces);
        copy_in_parallel(buffer_for(p), from + piece.first, span_length(piece));
        wait_for_device();
        CHECK(
            cudaMemcpyAsync(to + piece.first, buffer_for(p), span_length(piece), cudaMemcpyHostToDevice, 0));
    }
    wait_for_device();
}

void copy_bytes_to_host(char *to, const char *from, size_t bytes)
{
    const size_t pieces = pieces_in(bytes);
    if (pieces == 1)
        CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
    if (pieces <= 1)
        return;
    Span arrived = {0, 0};
    for (size_t p = 0; p <= pieces; p++) {
        const Span piece = p < pieces ? span_share(bytes, p, pieces) : Span{bytes, bytes};
        if (p < pieces)
            CHECK(cudaMemcpyAsync(buffer_for(p), from + piece.first, span_length(piece),
                                  cudaMemcpyDeviceToHost, 0));
        copy_in_parallel(to + arrived.first, buffer_for(p + 1), span_length(arrived));
        wait_for_device();
        arrived = piece;
    }
}
