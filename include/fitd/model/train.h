/* From a recipe and a table to a scored model, in two steps. Planning is quick, and refuses what is
 * wrong before a job is accepted. Running continues from the plan. */
#pragma once

#include "fitd/model/comparison.h"
#include "fitd/model/model.h"
#include "fitd/model/recipe.h"

typedef struct Training Training;

/* The target and task of the live version. A new version with the same target keeps that task. */
typedef struct {
    const char *target; /* NULL if there is no live version or it has no target */
    Task task;
} LiveTarget;

/* Compares the names of two targets, which may be NULL, as columns' names are compared. */
bool is_same_target(const char *a, const char *b);

/* Picks the rows, the features and the settings to try, and encodes the table. It also updates the
 * recipe, so that the recipe can be stored and planned again: `target` gets the column's exact
 * name, and `task` is set unless it was guessed. The `warnings` from reading the table are added to
 * the model's own. A training that could never fit the memory budget fails with ERR_MEMORY. */
bool training_plan(Recipe *recipe, const Table *table, const Warnings *warnings, LiveTarget live,
                   Training **out, Error *err);

const Recipe *training_recipe(const Training *training);

/* The memory that a planned training holds, and its estimated peak. Both count its table. */
size_t training_bytes(const Training *training);
size_t training_peak_bytes(const Training *training);

/* Loads the live version on demand, so that it need not stay in memory during a fit. */
typedef struct {
    /* `out` receives a reference, or NULL if there is no live version. */
    bool (*load)(void *context, Model **out, Error *err);
    void *context;
} LiveLoader;

/* Validates and fits. A plan can be run only once. `live` may be {0}. The new version keeps the
 * live version's positive class or cluster numbers. The two are compared unless the request has
 * promote=true or promote=false. */
bool training_run(Training *training, LiveLoader live, Progress progress, Model **out,
                  Comparison *comparison, Error *err);

void training_free(Training *training);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Training, training_free)
