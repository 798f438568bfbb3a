/* Permutation importance (Breiman, 2001): how much worse a split's model scores its held-out rows
 * when one column's values are swapped for those of other rows.
 *
 * The work is kept in proportion to the training. A costly model gets fewer rows and repeats, and
 * on a very wide table only the columns that go with its predictions most are tried. */
#pragma once

#include "model/pipeline.h"
#include "model/validation/metrics.h"

enum { MAX_PERMUTED_SPLITS = 10 };

typedef struct {
    ScoringMetric metric;
    uint64_t seed;
    size_t n_splits, width; /* with no splits, nothing is measured */
    size_t table_rows;
    double target_deviation;
    double *increases; /* of the loss, by split, column and repeat; NaN where not measured */
} Permutations;

bool permutations_open(const Examples *examples, size_t n_splits, ScoringMetric metric,
                       uint64_t seed, Arena *arena, Permutations *out, Error *err);

/* Measures one split, whose held-out rows are `x`. Splits may be measured at the same time. */
bool permutations_measure(const Permutations *permutations, size_t split, const Pipeline *pipeline,
                          const Features *x, const LabelledPredictions *held_out, Progress progress,
                          Error *err);

/* Stores each column's mean and deviation over the splits and repeats, if any was measured. */
bool importances_store(const Permutations *permutations, Bundle *record, Error *err);

typedef struct {
    const char *metric;
    const double *means, *deviations; /* NULL if there are none; NaN for a column not tried */
} Importances;

bool importances_load(const Bundle *record, size_t width, Importances *out, Error *err);
