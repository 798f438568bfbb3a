/* The runs execute in parallel, and any threads that are left over help with the runs' shards. */
#include "restarts.h"

#include "seeding.h"

#include "fitd/base/locked.h"
#include "fitd/base/pool.h"

#include <string.h>

typedef struct {
    const KMeansSettings *settings;
    const Problem *problem;
    FloatCopy float_copy;
    LloydStopping stopping;
    bool keeps_labels;

    pthread_mutex_t lock; /* guards the members below */
    size_t finished, best_run;
    double *centres;
    KMeansResult best;
} RestartJob;

size_t restarts_bytes(const KMeansSettings *settings, const Features *x)
{
    const size_t row_bytes = 40, centre_copies = 4, small_arrays = 1 << 18;
    size_t shards = count_shards(x, settings->clusters), width = settings->space.width;
    size_t centres = (settings->clusters + FLOAT_CENTRE_GROUP) * (width + 2) * sizeof(double);
    size_t point = settings->space.n_numbers * sizeof(double) +
                   max_row_entries(x, (Rows){0, x->rows}) * (sizeof(double) + sizeof(uint32_t)) +
                   256;
    size_t points = POINT_BATCH * point * count_shards(x, 1);
    size_t run =
        points + x->rows * row_bytes + (centre_copies + 2 * shards) * centres + small_arrays;
    size_t copy_bytes = settings->space.metric == METRIC_MANHATTAN ? 0 : float_copy_bytes(x);
    return copy_bytes + points + 3 * centres + MIN(settings->runs, parallel_lanes()) * run;
}

static bool seed_centres(const RestartJob *job, const Scan *scan, size_t run, Centres *centres,
                         Error *err)
{
    Rng rng = rng_stream(job->problem->seed, run);
    if (job->settings->init == INIT_KMEANS_PLUS_PLUS)
        return seed_kmeans_plus_plus(scan, &job->float_copy, &rng, centres, err);
    if (job->settings->init == INIT_RANDOM)
        return seed_at_random(scan, &rng, centres, err);
    centres_set(centres, job->settings->init_centres);
    return true;
}

/* Keeps the run if it is the best so far. A tie goes to the run with the lower number, whichever
 * ends first. Returns the number of runs that have ended. */
static size_t keep_if_best(RestartJob *job, size_t run, const Centres *centres, KMeansResult result)
{
    LOCK_SCOPE(&job->lock);
    KMeansResult *best = &job->best;
    if (job->finished == 0 || result.cost < best->cost ||
        (result.cost == best->cost && run < job->best_run)) {
        result.sizes = memcpy(best->sizes, result.sizes, centres->count * sizeof *best->sizes);
        if (best->labels)
            result.labels =
                memcpy(best->labels, result.labels, job->problem->x.rows * sizeof *best->labels);
        *best = result;
        job->best_run = run;
        centres_get(centres, job->centres);
    }
    return ++job->finished;
}

static bool run_once(void *context, size_t run, size_t lane G_GNUC_UNUSED, Error *err)
{
    RestartJob *job = context;
    const KMeansSettings *settings = job->settings;
    const Problem *problem = job->problem;
    /* Runs overlap, so only the first reports its iterations. */
    Progress progress = progress_part(problem->progress, 0, run ? 0 : 1 / (double)settings->runs);

    g_auto(Arena) arena = {0};
    Scan scan;
    Centres centres;
    KMeansResult result = {0};
    TRY(scan_init(&scan, &settings->space, problem, settings->clusters, progress, &arena, err));
    scan.by_row = job->float_copy.by_row;
    TRY(centres_init(&centres, &settings->space, settings->clusters, &arena, err));
    TRY(ARENA_NEW(&arena, result.sizes, settings->clusters, err));
    TRY(!job->keeps_labels || ARENA_NEW(&arena, result.labels, problem->x.rows, err));
    TRY(seed_centres(job, &scan, run, &centres, err));
    TRY(lloyd_run(&scan, &job->float_copy, job->stopping, &centres, &result, err));
    size_t finished = keep_if_best(job, run, &centres, result);
    return progress_step(problem->progress, finished, settings->runs, err);
}

bool best_of_restarts(const KMeansSettings *settings, const Problem *problem, double *centres,
                      KMeansResult *out, Error *err)
{
    g_auto(Arena) arena = {0};
    RestartJob job = {.settings = settings, .problem = problem, .lock = PTHREAD_MUTEX_INITIALIZER};
    job.centres = centres;
    job.best.sizes = out->sizes;
    job.best.labels = out->labels;
    job.keeps_labels = out->labels != NULL;

    Scan scan;
    double variance;
    TRY(scan_init(&scan, &settings->space, problem, 1, problem->progress, &arena, err));
    TRY(float_copy_init(&job.float_copy, &scan, &variance, &arena, err));
    job.stopping = (LloydStopping){settings->max_iterations, settings->tolerance * variance};
    TRY(parallel_for(settings->runs, run_once, &job, err));
    *out = job.best;
    return true;
}
