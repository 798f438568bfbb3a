#include "fitd/store/backup.h"

#include "formats.h"
#include "snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { MAX_TRIES = 100, COPY_STEP = 1 << 30 };

enum { MODELS, DATASETS, FILES };
static const DatabaseFormat *const formats[FILES] = {&models_format, &datasets_format};

typedef struct {
    Snapshot snapshots[FILES]; /* {0} for a file too damaged to open */
    char *temp_dir;            /* the folder being filled, until it is renamed */
} Backup;

static void backup_clear(Backup *backup)
{
    for (size_t i = 0; i < FILES; i++)
        snapshot_clear(&backup->snapshots[i]);
    if (!backup->temp_dir)
        return;
    g_autoptr(GDir) entries = g_dir_open(backup->temp_dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(backup->temp_dir, name, NULL);
        unlink(path);
    }
    rmdir(backup->temp_dir);
    g_free(backup->temp_dir);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backup, backup_clear)

static bool cannot_write(const char *path, Error *err)
{
    return fail(err, ERR_UNAVAILABLE, NULL, "cannot write the backup to %s: %s", path,
                g_strerror(errno));
}

static bool check_destination_free(const char *destination, Error *err)
{
    return folder_is_empty(destination) || !g_file_test(destination, G_FILE_TEST_EXISTS) ||
           fail(err, ERR_CONFLICT, NULL,
                "%s exists, and a backup overwrites nothing; name a new folder", destination);
}

static bool take_snapshot(const char *folder, const DatabaseFormat *format, Snapshot *snapshot,
                          Error *err)
{
    if (snapshot_open(folder, format, snapshot, err))
        return true;
    snapshot_clear(snapshot);
    if (err->kind == ERR_DAMAGED)
        return true;
    error_reword(err, "%s; give the daemon's --data-dir, as a user who may read it", err->message);
    return false;
}

static bool a_job_lacks_its_rows(const Backup *backup)
{
    Transaction models = {.connection = backup->snapshots[MODELS].connection};
    Transaction datasets = {.connection = backup->snapshots[DATASETS].connection};
    g_autoptr(sqlite3_stmt) jobs = NULL;
    Error ignored; /* files that cannot be queried are copied as they are */
    if (!models.connection || !datasets.connection ||
        !sql_prepare(&models,
                     SQL("SELECT generation FROM jobs WHERE finished IS NULL AND generation != 0"),
                     &jobs, &ignored))
        return false;
    while (sqlite3_step(jobs) == SQLITE_ROW) {
        SqlValue generation = sql_int(sqlite3_column_int64(jobs, 0));
        int64_t present;
        if (sql_integer(&datasets, SQL("SELECT 1 FROM generations WHERE id = ?", generation),
                        &present, &ignored) &&
            !present)
            return true;
    }
    return false;
}

/* The two files cannot be read at the same instant. A job's rows are stored before the job and
 * deleted after it ends, so we take the snapshot of the jobs first. Every unfinished job then
 * has its rows, unless it ended between the two snapshots, in which case we take both again. The
 * attempts are bounded, since a folder put together from different backups may lack some rows
 * for good. */
static bool take_snapshots(Backup *backup, const char *folder, Error *err)
{
    int tries = 0;
    do {
        for (size_t i = 0; i < FILES; i++) {
            snapshot_clear(&backup->snapshots[i]);
            TRY(take_snapshot(folder, formats[i], &backup->snapshots[i], err));
        }
    } while (++tries < MAX_TRIES && a_job_lacks_its_rows(backup));
    return true;
}

