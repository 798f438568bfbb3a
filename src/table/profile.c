/* Computes the summary statistics of each column, for a data set's profile. */
#include "column.h"
#include "fitd/base/pool.h"

#include <float.h>

enum { DISTINCT_CAP = 10000 };

typedef struct {
    size_t missing, distinct;
    double min, max, mean, deviation;
    TopLevels top;
} ColumnStats;

typedef struct {
    const Table *table;
    ColumnStats *column_stats;
} ProfileJob;

/* A value and its squared deviation, so that one vector instruction adds both. */
typedef double MomentPair __attribute__((vector_size(2 * sizeof(double))));
enum { VALUES, SQUARES };

/* Compensated sums. `lost` holds the rounding errors (Knuth's TwoSum), which doubles the
 * precision. */
typedef struct {
    MomentPair rounded, lost;
} CompensatedSums;

static void sums_add(CompensatedSums *sums, MomentPair terms)
{
    MomentPair rounded = sums->rounded + terms, taken = rounded - sums->rounded;
    sums->lost += (sums->rounded - (rounded - taken)) + (terms - taken);
    sums->rounded = rounded;
}

static double sum_divided_by(CompensatedSums sums, int which, double divisor)
{
    double quotient = sums.rounded[which] / divisor;
    return quotient + (fma(-quotient, divisor, sums.rounded[which]) + sums.lost[which]) / divisor;
}

/* The corrected two-pass algorithm (Chan, Golub and LeVeque, 1983), on values scaled by a power of
 * two so that no square overflows. The deviation is the sample's. */
static void summarise_numbers(const double *numbers, size_t rows, ColumnStats *out)
{
    double min = INFINITY, max = -INFINITY, centre = 0, weight = 0.5 / (double)rows;
    size_t present = 0;
    for (size_t r = 0; r < rows; r++) {
        double value = numbers[r];
        if (isnan(value))
            continue;
        present++;
        min = MIN(value, min);
        max = MAX(value, max);
        centre += value * weight;
    }
    *out = (ColumnStats){rows - present, 0, min, max, NAN, NAN, {0}};
    if (present == 0)
        return;
    double n = (double)present, scale = ldexp(1, -ilogb(MAX(MAX(-min, max), DBL_MIN)));
    centre = CLAMP(centre / (weight * n), min, max) * scale;
    CompensatedSums sums = {0};
    double offsets = 0;
    for (size_t r = 0; r < rows; r++) {
        double value = numbers[r] * scale, offset = value - centre;
        if (isnan(value))
            continue;
        sums_add(&sums, (MomentPair){value, offset * offset});
        offsets += offset;
    }
    out->mean = sum_divided_by(sums, VALUES, n) / scale;
    sums_add(&sums, (MomentPair){0, -offsets * offsets / n});
    if (present > 1)
        out->deviation =
            min == max ? 0 : sqrt(fmax(sum_divided_by(sums, SQUARES, n - 1), 0)) / scale;
}

static bool summarise(void *context, size_t c, size_t lane G_GNUC_UNUSED, Error *err)
{
    const ProfileJob *job = context;
    const Column *column = &job->table->columns[c];
    ColumnStats *stats = &job->column_stats[c];
    size_t rows = job->table->rows;
    if (holds_numbers(column->type)) {
        summarise_numbers(column->numbers, rows, stats);
        return column_distinct(column, rows, DISTINCT_CAP, &stats->distinct, err);
    }
    TRY(column_top_levels(column, rows, &stats->top, err));
    stats->missing = column_code_count(column, rows) - stats->top.present;
    stats->distinct = stats->top.distinct;
    return true;
}

static void write_top(Writer *out, const Column *column, const ColumnStats *stats)
{
    write_array(out, "top");
    for (size_t rank = 0; rank < MIN(stats->distinct, TOP_LEVELS); rank++) {
        write_object(out, NULL);
        write_text(out, "value", dictionary_text(column->levels, stats->top.ranked[rank].code));
        write_count(out, "count", stats->top.ranked[rank].count);
        write_end(out);
    }
    write_end(out);
}

static void write_summary(Writer *out, const Column *column, const ColumnStats *stats)
{
    write_object(out, NULL);
    write_string(out, "name", column->name);
    write_string(out, "type", column_type_names[column->type]);
    write_count(out, "missing", stats->missing);
    write_count(out, "distinct", stats->distinct);
    if (holds_numbers(column->type) && stats->distinct == DISTINCT_CAP)
        write_bool(out, "distinct_capped", true);
    if (column->type == COLUMN_NUMBER) {
        write_number(out, "min", stats->min);
        write_number(out, "max", stats->max);
        write_number(out, "mean", stats->mean);
        write_number(out, "std", stats->deviation);
    } else if (column->type == COLUMN_DATE) {
        write_date(out, "min", stats->min);
        write_date(out, "max", stats->max);
    } else if (column->type != COLUMN_TEXT) {
        write_top(out, column, stats);
    }
    write_end(out);
}

bool table_write_profile(const Table *table, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    ProfileJob job = {.table = table};
    TRY(ARENA_NEW(&arena, job.column_stats, table->width, err));
    TRY(parallel_for(table->width, summarise, &job, err));
    write_count(out, "rows", table->rows);
    write_array(out, "columns");
    for (size_t c = 0; c < table->width; c++)
        write_summary(out, &table->columns[c], &job.column_stats[c]);
    write_end(out);
    return true;
}
