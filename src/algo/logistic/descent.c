/* Gradient descent on the mean loss of all the rows, or of shuffled batches:
 *
 *     theta -= rate * gradient
 *
 * An iteration is one epoch, or pass over the rows. With all the rows at once, the rate is
 * constant. Batches add noise in proportion to the rate, so with them the rate is halved after
 * PATIENCE epochs that do not improve on the best loss. */
#include "solvers.h"

#include "fitd/math/logistic.h"
#include "fitd/math/rng.h"

enum { PATIENCE = 5, MAX_HALVINGS = 30, ROWS_PER_CHECK = 64 };

typedef struct {
    const LogisticLoss *loss;
    double *theta, *gradient;
    double rate;

    size_t batch_rows;
    uint32_t *order;
    double *errors; /* errors[output * batch_rows + place in the batch] */
    double *labels, *row_weights;

    /* The true weights are `weight_scale` times those in `theta`, so that the penalty costs a batch
     * one multiplication, however many words there are (Bottou, Stochastic Gradient Descent Tricks,
     * 2012). This works because gradient descent has the same penalty on every column. */
    double weight_scale;
} GradientDescent;

static double number_at(const Features *x, size_t column, size_t row)
{
    return affine_apply(x->scales[column], x->numbers[column][row]);
}

/* Finds a learning rate that cannot diverge: 1 / L, where the bound L on the curvature comes from
 * the trace of the Hessian. */
static bool safe_rate(const LogisticLoss *loss, double *out, Error *err)
{
    const Features *x = &loss->x;
    double trace = loss->has_intercept;
    for (size_t j = 0; j < x->layout->n_numbers; j++) {
        TRY(progress_check(loss->progress, err));
        for (size_t row = 0; row < x->rows; row++)
            trace += loss_row_weight(loss, row) * pow(number_at(x, j, row), 2);
    }
    for (size_t row = 0; row < x->rows; row++)
        for (SparseCursor at = sparse_row(x, row); sparse_next(&at);)
            trace += loss_row_weight(loss, row) * at.value * at.value;
    if (!isfinite(trace))
        return fail_overflow(err);
    double curvature = trace / (loss->outputs == 1 ? 4 : 2) + loss->penalties[0];
    *out = isnormal(curvature) ? 1 / curvature : 1;
    return true;
}

/* Returns the first lane's scratch space, with the row's scaled numbers in it. That is free while
 * the loss is not being evaluated. */
static const LossBlock *load_row(const LogisticLoss *loss, size_t row)
{
    for (size_t j = 0; j < loss->x.layout->n_numbers; j++)
        loss->lanes->row_numbers[j] = number_at(&loss->x, j, row);
    return loss->lanes;
}

static void score_row(const GradientDescent *state, size_t row, double *scores)
{
    const LogisticLoss *loss = state->loss;
    const LossBlock *scratch = load_row(loss, row);
    size_t outputs = loss->outputs;
    logistic_kernels()->gather(block_list_entries(loss, scratch, row), state->theta, outputs,
                               scratch->row_outputs);
    for (size_t k = 0; k < outputs; k++) {
        double sum = scratch->row_outputs[k];
        for (size_t j = 0; j < loss->x.layout->n_numbers; j++)
            sum += state->theta[j * outputs + k] * scratch->row_numbers[j];
        scores[k * state->batch_rows] =
            state->weight_scale * sum + state->theta[loss_n_weights(loss) + k];
    }
}

static void update_from_row(const GradientDescent *state, size_t row, const double *errors,
                            double rate)
{
    const LogisticLoss *loss = state->loss;
    const LossBlock *scratch = load_row(loss, row);
    size_t outputs = loss->outputs;
    for (size_t k = 0; k < outputs; k++) {
        double step = -rate * errors[k * state->batch_rows],
               unscaled_step = step / state->weight_scale;
        scratch->row_outputs[k] = unscaled_step;
        for (size_t j = 0; j < loss->x.layout->n_numbers; j++)
            state->theta[j * outputs + k] += unscaled_step * scratch->row_numbers[j];
        if (loss->has_intercept)
            state->theta[loss_n_weights(loss) + k] += step;
    }
    logistic_kernels()->scatter(block_list_entries(loss, scratch, row), scratch->row_outputs,
                                outputs, state->theta);
}

static void apply_weight_scale(GradientDescent *state)
{
    for (size_t i = 0; i < loss_n_weights(state->loss); i++)
        state->theta[i] *= state->weight_scale;
    state->weight_scale = 1;
}

/* A short last batch takes a shorter step, so that every row counts the same. */
static bool update_from_batch(GradientDescent *state, Rows batch, Error *err)
{
    const LogisticLoss *loss = state->loss;
    const uint32_t *rows = state->order + batch.first;
    for (size_t i = 0; i < batch.count; i++) {
        if ((batch.first + i) % ROWS_PER_CHECK == 0)
            TRY(progress_check(loss->progress, err));
        score_row(state, rows[i], state->errors + i);
        state->labels[i] = loss->labels[loss->classes[rows[i]]];
        state->row_weights[i] = loss_row_weight(loss, rows[i]);
    }
    logistic_kernels()->cross_entropy(state->errors, loss->outputs, state->batch_rows,
                                      state->labels, state->row_weights, batch.count);

    double row_rate = state->rate / (double)state->batch_rows;
    state->weight_scale *= 1 - row_rate * (double)batch.count * loss->penalties[0];
    if (fabs(state->weight_scale) < 1e-9)
        apply_weight_scale(state);
    for (size_t i = 0; i < batch.count; i++) {
        if ((batch.first + i) % ROWS_PER_CHECK == 0)
            TRY(progress_check(loss->progress, err));
        update_from_row(state, rows[i], state->errors + i,
                        row_rate * (double)loss->x.rows * state->row_weights[i]);
    }
    return true;
}

