/* Dates that are written as plain numbers: 20240131, or a count of seconds or their parts since
 * 1970.
 *
 * Identifiers, amounts and barcodes are long numbers too, so a column is taken for dates only on
 * evidence. Few numbers pass for a calendar date such as 20240131, which makes a few of those
 * enough. Any number of the right size is a Unix time, so that needs a clock's round steps, or
 * support from the column's name. */
#include "notation.h"

#include <math.h>
#include <time.h>

/* The start of each year, in seconds since 1970. */
#define YEAR_1900 (-2208988800.0)
#define YEAR_1973 94694400.0
#define YEAR_1990 631152000.0
#define YEAR_2005 1104537600.0
#define YEAR_2040 2208988800.0
#define YEAR_2100 4102444800.0

enum { NO_END = 99991231 /* databases use this as the end of a period that is still open */ };

/* How many distinct values rule out chance. */
enum {
    MIN_CALENDAR_DATES = 3,
    MIN_DATES_DESPITE_NAME = 32, /* more than any run of serial numbers that are all dates */
    MIN_UNIX_TIMES = 5,
    MIN_ROUND_STEPS = 12, /* one round amount in three is a multiple of 60 */
};

/* `scale` is the number's units in a second, or the factor that fills it out to YYYYMMDDhhmmss. */
static const struct {
    const char *name;
    double scale;
} forms[NUMERIC_DATES] = {
    [NUMERIC_YMD] = {"YYYYMMDD", 1e6},
    [NUMERIC_YMDH] = {"YYYYMMDDhh", 1e4},
    [NUMERIC_YMDHM] = {"YYYYMMDDhhmm", 1e2},
    [NUMERIC_YMDHMS] = {"YYYYMMDDhhmmss", 1},
    [NUMERIC_SECONDS] = {"seconds since 1970", 1},
    [NUMERIC_MILLISECONDS] = {"milliseconds since 1970", 1e3},
    [NUMERIC_MICROSECONDS] = {"microseconds since 1970", 1e6},
    [NUMERIC_NANOSECONDS] = {"nanoseconds since 1970", 1e9},
};

const char *numeric_date_name(NumericDate form)
{
    return forms[form].name;
}

static bool is_unix_time(NumericDate form)
{
    return form >= NUMERIC_SECONDS;
}

static bool read_in_form(double number, NumericDate form, double *seconds)
{
    if (is_unix_time(form)) {
        *seconds = number / forms[form].scale;
        return date_in_range(*seconds);
    }
    double filled = number * forms[form].scale;
    if (filled < 1e13 || filled >= 1e14 || number != trunc(number))
        return false;
    unsigned day = (unsigned)((uint64_t)filled / 1000000);
    unsigned time = (unsigned)((uint64_t)filled % 1000000);
    unsigned hour = time / 10000, minute = time / 100 % 100, second = time % 100;
    if (hour >= 24 || minute >= 60 || second >= 60)
        return false;
    if (!date_midnight(day / 10000, day / 100 % 100, day % 100, seconds))
        return false;
    *seconds += hour * 3600 + minute * 60 + second;
    return true;
}

static bool is_plausible_date(double number, NumericDate form, double *seconds)
{
    if (!read_in_form(number, form, seconds))
        return false;
    if (is_unix_time(form))
        return *seconds >= YEAR_1990 && *seconds < YEAR_2100;
    return (*seconds >= YEAR_1900 && *seconds < YEAR_2100) || number == NO_END;
}

bool numeric_date_read(double number, NumericDate form, double *seconds)
{
    if (form != NUMERIC_NONE && read_in_form(number, form, seconds))
        return true;
    /* Where dates are YYYYMMDDhh, a faulty one is not a Unix time of the 2030s. */
    for (NumericDate other = NUMERIC_YMD; other < NUMERIC_DATES; other++) {
        if (!(form == NUMERIC_YMDH && other == NUMERIC_SECONDS) &&
            is_plausible_date(number, other, seconds))
            return true;
    }
    return false;
}

double numeric_date_write(const Column *dates, size_t row)
{
    NumericDate form = dates->notation->numeric;
    double seconds = dates->numbers[row];
    if (form == NUMERIC_SECONDS || isnan(seconds))
        return seconds;
    if (is_unix_time(form))
        return round(seconds * forms[form].scale);
    struct tm t;
    gmtime_r(&(time_t){(time_t)floor(column_local_time(dates, row))}, &t);
    double day = (t.tm_year + 1900) * 1e4 + (t.tm_mon + 1) * 1e2 + t.tm_mday;
    return floor((day * 1e6 + t.tm_hour * 1e4 + t.tm_min * 1e2 + t.tm_sec) / forms[form].scale);
}

typedef enum { HINT_NOT_DATE, HINT_NONE, HINT_DATE } DateNameHint;

static bool is_listed(const char *word, const char *list)
{
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    return strcasestr(list, spaced) != NULL;
}

/* The last word that is in a list decides: sales_date is a date, and dateCount is not. */
static DateNameHint hint_from_name(const char *name)
{
    static const char dates[] =
        " date time datetime timestamp ts dt epoch unix unixtime utc when "
        "stamp created updated modified started ended logged recorded expires "
        "dob birthdate datum fecha ";
    static const char endings[] = " at on t ";
    static const char others[] =
        " id no nr num number code serial sku ean upc gtin isbn barcode phone tel mobile account "
        "amount price cost revenue sales income salary balance total cap gdp population count "
        "volume size bytes duration elapsed latency ";
    DateNameHint hint = HINT_NONE;
    for (const char *start = name, *end; *start; start = MAX(end, start + 1)) {
        for (end = start; g_ascii_isupper(*end);)
            end++;
        while (g_ascii_islower(*end))
            end++;
        g_autofree char *word = g_strndup(start, (size_t)(end - start));
        if (is_listed(word, dates) || (!*end && is_listed(word, endings)))
            hint = HINT_DATE;
        else if (is_listed(word, others))
            hint = HINT_NOT_DATE;
    }
    return hint;
}

