#include "database.h"

#include "fitd/base/log.h"
#include "fitd/base/pool.h"
#include "sql.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    BUSY_TIMEOUT_MS = 5000, /* only other processes, such as a backup, can make us wait */
    CHECKPOINT_BYTES = 8 << 20,
    LULL_US = 50000,
    WAL_KEPT_BYTES = 32 << 20,
    WAL_BOUND_BYTES = 256 << 20,
    AMPLE_DISK_BYTES = 4 * WAL_BOUND_BYTES,
    SHRINK_STEP_PAGES = 256,
    IDLE_READERS = 4,
};

struct Database {
    char *path;
    const DatabaseFormat *format;
    sqlite3 *writer; /* NULL for a copy */

    pthread_mutex_t lock;
    GQueue idle_readers;

    /* Writers go in order of arrival. Under a plain mutex, a long upload would retake the
     * connection after each of its transactions, and starve the others. */
    pthread_cond_t turn_ended;
    uint64_t next_ticket, turn;

    int page_size;
    Pool *checkpointer;
    /* These belong to whoever has the turn. */
    bool writing_ahead, short_lived; /* the current transaction */
    bool checkpoint_wanted;          /* by the last commit */
    bool checkpoint_queued;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

bool database_failure(sqlite3 *connection, Error *err)
{
    int code = sqlite3_errcode(connection), cause = sqlite3_system_errno(connection);
    const char *message = sqlite3_errmsg(connection);
    bool no_room = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;

    if (code == SQLITE_FULL || (code == SQLITE_IOERR && no_room))
        return fail(err, ERR_DISK_FULL, NULL,
                    "the disk is full; delete data sets or models, or make room on it");
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return fail(err, ERR_DAMAGED, NULL, "%s is damaged (%s); restore it from a backup",
                    sqlite3_db_filename(connection, "main"), message);
    if (code == SQLITE_BUSY)
        return fail(err, ERR_UNAVAILABLE, NULL,
                    "another program has locked the database; try again when it has finished");
    return fail(err, ERR_INTERNAL, NULL, "the database failed: %s", message);
}

static bool run_script(sqlite3 *connection, const char *script, Error *err)
{
    return sqlite3_exec(connection, script, NULL, NULL, NULL) == SQLITE_OK ||
           database_failure(connection, err);
}

static bool connect_to(const char *path, int access, sqlite3 **out, Error *err)
{
    g_autoptr(sqlite3) connection = NULL;
    if (sqlite3_open_v2(path, &connection, access | SQLITE_OPEN_NOMUTEX, NULL))
        return fail(err, ERR_UNAVAILABLE, NULL, "cannot open %s: %s", path,
                    sqlite3_errmsg(connection));
    sqlite3_busy_timeout(connection, BUSY_TIMEOUT_MS);
    *out = g_steal_pointer(&connection);
    return true;
}

/* SQLite would make the file readable by all. Its WAL takes the same mode. */
static bool create_private(const char *path, Error *err)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
    else if (errno != EEXIST)
        return fail(err, ERR_UNAVAILABLE, NULL, "cannot create %s: %s", path, g_strerror(errno));
    return true;
}

static bool read_version(Database *database, sqlite3 *connection, size_t *out, Error *err)
{
    const DatabaseFormat *format = database->format;
    Transaction bare = {database, connection};
    int64_t application_id, version, objects;
    TRY(sql_integer(&bare, SQL("PRAGMA application_id"), &application_id, err));
    TRY(sql_integer(&bare, SQL("PRAGMA user_version"), &version, err));
    TRY(sql_integer(&bare, SQL("SELECT count(*) FROM sqlite_schema"), &objects, err));

    bool blank = application_id == 0 && version == 0 && objects == 0;
    if (!blank && application_id != format->application_id)
        return fail(err, ERR_CONFLICT, NULL, "%s is not fitd's %s; choose another data folder",
                    database->path, format->file);
    if ((size_t)version > format->migration_count)
        return fail(err, ERR_CONFLICT, NULL,
                    "%s was written by a newer fitd (format %" G_GINT64_FORMAT
                    ", where this one reads up to %zu); upgrade fitd",
                    database->path, version, format->migration_count);
    *out = (size_t)version;
    return true;
}

static bool configure(sqlite3 *writer, const DatabaseFormat *format, bool blank, Error *err)
{
    if (blank) {
        g_autofree char *layout = g_strdup_printf(
            "PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL", format->page_size);
        TRY(run_script(writer, layout, err));
    }
    /* With secure_delete, which Debian turns on, deleting needs as much room as it frees. */
    g_autofree char *settings = g_strdup_printf(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
        "PRAGMA journal_size_limit = %d",
        WAL_KEPT_BYTES);
    return run_script(writer, settings, err);
}

