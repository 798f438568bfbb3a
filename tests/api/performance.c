#include "support/samples.h"
#include "support/training.h"

#define MODEL "/v1/models/m"

enum { ROWS = 120 };

/* For the header "id,a,b,y". Each is noisy enough to be missed at times. */
static void write_row(GString *csv, size_t row, Rng *rng, const char *const *labels)
{
    double a = rng_normal(rng), b = rng_normal(rng), y = a + 0.5 * b + 0.7 * rng_normal(rng);
    g_string_append_printf(csv, "%zu,%.3f,%.3f,", row, a, b);
    if (labels)
        g_string_append(csv, labels[(y > 0.3) + (y > 1.2)]);
    else
        g_string_append_printf(csv, "%.3f", y);
}

static void two_classes(GString *csv, size_t row, Rng *rng)
{
    write_row(csv, row, rng, (const char *[]){"stay", "leave", "leave"});
}

static void three_classes(GString *csv, size_t row, Rng *rng)
{
    write_row(csv, row, rng, (const char *[]){"stay", "pause", "leave"});
}

static void numbered_classes(GString *csv, size_t row, Rng *rng)
{
    write_row(csv, row, rng, (const char *[]){"0", "1", "1"});
}

static void quantities(GString *csv, size_t row, Rng *rng)
{
    write_row(csv, row, rng, NULL);
}

static const char *table(void (*row)(GString *, size_t, Rng *), uint64_t seed)
{
    return generated_csv("id,a,b,y", ROWS, seed, row);
}

static const cJSON *train(Daemon *daemon, const char *algorithm, const char *csv)
{
    return api_post(daemon,
                    test_format(MODEL
                                "/train?features=a,b&target=y&promote=true&wait=60&algorithm=%s",
                                algorithm),
                    csv, 201);
}

static Daemon *start(const char *algorithm, const char *csv)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, algorithm, csv);
    api_put(daemon, MODEL "/log", "{'key':['id']}", 200);
    return daemon;
}

/* Serves the rows and gives their outcomes. Returns what /evaluate says of them. */
static const cJSON *serve_and_label(Daemon *daemon, const char *csv)
{
    api_post(daemon, MODEL "/predict", csv, 200);
    api_post(daemon, MODEL "/outcomes", csv, 200);
    return api_post(daemon, MODEL "/evaluate", csv, 200);
}

static const cJSON *groups_by(Daemon *daemon, const char *query)
{
    return json_at(api_get(daemon, test_format(MODEL "/performance?by=%s", query), 200), "groups");
}

static const struct {
    const char *algorithm;
    void (*trained)(GString *, size_t, Rng *), (*served)(GString *, size_t, Rng *);
} cases[] = {
    {"logistic_regression", two_classes, two_classes},
    {"logistic_regression&costs={\"false_positive\":1,\"false_negative\":4}", numbered_classes,
     numbered_classes},
    {"naive_bayes", three_classes, three_classes},
    {"decision_tree", two_classes, three_classes},
    {"svm", two_classes, two_classes},
    {"svm", three_classes, three_classes},
    {"linear_regression", quantities, quantities},
};

TEST_EACH(the_metrics_are_those_of_evaluate, G_N_ELEMENTS(cases))
{
    Daemon *daemon = start(cases[_i].algorithm, table(cases[_i].trained, 1));
    const cJSON *evaluation = serve_and_label(daemon, table(cases[_i].served, 2));
    const cJSON *groups = groups_by(daemon, "");
    ck_assert_int_eq(cJSON_GetArraySize(groups), 1);
    assert_near(number_at(groups, "0.labelled"), ROWS, 0);
    ck_assert_str_eq(printed_at(groups, "0.metrics"), printed_at(evaluation, "metrics"));
    ck_assert_str_eq(printed_at(groups, "0.expected"), "null");
    if (json_find(evaluation, "classes"))
        ck_assert_str_eq(printed_at(groups, "0.classes"), printed_at(evaluation, "classes"));
    else
        assert_near(number_at(groups, "0.baseline.r2"), 0, 1e-12);
}

TEST(each_version_is_judged_by_its_own_classes_even_once_deleted)
{
    Daemon *daemon = start("logistic_regression", table(two_classes, 1));
    const cJSON *first = serve_and_label(daemon, table(two_classes, 2));
    train(daemon, "naive_bayes", table(three_classes, 3));
    const cJSON *second = serve_and_label(daemon, table(three_classes, 4));
    api_delete(daemon, MODEL "@1", 204);

    const cJSON *groups = groups_by(daemon, "version");
    ck_assert_str_eq(printed_at(groups, "0.classes"), "['leave','stay']");
    ck_assert_str_eq(printed_at(groups, "0.metrics"), printed_at(first, "metrics"));
    ck_assert_str_eq(printed_at(groups, "1.metrics"), printed_at(second, "metrics"));
    groups = groups_by(daemon, "");
    const char *means[] = {"metrics.accuracy", "metrics.log_loss"};
    for (size_t i = 0; i < G_N_ELEMENTS(means); i++)
        assert_near(number_at(groups->child, means[i]),
                    (number_at(first, means[i]) + number_at(second, means[i])) / 2, 1e-12);
}

