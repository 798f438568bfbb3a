#include "fixture.h"

#include "fitd/base/budget.h"
#include "support/samples.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP "Content-Encoding: gzip\r\n"

enum { KIB = 1 << 10, MIB = 1 << 20 };

static Text sample(size_t length)
{
    char *bytes = test_keep(g_malloc(length + 1), g_free);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)(i % 251);
    return (Text){bytes, length};
}

static Text joined(Text first, Text second)
{
    char *bytes = test_keep(g_malloc(first.length + second.length), g_free);
    memcpy(bytes, first.bytes, first.length);
    memcpy(bytes + first.length, second.bytes, second.length);
    return (Text){bytes, first.length + second.length};
}

static void assert_arrived(const Reply *reply, Text body, const char *thread)
{
    const cJSON *echo = expect_status(reply, 200);
    assert_near(number_at(echo, "length"), body.length, 0);
    assert_near(number_at(echo, "crc"), crc32_z(0, (const Bytef *)body.bytes, body.length), 0);
    ck_assert_str_eq(string_at(echo, "thread"), thread);
}

static const Reply *post_in_chunks(const Fixture *fixture, Text body)
{
    int socket = wire_connect(fixture->port);
    wire_send(socket, "POST /echo HTTP/1.1\r\n" HOST "Transfer-Encoding: chunked\r\n\r\n");
    for (size_t sent = 0, count; sent < body.length; sent += count) {
        count = MIN(body.length - sent, 50000);
        wire_send(socket, test_format("%zx\r\n", count));
        wire_send_bytes(socket, body.bytes + sent, count);
        wire_send(socket, "\r\n");
    }
    wire_send(socket, "0\r\n\r\n");
    return wire_receive(socket);
}

static const struct {
    size_t length;
    const char *plain_thread, *gzip_thread;
} sizes[] = {
    {0, "connection", "connection"},    {100, "connection", "connection"},
    {64 * KIB, "connection", "worker"}, {4 * MIB, "connection", "worker"},
    {4 * MIB + 1, "worker", "worker"},
};

TEST_EACH(a_body_arrives_whole_however_it_is_sent, G_N_ELEMENTS(sizes))
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    Text body = sample(sizes[_i].length);
    assert_arrived(post(fixture, "", body), body, sizes[_i].plain_thread);
    assert_arrived(post_in_chunks(fixture, body), body, sizes[_i].plain_thread);
    assert_arrived(post(fixture, GZIP, gzipped(body)), body, sizes[_i].gzip_thread);

    http_server_stop(fixture->server);
    ck_assert_uint_eq(budget_used(), 0);
    ck_assert_msg(rmdir(fixture->spool_dir) == 0, "a spooled body was left behind");
}

TEST(a_body_past_the_memory_budget_goes_to_the_disk)
{
    budget_set_limit(MIB);
    Text body = sample(2 * MIB);
    assert_arrived(post(fixture_start((HttpConfig){0}), "", body), body, "worker");
}

/* Only with the second limit is the large body a small enough part of the memory. */
TEST_EACH(a_full_disk_fails_only_a_body_that_cannot_stay_in_memory, 2)
{
    budget_set_limit(_i ? 128 * MIB : 64 * MIB);
    Fixture *fixture = fixture_start((HttpConfig){0});
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB});
    Text large = sample(5 * MIB);
    if (_i)
        assert_arrived(post(fixture, "", large), large, "worker");
    else
        assert_error(expect_status(post(fixture, "", large), 507), "no room");
    expect_status(post(fixture, "", sample(KIB)), 200);
}

TEST(joined_gzip_files_are_one_body)
{
    Text first = text_of("a,b\n"), second = sample(300);
    const Reply *reply =
        post(fixture_start((HttpConfig){0}), GZIP, joined(gzipped(first), gzipped(second)));
    assert_arrived(reply, joined(first, second), "connection");
}

TEST(damaged_gzip_and_other_codings_are_refused)
{
    Fixture *fixture = fixture_start((HttpConfig){0});
    Text packed = gzipped(sample(300));
    Text cut = {packed.bytes, packed.length - 1};
    const struct {
        Text body;
        const char *cause;
    } damaged[] = {
        {text_of("a,b\n1,2\n"), "not compressed"},
        {cut, "ends early"},
        {joined(packed, cut), "ends early"},
        {joined(packed, text_of("\n")), "other bytes follow"},
        {joined(packed, text_of("more")), "other bytes follow"},
        {{packed.bytes + 10, packed.length - 18}, "zlib header"}, /* raw deflate */
        {text_of("\x78\xBB\1\2\3\4"), "dictionary"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damaged); i++)
        assert_error(expect_status(post(fixture, GZIP, damaged[i].body), 400), damaged[i].cause);
    assert_error(expect_status(post(fixture, "Content-Encoding: br\r\n", packed), 415), "\"br\"");
}

TEST(the_limit_is_exact_and_counts_decompressed_bytes)
{
    Fixture *fixture = fixture_start((HttpConfig){.max_body = 100 * KIB});
    for (size_t excess = 0; excess < 2; excess++) {
        Text body = sample(100 * KIB + excess);
        int status = excess ? 413 : 200;
        expect_status(post(fixture, "", body), status);
        expect_status(post_in_chunks(fixture, body), status);
        expect_status(post(fixture, GZIP, gzipped(body)), status);
    }
}

TEST(a_declared_excess_is_refused_before_it_is_sent)
{
    Fixture *fixture = fixture_start((HttpConfig){.max_body = KIB});
    expect_status(exchange(fixture, "POST /echo", "Content-Length: 2000\r\n"), 413);
    expect_status(exchange(fixture, "POST /echo", "Content-Length: 9\r\nExpect: 100-continue\r\n"),
                  100);
    expect_status(
        exchange(fixture, "POST /echo", "Content-Length: 2000\r\nExpect: 100-continue\r\n"), 413);
}

TEST(a_client_that_sends_everything_before_reading_sees_the_refusal)
{
    Fixture *fixture = fixture_start((HttpConfig){.max_body = KIB});
    Text body = sample(32 * MIB);
    assert_error(expect_status(post(fixture, "", body), 413), "max-body");
    assert_error(expect_status(post_in_chunks(fixture, body), 413), "max-body");
}
