/* Finds the numbers behind a model's pictures while training has them at hand. */
#pragma once

#include "model/pipeline.h"
#include "model/validation/metrics.h"

enum { MAX_PLOTTED_CLASSES = 10 };

/* It starts as {0}. */
typedef struct {
    uint32_t classes[MAX_PLOTTED_CLASSES]; /* the positive of two, or the commonest, in order */
    size_t n_classes;
    Writer of_fit, of_scores; /* JSON objects */
} Plots;

/* About the most memory that they take, beside what the algorithm plans for its own. */
size_t plots_bytes(const Examples *examples);

/* Comes first: the `effects` or the `projection` of a model that was fitted to the problem. */
bool plots_add_fit(Plots *plots, const Model *model, const Problem *problem, Error *err);

/* Scores the card, and from the same sort draws its `roc` or its `predicted_against_actual`, in
 * place of any earlier card's. `scored_on` names its rows. */
bool plots_add_scores(Plots *plots, const LabelledPredictions *predictions, const char *scored_on,
                      Scores *out, Error *err);

bool plots_store(const Plots *plots, Bundle *record, Error *err);
void plots_clear(Plots *plots);
