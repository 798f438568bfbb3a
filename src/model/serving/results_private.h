/* What results.c, which computes the results, shares with results_write.c.
 *
 * Rows are numbered in three ways. A *position* counts all the rows of the input. A *row* counts
 * those of `table`, which are the good ones or the top ones. A *line* counts the entries of the
 * reply: one for each position, or with `top` one for each row. */
#pragma once

#include "explain.h"
#include "fitd/model/results.h"
#include "inverse.h"
#include "ranking.h"

/* How far the writing has come. */
typedef struct {
    bool has_begun;
    size_t field; /* the JSON list that is being written */
    size_t line, row;
} ResultsCursor;

struct Results {
    const Model *model;
    ResultsRequest request;
    Arena *arena;
    RowFaults *faults;

    const Table *table;
    const uint32_t *positions; /* of each row; NULL if they are the rows' own numbers */
    const Table *kept;         /* by line */
    size_t lines;
    Features x; /* all rows are encoded at once, to find every warning at the start */

    const OutputField *outputs; /* NULL for an inverse or explanations */
    Rows predicted;             /* the rows that `prediction` holds */
    Prediction prediction;
    ExplanationBlock *explained; /* NULL unless there are explanations or reasons */
    Ranking reasons;
    Inverter inverter;

    ResultsCursor cursor;
};

static inline size_t position_of(const Results *results, size_t row)
{
    return results->positions ? results->positions[row] : row;
}

static inline bool holds_row(Rows rows, size_t row)
{
    return row - rows.first < rows.count;
}

/* Each computes the block that begins at a row. */
bool results_predict_from(Results *results, size_t row, Error *err);
bool results_explain_from(Results *results, size_t row, Error *err);
