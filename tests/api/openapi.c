/* The description in /openapi.json, and the check that holds every test's replies to it. */
#include "api/openapi/shorthand.h"
#include "fitd/algo/algorithm.h"
#include "fitd/api/api.h"
#include "support/conformance.h"
#include "support/json_schema.h"

TEST(every_route_but_the_consoles_files_is_described)
{
    const cJSON *paths = json_at(openapi_document(), "paths");
    for (const HttpRoute *route = api_routes; route->method; route++) {
        const cJSON *path = cJSON_GetObjectItemCaseSensitive(paths, route->path);
        /* This look-up ignores case, as the description's methods are in lower case. */
        const cJSON *operation = cJSON_GetObjectItem(path, route->method);
        ck_assert_msg(cJSON_HasObjectItem(operation, "tags") !=
                          g_str_has_prefix(route->path, "/console/"),
                      "%s %s", route->method, route->path);
    }
}

TEST_EACH(primary_and_replica_serve_the_description_that_replies_are_checked_against, 2)
{
    const Reply *reply = api_send(daemon_start(_i ? "--replica" : NULL), "GET", "/openapi.json");
    ck_assert_str_eq(printed_at(expect_status(reply, 200), ""), printed_at(openapi_document(), ""));
    Error err;
    g_autoptr(cJSON) without_duplicate_keys = NULL;
    assert_ok(document_parse(text_of(reply->text), &without_duplicate_keys, &err));
}

static const char *violation_of(const cJSON *schema, const cJSON *value)
{
    char *violation = schema_violation(openapi_document(), schema, value);
    return violation ? test_keep(violation, g_free) : "";
}

/* Returns how many examples and defaults it has checked. */
static size_t check_examples(const cJSON *node)
{
    follow_ref(openapi_document(), node); /* fails the test if the reference dangles */
    const cJSON *example = member_named(node, "example"), *initial = member_named(node, "default");
    if (example) {
        ck_assert_str_eq(violation_of(member_named(node, "schema"), example), "");
        return 1;
    }
    size_t count = initial && g_strcmp0(node->string, "properties") != 0;
    if (count)
        ck_assert_str_eq(violation_of(node, initial), "");
    for (const cJSON *child = node->child; child; child = child->next)
        count += check_examples(child);
    return count;
}

TEST(every_example_and_default_fits_its_schema)
{
    ck_assert_uint_gt(check_examples(openapi_document()), 80);
}

static const struct {
    const char *schema, *valid, *invalid, *violation;
} keyword_cases[] = {
    {"{'type':'integer'}", "2", "2.5", "type"},
    {"{'type':['number','null']}", "null", "'2'", "type"},
    {"{'enum':['a','b']}", "'b'", "'c'", "enum"},
    {"{'const':true}", "true", "false", "const"},
    {"{'minimum':1}", "1", "0", "minimum"},
    {"{'exclusiveMinimum':1}", "2", "1", "exclusiveMinimum"},
    {"{'maximum':1}", "1", "2", "maximum"},
    {"{'minItems':1}", "[1]", "[]", "minItems"},
    {"{'maxItems':1}", "[1]", "[1,2]", "maxItems"},
    {"{'items':{'$ref':'#/components/schemas/Name'}}", "['a']", "['a','-']", ".1: \"-\""},
    {"{'properties':{'a':true},'required':['a']}", "{'a':1}", "{}", ".a: this required"},
    {"{'additionalProperties':{'type':'string'}}", "{'a':''}", "{'a':1}", ".a: 1"},
    {"{'additionalProperties':false}", "{}", "{'a':1}", "forbids"},
    {"{'allOf':[{'properties':{'a':true}}]}", "{'a':1}", "{'a':1,'b':1}", ".b: the schema lacks"},
    {"{'anyOf':[{'type':'null'},{'type':'string'}]}", "''", "1", "matches 0"},
    {"{'oneOf':[{'type':'number'},{'type':'integer'}]}", "0.5", "1", "matches 2"},
    /* An alternative that fails does not describe the members that it had accepted. */
    {"{'anyOf':[{'properties':{'a':true,'b':{'const':1}}},{'properties':{'b':true}}]}",
     "{'a':1,'b':1}", "{'a':1,'b':2}", ".a: the schema lacks"},
    {"{'items':{'multipleOf':2}}", "[]", "[2]", "multipleOf"},
};

