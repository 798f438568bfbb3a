/* The best of many scores is partly luck: on noise, the best of 16 settings scores about 0.6. The
 * correction is that of Tsamardinos, Greasidou and Borboudakis (2018). Resample the held-out
 * predictions, pick the best candidate on the rows drawn, and score it on those left out.
 *
 * Here each resample gives the difference between that score and the overall winner's on the same
 * rows. Most of the sampling noise cancels, and a winner that always wins keeps its score. */
#include "ranking.h"

#include "fitd/algo/sample.h"
#include "fitd/base/pool.h"
#include "fitd/math/rng.h"

enum { MAX_RESAMPLES = 400, MIN_RESAMPLES = 20, RESAMPLED_ROWS = 1000000 };

static bool any_gives_probabilities(const Candidates *candidates)
{
    for (size_t c = 0; c < candidates->count; c++) {
        const Recipe *recipe = candidates->trials[c].recipe;
        const Algorithm *algorithm = recipe->algorithm;
        if (!algorithm->lacks_probabilities || !algorithm->lacks_probabilities(recipe->params))
            return true;
    }
    return false;
}

bool measures_choose(const Recipe *recipe, const Examples *examples, Measures *out, Error *err)
{
    int given = recipe->keys.scoring;
    size_t n_classes = examples->classes.names.count;
    if (given != PARAM_UNSET && measure_task(given) != examples->task)
        return fail(err, ERR_INVALID, "scoring", "%s does not measure %s; leave scoring out",
                    measure_names[given], task_names[examples->task]);
    if (given != PARAM_UNSET)
        *out = (Measures){.ranking = given, .testing = given, .headline = given};
    else if (n_classes == 0)
        *out = (Measures){.ranking = MEASURE_R2, .testing = MEASURE_R2, .headline = MEASURE_R2};
    else
        *out = (Measures){
            .ranking = MEASURE_LOG_LOSS,
            .forgives_zeros = recipe->keys.search != NULL,
            .testing = n_classes <= MAX_DETAILED_CLASSES ? MEASURE_AUC : MEASURE_BALANCED_ACCURACY,
            .headline = n_classes == 2 ? MEASURE_AUC : MEASURE_BALANCED_ACCURACY,
        };
    return true;
}

bool measures_settle(Measures *measures, const Candidates *candidates, size_t n_classes, Error *err)
{
    if (measures->ranking == MEASURE_LOG_LOSS && !any_gives_probabilities(candidates))
        measures->ranking = measures->testing;
    Measure measure = measures->ranking;
    if (measure == MEASURE_LOG_LOSS && !any_gives_probabilities(candidates))
        return fail(err, ERR_INVALID, "scoring",
                    "log_loss needs probabilities, which %s gives only with probability=true; set "
                    "that, or choose another scoring",
                    candidates->trials->recipe->algorithm->name);
    if (measure == MEASURE_AUC && n_classes > MAX_DETAILED_CLASSES)
        return fail(
            err, ERR_INVALID, "scoring",
            "auc is found for at most %d classes, and there are %zu; choose another scoring",
            MAX_DETAILED_CLASSES, n_classes);
    return true;
}

typedef struct {
    const Candidates *candidates;
    const Ranking *ranking;
    Measures measures;
    uint64_t seed;
    Progress progress;
    Scores *differences; /* of each resample */
} Resampling;

static bool score_sample(const Trial *trial, Sample sample, Scores *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Scorecard card;
    return scorecard_take(&trial->held_out, sample.rows, sample.count, &arena, &card, err) &&
           scores_of(&card, true, out, err);
}

static bool ranked_value(const Scorecard *card, Measures measures, double *out, Error *err)
{
    Scores scores;
    if (measures.ranking == MEASURE_LOG_LOSS) {
        *out = log_loss(card, measures.forgives_zeros ? 1 / (double)card->rows : 0);
        return true;
    }
    TRY(scores_of(card, measures.ranking == MEASURE_AUC, &scores, err));
    *out = scores.of[measures.ranking];
    return true;
}

static bool draw(size_t rows, Rng rng, Arena *arena, Sample *drawn, Sample *left_out, Error *err)
{
    bool *is_drawn;
    *drawn = (Sample){.count = rows};
    *left_out = (Sample){0};
    TRY(ARENA_NEW(arena, drawn->rows, rows, err) && ARENA_NEW(arena, left_out->rows, rows, err));
    TRY(ARENA_NEW(arena, is_drawn, rows, err));
    for (size_t i = 0; i < rows; i++) {
        drawn->rows[i] = (uint32_t)rng_below(&rng, rows);
        is_drawn[drawn->rows[i]] = true;
    }
    for (uint32_t row = 0; row < rows; row++)
        if (!is_drawn[row])
            left_out->rows[left_out->count++] = row;
    return true;
}

