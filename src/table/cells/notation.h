/* The ways in which people spell numbers, dates, booleans and missing values. */
#pragma once

#include "fitd/table/date.h"
#include "fitd/table/table.h"
#include "table/name_index.h"

/* What a cell's spelling shows. A column's notation is decided from the union of its cells'
 * flags. */
typedef uint32_t SpellingFlags;
enum {
    CERTAIN_POINT = 1 << 0,   /* 1.5 or 1,234,567: the decimal mark is a point */
    CERTAIN_COMMA = 1 << 1,   /* 1,5 or 1.234.567 */
    MAYBE_POINT = 1 << 2,     /* 1.234: a fraction, or thousands */
    MAYBE_COMMA = 1 << 3,     /* 1,234 */
    HAS_THOUSANDS = 1 << 4,   /* has a thousands separator for certain */
    ZERO_PADDED = 1 << 5,     /* 007 */
    INEXACT = 1 << 6,         /* a whole number that a double would round */
    NOT_ONLY_DIGITS = 1 << 7, /* has a sign, mark or unit, so it is not an identifier */
    UNITLESS = 1 << 8,        /* not zero, and has no unit, currency or percent sign */

    CERTAIN_DMY = 1 << 9,
    CERTAIN_MDY = 1 << 10,
    MAYBE_DMY = 1 << 11,   /* 01/02/2024 */
    DOTTED_DATE = 1 << 12, /* 01.02.2024, which by custom has the day first */
    SHORT_YEAR = 1 << 13,
    MONTH_ONLY = 1 << 14,     /* 2024-01 */
    NOT_YEAR_RANGE = 1 << 15, /* a month that, unlike 2011-12, cannot be a range of years */
    HAS_UTC_OFFSET = 1 << 16, /* a time with an offset from UTC, other than 0 */

    /* The flags that the options decimal and date_order affect. */
    NOTATION_FLAGS = CERTAIN_POINT | CERTAIN_COMMA | MAYBE_POINT | MAYBE_COMMA | CERTAIN_DMY |
                     CERTAIN_MDY | MAYBE_DMY,

    PERCENT = 1 << 17,
    FIRST_CURRENCY = 1 << 18, /* each currency has a bit */
    CURRENCY_COUNT = 8,
    CURRENCIES = ((1 << CURRENCY_COUNT) - 1) * FIRST_CURRENCY,

    HAS_UNIT = 1 << 26,      /* has its column's unit, or is a time of day */
    OTHER_UNIT = 1 << 27,    /* 5 lb, in a column of kg */
    UNIT_FIRST = 1 << 28,    /* CHF 5 */
    UNIT_ATTACHED = 1 << 29, /* 5kg */

    AMOUNT_FLAGS =
        HAS_THOUSANDS | PERCENT | CURRENCIES, /* an amount may have these, but never a date */
};

/* The values of these enums are written to disk, so they must not change. */
typedef enum { MARK_UNKNOWN, MARK_POINT, MARK_COMMA, MARKS } DecimalMark;
typedef enum { ORDER_UNKNOWN, ORDER_DMY, ORDER_MDY, ORDERS } DateOrder;
typedef enum { CASE_AS_TYPED, CASE_LOWER, CASE_TITLE, CASE_UPPER, LETTER_CASES } LetterCase;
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

/* The decimal mark that the flags prove, or MARK_UNKNOWN if they show neither or both. */
static inline DecimalMark certain_mark(SpellingFlags flags)
{
    flags &= CERTAIN_POINT | CERTAIN_COMMA;
    return flags == CERTAIN_POINT ? MARK_POINT : flags == CERTAIN_COMMA ? MARK_COMMA : MARK_UNKNOWN;
}

/* The user's own words for a missing value. */
typedef struct {
    Names given; /* the option `missing`, which is the same for a whole table */
    Names
        words; /* those, and then the WORD of each COLUMN:WORD among them that names this column */
    const double *numbers; /* each word's value or NaN, so that -200 also matches -200.0 */
} MissingWords;

enum { UNIT_SIZE = 16 };

/* Two-digit years are read as the hundred years up to a last one, which is stored as its distance
 * from 1900. What 0.2.0 and earlier stored has 0, and ends in 2068 as in POSIX. */
enum { YEAR_BASE = 1900, POSIX_LAST_YEAR = 2068, MIN_LAST_YEAR = 1950, MAX_LAST_YEAR = 2150 };

struct Notation {
    uint8_t decimal;      /* DecimalMark */
    uint8_t order;        /* DateOrder */
    uint8_t boolean_case; /* LetterCase: how the column spells true and false */
    uint8_t numeric;      /* NumericDate: how its dates were written, if as numbers */
    bool local_time;      /* times keep their UTC offsets; false in what 0.2.0 and earlier stored */
    bool grouped;         /* the mark that is not the decimal one separates thousands */
    bool percent;
    uint8_t currency;     /* which bit of CURRENCIES the column had, from 1; 0 for none */
    char unit[UNIT_SIZE]; /* such as kg or CHF, or empty; padded with zeros */
    bool time_of_day;     /* its numbers are hours since midnight, and were written as 13:53 */
    uint8_t last_year;    /* of its two-digit years, counted from YEAR_BASE */
    char separator;       /* between the tags of a text column, or 0 if it holds prose */
    bool declared;        /* the option `types` named the column's type */
    bool boolean;         /* its cells came as JSON's true and false, and none as a string */
    bool numerals;        /* a category whose cells are JSON numbers if they are spelt as such */
    bool indicator;       /* the column is binary, so 0/1 and false/true are interchangeable */
    const MissingWords *missing; /* NULL if there are none */
};

