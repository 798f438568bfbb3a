/* The ways in which people spell numbers, dates, truth values and gaps. */
#pragma once

#include "fitd/table/date.h"
#include "fitd/table/table.h"

/* What a spelling reveals. A column's notation is decided from the union of its cells' traits. */
typedef uint32_t Traits;
enum {
    SAYS_POINT = 1 << 0,  /* 1.5 or 1,234,567: the decimal mark is a point */
    SAYS_COMMA = 1 << 1,  /* 1,5 or 1.234.567 */
    MAYBE_POINT = 1 << 2, /* 1.234: a fraction, or thousands */
    MAYBE_COMMA = 1 << 3, /* 1,234 */
    GROUPED = 1 << 4,     /* has a thousands separator for certain */
    PADDED = 1 << 5,      /* 007 */
    INEXACT = 1 << 6,     /* a whole number that a double would round */
    NOT_CODE = 1 << 7,    /* more than digits, so it is no identifier */
    BARE = 1 << 8,        /* not zero, and has no sign of a unit */

    SAYS_DMY = 1 << 9,
    SAYS_MDY = 1 << 10,
    MAYBE_DMY = 1 << 11, /* 01/02/2024 */
    DOTTED = 1 << 12,    /* 01.02.2024, which by custom has the day first */
    SHORT_YEAR = 1 << 13,
    MONTH_ONLY = 1 << 14, /* 2024-01 */
    NOT_SEASON = 1 << 15, /* such a month, which unlike 2011-12 is not also two years */
    ZONED = 1 << 16,      /* a time with an offset from UTC, other than 0 */

    /* Those that the options decimal and date_order bear on. */
    NOTATION_TRAITS =
        SAYS_POINT | SAYS_COMMA | MAYBE_POINT | MAYBE_COMMA | SAYS_DMY | SAYS_MDY | MAYBE_DMY,

    PERCENT = 1 << 17,
    FIRST_CURRENCY = 1 << 18, /* each currency has a bit */
    CURRENCY_COUNT = 8,
    CURRENCIES = ((1 << CURRENCY_COUNT) - 1) * FIRST_CURRENCY,

    DRESSED = GROUPED | PERCENT | CURRENCIES, /* as an amount may be, and a date never is */
};

/* The values of these enums are stored. */
typedef enum { MARK_UNKNOWN, MARK_POINT, MARK_COMMA, MARKS } DecimalMark;
typedef enum { ORDER_UNKNOWN, ORDER_DMY, ORDER_MDY, ORDERS } DateOrder;
typedef enum { TRUTH_AS_TYPED, TRUTH_LOWER, TRUTH_TITLE, TRUTH_UPPER, TRUTHS } TruthCase;
typedef enum {
    NUMERIC_NONE,
    NUMERIC_YMD, /* 20240131 */
    NUMERIC_YMDH,
    NUMERIC_YMDHM,
    NUMERIC_YMDHMS,
    NUMERIC_SECONDS, /* since 1970 */
    NUMERIC_MILLISECONDS,
    NUMERIC_MICROSECONDS,
    NUMERIC_NANOSECONDS,
    NUMERIC_DATES
} NumericDate;

/* MARK_UNKNOWN if the traits show neither mark, or both. */
static inline DecimalMark mark_said_by(Traits traits)
{
    traits &= SAYS_POINT | SAYS_COMMA;
    return traits == SAYS_POINT ? MARK_POINT : traits == SAYS_COMMA ? MARK_COMMA : MARK_UNKNOWN;
}

/* The user's own words for a missing value. */
typedef struct {
    Names words;
    const double *numbers; /* each word's value or NaN, so that -200 also matches -200.0 */
} Missing;

