#include "learner.h"

#include "row_partition.h"

/* A child with less would take a huge step on almost no evidence. */
#define MIN_CHILD_HESSIAN 1e-3

/* Beyond this, in units of the total Hessian, single precision would overflow. */
#define MAX_RELATIVE_L2 1e6

struct TreeLearner {
    const BinnedTable *table;
    LearnerSettings settings;
    Quantiser quantiser;
    RowPartition *partition;
    BinSplitSearch search;
    Rng rng;
    Arena *arena;

    /* Histograms that no node holds. The last one freed is likeliest to be in the cache. */
    GradientSums **spare;
    size_t n_spare;
    NodeRowList listed; /* scratch, for summing on demand */

    /* The tree that is growing. */
    GradientUnits units;
    BoostedNode *nodes;
    uint32_t *leaves;
    size_t n_leaves;
    NodeHistogram *level;
    uint16_t *leaf_of_row;
};

bool tree_learner_new(const BinnedTable *table, IntegerWeights weights, LearnerSettings settings,
                      uint64_t seed, Arena *arena, TreeLearner **out, Error *err)
{
    size_t max_nodes = 2 * settings.max_leaves;
    TreeLearner *learner;
    TRY(ARENA_NEW(arena, learner, 1, err));
    *learner = (TreeLearner){table, settings, .rng = rng_stream(seed, 0), .arena = arena};
    double min_weight = ceil(settings.min_samples_leaf / weights.unit);
    learner->search = (BinSplitSearch){
        .table = table,
        .rules.min_weight = (int32_t)CLAMP(min_weight, 1, QUANTISED_TOTAL),
        .weight_of_row = 1 / weights.unit,
        .monotonic = settings.monotonic,
        .max_features = (size_t)ceil(settings.max_features * (double)table->n_columns),
        .extra_trees = settings.extra_trees,
        .rng = &learner->rng,
    };
    TRY(ARENA_NEW(arena, learner->search.columns, table->n_columns, err));
    for (uint32_t c = 0; c < table->n_columns; c++)
        learner->search.columns[c] = c;
    TRY(quantiser_init(&learner->quantiser, table->training_rows, weights, settings.subsample,
                       arena, err));
    TRY(row_partition_new(table, max_nodes, arena, &learner->partition, err));
    TRY(ARENA_NEW(arena, learner->spare, settings.max_leaves, err));
    TRY(ARENA_NEW(arena, learner->nodes, max_nodes, err));
    TRY(ARENA_NEW(arena, learner->leaves, settings.max_leaves, err));
    TRY(ARENA_NEW(arena, learner->level, settings.max_leaves, err));
    TRY(ARENA_NEW(arena, learner->leaf_of_row, table->rows, err));
    size_t listed = settings.sums_on_demand ? table->training_rows : 0;
    TRY(ARENA_NEW(arena, learner->listed.rows, listed, err));
    TRY(ARENA_NEW(arena, learner->listed.values, listed, err));
    *out = learner;
    return true;
}

static bool take_histogram(TreeLearner *learner, GradientSums **out, Error *err)
{
    if (learner->n_spare == 0)
        return ARENA_NEW(learner->arena, *out, learner->table->histogram_size, err);
    *out = learner->spare[--learner->n_spare];
    return true;
}

static void release_histogram(TreeLearner *learner, BoostedNode *node)
{
    if (node->histogram)
        learner->spare[learner->n_spare++] = g_steal_pointer(&node->histogram);
}

static NodeHistogram histogram_of(const BoostedNode *node)
{
    return (NodeHistogram){node->histogram, node->total, false};
}

static const NodeRowList *list_rows(TreeLearner *learner, size_t node)
{
    NodeRowList *list = &learner->listed;
    GradientSums total = {0};
    list->count = row_partition_list(learner->partition, node, list->rows);
    for (size_t i = 0; i < list->count; i++)
        total += list->values[i] = learner->quantiser.of_rows[list->rows[i]];
    list->total = total;
    return list;
}

static BoostedNode make_node(const TreeLearner *learner, GradientSums total,
                             const BoostedNode *parent)
{
    double hessian = total[SUM_HESSIAN] * learner->units.hessian + learner->settings.l2;
    double step = -total[SUM_GRADIENT] * learner->units.gradient / fmax(hessian, MIN_CHILD_HESSIAN);
    return (BoostedNode){CLAMP(step, parent->min, parent->max), parent->min, parent->max, total,
                         .depth = parent->depth + 1};
}

static bool may_split(const TreeLearner *learner, const BoostedNode *node)
{
    return node->depth < learner->settings.max_depth &&
           learner->n_leaves < learner->settings.max_leaves &&
           node->total[SUM_WEIGHT] / 2 >= learner->search.rules.min_weight;
}

