/* Parses and formats dates. It reads 2024-01-31, 2024/01/31, 2024年1月31日, 31/01/2024,
 * 1/31/24, 31.01.2024, 31 Jan 2024 and January 31st, 2024, each with an optional time and offset. A
 * time with no offset is UTC. The month 2024-01 stands for its first day. 20240131T0930 is a date
 * too, but digits alone are left to numeric_dates.c. It also reads and writes times of day.
 *
 * Each take_ function removes what it has parsed from the start of the text. */
#include "notation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { JULIAN_1970 = 719163 }; /* 1 January 1970, counting from 1 January of year 1 */

#define MICROSECONDS_PER_HOUR 3.6e9

typedef struct {
    unsigned year, month, day;
    SpellingFlags flags;
    const Notation *notation; /* what the caller says of 01/02/24 */
} CalendarDay;

/* Takes a run of digits and returns its length, or 0 if it has more than four. */
static size_t take_digits(Text *text, unsigned *value)
{
    size_t count = 0;
    *value = 0;
    for (; count < text->length && is_digit(text->bytes[count]); count++)
        *value = *value * 10 + (unsigned)(text->bytes[count] - '0');
    *text = (Text){text->bytes + count, text->length - count};
    return count <= 4 ? count : 0;
}

static bool take_short_number(Text *text, unsigned *value)
{
    size_t digits = take_digits(text, value);
    return digits == 1 || digits == 2;
}

/* Takes a run of exactly 2 * count digits, as `count` two-digit numbers. */
static bool take_pairs(Text *text, size_t count, unsigned pairs[])
{
    Text rest = *text;
    take_digits(&rest, &(unsigned){0});
    if (text->length - rest.length != 2 * count)
        return false;
    for (size_t i = 0; i < count; i++)
        take_digits(&(Text){text->bytes + 2 * i, 2}, &pairs[i]);
    *text = rest;
    return true;
}

static char take_any(Text *text, const char *choices)
{
    if (text->length == 0 || !strchr(choices, text->bytes[0]))
        return 0;
    text->length--;
    return *text->bytes++;
}

static void skip_any(Text *text, const char *choices)
{
    while (take_any(text, choices))
        continue;
}

static bool take_year(Text *text, CalendarDay *day)
{
    size_t digits = take_digits(text, &day->year);
    if (digits == 2) {
        unsigned last = last_year_of(day->notation);
        day->year = last - (last - day->year) % 100;
        day->flags |= SHORT_YEAR;
    }
    return digits == 2 || digits == 4;
}

/* Takes one of the names, or three or more of its first letters. Returns its position from 1. */
static unsigned take_name(Text *text, const char *const *names, unsigned count)
{
    size_t length = 0;
    while (length < text->length && g_ascii_isalpha(text->bytes[length]))
        length++;
    for (unsigned i = 0; length >= 3 && i < count; i++) {
        if (g_ascii_strncasecmp(text->bytes, names[i], length) == 0) {
            *text = (Text){text->bytes + length, text->length - length};
            skip_any(text, " .,-/");
            return i + 1;
        }
    }
    return 0;
}

static bool take_month_name(Text *text, CalendarDay *day)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    day->month = take_name(text, months, G_N_ELEMENTS(months));
    return day->month > 0;
}

static void skip_weekday(Text *text)
{
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    take_name(text, days, G_N_ELEMENTS(days));
}

static bool take_ordinal(Text *text, CalendarDay *day)
{
    if (!take_short_number(text, &day->day))
        return false;
    (void)(take_prefix(text, "st") || take_prefix(text, "nd") || take_prefix(text, "rd") ||
           take_prefix(text, "th"));
    skip_any(text, " .,-/");
    return true;
}

static bool take_named_month(Text *text, CalendarDay *day)
{
    skip_weekday(text);
    if (take_month_name(text, day))
        return take_ordinal(text, day) && take_year(text, day);
    return take_ordinal(text, day) && take_month_name(text, day) && take_year(text, day);
}

static bool take_year_first(Text *text, CalendarDay *day)
{
    if (take_digits(text, &day->year) != 4)
        return false;
    if (take_prefix(text, "年"))
        return take_short_number(text, &day->month) && take_prefix(text, "月") &&
               take_short_number(text, &day->day) && take_prefix(text, "日");
    char separator[2] = {take_any(text, "-/.")};
    return separator[0] && take_short_number(text, &day->month) && take_prefix(text, separator) &&
           take_short_number(text, &day->day);
}

static bool take_year_last(Text *text, CalendarDay *day)
{
    size_t length = text->length;
    unsigned first, second;
    if (!take_short_number(text, &first))
        return false;
    char separator[2] = {take_any(text, "-/.")};
    if (!separator[0] || !take_short_number(text, &second) || !take_prefix(text, separator) ||
        !take_year(text, day))
        return false;
    /* 1.2.10 is a version, and 3-1-10 a score. */
    if (day->flags & SHORT_YEAR && separator[0] != '/' &&
        length - text->length != strlen("31.01.24"))
        return false;
    if (first > 12)
        day->flags |= CERTAIN_DMY;
    else if (second > 12)
        day->flags |= CERTAIN_MDY;
    else if (first != second)
        day->flags |= separator[0] == '.' ? DOTTED_DATE : MAYBE_DMY;
    bool month_first = second > 12 || (first <= 12 && day->notation->order == ORDER_MDY);
    day->month = month_first ? first : second;
    day->day = month_first ? second : first;
    return true;
}

