#include "space.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Between unit vectors at right angles. */
static const double BLANK_COST = 2;

static double scaled(Affine map, double value)
{
    return (value - map.shift) * map.factor;
}

double space_spread(const Layout *layout, double magnifier)
{
    double spread = layout->width > layout->n_numbers ? magnifier : 0;
    for (size_t j = 0; j < layout->n_numbers; j++)
        spread = fmax(spread, scaled(layout->scales[j], layout->moments[j].max) * magnifier -
                                  scaled(layout->scales[j], layout->moments[j].min) * magnifier);
    return fmin(spread, DBL_MAX);
}

/* Keeps the squares of differences, and the sums of values, far from the ends of a double's range.
 * It is a power of two, so it changes no digit. */
static double choose_magnifier(const Layout *layout)
{
    double spread = space_spread(layout, 1), largest = 1;
    for (size_t j = 0; j < layout->n_numbers; j++)
        largest = fmax(largest, fabs(scaled(layout->scales[j], layout->moments[j].max)));
    double wanted = spread > 0x1p400 ? 0x1p400 / spread : 1;
    if (spread > 0 && spread < 0x1p-200)
        wanted = 1 / spread;
    return ldexp(1, ilogb(fmin(wanted, 0x1p900 / fmin(largest, DBL_MAX))));
}

Space space_for(const Layout *layout, Metric metric)
{
    return (Space){
        .metric = metric,
        .n_numbers = layout->n_numbers,
        .width = layout->width,
        .magnifier = metric == METRIC_COSINE ? 1 : choose_magnifier(layout),
    };
}

double space_distance(const Space *space, double cost)
{
    if (space->metric == METRIC_COSINE)
        return cost / 2;
    return (space->metric == METRIC_EUCLIDEAN ? sqrt(cost) : cost) / space->magnifier;
}

double space_inertia(const Space *space, double costs)
{
    if (space->metric == METRIC_EUCLIDEAN)
        return costs / space->magnifier / space->magnifier;
    return space_distance(space, costs);
}

size_t most_entries(const Features *x, Rows rows)
{
    size_t words = 0;
    for (size_t r = rows.first; x->layout->n_words > 0 && r < rows.first + rows.count; r++)
        words = MAX(words, x->words.starts[r + 1] - x->words.starts[r]);
    return x->layout->n_categories + words;
}

bool points_init(Point *points, size_t count, const Features *x, Rows rows, Arena *arena,
                 Error *err)
{
    size_t entries = most_entries(x, rows);
    for (size_t i = 0; i < count; i++) {
        TRY(ARENA_NEW(arena, points[i].row.numbers, x->layout->n_numbers, err));
        TRY(ARENA_NEW(arena, points[i].row.columns, entries, err));
        TRY(ARENA_NEW(arena, points[i].row.values, entries, err));
    }
    return true;
}

static double largest_of(const double *values, size_t count, double largest)
{
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, fabs(values[i]));
    return largest;
}

/* Returns the sum of the squares of the quotients. */
static double divide_all(double *values, size_t count, double divisor)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] /= divisor;
        squares += values[i] * values[i];
    }
    return squares;
}

/* Dividing by the largest value first keeps the squares in range, and gives rows that are
 * multiples of one another the same bits. */
static bool make_row_unit(const MixedRow *row)
{
    double largest =
        largest_of(row->values, row->n_entries, largest_of(row->numbers, row->n_numbers, 0));
    if (largest == 0)
        return false;
    double length = sqrt(divide_all(row->numbers, row->n_numbers, largest) +
                         divide_all(row->values, row->n_entries, largest));
    divide_all(row->numbers, row->n_numbers, length);
    divide_all(row->values, row->n_entries, length);
    return true;
}

bool make_unit(double *values, size_t width)
{
    return make_row_unit(&(MixedRow){.numbers = values, .n_numbers = width});
}

static void load_entries(MixedRow *out, double magnifier, const Features *x, size_t row)
{
    const Layout *layout = x->layout;
    size_t entries = 0;
    for (size_t c = 0; c < layout->n_categories; c++) {
        if (x->codes[c][row] == NO_CODE)
            continue;
        out->columns[entries] = layout->level_starts[c] + x->codes[c][row];
        out->values[entries++] = magnifier;
    }
    if (layout->n_words > 0) {
        for (size_t e = x->words.starts[row]; e < x->words.starts[row + 1]; e++) {
            out->columns[entries] = (uint32_t)layout_first_word(layout) + x->words.columns[e];
            out->values[entries++] = x->words.values[e] * magnifier;
        }
    }
    out->n_entries = entries;
}

void points_load(Point *points, const Space *space, const Features *x, const uint32_t *rows,
                 size_t count)
{
    const double magnifier = space->magnifier;
    for (size_t j = 0; j < space->n_numbers; j++) {
        const double *column = x->numbers[j];
        const Affine map = x->scales[j];
        for (size_t i = 0; i < count; i++) {
            double value = column[rows[i]];
            points[i].row.numbers[j] = scaled(map, isnan(value) ? map.fill : value) * magnifier;
        }
    }
    for (size_t i = 0; i < count; i++) {
        points[i].row.n_numbers = space->n_numbers;
        load_entries(&points[i].row, magnifier, x, rows[i]);
        points[i].blank = space->metric == METRIC_COSINE && !make_row_unit(&points[i].row);
    }
}

