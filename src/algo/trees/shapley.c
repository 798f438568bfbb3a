/* Exact Shapley values of trees, by path-dependent TreeSHAP (Lundberg et al., 2020). The players
 * are the table's columns. The value of a set of players is the expected output when the row
 * follows the splits on those columns, and at any other split takes each branch in proportion to
 * its training weight.
 *
 * On the path to a leaf, let a player's ratio u be the product over its splits of parent's
 * weight / child's weight, or 0 if the row goes another way at any of them. Let the leaf's mass
 * m be its value times its fraction of the tree's weight. The value of a set is then the sum
 * over leaves of m times the ratios of its members. By Owen's (1972) integral, the leaf gives
 * player i
 *
 *     integral from 0 to 1 of  m (u[i] - 1) / F(u[i])  product over j of F(u[j])  dt,
 *
 * where F(u) = 1 - t + t u. The integrand is a polynomial of degree below the number of players
 * on the path, so Gaussian quadrature is exact. All its factors are positive, so it is stable at
 * any depth.
 *
 * As in Linear TreeShap (Yu et al., 2022), one walk serves every leaf. Products are carried down
 * the tree and their sums are carried up. A branch that changes a ratio from u to v credits its
 * player with the sum below it times
 *
 *     (v - 1) / F(v) - (u - 1) / F(u) = (v - u) / (F(u) F(v)),
 *
 * and these differences telescope along the path.
 *
 * At any node, a player's ratio is the same for all the rows for which it is not 0. So one walk
 * also serves many rows, and needs only a bit for each to tell them apart. */
#include "shapley.h"

#include "fitd/base/cancellation.h"
#include "fitd/math/quadrature.h"
#include "fitd/math/tree_shap.h"
#include "predict.h"
#include "tree_features.h"

/* One walk carries at most this many values of t, and as many rows as fit in this memory. */
enum { MAX_POINTS = 32, MAX_WALK_BYTES = 4 << 20 };

G_STATIC_ASSERT(EXPLAIN_BLOCK_ROWS <= 64); /* a set of rows is a uint64_t */

/* The quadrature rule and the players, which are the same for every row. */
struct TreeShap {
    const Ensemble *ensemble;
    const TreeShapKernels *kernels;
    TreeSum sum;
    size_t walks, points; /* each tree is walked this often, with this many points each time */
    double *t, *weights;
    size_t max_nodes;  /* in one tree */
    uint32_t *players; /* the table's column for each feature */
};

typedef struct {
    double weight, mass;
} NodeMass;

/* A node on the path from the root. Its arrays have the shape of the ShapGrid. */
typedef struct {
    double *product;   /* of every F, times the quadrature's weight */
    double *sum;       /* of mass times product, over the finished leaves below */
    ShapBranch branch; /* the one being followed */
    uint32_t node, player;
    uint32_t child, end; /* the branches that remain */
    uint64_t unrouted;   /* the rows that take one of those, and whose ratio is not 0 */
} PathEntry;

/* The state of explaining some rows that share a label. */
typedef struct {
    const Ensemble *ensemble;
    const TreeShap *shap;
    ShapGrid grid;
    uint32_t label;
    RowSlot *slots; /* by row */
    size_t row_slots;
    PathEntry *path;
    ShapRatio *ratios; /* by player */
    double *credits;   /* a grid for each player */
    double base;

    uint32_t root;   /* of the tree being walked */
    NodeMass *nodes; /* of that tree, from its root */
} ShapTraversal;

static bool is_leaf(const Ensemble *ensemble, uint32_t node)
{
    return ensemble->packed[node].slot == SLOT_OF_LEAF;
}

/* A node's weight, and the part of it that has the label. Most nodes have one class or two. The
 * loop runs twice for both, so that the processor can predict its end. */
static inline NodeMass weigh_classes(const Ensemble *ensemble, uint32_t node, uint32_t label)
{
    PairList counts = ensemble_class_counts(ensemble, node);
    double weight = 0;
    uint32_t labelled = 0;
    for (size_t i = 0; i < MAX(counts.count, 2); i++) {
        const uint32_t *pair = counts.items[MIN(i, counts.count - 1)];
        uint32_t rows = pair[1] & -(uint32_t)(i < counts.count);
        weight += rows * ensemble->class_weights[pair[0]];
        labelled += rows & -(uint32_t)(pair[0] == label);
    }
    return (NodeMass){weight, labelled * ensemble->class_weights[label]};
}

