#include "support/wire.h"

#include <signal.h>
#include <sys/wait.h>

#define HEALTH_CHECK "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"

TEST(head_gives_the_headers_of_get)
{
    Daemon *daemon = daemon_start(NULL);
    const Reply *head = api_send(daemon, "HEAD", "/v1/models");
    const Reply *get = api_send(daemon, "GET", "/v1/models");
    expect_status(head, 200);
    expect_status(get, 200);
    ck_assert_str_eq(reply_header(head, "Content-Length"), test_format("%zu", get->length));
    ck_assert_str_eq(reply_header(get, "X-Content-Type-Options"), "nosniff");
}

TEST(unknown_paths_and_methods_get_the_error_form)
{
    Daemon *daemon = daemon_start(NULL);
    assert_error(api_post(daemon, "/v1/model/m/predict", "{}", 404), "no such path");
    assert_error(api_delete(daemon, "/v1/models", 405), "GET");
}

TEST(an_oversize_body_changes_nothing)
{
    Daemon *daemon = daemon_start("--max-body 1K");
    api_put(daemon, "/v1/datasets/d", "x\n1\n2\n", 201);
    g_autoptr(GString) csv = g_string_new("x\n");
    while (csv->len < 8 << 20)
        g_string_append(csv, "12345\n");
    const char *ways[] = {"Expect: 100-continue", "Expect:", "Transfer-Encoding: chunked"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const Reply *reply =
            api_send(daemon, "PUT", "/v1/datasets/d", .body = csv->str, .headers = {ways[i]});
        assert_error(expect_status(reply, 413), "max-body");
    }
    assert_near(number_at(api_get(daemon, "/v1/datasets/d", 200), "rows"), 2, 0);
}

TEST(other_pages_and_hosts_change_nothing)
{
    Daemon *daemon = daemon_start("--cors-origins http://localhost:3000");
    const char *strangers[] = {"Origin: http://example.org", "Host: example.org"};
    for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++) {
        const Reply *reply =
            api_send(daemon, "PUT", "/v1/datasets/d", .body = "x\n1\n", .headers = {strangers[i]});
        assert_error(expect_status(reply, 403), "example.org");
    }
    expect_status(api_send(daemon, "PUT", "/v1/datasets/d", .body = "x\n1\n",
                           .headers = {"Origin: http://localhost:3000"}),
                  201);
}

/* libmicrohttpd's own loop would sleep on, with a multiple of 128 requests in hand. */
TEST_EACH(a_full_batch_of_ready_connections_is_served, 3)
{
    Daemon *daemon = daemon_start("--http-threads 1");
    int sockets[512];
    size_t count = (size_t)128 << _i;
    for (size_t i = 0; i < count; i++) {
        sockets[i] = wire_connect(daemon_port(daemon));
        wire_send(sockets[i], HEALTH_CHECK);
    }
    for (size_t i = 0; i < count; i++)
        expect_status(wire_receive(sockets[i]), 200);

    kill(daemon_pid(daemon), SIGSTOP);
    waitpid(daemon_pid(daemon), NULL, WUNTRACED);
    for (size_t i = 0; i < count; i++)
        wire_send(sockets[i], HEALTH_CHECK);
    kill(daemon_pid(daemon), SIGCONT);
    for (size_t i = 0; i < count; i++)
        expect_status(wire_receive(sockets[i]), 200);
}
