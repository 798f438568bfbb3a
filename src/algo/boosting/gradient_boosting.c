/* Gradient boosted trees, grown from histograms. The parts, in the order of a fit:
 *
 *     settings          resolves the parameters
 *     target_encoding   turns categories with many levels into numbers
 *     binned_table      turns every feature into bins
 *     fit, loss         run the rounds
 *     learner           grows a tree, through quantise, row_partition and split_search
 *     tree_writer       stores it
 *     model             serves the result */
#include "algo/trees/query.h"
#include "fit.h"
#include "fitd/algo/class_weight.h"
#include "model.h"
#include "settings.h"

static const Param param_rows[] = {
    PARAM_CHOICE(BoostingParams, loss, .words = boosting_loss_names,
                 .help = "What to minimise: log_loss for classes, and by default squared_error for "
                         "numbers. poisson suits counts, and gamma positive amounts."),
    PARAM_REAL(
        BoostingParams, quantile, .above_min = true, .max = 1,
        .help =
            "With loss=quantile, the fraction of targets that should lie below the prediction."),
    PARAM_REAL(BoostingParams, learning_rate, .above_min = true, .max = 1,
               .help = "The fraction of each tree that is kept. Lower is slower and a little more "
                       "accurate. By default it rises with the number of rows."),
    PARAM_INT(BoostingParams, max_iter, .min = 1, .max = 100000,
              .help = "The most rounds. By default it follows from the learning rate."),
    PARAM_CHOICE(BoostingParams, early_stopping, .initial = "auto",
                 .words = PARAM_WORDS("false", "true", "auto"),
                 .help =
                     "Whether validation chooses the number of rounds. auto is the same as true."),
    PARAM_INT(BoostingParams, max_leaf_nodes, .min = 2, .max = MAX_BOOSTED_LEAVES,
              .help = "The most leaves in a tree. By default it rises with the number of rows."),
    PARAM_INT(BoostingParams, max_depth, .min = 1, .max = MAX_BOOSTED_LEAVES,
              .help = "The most splits on the way to a leaf. By default 6 in a symmetric tree, and "
                      "otherwise no limit."),
    PARAM_INT(BoostingParams, min_samples_leaf, .min = 1,
              .help = "The fewest rows in a leaf. By default 20, or fewer in a small table."),
    PARAM_REAL(BoostingParams, l2_regularization, .initial = "1",
               .help = "Shrinks the leaves that have little evidence."),
    PARAM_REAL(BoostingParams, max_features, .above_min = true, .max = 1,
               .help = "The fraction of the features that each split may choose from. By default "
                       "0.35 in a small table, rising to 1 at 100,000 rows."),
    PARAM_REAL(BoostingParams, subsample, .initial = "1", .above_min = true, .max = 1,
               .help = "The fraction of the rows that each tree is grown on."),
    PARAM_INT(BoostingParams, max_bins, .min = 2, .max = MAX_BINS - 1,
              .help = "The most bins that a number's values are put in. By default 255, or fewer "
                      "in a small table."),
    PARAM_CHOICE(BoostingParams, grow_policy, .initial = "best_first",
                 .words = PARAM_WORDS("best_first", "symmetric"),
                 .help = "best_first splits the leaf that gains most. symmetric gives all the "
                         "nodes of a level one split, which overfits less."),
    PARAM_BOOL(BoostingParams, extra_trees, .initial = "false",
               .help = "Whether each feature offers a random threshold, and not its best. That "
                       "gives smoother models."),
    PARAM_TREE(BoostingParams, monotonic_cst,
               .help = "Columns along which the prediction may only rise (1) or only fall (-1), "
                       "such as {\"price\": -1}."),
    PARAM_CLASS_WEIGHT(BoostingParams),
};

static bool stops_early(const void *values)
{
    const BoostingParams *params = values;
    return params->early_stopping != EARLY_STOPPING_OFF;
}

const Algorithm gradient_boosting_algorithm = {
    .name = "gradient_boosting",
    .help = "Adds up many small trees, each of which corrects those before it. It is usually the "
            "most accurate single model for a table.",
    .tasks = {[TASK_CLASSIFICATION] = true, [TASK_REGRESSION] = true},
    .input = INPUT_COLUMNS,
    .handles_missing = true,
    .scaling = SCALE_NEVER,
    .params = PARAM_TABLE(BoostingParams, param_rows),
    .plan = boosting_plan,
    .fit = boosting_fit,
    .prepare = boosting_prepare,
    .describe = boosting_describe,
    .predict = boosting_predict,
    .onnx = boosting_onnx,
    .stops_early = stops_early,
    .explain = boosting_explain,
    .queries = tree_queries,
};
