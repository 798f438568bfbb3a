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
