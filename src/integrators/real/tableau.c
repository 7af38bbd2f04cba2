#include "integrators/real/tableau.h"

typedef real Row[MOST_STAGES];

typedef struct {
    Row b, other_b;            /* the second is the embedded method's */
    const Row *a, *velocity_a; /* the second if the velocities have a table of their own */
    int stages, error_order;
} Butcher;

#define Q(above, below) ((real)(above) / (below))
#define ROOT_15 ((real)0x1.efbdeb14f4edap+1 + -0x1.3a145fe1be078p-53 + -0x1.77016d3b25e77p-107)
#define ROWS(...) ((const Row[]){__VA_ARGS__})

// clang-format off
static const Butcher methods[INTEGRATOR_COUNT] = {
    [INTEGRATOR_EULER] = {.stages = 1, .a = ROWS({0}), .b = {1}},
    [INTEGRATOR_EULER_CROMER] = {.stages = 1, .a = ROWS({0}), .b = {1}, .velocity_a = ROWS({1})},
    [INTEGRATOR_LEAPFROG] = {.stages = 2, .a = ROWS({0}, {0.5, 0.5}), .b = {0.5, 0.5},
        .velocity_a = ROWS({0.5}, {0.5})},
    [INTEGRATOR_RK4] = {.stages = 4, .a = ROWS({0}, {0.5}, {0, 0.5}, {0, 0, 1}),
        .b = {Q(1, 6), Q(1, 3), Q(1, 3), Q(1, 6)}},

    /* Cash & Karp (1990) */
    [INTEGRATOR_CASH_KARP] = {.stages = 6, .a = ROWS(
        {0},
        {Q(1, 5)},
        {Q(3, 40), Q(9, 40)},
        {Q(3, 10), Q(-9, 10), Q(6, 5)},
        {Q(-11, 54), Q(5, 2), Q(-70, 27), Q(35, 27)},
        {Q(1631, 55296), Q(175, 512), Q(575, 13824), Q(44275, 110592), Q(253, 4096)}),
        .b = {Q(37, 378), 0, Q(250, 621), Q(125, 594), 0, Q(512, 1771)},
        .error_order = 4,
        .other_b = {Q(2825, 27648), 0, Q(18575, 48384), Q(13525, 55296), Q(277, 14336), Q(1, 4)}},

    /* Dormand & Prince (1980) */
    [INTEGRATOR_DORMAND_PRINCE] = {.stages = 7, .a = ROWS(
        {0},
        {Q(1, 5)},
        {Q(3, 40), Q(9, 40)},
        {Q(44, 45), Q(-56, 15), Q(32, 9)},
        {Q(19372, 6561), Q(-25360, 2187), Q(64448, 6561), Q(-212, 729)},
        {Q(9017, 3168), Q(-355, 33), Q(46732, 5247), Q(49, 176), Q(-5103, 18656)},
        {Q(35, 384), 0, Q(500, 1113), Q(125, 192), Q(-2187, 6784), Q(11, 84)}),
        .b = {Q(35, 384), 0, Q(500, 1113), Q(125, 192), Q(-2187, 6784), Q(11, 84)},
        .error_order = 4,
        .other_b = {Q(5179, 57600), 0, Q(7571, 16695), Q(393, 640), Q(-92097, 339200), Q(187, 2100), Q(1, 40)}},

    /* Verner's pair of orders 6 and 5, as in DVERK (Hull, Enright & Jackson 1976) */
    [INTEGRATOR_VERNER] = {.stages = 8, .a = ROWS(
        {0},
        {Q(1, 6)},
        {Q(4, 75), Q(16, 75)},
        {Q(5, 6), Q(-8, 3), Q(5, 2)},
        {Q(-165, 64), Q(55, 6), Q(-425, 64), Q(85, 96)},
        {Q(12, 5), -8, Q(4015, 612), Q(-11, 36), Q(88, 255)},
        {Q(-8263, 15000), Q(124, 75), Q(-643, 680), Q(-81, 250), Q(2484, 10625)},
        {Q(3501, 1720), Q(-300, 43), Q(297275, 52632), Q(-319, 2322), Q(24068, 84065), 0, Q(3850, 26703)}),
        .b = {Q(3, 40), 0, Q(875, 2244), Q(23, 72), Q(264, 1955), 0, Q(125, 11592), Q(43, 616)},
        .error_order = 5,
        .other_b = {Q(13, 160), 0, Q(2375, 5984), Q(5, 16), Q(12, 85), Q(3, 44)}},

    /* Fehlberg (1968): order 7, whose error order 8 measures */
    [INTEGRATOR_FEHLBERG] = {.stages = 13, .a = ROWS(
        {0},
        {Q(2, 27)},
        {Q(1, 36), Q(1, 12)},
        {Q(1, 24), 0, Q(1, 8)},
        {Q(5, 12), 0, Q(-25, 16), Q(25, 16)},
        {Q(1, 20), 0, 0, Q(1, 4), Q(1, 5)},
        {Q(-25, 108), 0, 0, Q(125, 108), Q(-65, 27), Q(125, 54)},
        {Q(31, 300), 0, 0, 0, Q(61, 225), Q(-2, 9), Q(13, 900)},
        {2, 0, 0, Q(-53, 6), Q(704, 45), Q(-107, 9), Q(67, 90), 3},
        {Q(-91, 108), 0, 0, Q(23, 108), Q(-976, 135), Q(311, 54), Q(-19, 60), Q(17, 6), Q(-1, 12)},
        {Q(2383, 4100), 0, 0, Q(-341, 164), Q(4496, 1025), Q(-301, 82), Q(2133, 4100), Q(45, 82), Q(45, 164),
         Q(18, 41)},
        {Q(3, 205), 0, 0, 0, 0, Q(-6, 41), Q(-3, 205), Q(-3, 41), Q(3, 41), Q(6, 41)},
        {Q(-1777, 4100), 0, 0, Q(-341, 164), Q(4496, 1025), Q(-289, 82), Q(2193, 4100), Q(51, 82), Q(33, 164),
         Q(12, 41), 0, 1}),
        .b = {Q(41, 840), 0, 0, 0, 0, Q(34, 105), Q(9, 35), Q(9, 35), Q(9, 280), Q(9, 280), Q(41, 840)},
        .error_order = 7,
        .other_b = {0, 0, 0, 0, 0, Q(34, 105), Q(9, 35), Q(9, 35), Q(9, 280), Q(9, 280), 0, Q(41, 840), Q(41, 840)}},

    [INTEGRATOR_TRAPEZOID] = {.stages = 2, .a = ROWS({0}, {0.5, 0.5}), .b = {0.5, 0.5}},
    [INTEGRATOR_LOBATTO] = {.stages = 3, .a = ROWS(
        {Q(1, 6), Q(-1, 3), Q(1, 6)},
        {Q(1, 6), Q(5, 12), Q(-1, 12)},
        {Q(1, 6), Q(2, 3), Q(1, 6)}),
        .b = {Q(1, 6), Q(2, 3), Q(1, 6)}},
    [INTEGRATOR_GAUSS_LEGENDRE] = {.stages = 3, .a = ROWS(
        {Q(5, 36), Q(2, 9) - ROOT_15 / 15, Q(5, 36) - ROOT_15 / 30},
        {Q(5, 36) + ROOT_15 / 24, Q(2, 9), Q(5, 36) - ROOT_15 / 24},
        {Q(5, 36) + ROOT_15 / 30, Q(2, 9) + ROOT_15 / 15, Q(5, 36)}),
        .b = {Q(5, 18), Q(4, 9), Q(5, 18)}},
};
// clang-format on

