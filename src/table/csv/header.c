/* A CSV does not say whether its first line is a header. Strong evidence that the line is data
 * gives an error, which the option `header` resolves. Weak evidence gives a warning. */
#include "csv_reader.h"
#include "table/read/remedies.h"

enum {
    FIRST_YEAR = 1700,
    LAST_YEAR = 2200,
    LONG_SERIES = 8, /* this many rising names, such as wavelengths, are unlikely to be chance */
    SENTENCE_SPACES = 3,
    MAX_SUBHEADERS = 3,
};

/* What the header cells above the number and date columns look like. */
typedef struct {
    size_t values, words;
    bool years, rising, evenly_spaced;
    bool positions;   /* 0, 1, 2..., as pandas names the columns of an array */
    bool above_years; /* the first row holds years too, so the names may be data */
} NumericHeader;

static bool is_year(double value)
{
    return value >= FIRST_YEAR && value <= LAST_YEAR && value == trunc(value);
}

static NumericHeader numeric_header_of(const Table *table)
{
    NumericHeader series = {.years = true,
                            .rising = true,
                            .evenly_spaced = true,
                            .positions = true,
                            .above_years = true};
    double last = 0, step = 0;
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        if (!holds_numbers(column->type) || column->blank_header)
            continue;
        TypeCounts type_counts = {0};
        Notation notation = {.time_of_day = column->notation->time_of_day};
        memcpy(notation.unit, column->notation->unit, UNIT_SIZE);
        double value = classify_cell(&type_counts, text_of(column->name), &notation, 1);
        if (type_counts.markers)
            continue;
        bool numeric = column->type == COLUMN_NUMBER || column->notation->numeric;
        if ((numeric ? type_counts.numbers : type_counts.dates + type_counts.months) == 0) {
            series.words++;
            continue;
        }
        series.years &= is_year(value);
        series.above_years &= is_year(column->numbers[0]);
        series.rising &= series.values == 0 || value > last;
        series.evenly_spaced &=
            value == trunc(value) && (series.values < 2 || value - last == step);
        series.positions &= value == (double)series.values;
        step = value - last;
        last = value;
        series.values++;
    }
    return series;
}

/* What the header cells above the category and text columns look like. */
typedef struct {
    size_t recurring; /* category columns whose name is also one of their levels */
    size_t sentences; /* text columns whose name is as long as a sentence */
    size_t labels;    /* the rest */
} TextHeader;

static TextHeader text_header_of(const Table *table)
{
    TextHeader words = {0};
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
static bool may_be_names(NumericHeader series, TextHeader words)
{
    if (series.values == 0 || !series.rising)
        return false;
    if (series.values >= LONG_SERIES)
        return true;
    if (words.recurring > 0)
        return false;
    return series.positions || (series.years && series.values >= 2) ||
           (series.evenly_spaced && series.values >= 3 && words.labels > 0);
}

/* Whether no row but this one has its level, or has a gap if it has one. */
static bool is_unique_cell(const Column *column, size_t rows, size_t row)
{
    for (size_t r = row + 1; r < rows; r++)
        if (holds_numbers(column->type) ? isnan(column->numbers[r])
                                        : column->codes[r] == column->codes[row])
            return false;
    return true;
}

/* The signs that a row continues the header, as ",Response,Response" does in a survey. A word is
 * foreign if it does not come again in its column. */
typedef struct {
    size_t words, foreign;
    size_t among_few; /* foreign words in columns whose other cells keep to a few levels */
    bool repeats;     /* the first foreign word is foreign in another column too */
    bool lone_gap;    /* it lacks a number or date that every row below it has, such as an id */
} SubheaderSigns;

static bool is_subheader(const Table *table, size_t row)
{
    const Column *end = table->columns + table->width;
    for (const Column *column = table->columns; column < end; column++)
        if (holds_numbers(column->type) && !cell_is_missing(column, row))
            return false;
    SubheaderSigns signs = {0};
    Text first = {0};
    for (const Column *column = table->columns; column < end; column++) {
        if (holds_numbers(column->type)) {
            signs.lone_gap |= is_unique_cell(column, table->rows, row);
        } else if (column->codes[row] != NO_CODE) {
            signs.words++;
            if (!is_unique_cell(column, table->rows, row))
                continue;
            Text word = dictionary_text(column->levels, column->codes[row]);
            signs.repeats |= signs.foreign > 0 && text_equal(word, first);
            first = signs.foreign++ == 0 ? word : first;
            size_t levels = column->levels->count;
            signs.among_few += levels > 2 && 2 * levels <= table->rows;
        }
    }
    if (signs.repeats && (signs.lone_gap || signs.among_few >= 2))
        return true;
    return signs.foreign == signs.words && signs.among_few >= (signs.lone_gap ? 1 : 3);
}

static bool check_subheaders(const TableLayout *layout, const Table *table, Error *err)
{
    const ReadOptions *options = layout->body->options;
    if (options->header == 0 || options->skip_after_header != PARAM_UNSET)
        return true;
    size_t count = 0;
    while (count < MAX_SUBHEADERS && count + 2 < table->rows && is_subheader(table, count))
        count++;
    if (count == 0)
        return true;
    size_t line = body_line(layout->body, layout->row_lines.bytes);
    return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                   "line %zu looks like more of the header, as its words do not come again below "
                   "it; add skip_after_header=%zu to pass over that, or skip_after_header=0 if it "
                   "is a row",
                   line, count) ||
           offer(err,
                 REMEDY("Skip the rest of the header", count_option("skip_after_header", count)),
                 REMEDY("Keep every row", count_option("skip_after_header", 0)));
}

static bool check_first_line(const TableLayout *layout, const Table *table, Warnings *warnings,
                             Error *err)
{
    if (layout->body->options->header != PARAM_UNSET)
        return true;
    NumericHeader series = numeric_header_of(table);
    if (series.words > 0)
        return true;
    TextHeader words = text_header_of(table);
    bool like_rows = words.recurring > 0 && (words.recurring + words.sentences) * 2 > table->width;
    if (series.values > 0 ? series.years && !series.above_years : !like_rows)
        return true;
    size_t line = body_line(layout->body, layout->lines.bytes);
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

bool csv_check_header(const TableLayout *layout, const Table *table, Warnings *warnings, Error *err)
{
    return check_first_line(layout, table, warnings, err) && check_subheaders(layout, table, err);
}
