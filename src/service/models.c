#include "fitd/service/models.h"

#include "redaction.h"
#include "runner.h"

static const Page no_versions = {0, 0};

bool no_such_model(const char *name, Error *err)
{
    return fail(err, ERR_NOT_FOUND, NULL,
                "there is no model \"%s\"; train it with POST /v1/models/%s/train, or wait for its "
                "first job to end",
                name, name);
}

/* Says which part of the reference is unknown. */
static bool not_found(Service *service, const ModelRef *ref, Error *err)
{
    g_auto(Arena) arena = {0};
    const char *name = ref->name;
    Listing versions, aliases;
    TRY(store_list_versions(service->store, name, no_versions, &arena, &versions, &aliases, err));
    if (versions.total == 0)
        return no_such_model(name, err);
    if (ref->version != 0)
        return fail(err, ERR_NOT_FOUND, NULL,
                    "the model \"%s\" has no version %" G_GINT64_FORMAT
                    "; GET /v1/models/%s/versions lists them",
                    name, ref->version, name);
    return fail(
        err, ERR_NOT_FOUND, NULL,
        "the model \"%s\" has no alias \"%s\"; name a version, as in %s@1, or set the alias "
        "with PUT /v1/models/%s/aliases/%s",
        name, ref->alias, name, name, ref->alias);
}

void loaded_model_clear(LoadedModel *loaded)
{
    g_clear_pointer(&loaded->model, model_unref);
}

bool models_peek(Service *service, const ModelRef *ref, LoadedModel *out)
{
    Error ignored; /* models_load reports it */
    return replication_may_serve(service->replication, &ignored) &&
           registry_peek(service->registry, ref, out);
}

bool models_load(Service *service, const ModelRef *ref, LoadedModel *out, Error *err)
{
    LoadedModel loaded = {0};
    TRY(replication_may_serve(service->replication, err));
    if (!registry_load(service->registry, ref, &loaded, err))
        return replication_load_failed(service->replication, err);
    if (!loaded.model)
        return not_found(service, ref, err);
    *out = loaded;
    return true;
}

static bool write_redacted_document(const Model *model, NamePatterns patterns, Writer *out,
                                    Error *err)
{
    if (patterns_allow_all(patterns))
        return model_write_document(model, out, err);
    g_auto(Writer) whole = {0};
    write_object(&whole, NULL);
    TRY(model_write_document(model, &whole, err));
    write_end(&whole);
    TRY(writer_finish(&whole, err));
    return write_redacted_members(out, buffer_text(&whole.buffer), patterns, err);
}

bool loaded_model_write(const LoadedModel *loaded, const char *name, const char *tags,
                        NamePatterns patterns, Writer *out, const char *key, Error *err)
{
    write_object(out, key);
    write_string(out, "name", name);
    write_count(out, "version", (uint64_t)loaded->version);
    write_raw(out, "tags", text_of(tags));
    TRY(write_redacted_document(loaded->model, patterns, out, err));
    write_end(out);
    return true;
}

bool models_write_document(Service *service, const LoadedModel *loaded, const char *name,
                           NamePatterns patterns, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const char *tags = UNKNOWN_TAGS;
    Error ignored; /* a model in memory is described even while its file cannot be read */
    store_find_tags(service->store, name, loaded->version, &arena, &tags, &ignored);
    return loaded_model_write(loaded, name, tags, patterns, out, NULL, err);
}

static bool write_summaries(const Listing *versions, NamePatterns patterns, Writer *out,
                            const char *key, Error *err)
{
    const VersionRecord *records = versions->records;
    write_array(out, key);
    for (size_t i = 0; i < versions->count; i++) {
        write_object(out, NULL);
        write_string(out, "name", records[i].model);
        write_count(out, "version", (uint64_t)records[i].version);
        write_bool(out, "live", records[i].live);
        write_raw(out, "tags", text_of(records[i].tags));
        TRY(write_redacted_members(out, text_of(records[i].summary), patterns, err));
        write_end(out);
    }
    write_end(out);
    write_count(out, "total", versions->total);
    return true;
}

bool models_write_list(Service *service, NamePatterns patterns, Page page, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Listing models;
    TRY(store_list_models(service->store, patterns, page, &arena, &models, err));
    write_object(out, NULL);
    TRY(write_summaries(&models, patterns, out, "models", err));
    write_end(out);
    return true;
}

bool models_write_versions(Service *service, const char *name, NamePatterns patterns, Page page,
                           Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Listing versions, aliases;
    TRY(name_check(name, "model", err));
    TRY(store_list_versions(service->store, name, page, &arena, &versions, &aliases, err));
    if (versions.total == 0)
        return no_such_model(name, err);

    const AliasRecord *records = aliases.records;
    bool live_pinned = false;
    write_object(out, NULL);
    write_string(out, "name", name);
    TRY(write_summaries(&versions, patterns, out, "versions", err));
    write_object(out, "aliases");
    for (size_t i = 0; i < aliases.count; i++) {
        write_count(out, records[i].alias, (uint64_t)records[i].version);
        live_pinned |= records[i].pinned && g_str_equal(records[i].alias, LIVE_ALIAS);
    }
    write_end(out);
    write_bool(out, "live_pinned", live_pinned);
    write_end(out);
    return true;
}

static bool require_version(Service *service, const char *name, int64_t version, Error *err)
{
    g_auto(Arena) arena = {0};
    const VersionRecord *record;
    TRY(name_check(name, "model", err));
    TRY(store_find_version(service->store, name, version, &arena, &record, err));
    ModelRef ref = model_ref_to_version(name, version);
    return record || not_found(service, &ref, err);
}

