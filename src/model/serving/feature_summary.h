/* What a form needs to know of each feature, derived from the encoder and the histograms. */
#pragma once

#include "fitd/model/model.h"

/* Writes the member `features`: [{name, type}], with `typical`, `min`, `max` and `levels` where
 * known. */
bool feature_summary_write(const Model *model, Writer *out, Error *err);
