#include "disk_reserve.h"

#include "fitd/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { RESERVE_BYTES = 16 << 20 };

int disk_reserve_open(const char *folder)
{
    int file = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    disk_reserve_refill(file);
    return file;
}

static off_t free_bytes(int file)
{
    struct statvfs disk;
    return fstatvfs(file, &disk) == 0 ? (off_t)(disk.f_bavail * disk.f_frsize) : 0;
}

void disk_reserve_release(int file)
{
    if (file >= 0 && free_bytes(file) < RESERVE_BYTES && ftruncate(file, 0) != 0)
        log_event(LOG_WARNING, "cannot free the space kept for deleting: %s", g_strerror(errno));
}

void disk_reserve_refill(int file)
{
    struct stat held;
    if (fstat(file, &held) != 0)
        return;
    off_t half = (held.st_size + free_bytes(file)) / 2, wanted = MIN(RESERVE_BYTES, half);
    if (wanted > held.st_size)
        fallocate(file, 0, 0, wanted);
}
