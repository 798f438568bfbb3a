/* Greedy k-means++ (Arthur and Vassilvitskii, 2007). For each centre after the first, it draws 2 +
 * ln k trial rows with
 *
 *     P(x) = D(x) / sum of D,   where D(x) is the cost from x to its nearest centre so far,
 *
 * and keeps the trial that lowers the sum of D most. That decrease is the trial's gain. With row
 * weights, D(x) is multiplied by the weight of x wherever it is summed. */
#include "seeding.h"

#include "fitd/math/sort.h"

#include <string.h>

enum { MAX_TRIALS = FLOAT_CENTRE_GROUP };

/* A single-precision cost is accurate enough to sample by once it is this many times its error
 * bound. */
static const float MIN_COST_TO_ERROR = 4;

typedef struct {
    const Scan *scan;
    const FloatCopy *float_copy;
    double *costs;       /* D(x) for each row */
    double *block_costs; /* the sum of D over each block */

    size_t trial_rows[MAX_TRIALS];
    Centres trials;
    FloatCentres float_centres;
    bool screenable;
    uint16_t *improving_trials; /* for each row, a bit for each trial that would lower its cost */
    double gains[MAX_SHARDS][MAX_TRIALS];
    size_t best_trial;
} KMeansPlusPlus;

/* Single-precision scores of some rows of one block against the trials. */
typedef struct {
    const BlockRowList *list;
    LowestScores lowest[BLOCK_ROWS];
    float scores[BLOCK_ROWS][MAX_TRIALS];
} TrialScores;

static void screen(const KMeansPlusPlus *seeding, const BlockRowList *list, TrialScores *estimates)
{
    estimates->list = list;
    if (seeding->screenable)
        seeding->trials.kernels->lowest(&seeding->float_copy->rows, list->rows, list->count,
                                        &seeding->float_centres, estimates->lowest,
                                        estimates->scores[0]);
}

/* Returns the costs from the i-th listed row to the trials, or NULL if no trial is nearer than the
 * row's present centre. Small costs are computed exactly, so that a duplicate of a centre is never
 * drawn. */
static inline const double *trial_costs(const KMeansPlusPlus *seeding, const TrialScores *estimates,
                                        size_t i, Shard *shard)
{
    const FloatCopy *float_copy = seeding->float_copy;
    size_t row = estimates->list->rows[i];
    if (seeding->screenable) {
        float square = float_copy->squares[row], min_cost = square + estimates->lowest[i].best;
        if (min_cost > MIN_COST_TO_ERROR * float_cost_error(float_copy, row, min_cost)) {
            if (min_cost * float_copy->inverse_scale * float_copy->inverse_scale >=
                seeding->costs[row])
                return NULL;
            for (size_t t = 0; t < seeding->trials.count; t++)
                shard->costs[t] = (square + estimates->scores[i][t]) * float_copy->inverse_scale *
                                  float_copy->inverse_scale;
            return shard->costs;
        }
    }
    centres_nearest(&seeding->trials, scan_point(seeding->scan, shard, row), shard->costs);
    return shard->costs;
}

static void sum_trial_gains(void *context, Rows block, Shard *shard)
{
    KMeansPlusPlus *seeding = context;
    BlockRowList list = {0};
    TrialScores estimates;
    list_all_rows(&list, block);
    screen(seeding, &list, &estimates);

    double gains[MAX_TRIALS] = {0};
    for (size_t i = 0; i < block.count; i++) {
        const double *costs = trial_costs(seeding, &estimates, i, shard);
        double half_weight = weight_or_one(seeding->scan->weights, block.first + i) / 2;
        unsigned improving = 0;
        for (size_t t = 0; costs && t < seeding->trials.count; t++) {
            double gain = seeding->costs[block.first + i] - costs[t];
            gains[t] += (gain + fabs(gain)) * half_weight; /* its positive part, with no branch */
            improving |= (unsigned)(gain > 0) << t;
        }
        seeding->improving_trials[block.first + i] = (uint16_t)improving;
    }
    for (size_t t = 0; t < seeding->trials.count; t++)
        seeding->gains[shard->index][t] += gains[t];
}

