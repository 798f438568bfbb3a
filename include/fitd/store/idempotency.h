/* Idempotency keys. A key is stored by the transaction that makes its request's change, in the
 * same file, so either both are stored or neither is. */
#pragma once

#include "fitd/store/store.h"

typedef struct {
    const char *key;
    const char *fingerprint; /* a hash of the request */
    int64_t id;              /* the job's id, or the version's number, that the request made */
    const char *reply;       /* a JSON object for answering a repeat, or NULL */
} IdempotencyRecord;

/* Sets `out` to NULL if the key is unknown or has expired. */
bool store_find_key(Store *store, const char *key, Arena *arena, const IdempotencyRecord **out,
                    Error *err);
