/* A CSV does not say whether its first line is a header, or its last row a total. Strong evidence
 * against the usual reading is an error that an option settles; weak evidence is a warning. */
#include "draft.h"
#include "grid.h"

#include <math.h>

enum {
    FIRST_YEAR = 1700,
    LAST_YEAR = 2200,
    LONG_SERIES = 8, /* rising names, such as wavelengths, that are unlikely to be chance */
    SEVERAL_ROWS = 5,
};

/* How the names above number and date columns read. */
typedef struct {
    size_t values, words;
    bool years, rising, even;
    bool above_years; /* so the names are as likely the first of them */
} NameSeries;

static bool is_year(double value)
{
    return value >= FIRST_YEAR && value <= LAST_YEAR && value == trunc(value);
}

static NameSeries name_series(const Table *table)
{
    NameSeries series = {.years = true, .rising = true, .even = true, .above_years = true};
    double last = 0, step = 0;
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        if (!holds_numbers(column->type) || column->blank_header)
            continue;
        Census census = {0};
        double value = census_count(&census, text_of(column->name), &(Notation){0}, 1);
        if (census.markers > 0)
            continue;
        if ((column->type == COLUMN_DATE ? census.dates : census.numbers) == 0) {
            series.words++;
            continue;
        }
        series.years &= is_year(value);
        series.above_years &= is_year(column->numbers[0]);
        series.rising &= series.values == 0 || value > last;
        series.even &= value == trunc(value) && (series.values < 2 || value - last == step);
        step = value - last;
        last = value;
        series.values++;
    }
    return series;
}

/* Whether most columns are categories that hold their own names. */
static bool names_recur(const Table *table)
{
    size_t recurring = 0;
    for (const Column *column = table->columns; column < table->columns + table->width; column++)
        recurring += column->type == COLUMN_CATEGORY &&
                     dictionary_find(column->levels, text_of(column->name)) != NO_CODE;
    return recurring * 2 > table->width;
}

static bool check_first_line(const Grid *grid, const Table *table, Warnings *warnings, Error *err)
{
    NameSeries series = name_series(table);
    if (series.words > 0 ||
        (series.values > 0 ? series.years && !series.above_years : !names_recur(table)))
        return true;
    size_t line = body_line(grid->body, grid->lines.bytes);
    if (!series.years && !(series.rising && (series.even || series.values >= LONG_SERIES)))
        return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                       "line %zu looks like data, and not a header; add header=false if it is a "
                       "row, or header=true if it names the columns",
                       line);
    warn(warnings, "header_assumed",
         "line %zu was read as the header, though it resembles the rows; add header=false if it "
         "is a row",
         line);
    return true;
}

/* What marks the last row out from those above it. */
typedef struct {
    size_t numbers, sums; /* its numbers, and those that add up their columns */
    size_t filled;
    size_t vacated;    /* cells that are empty where no other row's are */
    const char *label; /* a word such as "Total" that no other row has */
} LastRow;

static void weigh_number(const double *numbers, size_t last, LastRow *row)
{
    double sum = 0, size = 0;
    size_t terms = 0, present = 0;
    for (size_t r = 0; r < last; r++) {
        if (isnan(numbers[r]))
            continue;
        sum += numbers[r];
        size += fabs(numbers[r]);
        present++;
        terms += numbers[r] != 0;
    }
    row->vacated += isnan(numbers[last]) && present == last;
    row->numbers += !isnan(numbers[last]);
    /* A spreadsheet adds the cells before it rounds them for display. */
    row->sums += terms >= 2 && fabs(sum - numbers[last]) <= 1e-3 * fabs(sum) + 1e-12 * size;
}

static void weigh_level(const Column *column, size_t last, LastRow *row)
{
    uint32_t code = column->codes[last];
    const char *label = code == NO_CODE ? NULL : dictionary_text(column->levels, code).bytes;
    if (label && !is_total_label(text_of(label)))
        return;
    for (size_t r = 0; r < last; r++) {
        if (column->codes[r] == code)
            return;
    }
    if (label)
        row->label = label;
    else
        row->vacated++;
}

static bool check_last_row(const Grid *grid, const Table *table, Warnings *warnings, Error *err)
{
    size_t last = table->rows - 1;
    LastRow row = {0};
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        row.filled += !cell_is_missing(column, last);
        if (!holds_numbers(column->type))
            weigh_level(column, last, &row);
    }
    /* With neither a label nor a gap it is a row like any other, whatever it adds up to. */
    if (last < 2 || (!row.label && row.filled == table->width))
        return true;
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        if (holds_numbers(column->type))
            weigh_number(column->numbers, last, &row);
    }
    bool unlabelled_total = row.vacated > 0 && row.sums == row.filled;
    bool total = row.sums > 0 && (row.label || (unlabelled_total && last >= SEVERAL_ROWS));
    bool note = row.filled == 1 && row.numbers == 0 && row.vacated >= 2;
    if (!total && !note && !row.label && !(unlabelled_total && row.sums > 1))
        return true;
    size_t line = body_line(grid->body, grid->lines.bytes + grid->lines.length);
    if (total)
        return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                       "the last row, by line %zu, holds the totals of the rows above; add "
                       "skip_footer=1 to pass over it, or skip_footer=0 to keep it",
                       line);
    warn(warnings, "footer_kept",
         "the last row, by line %zu, may be a total or a note, and was kept; add skip_footer=1 to "
         "pass over it",
         line);
    return true;
}

bool csv_check_ends(const Grid *grid, const Table *table, Warnings *warnings, Error *err)
{
    const ReadOptions *options = grid->body->options;
    if (options->header == PARAM_UNSET)
        TRY(check_first_line(grid, table, warnings, err));
    return options->skip_footer != PARAM_UNSET || check_last_row(grid, table, warnings, err);
}
