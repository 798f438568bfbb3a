/* The spread says how large a row's error is likely to be, relative to other rows. It is a product
 * of a few piecewise linear functions, each of the prediction or of one feature. With none of them
 * it is 1. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/base/bundle.h"

enum { MAX_SPREAD_TERMS = 4 };

typedef struct {
    uint32_t input; /* 0 for the prediction; then the numbers, and then the categories */
    uint32_t n_knots;
    const double *knots;   /* ascending; of a category, its codes */
    const double *factors; /* at each knot, and then for a missing value or an unseen level */
} SpreadTerm;

typedef struct {
    size_t n_terms;
    SpreadTerm terms[MAX_SPREAD_TERMS];
} Spread;

/* Held-out predictions, and their absolute errors. */
typedef struct {
    size_t count;
    const double *predicted, *errors, *weights;
    const Features *x;
    const uint32_t *rows; /* in `x` */
} HeldOutErrors;

/* Fits a spread and adds it to the record. It adds nothing if the errors are even. */
bool spread_store(const HeldOutErrors *held_out, Bundle *record, Error *err);

bool spread_load(const Bundle *record, const Layout *layout, Spread *out, Error *err);

/* Always positive and finite. */
double spread_at(const Spread *spread, double predicted, const Features *x, size_t row);
