#include "fitd/store/store.h"

#include "blob.h"
#include "fitd/store/replication.h"
#include "formats.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes a new data folder private, and syncs its entry in its parent, which SQLite does not. A
 * folder with other uses, such as /tmp, is left alone, since our files are private in any case. */
static void secure_if_new(int folder, const char *path)
{
    struct stat status;
    if (fstat(folder, &status) != 0 || (status.st_mode & S_ISVTX) || !folder_is_empty(path))
        return;
    fchmod(folder, 0700);
    g_autofree char *parent = g_build_filename(path, "..", NULL);
    folder_sync(parent);
}

static bool lock_folder(Store *store, const char *path, Error *err)
{
    store->folder = store->reserve = -1;
    if (g_mkdir_with_parents(path, 0700) == 0)
        store->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->folder < 0)
        return fail(err, ERR_UNAVAILABLE, "data-dir", "cannot use the data folder %s: %s", path,
                    g_strerror(errno));
    if (flock(store->folder, LOCK_EX | LOCK_NB) != 0)
        return fail(err, ERR_CONFLICT, "data-dir", "cannot lock the data folder %s: %s", path,
                    errno == EWOULDBLOCK ? "another fitd is using it; stop that one, or choose "
                                           "another folder"
                                         : g_strerror(errno));
    secure_if_new(store->folder, path);
    return true;
}

bool store_open(const char *folder, Store **out, Error *err)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    TRY(lock_folder(store, folder, err));
    TRY(folder_check_complete(folder, err));
    TRY(database_open(folder, &models_format, &store->models, err));
    TRY(database_open(folder, &datasets_format, &store->datasets, err));
    TRY(folder_mark_complete(folder, err));

    /* A crash may have left blobs that are partial, or complete but unreferenced. */
    TRY(blob_sweep(store->models, err));
    TRY(blob_sweep(store->datasets, err));

    store->files = open_files_new(folder);
    database_require_files(store->models, store->files);
    database_require_files(store->datasets, store->files);
    store->reserve = disk_reserve_open(folder);
    database_use_reserve(store->datasets, store->reserve);
    *out = g_steal_pointer(&store);
    return true;
}

bool store_open_replica(const char *folder, Store **out, Error *err)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    TRY(lock_folder(store, folder, err));
    TRY(database_open(folder, &replica_format, &store->replica, err));
    store->models = database_open_replica(folder, &models_format);
    *out = g_steal_pointer(&store);
    return true;
}

bool store_check_files(const Store *store, Error *err)
{
    return open_files_check(store->files, err);
}

void store_free(Store *store)
{
    if (!store)
        return;
    if (store->reserve >= 0)
        close(store->reserve);
    database_free(store->replica);
    database_free(store->datasets);
    database_free(store->models);
    open_files_free(store->files);
    if (store->folder >= 0)
        close(store->folder);
    g_free(store);
}
