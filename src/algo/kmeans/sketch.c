#include "sketch.h"

#include "median.h"

#include <float.h>

enum { ORIGIN_SAMPLE = 31 };

/* Sketched rows are about 1 long. A centre's square stays below the first, and so its scores below
 * the second, which the lanes that hold no centre are given. */
static const double FARTHEST_SQUARE = 1e30;
static const float PADDING_SCORE = 1e35f;

size_t sketch_bytes(const Features *x)
{
    size_t row = (x->layout->n_numbers + 1) * sizeof(float) + sizeof(uint64_t);
    return x->rows * row + count_entries(x) * (sizeof(uint32_t) + sizeof(float));
}

/* Medians of a few rows: near most of the data, whatever the outliers. */
static bool choose_origin(Sketch *sketch, const Sweep *sweep, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t n_numbers = sweep->space->n_numbers, count = MIN(sweep->x->rows, ORIGIN_SAMPLE);
    double *sample;
    TRY(ARENA_NEW(&arena, sample, n_numbers * count, err));
    for (size_t i = 0; i < count; i++) {
        const Point *point = sweep_point(sweep, sweep->shards, i * sweep->x->rows / count);
        for (size_t j = 0; j < n_numbers; j++)
            sample[j * count + i] = point->row.numbers[j];
    }
    for (size_t j = 0; j < n_numbers; j++)
        sketch->origin[j] = median_of(sample + j * count, count);
    return true;
}

static double choose_zoom(const Space *space, const Layout *layout)
{
    double spread = space->metric == METRIC_COSINE ? 1 : space_spread(layout, space->magnifier);
    return ldexp(1, -ilogb(fmax(spread, 0x1p-500)));
}

static bool allocate_rows(Sketch *sketch, const Features *x, Arena *arena, Error *err)
{
    RoughRows *rows = &sketch->rows;
    rows->n_numbers = x->layout->n_numbers;
    TRY(ARENA_NEW(arena, rows->numbers, size_times(x->rows, rows->n_numbers), err));
    TRY(ARENA_NEW(arena, sketch->squares, x->rows, err));
    if (x->layout->width == rows->n_numbers)
        return true;

    TRY(ARENA_NEW(arena, rows->starts, x->rows + 1, err));
    TRY(ARENA_NEW(arena, rows->columns, count_entries(x), err));
    TRY(ARENA_NEW(arena, rows->values, count_entries(x), err));
    for (size_t r = 0; r < x->rows; r++)
        rows->starts[r + 1] = rows->starts[r] + most_entries(x, (Rows){r, 1});
    return true;
}

typedef struct {
    const Sweep *sweep;
    Sketch *sketch;
    double *sums[MAX_SHARDS]; /* of each column, from the origin */
    double squares[MAX_SHARDS];
} Sketching;

static void copy_point(Sketch *sketch, size_t r, const Point *point, double square)
{
    const MixedRow *row = &point->row;
    RoughRows *rows = &sketch->rows;
    double zoom = sketch->zoom;
    for (size_t j = 0; j < row->n_numbers; j++)
        rows->numbers[r * row->n_numbers + j] = (float)(row->numbers[j] * zoom);
    for (size_t e = 0; e < row->n_entries; e++) {
        rows->columns[rows->starts[r] + e] = row->columns[e];
        rows->values[rows->starts[r] + e] = (float)(row->values[e] * zoom);
    }
    sketch->squares[r] = point->blank ? NAN : (float)(square * zoom * zoom);
}

