/* A served cell means what it meant in training, and a reply names those that are unlike any. */
#include "support/daemon.h"

enum { ROWS = 400 };

static void train(Daemon *daemon, const char *query, const char *rows)
{
    api_post(daemon, test_format("/v1/models/m/train?wait=60&validation=none&%s", query), rows,
             201);
}

static const cJSON *predict(Daemon *daemon, const char *rows)
{
    return api_post(daemon, "/v1/models/m/predict", rows, 200);
}

static const char *repeated(const char *header, const char *rows, size_t times)
{
    GString *csv = g_string_new(header);
    while (times-- > 0)
        g_string_append(csv, rows);
    return test_keep(g_string_free(csv, FALSE), g_free);
}

/* Two levels as training had them, and as they are sent. */
static const char *const spellings[][4] = {
    {"2", "3", "2.0", "3.0"},         {"07030", "10001", "7030", "10001"},
    {"7030", "1000", "07030", "1e3"}, {"False", "True", "0", "1"},
    {"no", "yes", "false", "true"},   {"N", "Y", "0.0", "1.0"},
    {"0", "1", "false", "true"},
};

TEST_EACH(a_level_or_label_is_found_by_its_value_in_every_call, G_N_ELEMENTS(spellings))
{
    const char *const *cells = spellings[_i];
    const char *rows = test_format("%s,%s\n%s,%s\n", cells[0], cells[0], cells[1], cells[1]);
    const char *trained = repeated("c,y\n", rows, ROWS / 2);
    rows = test_format("%s,%s\n%s,%s\n", cells[2], cells[2], cells[3], cells[3]);
    const char *sent = repeated("c,y\n", rows, ROWS / 2);
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=logistic_regression&target=y&types=c:category,y:category", trained);
    api_put(daemon, "/v1/datasets/d", sent, 201);

    predict(daemon, sent);
    assert_near(number_at(api_get(daemon, "/v1/models/m/drift", 200), "features.0.psi"), 0, 1e-12);
    static const char *const calls[] = {"predict", "explain", "evaluate"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        const char *path = test_format("/v1/models/m/%s", calls[i]);
        const char *right = printed_at(api_post(daemon, path, trained, 200), "");
        ck_assert(g_str_equal(printed_at(api_post(daemon, path, sent, 200), ""), right));
        path = test_format("%s?dataset=d", path);
        ck_assert(g_str_equal(printed_at(api_post(daemon, path, "", 200), ""), right));
    }

    const char *literal = cells[3], *type = g_str_equal(literal, "true") ? "BOOL" : "FP64";
    ck_assert_str_eq(string_at(predict(daemon, test_format("{'c':%s}", literal)), "predictions.0"),
                     cells[1]);
    const cJSON *reply =
        api_post(daemon, "/v2/models/m/infer",
                 test_format("{'inputs':[{'name':'c','datatype':'%s','shape':[1],'data':[%s]}]}",
                             type, literal),
                 200);
    ck_assert_str_eq(string_at(reply, "outputs.0.data.0"), cells[1]);
    ck_assert_ptr_null(json_find(reply, "parameters"));
    reply = api_post(daemon, test_format("/v1/models/m/explain?class=%s", cells[2]), sent, 200);
    ck_assert_str_eq(string_at(reply, "explanations.0.class"), cells[0]);
}

TEST(a_value_that_two_levels_share_is_unseen)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=decision_tree&target=y&types=c:category",
          repeated("c,y\n", "1.1,a\n1.10,b\n", 10));
    const cJSON *reply = predict(daemon, "c\n1.10\n1.1\n1.100\n");
    assert_contains(printed_at(reply, "predictions"), "['b','a',");
    assert_contains(warning_in(reply, "unseen_category"), "in row 3, \"c\"");
}