TEST_EACH(validator_enforces_each_keyword, G_N_ELEMENTS(keyword_cases))
{
    const cJSON *schema = test_json(keyword_cases[_i].schema);
    ck_assert_str_eq(violation_of(schema, test_json(keyword_cases[_i].valid)), "");
    assert_contains(violation_of(schema, test_json(keyword_cases[_i].invalid)),
                    keyword_cases[_i].violation);
}

static void assert_departs(const char *target, Reply reply, const char *words)
{
    const char *violation = test_keep(reply_violation("GET", target, &reply), g_free);
    ck_assert_msg(violation, "no departure was found, where \"%s\" was expected", words);
    assert_contains(violation, words);
}

TEST(real_reply_departs_once_it_is_altered)
{
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon, "/v1/models/m/train?algorithm=pca&wait=60", "x,y\n1,2\n2,5\n4,4\n", 201);
    const char *target = "/v1/jobs/1?wait=0";
    const Reply *real = api_send(daemon, "GET", target);
    Reply altered = *real;
    g_autoptr(cJSON) job = cJSON_Duplicate(expect_status(real, 200), true);
    altered.json = job;

    cJSON *details = member_named(member_named(job, "model"), "details");
    cJSON_AddNumberToObject(details, "surprise", 1);
    assert_departs(target, altered, ".details.surprise: the schema lacks");
    cJSON_DeleteItemFromObject(details, "surprise");
    cJSON_DeleteItemFromObject(details, "mean");
    assert_departs(target, altered, ".details.mean: this required member is missing");
    cJSON_AddStringToObject(details, "mean", "high");
    assert_departs(target, altered, ".details.mean: \"high\" does not fit");

    assert_departs("/v1/nowhere", *real, "required member is missing");
    altered = *real;
    altered.status = 418;
    assert_departs(target, altered, "status");
    altered.status = 200;
    altered.headers = "HTTP/1.1 200 OK\r\nContent-Type: text/csv\r\n";
    assert_departs(target, altered, "text/csv");
    altered.headers = "HTTP/1.1 200 OK\r\nFitd-Total: 1\r\n";
    assert_departs(target, altered, "Fitd-Total");
}

static const char *const invalid_requests[] = {
    "'svm'",
    "'svm','target':'y','params':{'C':0}",
    "'svm','target':'y','params':{'kernel':'cubic'}",
    "'svm','target':'y','params':{'degree':1001}",
    "'svm','target':'y','params':{'degree':1.5}",
    "'svm','target':'y','validation':{'folds':1}",
    "'kmeans','params':{'n_clusters':'many'}",
    "'kmeans','params':{'n_init':null}",
    "'kmeans','params':{'C':1}",
};

TEST(daemon_refuses_the_requests_that_their_schema_refuses)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *schema = json_at(openapi_document(), "components.schemas.TrainingRequest");
    const char *start = "{'data':[{'x':1,'y':1},{'x':2,'y':3}],'algorithm':";
    ck_assert_str_eq(violation_of(schema, test_json(test_format("%s'pca'}", start))), "");
    for (size_t i = 0; i < G_N_ELEMENTS(invalid_requests); i++) {
        const char *body = test_format("%s%s}", start, invalid_requests[i]);
        ck_assert_str_ne(violation_of(schema, test_json(body)), "");
        api_post(daemon, "/v1/models/m/train", body, 422);
    }
}

static const cJSON *operation_of(const HttpRoute *route)
{
    const cJSON *path = member_named(json_at(openapi_document(), "paths"), route->path);
    return cJSON_GetObjectItem(path, route->method);
}

/* Calls the route with "1" for each segment of its path. */
static const Reply *call_route(Daemon *daemon, const HttpRoute *route, const char *query,
                               const char *header)
{
    g_autoptr(GRegex) segment = g_regex_new("{\\w+}", 0, 0, NULL);
    g_autofree char *path = g_regex_replace_literal(segment, route->path, -1, 0, "1", 0, NULL);
    return api_send(daemon, route->method, test_format("%s%s", path, query), .headers = {header});
}

