#include "merger.h"

#include "change.h"
#include "fitd/base/cancellation.h"
#include "fitd/base/log.h"
#include "fitd/table/join.h"
#include "parts.h"
#include "segment_parts.h"

enum { MIN_RUN = 8, MIN_GROWTH = 4 };

struct Merger {
    Service *service;
    atomic_bool stopping;
    pthread_mutex_t merging; /* taken before a data set's lock */
    pthread_mutex_t lock;    /* guards `queued` */
    GHashTable *queued;      /* the names that wait for their turn */
};

Merger *merger_new(Service *service)
{
    Merger *merger = g_new0(Merger, 1);
    merger->service = service;
    merger->queued = g_hash_table_new(g_str_hash, g_str_equal);
    return merger;
}

void merger_stop(Merger *merger)
{
    atomic_store(&merger->stopping, true);
}

void merger_free(Merger *merger)
{
    g_hash_table_unref(merger->queued);
    g_free(merger);
}

pthread_mutex_t *merger_lock(Merger *merger)
{
    return &merger->merging;
}

typedef struct {
    size_t first, count;
} Run;

/* Finds neighbours that fit in one segment. A row is written again only if its segment then grows
 * fourfold, or by half if it is then full. So each row is written a few times in all. */
static Run find_run(const DatasetView *view)
{
    size_t count = view->segments->len;
    int64_t max_bytes = (int64_t)segment_max_bytes(view->profile.headings->width);
    for (size_t first = 0; first < count; first++) {
        int64_t rows = 0, bytes = 0, largest = 0;
        size_t end = first;
        for (; end < count; end++) {
            SegmentRecord next = view_segment(view, end);
            if (rows + next.rows > SEGMENT_ROWS || bytes + next.bytes > max_bytes)
                break;
            rows += next.rows;
            bytes += next.bytes;
            largest = MAX(largest, next.rows);
        }
        bool is_full = end < count;
        if (end - first > 1 && (is_full ? 2 * rows >= 3 * largest
                                        : end - first >= MIN_RUN && rows >= MIN_GROWTH * largest))
            return (Run){first, end - first};
    }
    return (Run){0};
}

static bool write_merged(DatasetView *view, const char *name, Run run, SegmentRecord *out,
                         Error *err)
{
    g_autoptr(TableJoin) join = NULL;
    g_autoptr(Table) merged = NULL;
    TRY(table_join_new(view->profile.headings, 0, &join, err));
    for (size_t i = run.first; i < run.first + run.count; i++) {
        g_autoptr(Table) part = NULL;
        TRY(view_load_segment(view, i, &part, err));
        TRY(table_join_add(join, part, 0, part->rows, err));
    }
    view->has_unlisted = true;
    TRY(table_join_finish(join, &merged, err) && write_segment(view, name, merged, out, err));
    out->position = view_segment(view, run.first).position;
    return true;
}

/* Sets `again` if there may be more to merge. */
static bool merge_one_run(Merger *merger, const char *name, bool *again, Error *err)
{
    Service *service = merger->service;
    LOCK_SCOPE(&merger->merging);
    g_auto(DatasetView) view = {0};
    TRY(view_open(service, name, &view, err));
    Run run = find_run(&view);
    *again = run.count > 0;
    if (!*again)
        return true;
    SegmentRecord merged;
    TRY(write_merged(&view, name, run, &merged, err));
    ListEdit edit = {&g_array_index(view.segments, SegmentRecord, run.first), &merged, run.count,
                     1};
    pthread_mutex_lock(dataset_lock(service, name));
    bool stored = store_rearrange_dataset(service->store, name, edit, err);
    pthread_mutex_unlock(dataset_lock(service, name));
    return stored;
}

typedef struct {
    Merger *merger;
    char *name;
} MergeTask;

static void log_failure(const MergeTask *task, const char *outcome, const Error *err)
{
    if (err->kind != ERR_CANCELLED && err->kind != ERR_NOT_FOUND)
        log_event(LOG_WARNING, "the data set %s %s: %s", task->name, outcome, err->message);
}

static void submit(Merger *merger, const char *name, void (*run)(void *task), bool once)
{
    LOCK_SCOPE(&merger->lock);
    if (atomic_load(&merger->stopping) || (once && g_hash_table_contains(merger->queued, name)))
        return;
    MergeTask *task = g_memdup2(&(MergeTask){merger, g_strdup(name)}, sizeof *task);
    if (once)
        g_hash_table_add(merger->queued, task->name);
    pool_submit(merger->service->cleaner, run, task);
}

/* It merges one run and then queues again, so that other work gets its turn. */
static void merge(void *context)
{
    g_autofree MergeTask *task = context;
    g_autofree char *name = task->name;
    Merger *merger = task->merger;
    pthread_mutex_lock(&merger->lock);
    g_hash_table_remove(merger->queued, name);
    pthread_mutex_unlock(&merger->lock);

    Error err;
    bool again;
    cancellation_watch(&merger->stopping);
    if (!merge_one_run(merger, name, &again, &err))
        log_failure(task, "keeps its small segments for now", &err);
    else if (again)
        submit(merger, name, merge, true);
    cancellation_watch(NULL);
}

void merger_notice(Merger *merger, const char *name, const DatasetView *view)
{
    if (find_run(view).count > 0)
        submit(merger, name, merge, true);
}

static void convert(void *context)
{
    g_autofree MergeTask *task = context;
    g_autofree char *name = task->name;
    Service *service = task->merger->service;
    Error err;
    LOCK_SCOPE(dataset_lock(service, name));
    g_auto(Change) change = {0};
    cancellation_watch(&task->merger->stopping);
    if (!change_begin(service, name, &change, &err))
        log_failure(task, "stays in one piece until it is next changed", &err);
    cancellation_watch(NULL);
}

bool merger_convert_blobs(Merger *merger, Error *err)
{
    g_auto(Arena) arena = {0};
    Listing blobs;
    TRY(store_list_unsegmented(merger->service->store, &arena, &blobs, err));
    for (size_t i = 0; i < blobs.count; i++)
        submit(merger, ((const char **)blobs.records)[i], convert, false);
    return true;
}
