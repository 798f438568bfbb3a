/* The losses that boosting can minimise. The trees add up to a raw score f for each output:
 *
 *     loss             prediction   value                        gradient        Hessian
 *     log_loss         softmax f    -log p(y)                    p - [y]         p (1 - p)
 *     squared_error    f            (f - y)^2                    f - y           1
 *     absolute_error   f            |f - y|                      sign(f - y)     1
 *     quantile         f            the pinball loss             [f > y] - q     1
 *     poisson          m = exp f    2 (y log(y / m) - y + m)     m - y           m
 *     gamma            m = exp f    2 (log(m / y) + y / m - 1)   1 - y / m       y / m
 *
 * Two classes have one output, the log odds of the second. Where the value is squared or a
 * deviance, the gradient is that of half of it. */
#pragma once

#include "learner.h"

typedef enum {
    LOSS_LOG,
    LOSS_SQUARED_ERROR,
    LOSS_ABSOLUTE_ERROR,
    LOSS_QUANTILE,
    LOSS_POISSON,
    LOSS_GAMMA,
} LossKind;

extern const char *const boosting_loss_names[];

typedef struct {
    LossKind kind;
    double quantile; /* 0.5 for the absolute error */
    size_t outputs;
} BoostingLoss;

static inline bool loss_has_log_link(LossKind kind)
{
    return kind == LOSS_POISSON || kind == LOSS_GAMMA;
}

static inline bool loss_is_pinball(LossKind kind)
{
    return kind == LOSS_ABSOLUTE_ERROR || kind == LOSS_QUANTILE;
}

/* Some rows with their raw scores: scores[output * stride + row]. Classes are given as numbers. */
typedef struct {
    size_t count, stride;
    const double *scores, *targets, *weights;
} LossRows;

enum { LOSS_SCRATCH = 4096 };

/* Returns the weighted sum of the rows' losses, and writes their unweighted derivatives, with the
 * same stride. The rows times the outputs are at most LOSS_SCRATCH. */
double boosting_loss_evaluate(BoostingLoss loss, LossRows rows, GradientPair *pairs);

/* The best constant scores. It ignores those of the rows. */
bool boosting_loss_intercepts(BoostingLoss loss, LossRows rows, double *out, Error *err);

/* A pinball loss has no curvature, so a Newton step has no scale. This gives each leaf the
 * quantile of its rows' residuals instead. */
bool boosting_loss_refit_leaves(BoostingLoss loss, LossRows rows, BoostedTree tree, Error *err);
