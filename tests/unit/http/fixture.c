#include "fixture.h"

#include "fitd/base/cancellation.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <zlib.h>

static bool echo(HttpCall *call, Error *err)
{
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    Writer *out = &call->reply;
    write_object(out, NULL);
    write_string(out, "thread", g_str_equal(thread, "http") ? "connection" : "worker");
    write_string(out, "a", call->captures[0]);
    write_string(out, "b", call->captures[1]);
    write_string(out, "accept", http_header(call, "accept"));
    write_document(out, "query", call->query);
    write_count(out, "length", call->body.length);
    write_count(out, "crc", crc32_z(0, (const Bytef *)call->body.bytes, call->body.length));
    write_end(out);
    return writer_finish(out, err);
}

static bool defer(HttpCall *call, Error *err G_GNUC_UNUSED)
{
    http_defer(call, 0, echo);
    return true;
}

static bool wait_for_release(HttpCall *call, Error *err)
{
    Fixture *fixture = call->app;
    bool released = fixture->released;
    fixture->handler_runs++;
    if (!released && http_wait(call, strtod(call->captures[0], NULL), wait_for_release))
        return true;
    write_object(&call->reply, NULL);
    write_bool(&call->reply, "released", released);
    write_end(&call->reply);
    return writer_finish(&call->reply, err);
}

static bool fail_halfway(HttpCall *call, Error *err)
{
    call->media_type = "text/csv";
    write_array(&call->reply, NULL);
    write_count(&call->reply, NULL, 1);
    return fail(err, ERR_INVALID, "k", "k is too large");
}

static bool send_text(HttpCall *call, Error *err)
{
    call->status = 201;
    call->media_type = "text/plain";
    http_add_header(call, "Location", "/echo");
    http_add_header(call, "Link", "x\r\nInjected: yes");
    return buffer_printf(&call->reply.buffer, err, "hello");
}

static bool send_nothing(HttpCall *call, Error *err G_GNUC_UNUSED)
{
    call->status = 204;
    return true;
}

static bool send_traffic(HttpCall *call, Error *err)
{
    size_t count;
    g_autofree HttpTraffic *traffic = http_traffic(call, &count);
    Writer *out = &call->reply;
    write_object(out, NULL);
    write_count(out, "connections", http_connections(call));
    write_array(out, "routes");
    for (size_t i = 0; i < count; i++) {
        write_object(out, NULL);
        write_count(out, "calls", traffic[i].calls);
        write_count(out, "ok", traffic[i].by_status[200]);
        write_count(out, "not_found", traffic[i].by_status[404]);
        write_count(out, "within_a_minute", traffic[i].within[HTTP_LATENCY_BOUNDS - 1]);
        write_end(out);
    }
    write_end(out);
    write_end(out);
    return writer_finish(out, err);
}

static bool block(HttpCall *call, Error *err)
{
    Fixture *fixture = call->app;
    fixture->handler_runs++;
    while (!fixture->released)
        g_usleep(100);
    return send_nothing(call, err);
}

static bool allocate_twice(HttpCall *call, Error *err)
{
    size_t bytes = g_ascii_strtoull(call->captures[0], NULL, 10);
    TRY(arena_alloc(&call->arena, bytes, 1, err) && block(call, err));
    bool fits = arena_alloc(&call->arena, bytes, 1, err) != NULL;
    g_usleep(50000); /* a real handler takes a while to fail */
    return fits;
}

static double estimate_nothing(HttpCall *call G_GNUC_UNUSED)
{
    return 0;
}

static bool work(HttpCall *call, Error *err)
{
    Fixture *fixture = call->app;
    fixture->handler_runs++;
    for (; !fixture->released; g_usleep(100))
        TRY(cancellation_check(err));
    write_object(&call->reply, NULL);
    write_count(&call->reply, "turn", ++fixture->finished);
    write_end(&call->reply);
    return true;
}

