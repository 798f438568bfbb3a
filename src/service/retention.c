/* Applies the settings keep-versions and keep-jobs. A failure to delete is only logged, since the
 * next pruning tries again. */
#include "parts.h"

#include "fitd/base/log.h"

static bool prune_versions(Service *service, const char *model, Error *err)
{
    g_auto(Arena) arena = {0};
    Listing surplus;
    TRY(store_list_surplus_versions(service->store, model, service->config.keep_versions, &arena,
                                    &surplus, err));
    const VersionRecord *records = surplus.records;
    g_autofree char *reason =
        g_strdup_printf("the setting keep-versions is %zu", service->config.keep_versions);
    for (size_t i = 0; i < surplus.count; i++) {
        int64_t version = records[i].version;
        TRY(store_delete_version(service->store, model, version, (Attribution){.reason = reason},
                                 err));
        registry_invalidate(service->registry, model_ref_to_version(model, version));
        log_event(LOG_INFO, "keep-versions deleted %s@%" G_GINT64_FORMAT, model, version);
    }
    return true;
}

void retention_prune_versions(Service *service, const char *model)
{
    Error err;
    if (service->config.keep_versions > 0 && !prune_versions(service, model, &err))
        log_event(LOG_WARNING, "old versions of %s stay for now: %s", model, err.message);
}

void retention_prune_jobs(Service *service)
{
    Error err;
    if (service->config.keep_jobs > 0 &&
        !store_prune_jobs(service->store, service->config.keep_jobs, &err))
        log_event(LOG_WARNING, "old jobs stay for now: %s", err.message);
}

void retention_free_space(Service *service)
{
    if (service->config.keep_versions > 0 || service->config.keep_jobs > 0)
        store_shrink_models(service->store);
}
