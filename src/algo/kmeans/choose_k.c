#include "choose_k.h"

#include "silhouette.h"

#include "fitd/algo/odds.h"

enum {
    MIN_CLUSTERS = 2,
    CHOICE_ROWS = 10000, /* candidates for a larger table are fitted on a sample of this many */
    NO_SILHOUETTE = -2,
};

/* The seed's stream for that sample. The restarts take theirs from 0 up. */
#define CHOICE_STREAM (UINT64_MAX - 1)

/* At or below it there is "no substantial structure" (Kaufman and Rousseeuw, 1990). */
static const double WEAK_SILHOUETTE = 0.25;

/* A silhouette needs some cluster to have two rows. */
static bool find_most_clusters(const Settings *settings, const Features *x, size_t *out, Error *err)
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
    size_t longest = most_entries(x, (Rows){0, x->rows});
    size_t entries = MIN(CHOICE_ROWS * longest, count_entries(x));
    return CHOICE_ROWS * (x->layout->n_numbers + 2) * sizeof(double) +
           entries * (sizeof(double) + sizeof(uint32_t));
}

bool choose_k_plan(const Settings *settings, const Features *x, size_t *bytes, Error *err)
{
    size_t most;
    TRY(find_most_clusters(settings, x, &most, err));
    *bytes = silhouette_bytes(x, most, most * (most + 1) / 2) +
             (x->rows > CHOICE_ROWS ? sample_bytes(x) : 0);
    return true;
}

typedef struct {
    Settings settings;
    const Problem *problem;
    Features fitted; /* the rows that candidates are fitted on */
    SilhouetteSample scoring;
    Arena *arena;
} Choice;

/* A sample will not do if it lacks the distinct rows that the largest candidate needs. */
static bool pick_fitted_rows(Choice *choice, size_t most, Error *err)
{
    const Features *x = &choice->problem->x;
    choice->fitted = *x;
    if (x->rows <= CHOICE_ROWS)
        return true;
    Sample rows;
    Features sample;
    size_t distinct;
    Rng rng = rng_stream(choice->problem->seed, CHOICE_STREAM);
    TRY(sample_at_random(x->rows, CHOICE_ROWS, rng, choice->arena, &rows, err));
    TRY(sample_features(x, rows, choice->arena, &sample, err));
    TRY(count_distinct(&choice->settings.space, &sample, most, &distinct, err));
    if (distinct == most)
        choice->fitted = sample;
    return true;
}

typedef struct {
    Scan scan;
    const Centres *centres;
    double totals[MAX_SHARDS];
} Costing;

static void cost_block(void *context, Rows block, Shard *shard)
{
    Costing *costing = context;
    double total = 0;
    RowList list;
    list_block(&list, block);
    for (size_t i = 0; i < list.count; i++) {
        const Point *point = scan_next(&costing->scan, shard, &list, i);
        total += shard->costs[centres_nearest(costing->centres, point, shard->costs)];
    }
    costing->totals[shard->index] += total;
}

static bool cost_of_all_rows(const Centres *centres, const Problem *problem, double *out,
                             Error *err)
{
    g_auto(Arena) arena = {0};
    Costing costing = {.centres = centres};
    TRY(scan_init(&costing.scan, centres->space, &problem->x, centres->count, problem->progress,
                  &arena, err));
    TRY(scan_run(&costing.scan, cost_block, &costing, err));
    *out = 0;
    for (size_t s = 0; s < costing.scan.n_shards; s++)
        *out += costing.totals[s];
    return true;
}

/* Fits one candidate, and adds its clusters to those that are to be scored. */
static bool try_candidate(Choice *choice, size_t clusters, Progress progress, double *cost,
                          Error *err)
{
    g_auto(Arena) arena = {0};
    Settings *settings = &choice->settings;
    Problem trial = *choice->problem;
    trial.x = choice->fitted;
    trial.progress = progress;
    settings->clusters = clusters;

    Outcome outcome = {0};
    Centres centres;
    double *positions;
    TRY(ARENA_NEW(&arena, positions, size_times(clusters, settings->space.width), err));
    TRY(ARENA_NEW(&arena, outcome.sizes, clusters, err));
    TRY(best_of_restarts(settings, &trial, positions, &outcome, err));
    TRY(centres_init(&centres, &settings->space, clusters, &arena, err));
    centres_set(&centres, positions);
    return cost_of_all_rows(&centres, choice->problem, cost, err) &&
           silhouette_add(&choice->scoring, &centres, choice->arena, err);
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

bool choose_k(const Settings *settings, const Problem *problem, Bundle *arrays, size_t *clusters,
              Error *err)
{
    g_auto(Arena) arena = {0};
    Choice choice = {*settings, problem, .arena = &arena};
    size_t most;
    TRY(find_most_clusters(settings, &problem->x, &most, err));
    TRY(pick_fitted_rows(&choice, most, err));

    size_t count = most - MIN_CLUSTERS + 1;
    uint64_t *tried;
    double *costs, *silhouettes;
    TRY(BUNDLE_ADD(arrays, "candidate.clusters", tried, count, err));
    TRY(BUNDLE_ADD(arrays, "candidate.costs", costs, count, err));
    TRY(BUNDLE_ADD(arrays, "candidate.silhouettes", silhouettes, count, err));
    TRY(silhouette_sample_init(&choice.scoring, &settings->space, problem, count, &arena, err));
    for (size_t i = 0; i < count; i++) {
        Progress part = progress_part(problem->progress, (double)i / (double)count,
                                      (double)(i + 1) / (double)count);
        tried[i] = MIN_CLUSTERS + i;
        TRY(try_candidate(&choice, tried[i], part, &costs[i], err));
    }

    TRY(silhouette_scores(&choice.scoring, silhouettes, err));
    for (size_t i = 0; i < count; i++)
        silhouettes[i] = isnan(silhouettes[i]) ? NO_SILHOUETTE : silhouettes[i];
    size_t best = index_of_largest(silhouettes, count);
    warn_of_choice(tried[best], silhouettes[best], settings->clusters, problem->warnings);
    *clusters = tried[best];
    return true;
}

bool candidates_open(const Bundle *arrays, Candidates *out, Error *err)
{
    size_t count = bundle_count(arrays, "candidate.clusters");
    *out = (Candidates){.count = count};
    return count == 0 ||
           (BUNDLE_GET(arrays, "candidate.clusters", out->clusters, count, err) &&
            BUNDLE_GET(arrays, "candidate.costs", out->costs, count, err) &&
            BUNDLE_GET(arrays, "candidate.silhouettes", out->silhouettes, count, err));
}

void candidates_describe(const Candidates *candidates, const MetricSpace *space, Writer *out)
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
