/* From a training request to a stored and queued job.
 *
 * A job's rows must be on disk before its caller is told that it was accepted. But storing a large
 * table takes longer than a quick fit does. So if the caller waits, the job starts first, and its
 * rows are stored only if it has not ended after a short delay. */
#include "fitd/base/budget.h"
#include "fitd/base/cancellation.h"
#include "fitd/service/jobs.h"
#include "promotion.h"
#include "runner.h"

/* The delay is a few times as long as storing would take. It holds a worker and can hold up a stop,
 * so it is bounded. */
#define DELAY_SECONDS_PER_BYTE 1e-8
#define MIN_DELAY_SECONDS 0.01
#define MAX_DELAY_SECONDS 1.0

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
static bool enqueue(Service *service, JobRecord *record, Training **training, Job **out, Error *err)
{
    LOCK_SCOPE(&service->changes);
    TRY(check_queue_room(service, record->caller, err));
    TRY(store_add_job(service->store, record, &record->id, err));
    Job *job = runner_new_job(service, record);
    job->training = g_steal_pointer(training);
    *out = job_ref(job);
    queue_add(service->queue, job);
    return true;
}

/* How long the job may run before its rows are stored. With an Idempotency-Key they are stored
 * first, since the key promises that a retry after a crash finds the job still alive. */
static double storing_delay(const Submission *submission, const Dataset *rows)
{
    if (!submission->upload || submission->claim->key)
        return 0;
    double delay = (double)table_bytes(rows->table) * DELAY_SECONDS_PER_BYTE;
    return delay < MIN_DELAY_SECONDS ? 0 : MIN(delay, MIN(submission->wait, MAX_DELAY_SECONDS));
}

/* Returns whether the job ended in time. It does not wait for a job that has no slot. */
static bool await_end(Service *service, int64_t id, double seconds)
{
    int64_t end = g_get_monotonic_time() + (int64_t)(seconds * G_TIME_SPAN_SECOND);
    struct timespec deadline = {end / G_TIME_SPAN_SECOND, end % G_TIME_SPAN_SECOND * 1000};
    LOCK_SCOPE(&service->changes);
    for (JobStatus status; queue_status(service->queue, id, &status);) {
        if (!status.running || pthread_cond_clockwait(&service->job_changed, &service->changes,
                                                      CLOCK_MONOTONIC, &deadline) != 0)
            return false;
    }
    return true;
}

/* The job exists already, so a failure is the job's, and only its end cancels the storing. The
 * job may be using all the memory outside the reserve. */
static void store_rows_late(Service *service, Job *job, Dataset *rows)
{
    RESERVE_SCOPE;
    Error err;
    const atomic_bool *cancelled = cancellation_flag();
    cancellation_watch(&job->ended);
    bool stored = dataset_store_for_job(service, rows, &err);
    g_clear_pointer(&rows->table, table_unref); /* before a job that waits for it loads a copy */
    if (!stored || !runner_give_rows(service, job, rows->generation, &err))
        runner_fail(service, job, &err);
    cancellation_watch(cancelled);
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
    double delay = storing_delay(submission, &rows);
    TRY(delay > 0 || dataset_store_for_job(service, &rows, err));
    JobRecord record = {
        .model = submission->model,
        .caller = submission->caller,
        .tags = submission->tags,
        .request = request.buffer.bytes,
        .generation = rows.generation,
        .memory = (int64_t)training_peak_bytes(training),
        .key = key_record(submission->claim, NULL),
    };
    g_autoptr(Job) job = NULL;
    TRY(enqueue(service, &record, &training, &job, err));
    if (delay > 0 && !await_end(service, record.id, delay))
        store_rows_late(service, job, &rows);
    *id = record.id;
    return true;
}
