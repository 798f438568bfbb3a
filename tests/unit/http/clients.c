#include "fixture.h"

#include "http/clients.h"

#include <sys/socket.h>

#define ECHO "GET /echo HTTP/1.1\r\n" HOST "\r\n"

enum { PAUSE_MILLISECONDS = 100, MAX_PAUSES = 200 };

TEST(a_connection_past_the_limit_is_told_so_until_one_leaves)
{
    Fixture *fixture = fixture_start((HttpConfig){.max_connections = 3, .threads = 2});
    int within_limit[3];
    for (size_t i = 0; i < G_N_ELEMENTS(within_limit); i++) {
        within_limit[i] = wire_connect(fixture->port);
        wire_send(within_limit[i], ECHO);
        expect_status(wire_receive(within_limit[i]), 200);
    }
    int extra = wire_connect(fixture->port);
    wire_send(extra, ECHO);
    const Reply *refusal = wire_receive(extra);
    assert_error(expect_status(refusal, 503), "max-connections");
    ck_assert_ptr_nonnull(reply_header(refusal, "Retry-After"));
    expect_status(wire_receive(extra), 0);
    wire_send(within_limit[0], ECHO);
    expect_status(wire_receive(within_limit[0]), 200);

    shutdown(within_limit[1], SHUT_RDWR);
    for (int pauses = 0; exchange(fixture, "GET /echo", "")->status != 200; pauses++) {
        ck_assert_int_lt(pauses, MAX_PAUSES);
        g_usleep(PAUSE_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
    }
}

TEST(only_so_many_wait_to_be_refused)
{
    ConnectionQuota quota = {.limit = 1};
    Clients clients = {.quota = &quota};
    while (clients_have_room(&clients) && clients.all.length < 1000)
        clients_add(&clients, -1);
    ck_assert_uint_eq(clients.all.length, 1 + MAX_CLIENTS_OVER_LIMIT);
    while (clients.all.head)
        clients_remove(&clients, clients.all.head->data);
    ck_assert_uint_eq(quota.in_use + clients.over_limit, 0);
}

static const char *const unfinished[] = {
    "GET /echo HTTP/1.1\r\n" HOST "Accept: ",
    "POST /echo HTTP/1.1\r\n" HOST "Content-Length: 9999\r\n\r\n",
    "POST /echo HTTP/1.1\r\n" HOST "Transfer-Encoding: chunked\r\n\r\n1;",
};

TEST(a_trickle_does_not_hold_a_connection)
{
    Fixture *fixture = fixture_start((HttpConfig){.client_timeout = 1});
    int sockets[G_N_ELEMENTS(unfinished)];
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++) {
        sockets[i] = wire_connect(fixture->port);
        wire_send(sockets[i], unfinished[i]);
    }
    size_t open = G_N_ELEMENTS(sockets);
    for (int pauses = 0; open > 0; pauses++) {
        ck_assert_int_lt(pauses, MAX_PAUSES);
        g_usleep(PAUSE_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
        open = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++)
            open += send(sockets[i], "x", 1, MSG_NOSIGNAL) == 1;
    }
}

TEST(an_upload_that_is_given_up_is_closed_before_the_timeout)
{
    const char *half = "POST /echo HTTP/1.1\r\n" HOST "Content-Length: 9\r\n\r\nhalf";
    int socket = wire_connect(fixture_start((HttpConfig){.client_timeout = 86400})->port);
    send(socket, half, strlen(half), MSG_MORE); /* so that the close comes in the same packet */
    shutdown(socket, SHUT_WR);
    expect_status(wire_receive(socket), 0);
}

TEST(a_steady_upload_may_outlast_the_timeout)
{
    enum { PIECES = 45, PIECE_BYTES = 1000 };
    int socket = wire_connect(fixture_start((HttpConfig){.client_timeout = 3})->port);
    wire_send(socket, test_format("POST /echo HTTP/1.1\r\n" HOST "Content-Length: %d\r\n\r\n",
                                  PIECES * PIECE_BYTES));
    for (int i = 0; i < PIECES; i++) {
        g_usleep(PAUSE_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
        wire_send(socket, test_format("%0*d", PIECE_BYTES, i));
    }
    const cJSON *echo = expect_status(wire_receive(socket), 200);
    assert_near(number_at(echo, "length"), PIECES * PIECE_BYTES, 0);
}

TEST(a_burst_earns_no_more_than_the_timeout)
{
    const Clients clients = {.timeout = G_TIME_SPAN_MINUTE};
    Client client = {.deadline = 0};
    clients_extend_deadline(&clients, &client, 500, 0);
    ck_assert_int_eq(client.deadline, G_TIME_SPAN_SECOND);
    clients_extend_deadline(&clients, &client, (size_t)1 << 40, 7);
    ck_assert_int_eq(client.deadline, 7 + clients.timeout);
}
