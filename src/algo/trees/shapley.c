/* Exact Shapley values of trees, with the table's columns as the players. A set of players is worth
 * the expected output when the row follows their splits, and at any other split takes each branch
 * in proportion to its training weight: path-dependent TreeSHAP (Lundberg et al., 2020).
 *
 * On the path to a leaf, let a player's gain u be the product of parent's weight / child's weight
 * over its splits, or 0 if the row turns another way at any of them. A set is then worth the sum
 * over leaves of m times the gains of its members, where the mass m is the leaf's value times its
 * share of the weight. By Owen's (1972) integral, the leaf gives player i
 *
 *     integral from 0 to 1 of  m (u[i] - 1) / F(u[i])  product over j of F(u[j])  dt,
 *
 * where F(u) = 1 - t + t u. That is a polynomial of degree below the number of players on the path,
 * so Gaussian quadrature is exact, and all its factors are positive, so it is stable at any depth.
 *
 * As in Linear TreeShap (Yu et al., 2022), one walk serves every leaf. Products are carried down
 * and their sums up, and a branch that takes a gain from u to v credits its player with the sum
 * below it times (v - 1) / F(v) - (u - 1) / F(u) = (v - u) / (F(u) F(v)), which telescopes. */
#include "shapley.h"

#include "attributes.h"
#include "fitd/base/cancellation.h"
#include "fitd/math/quadrature.h"
#include "predict.h"

enum {
    POINTS = 8,         /* values of t that one walk carries */
    COST_OF_VISIT = 90, /* to a node, in multiply-adds */
};

typedef struct {
    size_t walks; /* of each tree */
    double *points, *weights;
    uint32_t *players; /* by attribute */
} Game;

/* A split on the path from the root. */
typedef struct {
    double product[POINTS]; /* of every F, times the quadrature's weight */
    double sum[POINTS];     /* of mass times product, over the leaves below that are done */
    double gain;            /* of its player, above the split */
    uint32_t node, player;
    uint32_t child, end; /* the branches that remain */
    uint32_t taken;      /* by the row */
} Fork;

typedef struct {
    const Ensemble *ensemble;
    const Game *game;
    const uint64_t *slots;
    Explanation *out;
    Fork *path;
    double *gains; /* by player */

    const double *t;
    double centre; /* of a tree's means, which would otherwise cancel under a large offset */
    double unit;   /* the share in the output of a unit of the tree's weight */
} Traversal;

static bool is_leaf(const Ensemble *ensemble, uint32_t node)
{
    return ensemble->packed[node].test == TEST_OF_LEAF;
}

static double weight_of(const Ensemble *ensemble, uint32_t node)
{
    if (ensemble->n_classes > 0)
        return tally_weight(ensemble_tally(ensemble, node), ensemble->class_weights);
    return ((const uint32_t *)ensemble->streams[STREAM_WEIGHTS])[node];
}

static double mean_of(const Ensemble *ensemble, uint32_t node)
{
    return ((const double *)ensemble->streams[STREAM_MEANS])[node];
}

static inline double mass_of(const Traversal *traversal, uint32_t node)
{
    const Ensemble *ensemble = traversal->ensemble;
    if (ensemble->n_classes == 0)
        return (mean_of(ensemble, node) - traversal->centre) *
               (weight_of(ensemble, node) * traversal->unit);
    Pairs tally = ensemble_tally(ensemble, node);
    uint32_t label = traversal->out->label, rows = 0;
    for (size_t i = 0; i < tally.count; i++)
        rows += (tally.items[i][0] == label) * tally.items[i][1];
    return rows * ensemble->class_weights[label] * traversal->unit;
}

static inline double factor(double t, double gain)
{
    return 1 - t + t * gain;
}

/* Starts on a split whose product is set. */
static inline void arrive(const Traversal *traversal, Fork *fork, uint32_t node)
{
    const Ensemble *ensemble = traversal->ensemble;
    const PackedNode *packed = &ensemble->packed[node];
    const uint32_t *attributes = ensemble->streams[STREAM_ATTRIBUTES];
    const LevelSearch *search =
        packed->test == TEST_OF_SEARCH ? &ensemble->searches[packed->search] : NULL;
    memset(fork->sum, 0, sizeof fork->sum);
    fork->node = node;
    fork->player = traversal->game->players[attributes[node]];
    fork->gain = traversal->gains[fork->player];
    fork->child = search ? search->first_child : packed->first_child;
    fork->end = fork->child + (search ? search->n_children : 2);
    fork->taken = search ? child_by_search(search, traversal->slots)
                         : child_by_test(*packed, traversal->slots);
}

/* Sets the gain of a fork's player, and the product, as they are on one of its branches. */
static inline void descend(const Traversal *traversal, const Fork *fork, uint32_t child,
                           double *restrict product)
{
    double u = fork->gain, v = 0;
    if (u == 0) {
        memcpy(product, fork->product, sizeof fork->product);
        return;
    }
    if (child == fork->taken)
        v = u *
            (weight_of(traversal->ensemble, fork->node) / weight_of(traversal->ensemble, child));
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        product[q] = fork->product[q] * (factor(traversal->t[q], v) / factor(traversal->t[q], u));
    traversal->gains[fork->player] = v;
}

/* Returns to a fork with the sum of the branch that is done. */
static inline void ascend(const Traversal *traversal, Fork *fork, const double *restrict sum)
{
    double u = fork->gain, v = traversal->gains[fork->player], credits[POINTS], credit = 0;
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        fork->sum[q] += sum[q];
    if (u == v)
        return;
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        credits[q] = sum[q] * ((v - u) / (factor(traversal->t[q], u) * factor(traversal->t[q], v)));
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        credit += credits[q];
    traversal->out->contributions[fork->player] += credit;
    traversal->gains[fork->player] = u;
}

