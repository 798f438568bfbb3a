/* Conformal prediction (Vovk, Gammerman and Shafer, 2005): intervals and label sets that contain
 * the true value in a chosen fraction of rows. Of n held-out scores, that of rank ceil((n + 1)
 * coverage) is the cutoff, and a row's region has every value of y that scores no worse. Each
 * stratum has its own scores, and so its own cutoff.
 *
 * Those scores come from the splits' models. Where many rows share a prediction, as in a leaf or
 * with equal features, the final model's score for them can land just past that cutoff, and all
 * would miss. So the cutoff is at least that of the final model's scores for the same rows. */
#include "model/model_private.h"

/* All the scores that tie at the cutoff are included, if that adds no more coverage than this. */
#define MAX_EXCESS_COVERAGE 0.01

/* A class with too few rows for the coverage takes its worst score as the cutoff, if that falls
 * short by no more than this. Otherwise the class is in every set. */
#define MAX_SHORTFALL 0.05

/* Keeps a product that should be whole, such as 100 * 0.55, from being rounded up past it. */
#define ROUNDING_SLACK 1e-9

/* If many scores tie at the cutoff, as a tree's do, only some rows include the tied score. */
typedef struct {
    double score;
    uint32_t max_tie_breaker; /* rows with a larger tie breaker exclude the tied score */
    double below;             /* the next lower score; the same if there is none */
} Cutoff;

/* The cutoff at index `at` of the sorted scores. If the list has no tie breakers, those of tied
 * scores are assumed to be evenly spread. */
static Cutoff cutoff_at(const ScoreList *list, size_t at)
{
    const double *scores = list->scores;
    const uint32_t *tie_breakers = list->tie_breakers;
    size_t count = list->count, first = at, end = at + 1;
    while (first > 0 && scores[first - 1] == scores[at])
        first--;
    while (end < count && scores[end] == scores[at])
        end++;
    Cutoff cutoff = {scores[at], UINT32_MAX, scores[first > 0 ? first - 1 : at]};
    if ((double)(end - at - 1) > MAX_EXCESS_COVERAGE * (double)count)
        cutoff.max_tie_breaker =
            tie_breakers ? tie_breakers[at] : UINT32_MAX / (end - first) * (at + 1 - first);
    return cutoff;
}

/* The cutoff that includes whatever either of these does. */
static Cutoff widest(Cutoff a, Cutoff b)
{
    if (a.score == b.score)
        return (Cutoff){a.score, MAX(a.max_tie_breaker, b.max_tie_breaker), fmax(a.below, b.below)};
    Cutoff wider = a.score > b.score ? a : b;
    wider.below = fmax(wider.below, fmin(a.score, b.score));
    return wider;
}

static size_t conformal_rank(size_t rows, double coverage)
{
    return (size_t)fmax(1, ceil((double)(rows + 1) * coverage - ROUNDING_SLACK));
}

static bool check_coverage(const Model *model, double coverage, Error *err)
{
    size_t rows = model->conformal.held_out.all.rows;
    if (!model_target(model))
        return fail(err, ERR_INVALID, "coverage",
                    "coverage applies only to a model with a target; leave it out");
    if (!(coverage > 0 && coverage < 1))
        return fail(err, ERR_INVALID, "coverage",
                    "coverage must be above 0 and below 1; for 90%%, send coverage=0.9");
    TRY(model_check_trained(model, "coverage", err));
    if (rows == 0)
        return fail(err, ERR_INVALID, "coverage",
                    "coverage is worked out from validation, and this version was not validated; "
                    "train it again with validation on, and with enough rows to set some aside");
    if (conformal_rank(rows, coverage) > rows)
        return fail(err, ERR_INVALID, "coverage",
                    "this coverage needs %.0f validated rows, and the version has %zu; ask for "
                    "less, or train on more rows",
                    ceil((coverage - ROUNDING_SLACK) / (1 - coverage)), rows);
    return true;
}

/* Widens the cutoff to the list's own, or to its worst score if it has too few rows. */
static Cutoff widen_to(Cutoff cutoff, const ScoreList *list, double coverage)
{
    size_t rows = list->rows, count = list->count, rank = conformal_rank(rows, coverage);
    if (count == 0)
        return cutoff;
    /* With weights, a rank may span several scores: take the worst. */
    size_t at = count > rows ? (rank * count - 1) / rows : (rank - 1) * count / rows;
    return widest(cutoff, cutoff_at(list, MIN(at, count - 1)));
}

static const ScoreList *list_of(const ConformalScores *scores, size_t stratum)
{
    return scores->strata ? &scores->strata[stratum] : &scores->all;
}

