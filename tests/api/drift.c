#include "support/folder.h"
#include "support/samples.h"

#define HEADER "size,rooms,flag,town,note,sold"

typedef enum { NONE, SIZE, ROOMS, FLAG, TOWN, NOTE, SOLD, CHANGES } Change;
static const char *const changed[CHANGES] = {"", "size", "rooms", "flag", "town", "note", "sold"};
static Change change;
static int year = 2020;

static void house_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    static const char *const towns[] = {"Cork", "Sligo", "Ennis"};
    static const char *const words[] = {"quiet", "bright", "old", "roomy", "damp", "south facing"};
    g_string_append_printf(csv, "%.2f,", (80 + 20 * rng_normal(rng)) * (change == SIZE ? 2 : 1));
    g_string_append_printf(csv, "%zu,", (1 + rng_below(rng, 4)) << (change == ROOMS));
    g_string_append_printf(csv, "%d,", (rng_uniform(rng) < 0.3) << (change == FLAG));
    g_autofree char *town = g_ascii_strup(towns[rng_below(rng, 3)], -1);
    if (year > 2020)
        town[1] = g_ascii_tolower(town[1]);
    g_string_append_printf(csv, "%s,", change == TOWN && *town == 'C' ? "Bray" : town);
    for (size_t count = (6 + rng_below(rng, 6)) << (change == NOTE); count > 0; count--)
        g_string_append_printf(csv, "%s ", words[rng_below(rng, G_N_ELEMENTS(words))]);
    g_string_append_c(csv, ',');
    if (change != SOLD)
        g_string_append_printf(csv, "%d-03-%zu", year, 10 + rng_below(rng, 20));
}

static Daemon *start_with(const char *csv, const char *query)
{
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon, test_format("/v1/models/m/train?wait=100&%s", query), csv, 201);
    return daemon;
}

static const char *drifted_columns(Daemon *daemon)
{
    const char *names = "";
    const cJSON *features = json_at(api_get(daemon, "/v1/models/m/drift", 200), "features");
    for (const cJSON *feature = features->child; feature; feature = feature->next) {
        ck_assert(number_at(feature, "psi") >= 0);
        if (cJSON_IsTrue(json_at(feature, "drifted")))
            names = test_format("%s%s", names, string_at(feature, "name"));
    }
    return names;
}

/* The rows that are served come years later, and spell their towns in another case. */
TEST_EACH(changing_one_column_flags_that_column_alone, 2 * CHANGES)
{
    size_t rows = _i < CHANGES ? 150 : 1000;
    change = NONE;
    year = 2020;
    Daemon *daemon = start_with(generated_csv(HEADER, rows, 1, house_row), "algorithm=pca");
    change = (Change)(_i % CHANGES);
    year = 2024;
    api_post(daemon, "/v1/models/m/transform", generated_csv(HEADER, rows, 2, house_row), 200);
    ck_assert_str_eq(drifted_columns(daemon), changed[change]);
}

enum { WIDE = 200 };

static void wide_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    for (size_t c = 0; c < WIDE; c++)
        g_string_append_printf(csv, c > 0 ? ",%.3f" : "%.3f", rng_normal(rng));
}

TEST_EACH(small_samples_of_many_columns_raise_no_alarm, 3)
{
    const char *header = "c0";
    for (size_t c = 1; c < WIDE; c++)
        header = test_format("%s,c%zu", header, c);
    size_t rows = (size_t[]){20, 150, 1000}[_i];
    Daemon *daemon =
        start_with(generated_csv(header, rows, 1, wide_row), "algorithm=kmeans&n_clusters=1");
    api_post(daemon, "/v1/models/m/predict", generated_csv(header, 100, 2, wide_row), 200);
    ck_assert_str_eq(drifted_columns(daemon), "");
}

static void rising_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%zu.5,%.3f", row, rng_normal(rng));
}

static void stuck_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    g_string_append_printf(csv, "7,%.3f", rng_normal(rng));
}

TEST(drift_that_has_ended_is_forgotten_and_a_sorted_batch_is_sampled_fairly)
{
    const char *csv = generated_csv("x,y", 20000, 1, rising_row);
    Daemon *daemon = start_with(csv, "algorithm=linear_regression&target=y");
    api_post(daemon, "/v1/models/m/predict", generated_csv("x,y", 5000, 1, stuck_row), 200);
    ck_assert_str_eq(drifted_columns(daemon), "x");
    for (int call = 0; call < 2; call++)
        api_send(daemon, "POST", "/v1/models/m/predict", .body = csv,
                 .headers = {"Accept: text/csv"});
    const cJSON *drift = api_get(daemon, "/v1/models/m/drift", 200);
    assert_near(number_at(drift, "rows"), 5500, 0);
    assert_near(number_at(drift, "features.0.psi"), 0, 0.001);
}

