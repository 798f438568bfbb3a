/* Named tables. Changing or deleting one does not disturb those who are using it. */
#pragma once

#include "fitd/service/idempotency.h"
#include "fitd/table/read.h"

typedef struct Where Where;
typedef struct DatasetView DatasetView;

/* A table and the warnings from reading it. {0} is empty. */
typedef struct {
    Table *table;
    Warnings warnings;
    Names not_features; /* see DatasetRoles */

    /* The stored rows that these stand for are not deleted until the Dataset is cleared. */
    Service *service;
    DatasetView *view;  /* of the rows that were loaded, if they were */
    int64_t generation; /* set by dataset_store_for_job */
} Dataset;

/* Loads a data set into `out`, which must be {0}. */
bool datasets_open(Service *service, const char *name, Dataset *out, Error *err);
void dataset_clear(Dataset *dataset);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dataset, dataset_clear)

/* Which part of a data set to read. {0} is all of it. */
typedef struct {
    const Where *where; /* or NULL */

    /* If there are any, only these are loaded, in the data set's order. Names match as in
     * table_find, and unknown ones are ignored. `where` may name others. */
    Names columns;
} DatasetQuery;

/* Like datasets_open, for part of a data set. The table may have no rows. */
bool datasets_select(Service *service, const char *name, DatasetQuery query, Dataset *out,
                     Error *err);

/* Calls `visit` on the selected rows in order, a few MB at a time. Every table has the same columns
 * and types, but its own levels. The rows are those of one moment. */
bool datasets_scan(Service *service, const char *name, DatasetQuery query,
                   bool (*visit)(void *context, const Table *rows, Error *err), void *context,
                   Error *err);

/* Stores the rows as a generation that later changes do not affect. If they came from a data set,
 * that is all of the data set as it was, and its segments are shared. */
bool dataset_store_for_job(Service *service, Dataset *dataset, Error *err);

/* The caller must hold the generation. */
bool dataset_load_for_job(Service *service, int64_t generation, DatasetQuery query, Dataset *out,
                          Error *err);

/* The rows that a `where` selects, as they were at one moment. It loads a segment at a time. */
typedef struct DatasetCursor DatasetCursor;
bool datasets_open_cursor(Service *service, const char *name, const Where *where,
                          DatasetCursor **out, Error *err);
void cursor_free(DatasetCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DatasetCursor, cursor_free)
size_t cursor_total(const DatasetCursor *cursor);

/* Finds a row, which must be below the total, as row `offset` of a table that lasts until the next
 * call. Rows must be asked for in order. */
bool cursor_seek(DatasetCursor *cursor, size_t row, const Table **table, size_t *offset,
                 Error *err);

/* Loads the rows from `first` up to `end` as one table. */
bool cursor_load(DatasetCursor *cursor, size_t first, size_t end, Table **out, Error *err);

/* What datasets_add sets on a data set. */
typedef struct {
    Names index;        /* the columns by which datasets_rewrite finds rows; values may repeat */
    Names not_features; /* added to the columns that training uses only if `features` names them */
} DatasetRoles;

/* Adds rows in one commit, creating the data set if need be; the name may be NAME@log. A new column
 * is missing in the earlier rows, and an absent one in the new rows. A column whose types disagree
 * becomes a category, unless one side has no value. `reply` is stored with the claim, and both may
 * be NULL. The caller deals with a claim that is a repeat. */
bool datasets_add(Service *service, const char *name, const Table *rows, DatasetRoles roles,
                  const IdempotencyClaim *claim, const char *reply, Error *err);

typedef struct {
    /* The rows to look for: those that match `where`, or else those whose values in the index are
     * those of a row of `keys`. That table has the index's columns, and may have others. Values are
     * compared by their shortest spelling, so 12 matches "12", and a missing one matches nothing.
     */
    const Where *where;
    const Table *keys;

    /* Called in order for each segment that has such a row. matches[r] is NO_CODE unless row r is
     * one; it is then the last row of `keys` with its values, or 0 with `where`. To change the
     * segment, set `replacement`, which has no more rows. Its columns are treated as in
     * datasets_add. See table_update.
     */
    bool (*rewrite)(void *context, const Table *segment, const uint32_t *matches,
                    Table **replacement, Error *err);

    /* If not NULL, called before the commit. It gives the reply that is stored with the claim. */
    bool (*finish)(void *context, const char **reply, Error *err);
    void *context;
    const IdempotencyClaim *claim; /* or NULL; the caller deals with a repeat */
} DatasetRewrite;

/* Changes rows in place, all in one commit. */
bool datasets_rewrite(Service *service, const char *name, const DatasetRewrite *rewrite,
                      Error *err);

/* A request's conditions, and the data set's entity tag once the call has succeeded. A change that
 * takes one checks it under the lock that it commits under. NULL stands for no conditions. */
typedef struct {
    const char *if_match, *if_none_match; /* the headers, or NULL */
    char tag[40];                         /* in quotes; empty if there is none to report */
} Conditional;

/* Whether an If-Match or If-None-Match header covers the tag. */
bool header_has_tag(const char *header, const char *tag);

/* Deletes the rows that match, and erases them from the files. `left` is how many remain. */
bool datasets_delete_rows(Service *service, const char *name, const Where *where, size_t *deleted,
                          size_t *left, Error *err);

/* The same, and writes {deleted, rows, warnings}. A warning says if the erasure is not complete. */
bool datasets_erase_rows(Service *service, const char *name, const Where *where,
                         Conditional *conditional, Writer *out, Error *err);

/* Refuses an invalid name, or that of a model's log. */
bool datasets_check_writable(const char *name, Error *err);

/* Stores the table under the name, and writes the profile. If `key` has NULL items, the data set
 * keeps the key that it had. */
bool datasets_put(Service *service, const char *name, const Dataset *dataset, Names key,
                  Conditional *conditional, bool *replaced, Writer *out, Error *err);

/* Replaces the rows with those of table_reread, and writes the profile. */
bool datasets_reread(Service *service, const char *name, const ReadOptions *options,
                     Conditional *conditional, Writer *out, Error *err);

/* Adds all of the upload's rows or none, and writes the profile with `added` and `updated`. A row
 * with a known key updates the columns that it carries. If the claim is a repeat, it changes
 * nothing and writes the first call's reply. */
bool datasets_append(Service *service, const char *name, const Upload *upload,
                     const IdempotencyClaim *claim, Conditional *conditional, Writer *out,
                     Error *err);
bool datasets_delete(Service *service, const char *name, Conditional *conditional, Error *err);

/* Writes the members of the profile: name, rows, key, columns and warnings. Of the conditions, it
 * checks only If-Match. */
bool datasets_write_members(Service *service, const char *name, Conditional *conditional,
                            Writer *out, Error *err);

/* {datasets, total} */
bool datasets_write_list(Service *service, NamePatterns patterns, Page page, Writer *out,
                         Error *err);

/* Each loads no rows. The count is 0 if there is no such data set. */
bool datasets_count_rows(Service *service, const char *name, size_t *out, Error *err);
bool datasets_headings(Service *service, const char *name, Table **out, Error *err);

/* Counts the cells without loading them. It gives 0 if it cannot tell. */
size_t dataset_cells(Service *service, const char *name);
