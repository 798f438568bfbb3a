#include "checkpointer.h"

#include "fitd/base/locked.h"
#include "fitd/base/pool.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    LARGE_WAL_BYTES = 8 << 20,
    MAX_WAL_BYTES = 256 << 20,
    AMPLE_DISK_BYTES = 4 * MAX_WAL_BYTES,
};

/* In microseconds. */
enum {
    POLL = 5000,
    LULL = 50000,
    IDLE = G_USEC_PER_SEC,
    MAX_IDLE_WAIT = G_USEC_PER_SEC / 2, /* for Litestream; a write that arrives waits too */
    MAX_FULL_WAIT = 10 * G_USEC_PER_SEC,
};

#define NEVER INT64_MAX

struct Checkpointer {
    sqlite3 *writer;
    Wal *wal;
    Turns *turns;
    int page_size;
    Pool *thread;
    pthread_mutex_t admission; /* held to keep new readers out */

    /* These belong to whoever has the turn. */
    WriteKind expected;
    int64_t wal_bytes;
    int64_t excused_bytes; /* the WAL's size when a writer last waited in vain */

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    int64_t due, not_before;
    bool stopping;
};

static const char *database_path(const Checkpointer *checkpointer)
{
    return sqlite3_db_filename(checkpointer->writer, "main");
}

static bool litestream_is_running(const Checkpointer *checkpointer)
{
    return wal_has_outside_user(checkpointer->wal) &&
           sqlite3_table_column_metadata(checkpointer->writer, "main", "_litestream_seq", NULL,
                                         NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

/* Litestream tries a checkpoint when the file is older than its checkpoint-interval, which
 * conf/litestream.yml makes twenty years. So it tries only while we date the file to 1970. */
static void ask_litestream(const Checkpointer *checkpointer, bool asking)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_nsec = asking ? 0 : UTIME_NOW}};
    utimensat(AT_FDCWD, database_path(checkpointer), times, 0);
}

/* Changes when another connection commits. */
static bool read_data_version(const Checkpointer *checkpointer, int64_t *out)
{
    Error ignored;
    return connection_integer(checkpointer->writer, "PRAGMA data_version", out, &ignored);
}

/* Litestream ends each try with a commit, whether or not the pin was in its way. */
static bool await_litestream_try(const Checkpointer *checkpointer, int64_t deadline)
{
    int64_t before, now;
    TRY(read_data_version(checkpointer, &before));
    ask_litestream(checkpointer, true);
    do {
        TRY(g_get_monotonic_time() < deadline && wal_has_outside_user(checkpointer->wal));
        g_usleep(POLL);
        TRY(read_data_version(checkpointer, &now));
    } while (now == before);
    return true;
}

static bool checkpoint_through_litestream(Checkpointer *checkpointer, int64_t deadline)
{
    Wal *wal = checkpointer->wal;
    uint64_t salt = wal_salt(wal);
    if (await_litestream_try(checkpointer, deadline)) {
        wal_unpin(wal);
        if (await_litestream_try(checkpointer, deadline) && wal_salt(wal) == salt) {
            /* Its reset needs a moment with no reader. */
            LOCK_SCOPE(&checkpointer->admission);
            while (wal_salt(wal) == salt && await_litestream_try(checkpointer, deadline))
                continue;
        }
        wal_pin(wal);
    }
    ask_litestream(checkpointer, false);
    return wal_salt(wal) != salt;
}

