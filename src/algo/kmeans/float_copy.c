#include "float_copy.h"

#include "median.h"

#include <float.h>

enum { ORIGIN_SAMPLE_ROWS = 31 };

/* Copied rows have lengths near 1. Centres are screened only if their squared lengths are below
 * MAX_CENTRE_SQUARE. So every real score is below PADDING_SCORE, which is the score of the unused
 * slots that pad the centres to a whole vector. */
static const double MAX_CENTRE_SQUARE = 1e30;
static const float PADDING_SCORE = 1e35f;

/* Only a table of numbers is copied exactly, and only if the copy is modest. */
static size_t by_row_bytes(const Features *x)
{
    enum { MAX_BYTES = 128 << 20, MIN_COLUMNS = 8 };
    size_t width = x->layout->width, bytes = x->rows * width * sizeof(double);
    return width == x->layout->n_numbers && width >= MIN_COLUMNS && bytes <= MAX_BYTES ? bytes : 0;
}

size_t float_copy_bytes(const Features *x)
{
    size_t row = (x->layout->n_numbers + 1) * sizeof(float) + sizeof(uint64_t);
    return x->rows * row + count_entries(x) * (sizeof(uint32_t) + sizeof(float)) + by_row_bytes(x);
}

/* The origin is the median of a few rows, which is near most of the data whatever the outliers. */
static bool choose_origin(FloatCopy *float_copy, const Scan *scan, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t n_numbers = scan->space->n_numbers, count = MIN(scan->x->rows, ORIGIN_SAMPLE_ROWS);
    double *sample;
    TRY(ARENA_NEW(&arena, sample, n_numbers * count, err));
    for (size_t i = 0; i < count; i++) {
        const Point *point = scan_point(scan, scan->shards, i * scan->x->rows / count);
        for (size_t j = 0; j < n_numbers; j++)
            sample[j * count + i] = point->row.numbers[j];
    }
    for (size_t j = 0; j < n_numbers; j++)
        float_copy->origin[j] = median_of(sample + j * count, count);
    return true;
}

static double choose_scale(const MetricSpace *space, const Layout *layout)
{
    double spread = space->metric == METRIC_COSINE ? 1 : space_max_range(layout, space->magnifier);
    return ldexp(1, -ilogb(fmax(spread, 0x1p-500)));
}

static bool allocate_rows(FloatCopy *float_copy, const Features *x, Arena *arena, Error *err)
{
    FloatRows *rows = &float_copy->rows;
    rows->n_numbers = x->layout->n_numbers;
    TRY(ARENA_NEW(arena, rows->numbers, saturating_mul(x->rows, rows->n_numbers), err));
    TRY(ARENA_NEW(arena, float_copy->squares, x->rows, err));
    if (by_row_bytes(x) > 0 && float_copy->space->metric != METRIC_COSINE)
        TRY(ARENA_NEW(arena, float_copy->by_row, x->rows * rows->n_numbers, err));
    if (x->layout->width == rows->n_numbers)
        return true;

    TRY(ARENA_NEW(arena, rows->starts, x->rows + 1, err));
    TRY(ARENA_NEW(arena, rows->columns, count_entries(x), err));
    TRY(ARENA_NEW(arena, rows->values, count_entries(x), err));
    for (size_t r = 0; r < x->rows; r++)
        rows->starts[r + 1] = rows->starts[r] + max_row_entries(x, (Rows){r, 1});
    return true;
}

typedef struct {
    const Scan *scan;
    FloatCopy *float_copy;
    double *sums[MAX_SHARDS]; /* of each column, measured from the origin */
    double squares[MAX_SHARDS];
} FloatCopyJob;

static void copy_point(FloatCopy *float_copy, size_t r, const Point *point, double square)
{
    const MixedRow *row = &point->row;
    FloatRows *rows = &float_copy->rows;
    double scale = float_copy->scale;
    for (size_t j = 0; j < row->n_numbers; j++)
        rows->numbers[r * row->n_numbers + j] = (float)(row->numbers[j] * scale);
    for (size_t e = 0; e < row->n_entries; e++) {
        rows->columns[rows->starts[r] + e] = row->columns[e];
        rows->values[rows->starts[r] + e] = (float)(row->values[e] * scale);
    }
    float_copy->squares[r] = point->is_zero ? NAN : (float)(square * scale * scale);
}

