/* With X the centred rows, the axes are X'u for the leading eigenvectors u of X X'. That matrix has
 * the order of the sample however wide the rows are, and is never formed, so words stay sparse. */
#include "plot.h"

#include "fitd/algo/sample.h"
#include "fitd/math/eigen.h"

enum { AXES = 2 };

/* The plotted rows are chosen from a larger sample, the pool. Even a small cluster gets
 * MIN_POINTS_PER_CLUSTER points, if the pool has that many of its rows. */
enum { MIN_POINTS_PER_CLUSTER = 5, MAX_POOLED_ROWS = 50000, MAX_POOLING_WORK = 20000000 };

/* An axis that explains less of the variance than this is only rounding error. */
#define MIN_VARIANCE_RATIO 1e-12

typedef struct {
    const Centres *centres;
    size_t count;
    Point *points;    /* their numbers are centred; their sparse entries cannot be */
    uint32_t *labels; /* the cluster of each point */
    double *mean;
    double total_scatter; /* the sum of the squared distances from the mean */
    double *axes;         /* AXES rows; one with no variance is zeros */
    double variance_ratios[AXES];
} ClusterPlot;

size_t plot_bytes(const Features *x, size_t clusters)
{
    enum { ROW_PADDING = 3 * 64 }; /* each of a point's arrays starts on a cache line */
    size_t count = MIN(x->rows, MAX_PLOTTED_ROWS);
    size_t row_values = x->layout->n_numbers + 2 * max_row_entries(x, (Rows){0, x->rows});
    return count * (sizeof(Point) + ROW_PADDING + row_values * sizeof(double)) +
           ((AXES + 1) * x->layout->width + 4 * costs_capacity(clusters)) * sizeof(double) +
           2 * MIN(x->rows, MAX_POOLED_ROWS) * sizeof(uint32_t) + eigen_lanczos_bytes(count, AXES);
}

/* Returns a size for the pool that is likely to include enough rows of the smallest cluster. */
static size_t pool_size(const Centres *centres, const uint64_t *sizes, const Features *x)
{
    size_t smallest = x->rows;
    for (size_t c = 0; c < centres->count; c++)
        if (sizes[c] > 0)
            smallest = MIN(smallest, sizes[c]);
    size_t words = features_word_entries(x) / x->rows;
    size_t row_work =
        centres->stride * (x->layout->n_numbers + x->layout->n_categories + words + 1);
    size_t affordable = MIN(MAX_POOLING_WORK / row_work, MAX_POOLED_ROWS);
    return MAX(MIN(x->rows / smallest * 2 * MIN_POINTS_PER_CLUSTER, affordable), MAX_PLOTTED_ROWS);
}

/* Counts of one cluster's rows: those in the pool, those to keep, and those seen so far. */
typedef struct {
    size_t pooled, to_keep, seen;
} ClusterQuota;

/* Keeps MAX_PLOTTED_ROWS rows of a larger pool. Each cluster gets its minimum, and the other slots
 * are divided in proportion to the clusters' remaining rows. The remainder of each division is
 * carried to the next cluster, so that no slot is lost. */
static bool subsample_pool(Sample *pool, uint32_t *labels, size_t clusters, Error *err)
{
    g_auto(Arena) arena = {0};
    ClusterQuota *quotas;
    TRY(ARENA_NEW(&arena, quotas, clusters, err));
    size_t min_each = MIN(MIN_POINTS_PER_CLUSTER, MAX_PLOTTED_ROWS / clusters), reserved = 0,
           kept = 0;
    for (size_t i = 0; i < pool->count; i++)
        reserved += quotas[labels[i]].pooled++ < min_each;

    size_t free_slots = MAX_PLOTTED_ROWS - reserved, other_rows = pool->count - reserved;
    for (size_t c = 0, carried = 0; c < clusters; c++) {
        size_t guaranteed = MIN(quotas[c].pooled, min_each);
        size_t numerator = carried + (quotas[c].pooled - guaranteed) * free_slots;
        quotas[c].to_keep = guaranteed + numerator / other_rows;
        carried = numerator % other_rows;
    }
    for (size_t i = 0; i < pool->count; i++) {
        ClusterQuota *quota = &quotas[labels[i]];
        if (quota->seen++ * quota->to_keep % quota->pooled < quota->to_keep) { /* evenly spaced */
            pool->rows[kept] = pool->rows[i];
            labels[kept++] = labels[i];
        }
    }
    pool->count = kept;
    return true;
}

