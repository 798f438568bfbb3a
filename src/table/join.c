#include "fitd/table/join.h"

#include "fitd/table/derive.h"
#include "fitd/table/limits.h"
#include "schema_private.h"
#include "table/read/layout.h"

/* One column's cells so far. The buffers stand for the arrays of a Column. */
typedef struct {
    Buffer cells, offsets, starts;
    double *numbers; /* in place of `cells`, if the count of rows is known */
    Dictionary *levels;
} GrowingColumn;

struct TableJoin {
    TableBuilder *builder;
    GrowingColumn *columns;
    size_t width, max_rows;
    Arena arena;
};

/* The numbers share one block, which gets huge pages even if each column is short. */
static bool allocate_numbers(TableJoin *join, Error *err)
{
    static const CellRule rule = {.mode = CELLS_AS_NUMBERS};
    ColumnSink *sinks;
    size_t count = 0;
    TRY(ARENA_NEW(&join->arena, sinks, join->width, err));
    for (size_t c = 0; c < join->width; c++)
        if (holds_numbers(join->builder->columns[c].type))
            sinks[count++].rule = &rule;
    TRY(sinks_allocate_cells(&join->builder->arena, sinks, count, join->max_rows, err));
    for (size_t c = 0; c < join->width; c++)
        if (holds_numbers(join->builder->columns[c].type))
            join->columns[c].numbers = sinks++->cells;
    return true;
}

bool table_join_new(const Table *headings, size_t rows, TableJoin **out, Error *err)
{
    g_autoptr(TableJoin) join = g_new0(TableJoin, 1);
    g_autoptr(Bundle) stored = bundle_new();
    TRY(headings_store(headings, stored, err) && headings_load(stored, &join->builder, err));
    TRY(ARENA_NEW(&join->arena, join->columns, headings->width, err));
    join->width = headings->width;
    join->max_rows = rows > 0 ? rows : TABLE_MAX_ROWS;
    TRY(rows == 0 || allocate_numbers(join, err));
    for (size_t c = 0; c < join->width; c++) {
        GrowingColumn *column = &join->columns[c];
        ColumnType type = headings->columns[c].type;
        if (holds_numbers(type))
            continue;
        TRY(rows == 0 || buffer_reserve(&column->cells, rows * sizeof(uint32_t), err));
        TRY(column->levels = dictionary_new(&join->builder->arena, err));
        if (type == COLUMN_BASKET)
            TRY(buffer_append(&column->starts, &(uint64_t){0}, sizeof(uint64_t), err));
    }
    *out = g_steal_pointer(&join);
    return true;
}

void table_join_free(TableJoin *join)
{
    for (size_t c = 0; c < join->width; c++) {
        buffer_clear(&join->columns[c].cells);
        buffer_clear(&join->columns[c].offsets);
        buffer_clear(&join->columns[c].starts);
    }
    g_clear_pointer(&join->builder, builder_free);
    arena_clear(&join->arena);
    g_free(join);
}

static bool pad_with_zeros(Buffer *buffer, size_t length, Error *err)
{
    TRY(buffer_reserve(buffer, length - buffer->length, err));
    memset(buffer->bytes + buffer->length, 0, length - buffer->length);
    buffer->length = length;
    return true;
}

static bool add_numbers(GrowingColumn *to, size_t rows, const Column *from, size_t first,
                        size_t count, Error *err)
{
    if (from->offsets)
        TRY(pad_with_zeros(&to->offsets, rows * sizeof(int32_t), err) &&
            buffer_append(&to->offsets, from->offsets + first, count * sizeof(int32_t), err));
    if (!to->numbers)
        return buffer_append(&to->cells, from->numbers + first, count * sizeof(double), err);
    memcpy(to->numbers + rows, from->numbers + first, count * sizeof(double));
    return true;
}

static bool add_codes(GrowingColumn *to, const Column *from, size_t first, size_t count, Error *err)
{
    /* Each level's new code plus one, unless there are so many levels that few will recur. */
    g_auto(Arena) arena = {0};
    uint32_t *known = NULL;
    if (from->levels->count / 8 <= count)
        TRY(ARENA_NEW(&arena, known, from->levels->count, err));
    TRY(buffer_reserve(&to->cells, count * sizeof(uint32_t), err));
    uint32_t *codes = (uint32_t *)(to->cells.bytes + to->cells.length);
    for (size_t i = 0; i < count; i++) {
        uint32_t code = from->codes[first + i];
        codes[i] = code != NO_CODE && known ? known[code] - 1 : NO_CODE;
        if (code == NO_CODE || codes[i] != NO_CODE)
            continue;
        TRY(level_add_verbatim(to->levels, dictionary_text(from->levels, code), from->name,
                               &codes[i], err));
        if (known)
            known[code] = codes[i] + 1;
    }
    to->cells.length += count * sizeof(uint32_t);
    return true;
}

