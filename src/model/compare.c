/* Decides whether a new version may replace the live one. The first test that it fails is the
 * finding:
 *
 *  1. It must beat the baseline.
 *  2. The labels must mean what they did. If live is far more wrong about the new rows than the
 *     baseline is, they were probably inverted, rescaled or filled in with a default.
 *  3. Its validation score must not be clearly below the one that live recorded, on all the rows or
 *     on the new ones alone.
 *  4. On the rows that live never saw, it must not be clearly worse than live itself.
 *
 * A version may fail 3 because the world has changed. Then it orders the new rows clearly better
 * than live does, which noise in the labels cannot bring about, and it passes. Nor are 3 and 4 held
 * against a version that does without a column that gave the target away to live. */
#include "fitd/algo/odds.h"
#include "live_scores.h"

enum { MIN_ROWS = 20 };

/* How many times its usual share of the baseline's squared error is far more wrong. */
#define FAR_MORE_WRONG 1.5

typedef struct {
    const Training *training;
    const CrossValidation *validation;
    Measure measure;
    TrackRecord record; /* live's */
    LiveEvaluation live;
    Progress progress;
    Arena *arena;
    Comparison *result;
} Comparer;

static void conclude(Comparison *result, Finding finding, Difference difference, size_t rows)
{
    result->finding = finding;
    result->metric = measure_names[difference.measure];
    result->score = difference.score;
    result->reference = difference.reference;
    result->rows = rows;
}

/* Of live's squared error less `usual` times the baseline's, averaged over the rows. Rows that are
 * all of one class hardly vary, so it is at least what labels drawn from the prior would give. */
static double error_of_excess(const Scorecard *card, const Scorecard *baseline, double usual,
                              double mean)
{
    double observed = 0, by_chance = 0, rows = (double)card->rows;
    for (size_t row = 0; row < card->rows; row++) {
        observed += pow(squared_error(card, row) - usual * squared_error(baseline, row) - mean, 2);
        double expected = 0, square = 0;
        for (uint32_t c = 0; card->labels && c < card->outputs; c++) {
            double excess = brier_score(card, row, c) - usual * brier_score(baseline, row, c);
            expected += baseline->predicted.values[c] * excess;
            square += baseline->predicted.values[c] * excess * excess;
        }
        by_chance += square - expected * expected;
    }
    return sqrt(fmax(observed, by_chance)) / rows;
}

static bool test_labels(const Comparer *comparer, const Scorecard *card, Error *err)
{
    if (card->rows < MIN_ROWS || comparer->result->finding == FOUND_CHANGED_LABELS)
        return true;
    Scorecard baseline = *card;
    TRY(scorecard_make_room(&baseline, card->outputs, comparer->arena, err));
    scorecard_guess(&baseline, (Rows){0, card->rows}, comparer->training->model->prior);

    double error = mean_squared_error(card), guessing = mean_squared_error(&baseline);
    double usual = fmax(comparer->record.error_ratio, 1), excess = error - usual * guessing;
    if (error > FAR_MORE_WRONG * usual * guessing &&
        is_significant(excess, error_of_excess(card, &baseline, usual, excess))) {
        conclude(comparer->result, FOUND_CHANGED_LABELS, (Difference){0, error, guessing, 0},
                 card->rows);
        comparer->result->metric = card->labels ? "Brier score" : "mean squared error";
    } else if (card->labels) { /* a weak model is never far wrong, but it can have them backwards */
        Difference order;
        TRY(difference_of(card, &baseline, NULL, MEASURE_AUC, comparer->progress, &order, err));
        if (is_clearly_worse(order, order.reference))
            conclude(comparer->result, FOUND_CHANGED_LABELS, order, card->rows);
    }
    return true;
}

/* Where the other classes are rare, losing them all hardly moves a squared error. */
static void test_for_one_class(const Comparer *comparer, const Model *live, const Scorecard *card)
{
    enum { MIN_EXPECTED = 7, ALL_BUT_GONE = 10 }; /* none of 7 is a chance of 1 in 1,000 */
    uint32_t commonest = index_of_largest(live->prior, live->classes.names.count);
    size_t label = classes_find(card->classes, live->classes.names.items[commonest]);
    double others = 0, expected = (1 - live->prior[commonest]) * (double)card->rows;
    for (size_t row = 0; row < card->rows; row++)
        others += card->labels[row] != label;
    if (expected >= MIN_EXPECTED && others * ALL_BUT_GONE < expected)
        conclude(comparer->result, FOUND_ONE_CLASS, (Difference){0, others, expected, 0},
                 card->rows);
}

