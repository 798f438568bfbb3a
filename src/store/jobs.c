#include "fitd/store/jobs.h"

#include "formats.h"

const char *const job_state_names[JOB_STATES] = {
    [JOB_QUEUED] = "queued", [JOB_RUNNING] = "running",     [JOB_SUCCEEDED] = "succeeded",
    [JOB_FAILED] = "failed", [JOB_CANCELLED] = "cancelled",
};

#define SELECT_JOBS                                                                                \
    "SELECT id, model, request, generation, memory, state, attempts, version, summary, promoted,"  \
    " promotion, error, jobs.created, started, finished, blob, caller,"                            \
    " jobs.tags, versions.tags"                                                                    \
    " FROM jobs LEFT JOIN versions USING (model, version) "

#define WHERE_LISTED "WHERE (?1 IS NULL OR model = ?1) AND allows_model(?2, model)"

/* Only a run needs the request, whose `where` may name people who are later erased. */
#define SET_FINISHED "request = '{}', finished = " SQL_NOW

#define DAMAGED_ERROR                                                                              \
    "{\"error\":\"the record of how this job ended is damaged\",\"code\":\"damaged\"}"

static JobState state_named(const char *name)
{
    size_t state = names_find((Names){job_state_names, JOB_STATES}, name);
    return state == NOT_FOUND ? JOB_FAILED : (JobState)state;
}

static void read_job(SqlRow *row, void *record)
{
    JobState state = state_named(row_text(row, 5));
    bool has_version = row_integer(row, 15) != 0; /* a blob's id is positive */
    bool has_error = state == JOB_FAILED || state == JOB_CANCELLED;
    *(JobRecord *)record = (JobRecord){
        .id = row_integer(row, 0),
        .model = row_text(row, 1),
        .caller = row_optional_text(row, 16),
        .tags = row_object(row, 17, NO_TAGS),
        .request = row_text(row, 2),
        .generation = row_integer(row, 3),
        .memory = row_integer(row, 4),
        .state = state,
        .attempts = row_integer(row, 6),
        .version = row_integer(row, 7),
        .summary = has_version ? row_object(row, 8, DAMAGED_SUMMARY) : NULL,
        .version_tags = has_version ? row_object(row, 18, UNKNOWN_TAGS) : NO_TAGS,
        .promoted = row_integer(row, 9),
        .promotion = row_optional_text(row, 10),
        .error = has_error ? row_object(row, 11, DAMAGED_ERROR) : NULL,
        .created = row_text(row, 12),
        .started = row_optional_text(row, 13),
        .finished = row_optional_text(row, 14),
    };
}

static const RecordType job_record = {sizeof(JobRecord), read_job};

bool store_add_job(Store *store, const JobRecord *record, int64_t *id, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t added;
    TRY(database_write(store->models, &tx, err));
    TRY(sql_integer(&tx,
                    SQL("INSERT INTO jobs (model, caller, tags, request, generation, memory,"
                        " state, created) VALUES (?, ?, ?, ?, ?, ?, 'queued', " SQL_NOW ")"
                        " RETURNING id",
                        sql_text(record->model), sql_text(record->caller),
                        sql_text(record->tags ? record->tags : NO_TAGS), sql_text(record->request),
                        sql_int(record->generation), sql_int(record->memory)),
                    &added, err));
    TRY(key_insert(&tx, &record->key, added, err));
    TRY(transaction_commit(&tx, err));
    *id = added;
    return true;
}

bool store_set_job_generation(Store *store, int64_t id, int64_t generation, Error *err)
{
    Sql sql = SQL("UPDATE jobs SET generation = ? WHERE id = ?", sql_int(generation), sql_int(id));
    return sql_change(store->models, sql, err);
}

bool store_begin_job(Store *store, int64_t id, Error *err)
{
    Sql sql = SQL("UPDATE jobs SET state = 'running', attempts = attempts + 1, started = " SQL_NOW
                  " WHERE id = ? AND state = 'queued'",
                  sql_int(id));
    return sql_change(store->models, sql, err);
}

bool store_requeue_job(Store *store, int64_t id, Error *err)
{
    Sql sql = SQL("UPDATE jobs SET state = 'queued', attempts = attempts - 1, started = NULL"
                  " WHERE id = ? AND state = 'running'",
                  sql_int(id));
    return sql_change(store->models, sql, err);
}

