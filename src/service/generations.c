#include "generations.h"

#include "fitd/base/locked.h"
#include "fitd/base/log.h"

struct Generations {
    Store *store;
    Segments *segments;

    /* A name is looked up and its hold is taken under this lock. So a generation that is seen
     * under the lock to have no name and no hold can never be held again. */
    pthread_mutex_t lock;
    GArray *holds; /* an int64_t for each hold; the queue's bound keeps them few */
};

Generations *generations_new(Store *store, Segments *segments)
{
    Generations *generations = g_new0(Generations, 1);
    generations->store = store;
    generations->segments = segments;
    generations->holds = g_array_new(false, false, sizeof(int64_t));
    return generations;
}

void generations_free(Generations *generations)
{
    g_array_unref(generations->holds);
    g_free(generations);
}

static size_t find_hold(const Generations *generations, int64_t id)
{
    for (size_t i = 0; i < generations->holds->len; i++)
        if (g_array_index(generations->holds, int64_t, i) == id)
            return i;
    return NOT_FOUND;
}

static bool is_unused(Generations *generations, int64_t id)
{
    LOCK_SCOPE(&generations->lock);
    Error err;
    bool named;
    return find_hold(generations, id) == NOT_FOUND &&
           store_generation_is_named(generations->store, id, &named, &err) && !named;
}

bool generations_drop_if_unused(Generations *generations, int64_t id)
{
    Error err;
    if (!is_unused(generations, id))
        return false;
    if (store_drop_generation(generations->store, id, &err))
        return true;
    log_event(LOG_WARNING, "unused rows stay until the next start: %s", err.message);
    return false;
}

void generations_hold(Generations *generations, int64_t id)
{
    LOCK_SCOPE(&generations->lock);
    g_array_append_val(generations->holds, id);
}

bool generations_hold_named(Generations *generations, const char *name, int64_t *id, Error *err)
{
    LOCK_SCOPE(&generations->lock);
    TRY(store_named_generation(generations->store, name, id, err));
    if (*id != 0)
        g_array_append_vals(generations->holds, id, 1);
    return true;
}

void generations_release(Generations *generations, int64_t id)
{
    pthread_mutex_lock(&generations->lock);
    g_array_remove_index_fast(generations->holds, (guint)find_hold(generations, id));
    pthread_mutex_unlock(&generations->lock);
    if (generations_drop_if_unused(generations, id)) {
        segments_sweep(generations->segments);
        store_shrink_datasets(generations->store);
    }
}

static bool save_table(const void *table, Sink sink, Error *err)
{
    return table_save(table, sink, err);
}

bool generations_add(Generations *generations, const Table *table, const Warnings *warnings,
                     int64_t *id, Error *err)
{
    g_auto(Arena) arena = {0};
    DatasetRecord record = {.rows = (int64_t)table->rows, .columns = (int64_t)table->width};
    int64_t previous;
    TRY(record.warnings = warnings_json(warnings, &arena, err));
    TRY(store_add_generation(generations->store, &record, (Saver){save_table, table}, id, &previous,
                             err));
    generations_hold(generations, *id);
    return true;
}

bool generations_remove_name(Generations *generations, const char *name, bool *found, Error *err)
{
    int64_t previous;
    TRY(store_remove_dataset_name(generations->store, name, &previous, err));
    if (previous != 0)
        generations_drop_if_unused(generations, previous);
    *found = previous != 0;
    return true;
}

bool generations_sweep(Generations *generations, Error *err)
{
    g_auto(Arena) arena = {0};
    Listing unnamed;
    TRY(store_list_unnamed(generations->store, &arena, &unnamed, err));
    const int64_t *ids = unnamed.records;
    for (size_t i = 0; i < unnamed.count; i++)
        generations_drop_if_unused(generations, ids[i]);
    segments_sweep(generations->segments);
    return true;
}
