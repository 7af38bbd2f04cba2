/* This rank's bodies of one galaxy, on the host or on a GPU. They take a quarter of a byte for each of the
 * rank's bodies, and a GPU holds those of one galaxy at a time. */
#pragma once

#include "analysis/survey.h"
#include "gravity/residence.h"

typedef struct {
    const Bodies *bodies;
    const Residence *settled; /* NULL on the host */
    uint32_t *sets;           /* with a GPU, only room for a copy */
    Weighing weighing;
    uint64_t total, weight; /* the galaxy's, over all ranks */
    double mass_of_weight;  /* 0 if the galaxy has no mass; then its bodies weigh the same */
} Members;

/* Collective. Tracers are left out, unless the galaxy has nothing else. */
Members members_of(const Bodies *bodies, const Residence *settled, uint16_t label);
void members_free(const Members *members);

/* Collective. It fills in the weighing. The findings, and the shells if there are any, are those of all
 * ranks.
 */
Findings members_survey(const Members *members, Survey survey);

/* The positions and masses of this rank's SET_CHOSEN. The caller destroys them. */
Bodies *members_chosen(const Members *members);
