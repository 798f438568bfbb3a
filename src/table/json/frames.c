/* Reads the JSON tables that are an object of containers, as pandas writes them:
 *
 *     {"a": {"0": 1, "1": 2}, "b": {...}}    columns, with the rows' labels as keys
 *     {"a": [1, 2], "b": [...]}              columns, as lists
 *     {"0": {"a": 1, "b": 3}, "1": {...}}    rows, under their labels
 *
 * The labels are pandas' index, and do not become a column. */
#include "json_reader.h"
#include "table/read/remedies.h"

enum { MAX_ROW_NUMBER_DIGITS = 9 }; /* a longer label is likelier a date */

/* What the keys of one object look like. */
typedef struct {
    size_t count, integers, row_numbers;
    size_t wanted; /* those that name a column which the reader is looking for */
} KeyCounts;

typedef struct {
    JsonType type;          /* of every member of the outer object */
    KeyCounts outer, inner; /* `inner` is for the first member */
    bool mixes_types;       /* the first member holds both numbers and strings */
} FrameShape;

static void count_key(KeyCounts *keys, Text key, const NameIndex *wanted)
{
    keys->count++;
    keys->wanted += wanted && name_index_find(wanted, key) != NO_CODE;
    take_prefix(&key, "-");
    size_t digits = 0;
    while (digits < key.length && is_digit(key.bytes[digits]))
        digits++;
    bool integer = digits > 0 && digits == key.length;
    keys->integers += integer;
    keys->row_numbers += integer && digits <= MAX_ROW_NUMBER_DIGITS;
}

/* Moves to the next value of an array or object. An array's keys are empty. */
static bool next_entry(JsonScanner *scanner, JsonType type, bool *more, Text *key, Error *err)
{
    *key = text_of("");
    return type == JSON_OBJECT ? json_next_member(scanner, more, key, err)
                               : json_next_item(scanner, more, err);
}

static bool measure_first_member(JsonScanner *scanner, const NameIndex *wanted, FrameShape *shape,
                                 Error *err)
{
    unsigned types = 0;
    for (bool more;;) {
        Text key;
        JsonValue value;
        TRY(next_entry(scanner, shape->type, &more, &key, err));
        if (!more)
            break;
        count_key(&shape->inner, key, wanted);
        TRY(json_value(scanner, &value, err) && json_skip(scanner, value.type, err));
        types |= 1U << value.type;
    }
    shape->mixes_types = types & 1U << JSON_NUMBER && types & 1U << JSON_STRING;
    return true;
}

/* Whether the body is one well-formed object whose members are all objects, or all arrays. */
static bool measure_frame(const UploadBody *body, FrameShape *shape)
{
    g_auto(JsonScanner) scanner = json_scanner(body->text);
    Error ignored;
    JsonValue value;
    TRY(json_value(&scanner, &value, &ignored) && value.type == JSON_OBJECT);
    for (bool more;;) {
        Text key;
        TRY(json_next_member(&scanner, &more, &key, &ignored));
        if (!more)
            return shape->outer.count > 0 && json_at_end(&scanner);
        bool first = shape->outer.count == 0;
        TRY(json_value(&scanner, &value, &ignored));
        TRY(first ? value.type == JSON_OBJECT || value.type == JSON_ARRAY
                  : value.type == shape->type);
        shape->type = value.type;
        count_key(&shape->outer, key, body->wanted);
        TRY(first ? measure_first_member(&scanner, body->wanted, shape, &ignored)
                  : json_skip(&scanner, value.type, &ignored));
    }
}

/* The names that a model wants decide. Failing those, the labels are the keys that are integers,
 * and failing that, a column is what holds one type. */
static bool holds_rows(const FrameShape *shape, int orient)
{
    if (shape->type == JSON_ARRAY || orient != PARAM_UNSET)
        return shape->type == JSON_OBJECT && orient == ORIENT_INDEX;
    if ((shape->inner.wanted > 0) != (shape->outer.wanted > 0))
        return shape->inner.wanted > 0;
    if (shape->inner.integers == shape->inner.count)
        return false;
    return shape->outer.integers == shape->outer.count || shape->mixes_types;
}

