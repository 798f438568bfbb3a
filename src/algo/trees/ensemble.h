/* One or more fitted trees, as they are stored and as they are served.
 *
 * Each stored array is a stream: it is read from start to end, through the trees in turn and
 * through each tree breadth first. A node's children are therefore the next nodes that have no
 * parent yet, and no child index is stored. Inner nodes have a weight and a value, as leaves do.
 * In a classifier both follow from the node's class counts. All counts include the bootstrap's
 * repeats. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/math/sort.h"

typedef enum {
    STREAM_FEATURES,     /* each node: the feature that it splits, or NO_FEATURE for a leaf */
    STREAM_CLASS_COUNTS, /* each node of a classifier: a list of (class, count) */
    STREAM_WEIGHTS,      /* each node of a regressor: its count of rows */
    STREAM_MEANS,        /* each node of a regressor: its mean target */
    STREAM_FALLBACKS,    /* each split: the branch for a missing number or an unlisted level */
    STREAM_THRESHOLDS,   /* each split of a number or word: values up to this go left */
    STREAM_ROUTES,       /* each split of a category: a list of (level, branch) */
    STREAM_COUNT
} TreeStream;

typedef struct {
    const char *name;
    ArrayType type;
} StreamFormat;

extern const StreamFormat stream_formats[STREAM_COUNT];

#define NO_FEATURE UINT32_MAX
enum { MAX_STREAM_ITEMS = INT32_MAX };

/* A list is stored as its length and then its (key, value) pairs, in ascending order of key. */
typedef struct {
    const uint32_t (*items)[2];
    size_t count;
} PairList;

static inline PairList pairs_at(const uint32_t *list)
{
    return (PairList){(const uint32_t(*)[2])(list + 1), list[0]};
}

static inline double class_counts_weight(PairList class_counts, const double *class_weights)
{
    double weight = 0;
    for (size_t i = 0; i < class_counts.count; i++)
        weight += class_counts.items[i][1] * class_weights[class_counts.items[i][0]];
    return weight;
}

/* For prediction, a row is encoded as an array of slots. Every split then makes the same test of
 * one slot, and sends the row right if (operand & mask) < value.
 * - A number's slots have a full mask, and its number_key as the value. A missing value is the
 *   least key in the first slot and the greatest in the second, so a split sends missing values
 *   left or right by which slot it reads. A word is never missing, and has only one.
 * - A category's first slot has the bit 1 << level as its mask, and the value 1. The second has the
 *   level as its value, for a LevelSearch.
 * - The two slots before the features' are zero, and send nothing right. */
typedef struct {
    uint64_t mask, value;
} RowSlot;

enum { MASK_LEVELS = 63 /* the last bit is for an unseen level */ };
enum { SLOT_OF_LEAF, SLOT_OF_SEARCH, FEATURE_SLOTS };

static inline size_t first_slot(const Layout *layout, size_t feature)
{
    return FEATURE_SLOTS + feature + MIN(feature, layout->n_numbers + layout->n_categories);
}

static inline size_t slots_per_row(const Layout *layout)
{
    return first_slot(layout, layout->n_numbers + layout->n_categories + layout->n_words);
}

/* A node in the form that prediction reads. A leaf, or a split that needs a LevelSearch, is its own
 * first child, so that further steps stay on it. */
typedef struct {
    union {
        uint64_t operand; /* the threshold's key, or a mask of the levels that go left */
        uint32_t search;  /* an index into Ensemble.searches */
        double mean;      /* of a leaf */
        uint32_t label;   /* of a leaf; NO_CODE if it has several classes */
    };
    uint32_t first_child;
    uint32_t slot;
} PackedNode;

/* A split of a category with too many levels or branches for a mask. */
typedef struct {
    PairList routes;
    uint32_t slot, first_child, n_children, fallback;
} LevelSearch;

/* A read position in each of the streams. */
typedef struct {
    uint32_t at[STREAM_COUNT];
} StreamCursor;

typedef struct {
    const Layout *layout;
    size_t n_classes;   /* 0 for regression */
    size_t rows;        /* in training; 0 if another library fitted the trees */
    double weight_unit; /* what a stored weight or class count of 1 stands for */
    const double *class_weights, *importances;
    const void *streams[STREAM_COUNT];
    size_t lengths[STREAM_COUNT];

    size_t n_trees;
    const StreamCursor *starts;      /* of each tree, and then the end */
    const PackedNode *packed;        /* by node */
    const uint32_t *class_counts_at; /* each node's offset in STREAM_CLASS_COUNTS */
    const LevelSearch *searches;
    size_t n_searches;
    const uint32_t *depths; /* of each tree */
    size_t leaves, depth;   /* the leaves of all the trees, and the depth of the deepest */
} Ensemble;

static inline uint32_t ensemble_root(const Ensemble *ensemble, size_t tree)
{
    return ensemble->starts[tree].at[STREAM_FEATURES];
}

static inline PairList ensemble_class_counts(const Ensemble *ensemble, uint32_t node)
{
    const uint32_t *lists = ensemble->streams[STREAM_CLASS_COUNTS];
    return pairs_at(lists + ensemble->class_counts_at[node]);
}

/* All that is stored of one node. */
typedef struct {
    PairList class_counts;
    double weight, mean;
    uint32_t feature, n_children, fallback;
    double threshold;
    PairList routes; /* none unless it splits a category */
} StoredNode;

/* Reads and verifies the node at the cursor, and advances the cursor. */
bool ensemble_read(const Ensemble *ensemble, StreamCursor *cursor, StoredNode *out, Error *err);

/* Verifies the stored arrays, and builds the packed nodes from them. */
bool ensemble_open(const ProblemShape *shape, const Bundle *arrays, Arena *arena, Ensemble *out,
                   Error *err);

/* Implements Algorithm.prepare. The estimator's state becomes an Ensemble. */
bool ensemble_prepare(Estimator *estimator, Error *err);

/* Writes `depth`, `leaves` and `importances`. */
void ensemble_describe(const Ensemble *ensemble, Writer *out);
