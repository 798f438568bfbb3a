/* The data sets in datasets.db. A generation is one stored table, which never changes. A data
 * set is a name for a generation, so replacing or appending to it stores a new generation and
 * moves the name. service/generations.h says when a generation is deleted. */
#pragma once

#include "fitd/store/store.h"

typedef struct {
    const char *name; /* NULL for rows that came with a training request */
    int64_t generation;
    int64_t rows, columns;
    const char *profile;  /* a JSON object, or NULL without a name; set by store_find_dataset */
    const char *warnings; /* a JSON object; empty in lists */
    const char *created;
    IdempotencyRecord key; /* stored with it, if it has a key; never read back */
} DatasetRecord;

/* Stores a new generation and points the record's name, if it has one, at it. `previous` receives
 * the generation that had the name, or 0. The record's generation and time are ignored. */
bool store_add_generation(Store *store, const DatasetRecord *record, Saver cells,
                          int64_t *generation, int64_t *previous, Error *err);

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
