/* The explanations of a table's rows, as cells: any class, the base, each column's contribution
 * and the output. */
#pragma once

#include "outputs.h"

typedef struct ExplanationBatch ExplanationBatch;

/* Explains every row. The batch lives in the arena, and borrows the model and the table. */
bool explanation_batch_open(const Model *model, const Table *table, const char *class_name,
                            Arena *arena, ExplanationBatch **out, Warnings *warnings, Error *err);

/* What the output is, such as "log_odds". */
const char *explanation_batch_quantity(const ExplanationBatch *batch);

bool explanation_batch_name_columns(const ExplanationBatch *batch, Arena *arena, Names *out,
                                    Error *err);
OutputValue explanation_batch_get(const ExplanationBatch *batch, size_t row, size_t column);
