/* A CSV does not say whether its last rows are totals or notes. Strong evidence that they are is an
 * error that an option settles; weak evidence is a warning. */
#include "table/draft.h"
#include "table/read/grid.h"
#include "table/read/remedies.h"

#include <math.h>

enum { SEVERAL_ROWS = 5, SENTENCE_SPACES = 2, MAX_SUMMARIES = 6 };

/* What marks the last row out from those above it. */
typedef struct {
    size_t numbers, sums; /* its numbers, and those that add up their columns */
    size_t towering;      /* sums too far above their terms to be chance */
    size_t filled;
    size_t vacated; /* cells that are empty where no other row's are */
    bool labelled;  /* by a word such as "Total" that no other row has */
} LastRow;

static bool is_blank_row(const Table *table, size_t row)
{
    for (size_t c = 0; c < table->width; c++)
        TRY(cell_is_missing(&table->columns[c], row));
    return true;
}

/* The columns whose last cell is their only gap, blank rows aside. */
static size_t count_vacated(const Table *table)
{
    size_t last = table->rows - 1, blanks = 0, vacated = 0;
    for (size_t r = 0; r < last; r++)
        blanks += is_blank_row(table, r);
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        size_t gaps = 0;
        if (!cell_is_missing(column, last))
            continue;
        for (size_t r = 0; r < last && gaps <= blanks; r++)
            gaps += cell_is_missing(column, r);
        vacated += gaps == blanks;
    }
    return vacated;
}

static void weigh_number(const double *numbers, size_t last, LastRow *row)
{
    double sum = 0, size = 0, largest = 0;
    size_t terms = 0;
    for (size_t r = 0; r < last; r++) {
        if (isnan(numbers[r]))
            continue;
        sum += numbers[r];
        size += fabs(numbers[r]);
        largest = MAX(largest, fabs(numbers[r]));
        terms += numbers[r] != 0;
    }
    row->numbers += !isnan(numbers[last]);
    /* A spreadsheet adds the cells before it rounds them for display. */
    bool adds_up = terms >= 2 && fabs(sum - numbers[last]) <= 1e-3 * fabs(sum) + 1e-12 * size;
    row->sums += adds_up;
    row->towering += adds_up && terms >= SEVERAL_ROWS && fabs(numbers[last]) > 2.5 * largest;
}

static bool is_first_of_its_level(const Column *column, size_t row)
{
    for (size_t r = 0; r < row; r++) {
        if (column->codes[r] == column->codes[row])
            return false;
    }
    return true;
}

static void weigh_level(const Column *column, size_t last, LastRow *row)
{
    uint32_t code = column->codes[last];
    if (code != NO_CODE && is_total_label(dictionary_text(column->levels, code)))
        row->labelled |= is_first_of_its_level(column, last);
}

/* `suspect` has every number weighed, even in a row that nothing marks out. */
static LastRow weigh_last_row(const Table *table, bool suspect)
{
    const Column *end = table->columns + table->width;
    size_t last = table->rows - 1;
    LastRow row = {0};
    for (const Column *column = table->columns; column < end; column++) {
        row.filled += !cell_is_missing(column, last);
        if (!holds_numbers(column->type))
            weigh_level(column, last, &row);
    }
    if (row.filled < table->width)
        row.vacated = count_vacated(table);
    /* With neither a label nor a gap, one number that is no sum shows it to be like any other. */
    bool marked = suspect || row.labelled || row.filled < table->width;
    for (const Column *column = table->columns; column < end; column++) {
        if (holds_numbers(column->type) && (marked || row.towering == row.numbers))
            weigh_number(column->numbers, last, &row);
    }
    return row;
}

static bool is_total(LastRow row, size_t rows)
{
    if (row.labelled && (row.sums > 0 || row.vacated > 0))
        return true;
    if (row.vacated > 0 && row.sums > 0 && row.sums == row.filled && rows > SEVERAL_ROWS)
        return true;
    return row.towering >= 2 && row.towering == row.numbers;
}

static bool has_only_first_cell(const Table *table, size_t row)
{
    for (size_t c = 0; c < table->width; c++) {
        if (cell_is_missing(&table->columns[c], row) == (c == 0))
            return false;
    }
    return true;
}

static bool reads_as_note(Text text)
{
    return strchr("*#(", text.bytes[0]) || strstr(text.bytes, ": ") || strstr(text.bytes, "：") ||
           count_byte(text, ' ') >= SENTENCE_SPACES;
}

/* Empty unless the cell holds a category. */
static Text label_in(const Column *column, size_t row)
{
    bool has_label = column->type == COLUMN_CATEGORY && column->codes[row] != NO_CODE;
    return has_label ? dictionary_text(column->levels, column->codes[row]) : text_of("");
}

/* Beside a single other column, a lone first cell is as likely to be a row with a gap. */
static bool is_remark(const Table *table, size_t row)
{
    Text text = label_in(table->columns, row);
    return text.length > 0 && has_only_first_cell(table, row) &&
           (table->width > 2 || reads_as_note(text));
}

