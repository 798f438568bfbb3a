/* k-means, with k-medians for Manhattan distance and spherical k-means for cosine distance.
 *
 * It stores "centers", a row each in scaled units times "magnifier"; "sizes"; "cost", the inertia
 * in those same units; "iterations" and "converged". */
#include "restarts.h"
#include "silhouette.h"

#include <string.h>

enum { MAX_CLUSTERS = 10000, STACK_VALUES = 256 };

typedef struct {
    int64_t n_clusters;
    Metric metric;
    const ParamTree *init;
    int64_t n_init;
    int64_t max_iter;
    double tol;
} KMeansParams;

static const Param param_rows[] = {
    PARAM_INT(KMeansParams, n_clusters, .initial = "8", .min = 1, .max = MAX_CLUSTERS,
              .help = "How many clusters to find. Centres given in init imply it."),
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

static void settle(void *values, const ParamTree *given)
{
    KMeansParams *params = values;
    if (!tree_is_list(params->init))
        return;
    params->n_init = 1;
    if (!tree_has(given, "n_clusters"))
        params->n_clusters = (int64_t)tree_count(params->init);
}

static bool keeps_words_sparse(const void *params)
{
    return ((const KMeansParams *)params)->metric == METRIC_COSINE;
}

/* Levels and words that an object leaves out are 0, but it must give every number. */
static bool read_centre(const ParamTree *tree, const Layout *layout, const Space *space,
                        double *centre, Error *err)
{
    for (size_t j = 0; j < layout->n_numbers; j++)
        centre[j] = NAN;
    TRY(tree_numbers(tree, layout->names, "init", centre, err));
    for (size_t j = 0; j < layout->width; j++) {
        if (isnan(centre[j]))
            return fail(err, ERR_INVALID, "init", "a centre in init has no \"%s\"; give it a value",
                        layout->names.items[j]);
        if (j < layout->n_numbers)
            centre[j] = (centre[j] - layout->scales[j].shift) * layout->scales[j].factor;
        centre[j] *= space->magnifier;
        if (!(fabs(centre[j]) < 0x1p1000))
            return fail(err, ERR_INVALID, "init",
                        "a centre in init has a \"%s\" too far from the data; move it nearer",
                        layout->names.items[j]);
    }
    if (space->metric == METRIC_COSINE && !make_unit(centre, layout->width))
        return fail(err, ERR_INVALID, "init",
                    "a centre in init is at the origin, where it has no direction for the cosine "
                    "metric; move it");
    return true;
}

static bool read_centres(const KMeansParams *params, const Layout *layout, Search *search,
                         Arena *arena, Error *err)
{
    size_t count = tree_count(params->init);
    if (!tree_is_list(params->init) || count == 0 || count > MAX_CLUSTERS)
        return fail(err, ERR_INVALID, "init",
                    "init must be \"k-means++\", \"random\" or a list of 1 to %d centres",
                    MAX_CLUSTERS);
    if (count != search->clusters)
        return fail(err, ERR_INVALID, "init",
                    "n_clusters is %zu but init lists %zu; make them agree or leave n_clusters out",
                    search->clusters, count);

    double *centre;
    TRY(ARENA_NEW(arena, centre, size_times(count, layout->width), err));
    search->given = centre;
    search->start = START_GIVEN;
    for (const ParamTree *tree = tree_first(params->init); tree; tree = tree_next(tree)) {
        TRY(read_centre(tree, layout, &search->space, centre, err));
        centre += layout->width;
    }
    return true;
}

static bool read_search(const Shape *shape, Search *search, Arena *arena, Error *err)
{
    const KMeansParams *params = shape->params;
    const char *word = tree_word(params->init);
    *search = (Search){
        .space = space_for(shape->layout, params->metric),
        .clusters = params->n_clusters,
        .runs = params->n_init,
        .max_iterations = params->max_iter,
        .tolerance = params->tol,
        .start = g_strcmp0(word, "random") == 0 ? START_RANDOM : START_GREEDY,
    };
    return word || read_centres(params, shape->layout, search, arena, err);
}

/* Stops as soon as it has seen enough, which is usually at once. */
static bool require_distinct_rows(const Search *search, const Features *x, Arena *arena, Error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    Point point;
    uint64_t *hashes;
    TRY(points_init(&point, 1, x, (Rows){0, x->rows}, arena, err));
    TRY(ARENA_NEW(arena, hashes, search->clusters, err));

    size_t distinct = 0;
    for (size_t row = 0; row < x->rows && distinct < search->clusters; row++) {
        point_load(&point, &search->space, x, row);
        hashes[distinct] = point_hash(&point);
        if (!point.blank && !g_hash_table_contains(seen, &hashes[distinct]))
            g_hash_table_add(seen, &hashes[distinct++]);
    }
    if (distinct == 0)
        return fail(err, ERR_INVALID, "metric",
                    "every row is at the origin, where it has no direction; use another metric");
    if (distinct < search->clusters)
        return fail(err, ERR_INVALID, "n_clusters",
                    "the data has %zu distinct %s%s, too few for %zu clusters; ask for no more "
                    "than %zu",
                    distinct, search->space.metric == METRIC_COSINE ? "direction" : "row",
                    distinct == 1 ? "" : "s", search->clusters, distinct);
    return true;
}

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    g_auto(Arena) arena = {0};
    Search search;
    TRY(read_search(&problem->shape, &search, &arena, err));
    TRY(require_distinct_rows(&search, &problem->x, &arena, err));
    *bytes = search_bytes(&search, &problem->x) + silhouette_bytes(&problem->x, search.clusters);
    return true;
}

