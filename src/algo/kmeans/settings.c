#include "settings.h"

#include "point.h"

/* Reads one centre of `init`. A centre written as an object must give every number, and the levels
 * and words that it leaves out are 0. */
static bool read_centre(const ParamTree *tree, const Layout *layout, const MetricSpace *space,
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
    if (space->metric == METRIC_COSINE && !normalise_vector(centre, layout->width))
        return fail(err, ERR_INVALID, "init",
                    "a centre in init is at the origin, where it has no direction for the cosine "
                    "metric; move it");
    return true;
}

static bool read_centres(const KMeansParams *params, const Layout *layout, KMeansSettings *settings,
                         Arena *arena, Error *err)
{
    size_t count = tree_count(params->init);
    if (!tree_is_list(params->init) || count == 0 || count > MAX_CLUSTERS)
        return fail(err, ERR_INVALID, "init",
                    "init must be \"k-means++\", \"random\" or a list of 1 to %d centres",
                    MAX_CLUSTERS);
    if (n_clusters_is_auto(params))
        return fail(
            err, ERR_INVALID, "n_clusters",
            "n_clusters is \"auto\" but the centres in init fix it at %zu; leave one of them out",
            count);
    if (count != settings->clusters)
        return fail(err, ERR_INVALID, "init",
                    "n_clusters is %zu but init lists %zu; make them agree or leave n_clusters out",
                    settings->clusters, count);

    double *centre;
    TRY(ARENA_NEW(arena, centre, saturating_mul(count, layout->width), err));
    settings->init_centres = centre;
    settings->init = INIT_GIVEN;
    for (const ParamTree *tree = tree_first(params->init); tree; tree = tree_next(tree)) {
        TRY(read_centre(tree, layout, &settings->space, centre, err));
        centre += layout->width;
    }
    return true;
}

bool kmeans_settings(const ProblemShape *shape, Arena *arena, KMeansSettings *out, Error *err)
{
    const KMeansParams *params = shape->params;
    const char *word = tree_word(params->init);
    double clusters =
        n_clusters_is_auto(params) ? (double)params->max_clusters : params->n_clusters.number;
    if (clusters != floor(clusters))
        return fail(err, ERR_INVALID, "n_clusters",
                    "n_clusters must be a whole number or \"auto\", not %.15g", clusters);
    KMeansSettings settings = {
        .space = space_for(shape->layout, params->metric),
        .clusters = (size_t)clusters,
        .runs = params->n_init,
        .max_iterations = params->max_iter,
        .tolerance = params->tol,
        .init = g_strcmp0(word, "random") == 0 ? INIT_RANDOM : INIT_KMEANS_PLUS_PLUS,
    };
    TRY(word || read_centres(params, shape->layout, &settings, arena, err));
    *out = settings;
    return true;
}
