#include "publish.h"

#include "fitd/base/log.h"
#include "fitd/store/jobs.h"
#include "retention.h"

typedef struct {
    const char *name;
    Model *model;
    const Bid *bid;
    Job *job;              /* NULL for an import */
    const KeyClaim *claim; /* NULL for a job */
} Candidate;

static const char *verdict_json(Verdict verdict, Arena *arena, Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_bool(&json, "promoted", verdict.promoted);
    write_string(&json, "promotion", verdict.reason);
    write_end(&json);
    return writer_finish(&json, err) ? arena_text(arena, buffer_text(&json.buffer), err) : NULL;
}

/* Makes the stored blob the model's next version. */
static bool commit(Service *service, Candidate candidate, const VersionRecord *record, int64_t blob,
                   Arena *arena, Published *out, Error *err)
{
    const char *name = candidate.name;
    Job *job = candidate.job;
    Live live;
    Verdict verdict;
    int64_t version;

    LOCK_SCOPE(&service->changes);
    failures_retry(service->failures);
    TRY(live_find(service->store, name, arena, &live, err));
    TRY(promotion_decide(candidate.bid, live, record, arena, &verdict, err));
    JobSuccess success = {*record, blob, verdict.promoted, verdict.reason};
    const char *json = verdict_json(verdict, arena, err);
    TRY(json);
    if (candidate.claim)
        success.version.key = key_record(candidate.claim, json);
    TRY(job ? store_succeed_job(service->store, job->id, &success, &version, err)
            : store_add_version(service->store, &success.version, blob, verdict.promoted, &version,
                                err));

    registry_add(service->registry, name, version, candidate.model);
    if (verdict.promoted)
        registry_forget(service->registry, model_ref_to_alias(name, LIVE_ALIAS));
    /* Or else nightly retraining would fill the memory with versions that nobody asks for. */
    if (verdict.promoted && live.version)
        registry_forget(service->registry, model_ref_to_version(name, live.version->version));
    retention_prune_versions(service, name);
    if (job) {
        retention_prune_jobs(service);
        job->ended = true;
    }
    *out = (Published){version, json};
    return true;
}

static bool save_model(const void *model, Sink sink, Error *err)
{
    return model_save(model, sink, err);
}

static bool publish(Service *service, Candidate candidate, Arena *arena, Published *out, Error *err)
{
    const Model *model = candidate.model;
    g_auto(Writer) summary = {0};
    write_object(&summary, NULL);
    model_write_summary(model, &summary);
    write_end(&summary);
    TRY(writer_finish(&summary, err));

    VersionRecord record = {
        .model = candidate.name,
        .task = task_names[model_task(model)],
        .target = model_target(model),
        .summary = summary.buffer.bytes,
    };
    int64_t blob;
    TRY(store_add_model_blob(service->store, (Saver){save_model, model}, &blob, err));
    if (commit(service, candidate, &record, blob, arena, out, err))
        return true;
    store_discard_model_blob(service->store, blob);
    return false;
}

bool publish_trained(Service *service, Job *job, Model *model, const Bid *bid, Error *err)
{
    g_auto(Arena) arena = {0};
    Published published;
    TRY(publish(service, (Candidate){job->model, model, bid, job, NULL}, &arena, &published, err));
    log_event(LOG_INFO, "job %" G_GINT64_FORMAT " made %s@%" G_GINT64_FORMAT, job->id, job->model,
              published.version);
    return true;
}

bool publish_imported(Service *service, const char *name, Model *model, Promotion asked,
                      const KeyClaim *claim, Arena *arena, Published *out, Error *err)
{
    Bid bid = {.asked = asked};
    TRY(publish(service, (Candidate){name, model, &bid, NULL, claim}, arena, out, err));
    log_event(LOG_INFO, "imported %s@%" G_GINT64_FORMAT, name, out->version);
    retention_free_space(service);
    return true;
}
