/* Saves and loads schemas and tables. A schema is the "schema." arrays: the terminated names and
 * missing words, and one byte a column for each other attribute. A table is a bundle of those and
 * "rows", and then one bundle for each column. That holds "numbers", with "offsets" for local
 * times; or "codes" and "levels", with "starts" for baskets. */
#include "fitd/table/limits.h"
#include "schema_private.h"

#include <math.h>

enum {
    TYPE,
    BLANK_HEADER,
    DECIMAL,
    GROUPING,
    PERCENTAGE,
    CURRENCY,
    ORDER,
    BOOLEAN_CASE,
    DECLARED,
    BOOLEAN,
    NUMERIC,
    LOCAL_TIME,
    ATTRIBUTES
};

static const struct {
    const char *array;
    uint8_t choices;
    bool optional; /* earlier releases did not store it, and it is then 0 */
} attributes[ATTRIBUTES] = {
    [TYPE] = {"schema.types", COLUMN_TYPES},
    [BLANK_HEADER] = {"schema.blank_headers", 2},
    [DECIMAL] = {"schema.decimal_marks", MARKS},
    [GROUPING] = {"schema.grouped", 2},
    [PERCENTAGE] = {"schema.percent", 2},
    [ORDER] = {"schema.date_orders", ORDERS},
    [BOOLEAN_CASE] = {"schema.truth_cases", LETTER_CASES},
    [CURRENCY] = {"schema.currencies", CURRENCY_COUNT + 1},
    [DECLARED] = {"schema.declared", 2, true},
    [BOOLEAN] = {"schema.booleans", 2, true},
    [NUMERIC] = {"schema.numeric_dates", NUMERIC_DATES, true},
    [LOCAL_TIME] = {"schema.local_times", 2, true},
};

bool headings_store(const Table *table, Bundle *bundle, Error *err)
{
    static const Notation plain;
    g_auto(Arena) arena = {0};
    Names names, missing = {0};
    uint8_t *values[ATTRIBUTES];
    for (size_t f = 0; f < ATTRIBUTES; f++)
        TRY(BUNDLE_ADD(bundle, attributes[f].array, values[f], table->width, err));
    for (size_t c = 0; c < table->width; c++) {
        const Notation *notation = table->columns[c].notation ? table->columns[c].notation : &plain;
        values[TYPE][c] = (uint8_t)table->columns[c].type;
        values[BLANK_HEADER][c] = table->columns[c].blank_header;
        values[DECIMAL][c] = notation->decimal;
        values[GROUPING][c] = notation->grouped;
        values[PERCENTAGE][c] = notation->percent;
        values[CURRENCY][c] = notation->currency;
        values[ORDER][c] = notation->order;
        values[BOOLEAN_CASE][c] = notation->boolean_case;
        values[DECLARED][c] = notation->declared;
        values[BOOLEAN][c] = notation->boolean;
        values[NUMERIC][c] = notation->numeric;
        values[LOCAL_TIME][c] = notation->local_time;
        if (notation->missing)
            missing = notation->missing->words;
    }
    TRY(table_names(table, &arena, &names, err));
    return names_store(names, bundle, "schema.names", err) &&
           names_store(missing, bundle, "schema.missing", err);
}

static bool attributes_load(const Bundle *bundle, size_t width, Arena *arena,
                            const uint8_t *values[ATTRIBUTES], Error *err)
{
    const uint8_t *zeros;
    TRY(ARENA_NEW(arena, zeros, width, err));
    for (size_t f = 0; f < ATTRIBUTES; f++) {
        values[f] = zeros;
        if (attributes[f].optional && bundle_count(bundle, attributes[f].array) == 0)
            continue;
        TRY(BUNDLE_GET(bundle, attributes[f].array, values[f], width, err));
        for (size_t c = 0; c < width; c++)
            TRY(bundle_require(values[f][c] < attributes[f].choices, attributes[f].array, err));
    }
    return bundle_require(width <= 1 || !memchr(values[TYPE], COLUMN_BASKET, width),
                          attributes[TYPE].array, err);
}

bool headings_load(const Bundle *bundle, TableBuilder **out, Error *err)
{
    size_t width = bundle_count(bundle, attributes[TYPE].array);
    const uint8_t *values[ATTRIBUTES];
    TRY(bundle_require(width <= TABLE_MAX_COLUMNS, attributes[TYPE].array, err));
    g_auto(Arena) scratch = {0};
    TRY(attributes_load(bundle, width, &scratch, values, err));

    g_autoptr(TableBuilder) builder = NULL;
    TRY(builder_new(width, NULL, &builder, err));
    Arena *arena = &builder->arena;
    const Dictionary *spellings;
    Names names, words;
    const MissingWords *missing;
    Notation *notations;
    TRY(names_load(bundle, "schema.names", arena, &spellings, &names, err));
    TRY(bundle_require(names.count == width, "schema.names", err));
    TRY(names_load(bundle, "schema.missing", arena, &spellings, &words, err));
    TRY(bundle_require(words.count <= TABLE_MAX_MISSING_WORDS, "schema.missing", err));
    TRY(missing_new(words, arena, &missing, err));
    TRY(ARENA_NEW(arena, notations, width, err));
    for (size_t c = 0; c < width; c++) {
        notations[c] = (Notation){.decimal = values[DECIMAL][c],
                                  .order = values[ORDER][c],
                                  .boolean_case = values[BOOLEAN_CASE][c],
                                  .grouped = values[GROUPING][c],
                                  .percent = values[PERCENTAGE][c],
                                  .currency = values[CURRENCY][c],
                                  .declared = values[DECLARED][c],
                                  .boolean = values[BOOLEAN][c],
                                  .numeric = values[NUMERIC][c],
                                  .local_time = values[LOCAL_TIME][c],
                                  .missing = missing};
        builder->columns[c] = (Column){.name = names.items[c],
                                       .type = values[TYPE][c],
                                       .blank_header = values[BLANK_HEADER][c],
                                       .notation = &notations[c]};
    }
    *out = g_steal_pointer(&builder);
    return true;
}

