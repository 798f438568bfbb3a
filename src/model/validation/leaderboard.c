/* The best of many scores is partly luck: on noise, the best of 16 settings scores about 0.6. The
 * correction is that of Tsamardinos, Greasidou and Borboudakis (2018). Resample the held-out
 * predictions, pick the best candidate on the rows drawn, and score it on those left out.
 *
 * Here, each resample gives the difference between that score and the overall winner's on the same
 * rows. Most of the sampling noise cancels, and a winner that always wins keeps its score. */
#include "leaderboard.h"

#include "fitd/algo/sample.h"
#include "fitd/base/pool.h"
#include "fitd/math/rng.h"

enum { MAX_RESAMPLES = 400, MIN_RESAMPLES = 20, RESAMPLED_ROWS = 1000000 };

typedef struct {
    const Candidates *candidates;
    const CrossValidation *validation;
    const Leaderboard *leaderboard;
    MetricChoice metrics;
    uint64_t seed;
    Progress progress;
    Scores *differences; /* of each resample */
} BootstrapJob;

static bool score_sample(const Trial *trial, Sample sample, Scores *out, Error *err)
{
    g_auto(Arena) arena = {0};
    LabelledPredictions predictions;
    return predictions_take(&trial->held_out, sample.rows, sample.count, &arena, &predictions,
                            err) &&
           scores_of(&predictions, true, out, err);
}

static bool ranked_value(const LabelledPredictions *predictions, MetricChoice metrics, double *out,
                         Error *err)
{
    Scores scores;
    if (metrics.ranking == METRIC_LOG_LOSS) {
        *out = log_loss(predictions, metrics.smooths_zeros ? 1 / (double)predictions->rows : 0);
        return true;
    }
    TRY(scores_of(predictions, metric_needs_sort(metrics.ranking), &scores, err));
    *out = scores.of[metrics.ranking];
    return true;
}

/* Draws whole groups. Rows of one group on both sides would share their luck, and hide it. */
static bool draw_bootstrap(const CrossValidation *validation, Rng rng, Arena *arena, Sample *drawn,
                           Sample *out_of_bag, Error *err)
{
    const uint32_t *groups = validation->groups;
    size_t rows = validation->scored.truth.rows, total = 0;
    size_t n_groups = groups ? validation->splits.groups.count : rows;
    uint32_t *draws;
    TRY(ARENA_NEW(arena, draws, n_groups, err));
    for (size_t i = 0; i < n_groups; i++)
        draws[rng_below(&rng, n_groups)]++;
    for (size_t row = 0; row < rows; row++)
        total += draws[groups ? groups[row] : row];

    *drawn = *out_of_bag = (Sample){0};
    TRY(ARENA_NEW(arena, drawn->rows, total, err) && ARENA_NEW(arena, out_of_bag->rows, rows, err));
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t times = draws[groups ? groups[row] : row];
        if (times == 0)
            out_of_bag->rows[out_of_bag->count++] = row;
        for (; times > 0; times--)
            drawn->rows[drawn->count++] = row;
    }
    return true;
}

static bool pick_best(const Candidates *candidates, MetricChoice metrics, Sample sample,
                      const Trial **out, Error *err)
{
    double best_loss = INFINITY;
    for (const Trial *trial = candidates->trials; trial < candidates->trials + candidates->count;
         trial++) {
        g_auto(Arena) arena = {0};
        LabelledPredictions predictions;
        double value;
        if (!trial_is_complete(trial))
            continue;
        TRY(predictions_take(&trial->held_out, sample.rows, sample.count, &arena, &predictions,
                             err));
        TRY(ranked_value(&predictions, metrics, &value, err));
        if (loss_of(metrics.ranking, value) < best_loss) {
            best_loss = loss_of(metrics.ranking, value);
            *out = trial;
        }
    }
    return true;
}

static bool resample(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const BootstrapJob *job = context;
    const Trial *winner = &job->candidates->trials[job->leaderboard->order[0]], *picked = winner;
    g_auto(Arena) arena = {0};
    Sample drawn, out_of_bag;
    TRY(progress_check(job->progress, err));
    TRY(draw_bootstrap(job->validation, rng_stream(job->seed, index), &arena, &drawn, &out_of_bag,
                       err));
    TRY(pick_best(job->candidates, job->metrics, drawn, &picked, err));
    if (picked == winner || out_of_bag.count == 0)
        return true;

    Scores of_picked, of_winner;
    TRY(score_sample(picked, out_of_bag, &of_picked, err));
    TRY(score_sample(winner, out_of_bag, &of_winner, err));
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++) {
        double difference = of_picked.of[metric] - of_winner.of[metric];
        job->differences[index].of[metric] = isfinite(difference) ? difference : 0;
    }
    return true;
}

