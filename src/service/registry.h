/* A cache of the models in memory, keyed by reference: NAME@3 or NAME@alias. A version and its
 * aliases have separate entries, which share one Model. An entry is in one of these states:
 *
 *     loading   One thread is reading the model from the store. Others that want it wait.
 *     stale     It was invalidated while loading. The loader may use the result, but not cache it.
 *     loaded    It holds a reference to the model.
 *
 *     absent --> loading --> loaded --- invalidated or evicted ---> absent
 *                   |
 *                   +------> stale ---- the load ends ------------> absent
 *
 * A load that fails or finds nothing leaves the entry absent, and the next waiter tries for
 * itself.
 *
 * Invariants:
 *  - Whoever changes what a reference means in the store invalidates it here before
 *    acknowledging the change. So a call that begins after the acknowledgement never gets the
 *    old model.
 *  - Models are immutable and reference-counted, so removing an entry disturbs no call in
 *    progress.
 *  - Eviction removes all of a model's entries together, since removing fewer would free
 *    nothing. */
#pragma once

#include "drift_keeper.h"
#include "fitd/service/status.h"
#include "fitd/store/store.h"

typedef struct Registry Registry;

/* Each model that enters the registry is given to `drift` to watch. */
Registry *registry_new(Store *store, DriftKeeper *drift);
void registry_free(Registry *registry);

/* Returns false unless the entry is loaded. */
bool registry_peek(Registry *registry, const ModelRef *ref, LoadedModel *out);

/* `out` must be {0}. It still has no model afterwards if the store has no such version or alias.
 * If a version is found but cannot be loaded, `out` has its number. */
bool registry_load(Registry *registry, const ModelRef *ref, LoadedModel *out, Error *err);

/* Caches a version that has just been stored, to save loading it. */
void registry_add(Registry *registry, const char *name, int64_t version, Model *model);

void registry_invalidate(Registry *registry, ModelRef ref);
void registry_invalidate_model(Registry *registry, const char *name);

/* For a replica, whose store changes without notice. Invalidates each reference that now means
 * another blob, and also the version that it meant, which would otherwise stay until memory ran
 * short. */
bool registry_invalidate_changed(Registry *registry, Error *err);

/* Implements status_loaded_versions. */
GArray *registry_list_versions(Registry *registry);

/* For budget_set_reclaimer. Evicts the least recently used model. */
bool registry_evict(void *registry);
