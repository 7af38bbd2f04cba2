/* A survey on the processor. It takes the bodies of a word together, present or not, so that the compiler can
 * use vectors. It is compiled without fused multiply-adds, so that all instruction sets find the same. */
#include "analysis/survey.h"
#include "tree/vector/entries.h"

/* Returns the bits of those kept. */
ALWAYS_INLINE uint32_t survey_word(SurveyKind kind, const Survey *survey, const Surveyed *bodies, size_t word,
                                   uint64_t present, Findings *found)
{
    uint64_t kept = 0;
    int64_t shell[SET_WORD], weight[SET_WORD];
    for (uint64_t bit = 0; bit < SET_WORD; bit++) {
        const Verdict verdict =
            survey_body(kind, survey, bodies, word * SET_WORD + bit, -(Truth)(present >> bit & 1), found);
        kept |= ((uint64_t)verdict.kept & 1) << bit;
        shell[bit] = verdict.shell;
        weight[bit] = verdict.weight;
    }
    for (uint64_t left = kind == SURVEY_SHELLS ? kept : 0; left; left &= left - 1)
        survey->shells[shell[__builtin_ctzll(left)]] += (uint64_t)weight[__builtin_ctzll(left)];
    return (uint32_t)kept;
}

ALWAYS_INLINE void survey_words(SurveyKind kind, const Survey *wanted, const Bodies *all, uint32_t *sets,
                                Span words, Findings *findings)
{
    const Survey survey = *wanted; /* which no store can change */
    const Surveyed bodies = {{all->position[0], all->position[1], all->position[2]},
                             {all->velocity[0], all->velocity[1], all->velocity[2]},
                             all->mass,
                             all->galaxy};
    Findings found = *findings;
    for (size_t word = words.first; word < words.end; word++) {
        const uint32_t present = set_word(sets, survey.from, all->count, word);
        const uint32_t kept = present ? survey_word(kind, &survey, &bodies, word, present, &found) : 0;
        if (survey.into != SET_ALL)
            sets[set_start(survey.into, all->count) + word] = kept;
    }
    *findings = found;
}

/* Unrolling gives each kind a loop of its own. */
void FOR_ISA(survey)(const Survey *survey, const Bodies *bodies, uint32_t *sets, Span words, Findings *found)
{
#pragma GCC unroll 8
    for (int kind = 0; kind <= SURVEY_SHELLS; kind++)
        if (kind == (int)survey->kind)
            survey_words((SurveyKind)kind, survey, bodies, sets, words, found);
}
