/* Missing indicators. Imputing the mean loses the information that a value was missing. So a column
 * gets an indicator feature, unless it has too few missing values to learn from, or another feature
 * already marks them. If there would be many indicators for the number of rows, only those that are
 * related to the target are kept. Every count of rows here is by row_copies. */
#include "private.h"

#include "model/examples/roles.h"
#include "model/histograms.h"

enum {
    MIN_RELATED_MISSING = 5, /* each limit holds for the cells that are present too */
    MIN_MISSING = 10,
    MIN_ROWS_PER_INDICATOR = 50, /* so useless ones add at most 2% to the squared error */
    MAX_DISAGREEING_ROWS = 2,
};

#define SIGNIFICANT_CHI_SQUARE 9.0 /* three standard errors */

typedef struct {
    const Table *table;
    const TargetValues *y;
    const double *copies; /* of each row; NULL if all are 1 */
    size_t rows;          /* the sum of the copies */
    double *class_rows, *class_missing;
    const Column **markers; /* categories, and the columns that have an indicator */
    size_t n_markers;
} IndicatorSearch;

/* n r^2, where r is the correlation of being missing with the target. */
static double target_chi_square(const IndicatorSearch *search, const Column *column, size_t missing)
{
    const double *targets = search->y->targets;
    size_t rows = search->rows;
    Moments target = weighted_moments(targets, search->copies, search->table->rows);
    if (!number_varies(target))
        return 0;
    double sum = 0;
    for (size_t row = 0; row < search->table->rows; row++)
        if (!column_is_present(column, row))
            sum += weight_or_one(search->copies, row) *
                   ((targets[row] - target.mean) / target.deviation);
    return sum * sum * (double)rows / ((double)missing * (double)(rows - missing));
}

static double x_log_x(double x)
{
    return x > 0 ? x * log(x) : 0;
}

/* Of n trials with k successes, at the rate k / n. */
static double binomial_log_likelihood(double k, double n)
{
    return x_log_x(k) + x_log_x(n - k) - x_log_x(n);
}

/* The G statistic of the class that being missing best separates from the rest, with a correction
 * for choosing among many classes. */
static double class_chi_square(const IndicatorSearch *search, const Column *column, size_t missing)
{
    size_t rows = search->rows, n_classes = search->y->n_classes;
    memset(search->class_missing, 0, n_classes * sizeof *search->class_missing);
    for (size_t row = 0; row < search->table->rows; row++)
        search->class_missing[search->y->labels[row]] +=
            column_is_present(column, row) ? 0 : weight_or_one(search->copies, row);
    double best = 0;
    for (size_t k = 0; k < n_classes; k++) {
        double all = search->class_rows[k], class_missing = search->class_missing[k];
        double gain = binomial_log_likelihood(class_missing, (double)missing) +
                      binomial_log_likelihood(all - class_missing, (double)(rows - missing)) -
                      binomial_log_likelihood(all, (double)rows);
        best = fmax(best, 2 * gain);
    }
    return best - 2 * log((double)n_classes - 1);
}

static bool are_related(const IndicatorSearch *search, const Column *column, size_t missing)
{
    const TargetValues *y = search->y;
    double chi_square = y->labels ? class_chi_square(search, column, missing)
                                  : target_chi_square(search, column, missing);
    return chi_square > SIGNIFICANT_CHI_SQUARE;
}

/* Whether the marker's levels, or its own missing values, show where the column is missing in all
 * but a few rows. Two such features would be collinear, and naive Bayes would count their evidence
 * twice. */
static bool marks_missing(const IndicatorSearch *search, const Column *marker, const Column *column,
                          size_t tolerance)
{
    /* By level: missing cells, and present ones. */
    size_t counts[MAX_UNPOOLED_LEVELS + 1][2] = {0};
    size_t rows = search->table->rows, disagreeing = 0;
    /* Missing values often come in one run. A strided order meets both kinds of cell early, so the
     * loop can stop early. */
    StridedOrder order = strided_order_of(rows);
    for (size_t visited = 0; visited < rows && disagreeing <= tolerance; visited++) {
        size_t row = strided_order_next(&order);
        size_t *count = counts[marker->type == COLUMN_CATEGORY ? slot_of(marker->codes[row])
                                                               : column_is_present(marker, row)];
        disagreeing -= MIN(count[0], count[1]);
        count[column_is_present(column, row)] += row_copies(search->copies, row);
        disagreeing += MIN(count[0], count[1]);
    }
    return disagreeing <= tolerance;
}

