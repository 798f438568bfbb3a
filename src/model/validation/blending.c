#include "blending.h"

#include "fitd/algo/blend.h"
#include "fitd/algo/softmax.h"
#include "fitd/base/pool.h"
#include "fitd/math/logistic.h"

/* Few steps give coarse weights, which cannot fit much noise. Few members keep serving cheap. */
enum { STEPS = 12, MAX_MEMBERS = 4, PARTS = CROSS_FITTING_PARTS };

/* A classifier's weights are then all multiplied by one factor, as in temperature scaling (Guo et
 * al., 2017). A penalty on the factor's squared distance from 1 keeps a few rows from deciding it.
 */
#define MIN_FACTOR 0.8
#define MAX_FACTOR 1.6
#define FACTOR_STEP 0.05
#define FACTOR_PENALTY 20.0

typedef struct {
    const LabelledPredictions *truth;
    size_t n_trials, size;
    double **scores; /* of each trial, by output and row; NULL if it cannot be a member */
    const double *y;
    Progress progress;
    double *weights; /* by part and trial. The last part leaves no row out. */
} BlendSearch;

/* The summed loss of factor * (a + b). It overwrites `scratch`. */
static double loss_of_sum(const BlendSearch *search, const double *a, const double *b,
                          double factor, const double *row_weights, double *scratch)
{
    const LabelledPredictions *truth = search->truth;
    for (size_t i = 0; i < search->size; i++)
        scratch[i] = factor * (a[i] + b[i]);
    if (truth->labels)
        return logistic_kernels()->cross_entropy(scratch, truth->outputs, truth->rows, search->y,
                                                 row_weights, truth->rows);
    double total = 0;
    for (size_t row = 0; row < truth->rows; row++)
        total +=
            row_weights[row] * (scratch[row] - search->y[row]) * (scratch[row] - search->y[row]);
    return total;
}

/* Each row's weight, scaled to a mean of 1, or 0 if it is in the part that is left out. */
static bool weights_without(const LabelledPredictions *truth, size_t part, Arena *arena,
                            double **out, Error *err)
{
    double mean = truth->weights ? moments_of(truth->weights, truth->rows).mean : 1;
    TRY(ARENA_NEW(arena, *out, truth->rows, err));
    for (size_t row = 0; row < truth->rows; row++)
        if (cross_fitting_part(truth, row) != part)
            (*out)[row] = truth->weights ? truth->weights[row] / mean : 1;
    return true;
}

static void sum_members(const BlendSearch *search, const double *weights, double *out)
{
    memset(out, 0, search->size * sizeof *out);
    for (size_t t = 0; t < search->n_trials; t++)
        if (weights[t] > 0)
            dense_kernels()->axpy(weights[t], search->scores[t], out, search->size);
}

static double best_factor(const BlendSearch *search, const double *blend, const double *row_weights,
                          double *scratch)
{
    double best = 1, best_loss = INFINITY;
    for (int step = 0; step <= (int)round((MAX_FACTOR - MIN_FACTOR) / FACTOR_STEP); step++) {
        double factor = MIN_FACTOR + step * FACTOR_STEP;
        double loss = loss_of_sum(search, blend, blend, factor / 2, row_weights, scratch) +
                      FACTOR_PENALTY * (factor - 1) * (factor - 1);
        if (loss < best_loss) {
            best_loss = loss;
            best = factor;
        }
    }
    return best;
}

static bool choose_weights(void *context, size_t part, size_t lane G_GNUC_UNUSED, Error *err)
{
    const BlendSearch *search = context;
    g_auto(Arena) arena = {0};
    double *row_weights, *picks, *sum, *scratch,
        *weights = search->weights + part * search->n_trials;
    TRY(weights_without(search->truth, part, &arena, &row_weights, err));
    TRY(ARENA_NEW(&arena, picks, search->n_trials, err));
    TRY(ARENA_NEW(&arena, sum, search->size, err) && ARENA_NEW(&arena, scratch, search->size, err));

    double best_loss = INFINITY;
    for (size_t step = 1, members = 0; step <= STEPS; step++) {
        size_t picked = NOT_FOUND;
        double step_loss = INFINITY;
        for (size_t t = 0; t < search->n_trials; t++) {
            if (!search->scores[t] || (picks[t] == 0 && members == MAX_MEMBERS))
                continue;
            TRY(progress_check(search->progress, err));
            double loss =
                loss_of_sum(search, sum, search->scores[t], 1 / (double)step, row_weights, scratch);
            if (loss < step_loss || picked == NOT_FOUND) {
                step_loss = loss;
                picked = t;
            }
        }
        members += picks[picked]++ == 0;
        sum_members(search, picks, sum);
        for (size_t t = 0; (step_loss < best_loss || step == 1) && t < search->n_trials; t++)
            weights[t] = picks[t] / (double)step;
        best_loss = fmin(best_loss, step_loss);
    }
    sum_members(search, weights, sum);
    double factor = search->truth->labels ? best_factor(search, sum, row_weights, scratch) : 1;
    for (size_t t = 0; t < search->n_trials; t++)
        weights[t] *= factor;
    return true;
}

