#include "fitd/table/packed.h"

#include "builder.h"

bool pack_cell(Buffer *cells, const Column *column, size_t row, Error *err)
{
    if (column->type == COLUMN_NUMBER)
        return pack_number(cells, column->numbers[row], err);
    if (column->type == COLUMN_DATE)
        return pack_date(cells, column->numbers[row], column->offsets ? column->offsets[row] : 0,
                         err);
    uint32_t code = column->codes[row];
    return pack_text(cells, code == NO_CODE ? text_of("") : dictionary_text(column->levels, code),
                     err);
}

bool pack_missing(Buffer *cells, ColumnType type, Error *err)
{
    return type == COLUMN_NUMBER ? pack_number(cells, NAN, err)
           : type == COLUMN_DATE ? pack_date(cells, NAN, 0, err)
                                 : pack_text(cells, text_of(""), err);
}

static void take(const char **at, void *value, size_t size)
{
    memcpy(value, *at, size);
    *at += size;
}

static void unpack_value(const char **at, ColumnSink *sink, size_t row)
{
    double value;
    int32_t offset = 0;
    take(at, &value, sizeof value);
    ((double *)sink->cells)[row] = isfinite(value) ? value : NAN;
    if (sink->rule->mode == CELLS_AS_DATES)
        take(at, &offset, sizeof offset);
    if (sink->offsets && offset != 0) {
        sink->offsets[row] = offset;
        sink->flags |= HAS_UTC_OFFSET;
    }
}

static bool unpack_text(const char **at, ColumnSink *sink, size_t row, Error *err)
{
    uint32_t length, *code = (uint32_t *)sink->cells + row;
    take(at, &length, sizeof length);
    if (length == 0 || length == NO_CODE) {
        *code = length == 0 ? NO_CODE : code[-1];
        return true;
    }
    Text text = {*at, length};
    *at += length;
    return dictionary_add(sink->levels, text, code, err);
}

static bool unpack_row(const char **at, ColumnSink *sinks, size_t width, size_t row, Error *err)
{
    for (ColumnSink *sink = sinks; sink < sinks + width; sink++) {
        if (sink->levels)
            TRY(unpack_text(at, sink, row, err));
        else
            unpack_value(at, sink, row);
    }
    return true;
}

bool table_unpack(const Table *headings, const Text *parts, size_t part_count, size_t rows,
                  Table **out, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(TableBuilder) builder = NULL;
    size_t width = headings->width, row = 0;
    CellRule *rules;
    ColumnSink *sinks;
    TRY(builder_copy(headings, &builder, err));
    TRY(ARENA_NEW(&arena, rules, width, err) && ARENA_NEW(&arena, sinks, width, err));
    for (size_t c = 0; c < width; c++) {
        const Column *column = &headings->columns[c];
        rules[c] = rule_for(column->name, column->type, *column->notation);
        sinks[c].rule = &rules[c];
    }
    TRY(sinks_allocate_cells(&builder->arena, sinks, width, rows, err));
    for (const Text *part = parts; part < parts + part_count; part++)
        for (const char *at = part->bytes; at < part->bytes + part->length; row++)
            TRY(unpack_row(&at, sinks, width, row, err));
    for (size_t c = 0; c < width; c++)
        column_from_sink(&builder->columns[c], &sinks[c]);
    builder->table.rows = rows;
    *out = builder_finish(&builder);
    return true;
}