TEST(a_json_target_of_true_and_false_is_answered_in_booleans)
{
    const char *rows = repeated("[{'x':0,'y':false}", ",{'x':1,'y':false},{'x':9,'y':true}", 30);
    rows = test_format("%s]", rows);
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", rows, 201);
    api_post(daemon, "/v1/models/m/train?wait=60&algorithm=logistic_regression&target=y&dataset=d",
             "", 201);
    daemon_restart(daemon);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/models/m", 200), "classes"), "[false,true]");
    const cJSON *reply = api_get(daemon, "/v1/models/m/plots", 200);
    ck_assert_str_eq(printed_at(reply, "roc.0.class"), "true");
    ck_assert_str_eq(printed_at(reply, "effects.0.class"), "true");

    reply = api_post(daemon, "/v1/models/m/predict?coverage=0.9", "x\n0\n10\n", 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "[false,true]");
    ck_assert_str_eq(printed_at(reply, "classes"), "[false,true]");
    ck_assert_str_eq(printed_at(reply, "sets"), "[[false],[true]]");
    reply = api_post(daemon, "/v1/models/m/explain?class=false", "x\n0\n", 200);
    ck_assert_str_eq(printed_at(reply, "explanations.0.class"), "false");
    reply = api_post(daemon, "/v1/models/m/evaluate", "x,y\n0,0\n9,True\n9,maybe\n", 200);
    ck_assert_str_eq(printed_at(reply, "classes"), "[false,true,'maybe']");
    assert_near(number_at(reply, "metrics.accuracy"), 2.0 / 3, 1e-12);
    const Reply *csv = api_send(daemon, "POST", "/v1/models/m/predict", .body = "x\n0\n",
                                .headers = {"Accept: text/csv"});
    assert_contains(csv->text, "\nfalse,");

    const char *input = "'inputs':[{'name':'x','datatype':'FP64','shape':[2],'data':[0,10]}]";
    reply = api_post(
        daemon, "/v2/models/m/infer",
        test_format("{%s,'outputs':[{'name':'predict'},{'name':'predict_proba'}]}", input), 200);
    ck_assert_str_eq(string_at(reply, "outputs.0.datatype"), "BOOL");
    ck_assert_str_eq(printed_at(reply, "outputs.0.data"), "[false,true]");
    ck_assert_str_eq(string_at(reply, "outputs.1.parameters.classes"), "[false,true]");
    g_autofree char *request = g_strdelimit(
        g_strdup_printf(
            "{%s,'outputs':[{'name':'predict'}],'parameters':{'binary_data_output':true}}", input),
        "'", '"');
    const Reply *binary = api_send(daemon, "POST", "/v2/models/m/infer", .body = request);
    assert_contains(binary->text, "\"binary_data_size\":2");
    ck_assert_mem_eq(binary->text + binary->length - 3, "}\0\1", 3);

    train(daemon, "algorithm=decision_tree&target=y", "x,y\n0,false\n9,true\n");
    reply = api_post(daemon, "/v1/models/m@2/predict", "x\n0\n", 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "['false']");
}

/* `dose` runs from 0.5 to 15 and `day` through March 2024. Only `age` has gaps. */
static const char *patients(void)
{
    GString *csv = g_string_new("dose,age,ward,day,y\n");
    for (size_t row = 0; row < ROWS; row++)
        g_string_append_printf(csv, "%g,%s,%c,2024-03-%02zu,%zu.5\n", 0.5 + (double)(row % 30) / 2,
                               row == 7 ? "" : test_format("%zu", 20 + row % 53), "ab"[row % 2],
                               1 + row % 31, row % 97);
    return test_keep(g_string_free(csv, FALSE), g_free);
}

static const char odd_patients[] = "dose,age,ward,day,y\n"
                                   "16,,a,2026-08-01,\n"
                                   "55000,30,,2024-03-02,1\n"
                                   ",30,c,,1\n"
                                   "-999,30,a,1970-01-01,2\n";

