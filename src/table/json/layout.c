/* Finds the rows of a JSON table: one object, objects one after another, an array of objects or of
 * arrays, or such an array in an outer object, perhaps beside "columns". MLflow puts
 * that object in another. frames.c has the remaining forms. */
#include "fitd/table/limits.h"
#include "json_reader.h"
#include "table/read/remedies.h"

enum { OPENING_BYTES = 64 };

static bool refuse_shape(const JsonScanner *scanner, const char *message, Error *err)
{
    error_set(err, ERR_INVALID, NULL, 0, NULL, "%s", message);
    return error_at_line(err, json_line(scanner));
}

bool json_skip_value(JsonScanner *scanner, Error *err)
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

/* "data" is what pandas calls the rows, "instances" and "dataframe_records" what other model
 * servers do, and "projections" what /transform does. */
static const char *rows_key(Text key)
{
    static const char *const keys[] = {"baskets",           "rows",       "data", "instances",
                                       "dataframe_records", "projections"};
    size_t found = names_find_text((Names){keys, G_N_ELEMENTS(keys)}, key);
    return found == NOT_FOUND ? NULL : keys[found];
}

static bool is_columns_key(Text key)
{
    return text_equal(key, text_of("columns"));
}

/* Reads the rest of an array of names. */
static bool read_header(TableLayout *layout, JsonScanner *scanner, Error *err)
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
        if (layout->header.count++ == TABLE_MAX_COLUMNS)
            return refuse_many_columns(err);
        const char *name = arena_text(&layout->body->arena, value.text, err);
        TRY(name && buffer_append(&names, &name, sizeof name, err));
    }
    if (layout->header.count > 0)
        layout->header.items = buffer_give_to(&names, &layout->body->arena);
    return true;
}

/* Looks at the first item of an array that was just opened. Returns whether it can be a list of
 * rows, and records whether they are objects or arrays. */
static bool detect_rows(TableLayout *layout, const JsonScanner *scanner)
{
    char first = peek(scanner);
    if (skips_bad_rows(layout->body->faults) && first != ']')
        first = json_usual_opening(scanner);
    layout->rows_in_array = first == '[' || first == '{' || first == ']';
    layout->kind = first == '[' ? LAYOUT_JSON_ARRAYS : LAYOUT_JSON_OBJECTS;
    return layout->rows_in_array;
}

static bool search_outer_object(TableLayout *layout, JsonScanner *scanner, size_t *cells,
                                Error *err);

/* Looks in the rest of MLflow's "dataframe_split", which was just opened. */
static bool search_inner_object(TableLayout *layout, JsonScanner *scanner, Error *err)
{
    const char *start = scanner->at - 1;
    const char *end = layout->body->faults ? json_item_end(start, scanner->end) : NULL;
    if (end)
        json_resume(scanner, end, 1);
    else
        TRY(json_skip(scanner, JSON_OBJECT, err));
    g_auto(JsonScanner) inner = json_scanner(layout->body->text);
    JsonValue value;
    layout->inner = (Text){start, (size_t)(scanner->at - start)};
    inner.at = start;
    TRY(json_value(&inner, &value, err) && search_outer_object(layout, &inner, &(size_t){0}, err));
    if (!layout->member)
        layout->inner = (Text){0};
    return true;
}

/* Looks in an opened object for the rows and their names, going no further than it must. `cells`
 * counts the other members that are cells of the columns that a schema wants. */
static bool search_outer_object(TableLayout *layout, JsonScanner *scanner, size_t *cells,
                                Error *err)
{
    const NameIndex *wanted = layout->body->wanted;
    bool is_inner = layout->inner.length > 0;
    for (bool more;;) {
        Text key;
        JsonValue value;
        TRY(json_next_member(scanner, &more, &key, err));
        if (!more)
            return true;
        const char *member = layout->member ? NULL : rows_key(key);
        bool names = is_columns_key(key) && layout->header.count == 0;
        TRY(json_value(scanner, &value, err));
        if (value.type == JSON_OBJECT && !layout->member && !is_inner &&
            text_equal(key, text_of("dataframe_split"))) {
            TRY(search_inner_object(layout, scanner, err));
            continue;
        }
        *cells += value.type < JSON_ARRAY && wanted && name_index_find(wanted, key) != NO_CODE;
        if (value.type == JSON_ARRAY && member && detect_rows(layout, scanner))
            layout->member = member;
        if (layout->member && (is_inner || layout->inner.length == 0) &&
            (layout->header.count > 0 || strcmp(layout->member, "baskets") == 0))
            return true;
        if (member && layout->member && layout->body->faults) {
            const char *end = json_item_end(value.text.bytes, scanner->end);
            if (end) { /* any fault in the rows is left for the scan that can name its row */
                json_resume(scanner, end, 1);
                continue;
            }
        }
        TRY(value.type == JSON_ARRAY && names ? read_header(layout, scanner, err)
                                              : json_skip(scanner, value.type, err));
    }
}