TEST(described_query_parameters_are_those_that_a_refusal_lists)
{
    Daemon *daemon = daemon_start(NULL);
    for (const HttpRoute *route = api_routes; route->method; route++) {
        /* The parameters of training depend on the algorithm. */
        if (!route->params[0] || g_str_equal(route->operation, "train"))
            continue;
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (const cJSON *at = json_at(operation_of(route), "parameters")->child; at; at = at->next)
            if (g_str_equal(string_at(at, "in"), "query"))
                g_ptr_array_add(names, (void *)string_at(at, "name"));
        g_autofree char *list = names_join((Names){(const char *const *)names->pdata, names->len});
        const cJSON *error = expect_status(call_route(daemon, route, "?zzz=1", NULL), 422);
        ck_assert_msg(g_str_has_suffix(string_at(error, "error"), test_format("one of %s", list)),
                      "%s is described with %s, but %s", route->path, list,
                      string_at(error, "error"));
    }
}

TEST(operations_need_the_scope_and_the_primary_as_described)
{
    const char *tokens = test_format("%s/tokens", temporary_folder());
    ck_assert(g_file_set_contents(
        tokens, "predict predict-0123456789abcdef\nread read-0123456789abcdef\n", -1, NULL));
    Daemon *guarded = daemon_start(test_format("--token-file %s", tokens));
    Daemon *replica = daemon_start("--replica");
    for (const HttpRoute *route = api_routes; route->method; route++) {
        const cJSON *operation = operation_of(route);
        if (!operation)
            continue;
        const char *scope = string_at(operation, "x-scope");
        bool is_public = g_str_equal(scope, "public"),
             is_change = g_str_equal(scope, "admin") || g_str_equal(scope, "train");
        ck_assert_str_eq(printed_at(operation, "security"),
                         is_public ? "[]" : test_format("[{'token':['%s']}]", scope));
        ck_assert_int_eq(call_route(guarded, route, "", NULL)->status != 401, is_public);
        if (is_change || g_str_equal(scope, "read")) {
            const char *narrower = test_format("Authorization: Bearer %s-0123456789abcdef",
                                               is_change ? "read" : "predict");
            expect_status(call_route(guarded, route, "", narrower), 403);
        }
        if (cJSON_IsFalse(json_at(operation, "x-on-replicas"))) {
            const cJSON *error = expect_status(call_route(replica, route, "", NULL), 409);
            ck_assert_str_eq(string_at(error, "code"), "read_only");
        }
    }
}

/* In a training query, an option would hide an algorithm's parameter of the same name. */
TEST(each_algorithm_has_its_queries_described_and_no_parameter_hidden)
{
    const cJSON *paths = json_at(openapi_document(), "paths");
    const char *options =
        printed_at(member_named(paths, "/v1/models/{name}/train"), "post.parameters");
    for (size_t i = 0; i < algorithm_count(); i++) {
        const Algorithm *algorithm = algorithm_at(i);
        for (size_t row = 0; row < algorithm->params.count; row++)
            ck_assert_ptr_null(
                strstr(options, test_format("{'name':'%s'", algorithm->params.rows[row].name)));
        for (const Query *query = algorithm->queries; query && query->name; query++)
            json_at(member_named(paths, test_format("/v1/models/{ref}/%s", query->name)),
                    query->takes_body ? "post" : "get");
    }
}

/* The client checks each reply against the description, and no other test receives these two. */
TEST(cached_console_and_binary_inference_with_a_version_are_as_described)
{
    Daemon *daemon = daemon_start(NULL);
    const char *etag = reply_header(api_send(daemon, "GET", "/"), "ETag");
    const char *condition = test_format("If-None-Match: %s", etag);
    expect_status(api_send(daemon, "GET", "/", .headers = {condition}), 304);

    api_post(daemon, "/v1/models/m/train?algorithm=pca&wait=60", "x,y\n1,2\n2,5\n4,4\n", 201);
    const char *body = "{'inputs':[{'name':'in','datatype':'FP64','shape':[1,2],'data':[1,2]}],"
                       "'parameters':{'binary_data_output':true}}";
    ck_assert_ptr_null(api_post(daemon, "/v2/models/m/versions/1/infer", body, 200));
}
