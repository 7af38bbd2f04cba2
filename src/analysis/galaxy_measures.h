/* What is measured of one galaxy. The results depend on the bodies alone: not on earlier measurements, nor on
 * the number of ranks or threads. */
#pragma once

#include "analysis/centre.h"
#include "core/scene.h"

typedef struct {
    Centre centre;
    double bound_mass;
} GalaxyMeasures;

/* Collective. `radii` gets the Lagrangian radius of each of the fractions of its mass. All are NaN if it has
 * no members. `constant` is G. */
GalaxyMeasures galaxy_measure(const Members *members, double constant, NumberList fractions, double *radii);
