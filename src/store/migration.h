/* What a file should hold, and the steps that bring an older one up to date. */
#pragma once

#include "connection.h"

typedef struct {
    const char *file;
    int32_t application_id;
    int page_size;

    /* SQL scripts. The file's user_version is how many of them it has been through. */
    const char *const *migrations;
    size_t migration_count;
    size_t min_migrations_to_read; /* the fewest that a replica needs of its copy */

    const char *referenced_blobs; /* a query for the ids of the blobs that are in use */
    bool erases;                  /* what is deleted is overwritten with zeros */
} DatabaseFormat;

/* The number of migrations that the file has had, which is 0 for a blank one. Fails for another
 * program's file, or a later release's. */
bool migrations_applied(sqlite3 *connection, const DatabaseFormat *format, size_t *out, Error *err);

/* Runs the migrations from `first` on, in the connection's open transaction. */
bool migrations_run(sqlite3 *connection, const DatabaseFormat *format, size_t first, Error *err);
