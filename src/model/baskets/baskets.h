/* A table as sets of items. It may hold baskets already; or be long, with a row for each item of
 * each basket; or be wide, with a row for each basket and its cells read as wide_layout.h says. */
#pragma once

#include "fitd/model/recipe.h"

typedef struct {
    size_t count;
    Sparse items;            /* ascending and distinct within each basket */
    const Dictionary *names; /* in strcmp order; at least one, and each is in some basket */
    size_t dropped_rows;     /* rows of a long table that name no basket */
} BasketList;

/* The arena owns the result. */
bool baskets_of(const Table *table, BasketOptions options, Arena *arena, BasketList *out,
                Warnings *warnings, Error *err);

/* Marks the columns whose cells the recipe would read as items. However many of their values are
 * distinct, they are not identifiers. `slots` starts with a false for each column. */
bool baskets_mark_slots(const Recipe *recipe, const Table *table, bool *slots, Error *err);
