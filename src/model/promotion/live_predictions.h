/* The live version's predictions for rows of a new training table. */
#pragma once

#include "model/training/training.h"

/* Some of the examples' rows. Live's predictions are put in terms of the examples' classes. */
typedef struct {
    uint32_t *rows;
    LabelledPredictions predictions;
} LivePredictions;

typedef struct {
    /* Samples of the rows that live was trained on, and of the others. Where the two cannot be told
     * apart, all the rows count as unseen. */
    LivePredictions seen, unseen;

    bool only_adds_rows; /* the table has nearly all of live's rows, so the rest are surely new */
    bool same_rows;      /* it has exactly live's rows, with the same y */
    bool same_weights;   /* both versions name the same column of weights, or neither names one */
    bool *in_new_group;  /* for each row, whether live certainly saw no row of its group */

    /* Why live cannot read the table as it is, or NULL. If it only lacks a few columns, they are
     * taken as empty and the rest is set all the same. */
    const Error *read_error;
} LiveEvaluation;

/* Rows whose class live does not know are left out. */
bool live_evaluate(const Training *training, const Model *live, const RecordedScores *live_scores,
                   Progress progress, Arena *arena, LiveEvaluation *out, Error *err);