/* The stage velocities that this row of the table combines are themselves rows of the table. */
static Weights weights_of(const Butcher *method, const Row row)
{
    const Row *velocity_a = method->velocity_a ? method->velocity_a : method->a;
    Weights weights = {0};
    for (int j = 0; j < method->stages; j++) {
        weights.time += row[j];
        weights.velocity[j] = row[j];
        for (int s = 0; s < method->stages; s++)
            weights.position[s] += row[j] * velocity_a[j][s];
    }
    return weights;
}

Tableau FOR_REAL(tableau_of)(IntegratorKind kind)
{
    const Butcher *method = &methods[methods[kind].stages ? kind : INTEGRATOR_DORMAND_PRINCE];
    const int last = method->stages - 1;
    Tableau tableau = {.stages = method->stages,
                       .error_order = method->error_order,
                       .starts_at_first_stage = true,
                       .ends_at_last_stage = true};
    Row difference = {0};
    for (int s = 0; s <= last; s++) {
        tableau.stage[s] = weights_of(method, method->a[s]);
        for (int later = s; later <= last; later++)
            tableau.implicit |= tableau.stage[s].position[later] != 0;
        tableau.starts_at_first_stage &= method->a[0][s] == 0;
        tableau.ends_at_last_stage &= method->a[last][s] == method->b[s];
        difference[s] = method->b[s] - method->other_b[s];
    }
    tableau.end = weights_of(method, method->b);
    tableau.error = weights_of(method, difference);
    /* Exactly, where rounding has left a trace. */
    tableau.end.time = 1;
    tableau.error.time = 0;
    if (tableau.ends_at_last_stage)
        tableau.stage[last] = tableau.end;
    return tableau;
}
