/* From a training request to a stored and queued job. */
#include "fitd/service/jobs.h"
#include "promotion.h"
#include "runner.h"

/* Each caller has room of its own, so that none can fill the queue for the others. */
static bool check_queue_room(Service *service, const char *caller, Error *err)
{
    size_t limit = service->config.max_queued_jobs;
    return limit == 0 || queue_length(service->queue, caller) < limit ||
           fail(err, ERR_QUEUE_FULL, NULL,
                "%zu of your jobs are unfinished already; wait for some to end, cancel them, or "
                "raise the "
                "max-queued-jobs setting",
                limit);
}

static bool get_rows(Service *service, const Submission *submission, Dataset *rows, Error *err)
{
    const char *dataset = submission->recipe->keys.dataset;
    if (dataset && submission->upload)
        return fail(err, ERR_INVALID, "dataset",
                    "the request both names a data set and sends a table; give only one");
    if (dataset)
        return datasets_select(service, dataset, (DatasetQuery){.where = submission->recipe->where},
                               rows, err);
    if (!submission->upload)
        return fail(err, ERR_INVALID, "dataset",
                    "there are no rows to train on; name a stored dataset, or send a table as "
                    "the body or as a JSON request's data");
    g_auto(Arena) arena = {0};
    ColumnUse use;
    TRY(recipe_column_use(submission->recipe, &arena, &use, err));
    TRY(table_read(submission->upload, use, &rows->table, &rows->warnings, err));
    if (submission->release_upload)
        submission->release_upload(submission->context);
    return true;
}

static bool plan(Service *service, const Submission *submission, const Dataset *rows,
                 Training **out, Error *err)
{
    g_auto(Arena) arena = {0};
    LiveVersion live;
    LiveTarget live_target = {0};
    TRY(live_find(service->store, submission->model, &arena, &live, err));
    if (live.version) {
        size_t task = names_find((Names){task_names, TASK_COUNT}, live.version->task);
        if (task != NOT_FOUND)
            live_target = (LiveTarget){live.version->target, (Task)task};
    }
    return training_plan(submission->recipe, rows->table, &rows->warnings, live_target, out, err);
}

/* On success, the job takes the training. */
static bool enqueue(Service *service, JobRecord *record, Training **training, Error *err)
{
    LOCK_SCOPE(&service->changes);
    TRY(check_queue_room(service, record->caller, err));
    TRY(store_add_job(service->store, record, &record->id, err));
    Job *job = runner_new_job(service, record);
    job->training = g_steal_pointer(training);
    queue_add(service->queue, job);
    return true;
}

bool jobs_submit(Service *service, const Submission *submission, int64_t *id, Error *err)
{
    if (submission->claim->is_repeat) {
        *id = submission->claim->id;
        return true;
    }
    g_auto(Dataset) rows = {0};
    g_autoptr(Training) training = NULL;
    g_auto(Writer) request = {0};
    TRY(name_check(submission->model, "model", err));
    TRY(check_queue_room(service, submission->caller,
                         err)); /* before the cost of reading the table */
    TRY(get_rows(service, submission, &rows, err));
    TRY(plan(service, submission, &rows, &training, err));
    recipe_write(submission->recipe, &request, NULL);
    TRY(writer_finish(&request, err));

    /* The rows are on disk before the job that names them. */
    TRY(dataset_store_for_job(service, &rows, err));
    JobRecord record = {
        .model = submission->model,
        .caller = submission->caller,
        .tags = submission->tags,
        .request = request.buffer.bytes,
        .generation = rows.generation,
        .memory = (int64_t)training_peak_bytes(training),
        .key = key_record(submission->claim, NULL),
    };
    TRY(enqueue(service, &record, &training, err));
    *id = record.id;
    return true;
}
