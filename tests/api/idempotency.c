#include "support/folder.h"
#include "support/training.h"

#include <pthread.h>

enum { APPEND, TRAIN, IMPORT, KINDS };

#define TRAIN_PATH "/v1/models/m/train?algorithm=linear_regression&target=y"

typedef struct {
    Daemon *daemon;
    Request request;
    int status;
    const char *count_path, *count_member; /* of a number that each change raises by one */
} Change;

static Change prepare(int kind)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "x\n1\n", 201);
    train_line(daemon, "m", 2, "");
    const Reply *file = api_send(daemon, "GET", "/v1/models/m/export");
    const Change changes[KINDS] = {
        {daemon, {.path = "/v1/datasets/d/rows", .body = "x\n2\n"}, 200, "/v1/datasets/d", "rows"},
        {daemon,
         {.path = TRAIN_PATH "&wait=60", .body = "x,y\n0,0\n1,3\n2,6\n"},
         201,
         "/v1/jobs",
         "total"},
        {daemon,
         {.path = "/v1/models/m/import", .body = file->text, .length = file->length},
         201,
         "/v1/models/m/versions",
         "total"},
    };
    Change change = changes[kind];
    change.request.method = "POST";
    change.request.headers[0] = "Idempotency-Key: k";
    return change;
}

static const Reply *send_change(const Change *change)
{
    const Reply *reply = api_request(change->daemon, &change->request);
    expect_status(reply, change->status);
    return reply;
}

static double times_made(const Change *change)
{
    return number_at(api_get(change->daemon, change->count_path, 200), change->count_member) - 1;
}

TEST_EACH(a_repeat_gets_the_first_reply_even_after_a_kill_and_later_changes, KINDS)
{
    Change change = prepare(_i), other = change;
    const Reply *first = send_change(&change);
    other.request.headers[0] = "Idempotency-Key: other";
    send_change(&other);
    daemon_kill(change.daemon);
    daemon_restart(change.daemon);
    change.request.headers[0] = "Idempotency-Key: \"k\"";
    const Reply *repeat = send_change(&change);
    ck_assert(g_str_equal(repeat->text, first->text));
    ck_assert_pstr_eq(reply_header(repeat, "Location"), reply_header(first, "Location"));
    ck_assert_int_eq(times_made(&change), 2);
}

static void *send_on_thread(void *change)
{
    return (void *)send_change(change)->text;
}

TEST_EACH(calls_at_once_make_one_change, KINDS)
{
    Change change = prepare(_i);
    pthread_t threads[6];
    void *replies[G_N_ELEMENTS(threads)];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, send_on_thread, &change);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        pthread_join(threads[i], &replies[i]);
        ck_assert(g_str_equal(replies[i], replies[0]));
    }
    ck_assert_int_eq(times_made(&change), 1);
}

TEST_EACH(a_key_expires_after_a_day, KINDS)
{
    Change change = prepare(_i);
    const char *file = _i == APPEND ? "datasets.db" : "models.db";
    send_change(&change);
    for (int hours = 23; hours <= 46; hours += 23) {
        daemon_stop(change.daemon);
        query_database(change.daemon, file,
                       "UPDATE idempotency_keys SET expires = expires - 23 * 3600");
        daemon_restart(change.daemon);
        send_change(&change);
        ck_assert_int_eq(times_made(&change), hours < 24 ? 1 : 2);
    }
}

static const cJSON *post(Daemon *daemon, const char *key, const char *path, const char *body,
                         int status)
{
    const char *header = test_format("Idempotency-Key: %s", key);
    return expect_status(api_send(daemon, "POST", path, .body = body, .headers = {header}), status);
}

TEST(a_key_is_for_one_request)
{
    Change change = prepare(TRAIN);
    Daemon *daemon = change.daemon;
    const char *rows = change.request.body;
    send_change(&change);
    assert_error(post(daemon, "k", TRAIN_PATH, "x,y\n0,0\n1,3\n2,7\n", 422), "different request");
    post(daemon, "k", TRAIN_PATH "&seed=2", rows, 422);
    post(daemon, "k", "/v1/models/n/train?algorithm=linear_regression&target=y", rows, 422);
    assert_error(post(daemon, "k", "/v1/datasets/d/rows", "x\n2\n", 422), "different request");
    post(daemon, "k", "/v1/models/m/train?target=y&algorithm=linear_regression", rows, 202);
    ck_assert_int_eq(times_made(&change), 1);
}

TEST(a_refusal_uses_no_key)
{
    Change change = prepare(APPEND);
    post(change.daemon, "k", change.request.path, "x\nword\n", 422);
    post(change.daemon, "\"\"", change.request.path, "x\n2\n", 400);
    post(change.daemon, test_format("%0256d", 1), change.request.path, "x\n2\n", 400);
    send_change(&change);
    ck_assert_int_eq(times_made(&change), 1);
}

TEST(a_listed_origin_may_send_the_header)
{
    Daemon *daemon = daemon_start("--cors-origins https://app.example");
    const Reply *reply =
        api_send(daemon, "OPTIONS", "/v1/datasets/d/rows",
                 .headers = {"Origin: https://app.example", "Access-Control-Request-Method: POST",
                             "Access-Control-Request-Headers: idempotency-key"});
    ck_assert_pstr_eq(reply_header(reply, "Access-Control-Allow-Headers"), "idempotency-key");
}