static void halves_row(GString *csv, size_t row, Rng *rng G_GNUC_UNUSED)
{
    g_string_append_printf(csv, "%s,%zu.5", row % 2 ? "a" : "b", row);
}

TEST(only_served_rows_count_and_each_version_has_its_own)
{
    const char *csv = generated_csv("x,y", 200, 1, halves_row);
    Daemon *daemon = start_with(csv, "algorithm=linear_regression&target=y");
    api_post(daemon, "/v1/models/m/evaluate", csv, 200);
    api_post(daemon, "/v1/models/m/predict?coverage=2", csv, 422);
    for (int row = 0; row < 99; row++)
        api_post(daemon, "/v1/models/m@1/predict", row < 80 ? "{'x':'a'}" : "{'x':'b'}", 200);
    const cJSON *quiet = api_get(daemon, "/v1/models/m/drift", 200);
    assert_contains(warning_in(quiet, "too_few_rows"), "served 99");
    ck_assert_str_eq(printed_at(quiet, "features"),
                     "[{'name':'x','psi':null,'threshold':null,'drifted':false}]");

    api_post(daemon, "/v1/models/m/predict", "{'x':'b'}", 200);
    assert_near(number_at(api_get(daemon, "/v1/models/m@1/drift", 200), "features.0.psi"),
                0.3 * log(0.8 / 0.5) - 0.3 * log(0.2 / 0.5), 1e-12);
    api_post(daemon, "/v1/models/m/train?wait=100&algorithm=linear_regression&target=y", csv, 201);
    assert_near(number_at(api_get(daemon, "/v1/models/m@2/drift", 200), "rows"), 0, 0);

    daemon_restart(daemon);
    api_post(daemon, "/v1/models/m@1/predict", csv, 200);
    const cJSON *anew = api_get(daemon, "/v1/models/m@1/drift", 200);
    assert_near(number_at(anew, "rows"), 300, 0);
    assert_near(number_at(anew, "features.0.psi"), 0.1 * log(0.6 / 0.5) - 0.1 * log(0.4 / 0.5),
                1e-12);
}

static double shift;

static void line_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double x = rng_normal(rng) + shift, y = 2 * x + rng_normal(rng);
    g_string_append_printf(csv, "%.3f,%.3f,%.3f,%s,%s", x, rng_normal(rng), y, y > 0 ? "yes" : "no",
                           y > 1    ? "high"
                           : y > -1 ? "middle"
                                    : "low");
}

static const char *line_csv(size_t rows, uint64_t seed, double by)
{
    shift = by;
    return generated_csv("x,z,y,sign,band", rows, seed, line_row);
}

static Daemon *start_with_line(void)
{
    return start_with(line_csv(1000, 1, 0), "algorithm=linear_regression&target=y&features=x,z");
}

static void assert_drifted(const cJSON *drift, const char *path, bool drifted)
{
    ck_assert_str_eq(printed_at(drift, test_format("%s.drifted", path)),
                     drifted ? "true" : "false");
}

TEST(a_table_is_judged_by_itself_and_is_not_recorded)
{
    Daemon *daemon = start_with_line();
    const char *shifted = line_csv(500, 3, 1);
    api_post(daemon, "/v1/models/m/predict", line_csv(7000, 2, 0), 200);
    api_post(daemon, "/v1/models/m/predict", shifted, 200);
    ck_assert_str_eq(drifted_columns(daemon), "");

    api_put(daemon, "/v1/datasets/d", shifted, 201);
    const cJSON *alone = api_post(daemon, "/v1/models/m/drift", shifted, 200);
    assert_near(number_at(alone, "rows"), 500, 0);
    assert_drifted(alone, "features.0", true);
    assert_drifted(alone, "features.1", false);
    assert_drifted(alone, "prediction", true);
    ck_assert_str_eq(
        printed_at(api_post(daemon, "/v1/models/m/drift?dataset=d", NULL, 200), "features"),
        printed_at(alone, "features"));
    assert_contains(
        warning_in(api_post(daemon, "/v1/models/m/drift", "x,z\n1,2\n", 200), "too_few_rows"),
        "the table has 1");
    assert_near(number_at(api_get(daemon, "/v1/models/m/drift", 200), "days.0.rows"), 7500, 0);
}

/* A shallow tree's few values differ a little from fold to fold, and a forest's predictions for its
 * own rows are unlike those for others. */
static const char *const predictors[] = {
    "algorithm=decision_tree&target=y&max_depth=2",
    "algorithm=random_forest&target=sign&n_estimators=20",
    "algorithm=logistic_regression&target=band",
    "algorithm=kmeans&n_clusters=4",
    "algorithm=isolation_forest&n_estimators=20",
};

