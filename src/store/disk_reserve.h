/* Disk space that is reserved so that deleting works on a full disk: SQLite must write to the
 * WAL before it frees anything. The space is held by an unlinked file, so it is freed when the
 * process ends. Every function is thread-safe. */
#pragma once

/* Returns the file, or -1 if the file system has no unlinked files. The other functions then do
 * nothing. */
int disk_reserve_open(const char *folder);

/* Frees the reserved space if the disk is nearly full. */
void disk_reserve_release(int file);

/* Reserves the space again, but takes no more than half of what is available. */
void disk_reserve_refill(int file);
