/* The Open Inference Protocol's calls. tests/unit/table/tensor has the reading of tensors. */
#include "support/samples.h"
#include "support/training.h"

static const char rows[] =
    "a,b,zip,side,rank,share\n1,2,007,no,1,0.5\n2,1,010,no,1,0.5\n4,7,007,yes,2,1.5\n"
    "5,6,010,yes,2,1.5\n9,1,007,yes,3,1.5\n8,3,010,no,3,0.5\n";

static Daemon *start_with(const char *flags, const char *training)
{
    Daemon *daemon = daemon_start(flags);
    api_post(daemon, test_format("/v1/models/m/train?wait=60&algorithm=%s", training), rows, 201);
    return daemon;
}

/* A request for the rows [1, 2] and [5, 6]. */
static const char *request_with(const char *members)
{
    return test_format(
        "{'inputs':[{'name':'in','datatype':'FP64','shape':[2,2],'data':[1,2,5,6]}]%s}", members);
}

static const cJSON *infer(Daemon *daemon, const char *members, int status)
{
    return api_post(daemon, "/v2/models/m/infer", request_with(members), status);
}

static const char *flattened(const char *list)
{
    g_autoptr(GRegex) brackets = g_regex_new("[][]", 0, 0, NULL);
    return test_keep(g_regex_replace_literal(brackets, list, -1, 0, "", 0, NULL), g_free);
}

static const struct {
    const char *training, *output, *datatype, *shape, *call, *member;
} outputs[] = {
    {"linear_regression&target=share&task=regression", NULL, "FP64", "[2,1]", "predict",
     "predictions"},
    {"svm&target=side", NULL, "BYTES", "[2,1]", "predict", "predictions"},
    {"decision_tree&target=rank&task=classification", NULL, "INT64", "[2,1]", "predict",
     "predictions"},
    {"decision_tree&target=share", NULL, "FP64", "[2,1]", "predict", "predictions"},
    {"naive_bayes&target=rank", "predict_proba", "FP64", "[2,3]", "predict", "probabilities"},
    {"kmeans&n_clusters=3", NULL, "INT64", "[2,1]", "predict", "predictions"},
    {"kmeans&n_clusters=3", "transform", "FP64", "[2,3]", "transform", "projections"},
    {"pca&n_components=1", NULL, "FP64", "[2,1]", "transform", "projections"},
};

TEST_EACH(outputs_are_what_v1_says_and_the_metadata_describes, G_N_ELEMENTS(outputs))
{
    const char *name = outputs[_i].output;
    Daemon *daemon = start_with(NULL, test_format("%s&features=a,b", outputs[_i].training));
    const cJSON *reply =
        infer(daemon, name ? test_format(",'outputs':[{'name':'%s'}]", name) : "", 200);
    const cJSON *v1 =
        api_post(daemon, test_format("/v1/models/m/%s", outputs[_i].call), "[[1,2],[5,6]]", 200);
    const cJSON *metadata = api_get(daemon, "/v2/models/m", 200);
    ck_assert_uint_eq(length_at(reply, "outputs"), name ? 1 : length_at(metadata, "outputs"));
    ck_assert_str_eq(string_at(reply, "outputs.0.name"), name ? name : outputs[_i].call);
    ck_assert_str_eq(string_at(reply, "outputs.0.datatype"), outputs[_i].datatype);
    ck_assert_str_eq(printed_at(reply, "outputs.0.shape"), outputs[_i].shape);
    ck_assert_str_eq(flattened(printed_at(reply, "outputs.0.data")),
                     flattened(printed_at(v1, outputs[_i].member)));

    const cJSON *described = json_at(metadata, name ? "outputs.1" : "outputs.0");
    ck_assert_str_eq(string_at(described, "datatype"), outputs[_i].datatype);
    ck_assert_str_eq(printed_at(described, "shape"), test_format("[-1%s", outputs[_i].shape + 2));
}

