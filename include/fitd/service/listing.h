/* The stored models as C arrays, for the replies of the Open Inference Protocol. */
#pragma once

#include "fitd/base/arena.h"
#include "fitd/service/service.h"

typedef struct {
    const char *name;
    int64_t version;
    const char *task;
} ListedVersion;

typedef struct {
    const ListedVersion *items;
    size_t count;
} VersionList;

/* Lists each model's live version, or else its newest, sorted by name. */
bool list_all_models(Service *service, Arena *arena, VersionList *out, Error *err);

/* Lists one model's versions, oldest first. */
bool list_all_versions(Service *service, const char *name, Arena *arena, VersionList *out,
                       Error *err);