static void assert_names_the_odd_cells(const char *warnings)
{
    g_auto(GStrv) pieces = g_strsplit(warnings, "\\", 0);
    g_autofree char *plain = g_strdelimit(g_strjoinv("", pieces), "\"", '\'');
    assert_contains(plain, "in rows 2 and 4, 'dose' has a value far outside its training range of "
                           "0.5 to 15, such as 55000;");
    assert_contains(plain, "in row 4, 'day' has a date decades from any in training, such as 1970");
    assert_contains(plain, "in row 3, 'dose' is missing");
    assert_contains(plain, "in row 3, 'day' is missing");
    assert_contains(plain, "in row 2, 'ward' is missing");
    assert_contains(plain, "in row 3, 'ward' has a category");
    ck_assert(!strstr(plain, "'age'") && !strstr(plain, "'day.") && !strstr(plain, "row 1"));
}

TEST(every_reply_names_the_columns_and_rows_that_are_unlike_training)
{
    static const char *const calls[][2] = {
        {"linear_regression&target=y", "predict"},
        {"random_forest&target=y", "explain"},
        {"svm&target=y", "evaluate"},
        {"pca&exclude=y", "transform"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        Daemon *daemon = daemon_start(NULL);
        api_post(daemon, test_format("/v1/models/m/train?wait=60&algorithm=%s", calls[i][0]),
                 patients(), 201);
        const char *path = test_format("/v1/models/m/%s", calls[i][1]);
        ck_assert_uint_eq(length_at(api_post(daemon, path, patients(), 200), "warnings"), 0);
        assert_names_the_odd_cells(
            printed_at(api_post(daemon, path, odd_patients, 200), "warnings"));
        if (g_str_equal(calls[i][1], "evaluate"))
            continue;
        const Reply *csv =
            api_send(daemon, "POST", path, .body = odd_patients, .headers = {"Accept: text/csv"});
        assert_names_the_odd_cells(reply_header(csv, "Fitd-Warnings"));
        const cJSON *reply =
            api_post(daemon, "/v2/models/m/infer",
                     "{'inputs':[{'name':'in','datatype':'BYTES','shape':[4,4],'data':["
                     "'16','','a','2026-08-01','55000','30','','2024-03-02',"
                     "'','30','c','','-999','30','a','1970-01-01']}]}",
                     200);
        assert_names_the_odd_cells(string_at(reply, "parameters.warnings"));
    }
}

TEST(many_rows_are_named_by_the_first_few_and_a_count)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=linear_regression&target=y&features=dose", patients());
    assert_contains(warning_in(predict(daemon, repeated("dose\n", "1\n1e6\n", 40)), "out_of_range"),
                    "in rows 2, 4, 6, 8, 10 and 35 more, \"dose\"");
}

TEST(a_month_is_unseen_only_once_training_has_spanned_a_year)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=decision_tree&target=y", "day,y\n2023-06-05,a\n2024-07-01,b\n");
    assert_contains(warning_in(predict(daemon, "day\n2024-12-02\n"), "unseen_category"), "Dec");
}

static const char *lognormal_rows(Rng *rng, size_t columns)
{
    GString *csv = g_string_new("y");
    for (size_t c = 0; c < columns; c++)
        g_string_append_printf(csv, ",x%zu", c);
    for (size_t row = 0; row < 1000; row++) {
        g_string_append_printf(csv, "\n%.5f", rng_normal(rng));
        for (size_t c = 0; c < columns; c++)
            g_string_append_printf(csv, ",%.5f", exp(1.5 * rng_normal(rng)));
    }
    return test_keep(g_string_free(csv, FALSE), g_free);
}

TEST(fresh_rows_of_heavy_tailed_columns_raise_no_alarm)
{
    Rng rng = rng_stream(1, 0);
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=linear_regression&target=y", lognormal_rows(&rng, 50));
    ck_assert_str_eq(printed_at(predict(daemon, lognormal_rows(&rng, 50)), "warnings"), "[]");
}
