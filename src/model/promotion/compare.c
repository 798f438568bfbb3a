/* Decides whether a new version may replace the live one. The first test that it fails is the
 * finding:
 *
 *  1. It must beat the baseline.
 *  2. The labels must mean what they did: see label_checks.c.
 *  3. Its validation score must not be clearly below the one that live recorded, on all the rows or
 *     on the new ones alone.
 *  4. If the two scores are of different kinds, it must not be clearly worse than live itself, on
 *     rows that live never saw.
 *
 * A version that fails 3 passes after all if the world has changed, or if live owed its score to a
 * leak. */
#include "label_checks.h"

enum { MIN_ROWS = 20 };

#define MORE_EVIDENCE 1.2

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
    double error = record->bar.errors.of[measure];
    if (isnan(error))
        error = own->bar.errors.of[measure] * sqrt((double)own->rows / (double)record->rows);
    return (Difference){measure, scores.of[measure], record->bar.scores.of[measure],
                        hypot(errors.of[measure], error)};
}

/* R2 falls when the targets only spread less, and errors grow when they only spread more. So a
 * regression must be worse in both ways. */
static bool is_below_record(const Comparer *comparer, Scores scores, Scores errors)
{
    const Scores *baseline = is_validated(comparer->validation)
                                 ? &comparer->validation->baseline_scores
                                 : &comparer->record.bar.scores;
    Measure first = comparer->measure, second = first;
    if (!task_properties[measure_task(first)].has_classes)
        second = first == MEASURE_R2 ? MEASURE_RMSE : MEASURE_R2;
    return is_clearly_worse(from_record(comparer, first, scores, errors), baseline->of[first]) &&
           is_clearly_worse(from_record(comparer, second, scores, errors), baseline->of[second]);
}

static void test_record(const Comparer *comparer)
{
    const TrackRecord *own = &comparer->training->track_record;
    Difference change = from_record(comparer, comparer->measure, own->bar.scores, own->bar.errors);
    Measure measure = change.measure;
    if (isnan(change.reference))
        return;
    if (is_below_record(comparer, own->bar.scores, own->bar.errors)) {
        conclude(comparer->result, FOUND_BELOW_RECORD, change, 0);
        return;
    }
    change.reference = comparer->record.scores.of[measure];
    bool lower = loss_of(measure, change.score) > loss_of(measure, change.reference);
    conclude(comparer->result,
             lower && comparer->live.same_rows ? FOUND_SLIGHTLY_WORSE : FOUND_NO_WORSE, change, 0);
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

/* A few rows can agree by luck, so their error is at least the whole table's, scaled to them.
 * Unlucky rows stay new for as long as they hold versions back, so this test asks for more
 * evidence. */
static bool test_new_rows(const Comparer *comparer, const Pair *pair, Error *err)
{
    Scores scores, errors;
    double scale = sqrt((double)comparer->validation->held_out.rows / (double)pair->fresh.rows);
    TRY(scores_of(&pair->fresh, true, &scores, err));
    TRY(standard_errors(&pair->fresh, NULL, pair->groups, comparer->progress, &errors, err));
    for (Measure measure = 0; measure < MEASURES; measure++)
        errors.of[measure] =
            MORE_EVIDENCE * fmax(errors.of[measure],
                                 scale * comparer->training->track_record.bar.errors.of[measure]);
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

/* Noise in the labels leaves the best order of the rows as it was, so a version that orders the new
 * rows clearly better than live has learnt a real change. That does not hold among several classes,
 * where noise can favour one. In a series, a change of level is real too. */
static bool test_changed_world(const Comparer *comparer, Pair *pair, Error *err)
{
    const Scorecard *card = &pair->live;
    bool series = training_is_series(comparer->training);
    if (card->labels ? card->outputs > 2 : moments_of(card->targets, card->rows).deviation == 0)
        return true;
    if (card->targets && !series)
        recalibrate(&pair->live);
    Difference order;
    TRY(difference_of(&pair->fresh, card, pair->groups, card->targets ? MEASURE_R2 : MEASURE_AUC,
                      comparer->progress, &order, err));
    Difference over_chance = order;
    over_chance.reference = card->targets ? 0 : 0.5;
    if (is_clearly_better(order) && (series || is_clearly_better(over_chance)))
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
    if (!has_comparable_record(comparer))
        return !comparer->live.extends || test_against_live(comparer, err);
    Pair pair;
    TRY(pair_up(comparer, false, &pair, err));
    test_record(comparer);
    comparer->result->shuffled =
        comparer->training->scoring.validation.splits.method != comparer->validation->splits.method;
    if (pair.fresh.rows == 0)
        return true;
    if (*finding != FOUND_BELOW_RECORD)
        TRY(test_new_rows(comparer, &pair, err));
    return (*finding != FOUND_BELOW_RECORD && *finding != FOUND_NEW_ROWS_BELOW_RECORD) ||
           test_changed_world(comparer, &pair, err);
}

/* A version with no score of its own must at least be of rows on which live does as it used to. */
static bool test_unvalidated(const Comparer *comparer, Error *err)
{
    const LiveEvaluation *live = &comparer->live;
    const Scorecard *card =
        live->unseen.card.rows >= MIN_ROWS ? &live->unseen.card : &live->seen.card;
    Scores scores, errors;
    if (comparer->record.kind == RECORDED_NOTHING)
        return true;
    if (comparer->training->request->validation.method != VALIDATE_NONE) {
        comparer->result->finding = FOUND_NO_SCORE;
        return true;
    }
    if (card->rows < MIN_ROWS || live->unreadable)
        return true;
    TRY(scores_of(card, true, &scores, err));
    TRY(standard_errors(card, NULL, NULL, comparer->progress, &errors, err));
    if (is_below_record(comparer, scores, errors))
        comparer->result->finding = FOUND_NO_SCORE;
    return true;
}

/* Or else a few bad rows a night would lower the bar in steps that are each too small to see. */
static void keep_the_higher_bar(const Comparer *comparer, TrackRecord *own)
{
    const TrackRecord *record = &comparer->record;
    Measure measure = comparer->measure;
    if (comparer->result->finding == FOUND_NO_WORSE && comparer->live.extends &&
        record->kind == own->kind &&
        loss_of(measure, record->bar.scores.of[measure]) <
            loss_of(measure, own->bar.scores.of[measure]))
        own->bar = record->bar;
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

bool training_compare(Training *training, const Model *live, Progress progress, Comparison *out,
                      Error *err)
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
        return !error_is_transient(err);

    TRY(live_evaluate(training, live, &comparer.record, progress, &arena, &comparer.live, err));
    TRY(labels_check(training, live, &comparer.record, &comparer.live, out, err));
    if (out->finding != FOUND_NOTHING)
        return true;
    if (validated && drops_a_leak(&comparer)) {
        conclude(out, FOUND_LEAK_REMOVED, scoring->over_baseline, 0);
        return true;
    }
    TRY(is_validated(comparer.validation) ? test_scores(&comparer, err)
                                          : test_unvalidated(&comparer, err));
    keep_the_higher_bar(&comparer, &training->track_record);
    if (comparer.live.unreadable && out->finding < FOUND_INCOMPARABLE)
        *out = (Comparison){FOUND_INCOMPARABLE, .error = *comparer.live.unreadable};
    return true;
}