TEST(rows_of_a_version_with_another_task_are_not_judged)
{
    Daemon *daemon = start("linear_regression", table(numbered_classes, 1));
    serve_and_label(daemon, table(numbered_classes, 2));
    train(daemon, "logistic_regression", table(numbered_classes, 1));
    const cJSON *evaluation = serve_and_label(daemon, table(numbered_classes, 3));
    for (int deleted = 0; deleted <= 1; deleted++) {
        if (deleted)
            api_delete(daemon, MODEL "@1", 204);
        const cJSON *groups = groups_by(daemon, "");
        assert_near(number_at(groups, "0.rows"), 2 * ROWS, 0);
        ck_assert_str_eq(printed_at(groups, "0.metrics"), printed_at(evaluation, "metrics"));
    }
}

/* 1 January 2021 was a Friday, in the last week of 2020. */
static const char history[] = "time,version,id,a,prediction,probability_leave,y\n"
                              "2020-12-31T23:59:59Z,1,1,5,leave,0.9,leave\n"
                              "2021-01-01T00:00:00Z,1,2,5,leave,0.8,stay\n"
                              "2021-01-03T12:00:00Z,1,3,6,stay,0.3,stay\n"
                              "2021-01-04T00:00:00Z,1,4,,stay,0.1,stay\n"
                              "2021-01-04T01:00:00Z,1,5,5,leave,0.6,leave\n"
                              "2021-01-05T00:00:00Z,1,6,5,leave,0.7,\n"
                              "2021-01-05T00:00:00Z,1,7,6,stay,0.2,\n"
                              "2021-01-05T00:00:00Z,1,8,6,stay,0.4,\n"
                              "2021-01-02T00:00:00Z,9,9,5,stay,0.25,\n";

static Daemon *start_with_history(void)
{
    Daemon *daemon = start("logistic_regression", table(two_classes, 1));
    ck_assert_str_eq(printed_at(api_get(daemon, MODEL "/performance", 200), "groups"), "[]");
    api_post(daemon, MODEL "/log/rows", history, 200);
    return daemon;
}

TEST(the_figures_are_the_plain_sums)
{
    const cJSON *reply = api_get(start_with_history(), MODEL "/performance", 200);
    const cJSON *group = json_at(reply, "groups.1");
    ck_assert_str_eq(string_at(group, "month"), "2021-01");
    ck_assert_str_eq(string_at(group, "positive"), "leave");
    const struct {
        const char *path;
        double value;
    } figures[] = {
        {"version", 1},
        {"rows", 7},
        {"labelled", 4},
        {"metrics.accuracy", 0.75},
        {"metrics.auc", 2.0 / 3},
        {"metrics.log_loss", -log(0.2 * 0.7 * 0.9 * 0.6) / 4},
        {"metrics.brier", (0.64 + 0.09 + 0.01 + 0.16) / 4},
        {"baseline.accuracy", 0.75},
        {"baseline.auc", 0.5},
        {"baseline.log_loss", -log(0.75 * 0.75 * 0.75 * 0.25) / 4},
        {"expected.rows", 3},
        {"expected.accuracy", (0.7 + 0.8 + 0.6) / 3},
        {"expected.error_rate", (0.3 + 0.2 + 0.4) / 3},
        {"expected.precision", 0.7},
        {"expected.recall", 0.7 / (0.7 + 0.2 + 0.4)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        assert_near(number_at(group, figures[i].path), figures[i].value, 1e-12);
    ck_assert_str_eq(printed_at(reply, "groups.2"),
                     "{'month':'2021-01','version':9,'rows':1,'labelled':0,"
                     "'classes':['leave','stay'],'positive':'leave','metrics':null,'baseline':null,"
                     "'expected':{'rows':1,'accuracy':0.75,'error_rate':0.25,'precision':null,"
                     "'recall':0}}");
}

/* Each group's members before `labelled`. */
static const char *outline(Daemon *daemon, const char *query)
{
    const char *text = "";
    for (const cJSON *group = groups_by(daemon, query)->child; group; group = group->next)
        for (const cJSON *member = group->child; strcmp(member->string, "labelled") != 0;
             member = member->next)
            text = test_format("%s%s%s", text, printed_at(group, member->string),
                               strcmp(member->string, "rows") == 0 ? ";" : " ");
    return text;
}

TEST(rows_are_grouped_and_narrowed)
{
    Daemon *daemon = start_with_history();
    ck_assert_str_eq(outline(daemon, "week"), "'2020-W53' 4;'2021-W01' 5;");
    ck_assert_str_eq(outline(daemon, "day&where={\"time\":{\"max\":\"2021-01-02\"}}"),
                     "'2020-12-31' 1;'2021-01-01' 1;'2021-01-02' 1;");
    ck_assert_str_eq(outline(daemon, "caller"), "null 9;");
    ck_assert_str_eq(outline(daemon, "column:a,prediction,month"),
                     "5 'leave' '2020-12' 1;5 'leave' '2021-01' 3;5 'stay' '2021-01' 1;"
                     "6 'stay' '2021-01' 3;null 'stay' '2021-01' 1;");
    ck_assert_str_eq(outline(daemon, "&where={\"version\":5}"), "");
    assert_error(api_get(daemon, MODEL "/performance?by=predicton", 422), "\"prediction\"");
    assert_error(api_get(daemon, MODEL "/performance?by=rows", 422), "by=column:rows");
    assert_error(api_get(daemon, MODEL "/performance?by=a,a", 422), "twice");
    train_line(daemon, "unlogged", 2, "");
    assert_error(api_get(daemon, "/v1/models/unlogged/performance", 404), "log");
}

TEST(inputs_that_are_named_like_outputs_are_not_taken_for_them)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = generated_csv("score_id,prediction,probability_rain,y", ROWS, 1, two_classes);
    api_post(daemon, MODEL "/train?algorithm=naive_bayes&target=y&exclude=score_id&wait=60", csv,
             201);
    api_put(daemon, MODEL "/log", "{'key':['score_id']}", 200);
    const cJSON *evaluation = serve_and_label(daemon, csv);
    ck_assert_str_eq(printed_at(groups_by(daemon, ""), "0.metrics"),
                     printed_at(evaluation, "metrics"));
}

TEST(a_model_with_no_target_has_only_counts)
{
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon, MODEL "/train?algorithm=isolation_forest&features=a,b&wait=60",
             table(quantities, 1), 201);
    api_put(daemon, MODEL "/log", "{}", 200);
    api_post(daemon, MODEL "/predict", table(quantities, 2), 200);
    ck_assert_str_eq(printed_at(groups_by(daemon, "version"), "0"),
                     "{'version':1,'rows':120,'labelled':0,'metrics':null,'baseline':null,"
                     "'expected':null}");
}

