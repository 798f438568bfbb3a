/* Scores predictions against the truth, with scikit-learn's definitions. */
#pragma once

#include "classes.h"
#include "fitd/algo/algorithm.h"

/* Predictions for some rows, beside their answers. */
typedef struct {
    size_t rows;
    const Classes *classes;
    const uint32_t *labels; /* the truth: for classification */
    const double *targets;  /* or for regression */
    Outputs predicted;
    ValueKind value_kind;
    size_t outputs;
} Scorecard;

/* Writes members into an open object. */
bool metrics_write(const Scorecard *card, Writer *out, Error *err);

/* Only those that sum up in one number without ranking, as suits a baseline. */
void metrics_write_headline(const Scorecard *card, Writer *out);
