/* Decides what the cells mean in a wide table that is sent to a trained model.
 *
 * A guess from a few held-out rows may differ from the guess that training made. But the names of
 * the model's items show how each column was read: "size=big" as an attribute, "tea" under the
 * header tea as a quantity, and "tea" in a cell as a slot. */
#pragma once

#include "wide_layout.h"

typedef struct {
    Names items;       /* in strcmp order */
    Names used;        /* the columns of the training table, if it was wide */
    Names excluded;    /* by the training request */
    bool takes_others; /* a column in neither list is read if it gives a known item */
} TrainedColumns;

/* Picks the columns to read. `layout` gives the meaning of those with no known item or, if it is
 * `stated`, of all. The result borrows from the table. */
bool held_out_columns(const Table *table, const TrainedColumns *trained, BasketLayout layout,
                      bool stated, Arena *arena, WideTable *out, Warnings *warnings, Error *err);
