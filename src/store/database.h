/* One SQLite file in WAL mode: a connection that writers take in turn, and one for each reader.
 *
 *     g_auto(Transaction) tx = {0};
 *     TRY(database_write(database, &tx, err));
 *     TRY(sql_run(&tx, SQL("DELETE FROM datasets WHERE name = ?", sql_text(name)), err));
 *     return transaction_commit(&tx, err);
 */
#pragma once

#include "folder.h"
#include "migration.h"

typedef struct Database Database;

/* Makes the file or brings it up to date, in one transaction. Another program's file, or a later
 * release's, is refused untouched. The format must outlive the database. */
bool database_open(const char *folder, const DatabaseFormat *format, Database **out, Error *err);

/* For reading a file that another program writes, and may remove or replace at any time. */
Database *database_open_copy(const char *folder, const DatabaseFormat *format);

/* From now on, a commit fails unless these are in place. They must outlive the database. */
void database_require_files(Database *database, const OpenFiles *files);

/* Reads every page of a copy. Fails with ERR_DAMAGED, or with another kind if it cannot tell. */
bool database_check_copy(Database *database, Error *err);

void database_free(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_free)

/* Whether another process has the file open, as Litestream does for as long as it runs. */
bool database_has_outside_user(Database *database);

/* Returns free pages to the file system, a few at a time so that other writers get their turns. */
void database_shrink(Database *database);

typedef struct {
    Database *database;
    sqlite3 *connection;
} Transaction;

/* Each begins a transaction in one that is {0}. A reader sees the file as it was at one moment. */
bool database_read(Database *database, Transaction *tx, Error *err);
bool database_write(Database *database, Transaction *tx, Error *err);

/* A write whose commit does not wait for the disk. The WAL is one sequence, so it is durable once
 * a later database_write to the same file has committed a change. */
bool database_write_ahead(Database *database, Transaction *tx, Error *err);

/* Says that what was just written will soon be deleted, and is not worth copying out of the WAL. */
void transaction_mark_short_lived(Transaction *tx);

/* Says that what was just written may be lost, so that it calls for no checkpoint. */
void transaction_mark_expendable(Transaction *tx);

/* Each ends the transaction and leaves it {0}. Clearing rolls back. */
bool transaction_commit(Transaction *tx, Error *err);
void transaction_clear(Transaction *tx);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transaction, transaction_clear)
