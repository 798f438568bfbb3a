/* Dates: 2024-01-31, 2024/01/31, 2024年1月31日, 31/01/2024, 1/31/24, 31.01.2024, 31 Jan 2024 and
 * January 31st, 2024, each with an optional time and offset. A time with no offset is UTC. The
 * month 2024-01 stands for its first day. 20240131T0930 is a date too, but digits alone are left to
 * numeric_dates.c. */
#include "notation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    JULIAN_1970 = 719163, /* 1 January 1970, counting from 1 January of year 1 */
    CENTURY_PIVOT = 69,   /* as in POSIX: 68 is 2068, and 69 is 1969 */
};

typedef struct {
    unsigned year, month, day;
    Traits traits;
} Day;

/* Takes a run of digits and returns its length, which is 0 if it is longer than a year's. */
static size_t take_digits(Text *text, unsigned *value)
{
    size_t count = 0;
    *value = 0;
    for (; count < text->length && is_digit(text->bytes[count]); count++)
        *value = *value * 10 + (unsigned)(text->bytes[count] - '0');
    *text = (Text){text->bytes + count, text->length - count};
    return count <= 4 ? count : 0;
}

static bool take_small(Text *text, unsigned *value)
{
    size_t digits = take_digits(text, value);
    return digits == 1 || digits == 2;
}