static bool add_baskets(GrowingColumn *to, const Column *from, size_t first, size_t count,
                        Error *err)
{
    const uint64_t *starts = from->starts + first;
    for (size_t r = 1; r <= count; r++) {
        uint64_t end = to->cells.length / sizeof(uint32_t) + starts[r] - starts[0];
        TRY(buffer_append(&to->starts, &end, sizeof end, err));
    }
    return add_codes(to, from, starts[0], starts[count] - starts[0], err);
}

bool table_join_add(TableJoin *join, const Table *part, size_t first, size_t count, Error *err)
{
    size_t rows = join->builder->table.rows;
    if (rows + count > TABLE_MAX_ROWS)
        return refuse_many_rows(err);
    if (rows + count > join->max_rows)
        return fail(err, ERR_DAMAGED, NULL, "the stored count of rows is damaged");
    for (size_t c = 0; c < join->width && count > 0; c++) {
        const Column *from = &part->columns[c];
        GrowingColumn *to = &join->columns[c];
        TRY(holds_numbers(from->type)     ? add_numbers(to, rows, from, first, count, err)
            : from->type == COLUMN_BASKET ? add_baskets(to, from, first, count, err)
                                          : add_codes(to, from, first, count, err));
    }
    join->builder->table.rows += count;
    return true;
}

bool table_join_finish(TableJoin *join, Table **out, Error *err)
{
    static const double no_cells[1];
    TableBuilder *builder = join->builder;
    for (size_t c = 0; c < join->width; c++) {
        GrowingColumn *grown = &join->columns[c];
        Column *column = &builder->columns[c];
        const void *cells =
            grown->cells.bytes ? buffer_give_to(&grown->cells, &builder->arena) : no_cells;
        if (grown->levels)
            column->codes = cells;
        else
            column->numbers = grown->numbers ? grown->numbers : cells;
        column->levels = grown->levels;
        if (grown->starts.bytes)
            column->starts = buffer_give_to(&grown->starts, &builder->arena);
        if (grown->offsets.bytes) {
            TRY(pad_with_zeros(&grown->offsets, builder->table.rows * sizeof(int32_t), err));
            column->offsets = buffer_give_to(&grown->offsets, &builder->arena);
        }
    }
    *out = builder_finish(&join->builder);
    return true;
}

bool table_slice(const Table *table, size_t first, size_t count, Table **out, Error *err)
{
    g_autoptr(TableJoin) join = NULL;
    return table_join_new(table, count, &join, err) &&
           table_join_add(join, table, first, count, err) && table_join_finish(join, out, err);
}

/* Gives each column's name the column's position as its code. */
static bool index_names(const Table *table, Dictionary *names, Error *err)
{
    for (uint32_t c = 0, code; c < table->width; c++) {
        TRY(dictionary_add(names, text_of(table->columns[c].name), &code, err));
        if (code != c)
            return refuse_duplicate(text_of(table->columns[c].name), err);
    }
    return true;
}

static void widen_column(Column *column, Notation *notation, bool has_values, const Column *added,
                         size_t rows)
{
    Notation given = added->notation ? *added->notation : (Notation){0};
    bool adds_values = column_has_values(added, rows);
    if (!has_values && (adds_values || column->type == COLUMN_NUMBER)) {
        column->type = added->type;
        *notation = given;
    } else if (column->type == added->type) {
        notation->declared |= given.declared;
    } else if (adds_values && holds_numbers(column->type)) {
        column->type = COLUMN_CATEGORY;
        *notation = (Notation){.missing = notation->missing};
    }
    notation->numerals |= given.numerals;
    notation->local_time |= column->type == COLUMN_DATE && added->offsets;
}

bool table_widen(const Table *headings, const bool *has_values, const Table *rows, Table **out,
                 Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Dictionary) names = {0};
    Column *columns;
    Notation *notations;
    size_t width = headings->width;
    TRY(ARENA_NEW(&arena, columns, width + rows->width, err));
    TRY(ARENA_NEW(&arena, notations, width + rows->width, err));
    TRY(index_names(headings, &names, err));
    for (size_t c = 0; c < width; c++) {
        columns[c] = headings->columns[c];
        notations[c] = columns[c].notation ? *columns[c].notation : (Notation){0};
    }
    bool has_baskets = width > 0 && columns[0].type == COLUMN_BASKET;
    for (const Column *added = rows->columns; added < rows->columns + rows->width; added++) {
        uint32_t c;
        TRY(dictionary_add(&names, text_of(added->name), &c, err));
        if (headings->width > 0 && has_baskets != (added->type == COLUMN_BASKET))
            return fail(err, ERR_INVALID, NULL, "baskets and columns cannot share a table");
        if (c == width)
            columns[width++] = (Column){.name = added->name, .blank_header = added->blank_header};
        widen_column(&columns[c], &notations[c], c < headings->width && has_values[c], added,
                     rows->rows);
    }
    if (width > TABLE_MAX_COLUMNS)
        return fail(err, ERR_TOO_LARGE, NULL, "a table may have up to %d columns",
                    TABLE_MAX_COLUMNS);
    for (size_t c = 0; c < width; c++)
        columns[c].notation = &notations[c];
    return table_slice(&(Table){.width = width, .columns = columns}, 0, 0, out, err);
}

