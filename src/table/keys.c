#include "fitd/table/keys.h"

#include "column.h"

enum { NO_KEY = 0 }; /* the hash of a row in which part of the key is missing */

const Notation key_notation = {.declared = true, .numerals = true};

/* A table's key columns, and the hash of each row. */
typedef struct {
    const Column **columns;
    size_t width;
    uint64_t *hashes;
} HashedRows;

struct KeySet {
    Names key;
    HashedRows rows;
    uint32_t *slots; /* open addressing: a row plus one, or 0 */
    unsigned bits;
    uint64_t multiplier; /* random, so that a client cannot choose keys that share a slot */
    Arena arena;
};

static Text key_cell(const Column *column, size_t row, ValueText *storage)
{
    return holds_numbers(column->type)
               ? spell_value(column->type, column->numbers[row] + 0.0 /* -0 is 0 */, storage)
               : dictionary_text(column->levels, column->codes[row]);
}

const Column *table_find_exact(const Table *table, const char *name)
{
    for (size_t c = 0; c < table->width; c++)
        if (strcmp(table->columns[c].name, name) == 0)
            return &table->columns[c];
    return NULL;
}

uint32_t key_names_hash(Names key)
{
    uint64_t hash = 0;
    for (size_t k = 0; k < key.count; k++)
        hash = stable_hash(text_of(key.items[k]), hash);
    return (uint32_t)hash;
}

static bool hash_rows(const Table *table, Names key, Arena *arena, HashedRows *out, Error *err)
{
    HashedRows rows = {.width = key.count};
    TRY(ARENA_NEW(arena, rows.columns, key.count, err));
    TRY(ARENA_NEW(arena, rows.hashes, table->rows, err));
    for (size_t k = 0; k < key.count; k++) {
        const Column *column = rows.columns[k] = table_find_exact(table, key.items[k]);
        for (size_t r = 0; r < table->rows; r++) {
            ValueText storage;
            bool lacks =
                !column || cell_is_missing(column, r) || (k > 0 && rows.hashes[r] == NO_KEY);
            rows.hashes[r] =
                lacks ? NO_KEY : stable_hash(key_cell(column, r, &storage), rows.hashes[r]) | 1;
        }
    }
    *out = rows;
    return true;
}

static bool same_key(const HashedRows *a, size_t row_a, const HashedRows *b, size_t row_b)
{
    bool same = a->hashes[row_a] == b->hashes[row_b];
    for (size_t k = 0; same && k < a->width; k++) {
        ValueText first, second;
        same = text_equal(key_cell(a->columns[k], row_a, &first),
                          key_cell(b->columns[k], row_b, &second));
    }
    return same;
}

/* The slot of the row's key, or the empty one where it belongs. */
static uint32_t *probe(const KeySet *set, const HashedRows *rows, size_t row)
{
    size_t mask = ((size_t)1 << set->bits) - 1;
    size_t at = rows->hashes[row] * set->multiplier >> (64 - set->bits);
    while (set->slots[at] != 0 && !same_key(&set->rows, set->slots[at] - 1, rows, row))
        at = (at + 1) & mask;
    return &set->slots[at];
}

static bool refuse_missing_key(const KeySet *set, size_t row, Error *err)
{
    size_t k = 0;
    while (set->rows.columns[k] && !cell_is_missing(set->rows.columns[k], row))
        k++;
    return fail_at(err, ERR_INVALID, 0, set->key.items[k],
                   "row %zu has no value in \"%.*s\", which is part of the data set's key; give "
                   "every row one",
                   row + 1, TEXT_EXCERPT(text_of(set->key.items[k])));
}

static bool refuse_repeated_key(const KeySet *set, size_t first, size_t row, Error *err)
{
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t k = 0; k < set->key.count; k++) {
        ValueText storage;
        Text cell = key_cell(set->rows.columns[k], row, &storage);
        g_string_append_printf(values, "%s%.*s %.*s", k > 0 ? ", " : "",
                               TEXT_EXCERPT(text_of(set->key.items[k])), TEXT_EXCERPT(cell));
    }
    return fail(err, ERR_INVALID, "key",
                "rows %zu and %zu have the same key (%s); send one row for each key, or upload "
                "with a key of more columns",
                first + 1, row + 1, values->str);
}

bool key_set_new(const Table *table, Names key, bool unique, KeySet **out, Error *err)
{
    g_autoptr(KeySet) set = g_new0(KeySet, 1);
    set->key = key;
    set->bits = g_bit_storage(table->rows) + 1;
    set->multiplier = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
    TRY(hash_rows(table, key, &set->arena, &set->rows, err));
    TRY(ARENA_NEW(&set->arena, set->slots, (size_t)1 << set->bits, err));
    for (size_t r = 0; r < table->rows; r++) {
        if (set->rows.hashes[r] == NO_KEY) {
            TRY(!unique || key.count == 0 || refuse_missing_key(set, r, err));
            continue;
        }
        uint32_t *slot = probe(set, &set->rows, r);
        if (unique && *slot != 0)
            return refuse_repeated_key(set, *slot - 1, r, err);
        *slot = (uint32_t)r + 1;
    }
    *out = g_steal_pointer(&set);
    return true;
}

void key_set_free(KeySet *set)
{
    arena_clear(&set->arena);
    g_free(set);
}

bool key_set_match(const KeySet *set, const Table *table, Arena *arena, const uint32_t **matches,
                   size_t *count, Error *err)
{
    HashedRows rows;
    uint32_t *found;
    TRY(hash_rows(table, set->key, arena, &rows, err) && ARENA_NEW(arena, found, table->rows, err));
    *count = 0;
    for (size_t r = 0; r < table->rows; r++) {
        found[r] = rows.hashes[r] == NO_KEY ? NO_CODE : *probe(set, &rows, r) - 1; /* 0 wraps */
        *count += found[r] != NO_CODE;
    }
    *matches = found;
    return true;
}

/* A radix sort, a byte at a time. After its four passes the values are in `values` again. */
static void sort_hashes(uint32_t *values, uint32_t *spare, size_t count)
{
    for (unsigned shift = 0; shift < 32; shift += 8) {
        const uint32_t *from = shift % 16 == 0 ? values : spare;
        uint32_t *to = shift % 16 == 0 ? spare : values;
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i] >> shift & 0xFF) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[from[i] >> shift & 0xFF]++] = from[i];
    }
}

bool key_hashes(const Table *table, Names key, Arena *arena, const uint32_t **out, size_t *count,
                Error *err)
{
    g_auto(Arena) scratch = {0};
    HashedRows rows;
    uint32_t *hashes, *spare;
    size_t present = 0, distinct = 0;
    TRY(hash_rows(table, key, &scratch, &rows, err));
    TRY(ARENA_NEW(arena, hashes, table->rows, err) && ARENA_NEW(&scratch, spare, table->rows, err));
    for (size_t r = 0; r < table->rows; r++)
        if (rows.hashes[r] != NO_KEY)
            hashes[present++] = (uint32_t)(rows.hashes[r] >> 32);
    sort_hashes(hashes, spare, present);
    for (size_t i = 0; i < present; i++)
        if (distinct == 0 || hashes[i] != hashes[distinct - 1])
            hashes[distinct++] = hashes[i];
    *out = hashes;
    *count = distinct;
    return true;
}
