#include "ensemble.h"

#include "tree_features.h"

const StreamFormat stream_formats[STREAM_COUNT] = {
    [STREAM_FEATURES] = {"node.attributes", ARRAY_U32},
    [STREAM_CLASS_COUNTS] = {"node.tallies", ARRAY_U32},
    [STREAM_WEIGHTS] = {"node.weights", ARRAY_U32},
    [STREAM_MEANS] = {"node.means", ARRAY_F64},
    [STREAM_FALLBACKS] = {"split.fallbacks", ARRAY_U32},
    [STREAM_THRESHOLDS] = {"split.thresholds", ARRAY_F64},
    [STREAM_ROUTES] = {"split.routes", ARRAY_U32},
};

typedef struct {
    const Ensemble *ensemble;
    uint32_t *at;
    Error *err;
} StreamReader;

static inline bool require(bool valid, TreeStream stream, Error *err)
{
    return bundle_require(valid, stream_formats[stream].name, err);
}

static inline bool has_items(StreamReader reader, TreeStream stream, size_t count)
{
    return require(reader.at[stream] + count <= reader.ensemble->lengths[stream], stream,
                   reader.err);
}

static inline bool read_u32(StreamReader reader, TreeStream stream, uint32_t *out)
{
    TRY(has_items(reader, stream, 1));
    *out = ((const uint32_t *)reader.ensemble->streams[stream])[reader.at[stream]++];
    return true;
}

static inline bool read_f64(StreamReader reader, TreeStream stream, double *out)
{
    TRY(has_items(reader, stream, 1));
    *out = ((const double *)reader.ensemble->streams[stream])[reader.at[stream]++];
    return true;
}

/* Reads a list, and verifies that its keys ascend and are below `key_limit`. */
static inline bool read_list(StreamReader reader, TreeStream stream, size_t key_limit,
                             PairList *out)
{
    TRY(has_items(reader, stream, 1));
    PairList list =
        pairs_at((const uint32_t *)reader.ensemble->streams[stream] + reader.at[stream]);
    TRY(has_items(reader, stream, 1 + 2 * list.count));
    for (size_t i = list.count; i-- > 0; key_limit = list.items[i][0])
        TRY(require(list.items[i][0] < key_limit, stream, reader.err));
    reader.at[stream] += 1 + 2 * (uint32_t)list.count;
    *out = list;
    return true;
}

static bool read_value(StreamReader reader, StoredNode *node)
{
    const Ensemble *ensemble = reader.ensemble;
    if (ensemble->n_classes == 0) {
        uint32_t weight;
        TRY(read_u32(reader, STREAM_WEIGHTS, &weight));
        node->weight = weight;
        return require(weight > 0, STREAM_WEIGHTS, reader.err) &&
               read_f64(reader, STREAM_MEANS, &node->mean);
    }
    TRY(read_list(reader, STREAM_CLASS_COUNTS, ensemble->n_classes, &node->class_counts));
    node->weight = class_counts_weight(node->class_counts, ensemble->class_weights);
    return require(node->weight > 0 && isfinite(node->weight), STREAM_CLASS_COUNTS, reader.err);
}

static bool read_routes(StreamReader reader, StoredNode *node)
{
    const Layout *layout = reader.ensemble->layout;
    size_t levels = layout_levels(layout, node->feature - layout->n_numbers);
    TRY(read_list(reader, STREAM_ROUTES, levels, &node->routes));
    PairList routes = node->routes;
    for (size_t i = 0; i < routes.count; i++) {
        uint32_t branch = routes.items[i][1];
        TRY(require(branch < routes.count, STREAM_ROUTES, reader.err));
        node->n_children = MAX(node->n_children, branch + 1);
    }
    return require(node->n_children >= 2, STREAM_ROUTES, reader.err);
}

