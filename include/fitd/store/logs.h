/* models.db: the setting of each model's prediction log. */
#pragma once

#include "fitd/store/store.h"

typedef struct {
    const char *model;
    const char *setting; /* a JSON object */
} LogRecord;

/* Lists every LogRecord. A replica's copy from an earlier release has none. */
bool store_list_logs(Store *store, Arena *arena, Listing *out, Error *err);

/* Stores the record, or deletes the model's if the setting is NULL. */
bool store_set_log(Store *store, LogRecord record, Error *err);
