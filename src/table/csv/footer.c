/* A CSV does not say whether its last rows are totals or notes. Strong evidence that they are gives
 * an error, which skip_footer resolves. Weak evidence gives a warning. */
#include "csv_reader.h"
#include "table/read/remedies.h"

enum { SEVERAL_ROWS = 5, SENTENCE_SPACES = 2, MAX_SUMMARIES = 6 };

/* The signs that the last row is not a row of data. */
typedef struct {
    size_t numbers, sums; /* its numbers, and how many of them equal their column's sum */
    size_t large_sums;    /* sums so much larger than their terms that chance is unlikely */
    size_t filled;        /* cells that are not empty */
    size_t new_missing;   /* empty cells in columns that have no other empty cell */
    bool has_total_label; /* it has a word such as "Total" that no other row has */
} TotalSigns;

static bool is_blank_from(const Table *table, size_t row, size_t first_column)
{
    for (size_t c = first_column; c < table->width; c++)
        if (!cell_is_missing(&table->columns[c], row))
            return false;
    return true;
}

/* Counts the columns whose only missing cell is the last, not counting blank rows. */
static size_t count_new_missing(const Table *table)
{
    size_t last = table->rows - 1, blanks = 0, new_missing = 0;
    for (size_t r = 0; r < last; r++)
        blanks += is_blank_from(table, r, 0);
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        size_t missing = 0;
        if (!cell_is_missing(column, last))
            continue;
        for (size_t r = 0; r < last && missing <= blanks; r++)
            missing += cell_is_missing(column, r);
        new_missing += missing == blanks;
    }
    return new_missing;
}

static void compare_with_sum(const double *numbers, size_t last, TotalSigns *row)
{
    double sum = 0, sum_of_magnitudes = 0, largest = 0;
    size_t terms = 0;
    for (size_t r = 0; r < last; r++) {
        if (isnan(numbers[r]))
            continue;
        sum += numbers[r];
        sum_of_magnitudes += fabs(numbers[r]);
        largest = MAX(largest, fabs(numbers[r]));
        terms += numbers[r] != 0;
    }
    row->numbers += !isnan(numbers[last]);
    /* A spreadsheet adds the cells before it rounds them for display. */
    bool adds_up =
        terms >= 2 && fabs(sum - numbers[last]) <= 1e-3 * fabs(sum) + 1e-12 * sum_of_magnitudes;
    row->sums += adds_up;
    row->large_sums += adds_up && terms >= SEVERAL_ROWS && fabs(numbers[last]) > 2.5 * largest;
}

static bool is_first_of_its_level(const Column *column, size_t row)
{
    for (size_t r = 0; r < row; r++) {
        if (column->codes[r] == column->codes[row])
            return false;
    }
    return true;
}

/* With `check_all`, every number is compared with its column's sum, even in an ordinary row. */
static TotalSigns last_row_signs(const Table *table, bool check_all)
{
    const Column *end = table->columns + table->width;
    size_t last = table->rows - 1;
    TotalSigns row = {0};
    for (const Column *column = table->columns; column < end; column++) {
        row.filled += !cell_is_missing(column, last);
        if (!holds_numbers(column->type) && column->codes[last] != NO_CODE &&
            is_total_label(dictionary_text(column->levels, column->codes[last])))
            row.has_total_label |= is_first_of_its_level(column, last);
    }
    if (row.filled < table->width)
        row.new_missing = count_new_missing(table);
    /* In a row with no label or empty cell, the first number that is not a large sum ends the
     * search. */
    bool compare_all = check_all || row.has_total_label || row.filled < table->width;
    for (const Column *column = table->columns; column < end; column++) {
        if (holds_numbers(column->type) && (compare_all || row.large_sums == row.numbers))
            compare_with_sum(column->numbers, last, &row);
    }
    return row;
}

static bool is_total(TotalSigns row, size_t rows)
{
    if (row.has_total_label && (row.sums > 0 || row.new_missing > 0))
        return true;
    if (row.new_missing > 0 && row.sums > 0 && row.sums == row.filled && rows > SEVERAL_ROWS)
        return true;
    return row.large_sums >= 2 && row.large_sums == row.numbers;
}

static bool has_only_first_cell(const Table *table, size_t row)
{
    return !cell_is_missing(&table->columns[0], row) && is_blank_from(table, row, 1);
}

static bool reads_as_note(Text text)
{
    return strchr("*#(", text.bytes[0]) || strstr(text.bytes, ": ") || strstr(text.bytes, "：") ||
           count_byte(text, ' ') >= SENTENCE_SPACES;
}

/* The cell's text if it holds a category, and otherwise "". */
static Text label_in(const Column *column, size_t row)
{
    bool has_label = column->type == COLUMN_CATEGORY && column->codes[row] != NO_CODE;
    return has_label ? dictionary_text(column->levels, column->codes[row]) : text_of("");
}

/* With only two columns, a lone first cell may be a row with a missing value, so it must also read
 * like a note. */
static bool is_note(const Table *table, size_t row)
{
    Text text = label_in(table->columns, row);
    return text.length > 0 && has_only_first_cell(table, row) &&
           (table->width > 2 || reads_as_note(text));
}

/* Whether the row is labelled as a total, with only other summaries and remarks below it. */
static bool starts_summaries(const Table *table, size_t row)
{
    const Column *labels = table->columns, *end = labels + table->width;
    while (labels < end && !is_total_label(label_in(labels, row)))
        labels++;
    if (labels == end)
        return false;
    for (size_t r = row + 1; r < table->rows; r++)
        if (!is_summary_label(label_in(labels, r)) && !is_note(table, r))
            return false;
    return true;
}

