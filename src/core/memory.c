#include "core/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

static void (*exhaustion_handler)(size_t bytes);

void memory_on_exhaustion(void (*handler)(size_t bytes)) { exhaustion_handler = handler; }

static _Noreturn void exhausted(size_t bytes)
{
    if (exhaustion_handler)
        exhaustion_handler(bytes);
    abort();
}

void *memory_allocate(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        exhausted(SIZE_MAX);
    const bool huge = bytes >= 2 * HUGE_PAGE; /* tree walks jump about, and small pages thrash the TLB */
    void *block;
    if (posix_memalign(&block, huge ? HUGE_PAGE : ALIGNMENT, bytes + MEMORY_SLACK))
        exhausted(bytes);
    if (huge)
        madvise(block, bytes, MADV_HUGEPAGE);
    memset((char *)block + bytes, 0, MEMORY_SLACK);
    return block;
}

void *memory_with_room(size_t used, size_t count, size_t size)
{
    char *block = memory_allocate(count, size);
    const size_t whole = used * size / HUGE_PAGE * HUGE_PAGE;
    if (count * size >= 2 * HUGE_PAGE)
        madvise(block + whole, count * size - whole, MADV_NOHUGEPAGE);
    return block;
}

void *memory_zeroed(size_t count, size_t size)
{
    return memset(memory_allocate(count, size), 0, count * size);
}

void *memory_resize(void *block, size_t kept, size_t count, size_t size)
{
    void *resized = memory_allocate(count, size);
    if (block)
        memcpy(resized, block, (kept < count ? kept : count) * size);
    free(block);
    return resized;
}

char *memory_printf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        exhausted(strlen(format));
    return text;
}

size_t memory_peak(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss * 1024;
}
