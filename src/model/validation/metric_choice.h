/* Which metric serves each purpose in a training. */
#pragma once

#include "candidates.h"

/* All three are the request's `scoring`, if it has one. */
typedef struct {
    /* Picks among settings. Log loss is a proper score: no model gains by misstating its doubt. */
    Metric ranking;

    /* A pure leaf gives the other classes a probability of 0, and each such miss costs 36. A search
     * of one tree's settings would always end in a stump, so by default it counts a 0 as 1/n. */
    bool smooths_zeros;

    /* Tells whether a model beats the baseline or another version. The AUC sees the signal in a
     * model whose classes are weighted, or whose probabilities are too sure. */
    Metric comparison;

    Metric headline; /* the document's `score` */
} MetricChoice;

bool metric_choice_of(const Recipe *recipe, const Examples *examples, MetricChoice *out,
                      Error *err);

/* Where no candidate gives probabilities, the default ranking gives way to the testing measure.
 * Refuses a `scoring` that none of them could be ranked by, before any has run. */
bool metric_choice_settle(MetricChoice *metrics, const Candidates *candidates, size_t n_classes,
                          Error *err);
