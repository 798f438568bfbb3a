/* Runs go in parallel, and threads that are left over help with their shards. */
#include "restarts.h"

#include "seeding.h"

#include "fitd/base/locked.h"
#include "fitd/base/pool.h"

#include <string.h>

typedef struct {
    const Settings *settings;
    const Problem *problem;
    FloatCopy floats;
    Stopping stopping;
    bool keeps_labels;

    pthread_mutex_t lock; /* over the rest */
    size_t finished, best_run;
    double *centres;
    Outcome best;
} Restarts;

size_t restarts_bytes(const Settings *settings, const Features *x)
{
    const size_t row_bytes = 40, centre_copies = 4, small_arrays = 1 << 18;
    size_t shards = count_shards(x, settings->clusters), width = settings->space.width;
    size_t centres = (settings->clusters + ROUGH_GROUP) * (width + 2) * sizeof(double);
    size_t point = settings->space.n_numbers * sizeof(double) +
                   most_entries(x, (Rows){0, x->rows}) * (sizeof(double) + sizeof(uint32_t)) + 256;
    size_t points = POINT_BATCH * point * count_shards(x, 1);
    size_t run =
        points + x->rows * row_bytes + (centre_copies + 2 * shards) * centres + small_arrays;
    size_t floats = settings->space.metric == METRIC_MANHATTAN ? 0 : float_copy_bytes(x);
    return floats + points + 3 * centres + MIN(settings->runs, parallel_lanes()) * run;
}

static bool start_run(const Restarts *restarts, const Scan *scan, size_t run, Centres *centres,
                      Error *err)
{
    Rng rng = rng_stream(restarts->problem->seed, run);
    if (restarts->settings->start == START_GREEDY)
        return seed_greedily(scan, &restarts->floats, &rng, centres, err);
    if (restarts->settings->start == START_RANDOM)
        return seed_at_random(scan, &rng, centres, err);
    centres_set(centres, restarts->settings->given);
    return true;
}

/* Of equally good runs the first is kept, whichever ends first. Returns how many have ended. */
static size_t keep_if_best(Restarts *restarts, size_t run, const Centres *centres, Outcome outcome)
{
    LOCK_SCOPE(&restarts->lock);
    Outcome *best = &restarts->best;
    if (restarts->finished == 0 || outcome.cost < best->cost ||
        (outcome.cost == best->cost && run < restarts->best_run)) {
        outcome.sizes = memcpy(best->sizes, outcome.sizes, centres->count * sizeof *best->sizes);
        if (best->labels)
            outcome.labels = memcpy(best->labels, outcome.labels,
                                    restarts->problem->x.rows * sizeof *best->labels);
        *best = outcome;
        restarts->best_run = run;
        centres_get(centres, restarts->centres);
    }
    return ++restarts->finished;
}

static bool run_once(void *context, size_t run, size_t lane G_GNUC_UNUSED, Error *err)
{
    Restarts *restarts = context;
    const Settings *settings = restarts->settings;
    const Problem *problem = restarts->problem;
    /* Runs overlap, so only the first reports its iterations. */
    Progress progress = progress_part(problem->progress, 0, run ? 0 : 1 / (double)settings->runs);

    g_auto(Arena) arena = {0};
    Scan scan;
    Centres centres;
    Outcome outcome = {0};
    TRY(scan_init(&scan, &settings->space, &problem->x, settings->clusters, progress, &arena, err));
    TRY(centres_init(&centres, &settings->space, settings->clusters, &arena, err));
    TRY(ARENA_NEW(&arena, outcome.sizes, settings->clusters, err));
    TRY(!restarts->keeps_labels || ARENA_NEW(&arena, outcome.labels, problem->x.rows, err));
    TRY(start_run(restarts, &scan, run, &centres, err));
    TRY(lloyd_run(&scan, &restarts->floats, restarts->stopping, &centres, &outcome, err));
    size_t finished = keep_if_best(restarts, run, &centres, outcome);
    return progress_step(problem->progress, finished, settings->runs, err);
}

bool best_of_restarts(const Settings *settings, const Problem *problem, double *centres,
                      Outcome *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Restarts restarts = {
        .settings = settings, .problem = problem, .lock = PTHREAD_MUTEX_INITIALIZER};
    restarts.centres = centres;
    restarts.best.sizes = out->sizes;
    restarts.best.labels = out->labels;
    restarts.keeps_labels = out->labels != NULL;

    Scan scan;
    double variance;
    TRY(scan_init(&scan, &settings->space, &problem->x, 1, problem->progress, &arena, err));
    TRY(float_copy_init(&restarts.floats, &scan, &variance, &arena, err));
    restarts.stopping = (Stopping){settings->max_iterations, settings->tolerance * variance};
    TRY(parallel_for(settings->runs, run_once, &restarts, err));
    *out = restarts.best;
    return true;
}
