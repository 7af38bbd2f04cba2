#pragma once

#include "analysis/members.h"

typedef struct {
    double position[3], velocity[3];
    double radius; /* of the sphere whose means they are */
} Centre;

/* Collective. The density centre of a galaxy, which must have members on some rank. */
Centre centre_find(const Members *members);