static void copy_block(void *context, Rows block, Shard *shard)
{
    FloatCopyJob *job = context;
    const DenseKernels *dense = dense_kernels();
    double *sums = job->sums[shard->index], squares = 0;
    BlockRowList list;
    list_all_rows(&list, block);
    for (size_t i = 0; i < list.count; i++) {
        const Point *point = scan_next(job->scan, shard, &list, i);
        const MixedRow *row = &point->row;
        if (job->float_copy->by_row)
            memcpy(job->float_copy->by_row + list.rows[i] * row->n_numbers, row->numbers,
                   row->n_numbers * sizeof(double));
        dense->axpy(-1, job->float_copy->origin, row->numbers, row->n_numbers);
        double weight = weight_or_one(job->scan->weights, list.rows[i]);
        dense->axpy(weight, row->numbers, sums, row->n_numbers);
        double square = dense->dot(row->numbers, row->numbers, row->n_numbers);
        for (size_t e = 0; e < row->n_entries; e++) {
            sums[row->columns[e]] += weight * row->values[e];
            square += row->values[e] * row->values[e];
        }
        squares += weight * square;
        if (job->float_copy->squares)
            copy_point(job->float_copy, list.rows[i], point, square);
    }
    job->squares[shard->index] += squares;
}

static double mean_variance(const FloatCopyJob *job)
{
    const Scan *scan = job->scan;
    double rows = total_weight(scan->weights, scan->x->rows), total = 0;
    for (size_t s = 0; s < scan->n_shards; s++)
        total += job->squares[s] / rows;
    for (size_t j = 0; j < scan->space->width; j++) {
        double mean = 0;
        for (size_t s = 0; s < scan->n_shards; s++)
            mean += job->sums[s][j] / rows;
        total -= mean * mean;
    }
    return fmax(total, 0) / (double)scan->space->width;
}

bool float_copy_init(FloatCopy *float_copy, const Scan *scan, double *variance, Arena *arena,
                     Error *err)
{
    const MetricSpace *space = scan->space;
    const Features *x = scan->x;
    size_t terms = space->n_numbers + max_row_entries(x, (Rows){0, x->rows});
    *float_copy = (FloatCopy){
        .space = space,
        .scale = choose_scale(space, x->layout),
        .roundoff = (float)(terms + 8 + FLOAT_SCORE_ULPS) * FLT_EPSILON,
    };
    float_copy->inverse_scale = 1 / float_copy->scale;
    TRY(ARENA_NEW(arena, float_copy->origin, space->n_numbers, err));
    TRY(choose_origin(float_copy, scan, err));
    if (space->metric != METRIC_MANHATTAN)
        TRY(allocate_rows(float_copy, x, arena, err));

    FloatCopyJob job = {.scan = scan, .float_copy = float_copy};
    for (size_t s = 0; s < scan->n_shards; s++)
        TRY(ARENA_NEW(arena, job.sums[s], space->width, err));
    TRY(scan_run(scan, copy_block, &job, err));
    *variance = mean_variance(&job);
    return true;
}

bool float_centres_init(FloatCentres *float_centres, const Centres *centres, Arena *arena,
                        Error *err)
{
    float_centres->count = centres->count;
    float_centres->stride = chunks_of(centres->count, FLOAT_CENTRE_GROUP) * FLOAT_CENTRE_GROUP;
    TRY(ARENA_NEW(arena, float_centres->weights,
                  saturating_mul(centres->space->width, float_centres->stride), err));
    TRY(ARENA_NEW(arena, float_centres->biases, float_centres->stride, err));
    for (size_t c = float_centres->count; c < float_centres->stride; c++)
        float_centres->biases[c] = PADDING_SCORE;
    return true;
}

/* |x - c|^2 = |x|^2 + (|c|^2 - 2 x . c) */
bool float_centres_set(const FloatCopy *float_copy, const Centres *centres,
                       FloatCentres *float_centres)
{
    const MetricSpace *space = float_copy->space;
    if (!float_copy->squares)
        return false;
    for (size_t first = 0; first < centres->count; first += FLOAT_CENTRE_GROUP) {
        size_t count = MIN(FLOAT_CENTRE_GROUP, centres->count - first);
        double squares[FLOAT_CENTRE_GROUP] = {0};
        for (size_t j = 0; j < space->width; j++) {
            double origin = j < space->n_numbers ? float_copy->origin[j] : 0;
            for (size_t c = first; c < first + count; c++) {
                double value =
                    (centres->values[j * centres->stride + c] - origin) * float_copy->scale;
                float_centres->weights[j * float_centres->stride + c] = (float)(-2 * value);
                squares[c - first] += value * value;
            }
        }
        for (size_t c = 0; c < count; c++) {
            if (!(squares[c] < MAX_CENTRE_SQUARE))
                return false;
            float_centres->biases[first + c] = (float)squares[c];
        }
    }
    return true;
}
