/* The live version's predictions for rows of a new training table. */
#pragma once

#include "training.h"

/* Some of the examples' rows. Live's predictions are put in terms of the examples' classes. */
typedef struct {
    uint32_t *rows;
    Scorecard card;
} LiveScores;

typedef struct {
    LiveScores seen, unseen; /* samples of the rows that live was trained on, and of the others */
    bool seen_is_sure;       /* few of the first are there by the filter's mistake */

    /* Of each row, whether live is sure to have seen nothing of its group. */
    bool *in_new_group;

    bool same_rows; /* the table is the one that live was trained on */
} LiveEvaluation;

/* Rows whose class live does not know are left out. */
bool live_evaluate(const Training *training, const Model *live, const TrackRecord *record,
                   Progress progress, Arena *arena, LiveEvaluation *out, Error *err);
