/* Bad requests get a 4xx that names the cause, and change nothing. */
#include "support/training.h"

#define TRAIN "/v1/models/m/train"
#define LINEAR TRAIN "?algorithm=linear_regression&target=y"
#define ROWS "x,y\n1,2\n2,4\n3,7\n"

static const struct {
    const char *method, *path, *body;
    int status;
    const char *words;
} refusals[] = {
    {"PUT", "/v1/datasets/d", "x,y\n1,2\n3,4,5\n", 400, "line 3"},
    {"PUT", "/v1/datasets/d", "[{\"x\":1},", 400, "JSON"},
    {"PUT", "/v1/datasets/d?delimeter=;", ROWS, 422, "delimiter"},
    {"PUT", "/v1/datasets/d", "x,y\n1,[]\n2,3\n4,5\n", 422, "missing=y:[] if"},
    {"PUT", "/v1/datasets/-d", ROWS, 422, "not a valid data set name"},
    {"GET", "/v1/datasets?limit=-1", NULL, 422, "limit"},
    {"GET", "/v1/datasets?limt=1", NULL, 422, "limit"},
    {"DELETE", "/v1/datasets/d?force", NULL, 422, "force"},

    {"POST", TRAIN, "{\"algorithm\":", 400, "JSON"},
    {"POST", TRAIN, NULL, 422, "algorithm"},
    {"POST", TRAIN, ROWS, 422, "?algorithm="},
    {"POST", TRAIN "?algoritm=pca", ROWS, 422, "algorithm"},
    {"POST", TRAIN "?target=y", "{\"algorithm\":\"pca\",\"dataset\":\"d\"}", 422, "whole request"},
    {"POST", TRAIN "?algorithm=pca", "{\"dataset\":\"d\"}", 422, "whole request"},
    {"POST", TRAIN "?algorithm=linear_regresion", ROWS, 422, "linear_regression"},
    {"POST", TRAIN, "{\"algorithm\":\"pca\",\"datset\":\"d\"}", 422, "dataset"},
    {"POST", TRAIN, "{\"algorithm\":\"pca\"}", 422, "no rows"},
    {"POST", TRAIN, "{\"algorithm\":\"pca\",\"dataset\":\"e\"}", 404, "no data set \"e\""},
    {"POST", TRAIN, "{\"algorithm\":\"pca\",\"dataset\":\"d\",\"data\":[[1]]}", 422, "only one"},
    {"POST", LINEAR "&dataset=d&header=false", NULL, 422, "header"},
    {"POST", TRAIN, "{\"algorithm\":\"pca\",\"missing\":[\"NA\"]}", 422, "sends the table"},
    {"POST", LINEAR "&validation=%22folds%22:3", ROWS, 422, "given -g"},
    {"GET", "/v1", NULL, 404, "/v1/models"},
    {"POST", LINEAR "&alpah=1", ROWS, 422, "alpha"},
    {"POST", LINEAR "&alpha=-1", ROWS, 422, "alpha"},
    {"POST", LINEAR "&alpha=1&params=%7B%22alpha%22:2%7D", ROWS, 422, "twice"},
    {"POST", LINEAR "&params=3", ROWS, 422, "object"},
    {"POST", LINEAR "&wait=soon", ROWS, 422, "wait"},
    {"POST", LINEAR "&features=xx", ROWS, 422, "\"xx\""},
    {"POST", LINEAR, "x,z\n1,2\n2,4\n", 422, "\"y\""},
    {"POST", LINEAR, "x,y\n1,2\n3,4,5\n", 400, "line 3"},
    {"POST", TRAIN "?algorithm=logistic_regression&target=y", "x,y\n1,a\n2,a\n", 422, "class"},
    {"POST", "/v1/models/m@1/train?algorithm=pca", ROWS, 422, "not a valid model name"},

    {"GET", "/v1/jobs/99", NULL, 404, "no job 99"},
    {"POST", "/v1/jobs/first/cancel", NULL, 404, "no job \"first\""},

    {"PUT", "/v1/models/m/aliases/live", "{\"version\":9}", 404, "no version 9"},
    {"PUT", "/v1/models/m/aliases/live", "{}", 422, "no version"},
    {"PUT", "/v1/models/m/aliases/live", "{\"version\":1.5}", 422, "version"},
    {"PUT", "/v1/models/m/aliases/live", NULL, 400, "empty"},
    {"PUT", "/v1/models/m/aliases/2", "{\"version\":1}", 422, "version number"},
    {"DELETE", "/v1/models/m/aliases/old", NULL, 404, "no alias"},
    {"DELETE", "/v1/models/m@1", NULL, 409, "\"live\""},
    {"DELETE", "/v1/models/m@live", NULL, 422, "by its number"},

    {"POST", "/v1/models/n/predict", "{\"x\":1}", 404, "no model \"n\""},
    {"POST", "/v1/models/m/predict", "{\"x\":1", 400, "JSON"},
    {"POST", "/v1/models/m/predict", "{\"x\":\"tall\"}", 422, "tall"},
    {"POST", "/v1/models/m/predict?treshold=0.5", "{\"x\":1}", 422, "threshold"},
    {"POST", "/v1/models/m/predict?threshold=0.5", "{\"x\":1}", 422, "two classes"},
    {"POST", "/v1/models/m/predict?keep=a,b", "x,\"a,b\"\n1,2\n", 422, "A comma divides a list"},
    {"POST", "/v1/models/m/predict?dataset=d", "{\"x\":1}", 422, "only one"},
    {"POST", "/v1/models/m/transform", "{\"x\":1}", 422, "predict"},
    {"POST", "/v1/models/m/predicts", "{\"x\":1}", 404, "did you mean \"predict\""},
    {"POST", "/v1/models/m/train?C=1", "{\"algorithm\":\"svm\"}", 422, "C is in the query but"},
    {"POST", "/v1/models/m/train?algorithm=svm&params=C:1", "x\n1\n", 400, "in params"},
    {"POST", "/v1/models/m/train?algorithm=svm&params=1", "x\n1\n", 422, "JSON object"},
    {"PUT", "/v1/models/m/aliases/a", "[1]", 422, "not a JSON object"},
    {"GET", "/v1/models/m/predict", NULL, 405, "POST"},
    {"GET", "/v1/models/m/rules", NULL, 422, "association_rules"},
};

