/* The weight, impurity and class counts of a node's samples.
 *
 * Impurities are kept multiplied by the node's weight, so that those of siblings can be added.
 * For a node of weight W, whose classes weigh w[k] or whose samples have weights w[i] and
 * targets y[i], the weighted impurity is
 *
 *     gini           W - sum(w[k]^2) / W
 *     entropy        W log2(W) - sum(w[k] log2(w[k]))
 *     squared_error  sum(w[i] (y[i] - mean)^2) */
#pragma once

#include "training_set.h"

/* One class's term in the sum: w^2 for Gini, and w log2(w) for entropy. */
static inline double class_term(const TrainingSet *data, double weight)
{
    if (data->settings.criterion == CRITERION_GINI)
        return weight * weight;
    if (data->xlog2x)
        return data->xlog2x[(uint32_t)weight];
    return weight > 0 ? weight * log2(weight) : 0;
}

/* The weighted impurity, given W and the sum of class_term over the classes. */
static inline double impurity_from_terms(const TrainingSet *data, double weight, double terms)
{
    if (data->settings.criterion == CRITERION_GINI)
        return weight - terms / weight;
    return class_term(data, weight) - terms;
}

typedef struct {
    TreeSample *samples;
    size_t count;
    uint32_t copies; /* summed over the samples */
    size_t rows; /* as min_samples_leaf counts them: the copies with row weights, or else `count` */
    double weight, weighted_impurity;
    bool pure;

    double mean; /* of the targets */
    double sum;  /* with TrainingSet.single_sum: the total of BinEntry.sum */

    uint32_t *present; /* the classes in the node, in ascending order */
    size_t n_present;
    uint32_t *class_counts; /* the sum of copies, by class */
} NodeStats;

/* Allocates the class arrays, which are reused from node to node. */
bool node_stats_init(NodeStats *stats, const TrainingSet *data, Arena *arena, Error *err);
void node_stats_compute(NodeStats *stats, const TrainingSet *data, TreeSample *samples,
                        size_t count);

static inline double node_class_weight(const NodeStats *stats, const TrainingSet *data,
                                       size_t label)
{
    return stats->class_counts[label] * data->settings.class_weights[label];
}
