#include "settings.h"

#include "algo/trees/tree_features.h"
#include "target_encoding.h"

/* In log odds or the logarithm of a mean. A pure leaf of a rare class would ask for far more. */
#define MAX_LOG_STEP 20.0

#define MAX_DEFAULT_TREES 8000.0

BoostingLoss boosting_loss_of(const ProblemShape *shape)
{
    const BoostingParams *params = shape->params;
    size_t n_classes = shape->classes.count;
    if (n_classes > 0)
        return (BoostingLoss){LOSS_LOG, .outputs = n_classes > 2 ? n_classes : 1};
    LossKind kind = params->loss == PARAM_UNSET ? LOSS_SQUARED_ERROR : (LossKind)params->loss;
    return (BoostingLoss){kind, kind == LOSS_QUANTILE ? params->quantile : 0.5, 1};
}

static bool check_loss(const Problem *problem, Error *err)
{
    const BoostingParams *params = problem->shape.params;
    bool classifies = problem->shape.classes.count > 0;
    if (params->loss != PARAM_UNSET && (params->loss == LOSS_LOG) != classifies)
        return fail(err, ERR_INVALID, "loss",
                    "the loss %s is not for %s; leave loss out, or set task=%s",
                    boosting_loss_names[params->loss], task_names[problem->shape.task],
                    task_names[classifies ? TASK_REGRESSION : TASK_CLASSIFICATION]);
    if ((params->loss == LOSS_QUANTILE) == (bool)isnan(params->quantile) || params->quantile >= 1)
        return fail(err, ERR_INVALID, "quantile",
                    "loss=quantile and a quantile between 0 and 1, such as 0.9, go together; give "
                    "both or neither");
    if (classifies || !loss_has_log_link(params->loss))
        return true;
    Moments targets = moments_of(problem->targets, problem->x.rows);
    if (params->loss == LOSS_GAMMA ? targets.min > 0 : targets.min >= 0 && targets.max > 0)
        return true;
    return fail(
        err, ERR_INVALID, "loss",
        "the loss %s needs targets that are %s, but they run from %g to %g; choose another loss",
        boosting_loss_names[params->loss],
        params->loss == LOSS_GAMMA ? "all above 0" : "never negative and not all 0", targets.min,
        targets.max);
}

/* The constraints come by the table's column, and leave by tree feature. */
static bool resolve_monotonic(const ProblemShape *shape, Arena *arena, const double **out,
                              Error *err)
{
    const BoostingParams *params = shape->params;
    const Layout *layout = shape->layout;
    double *by_source, *by_feature;
    TRY(ARENA_NEW(arena, by_source, layout->sources.count, err));
    TRY(ARENA_NEW(arena, by_feature, tree_feature_count(layout) + target_encoding_width(shape),
                  err));
    TRY(tree_numbers(params->monotonic_cst, layout->sources, "monotonic_cst", by_source, err));
    for (size_t column = 0; column < layout->width; column++) {
        double direction = by_source[layout->source_of[column]];
        const char *name = layout->sources.items[layout->source_of[column]];
        if (direction == 0)
            continue;
        if (fabs(direction) != 1)
            return fail(err, ERR_INVALID, "monotonic_cst",
                        "monotonic_cst gives \"%s\" %g; use 1 to rise, -1 to fall, or 0", name,
                        direction);
        if (column >= layout->n_numbers)
            return fail(err, ERR_INVALID, "monotonic_cst",
                        "\"%s\" is not a column of numbers, so it has no order to keep; take it "
                        "out of monotonic_cst",
                        name);
        if (shape->classes.count > 2)
            return fail(err, ERR_INVALID, "monotonic_cst",
                        "monotonic_cst needs a number or two classes to predict; leave it out");
        by_feature[column] = direction;
    }
    *out = by_feature;
    return true;
}

static size_t given_or(int64_t param, double otherwise)
{
    return param == PARAM_UNSET ? (size_t)otherwise : (size_t)param;
}

/* Keeping histograms lets a child's be found by subtraction, but they must then cover every column.
 * That loses if few columns are drawn, and the rows are too few to outweigh the bins. Words are
 * mostly 0, which only whole histograms can skip. */
static bool pays_to_sum_on_demand(const Features *x, const LearnerSettings *learner)
{
    enum { MAX_ROWS = 8192, MIN_COLUMNS = 32 };
    return !learner->symmetric && !learner->extra_trees && learner->max_features <= 0.4 &&
           x->rows < MAX_ROWS && x->layout->n_numbers >= MIN_COLUMNS && x->layout->n_words == 0;
}

bool boosting_settings_of(const Problem *problem, Arena *arena, BoostingSettings *out, Error *err)
{
    const BoostingParams *params = problem->shape.params;
    TRY(check_loss(problem, err));
    BoostingLoss loss = boosting_loss_of(&problem->shape);
    double rows = problem_size(problem);
    bool symmetric = params->grow_policy == GROW_SYMMETRIC;

    /* A larger table can bear larger trees and longer steps, and needs them to finish in time. So
     * do many classes, since each has its own tree in every round. */
    double affordable_rounds = fmax(MAX_DEFAULT_TREES / (double)loss.outputs, 50);
    double usual_rate = fmax(0.04 * pow(rows / 1e4, 0.25), 40 / affordable_rounds);
    double rate =
        isnan(params->learning_rate) ? CLAMP(usual_rate, 0.04, 0.2) : params->learning_rate;
    size_t max_depth = given_or(params->max_depth, symmetric ? 6 : MAX_BOOSTED_LEAVES);
    double leaves = symmetric ? MAX_BOOSTED_LEAVES : CLAMP(sqrt(rows) / 4, 6, 127);
    size_t max_leaves = given_or(params->max_leaf_nodes, leaves);
    bool chooses_rounds = problem->held_out || problem->rounds > 0;
    size_t max_rounds = given_or(params->max_iter,
                                 fmin(ceil((chooses_rounds ? 100 : 10) / rate), affordable_rounds));

    *out = (BoostingSettings){
        .loss = loss,
        .learning_rate = rate,
        .max_rounds = problem->rounds > 0 ? MIN(problem->rounds, max_rounds) : max_rounds,
        .max_bins = given_or(params->max_bins, CLAMP(2 * sqrt(rows), 63, 255)),
        .learner =
            {
                .max_leaves = (size_t)fmin((double)max_leaves, exp2((double)MIN(max_depth, 16))),
                .max_depth = max_depth,
                .min_samples_leaf =
                    (double)given_or(params->min_samples_leaf, CLAMP(sqrt(rows) / 5, 1, 20)),
                .l2 = params->l2_regularization,
                .max_features = isnan(params->max_features) ? CLAMP(sqrt(rows / 1e5), 0.35, 1)
                                                            : params->max_features,
                .subsample = params->subsample,
                .max_value =
                    loss.kind == LOSS_LOG || loss_has_log_link(loss.kind) ? MAX_LOG_STEP : INFINITY,
                .extra_trees = params->extra_trees,
                .symmetric = symmetric,
            },
    };
    out->learner.sums_on_demand = pays_to_sum_on_demand(&problem->x, &out->learner);
    return resolve_monotonic(&problem->shape, arena, &out->learner.monotonic, err);
}
