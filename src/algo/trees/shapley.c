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
 * and these differences telescope along the path. */
#include "shapley.h"

#include "fitd/base/cancellation.h"
#include "fitd/math/quadrature.h"
#include "predict.h"
#include "tree_features.h"

enum {
    POINTS = 8,         /* values of t that one walk carries */
    COST_OF_VISIT = 90, /* to a node, in multiply-adds */
};

/* The quadrature rule and the players, which are the same for every row. */
struct TreeShap {
    const Ensemble *ensemble;
    size_t walks; /* how often each tree is walked to cover all the points */
    double *points, *weights;
    uint32_t *players; /* the table's column for each feature */
};

/* A split on the path from the root. */
typedef struct {
    double product[POINTS]; /* of every F, times the quadrature's weight */
    double sum[POINTS];     /* of mass times product, over the finished leaves below */
    double ratio;           /* its player's ratio above the split */
    uint32_t node, player;
    uint32_t child, end; /* the branches that remain */
    uint32_t taken;      /* the child that the row goes to */
} PathEntry;

typedef struct {
    const Ensemble *ensemble;
    const TreeShap *shap;
    const uint64_t *slots;
    Explanation *out;
    PathEntry *path;
    double *ratios; /* by player */

    const double *t;
    double centre;       /* subtracted from the means, so that a large offset does not cancel */
    double weight_scale; /* 1 / (root's weight * the sum's divisor) */
} ShapTraversal;

static bool is_leaf(const Ensemble *ensemble, uint32_t node)
{
    return ensemble->packed[node].test == TEST_OF_LEAF;
}

static double weight_of(const Ensemble *ensemble, uint32_t node)
{
    if (ensemble->n_classes > 0)
        return class_counts_weight(ensemble_class_counts(ensemble, node), ensemble->class_weights);
    return ((const uint32_t *)ensemble->streams[STREAM_WEIGHTS])[node];
}

static double mean_of(const Ensemble *ensemble, uint32_t node)
{
    return ((const double *)ensemble->streams[STREAM_MEANS])[node];
}

static inline double mass_of(const ShapTraversal *traversal, uint32_t node)
{
    const Ensemble *ensemble = traversal->ensemble;
    if (ensemble->n_classes == 0)
        return (mean_of(ensemble, node) - traversal->centre) *
               (weight_of(ensemble, node) * traversal->weight_scale);
    PairList class_counts = ensemble_class_counts(ensemble, node);
    uint32_t label = traversal->out->label, rows = 0;
    for (size_t i = 0; i < class_counts.count; i++)
        rows += (class_counts.items[i][0] == label) * class_counts.items[i][1];
    return rows * ensemble->class_weights[label] * traversal->weight_scale;
}

static inline double factor(double t, double ratio)
{
    return 1 - t + t * ratio;
}

/* Initialises a path entry for the split `node`. The caller has set its product. */
static inline void enter_split(const ShapTraversal *traversal, PathEntry *entry, uint32_t node)
{
    const Ensemble *ensemble = traversal->ensemble;
    const PackedNode *packed = &ensemble->packed[node];
    const uint32_t *features = ensemble->streams[STREAM_FEATURES];
    const LevelSearch *search =
        packed->test == TEST_OF_SEARCH ? &ensemble->searches[packed->search] : NULL;
    memset(entry->sum, 0, sizeof entry->sum);
    entry->node = node;
    entry->player = traversal->shap->players[features[node]];
    entry->ratio = traversal->ratios[entry->player];
    entry->child = search ? search->first_child : packed->first_child;
    entry->end = entry->child + (search ? search->n_children : 2);
    entry->taken = search ? child_by_search(search, traversal->slots)
                          : child_by_test(*packed, traversal->slots);
}

/* Follows one branch of a split: updates its player's ratio, and writes the product below it. */
static inline void descend(const ShapTraversal *traversal, const PathEntry *entry, uint32_t child,
                           double *restrict product)
{
    double u = entry->ratio, v = 0;
    if (u == 0) {
        memcpy(product, entry->product, sizeof entry->product);
        return;
    }
    if (child == entry->taken)
        v = u *
            (weight_of(traversal->ensemble, entry->node) / weight_of(traversal->ensemble, child));
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        product[q] = entry->product[q] * (factor(traversal->t[q], v) / factor(traversal->t[q], u));
    traversal->ratios[entry->player] = v;
}

/* Returns to a split with the sum of a finished branch, and credits the split's player. */
static inline void ascend(const ShapTraversal *traversal, PathEntry *entry,
                          const double *restrict sum)
{
    double u = entry->ratio, v = traversal->ratios[entry->player], credits[POINTS], credit = 0;
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        entry->sum[q] += sum[q];
    if (u == v)
        return;
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        credits[q] = sum[q] * ((v - u) / (factor(traversal->t[q], u) * factor(traversal->t[q], v)));
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        credit += credits[q];
    traversal->out->contributions[entry->player] += credit;
    traversal->ratios[entry->player] = u;
}

static inline void visit_leaf(const ShapTraversal *traversal, PathEntry *entry, uint32_t leaf)
{
    double mass = mass_of(traversal, leaf), sum[POINTS];
    if (mass == 0)
        return;
    descend(traversal, entry, leaf, sum);
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        sum[q] *= mass;
    ascend(traversal, entry, sum);
}

