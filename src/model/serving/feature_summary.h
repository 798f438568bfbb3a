/* What a form needs to know of each feature, derived from the encoder and the histograms. */
#pragma once

#include "fitd/model/model.h"

/* Writes the member `features`: [{name, type}], with `typical`, `min`, `max` and `levels` where
 * known. A range is optional, because its ends are the values of single training rows. */
bool feature_summary_write(const Model *model, bool with_ranges, Writer *out, Error *err);