static size_t rarer_side(size_t missing, size_t rows)
{
    return MIN(missing, rows - missing);
}

static bool are_marked(const IndicatorSearch *search, const Column *column, size_t missing)
{
    size_t tolerance = MIN(rarer_side(missing, search->rows) / MIN_MISSING, MAX_DISAGREEING_ROWS);
    for (size_t m = 0; m < search->n_markers; m++)
        if (marks_missing(search, search->markers[m], column, tolerance))
            return true;
    return false;
}

static bool start_search(IndicatorSearch *search, Arena *arena, Error *err)
{
    const Table *table = search->table;
    const TargetValues *y = search->y;
    TRY(ARENA_NEW(arena, search->class_rows, y->n_classes, err));
    TRY(ARENA_NEW(arena, search->class_missing, y->n_classes, err));
    TRY(ARENA_NEW(arena, search->markers, table->width, err));
    for (size_t row = 0; y->labels && row < table->rows; row++)
        search->class_rows[y->labels[row]] += weight_or_one(search->copies, row);
    for (const Column *column = table->columns; column < table->columns + table->width; column++)
        if (column->type == COLUMN_CATEGORY && column->levels->count <= MAX_UNPOOLED_LEVELS)
            search->markers[search->n_markers++] = column;
    return true;
}

/* Sets the search's copies and rows, and counts each column's missing cells again by copies. */
static bool count_copies(IndicatorSearch *search, const double *weights, Arena *arena,
                         const size_t **missing, Error *err)
{
    const Table *table = search->table;
    double *copies;
    size_t *counts;
    TRY(ARENA_NEW(arena, copies, table->rows, err) && ARENA_NEW(arena, counts, table->width, err));
    search->rows = 0;
    for (size_t row = 0; row < table->rows; row++) {
        copies[row] = row_copies(weights, row);
        search->rows += row_copies(weights, row);
    }
    for (size_t c = 0; c < table->width; c++)
        for (size_t row = 0; (*missing)[c] > 0 && row < table->rows; row++)
            counts[c] += column_is_present(&table->columns[c], row) ? 0 : (size_t)copies[row];
    search->copies = copies;
    *missing = counts;
    return true;
}

bool indicators_choose(const Table *table, const size_t *missing, const EncoderOptions *options,
                       bool *chosen, Error *err)
{
    g_auto(Arena) arena = {0};
    IndicatorSearch search = {.table = table, .y = &options->y, .rows = table->rows};
    if (options->weights)
        TRY(count_copies(&search, options->weights, &arena, &missing, err));
    TRY(start_search(&search, &arena, err));
    size_t n_eligible = 0;
    for (size_t c = 0; c < table->width; c++)
        n_eligible += rarer_side(missing[c], search.rows) >= MIN_MISSING;

    /* Being missing may matter only given the other columns, which the test above cannot detect. A
     * model that takes a matrix weighs the columns together, so it gets every indicator if there
     * are enough rows. */
    bool takes_all =
        options->input != INPUT_COLUMNS && n_eligible * MIN_ROWS_PER_INDICATOR <= search.rows;

    for (size_t c = 0; c < table->width; c++) {
        const Column *column = &table->columns[c];
        size_t rarer = rarer_side(missing[c], search.rows);
        bool wanted = (takes_all && rarer >= MIN_MISSING) ||
                      (rarer >= MIN_RELATED_MISSING && are_related(&search, column, missing[c]));
        chosen[c] = wanted && !are_marked(&search, column, missing[c]);
        if (chosen[c])
            search.markers[search.n_markers++] = column;
    }
    return true;
}

bool indicator_encode(const EncoderPart *part, const Column *source, size_t rows, Arena *scratch,
                      const uint32_t **out, Error *err)
{
    uint32_t *codes, present = part->kind == PART_MISSING_OR_PRESENT ? 1 : NO_CODE;
    TRY(ARENA_NEW(scratch, codes, rows, err));
    for (size_t row = 0; row < rows; row++)
        codes[row] = column_is_present(source, row) ? present : 0;
    *out = codes;
    return true;
}