/* The level of a series may move anywhere, so there only the rows that live has seen tell. */
static bool test_meaning(const Comparer *comparer, Error *err)
{
    const Training *training = comparer->training;
    bool is_series =
        training->examples.targets && training->scoring.validation.splits.method == SPLIT_TIME;
    return (is_series || test_labels(comparer, &comparer->live.unseen.card, err)) &&
           (!comparer->live.seen_is_sure || test_labels(comparer, &comparer->live.seen.card, err));
}

static bool has_comparable_record(const Comparer *comparer)
{
    RecordedKind kind = comparer->training->track_record.kind;
    if (comparer->record.kind == RECORDED_UNGROUPED)
        return kind == RECORDED_SHUFFLED && !comparer->validation->splits.groups.of_row;
    return kind == comparer->record.kind && kind != RECORDED_NOTHING;
}

static Difference from_record(const Comparer *comparer, Measure measure, Scores scores,
                              Scores errors)
{
    const TrackRecord *own = &comparer->training->track_record, *record = &comparer->record;
    double error = record->errors.of[measure];
    if (isnan(error))
        error = own->errors.of[measure] * sqrt((double)own->rows / (double)record->rows);
    return (Difference){measure, scores.of[measure], record->scores.of[measure],
                        hypot(errors.of[measure], error)};
}

/* R2 falls when the targets only spread less, and errors grow when they only spread more. So a
 * regression must be worse in both ways. */
static bool is_below_record(const Comparer *comparer, Scores scores, Scores errors)
{
    const Scores *baseline = &comparer->validation->baseline_scores;
    Measure first = comparer->measure, second = first;
    if (measure_task(first) == TASK_REGRESSION)
        second = first == MEASURE_R2 ? MEASURE_RMSE : MEASURE_R2;
    return is_clearly_worse(from_record(comparer, first, scores, errors), baseline->of[first]) &&
           is_clearly_worse(from_record(comparer, second, scores, errors), baseline->of[second]);
}

static void test_record(const Comparer *comparer)
{
    const TrackRecord *own = &comparer->training->track_record;
    Difference change = from_record(comparer, comparer->measure, own->scores, own->errors);
    bool lower = loss_of(change.measure, change.score) > loss_of(change.measure, change.reference);
    if (!isnan(change.reference))
        conclude(comparer->result,
                 is_below_record(comparer, own->scores, own->errors) ? FOUND_BELOW_RECORD
                 : lower && comparer->live.same_rows                 ? FOUND_SLIGHTLY_WORSE
                                                                     : FOUND_NO_WORSE,
                 change, 0);
}

/* The two versions' predictions for rows that neither was trained on. */
typedef struct {
    Scorecard fresh, live;
    const uint32_t *groups;
} Pair;

static bool pair_up(const Comparer *comparer, bool whole_groups, Pair *out, Error *err)
{
    const CrossValidation *validation = comparer->validation;
    const LiveScores *unseen = &comparer->live.unseen;
    Arena *arena = comparer->arena;
    uint32_t *places, *ours, *theirs;
    size_t count = 0;
    *out = (Pair){0};
    TRY(scored_places(validation, comparer->training->rows, arena, &places, err));
    TRY(ARENA_NEW(arena, ours, unseen->card.rows, err));
    TRY(ARENA_NEW(arena, theirs, unseen->card.rows, err));
    for (uint32_t i = 0; i < unseen->card.rows; i++) {
        ours[count] = places[unseen->rows[i]];
        theirs[count] = i;
        count += ours[count] != NO_CODE &&
                 (!whole_groups || comparer->live.in_new_group[unseen->rows[i]]);
    }
    if (count < MIN_ROWS)
        return true;
    if (validation->groups)
        TRY(out->groups = arena_gather(arena, validation->groups, sizeof *ours, ours, count, err));
    return scorecards_pair(&validation->held_out, ours, &unseen->card, theirs, count, arena,
                           &out->fresh, &out->live, err);
}

/* A few rows can agree by luck, so their error is at least the whole table's, scaled to them. */
static bool test_new_rows(const Comparer *comparer, const Pair *pair, Error *err)
{
    Scores scores, errors;
    double scale = sqrt((double)comparer->validation->held_out.rows / (double)pair->fresh.rows);
    TRY(scores_of(&pair->fresh, true, &scores, err));
    TRY(standard_errors(&pair->fresh, NULL, pair->groups, comparer->progress, &errors, err));
    for (Measure measure = 0; measure < MEASURES; measure++)
        errors.of[measure] =
            fmax(errors.of[measure], scale * comparer->training->track_record.errors.of[measure]);
    if (is_below_record(comparer, scores, errors))
        conclude(comparer->result, FOUND_NEW_ROWS_BELOW_RECORD,
                 from_record(comparer, comparer->measure, scores, errors), pair->fresh.rows);
    return true;
}

/* Gives the predictions the shift and the positive scale that suit the targets best, so that only
 * their order is judged. */
