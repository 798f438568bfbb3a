/* Idempotency keys. Each is stored in the file that its request changes, by the same transaction.
 */
#pragma once

#include "fitd/store/store.h"

typedef struct {
    const char *key;
    const char *fingerprint; /* of the request */
    int64_t id;              /* of the job, or the number of the version, that it made */
    const char *reply;       /* a JSON object with what else a repeat must be told, or NULL */
} KeyRecord;

/* NULL if there is none, or it has expired. */
bool store_find_key(Store *store, const char *key, Arena *arena, const KeyRecord **out, Error *err);
