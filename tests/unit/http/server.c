#include "fixture.h"

#include "fitd/base/budget.h"
#include "http/clients.h"

#include <pthread.h>
#include <sys/socket.h>

static int begin_waiting(Fixture *fixture)
{
    unsigned handler_runs = fixture->handler_runs;
    int socket = wire_connect(fixture->port);
    wire_send(socket, "GET /wait/600 HTTP/1.1\r\n" HOST "\r\n");
    while (fixture->handler_runs == handler_runs)
        g_usleep(100);
    return socket;
}

static bool was_released(const Reply *reply)
{
    return cJSON_IsTrue(json_at(expect_status(reply, 200), "released"));
}

TEST(pipelined_calls_are_answered_in_order_on_their_own_threads)
{
    int socket = wire_connect(fixture_start((HttpConfig){0})->port);
    wire_send(socket, "GET /defer HTTP/1.1\r\n" HOST "Accept: first\r\n\r\n"
                      "GET /echo HTTP/1.1\r\n" HOST "Accept: second\r\n\r\n"
                      "PUT /echo/a/and/b HTTP/1.1\r\n" HOST "Accept: third\r\n\r\n");
    const char *expected[][2] = {
        {"first", "worker"}, {"second", "connection"}, {"third", "worker"}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const cJSON *echo = expect_status(wire_receive(socket), 200);
        ck_assert_str_eq(string_at(echo, "accept"), expected[i][0]);
        ck_assert_str_eq(string_at(echo, "thread"), expected[i][1]);
    }
}

TEST(a_handler_chooses_the_status_type_and_headers)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    const Reply *text = exchange(fixture, "GET /text", "");
    expect_status(text, 201);
    ck_assert_str_eq(text->text, "hello");
    ck_assert_str_eq(reply_header(text, "Content-Type"), "text/plain");
    ck_assert_str_eq(reply_header(text, "Location"), "/echo");
    ck_assert_ptr_null(reply_header(text, "Injected"));

    const Reply *nothing = exchange(fixture, "DELETE /text", "");
    expect_status(nothing, 204);
    ck_assert_ptr_null(reply_header(nothing, "Content-Type"));
}

TEST(a_failure_replaces_the_reply_so_far)
{
    const Reply *reply = exchange(fixture_start((HttpConfig){0}), "GET /fail", "");
    assert_error(expect_status(reply, 422), "k is too large");
    ck_assert_str_eq(string_at(reply->json, "field"), "k");
    ck_assert_str_eq(reply_header(reply, "Content-Type"), "application/json");
}

TEST(an_exhausted_budget_still_gives_the_error_form)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    budget_set_limit(1);
    assert_error(expect_status(exchange(fixture, "GET /echo", ""), 503), "memory-limit");
}

TEST(parked_calls_hold_no_worker_and_end_on_a_wake)
{
    Fixture *fixture = fixture_start((HttpConfig){.threads = 2, .workers = 1});
    int sockets[20];
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++)
        sockets[i] = begin_waiting(fixture);
    expect_status(exchange(fixture, "GET /defer", ""), 200);
    ck_assert_uint_eq(fixture->handler_runs, G_N_ELEMENTS(sockets));

    http_server_wake(fixture->server);
    ck_assert(!wire_is_readable(sockets[0], 20));
    fixture->released = true;
    http_server_wake(fixture->server);
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++)
        ck_assert(was_released(wire_receive(sockets[i])));
}

TEST(a_parked_call_lets_go_of_its_body)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    int socket = wire_connect(fixture->port);
    wire_send(socket, "GET /wait/600 HTTP/1.1\r\n" HOST "Content-Length: 4\r\n\r\nbody");
    while (fixture->handler_runs == 0)
        g_usleep(100);
    expect_status(exchange(fixture, "DELETE /text", ""), 204); /* by now the call is parked */
    ck_assert_uint_eq(budget_used() % CONNECTION_BYTES, 0);
}

TEST(a_wake_between_looking_and_parking_is_not_lost)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    int socket = wire_connect(fixture->port);
    for (int round = 0; round < 200; round++) {
        fixture->released = false;
        wire_send(socket, "GET /wait/600 HTTP/1.1\r\n" HOST "\r\n");
        for (int wake = 0; wake < round; wake++)
            http_server_wake(fixture->server);
        fixture->released = true;
        http_server_wake(fixture->server);
        ck_assert(was_released(wire_receive(socket)));
    }
}

TEST(a_wait_ends_when_its_time_is_up)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    int64_t start = g_get_monotonic_time();
    ck_assert(!was_released(exchange(fixture, "GET /wait/0.05", "")));
    ck_assert_int_ge(g_get_monotonic_time() - start, 50 * G_TIME_SPAN_MILLISECOND);
    ck_assert(!was_released(exchange(fixture, "GET /wait/0", "")));
}

TEST(silent_connections_are_closed_but_parked_ones_are_not)
{
    Fixture *fixture = fixture_start((HttpConfig){.client_timeout = 1});
    int parked = begin_waiting(fixture);
    int silent = wire_connect(fixture->port), halfway = wire_connect(fixture->port);
    wire_send(halfway, "POST /echo HTTP/1.1\r\n" HOST "Content-Length: 9\r\n\r\nhalf");
    expect_status(wire_receive(silent), 0);
    expect_status(wire_receive(halfway), 0);
    fixture->released = true;
    http_server_wake(fixture->server);
    ck_assert(was_released(wire_receive(parked)));
}

