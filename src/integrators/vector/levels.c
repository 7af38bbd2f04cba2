/* Choosing levels on the processor. Bodies are copied a few at a time, so that the compiler can use vectors.
 * It is compiled without fused multiply-adds, so that all instruction sets choose the same. */
#include "integrators/body_step.h"
#include "tree/vector/entries.h"

enum { FEW = 64 };

typedef struct {
    double a[3][FEW], softening[FEW], per_acceleration[FEW];
    double rate2[FEW]; /* of encounters at first, and then of all limits */
    Trend trend[FEW];
    int level[FEW];
} Steppers;

static void choose_for(StepRule rule, Steppers *restrict few, size_t count)
{
    for (size_t s = 0; s < count; s++)
        few->rate2[s] = joint_rate2(rule.eta, few->softening[s],
                                    (double[]){few->a[0][s], few->a[1][s], few->a[2][s]}, few->rate2[s]);
    for (size_t s = 0; s < count; s++)
        few->level[s] = body_next_level(&rule, &few->trend[s], few->rate2[s], few->per_acceleration[s],
                                        few->level[s], (double[]){few->a[0][s], few->a[1][s], few->a[2][s]});
}

double FOR_ISA(choose_levels)(const StepRule *rule, const Bodies *bodies, const uint32_t *index, Span span,
                              Trend *trend, uint64_t *population)
{
    const Bodies own = *bodies; /* which no store can change */
    const PhaseSpace space = {bodies->position, bodies->velocity};
    double fastest = 0;
    for (size_t first = span.first; first < span.end; first += FEW) {
        const uint32_t *active = index + first;
        const size_t count = span.end - first < FEW ? span.end - first : FEW;
        Steppers few;
        for (size_t s = 0; s < count; s++) {
            const uint32_t i = active[s];
            for (int k = 0; k < 3; k++)
                few.a[k][s] = own.acceleration[k][i];
            few.softening[s] = rule->softening[own.type[i]];
            few.per_acceleration[s] = rule->per_acceleration[own.type[i]];
            few.rate2[s] = rule->heavies.count ? encounter_rate2(rule, space, i, few.softening[s]) : 0;
            few.trend[s] = trend[i];
            few.level[s] = own.level[i];
        }
        choose_for(*rule, &few, count);
        for (size_t s = 0; s < count; s++) {
            trend[active[s]] = few.trend[s];
            own.level[active[s]] = (uint8_t)few.level[s];
            population[few.level[s]]++;
            fastest = few.rate2[s] > fastest ? few.rate2[s] : fastest;
        }
    }
    return fastest;
}
