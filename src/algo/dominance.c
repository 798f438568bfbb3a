#include "fitd/algo/dominance.h"

#include "fitd/algo/weights.h"
#include "fitd/base/remedy.h"

static const double DOMINANT_FRACTION = 0.95;

static size_t highest_variance_number(const Layout *layout)
{
    size_t widest = 0;
    for (size_t j = 1; j < layout->n_numbers; j++)
        if (layout->moments[j].deviation > layout->moments[widest].deviation)
            widest = j;
    return widest;
}

/* The total variance of the levels and words that do not come from the table's column `source`. */
static bool sparse_variance(const Problem *problem, uint32_t source, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Layout *layout = problem->x.layout;
    double *sums, *squares, rows = problem_weight(problem);
    TRY(ARENA_NEW(&arena, sums, layout->width, err));
    TRY(ARENA_NEW(&arena, squares, layout->width, err));
    features_sparse_sums(&problem->x, problem->weights, sums, squares);

    *out = 0;
    for (size_t j = layout->n_numbers; j < layout->width; j++)
        if (layout->source_of[j] != source)
            *out += (squares[j] - sums[j] * (sums[j] / rows)) / rows;
    return true;
}

bool warn_of_dominant_column(const Problem *problem, Error *err)
{
    const Layout *layout = problem->x.layout;
    if (layout->scaled || layout->n_numbers == 0)
        return true;
    size_t widest = highest_variance_number(layout);
    uint32_t source = layout->source_of[widest];
    double unit = layout->moments[widest].deviation, sparse;
    if (unit == 0)
        return true;
    TRY(sparse_variance(problem, source, &sparse, err));

    /* Variances are computed relative to the largest, because they could overflow otherwise. */
    double others = sparse / unit / unit;
    bool others_vary = sparse > 0;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        double deviation = j == widest ? 0 : layout->moments[j].deviation;
        others += (deviation / unit) * (deviation / unit);
        others_vary |= deviation > 0;
    }
    double fraction = 1 / (1 + others);
    if (others_vary && fraction >= DOMINANT_FRACTION)
        suggest(warn(problem->warnings, "dominant_column",
                     "\"%s\" holds %.1f%% of the variance, so the other columns hardly count; set "
                     "scale=true to give them equal weight",
                     layout->sources.items[source], fmin(100 * fraction, 99.9)),
                REMEDY("Scale the columns", flag_option("scale", true)));
    return true;
}
