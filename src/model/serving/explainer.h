/* Chooses how a model is explained. */
#pragma once

#include "fitd/algo/explainer.h"
#include "fitd/model/model.h"

/* The model must support CALL_EXPLAIN. The explainer lives in the arena, and borrows the model. */
bool model_explainer(const Model *model, Arena *arena, Explainer *out, Error *err);
