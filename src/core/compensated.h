#pragma once

#include "real.h"

/* A sum, and what rounding has dropped from it (Knuth's two-sum). */
typedef struct {
    real value, lost;
} Compensated;

static inline Compensated compensated_add(Compensated sum, real term)
{
    term += sum.lost;
    const real value = sum.value + term, taken = value - sum.value;
    return (Compensated){value, (sum.value - (value - taken)) + (term - taken)};
}
