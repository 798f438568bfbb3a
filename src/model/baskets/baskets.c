#include "baskets.h"

#include "fitd/base/pool.h"
#include "fitd/math/sets.h"
#include "fitd/table/tags.h"
#include "long_table.h"
#include "wide_layout.h"

#include <stdlib.h>

enum { CHUNK_BASKETS = 4096 };

/* One item in one basket. */
typedef struct {
    uint32_t basket, item;
} BasketItem;

/* Fills in the items of baskets whose count and names are set. It is a counting sort that drops
 * repeated items. */
static bool group_purchases(const Buffer *list, Arena *arena, BasketList *baskets, Error *err)
{
    const BasketItem *purchases = (const BasketItem *)list->bytes;
    size_t count = list->length / sizeof *purchases;
    uint64_t *starts, *ends;
    uint32_t *items, *seen_in;
    TRY(ARENA_NEW(arena, starts, baskets->count + 1, err));
    TRY(ARENA_NEW(arena, ends, baskets->count + 1, err));
    TRY(ARENA_NEW(arena, items, count, err));
    TRY(ARENA_NEW(arena, seen_in, baskets->names->count, err));

    for (size_t i = 0; i < count; i++)
        ends[purchases[i].basket + 1]++;
    for (size_t b = 0; b < baskets->count; b++)
        ends[b + 1] += ends[b];
    for (size_t i = 0; i < count; i++)
        items[ends[purchases[i].basket]++] = purchases[i].item;

    for (size_t b = 0, i = 0, kept = 0; b < baskets->count; b++) {
        for (; i < ends[b]; i++) {
            if (seen_in[items[i]] == b + 1)
                continue;
            seen_in[items[i]] = (uint32_t)(b + 1);
            items[kept++] = items[i];
        }
        starts[b + 1] = kept;
    }
    baskets->items = (Sparse){.starts = starts, .columns = items};
    return true;
}

static bool read_long(const Table *table, BasketOptions options, Arena *arena, BasketList *out,
                      Error *err)
{
    size_t columns[2];
    TRY(long_table_columns(table, options, columns, err));
    Column ids = table->columns[columns[0]], items = table->columns[columns[1]];
    uint32_t *numbers; /* each id's basket number plus 1, or 0 if no row has had the id yet */
    TRY(column_categorize(&ids, table->rows, arena, err));
    TRY(column_categorize(&items, table->rows, arena, err));
    TRY(ARENA_NEW(arena, numbers, ids.levels->count, err));

    BasketList baskets = {.names = items.levels};
    g_auto(Buffer) purchases = {0};
    TRY(buffer_reserve(&purchases, table->rows * sizeof(BasketItem), err));
    for (size_t r = 0; r < table->rows; r++) {
        uint32_t id = ids.codes[r];
        if (id == NO_CODE) {
            baskets.dropped_rows++;
            continue;
        }
        if (numbers[id] == 0)
            numbers[id] = (uint32_t)++baskets.count;
        BasketItem purchase = {numbers[id] - 1, items.codes[r]};
        if (purchase.item != NO_CODE)
            TRY(buffer_append(&purchases, &purchase, sizeof purchase, err));
    }
    TRY(group_purchases(&purchases, arena, &baskets, err));
    *out = baskets;
    return true;
}

/* The name of the item that a cell gives, or NULL if it gives none. Free it with g_free. */
static char *item_name(const Column *column, CellMeaning contents, Text value)
{
    if (contents == HOLDS_ATTRIBUTE || contents == HOLDS_LEVEL)
        return g_strconcat(column->name, "=", value.bytes, NULL);
    if (contents == HOLDS_QUANTITY)
        return quantity_of(value) > 0 ? g_strdup(column->name) : NULL;
    bool is_padding = contents == HOLDS_ITEM_OR_0 && text_equal(value, text_of("0"));
    return is_padding || is_placeholder(value) ? NULL : g_strdup(value.bytes);
}

