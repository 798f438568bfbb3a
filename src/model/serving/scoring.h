/* What /evaluate and /performance share: labels that the model may not know, and the scores of rows
 * that have them. */
#pragma once

#include "fitd/model/recipe.h"
#include "model/validation/metrics.h"

/* A model's classes, followed by the labels that its training never saw. */
typedef struct LabelSet LabelSet;

bool label_set_new(const Classes *trained, Arena *arena, LabelSet **out, Error *err);

/* Finds a label's index, adding the label if it is new. */
bool label_set_find(LabelSet *labels, Text name, uint32_t *out, Error *err);

/* Does so for each cell of a column. It gives NO_CODE for a missing cell, and for a row that is not
 * `wanted`, which is NULL for all. */
bool label_set_read(LabelSet *labels, const Column *column, size_t rows, const bool *wanted,
                    uint32_t *of_row, Error *err);

/* The labels so far. Their `index` finds only the model's own. */
Classes label_set_classes(const LabelSet *labels);

/* Only the first `n_classes` classes have probabilities or scores. A row with none for its true
 * class counts as a miss, and is left out of the metrics of probability and ranking. */
typedef struct {
    LabelledPredictions predictions;
    size_t n_classes;     /* 0 for a regression */
    const bool *is_rated; /* whether each row has one; NULL if all rows of those classes do */
} LabelledRows;

bool labelled_rows_score(const LabelledRows *rows, Scores *out, Error *err);

/* The constant prediction to compare with. */
typedef struct {
    const double *prior; /* the mean, or the fractions of the first `n_classes` classes */
    uint32_t label;      /* the class to predict; NO_CODE for the likeliest in `prior` */
} Baseline;

/* Writes the members `metrics` and `baseline`. `recipe` gives any costs, and may be NULL. */
bool labelled_rows_write(const LabelledRows *rows, Baseline baseline, const Recipe *recipe,
                         Writer *out, Error *err);
