/* Whether one score is better than another by more than chance. */
#pragma once

#include "metrics.h"

/* Of each score of the card or, if there is an `other` card of the same rows, of its difference
 * from that one's. Rows that share a number in `groups`, which may be NULL, vary together. */
bool standard_errors(const LabelledPredictions *predictions, const LabelledPredictions *other,
                     const uint32_t *groups, Progress progress, Scores *out, Error *err);

typedef struct {
    Metric metric;
    double score, reference;
    double standard_error; /* of their difference */
} Difference;

/* Of two cards of the same rows, the second being the reference. */
bool difference_of(const LabelledPredictions *predictions, const LabelledPredictions *reference,
                   const uint32_t *groups, Metric metric, Progress progress, Difference *out,
                   Error *err);

/* Whether a gap is too many standard errors to be chance. False if either is NaN. */
bool is_significant(double gap, double standard_error);

/* Whether the score is better than the reference, by more than chance. */
bool is_clearly_better(Difference difference);

/* Whether it is worse by more than chance, and by enough to matter however many the rows are.
 * The baseline's score gives the scale. */
bool is_clearly_worse(Difference difference, double baseline);
