#include "database.h"

#include "disk_reserve.h"
#include "fitd/base/locked.h"
#include "fitd/base/log.h"

#include <errno.h>

enum { SHRINK_STEP_PAGES = 256, IDLE_READERS = 4 };

struct Database {
    char *path;
    const DatabaseFormat *format;
    const OpenFiles *files;
    int reserve;
    Turns turns; /* for using the writer; on a replica, for reading */

    /* These are NULL on a replica. */
    sqlite3 *writer;
    Wal *wal;
    Checkpointer *checkpointer;

    pthread_mutex_t readers_lock;
    GQueue idle_readers;
};

static bool configure(sqlite3 *writer, const DatabaseFormat *format, bool blank, Error *err)
{
    if (blank) {
        g_autofree char *layout = g_strdup_printf(
            "PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL", format->page_size);
        TRY(connection_run(writer, layout, err));
    }
    /* With secure_delete, which Debian turns on, deleting needs as much room as it frees. */
    TRY(connection_run(
        writer, format->erases ? "PRAGMA secure_delete = ON" : "PRAGMA secure_delete = OFF", err));
    return connection_run(writer,
                          "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;"
                          "PRAGMA temp_store = MEMORY; PRAGMA synchronous = FULL",
                          err);
}

static bool shrink(Database *database, int64_t min_pages, Error *err);

static bool migrate(Database *database, size_t applied, Error *err)
{
    /* Earlier releases left what they deleted in the free pages. */
    Error kept;
    if (applied > 0 && database->format->erases && !shrink(database, 1, &kept))
        log_event(LOG_WARNING, "%s keeps deleted rows in its unused space: %s", database->path,
                  kept.message);
    g_auto(Transaction) tx = {0};
    TRY(database_write(database, &tx, err));
    TRY(migrations_run(tx.connection, database->format, applied, err));
    return transaction_commit(&tx, err);
}

Database *database_open_replica(const char *folder, const DatabaseFormat *format)
{
    Database *database = g_new(Database, 1);
    *database = (Database){
        .path = g_build_filename(folder, format->file, NULL),
        .format = format,
        .reserve = -1,
    };
    return database;
}

