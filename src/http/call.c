#include "call.h"

#include "fitd/base/cancellation.h"
#include "linger.h"
#include "target.h"

enum {
    MAX_INFLATED_INLINE = 32 << 10, /* about 100 microseconds of work */
    MAX_BUSY_INLINE_BODY = 1 << 10,
    BUSY_MICROSECONDS = 5000,
    MAX_WAIT_SECONDS = 24 * 60 * 60,
    MAX_CONTROL_BODY = 4 << 10,
    EXPECTED_INFLATION = 20, /* the assumed compression ratio */
};

#define SECONDS_PER_BODY_BYTE 2e-8
#define MIN_WORK_SECONDS 1e-6
#define MAX_SMALL_SECONDS 0.01
#define MAX_MEDIUM_SECONDS 1.0

Call *call_new(const ServerState *server, struct MHD_Connection *connection, const char *url,
               uint64_t id)
{
    size_t url_size = strlen(url) + 1;
    Call *call = g_malloc(sizeof *call + url_size);
    *call = (Call){
        .http = {.app = server->config.app,
                 .request_id = call->id,
                 .scope = HTTP_PUBLIC,
                 .status = MHD_HTTP_OK},
        .server = server,
        .connection = connection,
        .link = {.data = call},
        .watch.link = {.data = call},
        .began = g_get_monotonic_time(),
        .body = body_new(server->config.max_body, server->config.spool_dir, server->mappings),
        .spool = body_new(SIZE_MAX, server->config.spool_dir, server->mappings),
    };
    for (size_t i = CALL_ID_DIGITS; i-- > 0; id >>= 4)
        call->id[i] = "0123456789abcdef"[id & 15];
    memcpy(call->path, url, url_size);
    return call;
}

static void release_inputs(Call *call)
{
    arena_clear(&call->http.arena);
    body_clear(&call->body);
}

void call_free(Call *call)
{
    release_inputs(call);
    writer_clear(&call->http.reply);
    unread_release(call);
    cJSON_Delete(call->query);
    if (call->headers)
        g_ptr_array_unref(call->headers);
    g_free(call->failure);
    g_free(call);
}

static void record_failure(Call *call, const Error *err)
{
    call->failure = g_memdup2(err, sizeof *err);
    budget_reclassify_error(&call->account, call->failure);
    call->next = call->next_part = NULL;
    call->waiting = false;
    release_inputs(call);
    writer_clear(&call->http.reply);
}

const char *http_header(const HttpCall *call, const char *name)
{
    return MHD_lookup_connection_value(((const Call *)call)->connection, MHD_HEADER_KIND, name);
}

void http_add_header(HttpCall *call, const char *name, const char *value)
{
    Call *self = (Call *)call;
    if (!self->headers)
        self->headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(self->headers, g_strdup(name));
    g_ptr_array_add(self->headers, g_strdup(value));
}

void http_drop_body(HttpCall *call)
{
    body_clear(&((Call *)call)->body);
    call->body = text_of("");
    call->body_is_mapped = false;
}

TierKind call_tier(const Call *call)
{
    if (call->expected_seconds == 0)
        return TIER_CONTROL;
    if (call->expected_seconds <= MAX_SMALL_SECONDS)
        return call_is_change(call) ? TIER_SMALL_CHANGES : TIER_SMALL_READS;
    return call->expected_seconds <= MAX_MEDIUM_SECONDS ? TIER_MEDIUM : TIER_LARGE;
}

/* An estimate only ever rises, and any estimate takes the call out of the control tier. */
static void expect_work(Call *call, double seconds)
{
    call->expected_seconds = MAX(call->expected_seconds, MAX(seconds, MIN_WORK_SECONDS));
}

bool http_defer(HttpCall *call, double seconds, HttpHandler next)
{
    Call *self = (Call *)call;
    TierKind before = call_tier(self);
    expect_work(self, seconds);
    self->next = next;
    return call_tier(self) != before;
}

void http_stream(HttpCall *call, HttpHandler next)
{
    expect_work((Call *)call, 0);
    ((Call *)call)->next_part = next;
}

bool http_wait(HttpCall *call, double seconds, HttpHandler next)
{
    Call *self = (Call *)call;
    int64_t now = g_get_monotonic_time();
    if (self->deadline == 0 && seconds > 0)
        self->deadline = now + (int64_t)(MIN(seconds, MAX_WAIT_SECONDS) * G_TIME_SPAN_SECOND);
    if (now >= self->deadline || self->server->stopping)
        return false;
    self->next = next;
    self->waiting = true;
    self->expected_seconds = 0;
    return true;
}

