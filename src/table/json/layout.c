/* Finds the rows of a JSON table: one object, objects one after another, an array of objects or of
 * arrays, or such an array in an outer object, perhaps beside "columns". */
#include "fitd/table/limits.h"
#include "table/read/grid.h"

static bool refuse_shape(const JsonScanner *scanner, const char *message, Error *err)
{
    error_set(err, ERR_INVALID, NULL, 0, NULL, "%s", message);
    return blame_line(err, json_line(scanner));
}

static bool refuse_many_columns(Error *err)
{
    return fail(err, ERR_TOO_LARGE, NULL, "the table has more than the limit of %d columns",
                TABLE_MAX_COLUMNS);
}

static bool skip_value(JsonScanner *scanner, Error *err)
{
    JsonValue value;
    return json_value(scanner, &value, err) && json_skip(scanner, value.type, err);
}

/* The byte that the next token begins with, or 0. */
static char peek(const JsonScanner *scanner)
{
    Text rest = text_trim((Text){scanner->at, (size_t)(scanner->end - scanner->at)});
    return rest.length > 0 ? rest.bytes[0] : '\0';
}

/* "data" is what pandas calls the rows, "instances" what other model servers do, and
 * "projections" what /transform does. */
static const char *rows_key(Text key)
{
    static const char *const keys[] = {"baskets", "rows", "data", "instances", "projections"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (text_equal(key, text_of(keys[i])))
            return keys[i];
    }
    return NULL;
}

static bool is_columns_key(Text key)
{
    return text_equal(key, text_of("columns"));
}

/* Reads the rest of an array of names. */
static bool read_header(Grid *grid, JsonScanner *scanner, Error *err)
{
    g_auto(Buffer) names = {0};
    for (bool more;;) {
        JsonValue value;
        TRY(json_next_item(scanner, &more, err));
        if (!more)
            break;
        TRY(json_value(scanner, &value, err));
        if (value.type != JSON_STRING && value.type != JSON_NUMBER)
            return refuse_shape(scanner, "\"columns\" must be a list of names", err);
        if (grid->header.count++ == TABLE_MAX_COLUMNS)
            return refuse_many_columns(err);
        const char *name = arena_text(&grid->body->arena, value.text, err);
        TRY(name && buffer_append(&names, &name, sizeof name, err));
    }
    if (grid->header.count > 0)
        grid->header.items = buffer_give_to(&names, &grid->body->arena);
    return true;
}

/* Takes the form from what follows the opening of the array of rows. */
static bool note_rows(Grid *grid, const JsonScanner *scanner)
{
    char first = peek(scanner);
    grid->listed = first == '[' || first == '{' || first == ']';
    grid->form = first == '[' ? GRID_JSON_ARRAYS : GRID_JSON_OBJECTS;
    return grid->listed;
}

/* Looks in an opened object for the rows and their names, going no further than it must. */
static bool search_outer_object(Grid *grid, JsonScanner *scanner, Error *err)
{
    for (bool more;;) {
        Text key;
        JsonValue value;
        TRY(json_next_member(scanner, &more, &key, err));
        if (!more)
            return true;
        const char *member = grid->member ? NULL : rows_key(key);
        bool names = is_columns_key(key) && grid->header.count == 0;
        TRY(json_value(scanner, &value, err));
        if (value.type == JSON_ARRAY && member && note_rows(grid, scanner))
            grid->member = member;
        if (grid->member && (grid->header.count > 0 || strcmp(grid->member, "baskets") == 0))
            return true;
        TRY(value.type == JSON_ARRAY && names ? read_header(grid, scanner, err)
                                              : json_skip(scanner, value.type, err));
    }
}

static bool measure_first_row(Grid *grid, Error *err)
{
    g_auto(JsonScanner) scanner = json_scanner(grid->body->text);
    bool more;
    TRY(json_rows_begin(grid, &scanner, err) && json_rows_next(grid, &scanner, &more, err));
    for (;;) {
        TRY(json_next_item(&scanner, &more, err));
        if (!more)
            return true;
        if (grid->width++ == TABLE_MAX_COLUMNS)
            return refuse_many_columns(err);
        TRY(skip_value(&scanner, err));
    }
}

