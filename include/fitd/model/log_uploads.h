/* Reads what callers add to a log: outcomes, and rows that were served elsewhere. */
#pragma once

#include "fitd/model/log_columns.h"
#include "fitd/table/read.h"

/* Gives a table of the columns of log_index, and then the target, outcome_time and time, the last
 * two being `now`. Keys and labels are spelt as in the log. Rows without a target are left out, and
 * at least one row remains. */
bool log_read_outcomes(const LogSetting *setting, const Model *model, const Upload *upload,
                       double now, Table **out, Warnings *warnings, Error *err);

/* The versions that the upload's rows name, each once, as far as `capacity` allows. */
bool log_read_versions(const LogSetting *setting, const Upload *upload, int64_t *versions,
                       size_t capacity, size_t *count, Error *err);

typedef struct {
    Table *table;
    Names not_features; /* as log_layout_not_features; they live in the arena */
    const char *target; /* the log's name for that of the first model, or NULL */
} UploadedRows;

/* Reads rows that have `time`, `version`, the key and any of the log's other columns. Each column
 * is read as the first of the models that has it would log it. Failing that, it must be a column of
 * `stored`, which may be NULL. */
bool log_read_rows(const LogSetting *setting, const Model *const *models, size_t model_count,
                   const Table *stored, const Upload *upload, Arena *arena, UploadedRows *out,
                   Warnings *warnings, Error *err);
