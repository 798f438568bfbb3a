/* Reports on jobs and cancels them. A report is the job's stored record, corrected by what the
 * queue knows. runner.h describes a job's life. */
#include "fitd/service/jobs.h"

#include "redaction.h"
#include "runner.h"

typedef struct {
    JobRecord record;
    double progress;
    const char *stage;
} JobReport;

static bool is_finished(const JobRecord *record)
{
    return record->state != JOB_QUEUED && record->state != JOB_RUNNING;
}

/* The record must be read before the queue is asked. A job is reported as unfinished for as long as
 * the queue has it, because only after that is its model sure to be served. */
static bool make_report(Service *service, const JobRecord *record, Arena *arena, JobReport *out,
                        Error *err)
{
    JobReport report = {*record, record->state == JOB_SUCCEEDED, job_state_names[record->state]};
    JobStatus status;
    Error failure;
    if (queue_status(service->queue, record->id, &status)) {
        bool running = status.running && record->started;
        report.record.state = running ? JOB_RUNNING : JOB_QUEUED;
        report.record.started = running ? record->started : NULL;
        report.progress = status.progress;
        report.stage =
            running && status.stage ? status.stage : job_state_names[report.record.state];
    } else if (failures_find_unstored(service->failures, record->id, &failure)) {
        report.record.state = JOB_FAILED;
        report.stage = job_state_names[JOB_FAILED];
        TRY(report.record.error = failure_json(&failure, arena, err));
    } else if (record->state == JOB_RUNNING) {
        report.progress = 1; /* it ended a moment after the record was read */
    }
    *out = report;
    return true;
}

static bool no_such_job(int64_t id, Error *err)
{
    return fail(err, ERR_NOT_FOUND, NULL,
                "there is no job %" G_GINT64_FORMAT "; GET /v1/jobs lists them", id);
}

bool jobs_require_visible(Service *service, int64_t id, NamePatterns patterns, Error *err)
{
    if (!patterns.models)
        return true;
    g_auto(Arena) arena = {0};
    const JobRecord *record;
    TRY(store_find_job(service->store, id, &arena, &record, err));
    return (record && patterns_allow_model(patterns, record->model)) || no_such_job(id, err);
}

static bool find_report(Service *service, int64_t id, Arena *arena, JobReport *out, Error *err)
{
    const JobRecord *record;
    TRY(store_find_job(service->store, id, arena, &record, err));
    return record ? make_report(service, record, arena, out, err) : no_such_job(id, err);
}

bool jobs_outcome(Service *service, int64_t id, JobOutcome *out, Error *err)
{
    g_auto(Arena) arena = {0};
    JobReport report;
    TRY(find_report(service, id, &arena, &report, err));
    JobOutcome outcome = {is_finished(&report.record), report.record.state == JOB_SUCCEEDED,
                          ERR_INTERNAL};
    if (outcome.finished && report.record.error) {
        g_autoptr(cJSON) error = NULL;
        TRY(document_parse(text_of(report.record.error), &error, err));
        const char *code = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(error, "code"));
        outcome.failure = error_kind(code ? code : "");
    }
    *out = outcome;
    return true;
}

/* Writes the model's whole document if it is loaded, and otherwise the summary in the job's
 * record. */
static bool write_success(const JobRecord *record, const LoadedModel *loaded, NamePatterns patterns,
                          Writer *out, Error *err)
{
    write_bool(out, "promoted", record->promoted);
    write_string(out, "promotion", record->promotion);
    if (loaded->model)
        return loaded_model_write(loaded, record->model, record->version_tags, patterns, out,
                                  "model", err);
    write_object(out, "model");
    write_string(out, "name", record->model);
    write_count(out, "version", (uint64_t)record->version);
    if (record->summary) {
        write_raw(out, "tags", text_of(record->version_tags));
        TRY(write_redacted_members(out, text_of(record->summary), patterns, err));
    } else {
        write_bool(out, "deleted", true);
    }
    write_end(out);
    return true;
}

static bool write_report(const JobReport *report, const LoadedModel *loaded, NamePatterns patterns,
                         Writer *out, Error *err)
{
    const JobRecord *record = &report->record;
    char id[24];
    g_snprintf(id, sizeof id, "%" G_GINT64_FORMAT, record->id);

    write_object(out, NULL);
    write_string(out, "id", id);
    write_string(out, "state", job_state_names[record->state]);
    write_number(out, "progress", report->progress);
    write_string(out, "stage", report->stage);
    write_string(out, "model_name", record->model);
    write_string(out, "created", record->created);
    write_string(out, "started", record->started);
    write_string(out, "finished", is_finished(record) ? record->finished : NULL);
    if (is_finished(record) && record->error)
        write_raw_members(out, text_of(record->error));
    else
        write_null(out, "error");
    if (record->state == JOB_SUCCEEDED) {
        TRY(write_success(record, loaded, patterns, out, err));
    } else {
        write_bool(out, "promoted", false);
        write_null(out, "model");
    }
    write_end(out);
    return true;
}

bool jobs_write(Service *service, int64_t id, NamePatterns patterns, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(LoadedModel) loaded = {0};
    JobReport report;
    TRY(find_report(service, id, &arena, &report, err));
    if (report.record.state == JOB_SUCCEEDED) {
        /* A model that cannot be loaded does not hide its job, which shows the summary instead. */
        ModelRef ref = model_ref_to_version(report.record.model, report.record.version);
        Error ignored;
        registry_load(service->registry, &ref, &loaded, &ignored);
    }
    return write_report(&report, &loaded, patterns, out, err);
}

bool jobs_write_list(Service *service, const char *model, NamePatterns patterns, Page page,
                     Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Listing listing;
    TRY(store_list_jobs(service->store, model, patterns, page, &arena, &listing, err));
    const JobRecord *records = listing.records;

    write_object(out, NULL);
    write_array(out, "jobs");
    for (size_t i = 0; i < listing.count; i++) {
        JobReport report;
        TRY(make_report(service, &records[i], &arena, &report, err));
        TRY(write_report(&report, &(LoadedModel){0}, patterns, out, err));
    }
    write_end(out);
    write_count(out, "total", listing.total);
    write_end(out);
    return true;
}

bool jobs_cancel(Service *service, int64_t id, const char *caller, Error *err)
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
    error_set(&reason, ERR_CANCELLED, NULL, 0, NULL, "the job was cancelled %s%s",
              caller ? "by " : "on request", caller ? caller : "");
    const char *error = failure_json(&reason, &arena, err);
    TRY(error && store_abandon_job(service->store, id, JOB_CANCELLED, error, err));
    GSList *withdrawn = queue_withdraw(service->queue, id, NULL);
    retention_prune_jobs(service);
    UNLOCK_EARLY();
    runner_dismiss(service, withdrawn);
    return true;
}
