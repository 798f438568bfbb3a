#include "fitd/algo/foreign_trees.h"

#include "fitd/base/cancellation.h"
#include "tree_writer.h"

/* Far above any real value, and low enough that no sum or square of them overflows. */
#define MAX_MAGNITUDE 1e100

typedef struct {
    const ForeignTrees *given;
    Buffer streams[STREAM_COUNT];
    double *importances;
    double weight_unit;
} StreamWriter;

static void stream_writer_clear(StreamWriter *writer)
{
    for (TreeStream stream = 0; stream < STREAM_COUNT; stream++)
        buffer_clear(&writer->streams[stream]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StreamWriter, stream_writer_clear)

static bool require(bool valid, const char *fault, Error *err)
{
    return valid || fail(err, ERR_INVALID, NULL,
                         "the model is damaged, as %s; save it again and send it unchanged", fault);
}

static bool put_u32(StreamWriter *writer, TreeStream stream, uint32_t value, Error *err)
{
    return buffer_append(&writer->streams[stream], &value, sizeof value, err);
}

static bool put_f64(StreamWriter *writer, TreeStream stream, double value, Error *err)
{
    return buffer_append(&writer->streams[stream], &value, sizeof value, err);
}

/* Covers are stored as whole numbers. The unit is the least power of two in which each tree's
 * total fits, so counts stay exact, and sums of Hessians keep more digits than a float has. */
static bool choose_weight_unit(StreamWriter *writer, Error *err)
{
    const ForeignTrees *given = writer->given;
    double largest = 1;
    for (const ForeignTree *tree = given->trees; tree < given->trees + given->n_trees; tree++) {
        double total = 0;
        for (size_t i = tree->root; i < tree->root + tree->count; i++)
            total += given->nodes[i].kind == NODE_LEAF ? fabs(given->nodes[i].cover) : 0;
        TRY(require(total <= MAX_MAGNITUDE, "a leaf's weight is out of range", err));
        largest = fmax(largest, total);
    }
    writer->weight_unit = ldexp(1, ilogb(largest) - 30);
    return true;
}

/* Lists every level of a category that fits a mask. Of a larger one it lists only the levels that
 * leave the fallback, and the first, the last and the missing one, so that each branch has some. */
static bool put_routes(StreamWriter *writer, const ForeignNode *node, Error *err)
{
    const ForeignFeature *feature = &writer->given->features[node->feature];
    bool fallback = feature->unseen_is_missing ? node->missing_branch
                                               : node->kind == NODE_THRESHOLD || !node->set_branch;
    Buffer *routes = &writer->streams[STREAM_ROUTES];
    size_t start = routes->length, next = node->set, end = node->set + node->set_count;
    uint32_t count = 0, right = 0;
    TRY(cancellation_check(err) && put_u32(writer, STREAM_ROUTES, 0, err));
    for (uint32_t level = 0; level <= feature->n_codes; level++) {
        bool branch = node->missing_branch, is_missing = level == feature->n_codes;
        if (!is_missing && node->kind == NODE_THRESHOLD) {
            uint32_t code = feature->codes[level];
            branch = code == 0 && feature->zero_is_missing ? branch : code > node->threshold;
        } else if (!is_missing) {
            bool in_set = next < end && writer->given->sets[next] == feature->codes[level];
            next += in_set;
            branch = in_set == node->set_branch;
        }
        if (feature->n_codes >= MASK_LEVELS && branch == fallback && !is_missing && level > 0 &&
            level + 1 < feature->n_codes)
            continue;
        TRY(put_u32(writer, STREAM_ROUTES, level, err) &&
            put_u32(writer, STREAM_ROUTES, branch, err));
        count++;
        right += branch;
    }
    memcpy(routes->bytes + start, &count, sizeof count);
    return require(next == end && count >= 2 && right > 0, "a split does not fit its categories",
                   err) &&
           put_u32(writer, STREAM_FALLBACKS, fallback, err);
}

static bool put_split(StreamWriter *writer, const ForeignNode *node, Error *err)
{
    TRY(require(node->feature < writer->given->n_features, "a split has no feature", err));
    const ForeignFeature *feature = &writer->given->features[node->feature];
    writer->importances[node->feature] += fmin(fmax(node->gain, 0), MAX_MAGNITUDE);
    TRY(put_u32(writer, STREAM_FEATURES, feature->position, err));
    if (feature->codes)
        return put_routes(writer, node, err);
    return require(node->kind == NODE_THRESHOLD && isfinite(node->threshold),
                   "a split of a number has no threshold", err) &&
           put_f64(writer, STREAM_THRESHOLDS, node->threshold, err) &&
           put_u32(writer, STREAM_FALLBACKS, node->missing_branch, err);
}

/* Lists the nodes that the root leads to, breadth first. */
static bool order_nodes(const ForeignNode *nodes, size_t count, Arena *arena, uint32_t **out,
                        size_t *reached, Error *err)
{
    uint32_t *order;
    bool *has_parent;
    size_t end = 1;
    TRY(require(count > 0 && count <= MAX_STREAM_ITEMS, "a tree has no nodes", err));
    TRY(ARENA_NEW(arena, order, count, err) && ARENA_NEW(arena, has_parent, count, err));
    for (size_t next = 0; next < end; next++) {
        const ForeignNode *node = &nodes[order[next]];
        for (size_t branch = 0; node->kind != NODE_LEAF && branch < 2; branch++) {
            uint32_t child = node->children[branch];
            TRY(require(child > 0 && child < count && !has_parent[child],
                        "its nodes do not form a tree", err));
            has_parent[child] = true;
            order[end++] = child;
        }
    }
    *out = order;
    *reached = end;
    return true;
}

static bool put_tree(StreamWriter *writer, const ForeignTree *tree, Error *err)
{
    g_auto(Arena) arena = {0};
    const ForeignNode *nodes = writer->given->nodes + tree->root;
    uint32_t *order;
    size_t count;
    double *weights, *means;
    TRY(order_nodes(nodes, tree->count, &arena, &order, &count, err));
    TRY(ARENA_NEW(&arena, weights, tree->count, err) && ARENA_NEW(&arena, means, tree->count, err));
    for (size_t i = count; i-- > 0;) {
        uint32_t at = order[i];
        if (nodes[at].kind == NODE_LEAF) {
            weights[at] = fmax(round(nodes[at].cover / writer->weight_unit), 1);
            means[at] = tree->scale * nodes[at].value;
            TRY(require(fabs(means[at]) <= MAX_MAGNITUDE, "a leaf's value is out of range", err));
        } else {
            uint32_t left = nodes[at].children[0], right = nodes[at].children[1];
            weights[at] = weights[left] + weights[right];
            means[at] = (weights[left] * means[left] + weights[right] * means[right]) / weights[at];
        }
    }
    for (const uint32_t *at = order; at < order + count; at++) {
        TRY(put_u32(writer, STREAM_WEIGHTS, (uint32_t)weights[*at], err) &&
            put_f64(writer, STREAM_MEANS, means[*at], err));
        TRY(nodes[*at].kind == NODE_LEAF ? put_u32(writer, STREAM_FEATURES, NO_FEATURE, err)
                                         : put_split(writer, &nodes[*at], err));
    }
    return true;
}

/* Stores the trees so that the outputs take turns. */
static bool put_trees(StreamWriter *writer, Error *err)
{
    g_auto(Arena) arena = {0};
    const ForeignTrees *given = writer->given;
    size_t *order, *placed;
    TRY(ARENA_NEW(&arena, order, given->n_trees, err) &&
        ARENA_NEW(&arena, placed, given->outputs, err));
    for (size_t tree = 0; tree < given->n_trees; tree++) {
        size_t output = given->trees[tree].output;
        TRY(require(output < given->outputs && placed[output] < given->n_trees / given->outputs,
                    "its classes have unequal numbers of trees", err));
        order[placed[output]++ * given->outputs + output] = tree;
    }
    for (size_t i = 0; i < given->n_trees; i++)
        TRY(cancellation_check(err) && put_tree(writer, &given->trees[order[i]], err));
    return true;
}

bool foreign_trees_store(const ForeignTrees *trees, Bundle *arrays, Error *err)
{
    g_auto(StreamWriter) writer = {.given = trees};
    for (size_t output = 0; output < trees->outputs; output++)
        TRY(require(fabs(trees->intercepts[output]) <= MAX_MAGNITUDE,
                    "its base score is out of range", err));
    TRY(BUNDLE_ADD(arrays, "importances", writer.importances, trees->n_features, err));
    TRY(choose_weight_unit(&writer, err) && put_trees(&writer, err));
    TRY(boosted_streams_store(writer.streams, writer.importances, trees->n_features, arrays, err));
    return BUNDLE_COPY(arrays, "intercepts", trees->intercepts, trees->outputs, err) &&
           bundle_put_text(arrays, "objective", text_of(trees->objective), err) &&
           (!trees->predicts_square || bundle_put_size(arrays, "predicts_square", 1, err)) &&
           bundle_put_number(arrays, "weight_unit", writer.weight_unit, err) &&
           bundle_put_size(arrays, "trees", trees->n_trees, err) &&
           bundle_put_size(arrays, "rows", 0, err);
}
