#include "checkpointer.h"

#include "fitd/base/locked.h"
#include "fitd/base/pool.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    LARGE_WAL_BYTES = 8 << 20,
    MAX_WAL_BYTES = 256 << 20,
    AMPLE_DISK_BYTES = 4 * MAX_WAL_BYTES, /* with less free, a large WAL counts as full */

};

/* In microseconds. */
enum {
    POLL_INTERVAL = 5000,
    LARGE_WAL_DELAY = 50000,
    IDLE_DELAY = G_USEC_PER_SEC,
    MAX_COMMIT_AGE = 2 * G_USEC_PER_SEC,
    MAX_BACKGROUND_WAIT = G_USEC_PER_SEC / 2, /* for Litestream; a write that arrives waits too */
    MAX_FULL_WAL_WAIT = 10 * G_USEC_PER_SEC,  /* for a writer that finds the WAL full */
};

/* A background checkpoint waits for readers for this fraction of the oldest commit's age. So
 * writers are at first held up only briefly, and yet long reads cannot put it off for ever. */
enum { READER_WAIT_DIVISOR = 40 };

#define NEVER INT64_MAX

struct Checkpointer {
    sqlite3 *writer;
    Wal *wal;
    Turns *turns;
    int page_size;
    Pool *thread;
    pthread_mutex_t reader_gate; /* held to keep new readers out */

    /* Only the holder of the writers' turn uses these. */
    WriteKind write_kind;
    int64_t wal_bytes;
    int64_t oldest_commit;    /* when the first commit that must last entered the WAL, or NEVER */
    int64_t bytes_at_failure; /* the WAL's size when a writer's checkpoint last failed */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    int64_t due;        /* when to checkpoint next, or NEVER */
    int64_t not_before; /* the end of the pause after a failed checkpoint */

    bool stopping;
};

static const char *database_path(const Checkpointer *checkpointer)
{
    return sqlite3_db_filename(checkpointer->writer, "main");
}

static bool litestream_is_running(const Checkpointer *checkpointer)
{
    return wal_is_open_elsewhere(checkpointer->wal) &&
           sqlite3_table_column_metadata(checkpointer->writer, "main", "_litestream_seq", NULL,
                                         NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

/* Litestream attempts a checkpoint when the database file's modification time is older than its
 * checkpoint-interval, which conf/litestream.yml sets to twenty years. So we ask for one by
 * dating the file to 1970, and withdraw the request by dating it to now. */
static void set_litestream_request(const Checkpointer *checkpointer, bool requested)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {.tv_nsec = requested ? 0 : UTIME_NOW}};
    utimensat(AT_FDCWD, database_path(checkpointer), times, 0);
}

/* The data version changes whenever another connection commits. */
static bool read_data_version(const Checkpointer *checkpointer, int64_t *out)
{
    Error ignored;
    return connection_integer(checkpointer->writer, "PRAGMA data_version", out, &ignored);
}

/* Asks for a checkpoint and waits for Litestream's attempt. Each attempt ends with a commit,
 * whether or not the pin kept it from resetting the WAL. Returns false at the deadline, or if
 * Litestream has gone. */
static bool await_litestream_attempt(const Checkpointer *checkpointer, int64_t deadline)
{
    int64_t before, now;
    if (!read_data_version(checkpointer, &before))
        return false;
    set_litestream_request(checkpointer, true);
    do {
        if (g_get_monotonic_time() >= deadline || !wal_is_open_elsewhere(checkpointer->wal))
            return false;
        g_usleep(POLL_INTERVAL);
        if (!read_data_version(checkpointer, &now))
            return false;
    } while (now == before);
    return true;
}

/* The first attempt runs with the WAL pinned, and only shows that Litestream has written since
 * our last commit (point 2 in checkpointer.h). Returns whether the WAL was reset. */
static bool checkpoint_through_litestream(Checkpointer *checkpointer, int64_t deadline)
{
    Wal *wal = checkpointer->wal;
    uint64_t salt = wal_salt(wal);
    if (await_litestream_attempt(checkpointer, deadline)) {
        wal_set_pinned(wal, false);
        if (await_litestream_attempt(checkpointer, deadline) && wal_salt(wal) == salt) {
            /* A reset needs a moment with no reader, so hold new readers back. */
            LOCK_SCOPE(&checkpointer->reader_gate);
            while (wal_salt(wal) == salt && await_litestream_attempt(checkpointer, deadline))
                continue;
        }
        wal_set_pinned(wal, true);
    }
    set_litestream_request(checkpointer, false);
    return wal_salt(wal) != salt;
}

