/* The passes that measure galaxies, for bodies that stay on the device. A warp takes a word of a set. */
#include "gpu/replica.cuh"
#include "gpu/warp.cuh"

static_assert((int)SET_WORD == (int)WARP, "a ballot is a word");

/* As Findings, in the type that atomics take. */
struct Totals {
    unsigned long long sum[FOUND_SUMS], greatest;
    unsigned long long shells[HISTOGRAM_BINS];
};

struct Surveying {
    Survey survey;
    Surveyed bodies;
    size_t count;
    uint32_t *sets;
    Totals *totals;
};

static __global__ void __launch_bounds__(BLOCK_THREADS) survey_kernel(Surveying task)
{
    const Survey &survey = task.survey;
    Findings found = {};
    bool idle = true;
    for (const size_t i : own_items(set_words(task.count) * WARP)) {
        const uint32_t present = set_word(task.sets, survey.from, task.count, i / WARP);
        Verdict verdict = {};
        if (has_own_lane(present))
            verdict = survey_body(survey.kind, &survey, &task.bodies, i, truth_of(true), &found);
        if (verdict.kept && survey.shells)
            atomicAdd(&task.totals->shells[verdict.shell], (unsigned long long)verdict.weight);
        idle &= !present;
        if (survey.into == SET_ALL)
            continue;
        const uint32_t kept = lanes_where(verdict.kept);
        if (lane() == 0)
            task.sets[set_start(survey.into, task.count) + i / WARP] = kept;
    }
    if (idle)
        return;
#pragma unroll
    for (int s = 0; s < FOUND_SUMS; s++) {
        const unsigned long long sum = warp_sum(found.sum[s]);
        if (lane() == 0 && sum)
            atomicAdd(&task.totals->sum[s], sum);
    }
    const int64_t greatest = warp_greatest(found.greatest);
    if (lane() == 0 && greatest > 0)
        atomicMax(&task.totals->greatest, (unsigned long long)greatest);
}

Findings replica_survey(Replica *replica, const Survey *survey)
{
    const Columns &all = replica->columns;
    Surveying task = {*survey,
                      {{all.position[0], all.position[1], all.position[2]},
                       {all.velocity[0], all.velocity[1], all.velocity[2]},
                       all.mass,
                       all.galaxy},
                      all.count,
                      reserve<uint32_t>(&replica->sets, STORED_SETS * set_words(all.count)),
                      zeroed<Totals>(&replica->answer, 1)};
    if (survey->limits)
        task.survey.limits = uploaded(&replica->question, survey->limits, HISTOGRAM_BINS);
    launch_over(survey_kernel, all.count, task);
    if (survey->shells)
        copy_to_host(survey->shells, (const uint64_t *)task.totals->shells, HISTOGRAM_BINS);
    return downloaded((const Findings *)task.totals);
}

void replica_read_set(Replica *replica, BodySet set, uint32_t *words)
{
    const size_t count = replica->columns.count;
    copy_to_host(words, (const uint32_t *)replica->sets.data + set_start(set, count), set_words(count));
}
