/* Gradient descent, point -= rate * gradient, on the mean loss of all rows or of shuffled batches.
 * An iteration is one pass over the rows. On all rows the rate is constant. Batches leave noise in
 * proportion to the rate, so there it is halved whenever passes stop improving on the best. */
#include "solvers.h"

#include "fitd/math/logistic.h"
#include "fitd/math/rng.h"

enum { PATIENCE = 5, MAX_HALVINGS = 30, ROWS_PER_CHECK = 64 };

typedef struct {
    const Loss *loss;
    double *point, *gradient;
    double rate;

    size_t batch_rows;
    uint32_t *order;
    double *errors; /* errors[output * batch_rows + place in the batch] */
    double *labels, *shares;

    /* The weights are `shrinkage` times those in `point`, so that the penalty costs a batch one
     * multiplication, however many words there are (Bottou, Stochastic Gradient Descent Tricks,
     * 2012). Descent has the same penalty on every column. */
    double shrinkage;
} Walk;

static double number_at(const Features *x, size_t column, size_t row)
{
    return affine_apply(x->scales[column], x->numbers[column][row]);
}

/* The inverse of a bound on the curvature, which the trace of the Hessian gives. */
static bool safe_rate(const Loss *loss, double *out, Error *err)
{
    const Features *x = &loss->x;
    double trace = loss->has_intercept;
    for (size_t j = 0; j < x->layout->n_numbers; j++) {
        TRY(progress_check(loss->progress, err));
        for (size_t row = 0; row < x->rows; row++)
            trace += loss->shares[loss->classes[row]] * pow(number_at(x, j, row), 2);
    }
    for (size_t row = 0; row < x->rows; row++)
        for (SparseCursor at = sparse_row(x, row); sparse_next(&at);)
            trace += loss->shares[loss->classes[row]] * at.value * at.value;
    if (!isfinite(trace))
        return fail_overflow(err);
    double curvature = trace / (loss->outputs == 1 ? 4 : 2) + loss->penalties[0];
    *out = isnormal(curvature) ? 1 / curvature : 1;
    return true;
}

/* The row's numbers, in scratch space that is free between sweeps. */
static const double *gather_numbers(const Loss *loss, size_t row)
{
    double *numbers = loss->lanes[0].row_numbers;
    for (size_t j = 0; j < loss->x.layout->n_numbers; j++)
        numbers[j] = number_at(&loss->x, j, row);
    return numbers;
}

static void score_row(const Walk *walk, size_t row, double *scores)
{
    const Loss *loss = walk->loss;
    const Layout *layout = loss->x.layout;
    const double *numbers = gather_numbers(loss, row);
    for (size_t k = 0; k < loss->outputs; k++) {
        const double *weights = walk->point + k * layout->width;
        double sum = dense_kernels()->dot(weights, numbers, layout->n_numbers);
        for (SparseCursor at = sparse_row(&loss->x, row); sparse_next(&at);)
            sum += weights[at.column] * at.value;
        scores[k * walk->batch_rows] = walk->shrinkage * sum + walk->point[loss_weights(loss) + k];
    }
}

static void learn_row(const Walk *walk, size_t row, const double *errors, double rate)
{
    const Loss *loss = walk->loss;
    const Layout *layout = loss->x.layout;
    const double *numbers = gather_numbers(loss, row);
    for (size_t k = 0; k < loss->outputs; k++) {
        double *weights = walk->point + k * layout->width;
        double step = -rate * errors[k * walk->batch_rows], unshrunk = step / walk->shrinkage;
        dense_kernels()->axpy(unshrunk, numbers, weights, layout->n_numbers);
        for (SparseCursor at = sparse_row(&loss->x, row); sparse_next(&at);)
            weights[at.column] += unshrunk * at.value;
        if (loss->has_intercept)
            walk->point[loss_weights(loss) + k] += step;
    }
}

static void apply_shrinkage(Walk *walk)
{
    for (size_t i = 0; i < loss_weights(walk->loss); i++)
        walk->point[i] *= walk->shrinkage;
    walk->shrinkage = 1;
}

/* A short last batch takes a shorter step, so that every row counts the same. */
static bool learn_batch(Walk *walk, Rows batch, Error *err)
{
    const Loss *loss = walk->loss;
    const uint32_t *rows = walk->order + batch.first;
    for (size_t i = 0; i < batch.count; i++) {
        if ((batch.first + i) % ROWS_PER_CHECK == 0)
            TRY(progress_check(loss->progress, err));
        score_row(walk, rows[i], walk->errors + i);
        walk->labels[i] = loss->labels[loss->classes[rows[i]]];
        walk->shares[i] = loss->shares[loss->classes[rows[i]]];
    }
    logistic_kernels()->cross_entropy(walk->errors, loss->outputs, walk->batch_rows, walk->labels,
                                      walk->shares, batch.count);

    double row_rate = walk->rate / (double)walk->batch_rows;
    walk->shrinkage *= 1 - row_rate * (double)batch.count * loss->penalties[0];
    if (fabs(walk->shrinkage) < 1e-9)
        apply_shrinkage(walk);
    for (size_t i = 0; i < batch.count; i++) {
        if ((batch.first + i) % ROWS_PER_CHECK == 0)
            TRY(progress_check(loss->progress, err));
        learn_row(walk, rows[i], walk->errors + i,
                  row_rate * (double)loss->x.rows * walk->shares[i]);
    }
    return true;
}