/* Does not use SQLite's busy handler, which waits for one particular read lock that overlapping
 * readers may never leave free. */
static int try_truncating(Checkpointer *checkpointer)
{
    sqlite3 *writer = checkpointer->writer;
    sqlite3_busy_timeout(writer, 0);
    wal_set_pinned(checkpointer->wal, false);
    int code = sqlite3_wal_checkpoint_v2(writer, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    wal_set_pinned(checkpointer->wal, true);
    sqlite3_busy_timeout(writer, BUSY_TIMEOUT_MS);
    return code;
}

/* Returns whether the WAL was emptied. While writers are held back, new readers do not need the
 * WAL, so we wait only for reads that began earlier. Another process's read, such as a backup,
 * may be long, and is not waited for. */
static bool empty_wal(Checkpointer *checkpointer, int64_t reader_wait, int64_t litestream_wait)
{
    int64_t start = g_get_monotonic_time();
    while (!litestream_is_running(checkpointer)) {
        int code = try_truncating(checkpointer);
        if (code != SQLITE_BUSY)
            return code == SQLITE_OK;
        if (g_get_monotonic_time() >= start + reader_wait ||
            wal_is_read_elsewhere(checkpointer->wal))
            return false;
        g_usleep(POLL_INTERVAL);
    }
    return litestream_wait > 0 &&
           checkpoint_through_litestream(checkpointer, start + litestream_wait);
}

/* A failed checkpoint leaves the pages in the WAL. The next is put off for ten times as long as
 * this one took, so that failures take little of the writers' time. */
static bool checkpoint(Checkpointer *checkpointer, int64_t reader_wait, int64_t litestream_wait)
{
    int64_t start = g_get_monotonic_time();
    bool emptied = empty_wal(checkpointer, reader_wait, litestream_wait);
    int64_t end = g_get_monotonic_time();
    if (emptied) {
        checkpointer->wal_bytes = checkpointer->bytes_at_failure = 0;
        checkpointer->oldest_commit = NEVER;
    }

    LOCK_SCOPE(&checkpointer->lock);
    checkpointer->due = emptied ? NEVER : end + IDLE_DELAY;
    checkpointer->not_before = emptied ? 0 : end + 10 * MIN(end - start, MAX_BACKGROUND_WAIT);
    pthread_cond_signal(&checkpointer->changed);
    return emptied;
}

static bool is_due(Checkpointer *checkpointer)
{
    LOCK_SCOPE(&checkpointer->lock);
    return checkpointer->due <= g_get_monotonic_time();
}

/* Sleeps until a checkpoint is due. Returns false if the thread must stop. */
static bool await_due(Checkpointer *checkpointer)
{
    LOCK_SCOPE(&checkpointer->lock);
    while (!checkpointer->stopping) {
        int64_t due = MAX(checkpointer->due, checkpointer->not_before);
        if (due <= g_get_monotonic_time())
            return true;
        const struct timespec deadline = {due / G_USEC_PER_SEC, due % G_USEC_PER_SEC * 1000};
        pthread_cond_clockwait(&checkpointer->changed, &checkpointer->lock, CLOCK_MONOTONIC,
                               &deadline);
    }
    return false;
}

static int64_t reader_wait_now(const Checkpointer *checkpointer)
{
    int64_t age = g_get_monotonic_time() - checkpointer->oldest_commit;
    return age < MAX_COMMIT_AGE ? 0 : MIN(age / READER_WAIT_DIVISOR, MAX_FULL_WAL_WAIT);
}

static void run(void *context)
{
    Checkpointer *checkpointer = context;
    while (await_due(checkpointer)) {
        turn_take(checkpointer->turns);
        if (is_due(checkpointer)) /* a write that was ahead of us may have put it off */
            checkpoint(checkpointer, reader_wait_now(checkpointer), MAX_BACKGROUND_WAIT);
        turn_end(checkpointer->turns);
    }
}

/* The WAL hook, which schedules the next checkpoint. It always returns SQLITE_OK, or else a
 * successful commit would report a failure. */
static int after_commit(void *context, sqlite3 *writer G_GNUC_UNUSED,
                        const char *schema G_GNUC_UNUSED, int wal_pages)
{
    Checkpointer *checkpointer = context;
    WriteKind kind = checkpointer->write_kind;
    checkpointer->wal_bytes = (int64_t)wal_pages * checkpointer->page_size;
    bool large = checkpointer->wal_bytes >= LARGE_WAL_BYTES;
    if (large && kind == WRITE_UNSYNCED)
        wal_start_writeback(checkpointer->wal);
    if (!large && kind == WRITE_EXPENDABLE)
        return SQLITE_OK;

    bool soon = large && (kind == WRITE_DURABLE || kind == WRITE_EXPENDABLE);
    int64_t now = g_get_monotonic_time(), due = now + (soon ? LARGE_WAL_DELAY : IDLE_DELAY);
    if (kind == WRITE_DURABLE || kind == WRITE_SHORT_LIVED)
        checkpointer->oldest_commit = MIN(checkpointer->oldest_commit, now);
    if (checkpointer->oldest_commit < due - MAX_COMMIT_AGE)
        due = checkpointer->oldest_commit + MAX_COMMIT_AGE;
    LOCK_SCOPE(&checkpointer->lock);
    checkpointer->due = due;
    pthread_cond_signal(&checkpointer->changed);
    return SQLITE_OK;
}

Checkpointer *checkpointer_new(sqlite3 *writer, Wal *wal, Turns *turns, int page_size)
{
    Checkpointer *checkpointer = g_new(Checkpointer, 1);
    *checkpointer = (Checkpointer){
        .writer = writer,
        .wal = wal,
        .turns = turns,
        .page_size = page_size,
        .thread = pool_new("checkpoint", 1, 0),
        .oldest_commit = wal_is_empty(wal) ? NEVER : g_get_monotonic_time(),
        .due = NEVER,
    };
    wal_set_pinned(wal, true);
    sqlite3_wal_hook(writer, after_commit, checkpointer);

    /* A crash may have left our request to Litestream in force. It may also have left a WAL that
     * lacks frames which Litestream read, or one of zeros, which open_files_check would take for
     * a replaced file. Truncating the WAL deals with both. */
    set_litestream_request(checkpointer, false);
    if (!wal_is_empty(wal))
        checkpointer_try_now(checkpointer);
    pool_submit(checkpointer->thread, run, checkpointer);
    return checkpointer;
}

void checkpointer_free(Checkpointer *checkpointer)
{
    pthread_mutex_lock(&checkpointer->lock);
    checkpointer->stopping = true;
    pthread_cond_signal(&checkpointer->changed);
    pthread_mutex_unlock(&checkpointer->lock);
    pool_free(checkpointer->thread);

    sqlite3_wal_hook(checkpointer->writer, NULL, NULL);
    wal_set_pinned(checkpointer->wal, false);
    g_free(checkpointer);
}

void checkpointer_admit_reader(Checkpointer *checkpointer)
{
    LOCK_SCOPE(&checkpointer->reader_gate);
}

static bool disk_is_ample(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_bavail * disk.f_frsize >= AMPLE_DISK_BYTES;
}

void checkpointer_make_room(Checkpointer *checkpointer)
{
    int64_t bytes = checkpointer->wal_bytes - checkpointer->bytes_at_failure;
    bool full = bytes >= MAX_WAL_BYTES ||
                (bytes >= LARGE_WAL_BYTES && !disk_is_ample(database_path(checkpointer)));
    if (full && !checkpoint(checkpointer, MAX_FULL_WAL_WAIT, MAX_FULL_WAL_WAIT))
        checkpointer->bytes_at_failure = checkpointer->wal_bytes;
}

void checkpointer_set_write_kind(Checkpointer *checkpointer, WriteKind kind)
{
    checkpointer->write_kind = kind;
}

void checkpointer_try_now(Checkpointer *checkpointer)
{
    checkpoint(checkpointer, 0, 0);
}

bool checkpointer_wait_for_one(Checkpointer *checkpointer)
{
    return checkpoint(checkpointer, MAX_FULL_WAL_WAIT, MAX_FULL_WAL_WAIT);
}
