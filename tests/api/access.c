#include "fitd/api/api.h"
#include "support/wire.h"

#include <signal.h>

#define SECRET "-0123456789abcdef"

/* From the narrowest up, so that a token opens the ranks up to its own. */
typedef enum { NOBODY, PREDICT, READ, TRAIN, ADMIN, RANKS } Rank;

static const char *const headers[RANKS] = {
    [PREDICT] = "Authorization: Bearer p" SECRET,
    [READ] = "Authorization: Bearer r" SECRET,
    [TRAIN] = "Authorization: Bearer t" SECRET,
    [ADMIN] = "Authorization: Bearer a" SECRET,
};

static const char *token_file(void)
{
    const char *path = test_format("%s/tokens", temporary_folder());
    const char *lines =
        "predict p" SECRET "\nread r" SECRET "\ntrain t" SECRET "\nadmin a" SECRET "\n";
    ck_assert(g_file_set_contents(path, lines, -1, NULL));
    return path;
}

static Daemon *start(const char *tokens, const char *flags)
{
    return daemon_start(test_format("--token-file %s %s", tokens, flags));
}

static const Reply *send_as(Daemon *daemon, Rank rank, const char *method, const char *path)
{
    return api_send(daemon, method, path, .headers = {headers[rank]});
}

/* The manual's rule, stated apart from the route table's own scopes. */
static Rank rank_needed(const char *method, const char *path)
{
    static const char *const serving[] = {"/predict",  "/transform", "/inverse_transform",
                                          "/explain",  "/evaluate",  "/rules",
                                          "/itemsets", "/recommend", "/infer",
                                          "/ready",    NULL};
    static const char *const open[] = {"/", "/healthz", "/readyz", "/openapi.json", NULL};
    if (g_strv_contains(open, path) || g_str_has_prefix(path, "/console/") ||
        g_str_has_prefix(path, "/v2/health/"))
        return NOBODY;
    bool describes_model = g_str_equal(method, "GET") &&
                           g_regex_match_simple("^/v./models/\\w+(/versions/\\w+)?$", path, 0, 0);
    bool judges_drift = g_str_equal(method, "POST") && g_str_has_suffix(path, "/drift");
    if (describes_model || judges_drift || g_strv_contains(serving, strrchr(path, '/')))
        return PREDICT;
    return g_str_equal(method, "GET") || g_str_equal(path, "/v2/repository/index") ? READ : TRAIN;
}

static const char *path_to(const HttpRoute *route)
{
    static const char *const names[] = {"{ref}",     "{name}",   "{alias}", "{id}",
                                        "{version}", "{folder}", "{file}"};
    g_autoptr(GString) path = g_string_new(route->path);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_replace(path, names[i], "absent", 0);
    return test_format("%s", path->str);
}

static void try_every_rank(Daemon *daemon, const char *method, const char *path, Rank needed)
{
    for (Rank rank = NOBODY; rank < RANKS; rank++) {
        int status = send_as(daemon, rank, method, path)->status;
        bool admitted = status != 401 && status != 403 && status < 500;
        ck_assert_msg(rank >= needed ? admitted : status == (rank == NOBODY ? 401 : 403),
                      "%s %s gave %d to rank %d", method, path, status, rank);
    }
}

TEST(every_route_admits_the_scopes_that_it_should)
{
    Daemon *daemon = start(token_file(), "");
    for (const HttpRoute *route = api_routes; route->method; route++) {
        const char *path = path_to(route);
        Rank needed = rank_needed(route->method, path);
        try_every_rank(daemon, route->method, path, needed);
        if (g_str_equal(route->method, "GET"))
            try_every_rank(daemon, "HEAD", path, needed);
    }
    try_every_rank(daemon, "GET", "/no/such/path", PREDICT);
}

TEST(a_stored_data_set_needs_the_read_scope)
{
    static const char *const calls[] = {"predict", "transform", "inverse_transform", "explain",
                                        "evaluate"};
    Daemon *daemon = start(token_file(), "");
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        try_every_rank(daemon, "POST", test_format("/v1/models/m/%s?dataset=d", calls[i]), READ);
        try_every_rank(daemon, "POST", test_format("/v1/models/m/%s?%%64ataset=d", calls[i]), READ);
    }
}

TEST(sighup_revokes_a_token)
{
    const char *tokens = token_file();
    Daemon *daemon = start(tokens, "");
    expect_status(send_as(daemon, READ, "GET", "/v1/models"), 200);
    ck_assert(g_file_set_contents(tokens, "admin a" SECRET, -1, NULL));
    kill(daemon_pid(daemon), SIGHUP);
    while (send_as(daemon, READ, "GET", "/v1/models")->status != 401)
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    expect_status(send_as(daemon, ADMIN, "GET", "/v1/models"), 200);
}

TEST(the_access_log_has_ids_but_no_tokens_or_control_characters)
{
    Daemon *daemon = start(token_file(), "--access-log=on --log-level debug");
    const Reply *listed = send_as(daemon, READ, "GET", "/v1/models");
    expect_status(send_as(daemon, PREDICT, "GET", "/v1/models"), 403);
    expect_status(send_as(daemon, NOBODY, "GET", "/v1/models?token=a" SECRET), 401);
    wire_exchange(daemon_port(daemon), "GET /a\x1b[2J%0Ab HTTP/1.1\r\nHost: localhost\r\n"
                                       "Authorization: Bearer wrong" SECRET "\r\n\r\n");
    daemon_stop(daemon);

    const char *log = daemon_log(daemon);
    const char *start_of_line =
        test_format("request %s: 127.0.0.1 read 200 ", reply_header(listed, "X-Request-Id"));
    assert_contains(log, start_of_line);
    assert_contains(log, " ms GET /v1/models\n");
    assert_contains(log, " ms GET /a\\u001b[2J%0Ab\n");
    ck_assert_ptr_null(strstr(log, SECRET));
}
