#include "draft.h"
#include "table/read/numeric_dates.h"

#include <math.h>

enum { CACHE_LINE = 64, PAGE = 4096 };

const char *const column_type_names[COLUMN_TYPES + 1] = {"number", "category", "text", "date",
                                                         "basket"};

bool draft_new(size_t width, const Table *lender, Draft **out, Error *err)
{
    Arena arena = {0};
    Draft *draft = arena_alloc(&arena, 1, sizeof(Draft) + width * sizeof(Column), err);
    TRY(draft);
    draft->columns = (Column *)(draft + 1);
    draft->table = (Table){.width = width, .columns = draft->columns};
    atomic_init(&draft->references, 1);
    draft->lender = lender ? table_ref(lender) : NULL;
    draft->arena = arena;
    *out = draft;
    return true;
}

bool draft_copy(const Table *table, Draft **out, Error *err)
{
    TRY(draft_new(table->width, table, out, err));
    (*out)->table.rows = table->rows;
    memcpy((*out)->columns, table->columns, table->width * sizeof *table->columns);
    return true;
}

void draft_free(Draft *draft)
{
    Arena arena = draft->arena;
    Table *lender = draft->lender;
    arena_clear(&arena);
    table_unref(lender);
}

static void release(void *table)
{
    table_unref(table);
}

void draft_borrow(Draft *draft, const Table *table)
{
    arena_adopt(&draft->arena, table_ref(table), release);
}

/* Long columns start on different cache lines of a page, or the cells of one row would all
 * contend for one set of the cache. */
static size_t column_stride(const Slot *slot, size_t rows)
{
    size_t bytes = rows * cell_size(slot->rule->take);
    if (bytes < PAGE)
        return chunks_of(bytes, sizeof(double)) * sizeof(double);
    return (chunks_of(bytes, CACHE_LINE) | 1) * CACHE_LINE;
}

bool draft_furnish(Draft *draft, Slot *slots, size_t count, size_t rows, Error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += column_stride(&slots[i], rows);
    char *cells;
    TRY(ARENA_NEW(&draft->arena, cells, bytes, err));
    for (Slot *slot = slots; slot < slots + count; slot++) {
        slot->cells = cells;
        cells += column_stride(slot, rows);
        if (takes_codes(slot->rule->take)) {
            slot->levels = dictionary_new(&draft->arena, err);
            TRY(slot->levels);
        }
        if (slot->rule->take == TAKE_VERBATIM)
            TRY(ARENA_NEW(&draft->arena, slot->literals, rows, err));
        if (slot->rule->take == TAKE_DATES && slot->rule->notation.local_time)
            TRY(ARENA_NEW(&draft->arena, slot->offsets, rows, err));
    }
    return true;
}

void column_adopt(Column *column, const Slot *slot)
{
    if (holds_numbers(column->type)) {
        column->numbers = slot->cells;
        column->offsets = slot->traits & ZONED ? slot->offsets : NULL;
    } else {
        column->codes = slot->cells;
        column->levels = slot->levels;
        column->literals = slot->literals;
    }
}

Table *table_ref(const Table *table)
{
    Draft *draft = (Draft *)table;
    atomic_fetch_add_explicit(&draft->references, 1, memory_order_relaxed);
    return &draft->table;
}