/* Starts from the same state as a replica's, and adds the writer. */
bool database_open(const char *folder, const DatabaseFormat *format, Database **out, Error *err)
{
    g_autoptr(Database) database = database_open_replica(folder, format);
    if (!file_create_private(database->path) && errno != EEXIST)
        return fail(err, ERR_UNAVAILABLE, NULL, "cannot create %s: %s", database->path,
                    g_strerror(errno));
    TRY(connection_open(database->path, SQLITE_OPEN_READWRITE, &database->writer, err));

    /* If the file is refused, closing it must not checkpoint its WAL. */
    size_t applied;
    sqlite3_db_config(database->writer, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    TRY(migrations_applied(database->writer, format, &applied, err));
    sqlite3_db_config(database->writer, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

    TRY(configure(database->writer, format, applied == 0, err));
    TRY(wal_open(database->writer, &database->wal, err));
    database->checkpointer =
        checkpointer_new(database->writer, database->wal, &database->turns, format->page_size);
    if (applied < format->migration_count)
        TRY(migrate(database, applied, err));
    *out = g_steal_pointer(&database);
    return true;
}

void database_require_files(Database *database, const OpenFiles *files)
{
    database->files = files;
}

void database_use_reserve(Database *database, int reserve)
{
    database->reserve = reserve;
}

void database_make_room(Database *database)
{
    disk_reserve_release(database->reserve);
    database_empty_wal(database);
}

const DatabaseFormat *database_format(const Database *database)
{
    return database->format;
}

void database_free(Database *database)
{
    if (!database)
        return;
    g_clear_pointer(&database->checkpointer, checkpointer_free);
    while (database->idle_readers.length > 0)
        sqlite3_close(g_queue_pop_head(&database->idle_readers));
    sqlite3_close(database->writer);
    wal_free(database->wal);
    g_free(database->path);
    g_free(database);
}

static void take_turn(Database *database, Transaction *tx)
{
    turn_take(&database->turns);
    *tx = (Transaction){database, database->writer};
}

/* Each read opens and closes its own connection. One that stayed open would block Litestream,
 * and would cache pages that Litestream rewrites. Overlapping connections would do the same,
 * since they share the process's file lock, so readers take turns. */
static bool begin_replica_read(Database *database, Transaction *tx, Error *err)
{
    size_t applied;
    take_turn(database, tx);
    TRY(connection_open(database->path, SQLITE_OPEN_READONLY, &tx->connection, err));
    TRY(connection_run(tx->connection, "PRAGMA temp_store = MEMORY; BEGIN", err));
    TRY(migrations_applied(tx->connection, database->format, &applied, err));
    return applied >= database->format->min_migrations_to_read ||
           fail(err, ERR_UNAVAILABLE, NULL, "%s is empty, or an older fitd's", database->path);
}

bool database_check_replica(Database *database, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t sound;
    TRY(begin_replica_read(database, &tx, err));
    TRY(connection_integer(tx.connection,
                           "SELECT integrity_check = 'ok' FROM pragma_integrity_check(1)", &sound,
                           err));
    return sound || fail(err, ERR_DAMAGED, NULL, "%s fails its integrity check", database->path);
}

static sqlite3 *take_idle_reader(Database *database)
{
    LOCK_SCOPE(&database->readers_lock);
    return g_queue_pop_head(&database->idle_readers);
}

static bool keep_idle_reader(Database *database, sqlite3 *reader)
{
    LOCK_SCOPE(&database->readers_lock);
    bool has_room = database->idle_readers.length < IDLE_READERS;
    if (has_room)
        g_queue_push_head(&database->idle_readers, reader);
    return has_room;
}

bool database_read(Database *database, Transaction *tx, Error *err)
{
    if (!database->writer)
        return begin_replica_read(database, tx, err) ||
               fail(err, ERR_UNAVAILABLE, NULL,
                    "this replica has no usable copy of %s; check that `litestream restore -f` "
                    "is running (%s)",
                    database->format->file, err->message);

    checkpointer_admit_reader(database->checkpointer);
    g_autoptr(sqlite3) reader = take_idle_reader(database);
    if (!reader) {
        TRY(open_files_check(database->files, err));
        TRY(connection_open(database->path, SQLITE_OPEN_READWRITE, &reader, err));
        TRY(connection_run(reader,
                           "PRAGMA query_only = ON; PRAGMA temp_store = MEMORY;"
                           "PRAGMA cache_size = -512",
                           err));
    }
    *tx = (Transaction){database, g_steal_pointer(&reader)};
    return connection_run(tx->connection, "BEGIN", err);
}

bool database_write(Database *database, Transaction *tx, Error *err)
{
    take_turn(database, tx);
    checkpointer_make_room(database->checkpointer);
    checkpointer_set_write_kind(database->checkpointer, WRITE_DURABLE);
    return connection_run(tx->connection, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE", err);
}

bool database_write_unsynced(Database *database, Transaction *tx, Error *err)
{
    take_turn(database, tx);
    checkpointer_make_room(database->checkpointer);
    checkpointer_set_write_kind(database->checkpointer, WRITE_UNSYNCED);
    return connection_run(tx->connection, "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE", err);
}

void transaction_set_kind(Transaction *tx, WriteKind kind)
{
    checkpointer_set_write_kind(tx->database->checkpointer, kind);
}

bool transaction_commit(Transaction *tx, Error *err)
{
    /* The first check keeps the change from being made in a lost file. The second confirms that
     * the files were still in place when it was made. */
    const OpenFiles *files = tx->database->files;
    bool committed = open_files_check(files, err) &&
                     connection_run(tx->connection, "COMMIT", err) && open_files_check(files, err);
    transaction_clear(tx);
    return committed;
}

void transaction_clear(Transaction *tx)
{
    Database *database = g_steal_pointer(&tx->database);
    sqlite3 *connection = g_steal_pointer(&tx->connection);
    if (!database)
        return;
    /* After some failures, such as a full disk, SQLite has rolled back already. */
    if (connection && !sqlite3_get_autocommit(connection))
        sqlite3_exec(connection, "ROLLBACK", NULL, NULL, NULL);

    if (!database->writer) {
        sqlite3_close(connection);
        turn_end(&database->turns);
    } else if (connection == database->writer) {
        turn_end(&database->turns);
    } else if (!keep_idle_reader(database, connection)) {
        sqlite3_close(connection);
    }
}

bool database_is_open_elsewhere(Database *database)
{
    return wal_is_open_elsewhere(database->wal);
}

static bool shrink(Database *database, int64_t min_pages, Error *err)
{
    g_autofree char *step = g_strdup_printf("PRAGMA incremental_vacuum(%d)", SHRINK_STEP_PAGES);
    g_auto(Transaction) tx = {0};
    int64_t free_pages;
    TRY(database_read(database, &tx, err));
    TRY(connection_integer(tx.connection, "PRAGMA freelist_count", &free_pages, err));
    transaction_clear(&tx);

    if (free_pages < min_pages)
        return true;
    for (; free_pages > 0; free_pages -= SHRINK_STEP_PAGES) {
        TRY(database_write(database, &tx, err));
        TRY(connection_run(tx.connection, step, err));
        TRY(transaction_commit(&tx, err));
    }
    /* SQLite truncates the file only at a checkpoint. */
    take_turn(database, &tx);
    checkpointer_try_now(database->checkpointer);
    return true;
}

void database_shrink(Database *database)
{
    /* A few free pages are soon used again, and are not worth a checkpoint. */
    Error err;
    if (!shrink(database, SHRINK_STEP_PAGES / 8, &err))
        log_event(LOG_WARNING, "%s keeps its unused space: %s", database->path, err.message);
}

bool database_empty_wal(Database *database)
{
    g_auto(Transaction) tx = {0};
    take_turn(database, &tx);
    return checkpointer_wait_for_one(database->checkpointer);
}
