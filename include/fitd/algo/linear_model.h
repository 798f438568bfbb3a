/* Models that are linear in the features: serving, storing, describing and explaining them.
 *
 * Each number is centred before it is weighted, so that a large offset never has to cancel. In
 * an explanation, a column contributes
 *
 *     sum over its features j of weight[j] (x[j] - the training mean of x[j]),
 *
 * so the base is the output at the average training row. */
#pragma once

#include "fitd/algo/explainer.h"

/* `count` outputs, each a linear function of the features after `scales` is applied to the
 * numbers. */
typedef struct {
    const Layout *layout;
    size_t count;
    const Affine *scales;
    const double *weights; /* `width` for each output */
    const double *intercepts;
    const double *sparse_means; /* of each level and word; the layout has the numbers' means */
} LinearModel;

/* These store and load the arrays "centres", "factors", "weights" and "sparse_means". The caller
 * handles the intercepts. */
bool linear_model_store(const Features *x, const double *row_weights, const double *weights,
                        size_t count, Bundle *arrays, Error *err);
bool linear_model_load(Estimator *estimator, size_t count, LinearModel *out, Error *err);

/* These store and load only "sparse_means", for a model whose scales follow from its layout. */
bool sparse_means_store(const Features *x, const double *row_weights, Bundle *arrays, Error *err);
bool sparse_means_load(const Estimator *estimator, const double **out, Error *err);

/* Fills out[row * count + output]. A row's result has the same bits in any batch. */
bool linear_model_apply(const LinearModel *model, const Features *x, Rows rows, double *out,
                        Error *err);

static inline OnnxValue linear_model_onnx(const LinearModel *model, OnnxGraph *g,
                                          const OnnxFeatures *x)
{
    return onnx_linear(g, x, model->scales, model->weights, model->intercepts, model->count);
}

/* The factor that turns a feature's weight into a coefficient in its column's own units. */
static inline double linear_model_factor(const LinearModel *model, size_t feature)
{
    return feature < model->layout->n_numbers ? model->scales[feature].factor : 1;
}

/* One output's coefficients and intercept, in the columns' own units. */
double linear_model_coefficient(const LinearModel *model, size_t output, size_t feature);
double linear_model_intercept(const LinearModel *model, size_t output);

/* Writes an object that maps each feature's name to `unit` times its coefficient. */
void linear_model_write(const LinearModel *model, size_t output, double unit, Writer *out,
                        const char *key);

/* Sets up the explainer, except for its quantity. The model has one output, or one for each
 * class. */
bool linear_model_explainer(LinearModel model, Arena *arena, Explainer *explainer, Error *err);

/* Adds `factor` times one output's contributions to an explanation. It is for a model that
 * combines its outputs in some other way. */
void linear_model_add_contributions(const Explainer *explainer, size_t output, double factor,
                                    const Features *x, size_t row, Explanation *out);
