/* Saves and loads schemas and tables. A schema is the "schema." arrays: the terminated names and
 * missing words, and one byte a column for each other attribute. A table is a bundle of those and
 * "rows", and then one bundle for each column. That holds "numbers", with "offsets" for local
 * times; or "codes" and "levels", with "starts" for baskets. */
#include "fitd/table/limits.h"
#include "fitd/table/tags.h"
#include "schema_private.h"

/* The attributes that are members of Notation, each of which is one byte. */
static const struct {
    const char *array;
    size_t offset;
    uint8_t choices;
    bool optional; /* earlier releases did not store it, and it is then 0 */
} attributes[] = {
    {"schema.decimal_marks", offsetof(Notation, decimal), MARKS, false},
    {"schema.grouped", offsetof(Notation, grouped), 2, false},
    {"schema.percent", offsetof(Notation, percent), 2, false},
    {"schema.currencies", offsetof(Notation, currency), CURRENCY_COUNT + 1, false},
    {"schema.date_orders", offsetof(Notation, order), ORDERS, false},
    {"schema.truth_cases", offsetof(Notation, boolean_case), LETTER_CASES, false},
    {"schema.declared", offsetof(Notation, declared), 2, true},
    {"schema.booleans", offsetof(Notation, boolean), 2, true},
    {"schema.numeric_dates", offsetof(Notation, numeric), NUMERIC_DATES, true},
    {"schema.local_times", offsetof(Notation, local_time), 2, true},
    {"schema.numerals", offsetof(Notation, numerals), 2, true},
    {"schema.times_of_day", offsetof(Notation, time_of_day), 2, true},
    {"schema.last_years", offsetof(Notation, last_year), MAX_LAST_YEAR - YEAR_BASE + 1, true},
    {"schema.tag_separators", offsetof(Notation, separator), '|' + 1, true},
};
enum { ATTRIBUTES = G_N_ELEMENTS(attributes) };

/* Few tables have units, so the others have no such array. */
static bool units_store(const Table *table, Bundle *bundle, Error *err)
{
    char *units = NULL;
    for (size_t c = 0; c < table->width; c++) {
        const Notation *notation = table->columns[c].notation;
        if (!notation || !notation->unit[0])
            continue;
        TRY(units || BUNDLE_ADD(bundle, "schema.units", units, table->width * UNIT_SIZE, err));
        memcpy(units + c * UNIT_SIZE, notation->unit, UNIT_SIZE);
    }
    return true;
}

static bool units_load(const Bundle *bundle, size_t width, Notation *notations, Error *err)
{
    const char *units;
    if (bundle_count(bundle, "schema.units") == 0)
        return true;
    TRY(BUNDLE_GET(bundle, "schema.units", units, width * UNIT_SIZE, err));
    for (size_t c = 0; c < width; c++, units += UNIT_SIZE) {
        TRY(bundle_require(!units[UNIT_SIZE - 1] && g_utf8_validate(units, -1, NULL),
                           "schema.units", err));
        memcpy(notations[c].unit, units, UNIT_SIZE);
    }
    return true;
}

bool headings_store(const Table *table, Bundle *bundle, Error *err)
{
    static const Notation plain;
    g_auto(Arena) arena = {0};
    Names names, missing = {0};
    uint8_t *types, *blank_headers, *own_words, *values[ATTRIBUTES];
    TRY(BUNDLE_ADD(bundle, "schema.types", types, table->width, err));
    TRY(BUNDLE_ADD(bundle, "schema.blank_headers", blank_headers, table->width, err));
    TRY(BUNDLE_ADD(bundle, "schema.own_missing", own_words, table->width, err));
    for (size_t f = 0; f < ATTRIBUTES; f++)
        TRY(BUNDLE_ADD(bundle, attributes[f].array, values[f], table->width, err));
    for (size_t c = 0; c < table->width; c++) {
        const Notation *notation = table->columns[c].notation ? table->columns[c].notation : &plain;
        types[c] = (uint8_t)table->columns[c].type;
        blank_headers[c] = table->columns[c].blank_header;
        for (size_t f = 0; f < ATTRIBUTES; f++)
            values[f][c] = ((const uint8_t *)notation)[attributes[f].offset];
        if (notation->missing)
            missing = notation->missing->given;
        own_words[c] = notation->missing && notation->missing->words.count > missing.count;
    }
    TRY(units_store(table, bundle, err));
    TRY(table_names(table, &arena, &names, err));
    return names_store(names, bundle, "schema.names", err) &&
           names_store(missing, bundle, "schema.missing", err);
}

