/* ETag, If-Match and If-None-Match on data sets. */
#include "support/training.h"

#include <pthread.h>

static const char path[] = "/v1/datasets/d", rows_path[] = "/v1/datasets/d/rows";

static const char *present_tag(Daemon *daemon)
{
    return reply_header(api_send(daemon, "GET", path), "ETag");
}

static const struct {
    const char *method, *path, *body;
    int status;
} changes[] = {
    {"PUT", path, "x\n1\n2\n", 200},    {"PATCH", "/v1/datasets/d?types=x:category", NULL, 200},
    {"POST", rows_path, "x\n9\n", 200}, {"DELETE", rows_path, "{\"where\":{\"x\":1}}", 200},
    {"DELETE", path, NULL, 204},
};

static const Reply *change_if_match(Daemon *daemon, int i, const char *tags)
{
    return api_send(daemon, changes[i].method, changes[i].path, .body = changes[i].body,
                    .headers = {test_format("If-Match: %s", tags)});
}

TEST_EACH(a_change_needs_the_present_tag_and_gives_the_next, G_N_ELEMENTS(changes))
{
    Daemon *daemon = daemon_start(NULL);
    assert_error(expect_status(change_if_match(daemon, _i, "*"), 412), "no longer exists");
    const char *stale = reply_header(api_send(daemon, "PUT", path, .body = "x\n1\n2\n"), "ETag");
    ck_assert_str_eq(present_tag(daemon), stale);
    api_post(daemon, rows_path, "x\n3\n", 200);
    const char *tag = present_tag(daemon);
    assert_error(expect_status(change_if_match(daemon, _i, stale), 412), "has changed");
    ck_assert_str_eq(printed_at(api_get(daemon, rows_path, 200), "rows"), "[[1],[2],[3]]");

    const Reply *reply = change_if_match(daemon, _i, test_format("%s, W/%s", stale, tag));
    expect_status(reply, changes[_i].status);
    ck_assert_pstr_eq(reply_header(reply, "ETag"), present_tag(daemon));
    ck_assert_pstr_ne(present_tag(daemon), tag);
}

TEST(a_tag_outlives_a_restart_and_spares_reading_the_profile_again)
{
    Daemon *daemon = daemon_start("--cors-origins https://app.example");
    api_put(daemon, path, "x\n1\n", 201);
    const char *unless_same = test_format("If-None-Match: %s", present_tag(daemon));
    daemon_restart(daemon);
    ck_assert_int_eq(api_send(daemon, "GET", path, .headers = {unless_same})->status, 304);
    api_post(daemon, rows_path, "x\n2\n", 200);
    const Reply *reply =
        api_send(daemon, "GET", path, .headers = {unless_same, "Origin: https://app.example"});
    assert_near(number_at(expect_status(reply, 200), "rows"), 2, 0);
    assert_contains(reply_header(reply, "Access-Control-Expose-Headers"), "ETag");
    expect_status(api_send(daemon, "GET", path, .headers = {"If-Match: \"other\""}), 412);
}

typedef struct {
    Daemon *daemon;
    const char *condition;
    int status;
} Caller;

static void *upload(void *context)
{
    Caller *one = context;
    one->status =
        api_send(one->daemon, "PUT", path, .body = "x\n1\n", .headers = {one->condition})->status;
    return NULL;
}

static void assert_one_succeeds(Daemon *daemon, const char *condition, int status)
{
    enum { CALLERS = 8 };
    Caller uploads[CALLERS];
    pthread_t threads[CALLERS];
    int succeeded = 0;
    for (size_t i = 0; i < CALLERS; i++) {
        uploads[i] = (Caller){daemon, condition, 0};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, upload, &uploads[i]), 0);
    }
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < CALLERS; i++) {
        ck_assert(uploads[i].status == status || uploads[i].status == 412);
        succeeded += uploads[i].status == status;
    }
    ck_assert_int_eq(succeeded, 1);
}

TEST(of_overlapping_uploads_with_one_condition_only_one_is_stored)
{
    Daemon *daemon = daemon_start(NULL);
    assert_one_succeeds(daemon, "If-None-Match: *", 201);
    assert_one_succeeds(daemon, test_format("If-Match: %s", present_tag(daemon)), 200);
}
