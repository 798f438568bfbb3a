/* Tokens with patterns. Every name that the tokens under test must not see holds "theirs". */
#include "fitd/api/api.h"
#include "support/wire.h"

#define SECRET "-0123456789abcdef"
#define OURS " models=ours-*,shared datasets=ours-*\n"
#define ROWS "x,kind,y\n1,a,2\n2,b,4\n3,a,6\n4,b,8.5\n5,a,10\n6,b,12.5\n"
#define REQUEST(dataset)                                                                           \
    "{\"algorithm\":\"linear_regression\",\"target\":\"y\",\"task\":\"regression\","               \
    "\"dataset\":\"" dataset "\"}"

/* Each of these is a token with that scope, and with the patterns OURS. */
static const char *const scopes[HTTP_PUBLIC] = {[HTTP_ADMIN] = "admin",
                                                [HTTP_TRAIN] = "train",
                                                [HTTP_READ] = "read",
                                                [HTTP_PREDICT] = "predict"};

static Daemon *start(const char *flags)
{
    const char *tokens =
        temporary_file("admin root" SECRET " name=root\n"
                       "admin admin" SECRET OURS "train train" SECRET " name=growth" OURS
                       "train successor" SECRET " name=growth" OURS "read read" SECRET OURS
                       "predict predict" SECRET OURS "train modeller" SECRET " models=ours-*\n"
                       "train loader" SECRET " datasets=ours-*\n");
    return daemon_start(test_format("--token-file %s %s", tokens, flags));
}

/* The request's id is fixed, so that equal errors are equal in every byte. */
static const Reply *send_as(Daemon *daemon, const char *who, const char *method, const char *path,
                            const char *body)
{
    return api_send(
        daemon, method, path, .body = body,
        .headers = {test_format("Authorization: Bearer %s" SECRET, who), "X-Request-Id: 1"});
}

static const cJSON *get_as(Daemon *daemon, const char *who, const char *path)
{
    return expect_status(send_as(daemon, who, "GET", path, NULL), 200);
}

static void add_model(Daemon *daemon, const char *name, const char *request)
{
    const char *path = test_format("/v1/models/%s", name);
    expect_status(send_as(daemon, "root", "POST", test_format("%s/train?wait=30", path), request),
                  201);
    expect_status(send_as(daemon, "root", "POST", test_format("%s/predict", path), ROWS), 200);
}

/* Job 1 made a-theirs, job 2 made ours-1 from their data set, and job 3 made ours-2. */
static Daemon *start_with_two_teams(void)
{
    Daemon *daemon = start("");
    expect_status(send_as(daemon, "root", "PUT", "/v1/datasets/a-theirs", ROWS), 201);
    expect_status(send_as(daemon, "root", "PUT", "/v1/datasets/ours-1", ROWS), 201);
    expect_status(send_as(daemon, "root", "PUT", "/v1/datasets/ours-2", ROWS), 201);
    add_model(daemon, "a-theirs", REQUEST("a-theirs"));
    add_model(daemon, "ours-1", REQUEST("a-theirs"));
    add_model(daemon, "ours-2", REQUEST("ours-2"));
    return daemon;
}

static const char *path_to(const HttpRoute *route, const char *name, const char *job)
{
    g_autoptr(GString) path = g_string_new(route->path);
    g_string_replace(path, "{ref}", name, 0);
    g_string_replace(path, "{name}", name, 0);
    g_string_replace(path, "{id}", job, 0);
    g_string_replace(path, "{version}", "1", 0);
    g_string_replace(path, "{alias}", "live", 0);
    ck_assert_msg(!strchr(path->str, '{'), "%s has a new kind of name", route->path);
    return test_format("%s", path->str);
}

static void assert_same_refusal(Daemon *daemon, const char *who, const char *method,
                                const char *existing, const char *absent)
{
    const Reply *reply = send_as(daemon, who, method, existing, NULL);
    ck_assert_msg(reply->status == 403, "%s %s gave %d to %s", method, existing, reply->status,
                  who);
    ck_assert_str_eq(reply->text, send_as(daemon, who, method, absent, NULL)->text);
}

