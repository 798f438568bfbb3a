/* One or more fitted trees, as they are stored and as they are served.
 *
 * Each stored array is a stream that runs through the trees in turn, and through each tree breadth
 * first. So a node's children are the next nodes that have no parent yet, and no index is stored.
 * Every node, inner or not, has its weight and value: for classes, both follow from its tally,
 * the count of its rows in each class. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/math/sort.h"

typedef enum {
    STREAM_ATTRIBUTES, /* each node: what it tests, or NO_ATTRIBUTE for a leaf */
    STREAM_TALLIES,    /* each node, for classes: a list of (class, rows with their repeats) */
    STREAM_WEIGHTS,    /* each node, for regression: its rows with their repeats */
    STREAM_MEANS,      /* each node, for regression */
    STREAM_FALLBACKS,  /* each split: the branch for a missing number or an unlisted level */
    STREAM_THRESHOLDS, /* each split of a number or word: the most that takes the first branch */
    STREAM_ROUTES,     /* each split of a category: a list of (level, branch) */
    STREAM_COUNT
} Stream;

typedef struct {
    const char *name;
    ArrayType type;
} StreamFormat;

extern const StreamFormat stream_formats[STREAM_COUNT];

#define NO_ATTRIBUTE UINT32_MAX
enum { MAX_TREES = 5000, MAX_STREAM_ITEMS = INT32_MAX };

/* A list is stored as its count and then its pairs, in rising order of their first halves. */
typedef struct {
    const uint32_t (*items)[2];
    size_t count;
} Pairs;

static inline Pairs pairs_at(const uint32_t *list)
{
    return (Pairs){(const uint32_t(*)[2])(list + 1), list[0]};
}

static inline double tally_weight(Pairs tally, const double *class_weights)
{
    double weight = 0;
    for (size_t i = 0; i < tally.count; i++)
        weight += tally.items[i][1] * class_weights[tally.items[i][0]];
    return weight;
}

/* For prediction, a row is laid out as a slot of zero and then two slots for each attribute:
 * - a number's key is in both, but a missing one is the least key in the first and the greatest in
 *   the second, so that the choice of slot sends it to the fallback;
 * - a category is one bit in the first, if it has few levels, and its code in the second. */
enum { MASK_LEVELS = 63 /* the last bit is for an unseen level */ };

static inline size_t first_slot(size_t attribute)
{
    return 1 + 2 * attribute;
}

/* A node as prediction reads it. Leaves, and the splits that need a LevelSearch, test the slot of
 * zero and are their own first child, so a walk that reaches one stays there. */
typedef struct {
    union {
        uint64_t operand; /* the threshold's key, or the levels that take the second branch */
        uint32_t search;  /* an index */
        double mean;      /* of a leaf */
        uint32_t label;   /* of a leaf; NO_CODE if it has several */
    };
    uint32_t first_child;
    uint32_t test; /* twice the slot, plus 1 to compare it and not to mask it */
} PackedNode;

enum { TEST_OF_LEAF = 0, TEST_OF_SEARCH = 1 };

/* A split of a category with too many levels or branches for a mask. */
typedef struct {
    Pairs routes;
    uint32_t slot, first_child, n_children, fallback;
} LevelSearch;

/* A place in the streams. */
typedef struct {
    uint32_t at[STREAM_COUNT];
} StreamCursor;

typedef struct {
    const Layout *layout;
    size_t n_classes; /* 0 for regression */
    size_t rows;      /* in training */
    const double *class_weights, *importances;
    const void *streams[STREAM_COUNT];
    size_t lengths[STREAM_COUNT];

    size_t n_trees;
    const StreamCursor *starts; /* of each tree, and then the end */
    const PackedNode *packed;   /* by node */
    const uint32_t *tally_at;   /* by node, if there are classes */
    const LevelSearch *searches;
    size_t leaves, depth; /* of all trees together, and of the deepest */
} Ensemble;

static inline uint32_t ensemble_root(const Ensemble *ensemble, size_t tree)
{
    return ensemble->starts[tree].at[STREAM_ATTRIBUTES];
}

static inline Pairs ensemble_tally(const Ensemble *ensemble, uint32_t node)
{
    const uint32_t *lists = ensemble->streams[STREAM_TALLIES];
    return pairs_at(lists + ensemble->tally_at[node]);
}

/* All that is stored of one node. */
typedef struct {
    Pairs tally;
    double weight, mean;
    uint32_t attribute, n_children, fallback;
    double threshold;
    Pairs routes; /* none unless it splits a category */
} StoredNode;

/* Reads and verifies the node at the cursor, and moves that on. */
bool ensemble_read(const Ensemble *ensemble, StreamCursor *cursor, StoredNode *out, Error *err);

bool ensemble_open(const Shape *shape, const Bundle *arrays, Arena *arena, Ensemble *out,
                   Error *err);

/* For Algorithm.prepare: the estimator's state is an Ensemble. */
bool ensemble_prepare(Estimator *estimator, Error *err);

/* Writes `depth`, `leaves` and `importances`. */
void ensemble_describe(const Ensemble *ensemble, Writer *out);
