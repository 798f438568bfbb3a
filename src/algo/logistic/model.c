#include "model.h"

#include "fitd/algo/linear_model.h"
#include "fitd/algo/softmax.h"

#include <float.h>

typedef struct {
    LinearModel linear;
    size_t iterations, converged;
} LogisticModel;

bool logistic_store(const Features *x, const double *row_weights, size_t outputs,
                    const double *theta, SolverResult result, Bundle *arrays, Error *err)
{
    TRY(linear_model_store(x, row_weights, theta, outputs, arrays, err));
    TRY(BUNDLE_COPY(arrays, "intercepts", theta + outputs * x->layout->width, outputs, err));
    TRY(bundle_put_size(arrays, "iterations", result.iterations, err));
    return bundle_put_size(arrays, "converged", result.status == STATUS_CONVERGED, err);
}

bool logistic_prepare(Estimator *estimator, Error *err)
{
    enum { EXP_COST = 20 };
    const Bundle *arrays = estimator->arrays;
    size_t outputs = outputs_for(estimator->shape.classes.count);
    LogisticModel *model;
    TRY(ARENA_NEW(&estimator->arena, model, 1, err));
    TRY(linear_model_load(estimator, outputs, &model->linear, err));
    TRY(BUNDLE_GET(arrays, "intercepts", model->linear.intercepts, outputs, err));
    TRY(bundle_size(arrays, "iterations", SIZE_MAX, &model->iterations, err));
    TRY(bundle_size(arrays, "converged", 1, &model->converged, err));

    estimator->state = model;
    estimator->value_kind = VALUES_PROBABILITIES;
    estimator->outputs = estimator->shape.classes.count;
    estimator->row_cost = outputs * (layout_row_entries(estimator->shape.layout) + EXP_COST);
    return true;
}

double logistic_coefficient(const Estimator *estimator, size_t output, size_t feature)
{
    const LogisticModel *model = estimator->state;
    return linear_model_coefficient(&model->linear, output, feature);
}

bool logistic_describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const LogisticModel *model = estimator->state;
    const LinearModel *linear = &model->linear;
    Names classes = estimator->shape.classes;
    if (linear->count == 1) {
        write_number(out, "intercept", linear_model_intercept(linear, 0));
        linear_model_write(linear, 0, 1, out, "coefficients");
    } else {
        write_object(out, "intercept");
        for (size_t k = 0; k < classes.count; k++)
            write_number(out, classes.items[k], linear_model_intercept(linear, k));
        write_end(out);
        write_object(out, "coefficients");
        for (size_t k = 0; k < classes.count; k++)
            linear_model_write(linear, k, 1, out, classes.items[k]);
        write_end(out);
    }
    write_count(out, "iterations", model->iterations);
    write_bool(out, "converged", model->converged);
    return true;
}

bool logistic_explain(Explainer *explainer, Arena *arena, Error *err)
{
    const LogisticModel *model = explainer->estimator->state;
    explainer->quantity = model->linear.count == 1 ? QUANTITY_LOG_ODDS : QUANTITY_LOGIT;
    return linear_model_explainer(model->linear, arena, explainer, err);
}

/* Both sigmoid and softmax return the most probable class, or the first if several tie. */
static uint32_t sigmoid(double score, double *probabilities)
{
    double odds = exp(-fabs(score)), larger = 1 / (1 + odds);
    probabilities[score > 0] = larger;
    probabilities[score <= 0] = odds * larger;
    return probabilities[1] > probabilities[0];
}

/* A row's scores may overflow, so long as that leaves one class ahead. */
static bool clamp_infinite_scores(double *scores, size_t count, Error *err)
{
    size_t best = index_of_largest(scores, count);
    for (size_t k = 0; k < count; k++)
        if (isnan(scores[k]) || (isinf(scores[k]) && k != best && scores[k] == scores[best]))
            return fail_overflow(err);
    for (size_t k = 0; k < count; k++)
        scores[k] = CLAMP(scores[k], -DBL_MAX, DBL_MAX);
    return true;
}

bool logistic_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                      Error *err)
{
    const LogisticModel *model = estimator->state;
    size_t outputs = model->linear.count;
    double *scores = out.values;
    TRY(linear_model_apply(&model->linear, x, rows, scores, err));
    for (size_t i = 0; i < rows.count * outputs; i++)
        if (!isfinite(scores[i]))
            TRY(clamp_infinite_scores(scores + i - i % outputs, outputs, err));

    /* The loop runs backwards because, with two classes, two probabilities overwrite each score. */
    for (size_t row = rows.count; row-- > 0;)
        out.labels[row] = outputs == 1 ? sigmoid(scores[row], out.values + 2 * row)
                                       : softmax(scores + row * outputs, outputs);
    return true;
}

OnnxOutputs logistic_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const LinearModel *linear = &((const LogisticModel *)estimator->state)->linear;
    return (OnnxOutputs){.values = onnx_softmax(g, linear_model_onnx(linear, g, x), linear->count)};
}
