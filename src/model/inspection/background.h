/* Rows that stand for the training rows, which dependence curves and sampled contributions average
 * over.
 *
 * A model may be exported and outlives its data, so it must not hold anybody's row. A sample is
 * therefore divided into small groups of similar rows, and each column is shuffled within each
 * group. That keeps every column's distribution, and most of how the columns vary together. Texts
 * are left empty. */
#pragma once

#include "fitd/algo/algorithm.h"

bool background_store(const Problem *problem, Bundle *record, Error *err);

/* If the record has none, `stored` is false and the background is one row of missing values. The
 * rows point into the record and the arena, and similar ones are together. */
bool background_load(const Bundle *record, const Layout *layout, Arena *arena, Features *out,
                     bool *stored, Error *err);
