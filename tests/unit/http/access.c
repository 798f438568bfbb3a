#include "fixture.h"

#define APP "https://app.example.com"

static Fixture *start(void)
{
    static const char *const origins[] = {"https://App.example.com:443/", "http://[::1]:3000"};
    static const char *const hosts[] = {"ml.example.com:8443"};
    return fixture_start((HttpConfig){.cors_origins = {origins, 2}, .allowed_hosts = {hosts, 1}});
}

static const struct {
    const char *host, *origin;
    int status;
} callers[] = {
    {"LocalHost:8642", NULL, 200},
    {"127.0.0.1", NULL, 200},
    {"[::1]:8642", NULL, 200},
    {"ml.example.com", NULL, 200},
    {"other.example.com", NULL, 403},
    {"localhost.example.com", NULL, 403},
    {"127.0.0.1.example.com", NULL, 403},
    {"localhost:80@example.com", NULL, 403},
    {"[::1].example.com", NULL, 403},
    {"[", NULL, 403},
    {"", NULL, 403},
    {"localhost:8642", "http://localhost:8642", 200},
    {"ml.example.com", "https://ml.example.com", 200},
    {"localhost:8642", APP, 200},
    {"localhost:8642", "http://[::1]:3000", 200},
    {"localhost:8642", "http://localhost:3000", 403},
    {"localhost:8642", "http://app.example.com", 403},
    {"localhost:8642", APP ".example.org", 403},
    {"localhost:8642", "null", 403},
    {"other.example.com", "http://other.example.com", 403},
};

TEST_EACH(hosts_and_origins_are_checked, G_N_ELEMENTS(callers))
{
    const char *origin = callers[_i].origin;
    const char *request = test_format("GET /echo HTTP/1.1\r\nHost: %s\r\n%s\r\n", callers[_i].host,
                                      origin ? test_format("Origin: %s\r\n", origin) : "");
    const Reply *reply = wire_exchange(start()->port, request);
    expect_status(reply, callers[_i].status);
    if (reply->status == 403)
        ck_assert_ptr_null(reply_header(reply, "Access-Control-Allow-Origin"));
}

TEST(a_strange_origin_is_refused_before_its_body)
{
    const Reply *reply =
        exchange(start(), "POST /echo", "Origin: http://example.org\r\nContent-Length: 10\r\n");
    assert_error(expect_status(reply, 403), "cors-origins");
}

TEST(a_listed_origin_passes_its_preflight)
{
    const Reply *reply = exchange(start(), "OPTIONS /echo/a/and/b",
                                  "Origin: " APP "\r\nAccess-Control-Request-Method: PUT\r\n"
                                  "Access-Control-Request-Headers: content-type\r\n");
    expect_status(reply, 204);
    ck_assert_str_eq(reply_header(reply, "Access-Control-Allow-Origin"), APP);
    ck_assert_str_eq(reply_header(reply, "Access-Control-Allow-Methods"), "PUT");
    ck_assert_str_eq(reply_header(reply, "Access-Control-Allow-Headers"), "content-type");
}

TEST(a_listed_origin_can_read_replies_and_errors)
{
    Fixture *fixture = start();
    const Reply *replies[] = {
        exchange(fixture, "GET /text", "Origin: " APP "\r\n"),
        exchange(fixture, "GET /fail", "Origin: " APP "\r\n"),
        exchange(fixture, "GET /none", "Origin: " APP "\r\n"),
        exchange(fixture, "POST /echo", "Content-Encoding: br\r\nOrigin: " APP "\r\n"),
        exchange(fixture, "POST /echo", "Content-Length: 99999999999\r\nOrigin: " APP "\r\n"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++) {
        ck_assert_str_eq(reply_header(replies[i], "Access-Control-Allow-Origin"), APP);
        ck_assert_str_eq(reply_header(replies[i], "Vary"), "Origin");
        assert_contains(reply_header(replies[i], "Access-Control-Expose-Headers"), "Location");
    }
}
