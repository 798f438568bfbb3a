#include "publish.h"

#include "fitd/base/log.h"

static const char *decision_json(PromotionDecision decision, Arena *arena, Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_bool(&json, "promoted", decision.promoted);
    write_string(&json, "promotion", decision.reason);
    write_end(&json);
    return writer_finish(&json, err) ? arena_text(arena, buffer_text(&json.buffer), err) : NULL;
}

/* Makes the stored blob the model's next version. */
static bool commit(Service *service, NewVersion incoming, const VersionRecord *record, int64_t blob,
                   Arena *arena, PublishedVersion *out, Error *err)
{
    const char *name = incoming.name;
    Job *job = incoming.job;
    LiveVersion live;
    PromotionDecision decision;
    int64_t version;

    LOCK_SCOPE(&service->changes);
    failures_retry(service->failures);
    TRY(live_find(service->store, name, arena, &live, err));
    TRY(promotion_decide(incoming.request, live, record, arena, &decision, err));
    AddedVersion added = {
        .version = *record,
        .blob = blob,
        .promoted = decision.promoted,
        .refused = !decision.promoted && incoming.request->mode != PROMOTE_NEVER,
        .promotion = decision.reason,
    };
    const char *json = decision_json(decision, arena, err);
    TRY(json);
    if (incoming.import) {
        added.version.key = key_record(incoming.import->claim, json);
        added.version.tags = incoming.import->tags;
        added.caller = incoming.import->caller;
        added.origin = incoming.import->origin;
    }
    TRY(job ? store_succeed_job(service->store, job->id, &added, &version, err)
            : store_add_version(service->store, &added, &version, err));

    registry_add(service->registry, name, version, incoming.model);
    if (decision.promoted)
        registry_invalidate(service->registry, model_ref_to_alias(name, LIVE_ALIAS));
    /* Unload the old live version, or nightly retraining would fill the memory with unused
     * versions. */
    if (decision.promoted && live.version)
        registry_invalidate(service->registry, model_ref_to_version(name, live.version->version));
    retention_prune_versions(service, name);
    if (job) {
        log_event(LOG_INFO, JOB_FORMAT " made %s@%" G_GINT64_FORMAT, JOB_ARGS(job), name, version);
        retention_prune_jobs(service);
        job->ended = true;
    }
    *out = (PublishedVersion){version, json};
    return true;
}

static bool save_model(const void *model, Sink sink, Error *err)
{
    return model_save(model, sink, err);
}

bool publish(Service *service, NewVersion incoming, Arena *arena, PublishedVersion *out, Error *err)
{
    const Model *model = incoming.model;
    g_auto(Writer) summary = {0};
    write_object(&summary, NULL);
    model_write_summary(model, &summary);
    write_end(&summary);
    TRY(writer_finish(&summary, err));

    VersionRecord record = {
        .model = incoming.name,
        .task = task_names[model_task(model)],
        .target = model_target(model),
        .summary = summary.buffer.bytes,
    };
    int64_t blob;
    TRY(store_add_model_blob(service->store, (Saver){save_model, model}, &blob, err));
    if (commit(service, incoming, &record, blob, arena, out, err))
        return true;
    store_discard_model_blob(service->store, blob);
    return false;
}
