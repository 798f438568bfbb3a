/* From a recipe and a table to a scored model, in two steps. Planning is quick, and refuses what is
 * wrong before a job is accepted. Running takes up the plan where it left off. */
#pragma once

#include "fitd/model/comparison.h"
#include "fitd/model/model.h"
#include "fitd/model/recipe.h"

typedef struct Training Training;

/* What the live version of the model predicts. The same target keeps the same task. */
typedef struct {
    const char *target; /* NULL if there is no live version or it has no target */
    Task task;
} LiveTarget;

/* Picks the rows, the features and the settings to try, and encodes the table. It settles the
 * spelling of the recipe's `target` and, unless that is a guess, its `task`, so that the recipe can
 * be stored and planned again. `warnings`, from reading the table, go into the model with its own.
 * A training that could never fit the memory budget is ERR_MEMORY. */
bool training_plan(Recipe *recipe, const Table *table, const Warnings *warnings, LiveTarget live,
                   Training **out, Error *err);

const Recipe *training_recipe(const Training *training);

/* The memory that a planned training holds, and its estimated peak. Both count its table. */
size_t training_bytes(const Training *training);
size_t training_peak_bytes(const Training *training);

/* Lends the live version when it is wanted, so that it need not stay in memory during a fit. */
typedef struct {
    /* `out` receives a reference, or NULL if there is no live version. */
    bool (*load)(void *context, Model **out, Error *err);
    void *context;
} LiveLoader;

/* Validates and fits, once for each plan. `live` may be {0}. The new version keeps the live one's
 * positive class or cluster numbers, and is compared with it unless the request settles promotion
 * by itself. */
bool training_run(Training *training, LiveLoader live, Progress progress, Model **out,
                  Comparison *comparison, Error *err);

void training_free(Training *training);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Training, training_free)
