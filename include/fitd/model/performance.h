/* Judges what was really served: the predictions and probabilities in a log, against the outcomes
 * that it has. No model predicts here, so rows count whichever version made them. */
#pragma once

#include "fitd/model/log_columns.h"

typedef struct {
    const LogSetting *setting;

    /* It names the target, and gives the task, the order of the classes and the positive one. */
    const Model *model;

    /* Versions with another target or task. Their rows count as served, and are not judged. */
    const int64_t *other_versions;
    size_t n_other_versions;
} LogReading;

/* The columns that the functions below read, to group by `by`. `header` has all the log's columns,
 * and needs no rows. */
bool performance_columns(const LogReading *reading, const Table *header, Names by, Arena *arena,
                         Names *out, Error *err);

/* Writes the members `target`, `by` and `groups`. Each of `by` is day, week, month, version, caller
 * or a column. The prefix "column:" says that it is a column. */
bool performance_write(const LogReading *reading, const Table *log, Names by, Writer *out,
                       Error *err);

/* The recent outcomes are those of the last day that has any, and at least RECENT_ROWS if there are
 * so many. A whole day keeps a batch together, whose last rows may not be typical of it. */
enum { RECENT_ROWS = 1000 };

typedef struct {
    size_t rows;     /* with an outcome, in all of the table */
    double since;    /* the time from which rows are recent; NaN if there are none */
    int64_t version; /* that served the latest row with an outcome */
} RecentOutcomes;

/* It reads only the time, the version and the target. */
bool performance_find_recent(const LogReading *reading, const Table *log, RecentOutcomes *out,
                             Error *err);

typedef struct {
    const char *metric; /* one for which higher is better; a static string */
    double real;        /* NaN where it is undefined */
    double validation;  /* the model's; NaN if it was not validated */
    size_t labelled;
} RealScore;

/* Scores all the rows as one group. The model must have a target. */
bool performance_score(const LogReading *reading, const Table *log, RealScore *out, Error *err);