static bool are_calendar_dates(const double *numbers, size_t rows, NumericDate form, bool declared)
{
    double seconds;
    for (size_t r = 0; r < rows; r++)
        if (!isnan(numbers[r]) && !is_plausible_date(numbers[r], form, &seconds) &&
            (!declared || form != NUMERIC_YMD || !read_in_form(numbers[r], form, &seconds)))
            return false;
    return true;
}

/* An EAN-13's digits, weighted by 1 and 3 in turn, add up to a multiple of ten. */
static bool has_check_digit(double number)
{
    unsigned sum = 0, weight = 1;
    for (uint64_t digits = (uint64_t)number; digits > 0; digits /= 10, weight = 4 - weight)
        sum += (unsigned)(digits % 10) * weight;
    return sum % 10 == 0;
}

static bool are_barcodes(const double *numbers, size_t rows)
{
    for (size_t r = 0; r < rows; r++)
        if (!isnan(numbers[r]) && !has_check_digit(numbers[r]))
            return false;
    return true;
}

/* Whether each number lies a whole number of steps from the origin. */
static bool are_on_grid(const double *numbers, size_t rows, double origin, double step)
{
    for (size_t r = 0; r < rows; r++)
        if (!isnan(numbers[r]) && fmod(numbers[r] - origin, step) != 0)
            return false;
    return true;
}

/* What is known of a column that may be dates. */
typedef struct {
    const double *numbers;
    size_t rows;
    double min, max;
    size_t distinct; /* up to MIN_DATES_DESPITE_NAME */
    DateNameHint hint;
} DateEvidence;

static DateEvidence evidence_of(const char *name, const double *numbers, size_t rows)
{
    DateEvidence found = {numbers, rows, INFINITY, -INFINITY, 0, hint_from_name(name)};
    double seen[MIN_DATES_DESPITE_NAME];
    for (size_t r = 0; r < rows; r++) {
        if (isnan(numbers[r]))
            continue;
        found.min = MIN(found.min, numbers[r]);
        found.max = MAX(found.max, numbers[r]);
        if (found.distinct == G_N_ELEMENTS(seen))
            continue;
        size_t i = 0;
        while (i < found.distinct && seen[i] != numbers[r])
            i++;
        seen[i] = numbers[r];
        found.distinct += i == found.distinct;
    }
    return found;
}

static bool are_unix_times(DateEvidence column, NumericDate form)
{
    double scale = forms[form].scale, first = column.min / scale, last = column.max / scale;
    bool named = column.hint == HINT_DATE;
    if (first < YEAR_1900 || last < YEAR_1990 || last >= YEAR_2100)
        return false;
    if ((named || column.distinct >= MIN_UNIX_TIMES) &&
        are_on_grid(column.numbers, column.rows, 0, SECONDS_PER_DAY * scale))
        return true;
    if (named) /* a span under a minute gains nothing from being read as dates */
        return last - first >= 60 && first >= (form == NUMERIC_SECONDS ? YEAR_1990 : YEAR_1973);
    if (first >= YEAR_1990 && column.distinct >= MIN_ROUND_STEPS &&
        are_on_grid(column.numbers, column.rows, column.min, 60 * scale))
        return true;
    /* Little else has thirteen digits and stays within these years. Serial numbers lie closer
     * together than events do. Phone numbers and 64-bit identifiers rule out the other units. */
    return form == NUMERIC_MILLISECONDS && column.hint == HINT_NONE &&
           column.distinct >= MIN_UNIX_TIMES && first >= YEAR_2005 && last < YEAR_2040 &&
           last - first >= (double)column.rows / 2 && !are_barcodes(column.numbers, column.rows);
}

/* Rules out nearly every column from one cell: apart from 0, a date has at least eight digits. */
static bool opens_with_long_number(const double *numbers, size_t rows)
{
    size_t r = 0;
    while (r < rows && (isnan(numbers[r]) || numbers[r] == 0))
        r++;
    return r < rows && fabs(numbers[r]) >= 1e7;
}

NumericDate numeric_date_guess(const char *name, const double *numbers, size_t rows, bool declared)
{
    static const size_t enough[] = {[HINT_NOT_DATE] = MIN_DATES_DESPITE_NAME,
                                    [HINT_NONE] = MIN_CALENDAR_DATES,
                                    [HINT_DATE] = 1};
    if (!declared && !opens_with_long_number(numbers, rows))
        return NUMERIC_NONE;
    DateEvidence column = evidence_of(name, numbers, rows);
    if (column.distinct == 0)
        return NUMERIC_NONE;
    for (NumericDate form = NUMERIC_YMD; !is_unix_time(form); form++) {
        if (are_calendar_dates(numbers, rows, form, declared))
            return declared || column.distinct >= enough[column.hint] ? form : NUMERIC_NONE;
    }
    for (NumericDate form = NUMERIC_SECONDS; form < NUMERIC_DATES; form++) {
        /* The units differ a thousandfold, so just one puts the farthest date in this range. */
        double farthest = MAX(-column.min, column.max) / forms[form].scale;
        if (declared ? farthest >= YEAR_1973 && farthest < 1000 * YEAR_1973
                     : are_unix_times(column, form))
            return form;
    }
    return NUMERIC_NONE;
}
