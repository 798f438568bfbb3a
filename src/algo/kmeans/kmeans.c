/* k-means, with k-medians for Manhattan distance and spherical k-means for cosine distance.
 *
 * The parts, from the top down:
 *
 *     settings, choose_k      read the parameters, and choose the number of clusters for "auto"
 *     restarts                keeps the best of several runs: each is `seeding`, and then `lloyd`
 *     numbering, matching     give the clusters the numbers that they have in the live version
 *     assignment, median      track each cluster's rows, and find their mean or median
 *     scan, float_copy        pass over the rows in parallel, and skip most exact distances
 *     metric, point, centres  measure distance, for fitting and serving alike
 *     silhouette, plot        score and draw the result
 *     traits, profiles        find what sets each cluster apart, and put it into words
 *
 * The stored arrays are "centers", with one row for each cluster, in scaled units multiplied by
 * "magnifier"; "cost", which is the inertia in those units; "sizes", "iterations" and "converged";
 * "cluster.weights", if the rows had weights; and those that traits.h and choose_k.h list. */
#include "choose_k.h"
#include "numbering.h"
#include "plot.h"
#include "profiles.h"
#include "silhouette.h"

#include "fitd/algo/dominance.h"
#include "fitd/algo/weights.h"
#include "fitd/base/pool.h"

enum { STACK_VALUES = 256 };

/* Weighted medians and weighted random starts sort the rows. */
enum { WEIGHTED_ROW_BYTES = 16 };

static const Param param_rows[] = {
    PARAM_MIXED(KMeansParams, n_clusters, .initial = "8", .min = 1, .max = MAX_CLUSTERS,
                .words = PARAM_WORDS("auto"),
                .help =
                    "How many clusters to find, or auto for the number with the best silhouette. "
                    "Centres given in init imply it."),
    PARAM_INT(KMeansParams, max_clusters, .initial = "12", .min = 2, .max = 100,
              .help =
                  "The most clusters that auto tries. Given without n_clusters, it implies auto."),
    PARAM_CHOICE(KMeansParams, metric, .initial = "euclidean",
                 .words = PARAM_WORDS("euclidean", "manhattan", "cosine"),
                 .help = "How distance is measured. Manhattan centres are medians, which resist "
                         "outliers; cosine compares directions and ignores size."),
    PARAM_TREE(KMeansParams, init, .initial = "k-means++",
               .words = PARAM_WORDS("k-means++", "random"),
               .help = "How to choose the starting centres; or a list of them in the columns' own "
                       "units, each a list or an object by feature name."),
    PARAM_INT(KMeansParams, n_init, .initial = "10", .min = 1, .max = 10000,
              .help = "How many starts to try, keeping the best. Given centres are run once."),
    PARAM_INT(KMeansParams, max_iter, .initial = "300", .min = 1, .max = 1000000,
              .help = "The most iterations in one run."),
    PARAM_REAL(KMeansParams, tol, .initial = "1e-4",
               .help = "A run stops when the centres' squared movement is at most this share of "
                       "the columns' mean variance."),
};

/* Fills in the parameters that others imply: a list of centres fixes n_clusters and n_init, and
 * max_clusters alone means "auto". */
static void resolve_defaults(void *values, const ParamTree *given)
{
    KMeansParams *params = values;
    if (tree_is_list(params->init))
        params->n_init = 1;
    if (tree_has(given, "n_clusters"))
        return;
    if (tree_is_list(params->init))
        params->n_clusters.number = (double)tree_count(params->init);
    else if (tree_has(given, "max_clusters"))
        params->n_clusters = (NumberOrWord){.word = WORD_AUTO, .number = NAN};
}

static bool keeps_words_sparse(const void *params)
{
    return ((const KMeansParams *)params)->metric == METRIC_COSINE;
}