static void *stop(void *server)
{
    http_server_stop(server);
    return NULL;
}

TEST(stopping_finishes_the_calls_in_flight)
{
    Fixture *fixture = fixture_start((HttpConfig){.threads = 2});
    int idle = wire_connect(fixture->port), uploading = wire_connect(fixture->port);
    wire_send(uploading, "PUT /echo/a/and/b HTTP/1.1\r\n" HOST "Content-Length: 8\r\n\r\nhalf");
    int parked = begin_waiting(fixture);

    pthread_t stopper;
    pthread_create(&stopper, NULL, stop, fixture->server);
    ck_assert(!was_released(wire_receive(parked)));
    ck_assert_int_eq(wire_connect(fixture->port), -1);
    wire_send(uploading, "more");
    const Reply *reply = wire_receive(uploading);
    assert_near(number_at(expect_status(reply, 200), "length"), 8, 0);
    ck_assert_str_eq(reply_header(reply, "Connection"), "close");
    pthread_join(stopper, NULL);
    expect_status(wire_receive(idle), 0);
    http_server_wake(fixture->server);
}

static int begin_stream(const Fixture *fixture, const char *ending)
{
    int socket = wire_connect(fixture->port);
    wire_send(socket,
              test_format("GET /stream/%s HTTP/1.1\r\n" HOST "Connection: close\r\n\r\n", ending));
    return socket;
}

static const char *read_to_end(int socket)
{
    GString *text = g_string_new(NULL);
    char bytes[4096];
    for (ssize_t count; (count = recv(socket, bytes, sizeof bytes, 0)) > 0;)
        g_string_append_len(text, bytes, count);
    return test_keep(g_string_free(text, false), g_free);
}

#define LAST_CHUNK "\r\n0\r\n\r\n"

TEST(only_a_whole_stream_has_a_proper_end)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    ck_assert(g_str_has_suffix(read_to_end(begin_stream(fixture, "whole")), "part 3;" LAST_CHUNK));
    ck_assert(g_str_has_suffix(read_to_end(begin_stream(fixture, "failed")), "part 2;\r\n"));
    ck_assert(g_str_has_suffix(read_to_end(begin_stream(fixture, "lost")), "part 2;\r\n"));
}

TEST(neither_a_stalled_upload_nor_an_endless_stream_prevents_a_stop)
{
    Fixture *fixture = fixture_start((HttpConfig){.threads = 2});
    int stalled = wire_connect(fixture->port);
    wire_send(stalled, "POST /echo HTTP/1.1\r\n" HOST "Content-Length: 8\r\n\r\nhalf");
    int socket = begin_stream(fixture, "never");
    ck_assert(wire_is_readable(socket, 60000));
    pthread_t stopper;
    pthread_create(&stopper, NULL, stop, fixture->server);
    ck_assert(!g_str_has_suffix(read_to_end(socket), LAST_CHUNK));
    pthread_join(stopper, NULL);
    expect_status(wire_receive(stalled), 0);
}

TEST(each_reply_has_its_own_id_which_an_error_repeats)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    const char *first = reply_header(exchange(fixture, "GET /echo", ""), "X-Request-Id");
    const Reply *failure = exchange(fixture, "GET /fail", "");
    ck_assert_str_eq(string_at(failure->json, "request_id"), reply_header(failure, "X-Request-Id"));
    ck_assert_str_ne(string_at(failure->json, "request_id"), first);
}

static const char *id_given_for(Fixture *fixture, const char *id)
{
    const Reply *reply = exchange(fixture, "GET /fail", test_format("x-request-id: %s\r\n", id));
    ck_assert_str_eq(string_at(reply->json, "request_id"), reply_header(reply, "X-Request-Id"));
    return reply_header(reply, "X-Request-Id");
}

TEST(the_callers_own_id_is_used_if_it_is_sane)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    const char *sane[] = {"7", "web.1:0b9e-4C_x", test_format("%0128d", 1)};
    const char *others[] = {"",   "a b", "a,b",       "a\"b",
                            "-1", "=1",  "caf\u00e9", test_format("%0129d", 1)};
    for (size_t i = 0; i < G_N_ELEMENTS(sane); i++)
        ck_assert_str_eq(id_given_for(fixture, sane[i]), sane[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        ck_assert(g_regex_match_simple("^[0-9a-f]{16}$", id_given_for(fixture, others[i]), 0, 0));
}

TEST(a_stuck_thread_fails_the_liveness_check)
{
    Fixture *fixture = fixture_start((HttpConfig){.threads = 2});
    int socket = wire_connect(fixture->port);
    wire_send(socket, "GET /block HTTP/1.1\r\n" HOST "\r\n");
    while (fixture->handler_runs == 0)
        g_usleep(100);
    ck_assert(http_server_is_alive(fixture->server));
    ck_assert(!http_server_is_alive(fixture->server));
    fixture->released = true;
    expect_status(wire_receive(socket), 204);
    while (!http_server_is_alive(fixture->server))
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
}
