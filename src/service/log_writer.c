/* The log's two threads. One commits buffered rows. The other erases old rows on a primary, and
 * follows the settings on a replica. */
#include "fitd/base/log.h"
#include "fitd/table/date.h"
#include "fitd/table/packed.h"
#include "fitd/table/where.h"
#include "parts.h"

enum { TICK_MICROSECONDS = G_USEC_PER_SEC / 2, MAX_BATCH_BYTES = 8 * LOG_CHUNK_BYTES };
enum { SECONDS_PER_HOUR = 3600, SECONDS_IN_DAY = 24 * SECONDS_PER_HOUR };

void prediction_log_deliver_with(Service *service, LogDelivery deliver, void *context)
{
    service->logs->deliver = deliver;
    service->logs->delivery_context = context;
}

static void collect_shards(ModelLog *log)
{
    for (LogShard *shard = log->shards; shard < log->shards + LOG_SHARDS; shard++) {
        LOCK_SCOPE(&shard->lock);
        for (GList *link; (link = g_queue_pop_head_link(&shard->chunks));)
            g_queue_push_tail_link(&log->backlog, link);
    }
}

static int by_time(const void *a, const void *b, void *times)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    double gap = ((const double *)times)[left] - ((const double *)times)[right];
    return gap != 0 ? (gap > 0) - (gap < 0) : (left > right) - (left < right);
}

/* Each thread's rows are in order, but those of several threads are not. */
static bool sort_by_time(Table **rows, Error *err)
{
    const double *times = (*rows)->columns[LOG_TIME].numbers;
    size_t count = (*rows)->rows, sorted = 1;
    while (sorted < count && times[sorted - 1] <= times[sorted])
        sorted++;
    if (sorted >= count)
        return true;
    g_auto(Arena) arena = {0};
    uint32_t *order;
    TRY(ARENA_NEW(&arena, order, count, err));
    for (uint32_t r = 0; r < count; r++)
        order[r] = r;
    qsort_r(order, count, sizeof *order, by_time, (void *)times);
    g_autoptr(Table) unsorted = g_steal_pointer(rows);
    return table_take(unsorted, order, count, rows, err);
}

/* Makes the batch from the backlog's first chunk, and from later ones with the same columns. */
static bool make_batch(ModelLog *log, Error *err)
{
    LogChunk *first = log->backlog.head->data;
    g_autoptr(GPtrArray) chunks = g_ptr_array_new();
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(Text));
    g_autoptr(Table) table = NULL;
    size_t bytes = 0, rows = 0,
           max_bytes = MIN(MAX_BATCH_BYTES, budget_limit() / IN_RESERVE_DIVISOR);
    for (GList *link = log->backlog.head; link && bytes < max_bytes; link = link->next) {
        LogChunk *chunk = link->data;
        if (chunk->layout != first->layout || chunk->epoch != first->epoch)
            continue;
        Text part = buffer_text(&chunk->cells);
        g_array_append_val(parts, part);
        g_ptr_array_add(chunks, chunk);
        bytes += part.length;
        rows += chunk->rows;
    }
    TRY(table_unpack(log_layout_headings(first->layout), &g_array_index(parts, Text, 0), parts->len,
                     rows, &table, err));
    TRY(sort_by_time(&table, err));

    for (size_t i = 0; i < chunks->len; i++) {
        LogChunk *chunk = chunks->pdata[i];
        g_queue_unlink(&log->backlog, &chunk->link);
        if (chunk != first)
            log_chunk_free(chunk);
    }
    buffer_clear(&first->cells);
    log->batch.origin = first;
    log->batch.rows = g_steal_pointer(&table);
    log->batch.id = g_uuid_string_random();
    log->batch.bytes = bytes;
    return true;
}

static void end_batch(ModelLog *log, bool is_kept)
{
    *(is_kept ? &log->kept : &log->dropped) += log->batch.rows->rows;
    log->logs->buffered -= log->batch.bytes;
    g_clear_pointer(&log->batch.origin, log_chunk_free);
    g_clear_pointer(&log->batch.rows, table_unref);
    g_clear_pointer(&log->batch.id, g_free);
}

bool log_store_rows(ModelLog *log, const Table *rows, Names not_features,
                    const IdempotencyClaim *claim, const char *reply, Error *err)
{
    DatasetRoles roles = {.index = log_index(&log->setting->values), .not_features = not_features};
    return datasets_add(log->logs->service, log->dataset, rows, roles, claim, reply, err);
}

