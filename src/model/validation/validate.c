#include "validate.h"

#include "fitd/base/budget.h"
#include "fitd/base/pool.h"
#include "model/pipeline.h"

/* Fits below this size run side by side. A larger one keeps all threads busy by itself. */
enum { SMALL_FIT_BYTES = 256 << 20 };

/* The largest factor by which an algorithm's estimate may exceed its real peak. */
enum { MAX_OVERESTIMATE = 2 };

/* The outputs for each row: enough for any supervised estimator, and for the baseline. */
static size_t widest_output(const Examples *examples)
{
    return MAX(examples->classes.names.count, 1);
}

static size_t largest_fit(const Trial *trials, size_t count)
{
    size_t bytes = 0;
    for (size_t t = 0; t < count; t++)
        bytes = MAX(bytes, trials[t].fit_bytes);
    return bytes;
}

static size_t fits_at_once(size_t fits, size_t fit_bytes)
{
    size_t lanes = MIN(parallel_lanes(), fits);
    return lanes > 1 && fit_bytes > MIN(SMALL_FIT_BYTES, budget_unreserved() / 4 / lanes) ? 1
                                                                                          : lanes;
}

static size_t count_scored(const Examples *examples, const Splits *splits)
{
    size_t scored = 0;
    for (size_t row = 0; splits->count > 0 && row < examples->features->rows; row++)
        scored += scoring_split(splits, row) != NO_CODE;
    return scored;
}

/* The fraction of the rows that the last split trains on. By time, that is the largest split. */
static double training_fraction(const Examples *examples, const Splits *splits)
{
    size_t rows = examples->features->rows, trained = 0;
    for (size_t row = 0; row < rows; row++)
        trained += split_trains(splits, splits->count - 1, row);
    return (double)trained / (double)rows;
}

/* Estimates the peak bytes for `count` trials whose largest fit takes `fit` bytes. Held-out
 * predictions are kept to the end. Memory also holds either the splits' fits, each with its copy of
 * the table, or the final fit with its predictions for every row. */
static size_t peak_with(size_t fit, size_t count, const Examples *examples, const Splits *splits)
{
    enum { BYTES_PER_ROW = 40 }; /* its hash, group, folds and sort order */
    size_t rows = examples->features->rows, table = table_bytes(examples->features);
    if (!task_is_supervised(examples->task))
        return fit;

    size_t prediction = widest_output(examples) * sizeof(double) + sizeof(uint32_t);
    size_t final = fit + rows * prediction;
    if (splits->count == 0)
        return rows * BYTES_PER_ROW + final;

    bool has_dates = false, has_groups = false;
    for (size_t c = 0; c < examples->table->width; c++) {
        has_dates |= examples->table->columns[c].type == COLUMN_DATE;
        has_groups |= examples->kinds[c] == KIND_GROUP || examples->kinds[c] == KIND_CODE;
    }
    /* Each trial and the baseline have a set of predictions. Validation by time and on new groups
     * each add two, for the winner and the baseline. */
    size_t prediction_sets = count + 1 + 2 * ((size_t)has_dates + has_groups);
    size_t scored = count_scored(examples, splits);
    size_t split = (size_t)(training_fraction(examples, splits) * (double)fit) + table +
                   scored / splits->count * prediction;
    size_t validating = fits_at_once(count * splits->count, fit + table) * split;
    return rows * BYTES_PER_ROW + prediction_sets * scored * prediction + MAX(validating, final);
}

size_t trials_peak_bytes(const Trial *trials, size_t count, const Examples *examples,
                         const Splits *splits)
{
    return peak_with(largest_fit(trials, count), count, examples, splits);
}

bool trials_may_fit(const Trial *trials, size_t count, const Examples *examples,
                    const Splits *splits)
{
    size_t min_bytes =
        peak_with(largest_fit(trials, count) / MAX_OVERESTIMATE, count, examples, splits);
    return min_bytes + table_bytes(examples->table) <= budget_unreserved();
}

bool scored_rows_of(const Examples *examples, const Splits *splits, Arena *arena, ScoredRows *out,
                    Error *err)
{
    size_t count = count_scored(examples, splits), at = 0;
    uint32_t *split_of_row;
    TRY(ARENA_NEW(arena, out->rows, count, err) && ARENA_NEW(arena, split_of_row, count, err));
    TRY(ARENA_NEW(arena, out->starts, splits->count + 1, err));
    for (uint32_t split = 0; split < splits->count; split++) {
        for (uint32_t row = 0; row < examples->features->rows; row++) {
            if (scoring_split(splits, row) == split) {
                out->rows[at] = row;
                split_of_row[at++] = split;
            }
        }
        out->starts[split + 1] = at;
    }
    out->truth = (LabelledPredictions){.rows = count,
                                       .classes = &examples->classes,
                                       .splits = split_of_row,
                                       .n_splits = splits->count,
                                       .by_time = splits->method == SPLIT_TIME};
    if (examples->weights)
        TRY(out->truth.weights =
                arena_gather(arena, examples->weights, sizeof(double), out->rows, count, err));
    return examples_gather_y(examples, out->rows, count, arena, &out->truth.labels,
                             &out->truth.targets, err);
}

static Rows scored_by(const ScoredRows *scored, size_t split)
{
    return (Rows){scored->starts[split], scored->starts[split + 1] - scored->starts[split]};
}

