/* Which metric serves each purpose in a training. */
#pragma once

#include "candidates.h"

/* If the request has a `scoring`, all three metrics are that one. */
typedef struct {
    /* Ranks the settings of a search. Log loss is a proper scoring rule, so no model gains by
     * misstating its probabilities. */
    ScoringMetric ranking;

    /* Whether log loss counts a probability of 0 as 1/n. A pure leaf gives the other classes a
     * probability of 0, and each such miss would add 36 to the summed loss. So a search of one
     * tree's settings would always pick a stump. */
    bool smooths_zeros;

    /* Decides whether a model beats the baseline or another version. The AUC shows the signal even
     * in a model whose classes are weighted, or whose probabilities are overconfident. */
    ScoringMetric comparison;

    ScoringMetric headline; /* the document's `score` */
} MetricChoice;

bool metric_choice_of(const Recipe *recipe, const Examples *examples, MetricChoice *out,
                      Error *err);

/* If no candidate gives probabilities, replaces the default ranking by the comparison metric. It
 * also refuses a `scoring` that could not rank the candidates, before any has run. */
bool metric_choice_adapt(MetricChoice *metrics, const Candidates *candidates, size_t n_classes,
                         Error *err);
