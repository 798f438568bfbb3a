/* models.db: the versions of each model, and their aliases. */
#pragma once

#include "fitd/store/history.h"

#define LIVE_ALIAS "live"

/* A version's tags are a JSON object, or else the second of these if they cannot be read. */
#define NO_TAGS "{}"
#define UNKNOWN_TAGS "null"

typedef struct {
    const char *model;
    int64_t version;
    const char *task;
    const char *target;    /* may be NULL */
    const char *summary;   /* a JSON object; read as {"damaged":true} if it is not */
    const char *tags;      /* NULL stores none; of the reads, only the two lists set it */
    bool live;             /* set in records that are read, and ignored in those that are stored */
    IdempotencyRecord key; /* stored with it, if it has a key; never read back */
} VersionRecord;

typedef struct {
    const char *alias;
    int64_t version;
    bool pinned; /* set by hand */
} AliasRecord;

/* Stores a model's bytes, for a version to refer to. A blob that no version comes to refer to is
 * deleted by store_discard_model_blob, or else when the store is next opened. */
bool store_add_model_blob(Store *store, Saver model, int64_t *blob, Error *err);
void store_discard_model_blob(Store *store, int64_t blob);

typedef struct {
    VersionRecord version; /* its number is ignored */
    int64_t blob;
    bool promoted;
    bool refused;          /* it was not promoted, though its request allowed that */
    const char *promotion; /* why it was promoted or not */
    const char *caller;
    const char *origin; /* of a copy: what it was made from */
} AddedVersion;

/* Gives a model an imported version as its next; a promoted one becomes `live`. */
bool store_add_version(Store *store, const AddedVersion *added, int64_t *version, Error *err);

/* Loads a version, and sets `blob` to its blob's id. If there is no such version, it loads
 * nothing and sets `blob` to 0. */
bool store_load_version(Store *store, const char *model, int64_t version, Loader loader,
                        int64_t *blob, Error *err);

/* An upper bound on the size of a version's blob, from its count of chunks, or 0 if there is no
 * such version. If `version` is 0, the alias chooses the version. */
bool store_model_bytes(Store *store, const char *model, int64_t version, const char *alias,
                       int64_t *out, Error *err);

/* Each sets `out` to NULL if there is no such record. */
bool store_find_version(Store *store, const char *model, int64_t version, Arena *arena,
                        const VersionRecord **out, Error *err);
bool store_find_alias(Store *store, const char *model, const char *alias, Arena *arena,
                      const AliasRecord **out, Error *err);

/* Lists a VersionRecord for each model that the patterns allow, sorted by name: its live version,
 * or else its newest. */
bool store_list_models(Store *store, NamePatterns patterns, Page page, Arena *arena, Listing *out,
                       Error *err);

/* Lists the model's VersionRecords, oldest first, and all its AliasRecords, in one transaction. */
bool store_list_versions(Store *store, const char *model, Page page, Arena *arena,
                         Listing *versions, Listing *aliases, Error *err);

/* Gives NO_TAGS if there is no such version. */
bool store_find_tags(Store *store, const char *model, int64_t version, Arena *arena,
                     const char **out, Error *err);

/* The version must exist. A call that changes nothing adds no event to the history. */
bool store_set_tags(Store *store, const char *model, int64_t version, const char *tags,
                    Attribution by, Error *err);
bool store_set_alias(Store *store, const char *model, AliasRecord alias, Attribution by,
                     Error *err);

/* The alias must exist. */
bool store_delete_alias(Store *store, const char *model, const char *alias, Attribution by,
                        Error *err);

/* No alias may point at the version. */
bool store_delete_version(Store *store, const char *model, int64_t version, Attribution by,
                          Error *err);

/* Lists the VersionRecords that are older than the model's newest `keep` and have no alias. */
bool store_list_surplus_versions(Store *store, const char *model, size_t keep, Arena *arena,
                                 Listing *out, Error *err);

/* Deletes every version and alias, and cancels the model's unfinished jobs with `job_error`.
 * `found` is false if there was none of these. The version numbers and the history stay. */
bool store_delete_model(Store *store, const char *model, const char *job_error, Attribution by,
                        bool *found, Error *err);

/* Returns free pages to the file system, and refills the disk space that is reserved for
 * deleting on a full disk. Call it after deleting, which may have used that reserve. */
void store_shrink_models(Store *store);
