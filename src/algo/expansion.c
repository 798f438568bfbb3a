#include "fitd/algo/expansion.h"

/* The kernel's values are made a block at a time, which stays in the first-level cache. */
enum { BLOCK_ROWS = 8, BLOCK_VECTORS = 8 * PANEL_POINTS };

/* The most partial sums that one row keeps, to read the vectors in either direction. */
enum { MAX_PARTIAL_SUMS = 1024 };

/* The cost of evaluating the kernel function on a dot product, in multiply-adds. */
enum { FUNCTION_COST = 20 };

bool expansion_store(const KernelSpace *space, Subset vectors, Bundle *arrays, Error *err)
{
    const Points *points = &space->points;
    size_t dense = points->dense;
    uint64_t *starts;
    TRY(BUNDLE_ADD(arrays, "vector_starts", starts, vectors.count + 1, err));
    for (size_t v = 0; v < vectors.count; v++)
        starts[v + 1] =
            starts[v] + points->starts[vectors.items[v] + 1] - points->starts[vectors.items[v]];

    double *numbers, *values;
    uint32_t *columns;
    TRY(BUNDLE_ADD(arrays, "vector_numbers", numbers, vectors.count * dense, err));
    TRY(BUNDLE_ADD(arrays, "vector_columns", columns, starts[vectors.count], err));
    TRY(BUNDLE_ADD(arrays, "vector_values", values, starts[vectors.count], err));
    for (size_t v = 0; v < vectors.count; v++) {
        size_t point = vectors.items[v], first = points->starts[point];
        size_t entries = starts[v + 1] - starts[v];
        memcpy(numbers + v * dense, points->numbers + point * dense, dense * sizeof *numbers);
        memcpy(columns + starts[v], points->columns + first, entries * sizeof *columns);
        memcpy(values + starts[v], points->values + first, entries * sizeof *values);
    }
    return bundle_put_number(arrays, "gamma", space->kernel.gamma, err);
}

size_t expansion_bytes(const Features *x, size_t vectors)
{
    size_t unpacked = round_up_to_panels(vectors) * (x->layout->width + 3) * sizeof(double);
    return unpacked + MIN(points_bytes(x), 2 * unpacked);
}

/* Whether the `count` + 1 starts rise from 0 to `end`. */
static bool starts_are_valid(const uint64_t *starts, size_t count, size_t end)
{
    for (size_t i = 0; i < count; i++)
        if (starts[i] > starts[i + 1])
            return false;
    return starts[0] == 0 && starts[count] == end;
}

static bool load_vectors(const Layout *layout, const Bundle *arrays, Points *out, Error *err)
{
    size_t bounds = bundle_count(arrays, "vector_starts");
    size_t entries = bundle_count(arrays, "vector_columns");
    TRY(bundle_require(bounds >= 1 && bounds <= UINT32_MAX, "vector_starts", err));
    Points points = {.count = bounds - 1, .dense = layout->n_numbers, .width = layout->width};
    TRY(BUNDLE_GET(arrays, "vector_starts", points.starts, bounds, err));
    TRY(BUNDLE_GET(arrays, "vector_numbers", points.numbers,
                   saturating_mul(points.count, points.dense), err));
    TRY(BUNDLE_GET(arrays, "vector_columns", points.columns, entries, err));
    TRY(BUNDLE_GET(arrays, "vector_values", points.values, entries, err));
    TRY(bundle_require(starts_are_valid(points.starts, points.count, entries), "vector_starts",
                       err));
    for (size_t e = 0; e < entries; e++)
        TRY(bundle_require(points.columns[e] >= points.dense && points.columns[e] < points.width,
                           "vector_columns", err));
    *out = points;
    return true;
}

static bool pack_panels(Points vectors, Arena *arena, const double **out, Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t count = chunks_of(vectors.count, PANEL_POINTS), size = panel_doubles(vectors.width);
    double *panels;
    Subset all;
    TRY(points_add_norms(&vectors, &scratch, err));
    TRY(subset_of_all(vectors.count, &scratch, &all, err));
    TRY(ARENA_NEW(arena, panels, saturating_mul(count, size), err));
    for (size_t p = 0; p < count; p++)
        panel_fill(&vectors, subset_chunk(all, PANEL_POINTS, p), panels + p * size);
    *out = panels;
    return true;
}

