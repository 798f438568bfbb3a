/* What the cells mean in a wide table, which has a row for each basket.
 *
 *     summary      looks at each column alone
 *     slots        finds columns that share a vocabulary of items, as `vocabulary` measures it
 *     layout       decides whether the others are quantities, and says what it has guessed */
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

/* One for each column. `warnings` may be NULL. */
bool contents_of_columns(const Table *table, BasketLayout layout, Arena *arena,
                         const CellMeaning **out, Warnings *warnings, Error *err);