static bool read_split(StreamReader reader, StoredNode *node)
{
    const Layout *layout = reader.ensemble->layout;
    TRY(require(node->feature < tree_feature_count(layout), STREAM_FEATURES, reader.err));
    if (tree_feature_is_category(layout, node->feature)) {
        TRY(read_routes(reader, node));
    } else {
        node->n_children = 2;
        TRY(read_f64(reader, STREAM_THRESHOLDS, &node->threshold));
    }
    return read_u32(reader, STREAM_FALLBACKS, &node->fallback) &&
           require(node->fallback < node->n_children, STREAM_FALLBACKS, reader.err);
}

bool ensemble_read(const Ensemble *ensemble, StreamCursor *cursor, StoredNode *out, Error *err)
{
    StreamReader reader = {ensemble, cursor->at, err};
    StoredNode node = {0};
    TRY(read_u32(reader, STREAM_FEATURES, &node.feature) && read_value(reader, &node));
    TRY(node.feature == NO_FEATURE || read_split(reader, &node));
    *out = node;
    return true;
}

/* Sets the bit of each level that goes to the first child. Unlisted levels follow the fallback. */
static uint64_t left_level_mask(const StoredNode *node)
{
    uint64_t mask = node->fallback ? 0 : UINT64_MAX;
    for (size_t i = 0; i < node->routes.count; i++)
        mask ^= (uint64_t)(node->routes.items[i][1] != node->fallback) << node->routes.items[i][0];
    return mask;
}

/* The arrays for prediction, while they are being built. */
typedef struct {
    PackedNode *packed;
    uint32_t *class_counts_at;
    Buffer *searches;
} PackedArrays;

static PackedNode packed_leaf(const StoredNode *node, uint32_t index)
{
    PackedNode packed = {.mean = node->mean, .first_child = index, .slot = SLOT_OF_LEAF};
    if (node->class_counts.count > 0)
        packed.label = node->class_counts.count == 1 ? node->class_counts.items[0][0] : NO_CODE;
    return packed;
}

static bool pack_node(const Layout *layout, const StoredNode *node, uint32_t index,
                      uint32_t first_child, PackedArrays out_arrays, Error *err)
{
    PackedNode *packed = &out_arrays.packed[index];
    uint32_t slot = (uint32_t)first_slot(layout, node->feature);
    if (node->n_children == 0) {
        *packed = packed_leaf(node, index);
    } else if (node->routes.count == 0) {
        slot += node->feature < layout->n_numbers ? node->fallback : 0;
        *packed = (PackedNode){{number_key(node->threshold)}, first_child, slot};
    } else if (node->n_children == 2 &&
               layout_levels(layout, node->feature - layout->n_numbers) <= MASK_LEVELS) {
        *packed = (PackedNode){{left_level_mask(node)}, first_child, slot};
    } else {
        LevelSearch search = {node->routes, slot + 1, first_child, node->n_children,
                              node->fallback};
        *packed = (PackedNode){
            {.search = out_arrays.searches->length / sizeof search}, index, SLOT_OF_SEARCH};
        TRY(buffer_append(out_arrays.searches, &search, sizeof search, err));
    }
    return true;
}

static bool open_tree(Ensemble *ensemble, StreamCursor *cursor, PackedArrays out_arrays,
                      uint32_t *out_depth, Error *err)
{
    size_t index = cursor->at[STREAM_FEATURES], end = index + 1, level_end = end, depth = 0;
    for (; index < end; index++) {
        if (index == level_end) {
            level_end = end;
            depth++;
        }
        uint32_t class_counts_at = cursor->at[STREAM_CLASS_COUNTS];
        StoredNode node;
        TRY(ensemble_read(ensemble, cursor, &node, err));
        TRY(pack_node(ensemble->layout, &node, (uint32_t)index, (uint32_t)end, out_arrays, err));
        if (ensemble->n_classes > 0)
            out_arrays.class_counts_at[index] = class_counts_at;
        end += node.n_children;
        ensemble->leaves += node.n_children == 0;
    }
    *out_depth = (uint32_t)depth;
    ensemble->depth = MAX(ensemble->depth, depth);
    return true;
}

