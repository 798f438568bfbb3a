#include "folder.h"

#include "formats.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARKER_FILE "has-datasets"

bool file_create_private(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file >= 0 && close(file) == 0;
}

bool folder_is_empty(const char *path)
{
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    return entries && !g_dir_read_name(entries);
}

bool folder_sync(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    bool flushed = fsync(folder) == 0;
    return close(folder) == 0 && flushed;
}

static bool has_bytes(const char *path, const char *suffix)
{
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    struct stat status;
    return stat(name, &status) == 0 && status.st_size > 0;
}

/* Whether the database has been created, with its tables. An empty file is not opened, because
 * SQLite would delete its WAL. */
static bool has_tables(const char *folder, const DatabaseFormat *format, bool *out, Error *err)
{
    g_autofree char *path = g_build_filename(folder, format->file, NULL);
    size_t applied = 0;
    if (has_bytes(path, "")) {
        g_autoptr(sqlite3) connection = NULL;
        TRY(connection_open(path, SQLITE_OPEN_READWRITE, &connection, err));
        sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        TRY(migrations_applied(connection, format, &applied, err));
    } else if (has_bytes(path, "-wal")) {
        return fail(err, ERR_DAMAGED, "data-dir",
                    "%s is missing or empty, though its WAL is there; put the file back, restore "
                    "the folder from a backup, or empty the folder to start afresh",
                    path);
    }
    *out = applied > 0;
    return true;
}

/* A first start creates models.db, datasets.db and the marker in that order, and syncs each
 * before the next. So a crash never leaves a later one without an earlier one. */
bool folder_check_complete(const char *folder, Error *err)
{
    bool has_models, has_datasets;
    TRY(has_tables(folder, &models_format, &has_models, err));
    TRY(has_tables(folder, &datasets_format, &has_datasets, err));
    if (has_datasets && !has_models)
        return fail(err, ERR_DAMAGED, "data-dir",
                    "models.db is missing or empty in %s, though datasets.db has been used; put it "
                    "back, restore it from a backup or with `litestream restore`, or empty the "
                    "folder to start afresh",
                    folder);
    if (has_datasets || !folder_is_marked_complete(folder))
        return true;
    if (has_models)
        return fail(err, ERR_DAMAGED, "data-dir",
                    "datasets.db is missing or empty in %s, which had one; put it back, restore it "
                    "from a backup, or delete the file " MARKER_FILE
                    " there to go on without data sets",
                    folder);

    /* With both files gone, this is a first start. */
    g_autofree char *marker = g_build_filename(folder, MARKER_FILE, NULL);
    return (unlink(marker) == 0 && folder_sync(folder)) ||
           fail(err, ERR_UNAVAILABLE, NULL, "cannot delete %s: %s", marker, g_strerror(errno));
}

bool folder_mark_complete(const char *folder, Error *err)
{
    g_autofree char *marker = g_build_filename(folder, MARKER_FILE, NULL);
    return folder_is_marked_complete(folder) ||
           (folder_sync(folder) && file_create_private(marker) && folder_sync(folder)) ||
           fail(err, ERR_UNAVAILABLE, NULL, "cannot create %s: %s", marker, g_strerror(errno));
}

bool folder_is_marked_complete(const char *folder)
{
    g_autofree char *marker = g_build_filename(folder, MARKER_FILE, NULL);
    return g_file_test(marker, G_FILE_TEST_EXISTS);
}

typedef enum { FILE_DATABASE, FILE_WAL, FILE_SHM, FILE_KINDS } FileKind;

/* No database starts with the canary, and every WAL starts with this byte of its magic number. */
enum { CANARY = '!', WAL_FIRST_BYTE = 0x37 };

typedef struct {
    char *path;
    FileKind kind;
    int descriptor;
    struct stat status;
    char *canary; /* a database's; NULL if it could not be planted */
    int pipe[2];  /* open if there is a canary */
} OpenFile;

struct OpenFiles {
    OpenFile items[2 * FILE_KINDS];
};

/* Copies a byte to or from a mapping, by way of a pipe. If the file has just been truncated, the
 * system call fails, where touching the page ourselves would raise SIGBUS. */
static bool copy_byte(const OpenFile *file, char *to, const char *from)
{
    return write(file->pipe[1], from, 1) == 1 && read(file->pipe[0], to, 1) == 1;
}

static void remove_canary(OpenFile *file)
{
    if (file->canary != MAP_FAILED)
        munmap(file->canary, 1);
    file->canary = NULL;
    close(file->pipe[0]);
    close(file->pipe[1]);
}

/* Detects a file that is overwritten in place, as by cp, which keeps the inode. We change one
 * byte in a private mapping of the file. cp first truncates the file to nothing, which no
 * checkpoint does, and Linux then drops even private copies of its pages, so the byte is lost. */
static void plant_canary(OpenFile *file)
{
    if (pipe2(file->pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    file->canary = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, file->descriptor, 0);
    if (file->canary == MAP_FAILED || !copy_byte(file, file->canary, &(char){CANARY}))
        remove_canary(file);
}

OpenFiles *open_files_new(const char *folder)
{
    static const char *const suffixes[FILE_KINDS] = {"", "-wal", "-shm"};
    const char *const names[] = {models_format.file, datasets_format.file};
    OpenFiles *files = g_new0(OpenFiles, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(files->items); i++) {
        OpenFile *file = &files->items[i];
        file->kind = (FileKind)(i % FILE_KINDS);
        file->path = g_strconcat(folder, "/", names[i / FILE_KINDS], suffixes[file->kind], NULL);
        file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
        stat(file->path, &file->status); /* if this fails, so does every check */
        if (file->kind == FILE_DATABASE)
            plant_canary(file);
    }
    return files;
}

void open_files_free(OpenFiles *files)
{
    for (size_t i = 0; files && i < G_N_ELEMENTS(files->items); i++) {
        OpenFile *file = &files->items[i];
        if (file->canary)
            remove_canary(file);
        if (file->descriptor >= 0)
            close(file->descriptor);
        g_free(file->path);
    }
    g_free(files);
}

static bool is_same_file(const OpenFile *file)
{
    /* An inode's number is not used again while the file is open. */
    struct stat now;
    if (stat(file->path, &now) != 0 || now.st_dev != file->status.st_dev ||
        now.st_ino != file->status.st_ino)
        return false;
    char first;
    if (file->kind != FILE_WAL)
        return now.st_size > 0 &&
               (!file->canary || (copy_byte(file, &first, file->canary) && first == CANARY));

    /* A checkpoint may truncate a WAL. If another program has, SQLite goes on writing at its old
     * offset, which leaves zeros at the start. */
    return pread(file->descriptor, &first, 1, 0) != 1 || first == WAL_FIRST_BYTE;
}

bool open_files_check(const OpenFiles *files, Error *err)
{
    for (size_t i = 0; files && i < G_N_ELEMENTS(files->items); i++)
        if (!is_same_file(&files->items[i]))
            return fail(err, ERR_UNAVAILABLE, NULL,
                        "the data folder's %s has been deleted, replaced or moved, so no change "
                        "would last; move it back, or stop fitd and restore the folder",
                        strrchr(files->items[i].path, '/') + 1);
    return true;
}
