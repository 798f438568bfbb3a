/* Explains models that are linear in the features. A column contributes
 *
 *     sum over its features j of weight[j] (x[j] - the training mean of x[j]),
 *
 * so the base is the output at the average training row. */
#pragma once

#include "fitd/algo/explainer.h"
#include "fitd/base/bundle.h"

/* `count` linear functions, as features_linear takes them. */
typedef struct {
    size_t count;
    const Affine *scales;
    const double *weights, *intercepts;
    const double *sparse_means;
} Planes;

/* The array "sparse_means": the mean of each level and word. The layout has the numbers' means. */
bool sparse_means_store(const Features *x, Bundle *arrays, Error *err);
bool sparse_means_load(const Estimator *estimator, const double **out, Error *err);

/* Sets all but the quantity, for one plane or a plane for each class. */
bool planes_explainer(Planes planes, Arena *arena, Explainer *explainer, Error *err);

/* For a model that combines planes in some other way: adds a multiple of one to an explanation. */
void planes_add(const Explainer *explainer, size_t plane, double times, const Features *x,
                size_t row, Explanation *out);
