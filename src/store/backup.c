#include "fitd/store/backup.h"

#include "formats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { FILES = 2, BUSY_TIMEOUT_MS = 10000 };

/* A job's rows are stored before the job and deleted after it ends. So in this order, every
 * unfinished job has its rows, unless it ends in the instant between the two snapshots. */
static const DatabaseFormat *const formats[FILES] = {&models_format, &datasets_format};

typedef struct {
    sqlite3 *snapshots[FILES];
    char *draft; /* the folder being filled, until it is renamed */
} Backup;

static void backup_clear(Backup *backup)
{
    for (size_t i = 0; i < FILES; i++)
        sqlite3_close(backup->snapshots[i]);
    if (!backup->draft)
        return;
    for (size_t i = 0; i < FILES; i++) {
        g_autofree char *path = g_build_filename(backup->draft, formats[i]->file, NULL);
        unlink(path);
    }
    rmdir(backup->draft);
    g_free(backup->draft);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backup, backup_clear)

static bool cannot_write(const char *path, Error *err)
{
    return fail(err, ERR_UNAVAILABLE, NULL, "cannot write the backup to %s: %s", path,
                g_strerror(errno));
}

static bool check_vacant(const char *destination, Error *err)
{
    g_autoptr(GDir) entries = g_dir_open(destination, 0, NULL);
    bool vacant =
        entries ? !g_dir_read_name(entries) : !g_file_test(destination, G_FILE_TEST_EXISTS);
    return vacant ||
           fail(err, ERR_CONFLICT, NULL,
                "%s exists, and a backup overwrites nothing; name a new folder", destination);
}

/* Until it is closed, the connection sees the file as it is now, and holds up no writer. */
static bool take_snapshot(const char *folder, const char *file, sqlite3 **snapshot, Error *err)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    if (sqlite3_open_v2(path, snapshot, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
        sqlite3_busy_timeout(*snapshot, BUSY_TIMEOUT_MS) == SQLITE_OK &&
        sqlite3_exec(*snapshot, "BEGIN; SELECT count(*) FROM sqlite_schema", NULL, NULL, NULL) ==
            SQLITE_OK)
        return true;
    return fail(err, ERR_UNAVAILABLE, "data-dir",
                "cannot read %s (%s); give the daemon's --data-dir, as a user who may read it",
                path, sqlite3_errmsg(*snapshot));
}

static int copy_pages(sqlite3 *from, sqlite3 *to)
{
    /* A draft that fails is deleted, so it needs no journal. */
    sqlite3_exec(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL", NULL, NULL, NULL);
    sqlite3_backup *copy = sqlite3_backup_init(to, "main", from, "main");
    if (!copy)
        return sqlite3_errcode(to);
    int code = sqlite3_backup_step(copy, -1);
    sqlite3_backup_finish(copy);
    return code;
}

static bool copy_file(sqlite3 *snapshot, const char *draft, const char *file, Error *err)
{
    g_autofree char *path = g_build_filename(draft, file, NULL);
    int created = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (created < 0)
        return cannot_write(path, err);
    close(created);

    sqlite3 *copy;
    int code = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE, NULL);
    if (code == SQLITE_OK)
        code = copy_pages(snapshot, copy);
    sqlite3_close(copy);
    return code == SQLITE_DONE ||
           fail(err, ERR_UNAVAILABLE, NULL, "cannot copy %s (%s); check that its disk has room",
                path, sqlite3_errstr(code));
}

static bool flush_folder(const char *path, Error *err)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return cannot_write(path, err);
    bool flushed = fsync(folder) == 0 || cannot_write(path, err);
    close(folder);
    return flushed;
}

bool store_backup(const char *folder, const char *destination, Error *err)
{
    g_auto(Backup) backup = {0};
    TRY(check_vacant(destination, err));
    for (size_t i = 0; i < FILES; i++)
        TRY(take_snapshot(folder, formats[i]->file, &backup.snapshots[i], err));

    g_autofree char *parent = g_path_get_dirname(destination);
    g_autofree char *draft = g_strconcat(destination, ".partial-XXXXXX", NULL);
    if (g_mkdir_with_parents(parent, 0700) != 0 || !g_mkdtemp_full(draft, 0700))
        return cannot_write(destination, err);
    backup.draft = g_steal_pointer(&draft);
    for (size_t i = 0; i < FILES; i++) {
        TRY(copy_file(backup.snapshots[i], backup.draft, formats[i]->file, err));
        g_clear_pointer(&backup.snapshots[i], sqlite3_close); /* lets the daemon trim its WAL */
    }

    /* A rename replaces no folder that has anything in it. */
    TRY(flush_folder(backup.draft, err));
    if (rename(backup.draft, destination) != 0)
        return cannot_write(destination, err);
    g_clear_pointer(&backup.draft, g_free);
    return flush_folder(parent, err);
}
