/* Each model's log setting: stored in models.db, and cached here for predictions. */
#include "fitd/base/log.h"
#include "fitd/store/logs.h"
#include "fitd/store/models.h"
#include "fitd/table/packed.h"
#include "parts.h"

static void cached_setting_free(CachedSetting *setting)
{
    arena_clear(&setting->arena);
    g_free(setting);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CachedSetting, cached_setting_free)

static bool cached_setting_new(const char *json, CachedSetting **out, Error *err)
{
    g_autoptr(CachedSetting) setting = g_new0(CachedSetting, 1);
    TRY(setting->json = arena_text(&setting->arena, text_of(json), err));
    TRY(log_setting_read(text_of(json), &setting->arena, &setting->values, err));
    *out = g_steal_pointer(&setting);
    return true;
}

static void forget_layouts(ModelLog *log)
{
    for (size_t i = 0; i < CACHED_LAYOUTS; i++)
        g_clear_pointer(&log->layouts[i], log_layout_unref);
}

static void model_log_free(void *pointer)
{
    ModelLog *log = pointer;
    log_discard(log);
    forget_layouts(log);
    g_clear_pointer(&log->setting, cached_setting_free);
    g_free(log->model);
    g_free(log->dataset);
    g_free(log->outcomes);
    g_free(log);
}

ModelLog *logs_find(Logs *logs, const char *model)
{
    LOCK_SCOPE(&logs->lock);
    return g_hash_table_lookup(logs->by_model, model);
}

