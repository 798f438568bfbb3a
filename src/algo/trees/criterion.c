#include "criterion.h"

/* The Gini impurity of two classes is twice the variance of their 0/1 labels, so it can be
 * computed as a squared error and then doubled. */
static double variance_factor(const TrainingSet *data)
{
    return data->n_classes == 2 ? 2 : 1;
}

static inline bool is_valid_split(const TrainingSet *data, const NodeStats *stats,
                                  const BinEntry *last_on_left, size_t left_rows)
{
    size_t min_samples_leaf = data->settings.min_samples_leaf;
    return last_on_left[0].bin != last_on_left[1].bin && left_rows >= min_samples_leaf &&
           stats->rows - left_rows >= min_samples_leaf;
}

/* For squared error and two-class Gini:
 *
 *     gain = variance_factor (s W - S L)^2 / (W L R),
 *
 * where W = L + R is the weight of the node, L and R are those of its sides, S is the node's
 * weighted sum, and s is that of the left side. Most split points are rejected before the
 * division. */
static bool scan_single_sum(const TrainingSet *data, const NodeStats *stats, BinEntries entries,
                            double *gain_to_beat, SplitPoint *out)
{
    double total = stats->weight, total_sum = stats->sum, scale = variance_factor(data) / total;
    double to_beat = *gain_to_beat / scale, margin = TIE_MARGIN * stats->weighted_impurity / scale;
    double left_weight = 0, sum = 0;
    size_t rows = 0;
    SplitPoint best = {0};
    for (size_t i = 0; i + 1 < entries.count; i++) {
        const BinEntry *entry = &entries.items[i];
        rows += entry->rows;
        left_weight += entry->weight;
        sum += entry->sum;
        double excess = sum * total - total_sum * left_weight;
        double product = left_weight * (total - left_weight);
        if (G_LIKELY(excess * excess < to_beat * product) ||
            !is_valid_split(data, stats, entry, rows))
            continue;
        double gain = product > 0 ? excess * excess / product : 0;
        if (gain > to_beat) {
            best = (SplitPoint){i + 1, gain * scale, left_weight};
            to_beat = gain + margin;
        }
    }
    if (best.at == 0)
        return false;
    *gain_to_beat = to_beat * scale;
    *out = best;
    return true;
}

/* For entropy, and for Gini with more than two classes:
 *
 *     gain = I(node) - I(left) - I(right),
 *
 * where I is the weighted impurity. Each entry moves weight of one class from right to left, so
 * only that class's terms are updated. */
static bool scan_classes(const TrainingSet *data, const NodeStats *stats, BinEntries entries,
                         ClassSides *sides, double *gain_to_beat, SplitPoint *out)
{
    double to_beat = *gain_to_beat, left_weight = 0, left_terms = 0, right_terms = 0;
    for (size_t i = 0; i < stats->n_present; i++) {
        double weight = node_class_weight(stats, data, stats->present[i]);
        sides[stats->present[i]] = (ClassSides){0, weight, 0, class_term(data, weight)};
        right_terms += sides[stats->present[i]].right_term;
    }
    size_t rows = 0;
    SplitPoint best = {0};
    for (size_t i = 0; i + 1 < entries.count; i++) {
        const BinEntry *entry = &entries.items[i];
        ClassSides was = sides[entry->label];
        ClassSides now = {.left = was.left + entry->weight, .right = was.right - entry->weight};
        now.left_term = class_term(data, now.left);
        now.right_term = class_term(data, now.right);
        sides[entry->label] = now;
        left_terms += now.left_term - was.left_term;
        right_terms += now.right_term - was.right_term;
        left_weight += entry->weight;
        rows += entry->rows;
        if (!is_valid_split(data, stats, entry, rows))
            continue;
        double right_weight = stats->weight - left_weight;
        double gain = right_weight > 0 ? stats->weighted_impurity -
                                             impurity_from_terms(data, left_weight, left_terms) -
                                             impurity_from_terms(data, right_weight, right_terms)
                                       : 0;
        if (G_UNLIKELY(gain > to_beat)) {
            best = (SplitPoint){i + 1, fmax(gain, 0), left_weight};
            to_beat = best.gain + TIE_MARGIN * stats->weighted_impurity;
        }
    }
    if (best.at == 0)
        return false;
    *gain_to_beat = to_beat;
    *out = best;
    return true;
}

bool find_split_point(const TrainingSet *data, const NodeStats *stats, BinEntries entries,
                      ClassSides *sides, double *gain_to_beat, SplitPoint *out)
{
    return data->single_sum ? scan_single_sum(data, stats, entries, gain_to_beat, out)
                            : scan_classes(data, stats, entries, sides, gain_to_beat, out);
}

/* One child's part of a multiway gain: variance_factor w (child's mean - node's mean)^2. */
static double child_gain(const TrainingSet *data, const NodeStats *stats, BinEntries child,
                         double weight)
{
    double sum = 0;
    for (size_t i = 0; i < child.count; i++)
        sum += child.items[i].sum;
    double shift = sum / weight - stats->sum / stats->weight;
    return variance_factor(data) * weight * shift * shift;
}

static double child_impurity(const TrainingSet *data, BinEntries child, double weight,
                             ClassSides *sides)
{
    double terms = 0;
    for (size_t i = 0; i < child.count; i++)
        sides[child.items[i].label].left = 0;
    for (size_t i = 0; i < child.count; i++)
        sides[child.items[i].label].left += child.items[i].weight;
    for (size_t i = 0; i < child.count; i++) {
        terms += class_term(data, sides[child.items[i].label].left);
        sides[child.items[i].label].left = 0;
    }
    return impurity_from_terms(data, weight, terms);
}

double multiway_gain(const TrainingSet *data, const NodeStats *stats, BinEntries entries,
                     ClassSides *sides, double *split_info)
{
    double gain = data->single_sum ? 0 : stats->weighted_impurity;
    *split_info = 0;
    for (size_t first = 0, end = 0; first < entries.count; first = end) {
        double weight = 0;
        while (end < entries.count && entries.items[end].bin == entries.items[first].bin)
            weight += entries.items[end++].weight;
        BinEntries child = {entries.items + first, end - first};
        if (data->single_sum)
            gain += child_gain(data, stats, child, weight);
        else
            gain -= child_impurity(data, child, weight, sides);
        *split_info += split_info_term(weight, stats->weight);
    }
    return fmax(gain, 0);
}
