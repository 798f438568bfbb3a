/* Disk space that is reserved so that deleting works on a full disk: SQLite must write to the
 * WAL before it frees anything. The space is held by an unlinked file, so it is freed when the
 * process ends. Every function is thread-safe. */
#pragma once

typedef struct DiskReserve DiskReserve;

/* Returns NULL if the file system has no unlinked files. The other functions then do nothing. */
DiskReserve *disk_reserve_new(const char *folder);
void disk_reserve_free(DiskReserve *reserve);

/* Frees the reserved space if the disk is nearly full. */
void disk_reserve_release(const DiskReserve *reserve);

/* Reserves the space again, but takes no more than half of what is available. */
void disk_reserve_refill(const DiskReserve *reserve);
