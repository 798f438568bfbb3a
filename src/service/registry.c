#include "registry.h"

#include "fitd/base/locked.h"
#include "fitd/store/models.h"
#include "fitd/store/replication.h"

/* A model in memory, with the entries for its version number and its aliases. */
typedef struct {
    GList link;      /* in the registry's order of use */
    GSList *entries; /* at least one */
} CachedModel;

typedef struct {
    ModelRef ref;
    LoadedModel loaded;  /* empty while a thread is loading it */
    bool stale;          /* invalidated while loading, so the result must not be cached */
    CachedModel *cached; /* NULL while loading */
} CacheEntry;

/* The lock is never held while reading the store, drawing on the budget or freeing a model. */
struct Registry {
    Store *store;
    DriftKeeper *drift;
    pthread_mutex_t lock;
    pthread_cond_t load_ended;
    GHashTable *entries; /* a set of CacheEntries, each of which begins with its key */
    GHashTable *models;  /* by Model */
    GQueue by_use;       /* of CachedModels, the most recently used first */
};

static guint hash_ref(const void *key)
{
    const ModelRef *ref = key;
    return (string_hash(ref->name) * 31 + string_hash(ref->alias)) * 31 + (guint)ref->version;
}

static gboolean refs_equal(const void *left, const void *right)
{
    const ModelRef *a = left, *b = right;
    return a->version == b->version && g_str_equal(a->name, b->name) &&
           g_str_equal(a->alias, b->alias);
}

static void entry_free(void *pointer)
{
    CacheEntry *entry = pointer;
    loaded_model_clear(&entry->loaded);
    g_free(entry);
}

/* A g_autoslist that is declared before LOCK_SCOPE frees its entries after the lock is released. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheEntry, entry_free)

static void cached_model_free(void *pointer)
{
    CachedModel *cached = pointer;
    g_slist_free(cached->entries);
    g_free(cached);
}

Registry *registry_new(Store *store, DriftKeeper *drift)
{
    Registry *registry = g_new0(Registry, 1);
    registry->store = store;
    registry->drift = drift;
    registry->entries = g_hash_table_new_full(hash_ref, refs_equal, entry_free, NULL);
    registry->models = g_hash_table_new_full(NULL, NULL, NULL, cached_model_free);
    return registry;
}

void registry_free(Registry *registry)
{
    g_hash_table_unref(registry->models);
    g_hash_table_unref(registry->entries);
    g_free(registry);
}

static LoadedModel new_reference(LoadedModel loaded)
{
    model_ref(loaded.model);
    return loaded;
}

static LoadedModel use_entry(Registry *registry, CacheEntry *entry)
{
    GList *link = &entry->cached->link;
    if (link != registry->by_use.head) {
        g_queue_unlink(&registry->by_use, link);
        g_queue_push_head_link(&registry->by_use, link);
    }
    return new_reference(entry->loaded);
}

static CacheEntry *add_entry(Registry *registry, ModelRef ref)
{
    CacheEntry *entry = g_new(CacheEntry, 1);
    *entry = (CacheEntry){.ref = ref};
    g_hash_table_add(registry->entries, entry);
    return entry;
}

static void fill_entry(Registry *registry, CacheEntry *entry, LoadedModel loaded)
{
    CachedModel *cached = g_hash_table_lookup(registry->models, loaded.model);
    if (!cached) {
        cached = g_new(CachedModel, 1);
        *cached = (CachedModel){.link.data = cached};
        g_hash_table_insert(registry->models, loaded.model, cached);
        g_queue_push_head_link(&registry->by_use, &cached->link);
    }
    cached->entries = g_slist_prepend(cached->entries, entry);
    entry->cached = cached;
    entry->loaded = new_reference(loaded);
}

/* A loaded entry moves to `removed`, to be freed once the lock is released. One that is loading
 * is only marked as stale. */
static void invalidate_entry(Registry *registry, CacheEntry *entry, GSList **removed)
{
    CachedModel *cached = entry->cached;
    entry->stale = true;
    if (!cached)
        return;
    g_hash_table_steal(registry->entries, entry);
    *removed = g_slist_prepend(*removed, entry);
    cached->entries = g_slist_remove(cached->entries, entry);
    if (!cached->entries) {
        g_queue_unlink(&registry->by_use, &cached->link);
        g_hash_table_remove(registry->models, entry->loaded.model);
    }
}

bool registry_peek(Registry *registry, const ModelRef *ref, LoadedModel *out)
{
    LOCK_SCOPE(&registry->lock);
    CacheEntry *entry = g_hash_table_lookup(registry->entries, ref);
    if (!entry || !entry->loaded.model)
        return false;
    *out = use_entry(registry, entry);
    return true;
}

void registry_add(Registry *registry, const char *name, int64_t version, Model *model)
{
    ModelRef ref = model_ref_to_version(name, version);
    drift_keeper_watch(registry->drift, &ref, model);
    LOCK_SCOPE(&registry->lock);
    if (!g_hash_table_contains(registry->entries, &ref))
        fill_entry(registry, add_entry(registry, ref),
                   (LoadedModel){.model = model, .version = version});
}

/* Returns a new entry, which this thread must load; or returns NULL and sets `out` to the cached
 * model. If another thread is loading the entry, it waits for that thread first. */
static CacheEntry *begin_load(Registry *registry, const ModelRef *ref, LoadedModel *out)
{
    LOCK_SCOPE(&registry->lock);
    for (;;) {
        CacheEntry *entry = g_hash_table_lookup(registry->entries, ref);
        if (!entry)
            return add_entry(registry, *ref);
        if (entry->loaded.model) {
            *out = use_entry(registry, entry);
            return NULL;
        }
        pthread_cond_wait(&registry->load_ended, &registry->lock);
    }
}