static bool require_distinct_rows(const KMeansSettings *settings, const Features *x, Error *err)
{
    size_t distinct;
    TRY(count_distinct(&settings->space, x, settings->clusters, &distinct, err));
    if (distinct == 0)
        return fail(err, ERR_INVALID, "metric",
                    "every row is at the origin, where it has no direction; use another metric");
    if (distinct < settings->clusters)
        return fail(err, ERR_INVALID, "n_clusters",
                    "the data has %zu distinct %s%s, too few for %zu clusters; ask for no more "
                    "than %zu",
                    distinct, space_point_noun(&settings->space), distinct == 1 ? "" : "s",
                    settings->clusters, distinct);
    return true;
}

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    g_auto(Arena) arena = {0};
    KMeansSettings settings;
    TRY(kmeans_settings(&problem->shape, &arena, &settings, err));
    const Features *x = &problem->x;
    size_t choose_k_bytes = 0;
    if (n_clusters_is_auto(problem->shape.params))
        TRY(choose_k_plan(&settings, x, &choose_k_bytes, err));
    else
        TRY(require_distinct_rows(&settings, x, err));
    size_t scoring_bytes = silhouette_bytes(x, 1, settings.clusters);
    size_t plotting_bytes = plot_bytes(x, settings.clusters);
    size_t sorting_bytes =
        problem->weights ? MIN(settings.runs, parallel_lanes()) * x->rows * WEIGHTED_ROW_BYTES : 0;
    *bytes = choose_k_bytes + sorting_bytes + restarts_bytes(&settings, x) +
             traits_bytes(x->layout, settings.clusters) + MAX(scoring_bytes, plotting_bytes);
    return true;
}

static void warn_of_result(const KMeansSettings *settings, const KMeansResult *result,
                           Warnings *warnings)
{
    if (!result->converged)
        warn(warnings, "not_converged",
             "the centres were still moving when max_iter (%zu) was reached; raise max_iter or tol",
             result->iterations);
    size_t empty = 0;
    for (size_t c = 0; c < settings->clusters; c++)
        empty += result->sizes[c] == 0;
    if (empty > 0)
        warn(
            warnings, "empty_clusters",
            "no row is nearest to %zu of the %zu centres; ask for fewer clusters or raise max_iter",
            empty, settings->clusters);
}

static bool fit_clusters(const KMeansSettings *settings, const Problem *problem, Bundle *arrays,
                         Error *err)
{
    g_auto(Arena) arena = {0};
    KMeansResult result;
    double *centres;
    TRY(BUNDLE_ADD(arrays, "centers", centres,
                   saturating_mul(settings->clusters, settings->space.width), err));
    TRY(BUNDLE_ADD(arrays, "sizes", result.sizes, settings->clusters, err));
    TRY(ARENA_NEW(&arena, result.labels, problem->x.rows, err));
    TRY(best_of_restarts(settings, problem, centres, &result, err));
    if (problem->previous_clusters && settings->init != INIT_GIVEN)
        TRY(keep_previous_numbers(settings, problem, centres, &result, err));
    warn_of_result(settings, &result, problem->warnings);
    double *weights;
    TRY(ARENA_NEW(&arena, weights, settings->clusters, err));
    for (size_t row = 0; row < problem->x.rows; row++)
        weights[result.labels[row]] += row_weight(problem, row);
    if (problem->weights)
        TRY(BUNDLE_COPY(arrays, "cluster.weights", weights, settings->clusters, err));
    ClusterMembership membership = {settings->clusters, result.labels, weights};
    return traits_find(problem, membership, arrays, err) &&
           bundle_put_number(arrays, "magnifier", settings->space.magnifier, err) &&
           bundle_put_number(arrays, "cost", result.cost, err) &&
           bundle_put_size(arrays, "iterations", result.iterations, err) &&
           bundle_put_size(arrays, "converged", result.converged, err);
}

/* After "auto" has chosen a number of clusters, that number is fitted again from the start. So the
 * model equals the one that a request for that number would give. */
static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    const double choose_k_fraction = 0.8; /* of the progress bar */
    g_auto(Arena) arena = {0};
    KMeansSettings settings;
    Problem step = *problem;
    TRY(kmeans_settings(&problem->shape, &arena, &settings, err));
    TRY(warn_of_dominant_column(problem, err));
    if (n_clusters_is_auto(problem->shape.params)) {
        size_t chosen;
        step.progress = progress_part(problem->progress, 0, choose_k_fraction);
        TRY(choose_k(&settings, &step, arrays, &chosen, err));
        settings.clusters = chosen;
        step.progress = progress_part(problem->progress, choose_k_fraction, 1);
    }
    return fit_clusters(&settings, &step, arrays, err);
}

