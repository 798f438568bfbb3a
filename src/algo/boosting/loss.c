#include "loss.h"

#include "fitd/math/logistic.h"
#include "fitd/math/sort.h"

/* Stands in for the frequency of a class that a fold lacks. */
#define MIN_CLASS_FRACTION 1e-7

const char *const boosting_loss_names[] = {
    "log_loss", "squared_error", "absolute_error", "quantile", "poisson", "gamma", NULL};

static double evaluate_classes(size_t outputs, LossRows rows, GradientPair *pairs)
{
    double errors[LOSS_SCRATCH];
    for (size_t k = 0; k < outputs; k++)
        memcpy(errors + k * rows.count, rows.scores + k * rows.stride, rows.count * sizeof *errors);
    double total = logistic_kernels()->cross_entropy(errors, outputs, rows.count, rows.targets,
                                                     rows.weights, rows.count);
    for (size_t k = 0; k < outputs; k++) {
        for (size_t row = 0; row < rows.count; row++) {
            double error = errors[k * rows.count + row], size = fabs(error); /* p or 1 - p */
            pairs[k * rows.stride + row] = (GradientPair){(float)error, (float)(size * (1 - size))};
        }
    }
    return total;
}

static double evaluate_log_link(LossKind kind, LossRows rows, GradientPair *pairs)
{
    double means[LOSS_SCRATCH], total = 0;
    memcpy(means, rows.scores, rows.count * sizeof *means);
    dense_kernels()->exp(means, rows.count);
    for (size_t row = 0; row < rows.count; row++) {
        double y = rows.targets[row], mean = means[row];
        double log_ratio = y > 0 ? log(y) - rows.scores[row] : 0;
        if (kind == LOSS_POISSON) {
            pairs[row] = (GradientPair){(float)(mean - y), (float)mean};
            total += 2 * rows.weights[row] * (y * log_ratio - y + mean);
        } else {
            pairs[row] = (GradientPair){(float)(1 - y / mean), (float)(y / mean)};
            total += 2 * rows.weights[row] * (y / mean - 1 - log_ratio);
        }
    }
    return total;
}

double boosting_loss_evaluate(BoostingLoss loss, LossRows rows, GradientPair *pairs)
{
    if (loss.kind == LOSS_LOG)
        return evaluate_classes(loss.outputs, rows, pairs);
    if (loss_has_log_link(loss.kind))
        return evaluate_log_link(loss.kind, rows, pairs);

    double total = 0, pinball_scale = loss.kind == LOSS_ABSOLUTE_ERROR ? 2 : 1;
    for (size_t row = 0; row < rows.count; row++) {
        double error = rows.scores[row] - rows.targets[row], gradient = error;
        if (loss.kind != LOSS_SQUARED_ERROR)
            gradient =
                pinball_scale * ((error > 0) * (1 - loss.quantile) - (error < 0) * loss.quantile);
        pairs[row] = (GradientPair){(float)gradient, 1};
        total += rows.weights[row] * gradient * error;
    }
    return total;
}

/* The weighted quantile of the values in each group. With no `group_of`, there is one group. Where
 * the quantile falls just between two values, it is their mean. */
static bool group_quantiles(const double *values, LossRows rows, const uint16_t *group_of,
                            size_t n_groups, double quantile, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *order;
    double *remaining; /* the weight still to pass in each group */
    TRY(ARENA_NEW(&arena, order, rows.count, err) && sort_order(values, rows.count, order, err));
    TRY(ARENA_NEW(&arena, remaining, n_groups, err));
    for (size_t row = 0; row < rows.count; row++)
        remaining[group_of ? group_of[row] : 0] += rows.weights[row];
    for (size_t group = 0; group < n_groups; group++)
        remaining[group] *= quantile;
    for (const uint32_t *row = order; row < order + rows.count; row++) {
        size_t group = group_of ? group_of[*row] : 0;
        if (remaining[group] >= 0)
            out[group] = remaining[group] > 0 ? values[*row] : (out[group] + values[*row]) / 2;
        remaining[group] -= rows.weights[*row];
    }
    return true;
}

bool boosting_loss_intercepts(BoostingLoss loss, LossRows rows, double *out, Error *err)
{
    memset(out, 0, loss.outputs * sizeof *out);
    if (loss_is_pinball(loss.kind))
        return group_quantiles(rows.targets, rows, NULL, 1, loss.quantile, out, err);
    double total = 0;
    for (size_t row = 0; row < rows.count; row++) {
        total += rows.weights[row];
        if (loss.outputs > 1)
            out[(size_t)rows.targets[row]] += rows.weights[row];
        else
            out[0] += rows.weights[row] * rows.targets[row];
    }
    for (size_t k = 0; k < loss.outputs; k++) {
        double mean = out[k] / total;
        if (loss.kind == LOSS_LOG) {
            mean = CLAMP(mean, MIN_CLASS_FRACTION, 1 - MIN_CLASS_FRACTION);
            out[k] = log(loss.outputs > 1 ? mean : mean / (1 - mean));
        } else {
            out[k] = loss_has_log_link(loss.kind) ? log(mean) : mean;
        }
    }
    return true;
}

bool boosting_loss_refit_leaves(BoostingLoss loss, LossRows rows, BoostedTree tree, Error *err)
{
    g_auto(Arena) arena = {0};
    double *residuals, *values;
    TRY(ARENA_NEW(&arena, residuals, rows.count, err) &&
        ARENA_NEW(&arena, values, tree.count, err));
    for (size_t row = 0; row < rows.count; row++)
        residuals[row] = rows.targets[row] - rows.scores[row];
    TRY(group_quantiles(residuals, rows, tree.leaf_of_row, tree.count, loss.quantile, values, err));
    for (size_t i = 0; i < tree.count; i++)
        tree.nodes[i].value = values[i];
    boosted_tree_constrain(tree);
    return true;
}
