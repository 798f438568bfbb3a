#include "permutation.h"

#include "fitd/algo/sample.h"
#include "fitd/base/pool.h"
#include "fitd/math/sort.h"

/* All the splits together may make one prediction for each row of the table, and as many
 * more as take this work, which is about 30 ms. */
enum { FREE_WORK = 100000000, SCORING_COST = 300 };

/* The predictions for one column, in all the splits and repeats. */
enum { MIN_PREDICTIONS = 300, MAX_PREDICTIONS = 8000, MIN_REPEATS = 2, MAX_REPEATS = 5 };

enum { MIN_COLUMNS = 100, MAX_SCREENED_OUTPUTS = 10 };

typedef struct {
    const Permutations *permutations;
    size_t split, repeats;
    const Pipeline *pipeline;
    const Features *all; /* the held-out rows, which give the swapped values */
    Features x;          /* a sample of them */
    LabelledPredictions sampled;
    double loss;
    const uint32_t *columns;
    Progress progress;
} PermutationJob;

static size_t increase_count(const Permutations *permutations)
{
    return permutations->n_splits * permutations->width * MAX_REPEATS;
}

static double *increases_of(const Permutations *permutations, size_t split, size_t column)
{
    return permutations->increases + (split * permutations->width + column) * MAX_REPEATS;
}

bool permutations_open(const Examples *examples, size_t n_splits, ScoringMetric metric,
                       uint64_t seed, Arena *arena, Permutations *out, Error *err)
{
    size_t rows = examples->features->rows;
    *out = (Permutations){metric, seed, MIN(n_splits, MAX_PERMUTED_SPLITS),
                          examples->features->width, .table_rows = rows};
    if (examples->targets)
        out->target_deviation =
            weighted_moments(examples->targets, examples->weights, rows).deviation;
    TRY(ARENA_NEW(arena, out->increases, increase_count(out), err));
    for (size_t i = 0; i < increase_count(out); i++)
        out->increases[i] = NAN;
    return true;
}

/* R2 is taken against the variance of the whole table, which is steadier than that of a sample. */
static bool find_loss(const Permutations *permutations, const LabelledPredictions *predictions,
                      double *out, Error *err)
{
    ScoringMetric metric = permutations->metric;
    Scores scores;
    TRY(scores_of(predictions, metric_needs_sort(metric), &scores, err));
    *out = metric == METRIC_R2 ? pow(scores.of[METRIC_RMSE] / permutations->target_deviation, 2)
                               : loss_of(metric, scores.of[metric]);
    return true;
}

/* Takes about `count` rows, as many of each class as there are, so that a rare class is measured
 * too. Their weights make up for that. */
static bool sample_rows(const LabelledPredictions *held_out, size_t count, Arena *arena,
                        PermutationJob *job, Error *err)
{
    size_t sizes[MAX_CLASSES] = {0}, seen[MAX_CLASSES] = {0};
    size_t quota = chunks_of(count, MAX(held_out->classes->names.count, 1));
    Rng rng = rng_stream(job->permutations->seed, job->split);
    Sample sample = {0};
    size_t taken[MAX_CLASSES] = {0};
    double *weights;
    TRY(ARENA_NEW(arena, sample.rows, held_out->rows, err) &&
        ARENA_NEW(arena, weights, held_out->rows, err));
    for (size_t row = 0; row < held_out->rows; row++)
        sizes[held_out->labels ? held_out->labels[row] : 0]++;
    for (uint32_t row = 0; row < held_out->rows; row++) {
        size_t c = held_out->labels ? held_out->labels[row] : 0;
        size_t wanted = count < held_out->rows ? MIN(quota, sizes[c]) : sizes[c];
        if (rng_below(&rng, sizes[c] - seen[c]++) >= wanted - taken[c])
            continue;
        taken[c]++;
        weights[sample.count] =
            weight_or_one(held_out->weights, row) * (double)sizes[c] / (double)wanted;
        sample.rows[sample.count++] = row;
    }
    TRY(sample_features(job->all, sample, arena, &job->x, err));
    TRY(predictions_take(held_out, sample.rows, sample.count, arena, &job->sampled, err));
    job->sampled.weights = weights;
    return true;
}

/* The squared correlation of a number with the model's outputs, summed over the first few. */
static double relation_to_outputs(const double *numbers, const LabelledPredictions *held_out)
{
    Moments moments = moments_of(numbers, held_out->rows);
    double total = 0;
    for (size_t k = 0; k < MIN(held_out->outputs, MAX_SCREENED_OUTPUTS); k++) {
        double product = 0, sum = 0, squares = 0;
        for (size_t row = 0; row < held_out->rows; row++) {
            double value = held_out->predicted.values[row * held_out->outputs + k] -
                           held_out->predicted.values[k];
            product +=
                isnan(numbers[row]) ? 0 : value * (numbers[row] - moments.mean) / moments.deviation;
            sum += value;
            squares += value * value;
        }
        double relation = product * product / (squares - sum * sum / (double)held_out->rows);
        total += isfinite(relation) ? relation : 0;
    }
    return total;
}

