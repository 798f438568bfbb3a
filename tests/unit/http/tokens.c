#include "http/tokens.h"
#include "fixture.h"

#include <netinet/in.h>
#include <pthread.h>
#include <unistd.h>

#define SECRET "s3cret-0123456789abcdef"
#define OTHER "other-0123456789abcdef"
#define BEARER(token) "Authorization: Bearer " token "\r\n"
#define APP "https://app.example.com"

static void save(const char *path, const char *text)
{
    ck_assert(g_file_set_contents(path, text, -1, NULL));
}

static Fixture *start(const char *tokens)
{
    static const char *const origins[] = {APP};
    return fixture_start(
        (HttpConfig){.token_file = temporary_file(tokens), .cors_origins = {origins, 1}});
}

TEST(only_the_whole_token_opens_a_route)
{
    const struct {
        const char *headers;
        int status;
    } offers[] = {
        {BEARER(SECRET), 200},
        {"authorization: bearer   " SECRET " \r\n", 200},
        {"", 401},
        {BEARER(""), 401},
        {BEARER("s3cret-0123456789abcde"), 401},
        {BEARER("S3cret-0123456789abcdef"), 401},
        {BEARER(SECRET "0"), 401},
        {BEARER(SECRET " more"), 401},
        {BEARER("admin " SECRET), 401},
        {test_format(BEARER(SECRET "%01000d"), 0), 401},
        {"Authorization: " SECRET "\r\n", 401},
        {"Authorization: Basic " SECRET "\r\n", 401},
        {BEARER(SECRET) BEARER(OTHER), 400},
    };
    Fixture *fixture = start("admin " SECRET);
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++) {
        const Reply *reply = exchange(fixture, "GET /echo", offers[i].headers);
        expect_status(reply, offers[i].status);
        ck_assert_ptr_null(strstr(reply->text, "3cret"));
        if (reply->status == 401)
            assert_contains(reply_header(reply, "WWW-Authenticate"), "Bearer");
    }
}

TEST(refusals_come_before_the_body)
{
    Fixture *fixture = start("read " SECRET);
    expect_status(exchange(fixture, "POST /echo", "Content-Length: 10\r\n"), 401);
    expect_status(exchange(fixture, "POST /none", "Content-Length: 10\r\n"), 401);
    const Reply *reply = exchange(fixture, "PUT /echo/a/and/b",
                                  BEARER(SECRET) "Expect: 100-continue\r\nContent-Length: 10\r\n");
    assert_error(expect_status(reply, 403), "admin");
}

TEST(a_file_may_be_saved_as_editors_save_it)
{
    Fixture *fixture = start("\xef\xbb\xbf# keys\r\n\r\n  Read\t" SECRET " # dashboards\r\n"
                             "predict " OTHER "\r\npredict " OTHER);
    expect_status(exchange(fixture, "GET /text", BEARER(SECRET)), 201);
    expect_status(exchange(fixture, "GET /text", BEARER(OTHER)), 403);
    expect_status(exchange(fixture, "GET /echo", BEARER(OTHER)), 200);
}

static const struct {
    const char *text, *words;
} bad_files[] = {
    {"", "no tokens"},
    {"# admin " SECRET "\n\n", "no tokens"},
    {SECRET "\n", "line 1"},
    {"read " OTHER "\n" SECRET " admin\n", "line 2"},
    {"admin\n", "no token"},
    {"admin # to do\n", "no token"},
    {"admin " SECRET " " OTHER, "more than"},
    {"admin \u201c" SECRET "\u201d", "not ASCII"},
    {"admin " SECRET "\nread " SECRET, "another scope"},
    {"read " SECRET " models=a\nread " SECRET, "or patterns"},
    {"read models=a", "no token"},
    {"read " SECRET " model=a", "models="},
    {"read " SECRET " models=a models=b", "twice"},
    {"read " SECRET " models=", "wildcards"},
    {"read " SECRET " models='a*'", "wildcards"},
    {"read " SECRET " datasets=a,", "wildcards"},
    {"read " SECRET " name=-", "a name"},
};

