/* The kernels of fitd/math/distance.h. */
#include "fitd/math/distance.h"

#include "simd_floats.h"

#include <float.h>

enum {
    EXACT_VECTORS = 4,
    PANEL_VECTORS = VEC_REGISTERS / 8, /* of the centres that are scored at once */
    MAX_TILE_ROWS = 8,
    LINE_FLOATS = 16,
};

_Static_assert(FLOAT_SCORE_ULPS >= PANEL_VECTORS * FLOAT_LANES, "a score's low bits hold its lane");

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

/* Folds one row's scores against the panel of centres from `first` into its lowest so far. Each
 * score carries its lane in its low bits, so that a minimum is also an argmin. */
SPECIALISED void keep_lowest(size_t vectors, const Floats *scores, size_t first,
                             LowestScores *lowest)
{
    static const int32_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Ints lanes;
    memcpy(&lanes, counting, sizeof lanes);

    Floats low = floats_splat(FLT_MAX), next = low;
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        Ints tags = lanes + (int32_t)(v * FLOAT_LANES);
        Floats tagged = (Floats)(((Ints)scores[v] & -FLOAT_SCORE_ULPS) | tags);
        next = v == 0 ? next : floats_min(next, floats_max(low, tagged));
        low = v == 0 ? tagged : floats_min(low, tagged);
    }
    Floats best = floats_reduce_min(low);
    Ints is_best = (Ints)low == (Ints)best;
    Floats second = floats_reduce_min((Floats)(((Ints)next & is_best) | ((Ints)low & ~is_best)));
    uint32_t centre = (uint32_t)first + ((uint32_t)((Ints)best)[0] & (FLOAT_SCORE_ULPS - 1));

    if (first == 0)
        *lowest = (LowestScores){best[0], second[0], centre};
    else if (best[0] < lowest->best)
        *lowest =
            (LowestScores){best[0], second[0] < lowest->best ? second[0] : lowest->best, centre};
    else if (best[0] < lowest->second)
        lowest->second = best[0];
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
    LowestScores *out;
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
                            size_t first)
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
        if (at + r >= args->count)
            break;
        keep_lowest(vectors, scores[r], first, &args->out[at + r]);
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            Floats kept = scores[r][v];
            if (args->scores)
                memcpy(args->scores + (at + r) * stride + first + v * FLOAT_LANES, &kept,
                       sizeof kept);
        }
    }
}

SPECIALISED void score_panel(size_t vectors, const ScoreArgs *args, size_t first)
{
    const size_t height = vectors == 1 ? MAX_TILE_ROWS : MAX_TILE_ROWS / 2, lead = 16;
    if (first == 0)
        prefetch_rows(args, 0, lead);
    for (size_t at = 0; at < args->count; at += height) {
        if (first == 0)
            prefetch_rows(args, at + lead, height);
        score_tile(vectors, height, args, at, first);
    }
}

static void lowest(const FloatRows *rows, const uint32_t *listed, size_t count,
                   const FloatCentres *centres, LowestScores *out, float *scores)
{
    const ScoreArgs args = {*rows, listed, count, *centres, out, scores};
    size_t vectors = (centres->count + FLOAT_LANES - 1) / FLOAT_LANES, done = 0;
    for (; done + PANEL_VECTORS <= vectors; done += PANEL_VECTORS)
        score_panel(PANEL_VECTORS, &args, done * FLOAT_LANES);
    for (; done + 2 <= vectors; done += 2)
        score_panel(2, &args, done * FLOAT_LANES);
    if (done < vectors)
        score_panel(1, &args, done * FLOAT_LANES);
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
