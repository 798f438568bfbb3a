/* What a tree can ask about a row. Attributes are numbered as the layout has them: the numbers,
 * then the categories, each counted once, then the words. */
#pragma once

#include "fitd/algo/features.h"

static inline size_t attribute_count(const Layout *layout)
{
    return layout->n_numbers + layout->n_categories + layout->n_words;
}

static inline bool attribute_is_category(const Layout *layout, size_t attribute)
{
    return attribute >= layout->n_numbers && attribute < layout->n_numbers + layout->n_categories;
}

/* Its column of the layout; for a category, that of the first level. */
static inline size_t attribute_column(const Layout *layout, size_t attribute)
{
    if (attribute < layout->n_numbers)
        return attribute;
    size_t category = MIN(attribute - layout->n_numbers, layout->n_categories);
    return layout->level_starts[category] + (attribute - layout->n_numbers - category);
}

/* A category's is what comes before "=level". */
static inline Text attribute_name(const Layout *layout, size_t attribute)
{
    size_t column = attribute_column(layout, attribute);
    Text name = text_of(layout->names.items[column]);
    if (attribute_is_category(layout, attribute))
        name.length -= strlen(layout->values[column]) + 1;
    return name;
}
