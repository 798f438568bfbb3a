#include "wal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Offsets in the -shm file. A reader locks one of five bytes, and a reset needs the last four. */
enum { FIRST_READ_LOCK = 123, LAST_READ_LOCK = 127, CONNECTED_LOCK = 128 };

enum { SALT_OFFSET = 16 }; /* in the WAL */

struct Wal {
    int log, index;
};

bool wal_open(sqlite3 *connection, Wal **out, Error *err)
{
    /* The first read makes both files. */
    TRY(connection_run(connection, "PRAGMA schema_version", err));
    const char *path = sqlite3_db_filename(connection, "main");
    g_autofree char *index_path = g_strconcat(path, "-shm", NULL);
    int log = open(sqlite3_filename_wal(path), O_RDONLY | O_CLOEXEC);
    int index = log < 0 ? -1 : open(index_path, O_RDONLY | O_CLOEXEC);
    if (index < 0) {
        int cause = errno;
        if (log >= 0)
            close(log);
        return fail(err, ERR_UNAVAILABLE, NULL, "cannot open the WAL of %s: %s", path,
                    g_strerror(cause));
    }
    *out = g_memdup2(&(Wal){log, index}, sizeof(Wal));
    return true;
}

void wal_free(Wal *wal)
{
    if (!wal)
        return;
    close(wal->log);
    close(wal->index);
    g_free(wal);
}

/* The pin is a shared lock on one reader's byte. It is an open file description lock, so it also
 * binds this process's own connections. Others lock the byte exclusively only for a moment, so
 * the wait is short. */
void wal_set_pinned(Wal *wal, bool pinned)
{
    struct flock lock = {
        .l_type = pinned ? F_RDLCK : F_UNLCK, .l_start = LAST_READ_LOCK, .l_len = 1};
    while (fcntl(wal->index, F_OFD_SETLKW, &lock) != 0 && errno == EINTR)
        continue;
}

static bool is_locked_elsewhere(const Wal *wal, off_t start, off_t length)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    return fcntl(wal->index, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool wal_is_open_elsewhere(const Wal *wal)
{
    return is_locked_elsewhere(wal, CONNECTED_LOCK, 1);
}

/* The last byte is left out, since our own pin would look like a reader. */
bool wal_is_read_elsewhere(const Wal *wal)
{
    return is_locked_elsewhere(wal, FIRST_READ_LOCK, LAST_READ_LOCK - FIRST_READ_LOCK);
}

bool wal_is_empty(const Wal *wal)
{
    return lseek(wal->log, 0, SEEK_END) == 0;
}

uint64_t wal_salt(const Wal *wal)
{
    uint64_t salt;
    return pread(wal->log, &salt, sizeof salt, SALT_OFFSET) == sizeof salt ? salt : 0;
}

void wal_start_writeback(const Wal *wal)
{
    sync_file_range(wal->log, 0, 0, SYNC_FILE_RANGE_WRITE);
}