TEST(every_route_refuses_a_name_outside_the_patterns_whether_or_not_it_exists)
{
    static const char *const suffixes[] = {"", "@1", "@log"};
    Daemon *daemon = start_with_two_teams();
    for (const HttpRoute *route = api_routes; route->method; route++) {
        if (!strstr(route->path, "{ref}") && !strstr(route->path, "{name}"))
            continue;
        for (HttpScope scope = 0; scope < HTTP_PUBLIC; scope++)
            for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
                assert_same_refusal(daemon, scopes[scope], route->method,
                                    path_to(route, test_format("a-theirs%s", suffixes[i]), ""),
                                    path_to(route, test_format("absent%s", suffixes[i]), ""));
    }
}

TEST(every_route_refuses_a_data_set_in_its_query)
{
    Daemon *daemon = start_with_two_teams();
    for (const HttpRoute *route = api_routes; route->method; route++) {
        if (route->scope == HTTP_PUBLIC)
            continue;
        const char *path = path_to(route, "ours-2", "3");
        for (HttpScope scope = 0; scope < HTTP_PUBLIC; scope++) {
            assert_same_refusal(daemon, scopes[scope], route->method,
                                test_format("%s?dataset=a-theirs", path),
                                test_format("%s?%%64ataset=absent", path));
            assert_same_refusal(daemon, scopes[scope], route->method,
                                test_format("%s?dataset=a-theirs@log", path),
                                test_format("%s?dataset=absent@log", path));
        }
    }
    expect_status(send_as(daemon, "read", "POST", "/v1/models/ours-1/predict?dataset=ours-2", NULL),
                  200);
}

static void call_every_route(Daemon *daemon, HttpScope scope, bool deletes)
{
    for (const HttpRoute *route = api_routes; route->method; route++) {
        if (route->scope == HTTP_PUBLIC || g_str_equal(route->method, "DELETE") != deletes)
            continue;
        const char *path = path_to(route, "ours-1", "2");
        const Reply *reply = send_as(daemon, scopes[scope], route->method, path, NULL);
        bool allowed = scope <= route->scope && !g_str_has_suffix(path, "/export");
        ck_assert_msg((reply->status != 403) == allowed && reply->status < 500,
                      "%s %s gave %d to %s", route->method, path, reply->status, scopes[scope]);
        ck_assert_msg(!memmem(reply->text, reply->length, "theirs", strlen("theirs")),
                      "%s %s showed %s this: %s", route->method, path, scopes[scope], reply->text);
    }
}

TEST_EACH(every_route_serves_a_name_inside_the_patterns_and_shows_no_other, HTTP_PUBLIC)
{
    Daemon *daemon = start_with_two_teams();
    call_every_route(daemon, (HttpScope)_i, false);
    call_every_route(daemon, (HttpScope)_i, true);
}

TEST(another_teams_job_is_like_one_that_does_not_exist)
{
    Daemon *daemon = start_with_two_teams(), *empty = start("");
    for (const HttpRoute *route = api_routes; route->method; route++) {
        if (!strstr(route->path, "{id}"))
            continue;
        const char *path = path_to(route, "", "1");
        for (HttpScope scope = 0; scope < HTTP_PUBLIC; scope++) {
            const Reply *reply = send_as(daemon, scopes[scope], route->method, path, NULL);
            expect_status(reply, scope <= route->scope ? 404 : 403);
            ck_assert_str_eq(reply->text,
                             send_as(empty, scopes[scope], route->method, path, NULL)->text);
        }
    }
}

TEST(lists_count_and_page_only_what_the_token_sees)
{
    static const struct {
        const char *list, *member, *second;
    } lists[] = {{"models", "name", "ours-2"},
                 {"datasets", "name", "ours-2"},
                 {"jobs", "model_name", "ours-1"}};
    Daemon *daemon = start_with_two_teams();
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const char *path = test_format("/v1/%s?limit=1&offset=1", lists[i].list);
        const cJSON *page = get_as(daemon, "read", path);
        ck_assert_str_eq(printed_at(page, "total"), "2");
        ck_assert_str_eq(string_at(json_at(page, lists[i].list)->child, lists[i].member),
                         lists[i].second);
        ck_assert_str_eq(printed_at(get_as(daemon, "root", path), "total"), "3");
    }
    ck_assert_str_eq(printed_at(get_as(daemon, "read", "/v1/jobs?model=a-theirs"), "total"), "0");
}

