/* The data sets in datasets.db. A generation is one stored table: a list of segments, or else one
 * blob. A data set is a name for a generation. An upload stores a new generation and moves the
 * name, and other changes edit its list. A generation with no name never changes.
 * service/generations.h says when a generation is deleted. */
#pragma once

#include "fitd/store/segments.h"

typedef struct {
    const char *name; /* NULL for the rows of a job */
    int64_t generation;
    int64_t rows, columns;
    int64_t revision;      /* counts the changes to its rows */
    const char *profile;   /* a JSON object, or NULL without a name; set by store_find_dataset */
    const char *warnings;  /* a JSON object; empty in lists */
    Text summary;          /* empty for a blob; set by store_find_generation */
    const char *created;   /* NULL to store the present time */
    IdempotencyRecord key; /* stored with it, if it has a key; never read back */
} DatasetRecord;

/* Stores a new generation as a blob, and points the record's name, if it has one, at it. `previous`
 * receives the generation that had the name, or 0. The record's generation is ignored. */
bool store_add_generation(Store *store, const DatasetRecord *record, Saver cells,
                          int64_t *generation, int64_t *previous, Error *err);

/* What one commit does to a list. Segments are removed by their positions, before any are added. */
typedef struct {
    const SegmentRecord *removed, *added;
    size_t n_removed, n_added;
} ListEdit;

/* Like store_add_generation, for a list of segments. If the record has a generation, that one is
 * changed instead. */
bool store_list_generation(Store *store, const DatasetRecord *record, ListEdit edit,
                           int64_t *generation, int64_t *previous, Error *err);

/* Edits a data set's list and nothing else, for a change that leaves the same rows. It does nothing
 * unless the list still has every segment that is to be removed. */
bool store_rearrange_dataset(Store *store, const char *name, ListEdit edit, Error *err);

/* Each sets `out` to NULL if there is no such record. */
bool store_find_dataset(Store *store, const char *name, Arena *arena, const DatasetRecord **out,
                        Error *err);
bool store_find_generation(Store *store, int64_t generation, Arena *arena,
                           const DatasetRecord **out, Error *err);

/* Lists the DatasetRecords that the patterns allow, sorted by name. */
bool store_list_datasets(Store *store, NamePatterns patterns, Page page, Arena *arena, Listing *out,
                         Error *err);

/* Lists the id (an int64_t) of each generation that has no name. */
bool store_list_unnamed(Store *store, Arena *arena, Listing *out, Error *err);

/* Lists the name (a const char *) of each data set that is still one blob. */
bool store_list_unsegmented(Store *store, Arena *arena, Listing *out, Error *err);

/* The id of the generation that has the name, or 0 if none has. */
bool store_named_generation(Store *store, const char *name, int64_t *out, Error *err);
bool store_generation_is_named(Store *store, int64_t generation, bool *out, Error *err);

bool store_load_generation(Store *store, int64_t generation, Loader cells, Error *err);

/* Removes the name alone. `previous` receives the generation that had it, or 0.
 * Call store_shrink_datasets afterwards, for the reason that store_shrink_models gives. */
bool store_remove_dataset_name(Store *store, const char *name, int64_t *previous, Error *err);

/* Deletes a generation that has no name. Later ones reuse its space, until store_shrink_datasets
 * returns that to the file system. */
bool store_drop_generation(Store *store, int64_t generation, Error *err);
void store_shrink_datasets(Store *store);

/* Lets a deletion go on when the disk is full, until store_shrink_datasets. */
void store_make_room_to_delete(Store *store);

/* Erases the copies that deleted rows may have left outside their segments: in the profiles that
 * were stored as replies with idempotency keys, and in the WAL. `emptied` is false if the WAL must
 * wait for a later checkpoint. */
bool store_erase_copies(Store *store, const char *name, bool *emptied, Error *err);