static bool find_rows(Grid *grid, Error *err)
{
    Text text = grid->body->text;
    grid->form = GRID_JSON_OBJECTS;
    if (text.bytes[0] == '{' && body_count_byte(grid->body, '[') == 0)
        return true;
    g_auto(JsonScanner) scanner = json_scanner(text);
    JsonValue value;
    TRY(json_value(&scanner, &value, err));
    if (value.type == JSON_OBJECT)
        return search_outer_object(grid, &scanner, err);
    if (value.type == JSON_ARRAY && note_rows(grid, &scanner))
        return true;
    TRY(json_skip(&scanner, value.type, err));
    return refuse_shape(&scanner,
                        "the JSON is not a table; send an object for each row, as in [{\"a\":1}], "
                        "or an array for each, as in [[1,2]]",
                        err);
}

bool json_open(Grid *grid, Error *err)
{
    TRY(find_rows(grid, err));
    if (grid->body->options->format == FORMAT_BASKETS ||
        (grid->member && strcmp(grid->member, "baskets") == 0)) {
        grid->form = GRID_BASKETS;
        return true;
    }
    bool arrays = grid->form == GRID_JSON_ARRAYS;
    grid->most_rows = body_count_byte(grid->body, arrays ? '[' : '{');
    if (!arrays)
        grid->header = (Names){0};
    grid->width = grid->header.count;
    if (arrays && grid->width == 0)
        TRY(measure_first_row(grid, err));
    grid->least_width = grid->width;
    return grid->most_rows <= TABLE_MAX_ROWS || refuse_many_rows(err);
}

/* Passes over the outer object's members, up to and into the array of rows, or else to the end. */
static bool pass_members(const Grid *grid, JsonScanner *scanner, bool before_rows, Error *err)
{
    for (bool more, named = false;;) {
        Text key;
        JsonValue value;
        TRY(json_next_member(scanner, &more, &key, err));
        if (!more)
            return true;
        bool rows = text_equal(key, text_of(grid->member)), names = is_columns_key(key);
        TRY(json_value(scanner, &value, err));
        if (rows && before_rows && value.type == JSON_ARRAY)
            return true;
        if (rows || (names && named))
            return refuse_shape(scanner, "the outer object has a duplicate key; remove one", err);
        named |= names;
        TRY(json_skip(scanner, value.type, err));
    }
}

bool json_rows_begin(const Grid *grid, JsonScanner *scanner, Error *err)
{
    JsonValue outer;
    return !grid->listed || (json_value(scanner, &outer, err) &&
                             (!grid->member || pass_members(grid, scanner, true, err)));
}

bool json_rows_next(const Grid *grid, JsonScanner *scanner, bool *more, Error *err)
{
    if (grid->listed)
        TRY(json_next_item(scanner, more, err));
    else
        *more = !json_at_end(scanner) && *scanner->at == '{';
    if (!*more)
        return (!grid->member || pass_members(grid, scanner, false, err)) &&
               json_finish(scanner, err);
    JsonValue row;
    TRY(json_value(scanner, &row, err));
    if (row.type == (grid->form == GRID_JSON_OBJECTS ? JSON_OBJECT : JSON_ARRAY))
        return true;
    return refuse_shape(scanner,
                        grid->form == GRID_BASKETS
                            ? "each basket must be a list of items, as in {\"baskets\":[[\"tea\"]]}"
                            : "the rows must be all objects or all arrays",
                        err);
}

static bool survey_object(JsonScanner *scanner, Dictionary *keys, Error *err)
{
    for (bool more;;) {
        Text key;
        uint32_t code;
        TRY(json_next_member(scanner, &more, &key, err));
        if (!more)
            return true;
        TRY(dictionary_add(keys, key, &code, err));
        if (keys->count > TABLE_MAX_COLUMNS)
            return refuse_many_columns(err);
        TRY(skip_value(scanner, err));
    }
}

bool json_survey(Grid *grid, Error *err)
{
    Arena *arena = &grid->body->arena;
    g_auto(JsonScanner) scanner = json_scanner(grid->body->text);
    Dictionary *keys = dictionary_new(arena, err);
    TRY(keys && json_rows_begin(grid, &scanner, err));
    grid->most_rows = 0;
    const char *mark = scanner.at;
    for (bool more;; grid->most_rows++) {
        TRY(json_rows_next(grid, &scanner, &more, err));
        if (!more)
            break;
        TRY(survey_object(&scanner, keys, err));
        TRY(body_release_behind(grid->body, &mark, scanner.at, err));
    }
    const char **names;
    TRY(ARENA_NEW(arena, names, keys->count, err));
    for (uint32_t code = 0; code < keys->count; code++)
        names[code] = dictionary_text(keys, code).bytes;
    grid->header = (Names){names, keys->count};
    grid->width = keys->count;
    return true;
}
