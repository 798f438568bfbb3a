/* A model's results for a table, as CSV cells. They are computed a block of rows at a time, so
 * they never take more memory than one block's. */
#pragma once

#include "fitd/model/predict.h"

typedef struct PredictionCsv PredictionCsv;

/* Finds every warning and every error at once, so that later calls can only run out of memory. The
 * result lives in the arena, and borrows the model and the table. */
bool prediction_csv_open(const Model *model, ModelCall call, const Table *table,
                         PredictOptions options, Arena *arena, PredictionCsv **out,
                         Warnings *warnings, Error *err);

/* The same for explanations, which are all computed at once. `quantity` names their output. */
bool prediction_csv_open_explanations(const Model *model, const Table *table,
                                      const char *class_name, Arena *arena, PredictionCsv **out,
                                      const char **quantity, Warnings *warnings, Error *err);

Names prediction_csv_columns(const PredictionCsv *csv);

/* Adds a row's cells to the open CSV row. Rows must be asked for in ascending order. */
bool prediction_csv_write_cells(PredictionCsv *csv, size_t row, Writer *out, Error *err);
