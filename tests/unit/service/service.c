#include "fitd/base/budget.h"
#include "fitd/base/log.h"
#include "fitd/service/jobs.h"
#include "fitd/service/models.h"
#include "fitd/store/jobs.h"
#include "fitd/table/join.h"
#include "fitd/table/where.h"
#include "service/parts.h"
#include "store/formats.h"
#include "support/daemon.h"
#include "support/fitting.h"
#include "unit/store/on_writer.h"

enum { MAX_QUEUED_JOBS = 50 };

static const char line[] = "x,y\n1,2.5\n2,4.5\n3,6.5\n4,8.5\n";

static Service *opened(const char *folder)
{
    Error err;
    Service *service;
    log_set_level(LOG_ERROR);
    ServiceConfig config = {.data_dir = folder, .threads = 2, .max_queued_jobs = MAX_QUEUED_JOBS};
    assert_ok(service_open(&config, &service, &err));
    return service;
}

/* With no `csv`, it trains on the data set "d". */
static bool try_submit(Service *service, const char *model, const char *csv, int64_t *id,
                       Error *err)
{
    g_autoptr(Recipe) recipe = NULL;
    const char *request = test_format(
        "{'algorithm':'linear_regression','target':'y','validation':'none','dataset':%s}",
        csv ? "null" : "'d'");
    TRY(recipe_parse(test_json(request), &recipe, err));
    Upload upload = {.body = text_of(csv ? csv : "")};
    Submission submission = {model, recipe, &(IdempotencyClaim){0}, .upload = csv ? &upload : NULL};
    return jobs_submit(service, &submission, id, err);
}

static int64_t submit(Service *service, const char *model, const char *csv)
{
    Error err;
    int64_t id;
    assert_ok(try_submit(service, model, csv, &id, &err));
    return id;
}

/* Waits until every job has ended and tidied up. */
static JobOutcome outcome_of(Service *service, int64_t id)
{
    Error err;
    JobOutcome outcome;
    while (queue_length(service->queue, NULL) > 0)
        g_usleep(500);
    assert_ok(jobs_outcome(service, id, &outcome, &err));
    ck_assert(outcome.finished);
    return outcome;
}

static void put_line(Service *service)
{
    Error err;
    g_auto(Dataset) rows = {.table = table_ref(table_from(line))};
    g_auto(Writer) reply = {0};
    bool replaced;
    assert_ok(datasets_put(service, "d", &rows, (Names){0}, NULL, &replaced, &reply, &err));
}

static int64_t generations_in(Service *service)
{
    return on_writer(service->store->datasets, "SELECT count(*) FROM generations");
}

/* A background thread deletes a finished job's rows. If they stay, the test times out. */
static void await_no_generations(Service *service)
{
    while (generations_in(service) > 0)
        g_usleep(500);
}

TEST(a_job_keeps_its_rows_through_a_delete_and_a_restart_and_no_longer)
{
    Error err;
    const char *folder = temporary_folder();
    g_autoptr(Service) service = opened(folder);
    int64_t id;
    put_line(service);
    assert_ok(try_submit(service, "m", NULL, &id, &err));
    put_line(service);
    put_line(service);
    ck_assert_int_eq(generations_in(service), 2);
    assert_ok(datasets_delete(service, "d", NULL, &err));
    ck_assert_int_eq(generations_in(service), 1);

    service_free(service);
    service = opened(folder);
    service_start(service, NULL, NULL);
    ck_assert(outcome_of(service, id).succeeded);
    await_no_generations(service);
}

static void add_rows(Service *service, const char *csv, const char *index)
{
    Error err;
    DatasetRoles roles = {{&index, 1}, {&index, 1}};
    assert_ok(datasets_add(service, "m@log", table_from(csv), roles, NULL, NULL, &err));
}

static const char *rows_in_log(Service *service, DatasetQuery query)
{
    Error err;
    g_auto(Dataset) rows = {0};
    g_auto(Writer) out = {0};
    assert_ok(datasets_select(service, "m@log", query, &rows, &err));
    write_object(&out, NULL);
    table_write_rows(rows.table, rows.not_features.count, &out);
    write_end(&out);
    assert_ok(writer_finish(&out, &err));
    return g_strdelimit(test_keep(g_strdup(out.buffer.bytes), g_free), "\"", '\'');
}

static bool take_changes(void *changes, const Table *segment, const uint32_t *matches,
                         Table **replacement, Error *err)
{
    return table_update(segment, changes, matches, replacement, err);
}

