#include "analysis/members.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/threads.h"
#include "mpi/comm.h"

/* Threads take so many words in turn, since a set's bodies tend to lie together. */
enum { WORDS_A_TURN = 128 };

/* The calling thread's share. The arguments are copies, which no store can change. */
static inline __attribute__((always_inline)) Findings survey_words(SurveyKind kind, Survey survey,
                                                                   const Members *members)
{
    const Bodies *all = members->bodies;
    const Surveyed bodies = {{all->position[0], all->position[1], all->position[2]},
                             {all->velocity[0], all->velocity[1], all->velocity[2]},
                             all->mass,
                             all->galaxy};
    const size_t count = all->count, words = set_words(count);
    const size_t stride = (size_t)omp_get_num_threads() * WORDS_A_TURN;
    Findings found = {0};
    for (size_t first = (size_t)omp_get_thread_num() * WORDS_A_TURN; first < words; first += stride)
        for (size_t word = first; word < first + WORDS_A_TURN && word < words; word++) {
            uint32_t kept = 0;
            for (uint32_t left = set_word(members->sets, survey.from, count, word); left; left &= left - 1) {
                const size_t i = word * SET_WORD + (size_t)__builtin_ctz(left);
                const Verdict verdict = survey_body(kind, &survey, &bodies, i, &found);
                kept |= left & -left & -(uint32_t)verdict.kept;
                if (kind == SURVEY_SHELLS)
                    survey.shells[verdict.shell] += verdict.shell_weight;
            }
            if (survey.into != SET_ALL)
                members->sets[set_start(survey.into, count) + word] = kept;
        }
    return found;
}

/* The kinds that see many bodies have loops of their own. */
static Findings survey_share(Survey survey, const Members *members)
{
    switch (survey.kind) {
    case SURVEY_CENSUS:
        return survey_words(SURVEY_CENSUS, survey, members);
    case SURVEY_WEIGHT:
        return survey_words(SURVEY_WEIGHT, survey, members);
    case SURVEY_LOTS:
        return survey_words(SURVEY_LOTS, survey, members);
    case SURVEY_POSITION:
        return survey_words(SURVEY_POSITION, survey, members);
    case SURVEY_SHELLS:
        return survey_words(SURVEY_SHELLS, survey, members);
    default:
        return survey_words(survey.kind, survey, members);
    }
}

static Findings survey_on_host(const Members *members, const Survey *survey)
{
    const size_t shells = survey->shells ? HISTOGRAM_BINS : 0;
    Findings found = {0};
    for (size_t shell = 0; shell < shells; shell++)
        survey->shells[shell] = 0;
#pragma omp parallel if (members->bodies->count > THREADS_WORTHWHILE)
    {
        Survey own = *survey;
        own.shells = memory_zeroed(shells, sizeof *own.shells);
        const Findings share = survey_share(own, members);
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
    if (survey.kind == SURVEY_CENSUS || survey.kind == SURVEY_SPEED)
        comm_max(&found.greatest, 1);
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
    const double heaviest = census.greatest;
    members.total = census.sum[heaviest > 0 ? FOUND_COUNT : FOUND_KEPT];
    const double each = 0x1p60 / (double)(members.total + 1);
    members.mass_of_weight = heaviest / each;
    members.weighing = heaviest > 0 ? (Weighing){each / heaviest, 1, 0} : (Weighing){0, each, -1};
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
