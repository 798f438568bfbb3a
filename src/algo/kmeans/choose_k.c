#include "choose_k.h"

#include "silhouette.h"

#include "fitd/algo/softmax.h"

enum {
    MIN_CLUSTERS = 2,
    MAX_SEARCH_ROWS = 10000, /* a larger table is sampled down to this many */
    NO_SILHOUETTE = -2,
};

/* The random stream that draws that sample. The restarts use the streams from 0 up. */
#define SAMPLE_STREAM (UINT64_MAX - 1)

/* A silhouette this low or lower shows "no substantial structure" (Kaufman and Rousseeuw, 1990). */
static const double WEAK_SILHOUETTE = 0.25;

/* Finds the largest k that the data allows. A silhouette needs some cluster to have two rows, so k
 * is less than the number of rows. */
static bool find_max_k(const KMeansSettings *settings, const Features *x, size_t *out, Error *err)
{
    size_t distinct;
    TRY(count_distinct(&settings->space, x, settings->clusters, &distinct, err));
    *out = MIN(distinct, x->rows - 1);
    if (*out < MIN_CLUSTERS)
        return fail(err, ERR_INVALID, "n_clusters",
                    "n_clusters \"auto\" needs 3 rows and 2 distinct %ss, but the data has %zu and "
                    "%zu; add rows, or give n_clusters a number",
                    space_point_noun(&settings->space), x->rows, distinct);
    return true;
}

static size_t sample_bytes(const Features *x)
{
    size_t max_entries = max_row_entries(x, (Rows){0, x->rows});
    size_t entries = MIN(MAX_SEARCH_ROWS * max_entries, count_entries(x));
    return MAX_SEARCH_ROWS * (x->layout->n_numbers + 3) * sizeof(double) +
           entries * (sizeof(double) + sizeof(uint32_t));
}

bool choose_k_plan(const KMeansSettings *settings, const Features *x, size_t *bytes, Error *err)
{
    size_t max_k;
    TRY(find_max_k(settings, x, &max_k, err));
    *bytes = silhouette_bytes(x, max_k, max_k * (max_k + 1) / 2) +
             (x->rows > MAX_SEARCH_ROWS ? sample_bytes(x) : 0);
    return true;
}

typedef struct {
    KMeansSettings settings;
    const Problem *problem;
    Problem training; /* the rows that candidates are fitted on */
    SilhouetteSample silhouette_sample;
    Arena *arena;
} KSearch;

/* Samples a large table, unless the sample has fewer distinct rows than the largest k needs. */
static bool pick_training_rows(KSearch *search, size_t max_k, Error *err)
{
    const Features *x = &search->problem->x;
    search->training = *search->problem;
    if (x->rows <= MAX_SEARCH_ROWS)
        return true;
    Sample rows;
    Features sample;
    size_t distinct;
    Rng rng = rng_stream(search->problem->seed, SAMPLE_STREAM);
    TRY(sample_at_random(x->rows, MAX_SEARCH_ROWS, rng, search->arena, &rows, err));
    TRY(sample_features(x, rows, search->arena, &sample, err));
    TRY(count_distinct(&search->settings.space, &sample, max_k, &distinct, err));
    if (distinct < max_k)
        return true;
    const double *weights = search->problem->weights;
    search->training.x = sample;
    return !weights || (search->training.weights = arena_gather(
                            search->arena, weights, sizeof *weights, rows.rows, rows.count, err));
}

typedef struct {
    Scan scan;
    const Centres *centres;
    double totals[MAX_SHARDS];
} TotalCostJob;

static void cost_block(void *context, Rows block, Shard *shard)
{
    TotalCostJob *job = context;
    double total = 0;
    BlockRowList list;
    list_all_rows(&list, block);
    for (size_t i = 0; i < list.count; i++) {
        const Point *point = scan_next(&job->scan, shard, &list, i);
        total += weight_or_one(job->scan.weights, list.rows[i]) *
                 shard->costs[centres_nearest(job->centres, point, shard->costs)];
    }
    job->totals[shard->index] += total;
}

static bool cost_of_all_rows(const Centres *centres, const Problem *problem, double *out,
                             Error *err)
{
    g_auto(Arena) arena = {0};
    TotalCostJob job = {.centres = centres};
    TRY(scan_init(&job.scan, centres->space, problem, centres->count, problem->progress, &arena,
                  err));
    TRY(scan_run(&job.scan, cost_block, &job, err));
    *out = 0;
    for (size_t s = 0; s < job.scan.n_shards; s++)
        *out += job.totals[s];
    return true;
}

