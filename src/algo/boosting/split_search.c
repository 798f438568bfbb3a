#include "split_search.h"

#include "fitd/base/pool.h"
#include "target_encoding.h"

/* A level is ordered as if it had so many more rows with no gradient, so that rare levels gather in
 * the middle. */
#define LEVEL_SMOOTHING 10

/* One column's bins, in the order in which thresholds pass them. */
typedef struct {
    size_t column, count;
    const uint8_t *levels; /* of a category; NULL for a number, whose bins are in order */
} BinOrder;

static SplitRules rules_of(const BinSplitSearch *search, size_t column)
{
    SplitRules rules = search->rules;
    rules.monotonic = (float)search->monotonic[search->table->columns[column].index];
    return rules;
}

/* The best subset of levels is a run of them in order of gradient over Hessian (Fisher, 1958).
 * Gradients are taken about each node's own mean. */
static size_t order_levels(const BinSplitSearch *search, const NodeHistogram *nodes, size_t count,
                           size_t column, uint8_t *levels)
{
    size_t n_levels = search->table->columns[column].n_bins, present = 0;
    double gradients[MAX_SPLIT_LEVELS] = {0}, hessians[MAX_SPLIT_LEVELS] = {0};
    double keys[MAX_SPLIT_LEVELS], hessian = 0, weight = 0;
    uint64_t is_present = 0;
    for (const NodeHistogram *node = nodes; node < nodes + count; node++) {
        const GradientSums *bins = bins_of(search->table, *node, column);
        double mean = node->total[SUM_GRADIENT] / (node->total[SUM_HESSIAN] + 1.0);
        for (size_t level = 0; level < n_levels; level++) {
            gradients[level] += bins[level][SUM_GRADIENT] - mean * bins[level][SUM_HESSIAN];
            hessians[level] += bins[level][SUM_HESSIAN];
            is_present |= (uint64_t)(bins[level][SUM_WEIGHT] > 0) << level;
        }
        hessian += node->total[SUM_HESSIAN];
        weight += node->total[SUM_WEIGHT];
    }
    double smoothing = 1 + LEVEL_SMOOTHING * search->weight_of_row * hessian / weight;
    for (size_t level = 0; level < n_levels; level++) {
        if (!(is_present >> level & 1))
            continue;
        double key = gradients[level] / (hessians[level] + smoothing);
        size_t place = present++;
        for (; place > 0 && keys[place - 1] > key; place--) {
            keys[place] = keys[place - 1];
            levels[place] = levels[place - 1];
        }
        keys[place] = key;
        levels[place] = (uint8_t)level;
    }
    return present;
}

static const GradientSums *ordered_bins(const BinnedTable *table, NodeHistogram node,
                                        BinOrder order, GradientSums *room)
{
    const GradientSums *bins = bins_of(table, node, order.column);
    for (size_t i = 0; order.levels && i < order.count; i++)
        room[i] = bins[order.levels[i]];
    return order.levels ? room : bins;
}

/* The bin at a random quantile of a random node's rows, which leaves both children enough. */
static size_t random_bin(const BinSplitSearch *search, const NodeHistogram *nodes, size_t count,
                         BinOrder order)
{
    GradientSums room[MAX_SPLIT_LEVELS];
    NodeHistogram node = nodes[count > 1 ? rng_below(search->rng, count) : 0];
    const GradientSums *bins = ordered_bins(search->table, node, order, room);
    double least = search->rules.min_weight, spare = node.total[SUM_WEIGHT] - 2 * least;
    int32_t wanted = (int32_t)(least + rng_uniform(search->rng) * fmax(spare, 0)), weight = 0;
    size_t bin = 0;
    while (bin < order.count && (weight += bins[bin][SUM_WEIGHT]) < wanted && bin + 1 < order.count)
        bin++;
    bool leaves_too_few = node.total[SUM_WEIGHT] - weight < search->rules.min_weight;
    return bin > 0 && leaves_too_few ? bin - 1 : bin;
}

/* Tries the thresholds after some of the bins, and replaces `best` if one of them gains more. */
static void try_thresholds(const BinSplitSearch *search, const NodeHistogram *nodes, size_t count,
                           BinOrder order, Rows tried, bool missing_left, BinSplit *best)
{
    enum { PADDING = 16 }; /* the kernels work in whole vectors */
    const HistogramKernels *kernels = histogram_kernels();
    float gains[MAX_BINS + PADDING];
    memset(gains, 0, (tried.count + PADDING) * sizeof *gains);
    for (const NodeHistogram *node = nodes; node < nodes + count; node++) {
        GradientSums room[MAX_SPLIT_LEVELS], left = {0};
        const GradientSums *bins = ordered_bins(search->table, *node, order, room);
        for (size_t bin = 0; bin < tried.first; bin++)
            left += bins[bin];
        if (missing_left)
            left += bins[order.count];
        kernels->add_gains(bins + tried.first, tried.count, left, node->total,
                           rules_of(search, order.column), gains);
    }
    float gain = kernels->max_gain(gains, tried.count);
    if (gain <= best->gain)
        return;

    /* Where bins are empty several thresholds tie, and the middle one has the widest margin. */
    size_t first = 0, last;
    while (gains[first] != gain)
        first++;
    for (last = first; gains[last + 1] == gain;)
        last++;
    size_t bin = tried.first + (first + last) / 2;
    *best = (BinSplit){gain, (uint32_t)order.column, (uint32_t)bin, missing_left, 0};
    for (size_t i = bin + 1; order.levels && i < order.count; i++)
        best->right_levels |= UINT64_C(1) << order.levels[i];
}