bool jobs_abandon(Transaction *tx, const char *condition, SqlValue value, JobState state,
                  const char *error, Error *err)
{
    const char *name = job_state_names[state];
    g_autofree char *update = g_strconcat(
        "UPDATE jobs SET state = ?1, error = ?2, " SET_FINISHED " WHERE finished IS NULL AND ",
        condition, " RETURNING id, model, caller, error ->> 'error'", NULL);
    g_autoptr(sqlite3_stmt) ended = NULL;
    TRY(sql_prepare(tx, SQL(update, sql_text(name), sql_text(error), value), &ended, err));
    for (bool has_row; sql_step(ended, &has_row, err);) {
        if (!has_row)
            return true;
        EventRecord event = {
            .model = (const char *)sqlite3_column_text(ended, 1),
            .event = name,
            .by.caller = (const char *)sqlite3_column_text(ended, 2),
            .by.reason = (const char *)sqlite3_column_text(ended, 3),
            .job = sqlite3_column_int64(ended, 0),
        };
        TRY(event_insert(tx, &event, err));
    }
    return false;
}

bool store_abandon_job(Store *store, int64_t id, JobState state, const char *error, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write(store->models, &tx, err));
    TRY(jobs_abandon(&tx, "id = ?3", sql_int(id), state, error, err));
    return transaction_commit(&tx, err);
}

bool store_succeed_job(Store *store, int64_t id, const AddedVersion *added, int64_t *version,
                       Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Transaction) tx = {0};
    Listing running;
    int64_t number;
    TRY(database_write(store->models, &tx, err));
    TRY(sql_list(&tx, SQL(SELECT_JOBS "WHERE id = ? AND state = 'running'", sql_int(id)),
                 job_record, &arena, &running, err));
    if (running.count == 0)
        return fail(err, ERR_CANCELLED, NULL, "the job is no longer running");

    const JobRecord *job = running.records;
    AddedVersion trained = *added;
    trained.caller = job->caller;
    trained.version.tags = job->tags;
    TRY(version_insert(&tx, &trained, id, &number, err));
    TRY(sql_run(&tx,
                SQL("UPDATE jobs SET state = 'succeeded', version = ?, promoted = ?, promotion = ?,"
                    " " SET_FINISHED " WHERE id = ?",
                    sql_int(number), sql_int(added->promoted), sql_text(added->promotion),
                    sql_int(id)),
                err));
    TRY(transaction_commit(&tx, err));
    *version = number;
    return true;
}

bool store_recover_jobs(Store *store, int64_t attempts, const char *error, Arena *arena,
                        Listing *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write(store->models, &tx, err));
    TRY(jobs_abandon(&tx, "attempts >= ?3", sql_int(attempts), JOB_FAILED, error, err));
    TRY(sql_run(&tx,
                SQL("UPDATE jobs SET state = 'queued', started = NULL"
                    " WHERE finished IS NULL AND state = 'running'"),
                err));
    TRY(sql_list(&tx, SQL(SELECT_JOBS "WHERE finished IS NULL ORDER BY id"), job_record, arena, out,
                 err));
    return transaction_commit(&tx, err);
}

bool store_count_jobs(Store *store, size_t counts[JOB_STATES], Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->models, &tx, err));
    for (JobState state = 0; state < JOB_STATES; state++) {
        Sql sql =
            SQL("SELECT count(*) FROM jobs WHERE state = ?", sql_text(job_state_names[state]));
        int64_t count;
        TRY(sql_integer(&tx, sql, &count, err));
        counts[state] = (size_t)count;
    }
    return true;
}

bool store_prune_jobs(Store *store, size_t keep, Error *err)
{
    Sql sql = SQL("DELETE FROM jobs WHERE finish_order <= (SELECT max(finish_order) FROM jobs) - ?",
                  sql_int((int64_t)keep));
    return sql_change(store->models, sql, err);
}

bool store_find_job(Store *store, int64_t id, Arena *arena, const JobRecord **out, Error *err)
{
    return sql_find(store->models, SQL(SELECT_JOBS "WHERE id = ?", sql_int(id)), job_record, arena,
                    out, err);
}

bool store_list_jobs(Store *store, const char *model, NamePatterns patterns, Page page,
                     Arena *arena, Listing *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->models, &tx, err));
    return sql_page(
        &tx,
        SQL(SELECT_JOBS WHERE_LISTED " ORDER BY id DESC LIMIT ?3 OFFSET ?4", sql_text(model),
            sql_text(patterns.models), sql_int(page.limit), sql_int(page.offset)),
        SQL("SELECT count(*) FROM jobs " WHERE_LISTED, sql_text(model), sql_text(patterns.models)),
        job_record, arena, out, err);
}
