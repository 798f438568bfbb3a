/* What a primary and its replicas need of models.db, which Litestream copies between them. */
#pragma once

#include "fitd/store/store.h"

/* A store over the copy of models.db that Litestream keeps in the folder. It only reads models.
 * The copy may come and go: while it is absent or unreadable, reads fail with ERR_UNAVAILABLE. */
bool store_open_copy(const char *folder, Store **out, Error *err);

/* Records the time, if another program is reading the changes to models.db; else writes nothing. */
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
