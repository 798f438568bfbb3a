/* Principal component analysis (Pearson, 1901; Hotelling, 1933). With x in scaled units,
 *
 *     projection[k] = components[k] . (x - mean), over deviations[k] if whitened.
 *
 * Numbers are measured from their own means before anything else, so a large offset cannot cancel;
 * the stored `offsets` are the mean of what is left. Deviations are stored, and not variances,
 * which may overflow. A component with no variance whitens to 0. axes.c finds the components. */
#include "axes.h"

#include "fitd/algo/centring.h"
#include "fitd/algo/dominance.h"

#include <float.h>

typedef struct {
    NumberOrWord n_components;
    bool whiten;
} PcaParams;

static const Param param_rows[] = {
    PARAM_MIXED(PcaParams, n_components, .above_min = true,
                .help = "How many components to keep or, below 1, the share of the variance that "
                        "they must explain. By default all are kept."),
    PARAM_BOOL(PcaParams, whiten, .initial = "false",
               .help = "Scales each projection to a variance of 1."),
};

typedef struct {
    const Affine *centred;
    const double *components, *deviations, *ratios, *offsets;
    const double *weights, *intercepts; /* of the projection */
} Pca;

static bool asks_for_count(const void *params)
{
    return ((const PcaParams *)params)->n_components.number >= 1;
}

static size_t max_components(const Features *x)
{
    return MIN(x->rows, x->layout->width);
}

static size_t axes_needed(const Problem *problem)
{
    const PcaParams *params = problem->shape.params;
    return asks_for_count(params) ? (size_t)params->n_components.number
                                  : max_components(&problem->x);
}

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    const PcaParams *params = problem->shape.params;
    const Features *x = &problem->x;
    double asked = params->n_components.number;
    if (asks_for_count(params) &&
        (asked != floor(asked) || (asked == 1 && !params->n_components.whole)))
        return fail(err, ERR_INVALID, "n_components",
                    "n_components must be a count, written with no point, or a share below 1; "
                    "leave it out to keep all the variance");
    if (asked > (double)max_components(x))
        return fail(err, ERR_INVALID, "n_components",
                    "%zu rows of %zu features have at most %zu components; ask for no more",
                    x->rows, x->layout->width, max_components(x));
    for (size_t j = 0; j < x->layout->n_numbers; j++)
        TRY(require_centrable(x->layout->moments[j], x->layout->names.items[j], err));

    size_t count = axes_needed(problem), axes_bytes;
    TRY(axes_plan(x, count, &axes_bytes, err));
    *bytes = axes_bytes + 2 * count * x->layout->width * sizeof(double);
    return true;
}

/* Returns the smallest number of axes that explain more than this fraction of the variance. */
static size_t count_for_variance(const Axes *axes, double fraction)
{
    size_t count = 1;
    double explained = axes->pairs.values[0];
    while (count < axes->pairs.count && axes->pairs.values[count] > 0 &&
           explained <= fraction * axes->total)
        explained += axes->pairs.values[count++];
    return count;
}

static double variance_ratio(const Axes *axes, double squares)
{
    return axes->total > 0 ? CLAMP(squares / axes->total, 0, 1) : 0;
}

static bool store_dropped(const Axes *axes, size_t kept, Bundle *arrays, Error *err)
{
    double *ratios;
    if (kept >= axes->n_scree)
        return true;
    TRY(BUNDLE_ADD(arrays, "dropped_ratios", ratios, axes->n_scree - kept, err));
    for (size_t k = kept; k < axes->n_scree; k++)
        ratios[k - kept] = variance_ratio(axes, axes->scree[k]);
    return true;
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    const PcaParams *params = problem->shape.params;
    size_t width = problem->x.layout->width, count = axes_needed(problem);
    Axes axes;
    TRY(warn_of_dominant_column(problem, err));
    TRY(axes_find(problem, count, &arena, &axes, err));
    if (params->n_components.number < 1)
        count = count_for_variance(&axes, params->n_components.number);

    double *deviations, *ratios, degrees_of_freedom = (double)MAX(problem->x.rows - 1, 1);
    size_t n_zero_variance = 0;
    TRY(BUNDLE_ADD(arrays, "deviations", deviations, count, err));
    TRY(BUNDLE_ADD(arrays, "ratios", ratios, count, err));
    for (size_t k = 0; k < count; k++) {
        double squares = axes.pairs.values[k];
        orient_axis(axes.pairs.vectors + k * width, width);
        deviations[k] = sqrt(squares / degrees_of_freedom) * axes.unit;
        ratios[k] = variance_ratio(&axes, squares);
        n_zero_variance += deviations[k] < DBL_MIN;
    }
    if (params->whiten && n_zero_variance > 0)
        warn(problem->warnings, "zero_variance",
             "%zu of the %zu components have no variance to whiten, so they project to 0; ask for "
             "fewer",
             n_zero_variance, count);
    TRY(BUNDLE_COPY(arrays, "components", axes.pairs.vectors, count * width, err));
    TRY(BUNDLE_COPY(arrays, "offsets", axes.offsets, width, err));
    TRY(store_dropped(&axes, count, arrays, err));
    return bundle_all_finite(arrays) ||
           fail(err, ERR_INVALID, "scale",
                "the spread of the features is too large to represent; set scale to true");
}

