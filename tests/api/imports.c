/* Models from LightGBM and XGBoost. scripts/reference/imported.py makes the files and answers. */
#include "support/daemon.h"

enum { ASKED = 30 };

static const char *model_file(const char *name)
{
    return file_text(test_format("tests/fuzz/inputs/%s", name)).bytes;
}

static const char *table(void)
{
    return file_text("tests/reference/imported.csv").bytes;
}

static const cJSON *import(Daemon *daemon, const char *file, const char *query, int status)
{
    return expect_status(
        api_send(daemon, "POST", test_format("/v1/models/m/import?%s", query), .body = file),
        status);
}

static const char *replaced(const char *text, const char *old, const char *new)
{
    GString *copy = g_string_new(text);
    ck_assert_uint_gt(g_string_replace(copy, old, new, 1), 0);
    return test_keep(g_string_free(copy, false), g_free);
}

static void assert_answers(Daemon *daemon, const char *ref, const cJSON *expected)
{
    const cJSON *reply = api_post(daemon, test_format("/v1/models/%s/predict", ref), table(), 200);
    int each = cJSON_GetArraySize(expected) / ASKED;
    ck_assert_int_gt(each, 0);
    ck_assert_str_eq(printed_at(reply, "warnings"), "[]");
    for (int i = 0; i < ASKED * each; i++) {
        const char *path =
            json_find(reply, "probabilities")
                ? test_format("probabilities.%d.%d", i / each, each > 1 ? i % each : 1)
                : test_format("predictions.%d", i);
        assert_near(number_at(reply, path), document_number(cJSON_GetArrayItem(expected, i)), 1e-5);
    }
}

TEST(a_model_answers_as_its_library_does_and_survives_a_restart_and_an_export)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *cases = test_json(file_text("tests/reference/imported.json").bytes), *expected;
    ck_assert_int_eq(cJSON_GetArraySize(cases), 6);
    cJSON_ArrayForEach (expected, cases) {
        const char *name = expected->string;
        import(daemon, model_file(name), test_format("format=%.*s", (int)strcspn(name, "/"), name),
               201);
    }
    daemon_restart(daemon);
    int version = 0;
    cJSON_ArrayForEach (expected, cases) {
        const char *ref = test_format("m@%d", ++version);
        assert_answers(daemon, ref, expected);
        const Reply *file = api_send(daemon, "GET", test_format("/v1/models/%s/export", ref));
        expect_status(api_send(daemon, "POST", "/v1/models/copy/import?promote=true",
                               .body = file->text, .length = file->length),
                      201);
        assert_answers(daemon, "copy", expected);
    }
}

/* The tree gives 8 to the codes 2 and 70 and to a missing code. Otherwise it gives 2 if the float
 * of f1 is missing or below 0.1, and 4 if not. Its weight is 0.5, and so is the base score. */
TEST(older_spellings_of_xgboost_are_read)
{
    Daemon *daemon = daemon_start(NULL);
    import(daemon, model_file("xgboost/old-spelling"), "format=xgboost", 201);
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict",
                                  "f0,f1\n70,0\n,0\n5,\n5,0.09999999\n5,0.099999999\n", 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "[4.5,4.5,1.5,1.5,2.5]");
    ck_assert_str_eq(printed_at(reply, "warnings"), "[]");
    ck_assert(warning_in(api_post(daemon, "/v1/models/m/predict", "f0,f1\nred,0\n", 200),
                         "unseen_category"));
}

TEST(evaluation_finds_a_target_that_was_not_named)
{
    Daemon *daemon = daemon_start(NULL);
    import(daemon, model_file("lightgbm/binary"), "format=lightgbm", 201);
    api_put(daemon, "/v1/datasets/d", table(), 201);
    const cJSON *sent = api_post(daemon, "/v1/models/m/evaluate", table(), 200);
    const cJSON *stored = api_post(daemon, "/v1/models/m/evaluate?dataset=d", NULL, 200);
    ck_assert_double_gt(number_at(sent, "metrics.auc"), 0.8);
    ck_assert_str_eq(printed_at(sent, "metrics"), printed_at(stored, "metrics"));

    const char *rows = "id,plan,net_age,y\n1,plus,0,1\n2,max,1,1\n3,max,-3,0\n4,max,2,1\n";
    assert_error(api_post(daemon, "/v1/models/m/evaluate", rows, 422), "one of id, y");
    assert_error(api_post(daemon, "/v1/models/m/evaluate?target=plan", rows, 422), "not a feature");
    const cJSON *named = api_post(daemon, "/v1/models/m/evaluate?target=y", rows, 200);
    assert_near(number_at(named, "baseline.accuracy"), 0.75, 0);
}

