/* Naive Bayes as an ONNX graph. Each function gives a term of the scores: [N, classes]. */
#include "model.h"

/* Sums [N, numbers, classes] over the numbers that are present. */
static OnnxValue sum_present(OnnxGraph *g, OnnxValue numbers, OnnxValue terms)
{
    terms = ONNX(g, "Where", ONNX(g, "IsNaN", numbers), onnx_number(g, 0), terms);
    return ONNX(g, "Flatten", onnx_reduce(g, "ReduceSum", terms, 1));
}

static OnnxValue gaussian_term(const Gaussians *model, OnnxGraph *g, OnnxValue numbers)
{
    size_t columns = model->columns, classes = model->classes;
    OnnxValue z = ONNX(g, "Mul", numbers, ONNX_DOUBLES(g, model->units, columns, 1));
    z = ONNX(g, "Sub", z, ONNX_DOUBLES(g, model->centres, columns, 1));
    OnnxValue distances =
        ONNX(g, "Mul", ONNX(g, "Sub", z, ONNX_DOUBLES(g, model->means, columns, classes)),
             ONNX_DOUBLES(g, model->inverse_deviations, columns, classes));
    OnnxValue squares = ONNX(g, "Mul", distances, distances);

    /* What all the classes share is left out, or an outlier's would round away the other terms. */
    squares = ONNX(g, "Sub", squares, onnx_reduce(g, "ReduceMin", squares, 2));
    OnnxValue deviances =
        ONNX(g, "Add", squares, ONNX_DOUBLES(g, model->log_variances, columns, classes));
    return ONNX(g, "Mul", sum_present(g, numbers, deviances), onnx_number(g, -0.5));
}

static OnnxValue number_term(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const NaiveBayes *model = estimator->state;
    const BayesParams *params = estimator->shape.params;
    size_t columns = x->layout->n_numbers, classes = estimator->outputs;
    OnnxValue numbers = onnx_unsqueeze(g, x->numbers, 2);
    if (params->distribution == NUMBERS_GAUSSIAN)
        return gaussian_term(&model->gaussians, g, numbers);
    if (params->distribution == NUMBERS_MULTINOMIAL) {
        OnnxValue logs = ONNX_DOUBLES(g, model->number_logs, columns, classes);
        /* A negative count has no answer. Its root is NaN, and so are the row's probabilities. */
        OnnxValue check = ONNX(g, "Mul", ONNX(g, "Sqrt", numbers), onnx_number(g, 0));
        return sum_present(g, numbers, ONNX(g, "Mul", ONNX(g, "Add", numbers, check), logs));
    }
    OnnxValue logs = ONNX_DOUBLES(g, model->number_logs, columns, 2, classes);
    OnnxValue no = ONNX_WITH(g, "Gather", "axis", 1, logs, onnx_integer(g, 0));
    OnnxValue yes = ONNX_WITH(g, "Gather", "axis", 1, logs, onnx_integer(g, 1));
    OnnxValue is_yes = ONNX(g, "Greater", numbers, onnx_number(g, params->binarize));
    return sum_present(g, numbers, ONNX(g, "Where", is_yes, yes, no));
}

OnnxOutputs bayes_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const NaiveBayes *model = estimator->state;
    const Layout *layout = x->layout;
    size_t classes = estimator->outputs;
    OnnxValue scores = ONNX_DOUBLES(g, model->log_priors, classes);
    if (layout->n_numbers > 0)
        scores = ONNX(g, "Add", scores, number_term(estimator, g, x));
    for (size_t c = 0; c < layout->n_categories; c++) {
        const double *logs =
            model->outcome_logs + (layout->level_starts[c] - layout->n_numbers) * classes;
        scores = ONNX(g, "Add", scores, onnx_by_level(g, x, c, logs, classes, 0));
    }
    return (OnnxOutputs){.values = onnx_softmax(g, scores, classes)};
}
