#include "runner.h"

#include "fitd/base/budget.h"
#include "fitd/base/cancellation.h"
#include "fitd/base/log.h"
#include "fitd/service/datasets.h"
#include "publish.h"

/* A job that crashes the daemon is given up after this many runs. */
enum { MAX_ATTEMPTS = 3 };

Job *runner_new_job(Service *service, const JobRecord *record)
{
    Job *job = job_new();
    job->id = record->id;
    job->model = g_strdup(record->model);
    job->caller = g_strdup(record->caller);
    job->request = g_strdup(record->request);
    job->generation = record->generation;
    job->memory = (size_t)record->memory;
    if (job->generation != 0)
        generations_hold(service->generations, job->generation);
    return job;
}

bool runner_give_rows(Service *service, Job *job, int64_t generation, Error *err)
{
    LOCK_SCOPE(&service->changes);
    if (job->ended)
        return true;
    TRY(store_set_job_generation(service->store, job->id, generation, err));
    generations_hold(service->generations, generation);
    job->generation = generation;
    pthread_cond_broadcast(&service->job_changed);
    return true;
}

/* The caller holds `changes`. */
static void store_failure(Service *service, const Job *job, const Error *failure)
{
    log_event(LOG_WARNING, JOB_FORMAT " failed: %s", JOB_ARGS(job), failure->message);
    failures_add(service->failures, job->id, failure);
    retention_prune_jobs(service);
}

void runner_fail(Service *service, const Job *job, const Error *failure)
{
    LOCK_SCOPE(&service->changes);
    if (job->ended)
        return;
    store_failure(service, job, failure);
    GSList *withdrawn = queue_withdraw(service->queue, job->id, NULL);
    UNLOCK_EARLY();
    runner_dismiss(service, withdrawn);
}

bool runner_recover(Service *service, Error *err)
{
    g_auto(Arena) arena = {0};
    Error crashed;
    error_set(&crashed, ERR_UNAVAILABLE, NULL, 0, NULL,
              "the daemon died during each of this job's %d runs; see its log, check that "
              "memory-limit suits the machine, and train again",
              MAX_ATTEMPTS);
    const char *error = failure_json(&crashed, &arena, err);
    TRY(error);

    Listing unfinished;
    TRY(store_recover_jobs(service->store, MAX_ATTEMPTS, error, &arena, &unfinished, err));
    const JobRecord *records = unfinished.records;
    Error lacks_rows;
    error_set(&lacks_rows, ERR_UNAVAILABLE, NULL, 0, NULL,
              "the daemon died before it had stored this job's table or answered its call; send "
              "the call again");
    for (size_t i = 0; i < unfinished.count; i++) {
        g_autoptr(Job) job = runner_new_job(service, &records[i]);
        queue_add(service->queue, job_ref(job));
        if (job->generation == 0)
            runner_fail(service, job, &lacks_rows);
    }
    if (unfinished.count > 0)
        log_event(LOG_INFO, "unfinished jobs to resume: %zu", unfinished.count);
    return true;
}

typedef struct {
    Service *service;
    int64_t generation;
} GenerationRelease;

static void release_generation(void *context)
{
    g_autofree GenerationRelease *task = context;
    if (task->generation != 0)
        generations_release(task->service->generations, task->generation);
    retention_free_space(task->service);
}

/* Deleting the rows may wait for the disk behind uploads, so another thread does it. That way it
 * holds up neither a job slot nor a caller. */
static void release_later(Service *service, const Job *job)
{
    GenerationRelease task = {service, job->generation};
    pool_submit(service->cleaner, release_generation, g_memdup2(&task, sizeof task));
}

void runner_dismiss(Service *service, GSList *withdrawn)
{
    service_announce_job_end(service);
    for (GSList *link = withdrawn; link; link = link->next) {
        Job *job = link->data;
        release_later(service, job);
        job_unref(job);
    }
    g_slist_free(withdrawn);
}

typedef struct {
    Registry *registry;
    const char *model;
    int64_t version; /* the version that was last loaded; 0 if there was none */
} LiveLookup;

static bool load_live(void *context, Model **out, Error *err)
{
    LiveLookup *lookup = context;
    ModelRef ref = model_ref_to_alias(lookup->model, LIVE_ALIAS);
    g_auto(LoadedModel) live = {0};
    bool loaded = registry_load(lookup->registry, &ref, &live, err);
    lookup->version = live.version;
    *out = loaded && live.model ? model_ref(live.model) : NULL;
    return loaded;
}

