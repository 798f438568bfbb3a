#include "model.h"

#include "algo/trees/onnx.h"
#include "algo/trees/predict.h"
#include "algo/trees/shapley.h"
#include "algo/trees/tree_features.h"
#include "grower.h"

bool isolation_open(const ProblemShape *shape, const Bundle *arrays, Arena *arena,
                    IsolationModel *out, Error *err)
{
    IsolationModel model = {0};
    TRY(ensemble_open(shape, arrays, arena, &model.ensemble, err));
    TRY(extremes_open(shape->layout, arrays, arena, &model.extremes, err));
    TRY(bundle_size(arrays, "max_samples", UINT32_MAX, &model.max_samples, err));
    TRY(bundle_require(model.max_samples >= 2, "max_samples", err));
    model.average_length = average_path_length(model.max_samples);

    const double *lengths = model.ensemble.streams[STREAM_MEANS];
    for (size_t node = 0; node < model.ensemble.lengths[STREAM_MEANS]; node++)
        TRY(bundle_require(lengths[node] >= 1 && lengths[node] <= 2 * (double)model.max_samples,
                           stream_formats[STREAM_MEANS].name, err));
    *out = model;
    return true;
}

bool isolation_prepare(Estimator *estimator, Error *err)
{
    enum { COST_OF_STEP = 4 };
    const Bundle *arrays = estimator->arrays;
    IsolationModel *model;
    TRY(ARENA_NEW(&estimator->arena, model, 1, err));
    TRY(isolation_open(&estimator->shape, arrays, &estimator->arena, model, err));
    TRY(bundle_number(arrays, "threshold", &model->threshold, err));
    TRY(bundle_number(arrays, "anomaly_fraction", &model->anomaly_fraction, err));
    TRY(BUNDLE_GET(arrays, "score_histogram", model->histogram, SCORE_BINS, err));
    estimator->state = model;
    estimator->value_kind = VALUES_ANOMALY_SCORE;
    estimator->outputs = 1;
    estimator->row_cost = COST_OF_STEP * (model->ensemble.n_trees * (model->ensemble.depth + 1) +
                                          tree_feature_count(estimator->shape.layout));
    return true;
}

bool isolation_describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const IsolationModel *model = estimator->state;
    write_number(out, "threshold", model->threshold);
    write_count(out, "max_samples", model->max_samples);
    write_count(out, "depth", model->ensemble.depth);
    write_count(out, "leaves", model->ensemble.leaves);
    write_numbers(out, "score_histogram", model->histogram, SCORE_BINS);
    return true;
}

/* No one number says how good the model is, so there is no headline. */
bool isolation_write_metrics(const Estimator *estimator, const Problem *problem G_GNUC_UNUSED,
                             Writer *out, double *headline, Error *err G_GNUC_UNUSED)
{
    const IsolationModel *model = estimator->state;
    *headline = NAN;
    write_number(out, "anomaly_fraction", model->anomaly_fraction);
    return true;
}

static double score_of_length(const IsolationModel *model, double path_length)
{
    return exp2(-path_length / model->average_length);
}

static double shortened(double path_length, double survival)
{
    return 1 + survival * (path_length - 1);
}

bool isolation_score(const IsolationModel *model, const Features *x, Rows rows, double *scores,
                     Error *err)
{
    TRY(ensemble_vote(&model->ensemble, x, rows, NULL, (Outputs){.values = scores}, err));
    for (size_t i = 0; i < rows.count; i++) {
        double survival = extremes_survival(&model->extremes, x, rows.first + i, NULL);
        scores[i] = score_of_length(model, shortened(scores[i], survival));
    }
    return true;
}

bool isolation_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                       Error *err)
{
    const IsolationModel *model = estimator->state;
    TRY(isolation_score(model, x, rows, out.values, err));
    for (size_t i = 0; i < rows.count; i++)
        out.labels[i] = is_anomaly(out.values[i], model->threshold);
    return true;
}

OnnxOutputs isolation_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const IsolationModel *model = estimator->state;
    OnnxValue one = onnx_number(g, 1);
    OnnxValue later_cuts = ONNX(g, "Sub", ensemble_onnx_vote(&model->ensemble, g, x), one);
    OnnxValue lengths =
        ONNX(g, "Add", one, ONNX(g, "Mul", extremes_onnx(&model->extremes, g, x), later_cuts));
    OnnxValue scores =
        ONNX(g, "Exp", ONNX(g, "Mul", lengths, onnx_number(g, -M_LN2 / model->average_length)));
    OnnxValue flags = ONNX(g, "Greater", scores, onnx_number(g, model->threshold + ANOMALY_MARGIN));
    return (OnnxOutputs){scores, onnx_cast(g, flags, ONNX_INT64)};
}

/* TreeSHAP divides the trees' path length among the columns, and the columns with extreme cells
 * share what survival takes from it. All are then multiplied by the slope of the score between the
 * base's length and the row's. The slope is negative, so what shortens the path raises the score.
 */
static bool convert_to_score(const IsolationModel *model, const Features *x, size_t row,
                             Explanation *out, Error *err)
{
    size_t sources = x->layout->sources.count;
    g_auto(Arena) arena = {0};
    double *risks, total_risk = 0;
    TRY(ARENA_NEW(&arena, risks, sources, err));
    double survival = extremes_survival(&model->extremes, x, row, risks), in_trees = out->base;
    for (size_t source = 0; source < sources; source++) {
        in_trees += out->contributions[source];
        total_risk += risks[source];
    }
    double length = shortened(in_trees, survival);
    for (size_t source = 0; total_risk > 0 && source < sources; source++)
        out->contributions[source] += (length - in_trees) * risks[source] / total_risk;

    double rate = -M_LN2 / model->average_length, exponent = rate * (length - out->base);
    out->base = score_of_length(model, out->base);
    double slope = out->base * rate * (exponent == 0 ? 1 : expm1(exponent) / exponent);
    for (size_t source = 0; source < sources; source++)
        out->contributions[source] = out->contributions[source] * slope + 0.0; /* never -0 */
    return true;
}

static bool explain_rows(const Explainer *explainer, const Features *x, Rows rows, Explanation *out,
                         Error *err)
{
    TRY(tree_shap_explain(explainer, x, rows, out, err));
    for (size_t i = 0; i < rows.count; i++)
        TRY(convert_to_score(explainer->estimator->state, x, rows.first + i, &out[i], err));
    return true;
}

bool isolation_explain(Explainer *explainer, Arena *arena, Error *err)
{
    const IsolationModel *model = explainer->estimator->state;
    explainer->quantity = QUANTITY_SCORE;
    explainer->explain_rows = explain_rows;
    return tree_shap_prepare(&model->ensemble, (TreeSum){1, (double)model->ensemble.n_trees},
                             explainer, arena, err);
}