/* SQLite's own waiting is for one read lock, which overlapping readers may never leave free. */
static int try_truncating(Checkpointer *checkpointer)
{
    sqlite3 *writer = checkpointer->writer;
    sqlite3_busy_timeout(writer, 0);
    wal_unpin(checkpointer->wal);
    int code = sqlite3_wal_checkpoint_v2(writer, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    wal_pin(checkpointer->wal);
    sqlite3_busy_timeout(writer, BUSY_TIMEOUT_MS);
    return code;
}

/* With writers held back, readers that start later do not keep the WAL in use, so none has to wait.
 * Another process's read, such as a backup, may be long, and is not waited for. */
static bool empty_wal(Checkpointer *checkpointer, int64_t reader_wait, int64_t litestream_wait)
{
    int64_t start = g_get_monotonic_time();
    while (!litestream_is_running(checkpointer)) {
        int code = try_truncating(checkpointer);
        if (code != SQLITE_BUSY)
            return code == SQLITE_OK;
        TRY(g_get_monotonic_time() < start + reader_wait &&
            !wal_has_outside_reader(checkpointer->wal));
        g_usleep(POLL);
    }
    return litestream_wait > 0 &&
           checkpoint_through_litestream(checkpointer, start + litestream_wait);
}

/* One that fails leaves the pages in the WAL for the next. That comes late enough for failures to
 * take little of the writers' time. */
static bool checkpoint(Checkpointer *checkpointer, int64_t reader_wait, int64_t litestream_wait)
{
    int64_t start = g_get_monotonic_time();
    bool emptied = empty_wal(checkpointer, reader_wait, litestream_wait);
    int64_t end = g_get_monotonic_time();
    if (emptied)
        checkpointer->wal_bytes = checkpointer->excused_bytes = 0;

    LOCK_SCOPE(&checkpointer->lock);
    checkpointer->due = emptied ? NEVER : end + IDLE;
    checkpointer->not_before = emptied ? 0 : end + 10 * MIN(end - start, MAX_IDLE_WAIT);
    pthread_cond_signal(&checkpointer->changed);
    return emptied;
}

static bool is_due(Checkpointer *checkpointer)
{
    LOCK_SCOPE(&checkpointer->lock);
    return checkpointer->due <= g_get_monotonic_time();
}

/* False if it is time to stop. */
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

static void run(void *context)
{
    Checkpointer *checkpointer = context;
    while (await_due(checkpointer)) {
        turn_take(checkpointer->turns);
        if (is_due(checkpointer)) /* a write that was ahead of us may have put it off */
            checkpoint(checkpointer, 0, MAX_IDLE_WAIT);
        turn_end(checkpointer->turns);
    }
}

/* Always SQLITE_OK, or a commit that has happened would report a failure. */
static int after_commit(void *context, sqlite3 *writer G_GNUC_UNUSED,
                        const char *schema G_GNUC_UNUSED, int wal_pages)
{
    Checkpointer *checkpointer = context;
    WriteKind kind = checkpointer->expected;
    checkpointer->wal_bytes = (int64_t)wal_pages * checkpointer->page_size;
    bool large = checkpointer->wal_bytes >= LARGE_WAL_BYTES;
    if (large && kind == WRITE_AHEAD)
        wal_begin_flushing(checkpointer->wal);
    if (!large && kind == WRITE_EXPENDABLE)
        return SQLITE_OK;

    bool soon = large && (kind == WRITE_LASTING || kind == WRITE_EXPENDABLE);
    LOCK_SCOPE(&checkpointer->lock);
    checkpointer->due = g_get_monotonic_time() + (soon ? LULL : IDLE);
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
        .admission = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .due = NEVER,
    };
    wal_pin(wal);
    sqlite3_wal_hook(writer, after_commit, checkpointer);

    /* A crash may have left a request standing, and frames that Litestream read but the disk lost.
     */
    ask_litestream(checkpointer, false);
    if (wal_salt(wal) != 0)
        checkpointer_hurry(checkpointer);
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
    wal_unpin(checkpointer->wal);
    pthread_cond_destroy(&checkpointer->changed);
    pthread_mutex_destroy(&checkpointer->lock);
    pthread_mutex_destroy(&checkpointer->admission);
    g_free(checkpointer);
}

void checkpointer_admit_reader(Checkpointer *checkpointer)
{
    LOCK_SCOPE(&checkpointer->admission);
}

static bool disk_is_ample(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_bavail * disk.f_frsize >= AMPLE_DISK_BYTES;
}

void checkpointer_make_room(Checkpointer *checkpointer)
{
    int64_t bytes = checkpointer->wal_bytes - checkpointer->excused_bytes;
    bool full = bytes >= MAX_WAL_BYTES ||
                (bytes >= LARGE_WAL_BYTES && !disk_is_ample(database_path(checkpointer)));
    if (full && !checkpoint(checkpointer, MAX_FULL_WAIT, MAX_FULL_WAIT))
        checkpointer->excused_bytes = checkpointer->wal_bytes;
}

void checkpointer_expect(Checkpointer *checkpointer, WriteKind kind)
{
    checkpointer->expected = kind;
}

void checkpointer_hurry(Checkpointer *checkpointer)
{
    checkpoint(checkpointer, 0, 0);
}
