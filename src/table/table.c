#include "builder.h"

const char *const column_type_names[COLUMN_TYPES + 1] = {"number", "category", "text", "date",
                                                         "basket"};

Table *table_ref(const Table *table)
{
    TableBuilder *builder = (TableBuilder *)table;
    atomic_fetch_add_explicit(&builder->references, 1, memory_order_relaxed);
    return &builder->table;
}

void table_unref(Table *table)
{
    TableBuilder *builder = (TableBuilder *)table;
    if (builder && atomic_fetch_sub_explicit(&builder->references, 1, memory_order_acq_rel) == 1)
        builder_free(builder);
}

bool table_names(const Table *table, Arena *arena, Names *out, Error *err)
{
    const char **names;
    TRY(ARENA_NEW(arena, names, table->width, err));
    for (size_t c = 0; c < table->width; c++)
        names[c] = table->columns[c].name;
    *out = (Names){names, table->width};
    return true;
}

static size_t position_of(const Table *table, const char *name)
{
    for (size_t c = 0; c < table->width; c++)
        if (strcmp(table->columns[c].name, name) == 0)
            return c;

    if (!g_utf8_validate(name, -1, NULL))
        return NOT_FOUND;
    g_autofree char *wanted = text_fold(text_of(name));
    for (size_t c = 0; c < table->width; c++) {
        g_autofree char *folded = text_fold(text_of(table->columns[c].name));
        if (strcmp(folded, wanted) == 0)
            return c;
    }
    return NOT_FOUND;
}

bool table_find(const Table *table, const char *name, const char *field, size_t *index, Error *err)
{
    size_t found = position_of(table, name);
    if (found != NOT_FOUND) {
        *index = found;
        return true;
    }
    g_auto(Arena) arena = {0};
    Names names;
    TRY(table_names(table, &arena, &names, err));
    g_autofree char *hint = names_hint(names, name);
    error_set(err, ERR_UNKNOWN_COLUMN, field, 0, name, "there is no column \"%.*s\"; %s",
              TEXT_EXCERPT(text_of(name)), hint);
    return false;
}

static bool take_baskets(Column *column, const uint32_t *rows, size_t count, Arena *arena,
                         Error *err)
{
    uint64_t *starts;
    uint32_t *codes;
    TRY(ARENA_NEW(arena, starts, count + 1, err));
    for (size_t r = 0; r < count; r++)
        starts[r + 1] = starts[r] + column->starts[rows[r] + 1] - column->starts[rows[r]];
    TRY(ARENA_NEW(arena, codes, starts[count], err));
    for (size_t r = 0; r < count; r++)
        memcpy(codes + starts[r], column->codes + column->starts[rows[r]],
               (starts[r + 1] - starts[r]) * sizeof *codes);
    column->starts = starts;
    column->codes = codes;
    return true;
}

/* Replaces an array, unless it is NULL, with a copy of its listed rows. */
#define TAKE(array)                                                                                \
    (!(array) || ((array) = arena_gather(arena, array, sizeof *(array), rows, count, err)))

bool column_take(Column *column, const uint32_t *rows, size_t count, Arena *arena, Error *err)
{
    if (column->type == COLUMN_BASKET)
        return take_baskets(column, rows, count, arena, err);
    TRY(TAKE(column->absent));
    if (holds_numbers(column->type))
        return TAKE(column->numbers) && TAKE(column->offsets);
    return TAKE(column->codes) && TAKE(column->literals);
}

bool table_take(const Table *table, const uint32_t *rows, size_t count, Table **out, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    TRY(builder_copy(table, &builder, err));
    builder->table.rows = count;
    for (size_t c = 0; c < table->width; c++)
        TRY(column_take(&builder->columns[c], rows, count, &builder->arena, err));
    *out = builder_finish(&builder);
    return true;
}

size_t table_bytes(const Table *table)
{
    size_t bytes = 0;
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        if (holds_numbers(column->type)) {
            bytes += table->rows * sizeof *column->numbers;
            bytes += column->offsets ? table->rows * sizeof *column->offsets : 0;
            continue;
        }
        const Dictionary *levels = column->levels;
        bytes += column_code_count(column, table->rows) * sizeof *column->codes +
                 levels->strings.capacity + levels->ends.capacity + levels->slots.capacity;
        if (column->type == COLUMN_BASKET)
            bytes += table->rows * sizeof *column->starts;
    }
    return bytes;
}