static bool may_pass(const Error *err)
{
    return err->kind == ERR_UNAVAILABLE || err->kind == ERR_DISK_FULL || err->kind == ERR_MEMORY ||
           err->kind == ERR_CANCELLED;
}

static bool commit_batch(ModelLog *log, Error *err)
{
    const Logs *logs = log->logs;
    LogBatch batch = {log->model, log->batch.rows, log->batch.id};
    if (log->batch.origin->epoch != log->epoch) {
        end_batch(log, false);
        return true;
    }
    Names not_features = log_layout_not_features(log->batch.origin->layout);
    bool is_kept = logs->deliver ? logs->deliver(logs->delivery_context, &batch, err)
                                 : log_store_rows(log, batch.rows, not_features, NULL, NULL, err);
    if (!is_kept && may_pass(err))
        return false;
    if (!is_kept && !log->is_dropping) /* a run of failures is logged only at its start */
        log_event(LOG_ERROR, "%zu rows were dropped from the log of %s: %s", batch.rows->rows,
                  log->model, err->message);
    log->is_dropping = !is_kept;
    end_batch(log, is_kept);
    return true;
}

static bool commit_backlog(ModelLog *log, Error *err)
{
    while (log->batch.origin || log->backlog.length > 0)
        TRY((log->batch.origin || make_batch(log, err)) && commit_batch(log, err));
    return true;
}

bool log_flush(ModelLog *log, Error *err)
{
    LOCK_SCOPE(&log->writing);
    if (log->is_flushing)
        return true;
    LOG_BUDGET_SCOPE;
    log->is_flushing = true;
    collect_shards(log);
    bool committed = commit_backlog(log, err);
    log->is_flushing = false;
    return committed;
}

void log_discard(ModelLog *log)
{
    LOCK_SCOPE(&log->writing);
    LOG_BUDGET_SCOPE;
    collect_shards(log);
    if (log->batch.origin)
        end_batch(log, false);
    for (GList *link; (link = g_queue_pop_head_link(&log->backlog));) {
        LogChunk *chunk = link->data;
        log->dropped += chunk->rows;
        log->logs->buffered -= chunk->cells.length;
        log_chunk_free(chunk);
    }
}

static ModelLog *log_of_dataset(Logs *logs, const char *dataset)
{
    if (logs->service->config.replica || !g_str_has_suffix(dataset, LOG_SUFFIX))
        return NULL;
    g_autofree char *model = g_strndup(dataset, strlen(dataset) - strlen(LOG_SUFFIX));
    return logs_find(logs, model);
}

/* What is stored can still be read while the disk is full. */
void logs_before_reading(Logs *logs, const char *dataset)
{
    ModelLog *log = log_of_dataset(logs, dataset);
    if (log)
        log_flush(log, &(Error){0});
}

static bool erase_if_present(Service *service, const char *dataset, const Where *where, Error *err)
{
    size_t deleted, left;
    return (where ? datasets_delete_rows(service, dataset, where, &deleted, &left, err)
                  : datasets_delete(service, dataset, NULL, err)) ||
           err->kind == ERR_NOT_FOUND || err->kind == ERR_UNKNOWN_COLUMN;
}

bool logs_before_erasing(Logs *logs, const char *dataset, const Where *where, Error *err)
{
    ModelLog *log = log_of_dataset(logs, dataset);
    if (!log)
        return true;
    LOCK_SCOPE(&log->writing);
    /* Erasing must work on a full disk, and no row that it would erase may be stored after it. */
    if (!log_flush(log, err)) {
        TRY(err->kind == ERR_DISK_FULL);
        log_discard(log);
    }
    return erase_if_present(logs->service, log->outcomes, where, err);
}

/* A run of failures is reported only at its start and its end. */
static void flush_and_report(ModelLog *log)
{
    Error err;
    bool failed = !log_flush(log, &err);
    if (failed && !log->is_held_up)
        log_event(LOG_WARNING, "the log of %s is held up: %s", log->model, err.message);
    else if (!failed && log->is_held_up)
        log_event(LOG_INFO, "the log of %s goes on", log->model);
    log->is_held_up = failed;
}

