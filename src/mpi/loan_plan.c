#include "mpi/loan_plan.h"

#include <math.h>

#include "core/memory.h"

/* A borrower must wait for its guests' sources. So their work counts so much more, and that much besides. */
#define MARKUP 1.1
#define ENTRY_PRICE 3e5

/* Shares of the greatest load. A lender must send sources to each borrower, so it should have few. */
#define LEAST_GAIN 0.15
#define LEAST_KEPT 0.125
#define LEAST_LOAN 0.03

enum { BISECTIONS = 10 };

typedef struct {
    const Burden *burdens;
    int ranks;
    double greatest;
    double common; /* the load that all are brought to */
} Market;

static double excess_of(const Market *market, int rank)
{
    const double excess = market->burdens[rank].load - market->common;
    return excess > 0 ? excess : 0;
}

static double room_of(const Market *market, int rank)
{
    const double room = (market->common - market->burdens[rank].load - ENTRY_PRICE) * (1 / MARKUP);
    return room > LEAST_LOAN * market->greatest ? room : 0;
}

/* The least at which the ranks below it have room for the excess of those above. */
static double common_load(Market market)
{
    double low = LEAST_KEPT * market.greatest, high = market.greatest;
    for (int round = 0; round < BISECTIONS; round++) {
        market.common = (low + high) / 2;
        double spare = 0;
        for (int rank = 0; rank < market.ranks; rank++)
            spare += room_of(&market, rank) - excess_of(&market, rank);
        *(spare < 0 ? &low : &high) = market.common;
    }
    return high;
}

/* Returns the greatest load that a lender keeps. */
static double match(const Market *market, LoanPlan *plan)
{
    const double least = LEAST_LOAN * market->greatest;
    double greatest_kept = market->common, room = 0, memory = 0;
    for (int lender = 0, borrower = -1; lender < market->ranks; lender++) {
        const double most = market->burdens[lender].most;
        double excess = excess_of(market, lender);
        while (excess > least && most > least && borrower < market->ranks) {
            const double load = fmin(excess, fmin(room, memory * most));
            if (load > least) {
                plan->loans[plan->count++] = (Loan){lender, borrower, load};
                excess -= load;
                room -= load;
                memory -= load / most;
            } else if (++borrower < market->ranks) {
                room = room_of(market, borrower);
                memory = 1;
            }
        }
        greatest_kept = fmax(greatest_kept, market->common + excess);
    }
    return greatest_kept;
}

LoanPlan loan_plan(const Burden *burdens, int ranks)
{
    Market market = {.burdens = burdens, .ranks = ranks};
    for (int rank = 0; rank < ranks; rank++)
        market.greatest = fmax(market.greatest, burdens[rank].load);
    market.common = common_load(market) + LEAST_LOAN / 2 * market.greatest; /* for the scraps of room */
    LoanPlan plan = {.loans = memory_allocate((size_t)ranks, sizeof(Loan))};
    if (match(&market, &plan) > (1 - LEAST_GAIN) * market.greatest)
        plan.count = 0;
    return plan;
}
