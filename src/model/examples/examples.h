/* The rows that a model learns from: the feature columns, and the target, y. */
#pragma once

#include "fitd/model/train.h"
#include "identifiers.h"
#include "model/classes.h"

typedef struct {
    Task task;
    const char *target; /* NULL if the task has none */
    Classes classes;
    Table *features;
    const uint32_t *labels; /* for classification */
    const double *targets;  /* for regression */
    const double *weights;  /* of each row, all above 0; NULL if all are 1 */

    /* The rest is unset in a copy from examples_take. */
    bool task_guessed;
    const double *y;            /* the targets, or the labels as doubles */
    const Table *table;         /* the same rows, with all their columns */
    ColumnKind *kinds;          /* of those columns */
    const Column *time, *group; /* those that the request's validation names, or NULL */
    Arena arena;
} Examples;

/* Picks the columns and the task, and drops the rows with no target or a weight of 0. `out` starts
 * as {0}. */
bool examples_of(const Recipe *recipe, const Table *table, LiveTarget live, Examples *out,
                 Warnings *warnings, Error *err);

/* The table itself where every row has a target, or else a copy of those that do. */
bool rows_with_target(const Table *table, size_t target, Table **out, Warnings *warnings,
                      Error *err);

/* Gathers the `labels` or the `targets` of some rows, whichever the task has. */
bool examples_gather_y(const Examples *all, const uint32_t *rows, size_t count, Arena *arena,
                       const uint32_t **labels, const double **targets, Error *err);

/* A copy of some of the rows, which borrows the names and classes. `out` starts as {0}. */
bool examples_take(const Examples *all, const uint32_t *rows, size_t count, Examples *out,
                   Error *err);

void examples_clear(Examples *examples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Examples, examples_clear)
