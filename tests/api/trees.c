#include "support/daemon.h"

static const cJSON *post_training(Daemon *daemon, const char *options, const char *csv, int status)
{
    const char *path =
        test_format("/v1/models/m/train?target=y&validation=none&wait=120&algorithm=%s", options);
    return api_post(daemon, path, csv, status);
}

/* Returns the model document. */
static const cJSON *train(Daemon *daemon, const char *options, const char *csv)
{
    return json_at(post_training(daemon, options, csv, 201), "model");
}

static const char *predictions(Daemon *daemon, const char *rows)
{
    return printed_at(api_post(daemon, "/v1/models/m/predict", rows, 200), "predictions");
}

static const Reply *printed_tree(Daemon *daemon, const char *format)
{
    const Reply *reply =
        api_send(daemon, "GET", test_format("/v1/models/m/tree?format=%s", format));
    expect_status(reply, 200);
    return reply;
}

static const char going_out[] = "weather,temperature,humidity,y\n"
                                "Sunny,High,High,No\nSunny,High,Normal,Yes\n"
                                "Overcast,High,High,Yes\nRainy,Mild,High,Yes\n"
                                "Rainy,Low,Normal,Yes\nRainy,Low,High,No\n";

TEST_EACH(the_textbook_tree_starts_from_humidity, 2)
{
    Daemon *daemon = daemon_start(NULL);
    const char *options =
        test_format("decision_tree&split=multiway&criterion=%s", _i ? "gain_ratio" : "entropy");
    const cJSON *root = json_at(train(daemon, options, going_out), "details.root");
    ck_assert_str_eq(string_at(root, "feature"), "humidity");
    assert_near(number_at(root, "scores.weather"), _i ? 0.086225 : 0.125815, 1e-6);
    assert_near(number_at(root, "scores.temperature"), _i ? 0.086225 : 0.125815, 1e-6);
    assert_near(number_at(root, "scores.humidity"), _i ? 0.274018 : 0.251629, 1e-6);
    assert_near(number_at(api_get(daemon, "/v1/models/m/tree", 200), "nodes.0.impurity"), 0.918296,
                1e-6);
    ck_assert_str_eq(predictions(daemon, going_out), "['No','Yes','Yes','Yes','Yes','No']");
}

TEST_EACH(close_values_are_split, 2)
{
    Daemon *daemon = daemon_start(NULL);
    const char *const pairs[][2] = {{"0.3", "0.30000000000000004"},
                                    {"0.30000000000000004", "0.3000000000000001"},
                                    {"-5e-324", "0"},
                                    {"1.6e308", "1.7e308"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const char *csv = test_format("x,y\n%s,A\n%s,B\n", pairs[i][0], pairs[i][1]);
        train(daemon, _i ? "random_forest&bootstrap=false" : "decision_tree", csv);
        ck_assert_str_eq(predictions(daemon, csv), "['A','B']");
    }
}

/* The work is quadratic in the depth, and takes a minute in full under ThreadSanitizer. */
#ifdef __SANITIZE_THREAD__
enum { DEEP_ROWS = 4000 };
#else
enum { DEEP_ROWS = 20000 };
#endif

TEST(a_very_deep_tree_fits_stores_prints_and_predicts)
{
    enum { MAX_BYTES_PER_NODE = 200 };
    Daemon *daemon = daemon_start(NULL);
    g_autoptr(GString) csv = g_string_new("x,y\n");
    for (int x = 0; x < DEEP_ROWS; x++)
        g_string_append_printf(csv, "%d,%d\n", x, x % 2);
    const cJSON *model = train(daemon, "decision_tree", csv->str);
    assert_near(number_at(model, "details.depth"), DEEP_ROWS - 1, 0);
    assert_near(number_at(model, "metrics.training.accuracy"), 1, 0);

    daemon_restart(daemon);
    ck_assert_str_eq(
        predictions(daemon, test_format("x\n0\n1\n%d\n%d\n", DEEP_ROWS - 2, DEEP_ROWS - 1)),
        "[0,1,0,1]");
    const char *const formats[][2] = {{"json", test_format("\"depth\":%d", DEEP_ROWS - 1)},
                                      {"text", test_format("[depth %d] x > ", DEEP_ROWS - 1)},
                                      {"dot", test_format("-> %d ", 2 * DEEP_ROWS - 2)}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const Reply *reply = printed_tree(daemon, formats[i][0]);
        assert_contains(reply->text, formats[i][1]);
        ck_assert_uint_lt(reply->length, 2 * DEEP_ROWS * MAX_BYTES_PER_NODE);
    }
}

TEST(a_tree_is_shown_in_three_formats)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "decision_tree&scale=true",
          "age,port,y\n10,Cork,no\n,Cork,no\n20,Oslo,no\n25,Bonn,no\n"
          "40,Cork,yes\n50,Bonn,yes\n60,Cork,yes\n45,Oslo,no\n");
    const cJSON *tree = printed_tree(daemon, "json")->json;
    ck_assert_str_eq(printed_at(tree, "nodes.0"),
                     "{'id':0,'depth':0,'weight':8,'prediction':'no','probabilities':{'no':0.625,"
                     "'yes':0.375},'impurity':0.46875,'feature':'age','threshold':32.5,"
                     "'fallback':1,'children':[1,2]}");
    ck_assert_str_eq(printed_at(tree, "nodes.2.categories"), "[['Oslo'],['Bonn','Cork']]");
    ck_assert_str_eq(printed_at(tree, "warnings"), "[]");

    const Reply *text = printed_tree(daemon, "text");
    assert_contains(reply_header(text, "Content-Type"), "text/plain");
    ck_assert_str_eq(text->text, "age <= 32.5 or missing: no (100% of 4)\n"
                                 "age > 32.5\n"
                                 "|  port = Oslo: no (100% of 1)\n"
                                 "|  port in {Bonn, Cork}: yes (100% of 3)\n");
    assert_contains(printed_tree(daemon, "dot")->text,
                    "  2 [label=\"port\"];\n  0 -> 2 [label=\"> 32.5\"];\n");
}