static double gauge(const char *metrics, const char *series)
{
    const char *line = strstr(metrics, test_format("\nfitd_model_%s ", series));
    return line ? g_ascii_strtod(strchr(line, ' '), NULL) : NAN;
}

/* The scores are found in the background. */
static const char *await_labelled(Daemon *daemon, double rows)
{
    for (;; g_usleep(5000)) {
        const char *metrics = api_send(daemon, "GET", "/metrics")->text;
        if (gauge(metrics, "recent_labelled_rows{model=\"m\"}") == rows)
            return metrics;
    }
}

TEST(gauges_set_the_real_score_beside_the_promise_of_the_version_that_served)
{
    Daemon *daemon = start("logistic_regression", table(two_classes, 1));
    ck_assert(!strstr(await_labelled(daemon, 0), "fitd_model_recent_score{"));
    const char *traffic = table(two_classes, 2);
    const cJSON *evaluation = api_post(daemon, MODEL "/evaluate", traffic, 200);
    api_post(daemon, MODEL "/predict", traffic, 200);
    train(daemon, "decision_tree", table(two_classes, 3));
    api_post(daemon, MODEL "/outcomes", traffic, 200);

    const char *metrics = await_labelled(daemon, ROWS);
    assert_near(gauge(metrics, "recent_score{model=\"m\",metric=\"auc\"}"),
                number_at(evaluation, "metrics.auc"), 0);
    assert_near(gauge(metrics, "validation_score{model=\"m\",metric=\"auc\"}"),
                number_at(api_get(daemon, MODEL "@1", 200), "score.value"), 0);
}

/* 500 rows on each of three days, a week apart. Only the first day's predictions are wrong. */
static void weekly_row(GString *csv, size_t row, Rng *rng G_GNUC_UNUSED)
{
    g_string_append_printf(csv, "2021-03-%02zu,1,%zu,%zu,%zu", 1 + row / 500 * 7, row,
                           row < 500 ? 0 : row, row);
}

TEST(older_outcomes_leave_the_recent_score)
{
    Daemon *daemon = start("linear_regression", table(quantities, 1));
    api_post(daemon, MODEL "/log/rows",
             generated_csv("time,version,id,prediction,y", 1500, 1, weekly_row), 200);
    assert_near(gauge(await_labelled(daemon, 1000), "recent_score{model=\"m\",metric=\"r2\"}"), 1,
                0);
    api_delete(daemon, MODEL "/log", 204);
    while (strstr(api_send(daemon, "GET", "/metrics")->text, "fitd_model_recent_score{"))
        g_usleep(5000);
}
