#include "segments.h"

#include "fitd/base/locked.h"
#include "fitd/base/log.h"

struct Segments {
    Store *store;
    Pool *background;
    pthread_mutex_t sweeping; /* so that a sweep ends only when those before it have */

    pthread_mutex_t lock; /* guards the rest */
    GHashTable *holds;    /* the count for each id */
    int64_t last_id;
    bool has_unlisted; /* some may be waiting for their holds to end */
    bool sweep_is_queued;
};

Segments *segments_new(Store *store, Pool *background)
{
    Segments *segments = g_new(Segments, 1);
    *segments =
        (Segments){.store = store, .background = background, .holds = g_hash_table_new(NULL, NULL)};
    return segments;
}

void segments_free(Segments *segments)
{
    g_hash_table_unref(segments->holds);
    g_free(segments);
}

bool segments_start(Segments *segments, Error *err)
{
    return store_last_segment_id(segments->store, &segments->last_id, err);
}

/* Returns the new count. */
static size_t change_holds(Segments *segments, int64_t id, int change)
{
    void *key = GSIZE_TO_POINTER(id);
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(segments->holds, key)) + (size_t)change;
    if (count == 0)
        g_hash_table_remove(segments->holds, key);
    else
        g_hash_table_insert(segments->holds, key, GSIZE_TO_POINTER(count));
    return count;
}

static void hold(Segments *segments, int64_t id, GArray *held)
{
    change_holds(segments, id, 1);
    g_array_append_val(held, id);
}

bool segments_hold_list(Segments *segments, int64_t generation, GArray *list, int64_t *revision,
                        GArray *held, Error *err)
{
    LOCK_SCOPE(&segments->lock);
    g_array_set_size(list, 0);
    TRY(store_list_segments(segments->store, generation, list, revision, err));
    for (size_t i = 0; i < list->len; i++)
        hold(segments, g_array_index(list, SegmentRecord, i).id, held);
    return true;
}

int64_t segments_hold_new(Segments *segments, GArray *held)
{
    LOCK_SCOPE(&segments->lock);
    hold(segments, ++segments->last_id, held);
    return segments->last_id;
}

int64_t segments_last_id(Segments *segments)
{
    LOCK_SCOPE(&segments->lock);
    return segments->last_id;
}

static void sweep_in_background(void *segments)
{
    segments_sweep(segments);
}

void segments_release(Segments *segments, GArray *held, bool unlisted)
{
    LOCK_SCOPE(&segments->lock);
    for (size_t i = 0; i < held->len; i++)
        change_holds(segments, g_array_index(held, int64_t, i), -1);
    g_array_set_size(held, 0);
    segments->has_unlisted |= unlisted;
    if (segments->has_unlisted && !segments->sweep_is_queued) {
        segments->sweep_is_queued = true;
        pool_submit(segments->background, sweep_in_background, segments);
    }
}

static bool find_victims(Segments *segments, GArray *victims, Error *err)
{
    LOCK_SCOPE(&segments->lock);
    segments->sweep_is_queued = false;
    TRY(store_list_unlisted_segments(segments->store, victims, err));
    size_t unlisted = victims->len, unheld = 0;
    int64_t *ids = (int64_t *)victims->data;
    for (size_t i = 0; i < unlisted; i++)
        if (change_holds(segments, ids[i], 0) == 0)
            ids[unheld++] = ids[i];
    g_array_set_size(victims, (guint)unheld);
    segments->has_unlisted = unheld < unlisted;
    return true;
}

void segments_sweep(Segments *segments)
{
    LOCK_SCOPE(&segments->sweeping);
    g_autoptr(GArray) victims = g_array_new(false, false, sizeof(int64_t));
    Error err;
    bool swept = find_victims(segments, victims, &err);
    for (size_t i = 0; swept && i < victims->len; i++)
        swept = store_drop_segment(segments->store, g_array_index(victims, int64_t, i), &err);
    if (!swept)
        log_event(LOG_WARNING, "unused rows stay for now: %s", err.message);
}
