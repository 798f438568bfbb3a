#include "snapshot.h"

#include <fcntl.h>
#include <unistd.h>

enum { READ_VERSION_OFFSET = 19, READ_VERSION_WAL = 2 };

/* Whether the file is in WAL mode but has no WAL, which means that no process has it open. Such
 * a file is read without locks. To lock it SQLite would create a WAL, which a reader cannot
 * delete afterwards, and cannot create at all on a read-only disk. */
static bool is_closed_wal_database(const char *path)
{
    g_autofree char *wal = g_strconcat(path, "-wal", NULL);
    int file = g_file_test(wal, G_FILE_TEST_EXISTS) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char version = 0;
    bool has_header = pread(file, &version, 1, READ_VERSION_OFFSET) == 1;
    close(file);
    return has_header && version == READ_VERSION_WAL;
}

bool snapshot_open(const char *folder, const DatabaseFormat *format, Snapshot *snapshot, Error *err)
{
    g_autofree char *path = g_build_filename(folder, format->file, NULL);
    if (stat(path, &snapshot->status) == 0 && snapshot->status.st_size == 0)
        return fail(err, ERR_DAMAGED, NULL, "%s is empty", path); /* SQLite would delete its WAL */

    snapshot->is_immutable = is_closed_wal_database(path);
    g_autofree char *escaped = g_uri_escape_string(path, NULL, false);
    g_autofree char *uri = g_strconcat("file:", escaped, "?immutable=1", NULL);
    int access = SQLITE_OPEN_READONLY | (snapshot->is_immutable ? SQLITE_OPEN_URI : 0);
    TRY(connection_open(snapshot->is_immutable ? uri : path, access, &snapshot->connection, err));
    return connection_run(snapshot->connection,
                          "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;"
                          "BEGIN; SELECT count(*) FROM sqlite_schema",
                          err);
}

bool snapshot_check_unchanged(const Snapshot *snapshot, Error *err)
{
    const char *path = sqlite3_db_filename(snapshot->connection, "main");
    struct timespec then = snapshot->status.st_mtim;
    struct stat now;
    return !snapshot->is_immutable ||
           (stat(path, &now) == 0 && now.st_mtim.tv_sec == then.tv_sec &&
            now.st_mtim.tv_nsec == then.tv_nsec) ||
           fail(err, ERR_UNAVAILABLE, NULL,
                "a daemon began to use %s while it was being read; run the command again", path);
}

void snapshot_clear(Snapshot *snapshot)
{
    sqlite3_close(snapshot->connection);
    *snapshot = (Snapshot){0};
}
