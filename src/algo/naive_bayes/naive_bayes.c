/* Naive Bayes over numbers, categories and text at once. model.h has the equation. The factor of
 * a missing value, or of a level or word unseen in training, is left out. */
#include "model.h"

#include "fitd/algo/explainer.h"
#include "fitd/algo/softmax.h"

static const Param param_rows[] = {
    PARAM_REAL(BayesParams, alpha, .initial = "1", .max = 1e12,
               .help = "Added to every count, so that a category or word that a class never had "
                       "does not rule it out. 1 is Laplace smoothing, and 0 is none."),
    PARAM_CHOICE(BayesParams, distribution, .initial = "gaussian",
                 .words = PARAM_WORDS("gaussian", "multinomial", "bernoulli"),
                 .help = "What the number columns hold: measurements (gaussian), counts "
                         "(multinomial), or yes and no (bernoulli)."),
    PARAM_REAL(BayesParams, var_smoothing, .initial = "1e-9", .min = 1e-30, .max = 1e12,
               .help = "For gaussian: the share of each column's own variance that is added to "
                       "its variance in every class."),
    PARAM_REAL(BayesParams, binarize, .initial = "0", .min = -INFINITY,
               .help = "For bernoulli: a number above this is a yes."),
};

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    const BayesParams *params = problem->shape.params;
    TRY(counts_check(problem, err));
    *bytes = counts_bytes(problem) +
             (params->distribution == NUMBERS_GAUSSIAN ? gaussians_bytes(problem) : 0);
    return true;
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    const BayesParams *params = problem->shape.params;
    size_t classes = problem->shape.classes.count;
    double *priors;
    TRY(BUNDLE_ADD(arrays, "priors", priors, classes, err));
    for (size_t row = 0; row < problem->x.rows; row++)
        priors[problem->classes[row]] += row_weight(problem, row);
    double total = problem_weight(problem);
    for (size_t k = 0; k < classes; k++)
        priors[k] /= total;

    if (params->distribution == NUMBERS_GAUSSIAN)
        TRY(gaussians_fit(problem, progress_part(problem->progress, 0, 0.5), arrays, err));
    return counts_fit(problem, progress_part(problem->progress, 0.5, 1), arrays, err);
}

static bool prepare_priors(Estimator *estimator, NaiveBayes *model, Error *err)
{
    size_t classes = estimator->shape.classes.count;
    double *log_priors, total = 0;
    TRY(BUNDLE_GET(estimator->arrays, "priors", model->priors, classes, err));
    TRY(ARENA_NEW(&estimator->arena, log_priors, classes, err));
    for (size_t k = 0; k < classes; k++) {
        TRY(bundle_require(model->priors[k] >= 0, "priors", err));
        log_priors[k] = log(model->priors[k]); /* -infinity for a class with no rows */
        total += model->priors[k];
    }
    model->log_priors = log_priors;
    return bundle_require(fabs(total - 1) < 1e-9, "priors", err);
}

static bool load_logs(const Estimator *estimator, const char *name, size_t rows, const double **out,
                      Error *err)
{
    size_t count = saturating_mul(rows, estimator->shape.classes.count);
    const double *logs;
    TRY(BUNDLE_GET(estimator->arrays, name, logs, count, err));
    for (size_t i = 0; i < count; i++)
        TRY(bundle_require(logs[i] <= 0 && logs[i] >= 2 * LOG_ZERO, name, err));
    *out = logs;
    return true;
}

