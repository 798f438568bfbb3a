#include "held_out.h"

#include <math.h>

/* The first of the sorted names that is not before `key`, or "" if all are. */
static const char *first_from(Names sorted, const char *key)
{
    size_t first = 0;
    for (size_t end = sorted.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(sorted.items[middle], key) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first < sorted.count ? sorted.items[first] : "";
}

static bool is_item(Names items, const char *name)
{
    return *name && strcmp(first_from(items, name), name) == 0;
}

/* Finds the meaning under which the column gives known items; HOLDS_IDENTIFIER if there is none. */
static bool known_meaning(const Column *column, size_t rows, Names items, CellMeaning *out,
                          Error *err)
{
    g_auto(Arena) scratch = {0};
    Column cells = *column;
    TRY(column_categorize(&cells, rows, &scratch, err));
    bool has_words = false, has_items = false;
    for (uint32_t level = 0; level < cells.levels->count; level++) {
        Text value = dictionary_text(cells.levels, level);
        has_words |= isnan(quantity_of(value));
        has_items |= is_item(items, value.bytes);
    }
    g_autofree char *prefix = g_strconcat(column->name, "=", NULL);
    if (g_str_has_prefix(first_from(items, prefix), prefix))
        *out = HOLDS_LEVEL;
    else if (is_item(items, column->name) && !(has_words && has_items))
        *out = HOLDS_QUANTITY;
    else if (has_items)
        *out = is_item(items, "0") ? HOLDS_ITEM : HOLDS_ITEM_OR_0;
    else
        *out = HOLDS_IDENTIFIER;
    return true;
}

/* For each column of the table, the name in the list that matches it, or NULL. */
static bool match_columns(const Table *table, Names names, Arena *arena, const char ***out,
                          Error *err)
{
    g_autoptr(GHashTable) by_fold = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    TRY(ARENA_NEW(arena, *out, table->width, err));
    for (size_t i = 0; i < names.count; i++) {
        g_hash_table_insert(by_fold, g_strdup(names.items[i]), (char *)names.items[i]);
        char *folded = text_fold(text_of(names.items[i]));
        if (g_hash_table_contains(by_fold, folded))
            g_free(folded);
        else
            g_hash_table_insert(by_fold, folded, (char *)names.items[i]);
    }
    for (size_t c = 0; c < table->width; c++) {
        g_autofree char *folded = text_fold(text_of(table->columns[c].name));
        const char *exact = g_hash_table_lookup(by_fold, table->columns[c].name);
        (*out)[c] = exact ? exact : g_hash_table_lookup(by_fold, folded);
    }
    return true;
}

bool held_out_columns(const Table *table, const TrainedColumns *trained, BasketLayout layout,
                      bool stated, Arena *arena, WideTable *out, Warnings *warnings, Error *err)
{
    const CellMeaning *guesses;
    const char **used, **excluded;
    Column *columns;
    CellMeaning *contents;
    size_t width = 0;
    TRY(contents_of_columns(table, layout, arena, &guesses, NULL, err));
    TRY(match_columns(table, trained->used, arena, &used, err));
    TRY(match_columns(table, trained->excluded, arena, &excluded, err));
    TRY(ARENA_NEW(arena, columns, table->width, err));
    TRY(ARENA_NEW(arena, contents, table->width, err));
    for (size_t c = 0; c < table->width; c++) {
        if (!used[c] && (excluded[c] || !trained->takes_others || guesses[c] == HOLDS_IDENTIFIER))
            continue;
        Column column = table->columns[c];
        column.name = used[c] ? used[c] : column.name; /* items are named as in training */
        CellMeaning known;
        TRY(known_meaning(&column, table->rows, trained->items, &known, err));
        if (known == HOLDS_IDENTIFIER && !used[c] && !is_slot(guesses[c])) {
            warn(warnings, "unknown_item",
                 "column \"%.*s\" gives no item of the training baskets, and was left out",
                 TEXT_EXCERPT(text_of(column.name)));
            continue;
        }
        bool by_guess = stated || known == HOLDS_IDENTIFIER ||
                        (guesses[c] == HOLDS_IDENTIFIER && is_slot(known));
        columns[width] = column;
        contents[width++] = by_guess ? guesses[c] : known;
    }
    if (width == 0)
        return fail(err, ERR_INVALID, NULL,
                    "no column gives an item of the training baskets; send the columns that the "
                    "model was trained on, or add format=baskets if each line is a basket");
    *out = (WideTable){table->rows, width, columns, contents};
    return true;
}
