#include "point.h"

size_t max_row_entries(const Features *x, Rows rows)
{
    size_t words = 0;
    for (size_t r = rows.first; x->layout->n_words > 0 && r < rows.first + rows.count; r++)
        words = MAX(words, x->words.starts[r + 1] - x->words.starts[r]);
    return x->layout->n_categories + words;
}

bool points_init(Point *points, size_t count, const Features *x, Rows rows, Arena *arena,
                 Error *err)
{
    size_t entries = max_row_entries(x, rows);
    for (size_t i = 0; i < count; i++) {
        TRY(ARENA_NEW(arena, points[i].row.numbers, x->layout->n_numbers, err));
        TRY(ARENA_NEW(arena, points[i].row.columns, entries, err));
        TRY(ARENA_NEW(arena, points[i].row.values, entries, err));
    }
    return true;
}

static double max_abs(const double *values, size_t count, double largest)
{
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, fabs(values[i]));
    return largest;
}

/* Divides the values in place, and returns the sum of their new squares. */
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
static bool normalise_row(const MixedRow *row)
{
    double largest = max_abs(row->values, row->n_entries, max_abs(row->numbers, row->n_numbers, 0));
    if (largest == 0)
        return false;
    double length = sqrt(divide_all(row->numbers, row->n_numbers, largest) +
                         divide_all(row->values, row->n_entries, largest));
    divide_all(row->numbers, row->n_numbers, length);
    divide_all(row->values, row->n_entries, length);
    return true;
}

bool normalise_vector(double *values, size_t width)
{
    return normalise_row(&(MixedRow){.numbers = values, .n_numbers = width});
}

static void load_entries(MixedRow *out, double magnifier, const Features *x, size_t row)
{
    size_t entries = 0;
    for (SparseCursor at = sparse_row(x, row); sparse_next(&at); entries++) {
        out->columns[entries] = (uint32_t)at.column;
        out->values[entries] = at.value * magnifier;
    }
    out->n_entries = entries;
}

void points_load(Point *points, const MetricSpace *space, const Features *x, const uint32_t *rows,
                 size_t count)
{
    const double magnifier = space->magnifier;
    for (size_t j = 0; j < space->n_numbers; j++) {
        const double *column = x->numbers[j];
        const Affine map = x->scales[j];
        for (size_t i = 0; i < count; i++)
            points[i].row.numbers[j] = affine_apply(map, column[rows[i]]) * magnifier;
    }
    for (size_t i = 0; i < count; i++) {
        points[i].row.n_numbers = space->n_numbers;
        load_entries(&points[i].row, magnifier, x, rows[i]);
        points[i].is_zero = space->metric == METRIC_COSINE && !normalise_row(&points[i].row);
    }
}

/* Mixes a value into the hash with the finaliser of SplitMix64. */
static uint64_t hash_combine(uint64_t hash, double value)
{
    uint64_t bits;
    value += 0.0; /* turns -0 into 0 */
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
        hash = hash_combine(hash, row->numbers[j]);
    for (size_t e = 0; e < row->n_entries; e++)
        hash = hash_combine(hash_combine(hash, row->columns[e]), row->values[e]);
    return hash;
}

bool count_distinct(const MetricSpace *space, const Features *x, size_t limit, size_t *out,
                    Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    Point point;
    uint64_t *hashes;
    TRY(points_init(&point, 1, x, (Rows){0, x->rows}, &arena, err));
    TRY(ARENA_NEW(&arena, hashes, limit, err));

    size_t distinct = 0;
    for (size_t row = 0; row < x->rows && distinct < limit; row++) {
        point_load(&point, space, x, row);
        hashes[distinct] = point_hash(&point);
        if (!point.is_zero && !g_hash_table_contains(seen, &hashes[distinct]))
            g_hash_table_add(seen, &hashes[distinct++]);
    }
    *out = distinct;
    return true;
}
