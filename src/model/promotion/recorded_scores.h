/* What a version keeps of its training, so that a later one can be compared with it. */
#pragma once

#include "model/row_hashes.h"
#include "model/validation/metrics.h"

/* The enum's values are stored. A score is compared only with another of the same kind. */
typedef enum {
    RECORDED_SHUFFLED,
    RECORDED_BY_TIME,
    RECORDED_BY_GROUP,  /* as a request asked; the groups that fitd finds count as shuffled */
    RECORDED_UNGROUPED, /* by an old release, which split duplicates and rows with one identifier */
    RECORDED_NOTHING,
} ValidationKind;

/* A classifier that gives only probabilities of 0 and 1 has twice the squared error of a calibrated
 * one. */
#define OVERCONFIDENCE 2.0

typedef struct {
    ValidationKind kind;
    Scores scores;

    /* The validation in the model's document, which may be by time, or of calibrated outputs. */
    Scores reported;

    /* What a later version is measured against. It is this version's scores, or those of an earlier
     * version if they were better and this table only added rows to that one's. */
    struct {
        Scores scores;
        Scores errors; /* their standard errors; NaN where unknown */
    } benchmark;

    /* The model's mean squared error on held-out rows, and its ratio to the baseline's. */
    double squared_error, error_ratio;

    Names leaks; /* the features that leak the target */

    size_t rows;
    BloomFilter seen;  /* the features of the training rows */
    uint64_t checksum; /* of those rows and their y, in any order */
} RecordedScores;

/* `hashes` are the hashes of the rows' features. The filter is built from them, and the member
 * `seen` is ignored. */
bool recorded_scores_store(const RecordedScores *recorded, const uint64_t *hashes, Bundle *bundle,
                           Error *err);

/* For a model from a release that stored no such scores, they are read from its summary and
 * report. */
bool recorded_scores_load(const Bundle *bundle, Arena *arena, RecordedScores *out, Error *err);

/* Stores in `to` the arrays of `from` that another threshold changes. `change` is added to the
 * scores, and the error ratio is raised to `error_ratio`. A NaN changes nothing. */
bool recorded_scores_move(const Bundle *from, Scores change, double error_ratio, Bundle *to,
                          Error *err);

uint64_t checksum_rows(const uint64_t *hashes, const double *y, size_t rows);