/* Stirs a column's value in with the finaliser of SplitMix64. */
static uint64_t hash_in(uint64_t hash, double value)
{
    uint64_t bits;
    value += 0.0; /* -0 is 0 */
    memcpy(&bits, &value, sizeof bits);
    hash = (hash + 0x9e3779b97f4a7c15) ^ bits;
    hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
    return hash ^ (hash >> 31);
}

uint64_t point_hash(const Point *point)
{
    const MixedRow *row = &point->row;
    uint64_t hash = 0;
    for (size_t j = 0; j < row->n_numbers; j++)
        hash = hash_in(hash, row->numbers[j]);
    for (size_t e = 0; e < row->n_entries; e++)
        hash = hash_in(hash_in(hash, row->columns[e]), row->values[e]);
    return hash;
}

bool count_distinct(const Space *space, const Features *x, size_t enough, size_t *out, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    Point point;
    uint64_t *hashes;
    TRY(points_init(&point, 1, x, (Rows){0, x->rows}, &arena, err));
    TRY(ARENA_NEW(&arena, hashes, enough, err));

    size_t distinct = 0;
    for (size_t row = 0; row < x->rows && distinct < enough; row++) {
        point_load(&point, space, x, row);
        hashes[distinct] = point_hash(&point);
        if (!point.blank && !g_hash_table_contains(seen, &hashes[distinct]))
            g_hash_table_add(seen, &hashes[distinct++]);
    }
    *out = distinct;
    return true;
}

bool centres_init(Centres *centres, const Space *space, size_t count, Arena *arena, Error *err)
{
    *centres = (Centres){space, distance_kernels(), count, costs_room(count), NULL, NULL};
    return ARENA_NEW(arena, centres->values, size_times(space->width, centres->stride), err) &&
           ARENA_NEW(arena, centres->sparse_costs, centres->stride, err);
}

void centres_clear(Centres *centres)
{
    memset(centres->values, 0, centres->space->width * centres->stride * sizeof(double));
    memset(centres->sparse_costs, 0, centres->stride * sizeof(double));
}

static void set_sparse_value(Centres *centres, size_t centre, size_t column, double value)
{
    centres->values[column * centres->stride + centre] = value;
    centres->sparse_costs[centre] +=
        centres->space->metric == METRIC_MANHATTAN ? fabs(value) : value * value;
}

void centres_place(Centres *centres, size_t centre, const Point *point)
{
    const MixedRow *row = &point->row;
    for (size_t j = 0; j < row->n_numbers; j++)
        centres->values[j * centres->stride + centre] = row->numbers[j];
    for (size_t e = 0; e < row->n_entries; e++)
        set_sparse_value(centres, centre, row->columns[e], row->values[e]);
}

void centres_set(Centres *centres, const double *rows)
{
    size_t n_numbers = centres->space->n_numbers, width = centres->space->width;
    memset(centres->sparse_costs, 0, centres->stride * sizeof(double));
    for (size_t j = 0; j < n_numbers; j++)
        for (size_t c = 0; c < centres->count; c++)
            centres->values[j * centres->stride + c] = rows[c * width + j];
    for (size_t j = n_numbers; j < width; j++)
        for (size_t c = 0; c < centres->count; c++)
            set_sparse_value(centres, c, j, rows[c * width + j]);
}

void centres_get(const Centres *centres, double *rows)
{
    size_t width = centres->space->width;
    for (size_t j = 0; j < width; j++)
        for (size_t c = 0; c < centres->count; c++)
            rows[c * width + j] = centres->values[j * centres->stride + c];
}

static void measure(const Centres *centres, size_t first, size_t count, const Point *point,
                    double *costs)
{
    if (point->blank) {
        for (size_t c = first; c < first + count; c++)
            costs[c] = BLANK_COST;
        return;
    }
    Cost cost = centres->space->metric == METRIC_MANHATTAN ? COST_ABSOLUTE : COST_SQUARE;
    ExactCentres exact = {centres->values, centres->sparse_costs, centres->stride};
    centres->kernels->costs(cost, &point->row, &exact, first, count, costs);
}

uint32_t centres_nearest(const Centres *centres, const Point *point, double *costs)
{
    measure(centres, 0, centres->count, point, costs);
    uint32_t nearest = 0;
    double least = costs[0];
    for (uint32_t c = 1; c < centres->count; c++) {
        nearest = costs[c] < least ? c : nearest;
        least = MIN(costs[c], least);
    }
    return nearest;
}

double centres_cost(const Centres *centres, size_t centre, const Point *point, double *costs)
{
    measure(centres, centre, 1, point, costs);
    return costs[centre];
}
