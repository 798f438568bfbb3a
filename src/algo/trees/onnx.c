/* ONNX's TreeEnsembleRegressor answers in floats, and has neither sets of levels nor multiway
 * splits. So the graph walks the trees itself, in doubles. It holds the node that each row has
 * reached in each tree, and all of them take one step at a time:
 *
 *     node = columns[row, column[node]] > threshold[node] ? right[node] : left[node]
 *
 * The columns are the numbers, then the categories' codes, and then the numbers again with infinity
 * for NaN, for the splits that send a missing value right. A split of a category becomes a binary
 * search for its code. A leaf is its own child, and keeps its value in place of a threshold. */
#include "onnx.h"

#include "tree_features.h"

/* The codes from `first` up to the next run's all lead to one child. */
typedef struct {
    uint32_t first, child;
} LevelRun;

/* The ensemble's nodes keep their numbers, and those of the searches follow them. */
typedef struct {
    const Ensemble *ensemble;
    int32_t *columns, *lefts, *rights;
    double *thresholds;
    size_t count;

    uint32_t *steps; /* that a walk may need to reach each of the ensemble's nodes */
    size_t max_steps;
    LevelRun *runs; /* scratch space */

    /* A classifier's leaf has the index of one of these rows. The first are for the pure leaves. */
    double *probabilities;
    size_t n_probabilities;
} WalkTables;

static void set_node(WalkTables *tables, size_t node, size_t column, double threshold, size_t left,
                     size_t right)
{
    tables->columns[node] = (int32_t)column;
    tables->thresholds[node] = threshold;
    tables->lefts[node] = (int32_t)left;
    tables->rights[node] = (int32_t)right;
}

static double leaf_value(WalkTables *tables, const StoredNode *leaf)
{
    const Ensemble *ensemble = tables->ensemble;
    PairList counts = leaf->class_counts;
    if (counts.count <= 1)
        return counts.count == 1 ? counts.items[0][0] : leaf->mean;
    double *row = tables->probabilities + tables->n_probabilities * ensemble->n_classes;
    for (size_t i = 0; i < counts.count; i++) {
        uint32_t label = counts.items[i][0];
        row[label] = counts.items[i][1] * ensemble->class_weights[label] / leaf->weight;
    }
    return (double)tables->n_probabilities++;
}

static size_t add_run(LevelRun *runs, size_t count, uint32_t first, uint32_t child)
{
    if (count > 0 && runs[count - 1].child == child)
        return count;
    runs[count] = (LevelRun){first, child};
    return count + 1;
}

/* There are at least two runs, and at most one more than twice the routes. */
static size_t list_runs(const StoredNode *split, uint32_t first_child, LevelRun *runs)
{
    size_t count = 0;
    uint32_t next = 0;
    for (size_t i = 0; i < split->routes.count; i++) {
        const uint32_t *route = split->routes.items[i];
        if (route[0] > next)
            count = add_run(runs, count, next, first_child + split->fallback);
        count = add_run(runs, count, route[0], first_child + route[1]);
        next = route[0] + 1;
    }
    count = add_run(runs, count, next, first_child + split->fallback);
    if (count == 1) /* every level goes the same way */
        runs[count++] = runs[0];
    return count;
}

/* Makes `node` the root of a search among the runs. */
static void add_search(WalkTables *tables, size_t node, size_t column, const LevelRun *runs,
                       size_t count)
{
    size_t half = count / 2;
    size_t left = half > 1 ? tables->count++ : runs[0].child;
    size_t right = count - half > 1 ? tables->count++ : runs[half].child;
    set_node(tables, node, column, runs[half].first - 0.5, left, right);
    if (half > 1)
        add_search(tables, left, column, runs, half);
    if (count - half > 1)
        add_search(tables, right, column, runs + half, count - half);
}

/* Returns the most steps that the node takes. */
static uint32_t add_node(WalkTables *tables, uint32_t index, const StoredNode *node,
                         uint32_t first_child)
{
    if (node->n_children == 0) {
        set_node(tables, index, 0, leaf_value(tables, node), index, index);
        return 0;
    }
    if (node->routes.count == 0) {
        size_t offset = node->fallback * tree_feature_count(tables->ensemble->layout);
        set_node(tables, index, offset + node->feature, node->threshold, first_child,
                 first_child + 1);
        return 1;
    }
    size_t runs = list_runs(node, first_child, tables->runs);
    add_search(tables, index, node->feature, tables->runs, runs);
    return g_bit_storage(runs - 1);
}

static bool add_tree(WalkTables *tables, size_t tree, Error *err)
{
    const Ensemble *ensemble = tables->ensemble;
    StreamCursor cursor = ensemble->starts[tree];
    for (uint32_t index = ensemble_root(ensemble, tree), end = index + 1; index < end; index++) {
        StoredNode node;
        TRY(ensemble_read(ensemble, &cursor, &node, err));
        uint32_t steps = tables->steps[index] + add_node(tables, index, &node, end);
        tables->max_steps = MAX(tables->max_steps, steps);
        for (size_t i = 0; i < node.n_children; i++)
            tables->steps[end++] = steps;
    }
    return true;
}

