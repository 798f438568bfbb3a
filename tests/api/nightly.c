/* The nightly recipe in docs/recipes.md, through a year's bad months. */
#include "support/daemon.h"
#include "support/samples.h"

#define HEADER "months,calls,plan,churned"

/* Writes a customer, and says whether they left. */
static bool customer(GString *csv, Rng *rng)
{
    double months = 60 * rng_uniform(rng), calls = (double)rng_below(rng, 6);
    bool basic = rng_below(rng, 2);
    g_string_append_printf(csv, "%.2f,%g,%s,", months, calls, basic ? "basic" : "plus");
    return rng_uniform(rng) < 1 / (1 + exp(0.09 * months - 0.7 * calls - basic + 1));
}

static void write_label(GString *csv, bool left)
{
    g_string_append(csv, left ? "yes" : "no");
}

static void good_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    write_label(csv, customer(csv, rng));
}

static void shuffled_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    customer(csv, rng);
    write_label(csv, rng_uniform(rng) < 0.3);
}

static void flipped_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    bool left = customer(csv, rng);
    write_label(csv, left != (rng_uniform(rng) < 0.4));
}

static void inverted_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    write_label(csv, !customer(csv, rng));
}

static void unknown_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    customer(csv, rng);
    write_label(csv, false);
}

static const cJSON *night(Daemon *daemon, const char *month, const char *promote)
{
    if (month)
        api_post(daemon, "/v1/datasets/history/rows", month, 200);
    return api_post(daemon, "/v1/models/churn/train?wait=100",
                    test_format("{'algorithm':'logistic_regression','dataset':'history',"
                                "'target':'churned','promote':%s}",
                                promote),
                    201);
}

static Daemon *with_history(void)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/history", generated_csv(HEADER, 800, 1, good_row), 201);
    night(daemon, NULL, "'auto'");
    return daemon;
}

static void assert_live(Daemon *daemon, int version)
{
    assert_near(number_at(api_get(daemon, "/v1/models/churn", 200), "version"), version, 0);
}

static const struct {
    void (*row)(GString *csv, size_t row, Rng *rng);
    const char *reason;
} bad_months[] = {
    {shuffled_row, "live stays at version 2"},
    {flipped_row, "live stays at version 2"},
    {inverted_row, "changed their meaning"},
    {unknown_row, "not yet known"},
};

TEST_EACH(a_bad_month_is_stored_and_not_served, G_N_ELEMENTS(bad_months))
{
    Daemon *daemon = with_history();
    night(daemon, generated_csv(HEADER, 300, 2, good_row), "'auto'");
    assert_live(daemon, 2);

    daemon_restart(daemon);
    const cJSON *job = night(daemon, generated_csv(HEADER, 300, 3, bad_months[_i].row), "'auto'");
    assert_contains(string_at(job, "promotion"), bad_months[_i].reason);
    night(daemon, NULL, "'if_better'");
    night(daemon, generated_csv(HEADER, 30, 4, good_row), "'auto'");
    assert_live(daemon, 2);
    api_get(daemon, "/v1/models/churn@5", 200);

    night(daemon, NULL, "true");
    assert_live(daemon, 6);
}

TEST(a_rollback_outlasts_the_nightly_run)
{
    Daemon *daemon = with_history();
    night(daemon, generated_csv(HEADER, 300, 2, good_row), "'if_better'");
    api_put(daemon, "/v1/models/churn/aliases/live", "{'version':1}", 200);
    night(daemon, generated_csv(HEADER, 3000, 3, good_row), "'if_better'");
    night(daemon, NULL, "'auto'");
    assert_live(daemon, 1);

    api_delete(daemon, "/v1/models/churn/aliases/live", 204);
    night(daemon, NULL, "'auto'");
    assert_live(daemon, 5);
}

TEST(a_retried_append_does_not_raise_the_bar_for_later_versions)
{
    Daemon *daemon = with_history();
    const char *month = generated_csv(HEADER, 400, 2, good_row);
    night(daemon, month, "'auto'");
    assert_contains(
        string_at(night(daemon, month, "'auto'"), "model.metrics.validation.description"),
        "copies");
    night(daemon, generated_csv(HEADER, 400, 3, good_row), "'auto'");
    assert_live(daemon, 4);
}
