/* Sends rows down the trees and averages the leaves that they reach. */
#pragma once

#include "ensemble.h"

/* Fills the slots that ensemble.h describes. */
void fill_row_slots(const Features *x, size_t row, RowSlot *slots);

static inline uint32_t child_by_test(PackedNode packed, const RowSlot *slots)
{
    const RowSlot *slot = &slots[packed.slot];
    return packed.first_child + ((packed.operand & slot->mask) < slot->value);
}

/* Returns the child that a row goes to, by binary search for its level. */
static inline uint32_t child_by_search(const LevelSearch *search, const RowSlot *slots)
{
    PairList routes = search->routes;
    size_t level = slots[search->slot].value, low = 0;
    for (size_t count = routes.count; count > 1; count -= count / 2)
        low += routes.items[low + count / 2][0] <= level ? count / 2 : 0;
    return search->first_child +
           (routes.items[low][0] == level ? routes.items[low][1] : search->fallback);
}

enum { ROW_WALKS = 256 };

/* Finds one row's leaf in each of at most ROW_WALKS trees, from `first_tree` on. */
void find_row_leaves(const Ensemble *ensemble, size_t first_tree, size_t count,
                     const RowSlot *slots, uint32_t *leaves);

/* For each tree, a bitset of the rows in its bootstrap sample. */
typedef struct {
    uint64_t *words;
    size_t stride; /* the words of one tree */
} InBagRows;

/* Averages the trees' predictions for at most PREDICT_BLOCK_ROWS rows. If `bags` is not NULL,
 * each row is predicted only by the trees that were grown without it, and gets NaN if there are
 * none. */
bool ensemble_vote(const Ensemble *ensemble, const Features *x, Rows rows, const InBagRows *bags,
                   Outputs out, Error *err);

/* For Algorithm.predict. */
bool ensemble_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                      Error *err);
