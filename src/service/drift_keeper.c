#include "drift_keeper.h"

#include "fitd/base/budget.h"
#include "fitd/base/log.h"
#include "fitd/base/pool.h"
#include "fitd/service/drift.h"
#include "fitd/store/models.h"
#include "stop_signal.h"

enum { SAVE_MICROSECONDS = G_USEC_PER_SEC, SAVES_PER_SWEEP = 60 };

/* A counter's link to the keeper. The counter owns it. */
typedef struct {
    DriftKeeper *keeper;
    DriftCounter *counter;
    ModelRef version;
} Watch;

/* It never changes, and is reference-counted so that it can be saved without the lock. */
typedef struct {
    DriftRecord record;
    Arena arena;
} Unsaved;

typedef struct {
    ModelRef version;
    int64_t day;
    Buffer counts;
} Unsent;

struct DriftKeeper {
    Store *store;
    Forwarder *forwarder;
    Pool *thread;
    StopSignal stop;

    /* The locks, in the order in which they are taken. */
    pthread_mutex_t write_lock; /* held while saving or sweeping */
    pthread_mutex_t lock;
    GHashTable *unsaved; /* a set of Unsaved */
    GSList *unsent;      /* for the forwarder, the newest first */
    pthread_mutex_t counted_lock;
    GSList *counted; /* the Watches whose counters have counts, each with a reference to it */
};

static guint hash_record(const void *key)
{
    const DriftRecord *record = key;
    return (string_hash(record->model) * 31 + (guint)record->version) * 31 + (guint)record->day;
}

static gboolean records_equal(const void *left, const void *right)
{
    const DriftRecord *a = left, *b = right;
    return a->version == b->version && a->day == b->day && g_str_equal(a->model, b->model);
}

static void unsaved_clear(void *unsaved)
{
    arena_clear(&((Unsaved *)unsaved)->arena);
}