TEST(a_document_loses_only_the_name_of_a_data_set_outside_the_patterns)
{
    Daemon *daemon = start_with_two_teams();
    g_autoptr(GString) whole =
        g_string_new(send_as(daemon, "root", "GET", "/v1/models/ours-1", NULL)->text);
    ck_assert_uint_eq(g_string_replace(whole, "\"a-theirs\"", "null", 0), 2);
    ck_assert_str_eq(send_as(daemon, "read", "GET", "/v1/models/ours-1", NULL)->text, whole->str);
    ck_assert_str_eq(string_at(get_as(daemon, "read", "/v1/models/ours-2"), "dataset"), "ours-2");
    expect_status(send_as(daemon, "read", "GET", "/v1/models/ours-2/export", NULL), 200);
}

TEST(a_selection_from_a_hidden_data_set_is_hidden_with_it)
{
    Daemon *daemon = start("");
    expect_status(send_as(daemon, "root", "PUT", "/v1/datasets/a-theirs", ROWS), 201);
    const char *request =
        "{\"algorithm\":\"pca\",\"where\":{\"kind\":[\"a\"]},\"dataset\":\"a-theirs\"}";
    expect_status(send_as(daemon, "root", "POST", "/v1/models/ours-1/train?wait=30", request), 201);
    const char *path = "/v1/models/ours-1";
    ck_assert_str_eq(printed_at(get_as(daemon, "root", path), "request.where"), "{'kind':['a']}");
    ck_assert_str_eq(printed_at(get_as(daemon, "read", path), "request.where"), "null");
}

TEST(a_training_body_cannot_name_a_data_set_outside_the_patterns)
{
    Daemon *daemon = start_with_two_teams();
    const char *path = "/v1/models/ours-3/train?wait=30";
    const Reply *reply = send_as(daemon, "train", "POST", path, REQUEST("a-theirs"));
    assert_error(expect_status(reply, 403), "data sets that match ours-*");
    ck_assert_str_eq(reply->text, send_as(daemon, "train", "POST", path, REQUEST("absent"))->text);
    expect_status(send_as(daemon, "train", "POST", path, REQUEST("a-theirs@log")), 403);
    expect_status(send_as(daemon, "train", "POST", path, REQUEST("ours-1")), 201);
}

TEST(a_name_is_refused_before_the_body_is_sent)
{
    const Reply *reply = wire_exchange(daemon_port(start("")),
                                       "PUT /v1/datasets/a-theirs HTTP/1.1\r\nHost: localhost\r\n"
                                       "Authorization: Bearer train" SECRET "\r\n"
                                       "Expect: 100-continue\r\nContent-Length: 10\r\n\r\n");
    expect_status(reply, 403);
}

TEST(patterns_of_one_kind_open_nothing_of_the_other)
{
    Daemon *daemon = start_with_two_teams();
    ck_assert_str_eq(printed_at(get_as(daemon, "modeller", "/v1/datasets"), "total"), "0");
    ck_assert_str_eq(printed_at(get_as(daemon, "loader", "/v1/models"), "total"), "0");
    ck_assert_str_eq(printed_at(get_as(daemon, "loader", "/v1/jobs"), "total"), "0");
    assert_error(
        expect_status(send_as(daemon, "modeller", "GET", "/v1/datasets/ours-1", NULL), 403),
        "no data sets");
    expect_status(send_as(daemon, "loader", "GET", "/v1/models/ours-1", NULL), 403);
    expect_status(send_as(daemon, "loader", "GET", "/v1/datasets/ours-1@log", NULL), 403);
    expect_status(send_as(daemon, "loader", "POST", "/v1/datasets/ours-1/rows", ROWS), 200);
    expect_status(
        send_as(daemon, "modeller", "POST", "/v1/models/ours-3/train?algorithm=pca&wait=30", ROWS),
        201);
}

TEST(metrics_hold_only_the_release_and_the_tokens_own_models)
{
    Daemon *daemon = start_with_two_teams();
    assert_contains(send_as(daemon, "root", "GET", "/metrics", NULL)->text, "model=\"a-theirs\"");
    const char *text = send_as(daemon, "read", "GET", "/metrics", NULL)->text;
    assert_contains(text, "fitd_drift_rows{model=\"ours-1\"");
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++)
        ck_assert_msg(g_regex_match_simple("^($|#|fitd_build_info)|[{,]model=\"ours-", *line, 0, 0),
                      "%s", *line);
}

