#include "io/encoding.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef union {
    uint32_t bits;
    float real;
} Single;

typedef union {
    uint64_t bits;
    double real;
} Double;

uint64_t decode_integer(const void *from, size_t size, bool swapped)
{
    if (size == sizeof(uint32_t)) {
        uint32_t bits;
        memcpy(&bits, from, sizeof bits);
        return swapped ? __builtin_bswap32(bits) : bits;
    }
    uint64_t bits;
    memcpy(&bits, from, sizeof bits);
    return swapped ? __builtin_bswap64(bits) : bits;
}

double decode_real(const void *from, size_t size, bool swapped)
{
    const uint64_t bits = decode_integer(from, size, swapped);
    return size == sizeof(float) ? (Single){.bits = (uint32_t)bits}.real : (Double){.bits = bits}.real;
}

void encode_integer(uint64_t value, size_t size, bool swapped, void *to)
{
    if (size == sizeof(uint32_t))
        memcpy(to, &(uint32_t){swapped ? __builtin_bswap32((uint32_t)value) : (uint32_t)value},
               sizeof(uint32_t));
    else
        memcpy(to, &(uint64_t){swapped ? __builtin_bswap64(value) : value}, sizeof(uint64_t));
}

void encode_real(double value, size_t size, bool swapped, void *to)
{
    const uint64_t bits =
        size == sizeof(float) ? (Single){.real = (float)value}.bits : (Double){.real = value}.bits;
    encode_integer(bits, size, swapped, to);
}

/* The loops below are compiled again for the commonest encodings, whose constant sizes let them
 * use vectors. */
#define SPECIALISED static inline __attribute__((always_inline))

static bool is_packed(Encoding encoding, size_t size, size_t width)
{
    return !encoding.swapped && encoding.size == size && encoding.stride == size * width;
}

SPECIALISED void integer_loop(const char *from, Encoding encoding, size_t count, uint64_t *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = decode_integer(from + i * encoding.stride, encoding.size, encoding.swapped);
}

void decode_integers(const void *from, Encoding encoding, size_t count, uint64_t *to)
{
    if (is_packed(encoding, 8, 1))
        memcpy(to, from, count * sizeof *to);
    else if (is_packed(encoding, 4, 1))
        integer_loop(from, (Encoding){4, 4, false}, count, to);
    else
        integer_loop(from, encoding, count, to);
}

SPECIALISED void real_loop(const char *from, Encoding encoding, size_t count, double *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = decode_real(from + i * encoding.stride, encoding.size, encoding.swapped);
}

void decode_reals(const void *from, Encoding encoding, size_t count, double *to)
{
    if (is_packed(encoding, 8, 1))
        memcpy(to, from, count * sizeof *to);
    else if (is_packed(encoding, 4, 1))
        real_loop(from, (Encoding){4, 4, false}, count, to);
    else if (encoding.size == 4 && encoding.swapped)
        real_loop(from, (Encoding){4, encoding.stride, true}, count, to);
    else
        real_loop(from, encoding, count, to);
}

SPECIALISED void vector_loop(const char *from, Encoding encoding, size_t count, double *const to[3])
{
    double *const x = to[0], *const y = to[1], *const z = to[2];
    for (size_t i = 0; i < count; i++) {
        const char *vector = from + i * encoding.stride;
        x[i] = decode_real(vector, encoding.size, encoding.swapped);
        y[i] = decode_real(vector + encoding.size, encoding.size, encoding.swapped);
        z[i] = decode_real(vector + 2 * encoding.size, encoding.size, encoding.swapped);
    }
}

void decode_vectors(const void *from, Encoding encoding, size_t count, double *const to[3])
{
    if (is_packed(encoding, 8, 3))
        vector_loop(from, (Encoding){8, 24, false}, count, to);
    else if (is_packed(encoding, 4, 3))
        vector_loop(from, (Encoding){4, 12, false}, count, to);
    else if (encoding.size == 4 && encoding.swapped)
        vector_loop(from, (Encoding){4, encoding.stride, true}, count, to);
    else
        vector_loop(from, encoding, count, to);
}

void encode_integers(const uint64_t *column, Picked picked, Encoding encoding, void *to)
{
    if (is_packed(encoding, 4, 1))
        for (size_t i = 0; i < picked.count; i++)
            encode_integer(column[picked.index[i]], 4, false, (char *)to + 4 * i);
    else
        for (size_t i = 0; i < picked.count; i++)
            encode_integer(column[picked.index[i]], encoding.size, encoding.swapped,
                           (char *)to + i * encoding.stride);
}

/* Without an index, the bodies are consecutive from the start of the columns. */
SPECIALISED bool encoding_loop(const double *const from[3], size_t width, Picked picked, double scale,
                               Encoding encoding, char *restrict to)
{
    uint32_t overflows = 0;
    for (size_t i = 0; i < picked.count; i++)
#pragma GCC unroll 3
        for (size_t k = 0; k < width; k++) {
            const double value = scale * from[k][picked.index ? picked.index[i] : i];
            overflows |= fabsf((float)value) > FLT_MAX;
            encode_real(value, encoding.size, encoding.swapped, to + i * encoding.stride + k * encoding.size);
        }
    return encoding.size == sizeof(double) || !overflows;
}

SPECIALISED bool encode_rows(const double *const columns[3], size_t width, Picked picked, double scale,
                             Encoding encoding, void *to)
{
    if (is_packed(encoding, 8, width))
        return encoding_loop(columns, width, picked, scale, (Encoding){8, 8 * width, false}, to);
    if (is_packed(encoding, 4, width))
        return encoding_loop(columns, width, picked, scale, (Encoding){4, 4 * width, false}, to);
    if (encoding.size == 4 && encoding.swapped)
        return encoding_loop(columns, width, picked, scale, (Encoding){4, encoding.stride, true}, to);
    return encoding_loop(columns, width, picked, scale, encoding, to);
}

SPECIALISED bool encode_from(double *const *columns, size_t first, size_t width, Picked picked, double scale,
                             Encoding encoding, void *to)
{
    const double *const from[3] = {columns[0] + first, columns[width / 2] + first,
                                   columns[width - 1] + first};
    return width == 3 ? encode_rows(from, 3, picked, scale, encoding, to)
                      : encode_rows(from, 1, picked, scale, encoding, to);
}

bool encode_reals(double *const *columns, size_t width, Picked picked, double scale, Encoding encoding,
                  void *to)
{
    if (picked_are_consecutive(picked))
        return encode_from(columns, *picked.index, width, (Picked){NULL, picked.count}, scale, encoding, to);
    return encode_from(columns, 0, width, picked, scale, encoding, to);
}
