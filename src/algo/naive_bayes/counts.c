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
} Tally;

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
    size_t widest = 2;
    for (size_t c = 0; c < layout->n_categories; c++)
        widest = MAX(widest, layout_levels(layout, c));
    size_t rows = number_log_rows(&problem->shape) + layout->width - layout->n_numbers +
                  parallel_lanes() * (widest + 1);
    return size_times(rows, problem->shape.classes.count * sizeof(double));
}

/* Turns the counts of one distribution into log probabilities. Only `live` of its outcomes can
 * occur. A class that has no counts and no smoothing finds them equally likely. */
static bool smooth(const Tally *tally, double *table, size_t outcomes, size_t live, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t classes = tally->classes;
    double alpha = tally->params->alpha, *log_totals;
    TRY(ARENA_NEW(&arena, log_totals, classes, err));
    for (size_t i = 0; i < outcomes; i++)
        for (size_t k = 0; k < classes; k++)
            log_totals[k] += table[i * classes + k];
    for (size_t k = 0; k < classes; k++) {
        double total = log_totals[k] + alpha * (double)live;
        log_totals[k] = total > 0 ? log(total) : LOG_NEVER + log((double)live);
    }

    double log_unseen = alpha > 0 ? log(alpha) : LOG_NEVER;
    for (size_t i = 0; i < outcomes; i++, table += classes) {
        if (i % OUTCOMES_PER_CHECK == 0)
            TRY(progress_check(tally->progress, err));
        for (size_t k = 0; k < classes; k++)
            table[k] = fmin((table[k] > 0 ? log(table[k] + alpha) : log_unseen) - log_totals[k], 0);
    }
    return true;
}

/* Adds some rows of a number or category column to its counts. */
typedef void (*Counter)(const Tally *tally, size_t column, Rows rows, double *counts);

static void count_amounts(const Tally *tally, size_t j, Rows rows, double *counts)
{
    const double *values = tally->problem->x.numbers[j];
    const uint32_t *labels = tally->problem->classes;
    for (size_t r = rows.first; r < rows.first + rows.count; r++)
        if (!isnan(values[r]))
            counts[labels[r]] += values[r];
}

static void count_answers(const Tally *tally, size_t j, Rows rows, double *counts)
{
    const double *values = tally->problem->x.numbers[j], threshold = tally->params->binarize;
    const uint32_t *labels = tally->problem->classes;
    for (size_t r = rows.first; r < rows.first + rows.count; r++)
        if (!isnan(values[r]))
            counts[(values[r] > threshold) * tally->classes + labels[r]]++;
}

static void count_levels(const Tally *tally, size_t c, Rows rows, double *counts)
{
    const uint32_t *codes = tally->problem->x.codes[c], *labels = tally->problem->classes;
    for (size_t r = rows.first; r < rows.first + rows.count; r++)
        if (codes[r] != NO_CODE)
            counts[codes[r] * tally->classes + labels[r]]++;
}

/* Counts apart from the table, where neighbouring columns would fight over cache lines. */
static bool count_column(const Tally *tally, Counter counter, size_t column, double *table,
                         size_t outcomes, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t rows = tally->problem->x.rows;
    double *counts;
    TRY(ARENA_NEW(&arena, counts, outcomes * tally->classes, err));
    for (size_t chunk = 0; chunk < chunks_of(rows, ROWS_PER_CHECK); chunk++) {
        TRY(progress_check(tally->progress, err));
        counter(tally, column, rows_chunk(rows, ROWS_PER_CHECK, chunk), counts);
    }
    memcpy(table, counts, outcomes * tally->classes * sizeof *counts);
    return true;
}

static bool fit_multinomial_number(void *context, size_t j, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Tally *tally = context;
    return !is_count(tally->problem->shape.layout, j) ||
           count_column(tally, count_amounts, j, tally->numbers + j * tally->classes, 1, err);
}

static bool fit_multinomial_numbers(Tally *tally, Error *err)
{
    const Layout *layout = tally->problem->shape.layout;
    size_t live = 0;
    for (size_t j = 0; j < layout->n_numbers; j++)
        live += is_count(layout, j);
    if (live == 1)
        warn(tally->problem->warnings, "single_count",
             "distribution=multinomial compares number columns with each other, so a single one "
             "has no effect; train with distribution=gaussian to use it");
    return live == 0 || (parallel_for(layout->n_numbers, fit_multinomial_number, tally, err) &&
                         smooth(tally, tally->numbers, layout->n_numbers, live, err));
}

static bool fit_bernoulli_number(void *context, size_t j, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Tally *tally = context;
    double *table = tally->numbers + 2 * j * tally->classes;
    return count_column(tally, count_answers, j, table, 2, err) && smooth(tally, table, 2, 2, err);
}

static double *outcome_table(const Tally *tally, size_t column)
{
    return tally->outcomes + (column - tally->problem->shape.layout->n_numbers) * tally->classes;
}

static bool fit_category(void *context, size_t c, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Tally *tally = context;
    const Layout *layout = tally->problem->shape.layout;
    double *table = outcome_table(tally, layout->level_starts[c]);
    size_t levels = layout_levels(layout, c);
    return count_column(tally, count_levels, c, table, levels, err) &&
           smooth(tally, table, levels, levels, err);
}

static bool fit_words(const Tally *tally, Error *err)
{
    const Problem *problem = tally->problem;
    const Layout *layout = problem->shape.layout;
    const Sparse *words = &problem->x.words;
    double *table = outcome_table(tally, layout_first_word(layout));
    for (size_t r = 0; r < problem->x.rows; r++) {
        if (r % ROWS_PER_CHECK == 0)
            TRY(progress_step(tally->progress, r, problem->x.rows, err));
        double *counts = table + problem->classes[r];
        for (uint64_t e = words->starts[r]; e < words->starts[r + 1]; e++)
            counts[words->columns[e] * tally->classes] += words->values[e];
    }
    for (size_t first = layout_first_word(layout), count; first < layout->width; first += count) {
        count = words_of_text(layout, first);
        TRY(smooth(tally, outcome_table(tally, first), count, count, err));
    }
    return true;
}

bool counts_fit(const Problem *problem, Progress progress, Bundle *arrays, Error *err)
{
    const Layout *layout = problem->shape.layout;
    Tally tally = {.problem = problem,
                   .params = problem->shape.params,
                   .classes = problem->shape.classes.count,
                   .progress = progress};
    TRY(BUNDLE_ADD(arrays, "number.log_likelihoods", tally.numbers,
                   number_log_rows(&problem->shape) * tally.classes, err));
    TRY(BUNDLE_ADD(arrays, "outcome.log_likelihoods", tally.outcomes,
                   (layout->width - layout->n_numbers) * tally.classes, err));
    if (tally.params->distribution == NUMBERS_MULTINOMIAL)
        TRY(fit_multinomial_numbers(&tally, err));
    if (tally.params->distribution == NUMBERS_BERNOULLI)
        TRY(parallel_for(layout->n_numbers, fit_bernoulli_number, &tally, err));
    TRY(parallel_for(layout->n_categories, fit_category, &tally, err));
    return layout->n_words == 0 || fit_words(&tally, err);
}
