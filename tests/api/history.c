#include "support/folder.h"
#include "support/samples.h"
#include "support/training.h"

#define GROWTH "Authorization: Bearer g-0123456789abcdef"
#define OPS "Authorization: Bearer o-0123456789abcdef"
#define LINE "x,y\n0,0\n1,2\n3,6\n"
#define TRAIN "/v1/models/m/train?algorithm=linear_regression&target=y&validation=none"

/* One member of each event, oldest first. */
static const char *story(const cJSON *history, const char *key)
{
    const char *values = "";
    const cJSON *event;
    cJSON_ArrayForEach (event, json_at(history, "events"))
        values = test_format("%s%s%s", json_find(event, key) ? printed_at(event, key) : "-",
                             *values ? " " : "", values);
    return values;
}

static const cJSON *history_of_m(Daemon *daemon)
{
    return api_get(daemon, "/v1/models/m/history", 200);
}

/* The itemsets of one basket of 40 items are too many to store. */
static void fail_job(Daemon *daemon)
{
    const char *basket = "";
    for (int item = 0; item < 40; item++)
        basket = test_format("%si%d ", basket, item);
    api_post(daemon, "/v1/models/m/train?algorithm=association_rules&format=baskets&wait=60",
             basket, 422);
}

TEST(the_history_tells_a_models_life_and_outlives_it)
{
    Daemon *daemon = daemon_start("--keep-jobs 1");
    api_get(daemon, "/v1/models/m/history", 404);
    train_line(daemon, "other", 1, "");
    train_line(daemon, "m", 1, "");
    train_line(daemon, "m", 2, "");
    api_put(daemon, "/v1/models/m/aliases/live", "{'version':1,'reason':'too steep'}", 200);
    train_line(daemon, "m", 3, "");
    train_line(daemon, "m", 4, "&promote=false");
    api_put(daemon, "/v1/models/m/aliases/live?reason=checked", "{'version':3}", 200);
    api_delete(daemon, "/v1/models/m/aliases/live?reason=all is well", 204);
    api_delete(daemon, "/v1/models/m@2?reason=wrong", 204);
    api_delete(daemon, "/v1/models/m?reason=retired", 204);
    daemon_kill(daemon);
    daemon_restart(daemon);

    const cJSON *history = history_of_m(daemon);
    ck_assert_str_eq(story(history, "event"),
                     "'trained' 'promoted' 'trained' 'promoted' 'rolled_back' 'trained' 'refused' "
                     "'trained' 'promoted' 'unpinned' 'deleted' 'model_deleted'");
    ck_assert_str_eq(story(history, "version"), "1 1 2 2 1 3 3 4 3 3 2 null");
    ck_assert_str_eq(story(history, "previous_version"), "- null - 1 2 - - - 1 3 - -");
    ck_assert_str_eq(story(history, "job"), "'2' '2' '3' '3' - '4' '4' '5' - - - -");
    assert_contains(story(history, "reason"), "'too steep' null 'live was set by hand;");
    assert_contains(story(history, "reason"),
                    "'the request had promote=false' 'checked' 'all is well' 'wrong' 'retired'");
    ck_assert_str_ge(string_at(history, "events.0.time"), string_at(history, "events.11.time"));

    const cJSON *page = api_get(daemon, "/v1/models/m/history?limit=2&offset=1", 200);
    ck_assert_str_eq(story(page, "event"), "'unpinned' 'deleted'");
    assert_near(number_at(page, "total"), 12, 0);
}

