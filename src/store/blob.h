/* Blobs: byte streams of any length, stored as rows of the table `chunks`, which models.db and
 * datasets.db both have. A blob holds one model, or one table that is not in segments.
 *
 * A blob is written in many small transactions, which bounds the WAL and lets other writers in
 * between. So a crash or an error can leave part of one behind, and a blob is in one of these
 * states:
 *
 *     partial        Some of its chunks are committed, and perhaps not yet on the disk.
 *     unreferenced   All of its chunks are committed, and no other row has its id.
 *     referenced     A row of `versions` or `generations` has its id.
 *
 *     partial --> unreferenced --> referenced --> deleted together with that row
 *        |             |
 *        +-------------+--> deleted by blob_discard, or when the store is next opened
 *
 * Invariants:
 *  - Readers find a blob only through the row that refers to it, so they never see part of one.
 *  - The commit of that row syncs the whole WAL, and so makes every earlier chunk durable.
 *  - A referenced blob never changes. */
#pragma once

#include "sql.h"

enum { CHUNK_BYTES = 256 << 10 };

/* An id is positive and random, so that a job in one file can never name the wrong rows in the
 * other, even if they are restored from different backups. */
int64_t blob_new_id(void);

/* Stores the bytes that `saver` writes. */
bool blob_write(Database *database, Saver saver, int64_t *blob, Error *err);

bool blob_read(Transaction *tx, int64_t blob, Loader loader, Error *err);
bool blob_delete(Transaction *tx, int64_t blob, Error *err);

/* Deletes the blob unless it is referenced, as it may be even after a commit that reported a
 * failure. A failure to delete is logged. blob_discard also shrinks the file. */
bool blob_drop(Database *database, int64_t blob);
void blob_discard(Database *database, int64_t blob);

/* Deletes every partial or unreferenced blob, so none may be in the course of being written. */
bool blob_sweep(Database *database, Error *err);
