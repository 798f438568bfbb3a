/* Serving, describing and explaining a fitted SVM. */
#include "onnx.h"
#include "probability.h"
#include "svm.h"

#include "fitd/algo/expansion.h"
#include "fitd/algo/linear_model.h"
#include "fitd/algo/sampled_shapley.h"
#include "fitd/algo/softmax.h"

/* A block of rows holds at most BLOCK_DOUBLES decision values. Up to STACK_DOUBLES of working space
 * goes on the stack. */
enum { BLOCK_DOUBLES = 1 << 16, STACK_DOUBLES = 1024 };

typedef struct {
    size_t machines, n_support, converged;
    const double *intercepts;
    const double *sigmoids; /* NULL without probabilities */
    double target_centre, target_unit;

    bool is_linear;
    LinearModel linear;        /* for the linear kernel */
    KernelExpansion expansion; /* for the others */
} Svm;

static bool prepare_function(Estimator *estimator, Svm *svm, Error *err)
{
    const ProblemShape *shape = &estimator->shape;
    const Layout *layout = shape->layout;
    svm->is_linear = svm_is_linear(shape->params);
    if (!svm->is_linear) {
        TRY(expansion_open(shape, estimator->arrays, svm_groups(shape), svm_other_classes(shape),
                           &estimator->arena, &svm->expansion, err));
        estimator->row_cost = svm->expansion.row_cost + svm->machines;
        return true;
    }
    LinearModel *linear = &svm->linear;
    *linear =
        (LinearModel){.layout = layout, .count = svm->machines, .intercepts = svm->intercepts};
    estimator->row_cost = svm->machines * layout_row_entries(layout);
    return BUNDLE_GET(estimator->arrays, "weights", linear->weights,
                      saturating_mul(svm->machines, layout->width), err) &&
           sparse_means_load(estimator, &linear->sparse_means, err) &&
           kernel_scales(KERNEL_LINEAR, layout, &estimator->arena, &linear->scales, err);
}

static bool prepare_outputs(Estimator *estimator, Svm *svm, Error *err)
{
    const SvmParams *params = estimator->shape.params;
    size_t classes = estimator->shape.classes.count;
    if (estimator->shape.task == TASK_REGRESSION) {
        estimator->value_kind = VALUES_TARGET;
        estimator->outputs = 1;
        return bundle_number(estimator->arrays, "target_centre", &svm->target_centre, err) &&
               bundle_number(estimator->arrays, "target_unit", &svm->target_unit, err);
    }
    if (params->probability) {
        estimator->value_kind = VALUES_PROBABILITIES;
        estimator->outputs = classes;
        estimator->row_cost += svm->machines * (classes + 32);
        return BUNDLE_GET(estimator->arrays, "sigmoids", svm->sigmoids, 2 * svm->machines, err);
    }
    estimator->value_kind = VALUES_SCORES;
    estimator->outputs = classes == 2 ? 1 : classes;
    return true;
}

bool svm_prepare(Estimator *estimator, Error *err)
{
    const Bundle *arrays = estimator->arrays;
    Svm *svm;
    TRY(ARENA_NEW(&estimator->arena, svm, 1, err));
    *svm = (Svm){.machines = svm_machines(&estimator->shape), .target_unit = 1};
    TRY(BUNDLE_GET(arrays, "intercepts", svm->intercepts, svm->machines, err));
    TRY(bundle_size(arrays, "n_support", UINT32_MAX, &svm->n_support, err));
    TRY(bundle_size(arrays, "converged", 1, &svm->converged, err));
    estimator->state = svm;
    return prepare_function(estimator, svm, err) && prepare_outputs(estimator, svm, err);
}

double svm_coefficient(const Estimator *estimator, size_t output, size_t feature)
{
    const Svm *svm = estimator->state;
    if (!svm->is_linear || svm->machines > 1)
        return NAN;
    return linear_model_coefficient(&svm->linear, output, feature) * svm->target_unit;
}

static void describe_hyperplane(const Svm *svm, Writer *out)
{
    const LinearModel *hyperplane = &svm->linear;
    double length = 0;
    for (size_t j = 0; j < hyperplane->layout->width; j++)
        length = hypot(length, hyperplane->weights[j]);
    linear_model_write(hyperplane, 0, svm->target_unit, out, "coefficients");
    write_number(out, "intercept",
                 svm->target_centre + svm->target_unit * linear_model_intercept(hyperplane, 0));
    write_number(out, "margin", 2 / length);
}

bool svm_describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const Svm *svm = estimator->state;
    write_count(out, "n_support", svm->n_support);
    write_bool(out, "converged", svm->converged);
    if (!svm->is_linear)
        write_number(out, "gamma", svm->expansion.kernel.gamma);
    else if (svm->machines == 1)
        describe_hyperplane(svm, out);
    return true;
}