TEST(added_rows_may_bring_other_columns_types_and_indexes)
{
    Error err;
    g_autoptr(Service) service = opened(temporary_folder());
    add_rows(service, "id,size,empty\n1,1.5,\n2,2,\n", "size");
    add_rows(service, "id,size,more\n1,large,7\n", "id");
    add_rows(service, "id,empty\nx,2024-01-31\n", "id");
    const Table *changes = table_from("id,label\n1,no\n9,no\n1,yes\n");
    DatasetRewrite rewrite = {.keys = changes, .rewrite = take_changes, .context = (void *)changes};
    assert_ok(datasets_rewrite(service, "m@log", &rewrite, &err));
    ck_assert_str_eq(rows_in_log(service, (DatasetQuery){0}),
                     "{'columns':['id','size','empty','more','label'],'rows':["
                     "['1','1.5',null,null,'yes'],['2','2',null,null,null],"
                     "['1','large',null,7,'yes'],['x',null,'2024-01-31',null,null]],'total':2}");

    g_auto(Arena) arena = {0};
    DatasetQuery query = {.columns = {(const char *[]){"Label", "size", "unknown"}, 3}};
    assert_ok(where_parse_text(text_of("{\"more\":null}"), &arena, &query.where, &err));
    ck_assert_str_eq(
        rows_in_log(service, query),
        "{'columns':['size','label'],'rows':[['1.5','yes'],['2',null],[null,null]],'total':2}");
}

TEST(a_reader_keeps_its_moment_while_small_segments_are_merged_and_deleted)
{
    Error err;
    g_autoptr(Service) service = opened(temporary_folder());
    g_autoptr(DatasetCursor) cursor = NULL;
    g_autoptr(Table) early = NULL;
    for (int n = 0; n < 60; n++) {
        add_rows(service, test_format("id\n%d\n", n), "id");
        if (n == 4)
            assert_ok(datasets_open_cursor(service, "m@log", NULL, &cursor, &err));
    }
    while (on_writer(service->store->datasets, "SELECT count(*) FROM segments") > 5 + 14)
        g_usleep(1000);
    g_auto(Dataset) all = {0};
    assert_ok(datasets_open(service, "m@log", &all, &err));
    ck_assert_uint_eq(all.table->rows, 60);
    for (size_t r = 0; r < 60; r++)
        ck_assert_double_eq(all.table->columns[0].numbers[r], (double)r);
    dataset_clear(&all);

    assert_ok(datasets_delete(service, "m@log", NULL, &err));
    assert_ok(cursor_load(cursor, 0, cursor_total(cursor), &early, &err));
    ck_assert(early->rows == 5 && early->columns[0].numbers[4] == 4);
    g_clear_pointer(&cursor, cursor_free);
    while (on_writer(service->store->datasets, "SELECT count(*) FROM segments") > 0)
        g_usleep(1000);
}

TEST(rows_whose_job_was_never_stored_are_swept)
{
    const char *folder = temporary_folder();
    g_autoptr(Service) service = opened(folder);
    submit(service, "m", line);
    on_writer(service->store->models, "DELETE FROM jobs");
    ck_assert_int_eq(generations_in(service), 1);
    service_free(service);
    service = opened(folder);
    ck_assert_int_eq(generations_in(service), 0);
}

TEST(a_full_queue_refuses_jobs_until_one_is_cancelled)
{
    Error err;
    g_autoptr(Service) service = opened(temporary_folder());
    int64_t id;
    put_line(service);
    for (size_t i = 0; i < MAX_QUEUED_JOBS; i++)
        assert_ok(try_submit(service, "m", NULL, &id, &err));

    assert_fails(try_submit(service, "m", line, &id, &err), ERR_QUEUE_FULL, "unfinished");
    ck_assert_int_eq(generations_in(service), 1 + MAX_QUEUED_JOBS);
    assert_ok(jobs_cancel(service, id, NULL, &err));
    assert_ok(try_submit(service, "m", line, &id, &err));
}

TEST(one_callers_jobs_do_not_fill_the_queue_for_another)
{
    Error err;
    g_autoptr(Service) service = opened(temporary_folder());
    g_autoptr(Recipe) recipe = NULL;
    int64_t id;
    put_line(service);
    assert_ok(recipe_parse(test_json("{'algorithm':'pca','dataset':'d'}"), &recipe, &err));
    Submission submission = {"m", recipe, &(IdempotencyClaim){0}, .caller = "ann"};
    for (size_t i = 0; i < MAX_QUEUED_JOBS; i++)
        assert_ok(jobs_submit(service, &submission, &id, &err));
    assert_fails(jobs_submit(service, &submission, &id, &err), ERR_QUEUE_FULL, "your jobs");
    submission.caller = "bob";
    assert_ok(jobs_submit(service, &submission, &id, &err));
}

