/* Puts one call's served rows in the prediction log. Nothing here fails, or waits for a database:
 * rows that cannot be kept are counted as dropped. */
#pragma once

#include "fitd/model/log_rows.h"
#include "fitd/service/models.h"

/* {0} records nothing. */
typedef struct {
    struct ModelLog *log;
    uint64_t epoch;
    LogLayout *layout; /* NULL if there was no memory for it */
    LogRequest request;
    Table *extra_keys; /* the caller reads these, and the recorder owns them */

    GQueue chunks; /* the rows that have been packed, but not yet submitted */
    size_t lost;   /* those that could not be packed */
} LogRecorder;

/* Leaves the recorder {0} unless the model's log is on. The strings must outlive it. */
void log_recorder_open(Service *service, const char *name, int64_t version, LoggedCall call,
                       const char *caller, const char *request_id, LogRecorder *out);

/* The columns to read into `extra_keys`, or NULL if there are none. */
static inline const Schema *log_recorder_extra_keys(const LogRecorder *recorder)
{
    return recorder->layout ? log_layout_extra_keys(recorder->layout) : NULL;
}

/* Notes the time, warns of rows that lack their key, and gives the observer for the results. The
 * recorder must not move after this. */
RowObserver log_recorder_begin(LogRecorder *recorder, const Table *features,
                               const RowFaults *faults, Warnings *warnings);

/* Hands the rows observed so far to the writer. Call it once they are sure to be served. */
void log_recorder_submit(LogRecorder *recorder);

/* Forgets any rows that were not submitted. */
void log_recorder_clear(LogRecorder *recorder);