/* Lists the columns with the most promising first. Those that are not numbers come before all. */
static bool screen_columns(const Features *x, const LabelledPredictions *held_out, bool takes_all,
                           Arena *arena, uint32_t **out, Error *err)
{
    const Layout *layout = x->layout;
    double *keys;
    TRY(ARENA_NEW(arena, keys, layout->sources.count, err) &&
        ARENA_NEW(arena, *out, layout->sources.count, err));
    for (size_t j = 0; !takes_all && j < layout->n_numbers; j++)
        keys[layout->source_of[j]] = 1 / relation_to_outputs(x->numbers[j], held_out);
    return sort_order(keys, layout->sources.count, *out, err);
}

static bool permute_column(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const PermutationJob *job = context;
    size_t column = job->columns[index];
    Rng rng = rng_stream(job->permutations->seed, column * MAX_PERMUTED_SPLITS + job->split);
    for (size_t repeat = 0; repeat < job->repeats; repeat++) {
        g_auto(Prediction) prediction = {0};
        LabelledPredictions permuted = job->sampled;
        Sample donors;
        double loss;
        TRY(sample_at_random(job->all->rows, job->x.rows, rng_stream(rng_next(&rng), 0),
                             &prediction.arena, &donors, err));
        rng_shuffle(&rng, donors.rows, donors.count);
        TRY(features_replace_column(&job->x, column, job->all, donors.rows, &prediction.arena,
                                    &prediction.x, err));
        if (!pipeline_predict(job->pipeline, &prediction.x, job->progress, &prediction, err))
            return err->kind == ERR_INVALID; /* a made-up row may overflow */
        permuted.predicted = prediction.outputs;
        TRY(find_loss(job->permutations, &permuted, &loss, err));
        if (isfinite(loss - job->loss))
            increases_of(job->permutations, job->split, column)[repeat] = loss - job->loss;
    }
    return true;
}

bool permutations_measure(const Permutations *permutations, size_t split, const Pipeline *pipeline,
                          const Features *x, const LabelledPredictions *held_out, Progress progress,
                          Error *err)
{
    if (split >= permutations->n_splits || x->rows < 2)
        return true;
    size_t allowed =
        permutations->table_rows + FREE_WORK / (pipeline->estimator.row_cost + SCORING_COST);
    size_t columns = MIN(MAX(allowed / MIN_PREDICTIONS, MIN_COLUMNS), permutations->width);
    size_t predictions =
        CLAMP(allowed / columns, MIN_PREDICTIONS, MAX_PREDICTIONS) / permutations->n_splits;

    /* More rows tell more than more repeats, and other splits already show the spread. */
    size_t min_repeats = permutations->n_splits > 1 ? 1 : MIN_REPEATS;
    PermutationJob job = {
        permutations, split, CLAMP(predictions / x->rows, min_repeats, MAX_REPEATS),
        pipeline,     x,     .progress = progress_part(progress, 1, 1)};
    g_auto(Arena) arena = {0};
    uint32_t *order;
    TRY(sample_rows(held_out, predictions / job.repeats, &arena, &job, err));
    TRY(find_loss(permutations, &job.sampled, &job.loss, err));
    TRY(screen_columns(x, held_out, columns == permutations->width, &arena, &order, err));
    job.columns = order;
    return parallel_for(columns, permute_column, &job, err);
}

/* A column that was tried in some splits counts as 0 in the others, which passed it over. */
static Moments column_moments(const Permutations *permutations, size_t column,
                              const size_t *repeats)
{
    double values[MAX_PERMUTED_SPLITS * MAX_REPEATS];
    size_t count = 0;
    bool tried = false;
    for (size_t split = 0; split < permutations->n_splits; split++) {
        for (size_t repeat = 0; repeat < repeats[split]; repeat++) {
            double increase = increases_of(permutations, split, column)[repeat];
            tried |= !isnan(increase);
            values[count++] = isnan(increase) ? 0 : increase;
        }
    }
    return tried ? moments_of(values, count) : (Moments){.mean = NAN, .deviation = NAN};
}

bool importances_store(const Permutations *permutations, Bundle *record, Error *err)
{
    size_t repeats[MAX_PERMUTED_SPLITS] = {0}, width = permutations->width;
    bool measured = false;
    for (size_t i = 0; i < increase_count(permutations); i++) {
        size_t *count = &repeats[i / MAX_REPEATS / width];
        if (!isnan(permutations->increases[i])) {
            *count = MAX(*count, i % MAX_REPEATS + 1);
            measured = true;
        }
    }
    if (!measured)
        return true;
    double *means, *deviations;
    TRY(BUNDLE_ADD(record, "importance.means", means, width, err) &&
        BUNDLE_ADD(record, "importance.deviations", deviations, width, err));
    for (size_t column = 0; column < width; column++) {
        Moments moments = column_moments(permutations, column, repeats);
        means[column] = moments.mean;
        deviations[column] = moments.deviation;
    }
    return bundle_put_text(record, "importance.metric", text_of(metric_names[permutations->metric]),
                           err);
}

bool importances_load(const Bundle *record, size_t width, Importances *out, Error *err)
{
    *out = (Importances){0};
    return bundle_count(record, "importance.means") == 0 ||
           (BUNDLE_GET(record, "importance.means", out->means, width, err) &&
            BUNDLE_GET(record, "importance.deviations", out->deviations, width, err) &&
            bundle_text(record, "importance.metric", &out->metric, err));
}
