#include "support/daemon.h"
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
    assert_near(number_at(anew, "rows"), 200, 0);
    assert_near(number_at(anew, "features.0.psi"), 0, 0);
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
}
