/* Streams of any length, as rows of the table `chunks` that both files have.
 *
 * A blob is written in several transactions, which bounds the WAL and lets other writers in. It
 * counts as stored only once some row names it, and that row's commit is what flushes it to the
 * disk; opening the store deletes the rest. */
#pragma once

#include "sql.h"

enum { CHUNK_BYTES = 256 << 10 };

/* The id is positive and random, so that a job in one file can never name the wrong rows in the
 * other, even if the two are restored from different backups. */
bool blob_write(Database *database, Saver saver, int64_t *blob, Error *err);

bool blob_read(Transaction *tx, int64_t blob, Loader loader, Error *err);
bool blob_delete(Transaction *tx, int64_t blob, Error *err);

/* Deletes a blob that no row came to name. */
void blob_discard(Database *database, int64_t blob);
