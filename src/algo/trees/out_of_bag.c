#include "out_of_bag.h"

#include "fitd/algo/weights.h"
#include "fitd/base/pool.h"

typedef struct {
    const Problem *problem;
    const Ensemble *ensemble;
    const InBagRows *bags;
    Progress progress;
    double *predictions; /* a class or a number for each row; NaN where no tree votes */
} OutOfBagJob;

static bool predict_block(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const OutOfBagJob *job = context;
    const Features *x = &job->problem->x;
    size_t n_classes = job->ensemble->n_classes, outputs = MAX(n_classes, 1);
    Rows rows = rows_chunk(x->rows, PREDICT_BLOCK_ROWS, index);
    g_auto(Arena) arena = {0};
    uint32_t labels[PREDICT_BLOCK_ROWS];
    Outputs out = {labels, NULL};
    TRY(progress_step(job->progress, rows.first, x->rows, err));
    TRY(ARENA_NEW(&arena, out.values, rows.count * outputs, err));
    TRY(ensemble_vote(job->ensemble, x, rows, job->bags, out, err));
    for (size_t row = 0; row < rows.count; row++) {
        double value = out.values[row * outputs];
        job->predictions[rows.first + row] = n_classes == 0 || isnan(value) ? value : labels[row];
    }
    return true;
}

static double accuracy(const Problem *problem, const double *predictions)
{
    double scored = 0, correct = 0;
    for (size_t row = 0; row < problem->x.rows; row++) {
        scored += row_weight(problem, row) * !isnan(predictions[row]);
        correct += row_weight(problem, row) * (predictions[row] == problem->classes[row]);
    }
    return scored > 0 ? correct / scored : NAN;
}

/* `scored` is scratch space for the targets. */
static double r_squared(const Problem *problem, const double *predictions, double *scored)
{
    size_t rows = problem->x.rows;
    for (size_t row = 0; row < rows; row++)
        scored[row] = isnan(predictions[row]) ? NAN : problem->targets[row];
    Moments moments = weighted_moments(scored, problem->weights, rows);
    if (moments.deviation == 0)
        return NAN;
    double squares = 0;
    for (size_t row = 0; row < rows; row++) {
        double half_error = (scored[row] / 2 - predictions[row] / 2) / moments.deviation;
        squares += isnan(half_error) ? 0 : 4 * row_weight(problem, row) * half_error * half_error;
    }
    return 1 - squares / present_weight(scored, problem->weights, rows);
}

bool out_of_bag_score(const Problem *problem, const Ensemble *ensemble, const InBagRows *bags,
                      Progress progress, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t rows = problem->x.rows;
    OutOfBagJob job = {problem, ensemble, bags, progress, NULL};
    TRY(ARENA_NEW(&arena, job.predictions, rows, err));
    TRY(parallel_for(chunks_of(rows, PREDICT_BLOCK_ROWS), predict_block, &job, err));
    if (ensemble->n_classes > 0) {
        *out = accuracy(problem, job.predictions);
        return true;
    }
    double *scored;
    TRY(ARENA_NEW(&arena, scored, rows, err));
    *out = r_squared(problem, job.predictions, scored);
    return true;
}