static bool begin_work(HttpCall *call, Error *err G_GNUC_UNUSED)
{
    http_defer(call, strtod(call->captures[0], NULL), work);
    return true;
}

static bool send_part(HttpCall *call, Error *err)
{
    enum { PARTS = 3 };
    const char *ending = call->captures[0];
    size_t part = GPOINTER_TO_SIZE(call->state) + 1;
    call->state = GSIZE_TO_POINTER(part);
    call->media_type = "text/plain";
    g_usleep(G_TIME_SPAN_MILLISECOND);
    if (part < PARTS || g_str_equal(ending, "never"))
        http_stream(call, send_part);
    else if (g_str_equal(ending, "failed"))
        return fail(err, ERR_INVALID, NULL, "the last part failed");
    else
        call->reply.failed = g_str_equal(ending, "lost");
    return buffer_printf(&call->reply.buffer, err, "part %zu;", part);
}

static const HttpRoute routes[] = {
    {"GET", "/echo", echo, .runs_inline = true, .scope = HTTP_PREDICT},
    {"POST", "/echo", echo, .runs_inline = true, .scope = HTTP_PREDICT},
    {"PUT", "/echo/{a}/and/{b}", echo, .runs_inline = false},
    {"GET", "/defer", defer, .runs_inline = true},
    {"GET", "/wait/{seconds}", wait_for_release, .runs_inline = true},
    {"GET", "/fail", fail_halfway, .runs_inline = false},
    {"GET", "/text", send_text, .runs_inline = true, .scope = HTTP_READ},
    {"DELETE", "/text", send_nothing, .runs_inline = true},
    {"GET", "/traffic", send_traffic, .runs_inline = false},
    {"GET", "/block", block, .runs_inline = true},
    {"GET", "/work/{seconds}", begin_work, .runs_inline = true, .scope = HTTP_PREDICT},
    {"PUT", "/work/{seconds}", begin_work, .runs_inline = true},
    {"GET", "/allocate/{bytes}", allocate_twice, .estimate = estimate_nothing, .scope = HTTP_READ},
    {"GET", "/stream/{ending}", send_part, .runs_inline = false},
    {0},
};

static void fixture_free(void *object)
{
    Fixture *fixture = object;
    http_server_free(fixture->server);
    g_free(fixture);
}

static HttpConfig with_defaults(HttpConfig config)
{
    config.listen = config.listen ? config.listen : "127.0.0.1:0";
    config.threads = MAX(config.threads, 1);
    config.workers = MAX(config.workers, 1);
    config.max_body = config.max_body ? config.max_body : 16 << 20;
    config.spool_dir = config.spool_dir ? config.spool_dir : temporary_folder();
    config.routes = routes;
    return config;
}

const char *fixture_refusal(HttpConfig config)
{
    config = with_defaults(config);
    HttpServer *server;
    Error err;
    ck_assert_msg(!http_server_start(&config, &server, &err), "the server started");
    return test_format("%s", err.message);
}

Fixture *fixture_start(HttpConfig config)
{
    Fixture *fixture = g_new0(Fixture, 1);
    config = with_defaults(config);
    config.app = fixture;
    Error err;
    assert_ok(http_server_start(&config, &fixture->server, &err));
    fixture->spool_dir = config.spool_dir;
    fixture->port = strtoul(strchr(http_server_address(fixture->server), ':') + 1, NULL, 10);
    return test_keep(fixture, fixture_free);
}

const Reply *exchange(const Fixture *fixture, const char *request, const char *headers)
{
    return wire_exchange(fixture->port,
                         test_format("%s HTTP/1.1\r\n" HOST "%s\r\n", request, headers));
}

const Reply *post(const Fixture *fixture, const char *headers, Text body)
{
    int socket = wire_connect(fixture->port);
    wire_send(socket, test_format("POST /echo HTTP/1.1\r\n" HOST "Content-Length: %zu\r\n%s\r\n",
                                  body.length, headers));
    wire_send_bytes(socket, body.bytes, body.length);
    return wire_receive(socket);
}
