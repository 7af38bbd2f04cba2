#include "analysis/members.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/threads.h"
#include "mpi/comm.h"
#include "tree/kernels.h"

/* Threads take so many words in turn, since a set's bodies tend to lie together. */
enum { WORDS_A_TURN = 128 };

static Findings survey_on_host(const Members *members, const Survey *survey)
{
    const Kernels *kernels = kernels_choose(VECTORS_AUTO);
    const size_t words = set_words(members->bodies->count), shells = survey->shells ? HISTOGRAM_BINS : 0;
    Findings found = {0};
    for (size_t shell = 0; shell < shells; shell++)
        survey->shells[shell] = 0;
#pragma omp parallel if (members->bodies->count > THREADS_WORTHWHILE)
    {
        Survey own = *survey;
        own.shells = memory_zeroed(shells, sizeof *own.shells);
        Findings share = {0};
#pragma omp for schedule(static, 1) nowait
        for (size_t first = 0; first < words; first += WORDS_A_TURN)
            kernels->survey(&own, members->bodies, members->sets,
                            (Span){first, first + WORDS_A_TURN < words ? first + WORDS_A_TURN : words},
                            &share);
#pragma omp critical
        {
            for (int s = 0; s < FOUND_SUMS; s++)
                found.sum[s] += share.sum[s];
            raise_greatest(&found, share.greatest);
            for (size_t shell = 0; shell < shells; shell++)
                survey->shells[shell] += own.shells[shell];
        }
        free(own.shells);
    }
    return found;
}

Findings members_survey(const Members *members, Survey survey)
{
    const Residence *settled = members->settled;
    survey.weighing = members->weighing;
    Findings found =
        settled ? settled->gpu->survey(settled->replica, &survey) : survey_on_host(members, &survey);
    comm_sum_counts(found.sum, FOUND_SUMS);
    if (survey.kind == SURVEY_CENSUS || survey.kind == SURVEY_SPEED) {
        double greatest = double_of_bits(found.greatest);
        comm_max(&greatest, 1);
        found.greatest = bits_of_double(greatest);
    }
    if (survey.shells)
        comm_sum_counts(survey.shells, HISTOGRAM_BINS);
    return found;
}

Members members_of(const Bodies *bodies, const Residence *settled, uint16_t label)
{
    Members members = {bodies, settled,
                       .sets = memory_allocate(STORED_SETS * set_words(bodies->count), sizeof(uint32_t))};
    const Findings census =
        members_survey(&members, (Survey){SURVEY_CENSUS, SET_ALL, SET_MEMBERS, .label = label});
    const double heaviest = double_of_bits(census.greatest);
    members.total = census.sum[heaviest > 0 ? FOUND_COUNT : FOUND_KEPT];
    const double each = fmin(0x1p50, 0x1p60 / (double)(members.total + 1));
    members.mass_of_weight = heaviest / each;
    members.weighing = heaviest > 0 ? (Weighing){each / heaviest, 0.5, 0} : (Weighing){0, each, -1};
    members.weight =
        members_survey(&members, (Survey){.kind = SURVEY_WEIGHT, SET_MEMBERS, SET_MEMBERS}).sum[FOUND_WEIGHT];
    return members;
}

void members_free(const Members *members) { free(members->sets); }

Bodies *members_chosen(const Members *members)
{
    const Residence *settled = members->settled;
    const size_t words = set_words(members->bodies->count);
    uint32_t *chosen = members->sets + set_start(SET_CHOSEN, members->bodies->count), *index = NULL;
    if (settled)
        settled->gpu->read_set(settled->replica, SET_CHOSEN, chosen);
    size_t count = 0, room = 0;
    for (size_t word = 0; word < words; word++)
        for (uint32_t left = chosen[word]; left; left &= left - 1) {
            index = memory_reserve(index, &room, count + 1, sizeof *index);
            index[count++] = (uint32_t)(word * SET_WORD) + (uint32_t)__builtin_ctz(left);
        }
    Bodies *few = settled ? bodies_create(count) : bodies_select(members->bodies, index, count);
    if (settled)
        settled->gpu->peek(settled->replica, index, few);
    free(index);
    return few;
}
