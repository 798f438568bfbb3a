/* Notices the loss of a data folder's files, which SQLite does not: it creates a missing file
 * anew, and goes on writing to one that has been deleted. A marker file catches losses between
 * runs, and OpenFiles catches those during a run. */
#pragma once

#include "fitd/base/error.h"

/* Fails, changing neither file, if one is missing or empty and the other shows that it was used. */
bool folder_check_complete(const char *folder, Error *err);

/* Creates the marker file, which records that both databases exist. A replica's folder has no
 * marker, so that it can become a primary's with models.db alone. */
bool folder_mark_complete(const char *folder, Error *err);
bool folder_is_marked_complete(const char *folder);

/* The identity of each database file, WAL and -shm file when the databases were opened. */
typedef struct OpenFiles OpenFiles;

/* Free it only after closing the databases: closing any descriptor drops the process's locks. */
OpenFiles *open_files_new(const char *folder);
void open_files_free(OpenFiles *files);

/* Fails if any of the files has been deleted, emptied, replaced or moved. `files` may be NULL. */
bool open_files_check(const OpenFiles *files, Error *err);

/* The few file operations that are made without SQLite. A failure leaves its cause in errno. */

/* Makes an empty file that only its owner can read, where SQLite would let everyone. The file's WAL
 * takes the same mode. Fails with EEXIST if there is one, without opening it. */
bool file_create_private(const char *path);

/* Returns false if the path is absent or is not a folder. */
bool folder_is_empty(const char *path);

/* Syncs the folder's entries to the disk. */
bool folder_sync(const char *path);