/* The call that submitted the job may still be storing its rows. */
static bool await_rows(Service *service, const Job *job, Error *err)
{
    LOCK_SCOPE(&service->changes);
    while (job->generation == 0 && !job->ended)
        pthread_cond_wait(&service->job_changed, &service->changes);
    return cancellation_check(err);
}

/* A job that had to wait, or was left by the last run, starts from what is stored. */
static bool plan_again(Service *service, Job *job, Error *err)
{
    g_autoptr(cJSON) request = NULL;
    g_autoptr(Recipe) recipe = NULL;
    g_auto(Dataset) rows = {0};
    TRY(await_rows(service, job, err));
    TRY(document_parse(text_of(job->request), &request, err) &&
        recipe_parse(request, &recipe, err));
    DatasetQuery query = {.where = recipe->keys.dataset ? recipe->where : NULL};
    TRY(dataset_load_for_job(service, job->generation, query, &rows, err));
    return training_plan(recipe, rows.table, &rows.warnings, (LiveTarget){0}, &job->training, err);
}

static bool train(Service *service, Job *job, Model **model, PromotionRequest *request, Error *err)
{
    Progress progress = {&job->monitor, 0, 1};
    TRY(progress_check(progress, err));
    TRY(store_begin_job(service->store, job->id, err));
    if (!job->training) {
        progress_stage(progress, "loading");
        TRY(plan_again(service, job, err));
    }
    request->mode = training_recipe(job->training)->keys.promote;
    LiveLookup live = {service->registry, job->model, 0};
    TRY(training_run(job->training, (LiveLoader){load_live, &live},
                     progress_part(progress, 0, 0.99), model, &request->comparison, err));
    request->compared_version = live.version;
    TRY(progress_check(progress, err));
    progress_stage(progress, "storing");
    return true;
}

/* Stores the job's failure. A job that has already been cancelled is left alone, and one that the
 * queue only interrupted is queued again. */
static void record_failure(Service *service, Job *job, const Error *failure)
{
    Error err;
    LOCK_SCOPE(&service->changes);
    if (job->ended)
        return;
    if (failure->kind == ERR_CANCELLED) {
        if (!store_requeue_job(service->store, job->id, &err))
            log_event(LOG_WARNING, "cannot requeue " JOB_FORMAT ": %s", JOB_ARGS(job), err.message);
        return;
    }
    store_failure(service, job, failure);
    job->ended = true;
}

/* Whether a job that ran out of memory is worth running again with no other beside it. */
static bool was_crowded_out(const Job *job, const MemoryAccount *account, const Error *failure)
{
    return failure->kind == ERR_MEMORY && !job->runs_alone && account->crowded_out;
}

bool runner_run(void *context, Job *job)
{
    Service *service = context;
    g_autoptr(Model) model = NULL;
    PromotionRequest request = {0};
    Error err;
    MemoryAccount account = {.held = job->training ? (ptrdiff_t)training_bytes(job->training) : 0};
    cancellation_watch(&job->monitor.cancelled);
    budget_charge_to(&account);
    bool trained = train(service, job, &model, &request, &err);
    g_clear_pointer(&job->training, training_free);
    budget_charge_to(NULL);
    cancellation_watch(NULL);
    log_event(LOG_DEBUG, "job %" G_GINT64_FORMAT " was planned at %zu bytes, and peaked at %td",
              job->id, job->memory, (ptrdiff_t)account.peak);
    if (!trained && was_crowded_out(job, &account, &err) &&
        store_requeue_job(service->store, job->id, &err))
        return false;

    if (!trained)
        budget_reclassify_error(&account, &err);

    /* Ending a job takes little memory. It may use the reserve, so that other jobs cannot make it
     * fail. */
    budget_allow_reserve(true);
    g_auto(Arena) arena = {0};
    PublishedVersion published;
    if (!trained || !publish(service, (NewVersion){job->model, model, &request, job, NULL}, &arena,
                             &published, &err))
        record_failure(service, job, &err);
    budget_allow_reserve(false);

    if (!job->ended)
        return false;
    service_announce_job_end(service);
    release_later(service, job);
    return true;
}
