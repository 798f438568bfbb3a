#pragma once

#include "conformal_scores.h"
#include "model/serving/drift_window.h"
#include "pipeline.h"

/* How far predictions miss for a value of a group column that training never saw. */
typedef struct {
    size_t count;    /* of the groups that were scored; 0 if the model has no such feature */
    size_t category; /* among the features */
    ConformalScores scores;
} NewGroups;

/* A model is stored as three bundles: its record, its encoder and its estimator. */
struct Model {
    atomic_size_t references;

    /* The record, and what is read from it. */
    Bundle *record;
    Recipe *recipe; /* with its task and target settled */
    Classes classes;
    Text summary, report; /* JSON objects, whose members go into the model's document */
    Text request;         /* another: the recipe, or the search that chose it */
    Text plots;           /* another; unset if the record has none */
    ConformalScores conformal;
    NewGroups new_groups;
    uint32_t positive;   /* of two classes, the one that a threshold flags */
    Schema *labelled;    /* the features and the target; NULL if there is no target */
    const double *prior; /* the share of each class in the training rows, or their mean */

    /* NULL unless it takes rows. */
    const FeatureHistogram *histograms;
    DriftWindow *window;

    Pipeline pipeline;
    Schema *projections; /* NULL unless the algorithm has an inverse */
    Arena arena;
};

/* A model comes into being in three steps, whether it is trained or loaded. The first takes the
 * record, even on failure, and needs its classes. The second is to make the pipeline.
 * The third needs the rest of the record. */
bool model_begin(Bundle *record, const Recipe *recipe, Model **out, Error *err);
bool model_complete(Model *model, Error *err);