static bool prepare_projection(Estimator *estimator, Pca *pca, Error *err)
{
    const PcaParams *params = estimator->shape.params;
    size_t width = estimator->shape.layout->width, count = estimator->outputs;
    double *whitened, *intercepts;
    pca->weights = pca->components;
    if (params->whiten) {
        TRY(ARENA_NEW(&estimator->arena, whitened, count * width, err));
        for (size_t k = 0; k < count; k++)
            for (size_t j = 0; j < width && pca->deviations[k] >= DBL_MIN; j++)
                whitened[k * width + j] = pca->components[k * width + j] / pca->deviations[k];
        pca->weights = whitened;
    }
    TRY(ARENA_NEW(&estimator->arena, intercepts, count, err));
    for (size_t k = 0; k < count; k++)
        intercepts[k] -= dense_kernels()->dot(pca->weights + k * width, pca->offsets, width);
    pca->intercepts = intercepts;
    return layout_centred_scales(estimator->shape.layout, &estimator->arena, &pca->centred, err);
}

static bool prepare(Estimator *estimator, Error *err)
{
    const Layout *layout = estimator->shape.layout;
    const Bundle *arrays = estimator->arrays;
    size_t count = bundle_count(arrays, "deviations");
    Pca *pca;
    TRY(bundle_require(count >= 1 && count <= layout->width, "deviations", err));
    TRY(ARENA_NEW(&estimator->arena, pca, 1, err));
    TRY(BUNDLE_GET(arrays, "components", pca->components, saturating_mul(count, layout->width),
                   err));
    TRY(BUNDLE_GET(arrays, "deviations", pca->deviations, count, err));
    TRY(BUNDLE_GET(arrays, "ratios", pca->ratios, count, err));
    TRY(BUNDLE_GET(arrays, "offsets", pca->offsets, layout->width, err));

    estimator->state = pca;
    estimator->value_kind = VALUES_PROJECTIONS;
    estimator->outputs = count;
    estimator->row_cost = count * layout_row_entries(layout);
    return prepare_projection(estimator, pca, err);
}

static bool describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const Pca *pca = estimator->state;
    const Layout *layout = estimator->shape.layout;
    write_matrix(out, "components", pca->components, estimator->outputs, layout->width);
    write_array(out, "explained_variance");
    for (size_t k = 0; k < estimator->outputs; k++)
        write_number(out, NULL, pca->deviations[k] * pca->deviations[k]);
    write_end(out);
    write_numbers(out, "explained_variance_ratio", pca->ratios, estimator->outputs);
    write_array(out, "mean");
    for (size_t j = 0; j < layout->width; j++)
        write_number(out, NULL, j < layout->n_numbers ? layout->moments[j].mean : pca->offsets[j]);
    write_end(out);
    return true;
}

static bool project(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                    Error *err)
{
    const Pca *pca = estimator->state;
    Features centred = *x;
    centred.scales = pca->centred;
    return features_linear(&centred, rows, pca->weights, pca->intercepts, estimator->outputs,
                           out.values, err);
}

static OnnxOutputs onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const Pca *pca = estimator->state;
    return (OnnxOutputs){.values = onnx_linear(g, x, pca->centred, pca->weights, pca->intercepts,
                                               estimator->outputs)};
}

static void inverse(const Estimator *estimator, const double *projections, size_t rows,
                    double *features)
{
    const Pca *pca = estimator->state;
    const PcaParams *params = estimator->shape.params;
    const Layout *layout = estimator->shape.layout;
    size_t width = layout->width, count = estimator->outputs;
    for (size_t r = 0; r < rows; r++) {
        double *row = features + r * width;
        memcpy(row, pca->offsets, width * sizeof *row);
        for (size_t k = 0; k < count; k++) {
            double length = projections[r * count + k] * (params->whiten ? pca->deviations[k] : 1);
            dense_kernels()->axpy(length, pca->components + k * width, row, width);
        }
        for (size_t j = 0; j < layout->n_numbers; j++)
            row[j] += (pca->centred[j].shift - layout->scales[j].shift) * layout->scales[j].factor;
    }
}

static bool score(const Estimator *estimator, const Problem *problem G_GNUC_UNUSED, Writer *out,
                  double *headline, Error *err G_GNUC_UNUSED)
{
    const Pca *pca = estimator->state;
    double explained = 0;
    for (size_t k = 0; k < estimator->outputs; k++)
        explained += pca->ratios[k];
    *headline = fmin(explained, 1);
    write_number(out, "explained_variance_ratio", *headline);
    return true;
}

static bool plot(const Estimator *estimator, const Problem *problem G_GNUC_UNUSED, Writer *out,
                 Error *err)
{
    const Pca *pca = estimator->state;
    const double *dropped;
    size_t n_dropped = bundle_count(estimator->arrays, "dropped_ratios");
    double ratios[] = {pca->ratios[0], estimator->outputs > 1 ? pca->ratios[1] : 0};
    write_numbers(out, "explained_variance_ratio", ratios, G_N_ELEMENTS(ratios));
    if (n_dropped == 0)
        return true;
    TRY(BUNDLE_GET(estimator->arrays, "dropped_ratios", dropped, n_dropped, err));
    write_numbers(out, "dropped_variance_ratio", dropped, n_dropped);
    return true;
}

const Algorithm pca_algorithm = {
    .name = "pca",
    .help = "Projects rows onto the few directions along which they vary most.",
    .tasks = {[TASK_PROJECTION] = true},
    .input = INPUT_MATRIX,
    .scaling = SCALE_MIXED_TYPES,
    .params = PARAM_TABLE(PcaParams, param_rows),
    .keeps_words_sparse = asks_for_count,
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = describe,
    .predict = project,
    .onnx = onnx,
    .inverse = inverse,
    .score = score,
    .headline = "explained_variance_ratio",
    .plot = plot,
};