/* Lowers D for the rows that are nearer to the trial that has just become a centre. */
static void apply_best_trial(void *context, Rows block, Shard *shard)
{
    KMeansPlusPlus *seeding = context;
    BlockRowList list = {0};
    TrialScores estimates;
    size_t count = 0;
    for (size_t row = block.first; row < block.first + block.count; row++) {
        list.rows[count] = (uint32_t)row;
        count += (seeding->improving_trials[row] >> seeding->best_trial) & 1;
    }
    if (count == 0)
        return;
    list.count = count;
    screen(seeding, &list, &estimates);

    for (size_t i = 0; i < count; i++) {
        const double *costs = trial_costs(seeding, &estimates, i, shard);
        if (costs)
            seeding->costs[list.rows[i]] = costs[seeding->best_trial];
    }
    double total = 0;
    for (size_t row = block.first; row < block.first + block.count; row++)
        total += weight_or_one(seeding->scan->weights, row) * seeding->costs[row];
    seeding->block_costs[block.first / BLOCK_ROWS] = total;
}

/* Returns the index at which the running total of the weights passes `target`, and leaves the
 * remainder in `target`. Rounding never selects a weight of 0, unless all the weights are 0. */
static size_t weighted_index(const double *weights, size_t count, double *target)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (weights[i] > 0)
            found = i;
        if (*target < weights[i])
            break;
        *target -= weights[i];
    }
    return found;
}

static void draw_trials(KMeansPlusPlus *seeding, Rng *rng)
{
    size_t rows = seeding->scan->x->rows, blocks = chunks_of(rows, BLOCK_ROWS);
    double total = 0;
    for (size_t b = 0; b < blocks; b++)
        total += seeding->block_costs[b];
    for (size_t t = 0; t < seeding->trials.count; t++) {
        double target = rng_uniform(rng) * total;
        Rows block =
            rows_chunk(rows, BLOCK_ROWS, weighted_index(seeding->block_costs, blocks, &target));
        double costs[BLOCK_ROWS];
        for (size_t i = 0, row = block.first; i < block.count; i++, row++)
            costs[i] = weight_or_one(seeding->scan->weights, row) * seeding->costs[row];
        seeding->trial_rows[t] = block.first + weighted_index(costs, block.count, &target);
    }
}

static void load_trials(KMeansPlusPlus *seeding)
{
    const Scan *scan = seeding->scan;
    centres_clear(&seeding->trials);
    for (size_t t = 0; t < seeding->trials.count; t++)
        centres_set_to_point(&seeding->trials, t,
                             scan_point(scan, scan->shards, seeding->trial_rows[t]));
    seeding->screenable =
        float_centres_set(seeding->float_copy, &seeding->trials, &seeding->float_centres);
}

static bool choose_best_trial(KMeansPlusPlus *seeding, Error *err)
{
    memset(seeding->gains, 0, sizeof seeding->gains);
    TRY(scan_run(seeding->scan, sum_trial_gains, seeding, err));
    double *gains = seeding->gains[0];
    seeding->best_trial = 0;
    for (size_t t = 0; t < seeding->trials.count; t++) {
        for (size_t s = 1; s < seeding->scan->n_shards; s++)
            gains[t] += seeding->gains[s][t];
        if (gains[t] > gains[seeding->best_trial])
            seeding->best_trial = t;
    }
    return true;
}

