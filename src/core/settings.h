/* What the user chose for gravity and for time stepping. The parameter table fills these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/background_settings.h"
#include "core/bodies.h"

typedef enum { SOLVER_FMM, SOLVER_TREE, SOLVER_DIRECT } Solver;
typedef enum { KERNEL_SPLINE, KERNEL_PLUMMER } Kernel;
typedef enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU } Device;
typedef enum { VECTORS_AUTO, VECTORS_AVX512, VECTORS_AVX2, VECTORS_PORTABLE } Vectors;
typedef enum { BALANCE_INTERACTIONS, BALANCE_BODIES, BALANCE_VOLUME } Balance;
typedef enum { LOANS_AUTO, LOANS_YES, LOANS_NO } LoanChoice;

/* The value of a count that the user left to Orbis. */
#define COUNT_AUTO UINT64_MAX

typedef struct {
    Solver solver;
    Kernel kernel;
    Device device;
    Vectors vectors;
    Balance balance;
    LoanChoice loans;
    double accuracy, theta;
    double softening[TYPE_COUNT]; /* Plummer-equivalent lengths */
    double constant;              /* G */
    double box;                   /* the side of a periodic box with a corner at 0; 0 for open boundaries */
    uint64_t mesh;                /* cells a side, 0 for none, or COUNT_AUTO */
    double cutoff;                /* of the short range, in cells; 0 to derive it from the accuracy */
    BackgroundSettings background;
} GravitySettings;

typedef enum {
    INTEGRATOR_LEAPFROG,
    INTEGRATOR_EULER,
    INTEGRATOR_EULER_CROMER,
    INTEGRATOR_RK4,
    INTEGRATOR_ADAMS1,
    INTEGRATOR_ADAMS2,
    INTEGRATOR_ADAMS3,
    INTEGRATOR_ADAMS4,
    INTEGRATOR_ADAMS5,
    INTEGRATOR_CASH_KARP,
    INTEGRATOR_DORMAND_PRINCE,
    INTEGRATOR_VERNER,
    INTEGRATOR_FEHLBERG,
    INTEGRATOR_TRAPEZOID,
    INTEGRATOR_LOBATTO,
    INTEGRATOR_GAUSS_LEGENDRE,
    INTEGRATOR_COUNT
} IntegratorKind;

typedef enum { ARITHMETIC_DOUBLE, ARITHMETIC_QUAD } Arithmetic;

/* A length of time that is 0 was not given, and is derived from the system. */
typedef struct {
    IntegratorKind integrator;
    Arithmetic precision;
    bool adaptive;
    double end, step, min_step, eta, tolerance;
    uint64_t max_steps; /* 0 for no limit */
} TimeSettings;
