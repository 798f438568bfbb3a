/* Logistic regression, binary and multinomial, with scikit-learn's objective:
 *
 *     minimise  C * sum over rows of weight * -log P(class | x)  +  |W|^2 / 2
 *
 * where W, which leaves out the intercepts, is in the units that the request's `scale` gives. */
#include "model.h"
#include "setup.h"

#include "fitd/algo/class_weight.h"

static const Param param_rows[] = {
    PARAM_REAL(LogisticParams, C, .initial = "1", .nullable = true, .above_min = true,
               .help = "How closely to follow the data: a smaller C shrinks the coefficients "
                       "more, and null leaves them alone."),
    PARAM_CHOICE(LogisticParams, solver, .initial = "auto",
                 .words = PARAM_WORDS("auto", "gd", "sgd"),
                 .help = "auto finds the best fit quickly, by Newton's method or L-BFGS. gd is "
                         "gradient descent on all rows at once, and sgd on one row at a time."),
    PARAM_REAL(LogisticParams, learning_rate, .above_min = true,
               .help = "The step of gd and sgd along the gradient of the mean loss; by default, "
                       "one that is safe for the data. With batches it halves as gains cease."),
    PARAM_INT(LogisticParams, batch_size, .min = 1,
              .help = "The rows in each step of gd or sgd, for mini-batch descent."),
    PARAM_INT(LogisticParams, max_iter, .initial = "1000", .max = 1e7,
              .help = "The most iterations, which for gd and sgd are passes over the rows. "
                      "0 stores init as it is."),
    PARAM_REAL(LogisticParams, tol, .initial = "1e-7",
               .help = "Stop when no part of the gradient of the mean loss is larger than this."),
    PARAM_BOOL(LogisticParams, fit_intercept, .initial = "true",
               .help = "With false, a row of zeros gives every class the same probability."),
    PARAM_TREE(LogisticParams, init,
               .help = "Where to start: {intercept, coefficients}, in the columns' own units and "
                       "in the form of the model's details. Coefficients may also be a list."),
    PARAM_CLASS_WEIGHT(LogisticParams),
};

static DescentOptions descent_of(const Problem *problem)
{
    const LogisticParams *params = problem->shape.params;
    size_t batch_rows = params->solver == SOLVER_SGD ? 1 : problem->x.rows;
    if (params->batch_size != PARAM_UNSET)
        batch_rows = MIN((size_t)params->batch_size, problem->x.rows);
    return (DescentOptions){params->learning_rate, batch_rows, problem->seed};
}

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    enum { THETA_COPIES = 7 }; /* the null model, and three forms each of init and the solution */
    const LogisticParams *params = problem->shape.params;
    g_auto(Arena) arena = {0};
    LogisticSetup setup;
    TRY(setup_new(problem, &arena, &setup, err));

    size_t classes = problem->shape.classes.count, width = problem->shape.layout->width;
    double values = THETA_COPIES * (double)outputs_for(classes) * (double)(width + 1) +
                    6 * (double)(width + classes);
    double solver = params->solver == SOLVER_AUTO ? newton_bytes(&setup.loss)
                                                  : descent_bytes(&setup.loss, descent_of(problem));
    double total = values * sizeof(double) + loss_lanes_bytes(&setup.loss) + solver;
    *bytes = (size_t)fmin(total, (double)(SIZE_MAX / 2));
    return true;
}

static void warn_of_settings(const Problem *problem, const LogisticSetup *setup)
{
    const LogisticParams *params = problem->shape.params;
    if (params->solver == SOLVER_AUTO &&
        (!isnan(params->learning_rate) || params->batch_size != PARAM_UNSET))
        warn(problem->warnings, "unused_parameter",
             "learning_rate and batch_size have no effect unless solver is gd or sgd");

    Names classes = problem->shape.classes;
    for (size_t k = 0, next = 0; k < classes.count; k++) {
        if (next < setup->n_present && setup->present[next] == k)
            next++;
        else
            warn(problem->warnings, "empty_class",
                 "the class \"%s\" has no rows or no weight, so it is never predicted",
                 classes.items[k]);
    }
}

static void warn_of_result(Warnings *warnings, SolverResult result)
{
    switch (result.status) {
    case STATUS_CONVERGED:
        break;
    case STATUS_MAX_ITER:
        warn(warnings, "not_converged",
             "the solver stopped at max_iter, %zu, short of the best fit; raise it to go further",
             result.iterations);
        break;
    case STATUS_STALLED:
        warn(warnings, "not_converged",
             "the solver could gain no more after %zu iterations, short of tol; scale the "
             "columns, lower C or raise tol",
             result.iterations);
        break;
    case STATUS_DIVERGED:
        warn(warnings, "diverged",
             "gradient descent ended with a worse fit than it began with; lower learning_rate, "
             "scale the columns, or use the solver auto");
        break;
    case STATUS_SEPARABLE:
        warn(warnings, "separable",
             "the features tell the class of some or all rows for certain, so with no penalty "
             "there is no best fit and the size of some coefficients is arbitrary; give C a value");
        break;
    }
}

static bool solve(const Problem *problem, LogisticSetup *setup, Arena *arena, double **theta,
                  SolverResult *result, Error *err)
{
    const LogisticParams *params = problem->shape.params;
    SolverStopping stopping = {(size_t)params->max_iter, params->tol};
    LogisticLoss *loss = &setup->loss;
    *theta = setup->init;
    if (params->max_iter == 0 || setup->n_present == 1) {
        *result =
            (SolverResult){.status = params->max_iter == 0 ? STATUS_MAX_ITER : STATUS_CONVERGED};
        return true;
    }

    TRY(loss_allocate_lanes(loss, arena, err));
    if (params->solver != SOLVER_AUTO)
        return descent_solve(loss, stopping, descent_of(problem), *theta, result, err);

    /* The minimum is centred over the classes, and the solver's steps are too, so the start must
     * be. */
    loss_centre_classes(loss, setup->init);
    *theta = setup->null_model;
    TRY(newton_solve(loss, stopping, params->init ? setup->init : NULL, *theta, result, err));
    bool separable = false;
    if (isnan(params->C))
        TRY(newton_finds_separation(loss, *theta, &separable, err));
    if (separable)
        result->status = STATUS_SEPARABLE;
    return true;
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    LogisticSetup setup;
    TRY(setup_new(problem, &arena, &setup, err));
    warn_of_settings(problem, &setup);

    double *theta;
    SolverResult result;
    TRY(solve(problem, &setup, &arena, &theta, &result, err));
    warn_of_result(problem->warnings, result);

    size_t classes = problem->shape.classes.count;
    const double *expanded;
    TRY(setup_expand_to_all_classes(&setup, classes, theta, &arena, &expanded, err));
    return logistic_store(&setup.loss.x, problem->weights, outputs_for(classes), expanded, result,
                          arrays, err);
}

const Algorithm logistic_regression_algorithm = {
    .name = "logistic_regression",
    .help = "Predicts the probability of each class from a weighted sum of the features.",
    .tasks = {[TASK_CLASSIFICATION] = true},
    .input = INPUT_MATRIX,
    .scaling = SCALE_ALWAYS,
    .params = PARAM_TABLE(LogisticParams, param_rows),
    .keeps_words_sparse = always_sparse,
    .plan = plan,
    .fit = fit,
    .prepare = logistic_prepare,
    .describe = logistic_describe,
    .predict = logistic_predict,
    .onnx = logistic_onnx,
    .explain = logistic_explain,
    .coefficient = logistic_coefficient,
};
