/* Support vector machines, to classify and for regression. dual.h states the problem. */
#include "svm.h"

#include "fitd/algo/class_weight.h"

static const Param param_rows[] = {
    PARAM_KERNEL("scale", "0"),
    PARAM_REAL(SvmParams, C, .initial = "1", .above_min = true,
               .help = "The price of a row on the wrong side of the margin. Smaller values give a "
                       "smoother model, and a very large one a hard margin."),
    PARAM_REAL(SvmParams, tol, .initial = "0.001", .above_min = true,
               .help = "Stops once the conditions for the optimum hold to within this."),
    PARAM_REAL(SvmParams, epsilon, .initial = "0.1",
               .help = "For regression, errors up to this size cost nothing. With scale, it is in "
                       "standard deviations of the target."),
    PARAM_BOOL(SvmParams, probability, .initial = "false",
               .help = "Gives probabilities in place of scores, calibrated on five folds. Training "
                       "takes about five times as long."),
    PARAM_CLASS_WEIGHT(SvmParams),
};

static bool lacks_probabilities(const void *params)
{
    return !((const SvmParams *)params)->probability;
}

const Algorithm svm_algorithm = {
    .name = "svm",
    .help = "Finds the boundary with the widest margin between classes, or the flattest curve near "
            "the targets. A kernel lets it bend.",
    .tasks = {[TASK_CLASSIFICATION] = true, [TASK_REGRESSION] = true},
    .input = INPUT_MATRIX,
    .scaling = SCALE_ALWAYS,
    .params = PARAM_TABLE(SvmParams, param_rows),
    .keeps_words_sparse = svm_is_linear,
    .lacks_probabilities = lacks_probabilities,
    .plan = svm_plan,
    .fit = svm_fit,
    .prepare = svm_prepare,
    .describe = svm_describe,
    .predict = svm_predict,
    .onnx = svm_onnx,
    .explain = svm_explain,
    .coefficient = svm_coefficient,
};
