/* Computes a histogram of each column, with bin edges that make readable axis labels. */
#include "column.h"
#include "fitd/base/pool.h"

#include <float.h>
#include <time.h>

/* Steps of 1, 2 and 5 cut a range into 12 to 30 parts, and rounding its ends adds up to two. */
enum { MAX_STEPS = 30, MAX_BINS = 40 };

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, WEEK = 7 * DAY, MEAN_MONTH = 2629746 };
#define FIRST_MONDAY (4.0 * DAY)

typedef struct {
    size_t bins;
    double edges[MAX_BINS + 1];
    bool one_value_each; /* a bin holds only its left edge */
    size_t counts[MAX_BINS];
    TopLevels top;
} ColumnHistogram;

typedef struct {
    const Column *columns;
    size_t rows;
    ColumnHistogram *histograms;
} HistogramJob;

typedef struct {
    double min, max; /* min is the greater if there are no values */
    bool whole;      /* each value is a multiple of the unit */
} HistogramRange;

static HistogramRange range_of(const double *values, size_t count, double unit)
{
    HistogramRange range = {INFINITY, -INFINITY, true};
    for (const double *value = values; value < values + count; value++) {
        if (isnan(*value))
            continue;
        range.min = MIN(*value, range.min);
        range.max = MAX(*value, range.max);
        range.whole = range.whole && *value == trunc(*value / unit) * unit;
    }
    return range;
}

/* The double nearest to digits × 10^exponent. Arithmetic would give 0.30000000000000004. */
static double decimal(int64_t digits, int exponent)
{
    char text[NUMBER_TEXT_SIZE];
    int length = g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT "e%d", digits, exponent);
    double value;
    return number_parse(text, (size_t)length, &value) ? value : copysign(DBL_MAX, (double)digits);
}

/* Puts the edges at multiples of a step. The step is 1, 2 or 5 times a power of ten, and at least
 * `min_step`. */
static void set_number_edges(double min, double max, double min_step, ColumnHistogram *out)
{
    double size = fmax(-min, max), spacing = size - nextafter(size, 0);
    min_step = fmax(min_step, 4 * spacing); /* so that no two edges round alike */
    min_step = fmax(min_step, isfinite(max - min) ? (max - min) / MAX_STEPS
                                                  : max / MAX_STEPS - min / MAX_STEPS);
    int exponent = (int)floor(log10(min_step));
    int64_t step = 1;
    while (decimal(step, exponent) < min_step)
        step = step == 2 ? 5 : 2 * step;

    int shift = exponent < DBL_MIN_10_EXP ? DBL_DIG + 2 : 0; /* a subnormal step has few digits */
    int64_t edge = step * (int64_t)(min * decimal(1, shift) / decimal(step, exponent + shift));
    while (decimal(edge, exponent) > min)
        edge -= step;
    while (decimal(edge + step, exponent) <= min)
        edge += step;
    out->edges[0] = decimal(edge, exponent);
    while (out->edges[out->bins] < max)
        out->edges[++out->bins] = decimal(edge += step, exponent);
}

static void bin_numbers(HistogramRange range, ColumnHistogram *out)
{
    bool countable = range.whole && fmax(-range.min, range.max) <= 0x1p53;
    out->one_value_each =
        range.min == range.max || (countable && range.max - range.min < MAX_STEPS);
    if (!out->one_value_each) {
        set_number_edges(range.min, range.max, 0, out);
        return;
    }
    out->bins = (size_t)(range.max - range.min) + 1;
    for (size_t b = 0; b < out->bins; b++)
        out->edges[b] = range.min + (double)b;
}

/* Months are counted from January of the year 0. */
static double month_start(int month)
{
    return (double)timegm(&(struct tm){.tm_year = -1900, .tm_mon = month, .tm_mday = 1});
}

static void set_month_edges(HistogramRange range, double min_step, ColumnHistogram *out)
{
    static const int steps[] = {1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000};
    const int *step = steps;
    while ((double)*step * MEAN_MONTH < min_step)
        step++;
    struct tm first;
    gmtime_r(&(time_t){(time_t)floor(range.min)}, &first);
    int month = ((first.tm_year + 1900) * 12 + first.tm_mon) / *step * *step;
    out->edges[0] = month_start(month);
    while (out->edges[out->bins] <= range.max)
        out->edges[++out->bins] = month_start(month += *step);
}

static void set_second_edges(HistogramRange range, double min_step, ColumnHistogram *out)
{
    static const int steps[] = {1,          2,          5,           15,          30,   MINUTE,
                                2 * MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR,
                                6 * HOUR,   12 * HOUR,  DAY,         2 * DAY,     WEEK, 2 * WEEK};
    const int *step = steps;
    while (*step < min_step)
        step++;
    out->edges[0] = FIRST_MONDAY + floor((floor(range.min) - FIRST_MONDAY) / *step) * *step;
    for (; out->edges[out->bins] <= range.max; out->bins++)
        out->edges[out->bins + 1] = out->edges[out->bins] + *step;
}

