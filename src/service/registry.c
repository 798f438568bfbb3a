#include "registry.h"

#include "fitd/base/dictionary.h"
#include "fitd/base/locked.h"
#include "fitd/store/models.h"
#include "fitd/store/replication.h"

/* A model in memory, which its number and its aliases may each name. */
typedef struct {
    GList link;    /* in the registry's order of use */
    GSList *slots; /* at least one */
} Resident;

typedef struct {
    ModelRef ref;
    LoadedModel loaded; /* empty while a thread is loading it */
    bool stale;         /* it was forgotten while loading, so the result must not be kept */
    Resident *resident; /* NULL while it is empty */
} Slot;

/* The lock is never held over the store, a draw on the budget or the freeing of a model. */
struct Registry {
    Store *store;
    pthread_mutex_t lock;
    pthread_cond_t load_ended;
    GHashTable *slots;     /* a set of Slots, which begin with their keys */
    GHashTable *residents; /* by Model */
    GQueue by_use;         /* of Residents, the most recently used first */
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

static void slot_free(void *pointer)
{
    Slot *slot = pointer;
    loaded_model_clear(&slot->loaded);
    g_free(slot);
}

static void resident_free(void *pointer)
{
    Resident *resident = pointer;
    g_slist_free(resident->slots);
    g_free(resident);
}

Registry *registry_new(Store *store)
{
    Registry *registry = g_new0(Registry, 1);
    registry->store = store;
    registry->slots = g_hash_table_new_full(hash_ref, refs_equal, slot_free, NULL);
    registry->residents = g_hash_table_new_full(NULL, NULL, NULL, resident_free);
    pthread_mutex_init(&registry->lock, NULL);
    pthread_cond_init(&registry->load_ended, NULL);
    return registry;
}

void registry_free(Registry *registry)
{
    g_hash_table_unref(registry->residents);
    g_hash_table_unref(registry->slots);
    pthread_cond_destroy(&registry->load_ended);
    pthread_mutex_destroy(&registry->lock);
    g_free(registry);
}

static LoadedModel share(LoadedModel loaded)
{
    model_ref(loaded.model);
    return loaded;
}

static LoadedModel use_slot(Registry *registry, Slot *slot)
{
    GList *link = &slot->resident->link;
    if (link != registry->by_use.head) {
        g_queue_unlink(&registry->by_use, link);
        g_queue_push_head_link(&registry->by_use, link);
    }
    return share(slot->loaded);
}

static Slot *add_slot(Registry *registry, ModelRef ref)
{
    Slot *slot = g_new(Slot, 1);
    *slot = (Slot){.ref = ref};
    g_hash_table_add(registry->slots, slot);
    return slot;
}

static void fill_slot(Registry *registry, Slot *slot, LoadedModel loaded)
{
    Resident *resident = g_hash_table_lookup(registry->residents, loaded.model);
    if (!resident) {
        resident = g_new(Resident, 1);
        *resident = (Resident){.link.data = resident};
        g_hash_table_insert(registry->residents, loaded.model, resident);
        g_queue_push_head_link(&registry->by_use, &resident->link);
    }
    resident->slots = g_slist_prepend(resident->slots, slot);
    slot->resident = resident;
    slot->loaded = share(loaded);
}

/* A full slot moves to `forgotten`, to be freed once the lock is released. */
static void forget_slot(Registry *registry, Slot *slot, GSList **forgotten)
{
    Resident *resident = slot->resident;
    slot->stale = true;
    if (!resident)
        return;
    g_hash_table_steal(registry->slots, slot);
    *forgotten = g_slist_prepend(*forgotten, slot);
    resident->slots = g_slist_remove(resident->slots, slot);
    if (!resident->slots) {
        g_queue_unlink(&registry->by_use, &resident->link);
        g_hash_table_remove(registry->residents, slot->loaded.model);
    }
}

bool registry_peek(Registry *registry, const ModelRef *ref, LoadedModel *out)
{
    LOCK_SCOPE(&registry->lock);
    Slot *slot = g_hash_table_lookup(registry->slots, ref);
    if (!slot || !slot->loaded.model)
        return false;
    *out = use_slot(registry, slot);
    return true;
}

void registry_add(Registry *registry, const char *name, int64_t version, Model *model)
{
    ModelRef ref = model_ref_to_version(name, version);
    LOCK_SCOPE(&registry->lock);
    if (!g_hash_table_contains(registry->slots, &ref))
        fill_slot(registry, add_slot(registry, ref),
                  (LoadedModel){.model = model, .version = version});
}

/* Gives an empty slot, for this thread to fill; or else NULL and the model. Threads that want the
 * same model wait for one of them to load it. */
static Slot *begin_load(Registry *registry, const ModelRef *ref, LoadedModel *out)
{
    LOCK_SCOPE(&registry->lock);
    for (;;) {
        Slot *slot = g_hash_table_lookup(registry->slots, ref);
        if (!slot)
            return add_slot(registry, *ref);
        if (slot->loaded.model) {
            *out = use_slot(registry, slot);
            return NULL;
        }
        pthread_cond_wait(&registry->load_ended, &registry->lock);
    }
}

static void end_load(Registry *registry, Slot *slot, LoadedModel loaded)
{
    LOCK_SCOPE(&registry->lock);
    if (loaded.model && !slot->stale)
        fill_slot(registry, slot, loaded);
    else
        g_hash_table_remove(registry->slots, slot);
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

static bool load_version(Registry *registry, const ModelRef *ref, LoadedModel *out, Error *err)
{
    Slot *slot = begin_load(registry, ref, out);
    if (!slot)
        return true;
    bool read = read_version(registry->store, ref, out, err);
    end_load(registry, slot, *out);
    return read;
}

/* Between our two reads, the alias may have moved on and its old version been deleted. */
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
        TRY(load_version(registry, &version, out, err));
    }
    return true;
}