struct Notation {
    uint8_t decimal; /* DecimalMark */
    uint8_t order;   /* DateOrder */
    uint8_t truth;   /* TruthCase: how the column spells true and false */
    uint8_t numeric; /* NumericDate: how its dates were written, if as numbers */
    bool local_time; /* its times keep their offsets; what earlier releases stored is all in UTC */
    bool grouped;    /* the mark that is not the decimal one separates thousands */
    bool percent;
    uint8_t currency; /* from 1, the bit of CURRENCIES that the column had; else 0 */
    bool declared;    /* the option `types` named the column's type */
    bool boolean;     /* its cells came as JSON's true and false, and none as a string */
    bool indicator;   /* it has only 0 and 1, or true and false, so either stands for the other */
    const Missing *missing; /* NULL if there are none; one list serves a whole table */
};

/* Reads a number as spreadsheets show them: -1.5e3, 1 234,5, $1,200, (45), 45-, 12%.
 * `decimal` settles 1.234 and 1,234; if it is unknown, they are read as fractions. */
bool numeral_read(Text text, DecimalMark decimal, double *value, Traits *traits);

/* Reads a date, with or without a time, as seconds since 1970 UTC and its clock's offset from that.
 * `order` settles 01/02/2024; if it is unknown, the day is taken to come first. */
bool date_read(Text text, DateOrder order, double *seconds, int32_t *offset, Traits *traits);

/* The start of a day in UTC, if the calendar has that day. */
bool date_midnight(unsigned year, unsigned month, unsigned day, double *seconds);

enum { SECONDS_A_DAY = 86400 };
#define FIRST_SECOND (-62135596800.0) /* of the year 1 */
#define LAST_SECOND 253402300799.0    /* of the year 9999 */
bool date_in_range(double seconds);

/* A copy in the arena, with each word once; NULL for no words. */
bool missing_new(Names words, Arena *arena, const Missing **out, Error *err);
bool missing_has_word(const Missing *missing, Text text);
bool missing_has_number(const Missing *missing, double value);

/* NA, #DIV/0! and the like are gaps among numbers and dates, but values elsewhere. Each has a bit,
 * and any other text is 0. */
typedef uint32_t GapMarkers;
GapMarkers gap_marker(Text text);

/* In any letter case. */
bool is_among(Text text, const char *const *words, size_t count);

bool is_infinity(Text text);

/* "Total", "Sum" and the like. */
bool is_total_label(Text text);

/* Those, and what may follow a total: "Average", "Count" and the like. */
bool is_summary_label(Text text);

/* Reads true and false, yes and no, their initials, and 1 and 0, in any letter case. */
bool truth_read(Text text, bool *truth);

/* Judged by its first two letters. */
TruthCase word_case(Text word);

/* The case in which the text spells true or false; TRUTH_AS_TYPED if it does not. */
TruthCase truth_case(Text text);

/* The text, or if it is true or false, that word in the given case. */
Text truth_respell(Text text, TruthCase wanted);

/* Drops one space that is not ASCII from the start of the text, if it is there. */
bool take_wide_space(Text *text);

/* Drops white space, no-break spaces included, from both ends. */
Text trim_wide(Text text);

static inline Text trim_cell(Text text)
{
    if (text.length > 0 && text.bytes[0] == ' ') /* as after each comma of many files */
        text = (Text){text.bytes + 1, text.length - 1};
    bool tight = text.length > 0 && g_ascii_isgraph(text.bytes[0]) &&
                 g_ascii_isgraph(text.bytes[text.length - 1]);
    return tight ? text : trim_wide(text);
}

/* Each drops the word from one end of the text, if it is there. */
static inline bool take_prefix(Text *text, const char *word)
{
    size_t length = strlen(word);
    if (text->length < length || memcmp(text->bytes, word, length) != 0)
        return false;
    *text = (Text){text->bytes + length, text->length - length};
    return true;
}

static inline bool take_suffix(Text *text, const char *word)
{
    size_t length = strlen(word);
    if (text->length < length || memcmp(text->bytes + text->length - length, word, length) != 0)
        return false;
    text->length -= length;
    return true;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}