/* A machine's decision value is its intercept plus two sums, one over the support vectors of each
 * of its classes. */
static void decisions_from_sums(const Svm *svm, const double *sums, double *decisions)
{
    size_t groups = svm->expansion.groups, others = svm->expansion.outputs, machine = 0;
    if (groups == 1)
        decisions[0] = sums[0] + svm->intercepts[0];
    for (size_t i = 0; i < groups; i++)
        for (size_t j = i + 1; j < groups; j++, machine++)
            decisions[machine] = sums[i * others + other_class_index(i, j)] +
                                 sums[j * others + other_class_index(j, i)] +
                                 svm->intercepts[machine];
}

/* Fills decisions[row * machines + machine]. `scratch` must be twice as long as `decisions`. */
static bool decision_function(const Svm *svm, const Features *x, Rows rows, double *decisions,
                              double *scratch, Error *err)
{
    if (svm->is_linear) {
        TRY(linear_model_apply(&svm->linear, x, rows, decisions, err));
    } else {
        size_t row_sums = svm->expansion.groups * svm->expansion.outputs;
        TRY(expansion_sums(&svm->expansion, x, rows, scratch, err));
        for (size_t r = 0; r < rows.count; r++)
            decisions_from_sums(svm, scratch + r * row_sums, decisions + r * svm->machines);
    }
    for (size_t i = 0; i < rows.count * svm->machines; i++)
        if (!isfinite(decisions[i]))
            return fail_kernel_overflow(err);
    return true;
}

/* One-against-one voting, as in scikit-learn. A class scores its votes, plus its summed decision
 * values mapped into (-1/3, 1/3) to break ties. */
static void vote(const double *decisions, size_t classes, double *confidences, double *scores)
{
    for (size_t c = 0; c < classes; c++)
        scores[c] = confidences[c] = 0;
    for (size_t i = 0; i < classes; i++) {
        for (size_t j = i + 1; j < classes; j++, decisions++) {
            scores[*decisions > 0 ? j : i]++;
            confidences[i] -= *decisions;
            confidences[j] += *decisions;
        }
    }
    for (size_t c = 0; c < classes; c++)
        scores[c] += copysign(1 - 1 / (fabs(confidences[c]) + 1), confidences[c]) / 3;
}

static void to_probabilities(const Svm *svm, double *decisions, size_t classes, double *scratch,
                             double *probabilities)
{
    for (size_t m = 0; m < svm->machines; m++)
        decisions[m] =
            sigmoid_at((Sigmoid){svm->sigmoids[2 * m], svm->sigmoids[2 * m + 1]}, decisions[m]);
    if (classes > 2) {
        couple_pairs(decisions, classes, scratch, probabilities);
    } else {
        probabilities[0] = 1 - decisions[0];
        probabilities[1] = decisions[0];
    }
}

/* Fills in a row's output values and returns its label, which is the class with the largest value,
 * or the first such class. */
static uint32_t classify(const Svm *svm, double *decisions, size_t classes, double *scratch,
                         double *values)
{
    if (svm->sigmoids) {
        to_probabilities(svm, decisions, classes, scratch, values);
    } else if (classes > 2) {
        vote(decisions, classes, scratch, values);
    } else {
        values[0] = decisions[0];
        return decisions[0] > 0;
    }
    return index_of_largest(values, classes);
}

bool svm_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Svm *svm = estimator->state;
    size_t classes = estimator->shape.classes.count, machines = svm->machines;
    size_t step = CLAMP(BLOCK_DOUBLES / machines, 1, rows.count);
    size_t doubles = 3 * step * machines + classes;
    double stack_buffer[STACK_DOUBLES], *decisions = stack_buffer;
    if (doubles > STACK_DOUBLES)
        TRY(ARENA_NEW(&arena, decisions, doubles, err));
    double *scratch = decisions + step * machines;

    for (size_t done = 0; done < rows.count; done += step) {
        Rows block = {rows.first + done, MIN(step, rows.count - done)};
        TRY(decision_function(svm, x, block, decisions, scratch, err));
        for (size_t r = 0; r < block.count; r++) {
            double *values = out.values + (done + r) * estimator->outputs;
            if (estimator->shape.task == TASK_REGRESSION)
                *values = svm->target_centre + svm->target_unit * decisions[r];
            else
                out.labels[done + r] =
                    classify(svm, decisions + r * machines, classes, scratch, values);
        }
    }
    return true;
}

