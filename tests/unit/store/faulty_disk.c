#include "faulty_disk.h"

#include "fitd/base/locked.h"

#include <sqlite3.h>
#include <stdio.h>

enum { SECTOR = 512 };

/* A write; or, with no bytes, a truncation at the offset. */
typedef struct {
    size_t offset, length;
    guint8 *bytes;
} UnsyncedWrite;

typedef struct {
    char *name;
    GByteArray *synced;
    GArray *unsynced; /* of Change */
    bool is_deleted;  /* which a cut may undo, as the folder has not been synced */
} FileImage;

static struct {
    pthread_mutex_t lock;
    sqlite3_vfs *real;
    const char *folder, *after_cut;
    Faults faults;
    size_t operations;
    bool lost_power;
    GPtrArray *images;
} disk = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void change_clear(void *change)
{
    g_free(((UnsyncedWrite *)change)->bytes);
}

static void image_free(void *object)
{
    FileImage *image = object;
    g_free(image->name);
    g_byte_array_unref(image->synced);
    g_array_unref(image->unsynced);
    g_free(image);
}

/* NULL for a file that is not watched. */
static FileImage *image_of(const char *path)
{
    if (!path || !g_str_has_prefix(path, disk.folder))
        return NULL;
    const char *name = strrchr(path, '/') + 1;
    for (guint i = 0; i < disk.images->len; i++)
        if (g_str_equal(((FileImage *)disk.images->pdata[i])->name, name))
            return disk.images->pdata[i];
    FileImage image = {g_strdup(name), g_byte_array_new(),
                       g_array_new(false, false, sizeof(UnsyncedWrite)), false};
    g_array_set_clear_func(image.unsynced, change_clear);
    g_ptr_array_add(disk.images, g_memdup2(&image, sizeof image));
    return disk.images->pdata[disk.images->len - 1];
}

static void apply(GByteArray *file, UnsyncedWrite change)
{
    size_t old = file->len, end = change.offset + change.length;
    if (end > old || !change.bytes)
        g_byte_array_set_size(file, (guint)end);
    if (end > old)
        memset(file->data + old, 0, end - old);
    if (change.bytes)
        memcpy(file->data + change.offset, change.bytes, change.length);
}

/* Each sector has the new bytes, the old ones or noise. */
static void apply_torn(GByteArray *file, UnsyncedWrite change, Rng *rng)
{
    for (size_t done = 0, length; done < change.length; done += length) {
        size_t offset = change.offset + done, fate = rng_below(rng, 3);
        length = MIN(SECTOR - offset % SECTOR, change.length - done);
        if (fate > 0)
            apply(file, (UnsyncedWrite){offset, length, change.bytes + done});
        if (fate == 2)
            memset(file->data + offset, (int)rng_below(rng, 256), length);
    }
}

static void write_after_cut(const char *name, const GByteArray *bytes)
{
    g_autofree char *path = g_build_filename(disk.after_cut, name, NULL);
    FILE *file = fopen(path, "we");
    ck_assert(file && (bytes->len == 0 || fwrite(bytes->data, bytes->len, 1, file) == 1));
    ck_assert(fclose(file) == 0);
}

static void cut_image(const FileImage *image, Rng *rng)
{
    /* With few losses, a commit that was never acknowledged may be there whole. */
    static const double loss_rates[] = {0, 0.05, 0.5, 1};
    double loss_rate = loss_rates[rng_below(rng, G_N_ELEMENTS(loss_rates))];
    bool tears = rng_below(rng, 2);
    if (image->is_deleted && rng_uniform(rng) >= loss_rate)
        return;
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, image->synced->data, image->synced->len);
    for (guint i = 0; i < image->unsynced->len; i++) {
        UnsyncedWrite change = g_array_index(image->unsynced, UnsyncedWrite, i);
        if (rng_uniform(rng) >= loss_rate)
            apply(file, change);
        else if (tears)
            apply_torn(file, change, rng);
    }
    write_after_cut(image->name, file);
}

static void cut_power(void)
{
    if (disk.lost_power)
        return;
    disk.lost_power = true;
    Rng rng = rng_stream(disk.faults.seed, disk.operations);
    for (guint i = 0; i < disk.images->len; i++)
        cut_image(disk.images->pdata[i], &rng);

    /* The store makes and syncs this one without SQLite. */
    g_autofree char *mark = g_build_filename(disk.folder, "has-datasets", NULL);
    if (g_file_test(mark, G_FILE_TEST_EXISTS))
        write_after_cut("has-datasets", &(GByteArray){0});
}