static bool fill_tables(const Ensemble *ensemble, Arena *arena, WalkTables *out, Error *err)
{
    size_t nodes = ensemble->lengths[STREAM_FEATURES], classes = ensemble->n_classes;
    size_t capacity = nodes + ensemble->lengths[STREAM_ROUTES], rows = classes;
    for (size_t node = 0; classes > 0 && node < nodes; node++)
        rows +=
            ensemble->packed[node].slot == SLOT_OF_LEAF && ensemble->packed[node].label == NO_CODE;
    if (capacity > INT32_MAX)
        return fail(err, ERR_INVALID, "format", "the trees are too large for ONNX; train fewer");

    WalkTables tables = {ensemble, .count = nodes, .n_probabilities = classes};
    TRY(ARENA_NEW(arena, tables.columns, capacity, err));
    TRY(ARENA_NEW(arena, tables.lefts, capacity, err));
    TRY(ARENA_NEW(arena, tables.rights, capacity, err));
    TRY(ARENA_NEW(arena, tables.thresholds, capacity, err));
    TRY(ARENA_NEW(arena, tables.steps, nodes, err));
    TRY(ARENA_NEW(arena, tables.runs, 2 * ensemble->layout->width + 1, err));
    TRY(ARENA_NEW(arena, tables.probabilities, saturating_mul(rows, classes), err));
    for (size_t label = 0; label < classes; label++)
        tables.probabilities[label * classes + label] = 1;
    for (size_t tree = 0; tree < ensemble->n_trees; tree++)
        TRY(add_tree(&tables, tree, err));
    *out = tables;
    return true;
}

static OnnxValue columns_of(OnnxGraph *g, const OnnxFeatures *x)
{
    const Layout *layout = x->layout;
    OnnxValue columns = x->numbers;
    if (layout->n_categories > 0) {
        OnnxValue codes = onnx_node(g, "Concat", "axis", 1, x->codes, layout->n_categories);
        columns = onnx_append(g, columns, onnx_cast(g, codes, ONNX_DOUBLE));
    }
    if (layout->n_numbers == 0)
        return columns;
    OnnxValue is_missing = ONNX(g, "IsNaN", x->numbers);
    return onnx_append(g, columns,
                       ONNX(g, "Where", is_missing, onnx_number(g, INFINITY), x->numbers));
}

/* The value of the leaf that each row reaches in each tree, as a list of N * trees. The walks are
 * one list because GatherElements is then several times as fast as Gather. */
static OnnxValue walk(const WalkTables *tables, OnnxGraph *g, const OnnxFeatures *x)
{
    size_t n_trees = tables->ensemble->n_trees, count = tables->count;
    int32_t *roots;
    if (!ONNX_NEW(g, roots, n_trees))
        return NULL;
    for (size_t tree = 0; tree < n_trees; tree++)
        roots[tree] = (int32_t)ensemble_root(tables->ensemble, tree);
    OnnxValue as_list = ONNX_INTEGERS(g, -1), by_row = ONNX_INTEGERS(g, -1, (int64_t)n_trees);
    OnnxValue columns = ONNX_CONSTANT(g, ONNX_INT32, tables->columns, count);
    OnnxValue lefts = ONNX_CONSTANT(g, ONNX_INT32, tables->lefts, count);
    OnnxValue rights = ONNX_CONSTANT(g, ONNX_INT32, tables->rights, count);
    OnnxValue thresholds = ONNX_DOUBLES(g, tables->thresholds, count);
    OnnxValue matrix = columns_of(g, x);

    OnnxValue at = ONNX(g, "Expand", ONNX_CONSTANT(g, ONNX_INT32, roots, n_trees),
                        ONNX(g, "Shape", onnx_pick(g, matrix, 1, 0)));
    at = ONNX(g, "Reshape", at, as_list);
    for (size_t step = 0; step < MAX(tables->max_steps, 1); step++) {
        OnnxValue column = ONNX(g, "Reshape", ONNX(g, "GatherElements", columns, at), by_row);
        OnnxValue cell = ONNX_WITH(g, "GatherElements", "axis", 1, matrix, column);
        OnnxValue goes_right = ONNX(g, "Greater", ONNX(g, "Reshape", cell, as_list),
                                    ONNX(g, "GatherElements", thresholds, at));
        at = ONNX(g, "Where", goes_right, ONNX(g, "GatherElements", rights, at),
                  ONNX(g, "GatherElements", lefts, at));
    }
    return ONNX(g, "GatherElements", thresholds, at);
}

OnnxValue ensemble_onnx_sum(const Ensemble *ensemble, OnnxGraph *g, const OnnxFeatures *x,
                            size_t outputs)
{
    WalkTables tables;
    if (g->failed || !fill_tables(ensemble, &g->arena, &tables, g->err)) {
        g->failed = true;
        return NULL;
    }
    OnnxValue leaves = walk(&tables, g, x);
    size_t terms = ensemble->n_trees / outputs;
    if (ensemble->n_classes > 0) {
        OnnxValue rows = ONNX_DOUBLES(g, tables.probabilities, tables.n_probabilities, outputs);
        leaves = ONNX(g, "Gather", rows, onnx_cast(g, leaves, ONNX_INT64));
        terms = ensemble->n_trees;
    }
    leaves = ONNX(g, "Reshape", leaves, ONNX_INTEGERS(g, -1, (int64_t)terms, (int64_t)outputs));

    /* Unlike ReduceSum, this adds in the trees' order, so a tied vote ends as it does here. */
    OnnxValue sums = ONNX(g, "CumSum", leaves, onnx_integer(g, 1));
    return ONNX(g, "Flatten", onnx_pick(g, sums, 1, terms - 1));
}

OnnxValue ensemble_onnx_vote(const Ensemble *ensemble, OnnxGraph *g, const OnnxFeatures *x)
{
    OnnxValue sums = ensemble_onnx_sum(ensemble, g, x, MAX(ensemble->n_classes, 1));
    return ONNX(g, "Div", sums, onnx_number(g, (double)ensemble->n_trees));
}

OnnxOutputs ensemble_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    return (OnnxOutputs){.values = ensemble_onnx_vote(estimator->state, g, x)};
}
