#include "fitd/service/service.h"

#include "fitd/base/budget.h"
#include "fitd/store/replication.h"
#include "runner.h"

bool service_open(const ServiceConfig *config, Service **out, Error *err)
{
    Store *store;
    TRY((config->replica ? store_open_replica : store_open)(config->data_dir, &store, err));

    g_autoptr(Service) service = g_new0(Service, 1);
    service->config = *config;
    service->store = store;
    service->cleaner = pool_new("cleaner", 1, 0);
    service->segments = segments_new(store, service->cleaner);
    service->generations = generations_new(store, service->segments);
    service->merger = merger_new(service);
    service->forwarder = config->replica ? forwarder_new(service) : NULL;
    service->drift = drift_keeper_new(store, service->forwarder);
    service->registry = registry_new(store, service->drift);
    service->queue = queue_new(config->threads, runner_run, service);
    service->failures = failures_new(store);
    service->recent_scores = recent_scores_new();
    service->held_keys = g_hash_table_new(g_str_hash, g_str_equal);
    budget_set_reclaimer(registry_evict, service->registry);

    TRY(logs_open(service, &service->logs, err));
    if (config->replica) {
        TRY(forwarder_open(service->forwarder, err));
    } else {
        /* Recover first, so that unfinished jobs hold their rows during the sweep. */
        TRY(runner_recover(service, err));
        TRY(segments_start(service->segments, err));
        TRY(generations_sweep(service->generations, err));
        TRY(merger_convert_blobs(service->merger, err));
    }
    service->replication = replication_start(store, service->registry, config->replica);
    *out = g_steal_pointer(&service);
    return true;
}

bool service_require_primary(const Service *service, Error *err)
{
    return !service->config.replica ||
           fail(err, ERR_READ_ONLY, NULL,
                "this is a read-only replica, which serves models but changes none and has no data "
                "sets or jobs; send the request to the primary");
}

static void set_hook(Service *service, void (*job_ended)(void *context), void *context)
{
    LOCK_SCOPE(&service->changes);
    service->job_ended = job_ended;
    service->job_ended_context = context;
}

void service_announce_job_end(Service *service)
{
    LOCK_SCOPE(&service->changes);
    pthread_cond_broadcast(&service->job_changed);
    if (service->job_ended)
        service->job_ended(service->job_ended_context);
}

void service_start(Service *service, void (*job_ended)(void *context), void *context)
{
    set_hook(service, job_ended, context);
    queue_start(service->queue);
    if (service->forwarder)
        forwarder_start(service->forwarder);
    logs_start(service->logs);
}

void service_stop(Service *service)
{
    queue_stop(service->queue);
    logs_stop(service->logs);
    if (service->forwarder)
        forwarder_stop(service->forwarder);
    set_hook(service, NULL, NULL);
    LOCK_SCOPE(&service->changes);
    failures_retry(service->failures);
}

void service_free(Service *service)
{
    if (!service)
        return;
    recent_scores_stop(service->recent_scores);
    service_stop(service);
    g_clear_pointer(&service->replication, replication_free);
    merger_stop(service->merger);
    queue_free(service->queue);
    pool_free(service->cleaner);
    g_clear_pointer(&service->logs, logs_free);
    recent_scores_free(service->recent_scores);
    failures_free(service->failures);
    budget_set_reclaimer(NULL, NULL);
    registry_free(service->registry);
    drift_keeper_free(service->drift);
    merger_free(service->merger);
    g_clear_pointer(&service->forwarder, forwarder_free);
    generations_free(service->generations);
    segments_free(service->segments);
    store_free(service->store);
    g_hash_table_unref(service->held_keys);
    g_free(service);
}

bool status_of_replica(const Service *service, ReplicaStatus *out)
{
    if (service->config.replica)
        *out = replication_status(service->replication);
    return service->config.replica;
}

bool status_check_files(const Service *service, Error *err)
{
    return store_check_files(service->store, err);
}

bool status_count_jobs(Service *service, Arena *arena, const JobCount **out, Error *err)
{
    size_t stored[JOB_STATES];
    JobCount *counts;
    TRY(store_count_jobs(service->store, stored, err));
    TRY(ARENA_NEW(arena, counts, JOB_STATES + 1, err));
    for (JobState state = 0; state < JOB_STATES; state++)
        counts[state] = (JobCount){job_state_names[state], stored[state]};
    *out = counts;
    return true;
}

GArray *status_loaded_versions(Service *service)
{
    return registry_list_versions(service->registry);
}