static ModelLog *find_or_add(Logs *logs, const char *model)
{
    LOCK_SCOPE(&logs->lock);
    ModelLog *log = g_hash_table_lookup(logs->by_model, model);
    if (log)
        return log;
    log = g_new(ModelLog, 1);
    *log = (ModelLog){.logs = logs,
                      .model = g_strdup(model),
                      .dataset = g_strconcat(model, LOG_SUFFIX, NULL),
                      .outcomes = g_strconcat(model, OUTCOMES_SUFFIX, NULL),
                      .writing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    g_hash_table_insert(logs->by_model, log->model, log);
    logs->has_any = true;
    return log;
}

static int by_model(const void *a, const void *b)
{
    return strcmp((*(ModelLog *const *)a)->model, (*(ModelLog *const *)b)->model);
}

GPtrArray *logs_list(Logs *logs)
{
    GPtrArray *all = g_ptr_array_new();
    GHashTableIter each;
    LOCK_SCOPE(&logs->lock);
    g_hash_table_iter_init(&each, logs->by_model);
    for (void *log; g_hash_table_iter_next(&each, NULL, &log);)
        g_ptr_array_add(all, log);
    UNLOCK_EARLY();
    g_ptr_array_sort(all, by_model);
    return all;
}

static bool names_equal(Names a, Names b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!g_str_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

/* Whether the log's setting gives it the same columns as this one would. */
static bool has_columns(const ModelLog *log, const LogSetting *other)
{
    return log->setting && names_equal(log->setting->values.key, other->key) &&
           names_equal(log->setting->values.columns, other->columns);
}

/* Takes the setting, which may be NULL. The caller holds `writing`. */
static void replace_setting(ModelLog *log, CachedSetting *setting)
{
    g_autoptr(CachedSetting) old = log->setting;
    bool rows_still_fit = setting && setting->values.enabled && has_columns(log, &setting->values);
    LOCK_SCOPE(&log->logs->lock);
    log->setting = setting;
    log->next_expiry = 0;
    if (!rows_still_fit) {
        log->epoch++;
        forget_layouts(log);
    }
}

static bool is_cached(ModelLog *log, const char *json)
{
    LOCK_SCOPE(&log->logs->lock);
    return g_strcmp0(log->setting ? log->setting->json : NULL, json) == 0;
}

/* A damaged setting turns its log off, so that the daemon still starts. */
static bool reload_setting(ModelLog *log, const char *json, Error *err)
{
    CachedSetting *setting = NULL;
    if (is_cached(log, json))
        return true;
    if (json && !cached_setting_new(json, &setting, err)) {
        TRY(err->kind == ERR_DAMAGED);
        if (!log->logs->service->config.replica)
            log_event(LOG_ERROR, "the log setting of %s is damaged; PUT it again", log->model);
    }
    LOCK_SCOPE(&log->writing);
    replace_setting(log, setting);
    return true;
}

bool logs_reload(Logs *logs, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL);
    Listing listing;
    TRY(store_list_logs(logs->service->store, &arena, &listing, err));
    const LogRecord *records = listing.records;
    for (size_t i = 0; i < listing.count; i++)
        g_hash_table_insert(stored, find_or_add(logs, records[i].model),
                            (char *)records[i].setting);
    g_autoptr(GPtrArray) all = logs_list(logs);
    for (size_t i = 0; i < all->len; i++)
        TRY(reload_setting(all->pdata[i], g_hash_table_lookup(stored, all->pdata[i]), err));
    return true;
}

bool logs_open(Service *service, Logs **out, Error *err)
{
    Logs *logs = *out = g_new0(Logs, 1);
    logs->service = service;
    logs->by_model = g_hash_table_new_full(string_hash, g_str_equal, NULL, model_log_free);
    return logs_reload(logs, err) || service->config.replica; /* whose copy may come later */
}

void logs_free(Logs *logs)
{
    g_hash_table_unref(logs->by_model);
    g_free(logs);
}

bool no_such_log(const char *model, Error *err)
{
    return fail(err, ERR_NOT_FOUND, NULL,
                "the model \"%s\" has no log; turn it on with PUT /v1/models/%s/log", model, model);
}

static char *copy_json(ModelLog *log)
{
    LOCK_SCOPE(&log->logs->lock);
    return log->setting ? g_strdup(log->setting->json) : NULL;
}

bool log_copy_setting(ModelLog *log, const char *model, Arena *arena, LogSetting *out, Error *err)
{
    g_autofree char *json = log ? copy_json(log) : NULL;
    return json ? log_setting_read(text_of(json), arena, out, err) : no_such_log(model, err);
}

bool prediction_log_setting(Service *service, const char *model, Arena *arena, LogSetting *out,
                            Error *err)
{
    return log_copy_setting(logs_find(service->logs, model), model, arena, out, err);
}

static bool require_model(Service *service, const char *model, Arena *arena, VersionList *versions,
                          Error *err)
{
    TRY(name_check(model, "model", err) &&
        models_list(service, model, (NamePatterns){0}, arena, versions, err));
    return versions->count > 0 || no_such_model(model, err);
}

bool log_load_model(Service *service, const char *model, LoadedModel *out, Error *err)
{
    g_auto(Arena) arena = {0};
    VersionList versions;
    TRY(name_check(model, "model", err));
    ModelRef ref = model_ref_to_alias(model, LIVE_ALIAS);
    if (models_load(service, &ref, out, err))
        return true;
    TRY(err->kind == ERR_NOT_FOUND && require_model(service, model, &arena, &versions, err));
    ref = model_ref_to_version(model, versions.items[versions.count - 1].version);
    return models_load(service, &ref, out, err);
}

/* Stores and caches a setting, or its absence. The caller holds `writing`. */
static bool set_setting(ModelLog *log, const LogSetting *values, Attribution by, Error *err)
{
    g_auto(Writer) json = {0};
    g_autoptr(CachedSetting) setting = NULL;
    if (values) {
        log_setting_write(values, &json);
        TRY(writer_finish(&json, err) && cached_setting_new(json.buffer.bytes, &setting, err));
    }
    TRY(store_set_log(log->logs->service->store, (LogRecord){log->model, json.buffer.bytes}, by,
                      err));
    replace_setting(log, g_steal_pointer(&setting));
    recent_scores_expire(log->logs->service);
    return true;
}

typedef struct {
    size_t rows, outcomes;
} LogSize;

/* `log` may be NULL. */
static bool measure(ModelLog *log, LogSize *out, Error *err)
{
    *out = (LogSize){0};
    return !log || (datasets_count_rows(log->logs->service, log->dataset, &out->rows, err) &&
                    datasets_count_rows(log->logs->service, log->outcomes, &out->outcomes, err));
}

static bool erase_all(ModelLog *log, Error *err)
{
    return datasets_delete(log->logs->service, log->dataset, NULL, err) ||
           err->kind == ERR_NOT_FOUND;
}

/* `size` is NULL on a replica. */
static bool write_setting(const char *model, const LogSetting *setting, const LogSize *size,
                          Writer *out, Error *err)
{
    g_autofree char *dataset = g_strconcat(model, LOG_SUFFIX, NULL);
    write_object(out, NULL);
    write_string(out, "name", model);
    write_bool(out, "enabled", setting->enabled);
    write_strings(out, "key", setting->key);
    write_number(out, "keep_days", setting->keep_days);
    write_string(out, "dataset", dataset);
    if (size) {
        write_count(out, "rows", size->rows);
        write_count(out, "waiting_outcomes", size->outcomes);
    }
    write_end(out);
    return writer_finish(out, err);
}

bool prediction_log_write(Service *service, const char *model, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    ModelLog *log = logs_find(service->logs, model);
    LogSetting setting = {.keep_days = NAN};
    LogSize size;
    TRY(log_copy_setting(log, model, &arena, &setting, err) ||
        (err->kind == ERR_NOT_FOUND &&
         require_model(service, model, &arena, &(VersionList){0}, err)));
    if (service->config.replica)
        return write_setting(model, &setting, NULL, out, err);
    return measure(log, &size, err) && write_setting(model, &setting, &size, out, err);
}

static bool refuse_new_key(const ModelLog *log, Error *err)
{
    g_autofree char *key = names_join(log_index(&log->setting->values));
    return fail(err, ERR_CONFLICT, "key",
                "the log holds rows that are identified by %s; keep the key as it is, or first "
                "erase them with DELETE /v1/models/%s/log?erase=true",
                key, log->model);
}

bool log_create_if_absent(ModelLog *log, const Model *model, Error *err)
{
    g_autoptr(LogLayout) layout = NULL;
    g_autoptr(Table) empty = NULL;
    if (datasets_headings(log->logs->service, log->dataset, &empty, err))
        return true;
    return err->kind == ERR_NOT_FOUND &&
           log_layout_new(&log->setting->values, logged_call_of(model), &layout, err) &&
           table_unpack(log_layout_headings(layout), NULL, 0, 0, &empty, err) &&
           log_store_rows(log, empty, log_layout_not_features(layout), NULL, NULL, err);
}

bool prediction_log_enable(Service *service, const char *model, LogSetting wanted, Attribution by,
                           Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(LoadedModel) loaded = {0};
    LogSize size;
    TRY(log_load_model(service, model, &loaded, err));
    TRY(log_setting_complete(&wanted, loaded.model, &arena, err));
    wanted.enabled = true;

    ModelLog *log = find_or_add(service->logs, model);
    LOCK_SCOPE(&log->writing);
    TRY(require_model(service, model, &arena, &(VersionList){0}, err)); /* it may just have gone */
    TRY(measure(log, &size, err));
    bool is_empty = size.rows + size.outcomes == 0;
    if (!is_empty && log->setting) {
        if (!names_equal(wanted.key, log->setting->values.key))
            return refuse_new_key(log, err);
        wanted.columns = log->setting->values.columns;
    }
    TRY(write_setting(model, &wanted, &size, out, err));
    TRY(!is_empty || has_columns(log, &wanted) || erase_all(log, err));
    return set_setting(log, &wanted, by, err) && log_create_if_absent(log, loaded.model, err);
}

/* The rows go first, so that none is ever left without the setting that makes it expire. */
static bool remove_log(ModelLog *log, Attribution by, Error *err)
{
    return erase_all(log, err) && (!log->setting || set_setting(log, NULL, by, err));
}

bool prediction_log_disable(Service *service, const char *model, bool erase, Attribution by,
                            Error *err)
{
    g_auto(Arena) arena = {0};
    ModelLog *log = logs_find(service->logs, model);
    TRY(require_model(service, model, &arena, &(VersionList){0}, err));
    if (!log)
        return true;
    LOCK_SCOPE(&log->writing);
    if (erase)
        return remove_log(log, by, err);
    if (!log->setting)
        return true;
    LogSetting setting = log->setting->values;
    setting.enabled = false;
    TRY(log_flush(log, err) || err->kind == ERR_DISK_FULL);
    return set_setting(log, &setting, by, err);
}

bool log_remove_with_model(ModelLog *log, bool erase, Attribution by, Error *err)
{
    LogSize size;
    TRY(measure(log, &size, err));
    if (!erase && size.rows + size.outcomes > 0)
        return fail(err, ERR_CONFLICT, "erase",
                    "the model's log holds %zu rows and outcomes, which would be lost; add "
                    "erase=true to delete them too, once you have any copy that you need from "
                    "GET /v1/datasets/%s/rows",
                    size.rows + size.outcomes, log->dataset);
    return remove_log(log, by, err);
}

void prediction_log_count_dropped(Service *service, const char *model, size_t rows)
{
    if (rows > 0)
        find_or_add(service->logs, model)->dropped += rows;
}

GArray *prediction_log_counts(Service *service)
{
    g_autoptr(GPtrArray) all = logs_list(service->logs);
    GArray *counts = g_array_new(false, false, sizeof(LogCounts));
    for (size_t i = 0; i < all->len; i++) {
        const ModelLog *log = all->pdata[i];
        LogCounts own = {log->model, log->kept, log->dropped};
        g_array_append_val(counts, own);
    }
    return counts;
}