static bool pick_best(const Candidates *candidates, Measures measures, Sample sample,
                      const Trial **out, Error *err)
{
    double least = INFINITY;
    for (const Trial *trial = candidates->trials; trial < candidates->trials + candidates->count;
         trial++) {
        g_auto(Arena) arena = {0};
        Scorecard card;
        double value;
        if (trial->failure)
            continue;
        TRY(scorecard_take(&trial->held_out, sample.rows, sample.count, &arena, &card, err));
        TRY(ranked_value(&card, measures, &value, err));
        if (loss_of(measures.ranking, value) < least) {
            least = loss_of(measures.ranking, value);
            *out = trial;
        }
    }
    return true;
}

static bool resample(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Resampling *resampling = context;
    const Trial *winner = &resampling->candidates->trials[resampling->ranking->order[0]],
                *picked = winner;
    g_auto(Arena) arena = {0};
    Sample drawn, left_out;
    TRY(progress_check(resampling->progress, err));
    TRY(draw(winner->held_out.rows, rng_stream(resampling->seed, index), &arena, &drawn, &left_out,
             err));
    TRY(pick_best(resampling->candidates, resampling->measures, drawn, &picked, err));
    if (picked == winner || left_out.count == 0)
        return true;

    Scores of_picked, of_winner;
    TRY(score_sample(picked, left_out, &of_picked, err));
    TRY(score_sample(winner, left_out, &of_winner, err));
    for (Measure measure = 0; measure < MEASURES; measure++) {
        double difference = of_picked.of[measure] - of_winner.of[measure];
        resampling->differences[index].of[measure] = isfinite(difference) ? difference : 0;
    }
    return true;
}

/* The correction never improves a score. */
static bool correct_winner(const Candidates *candidates, Measures measures, uint64_t seed,
                           Progress progress, Ranking *ranking, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t rows = candidates->trials[ranking->order[0]].held_out.rows;
    size_t resamples = CLAMP(RESAMPLED_ROWS / rows, MIN_RESAMPLES, MAX_RESAMPLES);
    Resampling resampling = {candidates, ranking, measures, seed, progress, NULL};
    TRY(ARENA_NEW(&arena, resampling.differences, resamples, err));
    TRY(parallel_for(resamples, resample, &resampling, err));
    for (Measure measure = 0; measure < MEASURES; measure++) {
        double sum = 0;
        for (size_t r = 0; r < resamples; r++)
            sum += resampling.differences[r].of[measure];
        double corrected = ranking->winner.of[measure] + sum / (double)resamples;
        if (loss_of(measure, corrected) > loss_of(measure, ranking->winner.of[measure]))
            ranking->winner.of[measure] = measure == MEASURE_R2 ? corrected : fmax(corrected, 0);
    }
    return true;
}

static double loss_at(const Ranking *ranking, size_t candidate)
{
    return loss_of(ranking->measure, ranking->values[candidate]);
}

bool ranking_of(const Candidates *candidates, Measures measures, uint64_t seed, Progress progress,
                Arena *arena, Ranking *out, Error *err)
{
    Measure measure = measures.ranking;
    Ranking ranking = {.measure = measure};
    TRY(ARENA_NEW(arena, ranking.values, candidates->count, err));
    TRY(ARENA_NEW(arena, ranking.each, candidates->count, err));
    TRY(ARENA_NEW(arena, ranking.order, candidates->count, err));
    for (size_t c = 0; c < candidates->count; c++) {
        ranking.each[c] = scores_undefined();
        ranking.values[c] = NAN;
        const Trial *trial = &candidates->trials[c];
        if (!trial->failure)
            TRY(scores_of(&trial->held_out, true, &ranking.each[c], err) &&
                ranked_value(&trial->held_out, measures, &ranking.values[c], err));
        size_t place = c;
        for (; place > 0 && loss_at(&ranking, c) < loss_at(&ranking, ranking.order[place - 1]);
             place--)
            ranking.order[place] = ranking.order[place - 1];
        ranking.order[place] = c;
    }

    const Trial *best = &candidates->trials[ranking.order[0]];
    ranking.winner = ranking.each[ranking.order[0]];
    if (best->failure)
        return fail(err, ERR_INVALID, NULL, "no setting could be validated: %s", best->failure);
    if (isnan(ranking.winner.of[measure]))
        return fail(err, ERR_INVALID, "scoring",
                    "%s is undefined on the rows that were set aside, which are too few or all of "
                    "one class; choose another scoring or validation",
                    measure_names[measure]);
    TRY(correct_winner(candidates, measures, seed, progress, &ranking, err));
    *out = ranking;
    return true;
}

void write_leaderboard(Writer *out, const Candidates *candidates, const Ranking *ranking)
{
    write_string(out, "scoring", measure_names[ranking->measure]);
    write_array(out, "leaderboard");
    for (size_t place = 0; place < candidates->count; place++) {
        size_t c = ranking->order[place];
        const Trial *trial = &candidates->trials[c];
        write_object(out, NULL);
        write_string(out, "algorithm", trial->recipe->algorithm->name);
        write_document(out, "params", candidates->settings[c]);
        write_number(out, "score", ranking->values[c]);
        write_object(out, "metrics");
        write_scores(out, measure_task(ranking->measure), ranking->each[c]);
        write_end(out);
        if (trial->failure)
            write_string(out, "error", trial->failure);
        write_end(out);
    }
    write_end(out);
}
