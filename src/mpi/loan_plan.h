/* Who takes work off whom, in a substep whose active bodies crowd into a few domains. */
#pragma once

#include <stddef.h>

/* Loads are in body pairs, as orb_load gives them. */
typedef struct {
    double load;
    double most; /* of it that one borrower has the memory for */
} Burden;

typedef struct {
    int lender, borrower;
    double load;
} Loan;

typedef struct {
    Loan *loans; /* the caller frees them */
    size_t count;
} LoanPlan;

/* The loans that bring the busiest ranks down the most, in the order of both their lenders and their
 * borrowers, so that adjacent domains go to adjacent ranks. No rank is both. Empty unless that pays. */
LoanPlan loan_plan(const Burden *burdens, int ranks);
