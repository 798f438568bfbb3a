/* The table's columns as an isolation forest sees them. A tree chooses a column first and one of
 * its features second, so that a text with 500 words counts no more than a number does. */
#pragma once

#include "fitd/algo/features.h"

/* A column's features, numbered as in trees/tree_features.h. A date has only its categories. */
typedef struct {
    uint32_t first, count;
} IsolationColumn;

typedef struct {
    /* The columns that have a stationary feature. They are in order of name, so that the table's
     * order does not matter. */
    IsolationColumn *items;
    size_t count;

    /* For each feature: whether training shows what is usual for later rows. That is not so for a
     * date's trend, as later rows always lie at its edge. It is so for a month, weekday or hour
     * only if the training dates span the whole cycle. */
    bool *is_stationary;
} IsolationColumns;

bool isolation_columns_list(const Layout *layout, Arena *arena, IsolationColumns *out, Error *err);