static bool in_batches(const GradientDescent *state)
{
    return state->batch_rows < state->loss->x.rows;
}

static bool run_epoch(GradientDescent *state, Rng *rng, Error *err)
{
    size_t rows = state->loss->x.rows;
    if (!in_batches(state)) {
        dense_kernels()->axpy(-state->rate, state->gradient, state->theta,
                              loss_n_params(state->loss));
        return true;
    }
    rng_shuffle(rng, state->order, rows);
    for (size_t i = 0; i < chunks_of(rows, state->batch_rows); i++)
        TRY(update_from_batch(state, rows_chunk(rows, state->batch_rows, i), err));
    apply_weight_scale(state);
    return true;
}

static bool allocate_buffers(GradientDescent *state, Arena *arena, Error *err)
{
    const LogisticLoss *loss = state->loss;
    TRY(ARENA_NEW(arena, state->gradient, loss_n_params(loss), err));
    if (!in_batches(state))
        return true;
    TRY(ARENA_NEW(arena, state->errors, saturating_mul(state->batch_rows, loss->outputs), err));
    TRY(ARENA_NEW(arena, state->labels, state->batch_rows, err));
    TRY(ARENA_NEW(arena, state->row_weights, state->batch_rows, err));
    TRY(ARENA_NEW(arena, state->order, loss->x.rows, err));
    for (size_t row = 0; row < loss->x.rows; row++)
        state->order[row] = (uint32_t)row;
    return true;
}

double descent_bytes(const LogisticLoss *loss, DescentOptions options)
{
    double bytes =
        sums_bytes(gradient_sums_plan(loss)) + (double)loss_n_params(loss) * sizeof(double);
    if (options.batch_rows < loss->x.rows)
        bytes += (double)options.batch_rows * (double)(loss->outputs + 2) * sizeof(double) +
                 (double)loss->x.rows * sizeof(uint32_t);
    return bytes;
}

/* With batches, noise keeps the gradient from ever getting as small as tol. Then it is enough that
 * the loss changed by at most tol, and that the gradient is at most sqrt(tol). */
static bool has_converged(const GradientDescent *state, double change, double tol)
{
    double gradient = largest_magnitude(state->gradient, loss_n_params(state->loss));
    return gradient <= tol || (in_batches(state) && fabs(change) <= tol && gradient <= sqrt(tol));
}

static bool iterate(GradientDescent *state, const ChunkSums *sums, SolverStopping stopping, Rng rng,
                    SolverResult *out, Error *err)
{
    const LogisticLoss *loss = state->loss;
    double first;
    TRY(loss_evaluate(loss, sums, state->theta, &first, state->gradient, err));
    if (!isfinite(first))
        return fail_overflow(err);

    double value = first, last = INFINITY, best = INFINITY;
    size_t epochs = 0, epochs_without_gain = 0, halvings = 0;
    while (!has_converged(state, value - last, stopping.tol)) {
        if (epochs == stopping.max_iter || halvings == MAX_HALVINGS) {
            SolverStatus status = epochs == stopping.max_iter ? STATUS_MAX_ITER : STATUS_STALLED;
            *out = (SolverResult){value > first ? STATUS_DIVERGED : status, epochs};
            return true;
        }
        TRY(progress_step(loss->progress, epochs++, stopping.max_iter, err));
        TRY(run_epoch(state, &rng, err));
        last = value;
        TRY(loss_evaluate(loss, sums, state->theta, &value, state->gradient, err));
        if (!isfinite(value) || !isfinite(largest_magnitude(state->theta, loss_n_params(loss))))
            return fail(err, ERR_INVALID, "learning_rate",
                        "gradient descent diverged until its numbers overflowed; lower "
                        "learning_rate from %g, or leave it out to have a safe one chosen",
                        state->rate);
        epochs_without_gain = value < best ? 0 : epochs_without_gain + 1;
        best = fmin(best, value);
        if (in_batches(state) && epochs_without_gain == PATIENCE) {
            state->rate /= 2;
            halvings++;
            epochs_without_gain = 0;
        }
    }
    *out = (SolverResult){STATUS_CONVERGED, epochs};
    return true;
}

bool descent_solve(const LogisticLoss *loss, SolverStopping stopping, DescentOptions options,
                   double *theta, SolverResult *out, Error *err)
{
    g_auto(Arena) arena = {0};
    GradientDescent state = {.loss = loss,
                             .theta = theta,
                             .rate = options.learning_rate,
                             .batch_rows = options.batch_rows,
                             .weight_scale = 1};
    TRY(allocate_buffers(&state, &arena, err));
    if (isnan(state.rate))
        TRY(safe_rate(loss, &state.rate, err));
    ChunkSums sums = gradient_sums_plan(loss);
    TRY(sums_allocate(&sums, &arena, err));
    return iterate(&state, &sums, stopping, rng_stream(options.seed, 0), out, err);
}
