#include "support/training.h"
#include "support/wire.h"

#include <signal.h>

#define PREDICT "method=\"POST\",route=\"/v1/models/{ref}/predict\""

static const char *scrape(Daemon *daemon)
{
    const Reply *reply = api_send(daemon, "GET", "/metrics");
    expect_status(reply, 200);
    assert_contains(reply_header(reply, "Content-Type"), "text/plain; version=0.0.4");
    return reply->text;
}

static double sample(const char *metrics, const char *series)
{
    const char *start = test_format("\n%s ", series), *line = strstr(metrics, start);
    ck_assert_msg(line, "there is no %s", series);
    return g_ascii_strtod(line + strlen(start), NULL);
}

TEST(requests_are_counted_and_timed_by_their_routes)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "m", 1, "");
    for (int i = 0; i < 3; i++)
        slope_of(daemon, "m");
    api_post(daemon, "/v1/models/typed-by-a-user/predict", "{'x':1}", 404);
    api_get(daemon, "/typed-by-a-user", 404);

    const char *metrics = scrape(daemon);
    ck_assert(!strstr(metrics, "typed-by-a-user"));
    assert_near(sample(metrics, "fitd_http_requests_total{" PREDICT ",code=\"200\"}"), 3, 0);
    assert_near(sample(metrics, "fitd_http_requests_total{" PREDICT ",code=\"404\"}"), 1, 0);
    assert_near(
        sample(metrics, "fitd_http_requests_total{method=\"other\",route=\"other\",code=\"404\"}"),
        1, 0);
    assert_near(sample(metrics, "fitd_http_request_duration_seconds_count{" PREDICT "}"), 4, 0);
    assert_near(
        sample(metrics, "fitd_http_request_duration_seconds_bucket{" PREDICT ",le=\"+Inf\"}"), 4,
        0);
    ck_assert(sample(metrics, "fitd_http_request_duration_seconds_sum{" PREDICT "}") > 0);
}

TEST(jobs_and_memory_are_measured)
{
    Daemon *daemon = daemon_start("--memory-limit 256M");
    train_line(daemon, "m", 1, "");
    slope_of(daemon, "m");
    slope_of(daemon, "m@1");
    await_state(daemon, submit_endless(daemon, "slow"), "running");
    submit_line(daemon, "slow", 1);

    const char *metrics = scrape(daemon);
    assert_near(sample(metrics, "fitd_jobs{state=\"succeeded\"}"), 1, 0);
    assert_near(sample(metrics, "fitd_jobs{state=\"failed\"}"), 0, 0);
    assert_near(sample(metrics, "fitd_jobs{state=\"queued\"}") +
                    sample(metrics, "fitd_jobs{state=\"running\"}"),
                2, 0);
    assert_near(sample(metrics, "fitd_memory_limit_bytes"), 256 << 20, 0);
    assert_near(sample(metrics, "fitd_loaded_models"), 1, 0);
    ck_assert(sample(metrics, "fitd_loaded_models_bytes") > 0);
    ck_assert(sample(metrics, "fitd_memory_used_bytes") > 0);
    ck_assert(sample(metrics, "process_resident_memory_bytes") > 1 << 20);
}

TEST(drift_agrees_with_the_models_own_report)
{
    Daemon *daemon = daemon_start(NULL);
    g_autoptr(GString) trained = g_string_new("x,y\n");
    g_autoptr(GString) served = g_string_new("x\n");
    for (int x = 0; x < 300; x++) {
        g_string_append_printf(trained, "%d,%d\n", x, 2 * x);
        g_string_append_printf(served, "%d\n", x + 1000);
    }
    api_post(daemon, "/v1/models/m/train?algorithm=linear_regression&target=y&wait=60",
             trained->str, 201);
    ck_assert(!strstr(scrape(daemon), "model=\"m\",version="));
    api_post(daemon, "/v1/models/m/predict", served->str, 200);

    const cJSON *drift = api_get(daemon, "/v1/models/m/drift", 200);
    const char *metrics = scrape(daemon);
    assert_near(sample(metrics, "fitd_drift_rows{model=\"m\",version=\"1\"}"), 300, 0);
    assert_near(sample(metrics, "fitd_drifted_features{model=\"m\",version=\"1\"}"), 1, 0);
    assert_near(sample(metrics, "fitd_drift_max_psi{model=\"m\",version=\"1\"}"),
                number_at(drift, "features.0.psi"), 0);
}

/* A request that is in flight keeps the daemon from exiting before it has answered. */
TEST(readiness_ends_when_the_daemon_begins_to_stop)
{
    Daemon *daemon = daemon_start(NULL);
    ck_assert_str_eq(string_at(api_get(daemon, "/readyz", 200), "role"), "primary");
    int probe = wire_connect(daemon_port(daemon)), waiter = wire_connect(daemon_port(daemon));
    wire_send(waiter, test_format("GET %s?wait=600 HTTP/1.1\r\nHost: localhost\r\n"
                                  "Content-Length: 1\r\nExpect: 100-continue\r\n\r\n",
                                  submit_endless(daemon, "slow")));
    wire_send(probe, "GET /readyz HTTP/1.1\r\nHost: localhost\r\n"
                     "Content-Length: 1\r\nExpect: 100-continue\r\n\r\n");
    expect_status(wire_receive(waiter), 100);
    expect_status(wire_receive(probe), 100);
    wire_send(waiter, " ");

    kill(daemon_pid(daemon), SIGTERM);
    ck_assert_int_ne(wire_receive(waiter)->status, 0); /* stopping ends its wait */
    wire_send(probe, " ");
    assert_error(expect_status(wire_receive(probe), 503), "stopping");
}
