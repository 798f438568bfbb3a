#include "fitd/model/output_tensors.h"

const char *const output_names[OUTPUT_KINDS] = {"predict", "predict_proba", "transform", "scores"};

bool model_has_output(const Model *model, OutputKind kind)
{
    const Estimator *estimator = model_estimator(model);
    if (kind == OUTPUT_PROBABILITIES)
        return estimator->value_kind == VALUES_PROBABILITIES;
    if (kind == OUTPUT_SCORES)
        return estimator->value_kind == VALUES_ANOMALY_SCORE;
    return model_supports(model, kind == OUTPUT_PREDICT ? CALL_PREDICT : CALL_TRANSFORM);
}

static bool are_whole(const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] != trunc(numbers[i]) || fabs(numbers[i]) > 0x1p53)
            return false;
    return true;
}

TensorFormat model_output_format(const Model *model, OutputKind kind)
{
    const Estimator *estimator = model_estimator(model);
    if (kind != OUTPUT_PREDICT || estimator->value_kind == VALUES_TARGET)
        return (TensorFormat){.type = TENSOR_FP64, .width = estimator->outputs};
    TensorFormat format = {TENSOR_INT64, 1, true, estimator->shape.classes,
                           model_class_numbers(model)};
    if (model_has_boolean_classes(model) || estimator->value_kind == VALUES_ANOMALY_SCORE)
        format.type = TENSOR_BOOL;
    else if (format.classes.count > 0 && !format.numbers)
        format.type = TENSOR_BYTES;
    else if (!are_whole(format.numbers, format.classes.count))
        format.type = TENSOR_FP64;
    return format;
}
