/* A CSV does not say whether its first line is a header. Strong evidence against the usual reading
 * is an error that an option settles; weak evidence is a warning. */
#include "table/draft.h"
#include "table/read/grid.h"
#include "table/read/remedies.h"

#include <math.h>

enum {
    FIRST_YEAR = 1700,
    LAST_YEAR = 2200,
    LONG_SERIES = 8, /* rising names, such as wavelengths, that are unlikely to be chance */
    SENTENCE_SPACES = 3,
};

/* How the names above number and date columns read. */
typedef struct {
    size_t values, words;
    bool years, rising, even;
    bool positions;   /* 0, 1, 2..., as pandas names the columns of an array */
    bool above_years; /* so the names are as likely the first of them */
} NameSeries;

static bool is_year(double value)
{
    return value >= FIRST_YEAR && value <= LAST_YEAR && value == trunc(value);
}

static NameSeries name_series(const Table *table)
{
    NameSeries series = {
        .years = true, .rising = true, .even = true, .positions = true, .above_years = true};
    double last = 0, step = 0;
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        if (!holds_numbers(column->type) || column->blank_header)
            continue;
        Census census = {0};
        double value = census_count(&census, text_of(column->name), &(Notation){0}, 1);
        if (census.markers)
            continue;
        bool numeric = column->type == COLUMN_NUMBER || column->notation->numeric;
        if ((numeric ? census.numbers : census.dates + census.months) == 0) {
            series.words++;
            continue;
        }
        series.years &= is_year(value);
        series.above_years &= is_year(column->numbers[0]);
        series.rising &= series.values == 0 || value > last;
        series.even &= value == trunc(value) && (series.values < 2 || value - last == step);
        series.positions &= value == (double)series.values;
        step = value - last;
        last = value;
        series.values++;
    }
    return series;
}

/* How the names above the other columns read. */
typedef struct {
    size_t recurring; /* categories that hold their own names */
    size_t sentences; /* texts under a name as long as one of them */
    size_t labels;    /* the rest */
} NameWords;

static NameWords name_words(const Table *table)
{
    NameWords words = {0};
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        Text name = text_of(column->name);
        if (column->type == COLUMN_CATEGORY && dictionary_find(column->levels, name) != NO_CODE)
            words.recurring++;
        else if (column->type == COLUMN_TEXT && count_byte(name, ' ') >= SENTENCE_SPACES)
            words.sentences++;
        else
            words.labels += !holds_numbers(column->type);
    }
    return words;
}

/* Whether numbers make sense as the names of columns. */
static bool may_be_names(NameSeries series, NameWords words)
{
    if (series.values == 0 || !series.rising)
        return false;
    if (series.values >= LONG_SERIES)
        return true;
    if (words.recurring > 0)
        return false;
    return series.positions || (series.years && series.values >= 2) ||
           (series.even && series.values >= 3 && words.labels > 0);
}

bool csv_check_header(const Grid *grid, const Table *table, Warnings *warnings, Error *err)
{
    if (grid->body->options->header != PARAM_UNSET)
        return true;
    NameSeries series = name_series(table);
    if (series.words > 0)
        return true;
    NameWords words = name_words(table);
    bool like_rows = words.recurring > 0 && (words.recurring + words.sentences) * 2 > table->width;
    if (series.values > 0 ? series.years && !series.above_years : !like_rows)
        return true;
    size_t line = body_line(grid->body, grid->lines.bytes);
    if (!may_be_names(series, words))
        return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                       "line %zu looks like data, and not a header; add header=false if it is a "
                       "row, or header=true if it names the columns",
                       line) ||
               offer(err, FIRST_LINE_IS_ROW, FIRST_LINE_IS_HEADER);
    suggest(warn(warnings, "header_assumed",
                 "line %zu was read as the header, though it resembles the rows; add header=false "
                 "if it is a row",
                 line),
            FIRST_LINE_IS_HEADER, FIRST_LINE_IS_ROW);
    return true;
}
