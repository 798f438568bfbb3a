#include "explainer.h"

#include "fitd/algo/sampled_shapley.h"
#include "model/model_private.h"

#include <float.h>

/* Of two classes, a calibrated model's contributions are its estimator's, all multiplied by the one
 * factor that makes them add up to the calibrated log odds (Shrikumar's rescale rule, 2017). */
typedef struct {
    const Pipeline *pipeline;
    Explainer own;
} RescaledExplainer;

static double log_odds_of(double probability, double others)
{
    return log(fmax(probability, DBL_MIN)) - log(fmax(others, DBL_MIN));
}

static void rescale(const RescaledExplainer *rescaled, const Features *x, size_t row,
                    const double *probabilities, Explanation *out)
{
    size_t sources = x->layout->sources.count;
    size_t words = out->words ? x->words.starts[row + 1] - x->words.starts[row] : 0;
    double sum = 0, own_base = rescaled->own.quantity == QUANTITY_PROBABILITY
                                   ? log_odds_of(out->base, 1 - out->base)
                                   : out->base;
    for (size_t source = 0; source < sources; source++)
        sum += out->contributions[source];
    double output = log_odds_of(probabilities[out->label], probabilities[!out->label]);
    double base =
        calibrated_log_odds(rescaled->pipeline->decision.calibration, out->label, own_base);
    bool moves = fabs(sum) > 1e-9;
    double factor = moves ? (output - base) / sum : 0;
    out->base = moves ? base : output;
    for (size_t source = 0; source < sources; source++)
        out->contributions[source] *= factor;
    for (size_t word = 0; word < words; word++)
        out->words[word] *= factor;
}

static bool explain_rescaled(const Explainer *explainer, const Features *x, Rows rows,
                             Explanation *out, Error *err)
{
    const RescaledExplainer *rescaled = explainer->state;
    uint32_t labels[EXPLAIN_BLOCK_ROWS];
    double probabilities[EXPLAIN_BLOCK_ROWS][2];
    TRY(explainer_run(&rescaled->own, x, rows, out, err));
    TRY(pipeline_predict_block(rescaled->pipeline, x, rows, (Outputs){labels, *probabilities},
                               err));
    for (size_t i = 0; i < rows.count; i++)
        rescale(rescaled, x, rows.first + i, probabilities[i], &out[i]);
    return true;
}

static bool predict_calibrated(const Estimator *estimator, const Features *x, Rows rows,
                               Outputs out, Error *err)
{
    return pipeline_predict_block(estimator->state, x, rows, out, err);
}

/* With more classes each probability depends on all the others, so the whole pipeline is sampled.
 */
static bool sample_pipeline(const Pipeline *pipeline, Arena *arena, Explainer *out, Error *err)
{
    Estimator *calibrated;
    TRY(ARENA_NEW(arena, calibrated, 1, err));
    *calibrated = pipeline->estimator;
    calibrated->state = pipeline;
    calibrated->min_probability = 0;
    out->estimator = calibrated;
    return sampled_shapley_explainer(predict_calibrated, out, arena, err);
}

bool model_explainer(const Model *model, Arena *arena, Explainer *out, Error *err)
{
    const Pipeline *pipeline = &model->pipeline;
    size_t calibrated_classes = pipeline->decision.calibration.n_classes;
    *out = (Explainer){.estimator = &pipeline->estimator, .background = &model->background};
    if (calibrated_classes > 2)
        return sample_pipeline(pipeline, arena, out, err);
    TRY(pipeline->algorithm->explain(out, arena, err));
    if (calibrated_classes == 0)
        return true;

    RescaledExplainer *rescaled;
    TRY(ARENA_NEW(arena, rescaled, 1, err));
    *rescaled = (RescaledExplainer){pipeline, *out};
    out->state = rescaled;
    out->quantity = QUANTITY_LOG_ODDS;
    out->row_cost += pipeline->estimator.row_cost;
    out->explain_row = NULL;
    out->explain_rows = explain_rescaled;
    return true;
}
