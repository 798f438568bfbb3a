/* The requests that a replica has yet to post to its primary, in replica.db. */
#pragma once

#include "fitd/store/store.h"

typedef struct {
    int64_t id; /* rises in the order of adding */
    const char *model;
    const char *path, *media_type;
    const char *key; /* for the header Idempotency-Key */
    int64_t rows;    /* of the prediction log; 0 for anything else */
    Text body;
} SpoolRecord;

bool store_add_to_spool(Store *store, const SpoolRecord *record, Error *err);

/* Finds the oldest record whose model is not in `skipped`, which is spelt as ",a,b,". */
bool store_first_in_spool(Store *store, const char *skipped, Arena *arena, const SpoolRecord **out,
                          Error *err);

/* Also overwrites its bytes, since rows may be personal. */
bool store_delete_from_spool(Store *store, int64_t id, Error *err);

/* The length of all the bodies. This reads every record. */
bool store_spool_bytes(Store *store, int64_t *out, Error *err);

/* The Unix time at which the oldest record was added, or 0 if there is none. */
bool store_spool_oldest(Store *store, int64_t *out, Error *err);

void store_shrink_spool(Store *store);