/* A fitted model. `positions` is the stored array of centres, one row for each, and `centres` holds
 * the same values laid out for measuring distances. */
typedef struct {
    MetricSpace space;
    Centres centres;
    const double *positions;
    const uint64_t *sizes; /* the rows of each cluster */
    const double *weights; /* their weight, which the document gives as the size */
    double cost;
    size_t iterations, converged;
    Traits traits;
    KCandidates candidates;
} KMeans;

static bool load_weights(Estimator *estimator, KMeans *model, size_t clusters, Error *err)
{
    if (bundle_count(estimator->arrays, "cluster.weights") > 0)
        return BUNDLE_GET(estimator->arrays, "cluster.weights", model->weights, clusters, err);
    double *weights;
    TRY(ARENA_NEW(&estimator->arena, weights, clusters, err));
    for (size_t c = 0; c < clusters; c++)
        weights[c] = (double)model->sizes[c];
    model->weights = weights;
    return true;
}

static bool prepare(Estimator *estimator, Error *err)
{
    const Bundle *arrays = estimator->arrays;
    const Layout *layout = estimator->shape.layout;
    const KMeansParams *params = estimator->shape.params;
    size_t clusters = bundle_count(arrays, "sizes");
    KMeans *model;
    TRY(ARENA_NEW(&estimator->arena, model, 1, err));
    model->space = (MetricSpace){params->metric, layout->n_numbers, layout->width, 0};

    TRY(bundle_require(clusters >= 1 && clusters <= MAX_CLUSTERS, "sizes", err));
    TRY(BUNDLE_GET(arrays, "sizes", model->sizes, clusters, err));
    TRY(load_weights(estimator, model, clusters, err));
    TRY(BUNDLE_GET(arrays, "centers", model->positions, saturating_mul(clusters, layout->width),
                   err));
    TRY(bundle_number(arrays, "magnifier", &model->space.magnifier, err));
    TRY(bundle_require(model->space.magnifier > 0, "magnifier", err));
    TRY(bundle_number(arrays, "cost", &model->cost, err));
    TRY(bundle_size(arrays, "iterations", SIZE_MAX, &model->iterations, err));
    TRY(bundle_size(arrays, "converged", 1, &model->converged, err));
    TRY(traits_open(arrays, layout, &model->traits, err));
    TRY(candidates_open(arrays, &model->candidates, err));
    TRY(centres_init(&model->centres, &model->space, clusters, &estimator->arena, err));
    centres_set(&model->centres, model->positions);

    estimator->state = model;
    estimator->value_kind = VALUES_DISTANCES;
    estimator->outputs = clusters;
    estimator->row_cost = clusters * (2 * (layout->n_numbers + layout->n_categories) + 16);
    return true;
}

static double unscale(const Layout *layout, size_t column, double scaled)
{
    if (column >= layout->n_numbers)
        return scaled;
    Affine map = layout->scales[column];
    return map.factor == 0 ? layout->moments[column].mean : scaled / map.factor + map.shift;
}

static bool describe(const Estimator *estimator, Writer *out, Error *err)
{
    const KMeans *model = estimator->state;
    const Layout *layout = estimator->shape.layout;
    write_count(out, "n_clusters", model->centres.count);
    write_array(out, "centers");
    for (size_t c = 0; c < model->centres.count; c++) {
        const double *centre = model->positions + c * layout->width;
        write_array(out, NULL);
        for (size_t j = 0; j < layout->width; j++)
            write_number(out, NULL, unscale(layout, j, centre[j] / model->space.magnifier));
        write_end(out);
    }
    write_end(out);
    write_numbers(out, "sizes", model->weights, model->centres.count);
    write_number(out, "inertia", space_inertia(&model->space, model->cost));
    write_count(out, "iterations", model->iterations);
    write_bool(out, "converged", model->converged);
    candidates_describe(&model->candidates, &model->space, out);
    return profiles_describe(&model->traits, layout, model->weights, model->centres.count, out,
                             err);
}

