/* The kernels of fitd/math/distance.h. */
#include "fitd/math/distance.h"

#include "simd_floats.h"

#include <float.h>
#include <glib.h>

enum {
    EXACT_VECTORS = 4,
    PANEL_VECTORS = VEC_REGISTERS / 8, /* of the centres that are scored at once */
    MAX_TILE_ROWS = 8,
    BATCH_ROWS = 48,                                /* a whole number of tiles, and of vectors */
    GROUP_VECTORS = FLOAT_SCORE_ULPS / FLOAT_LANES, /* of the centres that a tag tells apart */
    LINE_FLOATS = 16,
    PREFETCH_LEAD = 24, /* in rows */
};

SPECIALISED Vec add_cost(DistanceCost cost, Vec sum, Vec difference)
{
    return cost == COST_SQUARE ? vec_fma(difference, difference, sum) : sum + vec_abs(difference);
}

/* The sparse columns in which the row has no entry cost the centre's whole sparse cost, minus
 * the part in the columns where it has one. That part is rounded as a plain loop would round the
 * whole, so a row that equals the centre costs exactly 0. */
SPECIALISED void exact_tile(DistanceCost cost, size_t vectors, const MixedRow *row,
                            const DoubleCentres *centres, size_t first, double *costs)
{
    Vec sums[EXACT_VECTORS] = {0}, covered[EXACT_VECTORS] = {0};
    for (size_t j = 0; j < row->n_numbers; j++) {
        const double *column = centres->values + j * centres->stride + first;
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[v] = add_cost(cost, sums[v], row->numbers[j] - vec_load(column + v * LANES));
    }
    for (size_t e = 0; e < row->n_entries; e++) {
        const double *column = centres->values + row->columns[e] * centres->stride + first;
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            Vec centre = vec_load(column + v * LANES);
            sums[v] = add_cost(cost, sums[v], row->values[e] - centre);
            covered[v] += cost == COST_SQUARE ? centre * centre : vec_abs(centre);
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        Vec rest = vec_load(centres->sparse_costs + first + v * LANES) - covered[v];
        vec_store(costs + first + v * LANES, sums[v] + vec_max(rest, vec_splat(0)));
    }
}

SPECIALISED void exact_range(DistanceCost cost, const MixedRow *row, const DoubleCentres *centres,
                             size_t first, size_t end, double *costs)
{
    const size_t tile = (size_t)EXACT_VECTORS * LANES;
    for (; first + tile < end + LANES; first += tile)
        exact_tile(cost, EXACT_VECTORS, row, centres, first, costs);
    for (; first < end; first += LANES)
        exact_tile(cost, 1, row, centres, first, costs);
}

static void exact_costs(DistanceCost cost, const MixedRow *row, const DoubleCentres *centres,
                        size_t first, size_t count, double *costs)
{
    if (cost == COST_SQUARE)
        exact_range(COST_SQUARE, row, centres, first - first % LANES, first + count, costs);
    else
        exact_range(COST_ABSOLUTE, row, centres, first - first % LANES, first + count, costs);
}

/* The lowest and the next lowest score, lane by lane. */
typedef struct {
    Floats low, next;
} LowestPair;

/* Folds in one row's scores against the centres from `first`. Each score is tagged, in its low
 * bits, with its centre's place in the group, so that a minimum is also an argmin. */
SPECIALISED void keep_lowest(size_t vectors, const Floats *scores, size_t first, LowestPair *lowest)
{
    static const int32_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Ints lanes;
    memcpy(&lanes, counting, sizeof lanes);
    LowestPair pair = *lowest;
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        Ints tags = lanes + (int32_t)(first % FLOAT_SCORE_ULPS + v * FLOAT_LANES);
        Floats tagged = (Floats)(((Ints)scores[v] & -FLOAT_SCORE_ULPS) | tags);
        pair.next = floats_min(pair.next, floats_max(pair.low, tagged));
        pair.low = floats_min(pair.low, tagged);
    }
    *lowest = pair;
}

