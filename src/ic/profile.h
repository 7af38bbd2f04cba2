/* Spherical distributions of mass, and their sums. */
#pragma once

#include <stddef.h>

typedef struct Profile Profile;

struct Profile {
    double mass, radius;
    double shape; /* a second number, for profiles that have one */

    /* Both take a radius over the profile's own. */
    double (*fraction_within)(const Profile *profile, double x);
    double (*density)(const Profile *profile,
                      double x); /* in any unit; NULL if no bodies are drawn from it */

    double reach; /* the x beyond which its mass is negligible */
    double kept;  /* the fraction of its mass that bodies are drawn from */
};

Profile hernquist_profile(double mass, double radius);

/* The mass includes the taper, which starts at `concentration` times the radius. */
Profile nfw_profile(double mass, double radius, double concentration);

/* A softened point. */
Profile point_profile(double mass, double softening);

/* The spherical average of an exponential disc with a sech^2(z / height) profile. */
Profile disc_profile(double mass, double radius, double height);

typedef struct {
    Profile profiles[4];
    size_t count;
} MassModel;

double mass_within(const MassModel *model, double radius);