static bool choose_points(ClusterPlot *plot, const uint64_t *sizes, const Problem *problem,
                          Arena *arena, Error *err)
{
    const Features *x = &problem->x;
    const Centres *centres = plot->centres;
    Sample sample;
    TRY(sample_evenly(x->rows, pool_size(centres, sizes, x), arena, &sample, err));
    TRY(ARENA_NEW(arena, plot->labels, sample.count, err));
    TRY(centres_label(centres, x, sample, problem->progress, plot->labels, err));
    if (sample.count > MAX_PLOTTED_ROWS)
        TRY(subsample_pool(&sample, plot->labels, centres->count, err));

    plot->count = sample.count;
    TRY(ARENA_NEW(arena, plot->points, plot->count, err));
    for (size_t i = 0; i < plot->count; i++)
        TRY(points_init(&plot->points[i], 1, x, (Rows){sample.rows[i], 1}, arena, err));
    points_load(plot->points, centres->space, x, sample.rows, plot->count);
    return true;
}

static void centre_numbers(ClusterPlot *plot)
{
    const DenseKernels *dense = dense_kernels();
    size_t n_numbers = plot->centres->space->n_numbers;
    const double *pivot = plot->points[0].row.numbers; /* so that a constant's mean is exact */
    for (size_t i = 0; i < plot->count; i++)
        for (size_t j = 0; j < n_numbers; j++)
            plot->mean[j] += plot->points[i].row.numbers[j] - pivot[j];
    for (size_t j = 0; j < n_numbers; j++)
        plot->mean[j] = pivot[j] + plot->mean[j] / (double)plot->count;
    for (size_t i = 0; i < plot->count; i++) {
        double *numbers = plot->points[i].row.numbers;
        dense->axpy(-1, plot->mean, numbers, n_numbers);
        plot->total_scatter += dense->dot(numbers, numbers, n_numbers);
    }
}

/* Finds the means of the sparse columns, and adds their scatter to the total. */
static bool average_entries(ClusterPlot *plot, Error *err)
{
    g_auto(Arena) arena = {0};
    const MetricSpace *space = plot->centres->space;
    uint32_t *present;
    TRY(ARENA_NEW(&arena, present, space->width, err));
    for (const Point *point = plot->points; point < plot->points + plot->count; point++) {
        for (size_t e = 0; e < point->row.n_entries; e++) {
            plot->mean[point->row.columns[e]] += point->row.values[e];
            present[point->row.columns[e]]++;
        }
    }
    for (size_t j = space->n_numbers; j < space->width; j++) {
        plot->mean[j] /= (double)plot->count;
        plot->total_scatter += (double)(plot->count - present[j]) * plot->mean[j] * plot->mean[j];
    }
    for (const Point *point = plot->points; point < plot->points + plot->count; point++) {
        for (size_t e = 0; e < point->row.n_entries; e++) {
            double deviation = point->row.values[e] - plot->mean[point->row.columns[e]];
            plot->total_scatter += deviation * deviation;
        }
    }
    return true;
}

/* axis = X' weights */
static void combine_rows(const ClusterPlot *plot, const double *weights, double *axis)
{
    const DenseKernels *dense = dense_kernels();
    size_t n_numbers = plot->centres->space->n_numbers, width = plot->centres->space->width;
    double total = 0;
    memset(axis, 0, width * sizeof *axis);
    for (size_t i = 0; i < plot->count; i++) {
        const MixedRow *row = &plot->points[i].row;
        dense->axpy(weights[i], row->numbers, axis, n_numbers);
        for (size_t e = 0; e < row->n_entries; e++)
            axis[row->columns[e]] += weights[i] * row->values[e];
        total += weights[i];
    }
    dense->axpy(-total, plot->mean + n_numbers, axis + n_numbers, width - n_numbers);
}

