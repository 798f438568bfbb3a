/* Lloyd's algorithm (1982) finds a local optimum of
 *
 *     minimise  sum over rows x of  weight(x) min over centres c of  cost(x, c).
 *
 * Each iteration assigns every row to its nearest centre, and then moves every centre to the mean
 * (or median) of its rows.
 *
 * Most rows are skipped by Hamerly's bounds (2010): an upper bound u on the distance to the row's
 * own centre, and a lower bound l on the distance to any other. Only the margin l - u is kept, and
 * a row cannot change cluster while its margin is positive. By the triangle inequality, a margin
 * shrinks by no more than the row's own centre moves plus the most that any other moves. A row with
 * no margin left is screened in single precision, and is measured in doubles only if the estimates
 * are too close to call. */
#include "lloyd.h"

#include "assignment.h"

#include <string.h>

/* This fraction of a distance is taken off a margin, to allow for the rounding of doubles. */
static const double ROUNDING_ALLOWANCE = 1e-7;

typedef struct {
    const Scan *scan; /* the rows, cut into shards; one thread at a time works on a shard */
    const FloatCopy *float_copy; /* the rows in single precision, for screening */
    Assignment assignment;

    Centres *centres;
    double *positions, *previous; /* the centres as rows, now and one iteration ago */
    FloatCentres float_centres;
    bool screenable; /* whether `float_centres` is usable */

    double *margins;         /* of each row */
    double *margin_decrease; /* for the rows of each cluster, from the centres' last move */
    atomic_bool reassigned;

    double *costs;             /* of each row; allocated only once some cluster is empty */
    double totals[MAX_SHARDS]; /* the cost of each shard's rows */
} Lloyd;

/* Converts a cost to a distance for which the triangle inequality holds. */
static double triangle_distance(const MetricSpace *space, double cost)
{
    return space->metric == METRIC_MANHATTAN ? cost : sqrt(cost);
}

/* Finds the row's nearest centre in doubles, and resets its margin. */
static uint32_t measure_row(Lloyd *lloyd, Shard *shard, size_t row, const Point *point)
{
    const Centres *centres = lloyd->centres;
    uint32_t nearest = centres_nearest(centres, point, shard->costs);
    double min_cost = shard->costs[nearest], second = INFINITY;
    shard->costs[nearest] = INFINITY;
    for (size_t c = 0; c < centres->count; c++)
        second = MIN(shard->costs[c], second);
    lloyd->margins[row] = triangle_distance(centres->space, second) * (1 - ROUNDING_ALLOWANCE) -
                          triangle_distance(centres->space, min_cost);
    return nearest;
}

/* Returns a margin from the single-precision scores, which are costs less the row's squared length.
 * It is positive only if the centre with the lowest score is certainly the nearest. */
static double screened_margin(const FloatCopy *float_copy, size_t row, LowestScores lowest)
{
    float best = float_copy->squares[row] + lowest.best,
          second = float_copy->squares[row] + lowest.second;
    float upper = best + float_cost_error(float_copy, row, best);
    float lower = second - float_cost_error(float_copy, row, second);
    return lower > upper ? (sqrtf(lower) - sqrtf(upper)) * float_copy->inverse_scale : 0;
}

/* Reduces the margins of the block's rows, and lists the rows that have none left. */
static void list_rows_to_check(Lloyd *lloyd, Rows block, BlockRowList *list)
{
    const uint32_t *labels = lloyd->assignment.labels;
    size_t count = 0;
    for (size_t row = block.first; row < block.first + block.count; row++) {
        double margin = lloyd->margins[row];
        if (labels[row] != NO_CLUSTER)
            lloyd->margins[row] = margin -= lloyd->margin_decrease[labels[row]];
        list->rows[count] = (uint32_t)row;
        count += !(margin > 0);
    }
    list->count = count;
}

/* Removes from the list the rows that certainly stay in their cluster. For each row that remains,
 * `nearest` is the cluster that it certainly moves to, or NO_CLUSTER if that is in doubt. */
static void screen_rows(Lloyd *lloyd, BlockRowList *list, uint32_t *nearest)
{
    LowestScores lowest[BLOCK_ROWS];
    lloyd->centres->kernels->lowest(&lloyd->float_copy->rows, list->rows, list->count,
                                    &lloyd->float_centres, lowest, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        uint32_t row = list->rows[i];
        double margin = screened_margin(lloyd->float_copy, row, lowest[i]);
        lloyd->margins[row] = margin;
        list->rows[kept] = row;
        nearest[kept] = margin > 0 ? lowest[i].centre : NO_CLUSTER;
        kept += !(margin > 0) || lowest[i].centre != lloyd->assignment.labels[row];
    }
    list->count = kept;
}

