#include "centres.h"

/* A zero row costs as much as a unit vector at right angles to the centre. */
static const double ZERO_ROW_COST = 2;

bool centres_init(Centres *centres, const MetricSpace *space, size_t count, Arena *arena,
                  Error *err)
{
    *centres = (Centres){space, distance_kernels(), count, costs_capacity(count), NULL, NULL};
    return ARENA_NEW(arena, centres->values, saturating_mul(space->width, centres->stride), err) &&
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

void centres_set_to_point(Centres *centres, size_t centre, const Point *point)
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

static void compute_costs(const Centres *centres, size_t first, size_t count, const Point *point,
                          double *costs)
{
    if (point->is_zero) {
        for (size_t c = first; c < first + count; c++)
            costs[c] = ZERO_ROW_COST;
        return;
    }
    DistanceCost cost = centres->space->metric == METRIC_MANHATTAN ? COST_ABSOLUTE : COST_SQUARE;
    DoubleCentres exact = {centres->values, centres->sparse_costs, centres->stride};
    centres->kernels->costs(cost, &point->row, &exact, first, count, costs);
}

uint32_t centres_nearest(const Centres *centres, const Point *point, double *costs)
{
    compute_costs(centres, 0, centres->count, point, costs);
    uint32_t nearest = 0;
    double min_cost = costs[0];
    for (uint32_t c = 1; c < centres->count; c++) {
        nearest = costs[c] < min_cost ? c : nearest;
        min_cost = MIN(costs[c], min_cost);
    }
    return nearest;
}

double centres_cost(const Centres *centres, size_t centre, const Point *point, double *costs)
{
    compute_costs(centres, centre, 1, point, costs);
    return costs[centre];
}

bool centres_label(const Centres *centres, const Features *x, Sample sample, Progress progress,
                   uint32_t *labels, Error *err)
{
    g_auto(Arena) arena = {0};
    Point point;
    double *costs;
    TRY(points_init(&point, 1, x, (Rows){0, x->rows}, &arena, err));
    TRY(ARENA_NEW(&arena, costs, centres->stride, err));
    for (size_t i = 0; i < sample.count; i++) {
        TRY(progress_check(progress, err));
        point_load(&point, centres->space, x, sample.rows[i]);
        labels[i] = centres_nearest(centres, &point, costs);
    }
    return true;
}
