/* The schemas of a data folder's two databases, the Store that holds them open, and the steps that
 * several kinds of transaction share. */
#pragma once

#include "disk_reserve.h"
#include "fitd/store/models.h"
#include "sql.h"

extern const DatabaseFormat models_format, datasets_format;

struct Store {
    int folder; /* held open for its lock */
    Database *models, *datasets;
    OpenFiles *files; /* NULL on a replica */
    int reserve;      /* see disk_reserve.h */
};

/* Stores an idempotency record with `id` in place of its own. Does nothing if the record has no
 * key. */
bool key_insert(Transaction *tx, const IdempotencyRecord *record, int64_t id, Error *err);

/* Stands in for a summary, so that one damaged row does not hide the rest of a list. */
#define DAMAGED_SUMMARY "{\"damaged\":true}"

/* Gives the record's model its next version, which holds the blob. */
bool version_insert(Transaction *tx, const VersionRecord *record, int64_t blob, bool promoted,
                    int64_t *version, Error *err);