/* Edges follow the clock and the calendar, so bins of months differ a little in length. */
static void bin_dates(HistogramRange range, ColumnHistogram *out)
{
    double min_step = fmax((range.max - range.min) / MAX_STEPS, range.whole ? DAY : 1);
    if (min_step > 2 * WEEK)
        set_month_edges(range, min_step, out);
    else
        set_second_edges(range, min_step, out);
    out->edges[0] = fmax(out->edges[0], FIRST_SECOND);
    out->edges[out->bins] = fmin(out->edges[out->bins], fmax(range.max, LAST_SECOND));
}

/* The last bin whose left edge is at most the value. */
static size_t bin_of(const ColumnHistogram *histogram, double value)
{
    size_t bin = 0;
    for (size_t left = histogram->bins; left > 1; left -= left / 2)
        bin += histogram->edges[bin + left / 2] <= value ? left / 2 : 0;
    return bin;
}

static void count_values(const Column *column, size_t rows, ColumnHistogram *out)
{
    bool dates = column->type == COLUMN_DATE;
    HistogramRange range = range_of(column->numbers, rows, dates ? DAY : 1);
    if (range.min > range.max)
        return;
    (dates ? bin_dates : bin_numbers)(range, out);
    for (size_t r = 0; r < rows; r++) {
        if (!isnan(column->numbers[r]))
            out->counts[bin_of(out, column->numbers[r])]++;
    }
}

static bool count_lengths(const Column *column, size_t rows, ColumnHistogram *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Dictionary *levels = column->levels;
    uint32_t *counts;
    double *lengths;
    TRY(count_levels(column->codes, rows, levels, &arena, &counts, err));
    TRY(ARENA_NEW(&arena, lengths, levels->count, err));
    for (uint32_t code = 0; code < levels->count; code++)
        lengths[code] =
            counts[code] > 0 ? (double)g_utf8_strlen(dictionary_text(levels, code).bytes, -1) : NAN;
    HistogramRange range = range_of(lengths, levels->count, 1);
    if (range.min > range.max)
        return true;
    set_number_edges(range.min, range.max + 1, 1, out);
    for (uint32_t code = 0; code < levels->count; code++)
        out->counts[bin_of(out, lengths[code])] += counts[code];
    return true;
}

static bool count_column(void *context, size_t c, size_t lane G_GNUC_UNUSED, Error *err)
{
    const HistogramJob *job = context;
    const Column *column = &job->columns[c];
    ColumnHistogram *histogram = &job->histograms[c];
    if (column->type == COLUMN_TEXT)
        return count_lengths(column, job->rows, histogram, err);
    if (!holds_numbers(column->type))
        return column_top_levels(column, job->rows, &histogram->top, err);
    count_values(column, job->rows, histogram);
    return true;
}

static void write_levels(const Column *column, const TopLevels *top, Writer *out)
{
    size_t shown = MIN(top->distinct, TOP_LEVELS), other = top->present;
    write_array(out, "values");
    for (size_t rank = 0; rank < shown; rank++)
        write_text(out, NULL, dictionary_text(column->levels, top->ranked[rank].code));
    write_end(out);
    write_array(out, "counts");
    for (size_t rank = 0; rank < shown; rank++) {
        write_count(out, NULL, top->ranked[rank].count);
        other -= top->ranked[rank].count;
    }
    write_end(out);
    write_count(out, "other", other);
}

static void write_bins(const Column *column, const ColumnHistogram *histogram, Writer *out)
{
    size_t edges = histogram->bins + (histogram->bins > 0 && !histogram->one_value_each);
    if (column->type == COLUMN_TEXT)
        write_string(out, "of", "length");
    write_array(out, histogram->one_value_each ? "values" : "edges");
    for (size_t e = 0; e < edges; e++)
        (column->type == COLUMN_DATE ? write_date : write_number)(out, NULL, histogram->edges[e]);
    write_end(out);
    write_array(out, "counts");
    for (size_t b = 0; b < histogram->bins; b++)
        write_count(out, NULL, histogram->counts[b]);
    write_end(out);
}

bool table_write_histograms(const Table *table, size_t offset, size_t limit, Writer *out,
                            Error *err)
{
    g_auto(Arena) arena = {0};
    size_t first = MIN(offset, table->width), count = MIN(limit, table->width - first);
    HistogramJob job = {.columns = table->columns + first, .rows = table->rows};
    TRY(ARENA_NEW(&arena, job.histograms, count, err));
    TRY(parallel_for(count, count_column, &job, err));

    write_count(out, "total", table->width);
    write_array(out, "histograms");
    for (size_t c = 0; c < count; c++) {
        const Column *column = &job.columns[c];
        write_object(out, NULL);
        write_string(out, "column", column->name);
        if (column->type == COLUMN_CATEGORY || column->type == COLUMN_BASKET)
            write_levels(column, &job.histograms[c].top, out);
        else
            write_bins(column, &job.histograms[c], out);
        write_end(out);
    }
    write_end(out);
    return true;
}
