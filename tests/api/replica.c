/* Replicas, with SQLite's own copies in the place of Litestream's. */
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

static Daemon *start_replica_of(const Daemon *primary)
{
    Daemon *replica = daemon_start("--replica");
    replicate(primary, replica);
    AWAIT(api_send(replica, "GET", "/readyz")->status == 200);
    return replica;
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
