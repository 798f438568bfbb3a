/* A feature's effect is how much a linear model's output changes when the feature changes by one
 * standard deviation. Effects can be compared between features that have different units. */
#pragma once

#include "fitd/model/model.h"

/* Writes the member `effects`, for the target or for each of the listed classes. It writes nothing
 * if the model has no coefficients. `x` is the training features. */
bool effects_write(const Model *model, const Problem *problem, const uint32_t *classes,
                   size_t n_classes, Writer *out, Error *err);
