/* Numbers as files hold them, to and from the columns of Bodies. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t size;   /* of a number: 4 or 8 */
    size_t stride; /* bytes from one body's number to the next one's */
    bool swapped;  /* its byte order is not this machine's */
} Encoding;

#define BIG_ENDIAN_IS_SWAPPED (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

uint64_t decode_integer(const void *from, size_t size, bool swapped);
double decode_real(const void *from, size_t size, bool swapped);
void encode_integer(uint64_t value, size_t size, bool swapped, void *to);
void encode_real(double value, size_t size, bool swapped, void *to);

void decode_integers(const void *from, Encoding encoding, size_t count, uint64_t *to);
void decode_reals(const void *from, Encoding encoding, size_t count, double *to);

/* Each body has three adjacent numbers, one for each of the columns. */
void decode_vectors(const void *from, Encoding encoding, size_t count, double *const to[3]);

/* Some of this rank's bodies, in ascending order. */
typedef struct {
    const uint32_t *index;
    size_t count;
} Picked;

static inline bool picked_are_consecutive(Picked picked)
{
    return picked.count && picked.index[picked.count - 1] - picked.index[0] == picked.count - 1;
}

void encode_integers(const uint64_t *column, Picked picked, Encoding encoding, void *to);

/* Of one column or three. Multiplies by `scale`. False if a number is too large for its size. */
bool encode_reals(double *const *columns, size_t width, Picked picked, double scale, Encoding encoding,
                  void *to);