static bool find_arrays(Ensemble *ensemble, const Bundle *arrays, Error *err)
{
    TRY(bundle_size(arrays, "trees", bundle_count(arrays, stream_formats[STREAM_FEATURES].name),
                    &ensemble->n_trees, err));
    TRY(bundle_require(ensemble->n_trees > 0, "trees", err));
    TRY(bundle_size(arrays, "rows", UINT32_MAX, &ensemble->rows, err));
    ensemble->weight_unit = 1;
    if (bundle_count(arrays, "weight_unit") > 0)
        TRY(bundle_number(arrays, "weight_unit", &ensemble->weight_unit, err));
    TRY(BUNDLE_GET(arrays, "importances", ensemble->importances, ensemble->layout->sources.count,
                   err));
    TRY(BUNDLE_GET(arrays, "class.weights", ensemble->class_weights, ensemble->n_classes, err));
    for (size_t label = 0; label < ensemble->n_classes; label++)
        TRY(bundle_require(ensemble->class_weights[label] >= 0, "class.weights", err));
    for (TreeStream stream = 0; stream < STREAM_COUNT; stream++) {
        StreamFormat format = stream_formats[stream];
        size_t length = ensemble->lengths[stream] = bundle_count(arrays, format.name);
        ensemble->streams[stream] = bundle_get(arrays, format.name, format.type, length, err);
        TRY(ensemble->streams[stream] && require(length <= MAX_STREAM_ITEMS, stream, err));
    }
    return true;
}

bool ensemble_open(const ProblemShape *shape, const Bundle *arrays, Arena *arena, Ensemble *out,
                   Error *err)
{
    Ensemble ensemble = {.layout = shape->layout, .n_classes = shape->classes.count};
    TRY(find_arrays(&ensemble, arrays, err));

    size_t nodes = ensemble.lengths[STREAM_FEATURES];
    StreamCursor *starts;
    uint32_t *depths;
    g_auto(Buffer) searches = {0};
    PackedArrays out_arrays = {.searches = &searches};
    TRY(ARENA_NEW(arena, starts, ensemble.n_trees + 1, err));
    TRY(ARENA_NEW(arena, depths, ensemble.n_trees, err));
    TRY(ARENA_NEW(arena, out_arrays.packed, nodes, err));
    TRY(ARENA_NEW(arena, out_arrays.class_counts_at, ensemble.n_classes > 0 ? nodes : 0, err));
    for (size_t tree = 0; tree < ensemble.n_trees; tree++) {
        starts[tree + 1] = starts[tree];
        TRY(open_tree(&ensemble, &starts[tree + 1], out_arrays, &depths[tree], err));
    }
    for (TreeStream stream = 0; stream < STREAM_COUNT; stream++)
        TRY(require(starts[ensemble.n_trees].at[stream] == ensemble.lengths[stream], stream, err));
    ensemble.starts = starts;
    ensemble.packed = out_arrays.packed;
    ensemble.class_counts_at = out_arrays.class_counts_at;
    ensemble.depths = depths;
    ensemble.n_searches = searches.length / sizeof(LevelSearch);
    ensemble.searches = buffer_give_to(&searches, arena);
    *out = ensemble;
    return true;
}

bool ensemble_prepare(Estimator *estimator, Error *err)
{
    enum { COST_OF_STEP = 4 };
    Ensemble *ensemble;
    TRY(ARENA_NEW(&estimator->arena, ensemble, 1, err));
    TRY(ensemble_open(&estimator->shape, estimator->arrays, &estimator->arena, ensemble, err));
    estimator->state = ensemble;
    estimator->value_kind = ensemble->n_classes > 0 ? VALUES_PROBABILITIES : VALUES_TARGET;
    estimator->min_probability = 1e-3;
    estimator->outputs = MAX(ensemble->n_classes, 1);
    estimator->row_cost = COST_OF_STEP * ensemble->n_trees * (ensemble->depth / 2 + 1) +
                          tree_feature_count(ensemble->layout) + ensemble->n_classes;
    return true;
}

void ensemble_describe(const Ensemble *ensemble, Writer *out)
{
    write_count(out, "depth", ensemble->depth);
    write_count(out, "leaves", ensemble->leaves);
    write_named_numbers(out, "importances", ensemble->layout->sources, ensemble->importances);
}