/* Whether the row is labelled as a total, with only other summaries and remarks below it. */
static bool opens_summaries(const Table *table, size_t row)
{
    const Column *labels = table->columns, *end = labels + table->width;
    while (labels < end && !is_total_label(label_in(labels, row)))
        labels++;
    TRY(labels < end);
    for (size_t r = row + 1; r < table->rows; r++)
        TRY(is_summary_label(label_in(labels, r)) || is_remark(table, r));
    return true;
}

/* The rows from one of totals to the end, where an average or a count may follow it; else 0. */
static size_t count_summaries(const Table *table)
{
    if (is_total(weigh_last_row(table, false), table->rows))
        return 1;
    for (size_t count = 2; count <= MAX_SUMMARIES && count + 1 < table->rows; count++) {
        if (!opens_summaries(table, table->rows - count))
            continue;
        Table upper = {table->rows - count + 1, table->width, table->columns};
        LastRow row = weigh_last_row(&upper, false);
        if (row.labelled && row.sums > 0)
            return count;
    }
    return 0;
}

/* Rows at the end that hold a remark in the first cell and nothing else, unlike all those above. */
static size_t count_notes(const Table *table)
{
    const Column *first = table->columns;
    if (table->width < 2 || first->type != COLUMN_CATEGORY)
        return 0;
    size_t rows = table->rows;
    bool remark = false;
    for (;
         rows > 2 && table->rows - rows < MAX_FOOTER_LINES && has_only_first_cell(table, rows - 1);
         rows--)
        remark |= reads_as_note(dictionary_text(first->levels, first->codes[rows - 1])) &&
                  is_first_of_its_level(first, rows - 1);
    for (size_t r = 0; remark && r < rows; r++)
        remark = !has_only_first_cell(table, r);
    return remark ? table->rows - rows : 0;
}

static size_t last_line(const Grid *grid)
{
    return body_line(grid->body, grid->lines.bytes + grid->lines.length);
}

/* The skip_footer that passes over this many more rows. */
static size_t footer_with(const Grid *grid, size_t rows)
{
    return (size_t)MAX(grid->body->options->skip_footer, 0) + rows;
}

/* Not where it would bring back lines that the request passes over. */
static Remedy keep_every_row(const Grid *grid)
{
    return remedy_if(grid->body->options->skip_footer == PARAM_UNSET,
                     REMEDY("Keep every row", count_option("skip_footer", 0)));
}

static bool refuse_footer(const Grid *grid, size_t rows, const char *finding, Error *err)
{
    size_t line = last_line(grid);
    return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                   "the table ends, by line %zu, in %s; add skip_footer=%zu to pass over that, or "
                   "skip_footer=0 to keep every row",
                   line, finding, footer_with(grid, rows)) ||
           offer(err,
                 REMEDY("Skip the footer", count_option("skip_footer", footer_with(grid, rows))),
                 keep_every_row(grid));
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

/* The first subtotal is the total of all the rows above it. */
static void question_subtotals(const Grid *grid, const Table *table, Warnings *warnings)
{
    size_t above = first_mention_of_total(table);
    if (above < 2 || above + 1 >= table->rows)
        return;
    LastRow row = weigh_last_row(&(Table){above + 1, table->width, table->columns}, true);
    if (row.sums * 2 > row.numbers || (row.labelled && is_total(row, above + 1)))
        suggest(warn(warnings, "subtotals_kept",
                     "row %zu looks like a subtotal of the rows above it, and was kept; remove any "
                     "subtotals from the file, or a model will learn from them",
                     above + 1),
                keep_every_row(grid));
}

static bool is_open_to_question(const Grid *grid, const Table *table)
{
    return grid->body->options->skip_footer != 0 && table->rows > 2;
}

bool csv_check_totals(const Grid *grid, const Table *table, Error *err)
{
    size_t rows = is_open_to_question(grid, table) ? count_summaries(table) : 0;
    return rows == 0 || refuse_footer(grid, rows, "the totals of the rows above", err);
}

bool csv_check_footer(const Grid *grid, const Table *table, Warnings *warnings, Error *err)
{
    if (!is_open_to_question(grid, table))
        return true;
    size_t notes = count_notes(table);
    if (notes > 0)
        return refuse_footer(grid, notes, "what looks like a note", err);
    TRY(csv_check_totals(grid, table, err));
    question_subtotals(grid, table, warnings);
    LastRow row = weigh_last_row(table, false);
    bool bare = row.filled == 1 && row.numbers == 0 && row.vacated >= 2;
    if (bare || row.labelled || (row.vacated > 0 && row.sums == row.filled && row.sums > 1))
        suggest(warn(warnings, "footer_kept",
                     "the last row, by line %zu, may be a total or a note, and was kept; add "
                     "skip_footer=%zu to pass over it",
                     last_line(grid), footer_with(grid, 1)),
                keep_every_row(grid),
                REMEDY("Skip the last row", count_option("skip_footer", footer_with(grid, 1))));
    return true;
}
