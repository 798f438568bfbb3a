#include "fixture.h"

#include "fitd/base/budget.h"

#include <sys/socket.h>
#include <unistd.h>

static int begin(const Fixture *fixture, const char *request)
{
    int socket = wire_connect(fixture->port);
    wire_send(socket, test_format("%s HTTP/1.1\r\n" HOST "\r\n", request));
    return socket;
}

static int begin_running(const Fixture *fixture, const char *request)
{
    unsigned handler_runs = fixture->handler_runs;
    int socket = begin(fixture, request);
    while (fixture->handler_runs == handler_runs)
        g_usleep(100);
    return socket;
}

/* Closes the socket as a client would, but leaves its descriptor for the test's end. */
static void hang_up(int socket)
{
    dup2(STDIN_FILENO, socket);
}

/* The count leaves out the connection that asks. */
static void await_connections(const Fixture *fixture, double count)
{
    while (number_at(exchange(fixture, "GET /traffic", "Connection: close\r\n")->json,
                     "connections") != count + 1)
        g_usleep(1000);
}

static double turn_of(int socket)
{
    return number_at(expect_status(wire_receive(socket), 200), "turn");
}

TEST(a_hang_up_ends_a_read_whether_it_runs_or_is_queued)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    int running = begin_running(fixture, "GET /work/60"), queued = begin(fixture, "GET /work/60");
    await_connections(fixture, 2);
    hang_up(queued);
    await_connections(fixture, 1);
    hang_up(running);
    await_connections(fixture, 0);
    ck_assert_uint_eq(fixture->handler_runs, 1);
}

TEST(a_hang_up_frees_the_connection_of_a_wait)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    hang_up(begin_running(fixture, "GET /wait/600"));
    hang_up(begin(fixture, "GET /wait/600"));
    await_connections(fixture, 0);
}

TEST(a_change_goes_on_when_its_caller_hangs_up)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    int change = begin_running(fixture, "PUT /work/60"), read = begin(fixture, "GET /work/60");
    hang_up(change);
    hang_up(read);
    await_connections(fixture, 1);
    fixture->released = true;
    await_connections(fixture, 0);
    ck_assert_uint_eq(fixture->finished, 1);
}

TEST(a_client_that_only_stops_sending_gets_its_replies_unchanged)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    wire_connect(fixture->port); /* the library treats its longest idle connection differently */
    int sockets[] = {begin_running(fixture, "GET /work/60"),
                     begin_running(fixture, "GET /wait/600")};
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++) {
        shutdown(sockets[i], SHUT_WR);
        while (sockatmark(sockets[i]) == 0)
            g_usleep(100);
    }
    fixture->released = true;
    http_server_wake(fixture->server);
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++) {
        char start[9] = "";
        ck_assert_int_eq(recv(sockets[i], start, 8, MSG_PEEK), 8);
        ck_assert_str_eq(start, "HTTP/1.1");
        expect_status(wire_receive(sockets[i]), 200);
    }
}

TEST(each_size_of_call_starts_while_all_larger_ones_are_stuck)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    const char *requests[] = {"GET /work/60", "GET /work/0.5", "PUT /work/0", "GET /work/0"};
    int sockets[G_N_ELEMENTS(requests)];
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        sockets[i] = begin_running(fixture, requests[i]);
    await_connections(fixture, 4);
    ck_assert_uint_eq(fixture->finished, 0);
    fixture->released = true;
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        expect_status(wire_receive(sockets[i]), 200);
}

TEST(the_smallest_call_and_the_oldest_take_turns)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    const char *requests[] = {"GET /work/9", "GET /work/8", "GET /work/3", "GET /work/2"};
    const double turns[] = {2, 4, 5, 3};
    int sockets[G_N_ELEMENTS(requests)];
    begin_running(fixture, "GET /work/60");
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
        sockets[i] = begin(fixture, requests[i]);
        await_connections(fixture, (double)i + 2);
    }
    fixture->released = true;
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        assert_near(turn_of(sockets[i]), turns[i], 0);
}

TEST(a_stop_gives_up_long_work_and_says_so)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    int running = begin_running(fixture, "GET /work/60"), queued = begin(fixture, "PUT /work/60");
    await_connections(fixture, 2);
    http_server_stop(fixture->server);
    assert_error(expect_status(wire_receive(running), 503), "stopping");
    assert_error(expect_status(wire_receive(queued), 503), "nothing changed");
}

TEST_EACH(a_busy_thread_answers_only_the_smallest_bodies_itself, 2)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    int length = _i ? 2000 : 200, socket = wire_connect(fixture->port);
    wire_send(socket, test_format("GET /block HTTP/1.1\r\n" HOST "\r\nPOST /echo HTTP/1.1\r\n" HOST
                                  "Content-Length: %d\r\n\r\n%*s",
                                  length, length, ""));
    while (fixture->handler_runs == 0)
        g_usleep(100);
    g_usleep(20000);
    fixture->released = true;
    expect_status(wire_receive(socket), 204);
    ck_assert_str_eq(string_at(expect_status(wire_receive(socket), 200), "thread"),
                     _i ? "worker" : "connection");
}

/* Each holds 3/8 of the limit and then asks for as much again, which fits only for one alone. */
TEST(calls_that_run_short_together_are_not_all_refused)
{
    budget_set_limit(64 << 20);
    Fixture *fixture = fixture_start((HttpConfig){.workers = 2});
    const char *request = test_format("GET /allocate/%d", 24 << 20);
    int first = begin_running(fixture, request), second = begin_running(fixture, request);
    fixture->released = true;
    int statuses[] = {wire_receive(first)->status, wire_receive(second)->status};
    ck_assert_int_eq(MIN(statuses[0], statuses[1]), 204);
    ck_assert_int_eq(MAX(statuses[0], statuses[1]), 503);
}