static inline void visit_leaf(const Traversal *traversal, Fork *fork, uint32_t leaf)
{
    double mass = mass_of(traversal, leaf), sum[POINTS];
    if (mass == 0)
        return;
    descend(traversal, fork, leaf, sum);
#pragma GCC unroll 4
    for (size_t q = 0; q < POINTS; q++)
        sum[q] *= mass;
    ascend(traversal, fork, sum);
}

static void walk_tree(const Traversal *traversal, uint32_t root, const double *weights)
{
    Fork *fork = traversal->path;
    memcpy(fork->product, weights, sizeof fork->product);
    arrive(traversal, fork, root);
    while (fork > traversal->path || fork->child < fork->end) {
        uint32_t child = fork->child++;
        if (child == fork->end) {
            ascend(traversal, fork - 1, fork->sum);
            fork--;
        } else if (is_leaf(traversal->ensemble, child)) {
            visit_leaf(traversal, fork, child);
        } else {
            descend(traversal, fork, child, fork[1].product);
            arrive(traversal, ++fork, child);
        }
    }
}

static void explain_tree(Traversal *traversal, uint32_t root)
{
    const Ensemble *ensemble = traversal->ensemble;
    const Game *game = traversal->game;
    double trees = (double)ensemble->n_trees;
    traversal->centre = ensemble->n_classes == 0 ? mean_of(ensemble, root) : 0;
    traversal->unit = 1 / weight_of(ensemble, root) / trees;
    traversal->out->base += traversal->centre / trees + mass_of(traversal, root);
    for (size_t walk = 0; walk < game->walks && !is_leaf(ensemble, root); walk++) {
        traversal->t = game->points + walk * POINTS;
        walk_tree(traversal, root, game->weights + walk * POINTS);
    }
}

/* Inlined, as GCC drops a call that does nothing but prefetch. */
G_ALWAYS_INLINE static inline void fetch(const void *items, size_t size, size_t first, size_t end)
{
    enum { LINE_BYTES = 64 };
    for (size_t at = first * size; at < end * size; at += LINE_BYTES)
        __builtin_prefetch((const char *)items + at, 0, 2);
}

/* A depth-first walk hops about the tree's arrays, which come from memory much faster in order. */
G_ALWAYS_INLINE static inline void fetch_tree(const Ensemble *ensemble, size_t tree)
{
    const uint32_t *first = ensemble->starts[tree].at, *end = ensemble->starts[tree + 1].at;
    fetch(ensemble->packed, sizeof(PackedNode), first[STREAM_ATTRIBUTES], end[STREAM_ATTRIBUTES]);
    if (ensemble->n_classes > 0)
        fetch(ensemble->tally_at, sizeof(uint32_t), first[STREAM_ATTRIBUTES],
              end[STREAM_ATTRIBUTES]);
    for (Stream stream = 0; stream <= STREAM_MEANS; stream++)
        fetch(ensemble->streams[stream], stream == STREAM_MEANS ? sizeof(double) : sizeof(uint32_t),
              first[stream], end[stream]);
}

static bool explain_row(const Explainer *explainer, const Features *x, size_t row, Explanation *out,
                        Error *err)
{
    g_auto(Arena) arena = {0};
    const Ensemble *ensemble = explainer->estimator->state;
    size_t players = x->layout->sources.count;
    uint64_t *slots;
    TRY(ARENA_NEW(&arena, slots, first_slot(attribute_count(x->layout)), err));
    lay_out_row(x, row, slots);

    Traversal traversal = {
        .ensemble = ensemble, .game = explainer->state, .slots = slots, .out = out};
    TRY(ARENA_NEW(&arena, traversal.path, ensemble->depth, err));
    TRY(ARENA_NEW(&arena, traversal.gains, players, err));
    for (size_t player = 0; player < players; player++)
        traversal.gains[player] = 1;
    for (size_t tree = 0; tree < ensemble->n_trees; tree++) {
        TRY(cancellation_check(err));
        fetch_tree(ensemble, tree);
        explain_tree(&traversal, ensemble_root(ensemble, tree));
    }
    return true;
}

bool ensemble_explain(Explainer *explainer, Arena *arena, Error *err)
{
    const Ensemble *ensemble = explainer->estimator->state;
    const Layout *layout = ensemble->layout;
    size_t attributes = attribute_count(layout);
    size_t most_on_a_path = MIN(ensemble->depth, layout->sources.count);
    Game *game;
    TRY(ARENA_NEW(arena, game, 1, err) && ARENA_NEW(arena, game->players, attributes, err));
    for (size_t attribute = 0; attribute < attributes; attribute++)
        game->players[attribute] = layout->source_of[attribute_column(layout, attribute)];
    game->walks = chunks_of(chunks_of(most_on_a_path, 2), POINTS);
    TRY(ARENA_NEW(arena, game->points, game->walks * POINTS, err));
    TRY(ARENA_NEW(arena, game->weights, game->walks * POINTS, err));
    gauss_legendre(game->walks * POINTS, game->points, game->weights);

    size_t walk_cost =
        COST_OF_VISIT * ensemble->lengths[STREAM_ATTRIBUTES] + ensemble->lengths[STREAM_TALLIES];
    explainer->state = game;
    explainer->quantity = ensemble->n_classes > 0 ? QUANTITY_PROBABILITY : QUANTITY_TARGET;
    explainer->row_cost = game->walks * walk_cost + attributes;
    explainer->explain_row = explain_row;
    return true;
}