/* Values that the node's rows lack go the way of most of its rows. */
static void route_bins(const TreeLearner *learner, BoostedNode *node, NodeHistogram histogram,
                       uint8_t goes_right[MAX_BINS])
{
    const BinnedColumn *column = &learner->table->columns[node->split.column];
    const GradientSums *bins = bins_of(learner->table, histogram, node->split.column);
    const BoostedNode *children = &learner->nodes[node->left_child];
    node->fallback_right = children[1].total[SUM_WEIGHT] > children[0].total[SUM_WEIGHT];
    if (column->has_missing && bins[column->n_bins][SUM_WEIGHT] > 0)
        node->fallback_right = !node->split.missing_left;
    memset(goes_right, node->fallback_right, MAX_BINS);
    if (!column->is_category) {
        memset(goes_right, true, column->n_bins);
        memset(goes_right, false, node->split.last_left_bin + 1);
        return;
    }
    for (size_t level = 0; level < column->n_bins; level++) {
        if (bins[level][SUM_WEIGHT] > 0) {
            node->present_levels |= UINT64_C(1) << level;
            goes_right[level] = bin_goes_right(column, node->split, level);
        }
    }
}

/* Under a monotonic constraint, no leaf below one child may pass a leaf below the other. */
static void bound_children(double direction, BoostedNode children[2])
{
    if (direction == 0)
        return;
    BoostedNode *lower = &children[direction < 0], *higher = &children[direction > 0];
    lower->max = higher->min = (lower->value + higher->value) / 2;
    lower->value = fmin(lower->value, lower->max);
    higher->value = fmax(higher->value, higher->min);
}

/* Applies the split of the leaf at this place in `leaves`. Only the lighter child's histogram is
 * summed from rows. The other child takes over its parent's, less that one. */
static bool split_leaf(TreeLearner *learner, size_t place, Error *err)
{
    const BinnedTable *table = learner->table;
    BoostedNode *node = &learner->nodes[learner->leaves[place]];
    uint32_t first_child = 2 * (uint32_t)learner->n_leaves - 1;
    BoostedNode *children = &learner->nodes[first_child];
    GradientSums room[MAX_BINS];
    NodeHistogram histogram =
        node->histogram ? histogram_of(node)
                        : sum_one_column(&table->columns[node->split.column],
                                         list_rows(learner, learner->leaves[place]), room);
    GradientSums left = left_child_sums(table, node->split, histogram);
    children[0] = make_node(learner, left, node);
    children[1] = make_node(learner, node->total - left, node);
    node->direction = learner->settings.monotonic[table->columns[node->split.column].index];
    bound_children(node->direction, children);
    node->left_child = first_child;
    node->gain = node->split.gain * QUANTISED_TOTAL * learner->units.gradient *
                 (learner->units.gradient / learner->units.hessian);

    bool lighter = children[1].total[SUM_WEIGHT] < left[SUM_WEIGHT];
    RowSplit split = {learner->leaves[place], first_child, table->columns[node->split.column].bins,
                      .summed_child = first_child + lighter};
    route_bins(learner, node, histogram, split.goes_right);
    learner->leaves[place] = first_child;
    learner->leaves[learner->n_leaves++] = first_child + 1;
    if (node->histogram && may_split(learner, &children[!lighter]))
        TRY(take_histogram(learner, &split.histogram, err));
    TRY(row_partition_split(learner->partition, &split, err));
    if (split.histogram) {
        histogram_kernels()->subtract(node->histogram, split.histogram, table->histogram_size);
        children[lighter].histogram = split.histogram;
        children[!lighter].histogram = g_steal_pointer(&node->histogram);
    }
    release_histogram(learner, node);
    if (!may_split(learner, &children[lighter]))
        release_histogram(learner, &children[lighter]);
    return true;
}

static bool search_leaf(TreeLearner *learner, size_t index, Error *err)
{
    BoostedNode *node = &learner->nodes[index];
    if (learner->settings.sums_on_demand && may_split(learner, node))
        return find_best_split_of_rows(&learner->search, list_rows(learner, index), &node->split,
                                       err);
    if (!node->histogram)
        return true;
    NodeHistogram histogram = histogram_of(node);
    node->split = find_best_split(&learner->search, &histogram, 1);
    if (node->split.gain == 0)
        release_histogram(learner, node);
    return true;
}

static bool grow_best_first(TreeLearner *learner, Error *err)
{
    BoostedNode *nodes = learner->nodes;
    TRY(search_leaf(learner, 0, err));
    while (learner->n_leaves < learner->settings.max_leaves) {
        size_t best = 0;
        for (size_t i = 1; i < learner->n_leaves; i++)
            if (nodes[learner->leaves[i]].split.gain > nodes[learner->leaves[best]].split.gain)
                best = i;
        if (nodes[learner->leaves[best]].split.gain == 0)
            break;
        TRY(split_leaf(learner, best, err));
        TRY(search_leaf(learner, learner->leaves[best], err));
        TRY(search_leaf(learner, learner->leaves[learner->n_leaves - 1], err));
    }
    return true;
}