static void recalibrate(Scorecard *card)
{
    double *values = card->predicted.values, covariance = 0;
    Moments x = moments_of(values, card->rows), y = moments_of(card->targets, card->rows);
    for (size_t row = 0; row < card->rows; row++)
        covariance += (values[row] - x.mean) * (card->targets[row] - y.mean) / (double)card->rows;
    double slope = fmax(covariance / (x.deviation * x.deviation), 0);
    for (size_t row = 0; row < card->rows; row++)
        values[row] = y.mean + slope * (values[row] - x.mean);
}

static bool test_changed_world(const Comparer *comparer, Pair *pair, Error *err)
{
    Difference order;
    if (pair->live.targets)
        recalibrate(&pair->live);
    TRY(difference_of(&pair->fresh, &pair->live, pair->groups,
                      pair->live.targets ? MEASURE_R2 : MEASURE_AUC, comparer->progress, &order,
                      err));
    Difference over_chance = order;
    over_chance.reference = pair->live.targets ? 0 : 0.5;
    if (is_clearly_better(order) && is_clearly_better(over_chance))
        conclude(comparer->result, FOUND_CHANGED_WORLD, order, pair->fresh.rows);
    return true;
}

static bool test_against_live(const Comparer *comparer, Error *err)
{
    Pair pair;
    Difference lead;
    TRY(pair_up(comparer, true, &pair, err));
    if (pair.fresh.rows == 0 || pair.fresh.by_time) /* live may know later rows than a split does */
        return true;
    TRY(difference_of(&pair.fresh, &pair.live, pair.groups, comparer->measure, comparer->progress,
                      &lead, err));
    if (is_clearly_worse(lead, comparer->validation->baseline_scores.of[comparer->measure]))
        conclude(comparer->result, FOUND_WORSE_ON_NEW_ROWS, lead, pair.fresh.rows);
    return true;
}

static bool test_scores(const Comparer *comparer, Error *err)
{
    const Finding *finding = &comparer->result->finding;
    Pair pair;
    TRY(pair_up(comparer, false, &pair, err));
    if (has_comparable_record(comparer)) {
        test_record(comparer);
        if (*finding != FOUND_BELOW_RECORD && pair.fresh.rows > 0)
            TRY(test_new_rows(comparer, &pair, err));
    }
    if (*finding != FOUND_BELOW_RECORD && *finding != FOUND_NEW_ROWS_BELOW_RECORD)
        return test_against_live(comparer, err);
    return pair.fresh.rows == 0 || test_changed_world(comparer, &pair, err);
}

static bool drops_a_leak(const Comparer *comparer)
{
    Error absent;
    size_t index;
    for (size_t i = 0; i < comparer->record.leaks.count; i++)
        if (!table_find(comparer->training->examples.features, comparer->record.leaks.items[i],
                        NULL, &index, &absent))
            return true;
    return false;
}

/* Only a want of memory or a cancellation says nothing about the table or the stored version. */
static bool is_passing_trouble(const Error *err)
{
    return err->kind == ERR_MEMORY || err->kind == ERR_CANCELLED;
}

bool training_compare(const Training *training, const Model *live, Progress progress,
                      Comparison *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Scoring *scoring = &training->scoring;
    Comparer comparer = {
        training,        &scoring->first, scoring->measures.testing, .progress = progress,
        .arena = &arena, .result = out};
    bool validated = is_validated(&scoring->validation);
    *out = (Comparison){FOUND_NOTHING};
    if (validated && !is_clearly_better(scoring->over_baseline)) {
        conclude(out, FOUND_NO_SIGNAL, scoring->over_baseline, 0);
        return true;
    }
    if (!live || !model_shares_target(live, &training->examples))
        return true;
    if (!track_record_load(live->record, &arena, &comparer.record, err))
        return !is_passing_trouble(err);
    if (!validated && training->request->validation.method != VALIDATE_NONE &&
        comparer.record.kind != RECORDED_NOTHING) {
        out->finding = FOUND_NO_SCORE;
        return true;
    }

    bool readable =
        live_evaluate(training, live, &comparer.record, progress, &arena, &comparer.live, err);
    if (!readable) {
        TRY(!is_passing_trouble(err));
        out->error = *err;
        comparer.live = (LiveEvaluation){0};
    }
    TRY(test_meaning(&comparer, err));
    if (comparer.live.unseen.card.labels)
        test_for_one_class(&comparer, live, &comparer.live.unseen.card);
    if (out->finding != FOUND_NOTHING)
        return true;
    if (validated && drops_a_leak(&comparer)) {
        conclude(out, FOUND_LEAK_REMOVED, scoring->over_baseline, 0);
        return true;
    }
    TRY(!is_validated(comparer.validation) || test_scores(&comparer, err));
    if (!readable && out->finding != FOUND_BELOW_RECORD)
        out->finding = FOUND_INCOMPARABLE;
    return true;
}