TEST(a_predict_token_reads_what_a_form_needs)
{
    Daemon *daemon = start_with_two_teams();
    const cJSON *form = get_as(daemon, "predict", "/v1/models/ours-1");
    g_autoptr(GString) keys = g_string_new(NULL);
    for (const cJSON *member = form->child; member; member = member->next)
        g_string_append_printf(keys, "%s ", member->string);
    ck_assert_str_eq(keys->str, "name version task target calls features classes ");
    const char *features = printed_at(form, "features");
    assert_contains(features, "{'name':'x','type':'number','typical':");
    assert_contains(features, "'levels':['a','b']");
    ck_assert_ptr_null(strstr(features, "'max'"));
    assert_contains(printed_at(get_as(daemon, "predict", "/v2/models/ours-1"), "inputs"), "kind");
}

TEST(a_log_goes_with_its_model)
{
    static const char *const models[] = {"/v1/models/a-theirs", "/v1/models/ours-1"};
    Daemon *daemon = start_with_two_teams();
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        expect_status(send_as(daemon, "root", "PUT", test_format("%s/log", models[i]), "{}"), 200);
        expect_status(send_as(daemon, i ? "train" : "root", "POST",
                              test_format("%s/predict", models[i]), ROWS),
                      200);
        get_as(daemon, "root", test_format("%s/log", models[i]));
    }
    const char *rows = "/v1/datasets/ours-1@log/rows";
    assert_contains(printed_at(get_as(daemon, "modeller", rows), "rows"), "'growth','1'");
    expect_status(send_as(daemon, "loader", "GET", rows, NULL), 403);
    expect_status(send_as(daemon, "predict", "GET", rows, NULL), 403);
    expect_status(
        send_as(daemon, "predict", "POST", "/v1/models/ours-1/evaluate?dataset=ours-1@log", NULL),
        403);
    ck_assert_str_eq(printed_at(get_as(daemon, "modeller", "/v1/datasets"), "total"), "1");
    ck_assert_str_eq(printed_at(get_as(daemon, "loader", "/v1/datasets"), "total"), "2");
    call_every_route(daemon, HTTP_TRAIN, false);
}

static const char *submit_with_key(Daemon *daemon, const char *who, const char *model)
{
    const Reply *reply =
        api_send(daemon, "POST", test_format("/v1/models/%s/train?algorithm=pca&wait=30", model),
                 .body = ROWS,
                 .headers = {test_format("Authorization: Bearer %s" SECRET, who),
                             "Idempotency-Key: monday"});
    return string_at(expect_status(reply, 201), "id");
}

TEST(an_idempotency_key_belongs_to_its_callers_name)
{
    Daemon *daemon = start("");
    ck_assert_str_eq(submit_with_key(daemon, "root", "a-theirs"), "1");
    ck_assert_str_eq(submit_with_key(daemon, "train", "ours-1"), "2");
    ck_assert_str_eq(submit_with_key(daemon, "admin", "ours-1"), "3");
    ck_assert_str_eq(submit_with_key(daemon, "successor", "ours-1"), "2");
}

TEST(the_logs_name_the_caller)
{
    Daemon *daemon = start("--access-log");
    submit_with_key(daemon, "train", "ours-1");
    get_as(daemon, "train", "/v1/jobs");
    expect_status(api_send(daemon, "GET", "/v1/jobs", .headers = {"X-Request-Id: 2"}), 401);
    daemon_stop(daemon);
    assert_contains(daemon_log(daemon), "job 1 of growth made ours-1@1");
    assert_contains(daemon_log(daemon), "request 1: 127.0.0.1 growth 200 ");
    assert_contains(daemon_log(daemon), "request 2: 127.0.0.1 - 401 ");
}

TEST(the_token_command_prints_a_line_that_the_daemon_takes)
{
    const char *line, *output;
    ck_assert_int_eq(
        daemon_run("token train --name growth --models 'g-*,m?' --datasets 'g-*'", &line), 0);
    ck_assert(g_regex_match_simple(
        "^train fitd_[0-9a-f]{64} name=growth models=g-\\*,m\\? datasets=g-\\*$", line, 0, 0));
    Daemon *daemon = daemon_start(test_format("--token-file %s", temporary_file(line)));
    const char *header = test_format("Authorization: Bearer %.69s", line + strlen("train "));
    expect_status(api_send(daemon, "GET", "/v1/models/m1", .headers = {header}), 404);
    expect_status(api_send(daemon, "GET", "/v1/models/m12", .headers = {header}), 403);

    static const char *const refused[] = {
        "token read --models ''", "token read --models 'a b'", "token read --name 'a b'",
        "token read --models a --models b", "--models a --version"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        ck_assert_int_ne(daemon_run(refused[i], &output), 0);
        ck_assert_ptr_null(strstr(output, "fitd_"));
    }
}