static void assign_block(void *context, Rows block, Shard *shard)
{
    Lloyd *lloyd = context;
    BlockRowList list = {0};
    uint32_t screened[BLOCK_ROWS];
    memset(screened, 0xff, sizeof screened); /* NO_CLUSTER */
    list_rows_to_check(lloyd, block, &list);
    if (lloyd->screenable)
        screen_rows(lloyd, &list, screened);

    for (size_t i = 0; i < list.count; i++) {
        size_t row = list.rows[i];
        const Point *point = scan_next(lloyd->scan, shard, &list, i);
        uint32_t nearest =
            screened[i] != NO_CLUSTER ? screened[i] : measure_row(lloyd, shard, row, point);
        if (nearest == lloyd->assignment.labels[row])
            continue;
        assignment_move(&lloyd->assignment, shard, row, point, nearest);
        if (!lloyd->reassigned) /* testing first avoids contention for the cache line */
            lloyd->reassigned = true;
    }
}

static bool assign_rows(Lloyd *lloyd, Error *err)
{
    lloyd->screenable = float_centres_set(lloyd->float_copy, lloyd->centres, &lloyd->float_centres);
    lloyd->reassigned = false;
    return scan_run(lloyd->scan, assign_block, lloyd, err);
}

/* Under cosine, a row of all zeros is equally far from every centre, so it gets the first. */
static uint32_t label_of(const Lloyd *lloyd, size_t row)
{
    return lloyd->assignment.labels[row] == NO_CLUSTER ? 0 : lloyd->assignment.labels[row];
}

static void cost_block(void *context, Rows block, Shard *shard)
{
    Lloyd *lloyd = context;
    double total = 0;
    BlockRowList list;
    list_all_rows(&list, block);
    for (size_t i = 0; i < list.count; i++) {
        size_t row = list.rows[i];
        const Point *point = scan_next(lloyd->scan, shard, &list, i);
        double cost = centres_cost(lloyd->centres, label_of(lloyd, row), point, shard->costs);
        total += weight_or_one(lloyd->scan->weights, row) * cost;
        if (lloyd->costs)
            lloyd->costs[row] = point->is_zero ? 0 : cost;
    }
    lloyd->totals[shard->index] += total;
}

static bool any_empty(const Lloyd *lloyd)
{
    for (size_t c = 0; c < lloyd->centres->count; c++)
        if (cluster_size(&lloyd->assignment, c) == 0)
            return true;
    return false;
}

/* Finds the row of highest cost that is not alone in its cluster. Returns false if every such row
 * has a cost of 0. */
static bool find_farthest(const Lloyd *lloyd, size_t *out)
{
    double max_cost = 0;
    for (size_t row = 0; row < lloyd->scan->x->rows; row++) {
        if (lloyd->costs[row] > max_cost &&
            cluster_size(&lloyd->assignment, label_of(lloyd, row)) > 1) {
            max_cost = lloyd->costs[row];
            *out = row;
        }
    }
    return max_cost > 0;
}

/* Keeps a row's copies from starting another cluster at the same place. */
static void exclude_duplicates(Lloyd *lloyd, size_t original)
{
    const Scan *scan = lloyd->scan;
    double cost = lloyd->costs[original];
    uint64_t hash = point_hash(scan_point(scan, scan->shards, original));
    for (size_t row = 0; row < scan->x->rows; row++)
        if (lloyd->costs[row] == cost && point_hash(scan_point(scan, scan->shards, row)) == hash)
            lloyd->costs[row] = 0;
}

/* Gives each empty cluster one of the rows that are farthest from their centres. */
static bool fill_empty_clusters(Lloyd *lloyd, Arena *arena, Error *err)
{
    const Scan *scan = lloyd->scan;
    TRY(lloyd->costs || ARENA_NEW(arena, lloyd->costs, scan->x->rows, err));
    TRY(scan_run(scan, cost_block, lloyd, err));
    for (uint32_t c = 0; c < lloyd->centres->count; c++) {
        size_t row = 0;
        if (cluster_size(&lloyd->assignment, c) > 0 || !find_farthest(lloyd, &row))
            continue;
        assignment_move(&lloyd->assignment, scan->shards, row, scan_point(scan, scan->shards, row),
                        c);
        lloyd->margins[row] = 0;
        exclude_duplicates(lloyd, row);
        TRY(progress_check(scan->progress, err));
    }
    return true;
}