void table_unref(Table *table)
{
    Draft *draft = (Draft *)table;
    if (draft && atomic_fetch_sub_explicit(&draft->references, 1, memory_order_acq_rel) == 1)
        draft_free(draft);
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

static size_t find_folded(const Table *table, const char *name)
{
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

static size_t find_exact(const Table *table, const char *name)
{
    for (size_t c = 0; c < table->width; c++) {
        if (strcmp(table->columns[c].name, name) == 0)
            return c;
    }
    return NOT_FOUND;
}

bool table_find(const Table *table, const char *name, const char *field, size_t *index, Error *err)
{
    size_t found = find_exact(table, name);
    if (found == NOT_FOUND)
        found = find_folded(table, name);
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

bool table_select(const Table *table, const size_t *columns, size_t count, Table **out, Error *err)
{
    Draft *draft;
    TRY(draft_new(count, table, &draft, err));
    draft->table.rows = table->rows;
    for (size_t c = 0; c < count; c++)
        draft->columns[c] = table->columns[columns[c]];
    *out = draft_finish(&draft);
    return true;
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

static bool take_cells(Column *column, const uint32_t *rows, size_t count, Arena *arena, Error *err)
{
    if (column->type == COLUMN_BASKET)
        return take_baskets(column, rows, count, arena, err);
    if (column->offsets) {
        column->offsets = arena_gather(arena, column->offsets, sizeof(int32_t), rows, count, err);
        TRY(column->offsets);
    }
    if (holds_numbers(column->type)) {
        column->numbers = arena_gather(arena, column->numbers, sizeof(double), rows, count, err);
        return column->numbers != NULL;
    }
    if (column->literals) {
        column->literals = arena_gather(arena, column->literals, sizeof(bool), rows, count, err);
        TRY(column->literals);
    }
    column->codes = arena_gather(arena, column->codes, sizeof(uint32_t), rows, count, err);
    return column->codes != NULL;
}

bool table_take(const Table *table, const uint32_t *rows, size_t count, Table **out, Error *err)
{
    g_autoptr(Draft) draft = NULL;
    TRY(draft_copy(table, &draft, err));
    draft->table.rows = count;
    for (size_t c = 0; c < table->width; c++)
        TRY(take_cells(&draft->columns[c], rows, count, &draft->arena, err));
    *out = draft_finish(&draft);
    return true;
}

bool column_type_is_declared(const Column *column)
{
    return column->notation && column->notation->declared;
}

bool column_is_boolean(const Column *column)
{
    TRY(column->type == COLUMN_CATEGORY && column->notation && column->notation->boolean);
    for (uint32_t code = 0; column->levels && code < column->levels->count; code++) {
        Text level = dictionary_text(column->levels, code);
        TRY(text_equal(level, text_of("true")) || text_equal(level, text_of("false")));
    }
    return true;
}

bool column_restore_numbers(Column *column, size_t rows, Arena *arena, Error *err)
{
    if (column->type != COLUMN_DATE || column->notation->numeric == NUMERIC_NONE)
        return true;
    double *numbers;
    TRY(ARENA_NEW(arena, numbers, rows, err));
    for (size_t r = 0; r < rows; r++)
        numbers[r] = numeric_date_write(column, r);
    column->type = COLUMN_NUMBER;
    column->numbers = numbers;
    column->offsets = NULL;
    return true;
}

bool count_levels(const uint32_t *codes, size_t count, const Dictionary *levels, Arena *arena,
                  uint32_t **out, Error *err)
{
    uint32_t *counts;
    TRY(ARENA_NEW(arena, counts, levels->count, err));
    for (size_t i = 0; i < count; i++) {
        if (codes[i] != NO_CODE)
            counts[codes[i]]++;
    }
    *out = counts;
    return true;
}

/* An open-addressed set of the numbers' complemented bits, which are 0 only for a NaN. */
static bool distinct_numbers(const double *numbers, size_t rows, size_t cap, size_t *out,
                             Error *err)
{
    g_auto(Arena) arena = {0};
    unsigned bits = g_bit_storage(MIN(cap, rows)) + 1;
    size_t mask = ((size_t)1 << bits) - 1, count = 0;
    uint64_t *set;
    TRY(ARENA_NEW(&arena, set, mask + 1, err));
    for (size_t r = 0; r < rows && count < cap; r++) {
        double value = numbers[r] + 0.0; /* -0 is 0 */
        if (isnan(value))
            continue;
        uint64_t key;
        memcpy(&key, &value, sizeof key);
        key = ~key;
        size_t at = (key ^ key >> 32) * 0x9E3779B97F4A7C15 >> (64 - bits);
        while (set[at] && set[at] != key)
            at = (at + 1) & mask;
        count += !set[at];
        set[at] = key;
    }
    *out = count;
    return true;
}

bool column_distinct(const Column *column, size_t rows, size_t cap, size_t *out, Error *err)
{
    if (holds_numbers(column->type))
        return distinct_numbers(column->numbers, rows, cap, out, err);
    g_auto(Arena) arena = {0};
    uint32_t *counts;
    TRY(count_levels(column->codes, column_code_count(column, rows), column->levels, &arena,
                     &counts, err));
    size_t count = 0;
    for (size_t level = 0; level < column->levels->count; level++)
        count += counts[level] > 0;
    *out = MIN(count, cap);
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