static void refuse_job_updates(Service *service, const char *condition)
{
    on_writer(service->store->models,
              test_format("CREATE TRIGGER refusal BEFORE UPDATE ON jobs WHEN %s"
                          " BEGIN SELECT raise(ABORT, 'no'); END",
                          condition));
}

TEST_EACH(a_failure_that_cannot_be_stored_is_reported_and_stored_later, 2)
{
    Error err;
    g_autoptr(Service) service = opened(temporary_folder());
    int64_t id = submit(service, "m", line);
    refuse_job_updates(service, "true");
    service_start(service, NULL, NULL);
    ck_assert(!outcome_of(service, id).succeeded);

    /* Left unfinished in the store, it would run at the next start and displace a newer version. */
    on_writer(service->store->models, "DROP TRIGGER refusal");
    if (_i == 0)
        ck_assert(outcome_of(service, submit(service, "m", line)).succeeded);
    else
        service_stop(service);
    g_auto(Arena) arena = {0};
    const JobRecord *record;
    assert_ok(store_find_job(service->store, id, &arena, &record, &err));
    ck_assert_int_eq(record->state, JOB_FAILED);
}

TEST(a_model_whose_job_cannot_succeed_leaves_no_bytes)
{
    g_autoptr(Service) service = opened(temporary_folder());
    int64_t id = submit(service, "m", line);
    refuse_job_updates(service, "NEW.state = 'succeeded'");
    service_start(service, NULL, NULL);
    ck_assert(!outcome_of(service, id).succeeded);
    ck_assert_int_eq(on_writer(service->store->models, "SELECT count(*) FROM versions"), 0);
    ck_assert_int_eq(on_writer(service->store->models, "SELECT count(*) FROM chunks"), 0);
}

TEST(a_job_is_not_running_until_it_has_a_start_time)
{
    Error err;
    g_autoptr(Service) service = opened(temporary_folder());
    int64_t id = submit(service, "m", line);
    g_auto(Transaction) in_its_way = {0};
    assert_ok(database_write(service->store->models, &in_its_way, &err));
    service_start(service, NULL, NULL);

    g_auto(Writer) reply = {0};
    assert_ok(jobs_write(service, id, (NamePatterns){0}, &reply, &err) &&
              writer_finish(&reply, &err));
    const cJSON *job = test_json(reply.buffer.bytes);
    transaction_clear(&in_its_way);
    ck_assert_str_eq(string_at(job, "state"), "queued");
    ck_assert_str_eq(printed_at(job, "started"), "null");
}

TEST(a_job_that_is_crowded_out_twice_fails)
{
    Error err;
    g_autoptr(Service) service = opened(temporary_folder());
    int64_t id = submit(service, "m", line);
    budget_set_limit(64 << 20);
    size_t rest = budget_unreserved() - budget_used();
    assert_ok(budget_acquire(rest, &err));
    service_start(service, NULL, NULL);
    while (queue_length(service->queue, NULL) > 0)
        g_usleep(500);
    budget_release(rest);
    ck_assert_int_eq(outcome_of(service, id).failure, ERR_UNAVAILABLE);
    await_no_generations(service);
}

TEST(the_least_recently_used_model_is_evicted_and_loads_again)
{
    Error err;
    g_autoptr(Service) service = opened(temporary_folder());
    ModelRef a = model_ref_to_alias("a", "live"), b = model_ref_to_alias("b", "live");
    g_auto(LoadedModel) loaded = {0};
    service_start(service, NULL, NULL);
    submit(service, "a", line);
    ck_assert(outcome_of(service, submit(service, "b", line)).succeeded);
    const ModelRef *uses[] = {&a, &b, &a};
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        assert_ok(models_load(service, uses[i], &loaded, &err));
        loaded_model_clear(&loaded);
    }

    budget_set_limit(64 << 20);
    size_t one_byte_too_many = budget_unreserved() - budget_used() + 1;
    assert_ok(budget_acquire(one_byte_too_many, &err));
    budget_release(one_byte_too_many);
    ck_assert(!models_peek(service, &b, &loaded));
    ck_assert(models_peek(service, &a, &loaded));
    loaded_model_clear(&loaded);
    assert_ok(models_load(service, &b, &loaded, &err));
}