/* Like decision_function: [N, machines]. */
static OnnxValue onnx_decisions(const Svm *svm, OnnxGraph *g, const OnnxFeatures *x)
{
    if (svm->is_linear)
        return linear_model_onnx(&svm->linear, g, x);
    size_t groups = svm->expansion.groups, others = svm->expansion.outputs;
    OnnxValue sums = expansion_onnx(&svm->expansion, g, x);
    int64_t *terms;
    if (groups > 1 && ONNX_NEW(g, terms, 2 * svm->machines)) {
        for (size_t i = 0, count = 0; i < groups; i++) {
            for (size_t j = i + 1; j < groups; j++) {
                terms[count++] = (int64_t)(i * others + other_class_index(i, j));
                terms[count++] = (int64_t)(j * others + other_class_index(j, i));
            }
        }
        OnnxValue pairs = ONNX_WITH(g, "Gather", "axis", 1, sums,
                                    ONNX_CONSTANT(g, ONNX_INT64, terms, svm->machines, 2));
        sums = ONNX(g, "Flatten", onnx_reduce(g, "ReduceSum", pairs, 2));
    }
    return ONNX(g, "Add", sums, ONNX_DOUBLES(g, svm->intercepts, svm->machines));
}

static OnnxValue onnx_probabilities(const Svm *svm, OnnxGraph *g, OnnxValue decisions,
                                    size_t classes)
{
    OnnxValue sigmoids = ONNX(g, "Transpose", ONNX_DOUBLES(g, svm->sigmoids, svm->machines, 2));
    OnnxValue sloped = ONNX(g, "Mul", decisions, onnx_pick(g, sigmoids, 0, 0));
    OnnxValue second = onnx_sigmoid(g, ONNX(g, "Add", sloped, onnx_pick(g, sigmoids, 0, 1)));
    return classes > 2 ? svm_onnx_couple(g, second, classes)
                       : onnx_append(g, onnx_line(g, second, -1, 1), second);
}

OnnxOutputs svm_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const Svm *svm = estimator->state;
    size_t classes = estimator->shape.classes.count;
    OnnxValue decisions = onnx_decisions(svm, g, x);
    if (classes == 0)
        return (OnnxOutputs){.values =
                                 onnx_line(g, decisions, svm->target_unit, svm->target_centre)};
    if (svm->sigmoids)
        return (OnnxOutputs){.values = onnx_probabilities(svm, g, decisions, classes)};
    if (classes > 2)
        return (OnnxOutputs){.values = svm_onnx_vote(g, decisions, classes)};
    return (OnnxOutputs){
        decisions, onnx_cast(g, ONNX(g, "Greater", decisions, onnx_number(g, 0)), ONNX_INT64)};
}

static bool explain_target(const Explainer *explainer, const Features *x, size_t row,
                           Explanation *out, Error *err G_GNUC_UNUSED)
{
    const Svm *svm = explainer->estimator->state;
    linear_model_add_contributions(explainer, 0, svm->target_unit, x, row, out);
    out->base += svm->target_centre;
    return true;
}

/* The sigmoid makes the log odds a linear function of the decision. */
static bool explain_log_odds(const Explainer *explainer, const Features *x, size_t row,
                             Explanation *out, Error *err G_GNUC_UNUSED)
{
    const Svm *svm = explainer->estimator->state;
    double sign = explained_sign(explainer, out->label);
    linear_model_add_contributions(explainer, 0, sign * svm->sigmoids[0], x, row, out);
    out->base += sign * svm->sigmoids[1];
    return true;
}

/* Votes are not additive, but the summed decisions that settle their ties are. */
static bool explain_decisions(const Explainer *explainer, const Features *x, size_t row,
                              Explanation *out, Error *err G_GNUC_UNUSED)
{
    size_t classes = explainer->estimator->shape.classes.count, machine = 0;
    for (size_t i = 0; i < classes; i++)
        for (size_t j = i + 1; j < classes; j++, machine++)
            if (i == out->label || j == out->label)
                linear_model_add_contributions(explainer, machine, j == out->label ? 1 : -1, x, row,
                                               out);
    return true;
}

bool svm_explain(Explainer *explainer, Arena *arena, Error *err)
{
    const Svm *svm = explainer->estimator->state;
    size_t classes = explainer->estimator->shape.classes.count;
    if (!svm->is_linear) /* a kernel mixes the columns, so there are no exact contributions */
        return sampled_shapley_explainer(svm_predict, explainer, arena, err);
    TRY(linear_model_explainer(svm->linear, arena, explainer, err));
    if (classes == 0) {
        explainer->quantity = QUANTITY_TARGET;
        explainer->explain_row = explain_target;
    } else if (classes == 2 && svm->sigmoids) {
        explainer->quantity = QUANTITY_LOG_ODDS;
        explainer->explain_row = explain_log_odds;
    } else {
        explainer->quantity = classes == 2 ? QUANTITY_SCORE : QUANTITY_SUMMED_SCORE;
        explainer->explain_row = explain_decisions;
    }
    return true;
}
