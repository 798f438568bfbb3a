#include "long_table.h"

#include "fitd/base/remedy.h"
#include "model/examples/name_hints.h"
#include "model/examples/roles.h"

#define NEARLY_ALL 0.95

bool long_table_columns(const Table *table, BasketOptions options, size_t columns[2], Error *err)
{
    ColumnParam basket = options.basket, item = options.item;
    if (table->columns[0].type == COLUMN_BASKET)
        return fail(err, ERR_INVALID, basket.column ? basket.param : item.param,
                    "the data is in baskets already; leave out %s and %s", basket.param,
                    item.param);
    if (!basket.column || !item.column) {
        const char *absent = basket.column ? item.param : basket.param;
        return fail(err, ERR_INVALID, absent,
                    "a table with a row for each item needs both %s and %s; give %s too",
                    basket.param, item.param, absent);
    }
    TRY(table_find(table, basket.column, basket.param, &columns[0], err));
    TRY(table_find(table, item.column, item.param, &columns[1], err));
    return columns[0] != columns[1] ||
           fail(err, ERR_INVALID, item.param,
                "%s and %s name the same column; name one that tells the baskets apart and "
                "another that holds the items",
                basket.param, item.param);
}

/* The first column, other than `taken`, that is not left out and whose name gives the hint. */
static size_t first_named(const Table *table, const bool *left_out, size_t taken, NameHint hint)
{
    for (size_t c = 0; c < table->width; c++)
        if (c != taken && !left_out[c] && name_suggests(table->columns[c].name, hint))
            return c;
    return NOT_FOUND;
}

static size_t first_id(const Table *table, const bool *left_out, size_t taken)
{
    return MIN(first_named(table, left_out, taken, HINT_IDENTIFIER),
               first_named(table, left_out, taken, HINT_ROW_LABEL));
}

static size_t likely_item_column(const Table *table, const bool *left_out, size_t basket)
{
    size_t item = first_named(table, left_out, basket, HINT_ITEM);
    for (size_t c = 0; item == NOT_FOUND && c < table->width; c++)
        if (c != basket && !left_out[c] && table->columns[c].levels)
            item = c;
    return item != NOT_FOUND ? item : first_id(table, left_out, basket);
}

bool long_table_suggest(const Table *table, BasketOptions options, const bool *left_out,
                        Warnings *warnings, Error *err)
{
    size_t basket = first_named(table, left_out, NOT_FOUND, HINT_BASKET), distinct;
    if (basket == NOT_FOUND)
        basket = first_id(table, left_out, NOT_FOUND);
    size_t item = likely_item_column(table, left_out, basket);
    if (basket == NOT_FOUND || item == NOT_FOUND)
        return true;
    const Column *ids = &table->columns[basket];
    const char *items = table->columns[item].name;
    size_t present = column_count_present(ids, table->rows, table->rows);
    TRY(column_distinct(ids, table->rows, present, &distinct, err));
    if (distinct < 2 || (double)distinct >= NEARLY_ALL * (double)present)
        return true;

    g_autofree char *label = g_strdup_printf("Group %s by %s", items, ids->name);
    suggest(warn(warnings, "long_table",
                 "each row was taken as a whole basket, but \"%s\" repeats (%zu values in %zu "
                 "rows); if a row is one item of a basket, set %s=%s and %s=%s",
                 ids->name, distinct, present, options.basket.param, ids->name, options.item.param,
                 items),
            REMEDY(label, entry_option("params", options.basket.param, ids->name),
                   entry_option("params", options.item.param, items)));
    return true;
}
