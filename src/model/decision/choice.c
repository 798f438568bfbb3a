#include "choice.h"

#include "fitd/base/pool.h"

/* On a large table a gain can be certain and still trivial. */
#define MIN_GAIN 0.01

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
 * few rows have a probability of 0. */
static bool are_clearly_off(const CrossValidation *validation,
                            const LabelledPredictions *calibrated, Progress progress, bool *out,
                            Error *err)
{
    Scores before, after, errors;
    TRY(scores_of(&validation->held_out, false, &before, err) &&
        scores_of(calibrated, false, &after, err));
    double gain = before.of[METRIC_LOG_LOSS] - after.of[METRIC_LOG_LOSS];
    *out = false;
    if (gain < MIN_GAIN * before.of[METRIC_LOG_LOSS])
        return true;
    TRY(standard_errors(calibrated, &validation->held_out, validation->groups, progress, &errors,
                        err));
    *out =
        is_significant(gain, errors.of[METRIC_LOG_LOSS]) ||
        is_significant(before.of[METRIC_BRIER] - after.of[METRIC_BRIER], errors.of[METRIC_BRIER]);
    return true;
}

/* The scores keep any correction for the luck of a search. */
static bool replace_predictions(CrossValidation *validation, LabelledPredictions calibrated,
                                Error *err)
{
    Scores before, after;
    TRY(scores_of(&validation->held_out, true, &before, err) &&
        scores_of(&calibrated, true, &after, err));
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++) {
        double corrected = after.of[metric] + (validation->scores.of[metric] - before.of[metric]);
        validation->scores.of[metric] = corrected < 0 ? 0 : corrected;
    }
    validation->held_out = calibrated;
    return true;
}

static bool calibrate_other(CrossValidation *validation, const Decision *decision, Arena *arena,
                            Error *err)
{
    LabelledPredictions calibrated;
    if (!is_validated(validation))
        return true;
    TRY(copy_predictions(&validation->held_out, arena, &calibrated, err));
    decision_apply(decision, calibrated.predicted, calibrated.rows, calibrated.outputs);
    return replace_predictions(validation, calibrated, err);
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
    TRY(calibrates || are_clearly_off(validation, &calibrated, progress, &calibrates, err));
    if (!calibrates)
        return true;

    bool is_first = selection->first.held_out.predicted.values == held_out->predicted.values;
    TRY(calibration_fit(held_out, progress, arena, &job.decision.calibration, err));
    selection->calibration = job.decision.calibration;
    TRY(replace_predictions(validation, calibrated, err));
    if (is_first)
        selection->first = *validation;
    return (is_first || calibrate_other(&selection->first, &job.decision, arena, err)) &&
           calibrate_other(&selection->new_groups, &job.decision, arena, err);
}
