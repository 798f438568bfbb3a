/* From a recipe and a table to a scored model. */
#pragma once

#include "fitd/model/model.h"
#include "fitd/model/recipe.h"

/* What the live version of the model predicts; the same target keeps the same task. */
typedef struct {
    const char *target; /* NULL if there is no live version or it has no target */
    Task task;
} Precedent;

/* Checks the recipe against the table before a job is accepted, and settles the spelling of its
 * `target` and, unless that is a guess, its `task`. `bytes` estimates the peak of training, beyond
 * the table itself; if the two can never fit the budget, that is ERR_MEMORY. */
bool training_plan(Recipe *recipe, const Table *table, Precedent live, size_t *bytes, Error *err);

/* Trains a planned recipe. `warnings`, from reading the table, go into the model with its own. */
bool model_train(const Recipe *recipe, const Table *table, const Warnings *warnings,
                 Progress progress, Model **out, Error *err);

/* Lends the live version when it is wanted, so that it need not stay in memory during a fit. */
typedef struct {
    /* `out` receives a reference, or NULL if there is no live version. */
    bool (*load)(void *context, Model **out, Error *err);
    void *context;
} LiveLoader;

/* What comparing a new version with the live one found. compare.c has the tests. */
typedef enum {
    FOUND_NOTHING, /* no evidence either way */
    FOUND_NO_WORSE,
    FOUND_CHANGED_WORLD, /* it scores lower than live once did, but better than live does now */
    FOUND_LEAK_REMOVED,  /* live owes its score to a column that gave the target away */

    /* These count against it only under if_better. */
    FOUND_SLIGHTLY_WORSE, /* on the very rows that live was trained on */
    FOUND_INCOMPARABLE,   /* live cannot read the table; `error` says why */

    /* These always count against it. */
    FOUND_NO_SCORE, /* live was validated, and it was not */
    FOUND_NO_SIGNAL,
    FOUND_CHANGED_LABELS,
    FOUND_SWAPPED_CLASSES,
    FOUND_ONE_CLASS, /* the figures are the new rows of other classes, and how many were expected */
    FOUND_BELOW_RECORD,
    FOUND_NEW_ROWS_BELOW_RECORD,
    FOUND_WORSE_ON_NEW_ROWS,
    FOUND_LIVE_UNAVAILABLE, /* `error` says why */
} Finding;

typedef struct {
    Finding finding;
    const char *metric;
    double score, reference; /* the two figures that the finding rests on */
    size_t rows;             /* that they were found on, where that was not all */
    bool shuffled; /* they are from shuffled splits, though the version reports a score by time */
    const char *classes[2]; /* that were swapped; they last as long as the new model */
    Error error;
} Comparison;

/* The same, for a model that may have a live version. The new one keeps its positive class or its
 * cluster numbers, and is compared with it unless the request settles promotion by itself. */
bool model_retrain(const Recipe *recipe, const Table *table, const Warnings *warnings,
                   LiveLoader live, Progress progress, Model **out, Comparison *comparison,
                   Error *err);
