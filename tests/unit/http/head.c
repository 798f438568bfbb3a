#include "fixture.h"

static const struct {
    const char *headers;
    const char *words;
} ambiguous[] = {
    {HOST "Content-Length: 0\r\ncontent-length: 40\r\n", "two Content-Length"},
    {HOST "Content-Length: 40\r\nTransfer-Encoding: chunked\r\n", "both"},
    {HOST "Transfer-Encoding: chunked\r\nTransfer-Encoding: gzip\r\n", "two Transfer-Encoding"},
    {HOST "Transfer-Encoding: gzip, chunked\r\n", "chunked"},
    {HOST "Content-Length : 40\r\n", "white space"},
    {HOST "Content-Length\t: 40\r\n", "white space"},
    {HOST "Content-: 40\r\n Length\r\n", "folded"},
    {HOST "Host: example.com\r\n", "two Host"},
    {"Accept: */*\r\n", "no Host"},
};

TEST_EACH(ambiguous_framing_is_refused_and_smuggles_no_request, G_N_ELEMENTS(ambiguous))
{
    int socket = wire_connect(fixture_start((HttpConfig){0})->port);
    wire_send(socket, test_format("POST /echo HTTP/1.1\r\n%s\r\nGET /text HTTP/1.1\r\n" HOST "\r\n",
                                  ambiguous[_i].headers));
    assert_error(expect_status(wire_receive(socket), 400), ambiguous[_i].words);
    expect_status(wire_receive(socket), 0);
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
