/* The distributions that are learnt by counting, all with Laplace's smoothing:
 *
 *     P(outcome | class) = (count + alpha) / (total of the class + alpha * outcomes)
 *
 * The outcomes are the levels of a category, the words of a text column, the no and yes of a
 * Bernoulli number, or all the multinomial numbers together (McCallum and Nigam, 1998). */
#include "model.h"

#include "fitd/base/pool.h"

enum { ROWS_PER_CHECK = 1 << 14, OUTCOMES_PER_CHECK = 1 << 10 };

/* Far beyond any count, and small enough that the totals stay finite. */
static const double MAX_COUNT = 1e100;

typedef struct {
    const Problem *problem;
    const BayesParams *params;
    size_t classes;
    Progress progress;
    double *numbers, *outcomes; /* as in Bayes: counts at first, then log probabilities */
} CountJob;

bool counts_check(const Problem *problem, Error *err)
{
    const Layout *layout = problem->shape.layout;
    const BayesParams *params = problem->shape.params;
    for (size_t j = 0; params->distribution == NUMBERS_MULTINOMIAL && j < layout->n_numbers; j++) {
        const char *name = layout->names.items[j];
        if (layout->moments[j].min < 0 && is_count(layout, j))
            return fail_negative(err, name, layout->moments[j].min);
        if (layout->moments[j].max > MAX_COUNT)
            return fail_at(err, ERR_INVALID, 0, name,
                           "column \"%.*s\" has the value %g, too large for a count; rescale it, "
                           "or train with distribution=gaussian",
                           TEXT_EXCERPT(text_of(name)), layout->moments[j].max);
    }
    return true;
}

size_t counts_bytes(const Problem *problem)
{
    const Layout *layout = problem->shape.layout;
    size_t max_levels = 2;
    for (size_t c = 0; c < layout->n_categories; c++)
        max_levels = MAX(max_levels, layout_levels(layout, c));
    size_t rows = number_log_rows(&problem->shape) + layout->width - layout->n_numbers +
                  parallel_lanes() * (max_levels + 1);
    return saturating_mul(rows, problem->shape.classes.count * sizeof(double));
}

/* Turns the counts of one distribution into smoothed log probabilities. Only `n_possible` of its
 * outcomes can occur. For a class with no counts and no smoothing, they are equally likely. */
static bool smooth(const CountJob *job, double *table, size_t outcomes, size_t n_possible,
                   Error *err)
{
    g_auto(Arena) arena = {0};
    size_t classes = job->classes;
    double alpha = job->params->alpha, *log_totals;
    TRY(ARENA_NEW(&arena, log_totals, classes, err));
    for (size_t i = 0; i < outcomes; i++)
        for (size_t k = 0; k < classes; k++)
            log_totals[k] += table[i * classes + k];
    for (size_t k = 0; k < classes; k++) {
        double total = log_totals[k] + alpha * (double)n_possible;
        log_totals[k] = total > 0 ? log(total) : LOG_ZERO + log((double)n_possible);
    }

    double log_unseen = alpha > 0 ? log(alpha) : LOG_ZERO;
    for (size_t i = 0; i < outcomes; i++, table += classes) {
        if (i % OUTCOMES_PER_CHECK == 0)
            TRY(progress_check(job->progress, err));
        for (size_t k = 0; k < classes; k++)
            table[k] = fmin((table[k] > 0 ? log(table[k] + alpha) : log_unseen) - log_totals[k], 0);
    }
    return true;
}

/* Adds some rows of a number or category column to its counts. */
typedef void (*CountFunction)(const CountJob *job, size_t column, Rows rows, double *counts);

static void count_multinomial(const CountJob *job, size_t j, Rows rows, double *counts)
{
    const double *values = job->problem->x.numbers[j];
    const uint32_t *labels = job->problem->classes;
    for (size_t r = rows.first; r < rows.first + rows.count; r++)
        if (!isnan(values[r]))
            counts[labels[r]] += row_weight(job->problem, r) * values[r];
}

static void count_bernoulli(const CountJob *job, size_t j, Rows rows, double *counts)
{
    const double *values = job->problem->x.numbers[j], threshold = job->params->binarize;
    const uint32_t *labels = job->problem->classes;
    for (size_t r = rows.first; r < rows.first + rows.count; r++)
        if (!isnan(values[r]))
            counts[(values[r] > threshold) * job->classes + labels[r]] +=
                row_weight(job->problem, r);
}

static void count_levels(const CountJob *job, size_t c, Rows rows, double *counts)
{
    const uint32_t *codes = job->problem->x.codes[c], *labels = job->problem->classes;
    for (size_t r = rows.first; r < rows.first + rows.count; r++)
        if (codes[r] != NO_CODE)
            counts[codes[r] * job->classes + labels[r]] += row_weight(job->problem, r);
}

