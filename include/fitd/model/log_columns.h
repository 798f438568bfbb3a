/* The setting of a model's prediction log, and the names of the log's columns.
 *
 * A logged row has, in order: time, version, caller, request_id and position; the key columns; the
 * features; the outputs, named as in a CSV reply; the target; and outcome_time.
 *
 * Inputs keep their names, so a column of the log's own gives way with the prefix "log_". Those of
 * LogColumn are named once, when the log is turned on, since they must mean the same in every row.
 * Outputs are named for each version. */
#pragma once

#include "fitd/base/params.h"
#include "fitd/model/model.h"

typedef enum {
    LOG_TIME,         /* a date: when the row was served */
    LOG_VERSION,      /* a number */
    LOG_CALLER,       /* a category: the token's name, or missing */
    LOG_REQUEST_ID,   /* a category */
    LOG_POSITION,     /* a number: the row's place in its request, from 0 */
    LOG_OUTCOME_TIME, /* a date: when the target was given, or missing */
    LOG_COLUMNS
} LogColumn;

typedef struct {
    Names key;        /* with none, request_id and position identify a row */
    double keep_days; /* NaN to keep rows for ever */
    bool enabled;     /* a log that is turned off keeps its setting, for the rows that it holds */
    Names columns;    /* the name of each LogColumn */
} LogSetting;

/* What a request may set: `key` and `keep_days`. */
extern const ParamTable log_params;

/* Checks the key against the model, spells it as the model does, and names the log's columns. */
bool log_setting_complete(LogSetting *setting, const Model *model, Arena *arena, Error *err);

/* The stored form, which is a JSON object. What is read lives in the arena. */
void log_setting_write(const LogSetting *setting, Writer *out);
bool log_setting_read(Text json, Arena *arena, LogSetting *out, Error *err);

/* The columns that identify a row: the key, or else request_id and position. */
Names log_index(const LogSetting *setting);

/* The column in which a version's output is logged, such as "prediction" or "probability_yes".
 * `model` is NULL for a version that has been deleted. Returns NULL on failure. */
const char *log_output_name(const LogSetting *setting, const Model *model, const char *output,
                            Arena *arena, Error *err);

/* Names a log's columns as the model knows them. An input that had to be logged with the prefix
 * "input_" gets its name back, and a column of the log's own does not stand in for an input that
 * was never logged. Any other table stays as it is. */
bool log_restore_inputs(const Table *rows, const Model *model, Table **out, Error *err);
