/* Missing indicators. Imputing the mean loses the information that a value was missing. So a column
 * gets an indicator feature, unless it has too few missing values to learn from, or another feature
 * already marks them. If there would be many indicators for the number of rows, only those that are
 * related to the target are kept. */
#include "private.h"

#include "model/examples/roles.h"
#include "model/histograms.h"

enum {
    MIN_RELATED_GAPS = 5, /* each limit holds for the cells that are present too */
    MIN_GAPS = 10,
    MIN_ROWS_PER_INDICATOR = 50, /* so useless ones add at most 2% to the squared error */
    MAX_DISAGREEING_ROWS = 2,
};

#define SIGNIFICANT_CHI_SQUARE 9.0 /* three standard errors */

typedef struct {
    const Table *table;
    const TargetValues *answers;
    double *class_rows, *class_gaps;
    const Column **markers; /* categories, and the columns that have an indicator */
    size_t n_markers;
} Selection;

/* n r^2, where r is the correlation of being missing with the target. */
static double target_chi_square(const Column *column, size_t rows, size_t gaps,
                                const double *targets)
{
    Moments target = moments_of(targets, rows);
    if (!number_varies(target))
        return 0;
    double sum = 0;
    for (size_t row = 0; row < rows; row++)
        if (!column_is_present(column, row))
            sum += (targets[row] - target.mean) / target.deviation;
    return sum * sum * (double)rows / ((double)gaps * (double)(rows - gaps));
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
static double class_chi_square(const Selection *selection, const Column *column, size_t gaps)
{
    size_t rows = selection->table->rows, n_classes = selection->answers->n_classes;
    memset(selection->class_gaps, 0, n_classes * sizeof *selection->class_gaps);
    for (size_t row = 0; row < rows; row++)
        selection->class_gaps[selection->answers->labels[row]] += !column_is_present(column, row);
    double best = 0;
    for (size_t k = 0; k < n_classes; k++) {
        double all = selection->class_rows[k], missing = selection->class_gaps[k];
        double gain = binomial_log_likelihood(missing, (double)gaps) +
                      binomial_log_likelihood(all - missing, (double)(rows - gaps)) -
                      binomial_log_likelihood(all, (double)rows);
        best = fmax(best, 2 * gain);
    }
    return best - 2 * log((double)n_classes - 1);
}

static bool are_related(const Selection *selection, const Column *column, size_t gaps)
{
    const TargetValues *answers = selection->answers;
    double chi_square =
        answers->labels ? class_chi_square(selection, column, gaps)
                        : target_chi_square(column, selection->table->rows, gaps, answers->targets);
    return chi_square > SIGNIFICANT_CHI_SQUARE;
}

/* Whether the marker's levels, or its own missing values, show where the column is missing in all
 * but a few rows. Two such features would be collinear, and naive Bayes would count their evidence
 * twice. */
static bool marks_gaps(const Column *marker, const Column *column, size_t rows, size_t tolerance)
{
    /* By level: missing cells, and present ones. */
    uint32_t counts[MAX_UNPOOLED_LEVELS + 1][2] = {0};
    size_t disagreeing = 0;
    /* Missing values often come in one run. A strided order meets both kinds of cell early, so the
     * loop can stop early. */
    StridedOrder order = strided_order_of(
        rows);
    for (size_t visited = 0; visited < rows && disagreeing <= tolerance; visited++) {
        size_t row = strided_order_next(&order);
        uint32_t *count = counts[marker->type == COLUMN_CATEGORY ? slot_of(marker->codes[row])
                                                                 : column_is_present(marker, row)];
        bool present = column_is_present(column, row);
        disagreeing += count[present]++ < count[!present]; /* the smaller side grew */
    }
    return disagreeing <= tolerance;
}

static size_t rarer_side(size_t gaps, size_t rows)
{
    return MIN(gaps, rows - gaps);
}

static bool are_marked(const Selection *selection, const Column *column, size_t gaps)
{
    size_t rows = selection->table->rows;
    size_t tolerance = MIN(rarer_side(gaps, rows) / MIN_GAPS, MAX_DISAGREEING_ROWS);
    for (size_t m = 0; m < selection->n_markers; m++)
        if (marks_gaps(selection->markers[m], column, rows, tolerance))
            return true;
    return false;
}

static bool start_selection(Selection *selection, Arena *arena, Error *err)
{
    const Table *table = selection->table;
    const TargetValues *answers = selection->answers;
    TRY(ARENA_NEW(arena, selection->class_rows, answers->n_classes, err));
    TRY(ARENA_NEW(arena, selection->class_gaps, answers->n_classes, err));
    TRY(ARENA_NEW(arena, selection->markers, table->width, err));
    for (size_t row = 0; answers->labels && row < table->rows; row++)
        selection->class_rows[answers->labels[row]]++;
    for (const Column *column = table->columns; column < table->columns + table->width; column++)
        if (column->type == COLUMN_CATEGORY && column->levels->count <= MAX_UNPOOLED_LEVELS)
            selection->markers[selection->n_markers++] = column;
    return true;
}

bool indicators_choose(const Table *table, const size_t *gaps, const EncoderOptions *options,
                       bool *chosen, Error *err)
{
    g_auto(Arena) arena = {0};
    Selection selection = {.table = table, .answers = &options->answers};
    TRY(start_selection(&selection, &arena, err));
    size_t numerous = 0;
    for (size_t c = 0; c < table->width; c++)
        numerous += rarer_side(gaps[c], table->rows) >= MIN_GAPS;

    /* Being missing may matter only given the other columns, which the test above cannot detect. A
     * model that takes a matrix weighs the columns together, so it gets every indicator if there
     * are enough rows. */
    bool takes_all =
        options->input == INPUT_MATRIX && numerous * MIN_ROWS_PER_INDICATOR <= table->rows;

    for (size_t c = 0; c < table->width; c++) {
        const Column *column = &table->columns[c];
        size_t rarer = rarer_side(gaps[c], table->rows);
        bool wanted = (takes_all && rarer >= MIN_GAPS) ||
                      (rarer >= MIN_RELATED_GAPS && are_related(&selection, column, gaps[c]));
        chosen[c] = wanted && !are_marked(&selection, column, gaps[c]);
        if (chosen[c])
            selection.markers[selection.n_markers++] = column;
    }
    return true;
}

bool indicator_encode(const EncoderPart *part, const Column *source, size_t rows, Arena *scratch,
                      const uint32_t **out, Error *err)
{
    uint32_t *codes, present = part->kind == PART_PRESENCE ? 1 : NO_CODE;
    TRY(ARENA_NEW(scratch, codes, rows, err));
    for (size_t row = 0; row < rows; row++)
        codes[row] = column_is_present(source, row) ? present : 0;
    *out = codes;
    return true;
}
