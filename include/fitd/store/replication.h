/* What a primary and its replicas need of models.db, which Litestream copies between them. */
#pragma once

#include "fitd/store/store.h"

/* Opens a read-only store over the copy of models.db that Litestream keeps in the folder. The
 * copy may come and go: while it is absent or unreadable, reads fail with ERR_UNAVAILABLE. */
bool store_open_replica(const char *folder, Store **out, Error *err);

/* Records the current time if another program, such as Litestream, has models.db open. Otherwise
 * it writes nothing. */
bool store_write_heartbeat(Store *store, Error *err);

/* The latest time recorded, as by g_get_real_time; 0 if there is none. */
bool store_read_heartbeat(Store *store, int64_t *time, Error *err);

typedef struct {
    const char *model;
    const char *alias; /* or "", and a version */
    int64_t version;
    int64_t blob; /* the answer; 0 if there is no such version or alias */
} BlobQuery;

/* Finds which stored bytes each reference means. A blob's id is random, so it tells two versions
 * apart even if a primary that was restored from a backup has given them the same number. */
bool store_find_blobs(Store *store, BlobQuery *queries, size_t count, Error *err);

/* Checks the copy's tables and indexes. This and the next fail with ERR_DAMAGED if they find
 * damage, and with another kind if they could not check. */
bool store_check_replica(Store *store, Error *err);

/* Tests the checksums of the next version's bytes. `*blob` starts at 0, and is 0 after the last. */
bool store_check_next_version(Store *store, int64_t *blob, Error *err);