bool expansion_open(const ProblemShape *shape, const Bundle *arrays, size_t groups, size_t outputs,
                    Arena *arena, KernelExpansion *out, Error *err)
{
    Points vectors;
    double gamma;
    TRY(load_vectors(shape->layout, arrays, &vectors, err));
    TRY(bundle_number(arrays, "gamma", &gamma, err) && bundle_require(gamma >= 0, "gamma", err));
    KernelExpansion opened = {
        .kernel = kernel_with_gamma(shape->params, gamma),
        .vectors = vectors.count,
        .groups = groups,
        .outputs = outputs,
        .row_cost = vectors.count * (points_entries(&vectors) + FUNCTION_COST + outputs),
    };
    TRY(BUNDLE_GET(arrays, "coefficients", opened.coefficients,
                   saturating_mul(outputs, vectors.count), err));
    TRY(BUNDLE_GET(arrays, "group_starts", opened.group_starts, groups + 1, err));
    TRY(bundle_require(starts_are_valid(opened.group_starts, groups, vectors.count), "group_starts",
                       err));
    TRY(kernel_scales(opened.kernel.kind, shape->layout, arena, &opened.scales, err));
    TRY(pack_panels(vectors, arena, &opened.panels, err));
    *out = opened;
    return true;
}

/* Adds to one row's sums the terms of a run of vectors, given their kernel values. */
static void add_terms(const KernelExpansion *expansion, Rows run, const double *values,
                      double *sums)
{
    const DenseKernels *dense = dense_kernels();
    for (size_t g = 0; g < expansion->groups; g++, sums += expansion->outputs) {
        size_t first = MAX(expansion->group_starts[g], run.first);
        size_t end = MIN(expansion->group_starts[g + 1], run.first + run.count);
        for (size_t o = 0; first < end && o < expansion->outputs; o++)
            sums[o] += dense->dot(expansion->coefficients + o * expansion->vectors + first,
                                  values + (first - run.first), end - first);
    }
}

static void add_block(const KernelExpansion *expansion, const Points *points, Subset rows, Rows run,
                      double *sums)
{
    _Alignas(64) double values[BLOCK_ROWS * BLOCK_VECTORS];
    const SimilarityKernels *similarity = similarity_kernels();
    size_t size = panel_doubles(points->width), row_sums = expansion->groups * expansion->outputs;
    const double *panel = expansion->panels + run.first / PANEL_POINTS * size;
    for (size_t done = 0; done < run.count; done += PANEL_POINTS, panel += size)
        similarity->block(&expansion->kernel, points, rows, panel, values + done, BLOCK_VECTORS);
    for (size_t r = 0; r < rows.count; r++)
        add_terms(expansion, run, values + r * BLOCK_VECTORS, sums + rows.items[r] * row_sums);
}

/* One row does little with each vector, so its time goes in fetching them. If they overflow the
 * cache, the last ones that the previous row read are still there. So a thread reads them forwards
 * and backwards in turn. The blocks' sums are added in the usual order, which gives the same bits.
 */
static void add_blocks_to_row(const KernelExpansion *expansion, const Points *points, Subset row,
                              double *sums)
{
    static _Thread_local bool backwards;
    size_t blocks = chunks_of(expansion->vectors, BLOCK_VECTORS);
    size_t row_sums = expansion->groups * expansion->outputs;
    double partial[MAX_PARTIAL_SUMS];
    memset(partial, 0, blocks * row_sums * sizeof *partial);
    backwards = !backwards;
    for (size_t i = 0; i < blocks; i++) {
        size_t v = backwards ? blocks - 1 - i : i;
        add_block(expansion, points, row, rows_chunk(expansion->vectors, BLOCK_VECTORS, v),
                  partial + v * row_sums);
    }
    for (size_t v = 0; v < blocks; v++)
        for (size_t s = 0; s < row_sums; s++)
            sums[s] += partial[v * row_sums + s];
}

