#include "fitd/algo/kernel.h"

#include "fitd/algo/centring.h"

/* Leaves room to square the kernel's values and to sum them. */
static const double MAX_KERNEL_VALUE = 1e150;

bool kernel_scales(KernelKind kind, const Layout *layout, Arena *arena, const Affine **out,
                   Error *err)
{
    if (kind == KERNEL_LINEAR || kind == KERNEL_RBF)
        return layout_centred_scales(layout, arena, out, err);
    *out = layout->scales;
    return true;
}

static size_t max_sparse_entries(const Features *x, Rows rows)
{
    size_t levels = rows.count * x->layout->n_categories;
    if (x->layout->n_words == 0)
        return levels;
    return levels + x->words.starts[rows.first + rows.count] - x->words.starts[rows.first];
}

size_t points_bytes(const Features *x)
{
    return x->rows * (x->layout->n_numbers + 2) * sizeof(double) +
           max_sparse_entries(x, (Rows){0, x->rows}) * (sizeof(double) + sizeof(uint32_t));
}

bool points_of(const Features *x, const Affine *scales, Rows rows, Arena *arena, Points *out,
               Error *err)
{
    size_t dense = x->layout->n_numbers, entries = max_sparse_entries(x, rows);
    double *numbers, *values;
    uint64_t *starts;
    uint32_t *columns;
    TRY(ARENA_NEW(arena, numbers, saturating_mul(rows.count, dense), err));
    TRY(ARENA_NEW(arena, starts, rows.count + 1, err));
    TRY(ARENA_NEW(arena, columns, entries, err));
    TRY(ARENA_NEW(arena, values, entries, err));
    for (size_t r = 0; r < rows.count; r++) {
        for (size_t j = 0; j < dense; j++)
            numbers[r * dense + j] = affine_apply(scales[j], x->numbers[j][rows.first + r]);
        starts[r + 1] = starts[r] + features_list_sparse(x, rows.first + r, 0, columns + starts[r],
                                                         values + starts[r]);
    }
    Points points = {rows.count, dense, x->layout->width, numbers, starts, columns, values, NULL};
    TRY(points_add_norms(&points, arena, err));
    *out = points;
    return true;
}

bool points_add_norms(Points *points, Arena *arena, Error *err)
{
    double *norms;
    TRY(ARENA_NEW(arena, norms, points->count, err));
    for (size_t p = 0; p < points->count; p++)
        norms[p] = similarity_kernels()->norm(points, p);
    points->norms = norms;
    return true;
}

size_t points_entries(const Points *points)
{
    return points->dense + chunks_of(points->starts[points->count], MAX(points->count, 1));
}

double point_dot(const Points *points, size_t point, const double *weights)
{
    size_t dense = points->dense;
    double sum = dense_kernels()->dot(points->numbers + point * dense, weights, dense);
    for (uint64_t e = points->starts[point]; e < points->starts[point + 1]; e++)
        sum += points->values[e] * weights[points->columns[e]];
    return sum;
}

void point_add(const Points *points, size_t point, double factor, double *weights)
{
    dense_kernels()->axpy(factor, points->numbers + point * points->dense, weights, points->dense);
    for (uint64_t e = points->starts[point]; e < points->starts[point + 1]; e++)
        weights[points->columns[e]] += factor * points->values[e];
}

void panel_fill(const Points *points, Subset members, double *panel)
{
    for (size_t m = 0; m < members.count; m++) {
        size_t point = members.items[m];
        for (size_t j = 0; j < points->dense; j++)
            panel[j * PANEL_POINTS + m] = points->numbers[point * points->dense + j];
        for (uint64_t e = points->starts[point]; e < points->starts[point + 1]; e++)
            panel[(size_t)points->columns[e] * PANEL_POINTS + m] = points->values[e];
        panel[points->width * PANEL_POINTS + m] = points->norms[point];
    }
}

