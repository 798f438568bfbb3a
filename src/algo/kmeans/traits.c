/* The effect sizes are Cohen's (1988), which put means and proportions on one scale:
 *
 *     d = (mean - overall mean) / overall deviation
 *     h = 2 asin sqrt(fraction) - 2 asin sqrt(overall fraction)
 *
 * In a cluster of n rows drawn at random, either has a standard error of about 1 / sqrt(n). */
#include "traits.h"

#include "fitd/algo/weights.h"
#include "fitd/base/pool.h"

enum { MAX_TRAITS = 5 };

/* A large effect always counts as a trait. A small one counts only if it is at least
 * MIN_STANDARD_ERRORS standard errors, and so is unlikely to be chance. */
static const double LARGE_EFFECT = 0.8, SMALL_EFFECT = 0.3, MIN_STANDARD_ERRORS = 3;

typedef struct {
    uint32_t column;
    double value, overall, effect; /* the effect is 0 if it is too small to count */
} Trait;

typedef struct {
    const Problem *problem;
    ClusterMembership membership;

    /* Both are indexed by [column * clusters + cluster]. `counts` is the weight of the members that
     * have a value, level or word in the column, and `means` is the mean of their values. */
    double *counts, *means;

    double total;              /* the weight of all the rows */
    double rows_per_weight;    /* how many rows a weight of 1 counts as, in judging chance */
    double *overall_fractions; /* the fraction of all rows that have each level and word */
} ClusterStats;

size_t traits_bytes(const Layout *layout, size_t clusters)
{
    return (clusters + 2) * layout->width * 2 * sizeof(double) +
           2 * clusters * MAX_TRAITS * sizeof(Trait);
}

/* Values are measured from the point of their range nearest 0, so that neither an offset nor an
 * outlier costs digits, and shrunk if their sum could overflow. */
static bool average_number(void *context, size_t j, size_t lane G_GNUC_UNUSED, Error *err)
{
    const ClusterStats *stats = context;
    const Features *x = &stats->problem->x;
    const ClusterMembership membership = stats->membership;
    const Moments moments = x->layout->moments[j];
    const double *values = x->numbers[j], pivot = CLAMP(0, moments.min, moments.max);
    const double shrink = fmax(moments.max, -moments.min) > 0x1p900 ? 0x1p-96 : 1;

    g_auto(Arena) arena = {0};
    double *sums, *missing;
    TRY(progress_check(stats->problem->progress, err));
    TRY(ARENA_NEW(&arena, sums, membership.clusters, err));
    TRY(ARENA_NEW(&arena, missing, membership.clusters, err));
    for (size_t row = 0; row < x->rows; row++) {
        double weight = row_weight(stats->problem, row);
        if (G_UNLIKELY(isnan(values[row])))
            missing[membership.labels[row]] += weight;
        else
            sums[membership.labels[row]] += (values[row] - pivot) * shrink * weight;
    }
    for (size_t c = 0, at = j * membership.clusters; c < membership.clusters; c++, at++) {
        stats->counts[at] = membership.sizes[c] - missing[c];
        double mean = pivot + (stats->counts[at] > 0 ? sums[c] / stats->counts[at] / shrink : 0);
        stats->means[at] = CLAMP(mean, moments.min, moments.max);
    }
    return true;
}

static bool count_levels(void *context, size_t category, size_t lane G_GNUC_UNUSED, Error *err)
{
    const ClusterStats *stats = context;
    const Features *x = &stats->problem->x;
    const uint32_t *codes = x->codes[category], *labels = stats->membership.labels;
    size_t clusters = stats->membership.clusters;
    double *counts = stats->counts + x->layout->level_starts[category] * clusters;
    for (size_t row = 0; row < x->rows; row++)
        if (codes[row] != NO_CODE)
            counts[codes[row] * clusters + labels[row]] += row_weight(stats->problem, row);
    return progress_check(stats->problem->progress, err);
}

static void count_words(const ClusterStats *stats)
{
    const Features *x = &stats->problem->x;
    size_t clusters = stats->membership.clusters;
    double *counts = stats->counts + layout_first_word(x->layout) * clusters;
    for (size_t row = 0; x->layout->n_words > 0 && row < x->rows; row++)
        for (size_t e = x->words.starts[row]; e < x->words.starts[row + 1]; e++)
            counts[x->words.columns[e] * clusters + stats->membership.labels[row]] +=
                row_weight(stats->problem, row);
}

static bool gather_stats(ClusterStats *stats, Arena *arena, Error *err)
{
    const Features *x = &stats->problem->x;
    const Layout *layout = x->layout;
    size_t clusters = stats->membership.clusters;
    TRY(ARENA_NEW(arena, stats->counts, saturating_mul(clusters, layout->width), err));
    TRY(ARENA_NEW(arena, stats->means, saturating_mul(clusters, layout->n_numbers), err));
    TRY(ARENA_NEW(arena, stats->overall_fractions, layout->width, err));
    TRY(parallel_for(layout->n_numbers, average_number, stats, err));
    TRY(parallel_for(layout->n_categories, count_levels, stats, err));
    count_words(stats);
    for (size_t j = layout->n_numbers; j < layout->width; j++) {
        double count = 0;
        for (size_t c = 0; c < clusters; c++)
            count += stats->counts[j * clusters + c];
        stats->overall_fractions[j] = count / stats->total;
    }
    return true;
}

static double effect_if_significant(const ClusterStats *stats, double effect, double size)
{
    double threshold = CLAMP(MIN_STANDARD_ERRORS / sqrt(size * stats->rows_per_weight),
                             SMALL_EFFECT, LARGE_EFFECT);
    return isfinite(effect) && fabs(effect) >= threshold ? effect : 0;
}

