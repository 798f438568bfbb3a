/* Cancels jobs. runner.h describes a job's life. */
#include "fitd/service/jobs.h"

#include "retention.h"
#include "runner.h"

static bool cancel(Service *service, int64_t id, GSList **withdrawn, Error *err)
{
    g_auto(Arena) arena = {0};
    LOCK_SCOPE(&service->changes);
    JobOutcome outcome;
    TRY(jobs_outcome(service, id, &outcome, err));
    if (outcome.finished)
        return (!outcome.succeeded && outcome.failure == ERR_CANCELLED) ||
               fail(err, ERR_CONFLICT, NULL,
                    "job %" G_GINT64_FORMAT
                    " has %s already; only an unfinished job can be cancelled",
                    id, outcome.succeeded ? "succeeded" : "failed");

    Error reason;
    error_set(&reason, ERR_CANCELLED, NULL, 0, NULL, "the job was cancelled on request");
    const char *error = failure_json(&reason, &arena, err);
    TRY(error && store_abandon_job(service->store, id, JOB_CANCELLED, error, err));
    *withdrawn = queue_withdraw(service->queue, id, NULL);
    retention_prune_jobs(service);
    return true;
}

bool jobs_cancel(Service *service, int64_t id, Error *err)
{
    GSList *withdrawn = NULL;
    TRY(cancel(service, id, &withdrawn, err));
    runner_dismiss(service, withdrawn);
    return true;
}
