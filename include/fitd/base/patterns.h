/* Patterns that select names: globs joined by commas, such as "growth-*,shared". In a glob, * is
 * any run of characters and ? is any one. NULL selects every name, and "" selects none. */
#pragma once

#include "fitd/base/text.h"

bool patterns_match(const char *patterns, Text name);

/* The names that a caller may see. */
typedef struct {
    const char *models, *datasets;
} NamePatterns;

static inline bool patterns_allow_model(NamePatterns patterns, const char *model)
{
    return !patterns.models || patterns_match(patterns.models, text_of(model));
}

/* A data set named MODEL@log belongs to its model, so the patterns of models decide. */
bool patterns_allow_dataset(NamePatterns patterns, const char *dataset);

static inline bool patterns_allow_all(NamePatterns patterns)
{
    return !patterns.models && !patterns.datasets;
}
