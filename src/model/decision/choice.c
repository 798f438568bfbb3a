#include "choice.h"

#include "fitd/base/pool.h"

#include <float.h>

/* On a large table a gain can be certain and still trivial. */
#define MIN_GAIN 0.01

/* The most that luck adds to a log loss, as a fraction. A Brier score near 0 would give any. */
#define MAX_LUCK 1.0

typedef struct {
    const LabelledPredictions *held_out;
    Decision decision;
    Progress progress;
    LabelledPredictions *calibrated;
} CrossFitJob;

static bool calibrate_part(void *context, size_t part, size_t lane G_GNUC_UNUSED, Error *err)
{
    const CrossFitJob *job = context;
    const LabelledPredictions *all = job->held_out;
    g_auto(Arena) arena = {0};
    uint32_t *rows;
    size_t count = 0;
    TRY(ARENA_NEW(&arena, rows, all->rows, err));
    for (uint32_t row = 0; row < all->rows; row++)
        if (cross_fitting_part(all, row) != part)
            rows[count++] = row;

    LabelledPredictions others;
    Decision decision = job->decision;
    TRY(predictions_take(all, rows, count, &arena, &others, err));
    TRY(count == 0 || calibration_fit(&others, job->progress, &arena, &decision.calibration, err));
    Outputs out = job->calibrated->predicted;
    for (size_t row = 0; row < all->rows; row++)
        if (cross_fitting_part(all, row) == part)
            decision_apply(&decision, (Outputs){out.labels + row, out.values + row * all->outputs},
                           1, all->outputs);
    return true;
}

static bool copy_predictions(const LabelledPredictions *from, Arena *arena,
                             LabelledPredictions *out, Error *err)
{
    *out = *from;
    TRY(predictions_allocate(out, from->outputs, arena, err));
    memcpy(out->predicted.labels, from->predicted.labels, from->rows * sizeof(uint32_t));
    memcpy(out->predicted.values, from->predicted.values,
           from->rows * from->outputs * sizeof(double));
    return true;
}

/* The log loss notices small probabilities that are off. The Brier score is the steadier where a
 * few rows have a probability of 0. Calibration also moves rows from one predicted class to
 * another, which must not undo the metric that the winner was chosen by, unless there are costs. */
static bool calibration_helps(const Recipe *request, const ModelSelection *selection,
                              const LabelledPredictions *calibrated, Progress progress, bool *out,
                              Error *err)
{
    const CrossValidation *validation = &selection->validation;
    Scores before, after, errors;
    TRY(scores_of(&validation->held_out, false, &before, err) &&
        scores_of(calibrated, false, &after, err));
    double gain = before.of[METRIC_LOG_LOSS] - after.of[METRIC_LOG_LOSS];
    *out = false;
    if (gain < MIN_GAIN * before.of[METRIC_LOG_LOSS])
        return true;
    TRY(standard_errors(calibrated, &validation->held_out, validation->groups, progress, &errors,
                        err));
    ScoringMetric asked = selection->metrics.ranking;
    if (!request->keys.costs && !metric_needs_sort(asked) &&
        is_significant(loss_of(asked, after.of[asked]) - loss_of(asked, before.of[asked]),
                       errors.of[asked]))
        return true;
    *out =
        is_significant(gain, errors.of[METRIC_LOG_LOSS]) ||
        is_significant(before.of[METRIC_BRIER] - after.of[METRIC_BRIER], errors.of[METRIC_BRIER]);
    return true;
}

/* Gives the validation new predictions, whose scores are `after`. They keep any correction for the
 * luck of a search. That of the log loss came from overconfident misses, which are now gone, so it
 * is corrected in the same proportion as the Brier score. */
static bool replace_predictions(CrossValidation *validation, LabelledPredictions calibrated,
                                Scores after, Error *err)
{
    Scores before, luck;
    TRY(scores_of(&validation->held_out, true, &before, err));
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++)
        luck.of[metric] = validation->scores.of[metric] - before.of[metric];
    double brier = fmax(before.of[METRIC_BRIER], DBL_EPSILON);
    luck.of[METRIC_LOG_LOSS] =
        after.of[METRIC_LOG_LOSS] * fmin(luck.of[METRIC_BRIER] / brier, MAX_LUCK);
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++) {
        double corrected = after.of[metric] + luck.of[metric];
        validation->scores.of[metric] = corrected < 0 ? 0 : corrected;
    }
    validation->held_out = calibrated;
    return true;
}

static bool apply_to_copy(const LabelledPredictions *from, const Decision *decision, Arena *arena,
                          LabelledPredictions *out, Scores *scores, Error *err)
{
    TRY(copy_predictions(from, arena, out, err));
    decision_apply(decision, out->predicted, out->rows, out->outputs);
    return scores_of(out, true, scores, err);
}

/* Cross-fitting gives equal rows unequal probabilities and upsets their order, which the model's
 * one curve does not. So of two classes it supplies only the scores of the probabilities, and the
 * ranking, the thresholds and the sets come from that curve. */
static bool calibrate_validation(CrossValidation *validation, const Decision *decision,
                                 LabelledPredictions cross_fitted, Arena *arena, Error *err)
{
    LabelledPredictions calibrated = cross_fitted;
    Scores fair, scores;
    TRY(scores_of(&cross_fitted, true, &fair, err));
    if (calibrated.outputs > 2)
        return replace_predictions(validation, calibrated, fair, err);
    TRY(apply_to_copy(&validation->held_out, decision, arena, &calibrated, &scores, err));
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_needs_probabilities(metric))
            scores.of[metric] = fair.of[metric];
    return replace_predictions(validation, calibrated, scores, err);
}

static bool calibrate_other(CrossValidation *validation, const Decision *decision, Arena *arena,
                            Error *err)
{
    LabelledPredictions calibrated;
    Scores scores;
    return !is_validated(validation) ||
           (apply_to_copy(&validation->held_out, decision, arena, &calibrated, &scores, err) &&
            replace_predictions(validation, calibrated, scores, err));
}

bool choose_calibration(const Recipe *request, Progress progress, Arena *arena,
                        ModelSelection *selection, Error *err)
{
    CrossValidation *validation = &selection->validation;
    const LabelledPredictions *held_out = &validation->held_out;
    bool calibrates = request->keys.calibrate == true;
    bool if_off = request->keys.calibrate == PARAM_UNSET &&
                  (request->algorithm == &auto_algorithm || request->keys.costs);
    if (held_out->value_kind != VALUES_PROBABILITIES || !(calibrates || if_off))
        return true;

    /* Each part of the rows is scored with curves that were fitted to the other parts. */
    LabelledPredictions calibrated;
    CrossFitJob job = {held_out, decision_of(request, held_out->classes), progress, &calibrated};
    TRY(copy_predictions(held_out, arena, &calibrated, err));
    TRY(parallel_for(CROSS_FITTING_PARTS, calibrate_part, &job, err));
    TRY(calibrates ||
        calibration_helps(request, selection, &calibrated, progress, &calibrates, err));
    if (!calibrates)
        return true;

    bool is_first = selection->first.held_out.predicted.values == held_out->predicted.values;
    TRY(calibration_fit(held_out, progress, arena, &job.decision.calibration, err));
    selection->calibration = job.decision.calibration;
    TRY(calibrate_validation(validation, &job.decision, calibrated, arena, err));
    if (is_first)
        selection->first = *validation;
    return (is_first || calibrate_other(&selection->first, &job.decision, arena, err)) &&
           calibrate_other(&selection->new_groups, &job.decision, arena, err);
}