HttpTraffic *http_traffic(const HttpCall *call, size_t *count)
{
    return traffic_sum(((const Call *)call)->server->traffic, count);
}

size_t http_connections(const HttpCall *call)
{
    return ((const Call *)call)->server->quota.in_use;
}

bool http_is_stopping(const HttpCall *call)
{
    return ((const Call *)call)->server->stopping;
}

/* The challenges are those of RFC 6750, section 3. */
static bool require_scope(Call *call, HttpScope needed, Error *err)
{
    HttpScope granted = call->http.scope;
    if (granted <= needed)
        return true;
    if (granted != HTTP_PUBLIC) {
        http_add_header(&call->http, "WWW-Authenticate", "Bearer error=\"insufficient_scope\"");
        return fail(err, ERR_FORBIDDEN, NULL,
                    "this call needs a token with the %s scope, and yours has only %s",
                    scope_name(needed), scope_name(granted));
    }
    if (call->head.authorization) {
        http_add_header(&call->http, "WWW-Authenticate", "Bearer error=\"invalid_token\"");
        return fail(err, ERR_UNAUTHORIZED, NULL,
                    "the token is not one of this server's; send Authorization: Bearer TOKEN, "
                    "without the scope that comes before it in the token file");
    }
    http_add_header(&call->http, "WWW-Authenticate", "Bearer realm=\"fitd\"");
    return fail(err, ERR_UNAUTHORIZED, NULL,
                "this call needs a token; send the header Authorization: Bearer TOKEN");
}

/* Grants whatever a listed origin asks, so that its page sees our own error for a bad call. */
static bool answer_preflight(Call *call)
{
    const char *method = http_header(&call->http, "Access-Control-Request-Method");
    const char *headers = http_header(&call->http, "Access-Control-Request-Headers");
    if (!method || !access_allows_origin(&call->server->access, call->head.origin))
        return false;
    http_add_header(&call->http, "Access-Control-Allow-Methods", method);
    if (headers)
        http_add_header(&call->http, "Access-Control-Allow-Headers", headers);
    http_add_header(&call->http, "Access-Control-Max-Age", "7200");
    return true;
}

static bool answer_without_route(Call *call, const char *method, const Path *path, Error *err)
{
    bool options = g_str_equal(method, MHD_HTTP_METHOD_OPTIONS);
    call->http.status = MHD_HTTP_NO_CONTENT;
    if (options && answer_preflight(call))
        return true;
    if (!options)
        TRY(require_scope(call, HTTP_PREDICT, err));
    g_autofree char *methods = route_methods(call->server->config.routes, path);
    if (!methods) {
        g_autofree char *hint = route_hint(call->server->config.routes, path);
        return fail(err, ERR_NOT_FOUND, NULL, "there is no such path; %s", hint);
    }
    http_add_header(&call->http, MHD_HTTP_HEADER_ALLOW, methods);
    return options || fail(err, ERR_METHOD, NULL, "this path does not take %.*s; use one of %s",
                           TEXT_EXCERPT(text_of(method)), methods);
}

static bool estimate_work(HttpCall *call, Error *err G_GNUC_UNUSED)
{
    http_defer(call, call->route->estimate(call), call->route->handler);
    return true;
}

static bool admit(Call *call, const char *method, Error *err)
{
    if (!call->client->within_limit)
        return fail(
            err, ERR_UNAVAILABLE, NULL,
            "the server has all the %zu connections that it allows; try again, or raise the "
            "max-connections or memory-limit setting",
            (size_t)call->server->quota.in_use);
    char *target = call->path;
    TRY(target_take_authority(&target, &call->head.host, err));
    TRY(access_check(&call->server->access, &call->head, err));
    if (g_str_equal(target, "*") && g_str_equal(method, MHD_HTTP_METHOD_OPTIONS)) {
        call->http.status = MHD_HTTP_NO_CONTENT;
        return true;
    }
    Path path;
    TRY(path_split(target, &path, err));
    const HttpRoute *route =
        route_find(call->server->config.routes, method, &path, call->http.captures);
    Grant grant = access_grant(&call->server->access, &call->head);
    call->http.caller = grant.name;
    call->http.scope = grant.scope;
    call->http.patterns = grant.patterns;
    if (!route)
        return answer_without_route(call, method, &path, err);
    call->http.route = route;
    TRY(require_scope(call, route->scope, err));
    TRY(query_read(call->connection, &call->query, err));
    if (route->read_parameter && cJSON_HasObjectItem(call->query, route->read_parameter))
        TRY(require_scope(call, HTTP_READ, err));
    call->http.query = call->query;
    if (call->server->config.admit)
        TRY(call->server->config.admit(&call->http, err));
    TRY(body_check_length(&call->body, call->head.length, err));
    call->body.declared = call->head.length;
    call->http.prefers_csv = call->head.prefers_csv;
    call->next = route->estimate ? estimate_work : route->handler;
    return true;
}

