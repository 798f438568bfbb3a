/* The few file operations that the store makes without SQLite. A failure leaves its cause in
 * errno. */
#pragma once

#include <stdbool.h>

/* Makes an empty file that only its owner can read, where SQLite would let everyone. The file's WAL
 * takes the same mode. Fails with EEXIST if there is one, without opening it. */
bool file_create_private(const char *path);

/* Returns false if the path is absent or is not a folder. */
bool folder_is_empty(const char *path);

/* Syncs the folder's entries to the disk. */
bool folder_sync(const char *path);
