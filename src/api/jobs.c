/* The routes under /v1/jobs, and the option ?wait= that they share with training. */
#include "fitd/service/jobs.h"
#include "handlers.h"
#include "request.h"

static const Param wait_rows[] = {
    PARAM_REAL(JobWait, wait, .initial = "0", .max = 24 * 60 * 60,
               .help = "The most seconds to wait for the job to end."),
};
const ParamTable wait_params = PARAM_TABLE(JobWait, wait_rows);

/* The path's {id}, if the caller may see that job. */
static bool path_job_id(const HttpCall *call, int64_t *out, Error *err)
{
    const char *text = call->captures[0];
    if (!g_ascii_string_to_signed(text, 10, 1, INT64_MAX, out, NULL))
        return fail(err, ERR_NOT_FOUND, NULL, "there is no job \"%.*s\"; GET /v1/jobs lists them",
                    TEXT_EXCERPT(text_of(text)));
    return jobs_require_visible(call->app, *out, call->patterns, err);
}

static bool await_job(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    const JobWait *wait = call->state;
    JobOutcome outcome;
    TRY(jobs_outcome(call->app, wait->job, &outcome, err));
    if (!outcome.finished && wait->wait > 0 && http_wait(call, wait->wait, await_job))
        return true;

    /* A submission that waited takes its status from the job. */
    if (call->status == STATUS_ACCEPTED && wait->wait > 0 && outcome.finished)
        call->status = outcome.succeeded ? STATUS_CREATED : error_status(outcome.failure);
    return jobs_write(call->app, wait->job, call->patterns, &call->reply, err);
}

bool answer_submission(HttpCall *call, JobWait *wait, Error *err)
{
    g_autofree char *location = g_strdup_printf("/v1/jobs/%" G_GINT64_FORMAT, wait->job);
    http_add_header(call, "Location", location);
    call->status = STATUS_ACCEPTED;
    call->state = wait;
    return await_job(call, err);
}

bool get_job(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    JobWait *wait;
    TRY(ARENA_NEW(&call->arena, wait, 1, err));
    TRY(bind_query(call, &wait_params, wait, err));
    TRY(path_job_id(call, &wait->job, err));
    call->state = wait;
    return await_job(call, err);
}

bool cancel_job(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    int64_t id;
    TRY(bind_no_params(call, err));
    TRY(path_job_id(call, &id, err));
    TRY(jobs_cancel(call->app, id, call->caller, err));
    return jobs_write(call->app, id, call->patterns, &call->reply, err);
}

typedef struct {
    int64_t limit, offset;
    const char *model;
} JobFilter;

static const Param filter_rows[] = {
    PARAM_PAGE(JobFilter),
    PARAM_STRING(JobFilter, model, .help = "Lists only this model's jobs."),
};
const ParamTable job_list_params = PARAM_TABLE(JobFilter, filter_rows);

bool list_jobs(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    JobFilter filter;
    TRY(bind_query(call, &job_list_params, &filter, err));
    return jobs_write_list(call->app, filter.model, call->patterns,
                           (Page){filter.limit, filter.offset}, &call->reply, err);
}
