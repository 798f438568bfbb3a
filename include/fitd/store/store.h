/* The data folder and its two SQLite files. The store keeps bytes, and knows no model or table.
 *
 * Every function is thread-safe. A change is whole and on disk when its function returns true,
 * and absent otherwise. Reads never wait for a write. Records come back in the caller's arena, and
 * times are ISO 8601 in UTC. */
#pragma once

#include "fitd/base/bundle.h"
#include "fitd/base/patterns.h"

typedef struct Store Store;

/* Fails if another process has the folder, a later release has written to it, or it has lost one
 * of its files. */
bool store_open(const char *folder, Store **out, Error *err);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/* Fails, as every change then does, if the files have been deleted, replaced or moved. It waits for
 * no lock. */
bool store_check_files(const Store *store, Error *err);

/* Models and tables are streamed in and out through these callbacks. */
typedef struct {
    bool (*save)(const void *object, Sink sink, Error *err);
    const void *object;
} Saver;

typedef struct {
    bool (*load)(Source source, void *out, Error *err);
    void *out;
} Loader;

typedef struct {
    void *records;
    size_t count;
    size_t total; /* in the whole list */
} Listing;

/* Idempotency keys. A key is stored by the transaction that makes its request's change, in the
 * same file, so either both are stored or neither is. */
typedef struct {
    const char *key;
    const char *fingerprint; /* a hash of the request */
    int64_t id;              /* the job's id, or the version's number, that the request made */
    const char *reply;       /* a JSON object for answering a repeat, or NULL */
} IdempotencyRecord;

/* Sets `out` to NULL if the key is unknown or has expired. */
bool store_find_key(Store *store, const char *key, Arena *arena, const IdempotencyRecord **out,
                    Error *err);