bool expansion_sums(const KernelExpansion *expansion, const Features *x, Rows rows, double *sums,
                    Error *err)
{
    g_auto(Arena) arena = {0};
    Points points;
    Subset all;
    TRY(points_of(x, expansion->scales, rows, &arena, &points, err));
    TRY(subset_of_all(rows.count, &arena, &all, err));
    size_t blocks = chunks_of(expansion->vectors, BLOCK_VECTORS);
    size_t row_sums = expansion->groups * expansion->outputs;
    memset(sums, 0, rows.count * row_sums * sizeof *sums);
    if (rows.count == 1 && blocks * row_sums <= MAX_PARTIAL_SUMS) {
        add_blocks_to_row(expansion, &points, all, sums);
        return true;
    }
    for (size_t v = 0; v < blocks; v++)
        for (size_t r = 0; r < chunks_of(rows.count, BLOCK_ROWS); r++)
            add_block(expansion, &points, subset_chunk(all, BLOCK_ROWS, r),
                      rows_chunk(expansion->vectors, BLOCK_VECTORS, v), sums);
    return true;
}

/* K(x, z) from x.z, for `count` vectors z with these squared norms. */
static OnnxValue onnx_kernel(Kernel kernel, OnnxGraph *g, OnnxValue points, OnnxValue products,
                             const double *norms, size_t count)
{
    if (kernel.kind == KERNEL_LINEAR)
        return products;
    if (kernel.kind == KERNEL_RBF) {
        OnnxValue both =
            ONNX(g, "Add", onnx_squared_norm(g, points), ONNX_DOUBLES(g, norms, count));
        OnnxValue squares = ONNX(g, "Sub", both, ONNX(g, "Add", products, products));
        squares = ONNX(g, "Max", squares, onnx_number(g, 0));
        return ONNX(g, "Exp", ONNX(g, "Mul", squares, onnx_number(g, -kernel.gamma)));
    }
    OnnxValue inner = onnx_line(g, products, kernel.gamma, kernel.coef0);
    return kernel.kind == KERNEL_POLY ? ONNX(g, "Pow", inner, onnx_number(g, kernel.degree))
                                      : ONNX(g, "Tanh", inner);
}

/* A group that has no vectors is given one whose coefficients are 0. */
static OnnxValue onnx_group_sums(const KernelExpansion *expansion, size_t group, OnnxGraph *g,
                                 OnnxValue points, size_t width)
{
    size_t first = expansion->group_starts[group], end = expansion->group_starts[group + 1];
    size_t count = MAX(end - first, 1), outputs = expansion->outputs;
    double *vectors, *norms, *coefficients;
    if (!ONNX_NEW(g, vectors, count * width) || !ONNX_NEW(g, norms, count) ||
        !ONNX_NEW(g, coefficients, outputs * count))
        return NULL;
    for (size_t v = first; v < end; v++) {
        const double *stored =
            expansion->panels + v / PANEL_POINTS * panel_doubles(width) + v % PANEL_POINTS;
        for (size_t j = 0; j < width; j++)
            vectors[(v - first) * width + j] = stored[j * PANEL_POINTS];
        norms[v - first] = stored[width * PANEL_POINTS];
        for (size_t o = 0; o < outputs; o++)
            coefficients[o * count + v - first] =
                expansion->coefficients[o * expansion->vectors + v];
    }
    OnnxValue products = onnx_dot(g, points, vectors, count, width);
    OnnxValue values = onnx_kernel(expansion->kernel, g, points, products, norms, count);
    return onnx_dot(g, values, coefficients, outputs, count);
}

OnnxValue expansion_onnx(const KernelExpansion *expansion, OnnxGraph *g, const OnnxFeatures *x)
{
    OnnxValue points = onnx_pack_rows(g, x, expansion->scales), *sums;
    if (!ONNX_NEW(g, sums, expansion->groups))
        return NULL;
    for (size_t group = 0; group < expansion->groups; group++)
        sums[group] = onnx_group_sums(expansion, group, g, points, x->layout->width);
    return onnx_node(g, "Concat", "axis", 1, sums, expansion->groups);
}
