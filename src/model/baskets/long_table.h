/* A long table has a row for each item of each basket: one column tells the baskets apart, and
 * another holds the items. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/table/table.h"

static inline bool is_long_table(BasketOptions options)
{
    return options.basket.column || options.item.column;
}

/* Finds the basket column and then the item column, or says what is wrong with the options. */
bool long_table_columns(const Table *table, BasketOptions options, size_t columns[2], Error *err);

/* Checks a table whose rows are being taken as whole baskets. If an identifier repeats in it, this
 * warns that it is probably a long table. `left_out` marks the columns to ignore. */
bool long_table_suggest(const Table *table, BasketOptions options, const bool *left_out,
                        Warnings *warnings, Error *err);
