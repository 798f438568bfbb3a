#include "fitd/table/write.h"

#include "column.h"
#include "fitd/base/csv.h"

/* Whether a category's cell is written in JSON without quotes. */
static bool is_literal(const Column *column, size_t row)
{
    if (!column->notation || !column->notation->numerals)
        return column_is_boolean(column);
    Text cell = dictionary_text(column->levels, column->codes[row]);
    char digits[NUMBER_TEXT_SIZE];
    double value;
    return number_parse(cell.bytes, cell.length, &value) && fabs(value) < 0x1p53 &&
           text_equal(cell, (Text){digits, number_format(value, digits)});
}

void column_write_cell(const Column *column, size_t row, Writer *out, const char *key)
{
    if (column->type == COLUMN_NUMBER && !cell_is_time_of_day(column, row)) {
        write_number(out, key, column->numbers[row]);
    } else if (column->type == COLUMN_BASKET) {
        write_array(out, key);
        for (uint64_t i = column->starts[row]; i < column->starts[row + 1]; i++)
            write_text(out, NULL, dictionary_text(column->levels, column->codes[i]));
        write_end(out);
    } else if (cell_is_missing(column, row)) {
        write_null(out, key);
    } else if (holds_numbers(column->type)) {
        write_text(out, key, spell_cell(column, row, &(ValueText){0}));
    } else if (is_literal(column, row)) {
        write_raw(out, key, dictionary_text(column->levels, column->codes[row]));
    } else {
        write_text(out, key, dictionary_text(column->levels, column->codes[row]));
    }
}

void table_write_rows(const Table *page, size_t total, Writer *out)
{
    write_array(out, "columns");
    for (size_t c = 0; c < page->width; c++)
        write_string(out, NULL, page->columns[c].name);
    write_end(out);
    write_array(out, "rows");
    for (size_t r = 0; r < page->rows; r++) {
        write_array(out, NULL);
        for (size_t c = 0; c < page->width; c++)
            column_write_cell(&page->columns[c], r, out, NULL);
        write_end(out);
    }
    write_end(out);
    write_count(out, "total", total);
}

void column_write_csv_cell(const Column *column, size_t row, Writer *out)
{
    if (column->type == COLUMN_BASKET) {
        for (uint64_t i = column->starts[row]; i < column->starts[row + 1]; i++)
            csv_write_text(out, dictionary_text(column->levels, column->codes[i]));
    } else if (cell_is_missing(column, row)) {
        csv_write_text(out, text_of(""));
    } else if (column->type == COLUMN_NUMBER && !cell_is_time_of_day(column, row)) {
        csv_write_number(out, column->numbers[row]);
    } else if (holds_numbers(column->type)) {
        csv_write_text(out, spell_cell(column, row, &(ValueText){0}));
    } else {
        csv_write_text(out, dictionary_text(column->levels, column->codes[row]));
    }
}

void table_write_csv_cells(const Table *table, size_t row, Writer *out)
{
    for (size_t c = 0; c < table->width; c++)
        column_write_csv_cell(&table->columns[c], row, out);
}

static void write_kept_cell(const Column *column, size_t row, Writer *out)
{
    if (column->codes[row] == NO_CODE)
        write_null(out, NULL);
    else if (column->literals ? column->literals[row] : is_literal(column, row))
        write_raw(out, NULL, dictionary_text(column->levels, column->codes[row]));
    else
        write_text(out, NULL, dictionary_text(column->levels, column->codes[row]));
}

void table_write_kept(const Table *kept, Writer *out, const char *key)
{
    write_object(out, key);
    for (const Column *column = kept->columns; column < kept->columns + kept->width; column++) {
        write_array(out, column->name);
        for (size_t row = 0; row < kept->rows; row++)
            write_kept_cell(column, row, out);
        write_end(out);
    }
    write_end(out);
}
