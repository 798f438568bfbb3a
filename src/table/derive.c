#include "fitd/table/derive.h"

#include "builder.h"

bool column_has_bare_numbers(const Column *column)
{
    const Notation *notation = column->notation;
    return !notation->grouped && !notation->percent && !notation->currency && !has_unit(notation);
}

/* A level keeps its unit, so that it says what the cell said. */
static Text spell_level(const Column *column, size_t row, ValueText *storage)
{
    if (column_is_time_of_day(column))
        return spell_cell(column, row, storage);
    Text text = spell_value(column->type, column->numbers[row] + 0.0 /* -0 is 0 */, storage);
    if (column_unit(column))
        text.length += (size_t)g_snprintf(storage->bytes + text.length, UNIT_SIZE + 1, " %s",
                                          column_unit(column));
    return text;
}

bool column_categorize(Column *column, size_t rows, Arena *arena, Error *err)
{
    if (!holds_numbers(column->type))
        return true;
    Dictionary *levels = dictionary_new(arena, err);
    Notation *notation;
    uint32_t *codes;
    TRY(levels && ARENA_NEW(arena, notation, 1, err) && ARENA_NEW(arena, codes, rows, err));
    for (size_t row = 0; row < rows; row++) {
        ValueText storage;
        double number = column->numbers[row];
        codes[row] = NO_CODE;
        if (row > 0 && number == column->numbers[row - 1])
            codes[row] = codes[row - 1];
        else if (!isnan(number))
            TRY(dictionary_add(levels, spell_level(column, row, &storage), &codes[row], err));
    }
    notation->missing = column->notation ? column->notation->missing : NULL;
    *column = (Column){.name = column->name,
                       .type = COLUMN_CATEGORY,
                       .notation = notation,
                       .codes = codes,
                       .levels = levels};
    return true;
}

bool table_select_categorized(const Table *table, const size_t *columns, size_t count,
                              const bool *as_category, Table **out, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    TRY(builder_new(count, table, &builder, err));
    builder->table.rows = table->rows;
    for (size_t c = 0; c < count; c++) {
        builder->columns[c] = table->columns[columns[c]];
        if (as_category && as_category[columns[c]] && builder->columns[c].type == COLUMN_NUMBER)
            TRY(column_categorize(&builder->columns[c], table->rows, &builder->arena, err));
    }
    *out = builder_finish(&builder);
    return true;
}

bool table_select(const Table *table, const size_t *columns, size_t count, Table **out, Error *err)
{
    return table_select_categorized(table, columns, count, NULL, out, err);
}

bool table_add_empty_columns(const Table *table, Names names, Table **out, Error *err)
{
    static const Notation plain;
    g_autoptr(TableBuilder) builder = NULL;
    double *missing;
    TRY(builder_new(table->width + names.count, table, &builder, err));
    TRY(ARENA_NEW(&builder->arena, missing, table->rows, err));
    for (size_t row = 0; row < table->rows; row++)
        missing[row] = NAN;
    builder->table.rows = table->rows;
    memcpy(builder->columns, table->columns, table->width * sizeof *table->columns);
    for (size_t i = 0; i < names.count; i++)
        builder->columns[table->width + i] = (Column){
            .name = names.items[i], .type = COLUMN_NUMBER, .notation = &plain, .numbers = missing};
    *out = builder_finish(&builder);
    return true;
}

bool table_rename(const Table *table, const char *const *names, Table **out, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    TRY(builder_copy(table, &builder, err));
    for (size_t c = 0; c < table->width; c++)
        TRY(builder->columns[c].name = arena_text(&builder->arena, text_of(names[c]), err));
    *out = builder_finish(&builder);
    return true;
}

bool table_mark_not_features(const Table *table, Names names, Table **out, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    TRY(builder_copy(table, &builder, err));
    for (Column *column = builder->columns; column < builder->columns + table->width; column++)
        column->not_feature = names_find(names, column->name) != NOT_FOUND;
    *out = builder_finish(&builder);
    return true;
}