/* Counts into a private array and then copies it, because neighbouring columns in the table
 * would share cache lines between threads. */
static bool count_column(const CountJob *job, CountFunction count_rows, size_t column,
                         double *table, size_t outcomes, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t rows = job->problem->x.rows;
    double *counts;
    TRY(ARENA_NEW(&arena, counts, outcomes * job->classes, err));
    for (size_t chunk = 0; chunk < chunks_of(rows, ROWS_PER_CHECK); chunk++) {
        TRY(progress_check(job->progress, err));
        count_rows(job, column, rows_chunk(rows, ROWS_PER_CHECK, chunk), counts);
    }
    memcpy(table, counts, outcomes * job->classes * sizeof *counts);
    return true;
}

static bool fit_multinomial_number(void *context, size_t j, size_t lane G_GNUC_UNUSED, Error *err)
{
    const CountJob *job = context;
    return !is_count(job->problem->shape.layout, j) ||
           count_column(job, count_multinomial, j, job->numbers + j * job->classes, 1, err);
}

static bool fit_multinomial_numbers(CountJob *job, Error *err)
{
    const Layout *layout = job->problem->shape.layout;
    size_t n_possible = 0;
    for (size_t j = 0; j < layout->n_numbers; j++)
        n_possible += is_count(layout, j);
    if (n_possible == 1)
        warn(job->problem->warnings, "single_count",
             "distribution=multinomial compares number columns with each other, so a single one "
             "has no effect; train with distribution=gaussian to use it");
    return n_possible == 0 || (parallel_for(layout->n_numbers, fit_multinomial_number, job, err) &&
                               smooth(job, job->numbers, layout->n_numbers, n_possible, err));
}

static bool fit_bernoulli_number(void *context, size_t j, size_t lane G_GNUC_UNUSED, Error *err)
{
    const CountJob *job = context;
    double *table = job->numbers + 2 * j * job->classes;
    return count_column(job, count_bernoulli, j, table, 2, err) && smooth(job, table, 2, 2, err);
}

static double *outcome_table(const CountJob *job, size_t column)
{
    return job->outcomes + (column - job->problem->shape.layout->n_numbers) * job->classes;
}

static bool fit_category(void *context, size_t c, size_t lane G_GNUC_UNUSED, Error *err)
{
    const CountJob *job = context;
    const Layout *layout = job->problem->shape.layout;
    double *table = outcome_table(job, layout->level_starts[c]);
    size_t levels = layout_levels(layout, c);
    return count_column(job, count_levels, c, table, levels, err) &&
           smooth(job, table, levels, levels, err);
}

static bool fit_words(const CountJob *job, Error *err)
{
    const Problem *problem = job->problem;
    const Layout *layout = problem->shape.layout;
    const Sparse *words = &problem->x.words;
    double *table = outcome_table(job, layout_first_word(layout));
    for (size_t r = 0; r < problem->x.rows; r++) {
        if (r % ROWS_PER_CHECK == 0)
            TRY(progress_step(job->progress, r, problem->x.rows, err));
        double *counts = table + problem->classes[r];
        for (uint64_t e = words->starts[r]; e < words->starts[r + 1]; e++)
            counts[words->columns[e] * job->classes] += row_weight(problem, r) * words->values[e];
    }
    for (size_t first = layout_first_word(layout), count; first < layout->width; first += count) {
        count = vocabulary_size(layout, first);
        TRY(smooth(job, outcome_table(job, first), count, count, err));
    }
    return true;
}

bool counts_fit(const Problem *problem, Progress progress, Bundle *arrays, Error *err)
{
    const Layout *layout = problem->shape.layout;
    CountJob job = {.problem = problem,
                    .params = problem->shape.params,
                    .classes = problem->shape.classes.count,
                    .progress = progress};
    TRY(BUNDLE_ADD(arrays, "number.log_likelihoods", job.numbers,
                   number_log_rows(&problem->shape) * job.classes, err));
    TRY(BUNDLE_ADD(arrays, "outcome.log_likelihoods", job.outcomes,
                   (layout->width - layout->n_numbers) * job.classes, err));
    if (job.params->distribution == NUMBERS_MULTINOMIAL)
        TRY(fit_multinomial_numbers(&job, err));
    if (job.params->distribution == NUMBERS_BERNOULLI)
        TRY(parallel_for(layout->n_numbers, fit_bernoulli_number, &job, err));
    TRY(parallel_for(layout->n_categories, fit_category, &job, err));
    return layout->n_words == 0 || fit_words(&job, err);
}