TEST(names_stay_text_in_rules_and_drawings)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "decision_tree", "\"a\"\"];\\\",y\n1,\"p\nq\"\n2,&lt;\n");
    const char *dot = printed_tree(daemon, "dot")->text;
    assert_contains(dot, "0 [label=\"a\\\"];\\\\\"];\n");
    assert_contains(dot, "&amp;lt;");
    assert_contains(printed_tree(daemon, "text")->text, ": p q (");
}

TEST(a_forest_shows_the_tree_at_an_index)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "random_forest&n_estimators=3", going_out);
    const cJSON *tree = api_get(daemon, "/v1/models/m/tree?index=2", 200);
    assert_near(number_at(tree, "trees"), 3, 0);
    assert_near(number_at(tree, "nodes.0.weight"), 6, 0);
    assert_error(api_get(daemon, "/v1/models/m/tree?index=3", 422), "from 0 to 2");
}

TEST(parameters_that_do_not_suit_are_refused)
{
    Daemon *daemon = daemon_start(NULL);
    const char *const refusals[][2] = {
        {"decision_tree&criterion=squared_error&task=classification", "is for regression"},
        {"random_forest&criterion=gini", "task=classification"},
        {"decision_tree&class_weight=balanced", "is for classification"},
        {"decision_tree&min_samples_leaf=2.5", "whole number"},
        {"random_forest&max_features=1.5", "whole number"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        assert_error(post_training(daemon, refusals[i][0], "x,y\n1,1\n2,2\n3,4\n", 422),
                     refusals[i][1]);
}

/* Trains on `rows` rows whose target cycles through `values` multiples of `step`. */
static const char *default_task(Daemon *daemon, int rows, int values, double step)
{
    g_autoptr(GString) csv = g_string_new("x,y\n");
    for (int row = 0; row < rows; row++)
        g_string_append_printf(csv, "%d,%g\n", row, row % values * step);
    return string_at(train(daemon, "decision_tree", csv->str), "task");
}

TEST(the_task_follows_the_target_unless_the_live_version_has_one)
{
    const struct {
        int rows, values;
        double step;
        const char *task;
    } targets[] = {
        {4, 2, 0.5, "classification"}, {200, 20, 1, "classification"}, {199, 20, 1, "regression"},
        {210, 21, 1, "regression"},    {90, 3, 0.5, "regression"},
    };
    Daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        ck_assert_str_eq(default_task(daemon, targets[i].rows, targets[i].values, targets[i].step),
                         targets[i].task);
        ck_assert_str_eq(default_task(daemon, 30, 3, 1), targets[i].task);
        api_delete(daemon, "/v1/models/m", 204);
    }
}

TEST(a_tree_can_be_cut_at_any_depth)
{
    Daemon *daemon = daemon_start(NULL);
    int deepest = (int)number_at(train(daemon, "decision_tree", going_out), "details.depth");
    const cJSON *whole = json_at(api_get(daemon, "/v1/models/m/tree", 200), "nodes");
    for (int depth = 0; depth <= deepest + 1; depth++) {
        const cJSON *top = api_get(daemon, test_format("/v1/models/m/tree?depth=%d", depth), 200);
        const cJSON *node = json_at(top, "nodes")->child, *full = whole->child;
        for (; full && number_at(full, "depth") <= depth; full = full->next, node = node->next) {
            if (number_at(full, "depth") < depth || length_at(full, "children") == 0) {
                ck_assert_str_eq(printed_at(node, ""), printed_at(full, ""));
                continue;
            }
            ck_assert(cJSON_IsTrue(json_at(node, "truncated")) && !json_find(node, "fallback"));
            ck_assert_str_eq(printed_at(node, "children"), "[]");
            ck_assert_str_eq(printed_at(node, "categories"), printed_at(full, "categories"));
        }
        ck_assert_ptr_null(node);
    }
    ck_assert_str_eq(printed_tree(daemon, "text&depth=1")->text,
                     "humidity = High: No (50% of 4) ...\nhumidity = Normal: Yes (100% of 2)\n");
    const char *drawing = printed_tree(daemon, "dot&depth=1")->text;
    ck_assert(strstr(drawing, "0 -> 2") && !strstr(drawing, "-> 3"));
    api_get(daemon, "/v1/models/m/tree?depth=-1", 422);
}