/* Merges neighbouring lanes: those of a, then those of b. */
static inline LowestPair merge_lanes(LowestPair a, LowestPair b)
{
    Floats even = __builtin_shufflevector(a.low, b.low, EVEN_LANES);
    Floats odd = __builtin_shufflevector(a.low, b.low, ODD_LANES);
    Floats next = floats_min(__builtin_shufflevector(a.next, b.next, EVEN_LANES),
                             __builtin_shufflevector(a.next, b.next, ODD_LANES));
    return (LowestPair){floats_min(even, odd), floats_min(next, floats_max(even, odd))};
}

/* Lane i of the result is the lowest of pairs[i], which it overwrites. */
static inline LowestPair lowest_of_each(LowestPair *pairs)
{
    UNROLLED
    for (int halving = 1; halving <= __builtin_ctz(FLOAT_LANES); halving++) {
        size_t count = (size_t)FLOAT_LANES >> halving;
        UNROLLED
        for (size_t i = 0; i < count; i++)
            pairs[i] = merge_lanes(pairs[2 * i], pairs[2 * i + 1]);
    }
    return pairs[0];
}

SPECIALISED void add_column(size_t vectors, float value, const float *weights, Floats *scores)
{
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        scores[v] =
            floats_fma(floats_splat(value), floats_load(weights + v * FLOAT_LANES), scores[v]);
}

typedef struct {
    FloatRows rows;
    const uint32_t *listed;
    size_t count;
    FloatCentres centres;
    float *scores;
} ScoreArgs;

/* The listed rows are scattered in memory, so the hardware prefetcher cannot predict them. */
static inline void prefetch_rows(const ScoreArgs *args, size_t from, size_t count)
{
    size_t n_numbers = args->rows.n_numbers;
    for (size_t i = from; i < from + count && i < args->count; i++)
        for (size_t j = 0; j < n_numbers; j += LINE_FLOATS)
            __builtin_prefetch(args->rows.numbers + args->listed[i] * n_numbers + j);
}

/* Scores `height` rows from listed[at]. Past the end of the list it repeats the last row. */
SPECIALISED void score_tile(size_t vectors, size_t height, const ScoreArgs *args, size_t at,
                            size_t first, LowestPair *pairs)
{
    const FloatRows *rows = &args->rows;
    const float *weights = args->centres.weights + first, *numbers[MAX_TILE_ROWS];
    size_t stride = args->centres.stride;
    Floats scores[MAX_TILE_ROWS][PANEL_VECTORS];

    UNROLLED
    for (size_t r = 0; r < height; r++) {
        size_t row = args->listed[at + r < args->count ? at + r : args->count - 1];
        numbers[r] = rows->numbers + row * rows->n_numbers;
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            scores[r][v] = floats_load(args->centres.biases + first + v * FLOAT_LANES);
        if (rows->starts)
            for (size_t e = rows->starts[row]; e < rows->starts[row + 1]; e++)
                add_column(vectors, rows->values[e], weights + rows->columns[e] * stride,
                           scores[r]);
    }
    for (size_t j = 0; j < rows->n_numbers; j++) {
        UNROLLED
        for (size_t r = 0; r < height; r++)
            add_column(vectors, numbers[r][j], weights + j * stride, scores[r]);
    }
    UNROLLED
    for (size_t r = 0; r < height; r++) {
        keep_lowest(vectors, scores[r], first, &pairs[r]);
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            Floats kept = scores[r][v];
            if (args->scores && at + r < args->count)
                memcpy(args->scores + (at + r) * stride + first + v * FLOAT_LANES, &kept,
                       sizeof kept);
        }
    }
}

SPECIALISED void score_panel(size_t vectors, const ScoreArgs *args, size_t at, size_t first,
                             LowestPair *pairs)
{
    const size_t height = vectors == 1 ? MAX_TILE_ROWS : 6;
    for (size_t r = 0; r < BATCH_ROWS && at + r < args->count; r += height) {
        if (first == 0)
            prefetch_rows(args, at + r + PREFETCH_LEAD, height);
        score_tile(vectors, height, args, at + r, first, pairs + r);
    }
}