static bool migrate(Database *database, const DatabaseFormat *format, size_t version, Error *err)
{
    if (version == format->migration_count)
        return true;
    g_auto(Transaction) tx = {0};
    TRY(database_write(database, &tx, err));
    for (size_t step = version; step < format->migration_count; step++)
        TRY(run_script(tx.connection, format->migrations[step], err));
    g_autofree char *stamp =
        g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %zu",
                        format->application_id, format->migration_count);
    TRY(run_script(tx.connection, stamp, err));
    return transaction_commit(&tx, err);
}

static void take_turn(Database *database, Transaction *tx)
{
    pthread_mutex_lock(&database->lock);
    uint64_t ticket = database->next_ticket++;
    while (database->turn != ticket)
        pthread_cond_wait(&database->turn_ended, &database->lock);
    pthread_mutex_unlock(&database->lock);
    *tx = (Transaction){database, database->writer};
}

static uint64_t turns_taken(Database *database)
{
    pthread_mutex_lock(&database->lock);
    uint64_t turns = database->turn;
    pthread_mutex_unlock(&database->lock);
    return turns;
}

/* Lets a request that makes several writes finish them. */
static void await_lull(Database *database)
{
    uint64_t turns;
    do {
        turns = turns_taken(database);
        g_usleep(LULL_US);
    } while (turns != turns_taken(database));
}

/* It takes a turn, as a writer does, since older releases of SQLite can lose pages when a
 * checkpoint races a write. One that fails, or gives way to a blob that is being written or soon
 * to go, leaves the pages in the WAL for the next. */
static void checkpoint_soon(void *context)
{
    Database *database = context;
    g_auto(Transaction) tx = {0};
    await_lull(database);
    take_turn(database, &tx);
    database->checkpoint_queued = false;
    if (database->checkpoint_wanted)
        sqlite3_wal_checkpoint(tx.connection, NULL);
}

static bool disk_is_ample(const Database *database)
{
    struct statvfs disk;
    return statvfs(database->path, &disk) == 0 && disk.f_bavail * disk.f_frsize >= AMPLE_DISK_BYTES;
}

/* Sets the disk to work, so that the flush to come has little left to wait for. SQLite holds no
 * lock on this file, so closing it releases none. */
