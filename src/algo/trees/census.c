/* Gini's gain is a sum over the classes of (c W - C L)^2 / (W L R), where W = L + R and C are the
 * weights of the group and of the class, and L and c are those on the left. Each term is convex in
 * (c, L - c). A cut within a band takes some of the band's rows of that class and some of its other
 * rows, so the term is greatest where it takes all or none of each. */
#include "census.h"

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

static void count_bands(Census *census, size_t n_classes, const Group *group, const uint8_t *bands)
{
    unsigned shift = 0;
    while (shift < MOST_BAND_SHIFT && (BANDS >> shift) * (size_t)ROWS_PER_BAND > group->count)
        shift++;
    census->shift = shift;
    census->n_bands = BANDS >> shift;
    memset(census->cells, 0, census->n_bands * n_classes * sizeof *census->cells);
    for (const Sample *s = group->samples, *end = s + group->count; s < end; s++)
        census->cells[(bands[s->row] >> shift) * n_classes + s->label] += ONE_ROW + s->times;
}

/* Returns the band's whole weight. */
static inline double weigh_band(const Census *census, const Lesson *lesson, size_t band,
                                double *weights)
{
    const uint64_t *cells = census->cells + band * lesson->n_classes;
    double total = 0;
    for (size_t k = 0; k < lesson->n_classes; k++) {
        weights[k] = (uint32_t)cells[k] * lesson->settings.class_weights[k];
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

static void find_bounds(const Census *census, const Lesson *lesson, const Group *group,
                        bool missing_left, Bounds *out)
{
    size_t n_classes = lesson->n_classes, n_terms = n_classes == 2 ? 1 : n_classes;
    size_t least = lesson->settings.min_leaf, rows = 0;
    double total = group->weight, left = 0, highest = 0, attained = 0;
    double lefts[CENSUS_CLASSES] = {0}, totals[CENSUS_CLASSES], before[CENSUS_CLASSES];
    if (missing_left)
        left = weigh_band(census, lesson, census->n_bands - 1, lefts);
    for (size_t k = 0; k < n_terms; k++) {
        totals[k] = group_class_weight(group, lesson, k);
        before[k] = term(lefts[k], left, totals[k], total);
    }
    for (size_t band = 0; band + 1 < census->n_bands; band++) {
        double weights[CENSUS_CLASSES], weight = weigh_band(census, lesson, band, weights);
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
        rows += census_rows(census, n_classes, band);
        out->ceilings[band] = ceiling;
        highest = MAX(highest, ceiling);
        if (rows >= least && group->count - rows >= least)
            attained = MAX(attained, at_end);
    }
    out->highest = highest;
    out->attained = attained;
}

Verdict census_take(Census *census, const Lesson *lesson, const Group *group, const Ranks *ranks,
                    double bar)
{
    size_t n_classes = lesson->n_classes;
    if (!ranks->bands || lesson->settings.criterion != CRITERION_GINI ||
        n_classes > CENSUS_CLASSES || group->count < ROWS_PER_CLASS * n_classes)
        return SEARCH_EVERYTHING;
    count_bands(census, n_classes, group, ranks->bands);

    /* The terms of two classes are equal, so only one is summed. */
    double unit = group->weight / (n_classes == 2 ? 2 : 1), limit = bar * unit / SLACK;
    bool has_missing = census_rows(census, n_classes, census->n_bands - 1) > 0;
    Bounds bounds;
    find_bounds(census, lesson, group, false, &bounds);
    if (has_missing && bounds.highest < limit)
        find_bounds(census, lesson, group, true, &bounds);
    if (bounds.highest < limit)
        return SEARCH_NOTHING;

    /* Only whole weights sum to the same bits however the rows are lumped together. */
    if (has_missing || !lesson->whole_weights)
        return SEARCH_EVERYTHING;
    limit = MAX(limit, bounds.attained - OUT_OF_REACH * group->risk * unit);
    for (size_t band = 0; band + 1 < census->n_bands; band++)
        census->contends[band] = bounds.ceilings[band] >= limit;
    return SEARCH_CONTENDERS;
}
