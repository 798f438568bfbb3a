/* Decides what the cells mean in a wide table, which has a row for each basket.
 *
 *     column_summary.c   looks at each column alone
 *     shared_values.c    measures how a group of columns share their values
 *     slots.c            finds the groups whose cells name items
 *     wide_layout.c      decides whether the rest are quantities, and warns of its guesses */
#pragma once

#include "fitd/algo/basket_layout.h"
#include "fitd/table/table.h"

typedef enum {
    HOLDS_ATTRIBUTE,  /* the item is "column=value", or "column" for a yes */
    HOLDS_QUANTITY,   /* the item is "column", for more than 0 */
    HOLDS_ITEM,       /* the item is "value": the column is a slot */
    HOLDS_ITEM_OR_0,  /* the same, where 0 fills an empty slot */
    HOLDS_IDENTIFIER, /* there is no item */
} CellMeaning;

static inline bool is_slot(CellMeaning contents)
{
    return contents == HOLDS_ITEM || contents == HOLDS_ITEM_OR_0;
}

/* Finds the meaning of each column. `warnings` may be NULL. */
bool contents_of_columns(const Table *table, BasketLayout layout, Arena *arena,
                         const CellMeaning **out, Warnings *warnings, Error *err);
