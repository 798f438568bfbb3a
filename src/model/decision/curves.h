/* What a classifier would do at each threshold, for one class against the rest. */
#pragma once

#include "fitd/model/recipe.h"
#include "model/validation/metrics.h"

/* A threshold of two digits at which the balanced accuracy is about the best. It is NaN if none
 * beats chance. */
double balanced_threshold(const OperatingCurve *curve);

/* Each writes the member `points`, with at most about a hundred. */
void write_precision_recall(const OperatingCurve *curve, Writer *out);
void write_cumulative_gain(const OperatingCurve *curve, Writer *out);

/* Writes `points` and `rows` for up to ten bins of equal weight. The scores must be probabilities.
 */
void write_reliability(const OperatingCurve *curve, Writer *out);

/* Writes the member `thresholds`: the metrics at each of about a hundred. */
void write_thresholds(const OperatingCurve *curve, bool has_probabilities, const Recipe *recipe,
                      Writer *out);
