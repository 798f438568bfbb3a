#include "fixture.h"

#include "support/samples.h"

#include <microhttpd.h>

static bool has_old_parser(void)
{
    return g_str_has_prefix(MHD_get_version(), "0.");
}

static const struct {
    const char *headers;
    const char *words;
    const char *library_words; /* where libmicrohttpd 1 refuses the request before we see it */
} ambiguous[] = {
    {HOST "Content-Length: 0\r\ncontent-length: 40\r\n", "two Content-Length", NULL},
    {HOST "Content-Length: 40\r\nTransfer-Encoding: chunked\r\n", "both", "both"},
    {HOST "Transfer-Encoding: chunked\r\nTransfer-Encoding: gzip\r\n", "two Transfer-Encoding",
     NULL},
    {HOST "Transfer-Encoding: gzip, chunked\r\n", "chunked", "Transfer-Encoding"},
    {HOST "Content-Length : 40\r\n", "white space", "whitespace"},
    {HOST "Content-Length\t: 40\r\n", "white space", "whitespace"},
    {HOST "Content-: 40\r\n Length\r\n", "folded", "folding"},
    {HOST "Content-Length:\r\n\t40\r\n", "folded", "folding"},
    {HOST "Accept: */*\r\n Content-Length: 40\r\n", "folded", "folding"},
    {HOST "Host: example.com\r\n", "two Host", NULL},
    {"Accept: */*\r\n", "no Host", "Host"},
};

TEST_EACH(ambiguous_framing_is_refused_and_smuggles_no_request, G_N_ELEMENTS(ambiguous))
{
    int socket = wire_connect(fixture_start((HttpConfig){0})->port);
    wire_send(socket, test_format("POST /echo HTTP/1.1\r\n%s\r\nGET /text HTTP/1.1\r\n" HOST "\r\n",
                                  ambiguous[_i].headers));
    const Reply *reply = wire_receive(socket);
    const cJSON *error = expect_status(reply, 400);
    if (has_old_parser() || !ambiguous[_i].library_words)
        assert_error(error, ambiguous[_i].words);
    else
        assert_contains(reply->text, ambiguous[_i].library_words);
    expect_status(wire_receive(socket), 0);
}

TEST(white_space_after_a_value_is_no_part_of_it)
{
    const Reply *reply = wire_exchange(fixture_start((HttpConfig){0})->port,
                                       "GET /echo HTTP/1.1\r\nHost: localhost:1 \t\r\n"
                                       "Origin: http://localhost:1\t\r\nEmpty:  \r\n"
                                       "Content-Encoding: identity \r\nAccept: a, b  \r\n\r\n");
    ck_assert_str_eq(string_at(expect_status(reply, 200), "accept"), "a, b");
}

/* The old parser settles the framing before we can trim anything, so there it must be refused. */
TEST_EACH(white_space_after_the_framing_never_changes_it, 2)
{
    static const char *const endings[] = {
        "Content-Length: 2 \r\n\r\nab", "Transfer-Encoding: chunked \r\n\r\n2\r\nab\r\n0\r\n\r\n"};
    const Reply *reply =
        wire_exchange(fixture_start((HttpConfig){0})->port,
                      test_format("POST /echo HTTP/1.1\r\n" HOST "%s", endings[_i]));
    if (has_old_parser())
        expect_status(reply, 400);
    else
        ck_assert_double_eq(number_at(expect_status(reply, 200), "length"), 2);
}

TEST(a_length_that_is_no_number_is_refused)
{
    expect_status(exchange(fixture_start((HttpConfig){0}), "POST /echo", "Content-Length: -1\r\n"),
                  400);
}

TEST(http_1_0_needs_no_host_and_has_no_chunks)
{
    unsigned port = fixture_start((HttpConfig){0})->port;
    expect_status(wire_exchange(port, "GET /echo HTTP/1.0\r\n\r\n"), 200);
    expect_status(wire_exchange(port, "POST /echo HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n"),
                  400);
}

TEST(headers_that_come_a_byte_at_a_time_are_not_taken_for_folded)
{
    int socket = wire_connect(fixture_start((HttpConfig){0})->port);
    const char *request =
        "GET /echo HTTP/1.1\r\n" HOST "Empty:\r\nCookie: a=b\r\nAccept: x\r\n\r\n";
    for (const char *byte = request; *byte; byte++) {
        wire_send_bytes(socket, byte, 1);
        g_usleep(200);
    }
    ck_assert_str_eq(string_at(expect_status(wire_receive(socket), 200), "accept"), "x");
}

/* The library reads a long header in many steps, with no event between them. */
TEST(a_long_header_is_read_without_pauses)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    const char *header = repeated_text("X: ", "a", 28000);
    int64_t fastest = INT64_MAX;
    for (int i = 0; i < 10; i++) {
        int64_t start = g_get_monotonic_time();
        expect_status(exchange(fixture, "GET /echo", test_format("%s\r\n", header)), 200);
        int64_t elapsed = g_get_monotonic_time() - start;
        fastest = MIN(fastest, elapsed);
    }
    ck_assert_int_lt(fastest, 30 * G_TIME_SPAN_MILLISECOND);
}
