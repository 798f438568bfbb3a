/* The contract between the model layer and a learning algorithm: features in, numbers out.
 *
 * To add one, define `const Algorithm NAME_algorithm` in a file under src/algo/, and list NAME in
 * registry.c. It needs a name, help and tasks, and `plan`, `fit`, `prepare`, `describe` and (but
 * for association) `predict`. All else may be left zero. linear_regression.c is a whole example.
 *
 * It is planned, fitted into a bundle of arrays, and prepared from that bundle, whether fresh or
 * loaded. From then on it is immutable and serves any number of threads. tests/contract holds it
 * to these rules:
 *
 *  - The same data, parameters and seed give the same bits on any number of threads, and a row's
 *    prediction does not depend on its batch.
 *  - Memory that grows with the data comes from an Arena or the bundle, within what was planned.
 *  - Extreme data gives a model or ERR_INVALID, and damaged arrays never a crash. */
#pragma once

#include "fitd/algo/basket_layout.h"
#include "fitd/algo/features.h"
#include "fitd/algo/task.h"
#include "fitd/base/bundle.h"
#include "fitd/base/params.h"
#include "fitd/base/progress.h"
#include "fitd/base/warnings.h"

/* How an algorithm wants a table encoded. */
typedef enum {
    INPUT_MATRIX,  /* for features_pack_rows and its kin; a category's rare levels are pooled */
    INPUT_COLUMNS, /* as it is: the algorithm reads codes and missing numbers itself */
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

/* The default of the request's `scale`. The last scales unless all columns are of one type. */
typedef enum { SCALE_NEVER, SCALE_ALWAYS, SCALE_MIXED_TYPES } Scaling;

/* All that is known before any row is looked at. */
typedef struct {
    Task task;
    const void *params; /* the struct that Algorithm.params describes */
    const Layout *layout;
    Names classes; /* sorted, and at least two; none unless the task is classification */
} ProblemShape;

typedef struct {
    ProblemShape shape;
    Features x;              /* at least one row and one column */
    const uint32_t *classes; /* of each row, to classify; in a fold, a class may have no rows */
    const double *targets;   /* of each row, for regression */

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
} Estimator;

/* Room for the rows asked for, the first of them at index 0. */
typedef struct {
    uint32_t *labels; /* each row's class or cluster, the best by its values; else NULL */
    double *values;   /* `outputs` for each row */
} Outputs;

enum { PREDICT_BLOCK_ROWS = 256 };

typedef struct Explainer Explainer;

/* A query's reply: members of an open JSON object or, if it sets `media_type`, text instead. */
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

/* What `algorithm: "auto"` tries of a supervised algorithm. */
typedef struct {
    /* For each task, a JSON list of parameter objects. ' stands for ". With none, it tries the
     * defaults alone. Classifiers are compared by log loss, so each must give probabilities. */
    const char *by_task[TASK_COUNT];
    size_t max_rows; /* above which it is too slow to try unasked; 0 for no limit */
} AutoSettings;

typedef struct {
    const char *name; /* as in the registry; it is stored, and so are the names of the arrays */
    const char *help;
    bool tasks[TASK_COUNT];
    InputKind input;
    bool handles_missing; /* it learns from a missing number itself, and needs no missing indicator
                           */
    Scaling scaling;
    ParamTable params; /* no row may share its name with a key of the training request */
    AutoSettings auto_settings;

    /* Refuses what is wrong before a job is accepted, and estimates the peak bytes of the fit,
     * its result included and its features not. It takes no more than a pass over the rows. */
    bool (*plan)(const Problem *problem, size_t *bytes, Error *err);

    /* Runs after `plan` has passed, perhaps beside other fits. Its loops call progress_step, which
     * is how it is cancelled. All that it stores must be finite. */
    bool (*fit)(const Problem *problem, Bundle *arrays, Error *err);

    /* Completes the Estimator. The arrays may come from an outside file: verify every count and
     * index that the functions below rely on, against the shape. */
    bool (*prepare)(Estimator *estimator, Error *err);

    /* Writes the members of the model document's `details`. */
    bool (*describe)(const Estimator *estimator, Writer *out, Error *err);

    /* Predicts or projects from 1 to PREDICT_BLOCK_ROWS rows, which may have gaps and unseen
     * levels. */
    bool (*predict)(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                    Error *err);

    /* The rest may be NULL. */

    /* Sets the defaults that follow from other parameters, so that the model shows what was used.
     * `given` is what the request stated. */
    void (*resolve_defaults)(void *params, const ParamTree *given);

    /* Whether, with these parameters, it keeps words sparse and so can take a whole vocabulary.
     * Otherwise, or if this is NULL, it gets the commonest terms. */
    bool (*keeps_words_sparse)(const void *params);

    /* With INPUT_BASKETS, how its parameters say that the table is laid out. */
    BasketOptions (*basket_options)(const void *params);

    /* Whether, with these parameters, it gives classes scores and no probabilities. */
    bool (*lacks_probabilities)(const void *params);

    /* Sets up an explainer (see explainer.h) in the arena, or says why this model has none. */
    bool (*explain)(Explainer *explainer, Arena *arena, Error *err);

    /* Maps `rows` projections back to rows of `width` features, in scaled units. */
    void (*inverse)(const Estimator *estimator, const double *projections, size_t rows,
                    double *features);

    /* Writes the members of `metrics.training` for a task that has no target. */
    bool (*score)(const Estimator *estimator, const Problem *problem, Writer *out, double *headline,
                  Error *err);
    const char *headline; /* the one of those members that sums the model up */

    /* Writes members of the `projection` in a model's plots: all of them for clusters, and for a
     * projection any but its `points`. */
    bool (*plot)(const Estimator *estimator, const Problem *problem, Writer *out, Error *err);

    /* A feature's coefficient as `describe` gives it, or NaN if this model has none. There is one
     * plane, or with more than two classes one for each. */
    double (*coefficient)(const Estimator *estimator, size_t plane, size_t feature);

    const Query *queries; /* up to one with no name */
} Algorithm;

static inline bool algorithm_is_supervised(const Algorithm *algorithm)
{
    return algorithm->tasks[TASK_CLASSIFICATION] || algorithm->tasks[TASK_REGRESSION];
}

size_t algorithm_count(void);
const Algorithm *algorithm_at(size_t index);

/* Stands in a request for the choice among the others. It has tasks, and nothing else. */
extern const Algorithm auto_algorithm;

/* Finds "auto" too. An unknown name is an error that suggests the nearest. */
bool algorithm_find(const char *name, const Algorithm **out, Error *err);

/* NULL if it has none of that name. */
const Query *algorithm_query(const Algorithm *algorithm, const char *name);

/* For Algorithm.keeps_words_sparse. */
bool always_sparse(const void *params);