/* Each tag gives an item. */
static bool read_tags(const Column *column, size_t rows, CellMeaning contents, Dictionary *names,
                      Buffer *purchases, Error *err)
{
    char separator = column_tag_separator(column);
    for (uint32_t r = 0; r < rows; r++) {
        uint32_t level = column->codes[r];
        Text list = level == NO_CODE ? text_of("") : dictionary_text(column->levels, level);
        for (Text tag; tags_take(&list, separator, &tag);) {
            g_autofree char *value = g_strndup(tag.bytes, tag.length);
            g_autofree char *name = item_name(column, contents, text_of(value));
            BasketItem purchase = {r, NO_CODE};
            TRY(!name || (dictionary_add(names, text_of(name), &purchase.item, err) &&
                          buffer_append(purchases, &purchase, sizeof purchase, err)));
        }
    }
    return true;
}

static bool read_wide_column(const Column *column, size_t rows, CellMeaning contents,
                             Dictionary *names, Buffer *purchases, Error *err)
{
    if (column_tag_separator(column))
        return read_tags(column, rows, contents, names, purchases, err);
    g_auto(Arena) scratch = {0};
    Column cells = *column;
    uint32_t *item_of;
    TRY(column_categorize(&cells, rows, &scratch, err));
    TRY(ARENA_NEW(&scratch, item_of, cells.levels->count, err));

    if (contents == HOLDS_ATTRIBUTE && are_flags(cells.levels))
        contents = HOLDS_QUANTITY;
    for (uint32_t level = 0; level < cells.levels->count; level++) {
        g_autofree char *name = item_name(column, contents, dictionary_text(cells.levels, level));
        item_of[level] = NO_CODE;
        TRY(!name || dictionary_add(names, text_of(name), &item_of[level], err));
    }
    for (size_t r = 0; r < rows; r++) {
        uint32_t level = cells.codes[r];
        BasketItem purchase = {(uint32_t)r, level == NO_CODE ? NO_CODE : item_of[level]};
        if (purchase.item != NO_CODE)
            TRY(buffer_append(purchases, &purchase, sizeof purchase, err));
    }
    return true;
}

static bool read_wide(WideTable table, Arena *arena, BasketList *out, Error *err)
{
    g_auto(Buffer) purchases = {0};
    Dictionary *names = dictionary_new(arena, err);
    TRY(names);
    for (size_t c = 0; c < table.width; c++)
        if (table.contents[c] != HOLDS_IDENTIFIER)
            TRY(read_wide_column(&table.columns[c], table.rows, table.contents[c], names,
                                 &purchases, err));
    BasketList baskets = {.count = table.rows, .names = names};
    TRY(group_purchases(&purchases, arena, &baskets, err));
    *out = baskets;
    return true;
}

/* Reads the baskets. Their items are not sorted yet, and some of the names may be unused. */
static bool read_baskets(const Table *table, BasketOptions options, Arena *arena, BasketList *out,
                         Warnings *warnings, Error *err)
{
    if (is_long_table(options))
        return read_long(table, options, arena, out, err);
    if (table->columns[0].type == COLUMN_BASKET) {
        const Column *column = &table->columns[0];
        *out = (BasketList){.count = table->rows,
                            .items = {.starts = column->starts, .columns = column->codes},
                            .names = column->levels};
        return true;
    }
    WideTable wide = {.rows = table->rows, .width = table->width, .columns = table->columns};
    return contents_of_columns(table, options.layout, arena, &wide.contents, warnings, err) &&
           read_wide(wide, arena, out, err);
}

typedef struct {
    Text name;
    uint32_t code;
} NamedItem;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const NamedItem *)a)->name.bytes, ((const NamedItem *)b)->name.bytes);
}