TEST_EACH(predictions_drift_only_when_the_rows_do, G_N_ELEMENTS(predictors))
{
    Daemon *daemon =
        start_with(line_csv(600, 1, 0), test_format("features=x,z&%s", predictors[_i]));
    for (int by = 0; by <= 2; by += 2)
        assert_drifted(api_post(daemon, "/v1/models/m/drift", line_csv(600, 2, by), 200),
                       "prediction", by > 0);
}

TEST(the_index_of_predicted_classes_is_that_of_their_fractions)
{
    g_autoptr(GString) csv = g_string_new("x,y\n");
    for (int row = 0; row < 300; row++)
        g_string_append_printf(csv, "%c,%c\n", "abc"[row % 3], "pqr"[row % 3]);
    Daemon *daemon = start_with(csv->str, "algorithm=decision_tree&target=y");
    g_string_assign(csv, "x\n");
    for (int row = 0; row < 200; row++)
        g_string_append_printf(csv, "%c\n", "aabc"[row % 4]);
    api_post(daemon, "/v1/models/m/predict", csv->str, 200);
    assert_near(number_at(api_get(daemon, "/v1/models/m/drift", 200), "prediction.psi"),
                log(1.5) / 6 - 2 * log(0.75) / 12, 1e-12);
}

TEST_EACH(predictions_are_counted_however_they_are_asked_for, 3)
{
    Daemon *daemon = start_with_line();
    const char *csv = line_csv(_i == 2 ? 17000 : 200, 2, 1);
    expect_status(api_send(daemon, "POST",
                           _i == 1 ? "/v1/models/m/predict?top=3" : "/v1/models/m/predict",
                           .body = csv, .headers = {_i == 2 ? "Accept: text/csv" : NULL}),
                  200);
    assert_near(number_at(api_get(daemon, "/v1/models/m/drift", 200), "prediction.psi"),
                number_at(api_post(daemon, "/v1/models/m/drift", csv, 200), "prediction.psi"),
                _i == 2 ? 0.15 : 0); /* so many rows are sampled */
}

TEST_EACH(without_held_out_predictions_there_is_no_verdict_on_them, 2)
{
    const char *csv = line_csv(200, 1, 0);
    Daemon *daemon = start_with(csv, _i ? "algorithm=pca"
                                        : "algorithm=linear_regression&target=y&validation=none");
    ck_assert_str_eq(printed_at(api_post(daemon, "/v1/models/m/drift", csv, 200), "prediction"),
                     "null");
}

static const char *days_ago(int days)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_utc(g_get_real_time() / G_USEC_PER_SEC - days * 86400L);
    g_autofree char *day = g_date_time_format(time, "%F");
    return test_format("%s", day);
}

/* Stops the daemon, makes all its counts so many days older, and starts it again. */
static void let_days_pass(Daemon *daemon, int days)
{
    daemon_stop(daemon);
    query_database(daemon, "datasets.db",
                   test_format("UPDATE drift SET day = day - %d WHERE day > 0", days));
    query_database(daemon, "datasets.db",
                   test_format("UPDATE drift SET served = served - %d * 86400", days));
    daemon_restart(daemon);
}

TEST(days_are_kept_apart_and_a_period_is_their_sum)
{
    Daemon *daemon = start_with_line();
    const char *usual = line_csv(300, 2, 0), *shifted = line_csv(200, 3, 2);
    api_post(daemon, "/v1/models/m/predict", usual, 200);
    let_days_pass(daemon, 40);
    api_post(daemon, "/v1/models/m/predict", shifted, 200);
    let_days_pass(daemon, 1);

    const cJSON *lately = api_get(daemon, "/v1/models/m/drift", 200);
    ck_assert_int_eq(cJSON_GetArraySize(json_at(lately, "days")), 1);
    ck_assert_str_eq(string_at(lately, "days.0.day"), days_ago(1));
    ck_assert_str_eq(printed_at(lately, "days.0.features"),
                     printed_at(api_post(daemon, "/v1/models/m/drift", shifted, 200), "features"));

    const char *both = test_format("%s\n%s", usual, strchr(shifted, '\n') + 1);
    const cJSON *whole =
        api_get(daemon, test_format("/v1/models/m/drift?from=%s", days_ago(41)), 200);
    assert_near(number_at(whole, "days.0.rows"), 300, 0);
    ck_assert_str_eq(printed_at(whole, "features"),
                     printed_at(api_post(daemon, "/v1/models/m/drift", both, 200), "features"));
    const char *early = test_format("/v1/models/m/drift?to=%s", days_ago(41));
    assert_near(number_at(api_get(daemon, early, 200), "rows"), 300, 0);
    assert_error(api_get(daemon, "/v1/models/m/drift?from=2026-02-30", 422), "must be a day");
    assert_error(api_get(daemon, "/v1/models/m/drift?from=2026-02-02&to=2026-02-01", 422), "later");

    let_days_pass(daemon, 359);
    assert_near(number_at(api_get(daemon, early, 200), "rows"), 200, 0);
    api_post(daemon, "/v1/models/m/train?wait=100&algorithm=pca", usual, 201);
    api_delete(daemon, "/v1/models/m@2", 204);
    daemon_stop(daemon);
    ck_assert_str_eq(
        query_database(daemon, "datasets.db", "SELECT count(*) FROM drift WHERE day > 0"), "1");
}