/* Fits one candidate, and adds its clusters to those that are to be scored. */
static bool try_candidate(KSearch *search, size_t clusters, Progress progress, double *cost,
                          Error *err)
{
    g_auto(Arena) arena = {0};
    KMeansSettings *settings = &search->settings;
    Problem trial = search->training;
    trial.progress = progress;
    settings->clusters = clusters;

    KMeansResult result = {0};
    Centres centres;
    double *positions;
    TRY(ARENA_NEW(&arena, positions, saturating_mul(clusters, settings->space.width), err));
    TRY(ARENA_NEW(&arena, result.sizes, clusters, err));
    TRY(best_of_restarts(settings, &trial, positions, &result, err));
    TRY(centres_init(&centres, &settings->space, clusters, &arena, err));
    centres_set(&centres, positions);
    return cost_of_all_rows(&centres, search->problem, cost, err) &&
           silhouette_add(&search->silhouette_sample, &centres, search->arena, err);
}

static void warn_of_choice(size_t clusters, double silhouette, size_t limit, Warnings *warnings)
{
    if (silhouette == NO_SILHOUETTE)
        warn(warnings, "weak_clusters",
             "nearly all rows fall in one cluster however many are tried, so the fewest were "
             "kept; look for outliers, or give n_clusters a number");
    else if (silhouette <= WEAK_SILHOUETTE)
        warn(warnings, "weak_clusters",
             "the best silhouette is only %.2f, so the rows form no clear groups and %zu clusters "
             "is a weak choice; try other features, or give n_clusters a number",
             silhouette, clusters);
    else if (clusters == limit)
        warn(warnings, "max_clusters_reached",
             "the best number of clusters, %zu, is the most that was tried; raise max_clusters to "
             "try more",
             clusters);
}

bool choose_k(const KMeansSettings *settings, const Problem *problem, Bundle *arrays,
              size_t *clusters, Error *err)
{
    g_auto(Arena) arena = {0};
    KSearch search = {*settings, problem, .arena = &arena};
    size_t max_k;
    TRY(find_max_k(settings, &problem->x, &max_k, err));
    TRY(pick_training_rows(&search, max_k, err));

    size_t count = max_k - MIN_CLUSTERS + 1;
    uint64_t *tried;
    double *costs, *silhouettes;
    TRY(BUNDLE_ADD(arrays, "candidate.clusters", tried, count, err));
    TRY(BUNDLE_ADD(arrays, "candidate.costs", costs, count, err));
    TRY(BUNDLE_ADD(arrays, "candidate.silhouettes", silhouettes, count, err));
    TRY(silhouette_sample_init(&search.silhouette_sample, &settings->space, problem, count, &arena,
                               err));
    for (size_t i = 0; i < count; i++) {
        Progress part = progress_part(problem->progress, (double)i / (double)count,
                                      (double)(i + 1) / (double)count);
        tried[i] = MIN_CLUSTERS + i;
        TRY(try_candidate(&search, tried[i], part, &costs[i], err));
    }

    TRY(silhouette_scores(&search.silhouette_sample, silhouettes, err));
    for (size_t i = 0; i < count; i++)
        silhouettes[i] = isnan(silhouettes[i]) ? NO_SILHOUETTE : silhouettes[i];
    size_t best = index_of_largest(silhouettes, count);
    warn_of_choice(tried[best], silhouettes[best], settings->clusters, problem->warnings);
    *clusters = tried[best];
    return true;
}

bool candidates_open(const Bundle *arrays, KCandidates *out, Error *err)
{
    size_t count = bundle_count(arrays, "candidate.clusters");
    *out = (KCandidates){.count = count};
    return count == 0 ||
           (BUNDLE_GET(arrays, "candidate.clusters", out->clusters, count, err) &&
            BUNDLE_GET(arrays, "candidate.costs", out->costs, count, err) &&
            BUNDLE_GET(arrays, "candidate.silhouettes", out->silhouettes, count, err));
}

void candidates_describe(const KCandidates *candidates, const MetricSpace *space, Writer *out)
{
    if (candidates->count == 0)
        return;
    write_array(out, "candidates");
    for (size_t i = 0; i < candidates->count; i++) {
        double silhouette = candidates->silhouettes[i];
        write_object(out, NULL);
        write_count(out, "k", candidates->clusters[i]);
        write_number(out, "inertia", space_inertia(space, candidates->costs[i]));
        write_number(out, "silhouette", silhouette == NO_SILHOUETTE ? NAN : silhouette);
        write_end(out);
    }
    write_end(out);
}