static bool measure_first_row(TableLayout *layout, Error *err)
{
    g_auto(JsonScanner) scanner = json_scanner(layout->body->text);
    bool more;
    TRY(json_rows_begin(layout, &scanner, err) && json_rows_next(layout, &scanner, &more, err));
    for (;;) {
        TRY(json_next_item(&scanner, &more, err));
        if (!more)
            return true;
        if (layout->width++ == TABLE_MAX_COLUMNS)
            return refuse_many_columns(err);
        TRY(json_skip_value(&scanner, err));
    }
}

/* A list under a key such as "data" is only a cell if the object is itself a row: if it has every
 * wanted column, or if another object follows it. */
static bool find_rows_in_object(TableLayout *layout, JsonScanner *scanner, Error *err)
{
    const NameIndex *wanted = layout->body->wanted;
    size_t cells = 0;
    TRY(search_outer_object(layout, scanner, &cells, err));
    bool ended = scanner->depth == 0;
    if ((wanted && cells > 0 && cells >= wanted->count) || (ended && peek(scanner) == '{'))
        *layout = (TableLayout){.body = layout->body, .kind = LAYOUT_JSON_OBJECTS};
    else if (layout->inner.length > 0)
        return json_finish(scanner, err);
    return true;
}

static bool find_rows(TableLayout *layout, Error *err)
{
    Text text = layout->body->text;
    layout->kind = LAYOUT_JSON_OBJECTS;
    /* A list of rows usually opens early, which saves a pass over the body. */
    if (text.bytes[0] == '{' && !memchr(text.bytes, '[', MIN(text.length, OPENING_BYTES)) &&
        body_count_byte(layout->body, '[') == 0)
        return true;
    g_auto(JsonScanner) scanner = json_scanner(text);
    JsonValue value;
    TRY(json_value(&scanner, &value, err));
    if (value.type == JSON_OBJECT)
        return find_rows_in_object(layout, &scanner, err);
    if (value.type == JSON_ARRAY && detect_rows(layout, &scanner))
        return true;
    TRY(json_skip(&scanner, value.type, err));
    return refuse_shape(&scanner,
                        "the JSON is not a table; send an object for each row, as in [{\"a\":1}], "
                        "or an array for each, as in [[1,2]]",
                        err);
}

/* Like find_rows, where the first of many lines may be a bad row and not the start of a table. */
static bool find_rows_past_bad_line(TableLayout *layout, Error *err)
{
    Text text = layout->body->text;
    const char *end = text.bytes + text.length;
    bool found = find_rows(layout, err);
    if (layout->member || !memmem(text.bytes, text.length, "\n{", 2) ||
        (!found && !blames_input(err)))
        return found;
    if (layout->rows_in_array) {
        const char *after = json_item_end(text.bytes, end);
        if (!after || text_trim((Text){after, (size_t)(end - after)}).length == 0)
            return found;
    }
    *layout = (TableLayout){.body = layout->body, .kind = LAYOUT_JSON_OBJECTS};
    return true;
}

/* A CSV is taken for JSON if its Content-Type says so, or its first name is like "[mm]". */
static bool may_be_csv(const UploadBody *body)
{
    Text text = text_trim(body->text), line = text_trim((Text){text.bytes, line_length(text)});
    if (body->options->format != PARAM_UNSET || line.length == text.length)
        return false;
    return line.bytes[0] == '[' ? line.length > 1 && g_ascii_isalpha(line.bytes[1])
                                : line.bytes[0] != '{';
}

bool json_open(TableLayout *layout, Error *err)
{
    bool skips = skips_bad_rows(layout->body->faults), is_frame = false;
    if (!(skips ? find_rows_past_bad_line(layout, err) : find_rows(layout, err)))
        return offer(err, remedy_if(may_be_csv(layout->body), AS_CSV));
    if (layout->body->options->format == FORMAT_BASKETS ||
        (layout->member && strcmp(layout->member, "baskets") == 0)) {
        layout->kind = LAYOUT_BASKETS;
        return true;
    }
    if (!layout->rows_in_array && layout->header.count == 0)
        TRY(json_open_frame(layout, &is_frame, err));
    if (is_frame)
        return true;
    bool arrays = layout->kind == LAYOUT_JSON_ARRAYS;
    layout->max_rows = body_count_byte(layout->body, arrays ? '[' : '{');
    if (!arrays)
        layout->header = (Names){0};
    layout->width = layout->header.count;
    if (arrays && layout->width == 0 && !measure_first_row(layout, err)) {
        TRY(skips && blames_input(err));
        layout->width = 0;
    }
    layout->min_width = layout->width;
    return layout->max_rows <= TABLE_MAX_ROWS || refuse_many_rows(err);
}