/* A leaf that cannot take a level's split stays as it is, and may take the next. */
static bool grow_symmetric(TreeLearner *learner, Error *err)
{
    for (uint32_t depth = 0; depth < learner->settings.max_depth; depth++) {
        size_t n_leaves = learner->n_leaves, count = 0;
        for (size_t i = 0; i < n_leaves; i++)
            if (learner->nodes[learner->leaves[i]].histogram)
                learner->level[count++] = histogram_of(&learner->nodes[learner->leaves[i]]);
        BinSplit split =
            count > 0 ? find_best_split(&learner->search, learner->level, count) : (BinSplit){0};
        if (split.gain == 0)
            break;
        for (size_t i = 0; i < n_leaves && learner->n_leaves < learner->settings.max_leaves; i++) {
            BoostedNode *node = &learner->nodes[learner->leaves[i]];
            if (!node->histogram)
                continue;
            node->depth = depth;
            node->split = split;
            node->split.gain = gain_in_node(&learner->search, split, histogram_of(node));
            if (node->split.gain > 0)
                TRY(split_leaf(learner, i, err));
        }
    }
    return true;
}

static bool start_tree(TreeLearner *learner, const GradientPair *pairs, Error *err)
{
    const BinnedTable *table = learner->table;
    GradientSums *histogram = NULL;
    TRY(quantise_gradients(&learner->quantiser, pairs, rng_next(&learner->rng), &learner->units,
                           err));
    double total_hessian = learner->units.hessian * QUANTISED_TOTAL;
    SplitRules *rules = &learner->search.rules;
    rules->l2 = (float)fmin(learner->settings.l2 / total_hessian, MAX_RELATIVE_L2);
    rules->min_hessian =
        (int32_t)fmin(ceil(MIN_CHILD_HESSIAN / learner->units.hessian), QUANTISED_TOTAL);

    TRY(learner->settings.sums_on_demand || take_histogram(learner, &histogram, err));
    TRY(row_partition_reset(learner->partition, learner->quantiser.of_rows, histogram, err));
    GradientSums total = histogram ? (GradientSums){0} : list_rows(learner, 0)->total;
    for (size_t bin = 0; histogram && bin < table->matrix.offsets[1]; bin++)
        total += histogram[bin];
    double bound = learner->settings.max_value;
    BoostedNode *root = learner->nodes;
    *root = make_node(learner, total, &(BoostedNode){.min = -bound, .max = bound});
    root->depth = 0;
    root->histogram = histogram;
    learner->leaves[0] = 0;
    learner->n_leaves = 1;
    if (!may_split(learner, root))
        release_histogram(learner, root);
    return true;
}

bool tree_learner_grow(TreeLearner *learner, const GradientPair *pairs, BoostedTree *out,
                       Error *err)
{
    TRY(start_tree(learner, pairs, err));
    TRY(learner->settings.symmetric ? grow_symmetric(learner, err) : grow_best_first(learner, err));
    for (size_t i = 0; i < learner->n_leaves; i++)
        release_histogram(learner, &learner->nodes[learner->leaves[i]]);
    *out = (BoostedTree){learner->nodes, 2 * learner->n_leaves - 1, learner->leaf_of_row};
    return row_partition_label(learner->partition, learner->leaves, learner->n_leaves,
                               learner->leaf_of_row, err);
}

void boosted_tree_average(BoostedTree tree)
{
    for (size_t i = tree.count; i-- > 0;) {
        BoostedNode *node = &tree.nodes[i];
        const BoostedNode *left = &tree.nodes[node->left_child], *right = left + 1;
        if (node->left_child > 0)
            node->value =
                (left->value * left->total[SUM_WEIGHT] + right->value * right->total[SUM_WEIGHT]) /
                node->total[SUM_WEIGHT];
    }
}

/* The bounds from growing are on the scale of the old values, so they are found again. */
void boosted_tree_constrain(BoostedTree tree)
{
    boosted_tree_average(tree);
    for (const BoostedNode *node = tree.nodes; node < tree.nodes + tree.count; node++) {
        if (node->left_child == 0)
            continue;
        BoostedNode *children = &tree.nodes[node->left_child];
        for (BoostedNode *child = children; child < children + 2; child++) {
            child->min = node->min;
            child->max = node->max;
            child->value = CLAMP(child->value, node->min, node->max);
        }
        bound_children(node->direction, children);
    }
}