static const char *metrics_of(Daemon *daemon)
{
    return api_send(daemon, "GET", "/metrics")->text;
}

TEST(counts_outlast_unloading_and_restarts_but_not_their_version)
{
    Daemon *daemon = start_with_line();
    const char *train =
        "/v1/models/m/"
        "train?wait=100&algorithm=linear_regression&target=y&features=x,z&promote=true";
    api_post(daemon, "/v1/models/m/predict", line_csv(200, 2, 0), 200);
    api_post(daemon, train, line_csv(200, 1, 0), 201); /* this unloads version 1 */
    api_post(daemon, "/v1/models/m/predict", line_csv(150, 2, 2), 200);
    assert_near(number_at(api_get(daemon, "/v1/models/m@1/drift", 200), "rows"), 200, 0);

    let_days_pass(daemon, 1);
    const char *metrics = metrics_of(daemon);
    assert_contains(metrics, "fitd_loaded_models 0\n");
    assert_contains(metrics, "fitd_drift_rows{model=\"m\",version=\"2\"} 150\n");
    assert_contains(metrics, "fitd_drifted_features{model=\"m\",version=\"2\"} 1\n");
    assert_contains(metrics, "fitd_drifted_prediction{model=\"m\",version=\"2\"} 1\n");
    ck_assert(!strstr(metrics, "version=\"1\""));

    api_post(daemon, "/v1/models/m@1/predict", line_csv(10, 2, 0), 200);
    api_delete(daemon, "/v1/models/m@1", 204);
    daemon_stop(daemon);
    ck_assert_str_eq(
        query_database(daemon, "datasets.db", "SELECT group_concat(DISTINCT version) FROM drift"),
        "2");
}

TEST(damaged_counts_are_found_by_a_check_and_start_again)
{
    Daemon *daemon = start_with_line();
    const char *output;
    api_post(daemon, "/v1/models/m/predict", line_csv(200, 2, 0), 200);
    daemon_stop(daemon);
    query_database(daemon, "datasets.db", "UPDATE drift SET counts = substr(counts, 1, 99)");
    ck_assert_int_ne(daemon_run(test_format("check %s", daemon_folder(daemon)), &output), 0);
    assert_contains(output, "the drift of m@1");
    daemon_restart(daemon);
    api_post(daemon, "/v1/models/m/predict", line_csv(120, 2, 0), 200);
    assert_near(number_at(api_get(daemon, "/v1/models/m/drift", 200), "days.0.rows"), 120, 0);
}

TEST(a_kill_loses_only_the_last_moments)
{
    Daemon *daemon = start_with_line();
    api_post(daemon, "/v1/models/m/predict", line_csv(200, 2, 0), 200);
    while (!*query_database(daemon, "datasets.db", "SELECT 1 FROM drift"))
        g_usleep(20000);
    daemon_kill(daemon);
    daemon_restart(daemon);
    assert_near(number_at(api_get(daemon, "/v1/models/m/drift", 200), "rows"), 200, 0);
}

static void *predict_often(void *daemon)
{
    for (int call = 0; call < 100; call++)
        api_send(daemon, "POST", "/v1/models/m/predict", .body = "x\na\nb");
    return NULL;
}

TEST(calls_at_once_are_counted_whole_or_not_at_all)
{
    Daemon *daemon = start_with(generated_csv("x,y", 200, 1, halves_row),
                                "algorithm=linear_regression&target=y");
    GThread *other = g_thread_new(NULL, predict_often, daemon);
    api_get(daemon, "/v1/models/m/drift", 200);
    predict_often(daemon);
    g_thread_join(other);
    assert_near(number_at(api_get(daemon, "/v1/models/m/drift", 200), "features.0.psi"), 0, 0);
}

TEST(association_rules_have_no_drift)
{
    Daemon *daemon = start_with("tea,milk\ntea\n", "algorithm=association_rules&format=baskets");
    assert_error(api_get(daemon, "/v1/models/m/drift", 422), "has no /drift");
    assert_error(api_post(daemon, "/v1/models/m/drift", "x\n1\n", 422), "has no /drift");
}
