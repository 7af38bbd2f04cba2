/* In the near field each lane stands for a body, and reads sources from shared memory. Where there are fewer
 * bodies than lanes, several lanes stand for each and share the sources. */
#pragma once

#include "gpu/order/walker.cuh"

namespace
{

enum { LEAST_WIDTH = 2 };

/* A lane's share of the near field. */
struct Receiver {
    float x, y, z;
    float mass;                                /* if it is among the sources */
    unsigned width;                            /* the number of bodies, rounded up to a power of two */
    unsigned slice, slices;                    /* among the lanes of the same body */
    float field[FIELD_SIZE], lost[FIELD_SIZE]; /* by rounding */
    float coincident;
    float closest; /* the greatest inverse distance of a close pair */
};

/* Where forces cancel, the rounding of long sums is all the error there is. So this is Kahan's sum. */
DEVICE_INLINE void receive(Receiver *to, const float field[FIELD_SIZE])
{
    for (int k = 0; k < FIELD_SIZE; k++) {
        const float more = field[k] + to->lost[k], sum = to->field[k] + more;
        to->lost[k] = more - (sum - to->field[k]);
        to->field[k] = sum;
    }
}

} // namespace