static void begin_flushing_wal(sqlite3 *writer)
{
    int wal = open(sqlite3_filename_wal(sqlite3_db_filename(writer, "main")), O_RDONLY | O_CLOEXEC);
    if (wal < 0)
        return;
    sync_file_range(wal, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(wal);
}

/* What is flushed to the WAL is durable, so a writer waits for its copy into the database only
 * when the WAL has no more room to grow. */
static int after_commit(void *context, sqlite3 *writer, const char *schema, int wal_pages)
{
    Database *database = context;
    database->checkpoint_wanted = !database->writing_ahead && !database->short_lived;
    if (wal_pages < CHECKPOINT_BYTES / database->page_size)
        return SQLITE_OK;
    if (wal_pages >= WAL_BOUND_BYTES / database->page_size || !disk_is_ample(database)) {
        sqlite3_wal_checkpoint(writer, schema);
    } else if (database->writing_ahead) {
        begin_flushing_wal(writer);
    } else if (database->checkpoint_wanted && !database->checkpoint_queued) {
        database->checkpoint_queued = true;
        pool_submit(database->checkpointer, checkpoint_soon, database);
    }
    return SQLITE_OK;
}

Database *database_open_copy(const char *folder, const DatabaseFormat *format)
{
    Database *database = g_new0(Database, 1);
    database->path = g_build_filename(folder, format->file, NULL);
    database->format = format;
    pthread_mutex_init(&database->lock, NULL);
    pthread_cond_init(&database->turn_ended, NULL);
    return database;
}

/* A database is a copy that has gained a writer. */
bool database_open(const char *folder, const DatabaseFormat *format, Database **out, Error *err)
{
    g_autoptr(Database) database = database_open_copy(folder, format);
    TRY(create_private(database->path, err));
    TRY(connect_to(database->path, SQLITE_OPEN_READWRITE, &database->writer, err));

    /* Closing a refused file must not fold its WAL into it. */
    size_t version;
    sqlite3_db_config(database->writer, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    TRY(read_version(database, database->writer, &version, err));
    sqlite3_db_config(database->writer, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

    TRY(configure(database->writer, format, version == 0, err));
    TRY(migrate(database, format, version, err));

    database->page_size = format->page_size;
    database->checkpointer = pool_new("checkpoint", 1, 0);
    sqlite3_wal_hook(database->writer, after_commit, database);
    *out = g_steal_pointer(&database);
    return true;
}

void database_free(Database *database)
{
    if (!database)
        return;
    g_clear_pointer(&database->checkpointer, pool_free);
    while (database->idle_readers.length > 0)
        sqlite3_close(g_queue_pop_head(&database->idle_readers));
    sqlite3_close(database->writer);
    pthread_cond_destroy(&database->turn_ended);
    pthread_mutex_destroy(&database->lock);
    g_free(database->path);
    g_free(database);
}

/* A connection that stayed open would hold up Litestream, and miss the pages that it rewrites. So
 * would connections that overlap, since they share the process's lock: readers take turns. */
static bool read_copy(Database *database, Transaction *tx, Error *err)
{
    size_t version;
    take_turn(database, tx);
    TRY(connect_to(database->path, SQLITE_OPEN_READONLY, &tx->connection, err));
    TRY(run_script(tx->connection, "PRAGMA temp_store = MEMORY; BEGIN", err));
    TRY(read_version(database, tx->connection, &version, err));
    return version == database->format->migration_count ||
           fail(err, ERR_UNAVAILABLE, NULL, "%s is empty, or an older fitd's", database->path);
}

bool database_read(Database *database, Transaction *tx, Error *err)
{
    if (!database->writer)
        return read_copy(database, tx, err) ||
               fail(err, ERR_UNAVAILABLE, NULL,
                    "this replica has no usable copy of %s; check that `litestream restore -f` "
                    "is running (%s)",
                    database->format->file, err->message);

    pthread_mutex_lock(&database->lock);
    g_autoptr(sqlite3) reader = g_queue_pop_head(&database->idle_readers);
    pthread_mutex_unlock(&database->lock);
    if (!reader) {
        TRY(connect_to(database->path, SQLITE_OPEN_READWRITE, &reader, err));
        TRY(run_script(reader,
                       "PRAGMA query_only = ON; PRAGMA temp_store = MEMORY;"
                       "PRAGMA cache_size = -512",
                       err));
    }
    *tx = (Transaction){database, g_steal_pointer(&reader)};
    return run_script(tx->connection, "BEGIN", err);
}

bool database_write(Database *database, Transaction *tx, Error *err)
{
    take_turn(database, tx);
    database->writing_ahead = database->short_lived = false;
    return run_script(tx->connection, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE", err);
}

bool database_write_ahead(Database *database, Transaction *tx, Error *err)
{
    take_turn(database, tx);
    database->writing_ahead = true;
    return run_script(tx->connection, "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE", err);
}

void transaction_mark_short_lived(Transaction *tx)
{
    tx->database->short_lived = true;
}

bool transaction_commit(Transaction *tx, Error *err)
{
    bool committed = run_script(tx->connection, "COMMIT", err);
    transaction_clear(tx);
    return committed;
}

void transaction_clear(Transaction *tx)
{
    Database *database = g_steal_pointer(&tx->database);
    sqlite3 *connection = g_steal_pointer(&tx->connection), *surplus = NULL;
    if (!database)
        return;
    /* After some failures, such as a full disk, SQLite has rolled back already. */
    if (connection && !sqlite3_get_autocommit(connection))
        sqlite3_exec(connection, "ROLLBACK", NULL, NULL, NULL);
    if (!database->writer)
        sqlite3_close(connection);

    pthread_mutex_lock(&database->lock);
    if (!database->writer || connection == database->writer) {
        database->turn++;
        pthread_cond_broadcast(&database->turn_ended);
    } else if (database->idle_readers.length < IDLE_READERS) {
        g_queue_push_head(&database->idle_readers, connection);
    } else {
        surplus = connection;
    }
    pthread_mutex_unlock(&database->lock);
    sqlite3_close(surplus);
}

bool database_has_outside_reader(Database *database)
{
    g_auto(Transaction) tx = {0};
    int found = 0;
    take_turn(database, &tx);
    sqlite3_file_control(tx.connection, "main", SQLITE_FCNTL_EXTERNAL_READER, &found);
    return found;
}

static bool shrink(Database *database, Error *err)
{
    g_autofree char *step = g_strdup_printf("PRAGMA incremental_vacuum(%d)", SHRINK_STEP_PAGES);
    g_auto(Transaction) tx = {0};
    int64_t free_pages;
    TRY(database_read(database, &tx, err));
    TRY(sql_integer(&tx, SQL("PRAGMA freelist_count"), &free_pages, err));
    transaction_clear(&tx);

    /* A few free pages are soon used again, and are not worth a checkpoint. */
    if (free_pages < SHRINK_STEP_PAGES / 8)
        return true;
    for (; free_pages > 0; free_pages -= SHRINK_STEP_PAGES) {
        TRY(database_write(database, &tx, err));
        TRY(run_script(tx.connection, step, err));
        TRY(transaction_commit(&tx, err));
    }
    /* The files are cut short only at a checkpoint. If readers are in its way, a later one does. */
    take_turn(database, &tx);
    sqlite3_busy_timeout(tx.connection, 0);
    bool checkpointed = run_script(tx.connection, "PRAGMA wal_checkpoint(TRUNCATE)", err);
    sqlite3_busy_timeout(tx.connection, BUSY_TIMEOUT_MS);
    return checkpointed;
}

void database_shrink(Database *database)
{
    Error err;
    if (!shrink(database, &err))
        log_event(LOG_WARNING, "%s keeps its unused space: %s", database->path, err.message);
}
