/* Picks the best of the candidates that have run, and says how good it is without flattery. */
#pragma once

#include "candidates.h"

typedef struct {
    Measure measure;
    Scores *each;   /* as validation found them; all NAN for one that failed */
    double *values; /* what each was ranked by */
    size_t *order;  /* best first; of equals, the earlier candidate */
    Scores winner;  /* corrected for the luck of having been picked */
} Ranking;

/* All three are the request's `scoring`, if it has one. */
typedef struct {
    /* Picks among settings. Log loss is a proper score: no model gains by misstating its doubt. */
    Measure ranking;

    /* A pure leaf gives the other classes a probability of 0, and each such miss costs 36. A search
     * of one tree's settings would always end in a stump, so by default it counts a 0 as 1/n. */
    bool forgives_zeros;

    /* Tells whether a model beats the baseline or another version. The AUC sees the signal in a
     * model whose classes are weighted, or whose probabilities are too sure. */
    Measure testing;

    Measure headline; /* the document's `score` */
} Measures;

bool measures_choose(const Recipe *recipe, const Examples *examples, Measures *out, Error *err);

/* Where no candidate gives probabilities, the default ranking gives way to the testing measure.
 * Refuses a `scoring` that none of them could be ranked by, before any has run. */
bool measures_settle(Measures *measures, const Candidates *candidates, size_t n_classes,
                     Error *err);

/* Fails if every candidate failed, or if the measure is undefined for all. */
bool ranking_of(const Candidates *candidates, Measures measures, uint64_t seed, Progress progress,
                Arena *arena, Ranking *out, Error *err);

/* The members `scoring` and `leaderboard`. */
void write_leaderboard(Writer *out, const Candidates *candidates, const Ranking *ranking);