/* The correction never improves a score. */
static bool correct_winner(const Candidates *candidates, const CrossValidation *validation,
                           MetricChoice metrics, uint64_t seed, Progress progress,
                           Leaderboard *leaderboard, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t rows = candidates->trials[leaderboard->order[0]].held_out.rows;
    size_t resamples = CLAMP(RESAMPLED_ROWS / rows, MIN_RESAMPLES, MAX_RESAMPLES);
    BootstrapJob job = {candidates, validation, leaderboard, metrics, seed, progress, NULL};
    TRY(ARENA_NEW(&arena, job.differences, resamples, err));
    TRY(parallel_for(resamples, resample, &job, err));
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++) {
        double sum = 0;
        for (size_t r = 0; r < resamples; r++)
            sum += job.differences[r].of[metric];
        double corrected = leaderboard->winner.of[metric] + sum / (double)resamples;
        if (loss_of(metric, corrected) > loss_of(metric, leaderboard->winner.of[metric]))
            leaderboard->winner.of[metric] = metric == METRIC_R2 ? corrected : fmax(corrected, 0);
    }
    return true;
}

/* A dropped candidate was scored on fewer rows, so it comes after all that ran to the end. */
static bool ranks_above(const Candidates *candidates, const Leaderboard *leaderboard, size_t a,
                        size_t b)
{
    bool is_complete = trial_is_complete(&candidates->trials[a]);
    if (is_complete != trial_is_complete(&candidates->trials[b]))
        return is_complete;
    return loss_of(leaderboard->metric, leaderboard->values[a]) <
           loss_of(leaderboard->metric, leaderboard->values[b]);
}

bool leaderboard_of(const Candidates *candidates, const CrossValidation *validation,
                    MetricChoice metrics, uint64_t seed, Progress progress, Arena *arena,
                    Leaderboard *out, Error *err)
{
    ScoringMetric metric = metrics.ranking;
    Leaderboard leaderboard = {.metric = metric};
    TRY(ARENA_NEW(arena, leaderboard.values, candidates->count, err));
    TRY(ARENA_NEW(arena, leaderboard.each, candidates->count, err));
    TRY(ARENA_NEW(arena, leaderboard.order, candidates->count, err));
    for (size_t c = 0; c < candidates->count; c++) {
        leaderboard.each[c] = scores_undefined();
        leaderboard.values[c] = NAN;
        const Trial *trial = &candidates->trials[c];
        const LabelledPredictions *ranked =
            trial->ranked.rows > 0 ? &trial->ranked : &trial->held_out;
        if (!trial->failure)
            TRY(scores_of(ranked, true, &leaderboard.each[c], err) &&
                ranked_value(ranked, metrics, &leaderboard.values[c], err));
        size_t rank = c;
        for (; rank > 0 && ranks_above(candidates, &leaderboard, c, leaderboard.order[rank - 1]);
             rank--)
            leaderboard.order[rank] = leaderboard.order[rank - 1];
        leaderboard.order[rank] = c;
    }

    const Trial *best = &candidates->trials[leaderboard.order[0]];
    leaderboard.winner = leaderboard.each[leaderboard.order[0]];
    for (size_t c = 0; !trial_is_complete(best) && c < candidates->count; c++)
        if (candidates->trials[c].failure)
            return fail(err, ERR_INVALID, NULL, "no setting could be validated: %s",
                        candidates->trials[c].failure);
    if (best->ranked.rows > 0)
        TRY(scores_of(&best->held_out, true, &leaderboard.winner, err));
    if (isnan(leaderboard.winner.of[metric]))
        return fail(err, ERR_INVALID, "scoring",
                    "%s is undefined on the rows that were set aside, which are too few or all of "
                    "one class; choose another scoring or validation",
                    metric_names[metric]);
    TRY(correct_winner(candidates, validation, metrics, seed, progress, &leaderboard, err));
    *out = leaderboard;
    return true;
}

void write_leaderboard(Writer *out, const Candidates *candidates, const Leaderboard *leaderboard)
{
    write_string(out, "scoring", metric_names[leaderboard->metric]);
    write_array(out, "leaderboard");
    for (size_t rank = 0; rank < candidates->count; rank++) {
        size_t c = leaderboard->order[rank];
        const Trial *trial = &candidates->trials[c];
        write_object(out, NULL);
        write_string(out, "algorithm", trial->recipe->algorithm->name);
        write_document(out, "params", candidates->settings[c]);
        write_number(out, "score", leaderboard->values[c]);
        write_object(out, "metrics");
        write_scores(out, metric_task(leaderboard->metric), leaderboard->each[c]);
        write_end(out);
        if (trial->dropped)
            write_bool(out, "dropped", true);
        if (trial->failure)
            write_string(out, "error", trial->failure);
        write_end(out);
    }
    write_end(out);
}