/* Gets an array of one byte for each column, each of which must be below `choices`. */
static bool choices_load(const Bundle *bundle, const char *array, size_t width, uint8_t choices,
                         const uint8_t **out, Error *err)
{
    TRY(BUNDLE_GET(bundle, array, *out, width, err));
    for (size_t c = 0; c < width; c++)
        TRY(bundle_require((*out)[c] < choices, array, err));
    return true;
}

/* Gives their own words to the columns that had any. Earlier releases had none, whatever their
 * words look like. */
static bool own_words_load(const Bundle *bundle, Names names, Arena *arena, Notation *notations,
                           Error *err)
{
    const uint8_t *has_own;
    if (bundle_count(bundle, "schema.own_missing") == 0)
        return true;
    TRY(choices_load(bundle, "schema.own_missing", names.count, 2, &has_own, err));
    if (!memchr(has_own, 1, names.count))
        return true;
    NameIndex index;
    const MissingWords **lists;
    TRY(name_index_init(&index, names, arena, err));
    TRY(missing_by_column(notations[0].missing, &index, arena, &lists, err));
    for (size_t c = 0; c < names.count; c++)
        if (has_own[c])
            notations[c].missing = lists[c];
    return true;
}

bool headings_load(const Bundle *bundle, TableBuilder **out, Error *err)
{
    size_t width = bundle_count(bundle, "schema.types");
    const uint8_t *types, *blank_headers, *values;
    TRY(bundle_require(width <= TABLE_MAX_COLUMNS, "schema.types", err));
    TRY(choices_load(bundle, "schema.types", width, COLUMN_TYPES, &types, err));
    TRY(choices_load(bundle, "schema.blank_headers", width, 2, &blank_headers, err));
    TRY(bundle_require(width <= 1 || !memchr(types, COLUMN_BASKET, width), "schema.types", err));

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
    for (size_t f = 0; f < ATTRIBUTES; f++) {
        if (attributes[f].optional && bundle_count(bundle, attributes[f].array) == 0)
            continue;
        TRY(choices_load(bundle, attributes[f].array, width, attributes[f].choices, &values, err));
        for (size_t c = 0; c < width; c++)
            ((uint8_t *)&notations[c])[attributes[f].offset] = values[c];
    }
    TRY(units_load(bundle, width, notations, err));
    for (size_t c = 0; c < width; c++) {
        TRY(bundle_require(strchr(TAG_SEPARATORS, notations[c].separator) != NULL,
                           "schema.tag_separators", err));
        notations[c].missing = missing;
        builder->columns[c] = (Column){.name = names.items[c],
                                       .type = types[c],
                                       .blank_header = blank_headers[c],
                                       .notation = &notations[c]};
    }
    TRY(own_words_load(bundle, names, arena, notations, err));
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

size_t table_stored_bytes(const Table *table)
{
    size_t bytes = 0;
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        if (holds_numbers(column->type))
            bytes += table->rows * (sizeof(double) + (column->offsets ? sizeof(int32_t) : 0));
        else
            bytes += column_code_count(column, table->rows) * sizeof(uint32_t) +
                     column->levels->strings.length +
                     (column->starts ? table->rows * sizeof(uint64_t) : 0);
    }
    return bytes;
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

bool table_load_columns(Source source, const bool *wanted, size_t width, Table **out, Error *err)
{
    g_autoptr(Bundle) headings = NULL;
    g_autoptr(TableBuilder) builder = NULL;
    size_t rows;
    TRY(bundle_load(source, &headings, err));
    TRY(headings_load(headings, &builder, err));
    TRY(bundle_size(headings, "rows", TABLE_MAX_ROWS, &rows, err));
    builder->table.rows = rows;
    size_t loaded = 0;
    for (size_t c = 0; c < builder->table.width; c++) {
        if (wanted && (c >= width || !wanted[c])) {
            TRY(bundle_verify(source, err));
            continue;
        }
        Column *column = &builder->columns[loaded++];
        *column = builder->columns[c];
        Bundle *cells;
        TRY(bundle_load(source, &cells, err));
        arena_adopt(&builder->arena, cells, (GDestroyNotify)bundle_free);
        TRY(holds_numbers(column->type) ? numbers_load(column, rows, cells, err)
                                        : codes_load(column, rows, cells, &builder->arena, err));
    }
    builder->table.width = loaded;
    *out = builder_finish(&builder);
    return true;
}

bool table_load(Source source, Table **out, Error *err)
{
    return table_load_columns(source, NULL, 0, out, err);
}
