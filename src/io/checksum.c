#include "io/checksum.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/random.h"
#include "core/threads.h"

enum { WORD = sizeof(uint64_t), SAMPLES = 64, SAMPLE_BYTES = 1 << 14 };

static inline uint64_t mix(const char *bytes, size_t length, uint64_t place)
{
    uint64_t word = 0;
    memcpy(&word, bytes, length);
    return random_bits(word + place * 0x9e3779b97f4a7c15);
}

static inline __attribute__((always_inline)) uint64_t sum_span(const char *data, size_t size, uint64_t first,
                                                               Span span)
{
    const size_t whole = size / WORD, words = (size + WORD - 1) / WORD;
    uint64_t sum = 0;
    for (size_t i = span.first; i < span.end; i++) {
        for (size_t w = 0; w < whole; w++)
            sum += mix(data + i * size + w * WORD, WORD, (first + i) * words + w);
        if (whole < words)
            sum += mix(data + i * size + whole * WORD, size % WORD, (first + i) * words + whole);
    }
    return sum;
}

uint64_t checksum_of(const void *elements, size_t size, uint64_t first, size_t count)
{
    uint64_t sum = 0;
#pragma omp parallel reduction(+ : sum) if (count > THREADS_WORTHWHILE)
    {
        const Span span = threads_span(count);
        /* A constant size turns each copy into one move. */
        sum += size == 8   ? sum_span(elements, 8, first, span)
               : size == 4 ? sum_span(elements, 4, first, span)
               : size == 2 ? sum_span(elements, 2, first, span)
               : size == 1 ? sum_span(elements, 1, first, span)
                           : sum_span(elements, size, first, span);
    }
    return sum;
}

uint64_t checksum_sample_file(const char *path)
{
    struct stat status;
    const int descriptor = !stat(path, &status) && S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;
    if (descriptor < 0)
        return 0;
    uint64_t sum = random_bits((uint64_t)status.st_size);
    for (size_t s = 0; s < SAMPLES; s++) {
        char sample[SAMPLE_BYTES];
        const size_t offset = span_share((size_t)status.st_size, s, SAMPLES).first;
        const ssize_t length = pread(descriptor, sample, sizeof sample, (off_t)offset);
        sum += length > 0 ? checksum_of(sample, (size_t)length, s, 1) : 0;
    }
    close(descriptor);
    return sum;
}
