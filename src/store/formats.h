/* The schemas of a data folder's two databases, the Store that holds them open, and the steps that
 * several kinds of transaction share. */
#pragma once

#include "disk_reserve.h"
#include "fitd/store/jobs.h"
#include "sql.h"

extern const DatabaseFormat models_format, datasets_format, replica_format;

/* When SQLite rearranges a page of a table, it may leave copies of the page's rows in its unused
 * part, which secure_delete never clears. So in datasets.db a page of zeros precedes whatever must
 * be erasable. That pushes it into overflow pages, which are not rearranged, and are zeroed when
 * freed. */
#define PADDING "zeroblob(32768)"

struct Store {
    int folder; /* held open for its lock */
    Database *models, *datasets;
    Database *replica; /* what a replica keeps for itself, in place of `datasets` */
    OpenFiles *files;  /* NULL on a replica */
    int reserve;       /* see disk_reserve.h */
};

/* Stores an idempotency record with `id` in place of its own. Does nothing if the record has no
 * key. */
bool key_insert(Transaction *tx, const IdempotencyRecord *record, int64_t id, Error *err);

/* Stands in for a summary, so that one damaged row does not hide the rest of a list. */
#define DAMAGED_SUMMARY "{\"damaged\":true}"

/* Gives a model its next version, with the events that this makes. `job` is 0 for an import. */
bool version_insert(Transaction *tx, const AddedVersion *added, int64_t job, int64_t *version,
                    Error *err);

/* Adds an event to a model's history. Call it in the transaction that makes the change. */
bool event_insert(Transaction *tx, const EventRecord *event, Error *err);

/* False only for a replica's copy of an older release's file. */
bool has_history_and_tags(Transaction *tx, bool *out, Error *err);

/* Sets the tags of each of the listing's VersionRecords. */
bool tags_read(Transaction *tx, Listing *versions, Arena *arena, Error *err);

/* Ends the unfinished jobs that meet a condition on ?3, and records that in the history. */
bool jobs_abandon(Transaction *tx, const char *condition, SqlValue value, JobState state,
                  const char *error, Error *err);