/* Adds the names in use to `sorted`, in order, and gives each one's new code. */
static bool sort_names(const BasketList *given, Dictionary *sorted, uint32_t *new_codes, Error *err)
{
    g_auto(Arena) scratch = {0};
    bool *used;
    NamedItem *items;
    TRY(ARENA_NEW(&scratch, used, given->names->count, err));
    TRY(ARENA_NEW(&scratch, items, given->names->count, err));
    for (size_t i = 0, end = given->items.starts[given->count]; i < end; i++)
        used[given->items.columns[i]] = true;

    size_t count = 0;
    for (uint32_t code = 0; code < given->names->count; code++)
        if (used[code])
            items[count++] = (NamedItem){dictionary_text(given->names, code), code};
    if (count == 0)
        return fail(err, ERR_INVALID, NULL, "every basket is empty; send some that hold items");
    qsort(items, count, sizeof *items, compare_names);
    for (size_t i = 0; i < count; i++)
        TRY(dictionary_add(sorted, items[i].name, &new_codes[items[i].code], err));
    return true;
}

typedef struct {
    const BasketList *given;
    const uint32_t *new_codes;
    uint32_t *items;
} RenumberJob;

static bool renumber_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                           Error *err G_GNUC_UNUSED)
{
    const RenumberJob *job = context;
    const SetKernels *sets = set_kernels();
    Sparse given = job->given->items;
    Rows rows = rows_chunk(job->given->count, CHUNK_BASKETS, index);
    const uint64_t *starts = given.starts + rows.first;
    for (size_t i = starts[0]; i < starts[rows.count]; i++)
        job->items[i] = job->new_codes[given.columns[i]];
    for (size_t b = 0; b < rows.count; b++)
        sets->sort(job->items + starts[b], starts[b + 1] - starts[b]);
    return true;
}

/* Numbers the items in order of name, and sorts each basket. */
static bool sort_baskets(BasketList given, Arena *arena, BasketList *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    uint32_t *new_codes, *items;
    uint64_t *starts;
    Dictionary *names = dictionary_new(arena, err);
    TRY(names && ARENA_NEW(&scratch, new_codes, given.names->count, err));
    TRY(sort_names(&given, names, new_codes, err));
    TRY(ARENA_NEW(arena, starts, given.count + 1, err));
    TRY(ARENA_NEW(arena, items, given.items.starts[given.count], err));
    memcpy(starts, given.items.starts, (given.count + 1) * sizeof *starts);
    RenumberJob job = {&given, new_codes, items};
    TRY(parallel_for(chunks_of(given.count, CHUNK_BASKETS), renumber_chunk, &job, err));

    *out =
        (BasketList){given.count, {.starts = starts, .columns = items}, names, given.dropped_rows};
    return true;
}

bool baskets_of(const Table *table, BasketOptions options, Arena *arena, BasketList *out,
                Warnings *warnings, Error *err)
{
    g_auto(Arena) scratch = {0};
    BasketList given;
    TRY(read_baskets(table, options, &scratch, &given, warnings, err));
    if (given.dropped_rows > 0)
        warn(warnings, "missing_basket", "%zu rows name no basket and were dropped",
             given.dropped_rows);
    return sort_baskets(given, arena, out, err);
}

bool baskets_of_wide(WideTable table, Arena *arena, BasketList *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    BasketList given;
    return read_wide(table, &scratch, &given, err) && sort_baskets(given, arena, out, err);
}

bool baskets_mark_slots(const Recipe *recipe, const Table *table, bool *slots, Error *err)
{
    if (recipe->algorithm->input != INPUT_BASKETS || table->columns[0].type == COLUMN_BASKET)
        return true;
    g_auto(Arena) scratch = {0};
    const CellMeaning *contents;
    TRY(contents_of_columns(table, recipe_basket_options(recipe).layout, &scratch, &contents, NULL,
                            err));
    for (size_t c = 0; c < table->width; c++)
        slots[c] = is_slot(contents[c]);
    return true;
}