/* Draws a row other than a zero row. Without weights, all such rows are equally likely. */
static size_t draw_row(const KMeansPlusPlus *seeding, Rng *rng)
{
    const Scan *scan = seeding->scan;
    size_t rows = scan->x->rows, drawn = 0;
    if (!scan->weights) {
        do
            drawn = rng_below(rng, rows);
        while (float_row_is_zero(seeding->float_copy, drawn));
        return drawn;
    }
    double total = 0;
    for (size_t row = 0; row < rows; row++)
        total += float_row_is_zero(seeding->float_copy, row) ? 0 : scan->weights[row];
    double target = rng_uniform(rng) * total;
    for (size_t row = 0; row < rows && target >= 0; row++) {
        if (!float_row_is_zero(seeding->float_copy, row)) {
            drawn = row;
            target -= scan->weights[row];
        }
    }
    return drawn;
}

/* Draws the first centre, and makes it every trial. Zero rows get a cost of 0, so they
 * are never drawn. */
static void draw_first(KMeansPlusPlus *seeding, Rng *rng)
{
    const Scan *scan = seeding->scan;
    for (size_t row = 0; row < scan->x->rows; row++) {
        bool is_zero = float_row_is_zero(seeding->float_copy, row);
        seeding->costs[row] = is_zero ? 0 : INFINITY;
        seeding->improving_trials[row] = !is_zero;
    }
    size_t first = draw_row(seeding, rng);
    for (size_t t = 0; t < seeding->trials.count; t++)
        seeding->trial_rows[t] = first;
}

bool seed_kmeans_plus_plus(const Scan *scan, const FloatCopy *float_copy, Rng *rng,
                           Centres *centres, Error *err)
{
    g_auto(Arena) arena = {0};
    KMeansPlusPlus seeding = {.scan = scan, .float_copy = float_copy};
    size_t rows = scan->x->rows, trials = MIN(2 + (size_t)log((double)centres->count), MAX_TRIALS);
    TRY(ARENA_NEW(&arena, seeding.costs, rows, err));
    TRY(ARENA_NEW(&arena, seeding.improving_trials, rows, err));
    TRY(ARENA_NEW(&arena, seeding.block_costs, chunks_of(rows, BLOCK_ROWS), err));
    TRY(centres_init(&seeding.trials, scan->space, trials, &arena, err));
    TRY(float_centres_init(&seeding.float_centres, &seeding.trials, &arena, err));

    draw_first(&seeding, rng);
    load_trials(&seeding);
    centres_set_to_point(centres, 0, scan_point(scan, scan->shards, seeding.trial_rows[0]));
    for (size_t c = 1; c < centres->count; c++) {
        TRY(scan_run(scan, apply_best_trial, &seeding, err));
        draw_trials(&seeding, rng);
        load_trials(&seeding);
        TRY(choose_best_trial(&seeding, err));
        centres_set_to_point(
            centres, c, scan_point(scan, scan->shards, seeding.trial_rows[seeding.best_trial]));
    }
    return true;
}

/* Orders the rows as draws without replacement would, each in proportion to its weight (Efraimidis
 * and Spirakis, 2006). */
static bool shuffle_rows(const Scan *scan, Rng *rng, uint32_t *order, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t rows = scan->x->rows;
    if (!scan->weights) {
        for (size_t row = 0; row < rows; row++)
            order[row] = (uint32_t)row;
        rng_shuffle(rng, order, rows);
        return true;
    }
    double *keys;
    TRY(ARENA_NEW(&arena, keys, rows, err));
    for (size_t row = 0; row < rows; row++)
        keys[row] = -log1p(-rng_uniform(rng)) / scan->weights[row];
    return sort_order(keys, rows, order, err);
}

bool seed_at_random(const Scan *scan, Rng *rng, Centres *centres, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t rows = scan->x->rows;
    uint32_t *order;
    TRY(ARENA_NEW(&arena, order, rows, err) && shuffle_rows(scan, rng, order, err));
    for (size_t i = 0, placed = 0; i < rows && placed < centres->count; i++) {
        const Point *point = scan_point(scan, scan->shards, order[i]);
        if (!point->is_zero)
            centres_set_to_point(centres, placed++, point);
    }
    return true;
}
