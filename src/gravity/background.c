#include "gravity/background.h"

BackgroundField background_field(const GravitySettings *settings, const double position[3])
{
    (void)settings;
    (void)position;
    return (BackgroundField){0};
}