static const char *state_of(Daemon *daemon)
{
    static const char *const paths[] = {"/v1/datasets", "/v1/datasets/d/rows", "/v1/jobs",
                                        "/v1/models", "/v1/models/m/versions"};
    const char *state = "";
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        state = test_format("%s%s", state, api_send(daemon, "GET", paths[i])->text);
    return state;
}

static Daemon *daemon_with_a_model(const char *flags)
{
    Daemon *daemon = daemon_start(flags);
    api_put(daemon, "/v1/datasets/d", ROWS, 201);
    train_line(daemon, "m", 2, "");
    return daemon;
}

TEST(bad_requests_name_their_cause_and_change_nothing)
{
    Daemon *daemon = daemon_with_a_model(NULL);
    const char *before = state_of(daemon);
    g_autoptr(GString) wrong = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        const Reply *reply =
            api_send(daemon, refusals[i].method, refusals[i].path, .body = refusals[i].body);
        if (reply->status != refusals[i].status ||
            !strstr(string_at(reply->json, "error"), refusals[i].words))
            g_string_append_printf(wrong, "\n%s %s: %d %s", refusals[i].method, refusals[i].path,
                                   reply->status, reply->text);
    }
    ck_assert_msg(wrong->len == 0, "%.3000s", wrong->str);
    ck_assert(g_str_equal(state_of(daemon), before));
}

TEST(an_oversize_body_is_refused_and_changes_nothing)
{
    Daemon *daemon = daemon_with_a_model("--max-body 1K");
    const char *before = state_of(daemon), *body = test_format("x,y\n1,2\n2,%02000d\n", 4);
    assert_error(api_put(daemon, "/v1/datasets/d", body, 413), "max-body");
    assert_error(api_post(daemon, LINEAR, body, 413), "max-body");
    ck_assert(g_str_equal(state_of(daemon), before));
}
