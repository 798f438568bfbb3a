/* What drives a supervised model: which columns matter, and how the prediction moves with each. */
#pragma once

#include "fitd/model/model.h"

/* In both, `class_name` picks the class whose probability or score is followed. If it is NULL, that
 * is the positive of two classes, or the one of more that the column moves most. */

/* Writes the members `metric`, `total` and `features`, for one page of the columns. */
bool model_write_importance(const Model *model, const char *class_name, size_t offset, size_t limit,
                            Writer *out, Error *err);

/* Writes the members `feature`, `type`, `averages`, any `class`, and `points`. */
bool model_write_dependence(const Model *model, const char *feature, const char *class_name,
                            Writer *out, Error *err);

/* Roughly the multiply-adds that either takes for so many columns. */
size_t model_inspection_cost(const Model *model, size_t columns);
