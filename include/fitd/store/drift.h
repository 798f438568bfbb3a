/* The counts that drift is judged from. A primary keeps them in datasets.db, so that saving them
 * gives Litestream nothing to copy, and a replica in replica.db. */
#pragma once

#include "fitd/store/store.h"

/* The `day` of the record that holds a version's latest rows. */
enum { DRIFT_LATEST = 0 };

typedef struct {
    const char *model;
    int64_t version;
    int64_t day;    /* from 1970, in UTC */
    int64_t served; /* the Unix time of the last change */

    /* The verdict on the counts, so that /metrics need not load the model. */
    int64_t rows, drifted_features;
    double max_psi, prediction_psi;
    bool prediction_drifted;

    Text counts;
} DriftRecord;

/* Adds or replaces the records. The commit is not synced, so it survives a kill, but may not
 * survive a power cut that comes before the next checkpoint. */
bool store_put_drift(Store *store, const DriftRecord *records, size_t count, Error *err);

/* Stores the idempotency key of a request that adds counts, if it has one, in the same way. */
bool store_add_drift_key(Store *store, const IdempotencyRecord *record, Error *err);

/* One version's records from one day to another, both included, in order. */
bool store_list_drift(Store *store, const char *model, int64_t version, int64_t first, int64_t last,
                      Arena *arena, Listing *out, Error *err);

/* The DRIFT_LATEST records of one model or, with NULL, of all, without their counts. */
bool store_list_latest_drift(Store *store, const char *model, Arena *arena, Listing *out,
                             Error *err);

bool store_delete_drift(Store *store, const char *model, int64_t version, Error *err);

/* Deletes the days before this one. It writes nothing if there are none. */
bool store_prune_drift(Store *store, int64_t first_day, Error *err);
