/* The data of a model's plots, which were computed during training. */
#pragma once

#include "fitd/model/model.h"

/* Writes `warnings`, and the plots that apply to the model. */
void model_write_plots(const Model *model, Writer *out);