bool call_begin(Call *call, const char *method, const char *version)
{
    Error err;
    bool understood = head_read(call->connection, version, &call->head, &err);
    if (call->head.request_id)
        call->http.request_id = call->head.request_id;
    if (!understood || !admit(call, method, &err))
        record_failure(call, &err);
    bool has_body = call->head.chunked || call->head.length > 0;
    return understood && call->client->within_limit && (call->next || !has_body);
}

bool call_receive(Call *call, const char *bytes, size_t count)
{
    /* The library sends no reply in mid-upload, so a failure has to wait for the body's end. */
    if (call->failure)
        return g_get_monotonic_time() < call->deadline;
    Error err;
    MemoryAccount *outer = budget_charge_to(&call->account);
    bool kept = body_append(&call->body, bytes, count, &err);
    budget_charge_to(outer);
    if (!kept) {
        record_failure(call, &err);
        call->deadline = g_get_monotonic_time() + LINGER_SECONDS * G_TIME_SPAN_SECOND;
    }
    return true;
}

static bool inflate_body(Call *call, size_t limit, Error *err)
{
    if (call->head.compressed && call->body.length > 0)
        TRY(body_inflate(&call->body, MIN(limit, call->body.limit), err));
    call->head.compressed = false;
    return true;
}

static void expect_body_work(Call *call)
{
    double bytes = (double)call->body.length * (call->head.compressed ? EXPECTED_INFLATION : 1);
    if (bytes > MAX_CONTROL_BODY || call->head.compressed || call->next == estimate_work)
        expect_work(call, bytes * SECONDS_PER_BODY_BYTE);
}

static void explain_cancellation(const Call *call, Error *err)
{
    if (call->server->stopping)
        error_set(err, ERR_UNAVAILABLE, NULL, 0, NULL,
                  "the server is stopping, and gave up this call with nothing changed; send it "
                  "again");
    else
        error_reword(err, "the caller hung up");
}

static bool run_handler(Call *call, HttpHandler handler, Error *err)
{
    Writer *reply = &call->http.reply;
    TRY(cancellation_check(err));
    if (call->head.compressed) { /* the decompressed size may need another tier */
        TRY(inflate_body(call, SIZE_MAX, err));
        expect_body_work(call);
        call->next = handler;
        return true;
    }
    call->http.body_is_mapped = call->body.spooled;
    TRY(body_text(&call->body, &call->http.body, err));
    TRY(handler(&call->http, err));
    return !reply->failed || writer_finish(reply, err);
}

static void run_next(Call *call)
{
    HttpHandler handler = call->next;
    call->next = NULL;
    call->wakes_seen = call->server->wakes;
    Error err;
    MemoryAccount *outer = budget_charge_to(&call->account);
    if (!run_handler(call, handler, &err)) {
        if (err.kind == ERR_CANCELLED && call->cancelled)
            explain_cancellation(call, &err);
        record_failure(call, &err);
    } else if (call->waiting || call->next_part) {
        body_clear(&call->body);
    }
    if (!call->next && !call->failure && !unread_keep(call, &err))
        record_failure(call, &err);
    budget_charge_to(outer);
}

void call_run_inline(Call *call, int64_t polled_at)
{
    if (!call->next)
        return;
    expect_body_work(call);
    if (!call->http.route->runs_inline || body_is_large(&call->body))
        return;
    if (call->body.length > MAX_BUSY_INLINE_BODY &&
        g_get_monotonic_time() - polled_at > BUSY_MICROSECONDS) {
        expect_work(call, (double)call->body.length * SECONDS_PER_BODY_BYTE);
        return;
    }
    if (call->head.compressed) {
        Error retried_on_a_worker;
        if (call->body.length > MAX_INFLATED_INLINE ||
            !inflate_body(call, MAX_INFLATED_INLINE, &retried_on_a_worker))
            return;
    }
    run_next(call);
}

void call_run_on_worker(Call *call)
{
    cancellation_watch(&call->cancelled);
    call->account.waits_before_refusal = call_tier(call) != TIER_CONTROL;
    run_next(call);
    call->account.waits_before_refusal = false;
    cancellation_watch(NULL);
    if (!call->next && !call->next_part)
        release_inputs(call); /* freeing a large body would hold up the connection's thread */
    budget_retry_waiters(&call->account);
}
