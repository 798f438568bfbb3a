/* Whether one score is better than another by more than chance. */
#pragma once

#include "metrics.h"

/* The standard error of each score. With `other` predictions for the same rows, it is that of the
 * difference between the two scores. Rows with the same number in `groups`, which may be NULL, are
 * resampled together. */
bool standard_errors(const LabelledPredictions *predictions, const LabelledPredictions *other,
                     const uint32_t *groups, Progress progress, Scores *out, Error *err);

typedef struct {
    ScoringMetric metric;
    double score, reference;
    double standard_error; /* of their difference */
} Difference;

/* Compares two sets of predictions for the same rows. */
bool difference_of(const LabelledPredictions *predictions, const LabelledPredictions *reference,
                   const uint32_t *groups, ScoringMetric metric, Progress progress, Difference *out,
                   Error *err);

/* Whether a difference is too many standard errors to be chance. False if either is NaN. */
bool is_significant(double difference, double standard_error);

/* Whether the score is better than the reference, by more than chance. */
bool is_clearly_better(Difference difference);

/* Whether the score is worse than the reference by more than chance, and also by enough to matter
 * in practice. The baseline's score sets the scale for that. */
bool is_clearly_worse(Difference difference, double baseline);
