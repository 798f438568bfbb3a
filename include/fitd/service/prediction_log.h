/* The prediction log. Served rows are buffered in memory, and a background writer adds them to the
 * data set NAME@log. Whatever reads or erases that data set first commits what is buffered. */
#pragma once

#include "fitd/model/log_columns.h"
#include "fitd/service/service.h"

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
