/* A date becomes a trend, and categories for its weekday, month and hour. The trend follows the
 * instant, and the categories follow the local clock, as people's habits do. A time of day
 * stays a number, and gains the category for its hour. */
#include "private.h"

#include <time.h>

enum { SECONDS_PER_DAY = 86400 };

const char *part_name(PartKind kind, const char *source, Arena *arena, Error *err)
{
    static const char *const suffixes[PART_KINDS] = {
        [PART_TREND] = "days", [PART_WEEKDAY] = "weekday", [PART_MONTH] = "month",
        [PART_HOUR] = "hour",  [PART_MISSING] = "missing", [PART_MISSING_OR_PRESENT] = "missing"};
    return suffixes[kind] ? arena_printf(arena, err, "%s.%s", source, suffixes[kind]) : source;
}

static bool derive_trend(const double *seconds, size_t rows, Arena *scratch, Column *out,
                         Error *err)
{
    double *days;
    TRY(ARENA_NEW(scratch, days, rows, err));
    for (size_t row = 0; row < rows; row++)
        days[row] = seconds[row] / SECONDS_PER_DAY;
    out->type = COLUMN_NUMBER;
    out->numbers = days;
    return true;
}

/* Every level, with the code that struct tm gives it. */
static bool calendar_levels(PartKind kind, Dictionary *levels, Error *err)
{
    static const char *const spellings[PART_KINDS] = {
        [PART_WEEKDAY] = "Sun Mon Tue Wed Thu Fri Sat ",
        [PART_MONTH] = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ",
        [PART_HOUR] = "00 01 02 03 04 05 06 07 08 09 10 11 12 13 14 15 16 17 18 19 20 21 22 23 "};
    uint32_t code;
    for (const char *at = spellings[kind], *space; (space = strchr(at, ' ')); at = space + 1)
        TRY(dictionary_add(levels, (Text){at, (size_t)(space - at)}, &code, err));
    return true;
}

static uint32_t calendar_code(PartKind kind, double seconds)
{
    struct tm parts;
    if (isnan(seconds) || !gmtime_r(&(time_t){(time_t)floor(seconds)}, &parts))
        return NO_CODE;
    return (uint32_t)(kind == PART_WEEKDAY ? parts.tm_wday
                      : kind == PART_MONTH ? parts.tm_mon
                                           : parts.tm_hour);
}

/* 24:00 is the next day's midnight. */
static uint32_t hour_code(double hours)
{
    return hours >= 0 && hours <= 24 ? (uint32_t)hours % 24 : NO_CODE;
}

bool part_cells(PartKind kind, const Column *source, size_t rows, Arena *scratch, Column *out,
                Error *err)
{
    *out = *source;
    if (kind == PART_TREND)
        return derive_trend(source->numbers, rows, scratch, out, err);
    if (!is_calendar(kind))
        return true;

    Dictionary *levels = dictionary_new(scratch, err);
    uint32_t *codes;
    TRY(levels && calendar_levels(kind, levels, err) && ARENA_NEW(scratch, codes, rows, err));
    for (size_t row = 0; row < rows; row++)
        codes[row] = source->type == COLUMN_DATE
                         ? calendar_code(kind, column_local_time(source, row))
                         : hour_code(source->numbers[row]);
    *out =
        (Column){.name = source->name, .type = COLUMN_CATEGORY, .codes = codes, .levels = levels};
    return true;
}
