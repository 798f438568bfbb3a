#include "disk_reserve.h"

#include "fitd/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { RESERVE_BYTES = 16 << 20 };

struct DiskReserve {
    int file;
};

DiskReserve *disk_reserve_new(const char *folder)
{
    DiskReserve reserve = {open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)};
    if (reserve.file < 0)
        return NULL;
    disk_reserve_refill(&reserve);
    return g_memdup2(&reserve, sizeof reserve);
}

void disk_reserve_free(DiskReserve *reserve)
{
    if (reserve)
        close(reserve->file);
    g_free(reserve);
}

static off_t free_bytes(const DiskReserve *reserve)
{
    struct statvfs disk;
    return fstatvfs(reserve->file, &disk) == 0 ? (off_t)(disk.f_bavail * disk.f_frsize) : 0;
}

void disk_reserve_release(const DiskReserve *reserve)
{
    if (reserve && free_bytes(reserve) < RESERVE_BYTES && ftruncate(reserve->file, 0) != 0)
        log_event(LOG_WARNING, "cannot free the space kept for deleting: %s", g_strerror(errno));
}

void disk_reserve_refill(const DiskReserve *reserve)
{
    struct stat held;
    if (!reserve || fstat(reserve->file, &held) != 0)
        return;
    off_t half = (held.st_size + free_bytes(reserve)) / 2, wanted = MIN(RESERVE_BYTES, half);
    if (wanted > held.st_size)
        fallocate(reserve->file, 0, 0, wanted);
}