static bool prepare(Estimator *estimator, Error *err)
{
    const ProblemShape *shape = &estimator->shape;
    const Layout *layout = shape->layout;
    NaiveBayes *model;
    bool *counted;
    TRY(ARENA_NEW(&estimator->arena, model, 1, err) && prepare_priors(estimator, model, err));
    TRY(load_logs(estimator, "number.log_likelihoods", number_log_rows(shape), &model->number_logs,
                  err));
    TRY(load_logs(estimator, "outcome.log_likelihoods", layout->width - layout->n_numbers,
                  &model->outcome_logs, err));
    if (((const BayesParams *)shape->params)->distribution == NUMBERS_GAUSSIAN)
        TRY(gaussians_prepare(estimator, &model->gaussians, err));
    TRY(ARENA_NEW(&estimator->arena, counted, layout->n_numbers, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        counted[j] = is_count(layout, j);
    model->is_count = counted;

    enum { EXP_COST = 20 };
    estimator->state = model;
    estimator->value_kind = VALUES_PROBABILITIES;
    estimator->outputs = shape->classes.count;
    estimator->row_cost = shape->classes.count * (layout_row_entries(layout) + EXP_COST);
    return true;
}

/* One row's log probability of each class, while its factors are gathered. */
typedef struct {
    double *values;
    size_t classes;
} ClassScores;

static inline void add_factor(ClassScores scores, const double *table, size_t outcome, double count)
{
    const double *logs = table + outcome * scores.classes;
    for (size_t k = 0; k < scores.classes; k++)
        scores.values[k] += count * logs[k];
}

static inline Gaussians gaussians_slice(Gaussians all, size_t first, size_t end)
{
    size_t at = first * all.classes;
    return (Gaussians){.columns = end - first,
                       .classes = all.classes,
                       .units = all.units + first,
                       .centres = all.centres + first,
                       .means = all.means + at,
                       .inverse_deviations = all.inverse_deviations + at,
                       .log_variances = all.log_variances + at};
}

/* For the numbers from `first` up to `end`. */
static inline bool add_numbers(const Estimator *estimator, const Features *x, size_t row,
                               size_t first, size_t end, ClassScores scores, Error *err)
{
    const NaiveBayes *model = estimator->state;
    const BayesParams *params = estimator->shape.params;
    if (params->distribution == NUMBERS_GAUSSIAN) {
        Gaussians some = gaussians_slice(model->gaussians, first, end);
        if (!gaussian_kernels()->add_log_density(&some, x->numbers + first, row, scores.values))
            gaussians_add_outlier(&some, x->numbers + first, row, scores.values);
        return true;
    }
    for (size_t j = first; j < end; j++) {
        double value = x->numbers[j][row];
        if (params->distribution == NUMBERS_BERNOULLI) {
            if (!isnan(value))
                add_factor(scores, model->number_logs, 2 * j + (value > params->binarize), 1);
        } else if (model->is_count[j]) {
            if (value < 0)
                return fail_negative(err, x->layout->names.items[j], value);
            if (value > 0)
                add_factor(scores, model->number_logs, j, value);
        }
    }
    return true;
}

/* A SparseCursor here would make prediction a tenth slower. */
static void add_outcomes(const NaiveBayes *model, const Features *x, size_t row, ClassScores scores)
{
    const Layout *layout = x->layout;
    for (size_t c = 0; c < layout->n_categories; c++)
        if (x->codes[c][row] != NO_CODE)
            add_factor(scores, model->outcome_logs,
                       layout->level_starts[c] - layout->n_numbers + x->codes[c][row], 1);
    if (layout->n_words == 0)
        return;
    size_t first_word = layout_first_word(layout) - layout->n_numbers;
    for (uint64_t e = x->words.starts[row]; e < x->words.starts[row + 1]; e++)
        add_factor(scores, model->outcome_logs, first_word + x->words.columns[e],
                   x->words.values[e]);
}

static bool predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                    Error *err)
{
    const NaiveBayes *model = estimator->state;
    size_t classes = estimator->outputs;
    for (size_t r = 0; r < rows.count; r++) {
        ClassScores scores = {out.values + r * classes, classes};
        memcpy(scores.values, model->log_priors, classes * sizeof *scores.values);
        TRY(add_numbers(estimator, x, rows.first + r, 0, x->layout->n_numbers, scores, err));
        add_outcomes(model, x, rows.first + r, scores);
        if (isinf(subtract_largest(scores.values, classes)))
            return fail(
                err, ERR_INVALID, NULL,
                "the counts of a row are too large for the model's arithmetic; correct them");
    }
    dense_kernels()->exp(out.values, rows.count * classes);
    for (size_t r = 0; r < rows.count; r++)
        out.labels[r] = normalise_odds(out.values + r * classes, classes);
    return true;
}

/* Given a factor's log for each class, returns its evidence for `label`. With two classes that
 * is the log odds. With more, it is the difference from the mean over the classes. */
static double evidence_for(const double *logs, size_t classes, uint32_t label)
{
    double sum = 0;
    for (size_t k = 0; k < classes; k++)
        sum += logs[label] - logs[k];
    return classes == 2 ? sum : sum / (double)classes;
}

static void explain_outcomes(const Estimator *estimator, const Features *x, size_t row,
                             Explanation *out)
{
    const NaiveBayes *model = estimator->state;
    const Layout *layout = x->layout;
    size_t classes = estimator->outputs;
    double *words = out->words;
    for (SparseCursor at = sparse_row(x, row); sparse_next(&at);) {
        const double *logs = model->outcome_logs + (at.column - layout->n_numbers) * classes;
        double term = at.value * evidence_for(logs, classes, out->label);
        out->contributions[layout->source_of[at.column]] += term;
        if (at.column >= layout_first_word(layout))
            *words++ = term;
    }
}

/* The base comes from the priors, and each column contributes its own evidence. */
static bool explain_row(const Explainer *explainer, const Features *x, size_t row, Explanation *out,
                        Error *err)
{
    g_auto(Arena) arena = {0};
    const Estimator *estimator = explainer->estimator;
    const NaiveBayes *model = estimator->state;
    ClassScores scores = {.classes = estimator->outputs};
    TRY(ARENA_NEW(&arena, scores.values, scores.classes, err));
    out->base = evidence_for(model->log_priors, scores.classes, out->label);
    for (size_t j = 0; j < x->layout->n_numbers; j++) {
        memset(scores.values, 0, scores.classes * sizeof *scores.values);
        TRY(add_numbers(estimator, x, row, j, j + 1, scores, err));
        out->contributions[x->layout->source_of[j]] +=
            evidence_for(scores.values, scores.classes, out->label);
    }
    explain_outcomes(estimator, x, row, out);
    return true;
}

static bool explain(Explainer *explainer, Arena *arena G_GNUC_UNUSED, Error *err G_GNUC_UNUSED)
{
    explainer->quantity = explainer->estimator->outputs == 2 ? QUANTITY_LOG_ODDS : QUANTITY_LOGIT;
    explainer->explains_words = true;
    explainer->row_cost = explainer->estimator->row_cost;
    explainer->explain_row = explain_row;
    return true;
}

const Algorithm naive_bayes_algorithm = {
    .name = "naive_bayes",
    .help = "Predicts the probability of each class by taking each column as separate evidence. "
            "It is quick, and good for text.",
    .tasks = {[TASK_CLASSIFICATION] = true},
    .input = INPUT_COLUMNS,
    .scaling = SCALE_NEVER,
    .params = PARAM_TABLE(BayesParams, param_rows),
    .keeps_words_sparse = always_sparse,
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = bayes_describe,
    .predict = predict,
    .onnx = bayes_onnx,
    .explain = explain,
};