/* coordinates = X axis / unit */
static void project_rows(const ClusterPlot *plot, const double *axis, double unit,
                         double *coordinates)
{
    const DenseKernels *dense = dense_kernels();
    size_t n_numbers = plot->centres->space->n_numbers, width = plot->centres->space->width;
    double origin = dense->dot(plot->mean + n_numbers, axis + n_numbers, width - n_numbers);
    for (size_t i = 0; i < plot->count; i++) {
        const MixedRow *row = &plot->points[i].row;
        double sparse = 0;
        for (size_t e = 0; e < row->n_entries; e++)
            sparse += row->values[e] * axis[row->columns[e]];
        coordinates[i] = (dense->dot(row->numbers, axis, n_numbers) + (sparse - origin)) / unit;
    }
}

/* Multiplies by X X' divided by its trace. The eigenvalues of that matrix are the explained
 * variance ratios. */
static bool apply_gram(void *context, const double *vectors, size_t count, double *products,
                       Error *err G_GNUC_UNUSED)
{
    const ClusterPlot *plot = context;
    for (size_t k = 0; k < count; k++) {
        combine_rows(plot, vectors + k * plot->count, plot->axes);
        project_rows(plot, plot->axes, plot->total_scatter, products + k * plot->count);
    }
    return true;
}

static bool find_axes(ClusterPlot *plot, Progress progress, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t width = plot->centres->space->width;
    Eigenpairs pairs = {AXES, plot->count, plot->variance_ratios, NULL};
    bool converged; /* if not, the axes are all but tied, and any of them makes as good a plot */
    if (plot->count < AXES || !isnormal(plot->total_scatter))
        return true;
    TRY(ARENA_NEW(&arena, pairs.vectors, AXES * plot->count, err));
    TRY(eigen_lanczos((LinearOperator){apply_gram, plot}, 0, progress, pairs, &converged, err));
    for (size_t k = 0; k < AXES; k++) {
        double *axis = plot->axes + k * width;
        plot->variance_ratios[k] =
            plot->variance_ratios[k] < MIN_VARIANCE_RATIO ? 0 : fmin(plot->variance_ratios[k], 1);
        if (plot->variance_ratios[k] == 0) {
            memset(axis, 0, width * sizeof *axis);
            continue;
        }
        combine_rows(plot, pairs.vectors + k * plot->count, axis);
        normalise_vector(axis, width);
        orient_axis(axis, width);
    }
    return true;
}

static void write_points(const ClusterPlot *plot, Writer *out)
{
    const MetricSpace *space = plot->centres->space;
    double coordinates[AXES][MAX_PLOTTED_ROWS];
    for (size_t k = 0; k < AXES; k++)
        project_rows(plot, plot->axes + k * space->width, space->magnifier, coordinates[k]);
    write_array(out, "points");
    for (size_t i = 0; i < plot->count; i++)
        write_numbers(out, NULL, (double[]){coordinates[0][i], coordinates[1][i]}, AXES);
    write_end(out);
}

static void write_centres(const ClusterPlot *plot, const double *positions, Writer *out)
{
    const MetricSpace *space = plot->centres->space;
    write_array(out, "centers");
    for (size_t c = 0; c < plot->centres->count; c++, positions += space->width) {
        write_array(out, NULL);
        for (size_t k = 0; k < AXES; k++) {
            double coordinate = 0;
            for (size_t j = 0; j < space->width; j++)
                coordinate += (positions[j] - plot->mean[j]) * plot->axes[k * space->width + j];
            write_number(out, NULL, coordinate / space->magnifier);
        }
        write_end(out);
    }
    write_end(out);
}

bool plot_write(const Centres *centres, const double *positions, const uint64_t *sizes,
                const Problem *problem, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    ClusterPlot plot = {.centres = centres};
    TRY(ARENA_NEW(&arena, plot.mean, centres->space->width, err));
    TRY(ARENA_NEW(&arena, plot.axes, AXES * centres->space->width, err));
    TRY(choose_points(&plot, sizes, problem, &arena, err));
    centre_numbers(&plot);
    TRY(average_entries(&plot, err) && find_axes(&plot, problem->progress, err));

    write_points(&plot, out);
    write_numbers(out, "explained_variance_ratio", plot.variance_ratios, AXES);
    write_array(out, "clusters");
    for (size_t i = 0; i < plot.count; i++)
        write_count(out, NULL, plot.labels[i]);
    write_end(out);
    write_centres(&plot, positions, out);
    return true;
}