TEST(binary_tensors_follow_the_json_both_ways)
{
    Daemon *daemon = start_with(NULL, "decision_tree&target=side&features=a,b");
    const char *json =
        "{\"parameters\":{\"binary_data_output\":true},\"inputs\":[{\"name\":\"in\",\"shape\":[2,2]"
        ","
        "\"datatype\":\"INT8\",\"parameters\":{\"binary_data_size\":4}}],\"outputs\":[{\"name\":"
        "\"predict_proba\",\"parameters\":{\"binary_data\":false}},{\"name\":\"predict\"}]}";
    Text body = gzipped(text_of(test_format("%s\1\2\5\6", json)));
    const Reply *reply =
        api_send(daemon, "POST", "/v2/models/m/infer", .body = body.bytes, .length = body.length,
                 .headers = {test_format("Inference-Header-Content-Length: %zu", strlen(json)),
                             "Content-Encoding: gzip"});
    expect_status(reply, 200);
    ck_assert_str_eq(reply_header(reply, "Content-Type"), "application/octet-stream");
    size_t length = strtoul(reply_header(reply, "Inference-Header-Content-Length"), NULL, 10);
    ck_assert_uint_eq(reply->length, length + 13);
    ck_assert_mem_eq(reply->text + length, "\2\0\0\0no\3\0\0\0yes", 13);
    const cJSON *head = test_json(test_format("%.*s", (int)length, reply->text));
    ck_assert_str_eq(printed_at(head, "outputs.0.data"), "[1,0,0,1]");
    ck_assert_str_eq(string_at(head, "outputs.0.parameters.classes"), "[\"no\",\"yes\"]");
    ck_assert_str_eq(printed_at(head, "outputs.1.parameters"), "{'binary_data_size':13}");
}

TEST(a_version_is_a_number_or_an_alias)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "m", 1, "");
    train_line(daemon, "m", 2, "");
    api_put(daemon, "/v1/models/m/aliases/stable", "{'version':1}", 200);
    const char *body =
        "{'id':'é','inputs':[{'name':'x','datatype':'FP32','shape':[1],'data':[1]}]}";
    static const char *const refs[][2] = {
        {"m", "2"}, {"m/versions/1", "1"}, {"m/versions/stable", "1"}, {"m/versions/live", "2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refs); i++) {
        const char *path = test_format("/v2/models/%s", refs[i][0]);
        const cJSON *reply = api_post(daemon, test_format("%s/infer", path), body, 200);
        ck_assert_str_eq(string_at(reply, "model_version"), refs[i][1]);
        ck_assert_str_eq(string_at(reply, "id"), "é");
        assert_near(number_at(reply, "outputs.0.data.0"), refs[i][1][0] - '0', 1e-9);
        ck_assert_str_eq(printed_at(api_get(daemon, path, 200), "versions"), "['1','2']");
        ck_assert_str_eq(printed_at(api_get(daemon, test_format("%s/ready", path), 200), "ready"),
                         "true");
    }
    assert_error(api_post(daemon, "/v2/models/m/versions/3/infer", body, 404), "no version 3");
    assert_error(api_get(daemon, "/v2/models/m/versions/beta/ready", 404), "no alias");
    assert_error(api_get(daemon, "/v2/models/other", 404), "no model");
}

TEST(options_warnings_and_drift_are_those_of_predict)
{
    Daemon *daemon = start_with(NULL, "logistic_regression&target=side&features=a,zip");
    const char *body = "{'inputs':[{'name':'in','datatype':'FP32','shape':[3,2],"
                       "'data':[[1,7.0],[1,10],[1,11]]}]}";
    const cJSON *reply = api_post(daemon, "/v2/models/m/infer?threshold=0.001", body, 200);
    ck_assert_str_eq(printed_at(reply, "outputs.0.data"), "['yes','yes','yes']");
    const cJSON *warnings = test_json(string_at(reply, "parameters.warnings"));
    assert_contains(string_at(warnings, "0.message"), "in row 3");
    assert_near(number_at(api_get(daemon, "/v1/models/m/drift", 200), "rows"), 3, 0);
    assert_error(api_post(daemon, "/v2/models/m/infer?keep=a", body, 422), "keep");
}