TEST_EACH(a_bad_file_stops_start_up_unquoted, G_N_ELEMENTS(bad_files))
{
    const char *reason =
        fixture_refusal((HttpConfig){.token_file = temporary_file(bad_files[_i].text)});
    assert_contains(reason, bad_files[_i].words);
    ck_assert_ptr_null(strstr(reason, SECRET));
}

TEST(a_file_saved_as_utf_16_is_refused_with_the_remedy)
{
    const char *path = temporary_file("");
    ck_assert(g_file_set_contents(path,
                                  "\xff\xfe"
                                  "r\0e\0a\0d\0",
                                  10, NULL));
    assert_contains(fixture_refusal((HttpConfig){.token_file = path}), "save it as UTF-8");
}

TEST(a_token_may_have_255_characters)
{
    Fixture *fixture = start(test_format("admin %0255d", 1));
    expect_status(exchange(fixture, "GET /echo", test_format(BEARER("%0255d"), 1)), 200);
    const char *path = temporary_file(test_format("admin %0256d", 1));
    assert_contains(fixture_refusal((HttpConfig){.token_file = path}), "255");
}

TEST(a_reload_takes_a_sound_file_and_ignores_any_other)
{
    const char *path = temporary_file("admin " SECRET);
    Fixture *fixture = fixture_start((HttpConfig){.token_file = path});
    Error err;
    save(path, "admin " OTHER);
    assert_ok(http_server_reload(fixture->server, &err));
    for (size_t i = 0; i < G_N_ELEMENTS(bad_files); i++) {
        save(path, bad_files[i].text);
        assert_fails(http_server_reload(fixture->server, &err), ERR_INVALID, bad_files[i].words);
    }
    unlink(path);
    assert_fails(http_server_reload(fixture->server, &err), ERR_INVALID, "cannot read");
    expect_status(exchange(fixture, "GET /echo", BEARER(OTHER)), 200);
    expect_status(exchange(fixture, "GET /echo", BEARER(SECRET)), 401);
    expect_status(exchange(fixture, "GET /echo", ""), 401);
}

static void *reload_until_released(void *context)
{
    Fixture *fixture = context;
    Error err;
    while (!fixture->released)
        assert_ok(http_server_reload(fixture->server, &err));
    return NULL;
}

TEST(calls_go_on_during_reloads)
{
    Fixture *fixture = start("admin " SECRET);
    pthread_t reloader;
    pthread_create(&reloader, NULL, reload_until_released, fixture);
    for (int i = 0; i < 100; i++)
        expect_status(exchange(fixture, "GET /echo", BEARER(SECRET)), 200);
    fixture->released = true;
    pthread_join(reloader, NULL);
}

static Grant grant_in(Tokens *tokens, const char *secret)
{
    return tokens_find(tokens, test_format("Bearer %s", secret));
}

TEST(a_grant_outlives_the_reload_that_revokes_it)
{
    const char *path = temporary_file("train " SECRET " name=growth models=g-* # the team");
    Tokens *tokens;
    Error err;
    assert_ok(tokens_open(path, &tokens, &err));
    Grant grant = grant_in(tokens, SECRET);
    save(path, "admin " OTHER);
    assert_ok(tokens_reload(tokens, &err));
    ck_assert_int_eq(grant_in(tokens, SECRET).scope, HTTP_PUBLIC);
    tokens_free(tokens);
    ck_assert_str_eq(grant.name, "growth");
    ck_assert_str_eq(grant.patterns.models, "g-*");
    ck_assert_str_eq(grant.patterns.datasets, "");
}

TEST(an_unnamed_token_is_named_by_its_hash_unless_it_is_short)
{
    const char *secret = test_format("%032d", 0);
    Tokens *tokens;
    Error err;
    assert_ok(tokens_open(temporary_file(test_format("read %s\nread %s", secret, secret + 1)),
                          &tokens, &err));
    ck_assert_str_eq(grant_in(tokens, secret).name, "read-84e0c0ea"); /* from sha256sum */
    ck_assert_str_eq(grant_in(tokens, secret + 1).name, "read");
    ck_assert(patterns_allow_all(grant_in(tokens, secret).patterns));
    tokens_free(tokens);
}