static int copy_pages(sqlite3 *from, sqlite3 *to)
{
    /* A copy that fails is deleted, so it needs no journal. */
    sqlite3_exec(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL", NULL, NULL, NULL);
    sqlite3_backup *copy = sqlite3_backup_init(to, "main", from, "main");
    if (!copy)
        return sqlite3_errcode(to);
    int code = sqlite3_backup_step(copy, -1);
    sqlite3_backup_finish(copy);
    return code;
}

static bool copy_snapshot(const Snapshot *snapshot, const char *temp_dir, const char *file,
                          Error *err)
{
    g_autofree char *path = g_build_filename(temp_dir, file, NULL);
    g_autoptr(sqlite3) copy = NULL;
    TRY(file_create_private(path) || cannot_write(path, err));
    TRY(connection_open(path, SQLITE_OPEN_READWRITE, &copy, err));
    int code = copy_pages(snapshot->connection, copy);
    TRY(snapshot_check_unchanged(snapshot, err));
    return code == SQLITE_DONE ||
           fail(err, ERR_UNAVAILABLE, NULL, "cannot copy %s (%s); check that its disk has room",
                path, sqlite3_errstr(code));
}

/* Copies a file that SQLite cannot open, byte for byte. The sqlite3 shell's `.recover` may still
 * save much of it. */
static bool copy_bytes(const char *folder, const char *temp_dir, const char *file,
                       const char *suffix, Error *err)
{
    g_autofree char *source = g_strconcat(folder, "/", file, suffix, NULL);
    g_autofree char *path = g_strconcat(temp_dir, "/", file, suffix, NULL);
    int from = open(source, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return errno == ENOENT || cannot_write(path, err);
    int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = to < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(to, from, NULL, COPY_STEP);
    bool copied = (sent == 0 && fsync(to) == 0) || cannot_write(path, err);
    close(from);
    if (to >= 0)
        close(to);
    return copied;
}

static bool copy_files(Backup *backup, const char *folder, Error *err)
{
    for (size_t i = 0; i < FILES; i++) {
        const char *file = formats[i]->file, *temp_dir = backup->temp_dir;
        TRY(backup->snapshots[i].connection
                ? copy_snapshot(&backup->snapshots[i], temp_dir, file, err)
                : copy_bytes(folder, temp_dir, file, "", err) &&
                      copy_bytes(folder, temp_dir, file, "-wal", err));
        snapshot_clear(&backup->snapshots[i]); /* lets the daemon trim its WAL */
    }
    return true;
}

bool store_backup(const char *folder, const char *destination, const BlobChecks *checks, Error *err)
{
    g_auto(Backup) backup = {0};
    TRY(check_destination_free(destination, err));
    TRY(take_snapshots(&backup, folder, err));

    g_autofree char *parent = g_path_get_dirname(destination);
    g_autofree char *temp_dir = g_strconcat(destination, ".partial-XXXXXX", NULL);
    if (g_mkdir_with_parents(parent, 0700) != 0 || !g_mkdtemp_full(temp_dir, 0700))
        return cannot_write(destination, err);
    backup.temp_dir = g_steal_pointer(&temp_dir);
    TRY(copy_files(&backup, folder, err));
    TRY(folder_mark_complete(backup.temp_dir, err));

    CheckCounts counts = store_check(backup.temp_dir, checks);
    bool sound = counts.faults == 0;
    g_autofree char *name =
        sound ? g_strdup(destination)
              : g_strconcat(destination, ".damaged", strrchr(backup.temp_dir, '-'), NULL);

    /* rename refuses to replace a folder that is not empty, so nothing is overwritten. */
    if (!folder_sync(backup.temp_dir) || rename(backup.temp_dir, name) != 0)
        return cannot_write(destination, err);
    g_clear_pointer(&backup.temp_dir, g_free);
    TRY(folder_sync(parent) || cannot_write(parent, err));
    if (sound && counts.unchecked > 0)
        return fail(err, ERR_MEMORY, NULL,
                    "the copy is whole, but the parts above were not checked; run `fitd check %s` "
                    "with a higher memory-limit",
                    name);
    return sound || fail(err, ERR_DAMAGED, NULL,
                         "the copy has the faults above, so it is kept as %s, with all that is "
                         "sound; delete or replace what is damaged, and back up again",
                         name);
}
