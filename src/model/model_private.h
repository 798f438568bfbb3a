/* The members of a Model, which the files of this layer share. */
#pragma once

#include "model/conformal/conformal.h"
#include "model/inspection/permutation.h"
#include "model/serving/drift_counter.h"
#include "pipeline.h"

/* A model is stored as three bundles: its record, its encoder and its estimator. */
struct Model {
    atomic_size_t references;

    /* The record, and what is read from it. */
    Bundle *record;
    Recipe *recipe; /* its task and the exact name of its target are set */
    Classes classes;
    Text summary, report; /* JSON objects, whose members go into the model's document */
    Text request;         /* a JSON object: the recipe, or the search that chose it */
    Text plots;           /* a JSON object; unset if the record has none */
    const char *library;  /* the one that fitted it, or NULL */
    Conformal conformal;
    Schema *labelled;    /* the features and the target; NULL if there is no target */
    const double *prior; /* each class's fraction of the training rows, or the mean of y */
    Importances importances;
    Features background;
    bool has_background;

    /* NULL unless the model predicts or transforms rows. An imported model has no counter. */
    const FeatureHistogram *histograms;
    DriftCounter *drift;

    FeatureHistogram predictions; /* its counts are NULL if the record has none */

    Pipeline pipeline;
    Schema *projections; /* NULL unless the algorithm has an inverse */
    Arena arena;
};

/* A model is built in three steps, whether it is trained or loaded. model_begin takes ownership of
 * the record, even on failure, and reads its classes. The caller then makes the pipeline,
 * and has model_load_decision finish it. model_complete reads the rest of the record. */
bool model_begin(Bundle *record, const Recipe *recipe, Model **out, Error *err);
bool model_load_decision(Model *model, Error *err);
bool model_complete(Model *model, Error *err);