/* Counts an operation, and records it unless it fails. `change` is NULL for a sync. */
static bool count_operation(FileImage *image, const UnsyncedWrite *change)
{
    if (!image)
        return true;
    LOCK_SCOPE(&disk.lock);
    size_t number = ++disk.operations, fail_at = disk.faults.fail_at;
    if (fail_at != 0 && (disk.faults.keeps_failing ? number >= fail_at : number == fail_at))
        return false;
    if (change) {
        UnsyncedWrite copy = {change->offset, change->length,
                              g_memdup2(change->bytes, change->length)};
        g_array_append_val(image->unsynced, copy);
    }
    if (number == disk.faults.cut_at)
        cut_power();
    if (!change && !disk.faults.ignores_syncs) {
        for (guint i = 0; i < image->unsynced->len; i++)
            apply(image->synced, g_array_index(image->unsynced, UnsyncedWrite, i));
        g_array_set_size(image->unsynced, 0);
    }
    return true;
}

/* It follows the real VFS's file, so that the methods we leave alone need no wrappers. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    FileImage *image;
} Shim;

static Shim *shim_of(sqlite3_file *file)
{
    return (Shim *)((char *)file + disk.real->szOsFile);
}

static int shim_write(sqlite3_file *file, const void *bytes, int count, sqlite3_int64 offset)
{
    if (count_operation(shim_of(file)->image,
                        &(UnsyncedWrite){(size_t)offset, (size_t)count, (guint8 *)bytes}))
        return shim_of(file)->real->xWrite(file, bytes, count, offset);
    return disk.faults.is_full ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int shim_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    if (count_operation(shim_of(file)->image, &(UnsyncedWrite){.offset = (size_t)size}))
        return shim_of(file)->real->xTruncate(file, size);
    return SQLITE_IOERR_TRUNCATE;
}

static int shim_sync(sqlite3_file *file, int flags G_GNUC_UNUSED)
{
    return count_operation(shim_of(file)->image, NULL) ? SQLITE_OK : SQLITE_IOERR_FSYNC;
}

static int shim_open(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *path, sqlite3_file *file,
                     int flags, int *granted)
{
    int code = disk.real->xOpen(disk.real, path, file, flags, granted);
    if (code != SQLITE_OK)
        return code;
    LOCK_SCOPE(&disk.lock);
    Shim *shim = shim_of(file);
    *shim = (Shim){*file->pMethods, file->pMethods, image_of(path)};
    shim->methods.xWrite = shim_write;
    shim->methods.xTruncate = shim_truncate;
    shim->methods.xSync = shim_sync;
    file->pMethods = &shim->methods;
    if (shim->image && shim->image->is_deleted) {
        shim->image->is_deleted = false;
        g_byte_array_set_size(shim->image->synced, 0);
        g_array_set_size(shim->image->unsynced, 0);
    }
    return SQLITE_OK;
}

/* A rollback journal is deleted only in a first start, and the folder is synced soon after. */
static int shim_delete(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *path, int sync_folder)
{
    LOCK_SCOPE(&disk.lock);
    FileImage *image = image_of(path);
    if (image && g_str_has_suffix(path, "-journal"))
        g_ptr_array_remove(disk.images, image);
    else if (image)
        image->is_deleted = true;
    return disk.real->xDelete(disk.real, path, sync_folder);
}

static sqlite3_vfs shim_vfs;

void disk_begin(const char *folder, const char *after_cut, Faults faults)
{
    disk.real = sqlite3_vfs_find(NULL);
    disk.folder = folder;
    disk.after_cut = after_cut;
    disk.faults = faults;
    disk.operations = 0;
    disk.lost_power = false;
    disk.images = g_ptr_array_new_with_free_func(image_free);

    shim_vfs = *disk.real;
    shim_vfs.zName = "faulty";
    shim_vfs.szOsFile += (int)sizeof(Shim);
    shim_vfs.xOpen = shim_open;
    shim_vfs.xDelete = shim_delete;
    ck_assert_int_eq(sqlite3_vfs_register(&shim_vfs, true), SQLITE_OK);
}

void disk_end(void)
{
    sqlite3_vfs_unregister(&shim_vfs);
    sqlite3_vfs_register(disk.real, true);
    g_ptr_array_unref(disk.images);
}

size_t disk_operations(void)
{
    LOCK_SCOPE(&disk.lock);
    return disk.operations;
}

void disk_stop_failing(void)
{
    LOCK_SCOPE(&disk.lock);
    disk.faults.fail_at = 0;
}

void disk_cut_power(void)
{
    LOCK_SCOPE(&disk.lock);
    cut_power();
}

bool disk_has_lost_power(void)
{
    LOCK_SCOPE(&disk.lock);
    return disk.lost_power;
}