static void end_load(Registry *registry, CacheEntry *entry, LoadedModel loaded)
{
    LOCK_SCOPE(&registry->lock);
    if (loaded.model && !entry->stale)
        fill_entry(registry, entry, loaded);
    else
        g_hash_table_remove(registry->entries, entry);
    pthread_cond_broadcast(&registry->load_ended);
}

static bool load_model(Source source, void *out, Error *err)
{
    return model_load(source, out, err);
}

static bool read_version(Store *store, const ModelRef *ref, LoadedModel *out, Error *err)
{
    Error cause;
    out->version = ref->version;
    if (store_load_version(store, ref->name, ref->version, (Loader){load_model, &out->model},
                           &out->blob, &cause))
        return true;
    return fail(err, cause.kind, NULL, "cannot load %s@%" G_GINT64_FORMAT ": %s%s", ref->name,
                ref->version, cause.message,
                cause.kind == ERR_DAMAGED ? "; train it again, or use another version" : "");
}

/* Reads the alias and then its version. In between, the alias may have moved and its old version
 * been deleted, so it tries again until the alias stays the same. */
static bool follow_alias(Registry *registry, const ModelRef *ref, LoadedModel *out, Error *err)
{
    ModelRef version = {0};
    while (!out->model) {
        g_auto(Arena) arena = {0};
        const AliasRecord *alias;
        TRY(store_find_alias(registry->store, ref->name, ref->alias, &arena, &alias, err));
        if (!alias || alias->version == version.version)
            break;
        version = model_ref_to_version(ref->name, alias->version);
        TRY(registry_load(registry, &version, out, err));
    }
    return true;
}

bool registry_load(Registry *registry, const ModelRef *ref, LoadedModel *out, Error *err)
{
    CacheEntry *entry = begin_load(registry, ref, out);
    if (!entry)
        return true;
    bool loaded = ref->version != 0 ? read_version(registry->store, ref, out, err)
                                    : follow_alias(registry, ref, out, err);
    if (ref->version != 0 && out->model)
        drift_keeper_watch(registry->drift, ref, out->model);
    end_load(registry, entry, *out);
    return loaded;
}

void registry_invalidate(Registry *registry, ModelRef ref)
{
    g_autoslist(CacheEntry) removed = NULL;
    LOCK_SCOPE(&registry->lock);
    CacheEntry *entry = g_hash_table_lookup(registry->entries, &ref);
    if (entry)
        invalidate_entry(registry, entry, &removed);
}

void registry_invalidate_model(Registry *registry, const char *name)
{
    g_autoslist(CacheEntry) removed = NULL;
    LOCK_SCOPE(&registry->lock);
    g_autoptr(GList) entries = g_hash_table_get_keys(registry->entries);
    for (const GList *link = entries; link; link = link->next) {
        CacheEntry *entry = link->data;
        if (g_str_equal(entry->ref.name, name))
            invalidate_entry(registry, entry, &removed);
    }
}

/* Copies of the loaded entries. The copies hold no references to their models. */
static GArray *copy_entries(Registry *registry)
{
    GArray *copies = g_array_new(false, false, sizeof(CacheEntry));
    GHashTableIter entries;
    LOCK_SCOPE(&registry->lock);
    g_hash_table_iter_init(&entries, registry->entries);
    for (void *key; g_hash_table_iter_next(&entries, &key, NULL);)
        if (((const CacheEntry *)key)->loaded.model)
            g_array_append_vals(copies, key, 1);
    return copies;
}

bool registry_invalidate_changed(Registry *registry, Error *err)
{
    g_autoptr(GArray) copies = copy_entries(registry);
    const CacheEntry *entries = (const void *)copies->data;
    g_autofree BlobQuery *queries = g_new(BlobQuery, copies->len);
    for (size_t i = 0; i < copies->len; i++)
        queries[i] =
            (BlobQuery){entries[i].ref.name, entries[i].ref.alias, entries[i].ref.version, 0};
    TRY(store_find_blobs(registry->store, queries, copies->len, err));
    for (size_t i = 0; i < copies->len; i++) {
        if (queries[i].blob == entries[i].loaded.blob)
            continue;
        registry_invalidate(registry, entries[i].ref);
        registry_invalidate(registry,
                            model_ref_to_version(entries[i].ref.name, entries[i].loaded.version));
    }
    return true;
}

static void served_model_clear(void *served)
{
    loaded_model_clear(&((ServedModel *)served)->loaded);
}

GArray *registry_list_versions(Registry *registry)
{
    GArray *versions = g_array_new(false, false, sizeof(ServedModel));
    g_array_set_clear_func(versions, served_model_clear);
    g_autoptr(GHashTable) listed = g_hash_table_new_full(hash_ref, refs_equal, g_free, NULL);

    LOCK_SCOPE(&registry->lock);
    for (const GList *link = registry->by_use.head; link; link = link->next) {
        const CacheEntry *entry = ((const CachedModel *)link->data)->entries->data;
        ModelRef ref = model_ref_to_version(entry->ref.name, entry->loaded.version);
        if (g_hash_table_add(listed, g_memdup2(&ref, sizeof ref)))
            g_array_append_vals(versions, &(ServedModel){ref, new_reference(entry->loaded)}, 1);
    }
    return versions;
}

bool registry_evict(void *context)
{
    Registry *registry = context;
    g_autoslist(CacheEntry) removed = NULL;
    LOCK_SCOPE(&registry->lock);
    const CachedModel *oldest = g_queue_peek_tail(&registry->by_use);
    for (GSList *link = oldest ? oldest->entries : NULL, *next; link; link = next) {
        next = link->next;
        invalidate_entry(registry, link->data, &removed);
    }
    return removed != NULL;
}
