/* The stored models: their versions and aliases, and the loaded copies that serve. */
#pragma once

#include "fitd/base/attribution.h"
#include "fitd/model/import.h"
#include "fitd/model/model.h"
#include "fitd/model/recipe.h"
#include "fitd/service/idempotency.h"
#include "fitd/service/names.h"

/* A reference to one version in memory. It stays usable until it is cleared, even if the version
 * is deleted or its alias moves. */
typedef struct {
    Model *model;
    int64_t version;
    int64_t blob; /* the stored bytes that it was read from; 0 if it was never read */
} LoadedModel;

void loaded_model_clear(LoadedModel *loaded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoadedModel, loaded_model_clear)

/* Both see every change that has been acknowledged. models_peek does no I/O and no allocation,
 * and returns false unless the model is in memory. models_load reads it from disk if need be. */
bool models_peek(Service *service, const ModelRef *ref, LoadedModel *out);
bool models_load(Service *service, const ModelRef *ref, LoadedModel *out, Error *err);

/* Each writes the model's JSON document. The first is given its tags, in JSON. The second looks
 * them up, and writes null if it cannot. Here and in lists, a data set outside the patterns is
 * null. */
bool loaded_model_write(const LoadedModel *loaded, const char *name, const char *tags,
                        NamePatterns patterns, Writer *out, const char *key, Error *err);
bool models_write_document(Service *service, const LoadedModel *loaded, const char *name,
                           NamePatterns patterns, Writer *out, Error *err);

/* {models, total} */
bool models_write_list(Service *service, NamePatterns patterns, Page page, Writer *out, Error *err);

/* {name, versions, total, aliases, live_pinned} */
bool models_write_versions(Service *service, const char *name, NamePatterns patterns, Page page,
                           Writer *out, Error *err);

/* {name, events, total}, newest first. It also answers for a model that has been deleted. */
bool models_write_history(Service *service, const char *name, Page page, Writer *out, Error *err);

/* Replaces a version's tags with a JSON object, and writes {name, version, tags}. */
bool models_set_tags(Service *service, const ModelRef *ref, const char *tags, Attribution by,
                     Writer *out, Error *err);

/* Setting `live` pins it, so that it stops following new versions. Deleting `live` only unpins it.
 */
bool models_set_alias(Service *service, const char *name, const char *alias, int64_t version,
                      Attribution by, Error *err);
bool models_delete_alias(Service *service, const char *name, const char *alias, Attribution by,
                         Error *err);

/* Fails with ERR_CONFLICT while an alias points at the version. */
bool models_delete_version(Service *service, const char *name, int64_t version, Attribution by,
                           Error *err);

/* Also cancels the model's unfinished jobs, which would otherwise bring it back. Fails with
 * ERR_CONFLICT if its log holds rows, unless `erases_log`. */
bool models_delete(Service *service, const char *name, bool erases_log, Attribution by, Error *err);

/* The stored size, rounded up to a whole chunk. It gives 0 if it cannot tell. */
size_t stored_model_bytes(Service *service, const ModelRef *ref);

typedef struct {
    const char *name;
    int64_t version;
    const char *task;
} ListedVersion;

typedef struct {
    const ListedVersion *items;
    size_t count;
} VersionList;

/* Lists one model's versions, oldest first. If `name` is NULL, it lists each model's live version,
 * or else its newest, sorted by name, leaving out the models that the patterns do not allow. */
bool models_list(Service *service, const char *name, NamePatterns patterns, Arena *arena,
                 VersionList *out, Error *err);

/* A version as one file, to move it between servers. The file is the model's stored form. */
bool transfer_export(const LoadedModel *loaded, Buffer *file, Error *err);

typedef struct {
    const char *name;
    Text file;
    PromotionMode promote; /* not if_better */
    const char *tags;      /* a JSON object */
    const char *caller;
    const IdempotencyClaim *claim;
    const ImportOptions *options;
    const char *origin; /* of a copy: what it was made from, for the history */
} Import;

/* Makes the file the next version of `name`, and writes its model document with `promoted` and
 * `promotion`. ERR_INVALID unless the file is whole and sound. A repeat stores nothing, and writes
 * what the first call did. */
bool transfer_import(Service *service, const Import *import, int64_t *version, Writer *out,
                     Error *err);