/* The caller holds `lock`, unless nobody else has the record. */
static void unsaved_unref(void *unsaved)
{
    g_rc_box_release_full(unsaved, unsaved_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unsaved, unsaved_unref)

static void unsent_free(Unsent *unsent)
{
    buffer_clear(&unsent->counts);
    g_free(unsent);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unsent, unsent_free)

static void queue_counter(Watch *watch)
{
    LOCK_SCOPE(&watch->keeper->counted_lock);
    watch->keeper->counted = g_slist_prepend(watch->keeper->counted, watch);
}

static void on_first_count(void *context)
{
    Watch *watch = context;
    drift_counter_ref(watch->counter);
    queue_counter(watch);
}

void drift_keeper_watch(DriftKeeper *keeper, const ModelRef *version, const Model *model)
{
    Watch watch = {keeper, model_drift_counter(model), *version};
    if (watch.counter)
        drift_counter_watch(watch.counter, on_first_count, g_memdup2(&watch, sizeof watch));
}

bool drift_record_load(const DriftRecord *record, const DriftCounter *counter, DriftCounts *out,
                       Error *err)
{
    Text rest = record->counts;
    bool loaded = drift_counts_load(source_from(&rest), out, err);
    if (loaded && drift_counts_fit(out, counter))
        return true;
    drift_counts_clear(out);
    TRY(loaded || err->kind == ERR_DAMAGED);
    log_event(LOG_WARNING,
              "some drift counts of %s@%" G_GINT64_FORMAT " are damaged, and are left out",
              record->model, record->version);
    return true;
}

/* Adds counts to one of a version's records. The caller holds `lock`. */
static bool add_to_record(const Watch *to, int64_t day, const DriftCounts *added, Error *err)
{
    DriftKeeper *keeper = to->keeper;
    g_auto(Arena) arena = {0};
    g_auto(DriftCounts) counts = {0};
    g_auto(Buffer) bytes = {0};
    DriftRecord key = {.model = to->version.name, .version = to->version.version, .day = day};
    const DriftRecord *old = g_hash_table_lookup(keeper->unsaved, &key);
    if (!old) {
        Listing stored;
        TRY(store_list_drift(keeper->store, key.model, key.version, day, day, &arena, &stored,
                             err));
        old = stored.count > 0 ? stored.records : NULL;
    }
    TRY(!old || drift_record_load(old, to->counter, &counts, err));
    TRY((day == DRIFT_LATEST ? drift_add_window : drift_add_total)(&counts, added, err));
    TRY(drift_counts_save(&counts, &bytes, err));

    g_autoptr(Unsaved) unsaved = g_rc_box_new0(Unsaved);
    DriftSummary summary = drift_summarise(to->counter, &counts);
    unsaved->record = (DriftRecord){.model = arena_text(&unsaved->arena, text_of(key.model), err),
                                    .version = key.version,
                                    .day = day,
                                    .served = time(NULL),
                                    .rows = summary.rows,
                                    .drifted_features = summary.drifted_features,
                                    .max_psi = summary.max_psi,
                                    .prediction_psi = summary.prediction_psi,
                                    .prediction_drifted = summary.prediction_drifted,
                                    .counts.length = bytes.length};
    TRY(unsaved->record.model);
    unsaved->record.counts.bytes = buffer_give_to(&bytes, &unsaved->arena);
    g_hash_table_add(keeper->unsaved, g_steal_pointer(&unsaved));
    return true;
}

static bool add_counts(const Watch *to, int64_t day, const DriftCounts *added, Error *err)
{
    TRY(add_to_record(to, DRIFT_LATEST, added, err) && add_to_record(to, day, added, err));
    if (!to->keeper->forwarder)
        return true;
    g_autoptr(Unsent) unsent = g_new(Unsent, 1);
    *unsent = (Unsent){.version = to->version, .day = day};
    TRY(drift_counts_save(added, &unsent->counts, err));
    to->keeper->unsent = g_slist_prepend(to->keeper->unsent, g_steal_pointer(&unsent));
    return true;
}

bool drift_keeper_add(DriftKeeper *keeper, const ModelRef *version, DriftCounter *counter,
                      int64_t day, const DriftCounts *counts, Error *err)
{
    LOCK_SCOPE(&keeper->lock);
    return add_counts(&(Watch){keeper, counter, *version}, day, counts, err);
}

/* The caller holds `lock`. */
static void collect(DriftKeeper *keeper)
{
    pthread_mutex_lock(&keeper->counted_lock);
    g_autoptr(GSList) counted = g_slist_reverse(g_steal_pointer(&keeper->counted));
    pthread_mutex_unlock(&keeper->counted_lock);

    for (const GSList *link = counted; link; link = link->next) {
        Watch *watch = link->data;
        g_auto(DriftCounts) counts = {0};
        int64_t day;
        Error err;
        if (!drift_counter_take(watch->counter, &counts, &day, &err)) {
            queue_counter(watch);
            continue;
        }
        if (!add_counts(watch, day, &counts, &err))
            log_event(LOG_WARNING, "some drift counts of %s are lost: %s", watch->version.name,
                      err.message);
        drift_counter_unref(watch->counter);
    }
}

static int by_day(const void *a, const void *b)
{
    int64_t left = ((const DriftRecord *)a)->day, right = ((const DriftRecord *)b)->day;
    return (left > right) - (left < right);
}

static int last_served_first(const void *a, const void *b)
{
    int64_t left = ((const DriftRecord *)a)->served, right = ((const DriftRecord *)b)->served;
    return (left < right) - (left > right);
}

bool drift_keeper_list(DriftKeeper *keeper, const ModelRef *version, int64_t first, int64_t last,
                       Arena *arena, Listing *out, Error *err)
{
    Listing stored;
    DriftRecord *records;
    size_t count = 0;
    LOCK_SCOPE(&keeper->lock);
    collect(keeper);
    TRY(version ? store_list_drift(keeper->store, version->name, version->version, first, last,
                                   arena, &stored, err)
                : store_list_latest_drift(keeper->store, NULL, arena, &stored, err));
    TRY(ARENA_NEW(arena, records, stored.count + g_hash_table_size(keeper->unsaved), err));
    for (size_t i = 0; i < stored.count; i++) {
        records[count] = ((const DriftRecord *)stored.records)[i];
        count += !g_hash_table_contains(keeper->unsaved, &records[count]);
    }

    g_autoptr(GList) unsaved = g_hash_table_get_keys(keeper->unsaved);
    for (const GList *link = unsaved; link; link = link->next) {
        DriftRecord copy = *(const DriftRecord *)link->data;
        if (copy.day < first || copy.day > last ||
            (version &&
             (copy.version != version->version || !g_str_equal(copy.model, version->name))))
            continue;
        copy.model = arena_text(arena, text_of(copy.model), err);
        copy.counts.bytes = version ? arena_text(arena, copy.counts, err) : "";
        TRY(copy.model && copy.counts.bytes);
        records[count++] = copy;
    }
    qsort(records, count, sizeof *records, version ? by_day : last_served_first);
    *out = (Listing){records, count, count};
    return true;
}

/* The caller holds `write_lock`. */
static bool save(DriftKeeper *keeper, Error *err)
{
    pthread_mutex_lock(&keeper->lock);
    collect(keeper);
    guint count;
    g_autofree void **held = g_hash_table_get_keys_as_array(keeper->unsaved, &count);
    g_autofree DriftRecord *records = g_new(DriftRecord, count);
    for (size_t i = 0; i < count; i++)
        records[i] = ((Unsaved *)g_rc_box_acquire(held[i]))->record;
    g_autoslist(Unsent) unsent = g_slist_reverse(g_steal_pointer(&keeper->unsent));
    pthread_mutex_unlock(&keeper->lock);

    for (const GSList *link = unsent; link; link = link->next) {
        const Unsent *sent = link->data;
        forwarder_add_drift(keeper->forwarder, &sent->version, sent->day,
                            buffer_text(&sent->counts));
    }
    bool saved = count == 0 || store_put_drift(keeper->store, records, count, err);

    LOCK_SCOPE(&keeper->lock);
    for (size_t i = 0; i < count; i++) {
        if (saved && g_hash_table_lookup(keeper->unsaved, held[i]) == held[i])
            g_hash_table_remove(keeper->unsaved, held[i]);
        unsaved_unref(held[i]);
    }
    return saved;
}

/* It saves first, or unsaved counts would bring a deleted version back. `model` may be NULL. */
static bool sweep(DriftKeeper *keeper, const char *model, Error *err)
{
    g_auto(Arena) arena = {0};
    Listing latest;
    TRY(save(keeper, err) && store_list_latest_drift(keeper->store, model, &arena, &latest, err));
    const DriftRecord *records = latest.records;
    for (size_t i = 0; i < latest.count; i++) {
        const VersionRecord *version;
        TRY(store_find_version(keeper->store, records[i].model, records[i].version, &arena,
                               &version, err));
        TRY(version ||
            store_delete_drift(keeper->store, records[i].model, records[i].version, err));
    }
    return store_prune_drift(keeper->store, drift_today() - DRIFT_KEPT_DAYS + 1, err);
}

void drift_keeper_sweep(DriftKeeper *keeper, const char *model)
{
    Error err;
    LOCK_SCOPE(&keeper->write_lock);
    if (!sweep(keeper, model, &err))
        log_event(LOG_WARNING, "old drift counts stay for now: %s", err.message);
}

/* A run of failures is logged only at its start. */
static void run(void *context)
{
    RESERVE_SCOPE;
    DriftKeeper *keeper = context;
    bool failing = false;
    for (size_t round = 0, goes_on = true; goes_on; round++) {
        Error err;
        goes_on = stop_signal_sleep(&keeper->stop, SAVE_MICROSECONDS);
        LOCK_SCOPE(&keeper->write_lock);
        bool saved = goes_on && round % SAVES_PER_SWEEP == 0 ? sweep(keeper, NULL, &err)
                                                             : save(keeper, &err);
        if (!saved && !failing)
            log_event(LOG_WARNING, "saving drift counts is held up: %s", err.message);
        failing = !saved;
    }
}

DriftKeeper *drift_keeper_new(Store *store, Forwarder *forwarder)
{
    DriftKeeper *keeper = g_new0(DriftKeeper, 1);
    keeper->store = store;
    keeper->forwarder = forwarder;
    keeper->unsaved = g_hash_table_new_full(hash_record, records_equal, unsaved_unref, NULL);
    keeper->thread = pool_new("drift", 1, 0);
    pool_submit(keeper->thread, run, keeper);
    return keeper;
}

void drift_keeper_free(DriftKeeper *keeper)
{
    stop_signal_raise(&keeper->stop);
    pool_free(keeper->thread);
    for (const GSList *link = keeper->counted; link; link = link->next)
        drift_counter_unref(((Watch *)link->data)->counter);
    g_slist_free(keeper->counted);
    g_hash_table_unref(keeper->unsaved);
    g_free(keeper);
}
