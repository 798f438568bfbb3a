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
    Pipeline pipeline; /* only its encoder, which the model takes over */
    EncodedProblem encoded;
    size_t peak_bytes; /* beyond the table */
    double planning_seconds;

    int64_t started;
    uint64_t *hashes; /* of each row's features; NULL if the task has no target */
    ModelSelection selection;
    Names leaks; /* the features that give the target away */
    Warnings warnings;
    Arena arena;

    /* Taken over from the live version, where it has them. */
    uint32_t positive;
    const uint32_t *previous_clusters;
    size_t n_previous_clusters;

    /* Of the final fit. */
    Model *model;
    size_t rows; /* or baskets */
    double fit_seconds;
    Writer training_metrics;
    double training_error; /* the mean squared error on its own rows */
    double headline;       /* for a task with no target */
    Plots plots;
    RecordedScores recorded;
};

/* A regression that is validated by time. */
static inline bool training_is_series(const Training *training)
{
    return training->examples.targets && training->selection.validation.splits.method == SPLIT_TIME;
}

/* A want of memory or a cancellation says nothing about a table or a stored version. */
static inline bool error_is_transient(const Error *err)
{
    return err->kind == ERR_MEMORY || err->kind == ERR_CANCELLED;
}

/* Sets the positive class and the previous clusters. `live` may be NULL. */
bool training_inherit(Training *training, const Model *live, Progress progress, Error *err);

/* Adds to the model's record all that training has learnt about it, and sets the track record. */
bool training_record(Training *training, Progress progress, Error *err);

/* Of a recorded training with a target. `live` may be NULL. It may hand live's recorded scores on
 * to the training's track record. */
bool training_compare(Training *training, const Model *live, Progress progress, Comparison *out,
                      Error *err);

/* Whether the model has the task and the target of these examples. */
bool model_shares_target(const Model *model, const Examples *examples);

/* The examples' rows, as the model reads them. */
bool model_read_examples(const Model *model, const Examples *examples, Table **out, Error *err);

bool record_json(Bundle *record, const char *name, Writer *json, Error *err);
