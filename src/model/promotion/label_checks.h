/* Whether the labels of a new table mean what they meant to the live version. */
#pragma once

#include "live_predictions.h"

/* Sets the finding if they do not, and otherwise leaves `out` alone. */
bool labels_check(const Training *training, const Model *live, const RecordedScores *live_scores,
                  const LiveEvaluation *evaluation, Comparison *out, Error *err);
