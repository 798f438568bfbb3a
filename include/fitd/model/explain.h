/* Explains predictions as a contribution from each feature column. */
#pragma once

#include "fitd/model/model.h"

/* Writes the members `explains`, which names the output, and `explanations`, for a table that
 * begins with the columns of model_schema. The model must support CALL_EXPLAIN. With no
 * `class_name`, it explains the positive of two classes, or the predicted one of more. */
bool model_write_explanations(const Model *model, const Table *table, const char *class_name,
                              Writer *out, Warnings *warnings, Error *err);

/* The multiply-adds that explaining this many rows takes; 0 if it would be refused at once. */
size_t model_explanation_cost(const Model *model, size_t rows);
