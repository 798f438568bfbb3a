#include "fitd/base/budget.h"
#include "fitd/base/log.h"
#include "fitd/service/jobs.h"
#include "fitd/service/models.h"
#include "fitd/store/jobs.h"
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
    assert_ok(datasets_put(service, "d", &rows, (Names){0}, &replaced, &reply, &err));
}

static int64_t generations_in(Service *service)
{
    return on_writer(service->store->datasets, "SELECT count(*) FROM generations");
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
    assert_ok(datasets_delete(service, "d", &err));
    ck_assert_int_eq(generations_in(service), 1);

    service_free(service);
    service = opened(folder);
    service_start(service, NULL, NULL);
    ck_assert(outcome_of(service, id).succeeded);
    ck_assert_int_eq(generations_in(service), 0);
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
    ck_assert_int_eq(generations_in(service), 0);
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
