/* The state of one training, which the files of this folder and of promotion/ share. */
#pragma once

#include "model/model_private.h"
#include "model/promotion/recorded_scores.h"
#include "model/validation/selection.h"
#include "plots.h"

struct Training {
    /* Set by planning. */
    Recipe *request;
    Table *table;
    Examples examples;
    Pipeline pipeline; /* has only its encoder, which the model takes over */
    EncodedProblem encoded;
    size_t peak_bytes; /* not counting the table */
    size_t planned_splits;
    double planning_seconds;

    int64_t started;
    uint64_t *hashes; /* of each row's features; NULL if the task has no target */
    ModelSelection selection;
    Names leaks; /* the features that leak the target */
    Warnings warnings;
    Arena arena;

    /* Inherited from the live version, if it has them. */
    const uint32_t *previous_clusters;
    size_t n_previous_clusters;

    /* Set by the final fit. */
    Model *model;
    size_t rows; /* or baskets */
    double fit_seconds;
    Writer training_metrics;
    double training_error; /* the mean squared error on the training rows */
    double headline;       /* the `score` of a task with no target */
    Plots plots;
    RecordedScores recorded;
};

/* Whether this is a time series: a regression that is validated by time. */
static inline bool training_is_series(const Training *training)
{
    return training->examples.targets && training->selection.validation.splits.method == SPLIT_TIME;
}

/* Whether the error is a lack of memory or a cancellation, which says nothing about the table or
 * the stored version. */
static inline bool error_is_transient(const Error *err)
{
    return err->kind == ERR_MEMORY || err->kind == ERR_CANCELLED;
}

/* Sets the positive class and the previous clusters. `live` may be NULL. */
bool training_inherit(Training *training, const Model *live, Progress progress, Error *err);

/* Adds the reports, plots and histograms to the model's record, and sets `training->recorded`. */
bool training_record(Training *training, Progress progress, Error *err);

/* Compares a supervised training with the live version, after training_record. `live` may be NULL.
 * This may replace the benchmark in `training->recorded` with live's. */
bool training_compare(Training *training, const Model *live, Progress progress, Comparison *out,
                      Error *err);

/* Whether the model has the task and the target of these examples. */
bool model_shares_target(const Model *model, const Examples *examples);

/* Converts the examples' rows to the model's schema. */
bool model_read_examples(const Model *model, const Examples *examples, Table **out, Error *err);

bool record_json(Bundle *record, const char *name, Writer *json, Error *err);
