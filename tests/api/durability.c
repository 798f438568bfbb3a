#include "support/folder.h"
#include "support/training.h"

#include <pthread.h>
#include <signal.h>

static const char *mixed_table(size_t rows)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GString *csv = g_string_new("a,b,kind,y\n");
    for (size_t row = 0; row < rows; row++) {
        double a = g_rand_double(random), b = g_rand_double(random);
        g_string_append_printf(csv, "%.17g,%.17g,k%d,%d\n", a, b, g_rand_int_range(random, 0, 3),
                               a + g_rand_double(random) > 2 * b);
    }
    return test_keep(g_string_free(csv, false), g_free);
}

TEST(after_a_kill_every_model_answers_with_the_same_bits)
{
    static const struct {
        const char *request, *method, *call;
    } models[] = {
        {"algorithm=linear_regression&target=a", "POST", "/predict?dataset=d"},
        {"algorithm=logistic_regression&target=y", "POST", "/predict?dataset=d"},
        {"algorithm=kmeans&n_clusters=3", "POST", "/predict?dataset=d"},
        {"algorithm=pca&n_components=2", "POST", "/transform?dataset=d"},
        {"algorithm=association_rules&features=kind,y", "GET", "/rules"},
    };
    const char *answers[G_N_ELEMENTS(models)], *documents[G_N_ELEMENTS(models)];
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", mixed_table(100), 201);
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        const char *path = test_format("/v1/models/m%zu", i);
        api_post(daemon, test_format("%s/train?wait=60&dataset=d&%s", path, models[i].request),
                 NULL, 201);
        answers[i] =
            api_send(daemon, models[i].method, test_format("%s%s", path, models[i].call))->text;
        documents[i] = api_send(daemon, "GET", path)->text;
    }
    daemon_kill(daemon);
    daemon_restart(daemon);
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        const char *path = test_format("/v1/models/m%zu", i);
        const Reply *reply =
            api_send(daemon, models[i].method, test_format("%s%s", path, models[i].call));
        expect_status(reply, 200);
        ck_assert_msg(g_str_equal(reply->text, answers[i]), "%s", models[i].request);
        ck_assert(g_str_equal(api_send(daemon, "GET", path)->text, documents[i]));
    }
}

TEST(a_job_survives_two_crashes_and_any_number_of_clean_stops)
{
    Daemon *daemon = daemon_start(NULL);
    const char *endless = submit_endless(daemon, "m"), *queued = submit_line(daemon, "m", 6);
    for (int stop = 0; stop < 7; stop++) {
        /* The stage changes only once the attempt has been stored. */
        const char *stage;
        do
            stage = string_at(await_state(daemon, endless, "running"), "stage");
        while (g_str_equal(stage, "running"));
        if (stop >= 4)
            daemon_kill(daemon);
        daemon_restart(daemon);
    }
    assert_error(await_state(daemon, endless, "failed"), "died");
    await_state(daemon, queued, "succeeded");
    ck_assert_int_eq(slope_of(daemon, "m"), 6);
}

TEST(kills_during_writes_leave_each_accepted_job_exactly_one_version)
{
    enum { ROUNDS = 12, JOBS_A_ROUND = 6 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    Daemon *daemon = daemon_start(NULL);
    int versions = 0;
    for (int round = 0; round < ROUNDS; round++) {
        /* The jobs pile up behind an endless one, so that the kill finds them being stored. */
        const char *blocker = submit_endless(daemon, "m"), *last = NULL;
        for (int job = 0; job < JOBS_A_ROUND; job++)
            last = submit_line(daemon, "m", ++versions);
        api_post(daemon, test_format("%s/cancel", blocker), NULL, 200);
        g_usleep((gulong)g_rand_int_range(random, 0, 8000));
        daemon_kill(daemon);
        daemon_restart(daemon);
        await_state(daemon, last, "succeeded");
        ck_assert_int_eq(slope_of(daemon, "m"), versions);
    }
    for (int version = 1; version <= versions; version++)
        ck_assert_int_eq(slope_of(daemon, test_format("m@%d", version)), version);

    daemon_stop(daemon);
    assert_intact(daemon);
    ck_assert_str_eq(query_database(daemon, "models.db", "SELECT count(DISTINCT blob) FROM chunks"),
                     test_format("%d", versions));
    ck_assert_str_eq(query_database(daemon, "datasets.db", "SELECT count(*) FROM chunks"), "0");
}

/* Step n adds row n and stamps row 0 with n. Every 25th step then deletes row n - 1. */
typedef struct {
    Daemon *daemon;
    int done; /* the last step that was acknowledged in full */
} Writing;

static void *write_until_killed(void *context)
{
    Writing *writing = context;
    for (int n = writing->done + 1;; writing->done = n++) {
        g_autofree char *rows = g_strdup_printf("id,note\n%d,note-%d.\n0,step-%d\n", n, n, n);
        g_autofree char *where = g_strdup_printf("{\"where\":{\"id\":%d}}", n - 1);
        const char *path = "/v1/datasets/d/rows";
        if (api_send(writing->daemon, "POST", path, .body = rows, .may_fail = true)->status !=
                200 ||
            (n % 25 == 0 &&
             api_send(writing->daemon, "DELETE", path, .body = where, .may_fail = true)->status !=
                 200))
            return NULL;
    }
}

static void assert_steps_are_whole(Daemon *daemon, int done)
{
    const cJSON *page = api_get(daemon, "/v1/datasets/d/rows?limit=100000", 200);
    int stamp = (int)strtol(string_at(page, "rows.0.1") + strlen("step-"), NULL, 10);
    ck_assert(stamp == done || stamp == done + 1);
    const cJSON *row = json_at(page, "rows")->child->next;
    for (int n = 1; n <= stamp; n++) {
        bool is_there = row && number_at(row, "0") == n;
        if (n != done) /* whose deletion may have been in progress */
            ck_assert_int_eq(is_there, (n + 1) % 25 != 0 || n > done);
        row = is_there ? row->next : row;
    }
    ck_assert_ptr_null(row);
    assert_near(number_at(api_get(daemon, "/v1/datasets/d", 200), "rows"),
                (double)length_at(page, "rows"), 0);
}

TEST(kills_during_appends_merges_and_deletions_lose_and_repeat_no_row)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    Writing writing = {daemon_start(NULL), 0};
    api_put(writing.daemon, "/v1/datasets/d?key=id", "id,note\n0,step-0\n", 201);
    for (int round = 0; round < 6 || writing.done < 26; round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, write_until_killed, &writing);
        /* The pauses lengthen, or a slow machine would never finish a deletion. */
        g_usleep((gulong)g_rand_int_range(random, 20000, 100000) * (1 + round / 6));
        kill(daemon_pid(writing.daemon), SIGKILL);
        pthread_join(thread, NULL);
        daemon_kill(writing.daemon);
        daemon_restart(writing.daemon);
        assert_steps_are_whole(writing.daemon, writing.done);
    }
    daemon_stop(writing.daemon);
    assert_intact(writing.daemon);
    ck_assert(folder_has_text(writing.daemon, "note-23.") &&
              !folder_has_text(writing.daemon, "note-24."));
    const char *output;
    ck_assert_int_eq(daemon_run(test_format("check %s", daemon_folder(writing.daemon)), &output),
                     0);
}

