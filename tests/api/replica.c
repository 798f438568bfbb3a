/* Replicas, with SQLite's own copies in the place of Litestream's. */
#include "support/folder.h"
#include "support/training.h"
#include "support/wire.h"

#include <glib/gstdio.h>
#include <sqlite3.h>

/* The test's time limit ends a wait that is in vain. */
#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    g_usleep(10 * G_TIME_SPAN_MILLISECOND)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

static const char *models_file(const Daemon *daemon)
{
    return test_format("%s/models.db", daemon_folder(daemon));
}

static sqlite3 *open_and_run(const Daemon *daemon, const char *sql)
{
    sqlite3 *connection;
    ck_assert_int_eq(sqlite3_open(models_file(daemon), &connection), SQLITE_OK);
    sqlite3_busy_timeout(connection, 30000);
    ck_assert_int_eq(sqlite3_exec(connection, sql, NULL, NULL, NULL), SQLITE_OK);
    return connection;
}

static void run_sql(const Daemon *daemon, const char *sql)
{
    sqlite3_close(open_and_run(daemon, sql));
}

static void replicate(const Daemon *primary, const Daemon *replica)
{
    const char *copy = test_format("%s.new", models_file(replica));
    run_sql(primary, test_format("VACUUM INTO '%s'", copy));
    ck_assert_int_eq(g_rename(copy, models_file(replica)), 0);
}

static Daemon *start_replica_with(const Daemon *primary, const char *flags)
{
    Daemon *replica = daemon_start(test_format("--replica %s", flags));
    replicate(primary, replica);
    AWAIT(api_send(replica, "GET", "/readyz")->status == 200);
    return replica;
}

static Daemon *start_replica_of(const Daemon *primary)
{
    return start_replica_with(primary, "");
}

static const cJSON *readiness(Daemon *daemon, const char *member)
{
    return json_at(api_get(daemon, "/readyz", 200), member);
}

TEST(a_replica_waits_for_its_copy)
{
    Daemon *primary = daemon_start(NULL), *replica = daemon_start("--replica");
    train_line(primary, "m", 2, "");
    api_get(replica, "/healthz", 200);
    assert_error(api_get(replica, "/readyz", 503), "litestream restore -f");
    assert_error(api_post(replica, "/v1/models/m/predict", "{'x':1}", 503), "no usable copy");
    ck_assert(!g_file_test(models_file(replica), G_FILE_TEST_EXISTS));

    replicate(primary, replica);
    AWAIT(api_send(replica, "GET", "/readyz")->status == 200);
    ck_assert_str_eq(readiness(replica, "role")->valuestring, "replica");
    ck_assert_int_eq(slope_of(replica, "m"), 2);
    ck_assert(
        !g_file_test(test_format("%s/datasets.db", daemon_folder(replica)), G_FILE_TEST_EXISTS));
}

TEST(a_replica_gives_the_history_and_tags_that_its_copy_has)
{
    Daemon *primary = daemon_start(NULL);
    train_line(primary, "m", 1, "&tags=a:b");
    Daemon *replica = start_replica_of(primary);
    ck_assert_str_eq(printed_at(api_get(replica, "/v1/models/m/history", 200), ""),
                     printed_at(api_get(primary, "/v1/models/m/history", 200), ""));
    ck_assert_str_eq(printed_at(api_get(replica, "/v1/models/m", 200), "tags"), "{'a':'b'}");

    run_sql(replica, "BEGIN; DROP TABLE history; ALTER TABLE versions DROP COLUMN tags; COMMIT");
    assert_error(api_get(replica, "/v1/models/m/history", 503), "upgrade the primary");
    ck_assert_str_eq(printed_at(api_get(replica, "/v1/models", 200), "models.0.tags"), "{}");
}

TEST(a_replica_follows_versions_aliases_and_deletes)
{
    Daemon *primary = daemon_start(NULL);
    train_line(primary, "m", 1, "");
    Daemon *replica = start_replica_of(primary);
    ck_assert_int_eq(slope_of(replica, "m"), 1);

    train_line(primary, "m", 2, "");
    replicate(primary, replica);
    AWAIT(slope_of(replica, "m") == 2);
    AWAIT(strstr(api_send(replica, "GET", "/metrics")->text, "\nfitd_loaded_models 1\n"));

    api_put(primary, "/v1/models/m/aliases/live", "{'version':1}", 200);
    api_delete(primary, "/v1/models/m@2", 204);
    replicate(primary, replica);
    AWAIT(slope_of(replica, "m") == 1);
    AWAIT(api_send(replica, "GET", "/v1/models/m@2")->status == 404);

    api_delete(primary, "/v1/models/m", 204);
    replicate(primary, replica);
    AWAIT(api_send(replica, "GET", "/v1/models/m")->status == 404);
}

