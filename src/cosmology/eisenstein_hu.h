/* The transfer function of cold dark matter and baryons, with their acoustic oscillations, as fitted by
 * Eisenstein & Hu (1998, ApJ 496, 605). */
#pragma once

/* k is in h/Mpc. */
double eisenstein_hu_transfer(double k, double omega_matter, double omega_baryon, double h);