/* Passes over the rest of a column, which must have the same rows as the one that starts at
 * `first`. */
static bool match_rows(const TableLayout *layout, JsonScanner *scanner, const char *first,
                       const char *name, Error *err)
{
    g_auto(JsonScanner) model = json_scanner(layout->body->text);
    json_enter_column(&model, first, true);
    JsonType type = layout->labelled ? JSON_OBJECT : JSON_ARRAY;
    for (bool more, expected;;) {
        Text key, label;
        TRY(next_entry(scanner, type, &more, &key, err));
        TRY(next_entry(&model, type, &expected, &label, err));
        if (more != expected || (more && !text_equal(key, label)))
            return fail_at(err, ERR_INVALID, 0, name,
                           "column \"%.*s\" has other rows than the first column; give each column "
                           "the same rows in the same order, with null where a value is missing",
                           TEXT_EXCERPT(text_of(name))) ||
                   offer(err, remedy_if(layout->labelled, KEYS_ARE_ROWS));
        if (!more)
            return true;
        TRY(json_skip_value(scanner, err) && json_skip_value(&model, err));
    }
}

static bool find_columns(TableLayout *layout, size_t width, Error *err)
{
    Arena *arena = &layout->body->arena;
    g_auto(JsonScanner) scanner = json_scanner(layout->body->text);
    const char **names, **starts;
    JsonValue value;
    if (width > TABLE_MAX_COLUMNS)
        return refuse_many_columns(err);
    TRY(ARENA_NEW(arena, names, width, err) && ARENA_NEW(arena, starts, width, err));
    TRY(json_value(&scanner, &value, err));
    for (size_t c = 0; c < width; c++) {
        Text key;
        TRY(json_next_member(&scanner, &(bool){0}, &key, err));
        names[c] = arena_text(arena, key, err);
        TRY(names[c] && json_value(&scanner, &value, err));
        starts[c] = scanner.at;
        TRY(c == 0 ? json_skip(&scanner, value.type, err)
                   : match_rows(layout, &scanner, starts[0], names[c], err));
        body_release(layout->body, (Text){starts[c], (size_t)(scanner.at - starts[c])});
        TRY(cancellation_check(err));
    }
    /* Other model servers take {"instances": [1, 2]} as rows of one unnamed value. */
    bool unnamed = width == 1 && !layout->labelled && strcmp(names[0], "instances") == 0;
    layout->header = (Names){names, unnamed ? 0 : width};
    layout->width = layout->min_width = width;
    layout->column_starts = starts;
    return true;
}

bool json_open_frame(TableLayout *layout, bool *found, Error *err)
{
    FrameShape shape = {0};
    *found = measure_frame(layout->body, &shape);
    if (!*found)
        return true;
    bool rows = holds_rows(&shape, layout->body->options->orient);
    const KeyCounts *labels = rows ? &shape.outer : &shape.inner;
    layout->labelled = shape.type == JSON_OBJECT;
    layout->has_own_labels = layout->labelled && labels->row_numbers < labels->count;
    layout->rows_in_array = rows;
    layout->kind = rows ? LAYOUT_JSON_OBJECTS : LAYOUT_JSON_ARRAYS;
    layout->max_rows = layout->column_length = labels->count;
    if (layout->max_rows > TABLE_MAX_ROWS)
        return refuse_many_rows(err);
    return rows || find_columns(layout, shape.outer.count, err);
}

void json_warn_of_labels(const TableLayout *layout, Warnings *warnings)
{
    if (!layout->has_own_labels || layout->body->options->orient != PARAM_UNSET)
        return;
    bool rows = !layout->column_starts;
    suggest(warn(warnings, "index_dropped",
                 "the %s keys were taken for the rows' labels, and left out; call reset_index() "
                 "first to make them a column, or add orient=%s if they name the columns",
                 rows ? "outer" : "inner", rows ? "columns" : "index"),
            rows ? KEYS_ARE_ROWS : KEYS_ARE_COLUMNS, rows ? KEYS_ARE_COLUMNS : KEYS_ARE_ROWS);
}
