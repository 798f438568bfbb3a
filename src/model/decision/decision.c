#include "decision.h"

Decision decision_of(const Recipe *recipe, const Classes *classes)
{
    return (Decision){.has_threshold = classes->names.count == 2 && !isnan(recipe->threshold),
                      .threshold = recipe->threshold,
                      .positive = classes->positive};
}

void decision_apply(const Decision *decision, Outputs predicted, size_t rows, size_t outputs)
{
    for (size_t row = 0; decision->calibration.n_classes > 0 && row < rows; row++)
        predicted.labels[row] =
            calibration_apply(decision->calibration, predicted.values + row * outputs);
    uint32_t positive = decision->positive;
    for (size_t row = 0; decision->has_threshold && row < rows; row++) {
        double value = class_output(predicted.values + row * outputs, outputs, positive);
        predicted.labels[row] = value >= decision->threshold ? positive : !positive;
    }
}

OnnxOutputs decision_onnx(const Decision *decision, OnnxGraph *g, OnnxOutputs predicted,
                          size_t outputs)
{
    OnnxValue values = predicted.values;
    if (decision->calibration.n_classes > 0)
        values = calibration_onnx(decision->calibration, g, values);
    if (!decision->has_threshold)
        return (OnnxOutputs){values, predicted.labels ? predicted.labels
                                                      : ONNX_WITH(g, "ArgMax", "axis", 1, values)};
    uint32_t positive = decision->positive;
    OnnxValue of_positive = outputs > 1 ? onnx_pick(g, values, 1, positive)
                            : positive  ? values
                                        : ONNX(g, "Neg", values);
    OnnxValue is_second = ONNX(g, positive ? "GreaterOrEqual" : "Less", of_positive,
                               onnx_number(g, decision->threshold));
    return (OnnxOutputs){values, onnx_cast(g, is_second, ONNX_INT64)};
}

bool threshold_check(double threshold, size_t n_classes, bool has_probabilities, const char *field,
                     Error *err)
{
    if (n_classes != 2)
        return fail(err, ERR_INVALID, field,
                    "%s applies only to a classifier with two classes; leave it out", field);
    if (has_probabilities && (threshold < 0 || threshold > 1))
        return fail(err, ERR_INVALID, field, "threshold must be a probability, from 0 to 1");
    return true;
}

void write_cost(const Recipe *recipe, const LabelledPredictions *predictions, Writer *out)
{
    if (!recipe->keys.costs || !predictions->labels)
        return;
    uint32_t positive = predictions->classes->positive;
    double sum = 0;
    for (size_t row = 0; row < predictions->rows; row++) {
        bool is_positive = predictions->labels[row] == positive;
        if (is_positive != (predictions->predicted.labels[row] == positive))
            sum += weight_or_one(predictions->weights, row) *
                   (is_positive ? recipe->costs.false_negative : recipe->costs.false_positive);
    }
    write_number(out, "cost", sum / predictions_weight(predictions));
}
