/* Decides whether a new version may replace the live one. The first test that it fails is the
 * finding:
 *
 *  1. It must beat the baseline.
 *  2. The labels must mean what they did: see label_checks.c.
 *  3. Its validation score must not be clearly below live's benchmark, on all the rows or
 *     on the new ones alone.
 *  4. If the two scores are of different kinds, it must not be clearly worse than live itself, on
 *     rows that live never saw.
 *
 * A version that fails 3 passes after all if there is concept drift, or if live owed its score to a
 * leak. */
#include "label_checks.h"

enum { MIN_ROWS = 20 };

/* The factor by which the test of new rows widens its standard errors. */
#define NEW_ROWS_ERROR_FACTOR 1.2

typedef struct {
    const Training *training;
    const CrossValidation *validation; /* as first run, before any switch to splits by time */
    ScoringMetric metric;
    RecordedScores live_scores; /* stored when live was trained */
    LiveEvaluation live;        /* live's predictions for the new table */
    Progress progress;
    Arena *arena;
    Comparison *result;
} PromotionTests;

static void conclude(Comparison *result, Finding finding, Difference difference, size_t rows)
{
    result->finding = finding;
    result->metric = metric_names[difference.metric];
    result->score = difference.score;
    result->reference = difference.reference;
    result->rows = rows;
}

/* Whether both versions were validated on splits of one kind, and with the same weights. */
static bool has_comparable_scores(const PromotionTests *tests)
{
    ValidationKind kind = tests->training->recorded.kind;
    if (!tests->live.same_weights)
        return false;
    if (tests->live_scores.kind == RECORDED_UNGROUPED)
        return kind == RECORDED_SHUFFLED && !tests->validation->splits.groups.of_row;
    return kind == tests->live_scores.kind && kind != RECORDED_NOTHING;
}

/* Compares a score with live's benchmark. If live stored no standard error, the new version's is
 * scaled to live's number of rows. */
static Difference against_benchmark(const PromotionTests *tests, ScoringMetric metric,
                                    Scores scores, Scores errors)
{
    const RecordedScores *own = &tests->training->recorded, *live_scores = &tests->live_scores;
    double error = live_scores->benchmark.errors.of[metric];
    if (isnan(error))
        error =
            own->benchmark.errors.of[metric] * sqrt((double)own->rows / (double)live_scores->rows);
    return (Difference){metric, scores.of[metric], live_scores->benchmark.scores.of[metric],
                        hypot(errors.of[metric], error)};
}

/* R2 falls if the targets merely spread less, and errors grow if they merely spread more. So a
 * regression must be worse in both. */
static bool is_below_benchmark(const PromotionTests *tests, Scores scores, Scores errors)
{
    const Scores *baseline = is_validated(tests->validation) ? &tests->validation->baseline_scores
                                                             : &tests->live_scores.benchmark.scores;
    ScoringMetric first = tests->metric, second = first;
    if (!task_properties[metric_task(first)].has_classes)
        second = first == METRIC_R2 ? METRIC_RMSE : METRIC_R2;
    return is_clearly_worse(against_benchmark(tests, first, scores, errors), baseline->of[first]) &&
           is_clearly_worse(against_benchmark(tests, second, scores, errors), baseline->of[second]);
}

static void test_benchmark(const PromotionTests *tests)
{
    const RecordedScores *own = &tests->training->recorded;
    Difference change =
        against_benchmark(tests, tests->metric, own->benchmark.scores, own->benchmark.errors);
    ScoringMetric metric = change.metric;
    if (isnan(change.reference))
        return;
    if (is_below_benchmark(tests, own->benchmark.scores, own->benchmark.errors)) {
        conclude(tests->result, FOUND_BELOW_BENCHMARK, change, 0);
        return;
    }
    change.reference = tests->live_scores.scores.of[metric];
    bool lower = loss_of(metric, change.score) > loss_of(metric, change.reference);
    conclude(tests->result, lower && tests->live.same_rows ? FOUND_SLIGHTLY_WORSE : FOUND_NO_WORSE,
             change, 0);
}

/* The two versions' predictions for rows that neither was trained on. */
typedef struct {
    LabelledPredictions candidate, live;
    const uint32_t *groups;
} PairedPredictions;