TEST(calls_that_need_training_rows_say_so)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *model = import(daemon, model_file("xgboost/binary"), "format=xgboost", 201);
    ck_assert_str_eq(string_at(model, "imported_from"), "xgboost");
    const char *words = "imported from xgboost";
    assert_error(api_get(daemon, "/v1/models/m/importance", 422), words);
    assert_error(api_get(daemon, "/v1/models/m/dependence?feature=plan", 422), words);
    assert_error(api_get(daemon, "/v1/models/m/drift", 422), words);
    assert_error(api_post(daemon, "/v1/models/m/drift", table(), 422), words);
    assert_error(api_post(daemon, "/v1/models/m/predict?coverage=0.9", table(), 422), words);
    assert_contains(warning_in(api_get(daemon, "/v1/models/m/plots", 200), "no_plots"), words);

    api_post(daemon, "/v1/models/m/predict?reasons=1", table(), 200);
    api_get(daemon, "/v1/models", 200);
    ck_assert_uint_eq(length_at(api_get(daemon, "/v1/models/m/tree", 200), "nodes"), 7);
    assert_contains(api_send(daemon, "GET", "/v1/models/m/tree?format=text")->text, " or missing");
    const cJSON *inferred =
        api_post(daemon, "/v2/models/m/infer",
                 "{'inputs':[{'name':'plan','datatype':'BYTES','shape':[1],'data':['plus']},"
                 "{'name':'net age','datatype':'FP64','shape':[1],'data':[3]}]}",
                 200);
    ck_assert_str_eq(printed_at(inferred, "outputs.0.data"), "[1]");
}

TEST_EACH(a_trained_version_replaces_an_imported_one, 2)
{
    Daemon *daemon = daemon_start(NULL);
    import(daemon, model_file("lightgbm/binary"),
           _i ? "format=lightgbm&target=churned&classes=no,yes" : "format=lightgbm", 201);
    const cJSON *job =
        api_post(daemon, "/v1/models/m/train?algorithm=logistic_regression&target=churned&wait=60",
                 table(), 201);
    ck_assert_msg(cJSON_IsTrue(json_at(job, "promoted")), "%s", string_at(job, "promotion"));
    const char *file = model_file("xgboost/binary");
    ck_assert(cJSON_IsFalse(json_at(import(daemon, file, "format=xgboost", 201), "promoted")));
    ck_assert(cJSON_IsTrue(
        json_at(import(daemon, file, "format=xgboost&target=churned", 201), "promoted")));
}

TEST(bad_options_and_files_are_refused_by_name)
{
    static const struct {
        const char *file, *query, *old, *new, *words;
    } cases[] = {
        {"lightgbm/binary", "", .words = "send it with format=lightgbm"},
        {"xgboost/binary", "format=lightgbm", .words = "send it with format=xgboost"},
        {"xgboost/binary", "format=xgboost&classes=a,b,c", .words = "has 2 classes"},
        {"xgboost/binary", "format=xgboost&classes=a,a", .words = "distinct labels"},
        {"xgboost/tweedie", "format=xgboost&classes=a,b", .words = "predicts a number"},
        {"xgboost/binary", "format=xgboost&features=a", .words = "has 2 features"},
        {"xgboost/binary", "format=xgboost&features=a,a", .words = "is repeated"},
        {"xgboost/binary", "format=xgboost&target=plan", .words = "no feature has"},
        {"xgboost/binary", "format=xgboost&rounds=3", .words = "has 2 rounds"},
        {"xgboost/binary", "format=xgboost&categories={\"plan\":[\"a\"]}",
         .words = "only 1 levels"},
        {"xgboost/binary", "format=xgboost", "\"left_children\":[1", "\"left_children\":[2",
         "do not form a tree"},
        {"xgboost/binary", "format=xgboost", "\"tree_info\":[0", "\"tree_info\":[1", "tree_info"},
        {"lightgbm/binary", "format=lightgbm", "num_leaves=4", "num_leaves=2000000000",
         "leaf_value"},
        {"lightgbm/binary", "format=lightgbm", "end of trees", "", "last tree"},
        {"lightgbm/binary", "format=lightgbm", "is_linear=0", "is_linear=1", "linear trees"},
        {"lightgbm/binary", "format=lightgbm", "=binary", "=lambdarank", "objective lambdarank"},
    };
    Daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *file = model_file(cases[i].file);
        assert_error(import(daemon,
                            cases[i].old ? replaced(file, cases[i].old, cases[i].new) : file,
                            cases[i].query, 422),
                     cases[i].words);
    }
    assert_error(import(daemon, "\x80\x04\x95", "format=xgboost", 422), "pickle");
    assert_error(import(daemon, "fitdarrs", "target=y", 422), "applies only with format");
    api_get(daemon, "/v1/models/m", 404);
}