/* Sets `margin_decrease` from how far each centre has moved, and returns the centres' total squared
 * movement. */
static double measure_movement(Lloyd *lloyd)
{
    const MetricSpace *space = lloyd->scan->space;
    double total = 0, longest = 0, second_longest = 0;
    for (size_t c = 0; c < lloyd->centres->count; c++) {
        double squares = 0, absolutes = 0;
        for (size_t i = c * space->width; i < (c + 1) * space->width; i++) {
            double step = lloyd->positions[i] - lloyd->previous[i];
            squares += step * step;
            absolutes += fabs(step);
        }
        double length = space->metric == METRIC_MANHATTAN ? absolutes : sqrt(squares);
        lloyd->margin_decrease[c] = length;
        second_longest = fmax(second_longest, fmin(longest, length));
        longest = fmax(longest, length);
        total += squares;
    }
    for (size_t c = 0; c < lloyd->centres->count; c++)
        lloyd->margin_decrease[c] +=
            lloyd->margin_decrease[c] == longest ? second_longest : longest;
    return total;
}

static bool move_centres(Lloyd *lloyd, double *movement, Error *err)
{
    size_t values = lloyd->centres->count * lloyd->scan->space->width;
    memcpy(lloyd->previous, lloyd->positions, values * sizeof(double));
    TRY(update_centres(&lloyd->assignment, lloyd->positions, err));
    centres_set(lloyd->centres, lloyd->positions);
    *movement = measure_movement(lloyd);
    return true;
}

static bool lloyd_init(Lloyd *lloyd, Arena *arena, Error *err)
{
    const Scan *scan = lloyd->scan;
    size_t clusters = lloyd->centres->count, values = saturating_mul(clusters, scan->space->width);
    TRY(assignment_init(&lloyd->assignment, scan, clusters, arena, err));
    TRY(float_centres_init(&lloyd->float_centres, lloyd->centres, arena, err));
    TRY(ARENA_NEW(arena, lloyd->positions, values, err));
    TRY(ARENA_NEW(arena, lloyd->previous, values, err));
    TRY(ARENA_NEW(arena, lloyd->margin_decrease, clusters, err));
    TRY(ARENA_NEW(arena, lloyd->margins, scan->x->rows, err));
    centres_get(lloyd->centres, lloyd->positions);
    for (size_t row = 0; row < scan->x->rows; row++)
        lloyd->margins[row] = float_row_is_zero(lloyd->float_copy, row) ? INFINITY : 0;
    return true;
}

static bool collect_result(Lloyd *lloyd, KMeansResult *out, Error *err)
{
    memset(lloyd->totals, 0, sizeof lloyd->totals);
    TRY(scan_run(lloyd->scan, cost_block, lloyd, err));
    out->cost = 0;
    for (size_t s = 0; s < lloyd->scan->n_shards; s++)
        out->cost += lloyd->totals[s];
    memset(out->sizes, 0, lloyd->centres->count * sizeof *out->sizes);
    for (size_t row = 0; row < lloyd->scan->x->rows; row++) {
        uint32_t label = label_of(lloyd, row);
        out->sizes[label]++;
        if (out->labels)
            out->labels[row] = label;
    }
    return true;
}

bool lloyd_run(const Scan *scan, const FloatCopy *float_copy, LloydStopping stopping,
               Centres *centres, KMeansResult *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Lloyd lloyd = {.scan = scan, .float_copy = float_copy, .centres = centres};
    TRY(lloyd_init(&lloyd, &arena, err));
    TRY(assign_rows(&lloyd, err));

    size_t iterations = 0;
    bool converged = false;
    while (!converged && iterations < stopping.max_iterations) {
        double movement;
        TRY(!any_empty(&lloyd) || fill_empty_clusters(&lloyd, &arena, err));
        TRY(move_centres(&lloyd, &movement, err));
        TRY(assign_rows(&lloyd, err));
        converged = movement == 0 || (movement <= stopping.tolerance && !any_empty(&lloyd));
        TRY(progress_step(scan->progress, ++iterations, stopping.max_iterations, err));
    }
    TRY(collect_result(&lloyd, out, err));
    out->iterations = iterations;
    out->converged = converged || !lloyd.reassigned;
    return true;
}
