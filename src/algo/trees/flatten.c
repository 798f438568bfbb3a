#include "flatten.h"

#include "fitd/algo/weights.h"

#include "tree_features.h"

#include <malloc.h>

/* The fraction of a tree's total gain that comes from splits on one column of the table. */
typedef struct {
    size_t source;
    double fraction;
} ColumnImportance;

static void flat_tree_clear(void *object)
{
    FlatTree *flat = object;
    for (TreeStream stream = 0; stream < STREAM_COUNT; stream++)
        buffer_clear(&flat->streams[stream]);
    buffer_clear(&flat->importances);
}

bool flat_trees_new(size_t count, Arena *arena, FlatTree **out, Error *err)
{
    FlatTree *flats;
    TRY(ARENA_NEW(arena, flats, count, err));
    for (size_t i = 0; i < count; i++)
        arena_adopt(arena, &flats[i], flat_tree_clear);
    *out = flats;
    return true;
}

static bool put_u32(Buffer *stream, uint32_t value, Error *err)
{
    return buffer_append(stream, &value, sizeof value, err);
}

static bool put_f64(Buffer *stream, double value, Error *err)
{
    return buffer_append(stream, &value, sizeof value, err);
}

static bool put_list(Buffer *stream, const uint32_t *list, Error *err)
{
    return buffer_append(stream, list, (1 + 2 * (size_t)list[0]) * sizeof *list, err);
}

static bool put_node(const TrainingSet *data, const Tree *tree, const TreeNode *node,
                     Buffer *streams, Error *err)
{
    if (data->n_classes > 0)
        TRY(put_list(&streams[STREAM_CLASS_COUNTS], tree_list(tree, node->class_counts_at), err));
    else
        TRY(put_u32(&streams[STREAM_WEIGHTS], node->copies, err) &&
            put_f64(&streams[STREAM_MEANS], ldexp(node->mean, -data->target_shift), err));
    if (node->n_children == 0)
        return put_u32(&streams[STREAM_FEATURES], NO_FEATURE, err);
    TRY(put_u32(&streams[STREAM_FEATURES], node->feature, err));
    TRY(put_u32(&streams[STREAM_FALLBACKS], node->fallback, err));
    if (data->binned[node->feature].is_category)
        return put_list(&streams[STREAM_ROUTES], tree_list(tree, node->level_branches_at), err);
    return put_f64(&streams[STREAM_THRESHOLDS], node->threshold, err);
}

static bool put_importances(const TrainingSet *data, const TreeNode *nodes, const uint32_t *order,
                            size_t count, Buffer *out, Error *err)
{
    const Layout *layout = data->problem->shape.layout;
    g_auto(Arena) arena = {0};
    double *gains, total = 0;
    TRY(ARENA_NEW(&arena, gains, layout->sources.count, err));
    for (size_t i = 0; i < count; i++) {
        const TreeNode *node = &nodes[order[i]];
        double gain = node->n_children > 0 ? node->weighted_impurity : 0;
        for (size_t child = 0; child < node->n_children; child++)
            gain -= nodes[node->first_child + child].weighted_impurity;
        if (gain <= 0)
            continue;
        gains[layout->source_of[tree_feature_column(layout, node->feature)]] += gain;
        total += gain;
    }
    for (size_t source = 0; source < layout->sources.count; source++) {
        if (gains[source] > 0) {
            ColumnImportance importance = {source, gains[source] / total};
            TRY(buffer_append(out, &importance, sizeof importance, err));
        }
    }
    return true;
}

bool tree_flatten(const TrainingSet *data, const Tree *tree, FlatTree *flat, Error *err)
{
    g_auto(Arena) arena = {0};
    const TreeNode *nodes = tree_nodes(tree);
    uint32_t *queue;
    size_t count = 1;
    TRY(ARENA_NEW(&arena, queue, tree_size(tree), err));
    for (size_t i = 0; i < count; i++) {
        const TreeNode *node = &nodes[queue[i]];
        TRY(put_node(data, tree, node, flat->streams, err));
        for (uint32_t child = 0; child < node->n_children; child++)
            queue[count++] = node->first_child + child;
    }
    return put_importances(data, nodes, queue, count, &flat->importances, err);
}

/* The allocator would keep the many small freed buffers, which it cannot reuse for the large
 * arrays that come next. The forest would then be resident twice. */
static void return_to_system(size_t freed)
{
    enum { WORTH_RETURNING = 2 << 20 };
    if (freed >= WORTH_RETURNING)
        malloc_trim(0);
}

static bool store_stream(FlatTree *flats, size_t count, TreeStream stream, Bundle *arrays,
                         Error *err)
{
    ArrayType type = stream_formats[stream].type;
    size_t bytes = 0, item = type == ARRAY_F64 ? sizeof(double) : sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        bytes += flats[i].streams[stream].length;
    if (bytes / item > MAX_STREAM_ITEMS)
        return fail(err, ERR_TOO_LARGE, NULL,
                    "the trees are too large to store; lower n_estimators or max_depth, or raise "
                    "min_samples_leaf");
    char *next = bundle_add(arrays, stream_formats[stream].name, type, bytes / item, err);
    TRY(next);
    for (size_t i = 0; i < count; i++) {
        Text part = buffer_text(&flats[i].streams[stream]);
        next = mempcpy(next, part.bytes, part.length);
        buffer_clear(&flats[i].streams[stream]);
    }
    return_to_system(bytes);
    return true;
}

/* Averages the importances over the trees that have any gain. */
static bool store_importances(const Layout *layout, FlatTree *flats, size_t count, Bundle *arrays,
                              Error *err)
{
    double *importances;
    size_t trees = 0;
    TRY(BUNDLE_ADD(arrays, "importances", importances, layout->sources.count, err));
    for (FlatTree *flat = flats; flat < flats + count; flat++) {
        const ColumnImportance *items = (const ColumnImportance *)flat->importances.bytes;
        for (size_t i = 0; i < flat->importances.length / sizeof *items; i++)
            importances[items[i].source] += items[i].fraction;
        trees += flat->importances.length > 0;
        buffer_clear(&flat->importances);
    }
    for (size_t source = 0; source < layout->sources.count; source++)
        importances[source] /= (double)MAX(trees, 1);
    return true;
}

bool flat_trees_store_nodes(const Problem *problem, FlatTree *flats, size_t count, Bundle *arrays,
                            Error *err)
{
    TRY(bundle_put_size(arrays, "trees", count, err));
    TRY(bundle_put_size(arrays, "rows", problem->x.rows, err));
    TRY(store_importances(problem->shape.layout, flats, count, arrays, err));
    for (TreeStream stream = 0; stream < STREAM_COUNT; stream++)
        TRY(store_stream(flats, count, stream, arrays, err));
    return true;
}

bool flat_trees_store(const TrainingSet *data, FlatTree *flats, size_t count, Bundle *arrays,
                      Error *err)
{
    TRY(flat_trees_store_nodes(data->problem, flats, count, arrays, err));
    if (data->settings.row_copies)
        TRY(bundle_put_number(arrays, "weight_unit",
                              problem_weight(data->problem) / (double)data->settings.tree_copies,
                              err));
    return BUNDLE_COPY(arrays, "class.weights", data->settings.class_weights, data->n_classes, err);
}
