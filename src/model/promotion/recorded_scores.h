/* What a version keeps of its training, so that a later one can be compared with it. */
#pragma once

#include "model/row_hashes.h"
#include "model/validation/metrics.h"

/* The values are stored. Scores are only compared with others of their own kind. */
typedef enum {
    RECORDED_SHUFFLED,
    RECORDED_BY_TIME,
    RECORDED_BY_GROUP,  /* as a request asked; the groups that fitd finds count as shuffled */
    RECORDED_UNGROUPED, /* by a release that parted copies and identifiers' rows */
    RECORDED_NOTHING,
} ValidationKind;

/* A model that is sure of its guesses has twice the squared error of one that knows its doubt. */
#define OVERCONFIDENCE 2.0

typedef struct {
    ValidationKind kind;
    Scores scores;

    /* What a later version is measured against: this one's scores or, if they were higher, those of
     * the version whose table it only added to. */
    struct {
        Scores scores;
        Scores errors; /* their standard errors; NaN where unknown */
    } bar;

    /* The model's mean squared error on rows like its own, and that over the baseline's. */
    double squared_error, error_ratio;

    Names leaks; /* the features that gave the target away */

    size_t rows;
    BloomFilter seen;  /* the features of the training rows */
    uint64_t checksum; /* of those rows and their answers, in any order */
} RecordedScores;

/* `hashes` are those of the rows' features. They take the place of the member `seen`. */
bool recorded_scores_store(const RecordedScores *record, const uint64_t *hashes, Bundle *bundle,
                           Error *err);

/* A model from a release that stored none has what its summary and report tell. */
bool recorded_scores_load(const Bundle *bundle, Arena *arena, RecordedScores *out, Error *err);

uint64_t checksum_rows(const uint64_t *hashes, const double *answers, size_t rows);
