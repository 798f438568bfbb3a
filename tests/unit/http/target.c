#include "http/target.h"
#include "fixture.h"

TEST(captures_are_unescaped_after_the_path_is_split)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    const cJSON *echo =
        expect_status(exchange(fixture, "PUT /%65cho/a%2Fb+c/and/m%40%C3%A9%2541", ""), 200);
    ck_assert_str_eq(string_at(echo, "a"), "a/b+c");
    ck_assert_str_eq(string_at(echo, "b"), "m@é%41");
}

TEST(the_query_becomes_an_object_of_strings)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    const Reply *reply = exchange(fixture, "GET /echo?a+b=1%2B1+x&&flag&empty=&c=%26=&A+b=2&", "");
    ck_assert_str_eq(printed_at(reply->json, "query"),
                     "{'a b':'1+1 x','flag':'true','empty':'','c':'&=','A b':'2'}");
    ck_assert_str_eq(printed_at(exchange(fixture, "GET /echo?", "")->json, "query"), "null");
}

TEST_EACH(a_query_of_many_parameters_is_answered, 3)
{
    static const size_t counts[] = {500, MAX_QUERY_PARAMETERS, 4 * (size_t)MAX_QUERY_PARAMETERS};
    g_autoptr(GString) request = g_string_new("GET /echo?");
    for (size_t i = 0; i < counts[_i]; i++)
        g_string_append_printf(request, "%zx=&", i);
    const Reply *reply = exchange(fixture_start((HttpConfig){0}), request->str, "");
    if (counts[_i] > MAX_QUERY_PARAMETERS)
        assert_error(expect_status(reply, 400), "more than 1000 parameters");
    else
        ck_assert_int_eq(cJSON_GetArraySize(json_at(expect_status(reply, 200), "query")),
                         counts[_i]);
}

static const Reply *get_url(unsigned port, const char *url, const char *host, const char *origin)
{
    return wire_exchange(
        port, test_format("GET %s HTTP/1.1\r\nHost: %s\r\nOrigin: %s\r\n\r\n", url, host, origin));
}

TEST(the_authority_of_an_absolute_target_takes_the_place_of_host)
{
    unsigned port = fixture_start((HttpConfig){0})->port;
    const Reply *reply =
        get_url(port, "HTTP://localhost:1/echo?a=1", "example.com", "http://localhost:1");
    ck_assert_str_eq(printed_at(expect_status(reply, 200), "query"), "{'a':'1'}");
    expect_status(get_url(port, "https://[::1]:1/echo", "example.com", "https://[::1]:1"), 200);
    reply = get_url(port, "http://localhost/echo", "example.com", "http://example.com");
    assert_error(expect_status(reply, 403), "may not call");
}

static const struct {
    const char *request;
    int status;
    const char *words;
} refused[] = {
    {"GET /echo%00x", 400, "%00"},
    {"GET /echo?a=1%002", 400, "%00"},
    {"GET /echo?a=100%", 400, "%25"},
    {"GET /echo?%zz=1", 400, "%25"},
    {"PUT /echo/%FF/and/b", 400, "UTF-8"},
    {"GET /echo?a=\xE9", 400, "UTF-8"},
    {"GET /echo?a=1&%61=2", 400, "\"a\" twice"},
    {"GET ftp://localhost/echo", 400, "starts with /"},
    {"GET *", 400, "starts with /"},
    {"GET http:///echo", 400, "must name a host"},
    {"GET http://localhost@example.com/echo", 400, "no user"},
    {"GET http://example.com/echo", 403, "\"example.com\" is not allowed"},
    {"GET http://localhost", 404, "no such path"},
    {"GET http://localhost?a=/echo", 404, "no such path"},
    {"GET /", 404, "no such path"},
    {"GET /ech", 404, "no such path"},
    {"GET /echoes", 404, "no such path"},
    {"GET /echo/", 404, "no such path"},
    {"GET /text/../echo", 404, "no such path"},
    {"PUT /echo//and/b", 404, "no such path"},
    {"PUT /echo/a%2Fand%2Fb", 404, "no such path"},
    {"PUT /echo/a/and/b/c/d/e/f/g/h/i/j", 404, "no such path"},
    {"PUT /echo", 405, "GET, HEAD, POST"},
    {"BREW /echo", 405, "BREW"},
};

TEST_EACH(a_bad_target_gets_the_error_form_and_keeps_the_connection, G_N_ELEMENTS(refused))
{
    int socket = wire_connect(fixture_start((HttpConfig){0})->port);
    wire_send(socket, test_format("%s HTTP/1.1\r\n" HOST "\r\n", refused[_i].request));
    assert_error(expect_status(wire_receive(socket), refused[_i].status), refused[_i].words);
    wire_send(socket, "GET /echo HTTP/1.1\r\n" HOST "\r\n");
    expect_status(wire_receive(socket), 200);
}

TEST(allow_lists_the_methods_of_a_path)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    ck_assert_str_eq(reply_header(exchange(fixture, "POST /text", ""), "Allow"),
                     "GET, HEAD, DELETE, OPTIONS");
    const Reply *options = exchange(fixture, "OPTIONS /echo/a/and/b", "");
    expect_status(options, 204);
    ck_assert_str_eq(reply_header(options, "Allow"), "PUT, OPTIONS");
    expect_status(exchange(fixture, "OPTIONS *", ""), 204);
}