static bool fill_with_missing(Column *column, size_t rows, Arena *arena, Error *err)
{
    if (holds_numbers(column->type)) {
        double *numbers;
        TRY(ARENA_NEW(arena, numbers, rows, err));
        for (size_t r = 0; r < rows; r++)
            numbers[r] = NAN;
        column->numbers = numbers;
        return true;
    }
    uint32_t *codes;
    TRY(ARENA_NEW(arena, codes, rows, err));
    column->codes = memset(codes, 0xFF, rows * sizeof *codes);
    return (column->levels = dictionary_new(arena, err)) != NULL;
}

static bool align_column(Column from, size_t rows, Arena *arena, Column *to, Error *err)
{
    to->absent = from.absent;
    if (from.type != to->type && !column_has_values(&from, rows))
        return fill_with_missing(to, rows, arena, err);
    if (!holds_numbers(to->type))
        TRY(column_categorize(&from, rows, arena, err));
    else if (from.type != to->type)
        return fail(err, ERR_DAMAGED, NULL, "the stored type of column \"%.*s\" is damaged",
                    TEXT_EXCERPT(text_of(to->name)));
    to->numbers = from.numbers;
    to->offsets = from.offsets;
    to->codes = from.codes;
    to->levels = from.levels;
    to->starts = from.starts;
    return true;
}

bool table_align(const Table *rows, const Table *headings, Table **out, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    g_auto(Dictionary) names = {0};
    TRY(index_names(rows, &names, err) && builder_copy(headings, &builder, err));
    arena_adopt(&builder->arena, table_ref(rows), (GDestroyNotify)table_unref);
    builder->table.rows = rows->rows;
    for (Column *to = builder->columns; to < builder->columns + headings->width; to++) {
        uint32_t c = dictionary_find(&names, text_of(to->name));
        TRY(c == NO_CODE ? fill_with_missing(to, rows->rows, &builder->arena, err)
                         : align_column(rows->columns[c], rows->rows, &builder->arena, to, err));
    }
    *out = builder_finish(&builder);
    return true;
}

/* The rows of `first` and then those of `second`, in the columns that table_widen gives. */
static bool concatenate(const Table *first, const Table *second, Table **out, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Table) headings = NULL;
    g_autoptr(TableJoin) join = NULL;
    bool *has_values;
    TRY(ARENA_NEW(&arena, has_values, first->width, err));
    for (size_t c = 0; c < first->width; c++)
        has_values[c] = column_has_values(&first->columns[c], first->rows);
    TRY(table_widen(first, has_values, second, &headings, err));
    TRY(table_join_new(headings, first->rows + second->rows, &join, err));
    const Table *parts[] = {first, second};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autoptr(Table) aligned = NULL;
        TRY(table_align(parts[i], headings, &aligned, err));
        TRY(table_join_add(join, aligned, 0, aligned->rows, err));
    }
    return table_join_finish(join, out, err);
}

/* Puts the changes below the table, and then takes each cell from the one or the other. */
bool table_update(const Table *table, const Table *changes, const uint32_t *sources, Table **out,
                  Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Dictionary) carried = {0};
    g_autoptr(Table) used = NULL, both = NULL;
    g_autoptr(TableBuilder) builder = NULL;
    uint32_t *picks;
    size_t count = 0;
    TRY(ARENA_NEW(&arena, picks, table->rows, err));
    for (size_t r = 0; r < table->rows; r++)
        if (sources[r] != NO_CODE)
            picks[count++] = sources[r];
    TRY(table_take(changes, picks, count, &used, err) && index_names(used, &carried, err));
    TRY(concatenate(table, used, &both, err) && builder_copy(both, &builder, err));
    builder->table.rows = table->rows;
    for (Column *column = builder->columns; column < builder->columns + both->width; column++) {
        uint32_t c = dictionary_find(&carried, text_of(column->name));
        if (c == NO_CODE)
            continue;
        const bool *absent = used->columns[c].absent;
        for (size_t r = 0, next = 0; r < table->rows; r++) {
            bool changed = sources[r] != NO_CODE && !(absent && absent[next]);
            picks[r] = (uint32_t)(changed ? table->rows + next : r);
            next += sources[r] != NO_CODE;
        }
        TRY(column_take(column, picks, table->rows, &builder->arena, err));
    }
    *out = builder_finish(&builder);
    return true;
}