static bool in_batches(const Walk *walk)
{
    return walk->batch_rows < walk->loss->x.rows;
}

static bool take_pass(Walk *walk, Rng *rng, Error *err)
{
    size_t rows = walk->loss->x.rows;
    if (!in_batches(walk)) {
        dense_kernels()->axpy(-walk->rate, walk->gradient, walk->point, loss_size(walk->loss));
        return true;
    }
    rng_shuffle(rng, walk->order, rows);
    for (size_t i = 0; i < chunks_of(rows, walk->batch_rows); i++)
        TRY(learn_batch(walk, rows_chunk(rows, walk->batch_rows, i), err));
    apply_shrinkage(walk);
    return true;
}

static bool walk_allocate(Walk *walk, Arena *arena, Error *err)
{
    const Loss *loss = walk->loss;
    TRY(ARENA_NEW(arena, walk->gradient, loss_size(loss), err));
    if (!in_batches(walk))
        return true;
    TRY(ARENA_NEW(arena, walk->errors, size_times(walk->batch_rows, loss->outputs), err));
    TRY(ARENA_NEW(arena, walk->labels, walk->batch_rows, err));
    TRY(ARENA_NEW(arena, walk->shares, walk->batch_rows, err));
    TRY(ARENA_NEW(arena, walk->order, loss->x.rows, err));
    for (size_t row = 0; row < loss->x.rows; row++)
        walk->order[row] = (uint32_t)row;
    return true;
}

double descent_bytes(const Loss *loss, Descent descent)
{
    double bytes = sums_bytes(gradient_sums_plan(loss)) + (double)loss_size(loss) * sizeof(double);
    if (descent.batch_rows < loss->x.rows)
        bytes += (double)descent.batch_rows * (double)(loss->outputs + 2) * sizeof(double) +
                 (double)loss->x.rows * sizeof(uint32_t);
    return bytes;
}

/* Noise keeps the gradient of batches from ever getting as small as tol. There the loss must have
 * settled within tol, and have a gradient that promises no more than that. */
static bool has_converged(const Walk *walk, double change, double tol)
{
    double gradient = largest_magnitude(walk->gradient, loss_size(walk->loss));
    return gradient <= tol || (in_batches(walk) && fabs(change) <= tol && gradient <= sqrt(tol));
}

static bool iterate(Walk *walk, const Sums *sums, Stopping stopping, Rng rng, Outcome *out,
                    Error *err)
{
    const Loss *loss = walk->loss;
    double first;
    TRY(loss_evaluate(loss, sums, walk->point, &first, walk->gradient, err));
    if (!isfinite(first))
        return fail_overflow(err);

    double value = first, last = INFINITY, best = INFINITY;
    size_t passes = 0, setbacks = 0, halvings = 0;
    while (!has_converged(walk, value - last, stopping.tol)) {
        if (passes == stopping.max_iter || halvings == MAX_HALVINGS) {
            Ending ending = passes == stopping.max_iter ? ENDED_AT_LIMIT : ENDED_STALLED;
            *out = (Outcome){value > first ? ENDED_DIVERGED : ending, passes};
            return true;
        }
        TRY(progress_step(loss->progress, passes++, stopping.max_iter, err));
        TRY(take_pass(walk, &rng, err));
        last = value;
        TRY(loss_evaluate(loss, sums, walk->point, &value, walk->gradient, err));
        if (!isfinite(value) || !isfinite(largest_magnitude(walk->point, loss_size(loss))))
            return fail(err, ERR_INVALID, "learning_rate",
                        "gradient descent diverged until its numbers overflowed; lower "
                        "learning_rate from %g, or leave it out to have a safe one chosen",
                        walk->rate);
        setbacks = value < best ? 0 : setbacks + 1;
        best = fmin(best, value);
        if (in_batches(walk) && setbacks == PATIENCE) {
            walk->rate /= 2;
            halvings++;
            setbacks = 0;
        }
    }
    *out = (Outcome){ENDED_CONVERGED, passes};
    return true;
}

bool descent_solve(const Loss *loss, Stopping stopping, Descent descent, double *point,
                   Outcome *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Walk walk = {.loss = loss,
                 .point = point,
                 .rate = descent.learning_rate,
                 .batch_rows = descent.batch_rows,
                 .shrinkage = 1};
    TRY(walk_allocate(&walk, &arena, err));
    if (isnan(walk.rate))
        TRY(safe_rate(loss, &walk.rate, err));
    Sums sums = gradient_sums_plan(loss);
    TRY(sums_allocate(&sums, &arena, err));
    return iterate(&walk, &sums, stopping, rng_stream(descent.seed, 0), out, err);
}