/* Reads a number as spreadsheets show them: -1.5e3, 1 234,5, $1,200, (45), 45-, 12%.
 * `decimal` settles 1.234 and 1,234; if it is unknown, they are read as fractions. */
bool numeral_read(Text text, DecimalMark decimal, double *value, SpellingFlags *flags);

/* Reads a numeral that has a word before or after it, as in 83.3 kg and CHF 83.3. `unit` receives
 * that word, whatever it is. */
bool quantity_read(Text text, DecimalMark decimal, double *value, char unit[UNIT_SIZE],
                   SpellingFlags *flags);

/* Whether two units are the same, or differ only as month and months do. */
bool units_agree(const char *one, const char *another);

static inline bool has_unit(const Notation *notation)
{
    return notation->unit[0] || notation->time_of_day;
}

/* Reads 13:53, 13:53:20.5, 1:53 PM or 2pm as hours since midnight, from 0 to 24. */
bool time_of_day_read(Text text, double *hours);

static inline bool is_time_of_day(double hours)
{
    return hours >= 0 && hours <= 24;
}

/* Writes 13:53, with seconds and their fraction if there are any. Returns the length. */
size_t time_of_day_format(double hours, char text[DATE_TEXT_SIZE]);

static inline unsigned last_year_of(const Notation *notation)
{
    return notation->last_year ? YEAR_BASE + notation->last_year : POSIX_LAST_YEAR;
}

/* Reads a date, with or without a time, as seconds since 1970 UTC and its clock's offset from that.
 * The notation's order settles 01/02/2024; if it is unknown, the day is taken to come first. */
bool date_read(Text text, const Notation *notation, double *seconds, int32_t *offset,
               SpellingFlags *flags);

/* How many whole days a text names that was read as `seconds`: 1 for 2024-01-31 or 20240131, 31 for
 * 2024-01, and 0 if it has a time. */
unsigned date_days_named(Text text, double seconds);

/* The start of a day in UTC, if the calendar has that day. */
bool date_midnight(unsigned year, unsigned month, unsigned day, double *seconds);

enum { SECONDS_PER_DAY = 86400 };
#define FIRST_SECOND (-62135596800.0) /* of the year 1 */
#define LAST_SECOND 253402300799.0    /* of the year 9999 */
bool date_in_range(double seconds);

/* Copies the words into the arena, without repeats. Gives NULL for no words. */
bool missing_new(Names words, Arena *arena, const MissingWords **out, Error *err);

/* Makes an array with the words of each column. `shared` is from missing_new, and may be NULL. */
bool missing_by_column(const MissingWords *shared, const NameIndex *columns, Arena *arena,
                       const MissingWords ***out, Error *err);

bool missing_has_number(const MissingWords *missing, double value);

/* NA, #DIV/0! and the like are missing values among numbers and dates, but ordinary values
 * elsewhere. Each marker has its own bit, and any other text gives 0. */
typedef uint32_t MissingMarkers;
MissingMarkers missing_marker(Text text);

/* Whether the text is one of the words, in any letter case. */
bool is_among(Text text, const char *const *words, size_t count);

bool is_infinity(Text text);

/* "Total", "Sum" and the like. */
bool is_total_label(Text text);

/* A total's label, or one that may follow it: "Average", "Count" and the like. */
bool is_summary_label(Text text);

/* Reads true and false, yes and no, their initials, and 1 and 0, in any letter case. */
bool boolean_read(Text text, bool *truth);

/* A word's letter case, judged by its first two letters. */
LetterCase word_case(Text word);

/* The case in which the text spells true or false; CASE_AS_TYPED if it does not. */
LetterCase boolean_case_of(Text text);

/* The text, or if it is true or false, that word in the given case. */
Text boolean_in_case(Text text, LetterCase wanted);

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

static inline bool starts_with(Text text, const char *word)
{
    return take_prefix(&text, word);
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The form in which the numbers are dates, or NUMERIC_NONE if that is in doubt. If they are
 * `declared` to be dates, only the form is in question. */
NumericDate numeric_date_guess(const char *name, const double *numbers, size_t rows, bool declared);

/* Reads a number in its column's form, or else in any form that makes it a date of our own era. */
bool numeric_date_read(double number, NumericDate form, double *seconds);

/* The number that stands for a cell in its column's form, or NaN where it is missing. */
double numeric_date_write(const Column *dates, size_t row);

/* Such as "YYYYMMDD", or "milliseconds since 1970". */
const char *numeric_date_name(NumericDate form);