static bool scores_of_trial(const Trial *trial, Arena *arena, double **out, Error *err)
{
    const LabelledPredictions *held_out = &trial->held_out;
    TRY(ARENA_NEW(arena, *out, held_out->rows * held_out->outputs, err));
    for (size_t row = 0; row < held_out->rows; row++) {
        for (size_t k = 0; k < held_out->outputs; k++) {
            double value = held_out->predicted.values[row * held_out->outputs + k];
            (*out)[k * held_out->rows + row] =
                held_out->labels ? blend_log_probability(value, trial->min_probability) : value;
        }
    }
    return true;
}

static bool predict_held_out(const BlendSearch *search, bool cross_fitted, Arena *arena,
                             LabelledPredictions *out, Error *err)
{
    *out = *search->truth;
    TRY(predictions_allocate(out, out->outputs, arena, err));
    for (size_t row = 0; row < out->rows; row++) {
        const double *weights =
            search->weights +
            (cross_fitted ? cross_fitting_part(out, row) : PARTS) * search->n_trials;
        double *values = out->predicted.values + row * out->outputs;
        for (size_t t = 0; t < search->n_trials; t++)
            for (size_t k = 0; weights[t] > 0 && k < out->outputs; k++)
                values[k] += weights[t] * search->scores[t][k * out->rows + row];
        if (out->labels)
            out->predicted.labels[row] = softmax(values, out->outputs);
    }
    return true;
}

bool blend_choose(const Trial *trials, size_t n_trials, Progress progress, Arena *arena,
                  BlendChoice *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    BlendSearch search = {.n_trials = n_trials, .progress = progress};
    *out = (BlendChoice){0};
    TRY(ARENA_NEW(&scratch, search.scores, n_trials, err));
    for (size_t t = 0; t < n_trials; t++) {
        if (trials[t].may_blend && trial_is_complete(&trials[t])) {
            search.truth = &trials[t].held_out;
            TRY(scores_of_trial(&trials[t], &scratch, &search.scores[t], err));
        }
    }
    if (!search.truth)
        return true;

    const LabelledPredictions *truth = search.truth;
    double *y;
    TRY(ARENA_NEW(&scratch, y, truth->rows, err));
    for (size_t row = 0; row < truth->rows; row++)
        y[row] = truth->labels ? truth->labels[row] : truth->targets[row];
    search.y = y;
    search.size = truth->rows * truth->outputs;
    TRY(ARENA_NEW(arena, search.weights, (PARTS + 1) * n_trials, err));
    TRY(parallel_for(PARTS + 1, choose_weights, &search, err));
    out->weights = search.weights + PARTS * n_trials;
    for (size_t t = 0; t < n_trials; t++)
        out->count += out->weights[t] > 0;
    return predict_held_out(&search, false, arena, &out->fitted, err) &&
           predict_held_out(&search, true, arena, &out->cross_fitted, err);
}

/* Each member's parameters are written in full, so that they mean the same under other defaults. */
bool blend_settings(const Trial *trials, size_t n_trials, const BlendChoice *choice, cJSON **out,
                    Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_array(&json, "members");
    for (size_t t = 0; t < n_trials; t++) {
        const Recipe *recipe = trials[t].recipe;
        if (choice->weights[t] == 0)
            continue;
        write_object(&json, NULL);
        write_string(&json, "algorithm", recipe->algorithm->name);
        write_number(&json, "weight", choice->weights[t]);
        params_write(&recipe->algorithm->params, recipe->params, &json, "params");
        if (trials[t].rounds > 0)
            write_count(&json, "rounds", final_rounds(&trials[t]));
        write_end(&json);
    }
    write_end(&json);
    write_end(&json);
    return writer_finish(&json, err) && document_parse(buffer_text(&json.buffer), out, err);
}
