/* Gini's gain is a sum over the classes of (c W - C L)^2 / (W L R), where W = L + R and C are the
 * weights of the group and of the class, and L and c are those on the left. Each term is convex in
 * (c, L - c). A cut within a band takes some of the band's rows of that class and some of its other
 * rows, so the term is greatest where it takes all or none of each. */
#include "ceiling.h"

enum { MOST_CLASSES = 8, ROWS_PER_CLASS = 32, ROWS_PER_BAND = 8 };

/* Covers the rounding of both this bound and the gain itself. */
#define SLACK (1 + 1e-9)

typedef struct {
    const Lesson *lesson;
    const Group *group;
    size_t n_bands;                       /* the last holds the missing */
    uint32_t times[BANDS * MOST_CLASSES]; /* by band and class */
} Census;

static void take_census(Census *census, const uint8_t *bands)
{
    const Group *group = census->group;
    size_t n_classes = census->lesson->n_classes;
    unsigned shift = 0;
    while (shift < MOST_BAND_SHIFT && (BANDS >> shift) * (size_t)ROWS_PER_BAND > group->count)
        shift++;
    census->n_bands = BANDS >> shift;
    memset(census->times, 0, census->n_bands * n_classes * sizeof *census->times);
    for (const Sample *s = group->samples, *end = s + group->count; s < end; s++)
        census->times[(bands[s->row] >> shift) * n_classes + s->label] += s->times;
}

/* Returns the band's whole weight. */
static inline double weigh_band(const Census *census, size_t band, double *weights)
{
    size_t n_classes = census->lesson->n_classes;
    double total = 0;
    for (size_t k = 0; k < n_classes; k++) {
        weights[k] =
            census->times[band * n_classes + k] * census->lesson->settings.class_weights[k];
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

static bool some_band_may(const Census *census, bool missing_left, double bar)
{
    const Group *group = census->group;
    size_t n_classes = census->lesson->n_classes, n_terms = n_classes == 2 ? 1 : n_classes;
    double total = group->weight, left = 0;
    double lefts[MOST_CLASSES] = {0}, totals[MOST_CLASSES], before[MOST_CLASSES];
    if (missing_left)
        left = weigh_band(census, census->n_bands - 1, lefts);
    for (size_t k = 0; k < n_terms; k++) {
        totals[k] = group_class_weight(group, census->lesson, k);
        before[k] = term(lefts[k], left, totals[k], total);
    }

    /* The terms of two classes are equal. */
    double limit = bar * total / SLACK / (n_classes == 2 ? 2 : 1);
    for (size_t band = 0; band + 1 < census->n_bands; band++) {
        double weights[MOST_CLASSES], weight = weigh_band(census, band, weights), ceiling = 0;
        for (size_t k = 0; k < n_terms; k++) {
            double only_class = term(lefts[k] + weights[k], left + weights[k], totals[k], total);
            double only_others = term(lefts[k], left + (weight - weights[k]), totals[k], total);
            double after = term(lefts[k] + weights[k], left + weight, totals[k], total);
            ceiling += MAX(MAX(only_class, only_others), MAX(before[k], after));
            before[k] = after;
            lefts[k] += weights[k];
        }
        if (ceiling >= limit)
            return true;
        left += weight;
    }
    return false;
}

bool may_gain_above(const Lesson *lesson, const Group *group, const Ranks *ranks, double bar)
{
    if (!ranks->bands || lesson->settings.criterion != CRITERION_GINI || bar <= 0 ||
        lesson->n_classes > MOST_CLASSES || group->count < ROWS_PER_CLASS * lesson->n_classes)
        return true;
    Census census; /* only the part in use is zeroed */
    census.lesson = lesson;
    census.group = group;
    take_census(&census, ranks->bands);
    return some_band_may(&census, false, bar) ||
           (ranks->missing != NO_CODE && some_band_may(&census, true, bar));
}