/* With `whole_groups`, it leaves out a row if live may have seen another of its group. */
static bool pair_predictions(const PromotionTests *tests, bool whole_groups, PairedPredictions *out,
                             Error *err)
{
    const CrossValidation *validation = tests->validation;
    const LivePredictions *unseen = &tests->live.unseen;
    Arena *arena = tests->arena;
    uint32_t *positions, *candidate_rows, *live_rows;
    size_t count = 0;
    *out = (PairedPredictions){0};
    TRY(scored_positions(validation, tests->training->rows, arena, &positions, err));
    TRY(ARENA_NEW(arena, candidate_rows, unseen->predictions.rows, err));
    TRY(ARENA_NEW(arena, live_rows, unseen->predictions.rows, err));
    for (uint32_t i = 0; i < unseen->predictions.rows; i++) {
        candidate_rows[count] = positions[unseen->rows[i]];
        live_rows[count] = i;
        count += candidate_rows[count] != NO_CODE &&
                 (!whole_groups || tests->live.in_new_group[unseen->rows[i]]);
    }
    if (count < MIN_ROWS)
        return true;
    if (validation->groups)
        TRY(out->groups = arena_gather(arena, validation->groups, sizeof *candidate_rows,
                                       candidate_rows, count, err));
    return predictions_pair(&validation->held_out, candidate_rows, &unseen->predictions, live_rows,
                            count, arena, &out->candidate, &out->live, err);
}

static double effective_rows(const LabelledPredictions *predictions)
{
    return effective_count(predictions->weights, predictions->rows);
}

/* Tests the new rows alone against live's benchmark. A few rows can agree by luck, so their
 * standard error is at least the whole table's, scaled to their number. Rows that fail by bad luck
 * stay new, and so keep blocking later versions, which is why this test asks for more evidence. */
static bool test_new_rows(const PromotionTests *tests, const PairedPredictions *pair, Error *err)
{
    Scores scores, errors;
    double scale =
        sqrt(effective_rows(&tests->validation->held_out) / effective_rows(&pair->candidate));
    TRY(scores_of(&pair->candidate, true, &scores, err));
    TRY(standard_errors(&pair->candidate, NULL, pair->groups, tests->progress, &errors, err));
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++)
        errors.of[metric] =
            NEW_ROWS_ERROR_FACTOR *
            fmax(errors.of[metric], scale * tests->training->recorded.benchmark.errors.of[metric]);
    if (is_below_benchmark(tests, scores, errors))
        conclude(tests->result, FOUND_NEW_ROWS_BELOW_BENCHMARK,
                 against_benchmark(tests, tests->metric, scores, errors), pair->candidate.rows);
    return true;
}

/* Gives the predictions the shift and the positive scale that suit the targets best, so that only
 * their order is judged. */
static void recalibrate(LabelledPredictions *predictions)
{
    double *values = predictions->predicted.values, covariance = 0;
    const double *weights = predictions->weights, total = predictions_weight(predictions);
    Moments x = weighted_moments(values, weights, predictions->rows),
            y = weighted_moments(predictions->targets, weights, predictions->rows);
    for (size_t row = 0; row < predictions->rows; row++)
        covariance += weight_or_one(weights, row) * (values[row] - x.mean) *
                      (predictions->targets[row] - y.mean) / total;
    double slope = fmax(covariance / (x.deviation * x.deviation), 0);
    for (size_t row = 0; row < predictions->rows; row++)
        values[row] = y.mean + slope * (values[row] - x.mean);
}

/* Tests for concept drift. Label noise does not change the best ranking of the rows. So a version
 * that ranks the new rows clearly better than live has learnt a real change. That does not hold for
 * more than two classes, where noise can favour one of them. In a time series, a change of level is
 * real too. */
static bool test_concept_drift(const PromotionTests *tests, PairedPredictions *pair, Error *err)
{
    const LabelledPredictions *predictions = &pair->live;
    bool series = training_is_series(tests->training);
    if (predictions->labels ? predictions->outputs > 2
                            : moments_of(predictions->targets, predictions->rows).deviation == 0)
        return true;
    if (predictions->targets && !series)
        recalibrate(&pair->live);
    Difference ranking;
    TRY(difference_of(&pair->candidate, predictions, pair->groups,
                      predictions->targets ? METRIC_R2 : METRIC_AUC, tests->progress, &ranking,
                      err));
    Difference over_chance = ranking;
    over_chance.reference = predictions->targets ? 0 : 0.5;
    if (is_clearly_better(ranking) && (series || is_clearly_better(over_chance)))
        conclude(tests->result, FOUND_CONCEPT_DRIFT, ranking, pair->candidate.rows);
    return true;
}

static bool test_against_live(const PromotionTests *tests, Error *err)
{
    PairedPredictions pair;
    Difference difference;
    TRY(pair_predictions(tests, true, &pair, err));
    /* Live may have trained on rows later than a split's. */
    if (pair.candidate.rows == 0 || pair.candidate.by_time)
        return true;
    TRY(difference_of(&pair.candidate, &pair.live, pair.groups, tests->metric, tests->progress,
                      &difference, err));
    if (is_clearly_worse(difference, tests->validation->baseline_scores.of[tests->metric]))
        conclude(tests->result, FOUND_WORSE_ON_NEW_ROWS, difference, pair.candidate.rows);
    return true;
}

