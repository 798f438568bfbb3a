/* The Gini gain of a split is
 *
 *     sum over classes of (c W - C L)^2 / (W L R),
 *
 * where W = L + R is the weight of the node, L and R are those of its left and right sides, C is
 * the class's weight in the node, and c is its weight on the left.
 *
 * A split inside a coarse bin sends left some of that bin's rows of the class, and some of its
 * other rows. Each term is convex in (c, L - c), so it is largest at one of four corners, where
 * all or none of each group goes left. The largest corners add up to a bound on the gain. */
#include "coarse_histogram.h"

#include "criterion.h"

enum { MIN_ROWS_PER_CLASS = 32, MIN_ROWS_PER_BIN = 8 };

/* The relative allowance for rounding error, in both the bound and the gain itself. */
#define ROUNDING_SLACK (1 + 1e-9)

/* These gains are sums of class_gain, so they are multiplied by the node's weight. */
typedef struct {
    double upper_bounds[COARSE_BINS]; /* for splits in each coarse bin or at its edges */
    double max_bound;                 /* the largest of the upper bounds */
    double best_attained; /* by a split between coarse bins, with missing values on the right */
} GainBounds;

static void fill_histogram(CoarseHistogram *histogram, size_t n_classes, const NodeStats *stats,
                           const uint8_t *coarse_bins)
{
    unsigned shift = 0;
    while (shift < MAX_COARSE_SHIFT &&
           (COARSE_BINS >> shift) * (size_t)MIN_ROWS_PER_BIN > stats->count)
        shift++;
    histogram->shift = shift;
    histogram->n_bins = COARSE_BINS >> shift;
    memset(histogram->cells, 0, histogram->n_bins * n_classes * sizeof *histogram->cells);
    for (const TreeSample *s = stats->samples, *end = s + stats->count; s < end; s++)
        histogram->cells[(coarse_bins[s->row] >> shift) * n_classes + s->label] +=
            ONE_ROW + s->copies;
}

/* Fills in each class's weight in the coarse bin, and returns their total. */
static inline double coarse_bin_weights(const CoarseHistogram *histogram, const TrainingSet *data,
                                        size_t coarse_bin, double *weights)
{
    const uint64_t *cells = histogram->cells + coarse_bin * data->n_classes;
    double total = 0;
    for (size_t k = 0; k < data->n_classes; k++) {
        weights[k] = (uint32_t)cells[k] * data->settings.class_weights[k];
        total += weights[k];
    }
    return total;
}

/* One class's part of the Gini gain, multiplied by the node's weight: (c W - C L)^2 / (L R). */
static inline double class_gain(double class_left, double left, double class_total, double total)
{
    double excess = class_left * total - class_total * left, product = left * (total - left);
    return product > 0 ? excess * excess / product : 0;
}

static void find_bounds(const CoarseHistogram *histogram, const TrainingSet *data,
                        const NodeStats *stats, bool missing_left, GainBounds *out)
{
    size_t n_classes = data->n_classes, n_terms = n_classes == 2 ? 1 : n_classes;
    size_t min_samples_leaf = data->settings.min_samples_leaf, rows = 0;
    double total = stats->weight, left = 0, max_bound = 0, best_attained = 0;
    double class_lefts[MAX_HISTOGRAM_CLASSES] = {0}, class_totals[MAX_HISTOGRAM_CLASSES];
    double before[MAX_HISTOGRAM_CLASSES];
    if (missing_left)
        left = coarse_bin_weights(histogram, data, histogram->n_bins - 1, class_lefts);
    for (size_t k = 0; k < n_terms; k++) {
        class_totals[k] = node_class_weight(stats, data, k);
        before[k] = class_gain(class_lefts[k], left, class_totals[k], total);
    }
    for (size_t coarse_bin = 0; coarse_bin + 1 < histogram->n_bins; coarse_bin++) {
        double weights[MAX_HISTOGRAM_CLASSES];
        double weight = coarse_bin_weights(histogram, data, coarse_bin, weights);
        double upper_bound = 0, at_end = 0;
        for (size_t k = 0; k < n_terms; k++) {
            double only_class =
                class_gain(class_lefts[k] + weights[k], left + weights[k], class_totals[k], total);
            double only_others =
                class_gain(class_lefts[k], left + (weight - weights[k]), class_totals[k], total);
            double after =
                class_gain(class_lefts[k] + weights[k], left + weight, class_totals[k], total);
            upper_bound += MAX(MAX(only_class, only_others), MAX(before[k], after));
            at_end += before[k] = after;
            class_lefts[k] += weights[k];
        }
        left += weight;
        rows += coarse_histogram_rows(histogram, n_classes, coarse_bin);
        out->upper_bounds[coarse_bin] = upper_bound;
        max_bound = MAX(max_bound, upper_bound);
        if (rows >= min_samples_leaf && stats->count - rows >= min_samples_leaf)
            best_attained = MAX(best_attained, at_end);
    }
    out->max_bound = max_bound;
    out->best_attained = best_attained;
}

SearchScope coarse_histogram_screen(CoarseHistogram *histogram, const TrainingSet *data,
                                    const NodeStats *stats, const BinnedFeature *binned,
                                    double gain_to_beat)
{
    size_t n_classes = data->n_classes;
    if (!binned->coarse_bins || data->settings.criterion != CRITERION_GINI ||
        n_classes > MAX_HISTOGRAM_CLASSES || stats->count < MIN_ROWS_PER_CLASS * n_classes)
        return SEARCH_EVERYTHING;
    fill_histogram(histogram, n_classes, stats, binned->coarse_bins);

    /* The terms of two classes are equal, so only one is summed. */
    double scale = stats->weight / (n_classes == 2 ? 2 : 1);
    double cutoff = gain_to_beat * scale / ROUNDING_SLACK;
    bool has_missing = coarse_histogram_rows(histogram, n_classes, histogram->n_bins - 1) > 0;
    GainBounds bounds;
    find_bounds(histogram, data, stats, false, &bounds);
    if (has_missing && bounds.max_bound < cutoff)
        find_bounds(histogram, data, stats, true, &bounds);
    if (bounds.max_bound < cutoff)
        return SEARCH_NOTHING;

    /* Merging bins changes the order of additions, which is exact only for integer weights. And
     * best_attained counts distinct rows, which is right only without row weights. */
    if (has_missing || !data->integer_weights)
        return SEARCH_EVERYTHING;
    cutoff = MAX(cutoff, bounds.best_attained - SKIP_MARGIN * stats->weighted_impurity * scale);
    for (size_t coarse_bin = 0; coarse_bin + 1 < histogram->n_bins; coarse_bin++)
        histogram->is_candidate[coarse_bin] = bounds.upper_bounds[coarse_bin] >= cutoff;
    return SEARCH_CANDIDATES;
}
