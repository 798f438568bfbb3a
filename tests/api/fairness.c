#include "support/samples.h"
#include "support/training.h"
#include "support/wire.h"

#include <time.h>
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

/* A call that had not begun its reply is refused, and a stream ends without its last chunk. */
static void assert_given_up(int caller)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    char bytes[1 << 16];
    for (ssize_t count; (count = read(caller, bytes, sizeof bytes)) > 0;)
        g_string_append_len(reply, bytes, count);
    if (g_str_has_prefix(reply->str, "HTTP/1.1 200")) {
        assert_contains(reply->str, "chunked");
        ck_assert(!g_str_has_suffix(reply->str, "\r\n0\r\n\r\n"));
    } else {
        assert_contains(reply->str, "HTTP/1.1 503");
        assert_contains(reply->str, "stopping");
    }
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
        assert_given_up(callers[i]);
}

static void await_metric(Daemon *daemon, const char *line)
{
    while (!strstr(api_send(daemon, "GET", "/metrics")->text, line))
        g_usleep(2000);
}

static double processor_seconds(const Daemon *daemon)
{
    clockid_t clock;
    struct timespec used;
    ck_assert_int_eq(clock_getcpuclockid(daemon_pid(daemon), &clock), 0);
    ck_assert_int_eq(clock_gettime(clock, &used), 0);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

/* Waits until the daemon is idle, and returns the processor time that it has used. */
static double seconds_once_idle(const Daemon *daemon)
{
    for (;;) {
        double before = processor_seconds(daemon);
        g_usleep(100000);
        if (processor_seconds(daemon) - before < 0.001)
            return before;
    }
}

TEST_EACH(work_stops_when_its_callers_hang_up, 2)
{
    enum { TIMED_ROWS = 300 };
    int callers[CALLERS];
    Daemon *daemon = start_busy(_i ? "text/csv" : "application/json", callers);
    ck_assert(wire_is_readable(callers[0], 60000)); /* one stream has begun, and others wait */
    double at_hang_up = processor_seconds(daemon);
    for (size_t i = 0; i < CALLERS; i++)
        dup2(STDIN_FILENO, callers[i]); /* closes the socket */
    double at_idle = seconds_once_idle(daemon);
    api_post(daemon, "/v1/models/forest/explain", noise(TIMED_ROWS), 200);
    double per_row = (processor_seconds(daemon) - at_idle) / TIMED_ROWS;
    ck_assert_double_lt(at_idle - at_hang_up, per_row * CALLERS * SLOW_ROWS / 10);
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
