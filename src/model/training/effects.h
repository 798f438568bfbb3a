/* What a linear model's output moves by when a feature moves by its own standard deviation, which
 * lets features in different units be compared. */
#pragma once

#include "fitd/model/model.h"

/* The member `effects`, for the target or else for each of the classes listed; or nothing, if the
 * model has no coefficients. `x` is what it was trained on. */
bool effects_write(const Model *model, const Features *x, const uint32_t *classes, size_t n_classes,
                   Writer *out, Error *err);
