/* Naive Bayes takes the columns to be independent within each class:
 *
 *     log P(class | x) = log P(class) + sum over columns of log P(x_j | class) + a constant
 *
 * Every table here has a row for each column, level or word, and in it an entry for each class. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/algo/weights.h"
#include "fitd/math/gaussian.h"

typedef enum { NUMBERS_GAUSSIAN, NUMBERS_MULTINOMIAL, NUMBERS_BERNOULLI } Distribution;

typedef struct {
    double alpha;
    Distribution distribution;
    double var_smoothing, binarize;
} BayesParams;

typedef struct {
    const double *priors, *log_priors;
    Gaussians gaussians;
    const bool *is_count; /* of each number */

    /* Log probabilities. Multinomial numbers have a row each, and Bernoulli numbers two: for no,
     * then yes. Outcomes are the levels and words, in the layout's order. */
    const double *number_logs, *outcome_logs;
} NaiveBayes;

/* A finite stand-in for log 0, which arises only with alpha = 0. Its exp is exactly 0. Because
 * it is finite, classes can still be compared when each has a zero factor, as they can in the
 * limit of a small alpha. */
#define LOG_ZERO (-1e4)

/* The number of rows in NaiveBayes.number_logs. */
static inline size_t number_log_rows(const ProblemShape *shape)
{
    Distribution distribution = ((const BayesParams *)shape->params)->distribution;
    size_t each = distribution == NUMBERS_BERNOULLI ? 2 : distribution == NUMBERS_MULTINOMIAL;
    return each * shape->layout->n_numbers;
}

/* Whether a multinomial model treats the number as a count. A date's trend is not one; it is
 * recognised by having a name that differs from its column's. */
static inline bool is_count(const Layout *layout, size_t number)
{
    return g_str_equal(layout->names.items[number],
                       layout->sources.items[layout->source_of[number]]);
}

/* The size of the vocabulary that starts at the layout's column `first`. */
static inline size_t vocabulary_size(const Layout *layout, size_t first)
{
    size_t end = first;
    while (end < layout->width && layout->source_of[end] == layout->source_of[first])
        end++;
    return end - first;
}

#define fail_negative(err, name, value)                                                            \
    fail_at(err, ERR_INVALID, 0, name,                                                             \
            "column \"%.*s\" has the negative value %g, but distribution=multinomial takes "       \
            "counts; correct it, or train with distribution=gaussian",                             \
            TEXT_EXCERPT(text_of(name)), value)

/* gaussian.c */
size_t gaussians_bytes(const Problem *problem);
bool gaussians_fit(const Problem *problem, Progress progress, Bundle *arrays, Error *err);
bool gaussians_prepare(Estimator *estimator, Gaussians *out, Error *err);

/* outliers.c: a slow GaussianKernels.add_log_density that accepts any row. */
void gaussians_add_outlier(const Gaussians *g, const double *const *columns, size_t row,
                           double *scores);

/* counts.c */
bool counts_check(const Problem *problem, Error *err);
size_t counts_bytes(const Problem *problem);
bool counts_fit(const Problem *problem, Progress progress, Bundle *arrays, Error *err);

/* describe.c */
bool bayes_describe(const Estimator *estimator, Writer *out, Error *err);

/* onnx.c */
OnnxOutputs bayes_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x);