TEST(a_damaged_model_fails_alone_and_can_be_replaced)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "hurt", 1, "");
    train_line(daemon, "whole", 2, "");
    daemon_stop(daemon);
    query_database(daemon, "models.db",
                   "UPDATE chunks SET bytes = substr(bytes, 1, length(bytes) - 9)"
                   " WHERE blob = (SELECT blob FROM versions WHERE model = 'hurt')");
    daemon_restart(daemon);

    const Reply *reply = api_send(daemon, "POST", "/v1/models/hurt/predict", .body = "x\n1\n");
    ck_assert_str_eq(string_at(reply->json, "code"), error_code(ERR_DAMAGED));
    assert_error(reply->json, "hurt@1");
    ck_assert_int_eq(slope_of(daemon, "whole"), 2);
    ck_assert_uint_eq(length_at(api_get(daemon, "/v1/models", 200), "models"), 2);
    api_get(daemon, "/v1/jobs/1", 200);
    train_line(daemon, "hurt", 3, "");
    ck_assert_int_eq(slope_of(daemon, "hurt"), 3);
    api_delete(daemon, "/v1/models/hurt@1", 204);
}

TEST(a_folder_in_use_or_from_a_newer_release_is_refused)
{
    Daemon *daemon = daemon_start(NULL);
    const char *flags = test_format("--listen 127.0.0.1:0 --data-dir %s", daemon_folder(daemon));
    const char *output;
    ck_assert_int_ne(daemon_run(flags, &output), 0);
    assert_contains(output, "another fitd");
    api_get(daemon, "/healthz", 200);

    daemon_stop(daemon);
    query_database(daemon, "models.db", "PRAGMA user_version = 1000");
    ck_assert_int_ne(daemon_run(flags, &output), 0);
    assert_contains(output, "newer fitd");
}

/* With 1, the job waits behind another, and so must load the rows when its turn comes. */
TEST_EACH(a_job_that_outlasts_its_wait_has_stored_its_rows, 2)
{
    Daemon *daemon = daemon_start(NULL);
    const char *blocker = _i ? submit_endless(daemon, "m") : NULL;
    const Reply *reply = train_endless_table(daemon, 2, 0.01);
    expect_status(reply, 202);
    daemon_kill(daemon);
    daemon_restart(daemon);
    if (blocker)
        api_post(daemon, test_format("%s/cancel", blocker), NULL, 200);
    const char *job = reply_header(reply, "Location");
    while (!g_str_equal(string_at(await_state(daemon, job, "running"), "stage"), "fitting"))
        continue;
    api_post(daemon, test_format("%s/cancel", job), NULL, 200);
    daemon_stop(daemon);
    ck_assert_str_eq(query_database(daemon, "datasets.db", "SELECT count(*) FROM chunks"), "0");
}

static void *stop_once_a_job_exists(void *daemon)
{
    while (api_send(daemon, "GET", "/v1/jobs/1")->status != 200)
        g_usleep(1000);
    kill(daemon_pid(daemon), SIGTERM);
    return NULL;
}

TEST(a_stop_during_a_wait_keeps_the_job_and_its_rows)
{
    Daemon *daemon = daemon_start(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, stop_once_a_job_exists, daemon);
    expect_status(train_endless_table(daemon, 4, 60), 202);
    pthread_join(thread, NULL);
    daemon_restart(daemon);
    while (
        !g_str_equal(string_at(await_state(daemon, "/v1/jobs/1", "running"), "stage"), "fitting"))
        continue;
}

TEST(a_job_that_dies_before_its_rows_are_stored_fails_and_holds_up_no_other)
{
    Daemon *daemon = daemon_start(NULL);
    const char *lost = submit_endless(daemon, "m"), *next = submit_line(daemon, "m", 6);
    daemon_kill(daemon);
    query_database(daemon, "models.db", "UPDATE jobs SET generation = 0 WHERE id = 1");
    daemon_restart(daemon);
    assert_error(await_state(daemon, lost, "failed"), "send the call again");
    await_state(daemon, next, "succeeded");
    ck_assert_int_eq(slope_of(daemon, "m"), 6);
}