/* Counts the rows from a row of totals to the end, since an average or a count may follow the
 * totals. Returns 0 if there are no totals. */
static size_t count_summaries(const Table *table)
{
    if (is_total(last_row_signs(table, false), table->rows))
        return 1;
    for (size_t count = 2; count <= MAX_SUMMARIES && count + 1 < table->rows; count++) {
        if (!starts_summaries(table, table->rows - count))
            continue;
        Table to_totals = {table->rows - count + 1, table->width, table->columns};
        TotalSigns row = last_row_signs(&to_totals, false);
        if (row.has_total_label && row.sums > 0)
            return count;
    }
    return 0;
}

/* Counts the last rows that hold only a note in the first cell, if no row above has that shape. */
static size_t count_notes(const Table *table)
{
    const Column *first = table->columns;
    if (table->width < 2 || first->type != COLUMN_CATEGORY)
        return 0;
    size_t rows = table->rows;
    bool found_note = false;
    for (;
         rows > 2 && table->rows - rows < MAX_FOOTER_LINES && has_only_first_cell(table, rows - 1);
         rows--)
        found_note |= reads_as_note(dictionary_text(first->levels, first->codes[rows - 1])) &&
                      is_first_of_its_level(first, rows - 1);
    for (size_t r = 0; found_note && r < rows; r++)
        found_note = !has_only_first_cell(table, r);
    return found_note ? table->rows - rows : 0;
}

static size_t last_line(const TableLayout *layout)
{
    return body_line(layout->body, layout->lines.bytes + layout->lines.length);
}

/* The value of skip_footer that would skip `rows` more rows than the request does. */
static size_t skip_footer_for(const TableLayout *layout, size_t rows)
{
    return (size_t)MAX(layout->body->options->skip_footer, 0) + rows;
}

/* This is offered only if the request has no skip_footer, since it would undo that. */
static Remedy keep_every_row(const TableLayout *layout)
{
    return remedy_if(layout->body->options->skip_footer == PARAM_UNSET,
                     REMEDY("Keep every row", count_option("skip_footer", 0)));
}

static bool refuse_footer(const TableLayout *layout, size_t rows, const char *finding, Error *err)
{
    size_t line = last_line(layout);
    return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                   "the table ends, by line %zu, in %s; add skip_footer=%zu to pass over that, or "
                   "skip_footer=0 to keep every row",
                   line, finding, skip_footer_for(layout, rows)) ||
           offer(err,
                 REMEDY("Skip the footer",
                        count_option("skip_footer", skip_footer_for(layout, rows))),
                 keep_every_row(layout));
}

/* Spreadsheets label a group's subtotal "East Total" or "Total East". */
static bool mentions_total(Text text)
{
    const char *first = strchr(text.bytes, ' ');
    return is_total_label(text) ||
           (first && (is_total_label((Text){text.bytes, (size_t)(first - text.bytes)}) ||
                      is_total_label(text_of(strrchr(first, ' ') + 1))));
}

/* The first row with a category that mentions a total, or else the number of rows. Levels are
 * numbered in order of arrival. */
static size_t first_mention_of_total(const Table *table)
{
    size_t first = table->rows;
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        if (column->type != COLUMN_CATEGORY)
            continue;
        uint32_t code = 0;
        while (code < column->levels->count &&
               !mentions_total(dictionary_text(column->levels, code)))
            code++;
        for (size_t r = 0; code < column->levels->count && r < first; r++)
            first = column->codes[r] == code ? r : first;
    }
    return first;
}

/* Only the first subtotal is tested, because it is the sum of all the rows above it. */
static void warn_of_subtotals(const TableLayout *layout, const Table *table, Warnings *warnings)
{
    size_t above = first_mention_of_total(table);
    if (above < 2 || above + 1 >= table->rows)
        return;
    TotalSigns row = last_row_signs(&(Table){above + 1, table->width, table->columns}, true);
    if (row.sums * 2 > row.numbers || (row.has_total_label && is_total(row, above + 1)))
        suggest(warn(warnings, "subtotals_kept",
                     "row %zu looks like a subtotal of the rows above it, and was kept; remove any "
                     "subtotals from the file, or a model will learn from them",
                     above + 1),
                keep_every_row(layout));
}

static bool may_have_footer(const TableLayout *layout, const Table *table)
{
    return layout->body->options->skip_footer != 0 && table->rows > 2;
}

bool csv_check_totals(const TableLayout *layout, const Table *table, Error *err)
{
    size_t rows = may_have_footer(layout, table) ? count_summaries(table) : 0;
    return rows == 0 || refuse_footer(layout, rows, "the totals of the rows above", err);
}

bool csv_check_footer(const TableLayout *layout, const Table *table, Warnings *warnings, Error *err)
{
    if (!may_have_footer(layout, table))
        return true;
    size_t notes = count_notes(table);
    if (notes > 0)
        return refuse_footer(layout, notes, "what looks like a note", err);
    TRY(csv_check_totals(layout, table, err));
    warn_of_subtotals(layout, table, warnings);
    TotalSigns row = last_row_signs(table, false);
    bool is_lone_label = row.filled == 1 && row.numbers == 0 && row.new_missing >= 2;
    if (is_lone_label || row.has_total_label ||
        (row.new_missing > 0 && row.sums == row.filled && row.sums > 1))
        suggest(
            warn(warnings, "footer_kept",
                 "the last row, by line %zu, may be a total or a note, and was kept; add "
                 "skip_footer=%zu to pass over it",
                 last_line(layout), skip_footer_for(layout, 1)),
            keep_every_row(layout),
            REMEDY("Skip the last row", count_option("skip_footer", skip_footer_for(layout, 1))));
    return true;
}
