/* A training request, less its table. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/base/document.h"
#include "fitd/table/table.h"

typedef enum { PROMOTE_NEVER, PROMOTE_ALWAYS, PROMOTE_AUTO, PROMOTE_IF_BETTER } Promotion;

typedef struct {
    enum { VALIDATE_AUTO, VALIDATE_NONE, VALIDATE_FOLDS, VALIDATE_HOLDOUT, VALIDATE_TIME } method;
    size_t folds;
    double holdout;
    const char *time, *group; /* columns; the second may go with any method but time */
    bool required;            /* something is decided by the score */
} Validation;

/* The keys of a request, as `recipe_params` binds them. */
typedef struct {
    const char *algorithm;
    const char *dataset;
    const char *target;
    Names features, exclude;
    int task;             /* a Task, or PARAM_UNSET */
    const char *positive; /* a class */
    const ParamTree *params;
    int scale; /* false, true or PARAM_UNSET */
    const ParamTree *validation;
    const ParamTree *search;
    int scoring; /* a Measure, or PARAM_UNSET */
    int64_t seed;
    Promotion promote;
} RecipeKeys;

extern const ParamTable recipe_params;

/* The members of a `validation` that is an object. */
extern const ParamTable validation_params;

typedef struct {
    RecipeKeys keys;
    const Algorithm *algorithm;
    const void *params; /* bound to the algorithm's table */
    Validation validation;
    Arena arena;
} Recipe;

/* Checks all that can be checked without the table. */
bool recipe_parse(const cJSON *request, Recipe **out, Error *err);
void recipe_free(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)

/* Whether it compares several settings, by `search` or as `auto`. */
static inline bool recipe_is_search(const Recipe *recipe)
{
    return recipe->keys.search || recipe->algorithm == &auto_algorithm;
}

/* An object that recipe_parse reads back as the same recipe. */
void recipe_write(const Recipe *recipe, Writer *out, const char *key);

/* The value of one of the algorithm's string parameters; NULL if it is null or there is none. */
const char *recipe_string_param(const Recipe *recipe, const char *name);
