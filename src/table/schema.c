#include "schema_private.h"

bool schema_load(const Bundle *bundle, Schema **out, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    TRY(headings_load(bundle, &builder, err));
    Arena *arena = &builder->arena;
    const Table *headings = &builder->table;
    Schema *schema;
    TRY(ARENA_NEW(arena, schema, 1, err));
    TRY(table_names(headings, arena, &schema->names, err));
    TRY(name_index_init(&schema->index, schema->names, arena, err));
    TRY(ARENA_NEW(arena, schema->rules, headings->width, err));
    for (size_t c = 0; c < headings->width; c++) {
        const Column *column = &headings->columns[c];
        schema->rules[c] = rule_for(column->name, column->type, *column->notation);
    }
    schema->headings = builder_finish(&builder);
    *out = schema;
    return true;
}

bool schema_of(const Table *table, Schema **out, Error *err)
{
    g_autoptr(Bundle) bundle = bundle_new();
    return headings_store(table, bundle, err) && schema_load(bundle, out, err);
}

/* Makes a schema of columns that begin as `schema`'s do, and keeps its marks. */
static bool schema_derive(const Schema *schema, const Column *columns, size_t width, Schema **out,
                          Error *err)
{
    TRY(schema_of(&(Table){.width = width, .columns = columns}, out, err));
    for (size_t c = 0; c < schema->names.count; c++)
        if (schema_is_indicator(schema, c))
            schema_mark_indicator(*out, c);
    return true;
}

bool schema_with_number(const Schema *schema, const char *name, Schema **out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t width = schema->names.count;
    Notation notation = {0};
    Column *columns;
    TRY(ARENA_NEW(&arena, columns, width + 1, err));
    for (size_t c = 0; c < width; c++) {
        columns[c] = schema->headings->columns[c];
        if (columns[c].type == COLUMN_NUMBER && notation.decimal == MARK_UNKNOWN)
            notation.decimal = columns[c].notation->decimal;
    }
    columns[width] = (Column){.name = name, .type = COLUMN_NUMBER, .notation = &notation};
    return schema_derive(schema, columns, width + !schema_has(schema, name), out, err);
}

bool schema_rename_last(const Schema *schema, const char *name, Schema **out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t width = schema->names.count;
    Column *columns;
    TRY(ARENA_NEW(&arena, columns, width, err));
    memcpy(columns, schema->headings->columns, width * sizeof *columns);
    columns[width - 1].name = name;
    return schema_derive(schema, columns, width, out, err);
}

bool schema_has(const Schema *schema, const char *name)
{
    return name_index_find(&schema->index, text_of(name)) != NO_CODE;
}

bool schema_of_optional(Names names, Schema **out, Error *err)
{
    g_auto(Arena) arena = {0};
    Column *columns;
    TRY(ARENA_NEW(&arena, columns, names.count, err));
    for (size_t c = 0; c < names.count; c++)
        columns[c] = (Column){.name = names.items[c], .type = COLUMN_CATEGORY};
    TRY(schema_of(&(Table){.width = names.count, .columns = columns}, out, err));
    for (CellRule *rule = (*out)->rules; rule < (*out)->rules + names.count; rule++)
        *rule = (CellRule){.name = rule->name, .mode = CELLS_VERBATIM, .unused = true};
    return true;
}

bool schema_find(const Schema *schema, const char *name, const char *field, size_t *index,
                 Error *err)
{
    return table_find(schema->headings, name, field, index, err);
}

bool schema_store(const Schema *schema, Bundle *bundle, Error *err)
{
    return headings_store(schema->headings, bundle, err);
}

void schema_free(Schema *schema)
{
    if (schema)
        table_unref(schema->headings);
}

const Table *schema_headings(const Schema *schema)
{
    return schema->headings;
}

Names schema_names(const Schema *schema)
{
    return schema->names;
}

ColumnType schema_type(const Schema *schema, size_t column)
{
    return schema->headings->columns[column].type;
}

void schema_mark_indicator(Schema *schema, size_t column)
{
    schema->rules[column].notation.indicator = true;
}

bool schema_is_indicator(const Schema *schema, size_t column)
{
    return schema->rules[column].notation.indicator;
}

void schema_ignore_missing_words(Schema *schema, size_t column)
{
    schema->rules[column].notation.missing = NULL;
}

bool schema_start_table(const Schema *schema, Names keep, TableBuilder **out, Error *err)
{
    static const Notation plain;
    size_t width = schema->headings->width;
    g_autoptr(TableBuilder) builder = NULL;
    TRY(builder_new(width + keep.count, schema->headings, &builder, err));
    memcpy(builder->columns, schema->headings->columns, width * sizeof *builder->columns);
    for (size_t k = 0; k < keep.count; k++) {
        if (!g_utf8_validate(keep.items[k], -1, NULL))
            return fail(err, ERR_INVALID, "keep", "a name in keep is not UTF-8");
        const char *name = arena_text(&builder->arena, text_of(keep.items[k]), err);
        TRY(name);
        builder->columns[width + k] =
            (Column){.name = name, .type = COLUMN_CATEGORY, .notation = &plain};
    }
    *out = g_steal_pointer(&builder);
    return true;
}

bool schema_check_form(const Schema *schema, bool baskets, Error *err)
{
    bool wanted = schema->names.count == 1 && schema_type(schema, 0) == COLUMN_BASKET;
    if (wanted == baskets)
        return true;
    return fail(err, ERR_INVALID, NULL, "%s",
                wanted ? "baskets are expected; send {\"baskets\":[...]}, or add format=baskets"
                       : "these are baskets, but a table with columns is expected");
}