TEST(a_version_number_that_another_primary_reuses_is_loaded_again)
{
    Daemon *primary = daemon_start(NULL), *successor = daemon_start(NULL);
    train_line(primary, "m", 1, "");
    train_line(successor, "m", 7, "");
    Daemon *replica = start_replica_of(primary);
    ck_assert_int_eq(slope_of(replica, "m"), 1);
    replicate(successor, replica);
    AWAIT(slope_of(replica, "m") == 7 && slope_of(replica, "m@1") == 7);
}

/* The copy is unusable in the first three, and damaged in the rest. */
enum { ABSENT, EMPTY, NEWER, CUT_SHORT, NOT_SQLITE, STALE_INDEX, SPOILINGS };

static void spoil_copy(const Daemon *replica, int how)
{
    const char *path = models_file(replica);
    g_autofree char *bytes = NULL;
    size_t length;
    ck_assert(g_file_get_contents(path, &bytes, &length, NULL));
    if (how == ABSENT)
        ck_assert_int_eq(g_unlink(path), 0);
    else if (how == NEWER)
        run_sql(replica, "PRAGMA user_version = 1000");
    else if (how == STALE_INDEX) /* which no query notices */
        run_sql(replica,
                "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE INDEX "
                "jobs_by_state ON jobs (model)' WHERE name = 'jobs_by_state'");
    else if (how == NOT_SQLITE)
        ck_assert(g_file_set_contents(path, bytes + 1, (gssize)length - 1, NULL));
    else
        ck_assert(g_file_set_contents(path, bytes, how == EMPTY ? 0 : (gssize)length / 2, NULL));
}

TEST_EACH(loaded_models_outlast_an_unusable_copy, CUT_SHORT)
{
    Daemon *primary = daemon_start(NULL);
    train_line(primary, "loaded", 1, "");
    train_line(primary, "other", 2, "");
    Daemon *replica = start_replica_of(primary);
    ck_assert_int_eq(slope_of(replica, "loaded"), 1);

    spoil_copy(replica, _i);
    AWAIT(cJSON_IsFalse(readiness(replica, "copy_readable")));
    ck_assert_int_eq(slope_of(replica, "loaded"), 1);
    assert_error(api_get(replica, "/v1/models/other", 503), "no usable copy");
    assert_contains(api_send(replica, "GET", "/metrics")->text, "\nfitd_replica_copy_readable 0\n");

    replicate(primary, replica);
    AWAIT(cJSON_IsTrue(readiness(replica, "copy_readable")));
    ck_assert_int_eq(slope_of(replica, "other"), 2);
}

static void await_damage(Daemon *replica)
{
    AWAIT(api_send(replica, "GET", "/readyz")->status == 503);
    assert_error(api_get(replica, "/readyz", 503), "damaged");
    api_get(replica, "/v2/health/ready", 503);
    assert_contains(api_send(replica, "GET", "/metrics")->text, "\nfitd_replica_copy_damaged 1\n");
}

TEST_EACH(a_replica_with_damaged_tables_serves_nothing_until_they_are_sound, SPOILINGS - CUT_SHORT)
{
    Daemon *primary = daemon_start(NULL);
    train_line(primary, "m", 1, "");
    Daemon *replica = start_replica_of(primary);
    ck_assert_int_eq(slope_of(replica, "m"), 1);

    spoil_copy(replica, CUT_SHORT + _i);
    await_damage(replica);
    assert_error(api_post(replica, "/v1/models/m/predict", "{'x':1}", 503), "damaged");

    replicate(primary, replica);
    AWAIT(api_send(replica, "GET", "/readyz")->status == 200);
    ck_assert_int_eq(slope_of(replica, "m"), 1);
}

TEST_EACH(a_replica_finds_a_damaged_model_asked_or_not_and_serves_the_others, 2)
{
    Daemon *primary = daemon_start(NULL);
    train_line(primary, "bad", 1, "");
    train_line(primary, "good", 2, "");
    Daemon *replica = start_replica_of(primary);
    run_sql(replica, "UPDATE chunks SET bytes = CAST(substr(bytes, 1, length(bytes) - 8) || "
                     "'spoilage' AS BLOB) WHERE blob IN "
                     "(SELECT blob FROM versions WHERE model = 'bad')");
    if (_i)
        assert_error(api_post(replica, "/v1/models/bad/predict", "{'x':1}", 503), "damaged");
    await_damage(replica);
    ck_assert_int_eq(slope_of(replica, "good"), 2);

    replicate(primary, replica);
    AWAIT(api_send(replica, "GET", "/readyz")->status == 200);
    ck_assert_int_eq(slope_of(replica, "bad"), 1);
}