void panel_clear(const Points *points, Subset members, double *panel)
{
    for (size_t m = 0; m < members.count; m++) {
        const uint64_t *starts = points->starts + members.items[m];
        for (uint64_t e = starts[0]; e < starts[1]; e++)
            panel[(size_t)points->columns[e] * PANEL_POINTS + m] = 0;
    }
}

bool subset_of_all(size_t count, Arena *arena, Subset *out, Error *err)
{
    uint32_t *items;
    TRY(ARENA_NEW(arena, items, count, err));
    for (size_t i = 0; i < count; i++)
        items[i] = (uint32_t)i;
    *out = (Subset){items, count};
    return true;
}

/* The variance of all the entries of the uncentred matrix together, which is X.var() in
 * scikit-learn. It equals the mean of the columns' variances plus the variance of their means. */
static bool overall_variance(const Layout *layout, const Points *points, const double *row_weights,
                             double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    double *means, within = 0, rows = total_weight(row_weights, points->count);
    TRY(ARENA_NEW(&arena, means, layout->width, err));
    for (size_t p = 0; p < points->count; p++) {
        double weight = weight_or_one(row_weights, p);
        for (uint64_t e = points->starts[p]; e < points->starts[p + 1]; e++) {
            means[points->columns[e]] += weight * points->values[e];
            within += weight * points->values[e] * points->values[e];
        }
    }
    for (size_t j = layout->n_numbers; j < layout->width; j++) {
        within -= means[j] * means[j] / rows;
        means[j] /= rows;
    }
    within = fmax(within, 0) / rows;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        double deviation = layout->moments[j].deviation * layout->scales[j].factor;
        means[j] = affine_apply(layout->scales[j], layout->moments[j].mean);
        within += deviation * deviation;
    }
    double between = moments_of(means, layout->width).deviation;
    *out = within / (double)layout->width + between * between;
    return true;
}

static bool resolve_gamma(NumberOrWord asked, const Layout *layout, const Points *points,
                          const double *row_weights, double *out, Error *err)
{
    double variance = 1;
    if (asked.word == GAMMA_SCALE)
        TRY(overall_variance(layout, points, row_weights, &variance, err));
    double automatic = 1 / ((double)layout->width * variance);
    *out = !isnan(asked.number) ? asked.number : isfinite(automatic) ? automatic : 1;
    return true;
}

/* An upper bound on |K(x, z)| for points whose squared norm is at most `norm`. */
static double kernel_bound(Kernel kernel, double norm)
{
    if (kernel.kind == KERNEL_POLY)
        return pow(kernel.gamma * norm + fabs(kernel.coef0), kernel.degree);
    return kernel.kind == KERNEL_LINEAR ? norm : 1;
}

bool kernel_space_of(const Features *x, const double *row_weights, const KernelParams *params,
                     Arena *arena, KernelSpace *out, Error *err)
{
    const Affine *scales;
    Points points;
    double gamma, largest_norm = 0, mean_norm = 0;
    TRY(require_centrable_numbers(x->layout, err));
    TRY(kernel_scales(params->kernel, x->layout, arena, &scales, err));
    TRY(points_of(x, scales, (Rows){0, x->rows}, arena, &points, err));
    for (size_t p = 0; p < points.count; p++) {
        if (!isfinite(4 * points.norms[p]))
            return fail_kernel_overflow(err);
        largest_norm = MAX(largest_norm, points.norms[p]);
        mean_norm += points.norms[p] / (double)points.count;
    }
    TRY(resolve_gamma(params->gamma, x->layout, &points, row_weights, &gamma, err));

    Kernel kernel = kernel_with_gamma(params, gamma);
    double bound = kernel_bound(kernel, largest_norm);
    if (!(bound <= MAX_KERNEL_VALUE))
        return fail_kernel_overflow(err);
    *out = (KernelSpace){kernel, points, bound, kernel_bound(kernel, mean_norm)};
    return true;
}
