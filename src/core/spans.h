/* Arithmetic on runs of items. */
#pragma once

#include "core/threads.h"

static inline size_t span_length(Span span) { return span.end - span.first; }

static inline size_t span_clamp(Span span, size_t index)
{
    return index < span.first ? span.first : index > span.end ? span.end : index;
}

/* The part of `span` that lies in `frame`, counted from the start of the frame. It may be empty. */
static inline Span span_within(Span span, Span frame)
{
    return (Span){span_clamp(frame, span.first) - frame.first, span_clamp(frame, span.end) - frame.first};
}