static bool test_scores(const PromotionTests *tests, Error *err)
{
    const Finding *finding = &tests->result->finding;
    if (!has_comparable_scores(tests))
        return !tests->live.only_adds_rows || test_against_live(tests, err);
    PairedPredictions pair;
    TRY(pair_predictions(tests, false, &pair, err));
    test_benchmark(tests);
    tests->result->shuffled =
        tests->training->selection.validation.splits.method != tests->validation->splits.method;
    if (pair.candidate.rows == 0)
        return true;
    if (*finding != FOUND_BELOW_BENCHMARK)
        TRY(test_new_rows(tests, &pair, err));
    return (*finding != FOUND_BELOW_BENCHMARK && *finding != FOUND_NEW_ROWS_BELOW_BENCHMARK) ||
           test_concept_drift(tests, &pair, err);
}

/* A version that was not validated passes only if live still scores as well as before on its
 * table. */
static bool test_unvalidated(const PromotionTests *tests, Error *err)
{
    const LiveEvaluation *live = &tests->live;
    const LabelledPredictions *predictions = live->unseen.predictions.rows >= MIN_ROWS
                                                 ? &live->unseen.predictions
                                                 : &live->seen.predictions;
    Scores scores, errors;
    if (tests->live_scores.kind == RECORDED_NOTHING)
        return true;
    if (tests->training->request->validation.method != VALIDATE_NONE) {
        tests->result->finding = FOUND_NO_SCORE;
        return true;
    }
    if (predictions->rows < MIN_ROWS || live->read_error)
        return true;
    TRY(scores_of(predictions, true, &scores, err));
    TRY(standard_errors(predictions, NULL, NULL, tests->progress, &errors, err));
    if (is_below_benchmark(tests, scores, errors))
        tests->result->finding = FOUND_NO_SCORE;
    return true;
}

/* If the table only adds rows to live's, and live's benchmark is better, the new version inherits
 * it. Otherwise a few bad rows each night could lower the benchmark in steps that are each too
 * small to detect. */
static void keep_better_benchmark(const PromotionTests *tests, RecordedScores *own)
{
    const RecordedScores *live_scores = &tests->live_scores;
    ScoringMetric metric = tests->metric;
    if (tests->result->finding == FOUND_NO_WORSE && tests->live.only_adds_rows &&
        live_scores->kind == own->kind &&
        loss_of(metric, live_scores->benchmark.scores.of[metric]) <
            loss_of(metric, own->benchmark.scores.of[metric]))
        own->benchmark = live_scores->benchmark;
}

static bool drops_a_leak(const PromotionTests *tests)
{
    Error absent;
    size_t index;
    for (size_t i = 0; i < tests->live_scores.leaks.count; i++)
        if (!table_find(tests->training->examples.features, tests->live_scores.leaks.items[i], NULL,
                        &index, &absent))
            return true;
    return false;
}

bool training_compare(Training *training, const Model *live, Progress progress, Comparison *out,
                      Error *err)
{
    g_auto(Arena) arena = {0};
    const ModelSelection *selection = &training->selection;
    PromotionTests tests = {
        training,        &selection->first, selection->metrics.comparison, .progress = progress,
        .arena = &arena, .result = out};
    bool validated = is_validated(&selection->validation);
    *out = (Comparison){FOUND_NOTHING};
    if (validated && !is_clearly_better(selection->over_baseline)) {
        conclude(out, FOUND_NO_SIGNAL, selection->over_baseline, 0);
        return true;
    }
    if (!live || !model_shares_target(live, &training->examples))
        return true;
    if (!recorded_scores_load(live->record, &arena, &tests.live_scores, err))
        return !error_is_transient(err);

    TRY(live_evaluate(training, live, &tests.live_scores, progress, &arena, &tests.live, err));
    TRY(labels_check(training, live, &tests.live_scores, &tests.live, out, err));
    if (out->finding != FOUND_NOTHING)
        return true;
    if (validated && drops_a_leak(&tests)) {
        conclude(out, FOUND_LEAK_REMOVED, selection->over_baseline, 0);
        return true;
    }
    TRY(is_validated(tests.validation) ? test_scores(&tests, err) : test_unvalidated(&tests, err));
    keep_better_benchmark(&tests, &training->recorded);
    if (tests.live.read_error && out->finding < FOUND_INCOMPARABLE)
        *out = (Comparison){FOUND_INCOMPARABLE, .error = *tests.live.read_error};
    return true;
}
