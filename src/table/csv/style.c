/* Finds how a CSV was written, so that a reply can be written in the same way. */
#include "table/read/grid.h"
#include "table/schema_private.h"

enum { SAMPLE_ROWS = 1000 };

/* What the spellings in the first rows reveal, in every column. */
static bool sample_traits(const Grid *grid, Traits *out, Error *err)
{
    Arena *arena = &grid->body->arena;
    static const Rule guess = {.name = "", .take = TAKE_GUESS};
    Census census = {0};
    double cells[SAMPLE_ROWS];
    Slot slot = {.rule = &guess, .cells = cells, .census = &census};
    uint32_t *routes; /* all 0, as one slot serves when the cells are not wanted */
    TRY(ARENA_NEW(arena, routes, grid->width, err));
    Sheet sheet = {.slots = &slot, .count = 1, .routes = routes, .sample = SAMPLE_ROWS};
    TRY(grid_fill(grid, &sheet, err));
    *out = census.traits;
    return true;
}

static bool was_trained_on_commas(const Schema *schema)
{
    for (size_t c = 0; c < schema->names.count; c++)
        if (schema->rules[c].notation.decimal == MARK_COMMA)
            return true;
    return false;
}

/* Numbers such as 1,234 were read in the model's way. Where none has a mark, the delimiter hints:
 * commas go with the decimal point, and semicolons with the decimal comma. */
static bool has_decimal_comma(Traits traits, char delimiter, const Schema *schema)
{
    if (mark_said_by(traits) != MARK_UNKNOWN)
        return mark_said_by(traits) == MARK_COMMA;
    bool marked = traits & (SAYS_POINT | SAYS_COMMA | MAYBE_POINT | MAYBE_COMMA);
    if (!marked && (delimiter == ',' || delimiter == ';'))
        return delimiter == ';';
    return was_trained_on_commas(schema);
}

bool upload_csv_style(const Upload *upload, const Schema *schema, CsvStyle *out, Error *err)
{
    g_auto(Body) body = {0};
    Grid grid;
    Notation given;
    Traits traits;
    TRY(body_open(&body, upload, err) && grid_open(&body, &grid, err));
    if (grid.form != GRID_CSV) {
        *out = (CsvStyle){0};
        return true;
    }
    TRY(options_notation(body.options, &body.arena, &given, err));
    TRY(sample_traits(&grid, &traits, err));

    char delimiter = grid.width == 1 && grid.delimiter_found ? '\0' : grid.dialect.delimiter;
    bool comma = given.decimal == MARK_UNKNOWN ? has_decimal_comma(traits, delimiter, schema)
                                               : given.decimal == MARK_COMMA;
    /* The text has moved if it lost a byte order mark or was converted to UTF-8. */
    *out = (CsvStyle){.delimiter = !delimiter && comma ? ';' : delimiter,
                      .decimal_comma = comma,
                      .byte_order_mark = body.text.bytes != upload->body.bytes};
    return true;
}