/* A log that is busy with a long call must not hold up the others. Returns whether all went on. */
static bool flush_all(Logs *logs)
{
    g_autoptr(GPtrArray) all = logs_list(logs);
    bool all_went_on = true;
    for (size_t i = 0; i < all->len; i++) {
        ModelLog *log = all->pdata[i];
        if (pthread_mutex_trylock(&log->writing) != 0) {
            all_went_on = false;
            continue;
        }
        flush_and_report(log);
        all_went_on &= !log->is_held_up;
        pthread_mutex_unlock(&log->writing);
    }
    return all_went_on;
}

/* Sleeps until a tick after `start`, or if `is_eager` until the buffers fill. Returns false if the
 * thread must stop. */
static bool sleep_one_tick(Logs *logs, int64_t start, bool is_eager)
{
    int64_t due = start + TICK_MICROSECONDS;
    const struct timespec deadline = {due / G_USEC_PER_SEC, due % G_USEC_PER_SEC * 1000};
    LOCK_SCOPE(&logs->sleep_lock);
    while (!logs->stopping && !(is_eager && logs->is_filling) && g_get_monotonic_time() < due)
        pthread_cond_clockwait(&logs->wake, &logs->sleep_lock, CLOCK_MONOTONIC, &deadline);
    if (is_eager)
        logs->is_filling = false;
    return !logs->stopping;
}

void logs_wake_writer(Logs *logs)
{
    if (atomic_exchange(&logs->is_filling, true))
        return;
    LOCK_SCOPE(&logs->sleep_lock);
    pthread_cond_broadcast(&logs->wake);
}

static void write_repeatedly(void *logs)
{
    int64_t start = g_get_monotonic_time();
    for (bool is_eager = true; sleep_one_tick(logs, start, is_eager);) {
        start = g_get_monotonic_time();
        is_eager = flush_all(logs);
    }
    flush_all(logs);
}

static bool erase_old_rows(ModelLog *log, const LogSetting *setting, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Writer) json = {0};
    const Where *where;
    char cutoff[DATE_TEXT_SIZE];
    double now = (double)g_get_real_time() / G_USEC_PER_SEC;
    date_format(floor(now - setting->keep_days * SECONDS_IN_DAY), cutoff);
    write_object(&json, NULL);
    write_object(&json, setting->columns.items[LOG_TIME]);
    write_string(&json, "max", cutoff);
    write_end(&json);
    write_end(&json);
    TRY(writer_finish(&json, err) &&
        where_parse_text(buffer_text(&json.buffer), &arena, &where, err));
    return erase_if_present(log->logs->service, log->dataset, where, err);
}

/* Each erasure rewrites a segment, so they are an hour apart, or a tenth of a shorter retention. */
static void expire_if_due(ModelLog *log)
{
    g_auto(Arena) arena = {0};
    LogSetting setting;
    Error err;
    int64_t now = g_get_monotonic_time(), due = log->next_expiry;
    if (now < due || !log_copy_setting(log, log->model, &arena, &setting, &err))
        return;
    double pause = fmin(SECONDS_PER_HOUR, setting.keep_days * SECONDS_IN_DAY / 10);
    if (!atomic_compare_exchange_strong(&log->next_expiry, &due,
                                        now + (int64_t)(pause * G_USEC_PER_SEC)))
        return;
    if (!isnan(setting.keep_days) && !erase_old_rows(log, &setting, &err))
        log_event(LOG_WARNING, "old rows stay in the log of %s for now: %s", log->model,
                  err.message);
}

static void tend_repeatedly(void *context)
{
    Logs *logs = context;
    while (sleep_one_tick(logs, g_get_monotonic_time(), false)) {
        if (logs->service->config.replica) {
            logs_reload(logs, &(Error){0}); /* replication.c reports a copy that cannot be read */
            continue;
        }
        g_autoptr(GPtrArray) all = logs_list(logs);
        for (size_t i = 0; i < all->len; i++)
            expire_if_due(all->pdata[i]);
    }
}

void logs_start(Logs *logs)
{
    logs->threads = pool_new("log", 2, 0);
    pool_submit(logs->threads, write_repeatedly, logs);
    pool_submit(logs->threads, tend_repeatedly, logs);
}

void logs_stop(Logs *logs)
{
    if (!logs || !logs->threads)
        return;
    pthread_mutex_lock(&logs->sleep_lock);
    logs->stopping = true;
    pthread_cond_broadcast(&logs->wake);
    pthread_mutex_unlock(&logs->sleep_lock);
    g_clear_pointer(&logs->threads, pool_free);
}
