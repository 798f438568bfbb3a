/* Kernel principal component analysis (Schoelkopf, Smola and Mueller, 1998): PCA in the space where
 * the kernel is a dot product. On each axis, the training row farthest out projects positively.
 *
 * spectrum.c finds the axes exactly, and nystrom.c from a sample of the rows. Either way they are
 * stored and served as a kernel expansion. */
#include "spectrum.h"

#include "fitd/algo/expansion.h"

/* With more rows than this, the axes come from a sample. */
enum { MAX_EXACT_ROWS = 10000 };

/* A request that exceeds both of these is refused, because its one call to the eigenvalue solver
 * would take too long to cancel. */
enum { MANY_COMPONENTS = 200, MANY_ROWS = 1400 };

typedef struct {
    KernelParams function;
    int64_t n_components;
} KernelPcaParams;

static const Param param_rows[] = {
    PARAM_INT(KernelPcaParams, n_components, .initial = "2", .min = 1,
              .help = "How many components to keep."),
    PARAM_KERNEL("auto", "1"),
};

typedef struct {
    KernelExpansion expansion;
    const double *eigenvalues, *intercepts;
} KernelPca;

static size_t components_of(const Problem *problem)
{
    const KernelPcaParams *params = problem->shape.params;
    return MIN((size_t)params->n_components, problem->x.rows);
}

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    const Features *x = &problem->x;
    size_t count = components_of(problem);
    if (count > MANY_COMPONENTS && x->rows > MANY_ROWS)
        return fail(err, ERR_INVALID, "n_components",
                    "above %d rows, kernel_pca finds at most %d components; ask for no more",
                    MANY_ROWS, MANY_COMPONENTS);
    bool exact = x->rows <= MAX_EXACT_ROWS;
    size_t members = exact ? x->rows : LANDMARKS;
    *bytes = points_bytes(x) + expansion_bytes(x, members) + 2 * count * members * sizeof(double) +
             (exact ? spectrum_bytes(count, members, x->layout->width) : nystrom_bytes(x, count));
    return true;
}

static void add_warnings(const Problem *problem, const Spectrum *spectrum)
{
    const KernelPcaParams *params = problem->shape.params;
    size_t rows = problem->x.rows, n_zero_variance = 0;
    for (size_t k = 0; k < spectrum->count; k++)
        n_zero_variance += spectrum->eigenvalues[k] == 0;
    if (spectrum->count < (size_t)params->n_components)
        warn(problem->warnings, "fewer_components",
             "there can be no more components than rows, so the model has %zu", rows);
    if (n_zero_variance > 0)
        warn(problem->warnings, "zero_variance",
             "%zu of the %zu components have no positive eigenvalue, so they project to 0; ask for "
             "fewer",
             n_zero_variance, spectrum->count);
    if (rows > MAX_EXACT_ROWS)
        warn(problem->warnings, "approximate",
             "above %d rows the components are approximate: they are built from %d rows chosen at "
             "random (the Nystrom method) and then fitted to all %zu",
             MAX_EXACT_ROWS, LANDMARKS, rows);
    if (!spectrum->converged)
        warn(problem->warnings, "not_converged",
             "the eigenvalues lie too close together to separate fully, so the components are "
             "approximate; try another gamma");
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    const KernelPcaParams *params = problem->shape.params;
    size_t count = components_of(problem);
    bool exact = problem->x.rows <= MAX_EXACT_ROWS;
    KernelSpace space;
    Subset members;
    Spectrum spectrum;
    TRY(kernel_space_of(&problem->x, NULL, &params->function, &arena, &space, err));
    TRY(exact ? subset_of_all(problem->x.rows, &arena, &members, err)
              : nystrom_landmarks(problem, &arena, &members, err));
    TRY(spectrum_new(count, members.count, &arena, &spectrum, err));
    TRY(exact ? spectrum_find(&space, members, problem->seed, problem->progress, &spectrum, err)
              : nystrom_find(problem, &space, members, &spectrum, err));
    add_warnings(problem, &spectrum);

    const uint64_t starts[] = {0, members.count};
    TRY(BUNDLE_COPY(arrays, "eigenvalues", spectrum.eigenvalues, count, err));
    TRY(BUNDLE_COPY(arrays, "intercepts", spectrum.intercepts, count, err));
    TRY(BUNDLE_COPY(arrays, "coefficients", spectrum.coefficients, count * members.count, err));
    TRY(BUNDLE_COPY(arrays, "group_starts", starts, 2, err));
    return expansion_store(&space, members, arrays, err);
}

static bool prepare(Estimator *estimator, Error *err)
{
    const Bundle *arrays = estimator->arrays;
    size_t count = bundle_count(arrays, "eigenvalues");
    KernelPca *model;
    TRY(bundle_require(count >= 1, "eigenvalues", err));
    TRY(ARENA_NEW(&estimator->arena, model, 1, err));
    TRY(BUNDLE_GET(arrays, "eigenvalues", model->eigenvalues, count, err));
    TRY(BUNDLE_GET(arrays, "intercepts", model->intercepts, count, err));
    TRY(expansion_open(&estimator->shape, arrays, 1, count, &estimator->arena, &model->expansion,
                       err));
    estimator->state = model;
    estimator->value_kind = VALUES_PROJECTIONS;
    estimator->outputs = count;
    estimator->row_cost = model->expansion.row_cost;
    return true;
}

static bool describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const KernelPca *model = estimator->state;
    write_numbers(out, "eigenvalues", model->eigenvalues, estimator->outputs);
    if (model->expansion.kernel.kind != KERNEL_LINEAR)
        write_number(out, "gamma", model->expansion.kernel.gamma);
    return true;
}

static bool project(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                    Error *err)
{
    const KernelPca *model = estimator->state;
    TRY(expansion_sums(&model->expansion, x, rows, out.values, err));
    for (size_t r = 0; r < rows.count; r++) {
        double *projections = out.values + r * estimator->outputs;
        for (size_t k = 0; k < estimator->outputs; k++) {
            projections[k] += model->intercepts[k];
            if (!isfinite(projections[k]))
                return fail_kernel_overflow(err);
        }
    }
    return true;
}

static OnnxOutputs onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const KernelPca *model = estimator->state;
    OnnxValue intercepts = ONNX_DOUBLES(g, model->intercepts, estimator->outputs);
    return (OnnxOutputs){.values =
                             ONNX(g, "Add", expansion_onnx(&model->expansion, g, x), intercepts)};
}

const Algorithm kernel_pca_algorithm = {
    .name = "kernel_pca",
    .help = "Projects rows onto the curved directions along which they vary most, as a kernel "
            "sees them.",
    .tasks = {[TASK_PROJECTION] = true},
    .input = INPUT_MATRIX,
    .scaling = SCALE_ALWAYS,
    .params = PARAM_TABLE(KernelPcaParams, param_rows),
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = describe,
    .predict = project,
    .onnx = onnx,
};
