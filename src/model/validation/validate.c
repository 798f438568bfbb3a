#include "validate.h"

#include "fitd/base/budget.h"
#include "fitd/base/pool.h"

/* Fits below this size run side by side. A larger one keeps all threads busy by itself. */
enum { SMALL_FIT_BYTES = 256 << 20 };

/* The largest factor by which an algorithm's estimate may exceed its real peak. */
enum { MAX_OVERESTIMATE = 2 };

static size_t largest_fit(const Trial *trials, size_t count)
{
    size_t bytes = 0;
    for (size_t t = 0; t < count; t++)
        bytes = MAX(bytes, trials[t].fit_bytes);
    return bytes;
}

size_t fits_at_once(size_t fits, size_t fit_bytes)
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
    enum { BYTES_PER_ROW = 48 }; /* its hash, group, folds and ranking */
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

bool trials_surely_fit(const Trial *trials, size_t count, const Examples *examples,
                       const Splits *splits)
{
    return trials_peak_bytes(trials, count, examples, splits) + table_bytes(examples->features) <=
           budget_unreserved();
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
        predict_baseline(examples, splits, split, rows_scored_by(scored, split), &predictions);
    *out = predictions;
    return true;
}

bool baseline_scores_of(const LabelledPredictions *baseline, Scores *out, Error *err)
{
    TRY(scores_of(baseline, false, out, err));
    if (!baseline->labels)
        return true;
    /* It gives every row of a split the same score, so its precision is the class's fraction. */
    ClassCounts counts[MAX_CLASSES];
    const Classes *classes = baseline->classes;
    double occurring = 0;
    count_by_class(baseline, counts);
    for (size_t c = 0; c < classes->names.count; c++)
        occurring += counts[c].actual > 0;
    out->of[METRIC_AUC] = 0.5;
    out->of[METRIC_AVERAGE_PRECISION] =
        classes->names.count == 2 ? counts[classes->positive].actual / predictions_weight(baseline)
                                  : 1 / occurring;
    return true;
}