/* Scores the batch of rows from listed[at] against the group of centres from `first`. */
static void score_group(const ScoreArgs *args, size_t at, size_t first, LowestPair *pairs)
{
    size_t vectors =
        MIN((args->centres.count - first + FLOAT_LANES - 1) / FLOAT_LANES, GROUP_VECTORS);
    size_t done = 0;
    for (size_t r = 0; r < BATCH_ROWS; r++)
        pairs[r].low = pairs[r].next = floats_splat(FLT_MAX);
    for (; done + PANEL_VECTORS <= vectors; done += PANEL_VECTORS)
        score_panel(PANEL_VECTORS, args, at, first + done * FLOAT_LANES, pairs);
    for (; PANEL_VECTORS > 2 && done + 2 <= vectors; done += 2)
        score_panel(2, args, at, first + done * FLOAT_LANES, pairs);
    if (done < vectors)
        score_panel(1, args, at, first + done * FLOAT_LANES, pairs);
}

/* The lowest scores of FLOAT_LANES rows, among the groups so far. */
typedef struct {
    LowestPair scores;
    Ints centres;
} LowestLanes;

static inline void merge_group(LowestPair group, size_t first, LowestLanes *lowest)
{
    LowestPair old = lowest->scores;
    Ints wins = group.low < old.low;
    Ints centres = ((Ints)group.low & (FLOAT_SCORE_ULPS - 1)) + (int32_t)first;
    lowest->centres = (centres & wins) | (lowest->centres & ~wins);
    lowest->scores.low = floats_min(group.low, old.low);
    lowest->scores.next =
        floats_min(floats_min(group.next, old.next), floats_max(group.low, old.low));
}

static void lowest(const FloatRows *rows, const uint32_t *listed, size_t count,
                   const FloatCentres *centres, LowestScores *out, float *scores)
{
    const ScoreArgs args = {*rows, listed, count, *centres, scores};
    prefetch_rows(&args, 0, PREFETCH_LEAD);
    for (size_t at = 0; at < count; at += BATCH_ROWS) {
        size_t batch = MIN(count - at, BATCH_ROWS);
        LowestPair pairs[BATCH_ROWS];
        LowestLanes lanes[BATCH_ROWS / FLOAT_LANES];
        for (size_t v = 0; v < G_N_ELEMENTS(lanes); v++)
            lanes[v] = (LowestLanes){.scores = {floats_splat(FLT_MAX), floats_splat(FLT_MAX)}};
        for (size_t first = 0; first < centres->count; first += FLOAT_SCORE_ULPS) {
            score_group(&args, at, first, pairs);
            for (size_t r = 0; r < batch; r += FLOAT_LANES)
                merge_group(lowest_of_each(pairs + r), first, &lanes[r / FLOAT_LANES]);
        }
        for (size_t r = 0; r < batch; r++) {
            const LowestLanes *from = &lanes[r / FLOAT_LANES];
            size_t lane = r % FLOAT_LANES;
            out[at + r] = (LowestScores){from->scores.low[lane], from->scores.next[lane],
                                         (uint32_t)from->centres[lane]};
        }
    }
}

static void accumulate(double factor, const double *x, size_t count, double *sums, double *errors)
{
    for (size_t i = 0; i < count; i += LANES) {
        size_t lanes = lanes_left(i, count);
        WideVec sum =
            vec_exact_sum(vec_load_first(sums + i, lanes), factor * vec_load_first(x + i, lanes));
        vec_store_first(sums + i, sum.high, lanes);
        vec_store_first(errors + i, vec_load_first(errors + i, lanes) + sum.low, lanes);
    }
}

const DistanceKernels KERNELS(distance_kernels) = {
    .costs = exact_costs,
    .lowest = lowest,
    .accumulate = accumulate,
};
