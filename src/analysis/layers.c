#include "analysis/layers.h"

#include "core/threads.h"
#include "mpi/comm.h"

enum { BLUE, GOLD, ROSE, GREEN, VIOLET, CYAN, RED, GREY };

static const float hues[HUE_COUNT][3] = {
    [BLUE] = {0.15F, 0.47F, 1},    [GOLD] = {1, 0.52F, 0.1F},     [ROSE] = {1, 0.2F, 0.55F},
    [GREEN] = {0.25F, 0.9F, 0.3F}, [VIOLET] = {0.55F, 0.25F, 1},  [CYAN] = {0.1F, 0.85F, 0.85F},
    [RED] = {1, 0.15F, 0.1F},      [GREY] = {0.65F, 0.65F, 0.65F}};

/* GADGET's types: gas, halo, disc, bulge, stars, and black holes or boundary. */
static const uint8_t hue_of_type[TYPE_COUNT] = {GREEN, VIOLET, BLUE, GOLD, ROSE, RED};
enum { TYPE_HALO = 1, FIRST_STAR_TYPE = 2, LAST_STAR_TYPE = 4 };

const float *layer_hue(int layer) { return hues[layer / 2]; }

static bool is_shown(const RenderSettings *settings, const uint64_t *counts, int type)
{
    bool listed = false, has_stars = false;
    for (size_t t = 0; t < settings->types.count; t++)
        listed |= settings->types.values[t] == type;
    for (int star = FIRST_STAR_TYPE; star <= LAST_STAR_TYPE; star++)
        has_stars |= counts[star] > 0;
    return settings->types.count ? listed : !has_stars || (type != TYPE_HALO && type <= LAST_STAR_TYPE);
}

Layers layers_choose(const Bodies *bodies, const RenderSettings *settings)
{
    enum { KINDS = (MOST_GALAXY_NAMES + 1) * TYPE_COUNT };
    uint64_t counts[KINDS] = {0};
#pragma omp parallel for reduction(+ : counts[:KINDS]) if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++)
        counts[named_label(bodies, i) * TYPE_COUNT + bodies->type[i]]++;
    comm_sum_counts(counts, KINDS);
    bool by_galaxy = settings->colour == COLOUR_GALAXY;
    for (int kind = 2 * TYPE_COUNT; kind < KINDS; kind++)
        by_galaxy |= settings->colour == COLOUR_AUTO && counts[kind];
    Layers layers = {0};
    for (int kind = 0; kind < KINDS; kind++) {
        const int label = kind / TYPE_COUNT, type = kind % TYPE_COUNT;
        const int hue = !by_galaxy ? hue_of_type[type] : label ? (label - 1) % GREY : GREY;
        const int layer = 2 * hue + (type == TYPE_HALO);
        const bool shown = is_shown(settings, &counts[kind - type], type);
        layers.of[label][type] = (uint8_t)(shown ? layer : LAYER_HIDDEN);
        layers.bodies[layer] += shown ? counts[kind] : 0;
    }
    return layers;
}
