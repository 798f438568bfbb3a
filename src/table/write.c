#include "fitd/table/write.h"

#include "draft.h"
#include "fitd/base/csv.h"

static void write_csv_cell(const Column *column, size_t row, Writer *out)
{
    if (column->type == COLUMN_BASKET) {
        for (uint64_t i = column->starts[row]; i < column->starts[row + 1]; i++)
            csv_write_text(out, dictionary_text(column->levels, column->codes[i]));
    } else if (cell_is_missing(column, row)) {
        csv_write_text(out, text_of(""));
    } else if (column->type == COLUMN_NUMBER) {
        csv_write_number(out, column->numbers[row]);
    } else if (column->type == COLUMN_DATE) {
        char date[DATE_TEXT_SIZE];
        csv_write_text(out, (Text){date, date_format(column->numbers[row], date)});
    } else {
        csv_write_text(out, dictionary_text(column->levels, column->codes[row]));
    }
}

void table_write_csv_cells(const Table *table, size_t row, Writer *out)
{
    for (size_t c = 0; c < table->width; c++)
        write_csv_cell(&table->columns[c], row, out);
}

static void write_kept_cell(const Column *column, size_t row, Writer *out)
{
    if (column->codes[row] == NO_CODE)
        write_null(out, NULL);
    else if (column->literals && column->literals[row])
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
