/* Computes the data of a model's plots during training, while the features and predictions are in
 * memory. */
#pragma once

#include "model/pipeline.h"
#include "model/validation/validate.h"

enum { MAX_PLOTTED_CLASSES = 10 };

/* It starts as {0}. */
typedef struct {
    uint32_t classes[MAX_PLOTTED_CLASSES]; /* the positive of two, or else the commonest */
    size_t n_classes;
    Writer of_fit, of_scores; /* JSON objects */
} Plots;

/* Estimates the plots' peak memory, apart from what the algorithm's `plot` uses. */
size_t plots_bytes(const Examples *examples);

/* Adds the `effects`, `learning_curve` or `projection` of a model that was fitted to the problem.
 * Call this before plots_add_scores. */
bool plots_add_fit(Plots *plots, const Model *model, const Problem *problem, const Trial *validated,
                   Error *err);

/* Scores the predictions, and adds their curves or `predicted_against_actual`. `scored_on` names
 * the rows, such as "validation". */
bool plots_add_scores(Plots *plots, const LabelledPredictions *predictions, const Recipe *recipe,
                      const char *scored_on, Scores *out, Error *err);

bool plots_store(const Plots *plots, Bundle *record, Error *err);
void plots_clear(Plots *plots);