bool models_set_tags(Service *service, const ModelRef *ref, const char *tags, Attribution by,
                     Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    int64_t version = ref->version;
    LOCK_SCOPE(&service->changes);
    if (version == 0) {
        const AliasRecord *alias;
        TRY(store_find_alias(service->store, ref->name, ref->alias, &arena, &alias, err));
        if (!alias)
            return not_found(service, ref, err);
        version = alias->version;
    }
    TRY(require_version(service, ref->name, version, err));

    /* The reply comes first, so that nothing can fail once the tags are stored. */
    write_object(out, NULL);
    write_string(out, "name", ref->name);
    write_count(out, "version", (uint64_t)version);
    write_raw(out, "tags", text_of(tags));
    write_end(out);
    TRY(writer_finish(out, err));
    return store_set_tags(service->store, ref->name, version, tags, by, err);
}

bool models_set_alias(Service *service, const char *name, const char *alias, int64_t version,
                      Attribution by, Error *err)
{
    TRY(alias_check(alias, err));
    LOCK_SCOPE(&service->changes);
    TRY(require_version(service, name, version, err));
    TRY(store_set_alias(service->store, name, (AliasRecord){alias, version, true}, by, err));
    registry_invalidate(service->registry, model_ref_to_alias(name, alias));
    return true;
}

bool models_delete_alias(Service *service, const char *name, const char *alias, Attribution by,
                         Error *err)
{
    TRY(name_check(name, "model", err));
    TRY(alias_check(alias, err));
    ModelRef ref = model_ref_to_alias(name, alias);
    g_auto(Arena) arena = {0};
    const AliasRecord *record;

    LOCK_SCOPE(&service->changes);
    TRY(store_find_alias(service->store, name, alias, &arena, &record, err));
    if (!record)
        return not_found(service, &ref, err);
    if (g_str_equal(alias, LIVE_ALIAS))
        return store_set_alias(service->store, name, (AliasRecord){alias, record->version, false},
                               by, err);
    TRY(store_delete_alias(service->store, name, alias, by, err));
    registry_invalidate(service->registry, ref);
    return true;
}

bool models_delete_version(Service *service, const char *name, int64_t version, Attribution by,
                           Error *err)
{
    g_auto(Arena) arena = {0};
    Listing versions, aliases;
    LOCK_SCOPE(&service->changes);
    TRY(require_version(service, name, version, err));
    TRY(store_list_versions(service->store, name, no_versions, &arena, &versions, &aliases, err));
    const AliasRecord *records = aliases.records;
    for (size_t i = 0; i < aliases.count; i++)
        if (records[i].version == version)
            return fail(err, ERR_CONFLICT, NULL,
                        "the alias \"%s\" holds %s@%" G_GINT64_FORMAT
                        "; move the alias first, or delete the whole model",
                        records[i].alias, name, version);
    TRY(store_delete_version(service->store, name, version, by, err));
    registry_invalidate(service->registry, model_ref_to_version(name, version));
    UNLOCK_EARLY();
    drift_keeper_sweep(service->drift, name);
    store_shrink_models(service->store);
    return true;
}

static bool delete_versions(Service *service, const char *name, Attribution by, Error *err)
{
    g_auto(Arena) arena = {0};
    Error reason;
    error_set(&reason, ERR_CANCELLED, NULL, 0, NULL,
              "the job was cancelled because its model was deleted");
    const char *error = failure_json(&reason, &arena, err);
    bool found;

    LOCK_SCOPE(&service->changes);
    TRY(error && store_delete_model(service->store, name, error, by, &found, err));
    if (!found)
        return no_such_model(name, err);
    registry_invalidate_model(service->registry, name);
    GSList *withdrawn = queue_withdraw(service->queue, 0, name);
    retention_prune_jobs(service);
    UNLOCK_EARLY();
    runner_dismiss(service, withdrawn);
    drift_keeper_sweep(service->drift, name);
    store_shrink_models(service->store);
    return true;
}

bool models_delete(Service *service, const char *name, bool erases_log, Attribution by, Error *err)
{
    TRY(name_check(name, "model", err));
    ModelLog *log = logs_find(service->logs, name);
    if (!log)
        return delete_versions(service, name, by, err);
    LOCK_SCOPE(&log->writing);
    return log_remove_with_model(log, erases_log, by, err) &&
           delete_versions(service, name, by, err);
}

size_t stored_model_bytes(Service *service, const ModelRef *ref)
{
    int64_t bytes;
    Error ignored;
    return store_model_bytes(service->store, ref->name, ref->version, ref->alias, &bytes, &ignored)
               ? (size_t)bytes
               : 0;
}

bool models_list(Service *service, const char *name, NamePatterns patterns, Arena *arena,
                 VersionList *out, Error *err)
{
    const Page whole = {INT64_MAX, 0};
    Listing versions, aliases;
    ListedVersion *items;
    TRY(name ? store_list_versions(service->store, name, whole, arena, &versions, &aliases, err)
             : store_list_models(service->store, patterns, whole, arena, &versions, err));
    TRY(ARENA_NEW(arena, items, versions.count, err));
    const VersionRecord *records = versions.records;
    for (size_t i = 0; i < versions.count; i++)
        items[i] = (ListedVersion){records[i].model, records[i].version, records[i].task};
    *out = (VersionList){items, versions.count};
    return true;
}
