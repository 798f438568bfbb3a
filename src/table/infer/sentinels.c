/* Many files write a missing number as -999, 9999 or -1. Such a sentinel is told from a value by
 * its spelling together with its distance from all the others. Only the user can be sure, so it is
 * named in a warning. */
#include "fitd/math/dense.h"
#include "table/read/remedies.h"
#include "typing.h"

enum {
    BLOCK_ROWS = 2048, /* most blocks lie within the range so far, which vectors can show */
    MAX_CANDIDATES = 8,
    MIN_LARGE_SENTINEL = 77,
    MIN_OTHERS = 3,
    MIN_REPEATS = 3,     /* the end of a long tail is seldom reached so often */
    MIN_SCALE_STEPS = 6, /* with fewer values than this, -1 may be one more step of a rating */
};

/* Such as 99, -999, 9998, -8888, 999.9, -200, -1 and the ends of the integer types. */
static bool is_spelt_as_sentinel(double value)
{
    double size = fabs(value);
    if (size < MIN_LARGE_SENTINEL || size > 1e15)
        return value == -1 || value == -9;
    int64_t whole = (int64_t)size, power = 100;
    while (power <= whole)
        power *= 10;
    int64_t nines = power - 1, ones = nines / 9;
    if (size > (double)whole)
        return (whole == nines && (size == (double)nines + 0.9 || size == (double)nines + 0.99)) ||
               value == -999.25; /* well logs */
    return whole >= nines - 2 || whole == 8 * ones || whole == 7 * ones ||
           (value <= -100 && whole % (power / 10) == 0) || value == INT16_MIN ||
           value == INT16_MAX || value == UINT16_MAX || value == INT32_MIN || value == INT32_MAX ||
           value == UINT32_MAX;
}

/* A column's range, leaving out the extreme values that look like sentinels. */
typedef struct {
    double low, high;
    double candidates[MAX_CANDIDATES];
    size_t count;
    size_t earlier_cells; /* in the range, but not among these rows */
} TrimmedRange;

static void extend(TrimmedRange *trimmed, double value)
{
    for (size_t i = 0; i < trimmed->count; i++) {
        if (trimmed->candidates[i] == value)
            return;
    }
    if (trimmed->count < MAX_CANDIDATES && is_spelt_as_sentinel(value)) {
        trimmed->candidates[trimmed->count++] = value;
    } else {
        trimmed->low = MIN(trimmed->low, value);
        trimmed->high = MAX(trimmed->high, value);
    }
}

static TrimmedRange trimmed_range_of(const double *numbers, size_t rows, EarlierNumbers earlier)
{
    TrimmedRange trimmed = {.low = earlier.count > 0 ? earlier.min : INFINITY,
                            .high = earlier.count > 0 ? earlier.max : -INFINITY,
                            .earlier_cells = earlier.count};
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        size_t end = MIN(first + BLOCK_ROWS, rows);
        PivotSums block = dense_kernels()->pivot_sums(numbers + first, end - first, 0);
        if (block.min >= trimmed.low && block.max <= trimmed.high)
            continue;
        for (size_t r = first; r < end; r++)
            if (G_UNLIKELY(numbers[r] < trimmed.low || numbers[r] > trimmed.high))
                extend(&trimmed, numbers[r]);
    }
    return trimmed;
}

bool may_have_sentinels(const double *numbers, size_t rows)
{
    return trimmed_range_of(numbers, rows, (EarlierNumbers){0}).count > 0;
}

/* How many cells hold a candidate sentinel, and how many lie within the range. */
typedef struct {
    size_t repeats, others;
    size_t prices; /* of the others, those that end in a nine, as 49 and 19.99 do */
} SentinelCounts;

static SentinelCounts count_cells(const double *numbers, size_t rows, const TrimmedRange *trimmed,
                                  double candidate)
{
    SentinelCounts counts = {.others = trimmed->earlier_cells};
    for (size_t r = 0; r < rows; r++) {
        counts.repeats += numbers[r] == candidate;
        if (numbers[r] >= trimmed->low && numbers[r] <= trimmed->high) {
            counts.prices += counts.prices == counts.others && fmod(floor(numbers[r]), 10) == 9;
            counts.others++;
        }
    }
    return counts;
}

static bool is_far_from_rest(const Column *column, size_t rows, const TrimmedRange *trimmed,
                             double candidate)
{
    double range = trimmed->high - trimmed->low;
    double gap = MAX(trimmed->low - candidate, candidate - trimmed->high);
    bool lone_negative = candidate < 0 && trimmed->low >= 0;
    if (range <= 0 || (gap <= range / 4 && !lone_negative))
        return false;
    SentinelCounts counts = count_cells(column->numbers, rows, trimmed, candidate);
    if (counts.others < MIN_OTHERS || (candidate >= 0 && counts.prices >= counts.others))
        return false;
    bool repeated = counts.repeats >= MIN_REPEATS;
    if (gap > range || (repeated && fabs(candidate) >= 997 && gap > range / 2))
        return true;

    /* A column's only negative value need not be far from the rest, provided that it is unlikely to
     * be the natural end of a tail. */
    if (!lone_negative)
        return false;
    if (candidate <= -MIN_LARGE_SENTINEL)
        return true;
    if (repeated)
        return gap > 10 || range >= 50;
    return gap > 10 && (range >= 1000 || gap > 5 * range / (double)counts.others);
}

bool warn_of_sentinels(const Column *column, size_t rows, EarlierNumbers earlier,
                       Warnings *warnings, Error *err)
{
    TrimmedRange trimmed = trimmed_range_of(column->numbers, rows, earlier);
    g_auto(StrayWords) found = {0};
    for (size_t i = 0; i < trimmed.count; i++) {
        double candidate = trimmed.candidates[i];
        size_t steps = MIN_SCALE_STEPS;
        if (!is_far_from_rest(column, rows, &trimmed, candidate))
            continue;
        if (candidate == -1)
            TRY(column_distinct(column, rows, MIN_SCALE_STEPS, &steps, err));
        if (MAX(steps, earlier.distinct + 1) >= MIN_SCALE_STEPS || trimmed.low > 10)
            TRY(strays_add(&found, column->name,
                           spell_value(COLUMN_NUMBER, candidate, &(ValueText){0}), err));
    }
    if (found.words.count == 0)
        return true;
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t i = 0; i < found.words.count; i++)
        g_string_append_printf(list, "%s%s", i > 0 ? "," : "",
                               dictionary_text(&found.words, i).bytes);
    suggest(warn(warnings, "sentinel_kept",
                 "column \"%.*s\" holds %s, which stands apart from all its other numbers; if that "
                 "marks a missing value, send the table with missing=%.*s:%s, or for every column "
                 "missing=%s",
                 TEXT_EXCERPT(text_of(column->name)), list->str,
                 TEXT_EXCERPT(text_of(column->name)), dictionary_text(&found.words, 0).bytes,
                 list->str),
            strays_as_missing(&found, column->notation->missing),
            AS_TYPE("Keep it as a number", column->name, COLUMN_NUMBER));
    return true;
}
