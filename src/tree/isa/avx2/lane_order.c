#include "isa.h"

/* Lane j goes after the selected lanes below it or, if it is not selected, after all that are
 * and the other lanes below it. */
#define SELECTED_BELOW(mask, j) __builtin_popcount((mask) & ((1U << (j)) - 1))
#define PLACE(mask, j) \
    ((mask) >> (j)&1 ? SELECTED_BELOW(mask, j) : SELECTED_BELOW(mask, 8) + (j)-SELECTED_BELOW(mask, j))
#define LANE(mask, j) ((uint32_t)(j) << 4 * PLACE(mask, j))
#define ORDER(m) (LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7))
#define ORDERS_4(m) ORDER(m), ORDER((m) + 1), ORDER((m) + 2), ORDER((m) + 3)
#define ORDERS_16(m) ORDERS_4(m), ORDERS_4((m) + 4), ORDERS_4((m) + 8), ORDERS_4((m) + 12)
#define ORDERS_64(m) ORDERS_16(m), ORDERS_16((m) + 16), ORDERS_16((m) + 32), ORDERS_16((m) + 48)

const uint32_t selected_first_avx2[256] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};
