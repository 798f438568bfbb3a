/* models.db: the setting of each model's prediction log. */
#pragma once

#include "fitd/store/history.h"

typedef struct {
    const char *model;
    const char *setting; /* a JSON object, with the member `enabled` */
} LogRecord;

/* Lists every LogRecord. A replica's copy from an earlier release has none. */
bool store_list_logs(Store *store, Arena *arena, Listing *out, Error *err);

/* Stores the record, or deletes the model's if the setting is NULL. The history records a log
 * that is turned on or off, or whose setting changes while it is on. */
bool store_set_log(Store *store, LogRecord record, Attribution by, Error *err);