/* Finds the weights and masses of a tree's nodes, and adds the tree to the base. A depth-first
 * walk jumps around the tree's arrays, so it is much faster to read them in order first. */
static void weigh_tree(ShapTraversal *traversal, size_t tree)
{
    const Ensemble *ensemble = traversal->ensemble;
    const uint32_t *weights = ensemble->streams[STREAM_WEIGHTS];
    const uint32_t *features = ensemble->streams[STREAM_FEATURES];
    const double *means = ensemble->streams[STREAM_MEANS];
    uint32_t root = ensemble_root(ensemble, tree), end = ensemble_root(ensemble, tree + 1);
    bool has_classes = ensemble->n_classes > 0;

    /* The root's mean is subtracted from the others, so that a large offset does not cancel. */
    double centre = has_classes ? 0 : means[root], divisor = traversal->shap->sum.divisor;
    double total = has_classes ? weigh_classes(ensemble, root, 0).weight : weights[root];
    double scale = 1 / total / divisor;
    for (uint32_t node = root; node < end; node++) {
        NodeMass *out = &traversal->nodes[node - root];
        __builtin_prefetch(&ensemble->packed[node], 0, 2);
        __builtin_prefetch(&features[node], 0, 2);
        if (has_classes) {
            *out = weigh_classes(ensemble, node, traversal->label);
            out->mass *= scale;
        } else {
            *out = (NodeMass){weights[node], (means[node] - centre) * (weights[node] * scale)};
        }
    }
    traversal->root = root;
    traversal->base += centre / divisor + traversal->nodes[0].mass;
}

static const LevelSearch *search_of(const Ensemble *ensemble, uint32_t node)
{
    const PackedNode *packed = &ensemble->packed[node];
    return packed->slot == SLOT_OF_SEARCH ? &ensemble->searches[packed->search] : NULL;
}

/* Initialises a path entry for the split `node`. The caller has set its product. */
static inline void enter_split(const ShapTraversal *traversal, PathEntry *entry, uint32_t node)
{
    const Ensemble *ensemble = traversal->ensemble;
    const uint32_t *features = ensemble->streams[STREAM_FEATURES];
    const LevelSearch *search = search_of(ensemble, node);
    entry->node = node;
    entry->player = traversal->shap->players[features[node]];
    entry->branch.u = traversal->ratios[entry->player];
    entry->unrouted = entry->branch.u.rows;
    entry->child = search ? search->first_child : ensemble->packed[node].first_child;
    entry->end = entry->child + (search ? search->n_children : 2);
}

static inline uint64_t rows_going_to(const ShapTraversal *traversal, uint32_t node, uint32_t child)
{
    const LevelSearch *search = search_of(traversal->ensemble, node);
    PackedNode packed = traversal->ensemble->packed[node];
    uint64_t rows = 0;
    for (size_t row = traversal->grid.rows; row-- > 0;) {
        const RowSlot *slots = traversal->slots + row * traversal->row_slots;
        uint32_t taken = search ? child_by_search(search, slots) : child_by_test(packed, slots);
        rows = 2 * rows + (taken == child);
    }
    return rows;
}

static double *credits_of(const ShapTraversal *traversal, size_t player)
{
    return traversal->credits + player * traversal->grid.rows * traversal->grid.points;
}

/* Returns to a split with the sum of its finished branch, and credits the split's player. */
static inline void ascend(const ShapTraversal *traversal, PathEntry *entry)
{
    traversal->shap->kernels->ascend(&traversal->grid, &entry->branch, entry[1].sum, entry->sum,
                                     credits_of(traversal, entry->player));
    traversal->ratios[entry->player] = entry->branch.u;
}

