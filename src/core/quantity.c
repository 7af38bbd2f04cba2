#include "core/quantity.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The largest of each dimension comes first. */
static const NamedUnit named_units[] = {
    {"Mpc", DIMENSION_LENGTH, 1e3 * CGS_KILOPARSEC},
    {"kpc", DIMENSION_LENGTH, CGS_KILOPARSEC},
    {"pc", DIMENSION_LENGTH, 1e-3 * CGS_KILOPARSEC},
    {"au", DIMENSION_LENGTH, CGS_ASTRONOMICAL_UNIT},
    {"km", DIMENSION_LENGTH, 1e5},
    {"m", DIMENSION_LENGTH, 100},
    {"cm", DIMENSION_LENGTH, 1},
    {"Msun", DIMENSION_MASS, CGS_SOLAR_MASS},
    {"kg", DIMENSION_MASS, 1e3},
    {"g", DIMENSION_MASS, 1},
    {"Gyr", DIMENSION_TIME, 1e9 * CGS_YEAR},
    {"Myr", DIMENSION_TIME, 1e6 * CGS_YEAR},
    {"kyr", DIMENSION_TIME, 1e3 * CGS_YEAR},
    {"yr", DIMENSION_TIME, CGS_YEAR},
    {"day", DIMENSION_TIME, 86400},
    {"s", DIMENSION_TIME, 1},
    {"km/s", DIMENSION_SPEED, 1e5},
    {"m/s", DIMENSION_SPEED, 100},
    {"cm/s", DIMENSION_SPEED, 1},
    {"rad", DIMENSION_ANGLE, 180 / M_PI},
    {"deg", DIMENSION_ANGLE, 1},
    {0},
};

const NamedUnit *unit_take(Text *text, Dimension dimension)
{
    size_t digits = text->length;
    while (digits && (isalpha((uint8_t)text->start[digits - 1]) || text->start[digits - 1] == '/'))
        digits--;
    const Text symbol = {text->start + digits, text->length - digits};
    for (const NamedUnit *unit = named_units; unit->symbol; unit++) {
        if (unit->dimension == dimension && text_is(symbol, unit->symbol)) {
            *text = text_trim((Text){text->start, digits});
            return unit;
        }
    }
    return NULL;
}

double unit_in(const NamedUnit *unit, Units units)
{
    switch (unit->dimension) {
    case DIMENSION_LENGTH:
        return unit->size / units.length;
    case DIMENSION_MASS:
        return unit->size / units.mass;
    case DIMENSION_TIME:
        return unit->size / (units.length / units.velocity);
    case DIMENSION_SPEED:
        return unit->size / units.velocity;
    default:
        return unit->size;
    }
}

char *unit_symbols(Dimension dimension)
{
    char *text = NULL;
    for (const NamedUnit *unit = named_units; unit->symbol; unit++)
        if (unit->dimension == dimension)
            string_append(&text, "%s%s",
                          !text                            ? ""
                          : unit[1].dimension == dimension ? ", "
                                                           : " or ",
                          unit->symbol);
    return text;
}

ShownUnit unit_for_showing(double typical, Dimension dimension, Units units)
{
    ShownUnit shown = {1, ""};
    for (const NamedUnit *unit = named_units; units_physical(units) && unit->symbol; unit++) {
        if (unit->dimension != dimension)
            continue;
        shown = (ShownUnit){1 / unit_in(unit, units), unit->symbol};
        /* Nobody gives the core of a cluster in au, or the mass of a planet in kg. */
        const double least = !strcmp(unit->symbol, "pc") ? 0.01 : dimension == DIMENSION_MASS ? 1e-9 : 1;
        if (fabs(typical) * shown.factor >= 0.999 * least)
            break;
    }
    return shown;
}

Digits quantity_shown(double value, Dimension dimension, Units units)
{
    const ShownUnit unit = unit_for_showing(value != 0 ? value : 1, dimension, units);
    Digits shown;
    snprintf(shown.text, sizeof shown.text, "%.4g%s%s", value * unit.factor, *unit.symbol ? " " : "",
             unit.symbol);
    return shown;
}
