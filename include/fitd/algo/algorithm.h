/* The contract between the model layer and a learning algorithm: features in, numbers out.
 *
 * To add one, define `const Algorithm NAME_algorithm` in a file under src/algo/, and list NAME in
 * registry.c. It needs a name, help and tasks, and `plan`, `fit`, `prepare`, `describe` and (except
 * for association rules) `predict`. All else may be left zero. linear_regression.c is a whole
 * example.
 *
 * A fit is first planned, and then fills a bundle of arrays. An Estimator is prepared from that
 * bundle, whether it was just fitted or loaded. The Estimator is immutable and serves any number of
 * threads. tests/contract checks these rules:
 *
 *  - The same data, parameters and seed give the same bits on any number of threads, and a row's
 *    prediction does not depend on its batch.
 *  - A whole weight gives the model that so many copies of the row would.
 *  - Memory that grows with the data comes from an Arena or the bundle, within what was planned.
 *  - Extreme data gives a model or ERR_INVALID, and damaged arrays never cause a crash. */
#pragma once

#include "fitd/algo/basket_layout.h"
#include "fitd/algo/features.h"
#include "fitd/algo/onnx.h"
#include "fitd/algo/task.h"
#include "fitd/base/bundle.h"
#include "fitd/base/params.h"
#include "fitd/base/progress.h"
#include "fitd/base/warnings.h"

/* How an algorithm wants a table encoded. */
typedef enum {
    INPUT_MATRIX,  /* for features_pack_rows and the like; rare levels are pooled */
    INPUT_COLUMNS, /* the algorithm reads codes and missing numbers itself */
    INPUT_BOTH,    /* for members of either kind: a matrix's imputing, with no level pooled */
    INPUT_BASKETS, /* as sets of items, in the words block, numbered in order of name */
} InputKind;

/* A parameter whose value is the name of a column, or NULL. */
typedef struct {
    const char *param, *column;
} ColumnParam;

typedef struct {
    ColumnParam basket, item; /* of a table with a row for each item */
    BasketLayout layout;      /* of a table with a row for each basket */
} BasketOptions;

/* The default of the request's `scale`. SCALE_MIXED_TYPES scales unless all the columns are of one
 * type. */
typedef enum { SCALE_NEVER, SCALE_ALWAYS, SCALE_MIXED_TYPES } Scaling;

/* What is known about a problem without looking at its rows. */
typedef struct {
    Task task;
    const void *params; /* the struct that Algorithm.params describes */
    const Layout *layout;
    Names classes; /* sorted, and at least two; none unless the task is classification */
} ProblemShape;

typedef struct Problem {
    ProblemShape shape;
    Features x;              /* at least one row and one column */
    const uint32_t *classes; /* y, for classification; in a fold, a class may have no rows */
    const double *targets;   /* y, for regression */
    const double *weights;   /* of each row, all above 0; NULL if all are 1. See weights.h. */

    /* For an algorithm that stops early, at most one of these is set. Validation gives it rows to
     * stop by, of which only the features, y and the weights are set. The final fit is given the
     * number of rounds that validation chose. */
    const struct Problem *held_out;
    size_t rounds;

    /* For clustering: the cluster that the live version gives each row, and how many clusters it
     * has. NULL if there is no live version. `plan` does not need them. */
    const uint32_t *previous_clusters;
    size_t n_previous_clusters;

    uint64_t seed;
    Progress progress;  /* set for `fit`, not for `plan` */
    Warnings *warnings; /* for the fitting thread alone; may be NULL */
} Problem;

/* What the `outputs` values of a predicted row are. */
typedef enum {
    VALUES_TARGET,        /* the one predicted number */
    VALUES_PROBABILITIES, /* of each class */
    VALUES_SCORES,        /* of each class, or of the second of two */
    VALUES_DISTANCES,     /* to each centre */
    VALUES_PROJECTIONS,
    VALUES_ANOMALY_SCORE, /* one, from 0 to 1; higher is stranger */
} ValueKind;

typedef struct {
    /* Given to `prepare`. */
    ProblemShape shape;
    const Bundle *arrays; /* every double in it is finite */
    Arena arena;          /* lives as long as the estimator */

    /* Set by `prepare`. */
    const void *state; /* the algorithm's own view of the arrays, laid out for serving */
    ValueKind value_kind;
    size_t outputs;
    size_t row_cost; /* roughly, in multiply-adds; cheap requests skip the trip to a worker */

    /* If it can give a class a probability of exactly 0, as a vote can: what a blend adds to each
     * probability before taking its logarithm. */
    double min_probability;

    /* Set by `prepare` if the algorithm can stop early: its mean loss after each round, on any
     * held-out rows or else on the training rows. Validation may lower `rounds`, and `predict` then
     * uses only so many. */
    size_t rounds;
    const double *losses;
    const char *loss_name;
} Estimator;

/* The buffers that `predict` fills. The first row that was asked for is at index 0. */
typedef struct {
    uint32_t *labels; /* each row's class or cluster, or 1 for an anomaly; NULL for other tasks */
    double *values;   /* `outputs` for each row */
} Outputs;

enum { PREDICT_BLOCK_ROWS = 256 };

/* Predicts or projects from 1 to PREDICT_BLOCK_ROWS rows, which may have missing values and unseen
 * levels. */
typedef bool PredictFunction(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                             Error *err);