/* Takes a month such as 2024-01, which must be the whole text. With a year outside 1900 to 2099,
 * the text is more likely a code. */
static bool take_year_month(Text *text, CalendarDay *day)
{
    if (text->length != strlen("2024-01") || take_digits(text, &day->year) != 4 ||
        !take_prefix(text, "-") || take_digits(text, &day->month) != 2)
        return false;
    day->day = 1;
    day->flags = MONTH_ONLY | ((day->year + 1) % 100 == day->month ? 0 : NOT_YEAR_RANGE);
    return day->year >= 1900 && day->year < 2100;
}

/* Takes a day such as 20240131, but only if a time follows. */
static bool take_compact_day(Text *text, CalendarDay *day)
{
    unsigned pairs[4];
    if (!take_pairs(text, 4, pairs) || text->length == 0 || (pairs[0] != 19 && pairs[0] != 20))
        return false;
    *day = (CalendarDay){.year = pairs[0] * 100 + pairs[1], .month = pairs[2], .day = pairs[3]};
    return true;
}

static bool take_day(Text *text, const Notation *notation, CalendarDay *day)
{
    static bool (*const forms[])(Text *, CalendarDay *) = {
        take_year_first, take_year_last, take_year_month, take_compact_day, take_named_month};
    Text start = *text;
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        *text = start;
        *day = (CalendarDay){.notation = notation};
        if (forms[i](text, day))
            return true;
    }
    return false;
}

static double take_fraction(Text *text)
{
    double digits = 0, scale = 1;
    for (char digit; (digit = take_any(text, "0123456789"));) {
        if (scale < 1e9) {
            digits = digits * 10 + (digit - '0');
            scale *= 10;
        }
    }
    return digits / scale;
}