static bool column_save(const Column *column, size_t rows, Sink sink, Error *err)
{
    g_autoptr(Bundle) bundle = bundle_new();
    if (holds_numbers(column->type)) {
        BUNDLE_BORROW(bundle, "numbers", column->numbers, rows);
        if (column->offsets)
            BUNDLE_BORROW(bundle, "offsets", (const uint32_t *)column->offsets, rows);
    } else {
        BUNDLE_BORROW(bundle, "codes", column->codes, column_code_count(column, rows));
        dictionary_store(column->levels, bundle, "levels");
        if (column->type == COLUMN_BASKET)
            BUNDLE_BORROW(bundle, "starts", column->starts, rows + 1);
    }
    return bundle_save(bundle, sink, err);
}

bool table_save(const Table *table, Sink sink, Error *err)
{
    g_autoptr(Bundle) bundle = bundle_new();
    TRY(headings_store(table, bundle, err));
    TRY(bundle_put_size(bundle, "rows", table->rows, err));
    TRY(bundle_save(bundle, sink, err));
    for (size_t c = 0; c < table->width; c++)
        TRY(column_save(&table->columns[c], table->rows, sink, err));
    return true;
}

static bool offsets_load(Column *column, size_t rows, const Bundle *bundle, Error *err)
{
    const uint32_t *stored;
    TRY(BUNDLE_GET(bundle, "offsets", stored, rows, err));
    column->offsets = (const int32_t *)stored;
    bool valid = column->type == COLUMN_DATE && column->notation->local_time;
    for (size_t r = 0; r < rows; r++) {
        int32_t offset = column->offsets[r];
        valid &= offset > -SECONDS_PER_DAY && offset < SECONDS_PER_DAY && offset % 60 == 0 &&
                 (isnan(column->numbers[r]) || date_in_range(column_local_time(column, r)));
    }
    return bundle_require(valid, "offsets", err);
}

static bool numbers_load(Column *column, size_t rows, const Bundle *bundle, Error *err)
{
    TRY(BUNDLE_GET(bundle, "numbers", column->numbers, rows, err));
    bool valid = true;
    for (size_t r = 0; r < rows; r++) {
        double value = column->numbers[r];
        valid &= column->type == COLUMN_DATE ? isnan(value) || date_in_range(value) : !isinf(value);
    }
    TRY(bundle_require(valid, "numbers", err));
    return bundle_count(bundle, "offsets") == 0 || offsets_load(column, rows, bundle, err);
}

static bool codes_load(Column *column, size_t rows, const Bundle *bundle, Arena *arena, Error *err)
{
    bool baskets = column->type == COLUMN_BASKET, valid = true;
    if (baskets) {
        TRY(BUNDLE_GET(bundle, "starts", column->starts, rows + 1, err));
        for (size_t r = 0; r < rows; r++)
            valid &= column->starts[r] <= column->starts[r + 1];
        TRY(bundle_require(valid && column->starts[0] == 0, "starts", err));
    }
    size_t count = column_code_count(column, rows);
    Dictionary *levels = dictionary_new(arena, err);
    TRY(levels && dictionary_load(levels, bundle, "levels", err));
    TRY(BUNDLE_GET(bundle, "codes", column->codes, count, err));
    for (size_t i = 0; i < count; i++)
        valid &= column->codes[i] < levels->count || (column->codes[i] == NO_CODE && !baskets);
    column->levels = levels;
    return bundle_require(valid, "codes", err);
}

static void release(void *bundle)
{
    bundle_free(bundle);
}

bool table_load(Source source, Table **out, Error *err)
{
    g_autoptr(Bundle) headings = NULL;
    g_autoptr(TableBuilder) builder = NULL;
    size_t rows;
    TRY(bundle_load(source, &headings, err));
    TRY(headings_load(headings, &builder, err));
    TRY(bundle_size(headings, "rows", TABLE_MAX_ROWS, &rows, err));
    builder->table.rows = rows;
    for (Column *column = builder->columns; column < builder->columns + builder->table.width;
         column++) {
        Bundle *cells;
        TRY(bundle_load(source, &cells, err));
        arena_adopt(&builder->arena, cells, release);
        TRY(holds_numbers(column->type) ? numbers_load(column, rows, cells, err)
                                        : codes_load(column, rows, cells, &builder->arena, err));
    }
    *out = builder_finish(&builder);
    return true;
}