TEST(a_replica_sends_writes_data_sets_and_jobs_to_the_primary)
{
    static const char *const calls[][2] = {
        {"POST", "/v1/models/m/train?algorithm=pca"},
        {"DELETE", "/v1/models/m"},
        {"PUT", "/v1/models/m/aliases/live"},
        {"DELETE", "/v1/models/m/aliases/live"},
        {"GET", "/v1/datasets"},
        {"GET", "/v1/datasets/d/rows"},
        {"POST", "/v1/datasets/d/rows"},
        {"GET", "/v1/jobs/1"},
        {"POST", "/v1/jobs/1/cancel"},
        {"POST", "/v1/models/m/predict?dataset=d"},
    };
    Daemon *primary = daemon_start(NULL);
    train_line(primary, "m", 1, "");
    Daemon *replica = start_replica_of(primary);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        const cJSON *error = expect_status(api_send(replica, calls[i][0], calls[i][1]), 409);
        assert_error(error, "send the request to the primary");
        ck_assert_str_eq(string_at(error, "code"), "read_only");
    }
    expect_status(wire_exchange(daemon_port(replica),
                                "PUT /v1/datasets/d HTTP/1.1\r\nHost: localhost\r\n"
                                "Content-Length: 1000000000\r\nExpect: 100-continue\r\n\r\n"),
                  409);
    ck_assert_uint_eq(length_at(api_get(replica, "/v1/models", 200), "models"), 1);
    ck_assert_uint_eq(length_at(api_get(replica, "/v1/models/m/versions", 200), "versions"), 1);
}

TEST(lag_is_the_age_of_the_heartbeat_and_does_not_end_readiness)
{
    Daemon *primary = daemon_start(NULL), *replica = start_replica_of(primary);
    run_sql(replica, "DELETE FROM heartbeat");
    AWAIT(cJSON_IsNull(readiness(replica, "lag_seconds")));
    ck_assert(!strstr(api_send(replica, "GET", "/metrics")->text, "\nfitd_replica_lag_seconds"));

    run_sql(replica, "INSERT INTO heartbeat VALUES (1, (unixepoch() - 36500) * 1000000)");
    AWAIT(readiness(replica, "lag_seconds")->valuedouble >= 36500);
    assert_contains(api_send(replica, "GET", "/metrics")->text, "\nfitd_replica_lag_seconds 36");
}

TEST(the_primary_beats_while_another_program_reads_its_changes)
{
    Daemon *primary = daemon_start(NULL), *replica = start_replica_of(primary);
    g_autoptr(sqlite3) litestream = open_and_run(primary, "BEGIN; SELECT count(*) FROM models");
    while (cJSON_IsNull(readiness(replica, "lag_seconds"))) {
        g_usleep(100 * G_TIME_SPAN_MILLISECOND);
        replicate(primary, replica);
    }
    assert_near(readiness(replica, "lag_seconds")->valuedouble, 0, 600);
}

#define SECRET "-0123456789abcdef"
#define AS_ROOT .headers = {"Authorization: Bearer root" SECRET}

static bool has_metric(Daemon *daemon, const char *sample)
{
    return strstr(api_send(daemon, "GET", "/metrics")->text, test_format("\n%s\n", sample));
}

/* Its models a and b have their logs on. The token `narrow` covers only b. */
static Daemon *start_logging_primary(void)
{
    const char *tokens = temporary_file("admin root" SECRET "\ntrain wide" SECRET
                                        "\ntrain narrow" SECRET " models=b\n");
    Daemon *primary = daemon_start(test_format("--token-file %s", tokens));
    for (const char *name = "ab"; *name; name++) {
        const char *path = test_format("/v1/models/%c", *name);
        expect_status(
            api_send(primary, "POST",
                     test_format("%s/train?algorithm=linear_regression&target=y&wait=60", path),
                     .body = "x,y\n1,2.5\n2,4.5\n3,6.5\n4,8.5\n", AS_ROOT),
            201);
        expect_status(api_send(primary, "PUT", test_format("%s/log", path), .body = "{}", AS_ROOT),
                      200);
    }
    return primary;
}

static Daemon *start_logging_replica(const Daemon *primary, const char *flags)
{
    Daemon *replica = start_replica_with(primary, flags);
    AWAIT(has_metric(replica, "fitd_log_rows_total{model=\"b\"} 0"));
    return replica;
}

static Daemon *start_sending_replica(const Daemon *primary, const char *token_file,
                                     const char *flags)
{
    return start_logging_replica(
        primary, test_format("--primary-url http://127.0.0.1:%u/ --primary-token-file %s %s",
                             daemon_port(primary), token_file, flags));
}

static double number_on(Daemon *primary, const char *path, const char *member)
{
    return number_at(expect_status(api_send(primary, "GET", path, AS_ROOT), 200), member);
}

