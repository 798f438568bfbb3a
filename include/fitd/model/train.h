/* From a recipe and a table to a scored model. */
#pragma once

#include "fitd/model/model.h"
#include "fitd/model/recipe.h"

/* What the live version of the model predicts; the same target keeps the same task. */
typedef struct {
    const char *target; /* NULL if there is no live version or it has no target */
    Task task;
} Precedent;

/* Checks the recipe against the table before a job is accepted, and settles its `task` and the
 * spelling of its `target`. `bytes` estimates the peak of training, beyond the table itself;
 * if the two can never fit the budget, that is ERR_MEMORY. */
bool training_plan(Recipe *recipe, const Table *table, Precedent live, size_t *bytes, Error *err);

/* Trains a planned recipe. `warnings`, from reading the table, go into the model with its own. */
bool model_train(const Recipe *recipe, const Table *table, const Warnings *warnings,
                 Progress progress, Model **out, Error *err);

typedef struct {
    const char *metric;
    double score, incumbent, baseline;
    double lead; /* of the new model over the incumbent; above 0 is better, whatever the metric */
    bool beats_baseline;
} Comparison;

/* Compares a model with the settings of another, on the same target and splits.
 * `request` and `table` are those that the model was trained from. */
bool model_compare(const Model *model, const Model *incumbent, const Recipe *request,
                   const Table *table, Progress progress, Comparison *out, Error *err);
