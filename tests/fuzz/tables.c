/* The table reader. An input is a line of options, as in a query, and then a body. After a form
 * feed may come a second body, to be read as a model trained on the first would read it,
 * and to be appended to the first. */
#include "tables.h"

#include "connection.h"
#include "fitd/base/json.h"
#include "fitd/table/join.h"
#include "fitd/table/profile.h"
#include "fuzz.h"

enum { LISTED_ROWS = 20 };

static bool same_number(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static bool same_level(const Column *a, uint32_t a_code, const Column *b, uint32_t b_code)
{
    if (a_code == NO_CODE || b_code == NO_CODE)
        return a_code == b_code;
    return text_equal(dictionary_text(a->levels, a_code), dictionary_text(b->levels, b_code));
}

static bool same_basket(const Column *a, const Column *b, size_t row)
{
    bool same = a->starts[row + 1] == b->starts[row + 1];
    for (uint64_t i = a->starts[row]; same && i < a->starts[row + 1]; i++)
        same = same_level(a, a->codes[i], b, b->codes[i]);
    return same;
}

typedef bool (*CellTest)(const Column *a, const Column *b, size_t row);

static bool same_cell(const Column *a, const Column *b, size_t row)
{
    if (a->type == COLUMN_NUMBER || a->type == COLUMN_DATE)
        return same_number(a->numbers[row], b->numbers[row]);
    return a->type == COLUMN_BASKET ? same_basket(a, b, row)
                                    : same_level(a, a->codes[row], b, b->codes[row]);
}

/* Inference may merge "Red" with "red". Later rows keep their case, for the encoder to match. */
static bool same_but_for_case(const Column *a, const Column *b, size_t row)
{
    if (a->type != COLUMN_CATEGORY || a->codes[row] == NO_CODE || b->codes[row] == NO_CODE)
        return same_cell(a, b, row);
    g_autofree char *a_key = text_fold(dictionary_text(a->levels, a->codes[row]));
    g_autofree char *b_key = text_fold(dictionary_text(b->levels, b->codes[row]));
    return g_str_equal(a_key, b_key);
}

/* The copy may have further columns. */
static void check_same_cells(const Table *table, const Table *copy, CellTest same)
{
    require(copy->rows == table->rows && copy->width >= table->width);
    for (size_t c = 0; c < table->width; c++) {
        const Column *column = &table->columns[c], *other = &copy->columns[c];
        require(g_str_equal(column->name, other->name) && column->type == other->type);
        for (size_t r = 0; r < table->rows; r++)
            require(same(column, other, r));
    }
}

static void make_profile(const Table *table, Profile *profile)
{
    Error err;
    g_autoptr(Table) aligned = NULL;
    require_ok(profile_admit(profile, table, &aligned, &err));
    require_ok(profile_recount(profile, aligned, &err));
}

static void check_profile(const Table *table)
{
    g_auto(Profile) profile = {0};
    g_auto(Writer) out = {0};
    make_profile(table, &profile);
    write_object(&out, NULL);
    profile_write(&profile, &out);
    write_end(&out);
    cJSON_Delete(parse_written(&out));
}

static void check_listed_rows(const Table *table)
{
    Table first_rows = {MIN(table->rows, LISTED_ROWS), table->width, table->columns};
    g_auto(Writer) out = {0};
    write_object(&out, NULL);
    table_write_rows(&first_rows, table->rows, &out);
    write_end(&out);
    g_autoptr(cJSON) page = parse_written(&out);

    const cJSON *row = cJSON_GetObjectItem(page, "rows")->child;
    for (size_t r = 0; r < MIN(table->rows, LISTED_ROWS); r++, row = row->next) {
        const cJSON *cell = row->child;
        for (size_t c = 0; c < table->width; c++, cell = cell->next)
            if (table->columns[c].type == COLUMN_NUMBER)
                require(same_number(cJSON_GetNumberValue(cell), table->columns[c].numbers[r]));
    }
}

void check_table(const Table *table)
{
    check_profile(table);
    check_listed_rows(table);

    Error err;
    g_autoptr(GByteArray) saved = g_byte_array_new();
    g_autoptr(Table) loaded = NULL;
    require_ok(table_save(table, sink_into(saved), &err));
    Text rest = array_text(saved);
    require_ok(table_load(source_from(&rest), &loaded, &err));
    require(rest.length == 0);
    check_same_cells(table, loaded, same_cell);
}

/* As in 1.234, which is a whole number in a column with decimal commas. */
static bool point_may_group(Text cell)
{
    const char *point = strchr(cell.bytes, '.');
    return point && strspn(point + 1, "0123456789") == 3;
}

static void check_numbers(const Column *column, const Column *typed, size_t rows)
{
    for (size_t r = 0; r < rows; r++) {
        if (isnan(column->numbers[r]))
            continue;
        require(typed->codes[r] != NO_CODE);
        Text cell = dictionary_text(typed->levels, typed->codes[r]);
        if (!point_may_group(cell))
            check_number(cell, column->numbers[r]);
    }
}

/* A JSON object may leave out a key in training, but in prediction that is likelier a slip. */
static bool lacks_key(const Error *err)
{
    return err->kind == ERR_UNKNOWN_COLUMN && err->line > 0;
}

static bool has_value(const Column *column, size_t row)
{
    if (column->type == COLUMN_NUMBER || column->type == COLUMN_DATE)
        return !isnan(column->numbers[row]);
    return column->type == COLUMN_BASKET || column->codes[row] != NO_CODE;
}

/* The rows with a value in any of the first `width` columns. */
static Table *without_empty_rows(const Table *table, size_t width)
{
    Error err;
    g_autofree uint32_t *rows = g_new(uint32_t, table->rows);
    size_t count = 0;
    for (uint32_t r = 0; r < table->rows; r++) {
        size_t c = 0;
        while (c < width && !has_value(&table->columns[c], r))
            c++;
        if (c < width)
            rows[count++] = r;
    }
    Table *filled = NULL;
    require_ok(table_take(table, rows, count, &filled, &err));
    return filled;
}

/* Some short lines are filled in training, but a model is not to answer them. */
static bool has_short_line(const Error *err)
{
    return err->kind == ERR_MALFORMED && (strstr(err->message, "a cell for every column") ||
                                          strstr(err->message, "a full-width comma"));
}

/* To a model, an object with all of its features is one row, whatever table it also holds. */
static bool is_row_around_table(Text body, const Schema *schema)
{
    g_auto(JsonScanner) scanner = json_scanner(body);
    Error err;
    JsonValue value;
    Text key;
    size_t cells = 0, containers = 0;
    bool more = json_value(&scanner, &value, &err) && value.type == JSON_OBJECT;
    while (more && json_next_member(&scanner, &more, &key, &err) && more &&
           json_value(&scanner, &value, &err) && json_skip(&scanner, value.type, &err)) {
        g_autofree char *name = g_strndup(key.bytes, key.length);
        containers += value.type >= JSON_ARRAY;
        cells += value.type < JSON_ARRAY && schema_find(schema, name, NULL, &(size_t){0}, &err);
    }
    return containers > 0 && cells >= schema_names(schema).count;
}

/* A model must see the rows that it was trained on as the same rows, with any blank ones between.
 */
static void check_second_reading(const Upload *upload, const Table *table, const Schema *schema)
{
    Error err;
    bool baskets = table->columns[0].type == COLUMN_BASKET;
    Names keep = baskets ? (Names){0} : schema_names(schema);
    g_autoptr(Table) again = NULL;
    if (is_row_around_table(upload->body, schema))
        return;
    if (!table_read_as(upload, schema, keep, &again, NULL, &err)) {
        require_ok(lacks_key(&err) || has_short_line(&err) ||
                   err.kind == ERR_TOO_LARGE); /* too many empty lines */
        return;
    }
    g_autoptr(Table) trained = without_empty_rows(table, table->width);
    g_autoptr(Table) served = without_empty_rows(again, table->width);
    require(again->rows >= table->rows);
    check_same_cells(trained, served, same_but_for_case);
    for (size_t c = 0; c < table->width; c++)
        if (table->columns[c].type == COLUMN_NUMBER)
            check_numbers(&trained->columns[c], &served->columns[table->width + c], trained->rows);

    g_autoptr(Table) conformed = NULL;
    require_ok(table_conform(table, schema, (Names){0}, &conformed, &err));
    check_same_cells(table, conformed, same_cell);
}

static void read_later_rows(const Upload *upload, const Table *first, const Schema *schema)
{
    Error err;
    g_auto(Warnings) warnings = {0};
    g_autoptr(Table) later = NULL, added = NULL, aligned = NULL, copy = NULL;
    g_auto(Profile) profile = {0};
    if (accepted(table_read_as(upload, schema, (Names){0}, &later, &warnings, &err)))
        check_table(later);
    make_profile(first, &profile);
    if (accepted(profile_read_rows(&profile, upload, &added, &warnings, &err))) {
        require_ok(profile_admit(&profile, added, &aligned, &err));
        require_ok(profile_add(&profile, aligned, &err));
        require_ok(table_slice(aligned, 0, aligned->rows, &copy, &err));
        require(copy->width == first->width);
        check_table(copy);
    }
}

void check_reading(Text options, Upload upload, Text later_body)
{
    Error err;
    g_auto(Arena) arena = {0};
    g_auto(Warnings) warnings = {0};
    g_autoptr(Table) table = NULL;
    upload.options = params_from(options, &read_params, &arena, &err);
    if (!upload.options) {
        check_refusal(&err);
        return;
    }
    if (!accepted(table_read(&upload, (ColumnUse){0}, &table, &warnings, &err)))
        return;
    require(table->rows > 0 && table->width > 0);
    check_table(table);

    g_autoptr(Schema) schema = NULL;
    require_ok(schema_of(table, &schema, &err));
    check_second_reading(&upload, table, schema);
    upload.body = later_body;
    if (later_body.length > 0)
        read_later_rows(&upload, table, schema);
}

static void read_table(Text input, const char *content_type)
{
    Text options = take_until(&input, '\n');
    Upload upload = {.body = take_until(&input, '\f'), .content_type = content_type};
    check_reading(options, upload, input);
}

static void read_delimited(Text input)
{
    read_table(input, "text/csv");
}

static void read_json(Text input)
{
    read_table(input, "application/json");
}

const FuzzTarget delimited_target = {.name = "delimited", .run = read_delimited};
const FuzzTarget json_target = {.name = "json", .run = read_json};