static bool predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                    Error *err)
{
    const KMeans *model = estimator->state;
    const Centres *centres = &model->centres;

    /* A small model allocates nothing. */
    g_auto(Arena) arena = {0};
    double numbers[STACK_VALUES], values[STACK_VALUES], stack_costs[STACK_VALUES];
    double *costs = stack_costs;
    uint32_t columns[STACK_VALUES];
    Point point = {.row = {.numbers = numbers, .columns = columns, .values = values}};
    if (x->layout->n_numbers > STACK_VALUES || max_row_entries(x, rows) > STACK_VALUES)
        TRY(points_init(&point, 1, x, rows, &arena, err));
    if (centres->stride > STACK_VALUES)
        TRY(ARENA_NEW(&arena, costs, centres->stride, err));

    for (size_t i = 0; i < rows.count; i++) {
        point_load(&point, &model->space, x, rows.first + i);
        out.labels[i] = centres_nearest(centres, &point, costs);
        for (size_t c = 0; c < centres->count; c++)
            out.values[i * centres->count + c] = space_distance(&model->space, costs[c]);
    }
    return true;
}

/* The cost from each point to each centre: [N, clusters]. */
static OnnxValue onnx_costs(const KMeans *model, OnnxGraph *g, OnnxValue points)
{
    OnnxValue centres = ONNX_DOUBLES(g, model->positions, model->centres.count, model->space.width);
    OnnxValue gaps = ONNX(g, "Sub", onnx_unsqueeze(g, points, 1), centres);
    OnnxValue terms =
        model->space.metric == METRIC_MANHATTAN ? ONNX(g, "Abs", gaps) : ONNX(g, "Mul", gaps, gaps);
    return ONNX(g, "Flatten", onnx_reduce(g, "ReduceSum", terms, 2));
}

static OnnxValue onnx_distances(const KMeans *model, OnnxGraph *g, OnnxValue points)
{
    if (model->space.metric == METRIC_COSINE) {
        OnnxValue lengths = ONNX(g, "Sqrt", onnx_squared_norm(g, points));
        OnnxValue costs = onnx_costs(model, g, ONNX(g, "Div", points, lengths));
        return ONNX(g, "Where", ONNX(g, "Equal", lengths, onnx_number(g, 0)), onnx_number(g, 1),
                    ONNX(g, "Div", costs, onnx_number(g, 2)));
    }
    OnnxValue magnifier = onnx_number(g, model->space.magnifier);
    OnnxValue costs = onnx_costs(model, g, ONNX(g, "Mul", points, magnifier));
    return ONNX(g, "Div", model->space.metric == METRIC_EUCLIDEAN ? ONNX(g, "Sqrt", costs) : costs,
                magnifier);
}

static OnnxOutputs onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    OnnxValue distances =
        onnx_distances(estimator->state, g, onnx_pack_rows(g, x, x->layout->scales));
    return (OnnxOutputs){distances, ONNX_WITH(g, "ArgMin", "axis", 1, distances)};
}

static bool score(const Estimator *estimator, const Problem *problem, Writer *out,
                  double *silhouette, Error *err)
{
    const KMeans *model = estimator->state;
    TRY(silhouette_of(&model->centres, problem, silhouette, err));
    write_number(out, "inertia", space_inertia(&model->space, model->cost));
    write_number(out, "silhouette", *silhouette);
    return true;
}

static bool plot(const Estimator *estimator, const Problem *problem, Writer *out, Error *err)
{
    const KMeans *model = estimator->state;
    return plot_write(&model->centres, model->positions, model->sizes, problem, out, err);
}

const Algorithm kmeans_algorithm = {
    .name = "kmeans",
    .help = "Groups rows into clusters, each row with its nearest centre.",
    .tasks = {[TASK_CLUSTERING] = true},
    .input = INPUT_MATRIX,
    .scaling = SCALE_MIXED_TYPES,
    .params = PARAM_TABLE(KMeansParams, param_rows),
    .resolve_defaults = resolve_defaults,
    .keeps_words_sparse = keeps_words_sparse,
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = describe,
    .predict = predict,
    .onnx = onnx,
    .score = score,
    .headline = "silhouette",
    .plot = plot,
};
