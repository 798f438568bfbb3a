/* A model's answer to a batch of rows, as JSON or CSV. It is computed a block of rows at a time, as
 * it is written, so a reply of any size can be sent in parts. */
#pragma once

#include "fitd/model/predict.h"
#include "fitd/table/faults.h"

typedef struct Results Results;

/* A block of rows that have been predicted or projected. */
typedef struct {
    const Table *table;
    Rows rows;                    /* of the table */
    const Prediction *prediction; /* of those rows alone */
    const uint32_t *positions;    /* of each row of the table in the input; NULL if the same */
    const RowFaults *faults;      /* by position, or NULL. A bad row is not served */
} ServedRows;

/* Is shown each row once, as it is computed. With `top`, that is every row that is scored. */
typedef struct {
    void (*observe)(void *context, const ServedRows *served); /* may be NULL */
    void *context;
} RowObserver;

typedef struct {
    ModelCall call; /* any but CALL_EVALUATE; the model must support it */
    bool as_csv;
    PredictOptions predict;

    /* The class to rank by and to explain. By default it is the positive one of two, or the
     * predicted one of more. */
    const char *class_name;
    size_t top;     /* answer only this many rows, the highest scored first; 0 for all, in order */
    size_t reasons; /* add this many of each row's largest contributions */

    bool is_trial; /* its rows are not counted towards drift */
    RowObserver observer;
} ResultsRequest;

typedef struct {
    const Table *table; /* the good rows, beginning with the columns that the call takes */
    const Table *kept;  /* cells of every row, to copy into the reply; or NULL */
    RowFaults *faults;  /* the bad rows, to which those that overflow are added; or NULL */
} Batch;

/* Checks the request, finds every warning, and computes the first block. The rows of a prediction
 * or a projection are counted towards drift here, and nowhere else. The results live in the arena,
 * and borrow the model and the batch. */
bool results_open(const Model *model, const ResultsRequest *request, Batch batch, Arena *arena,
                  Results **out, Warnings *warnings, Error *err);

/* Writes the next part: members of the open JSON object, or lines of CSV. A part ends once the
 * writer holds `part_bytes`, or when the next rows have yet to be explained. With SIZE_MAX there is
 * only one part. */
bool results_write(Results *results, size_t part_bytes, Writer *out, bool *done, Error *err);

/* The quantity that contributions add up to, such as "log_odds"; NULL if there are none. */
const char *results_explained_quantity(const Results *results);

/* Whether the contributions are sampled. */
bool results_are_estimated(const Results *results);

/* The prediction of every row, for a request that is not for CSV, `top` or explanations. */
const Prediction *results_prediction(const Results *results);

/* Estimates the multiply-adds that answering takes. */
size_t results_cost(const Model *model, const ResultsRequest *request, Batch batch);
