/* Conformal prediction (Vovk, Gammerman and Shafer, 2005): intervals and label sets that contain
 * the true value in a chosen fraction of rows. Of n held-out scores, that of rank ceil((n + 1)
 * coverage) is the cutoff, and a row's region has every value of y that scores no worse.
 *
 * Those scores come from the splits' models. Where many rows share a prediction, as in a leaf or
 * with equal features, the final model's score for them can land just past that cutoff, and all
 * would miss. So the cutoff is at least that of the final model's scores for the same rows. */
#include "model/model_private.h"

/* All the scores that tie at the cutoff are included, if that adds no more coverage than this. */
#define MAX_EXCESS_COVERAGE 0.01

/* Keeps a product that should be whole, such as 100 * 0.55, from being rounded up past it. */
#define ROUNDING_SLACK 1e-9

/* If many scores tie at the cutoff, as a tree's do, only some rows include the tied score. */
typedef struct {
    double score;
    uint32_t max_tie_breaker; /* rows with a larger tie breaker exclude the tied score */
    double below;             /* the next lower score; the same if there is none */
} Cutoff;

/* The cutoff at index `at` of the sorted scores. If `tie_breakers` is NULL, those of tied scores
 * are assumed to be evenly spread. */
static Cutoff cutoff_at(const double *scores, const uint32_t *tie_breakers, size_t count, size_t at)
{
    size_t first = at, end = at + 1;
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

static bool find_cutoff(const Model *model, double coverage, Cutoff *out, Error *err)
{
    const ConformalScores *conformal = &model->conformal;
    if (!model_target(model))
        return fail(err, ERR_INVALID, "coverage",
                    "coverage applies only to a model with a target; leave it out");
    if (!(coverage > 0 && coverage < 1))
        return fail(err, ERR_INVALID, "coverage",
                    "coverage must be above 0 and below 1; for 90%%, send coverage=0.9");
    if (conformal->rows == 0)
        return fail(err, ERR_INVALID, "coverage",
                    "coverage is worked out from validation, and this version was not validated; "
                    "train it again with validation on, and with enough rows to set some aside");
    double rank = fmax(1, ceil((double)(conformal->rows + 1) * coverage - ROUNDING_SLACK));
    if (rank > (double)conformal->rows)
        return fail(err, ERR_INVALID, "coverage",
                    "this coverage needs %.0f validated rows, and the version has %zu; ask for "
                    "less, or train on more rows",
                    ceil((coverage - ROUNDING_SLACK) / (1 - coverage)), conformal->rows);
    size_t count = conformal->count, at = ((size_t)rank - 1) * count / conformal->rows;
    if (count > conformal->rows) /* with weights, a rank spans several scores: take the worst */
        at = ((size_t)rank * count - 1) / conformal->rows;
    *out = cutoff_at(conformal->held_out, NULL, count, at);
    if (conformal->fitted)
        *out = widest(*out, cutoff_at(conformal->fitted, conformal->tie_breakers, count, at));
    return true;
}

/* The cutoff for rows of a new group. The errors within a group are correlated, so n is the number
 * of groups and not of rows. */
static Cutoff new_group_cutoff(const NewGroups *groups, double coverage, Cutoff known)
{
    size_t count = groups->scores.count;
    double fraction = coverage * (double)(groups->count + 1) / (double)groups->count;
    size_t rank = (size_t)ceil(fraction * (double)count - ROUNDING_SLACK);
    return widest(known,
                  cutoff_at(groups->scores.held_out, NULL, count, CLAMP(rank, 1, count) - 1));
}

bool prediction_apply_coverage(const Model *model, Prediction *prediction, double coverage,
                               Error *err)
{
    Cutoff known = {0};
    size_t n_classes = model->classes.names.count, width = n_classes > 0 ? n_classes : 2;
    size_t outputs = model_estimator(model)->outputs;
    TRY(find_cutoff(model, coverage, &known, err));
    TRY(ARENA_NEW(&prediction->arena, prediction->regions, saturating_mul(prediction->rows, width),
                  err));

    const NewGroups *groups = &model->new_groups;
    const uint32_t *levels = groups->count > 0 ? prediction->x.codes[groups->category] : NULL;
    Cutoff unknown = levels ? new_group_cutoff(groups, coverage, known) : known;
    for (size_t row = 0; row < prediction->rows; row++) {
        Cutoff cutoff = levels && levels[row] == NO_CODE ? unknown : known;
        const double *values = prediction->outputs.values + row * outputs;
        double *region = prediction->regions + row * width;
        bool includes_ties = cutoff.max_tie_breaker == UINT32_MAX ||
                             tie_breaker_of(&prediction->x, row) <= cutoff.max_tie_breaker;
        if (n_classes == 0) {
            double radius = includes_ties ? cutoff.score : cutoff.below;
            region[0] = values[0] - radius;
            region[1] = values[0] + radius;
        }
        for (size_t c = 0; c < n_classes; c++) {
            /* A tie breaker never removes the predicted class, so an empty set always means that
             * the model is unsure. */
            bool wins_tie = includes_ties || c == prediction->outputs.labels[row];
            double score = -class_output(values, outputs, c);
            region[c] = score < cutoff.score || (score == cutoff.score && wins_tie);
        }
    }
    return true;
}