static Cutoff stratum_cutoff(const Conformal *conformal, size_t stratum, double coverage)
{
    const ScoreList *held_out = list_of(&conformal->held_out, stratum);
    size_t rows = held_out->rows;
    Cutoff cutoff = {-INFINITY, 0, -INFINITY};
    if (conformal_rank(rows, coverage) > rows) {
        /* The worst of n scores covers n / (n + 1) of new rows. */
        double reach = (double)rows / (double)(rows + 1);
        if (conformal->strata.of_class && reach < coverage - MAX_SHORTFALL)
            return (Cutoff){INFINITY, UINT32_MAX, INFINITY};
        cutoff = widen_to(cutoff, &conformal->held_out.all, coverage);
    }
    cutoff = widen_to(cutoff, held_out, coverage);
    return widen_to(cutoff, list_of(&conformal->fitted, stratum), coverage);
}

/* Widens the cutoff for rows of a new group. The errors within a group are correlated, so n is the
 * number of groups and not of rows. */
static Cutoff widen_to_groups(Cutoff cutoff, const ScoreList *list, size_t groups, double coverage)
{
    if (list->count == 0)
        return cutoff;
    double fraction = coverage * (double)(groups + 1) / (double)groups;
    size_t rank = (size_t)ceil(fraction * (double)list->count - ROUNDING_SLACK);
    return widest(cutoff, cutoff_at(list, CLAMP(rank, 1, list->count) - 1));
}

/* The cutoffs of each stratum, for rows of known groups and of new ones. */
typedef struct {
    Cutoff *known, *new_group;
} Cutoffs;

static bool find_cutoffs(const Conformal *conformal, double coverage, Arena *arena, Cutoffs *out,
                         Error *err)
{
    const NewGroups *groups = &conformal->new_groups;
    size_t count = MAX(conformal->strata.count, 1);
    TRY(ARENA_NEW(arena, out->known, count, err) && ARENA_NEW(arena, out->new_group, count, err));
    for (size_t s = 0; s < count; s++) {
        out->known[s] = stratum_cutoff(conformal, s, coverage);
        if (groups->count == 0)
            continue;
        /* A stratum may hold few of the groups, so the cutoff of all the rows applies too. */
        Cutoff all = widen_to_groups(out->known[s], &groups->scores.all, groups->count, coverage);
        out->new_group[s] =
            widen_to_groups(all, list_of(&groups->scores, s), groups->count, coverage);
    }
    return true;
}

static bool includes_ties(const Cutoff *cutoff, const Features *x, size_t row)
{
    return cutoff->max_tie_breaker == UINT32_MAX ||
           tie_breaker_of(x, row) <= cutoff->max_tie_breaker;
}

static void fill_interval(const Conformal *conformal, const Cutoff *cutoffs, double predicted,
                          const Features *x, size_t row, double *ends)
{
    const Cutoff *cutoff = &cutoffs[stratum_of(&conformal->strata, 0, predicted)];
    double score = includes_ties(cutoff, x, row) ? cutoff->score : cutoff->below;
    double radius = score * spread_at(&conformal->spread, predicted, x, row);
    double centre = floored(conformal, predicted);
    ends[0] = floored(conformal, centre - radius);
    ends[1] = centre + radius;
}

static void fill_set(const Model *model, const Cutoff *cutoffs, const double *values,
                     const Features *x, size_t row, double *members)
{
    size_t n_classes = model->classes.names.count, outputs = model_estimator(model)->outputs;
    size_t likeliest = 0;
    for (size_t c = 1; c < n_classes; c++)
        if (class_output(values, outputs, c) > class_output(values, outputs, likeliest))
            likeliest = c;
    for (size_t c = 0; c < n_classes; c++) {
        const Cutoff *cutoff = &cutoffs[stratum_of(&model->conformal.strata, c, 0)];
        double score = -class_output(values, outputs, c);
        /* A tie breaker never removes the likeliest class, so an empty set always means that the
         * model is unsure. */
        members[c] = score < cutoff->score ||
                     (score == cutoff->score && (c == likeliest || includes_ties(cutoff, x, row)));
    }
}

bool prediction_apply_coverage(const Model *model, Prediction *prediction, double coverage,
                               Error *err)
{
    const Conformal *conformal = &model->conformal;
    size_t n_classes = model->classes.names.count, width = n_classes > 0 ? n_classes : 2;
    size_t outputs = model_estimator(model)->outputs;
    Cutoffs cutoffs;
    TRY(check_coverage(model, coverage, err) &&
        find_cutoffs(conformal, coverage, &prediction->arena, &cutoffs, err));
    TRY(ARENA_NEW(&prediction->arena, prediction->regions, saturating_mul(prediction->rows, width),
                  err));

    const Features *x = &prediction->x;
    const NewGroups *groups = &conformal->new_groups;
    for (size_t row = 0; row < prediction->rows; row++) {
        bool is_new = groups->count > 0 && x->codes[groups->category][row] == NO_CODE;
        const Cutoff *of_row = is_new ? cutoffs.new_group : cutoffs.known;
        const double *values = prediction->outputs.values + row * outputs;
        double *region = prediction->regions + row * width;
        if (n_classes > 0)
            fill_set(model, of_row, values, x, row, region);
        else
            fill_interval(conformal, of_row, values[0], x, row, region);
    }
    return true;
}