bool registry_load(Registry *registry, const ModelRef *ref, LoadedModel *out, Error *err)
{
    if (ref->version != 0)
        return load_version(registry, ref, out, err);
    Slot *slot = begin_load(registry, ref, out);
    if (!slot)
        return true;
    bool followed = follow_alias(registry, ref, out, err);
    end_load(registry, slot, *out);
    return followed;
}

void registry_forget(Registry *registry, ModelRef ref)
{
    GSList *forgotten = NULL;
    pthread_mutex_lock(&registry->lock);
    Slot *slot = g_hash_table_lookup(registry->slots, &ref);
    if (slot)
        forget_slot(registry, slot, &forgotten);
    pthread_mutex_unlock(&registry->lock);
    g_slist_free_full(forgotten, slot_free);
}

void registry_forget_model(Registry *registry, const char *name)
{
    GSList *forgotten = NULL;
    pthread_mutex_lock(&registry->lock);
    g_autoptr(GList) slots = g_hash_table_get_keys(registry->slots);
    for (const GList *link = slots; link; link = link->next) {
        Slot *slot = link->data;
        if (g_str_equal(slot->ref.name, name))
            forget_slot(registry, slot, &forgotten);
    }
    pthread_mutex_unlock(&registry->lock);
    g_slist_free_full(forgotten, slot_free);
}

/* Copies of the full slots, which do not hold their models. */
static GArray *copy_slots(Registry *registry)
{
    GArray *copies = g_array_new(false, false, sizeof(Slot));
    GHashTableIter slots;
    LOCK_SCOPE(&registry->lock);
    g_hash_table_iter_init(&slots, registry->slots);
    for (void *key; g_hash_table_iter_next(&slots, &key, NULL);)
        if (((const Slot *)key)->loaded.model)
            g_array_append_vals(copies, key, 1);
    return copies;
}

bool registry_forget_changed(Registry *registry, Error *err)
{
    g_autoptr(GArray) copies = copy_slots(registry);
    const Slot *slots = (const void *)copies->data;
    g_autofree BlobQuery *queries = g_new(BlobQuery, copies->len);
    for (size_t i = 0; i < copies->len; i++)
        queries[i] = (BlobQuery){slots[i].ref.name, slots[i].ref.alias, slots[i].ref.version, 0};
    TRY(store_find_blobs(registry->store, queries, copies->len, err));
    for (size_t i = 0; i < copies->len; i++) {
        if (queries[i].blob == slots[i].loaded.blob)
            continue;
        registry_forget(registry, slots[i].ref);
        registry_forget(registry, model_ref_to_version(slots[i].ref.name, slots[i].loaded.version));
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
        const Slot *slot = ((const Resident *)link->data)->slots->data;
        ModelRef ref = model_ref_to_version(slot->ref.name, slot->loaded.version);
        if (g_hash_table_add(listed, g_memdup2(&ref, sizeof ref)))
            g_array_append_vals(versions, &(ServedModel){ref, share(slot->loaded)}, 1);
    }
    return versions;
}

bool registry_evict(void *context)
{
    Registry *registry = context;
    GSList *forgotten = NULL;
    pthread_mutex_lock(&registry->lock);
    const Resident *oldest = g_queue_peek_tail(&registry->by_use);
    for (GSList *link = oldest ? oldest->slots : NULL, *next; link; link = next) {
        next = link->next;
        forget_slot(registry, link->data, &forgotten);
    }
    pthread_mutex_unlock(&registry->lock);
    bool evicted = forgotten != NULL;
    g_slist_free_full(forgotten, slot_free);
    return evicted;
}
