/* What the tests of gradient boosting share. */
#pragma once

#include "support/fitting.h"

typedef void (*RowWriter)(GString *csv, size_t row, Rng *rng);

const Table *generated_table(const char *header, size_t rows, uint64_t seed, RowWriter write_row);

/* Predicts y with a fixed number of rounds. `params` is more members of a JSON object, each after
 * a comma. */
Model *fit_rounds(const Table *table, size_t rounds, const char *params);

/* The columns a and b are numbers, and a has missing values. `kind` has few levels, `shop` has
 * many, `day` is a date, and `note` is text. y is a positive number if `classes` is 0. */
const Table *every_type_table(size_t rows, size_t classes, uint64_t seed);

const double *column_numbers(const Table *table, const char *name);
const double *predicted_values(const Model *model, const Table *table);

/* Checks each row's explanation against its prediction, and returns the reply. */
const cJSON *assert_explanations_add_up(const Model *model, const Table *table);