/* Takes a run of just so many digits, two at a time. */
static bool take_pairs(Text *text, size_t count, unsigned pairs[])
{
    Text rest = *text;
    take_digits(&rest, &(unsigned){0});
    TRY(text->length - rest.length == 2 * count);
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

static bool take_year(Text *text, Day *day)
{
    size_t digits = take_digits(text, &day->year);
    if (digits == 2) {
        day->year += day->year < CENTURY_PIVOT ? 2000 : 1900;
        day->traits |= SHORT_YEAR;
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

static bool take_month_name(Text *text, Day *day)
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

static bool take_ordinal(Text *text, Day *day)
{
    TRY(take_small(text, &day->day));
    (void)(take_prefix(text, "st") || take_prefix(text, "nd") || take_prefix(text, "rd") ||
           take_prefix(text, "th"));
    skip_any(text, " .,-/");
    return true;
}

static bool take_named_month(Text *text, Day *day)
{
    skip_weekday(text);
    if (take_month_name(text, day))
        return take_ordinal(text, day) && take_year(text, day);
    return take_ordinal(text, day) && take_month_name(text, day) && take_year(text, day);
}

static bool take_year_first(Text *text, Day *day)
{
    TRY(take_digits(text, &day->year) == 4);
    if (take_prefix(text, "年"))
        return take_small(text, &day->month) && take_prefix(text, "月") &&
               take_small(text, &day->day) && take_prefix(text, "日");
    char separator[2] = {take_any(text, "-/.")};
    return separator[0] && take_small(text, &day->month) && take_prefix(text, separator) &&
           take_small(text, &day->day);
}

static bool take_year_last(Text *text, DateOrder order, Day *day)
{
    size_t length = text->length;
    unsigned first, second;
    TRY(take_small(text, &first));
    char separator[2] = {take_any(text, "-/.")};
    TRY(separator[0] && take_small(text, &second) && take_prefix(text, separator) &&
        take_year(text, day));
    /* 1.2.10 is a version, and 3-1-10 a score. */
    if (day->traits & SHORT_YEAR && separator[0] != '/')
        TRY(length - text->length == strlen("31.01.24"));
    if (first > 12)
        day->traits |= SAYS_DMY;
    else if (second > 12)
        day->traits |= SAYS_MDY;
    else if (first != second)
        day->traits |= separator[0] == '.' ? DOTTED : MAYBE_DMY;
    bool month_first = second > 12 || (first <= 12 && order == ORDER_MDY);
    day->month = month_first ? first : second;
    day->day = month_first ? second : first;
    return true;
}

/* The whole text. Other years than these are likelier the first part of a code. */
static bool take_lone_month(Text *text, Day *day)
{
    TRY(text->length == strlen("2024-01") && take_digits(text, &day->year) == 4 &&
        take_prefix(text, "-") && take_digits(text, &day->month) == 2);
    day->day = 1;
    day->traits = MONTH_ONLY | ((day->year + 1) % 100 == day->month ? 0 : NOT_SEASON);
    return day->year >= 1900 && day->year < 2100;
}

/* 20240131, where a time follows. */
static bool take_compact_day(Text *text, Day *day)
{
    unsigned pairs[4];
    TRY(take_pairs(text, 4, pairs) && text->length > 0 && (pairs[0] == 19 || pairs[0] == 20));
    *day = (Day){.year = pairs[0] * 100 + pairs[1], .month = pairs[2], .day = pairs[3]};
    return true;
}

static bool take_day(Text *text, DateOrder order, Day *day)
{
    Text start = *text;
    if (take_year_first(text, day))
        return true;
    *text = start;
    if (take_year_last(text, order, day))
        return true;
    *text = start;
    if (take_lone_month(text, day))
        return true;
    *text = start;
    if (take_compact_day(text, day))
        return true;
    *text = start;
    day->traits = 0;
    return take_named_month(text, day);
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

/* Seconds ahead of UTC. */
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
        TRY(take_digits(text, &minutes) == 2);
    }
    TRY(digits > 0 && hours < 24 && minutes < 60);
    *seconds = (sign == '-' ? -60 : 60) * (int32_t)(hours * 60 + minutes);
    return true;
}

enum { HOUR, MINUTE, SECOND, CLOCK_PARTS };

/* 9:30, 09:30:15.25, 0930 or 093015.25. */
static bool take_clock(Text *text, unsigned clock[CLOCK_PARTS], double *fraction)
{
    if (take_pairs(text, 2, clock))
        return true;
    if (!take_pairs(text, 3, clock)) {
        TRY(take_small(text, &clock[HOUR]) && take_prefix(text, ":") &&
            take_digits(text, &clock[MINUTE]) == 2);
        if (!take_prefix(text, ":"))
            return true;
        TRY(take_digits(text, &clock[SECOND]) == 2);
    }
    if (take_any(text, ".,"))
        *fraction = take_fraction(text);
    return true;
}

/* Seconds from midnight UTC. */
static bool take_time(Text *text, double *seconds, int32_t *offset)
{
    unsigned clock[CLOCK_PARTS] = {0};
    double fraction = 0;
    TRY(take_any(text, "T ,"));
    skip_any(text, " ");
    TRY(take_clock(text, clock, &fraction));
    skip_any(text, " ");
    take_prefix(text, "\u202F");
    char half = take_any(text, "AaPp");
    if (half) {
        TRY(take_any(text, "Mm") && clock[HOUR] <= 12);
        clock[HOUR] = clock[HOUR] % 12 + (g_ascii_tolower(half) == 'p' ? 12 : 0);
    }
    TRY(clock[HOUR] < 24 && clock[MINUTE] < 60 && clock[SECOND] <= 60 && take_offset(text, offset));
    *seconds = clock[HOUR] * 3600 + clock[MINUTE] * 60 + clock[SECOND] + fraction - *offset;
    return true;
}

bool date_midnight(unsigned year, unsigned month, unsigned day, double *seconds)
{
    TRY(month <= 12 && g_date_valid_dmy((GDateDay)day, month, (GDateYear)year));
    GDate date = {0};
    g_date_set_dmy(&date, (GDateDay)day, month, (GDateYear)year);
    *seconds = ((double)g_date_get_julian(&date) - JULIAN_1970) * SECONDS_A_DAY;
    return true;
}

bool date_read(Text text, DateOrder order, double *seconds, int32_t *offset, Traits *traits)
{
    Day day = {0};
    double midnight, time = 0;
    int32_t ahead = 0;
    TRY(text.length >= strlen("1/2/24") && take_day(&text, order, &day));
    TRY(text.length == 0 || (take_time(&text, &time, &ahead) && text.length == 0));
    TRY(date_midnight(day.year, day.month, day.day, &midnight));
    time += midnight;
    TRY(date_in_range(time) && date_in_range(time + ahead));
    *seconds = time;
    *offset = ahead;
    *traits = day.traits | (ahead != 0 ? ZONED : 0);
    return true;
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
    if (offset == 0 && fmod(seconds, SECONDS_A_DAY) == 0)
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
