/* The isotropic distribution function that holds a profile in equilibrium in the potential of a
 * whole galaxy. */
#pragma once

#include "ic/profile.h"
#include "ic/sphere.h"

/* `galaxy` includes the profile. The distribution function is in the unit of the profile's density. */
void eddington_invert(const Profile *profile, const MassModel *galaxy, Sphere *sphere);

Component eddington_component(const Profile *profile, const MassModel *galaxy, uint64_t bodies);
