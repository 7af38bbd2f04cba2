/* Allocation that never returns NULL. Release every block with free(). */
#pragma once

#include <stddef.h>

/* Each block is aligned for any vector, and this many zeroed bytes follow it,
 * so a vector loop may run past the last element. */
enum { MEMORY_SLACK = 256 };

void *memory_allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

/* For a block of which only about the first `used` will be written. No huge page makes the rest resident. */
void *memory_with_room(size_t used, size_t count, size_t size) __attribute__((returns_nonnull, malloc));

/* A block of `count` elements that starts with the first `kept` of the old one, which is freed. */
void *memory_resize(void *block, size_t kept, size_t count, size_t size) __attribute__((returns_nonnull));

/* Grows a block geometrically until it has room for `count` elements. */
static inline void *memory_reserve(void *block, size_t *capacity, size_t count, size_t size)
{
    if (block && count <= *capacity)
        return block;
    const size_t kept = *capacity;
    *capacity =
        !block && count > 1 << 20 ? count : count + count / 2; /* a spare huge page would be resident */
    return memory_resize(block, kept, *capacity, size);
}

/* A new string, as printf would print it. */
char *memory_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* The handler is told the size of the request that failed, and must not return. */
void memory_on_exhaustion(void (*handler)(size_t bytes));

/* The most that this process has had resident, in bytes. */
size_t memory_peak(void);
