/* What a primary and its replicas need of models.db, which Litestream copies between them. */
#pragma once

#include "fitd/store/store.h"

/* A store over the copy of models.db that Litestream keeps in the folder. It only reads models.
 * The copy may come and go: while it is absent or unreadable, reads fail with ERR_UNAVAILABLE. */
bool store_open_copy(const char *folder, Store **out, Error *err);

/* Records the time, if another program has models.db open; else writes nothing. */
bool store_beat(Store *store, Error *err);

/* The latest time recorded, as by g_get_real_time; 0 if there is none. */
bool store_last_beat(Store *store, int64_t *time, Error *err);

typedef struct {
    const char *model;
    const char *alias; /* or "", and a version */
    int64_t version;
    int64_t blob; /* the answer; 0 if there is no such version or alias */
} BlobQuery;

/* Finds which stored bytes each reference means. A blob's id is random, so it tells two versions
 * apart even if a primary that was restored from a backup has given them the same number. */
bool store_find_blobs(Store *store, BlobQuery *queries, size_t count, Error *err);

/* These two fail with ERR_DAMAGED if they find damage, and with another kind if they cannot tell.
 * The first checks the copy's tables and indexes. */
bool store_check_copy(Store *store, Error *err);

/* Tests the checksums of the next version's bytes. `*blob` starts at 0, and is 0 after the last. */
bool store_check_next_version(Store *store, int64_t *blob, Error *err);
