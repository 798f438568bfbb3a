/* Many files write a missing number as -999, 9999 or -1. Such a sentinel is told from a value by
 * its spelling together with its distance from all the others. Only the user can be sure, so it is
 * named in a warning. */
#include "remedies.h"
#include "table/draft.h"
#include "typing.h"

enum {
    MAX_SUSPECTS = 8,
    MIN_LONG_CODE = 77,
    MIN_OTHERS = 3,
    MIN_REPEATS = 3,     /* the end of a long tail is seldom reached so often */
    MIN_SCALE_STEPS = 6, /* with fewer values than this, -1 may be one more step of a rating */
};

/* Such as 99, -999, 9998, -8888, 999.9, -200, -1 and the ends of the integer types. */
static bool is_spelt_as_sentinel(double value)
{
    double size = fabs(value);
    if (size < MIN_LONG_CODE || size > 1e15)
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

/* A column's range, less the values beyond it that are spelt as sentinels. */
typedef struct {
    double low, high;
    double suspects[MAX_SUSPECTS];
    size_t count;
} Extent;

static void extend(Extent *extent, double value)
{
    for (size_t i = 0; i < extent->count; i++) {
        if (extent->suspects[i] == value)
            return;
    }
    if (extent->count < MAX_SUSPECTS && is_spelt_as_sentinel(value)) {
        extent->suspects[extent->count++] = value;
    } else {
        extent->low = MIN(extent->low, value);
        extent->high = MAX(extent->high, value);
    }
}

static Extent extent_of(const double *numbers, size_t rows)
{
    Extent extent = {.low = INFINITY, .high = -INFINITY};
    for (size_t r = 0; r < rows; r++) {
        if (G_UNLIKELY(numbers[r] < extent.low || numbers[r] > extent.high))
            extend(&extent, numbers[r]);
    }
    return extent;
}

/* The cells that hold a suspect, and those within the extent. */
typedef struct {
    size_t repeats, others;
    size_t prices; /* of the others, those that end in a nine, as 49 and 19.99 do */
} Tally;

static Tally tally_of(const double *numbers, size_t rows, const Extent *extent, double suspect)
{
    Tally tally = {0};
    for (size_t r = 0; r < rows; r++) {
        tally.repeats += numbers[r] == suspect;
        if (numbers[r] >= extent->low && numbers[r] <= extent->high) {
            tally.prices += tally.prices == tally.others && fmod(floor(numbers[r]), 10) == 9;
            tally.others++;
        }
    }
    return tally;
}

static bool stands_apart(const Column *column, size_t rows, const Extent *extent, double suspect)
{
    double range = extent->high - extent->low;
    double gap = MAX(extent->low - suspect, suspect - extent->high);
    bool lone_negative = suspect < 0 && extent->low >= 0;
    TRY(range > 0 && (gap > range / 4 || lone_negative));
    Tally tally = tally_of(column->numbers, rows, extent, suspect);
    TRY(tally.others >= MIN_OTHERS && (suspect < 0 || tally.prices < tally.others));
    bool repeated = tally.repeats >= MIN_REPEATS;
    if (gap > range || (repeated && fabs(suspect) >= 997 && gap > range / 2))
        return true;

    /* A lone negative need not be far away, if a tail is unlikely to have ended on just that. */
    TRY(lone_negative);
    if (suspect <= -MIN_LONG_CODE)
        return true;
    if (repeated)
        return gap > 10 || range >= 50;
    return gap > 10 && (range >= 1000 || gap > 5 * range / (double)tally.others);
}

bool question_sentinels(const Column *column, size_t rows, Warnings *warnings, Error *err)
{
    Extent extent = extent_of(column->numbers, rows);
    g_auto(Dictionary) found = {0};
    for (size_t i = 0; i < extent.count; i++) {
        double suspect = extent.suspects[i];
        size_t steps = MIN_SCALE_STEPS;
        if (!stands_apart(column, rows, &extent, suspect))
            continue;
        if (suspect == -1)
            TRY(column_distinct(column, rows, MIN_SCALE_STEPS, &steps, err));
        if (steps == MIN_SCALE_STEPS || extent.low > 10)
            TRY(dictionary_add(&found, spell_value(COLUMN_NUMBER, suspect, &(ValueText){0}),
                               &(uint32_t){0}, err));
    }
    if (found.count == 0)
        return true;
    const char *room[TABLE_MAX_MISSING_WORDS];
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t i = 0; i < found.count; i++)
        g_string_append_printf(list, "%s%s", i > 0 ? "," : "", dictionary_text(&found, i).bytes);
    suggest(warn(warnings, "sentinel_kept",
                 "column \"%.*s\" holds %s, which stands apart from all its other numbers; if that "
                 "marks a missing value, send the table with missing=%s",
                 TEXT_EXCERPT(text_of(column->name)), list->str, list->str),
            strays_as_missing(&found, column->notation->missing, room),
            AS_TYPE("Keep it as a number", column->name, COLUMN_NUMBER));
    return true;
}
