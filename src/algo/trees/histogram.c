/* Gini's gain is a sum over the classes of (c W - C L)^2 / (W L R), where W = L + R and C are the
 * weights of the node and of the class, and L and c are those on the left. Each term is convex in
 * (c, L - c). A cut within a band takes some of the band's rows of that class and some of its other
 * rows, so the term is greatest where it takes all or none of each. */
#include "histogram.h"

#include "cuts.h"

enum { ROWS_PER_CLASS = 32, ROWS_PER_BAND = 8 };

/* Covers the rounding of both this bound and the gain itself. */
#define SLACK (1 + 1e-9)

/* Gains, in the unit of `term`. */
typedef struct {
    double ceilings[BANDS]; /* of the cuts within each band and at its ends */
    double highest;         /* of those */
    double attained;        /* by a cut between bands, with the missing on the right */
} Bounds;

static void count_bands(Histogram *histogram, size_t n_classes, const NodeStats *stats,
                        const uint8_t *bands)
{
    unsigned shift = 0;
    while (shift < MAX_BAND_SHIFT && (BANDS >> shift) * (size_t)ROWS_PER_BAND > stats->count)
        shift++;
    histogram->shift = shift;
    histogram->n_bands = BANDS >> shift;
    memset(histogram->cells, 0, histogram->n_bands * n_classes * sizeof *histogram->cells);
    for (const Sample *s = stats->samples, *end = s + stats->count; s < end; s++)
        histogram->cells[(bands[s->row] >> shift) * n_classes + s->label] += ONE_ROW + s->times;
}

/* Returns the band's whole weight. */
static inline double weigh_band(const Histogram *histogram, const TrainingSet *data, size_t band,
                                double *weights)
{
    const uint64_t *cells = histogram->cells + band * data->n_classes;
    double total = 0;
    for (size_t k = 0; k < data->n_classes; k++) {
        weights[k] = (uint32_t)cells[k] * data->settings.class_weights[k];
        total += weights[k];
    }
    return total;
}

/* Times W. */
static inline double term(double class_left, double left, double class_total, double total)
{
    double excess = class_left * total - class_total * left, product = left * (total - left);
    return product > 0 ? excess * excess / product : 0;
}

static void find_bounds(const Histogram *histogram, const TrainingSet *data, const NodeStats *stats,
                        bool missing_left, Bounds *out)
{
    size_t n_classes = data->n_classes, n_terms = n_classes == 2 ? 1 : n_classes;
    size_t least = data->settings.min_leaf, rows = 0;
    double total = stats->weight, left = 0, highest = 0, attained = 0;
    double lefts[HISTOGRAM_CLASSES] = {0}, totals[HISTOGRAM_CLASSES], before[HISTOGRAM_CLASSES];
    if (missing_left)
        left = weigh_band(histogram, data, histogram->n_bands - 1, lefts);
    for (size_t k = 0; k < n_terms; k++) {
        totals[k] = node_class_weight(stats, data, k);
        before[k] = term(lefts[k], left, totals[k], total);
    }
    for (size_t band = 0; band + 1 < histogram->n_bands; band++) {
        double weights[HISTOGRAM_CLASSES], weight = weigh_band(histogram, data, band, weights);
        double ceiling = 0, at_end = 0;
        for (size_t k = 0; k < n_terms; k++) {
            double only_class = term(lefts[k] + weights[k], left + weights[k], totals[k], total);
            double only_others = term(lefts[k], left + (weight - weights[k]), totals[k], total);
            double after = term(lefts[k] + weights[k], left + weight, totals[k], total);
            ceiling += MAX(MAX(only_class, only_others), MAX(before[k], after));
            at_end += before[k] = after;
            lefts[k] += weights[k];
        }
        left += weight;
        rows += histogram_rows(histogram, n_classes, band);
        out->ceilings[band] = ceiling;
        highest = MAX(highest, ceiling);
        if (rows >= least && stats->count - rows >= least)
            attained = MAX(attained, at_end);
    }
    out->highest = highest;
    out->attained = attained;
}

Verdict histogram_screen(Histogram *histogram, const TrainingSet *data, const NodeStats *stats,
                         const Ranks *ranks, double bar)
{
    size_t n_classes = data->n_classes;
    if (!ranks->bands || data->settings.criterion != CRITERION_GINI ||
        n_classes > HISTOGRAM_CLASSES || stats->count < ROWS_PER_CLASS * n_classes)
        return SEARCH_EVERYTHING;
    count_bands(histogram, n_classes, stats, ranks->bands);

    /* The terms of two classes are equal, so only one is summed. */
    double unit = stats->weight / (n_classes == 2 ? 2 : 1), limit = bar * unit / SLACK;
    bool has_missing = histogram_rows(histogram, n_classes, histogram->n_bands - 1) > 0;
    Bounds bounds;
    find_bounds(histogram, data, stats, false, &bounds);
    if (has_missing && bounds.highest < limit)
        find_bounds(histogram, data, stats, true, &bounds);
    if (bounds.highest < limit)
        return SEARCH_NOTHING;

    /* Only whole weights sum to the same bits however the rows are lumped together. */
    if (has_missing || !data->whole_weights)
        return SEARCH_EVERYTHING;
    limit = MAX(limit, bounds.attained - OUT_OF_REACH * stats->risk * unit);
    for (size_t band = 0; band + 1 < histogram->n_bands; band++)
        histogram->contends[band] = bounds.ceilings[band] >= limit;
    return SEARCH_CONTENDERS;
}