TEST(served_rows_wait_in_the_spool_and_reach_the_primary_once_and_in_order)
{
    Daemon *primary = start_logging_primary();
    const char *token = temporary_file("wrong" SECRET "\n");
    Daemon *replica = start_sending_replica(primary, token, "");
    api_post(replica, "/v1/models/a/predict", "x\n7654321\n8\n", 200);
    daemon_restart(replica);
    api_post(replica, "/v1/models/a/predict", "x\n9\n", 200);
    AWAIT(strstr(daemon_log(replica), "answered 401"));
    ck_assert(!has_metric(replica, "fitd_spool_bytes 0"));
    daemon_stop(replica);

    /* Each batch is there twice, as if the reply to it had been lost. */
    query_database(replica, "replica.db",
                   "INSERT INTO spool (created, row_count, key, model, path, media_type, body)"
                   " SELECT created, row_count, key, model, path, media_type, body FROM spool");
    ck_assert(g_file_set_contents(token, "train wide" SECRET " name=replica\n", -1, NULL));
    setenv("http_proxy", "unusable://", true);
    setenv("no_proxy", "", true);
    unsetenv("NO_PROXY");
    daemon_restart(replica);
    unsetenv("http_proxy");
    AWAIT(has_metric(replica, "fitd_spool_bytes 0"));
    ck_assert(has_metric(replica, "fitd_spool_age_seconds 0") &&
              has_metric(replica, "fitd_spool_refused_total 0"));

    const char *rows = "/v1/datasets/a@log/rows";
    assert_near(number_on(primary, rows, "total"), 3, 0);
    assert_near(number_on(primary, rows, "rows.0.5"), 7654321, 0);
    assert_near(number_on(primary, rows, "rows.2.5"), 9, 0);
    assert_near(number_on(primary, rows, "rows.2.6"), 18.5, 1e-9);
    assert_near(number_on(primary, "/v1/models/a/drift", "rows"), 3, 0);
    assert_near(number_at(api_get(replica, "/v1/models/a/drift", 200), "rows"), 3, 0);

    daemon_stop(replica);
    ck_assert(!folder_has_text(replica, "7654321"));
}

TEST_EACH(one_models_trouble_does_not_hold_up_anothers_rows, 2)
{
    bool is_for_good = _i;
    Daemon *primary = start_logging_primary();
    Daemon *replica = start_sending_replica(
        primary, temporary_file(is_for_good ? "wide" SECRET : "narrow" SECRET), "");
    expect_status(api_send(primary, "DELETE", "/v1/models/a/log", AS_ROOT), 204);
    api_post(replica, "/v1/models/a/predict", "x\n1\n2\n", 200);
    api_post(replica, "/v1/models/b/predict", "x\n3\n", 200);
    daemon_restart(replica);
    AWAIT(number_on(primary, "/v1/models/b/drift", "rows") == 1);
    assert_near(number_on(primary, "/v1/datasets/b@log/rows", "total"), 1, 0);
    AWAIT(strstr(daemon_log(replica), is_for_good ? "which is dropped" : "answered 403"));
    AWAIT(has_metric(replica, "fitd_spool_bytes 0") == is_for_good);
    ck_assert(has_metric(replica, is_for_good ? "fitd_log_dropped_rows_total{model=\"a\"} 2"
                                              : "fitd_log_dropped_rows_total{model=\"a\"} 0"));
}

TEST_EACH(rows_that_cannot_be_spooled_are_counted_as_dropped, 2)
{
    Daemon *primary = start_logging_primary();
    Daemon *replica =
        _i ? start_sending_replica(primary, temporary_file("wide" SECRET), "--spool-limit 50")
           : start_logging_replica(primary, "");
    api_post(replica, "/v1/models/a/predict", "x\n1\n2\n", 200);
    AWAIT(has_metric(replica, "fitd_log_dropped_rows_total{model=\"a\"} 2"));
    assert_contains(daemon_log(replica), _i ? "the spool is full" : "no primary-url");
}

TEST(counts_must_be_a_replicas_and_of_a_recent_day)
{
    Daemon *primary = daemon_start(NULL);
    train_line(primary, "m", 1, "");
    assert_error(api_post(primary, "/v1/models/m/drift/counts", "x\n1\n", 422), "not a replica's");
    assert_error(api_post(primary, "/v1/models/m/drift/counts?day=1970-01-01", "", 422),
                 "last 400 days");
}

TEST(a_bad_address_or_token_file_is_refused_at_the_start)
{
    const char *output,
        *start = test_format("--replica --listen 127.0.0.1:0 --data-dir %s --primary-url",
                             temporary_folder());
    ck_assert_int_ne(daemon_run(test_format("%s primary:8642", start), &output), 0);
    assert_contains(output, "must be http://HOST:PORT");
    ck_assert_int_ne(daemon_run(test_format("%s http://127.0.0.1:1 --primary-token-file %s/absent",
                                            start, temporary_folder()),
                                &output),
                     0);
    assert_contains(output, "cannot read primary-token-file");
}