TEST(a_call_that_changes_nothing_adds_no_event)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "m", 1, "");
    api_delete(daemon, "/v1/models/m/aliases/live", 204);
    for (int repeat = 0; repeat < 2; repeat++) {
        api_put(daemon, "/v1/models/m/aliases/live", "{'version':1}", 200);
        api_put(daemon, "/v1/models/m/aliases/old", "{'version':1}", 200);
        api_put(daemon, "/v1/models/m/tags", "['a']", 200);
    }
    api_delete(daemon, "/v1/models/m@1", 409);
    api_put(daemon, "/v1/models/m/aliases/live", "{'version':2}", 404);
    api_put(daemon, "/v1/models/m/aliases/x?reason=a", "{'version':1,'reason':'b'}", 422);
    assert_error(api_delete(daemon, test_format("/v1/models/m?reason=%01001d", 0), 422), "1000");
    api_delete(daemon, "/v1/models/m/aliases/old", 204);
    const cJSON *history = history_of_m(daemon);
    ck_assert_str_eq(story(history, "event"),
                     "'trained' 'promoted' 'pinned' 'alias_set' 'tagged' 'alias_deleted'");
    ck_assert_str_eq(story(history, "alias"), "- 'live' 'live' 'old' - 'old'");
}

TEST(turning_the_log_on_and_off_is_recorded)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "m", 1, "&promote=true");
    for (int repeat = 0; repeat < 2; repeat++)
        api_put(daemon, "/v1/models/m/log?reason=audit", "{'keep_days':30}", 200);
    api_put(daemon, "/v1/models/m/log", "{'keep_days':7}", 200);
    for (int repeat = 0; repeat < 2; repeat++)
        api_delete(daemon, "/v1/models/m/log?reason=done", 204);
    api_put(daemon, "/v1/models/m/log", "{}", 200);
    api_delete(daemon, "/v1/models/m?erase=true&reason=retired", 204);
    const cJSON *history = api_get(daemon, "/v1/models/m/history?limit=7", 200);
    ck_assert_str_eq(story(history, "event"),
                     "'promoted' 'log_enabled' 'log_enabled' 'log_disabled' 'log_enabled' "
                     "'log_disabled' 'model_deleted'");
    assert_contains(story(history, "reason"), "'audit' null 'done' null 'retired' 'retired'");
}

TEST(jobs_that_make_no_version_are_recorded)
{
    Daemon *daemon = daemon_start(NULL);
    fail_job(daemon);
    api_post(daemon, test_format("%s/cancel", submit_endless(daemon, "m")), NULL, 200);
    const char *crashing = submit_endless(daemon, "m");
    for (int attempt = 0; attempt < 3; attempt++) {
        await_state(daemon, crashing, "running");
        daemon_kill(daemon);
        daemon_restart(daemon);
    }
    submit_endless(daemon, "m");
    api_delete(daemon, "/v1/models/m", 204);

    const cJSON *history = history_of_m(daemon);
    ck_assert_str_eq(story(history, "event"),
                     "'failed' 'cancelled' 'failed' 'cancelled' 'model_deleted'");
    ck_assert_str_eq(story(history, "job"), "'1' '2' '3' '4' -");
    assert_contains(string_at(history, "events.4.reason"), "max_len");
    assert_contains(string_at(history, "events.2.reason"), "the daemon died");
    assert_contains(string_at(history, "events.1.reason"), "its model was deleted");
}

static const Reply *send_as(Daemon *daemon, const char *token, const char *method, const char *path,
                            const char *body, int status)
{
    const Reply *reply = api_send(daemon, method, path, .body = body, .headers = {token});
    expect_status(reply, status);
    return reply;
}