static void walk_tree(const ShapTraversal *traversal, uint32_t root, const double *weights)
{
    PathEntry *entry = traversal->path;
    memcpy(entry->product, weights, sizeof entry->product);
    enter_split(traversal, entry, root);
    while (entry > traversal->path || entry->child < entry->end) {
        uint32_t child = entry->child++;
        if (child == entry->end) {
            ascend(traversal, entry - 1, entry->sum);
            entry--;
        } else if (is_leaf(traversal->ensemble, child)) {
            visit_leaf(traversal, entry, child);
        } else {
            descend(traversal, entry, child, entry[1].product);
            enter_split(traversal, ++entry, child);
        }
    }
}

static void explain_tree(ShapTraversal *traversal, uint32_t root, double divisor)
{
    const Ensemble *ensemble = traversal->ensemble;
    const TreeShap *shap = traversal->shap;
    traversal->centre = ensemble->n_classes == 0 ? mean_of(ensemble, root) : 0;
    traversal->weight_scale = 1 / weight_of(ensemble, root) / divisor;
    traversal->out->base += traversal->centre / divisor + mass_of(traversal, root);
    for (size_t walk = 0; walk < shap->walks && !is_leaf(ensemble, root); walk++) {
        traversal->t = shap->points + walk * POINTS;
        walk_tree(traversal, root, shap->weights + walk * POINTS);
    }
}

/* Inlined, as GCC drops a call that does nothing but prefetch. */
G_ALWAYS_INLINE static inline void prefetch_range(const void *items, size_t size, size_t first,
                                                  size_t end)
{
    enum { LINE_BYTES = 64 };
    for (size_t at = first * size; at < end * size; at += LINE_BYTES)
        __builtin_prefetch((const char *)items + at, 0, 2);
}

/* A depth-first walk jumps around the tree's arrays. Prefetching them in order is much faster. */
G_ALWAYS_INLINE static inline void prefetch_tree(const Ensemble *ensemble, size_t tree)
{
    const uint32_t *first = ensemble->starts[tree].at, *end = ensemble->starts[tree + 1].at;
    prefetch_range(ensemble->packed, sizeof(PackedNode), first[STREAM_FEATURES],
                   end[STREAM_FEATURES]);
    if (ensemble->n_classes > 0)
        prefetch_range(ensemble->class_counts_at, sizeof(uint32_t), first[STREAM_FEATURES],
                       end[STREAM_FEATURES]);
    for (TreeStream stream = 0; stream <= STREAM_MEANS; stream++)
        prefetch_range(ensemble->streams[stream],
                       stream == STREAM_MEANS ? sizeof(double) : sizeof(uint32_t), first[stream],
                       end[stream]);
}

bool tree_shap_add(const TreeShap *shap, TreeSum sum, const Features *x, size_t row,
                   Explanation *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Ensemble *ensemble = shap->ensemble;
    size_t players = x->layout->sources.count;
    uint64_t *slots;
    TRY(ARENA_NEW(&arena, slots, first_slot(tree_feature_count(x->layout)), err));
    fill_row_slots(x, row, slots);

    ShapTraversal traversal = {.ensemble = ensemble, .shap = shap, .slots = slots, .out = out};
    TRY(ARENA_NEW(&arena, traversal.path, ensemble->depth, err));
    TRY(ARENA_NEW(&arena, traversal.ratios, players, err));
    for (size_t player = 0; player < players; player++)
        traversal.ratios[player] = 1;
    for (size_t tree = sum.first; tree < ensemble->n_trees; tree += sum.step) {
        TRY(cancellation_check(err));
        prefetch_tree(ensemble, tree);
        explain_tree(&traversal, ensemble_root(ensemble, tree), sum.divisor);
    }
    return true;
}

bool tree_shap_prepare(const Ensemble *ensemble, Explainer *explainer, Arena *arena, Error *err)
{
    const Layout *layout = ensemble->layout;
    size_t features = tree_feature_count(layout);
    size_t max_path_players = MIN(ensemble->depth, layout->sources.count);
    TreeShap *shap;
    TRY(ARENA_NEW(arena, shap, 1, err) && ARENA_NEW(arena, shap->players, features, err));
    for (size_t feature = 0; feature < features; feature++)
        shap->players[feature] = layout->source_of[tree_feature_column(layout, feature)];
    shap->ensemble = ensemble;
    shap->walks = chunks_of(chunks_of(max_path_players, 2), POINTS);
    TRY(ARENA_NEW(arena, shap->points, shap->walks * POINTS, err));
    TRY(ARENA_NEW(arena, shap->weights, shap->walks * POINTS, err));
    gauss_legendre(shap->walks * POINTS, shap->points, shap->weights);

    size_t walk_cost =
        COST_OF_VISIT * ensemble->lengths[STREAM_FEATURES] + ensemble->lengths[STREAM_CLASS_COUNTS];
    explainer->state = shap;
    explainer->row_cost = shap->walks * walk_cost + features;
    return true;
}

static bool explain_mean(const Explainer *explainer, const Features *x, size_t row,
                         Explanation *out, Error *err)
{
    const Ensemble *ensemble = explainer->estimator->state;
    return tree_shap_add(explainer->state, (TreeSum){0, 1, (double)ensemble->n_trees}, x, row, out,
                         err);
}

bool ensemble_explain(Explainer *explainer, Arena *arena, Error *err)
{
    const Ensemble *ensemble = explainer->estimator->state;
    explainer->quantity = ensemble->n_classes > 0 ? QUANTITY_PROBABILITY : QUANTITY_TARGET;
    explainer->explain_row = explain_mean;
    return tree_shap_prepare(ensemble, explainer, arena, err);
}