TEST(a_request_that_names_no_outputs_gets_them_all)
{
    Daemon *daemon = start_with(NULL, "decision_tree&target=side&features=a,b");
    const char *both = printed_at(
        infer(daemon, ",'outputs':[{'name':'predict'},{'name':'predict_proba'}]", 200), "outputs");
    ck_assert_str_eq(printed_at(infer(daemon, "", 200), "outputs"), both);
    ck_assert_str_eq(printed_at(infer(daemon, ",'outputs':[]", 200), "outputs"), both);
}

TEST(unknown_parameters_are_ignored_wherever_they_are)
{
    Daemon *daemon = start_with(NULL, "decision_tree&target=side&features=a,b");
    const char *request =
        "{'parameters':{'trace':'t','sequence_id':7,'classification':'secret','x':{'y':[1]}},"
        "'inputs':[{'name':'in','parameters':{'unit':'cm'},'datatype':'FP64','shape':[2,2],"
        "'data':[1,2,5,6]}],"
        "'outputs':[{'parameters':{'top':true,'classification':0},'name':'predict'}]}";
    const cJSON *reply = api_post(daemon, "/v2/models/m/infer", request, 200);
    ck_assert_str_eq(printed_at(reply, "outputs.0.data"), "['no','yes']");
    assert_error(
        infer(daemon, ",'outputs':[{'name':'predict','parameters':{'classification':2}}]", 422),
        "not supported");
}

TEST(outputs_that_the_model_lacks_are_refused)
{
    Daemon *daemon = start_with(NULL, "svm&target=side&features=a,b");
    assert_error(infer(daemon, ",'outputs':[{'name':'predict_proba'}]", 422), "probability=true");
    assert_error(infer(daemon, ",'outputs':[{'name':'labels'}]", 422), "it offers predict");
    assert_error(infer(daemon, ",'outputs':[{'name':'predict'},{'name':'predict'}]", 422), "twice");
}

TEST(association_rules_are_listed_as_unavailable)
{
    Daemon *daemon = start_with(NULL, "association_rules&features=zip,side");
    train_line(daemon, "line", 1, "");
    assert_error(infer(daemon, "", 422), "/recommend");
    api_get(daemon, "/v2/models/m/ready", 422);
    const cJSON *index = api_post(daemon, "/v2/repository/index", NULL, 200);
    ck_assert_str_eq(printed_at(index, "0"),
                     "{'name':'line','version':'1','state':'READY','reason':''}");
    ck_assert_str_eq(string_at(index, "1.state"), "UNAVAILABLE");
    index = api_post(daemon, "/v2/repository/index", "{'ready':true}", 200);
    ck_assert_int_eq(cJSON_GetArraySize(index), 1);
}

TEST(each_call_needs_its_scope)
{
    static const struct {
        const char *method, *path;
        int without, with_predict;
    } calls[] = {
        {"GET", "/v2/health/live", 200, 200},       {"GET", "/v2/health/ready", 200, 200},
        {"POST", "/v2/models/m/infer", 401, 404},   {"GET", "/v2/models/m/ready", 401, 404},
        {"GET", "/v2/models/m", 401, 404},          {"GET", "/v2", 401, 403},
        {"POST", "/v2/repository/index", 401, 403},
    };
    const char *tokens = temporary_file("predict a-token-that-may-only-predict\n");
    Daemon *daemon = daemon_start(test_format("--token-file %s", tokens));
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        expect_status(api_send(daemon, calls[i].method, calls[i].path), calls[i].without);
        expect_status(api_send(daemon, calls[i].method, calls[i].path,
                               .headers = {"Authorization: Bearer a-token-that-may-only-predict"}),
                      calls[i].with_predict);
    }
}
