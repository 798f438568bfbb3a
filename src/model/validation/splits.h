/* Divides the examples into rows to train on and rows to score on. */
#pragma once

#include "groups.h"

typedef enum {
    SPLIT_FOLDS,
    SPLIT_HOLDOUT,
    SPLIT_GROUP, /* folds or a hold-out that keep the rows of each value of a column together */
    SPLIT_TIME,
    SPLIT_CONTIGUOUS, /* runs of neighbouring rows */
    SPLIT_METHODS
} SplitMethod;

extern const char *const split_method_names[SPLIT_METHODS];

/* Split k scores the rows of fold k, after training on the other folds. A hold-out is one split of
 * two folds. By time, split k scores period k + 1, after training on the periods before it. With
 * both folds and periods, a row must meet both rules. */
typedef struct {
    SplitMethod method;
    size_t count;            /* 0 if there is to be no validation */
    const uint32_t *folds;   /* or NULL */
    const uint32_t *periods; /* or NULL; NO_CODE for a row with no time, which takes no part */
    const char *time;        /* the column of the periods */
    Groups groups;
} Splits;

/* Folds or a hold-out, stratified by class, that keep each group whole. With too few rows there are
 * fewer splits or none, and a warning says so. */
bool splits_shuffle(const Examples *examples, const Groups *groups, Validation validation,
                    uint64_t seed, Arena *arena, Splits *out, Warnings *warnings, Error *err);

bool splits_by_time(const Examples *examples, const Groups *groups, const Column *time,
                    Arena *arena, Splits *out, Warnings *warnings, Error *err);

/* The groups, sorted by class. A group belongs to the rarest class among its rows. */
typedef struct {
    uint32_t *groups;
    size_t count;
    size_t starts[MAX_CLASSES + 1];
} Strata;

/* Each class's groups are in the table's order. */
bool strata_of(const Examples *examples, const Groups *groups, Arena *arena, Strata *out,
               Error *err);

static inline size_t stratum_size(const Strata *strata, size_t stratum)
{
    return strata->starts[stratum + 1] - strata->starts[stratum];
}

/* Gives each row the fold of its group. */
bool splits_set_folds(Splits *splits, const uint32_t *of_group, size_t rows, Arena *arena,
                      Error *err);

/* The split that scores the row, or NO_CODE. */
static inline uint32_t scoring_split(const Splits *splits, size_t row)
{
    uint32_t split = splits->periods ? splits->periods[row] - 1 : splits->folds[row];
    bool scored = split < splits->count && (!splits->folds || splits->folds[row] == split);
    return scored ? split : NO_CODE;
}

static inline bool split_trains(const Splits *splits, size_t split, size_t row)
{
    return (!splits->periods || splits->periods[row] <= split) &&
           (!splits->folds || splits->folds[row] != split);
}
