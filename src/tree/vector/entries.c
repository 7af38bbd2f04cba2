#include "tree/vector/entries.h"

#include "tree/vector/expansions.h"

const Kernels FOR_ISA(kernels) = {
    .name = ISA_NAME,
    .kd_order = FOR_ISA(kd_order),
    .fit_nodes = FOR_ISA(fit_nodes),
    .fit_parent = FOR_ISA(fit_parent),
    .walk = FOR_ISA(walk),
    .satisfies = FOR_ISA(satisfies),
    .exact_sum = FOR_ISA(exact_sum),
    .exact_mutual = FOR_ISA(exact_mutual),
    .ewald_sum = FOR_ISA(ewald_sum),
    .ewald_expand = FOR_ISA(ewald_expand),
    .spread = FOR_ISA(spread),
    .interpolate = FOR_ISA(interpolate),
    .survey = FOR_ISA(survey),
    .choose_levels = FOR_ISA(choose_levels),
};

extern const Expansions FOR_ISA(expansions_1), FOR_ISA(expansions_7), FOR_ISA(expansions_4),
    FOR_ISA(expansions_5), FOR_ISA(expansions_6);

const Expansions *const FOR_ISA(expansions)[ORDER_HIGHEST + 1] = {
    [1] = &FOR_ISA(expansions_1), [7] = &FOR_ISA(expansions_7), [4] = &FOR_ISA(expansions_4),
    [5] = &FOR_ISA(expansions_5), [6] = &FOR_ISA(expansions_6),
};