static void sketch_block(void *context, Rows block, Shard *shard)
{
    Sketching *sketching = context;
    const DenseKernels *dense = dense_kernels();
    double *sums = sketching->sums[shard->index], squares = 0;
    RowList list;
    list_block(&list, block);
    for (size_t i = 0; i < list.count; i++) {
        const Point *point = sweep_next(sketching->sweep, shard, &list, i);
        const MixedRow *row = &point->row;
        dense->axpy(-1, sketching->sketch->origin, row->numbers, row->n_numbers);
        dense->axpy(1, row->numbers, sums, row->n_numbers);
        double square = dense->dot(row->numbers, row->numbers, row->n_numbers);
        for (size_t e = 0; e < row->n_entries; e++) {
            sums[row->columns[e]] += row->values[e];
            square += row->values[e] * row->values[e];
        }
        squares += square;
        if (sketching->sketch->squares)
            copy_point(sketching->sketch, list.rows[i], point, square);
    }
    sketching->squares[shard->index] += squares;
}

static double mean_variance(const Sketching *sketching)
{
    const Sweep *sweep = sketching->sweep;
    double rows = (double)sweep->x->rows, total = 0;
    for (size_t s = 0; s < sweep->n_shards; s++)
        total += sketching->squares[s] / rows;
    for (size_t j = 0; j < sweep->space->width; j++) {
        double mean = 0;
        for (size_t s = 0; s < sweep->n_shards; s++)
            mean += sketching->sums[s][j] / rows;
        total -= mean * mean;
    }
    return fmax(total, 0) / (double)sweep->space->width;
}

bool sketch_init(Sketch *sketch, const Sweep *sweep, double *variance, Arena *arena, Error *err)
{
    const Space *space = sweep->space;
    const Features *x = sweep->x;
    size_t terms = space->n_numbers + most_entries(x, (Rows){0, x->rows});
    *sketch = (Sketch){
        .space = space,
        .zoom = choose_zoom(space, x->layout),
        .roundoff = (float)(terms + 8 + ROUGH_SCORE_ULPS) * FLT_EPSILON,
    };
    sketch->unzoom = 1 / sketch->zoom;
    TRY(ARENA_NEW(arena, sketch->origin, space->n_numbers, err));
    TRY(choose_origin(sketch, sweep, err));
    if (space->metric != METRIC_MANHATTAN)
        TRY(allocate_rows(sketch, x, arena, err));

    Sketching sketching = {.sweep = sweep, .sketch = sketch};
    for (size_t s = 0; s < sweep->n_shards; s++)
        TRY(ARENA_NEW(arena, sketching.sums[s], space->width, err));
    TRY(sweep_run(sweep, sketch_block, &sketching, err));
    *variance = mean_variance(&sketching);
    return true;
}

bool rough_centres_init(RoughCentres *rough, const Centres *centres, Arena *arena, Error *err)
{
    rough->count = centres->count;
    rough->stride = chunks_of(centres->count, ROUGH_GROUP) * ROUGH_GROUP;
    TRY(ARENA_NEW(arena, rough->weights, size_times(centres->space->width, rough->stride), err));
    TRY(ARENA_NEW(arena, rough->biases, rough->stride, err));
    for (size_t c = rough->count; c < rough->stride; c++)
        rough->biases[c] = PADDING_SCORE;
    return true;
}

/* |x - c|^2 = |x|^2 + (|c|^2 - 2 x . c) */
bool sketch_centres(const Sketch *sketch, const Centres *centres, RoughCentres *rough)
{
    const Space *space = sketch->space;
    if (!sketch->squares)
        return false;
    for (size_t first = 0; first < centres->count; first += ROUGH_GROUP) {
        size_t count = MIN(ROUGH_GROUP, centres->count - first);
        double squares[ROUGH_GROUP] = {0};
        for (size_t j = 0; j < space->width; j++) {
            double origin = j < space->n_numbers ? sketch->origin[j] : 0;
            for (size_t c = first; c < first + count; c++) {
                double value = (centres->values[j * centres->stride + c] - origin) * sketch->zoom;
                rough->weights[j * rough->stride + c] = (float)(-2 * value);
                squares[c - first] += value * value;
            }
        }
        for (size_t c = 0; c < count; c++) {
            if (!(squares[c] < FARTHEST_SQUARE))
                return false;
            rough->biases[first + c] = (float)squares[c];
        }
    }
    return true;
}