/* Takes a time zone, as seconds ahead of UTC. */
static bool take_offset(Text *text, int32_t *seconds)
{
    skip_any(text, " ");
    (void)(take_prefix(text, "Z") || take_prefix(text, "UTC") || take_prefix(text, "GMT"));
    char sign = take_any(text, "+-");
    unsigned hours = 0, minutes = 0;
    size_t digits = sign ? take_digits(text, &hours) : 2;
    if (digits == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (sign && take_prefix(text, ":")) {
        if (take_digits(text, &minutes) != 2)
            return false;
    }
    if (digits == 0 || hours >= 24 || minutes >= 60)
        return false;
    *seconds = (sign == '-' ? -60 : 60) * (int32_t)(hours * 60 + minutes);
    return true;
}

enum { HOUR, MINUTE, SECOND, CLOCK_PARTS };

/* Takes 9:30, 09:30:15.25, 0930 or 093015.25. */
static bool take_clock(Text *text, unsigned clock[CLOCK_PARTS], double *fraction)
{
    if (take_pairs(text, 2, clock))
        return true;
    if (!take_pairs(text, 3, clock)) {
        if (!take_short_number(text, &clock[HOUR]) || !take_prefix(text, ":") ||
            take_digits(text, &clock[MINUTE]) != 2)
            return false;
        if (!take_prefix(text, ":"))
            return true;
        if (take_digits(text, &clock[SECOND]) != 2)
            return false;
    }
    if (take_any(text, ".,"))
        *fraction = take_fraction(text);
    return true;
}

/* Takes any AM or PM, and makes the hour one of 24. */
static bool take_half_of_day(Text *text, unsigned *hour)
{
    skip_any(text, " ");
    take_prefix(text, "\u202F");
    char half = take_any(text, "AaPp");
    if (!half)
        return true;
    if (!take_any(text, "Mm") || *hour > 12)
        return false;
    *hour = *hour % 12 + (g_ascii_tolower(half) == 'p' ? 12 : 0);
    return true;
}

/* Takes a time and its zone, as seconds from midnight UTC. */
static bool take_time(Text *text, double *seconds, int32_t *offset)
{
    unsigned clock[CLOCK_PARTS] = {0};
    double fraction = 0;
    if (!take_any(text, "T ,"))
        return false;
    skip_any(text, " ");
    if (!take_clock(text, clock, &fraction) || !take_half_of_day(text, &clock[HOUR]))
        return false;
    if (clock[HOUR] >= 24 || clock[MINUTE] >= 60 || clock[SECOND] > 60 ||
        !take_offset(text, offset))
        return false;
    *seconds = clock[HOUR] * 3600 + clock[MINUTE] * 60 + clock[SECOND] + fraction - *offset;
    return true;
}

bool time_of_day_read(Text text, double *hours)
{
    unsigned clock[CLOCK_PARTS] = {0};
    double fraction = 0;
    Text rest = text;
    if (!take_short_number(&rest, &clock[HOUR]) || rest.length == 0)
        return false;
    if (starts_with(rest, ":")) {
        rest = text;
        TRY(take_clock(&rest, clock, &fraction));
    }
    rest = trim_cell(rest);
    if (take_suffix(&rest, ".m.") || take_suffix(&rest, ".M."))
        rest = text_of(text_equal_any_case(rest, "a")   ? "am"
                       : text_equal_any_case(rest, "p") ? "pm"
                                                        : "?");
    if (!take_half_of_day(&rest, &clock[HOUR]) || rest.length > 0 || clock[MINUTE] >= 60 ||
        clock[SECOND] >= 60)
        return false;
    /* Whole microseconds, so that time_of_day_format loses nothing. */
    double seconds = clock[HOUR] * 3600 + clock[MINUTE] * 60 + clock[SECOND];
    *hours = (seconds * 1e6 + round(fraction * 1e6)) / MICROSECONDS_PER_HOUR;
    return is_time_of_day(*hours);
}

size_t time_of_day_format(double hours, char text[DATE_TEXT_SIZE])
{
    long long micros = llround(hours * MICROSECONDS_PER_HOUR);
    int seconds = (int)(micros / 1000000);
    size_t length = (size_t)snprintf(text, DATE_TEXT_SIZE, "%02d:%02d:%02d.%06lld", seconds / 3600,
                                     seconds / 60 % 60, seconds % 60, micros % 1000000);
    if (micros % 1000000 == 0)
        return strlen(seconds % 60 == 0 ? "13:53" : "13:53:20");
    while (text[length - 1] == '0')
        length--;
    return length;
}

bool date_midnight(unsigned year, unsigned month, unsigned day, double *seconds)
{
    if (month > 12 || !g_date_valid_dmy((GDateDay)day, month, (GDateYear)year))
        return false;
    GDate date = {0};
    g_date_set_dmy(&date, (GDateDay)day, month, (GDateYear)year);
    *seconds = ((double)g_date_get_julian(&date) - JULIAN_1970) * SECONDS_PER_DAY;
    return true;
}

bool date_read(Text text, const Notation *notation, double *seconds, int32_t *offset,
               SpellingFlags *flags)
{
    CalendarDay day = {0};
    double midnight, time = 0;
    int32_t ahead = 0;
    if (text.length < strlen("1/2/24") || !take_day(&text, notation, &day))
        return false;
    if (text.length != 0 && (!take_time(&text, &time, &ahead) || text.length != 0))
        return false;
    if (!date_midnight(day.year, day.month, day.day, &midnight))
        return false;
    time += midnight;
    if (!date_in_range(time) || !date_in_range(time + ahead))
        return false;
    *seconds = time;
    *offset = ahead;
    *flags = day.flags | (ahead != 0 ? HAS_UTC_OFFSET : 0);
    return true;
}

unsigned date_days_named(Text text, double seconds)
{
    CalendarDay day;
    Text rest = text;
    if (take_day(&rest, &(Notation){0}, &day))
        return rest.length > 0          ? 0
               : day.flags & MONTH_ONLY ? g_date_get_days_in_month(day.month, (GDateYear)day.year)
                                        : 1;
    unsigned pairs[4];
    double midnight;
    return take_pairs(&text, 4, pairs) && text.length == 0 &&
           date_midnight(pairs[0] * 100 + pairs[1], pairs[2], pairs[3], &midnight) &&
           midnight == seconds;
}

bool date_in_range(double seconds)
{
    return seconds >= FIRST_SECOND && seconds < LAST_SECOND + 1;
}

size_t date_format_local(double seconds, int32_t offset, char text[DATE_TEXT_SIZE])
{
    time_t whole = (time_t)floor(seconds);
    long micros = MIN(lround((seconds - (double)whole) * 1e6), 999999);
    struct tm t;
    gmtime_r(&(time_t){whole + offset}, &t);
    int length =
        snprintf(text, DATE_TEXT_SIZE, "%04d-%02d-%02d", t.tm_year + 1900, t.tm_mon + 1, t.tm_mday);
    if (offset == 0 && fmod(seconds, SECONDS_PER_DAY) == 0)
        return (size_t)length;
    length += snprintf(text + length, (size_t)(DATE_TEXT_SIZE - length), "T%02d:%02d:%02d.%06ld",
                       t.tm_hour, t.tm_min, t.tm_sec, micros);
    while (text[length - 1] == '0')
        length--;
    length -= text[length - 1] == '.';
    size_t room = (size_t)(DATE_TEXT_SIZE - length);
    if (offset == 0)
        length += snprintf(text + length, room, "Z");
    else
        length += snprintf(text + length, room, "%c%02d:%02d", offset < 0 ? '-' : '+',
                           abs(offset) / 3600, abs(offset) / 60 % 60);
    return (size_t)length;
}

size_t date_format(double seconds, char text[DATE_TEXT_SIZE])
{
    return date_format_local(seconds, 0, text);
}

size_t date_format_days(double days, char text[DATE_TEXT_SIZE])
{
    enum { FIRST_DAY = -719162, LAST_DAY = 2932896 }; /* of the years 1 and 9999 */
    return date_format(round(fmin(fmax(days, FIRST_DAY), LAST_DAY) * 86400), text);
}