/* Members with a missing value count as average, so that a few values cannot decide the effect of a
 * whole cluster. */
static Trait number_trait(const ClusterStats *stats, size_t cluster, uint32_t column)
{
    Moments all = stats->problem->x.layout->moments[column];
    size_t at = column * stats->membership.clusters + cluster;
    double mean = stats->means[at], size = stats->membership.sizes[cluster];
    double effect = (mean / 2 - all.mean / 2) / all.deviation * 2 * (stats->counts[at] / size);
    return (Trait){column, mean, all.mean, effect_if_significant(stats, effect, size)};
}

static Trait fraction_trait(const ClusterStats *stats, size_t cluster, uint32_t column)
{
    double count = stats->counts[column * stats->membership.clusters + cluster];
    double size = stats->membership.sizes[cluster];
    double fraction = count / size, overall = stats->overall_fractions[column];
    double effect = 2 * (asin(sqrt(fraction)) - asin(sqrt(overall)));
    bool single_row = effect > 0 && count * stats->rows_per_weight <= 1 && size > count;
    return (Trait){column, fraction, overall,
                   single_row ? 0 : effect_if_significant(stats, effect, size)};
}

/* A category gives at most one trait: its most over-represented level or, if there is none, its
 * most under-represented one. */
static Trait category_trait(const ClusterStats *stats, size_t cluster, size_t category)
{
    const uint32_t *starts = stats->problem->x.layout->level_starts;
    Trait highest = {0}, lowest = {0};
    for (uint32_t column = starts[category]; column < starts[category + 1]; column++) {
        Trait trait = fraction_trait(stats, cluster, column);
        highest = trait.effect > highest.effect ? trait : highest;
        lowest = trait.effect < lowest.effect ? trait : lowest;
    }
    return highest.effect > 0 ? highest : lowest;
}

/* Inserts the trait into a list of MAX_TRAITS that is sorted by falling size of effect. Among
 * equals, the earlier trait stays first. */
static void insert_if_stronger(Trait *strongest, Trait trait)
{
    for (size_t i = MAX_TRAITS; i-- > 0 && fabs(trait.effect) > fabs(strongest[i].effect);) {
        if (i + 1 < MAX_TRAITS)
            strongest[i + 1] = strongest[i];
        strongest[i] = trait;
    }
}

static void rank_traits(const ClusterStats *stats, size_t cluster, Trait *strongest)
{
    const Layout *layout = stats->problem->x.layout;
    for (uint32_t j = 0; j < layout->n_numbers; j++)
        insert_if_stronger(strongest, number_trait(stats, cluster, j));
    for (size_t category = 0; category < layout->n_categories; category++)
        insert_if_stronger(strongest, category_trait(stats, cluster, category));
    for (size_t j = layout_first_word(layout); j < layout->width; j++)
        insert_if_stronger(strongest, fraction_trait(stats, cluster, (uint32_t)j));
}

/* `slots` has MAX_TRAITS for each cluster, some of them unused. */
static bool store_traits(const Trait *slots, size_t n_slots, Bundle *arrays, Error *err)
{
    size_t count = 0;
    for (size_t s = 0; s < n_slots; s++)
        count += slots[s].effect != 0;

    uint32_t *clusters, *columns;
    double *values, *overall, *effects;
    TRY(BUNDLE_ADD(arrays, "trait.clusters", clusters, count, err));
    TRY(BUNDLE_ADD(arrays, "trait.columns", columns, count, err));
    TRY(BUNDLE_ADD(arrays, "trait.values", values, count, err));
    TRY(BUNDLE_ADD(arrays, "trait.overall", overall, count, err));
    TRY(BUNDLE_ADD(arrays, "trait.effects", effects, count, err));
    for (size_t s = 0; s < n_slots; s++) {
        if (slots[s].effect == 0)
            continue;
        *clusters++ = (uint32_t)(s / MAX_TRAITS);
        *columns++ = slots[s].column;
        *values++ = slots[s].value;
        *overall++ = slots[s].overall;
        *effects++ = slots[s].effect;
    }
    return true;
}

bool traits_find(const Problem *problem, ClusterMembership membership, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    ClusterStats stats = {.problem = problem, .membership = membership};
    for (size_t c = 0; c < membership.clusters; c++)
        stats.total += membership.sizes[c];
    stats.rows_per_weight = problem_size(problem) / problem_weight(problem);
    Trait *slots;
    TRY(gather_stats(&stats, &arena, err));
    TRY(ARENA_NEW(&arena, slots, membership.clusters * MAX_TRAITS, err));
    for (size_t c = 0; c < membership.clusters; c++) {
        TRY(progress_check(problem->progress, err));
        if (membership.sizes[c] > 0 && membership.sizes[c] < stats.total)
            rank_traits(&stats, c, slots + c * MAX_TRAITS);
    }
    return store_traits(slots, membership.clusters * MAX_TRAITS, arrays, err);
}

bool traits_open(const Bundle *arrays, const Layout *layout, Traits *out, Error *err)
{
    Traits traits = {.count = bundle_count(arrays, "trait.clusters")};
    TRY(BUNDLE_GET(arrays, "trait.clusters", traits.clusters, traits.count, err));
    TRY(BUNDLE_GET(arrays, "trait.columns", traits.columns, traits.count, err));
    TRY(BUNDLE_GET(arrays, "trait.values", traits.values, traits.count, err));
    TRY(BUNDLE_GET(arrays, "trait.overall", traits.overall, traits.count, err));
    TRY(BUNDLE_GET(arrays, "trait.effects", traits.effects, traits.count, err));
    for (size_t t = 0; t < traits.count; t++)
        TRY(bundle_require(traits.columns[t] < layout->width, "trait.columns", err));
    *out = traits;
    return true;
}