TEST(new_tokens_differ_and_work)
{
    g_autofree char *first = NULL, *second = NULL;
    Error err;
    assert_fails(http_token_line("root", NULL, (NamePatterns){0}, &first, &err), ERR_INVALID,
                 "admin, train, read or predict");
    assert_ok(http_token_line("read", NULL, (NamePatterns){0}, &first, &err));
    assert_ok(http_token_line("read", NULL, (NamePatterns){0}, &second, &err));
    ck_assert_str_ne(first, second);
    ck_assert(g_regex_match_simple("^read fitd_[0-9a-f]{64}$", first, 0, 0));
    const char *header = test_format(BEARER("%s"), first + strlen("read "));
    expect_status(exchange(start(first), "GET /text", header), 201);
}

TEST(tokens_lift_the_host_rule_but_not_the_origin_rule)
{
    Fixture *fixture = start("admin " SECRET);
    const char *request = "GET /echo HTTP/1.1\r\nHost: ml.example.com\r\n" BEARER(SECRET) "\r\n";
    expect_status(wire_exchange(fixture->port, request), 200);
    const Reply *reply =
        exchange(fixture, "GET /echo", BEARER(SECRET) "Origin: http://example.org\r\n");
    assert_error(expect_status(reply, 403), "cors-origins");
}

TEST(a_listed_origin_can_send_a_token_and_read_a_refusal)
{
    Fixture *fixture = start("admin " SECRET);
    const Reply *preflight = exchange(fixture, "OPTIONS /echo",
                                      "Origin: " APP "\r\nAccess-Control-Request-Method: POST\r\n"
                                      "Access-Control-Request-Headers: authorization\r\n");
    expect_status(preflight, 204);
    ck_assert_str_eq(reply_header(preflight, "Access-Control-Allow-Headers"), "authorization");
    expect_status(exchange(fixture, "GET /echo", "Origin: " APP "\r\n" BEARER(SECRET)), 200);

    const Reply *refusal = exchange(fixture, "GET /echo", "Origin: " APP "\r\n");
    ck_assert_str_eq(string_at(expect_status(refusal, 401), "code"), "unauthorized");
    ck_assert_str_eq(reply_header(refusal, "Access-Control-Allow-Origin"), APP);
    assert_contains(reply_header(refusal, "Access-Control-Expose-Headers"), "WWW-Authenticate");
}

static int bound_socket(in_addr_t host)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(host)}};
    ck_assert_int_eq(bind(fd, (const struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

static HttpConfig inheriting(in_addr_t host)
{
    int fd = bound_socket(host);
    ck_assert_int_eq(listen(fd, 1), 0);
    return (HttpConfig){.inherited_socket = fd, .listen = "unused"};
}

TEST(only_tokens_open_an_address_beyond_loopback)
{
    expect_status(exchange(fixture_start(inheriting(INADDR_LOOPBACK)), "GET /echo", ""), 200);
    assert_contains(fixture_refusal(inheriting(INADDR_ANY)), "token-file");
    assert_contains(fixture_refusal((HttpConfig){.listen = "0.0.0.0:0"}), "token-file");

    HttpConfig configs[] = {inheriting(INADDR_ANY), {.listen = "0.0.0.0:0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(configs); i++) {
        configs[i].token_file = temporary_file("predict " SECRET);
        expect_status(exchange(fixture_start(configs[i]), "GET /echo", BEARER(SECRET)), 200);
    }
}

TEST(an_inherited_socket_must_be_listening)
{
    HttpConfig config = {.inherited_socket = bound_socket(INADDR_LOOPBACK)};
    assert_contains(fixture_refusal(config), "not a listening TCP socket");
}