static void try_column(const BinSplitSearch *search, const NodeHistogram *nodes, size_t count,
                       size_t index, BinSplit *best)
{
    const BinnedColumn *column = &search->table->columns[index];
    uint8_t levels[MAX_SPLIT_LEVELS];
    BinOrder order = {index, column->n_bins, NULL};
    if (column->is_category)
        order = (BinOrder){index, order_levels(search, nodes, count, index, levels), levels};
    Rows tried = {0, order.count};
    if (search->extra_trees)
        tried = (Rows){random_bin(search, nodes, count, order), 1};

    try_thresholds(search, nodes, count, order, tried, false, best);
    bool has_missing = false;
    for (size_t i = 0; column->has_missing && i < count; i++)
        has_missing |= bins_of(search->table, nodes[i], index)[column->n_bins][SUM_WEIGHT] > 0;
    if (has_missing)
        try_thresholds(search, nodes, count, order, tried, true, best);
}

/* Draws the i-th column of a search into `columns[i]`. */
static uint32_t draw_column(const BinSplitSearch *search, size_t i)
{
    size_t n_columns = search->table->n_columns;
    size_t drawn = search->max_features < n_columns ? i + rng_below(search->rng, n_columns - i) : i;
    uint32_t column = search->columns[drawn];
    search->columns[drawn] = search->columns[i];
    return search->columns[i] = column;
}

BinSplit find_best_split(const BinSplitSearch *search, const NodeHistogram *nodes, size_t count)
{
    BinSplit best = {0};
    for (size_t i = 0; i < search->max_features; i++)
        try_column(search, nodes, count, draw_column(search, i), &best);
    return best;
}

NodeHistogram sum_one_column(const BinnedColumn *column, const NodeRowList *node,
                             GradientSums *room)
{
    memset(room, 0, (column->n_bins + column->has_missing) * sizeof *room);
    for (size_t i = 0; i < node->count; i++)
        room[column->bins[node->rows[i]]] += node->values[i];
    return (NodeHistogram){room, node->total, true};
}

/* Columns are summed a group at a time, so that an addition need not wait for the one before. */
enum { GROUP_COLUMNS = 4, MIN_PART_COLUMNS = 128, MAX_PARTS = 16, CACHE_LINE = 64 };

typedef struct {
    const BinSplitSearch *search;
    const NodeRowList *node;
    Parts parts; /* of the drawn columns */
    BinSplit best[MAX_PARTS];
} ColumnSearchJob;

/* A group that is short repeats its last column. */
static void try_group(const ColumnSearchJob *job, Rows group, BinSplit *best)
{
    const BinSplitSearch *search = job->search;
    const NodeRowList node = *job->node;
    const uint32_t *drawn = search->columns + group.first;
    GradientSums sums[GROUP_COLUMNS][MAX_BINS + 4]; /* padded into different cache sets */
    const uint8_t *bins[GROUP_COLUMNS];
    for (size_t j = 0; j < GROUP_COLUMNS; j++) {
        const BinnedColumn *column = &search->table->columns[drawn[MIN(j, group.count - 1)]];
        bins[j] = column->bins;
        memset(sums[j], 0, (column->n_bins + column->has_missing) * sizeof *sums[j]);
    }
    for (size_t i = 0; i < node.count; i++) {
        size_t row = node.rows[i];
        GradientSums value = node.values[i];
#pragma GCC unroll 4
        for (size_t j = 0; j < GROUP_COLUMNS; j++)
            sums[j][bins[j][row]] += value;
    }
    for (size_t j = 0; j < group.count; j++) {
        size_t ahead = MIN(group.first + GROUP_COLUMNS + j, search->max_features - 1);
        for (size_t row = 0; row < search->table->training_rows; row += CACHE_LINE)
            __builtin_prefetch(search->table->columns[search->columns[ahead]].bins + row);
        try_column(search, &(NodeHistogram){sums[j], node.total, true}, 1, drawn[j], best);
    }
}

static bool try_part(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                     Error *err G_GNUC_UNUSED)
{
    ColumnSearchJob *job = context;
    Rows part = part_rows(job->parts, index);
    for (size_t group = 0; group < chunks_of(part.count, GROUP_COLUMNS); group++)
        try_group(job, rows_within(part, GROUP_COLUMNS, group), &job->best[index]);
    return true;
}

bool find_best_split_of_rows(const BinSplitSearch *search, const NodeRowList *node, BinSplit *out,
                             Error *err)
{
    size_t columns = search->max_features;
    ColumnSearchJob job = {search, node,
                           .parts = {columns, CLAMP(columns / MIN_PART_COLUMNS, 1, MAX_PARTS)}};
    for (size_t i = 0; i < columns; i++)
        draw_column(search, i);
    TRY(parallel_for(job.parts.count, try_part, &job, err));
    *out = job.best[0];
    for (size_t part = 1; part < job.parts.count; part++)
        if (job.best[part].gain > out->gain)
            *out = job.best[part];
    return true;
}

GradientSums left_child_sums(const BinnedTable *table, BinSplit split, NodeHistogram node)
{
    const BinnedColumn *column = &table->columns[split.column];
    const GradientSums *bins = bins_of(table, node, split.column);
    GradientSums left = {0};
    for (size_t bin = 0; bin < column->n_bins + column->has_missing; bin++)
        if (!bin_goes_right(column, split, bin))
            left += bins[bin];
    return left;
}

float gain_in_node(const BinSplitSearch *search, BinSplit split, NodeHistogram node)
{
    float gains[MAX_BINS] = {0};
    GradientSums left = left_child_sums(search->table, split, node);
    histogram_kernels()->add_gains(&left, 1, (GradientSums){0}, node.total,
                                   rules_of(search, split.column), gains);
    return gains[0];
}
