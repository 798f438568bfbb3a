#include "grid.h"

#include "fitd/table/limits.h"

bool grid_open(Body *body, Grid *out, Error *err)
{
    *out = (Grid){.body = body};
    if (body->is_json)
        return json_open(out, err);
    if (body->options->format != FORMAT_BASKETS)
        return csv_open(out, err);
    out->form = GRID_BASKETS;
    return true;
}

size_t grid_capacity(const Grid *grid, size_t slots)
{
    /* A row that fills every slot has at least a byte for each. */
    if (grid->form == GRID_CSV || slots == 0)
        return grid->most_rows;
    return MIN(grid->most_rows, grid->body->text.length / slots + 1);
}

bool grid_fill(const Grid *grid, Sheet *sheet, Error *err)
{
    sheet->rows = sheet->blank_rows = sheet->last_blank_rows = 0;
    if (grid->form == GRID_TENSORS)
        return tensor_fill(grid, sheet, err);
    return grid->form == GRID_CSV ? csv_fill(grid, sheet, err) : json_fill(grid, sheet, err);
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

static Text typed_name(const Grid *grid, size_t column)
{
    return trim_cell(text_of(grid->header.count > 0 ? grid->header.items[column] : ""));
}

bool grid_header_is_blank(const Grid *grid, size_t position)
{
    return grid->header.count > 0 && typed_name(grid, position).length == 0;
}

static bool is_gap(const Grid *grid, size_t position, const Column *column, size_t rows)
{
    bool gap = grid_header_is_blank(grid, position) ||
               (grid->form == GRID_CSV && position >= grid->least_width);
    for (size_t r = 0; gap && r < rows; r++)
        gap = cell_is_missing(column, r);
    return gap;
}

void grid_drop_gaps(const Grid *grid, Draft *draft, size_t first, Warnings *warnings)
{
    size_t width = first;
    for (size_t c = first; c < draft->table.width; c++) {
        const Column *column = &draft->columns[c];
        if (is_gap(grid, c - first, column, draft->table.rows))
            continue;
        if (column->blank_header && c > first)
            warn(warnings, "column_named", "a column with no name in the header was named \"%s\"",
                 column->name);
        draft->columns[width++] = *column;
    }
    draft->table.width = width;
}

/* Underscores set it apart from a name that the header already has. */
static const char *made_name(size_t column, const Dictionary *taken, Arena *arena, Error *err)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "x%zu", column);
    while (dictionary_find(taken, (Text){name->str, name->len}) != NO_CODE)
        g_string_append_c(name, '_');
    return arena_text(arena, (Text){name->str, name->len}, err);
}

bool grid_names(const Grid *grid, Arena *arena, Names *out, Error *err)
{
    g_auto(Dictionary) taken = {0};
    const char **names;
    TRY(ARENA_NEW(arena, names, grid->width, err));
    for (size_t c = 0; c < grid->width; c++) {
        Text name = typed_name(grid, c);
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
    for (size_t c = 0; c < grid->width; c++) {
        if (!names[c])
            names[c] = made_name(c, &taken, arena, err);
        TRY(names[c]);
    }
    *out = (Names){names, grid->width};
    return true;
}