/* Follows the next branch of a split. Returns the path's last entry. */
static inline PathEntry *descend(const ShapTraversal *traversal, PathEntry *entry)
{
    const Ensemble *ensemble = traversal->ensemble;
    const TreeShapKernels *kernels = traversal->shap->kernels;
    uint32_t child = entry->child++;
    uint64_t rows = entry->unrouted;
    if (entry->child < entry->end)
        rows &= rows_going_to(traversal, entry->node, child);
    entry->unrouted -= rows;

    /* A classifier's masses are never negative, so a node with none has none below it. */
    NodeMass below = traversal->nodes[child - traversal->root];
    if (below.mass == 0 && ensemble->n_classes > 0)
        return entry;

    double weight = traversal->nodes[entry->node - traversal->root].weight;
    ShapRatio v = {entry->branch.u.value * (weight / below.weight), rows};
    entry->branch.v = v;
    if (is_leaf(ensemble, child)) {
        kernels->descend(&traversal->grid, &entry->branch, below.mass, entry->product,
                         entry[1].sum);
        ascend(traversal, entry);
        return entry;
    }
    kernels->descend(&traversal->grid, &entry->branch, 1, entry->product, entry[1].product);
    traversal->ratios[entry->player] = v;
    enter_split(traversal, entry + 1, child);
    return entry + 1;
}

static void walk_tree(const ShapTraversal *traversal, const double *weights)
{
    PathEntry *entry = traversal->path;
    size_t points = traversal->grid.points;
    for (size_t row = 0; row < traversal->grid.rows; row++)
        memcpy(entry->product + row * points, weights, points * sizeof *weights);
    enter_split(traversal, entry, traversal->root);
    while (entry > traversal->path || entry->child < entry->end) {
        if (entry->child < entry->end)
            entry = descend(traversal, entry);
        else
            ascend(traversal, --entry);
    }
}

static bool explain_tree(ShapTraversal *traversal, size_t tree, Error *err)
{
    const TreeShap *shap = traversal->shap;
    weigh_tree(traversal, tree);
    for (size_t walk = 0; walk < shap->walks && !is_leaf(shap->ensemble, traversal->root); walk++) {
        TRY(cancellation_check(err));
        traversal->grid.t = shap->t + walk * shap->points;
        walk_tree(traversal, shap->weights + walk * shap->points);
    }
    return true;
}

static bool allocate_traversal(ShapTraversal *traversal, size_t players, Arena *arena, Error *err)
{
    size_t rows = traversal->grid.rows, cells = rows * traversal->grid.points;
    size_t entries = traversal->ensemble->depth + 1;
    double *grids;
    TRY(ARENA_NEW(arena, traversal->slots, rows * traversal->row_slots, err));
    TRY(ARENA_NEW(arena, traversal->path, entries, err));
    TRY(ARENA_NEW(arena, traversal->nodes, traversal->shap->max_nodes, err));
    TRY(ARENA_NEW(arena, traversal->ratios, players, err));
    TRY(ARENA_NEW(arena, traversal->credits, players * cells, err));
    TRY(ARENA_NEW(arena, grids, 2 * entries * cells, err));
    for (size_t i = 0; i < entries; i++, grids += 2 * cells)
        traversal->path[i] = (PathEntry){.product = grids, .sum = grids + cells};
    for (size_t player = 0; player < players; player++)
        traversal->ratios[player] = (ShapRatio){1, UINT64_MAX};
    return true;
}

/* Explains the listed rows, which share a label. They are counted from the row `first`. */
static bool explain_together(const TreeShap *shap, const Features *x, size_t first,
                             const size_t *listed, size_t count, Explanation *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Ensemble *ensemble = shap->ensemble;
    size_t players = x->layout->sources.count, outputs = shap->sum.outputs;
    ShapTraversal traversal = {.ensemble = ensemble,
                               .shap = shap,
                               .grid = {.rows = count, .points = shap->points},
                               .label = out[listed[0]].label,
                               .row_slots = slots_per_row(x->layout)};
    TRY(allocate_traversal(&traversal, players, &arena, err));
    for (size_t i = 0; i < count; i++)
        fill_row_slots(x, first + listed[i], traversal.slots + i * traversal.row_slots);

    for (size_t tree = traversal.label % outputs; tree < ensemble->n_trees; tree += outputs)
        TRY(explain_tree(&traversal, tree, err));
    for (size_t i = 0; i < count; i++) {
        Explanation *explanation = &out[listed[i]];
        explanation->base = traversal.base;
        for (size_t player = 0; player < players; player++) {
            const double *credits = credits_of(&traversal, player) + i * shap->points;
            for (size_t point = 0; point < shap->points; point++)
                explanation->contributions[player] += credits[point];
        }
    }
    return true;
}

