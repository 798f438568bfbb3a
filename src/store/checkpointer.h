/* Decides when a database is checkpointed, which copies the WAL into the database file so that
 * the WAL can be reset. It replaces SQLite's automatic checkpoints.
 *
 * SQLite silently ignores a WAL from its first damaged frame on, so commits should not stay
 * there long. A checkpoint is made:
 *  - by a background thread, a second after the last write, or 50 ms after it if the WAL is
 *    large;
 *  - by that thread, when the oldest synced commit is two seconds old, even if writes go on;
 *  - by a writer, before its write, if the WAL is full.
 *
 * The WAL is either pinned (wal.h), when it can only grow, or unpinned, when it can be reset:
 *
 *     pinned --> take the writers' turn --> unpinned --> checkpoint --> pinned, end the turn
 *
 * Without Litestream, we checkpoint and truncate the WAL ourselves. While Litestream runs, it
 * must copy every frame before a reset, so we ask it to checkpoint and wait until it has.
 *
 * Invariant: the WAL is unpinned only while the checkpoint holds the writers' turn (turns.h). So
 * no write of ours resets the WAL, and nobody else resets it while we write. This prevents three
 * ways of losing commits:
 *
 * 1. Before SQLite 3.51.3, walCheckpoint trusts a WAL header that it read earlier. If another
 *    connection's write resets the WAL in between, frames are marked as copied that never were.
 *    Under the invariant only Litestream's write can reset the WAL, and that write comes after
 *    Litestream's own checkpoint has ended.
 *
 * 2. Litestream 0.5.10 reads the WAL, checkpoints, and then writes a row, which resets the WAL.
 *    It holds no lock between those steps, so it would miss a commit made after its read. We
 *    therefore unpin only once it has written a row since our last commit. Its next round then
 *    starts after that commit, and reads everything that we wrote.
 *
 * 3. When Litestream starts and finds the last frame that it sent still in the WAL file, it
 *    assumes that no frame followed that one before a reset. So while it is not running we reset
 *    only by truncating the file, which makes it send the whole database again. */
#pragma once

#include "turns.h"
#include "wal.h"

typedef struct Checkpointer Checkpointer;

/* How soon a commit should be checkpointed. */
typedef enum {
    WRITE_DURABLE,     /* an ordinary commit, which syncs the WAL */
    WRITE_UNSYNCED,    /* more chunks follow, and a checkpoint would delay them */
    WRITE_SHORT_LIVED, /* soon to be deleted, so not worth copying in a hurry */
    WRITE_EXPENDABLE,  /* its loss would not matter, so it needs no checkpoint */
} WriteKind;

/* Pins the WAL and starts the background thread. */
Checkpointer *checkpointer_new(sqlite3 *writer, Wal *wal, Turns *turns, int page_size);
void checkpointer_free(Checkpointer *checkpointer);

/* Call before each read. It waits only when overlapping reads are keeping Litestream from
 * resetting the WAL. */
void checkpointer_admit_reader(Checkpointer *checkpointer);

/* The caller of each of the following must hold the writers' turn. */

/* Call before each write. If the WAL is full, it waits for a checkpoint. */
void checkpointer_make_room(Checkpointer *checkpointer);

/* Sets the kind of the commits that follow. */
void checkpointer_set_write_kind(Checkpointer *checkpointer, WriteKind kind);

/* Checkpoints now if no reader or Litestream is in the way, and otherwise schedules a
 * checkpoint. */
void checkpointer_try_now(Checkpointer *checkpointer);

/* The same, but it first waits for reads in progress. Returns whether the WAL was emptied. */
bool checkpointer_wait_for_one(Checkpointer *checkpointer);