/* Passes over the outer object's members, up to and into the array of rows, or else to the end. */
static bool skip_members(const TableLayout *layout, JsonScanner *scanner, bool before_rows,
                         Error *err)
{
    for (bool more, named = false;;) {
        Text key;
        JsonValue value;
        TRY(json_next_member(scanner, &more, &key, err));
        if (!more)
            return true;
        bool rows = text_equal(key, text_of(layout->member)), names = is_columns_key(key);
        TRY(json_value(scanner, &value, err));
        if (rows && before_rows && value.type == JSON_ARRAY)
            return true;
        if (rows || (names && named))
            return refuse_shape(scanner, "the outer object has a duplicate key; remove one", err);
        named |= names;
        TRY(json_skip(scanner, value.type, err));
    }
}

bool json_rows_begin(const TableLayout *layout, JsonScanner *scanner, Error *err)
{
    JsonValue outer;
    if (layout->inner.length > 0) {
        scanner->at = layout->inner.bytes;
        scanner->end = layout->inner.bytes + layout->inner.length;
    }
    return !layout->rows_in_array ||
           (json_value(scanner, &outer, err) &&
            (!layout->member || skip_members(layout, scanner, true, err)));
}

bool json_rows_advance(const TableLayout *layout, JsonScanner *scanner, bool *more, Error *err)
{
    if (layout->labelled)
        TRY(json_next_member(scanner, more, &(Text){0}, err));
    else if (layout->rows_in_array)
        TRY(json_next_item(scanner, more, err));
    else
        *more =
            !json_at_end(scanner) && (*scanner->at == '{' || skips_bad_rows(layout->body->faults));
    if (*more)
        return true;
    TRY(!layout->member || skip_members(layout, scanner, false, err));
    return json_finish(scanner, err) ||
           row_faults_advise(layout->rows_in_array ? NULL : layout->body->faults, err);
}

bool json_row_open(const TableLayout *layout, JsonScanner *scanner, Error *err)
{
    JsonValue row;
    TRY(json_value(scanner, &row, err));
    if (row.type == (layout->kind == LAYOUT_JSON_OBJECTS ? JSON_OBJECT : JSON_ARRAY))
        return true;
    return refuse_shape(scanner,
                        layout->kind == LAYOUT_BASKETS
                            ? "each basket must be a list of items, as in {\"baskets\":[[\"tea\"]]}"
                            : "the rows must be all objects or all arrays",
                        err);
}

bool json_rows_next(const TableLayout *layout, JsonScanner *scanner, bool *more, Error *err)
{
    return json_rows_advance(layout, scanner, more, err) &&
           (!*more || json_row_open(layout, scanner, err));
}

static bool collect_object_keys(JsonScanner *scanner, Dictionary *keys, Error *err)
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
        TRY(json_skip_value(scanner, err));
    }
}

bool json_collect_keys(TableLayout *layout, Error *err)
{
    Arena *arena = &layout->body->arena;
    g_auto(JsonScanner) scanner = json_scanner(layout->body->text);
    Dictionary *keys = dictionary_new(arena, err);
    TRY(keys && json_rows_begin(layout, &scanner, err));
    layout->max_rows = 0;
    const char *mark = scanner.at;
    for (bool more;; layout->max_rows++) {
        TRY(json_rows_advance(layout, &scanner, &more, err));
        if (!more)
            break;
        const char *row = scanner.at;
        if (!json_row_open(layout, &scanner, err) || !collect_object_keys(&scanner, keys, err)) {
            TRY(blames_input(err) && keys->count <= TABLE_MAX_COLUMNS &&
                json_pass_row(layout, &scanner, row));
            TRY(skips_bad_rows(layout->body->faults) ||
                row_faults_advise(layout->body->faults, err));
        }
        TRY(body_release_behind(layout->body, &mark, scanner.at, err));
    }
    const char **names;
    TRY(ARENA_NEW(arena, names, keys->count, err));
    for (uint32_t code = 0; code < keys->count; code++)
        names[code] = dictionary_text(keys, code).bytes;
    layout->header = (Names){names, keys->count};
    layout->width = keys->count;
    return true;
}
