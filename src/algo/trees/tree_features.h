/* The features that a tree can split on. Unlike a linear model, a tree sees a category as one
 * feature, not as a column for each level. Features are numbered in the layout's order: numbers,
 * then categories, then words. */
#pragma once

#include "fitd/algo/features.h"

static inline size_t tree_feature_count(const Layout *layout)
{
    return layout->n_numbers + layout->n_categories + layout->n_words;
}

static inline bool tree_feature_is_category(const Layout *layout, size_t feature)
{
    return feature >= layout->n_numbers && feature < layout->n_numbers + layout->n_categories;
}

/* The feature's column in the layout. For a category, this is the column of its first level. */
static inline size_t tree_feature_column(const Layout *layout, size_t feature)
{
    if (feature < layout->n_numbers)
        return feature;
    size_t category = MIN(feature - layout->n_numbers, layout->n_categories);
    return layout->level_starts[category] + (feature - layout->n_numbers - category);
}

/* A category's name is that of its first column without the "=level". */
static inline Text tree_feature_name(const Layout *layout, size_t feature)
{
    size_t column = tree_feature_column(layout, feature);
    Text name = text_of(layout->names.items[column]);
    if (tree_feature_is_category(layout, feature))
        name.length -= strlen(layout->values[column]) + 1;
    return name;
}
