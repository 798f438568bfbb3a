#include "node_stats.h"

#include "fitd/math/sets.h"

bool node_stats_init(NodeStats *stats, const TrainingSet *data, Arena *arena, Error *err)
{
    *stats = (NodeStats){0};
    return ARENA_NEW(arena, stats->present, data->n_classes, err) &&
           ARENA_NEW(arena, stats->class_counts, data->n_classes, err);
}

/* The first pass measures the targets from the first of them, and the second from their mean. A
 * large common offset therefore costs no precision. */
static void summarise_targets(NodeStats *stats)
{
    const TreeSample *samples = stats->samples;
    double origin = samples[0].target, shift = 0, sum = 0, squares = 0;
    uint32_t copies = 0;
    bool pure = true;
    for (size_t i = 0; i < stats->count; i++) {
        copies += samples[i].copies;
        shift += samples[i].copies * (samples[i].target - origin);
        pure &= samples[i].target == origin;
    }
    double mean = origin + shift / copies;
    for (size_t i = 0; i < stats->count; i++) {
        double residual = samples[i].target - mean;
        sum += samples[i].copies * residual;
        squares += samples[i].copies * residual * residual;
    }
    stats->weight = stats->copies = copies;
    stats->pure = pure;
    stats->mean = mean;
    stats->sum = sum;
    stats->weighted_impurity = squares - sum * sum / copies;
}

static void count_two_classes(NodeStats *stats)
{
    uint32_t all = 0, second = 0;
    for (size_t i = 0; i < stats->count; i++) {
        all += stats->samples[i].copies;
        second += stats->samples[i].copies * stats->samples[i].label;
    }
    stats->class_counts[0] = all - second;
    stats->class_counts[1] = second;
    stats->present[0] = all == second;
    stats->present[1] = 1;
    stats->n_present = (all > second) + (second > 0);
}

static void count_classes(NodeStats *stats)
{
    uint32_t *counts = stats->class_counts, *present = stats->present;
    size_t n_present = 0;
    for (size_t i = 0; i < stats->n_present; i++)
        counts[present[i]] = 0;
    for (size_t i = 0; i < stats->count; i++) {
        TreeSample sample = stats->samples[i];
        if (counts[sample.label] == 0)
            present[n_present++] = sample.label;
        counts[sample.label] += sample.copies;
    }
    set_kernels()->sort(present, n_present);
    stats->n_present = n_present;
}

static void summarise_labels(NodeStats *stats, const TrainingSet *data)
{
    if (data->n_classes == 2)
        count_two_classes(stats);
    else
        count_classes(stats);
    double terms = 0;
    stats->weight = stats->copies = 0;
    for (size_t i = 0; i < stats->n_present; i++) {
        double weight = node_class_weight(stats, data, stats->present[i]);
        stats->copies += stats->class_counts[stats->present[i]];
        stats->weight += weight;
        terms += class_term(data, weight);
    }
    stats->pure = stats->n_present == 1;
    stats->sum = node_class_weight(stats, data, 1);
    stats->weighted_impurity =
        stats->pure ? 0 : fmax(0, impurity_from_terms(data, stats->weight, terms));
}

void node_stats_compute(NodeStats *stats, const TrainingSet *data, TreeSample *samples,
                        size_t count)
{
    stats->samples = samples;
    stats->count = count;
    if (data->n_classes == 0)
        summarise_targets(stats);
    else
        summarise_labels(stats, data);
    stats->rows = data->settings.row_copies ? stats->copies : count;
}
