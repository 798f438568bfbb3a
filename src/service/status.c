#include "fitd/service/status.h"

#include "fitd/store/jobs.h"
#include "parts.h"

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
    counts[JOB_STATES] = (JobCount){0};
    *out = counts;
    return true;
}

GArray *status_loaded_versions(Service *service)
{
    return registry_list_versions(service->registry);
}
