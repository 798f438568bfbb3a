#include "layout.h"

#include "fitd/table/limits.h"
#include "table/csv/csv_reader.h"
#include "table/json/json_reader.h"
#include "table/workbook/sheet.h"

bool layout_open(UploadBody *body, TableLayout *out, Error *err)
{
    *out = (TableLayout){.body = body};
    if (body->is_json)
        return json_open(out, err);
    if (body->options->format != FORMAT_BASKETS)
        return csv_open(out, err) || error_in_sheet(err, body->sheet);
    out->kind = LAYOUT_BASKETS;
    return true;
}

size_t layout_capacity(const TableLayout *layout, size_t sinks)
{
    /* A row that fills every sink has at least a byte for each. */
    if (layout->kind == LAYOUT_CSV || sinks == 0)
        return layout->max_rows;
    return MIN(layout->max_rows, layout->body->text.length / sinks + 1);
}

bool layout_scan(const TableLayout *layout, RowScan *scan, Error *err)
{
    scan->rows = scan->blank_rows = scan->last_blank_rows = 0;
    if (layout->body->sheet)
        return sheet_scan_rows(layout, scan, err);
    if (layout->kind == LAYOUT_TENSORS)
        return tensor_scan_rows(layout, scan, err);
    return layout->kind == LAYOUT_CSV ? csv_scan_rows(layout, scan, err)
                                      : json_scan_rows(layout, scan, err);
}

bool scan_pass_row(RowScan *scan, Error *err)
{
    if (scan->keeps_bad_rows)
        scan->rows++;
    else
        TRY(row_faults_add(scan->faults, scan->rows + scan->faults->count, err));
    scan->last_blank_rows = 0;
    return cancellation_check(err);
}

void scan_forget_shifted_cells(RowScan *scan)
{
    for (size_t s = 0; scan->keeps_bad_rows && s < scan->count; s++)
        if (s != scan->sink_indices[0])
            ((uint32_t *)scan->sinks[s].cells)[scan->rows] = NO_CODE;
}

bool refuse_duplicate(Text name, Error *err)
{
    g_autofree char *column = g_strndup(name.bytes, name.length);
    return fail_at(err, ERR_INVALID, 0, column,
                   "the column name \"%.*s\" is a duplicate; rename or remove one of the two",
                   TEXT_EXCERPT(name));
}

bool refuse_many_rows(Error *err)
{
    return fail(err, ERR_TOO_LARGE, NULL, "the table has more than the limit of %d rows",
                TABLE_MAX_ROWS);
}

bool refuse_many_columns(Error *err)
{
    return fail(err, ERR_TOO_LARGE, NULL, "the table has more than the limit of %d columns",
                TABLE_MAX_COLUMNS);
}

void layout_warn(const TableLayout *layout, Warnings *warnings)
{
    csv_warn_of_short_lines(layout, warnings);
    if (!layout->body->wanted) /* a schema's names leave no doubt */
        json_warn_of_labels(layout, warnings);
}

static Text header_cell(const TableLayout *layout, size_t column)
{
    return trim_cell(text_of(layout->header.count > 0 ? layout->header.items[column] : ""));
}

bool layout_header_is_blank(const TableLayout *layout, size_t position)
{
    return layout->header.count > 0 && header_cell(layout, position).length == 0;
}

static bool is_padding(const TableLayout *layout, size_t position, const Column *column,
                       size_t rows)
{
    bool padding = layout_header_is_blank(layout, position) ||
                   (layout->kind == LAYOUT_CSV && position >= layout->min_width);
    for (size_t r = 0; padding && r < rows; r++)
        padding = cell_is_missing(column, r);
    return padding;
}

void layout_drop_padding(const TableLayout *layout, TableBuilder *builder, size_t first,
                         Warnings *warnings)
{
    size_t width = first;
    for (size_t c = first; c < builder->table.width; c++) {
        const Column *column = &builder->columns[c];
        if (is_padding(layout, c - first, column, builder->table.rows))
            continue;
        if (column->blank_header && c > first)
            warn(warnings, "column_named", "a column with no name in the header was named \"%s\"",
                 column->name);
        builder->columns[width++] = *column;
    }
    builder->table.width = width;
}

/* Names a column x0, x1 and so on, adding underscores if the header already has that name. */
static const char *default_name(size_t column, const Dictionary *taken, Arena *arena, Error *err)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "x%zu", column);
    while (dictionary_find(taken, (Text){name->str, name->len}) != NO_CODE)
        g_string_append_c(name, '_');
    return arena_text(arena, (Text){name->str, name->len}, err);
}

bool layout_names(const TableLayout *layout, Arena *arena, Names *out, Error *err)
{
    g_auto(Dictionary) taken = {0};
    const char **names;
    TRY(ARENA_NEW(arena, names, layout->width, err));
    for (size_t c = 0; c < layout->width; c++) {
        Text name = header_cell(layout, c);
        uint32_t code;
        if (name.length == 0)
            continue;
        if (name.length > TABLE_MAX_NAME_BYTES)
            return fail(err, ERR_TOO_LARGE, NULL,
                        "the column name \"%.*s\" is longer than the limit of %d bytes; shorten it",
                        TEXT_EXCERPT(name), TABLE_MAX_NAME_BYTES);
        TRY(level_add(&taken, name, "", &code, err));
        names[c] = arena_text(arena, dictionary_text(&taken, code), err);
        TRY(names[c]);
    }
    for (size_t c = 0; c < layout->width; c++) {
        if (!names[c])
            names[c] = default_name(c, &taken, arena, err);
        TRY(names[c]);
    }
    *out = (Names){names, layout->width};
    return true;
}
