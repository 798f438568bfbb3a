/* A recipe is a training request without its table, parsed and checked. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/base/document.h"
#include "fitd/table/read.h"
#include "fitd/table/where.h"

typedef enum { PROMOTE_NEVER, PROMOTE_ALWAYS, PROMOTE_AUTO, PROMOTE_IF_BETTER } PromotionMode;
typedef enum { EFFORT_QUICK, EFFORT_NORMAL, EFFORT_THOROUGH } Effort;

typedef struct {
    enum { VALIDATE_AUTO, VALIDATE_NONE, VALIDATE_FOLDS, VALIDATE_HOLDOUT, VALIDATE_TIME } method;
    size_t folds;
    double holdout;
    const char *time, *group; /* column names; `group` may go with any method except time */
    bool required;            /* a search, a calibration or a promotion depends on it */
} Validation;

/* The keys of a request, as `recipe_params` binds them. */
typedef struct {
    const char *algorithm;
    const char *dataset;
    const ParamTree *where;
    const char *target, *weight;
    Names features, exclude;
    int task;             /* a Task, or PARAM_UNSET */
    const char *positive; /* a class */
    double threshold;
    const ParamTree *costs;
    int calibrate; /* false, true or PARAM_UNSET */
    const ParamTree *params;
    int scale; /* false, true or PARAM_UNSET */
    const ParamTree *validation;
    const ParamTree *search;
    int scoring; /* a ScoringMetric, or PARAM_UNSET */
    int effort;  /* an Effort, or PARAM_UNSET */
    int64_t seed;
    PromotionMode promote;
} RecipeKeys;

extern const ParamTable recipe_params;

/* What each kind of mistake costs. */
typedef struct {
    double false_positive, false_negative;
} Costs;

/* The members of `costs`, and of a `validation` that is an object. */
extern const ParamTable cost_params, validation_params;

/* A parsed request. It is reference-counted, since a model keeps the one that it was trained by. */
typedef struct {
    RecipeKeys keys;
    const Algorithm *algorithm;
    const void *params; /* bound to the algorithm's table */
    const Where *where;
    Validation validation;
    Costs costs;      /* if keys.costs is set */
    double threshold; /* as given or as the costs imply; NaN for none */
    atomic_size_t references;
    Arena arena;
} Recipe;

/* Checks all that can be checked without the table. */
bool recipe_parse(const cJSON *request, Recipe **out, Error *err);

/* Makes one candidate of a request. It is the same recipe with this algorithm and task and no
 * search, in which the members of `settings` override those of `params`. */
bool recipe_vary(const Recipe *request, const Algorithm *algorithm, Task task,
                 const cJSON *settings, Recipe **out, Error *err);

Recipe *recipe_ref(const Recipe *recipe);
void recipe_unref(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_unref)

/* Whether validation is to choose its number of rounds. */
static inline bool recipe_stops_early(const Recipe *recipe)
{
    return recipe->algorithm->stops_early && recipe->algorithm->stops_early(recipe->params);
}

/* Whether a classifier from it gives probabilities, and not just scores. */
static inline bool recipe_gives_probabilities(const Recipe *recipe)
{
    const Algorithm *algorithm = recipe->algorithm;
    return !algorithm->lacks_probabilities || !algorithm->lacks_probabilities(recipe->params);
}

/* Whether it compares several settings, by `search` or as `auto`. */
static inline bool recipe_is_search(const Recipe *recipe)
{
    return recipe->keys.search || recipe->algorithm == &auto_algorithm;
}

/* Writes an object that recipe_parse reads back as the same recipe. */
void recipe_write(const Recipe *recipe, Writer *out, const char *key);

/* All zeros for an algorithm that takes no baskets. */
BasketOptions recipe_basket_options(const Recipe *recipe);

/* Finds which columns of an upload the recipe uses, so that a fault in another column does not
 * cause the table to be refused. */
bool recipe_column_use(const Recipe *recipe, Arena *arena, ColumnUse *out, Error *err);
