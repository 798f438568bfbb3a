#include "conformal.h"

#include <float.h>

/* The absolute error in units of the spread. It is rounded up where an interval of that radius
 * would otherwise just miss the true value through rounding. */
static double distance_score(double centre, double truth, double spread)
{
    const int max_steps = 4; /* one for each rounding, here and in serving */
    double score = fabs(truth - centre) / spread;
    for (int step = 0; step < max_steps; step++)
        if (centre + score * spread < truth || centre - score * spread > truth)
            score = nextafter(score, INFINITY);
    return score;
}

/* Scores the true values of the validated rows, by as much of `conformal` as is set. The
 * predictions are those of `fitted`, which has every row of `x`, or if it is NULL the held-out
 * ones. */
static bool score_rows(const Conformal *conformal, const CrossValidation *validation,
                       const LabelledPredictions *fitted, const Features *x, Arena *arena,
                       RowScores *out, Error *err)
{
    const LabelledPredictions *truth = &validation->held_out, *source = fitted ? fitted : truth;
    const uint32_t *rows = validation->scored.rows;
    size_t count = truth->rows;
    double *scores;
    uint32_t *strata;
    TRY(ARENA_NEW(arena, scores, count, err) && ARENA_NEW(arena, strata, count, err));
    for (size_t i = 0; i < count; i++) {
        const double *values = source->predicted.values + (fitted ? rows[i] : i) * source->outputs;
        size_t label = truth->labels ? truth->labels[i] : 0;
        double score = truth->labels
                           ? -class_output(values, source->outputs, label)
                           : distance_score(floored(conformal, values[0]), truth->targets[i],
                                            spread_at(&conformal->spread, values[0], x, rows[i]));
        scores[i] = fmin(score, DBL_MAX);
        strata[i] = stratum_of(&conformal->strata, label, values[0]);
    }
    *out = (RowScores){count, scores, truth->weights, strata, conformal->strata.count, x, rows};
    return true;
}

static bool store_scores(const Conformal *conformal, const CrossValidation *validation,
                         const LabelledPredictions *fitted, const Features *x, ScoreSource source,
                         Bundle *record, Error *err)
{
    g_auto(Arena) arena = {0};
    RowScores scored;
    return score_rows(conformal, validation, fitted, x, &arena, &scored, err) &&
           conformal_scores_store(&scored, source, record, err);
}

/* Sets the floor, then fits the spread to the errors that it leaves, and then chooses the strata by
 * the scores that both leave. */
static bool define_scores(const CrossValidation *validation, const LabelledPredictions *fitted,
                          const Features *x, Bundle *record, Conformal *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const LabelledPredictions *held_out = &validation->held_out;
    const uint32_t *rows = validation->scored.rows;
    RowScores scored = {0};
    *out = (Conformal){.floor = -INFINITY};
    if (fitted->targets) {
        if (moments_of(fitted->targets, fitted->rows).min >= 0) {
            out->floor = 0;
            TRY(bundle_put_number(record, "conformal.floor", out->floor, err));
        }
        TRY(score_rows(out, validation, NULL, x, &arena, &scored, err));
        HeldOutErrors errors = {
            scored.count, held_out->predicted.values, scored.scores, scored.weights, x, rows};
        TRY(spread_store(&errors, record, err) &&
            spread_load(record, x->layout, &out->spread, err));
        arena_clear(&arena);
        TRY(score_rows(out, validation, NULL, x, &arena, &scored, err));
    }
    return conformal_strata_store(held_out, scored.scores, record, err) &&
           conformal_strata_load(record, fitted->classes->names.count, &out->strata, err);
}

static bool count_scored_groups(const CrossValidation *validation, size_t *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Groups *groups = &validation->splits.groups;
    bool *scored;
    TRY(ARENA_NEW(&arena, scored, groups->count, err));
    *out = 0;
    for (size_t i = 0; i < validation->held_out.rows; i++) {
        uint32_t group = group_of(groups, validation->scored.rows[i]);
        *out += !scored[group];
        scored[group] = true;
    }
    return true;
}

/* Scores for new groups are stored only if the group column is a feature. Otherwise the model could
 * not see that a served row belongs to a new group. */
static bool store_new_groups(const Conformal *conformal, const CrossValidation *new_groups,
                             const Encoder *encoder, const Features *x, Bundle *record, Error *err)
{
    const char *column = new_groups->splits.groups.column;
    size_t category, count;
    if (!is_validated(new_groups) || new_groups->splits.method != SPLIT_GROUP ||
        !encoder_find_category(encoder, column, &category))
        return true;

    /* The spread must see these rows as it will when they are served, with an unseen level. */
    g_auto(Arena) arena = {0};
    const uint32_t **codes;
    uint32_t *unseen;
    TRY(ARENA_NEW(&arena, codes, x->layout->n_categories, err) &&
        ARENA_NEW(&arena, unseen, x->rows, err));
    for (size_t row = 0; row < x->rows; row++)
        unseen[row] = NO_CODE;
    for (size_t c = 0; c < x->layout->n_categories; c++)
        codes[c] = c == category ? unseen : x->codes[c];
    Features as_served = *x;
    as_served.codes = codes;

    return store_scores(conformal, new_groups, NULL, &as_served, SCORES_NEW_GROUPS, record, err) &&
           count_scored_groups(new_groups, &count, err) &&
           bundle_put_text(record, "new_groups.column", text_of(column), err) &&
           bundle_put_size(record, "new_groups.count", count, err);
}

bool conformal_store(const CrossValidation *validation, const CrossValidation *new_groups,
                     const LabelledPredictions *fitted, const Encoder *encoder, const Features *x,
                     Bundle *record, Error *err)
{
    if (!is_validated(validation))
        return true;
    Conformal conformal;
    return define_scores(validation, fitted, x, record, &conformal, err) &&
           store_scores(&conformal, validation, NULL, x, SCORES_HELD_OUT, record, err) &&
           store_scores(&conformal, validation, fitted, x, SCORES_FITTED, record, err) &&
           store_new_groups(&conformal, new_groups, encoder, x, record, err);
}

static bool load_new_groups(const Bundle *record, const Encoder *encoder, size_t n_strata,
                            Arena *arena, NewGroups *out, Error *err)
{
    const char *column;
    TRY(conformal_scores_load(record, SCORES_NEW_GROUPS, n_strata, arena, &out->scores, err));
    if (out->scores.all.count == 0)
        return true;
    TRY(bundle_size(record, "new_groups.count", UINT32_MAX, &out->count, err));
    TRY(bundle_text(record, "new_groups.column", &column, err));
    return bundle_require(encoder_find_category(encoder, column, &out->category),
                          "new_groups.column", err);
}

bool conformal_load(const Bundle *record, const Encoder *encoder, size_t n_classes, Arena *arena,
                    Conformal *out, Error *err)
{
    *out = (Conformal){.floor = -INFINITY};
    if (bundle_count(record, "conformal.floor") > 0)
        TRY(bundle_number(record, "conformal.floor", &out->floor, err) &&
            bundle_require(isfinite(out->floor), "conformal.floor", err));
    TRY(spread_load(record, encoder_layout(encoder), &out->spread, err) &&
        conformal_strata_load(record, n_classes, &out->strata, err));
    size_t n_strata = out->strata.count;
    return conformal_scores_load(record, SCORES_HELD_OUT, n_strata, arena, &out->held_out, err) &&
           conformal_scores_load(record, SCORES_FITTED, n_strata, arena, &out->fitted, err) &&
           load_new_groups(record, encoder, n_strata, arena, &out->new_groups, err);
}