bool tree_shap_explain(const Explainer *explainer, const Features *x, Rows rows, Explanation *out,
                       Error *err)
{
    const TreeShap *shap = explainer->state;
    size_t grids = 2 * shap->ensemble->depth + x->layout->sources.count;
    size_t row_bytes =
        grids * shap->points * sizeof(double) + slots_per_row(x->layout) * sizeof(RowSlot);
    size_t max_rows = MAX(MAX_WALK_BYTES / row_bytes, 1);
    bool is_done[EXPLAIN_BLOCK_ROWS] = {0};
    for (size_t next = 0; next < rows.count; next++) {
        size_t listed[EXPLAIN_BLOCK_ROWS], count = 0;
        if (is_done[next])
            continue;
        for (size_t i = next; i < rows.count && count < max_rows; i++) {
            if (out[i].label == out[next].label) {
                listed[count++] = i;
                is_done[i] = true;
            }
        }
        TRY(explain_together(shap, x, rows.first, listed, count, out, err));
    }
    return true;
}

/* The trees are walked once for each label in a block, and the block's rows share that cost. */
static void estimate_costs(const TreeShap *shap, size_t vectors, Explainer *explainer)
{
    enum { COST_OF_VISIT = 60, COST_OF_ROUTING = 2, COST_OF_VECTOR = 5 }; /* at one node */
    const Ensemble *ensemble = shap->ensemble;
    size_t visits = shap->walks * ensemble->lengths[STREAM_FEATURES] / shap->sum.outputs;
    size_t classes = explainer->estimator->shape.classes.count;
    size_t labels = classes > 2 ? MIN(classes, EXPLAIN_BLOCK_ROWS) : 1;
    explainer->setup_cost = COST_OF_VISIT * visits + ensemble->lengths[STREAM_CLASS_COUNTS];
    explainer->row_cost = visits * (COST_OF_ROUTING + vectors * COST_OF_VECTOR) +
                          explainer->setup_cost * labels / EXPLAIN_BLOCK_ROWS +
                          tree_feature_count(ensemble->layout);
}

bool tree_shap_prepare(const Ensemble *ensemble, TreeSum sum, Explainer *explainer, Arena *arena,
                       Error *err)
{
    const Layout *layout = ensemble->layout;
    size_t features = tree_feature_count(layout);
    TreeShap *shap;
    TRY(ARENA_NEW(arena, shap, 1, err));
    *shap = (TreeShap){.ensemble = ensemble, .kernels = tree_shap_kernels(), .sum = sum};
    TRY(ARENA_NEW(arena, shap->players, features, err));
    for (size_t feature = 0; feature < features; feature++)
        shap->players[feature] = layout->source_of[tree_feature_column(layout, feature)];
    for (size_t tree = 0; tree < ensemble->n_trees; tree++) {
        size_t nodes = ensemble_root(ensemble, tree + 1) - ensemble_root(ensemble, tree);
        shap->max_nodes = MAX(shap->max_nodes, nodes);
    }

    size_t max_path_players = MIN(ensemble->depth, layout->sources.count);
    size_t needed = MAX(chunks_of(max_path_players, 2), 1);
    shap->walks = chunks_of(needed, MAX_POINTS);
    size_t vectors = chunks_of(chunks_of(needed, shap->walks), shap->kernels->lanes);
    shap->points = vectors * shap->kernels->lanes;
    TRY(ARENA_NEW(arena, shap->t, shap->walks * shap->points, err));
    TRY(ARENA_NEW(arena, shap->weights, shap->walks * shap->points, err));
    gauss_legendre(shap->walks * shap->points, shap->t, shap->weights);

    explainer->state = shap;
    estimate_costs(shap, vectors, explainer);
    return true;
}

bool ensemble_explain(Explainer *explainer, Arena *arena, Error *err)
{
    const Ensemble *ensemble = explainer->estimator->state;
    explainer->quantity = ensemble->n_classes > 0 ? QUANTITY_PROBABILITY : QUANTITY_TARGET;
    explainer->explain_rows = tree_shap_explain;
    return tree_shap_prepare(ensemble, (TreeSum){1, (double)ensemble->n_trees}, explainer, arena,
                             err);
}
