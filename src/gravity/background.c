#include "gravity/background.h"

#include "core/threads.h"

BackgroundField background_field(const GravitySettings *settings, const double position[3])
{
    return sum_background(settings->background, settings->constant, position);
}

void background_add(const GravitySettings *settings, const Bodies *bodies, const uint32_t *index,
                    size_t count, double times)
{
    if (!settings->background.count)
        return;
#pragma omp parallel for if (count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < count; s++) {
        const size_t i = index ? index[s] : s;
        const double position[3] = {bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]};
        const BackgroundField field = background_field(settings, position);
        for (int k = 0; k < 3; k++)
            bodies->acceleration[k][i] += times * field.acceleration[k];
        bodies->potential[i] += times * field.potential;
    }
}
