/* The data of a model's plots, which were computed during training. */
#pragma once

#include "fitd/model/model.h"

/* Writes `warnings`, and those of these members that apply to the model: `scored_on`, `roc`,
 * `predicted_against_actual`, `projection` and `effects`. */
void model_write_plots(const Model *model, Writer *out);
