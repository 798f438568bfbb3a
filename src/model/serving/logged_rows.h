/* Reads a log's outputs and outcomes, and gathers some of its rows to be scored.
 *
 * Versions may have different classes. The log's classes are all of theirs together, and a group's
 * are those that its own rows were given. So a group of one version's rows is scored as /evaluate
 * would score that version. */
#pragma once

#include "fitd/model/performance.h"
#include "scoring.h"

typedef struct LoggedRows LoggedRows;

/* Whether a column holds a prediction, a probability or a score, and is no input. */
bool is_logged_output(const LogSetting *setting, const Column *column);

/* NULL unless the log has a column of exactly this name. */
const Column *logged_column(const Table *log, const char *name);

/* The model must have a target. */
bool logged_rows_read(const LogReading *reading, const Table *log, Arena *arena,
                      const LoggedRows **out, Error *err);

/* What the probabilities imply for the rows that have no outcome yet. */
typedef struct {
    size_t rows;
    double correct; /* the expected count of right predictions */

    /* For the positive class of two: the rows predicted to have it, the expected count that do have
     * it, and the expected count of both. */
    ClassCounts positive;
} Expectation;

typedef struct {
    LabelledRows labelled;
    Baseline baseline; /* from these rows' own outcomes */
    Expectation expected;
    Classes classes;
    bool has_model_classes; /* it has just the classes of the reading's model */
} LoggedGroup;

/* `out` points into itself, so it must not be moved. */
bool logged_rows_gather(const LoggedRows *logged, const uint32_t *rows, size_t count, Arena *arena,
                        LoggedGroup *out, Error *err);
