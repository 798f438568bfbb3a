/* The prediction log. Served rows are buffered in memory, and a background writer adds them to the
 * data set NAME@log. Whatever reads or erases that data set first commits what is buffered. */
#pragma once

#include "fitd/base/attribution.h"
#include "fitd/model/log_columns.h"
#include "fitd/service/idempotency.h"
#include "fitd/table/read.h"

#define LOG_SUFFIX "@log"

/* The setting of a log that is on, or that has been turned off but not erased. Fails with
 * ERR_NOT_FOUND otherwise. What it refers to lives in the arena. */
bool prediction_log_setting(Service *service, const char *model, Arena *arena, LogSetting *out,
                            Error *err);

/* Rows that one version served, as a table with the log's columns. As table_write_rows spells it,
 * it is a body for POST /v1/models/NAME/log/rows. */
typedef struct {
    const char *model;
    const Table *rows; /* a few MB at most */
    const char *id;    /* random, and the same each time that these rows are offered */
} LogBatch;

/* Takes a batch in place of the data set. If it fails with ERR_UNAVAILABLE, ERR_DISK_FULL or
 * ERR_MEMORY, the batch is offered again shortly, and later rows wait behind it for as long as the
 * buffers hold them. Any other failure drops the batch, and counts its rows as dropped. */
typedef bool (*LogDelivery)(void *context, const LogBatch *batch, Error *err);

/* For a replica, which buffers no rows until this is called, and that before service_start.
 * `deliver` runs on the writer's thread and may block. It runs for the last time in
 * service_stop. */
void prediction_log_deliver_with(Service *service, LogDelivery deliver, void *context);

/* Counts rows that `deliver` took, and that were lost afterwards. */
void prediction_log_count_dropped(Service *service, const char *model, size_t rows);

/* Turns the log on, or changes its setting, and writes what prediction_log_write would. Only `key`
 * and `keep_days` are used. The key cannot change while the log holds rows. */
bool prediction_log_enable(Service *service, const char *model, LogSetting wanted, Attribution by,
                           Writer *out, Error *err);

/* Stops logging. Unless they are erased, the rows stay, take outcomes and expire as before. */
bool prediction_log_disable(Service *service, const char *model, bool erase, Attribution by,
                            Error *err);

/* {name, enabled, key, keep_days, dataset}, and on a primary {rows, waiting_outcomes}. */
bool prediction_log_write(Service *service, const char *model, Writer *out, Error *err);

/* Each takes all of the upload's rows or none, and writes its reply. A repeat changes nothing, and
 * writes the first call's reply. Outcomes are the key's columns and the target; rows have the
 * log's own columns. */
bool prediction_log_add_outcomes(Service *service, const char *model, const Upload *upload,
                                 const IdempotencyClaim *claim, Writer *out, Error *err);
bool prediction_log_add_rows(Service *service, const char *model, const Upload *upload,
                             const IdempotencyClaim *claim, Writer *out, Error *err);

typedef struct {
    const char *model; /* lasts as long as the service */
    uint64_t kept, dropped;
} LogCounts;

/* The LogCounts since the start, of each model whose log has been on. */
GArray *prediction_log_counts(Service *service);
