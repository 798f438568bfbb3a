#include "parts.h"

void log_chunk_free(LogChunk *chunk)
{
    log_layout_unref(chunk->layout);
    buffer_clear(&chunk->cells);
    g_free(chunk);
}

/* Opens the recorder if the log is on, with a layout if one is cached. */
static void find_cached(Logs *logs, const char *name, LoggedCall call, LogRecorder *out)
{
    LOCK_SCOPE(&logs->lock);
    ModelLog *log = g_hash_table_lookup(logs->by_model, name);
    if (!log || !log->setting || !log->setting->values.enabled)
        return;
    out->log = log;
    out->epoch = log->epoch;
    for (size_t i = 0; i < CACHED_LAYOUTS && !out->layout; i++)
        if (log->layouts[i] && log_layout_fits(log->layouts[i], call))
            out->layout = log_layout_ref(log->layouts[i]);
}

static void make_layout(LogRecorder *recorder, LoggedCall call)
{
    LOG_BUDGET_SCOPE;
    ModelLog *log = recorder->log;
    g_auto(Arena) arena = {0};
    LogSetting setting;
    Error ignored;
    if (!log_copy_setting(log, log->model, &arena, &setting, &ignored) ||
        !log_layout_new(&setting, call, &recorder->layout, &ignored))
        return;
    LOCK_SCOPE(&log->logs->lock);
    if (log->epoch != recorder->epoch)
        return;
    LogLayout **slot = &log->layouts[log->next_layout++ % CACHED_LAYOUTS];
    g_clear_pointer(slot, log_layout_unref);
    *slot = log_layout_ref(recorder->layout);
}

void log_recorder_open(Service *service, const char *name, int64_t version, LoggedCall call,
                       const char *caller, const char *request_id, LogRecorder *out)
{
    Logs *logs = service->logs;
    if (!logs->has_any || (service->config.replica && !logs->deliver))
        return;
    find_cached(logs, name, call, out);
    if (out->log && !out->layout)
        make_layout(out, call);
    out->request = (LogRequest){
        .model = call.model, .version = version, .caller = caller, .request_id = request_id};
}

static LogChunk *chunk_with_room(LogRecorder *recorder)
{
    LogChunk *chunk = g_queue_peek_tail(&recorder->chunks);
    if (chunk && chunk->cells.length < LOG_CHUNK_BYTES)
        return chunk;
    chunk = g_new(LogChunk, 1);
    *chunk = (LogChunk){
        .link.data = chunk, .layout = log_layout_ref(recorder->layout), .epoch = recorder->epoch};
    g_queue_push_tail_link(&recorder->chunks, &chunk->link);
    return chunk;
}

/* Past the reserve's share, memory must be free already: making room would evict a model. */
static bool has_room(const Logs *logs)
{
    size_t buffered = logs->buffered, limit = budget_limit();
    return buffered < limit / IN_RESERVE_DIVISOR ||
           (buffered < limit / BUFFERED_DIVISOR &&
            budget_used() + 2 * (size_t)LOG_CHUNK_BYTES < budget_unreserved());
}

static bool pack_row(LogRecorder *recorder, const ServedRows *served, size_t row, Error *err)
{
    LogChunk *chunk = chunk_with_room(recorder);
    size_t length = chunk->cells.length;
    if (recorder->chunks.length > 1)
        budget_allow_reserve(false);
    if (log_pack_row(recorder->layout, &recorder->request, served, row, chunk->rows == 0,
                     &chunk->cells, err)) {
        chunk->rows++;
        return true;
    }
    chunk->cells.length = length;
    return false;
}

static void observe(void *context, const ServedRows *served)
{
    LOG_BUDGET_SCOPE;
    LogRecorder *recorder = context;
    bool keeps = recorder->layout && has_room(recorder->log->logs);
    Error ignored;
    for (size_t row = served->rows.first; row < served->rows.first + served->rows.count; row++) {
        if (row_faults_cause(served->faults, served->positions ? served->positions[row] : row))
            continue;
        keeps = keeps && pack_row(recorder, served, row, &ignored);
        recorder->lost += !keeps;
    }
}

RowObserver log_recorder_begin(LogRecorder *recorder, const Table *features,
                               const RowFaults *faults, Warnings *warnings)
{
    if (!recorder->log)
        return (RowObserver){0};
    int64_t milliseconds = g_get_real_time() / 1000;
    recorder->request.time = (double)milliseconds / 1000;
    recorder->request.extra_keys = recorder->extra_keys;
    if (recorder->layout)
        log_warn_of_missing_keys(recorder->layout, &recorder->request, features, faults, warnings);
    return (RowObserver){observe, recorder};
}

static LogShard *shard_of_thread(ModelLog *log)
{
    static atomic_size_t threads;
    static _Thread_local size_t number; /* from 1 */
    if (number == 0)
        number = ++threads;
    return &log->shards[number % LOG_SHARDS];
}

/* Copies a small chunk onto the end of a recent one. Calls to a few versions may alternate. */
static bool join_chunk(LogShard *shard, const LogChunk *chunk)
{
    GList *link = shard->chunks.tail;
    for (size_t i = 0; link && i < CACHED_LAYOUTS; i++, link = link->prev) {
        LogChunk *last = link->data;
        if (last->layout != chunk->layout || last->epoch != chunk->epoch)
            continue;
        Error ignored;
        if (last->cells.length + chunk->cells.length > LOG_CHUNK_BYTES ||
            !buffer_append(&last->cells, chunk->cells.bytes, chunk->cells.length, &ignored))
            return false;
        last->rows += chunk->rows;
        return true;
    }
    return false;
}

/* Takes the chunk. */
static void submit_chunk(ModelLog *log, LogChunk *chunk)
{
    LogShard *shard = shard_of_thread(log);
    log->logs->buffered += chunk->cells.length;
    LOCK_SCOPE(&shard->lock);
    if (chunk->rows > 0 && !join_chunk(shard, chunk)) {
        g_queue_push_tail_link(&shard->chunks, &chunk->link);
        return;
    }
    UNLOCK_EARLY();
    log_chunk_free(chunk);
}

void log_recorder_submit(LogRecorder *recorder)
{
    ModelLog *log = recorder->log;
    if (!log)
        return;
    LOG_BUDGET_SCOPE;
    for (GList *link; (link = g_queue_pop_head_link(&recorder->chunks));)
        submit_chunk(log, link->data);
    if (recorder->lost > 0)
        log->dropped += recorder->lost;
    recorder->lost = 0;
    if (log->logs->buffered > budget_limit() / IN_RESERVE_DIVISOR / 2)
        logs_wake_writer(log->logs);
}

void log_recorder_clear(LogRecorder *recorder)
{
    if (!recorder->log)
        return;
    table_unref(recorder->extra_keys);
    LOG_BUDGET_SCOPE;
    for (GList *link; (link = g_queue_pop_head_link(&recorder->chunks));)
        log_chunk_free(link->data);
    g_clear_pointer(&recorder->layout, log_layout_unref);
    *recorder = (LogRecorder){0};
}
