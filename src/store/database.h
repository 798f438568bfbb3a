/* One SQLite file in WAL mode: a connection that writers take in turn, and one for each reader.
 *
 *     g_auto(Transaction) tx = {0};
 *     TRY(database_write(database, &tx, err));
 *     TRY(sql_run(&tx, SQL("DELETE FROM datasets WHERE name = ?", sql_text(name)), err));
 *     return transaction_commit(&tx, err);
 */
#pragma once

#include "checkpointer.h"
#include "folder.h"
#include "migration.h"

typedef struct Database Database;

/* Makes the file or brings it up to date, in one transaction. Another program's file, or a later
 * release's, is refused untouched. The format must outlive the database. */
bool database_open(const char *folder, const DatabaseFormat *format, Database **out, Error *err);

/* Opens a replica's copy of the file, for reading only. Another program writes the copy, and may
 * remove or replace it at any time. */
Database *database_open_replica(const char *folder, const DatabaseFormat *format);

/* From now on, a commit fails if any of these files has been deleted, replaced or moved. `files`
 * must outlive the database. */
void database_require_files(Database *database, const OpenFiles *files);

/* Gives the database the disk reserve (disk_reserve.h), for database_make_room. */
void database_use_reserve(Database *database, int reserve);

/* Finds room for a deletion that the full disk has refused. */
void database_make_room(Database *database);

/* Runs SQLite's integrity check on a replica's copy. Fails with ERR_DAMAGED, or with another
 * kind if it could not check. */
bool database_check_replica(Database *database, Error *err);

const DatabaseFormat *database_format(const Database *database);

void database_free(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_free)

/* Whether another process has the file open, as Litestream does for as long as it runs. */
bool database_is_open_elsewhere(Database *database);

/* Returns free pages to the file system, a few at a time so that other writers get their turns. */
void database_shrink(Database *database);

/* Checkpoints, so that the WAL keeps no earlier copy of any page. Returns false if a long read or a
 * full disk is in the way; a later checkpoint then does it. */
bool database_empty_wal(Database *database);

typedef struct {
    Database *database;
    sqlite3 *connection;
} Transaction;

/* Each begins a transaction in `tx`, which must be {0}. A reader sees a snapshot of the file. */
bool database_read(Database *database, Transaction *tx, Error *err);
bool database_write(Database *database, Transaction *tx, Error *err);

/* Begins a write whose commit does not sync the WAL. The WAL is sequential, so the write becomes
 * durable when a later database_write to the same file commits a change. */
bool database_write_unsynced(Database *database, Transaction *tx, Error *err);

/* Says how soon what was just written needs a checkpoint, if that is later than usual. */
void transaction_set_kind(Transaction *tx, WriteKind kind);

/* Each ends the transaction and leaves it {0}. Clearing rolls back. A commit that reports a
 * failure may still have taken effect, in a file that was moved at that moment. */
bool transaction_commit(Transaction *tx, Error *err);
void transaction_clear(Transaction *tx);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transaction, transaction_clear)