TEST(a_job_keeps_its_caller_and_tags_through_a_crash)
{
    const char *tokens = temporary_file("train g-0123456789abcdef name=growth\n"
                                        "admin o-0123456789abcdef name=ops\n");
    Daemon *daemon = daemon_start(test_format("--keep-versions 1 --token-file %s", tokens));
    send_as(daemon, GROWTH, "POST",
            "/v1/models/m/train?algorithm=logistic_regression&target=y&validation=none&solver=gd"
            "&learning_rate=1e-12&tol=0&max_iter=10000000",
            repeated_text("x,y\n", "1,a\n2,b\n3,a\n4,b\n", 2000), 202);
    send_as(daemon, GROWTH, "POST", TRAIN "&tags=night:7", LINE, 202);
    daemon_kill(daemon);
    daemon_restart(daemon);
    send_as(daemon, OPS, "POST", "/v1/jobs/1/cancel", NULL, 200);
    const Reply *job = send_as(daemon, OPS, "GET", "/v1/jobs/2?wait=60", NULL, 200);
    ck_assert_str_eq(printed_at(job->json, "model.tags"), "{'night':'7'}");

    const Reply *file = send_as(daemon, OPS, "GET", "/v1/models/m/export", NULL, 200);
    for (int repeat = 0; repeat < 2; repeat++)
        expect_status(api_send(daemon, "POST", "/v1/models/m/import", .body = file->text,
                               .length = file->length, .headers = {OPS, "Idempotency-Key: k"}),
                      201);
    send_as(daemon, GROWTH, "DELETE", "/v1/models/m", NULL, 204);

    const cJSON *history = send_as(daemon, GROWTH, "GET", "/v1/models/m/history", NULL, 200)->json;
    ck_assert_str_eq(story(history, "event"), "'cancelled' 'trained' 'promoted' 'imported' "
                                              "'promoted' 'deleted' 'model_deleted'");
    ck_assert_str_eq(story(history, "caller"),
                     "'growth' 'growth' 'growth' 'ops' 'ops' null 'growth'");
    ck_assert_str_eq(string_at(history, "events.6.reason"), "the job was cancelled by ops");
    ck_assert_str_eq(string_at(history, "events.1.reason"), "the setting keep-versions is 1");
}

TEST(only_the_newest_10000_events_of_a_name_are_kept)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "m", 1, "");
    train_line(daemon, "other", 1, "");
    daemon_stop(daemon);
    query_database(daemon, "models.db",
                   "WITH n (i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)"
                   " INSERT INTO history (model, number, time, event)"
                   " SELECT 'm', i, '2026-01-01T00:00:00Z', 'cancelled' FROM n");
    daemon_restart(daemon);
    api_put(daemon, "/v1/models/m/tags", "['a']", 200);
    const cJSON *oldest = api_get(daemon, "/v1/models/m/history?offset=9998", 200);
    ck_assert_str_eq(story(oldest, "event"), "'promoted' 'cancelled'");
    assert_near(number_at(api_get(daemon, "/v1/models/other/history", 200), "total"), 2, 0);
}

static void assert_gauges(Daemon *daemon, int failed, int refused)
{
    const char *metrics = api_send(daemon, "GET", "/metrics")->text;
    assert_contains(metrics, test_format("fitd_model_training_failed{model=\"m\"} %d\n", failed));
    assert_contains(metrics,
                    test_format("fitd_model_promotion_refused{model=\"m\"} %d\n", refused));
}

TEST(the_gauges_follow_the_latest_outcome_through_a_restart)
{
    Daemon *daemon = daemon_start("--keep-jobs 1");
    fail_job(daemon);
    assert_gauges(daemon, 1, 0);
    train_line(daemon, "m", 1, "");
    train_line(daemon, "m", 2, "&promote=false");
    assert_gauges(daemon, 0, 0);

    api_put(daemon, "/v1/models/m/aliases/live", "{'version':1}", 200);
    train_line(daemon, "m", 3, "");
    fail_job(daemon);
    api_post(daemon, test_format("%s/cancel", submit_endless(daemon, "m")), NULL, 200);
    daemon_restart(daemon);
    assert_gauges(daemon, 1, 1);
    api_delete(daemon, "/v1/models/m@3", 204);
    assert_gauges(daemon, 1, 0);
    train_line(daemon, "m", 4, "");
    assert_gauges(daemon, 0, 1);
    api_put(daemon, "/v1/models/m/aliases/live", "{'version':4}", 200);
    assert_gauges(daemon, 0, 0);

    fail_job(daemon);
    api_delete(daemon, "/v1/models/m", 204);
    assert_gauges(daemon, 0, 0);
    daemon_stop(daemon);
    query_database(daemon, "models.db", "UPDATE history SET time = datetime(time, '-8 days')");
    daemon_restart(daemon);
    ck_assert_ptr_null(strstr(api_send(daemon, "GET", "/metrics")->text, "model=\"m\""));
}