static void warn_of_outcome(const Search *search, const Outcome *outcome, Warnings *warnings)
{
    if (!outcome->converged)
        warn(warnings, "not_converged",
             "the centres were still moving when max_iter (%zu) was reached; raise max_iter or tol",
             outcome->iterations);
    size_t empty = 0;
    for (size_t c = 0; c < search->clusters; c++)
        empty += outcome->sizes[c] == 0;
    if (empty > 0)
        warn(
            warnings, "empty_clusters",
            "no row is nearest to %zu of the %zu centres; ask for fewer clusters or raise max_iter",
            empty, search->clusters);
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    Search search;
    Outcome outcome;
    double *centres;
    TRY(read_search(&problem->shape, &search, &arena, err));
    TRY(BUNDLE_ADD(arrays, "centers", centres, size_times(search.clusters, search.space.width),
                   err));
    TRY(BUNDLE_ADD(arrays, "sizes", outcome.sizes, search.clusters, err));
    TRY(search_run(&search, problem, centres, &outcome, err));
    warn_of_outcome(&search, &outcome, problem->warnings);
    return bundle_put_number(arrays, "magnifier", search.space.magnifier, err) &&
           bundle_put_number(arrays, "cost", outcome.cost, err) &&
           bundle_put_size(arrays, "iterations", outcome.iterations, err) &&
           bundle_put_size(arrays, "converged", outcome.converged, err);
}

typedef struct {
    Space space;
    Centres centres;
    const double *positions;
    const uint64_t *sizes;
    double cost;
    size_t iterations, converged;
} KMeans;

static bool prepare(Estimator *estimator, Error *err)
{
    const Bundle *arrays = estimator->arrays;
    const Layout *layout = estimator->shape.layout;
    const KMeansParams *params = estimator->shape.params;
    size_t clusters = bundle_count(arrays, "sizes");
    KMeans *model;
    TRY(ARENA_NEW(&estimator->arena, model, 1, err));
    model->space = (Space){params->metric, layout->n_numbers, layout->width, 0};

    TRY(bundle_require(clusters >= 1 && clusters <= MAX_CLUSTERS, "sizes", err));
    TRY(BUNDLE_GET(arrays, "sizes", model->sizes, clusters, err));
    TRY(BUNDLE_GET(arrays, "centers", model->positions, size_times(clusters, layout->width), err));
    TRY(bundle_number(arrays, "magnifier", &model->space.magnifier, err));
    TRY(bundle_require(model->space.magnifier > 0, "magnifier", err));
    TRY(bundle_number(arrays, "cost", &model->cost, err));
    TRY(bundle_size(arrays, "iterations", SIZE_MAX, &model->iterations, err));
    TRY(bundle_size(arrays, "converged", 1, &model->converged, err));
    TRY(centres_init(&model->centres, &model->space, clusters, &estimator->arena, err));
    centres_set(&model->centres, model->positions);

    estimator->state = model;
    estimator->value_kind = VALUES_DISTANCES;
    estimator->outputs = clusters;
    estimator->row_cost = clusters * (2 * (layout->n_numbers + layout->n_categories) + 16);
    return true;
}

static double in_own_units(const Layout *layout, size_t column, double scaled)
{
    if (column >= layout->n_numbers)
        return scaled;
    Affine map = layout->scales[column];
    return map.factor == 0 ? layout->moments[column].mean : scaled / map.factor + map.shift;
}

static bool describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const KMeans *model = estimator->state;
    const Layout *layout = estimator->shape.layout;
    write_array(out, "centers");
    for (size_t c = 0; c < model->centres.count; c++) {
        const double *centre = model->positions + c * layout->width;
        write_array(out, NULL);
        for (size_t j = 0; j < layout->width; j++)
            write_number(out, NULL, in_own_units(layout, j, centre[j] / model->space.magnifier));
        write_end(out);
    }
    write_end(out);
    write_array(out, "sizes");
    for (size_t c = 0; c < model->centres.count; c++)
        write_count(out, NULL, model->sizes[c]);
    write_end(out);
    write_number(out, "inertia", space_inertia(&model->space, model->cost));
    write_count(out, "iterations", model->iterations);
    write_bool(out, "converged", model->converged);
    return true;
}

static bool predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                    Error *err)
{
    const KMeans *model = estimator->state;
    const Centres *centres = &model->centres;

    /* A small model allocates nothing. */
    g_auto(Arena) arena = {0};
    double numbers[STACK_VALUES], values[STACK_VALUES], few_costs[STACK_VALUES], *costs = few_costs;
    uint32_t columns[STACK_VALUES];
    Point point = {.row = {.numbers = numbers, .columns = columns, .values = values}};
    if (x->layout->n_numbers > STACK_VALUES || most_entries(x, rows) > STACK_VALUES)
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

static bool score(const Estimator *estimator, const Problem *problem, Writer *out, Error *err)
{
    const KMeans *model = estimator->state;
    double silhouette;
    TRY(silhouette_of(&model->centres, problem, &silhouette, err));
    write_number(out, "inertia", space_inertia(&model->space, model->cost));
    write_number(out, "silhouette", silhouette);
    return true;
}

const Algorithm kmeans_algorithm = {
    .name = "kmeans",
    .help = "Groups rows into clusters, each row with its nearest centre.",
    .tasks = {[TASK_CLUSTERING] = true},
    .input = INPUT_MATRIX,
    .scaling = SCALE_MIXED_TYPES,
    .params = PARAM_TABLE(KMeansParams, param_rows),
    .settle = settle,
    .keeps_words_sparse = keeps_words_sparse,
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = describe,
    .predict = predict,
    .score = score,
};
