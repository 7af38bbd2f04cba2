/* Sharing loops among OpenMP threads. */
#pragma once

#include <omp.h>
#include <stddef.h>

/* Below this many bodies, a simple loop is over before other threads have woken. */
enum { THREADS_WORTHWHILE = 4096 };

typedef struct {
    size_t first, end;
} Span;

/* Part `part` of `count` items cut into `parts` nearly equal runs. */
static inline Span span_share(size_t count, size_t part, size_t parts)
{
    const size_t each = count / parts, extra = count % parts;
    const size_t first = part * each + (part < extra ? part : extra);
    return (Span){first, first + each + (part < extra)};
}

/* The calling thread's share, inside a parallel region. */
static inline Span threads_span(size_t count)
{
    return span_share(count, (size_t)omp_get_thread_num(), (size_t)omp_get_num_threads());
}
