#include "support/samples.h"
#include "support/training.h"
#include "support/wire.h"

#include <unistd.h>

enum { CALLERS = 10, SLOW_ROWS = 30000 };

static const char *noise(size_t rows)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GString *csv = g_string_new("a,b,y\n");
    for (size_t i = 0; i < 3 * rows; i++)
        g_string_append_printf(csv, "%d%c", g_rand_int_range(random, 0, 9999), ",,\n"[i % 3]);
    return test_keep(g_string_free(csv, false), g_free);
}

/* Each of these calls is many seconds of work, and there are more of them than workers. */
static Daemon *start_busy(const char *accept, int callers[CALLERS])
{
    Daemon *daemon = daemon_start("--threads 2");
    api_post(daemon,
             "/v1/models/forest/train?algorithm=random_forest&target=y&validation=none&wait=600",
             noise(1000), 201);
    train_line(daemon, "line", 2, "");
    train_line(daemon, "line", 3, "&promote=true");
    daemon_restart(daemon);
    const char *rows = noise(SLOW_ROWS);
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i] = wire_connect(daemon_port(daemon));
        wire_send(callers[i], test_format("POST /v1/models/forest/explain HTTP/1.1\r\n"
                                          "Host: localhost\r\nAccept: %s\r\n"
                                          "Content-Length: %zu\r\n\r\n%s",
                                          accept, strlen(rows), rows));
    }
    return daemon;
}

TEST(small_calls_and_a_stop_do_not_wait_for_long_calls)
{
    int callers[CALLERS];
    Daemon *daemon = start_busy("application/json", callers);
    api_put(daemon, "/v1/models/line/aliases/live", "{'version':1}", 200);
    ck_assert_int_eq(slope_of(daemon, "line"), 2);
    api_get(daemon, "/metrics", 200);
    api_get(daemon, "/v1/models", 200);
    api_post(daemon, "/v1/models/forest/predict", "{'a':1,'b':2}", 200);
    api_post(daemon, "/v1/models/forest/explain", "{'a':1,'b':2}", 200);
    api_put(daemon, "/v1/datasets/d", "x,y\n1,2\n2,4\n", 201);
    api_post(daemon, "/v1/models/m/train?wait=600", "{'algorithm':'pca','dataset':'d'}", 201);
    daemon_stop(daemon);
    for (size_t i = 0; i < CALLERS; i++)
        assert_error(expect_status(wire_receive(callers[i]), 503), "stopping");
}

static void await_metric(Daemon *daemon, const char *line)
{
    while (!strstr(api_send(daemon, "GET", "/metrics")->text, line))
        g_usleep(2000);
}

TEST_EACH(work_stops_when_its_callers_hang_up, 2)
{
    int callers[CALLERS];
    Daemon *daemon = start_busy(_i ? "text/csv" : "application/json", callers);
    api_post(daemon, "/v1/models/forest/explain", "{'a':1,'b':2}", 200);
    for (size_t i = 0; i < CALLERS; i++)
        dup2(STDIN_FILENO, callers[i]); /* closes the socket */
    await_metric(daemon, test_format("/explain\",code=\"409\"} %d\n", CALLERS));
}

TEST(a_call_that_queues_while_memory_is_short_gives_the_same_reply)
{
    Daemon *daemon = daemon_start("--memory-limit 64M");
    api_post(daemon,
             "/v1/models/forest/train?algorithm=random_forest&target=y&validation=none&wait=600",
             noise(200), 201);
    const char *path = "/v1/models/forest/explain?keep=y";
    const char *rows = test_format("%s,1,1\n", noise(200)); /* the gap gets a warning */
    const cJSON *alone = api_post(daemon, path, rows, 200);
    ck_assert_uint_gt(length_at(alone, "warnings"), 0);

    /* Unfinished bodies hold memory. */
    const char *spaces = repeated_text("", " ", 3 << 20);
    for (size_t i = 0; i < 5; i++)
        wire_send(wire_connect(daemon_port(daemon)),
                  test_format("PUT /v1/datasets/d HTTP/1.1\r\nHost: localhost\r\n"
                              "Content-Length: 4000000\r\n\r\n%s",
                              spaces));
    ck_assert(cJSON_Compare(alone, api_post(daemon, path, rows, 200), true));
    daemon_kill(daemon);
}

TEST(a_job_goes_on_when_the_caller_who_waits_for_it_hangs_up)
{
    Daemon *daemon = daemon_start(NULL);
    const char *endless = submit_endless(daemon, "m");
    int caller = wire_connect(daemon_port(daemon));
    wire_send(caller, "POST /v1/models/m/train?algorithm=linear_regression&target=y&wait=600"
                      " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 12\r\n\r\nx,y\n1,2\n2,4\n");
    dup2(STDIN_FILENO, caller);
    await_metric(daemon, "/train\",code=\"202\"} 2\n");
    api_post(daemon, test_format("%s/cancel", endless), NULL, 200);
    await_state(daemon, "/v1/jobs/2", "succeeded");
}

TEST(a_short_job_passes_any_number_of_long_ones)
{
    Daemon *daemon = daemon_start("--threads 1");
    const char *jobs[4];
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        jobs[i] = submit_endless(daemon, test_format("endless%zu", i));
    await_state(daemon, jobs[1], "queued");
    await_state(daemon, jobs[2], "queued");
    train_line(daemon, "m", 2, "");

    /* Those that were interrupted start again in their turn. */
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        await_state(daemon, jobs[i], "running");
        api_post(daemon, test_format("%s/cancel", jobs[i]), NULL, 200);
    }
}