/* Gives the rows the mean, or the class fractions, of the split's training rows. */
static void predict_baseline(const Examples *examples, const Splits *splits, size_t split,
                             Rows rows, LabelledPredictions *predictions)
{
    double values[MAX_CLASSES] = {0}, total = 0;
    for (size_t row = 0; row < examples->features->rows; row++) {
        if (splits->count > 0 && !split_trains(splits, split, row))
            continue;
        double weight = examples->weights ? examples->weights[row] : 1;
        total += weight;
        if (examples->labels)
            values[examples->labels[row]] += weight;
        else /* a running mean, in a form that cannot overflow */
            values[0] += examples->targets[row] / (total / weight) - values[0] / (total / weight);
    }
    for (size_t c = 0; c < examples->classes.names.count; c++)
        values[c] /= total;
    predictions_fill_baseline(predictions, rows, values);
}

bool baseline_of(const Examples *examples, const Splits *splits, const ScoredRows *scored,
                 Arena *arena, LabelledPredictions *out, Error *err)
{
    LabelledPredictions predictions =
        splits->count > 0
            ? scored->truth
            : (LabelledPredictions){examples->features->rows, &examples->classes, examples->labels,
                                    examples->targets, .weights = examples->weights};
    TRY(predictions_allocate(&predictions, widest_output(examples), arena, err));

    if (splits->count == 0)
        predict_baseline(examples, splits, 0, (Rows){0, predictions.rows}, &predictions);
    for (size_t split = 0; split < splits->count; split++)
        predict_baseline(examples, splits, split, scored_by(scored, split), &predictions);
    *out = predictions;
    return true;
}

bool baseline_scores_of(const LabelledPredictions *baseline, Scores *out, Error *err)
{
    TRY(scores_of(baseline, false, out, err));
    if (baseline->labels)
        out->of[METRIC_AUC] = 0.5; /* it gives every row of a split the same score */
    return true;
}

/* One fit for each split of each trial. */
typedef struct {
    Trial *trials;
    size_t fits;
    const Examples *examples;
    const Splits *splits;
    const ScoredRows *scored;
    Progress progress;
    char **failures; /* of each fit */
} ValidationJob;

static bool take_training(const ValidationJob *job, size_t split, Examples *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t total = job->examples->features->rows, count = 0;
    uint32_t *rows;
    TRY(ARENA_NEW(&arena, rows, total, err));
    for (size_t row = 0; row < total; row++)
        if (split_trains(job->splits, split, row))
            rows[count++] = (uint32_t)row;
    return examples_take(job->examples, rows, count, out, err);
}

static bool fit_and_predict(const ValidationJob *job, Trial *trial, size_t split, Progress progress,
                            Error *err)
{
    g_auto(Examples) training = {0};
    g_auto(Pipeline) pipeline = {0};
    g_auto(EncodedProblem) encoded = {0};
    TRY(take_training(job, split, &training, err));
    TRY(pipeline_encode(&pipeline, trial->recipe, &training, &encoded, NULL, err));
    TRY(pipeline_fit(&pipeline, &encoded, progress_part(progress, 0, 0.9), err));

    Rows range = scored_by(job->scored, split);
    g_autoptr(Table) unseen = NULL;
    g_auto(Prediction) prediction = {0};
    Features x;
    TRY(table_take(job->examples->features, job->scored->rows + range.first, range.count, &unseen,
                   err));
    TRY(encoder_apply(pipeline.encoder, unseen, &prediction.arena, &x, NULL, err));
    TRY(pipeline_predict(&pipeline, &x, progress_part(progress, 0.9, 1), &prediction, err));

    LabelledPredictions *predictions = &trial->held_out;
    size_t outputs = pipeline.estimator.outputs;
    memcpy(predictions->predicted.values + range.first * outputs, prediction.outputs.values,
           range.count * outputs * sizeof(double));
    if (predictions->predicted.labels)
        memcpy(predictions->predicted.labels + range.first, prediction.outputs.labels,
               range.count * sizeof(uint32_t));
    if (split == 0) { /* they are the same in every split */
        predictions->value_kind = pipeline.estimator.value_kind;
        predictions->outputs = outputs;
    }
    return true;
}

static bool run_fit(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const ValidationJob *job = context;
    size_t splits = job->splits->count;
    Progress progress = progress_part(job->progress, (double)index / (double)job->fits,
                                      (double)(index + 1) / (double)job->fits);
    if (fit_and_predict(job, &job->trials[index / splits], index % splits, progress, err))
        return true;

    /* A setting that suits the whole table may be invalid for a part of it. That fails only its own
     * trial. */
    TRY(err->kind == ERR_INVALID);
    job->failures[index] = g_strdup(err->message);
    return true;
}

static bool run_fits(ValidationJob *job, size_t fit_bytes, Error *err)
{
    if (fits_at_once(job->fits, fit_bytes) > 1)
        return parallel_for(job->fits, run_fit, job, err);
    for (size_t index = 0; index < job->fits; index++)
        TRY(run_fit(job, index, 0, err));
    return true;
}

bool trials_run(Trial *trials, size_t count, const Examples *examples, const Splits *splits,
                const ScoredRows *scored, Progress progress, Arena *arena, Error *err)
{
    ValidationJob job = {trials, count * splits->count, examples, splits, scored, progress, NULL};
    TRY(ARENA_NEW(arena, job.failures, job.fits, err));
    for (size_t t = 0; t < count; t++) {
        trials[t].failure = NULL;
        trials[t].held_out = scored->truth;
        TRY(predictions_allocate(&trials[t].held_out, widest_output(examples), arena, err));
    }

    bool ran = run_fits(&job, largest_fit(trials, count) + table_bytes(examples->features), err);
    for (size_t index = job.fits; index-- > 0;) {
        if (!job.failures[index])
            continue;
        arena_adopt(arena, job.failures[index], g_free);
        trials[index / splits->count].failure = job.failures[index];
    }
    return ran;
}