typedef struct Explainer Explainer;

/* A query's reply. The query writes members into the open JSON object, or else sets `media_type`
 * and writes `text`. */
typedef struct {
    Writer *json;
    Buffer text;
    const char *media_type;
} QueryReply;

/* A question that a fitted model answers at /v1/models/REF/NAME, such as its rules. */
typedef struct {
    const char *name;
    const char *help;
    bool takes_body; /* a POST whose JSON body holds parameters; otherwise a GET */
    ParamTable params;
    bool (*answer)(const Estimator *estimator, const void *params, QueryReply *answer, Error *err);
} Query;

typedef struct {
    const char *name; /* as in the registry; it is stored, so it must never change */
    const char *help;
    bool tasks[TASK_COUNT];
    InputKind input;
    bool handles_missing; /* it learns from NaN itself, and needs no missing indicator */
    Scaling scaling;
    ParamTable params; /* none may have the name of a key of the training request */

    /* Refuses an unsuitable problem before a job is accepted, and estimates the peak bytes of the
     * fit. The estimate includes the fitted arrays, but not the features. It should take no more
     * than one pass over the rows. */
    bool (*plan)(const Problem *problem, size_t *bytes, Error *err);

    /* Runs after `plan` has passed, perhaps beside other fits. Its loops call progress_step, which
     * is how it is cancelled. All that it stores must be finite. */
    bool (*fit)(const Problem *problem, Bundle *arrays, Error *err);

    /* Completes the Estimator. The arrays may come from an outside file: verify every count and
     * index that the functions below rely on, against the shape. */
    bool (*prepare)(Estimator *estimator, Error *err);

    /* Writes the members of the model document's `details`. */
    bool (*describe)(const Estimator *estimator, Writer *out, Error *err);

    PredictFunction *predict;

    /* The rest may be NULL. */

    /* Sets the defaults that follow from other parameters, so that the model shows what was used.
     * `given` is what the request stated. */
    void (*resolve_defaults)(void *params, const ParamTree *given);

    /* Whether, with these parameters, the algorithm keeps word counts sparse and so can take a
     * whole vocabulary. If not, or if this is NULL, it gets only the commonest words. */
    bool (*keeps_words_sparse)(const void *params);

    /* For INPUT_BASKETS: reads the table's layout from the parameters. */
    BasketOptions (*basket_options)(const void *params);

    /* Whether, with these parameters, it improves round by round, and validation should choose the
     * number of rounds. */
    bool (*stops_early)(const void *params);

    /* Whether, with these parameters, a classifier gives scores instead of probabilities. If this
     * is set, the parameter `probability` must turn them on. */
    bool (*lacks_probabilities)(const void *params);

    /* Sets up an explainer (see explainer.h) in the arena. A supervised algorithm must have this.
     */
    bool (*explain)(Explainer *explainer, Arena *arena, Error *err);

    /* Adds the nodes that do what `predict` does to an ONNX graph, which keeps any failure. A
     * supervised algorithm must have this, as a blend calls it. */
    OnnxOutputs (*onnx)(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x);

    /* Maps `rows` projections back to rows of `width` features, in scaled units. */
    void (*inverse)(const Estimator *estimator, const double *projections, size_t rows,
                    double *features);

    /* Writes the members of `metrics.training` for a task that has no target. */
    bool (*score)(const Estimator *estimator, const Problem *problem, Writer *out, double *headline,
                  Error *err);
    const char *headline; /* the name of the member that becomes the model's `score` */

    /* Writes members of `projection` in a model's plots. A clustering writes all of them. A
     * projection writes any except `points`, which the model layer adds. */
    bool (*plot)(const Estimator *estimator, const Problem *problem, Writer *out, Error *err);

    /* A feature's coefficient as `describe` gives it, or NaN if this model has none. As in
     * scikit-learn's coef_, there is one row of coefficients, or one for each class if there are
     * more than two. */
    double (*coefficient)(const Estimator *estimator, size_t row, size_t feature);

    const Query *queries; /* ends with a query whose name is NULL */
} Algorithm;

static inline bool algorithm_is_supervised(const Algorithm *algorithm)
{
    return algorithm->tasks[TASK_CLASSIFICATION] || algorithm->tasks[TASK_REGRESSION];
}

/* Whether it must honour Problem.weights. The others are never given any. */
static inline bool algorithm_takes_weights(const Algorithm *algorithm)
{
    return algorithm_is_supervised(algorithm) || algorithm->tasks[TASK_CLUSTERING];
}

size_t algorithm_count(void);
const Algorithm *algorithm_at(size_t index);

/* The pseudo-algorithm "auto", which asks for the best of the others. Only its name, help and tasks
 * are set. */
extern const Algorithm auto_algorithm;

/* Finds "auto" too. An unknown name is an error that suggests the nearest. */
bool algorithm_find(const char *name, const Algorithm **out, Error *err);

/* Binds and completes its parameters, in the arena. `given` may be NULL. */
bool algorithm_bind_params(const Algorithm *algorithm, const ParamTree *given, Arena *arena,
                           const void **out, Error *err);

/* Returns NULL if the algorithm has no query of that name. */
const Query *algorithm_query(const Algorithm *algorithm, const char *name);

/* For Algorithm.keeps_words_sparse. */
bool always_sparse(const void *params);
