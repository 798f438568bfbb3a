#include "fitd/service/jobs.h"

#include "fitd/model/train.h"
#include "fitd/service/names.h"
#include "promotion.h"
#include "retention.h"
#include "runner.h"

bool jobs_have_room(Service *service, Error *err)
{
    size_t limit = service->config.max_queued_jobs;
    return limit == 0 || queue_length(service->queue) < limit ||
           fail(err, ERR_QUEUE_FULL, NULL,
                "%zu jobs are unfinished already; wait for some to end, cancel them, or raise the "
                "max-queued-jobs setting",
                limit);
}

static bool plan(Service *service, const char *model, Recipe *recipe, const Table *table,
                 size_t *bytes, Error *err)
{
    g_auto(Arena) arena = {0};
    Live live;
    Precedent precedent = {0};
    TRY(live_find(service->store, model, &arena, &live, err));
    if (live.version) {
        size_t task = names_find((Names){task_names, TASK_COUNT}, live.version->task);
        if (task != NOT_FOUND)
            precedent = (Precedent){live.version->target, (Task)task};
    }
    return training_plan(recipe, table, precedent, bytes, err);
}

static bool enqueue(Service *service, JobRecord *record, const Dataset *rows, Error *err)
{
    LOCK_SCOPE(&service->changes);
    TRY(jobs_have_room(service, err));
    TRY(store_add_job(service->store, record, &record->id, err));
    Job *job = runner_new_job(service, record);
    job->table = table_ref(rows->table);
    warnings_extend(&job->warnings, &rows->warnings);
    queue_add(service->queue, job);
    return true;
}

bool jobs_submit(Service *service, const char *model, Recipe *recipe, const Dataset *rows,
                 const KeyClaim *claim, int64_t *id, Error *err)
{
    g_auto(Writer) request = {0};
    size_t bytes;
    TRY(name_check(model, "model", err));
    TRY(plan(service, model, recipe, rows->table, &bytes, err));
    recipe_write(recipe, &request, NULL);
    TRY(writer_finish(&request, err));

    /* The rows are on disk before the job that names them. */
    g_auto(Dataset) stored = {.service = service};
    bool replaced;
    if (rows->generation == 0)
        TRY(generations_add(service->generations, (DatasetRecord){0}, rows->table, &rows->warnings,
                            &stored.generation, &replaced, err));
    JobRecord record = {
        .model = model,
        .request = request.buffer.bytes,
        .generation = rows->generation != 0 ? rows->generation : stored.generation,
        .memory = (int64_t)(bytes + table_bytes(rows->table)),
        .key = key_record(claim, NULL),
    };
    TRY(enqueue(service, &record, rows, err));
    *id = record.id;
    return true;
}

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
