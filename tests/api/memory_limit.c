/* Work that cannot fit is refused, while another client's predictions go on. */
#include "support/samples.h"
#include "support/training.h"
#include "support/wire.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Sanitizers are slow and take memory of their own, so they get a smaller limit to overrun. */
enum { LIMIT_MB = TEST_SANITIZED ? 32 : 128, MAX_RESIDENT_BYTES = (LIMIT_MB + 64) << 20 };

typedef struct {
    Daemon *daemon;
    atomic_bool done;
    pthread_t predictor;
} Scene;

static void *keep_predicting(void *context)
{
    Scene *scene = context;
    do {
        api_post(scene->daemon, "/v1/models/line/predict", "{'x':1}", 200);
        g_usleep(5000);
    } while (!scene->done);
    return NULL;
}

static void begin(Scene *scene)
{
    scene->daemon = daemon_start(test_format("--memory-limit %dM --threads 2", LIMIT_MB));
    train_line(scene->daemon, "line", 2, "");
    pthread_create(&scene->predictor, NULL, keep_predicting, scene);
}

/* `field` is VmRSS for now, or VmHWM for the peak. */
static size_t resident_bytes(const Daemon *daemon, const char *field)
{
    g_autofree char *status = NULL;
    ck_assert(g_file_get_contents(test_format("/proc/%d/status", daemon_pid(daemon)), &status, NULL,
                                  NULL));
    return strtoul(strstr(status, field) + strlen(field) + 1, NULL, 10) << 10;
}

static void end(Scene *scene)
{
    scene->done = true;
    pthread_join(scene->predictor, NULL);
    train_line(scene->daemon, "line", 3, "");
    if (!TEST_SANITIZED)
        ck_assert_uint_lt(resident_bytes(scene->daemon, "VmHWM"), MAX_RESIDENT_BYTES);
}

TEST(an_oversize_upload_is_refused)
{
    Scene scene = {0};
    begin(&scene);
    const char *csv = repeated_text("x,b,c,y\n", "1,2,3,4\n", (LIMIT_MB << 20) / 24);
    assert_error(api_put(scene.daemon, "/v1/datasets/d", csv, 413), "memory");
    assert_error(api_post(scene.daemon, "/v1/models/m/train?algorithm=pca", csv, 413), "memory");
    end(&scene);
}

static void append_gzipped(GByteArray *out, const char *text, size_t copies)
{
    Text packed = gzipped(text_of(text));
    for (size_t i = 0; i < copies; i++)
        g_byte_array_append(out, (const guint8 *)packed.bytes, (guint)packed.length);
}

/* Two that are stopped as they expand, and three that are small enough to be read. */
static const struct {
    const char *method, *path, *start, *piece, *end;
    int megabytes;
} bombs[] = {
    {"PUT", "/v1/datasets/d", "x,y\n", "1,2\n", "", 10 * LIMIT_MB},
    {"PUT", "/v1/datasets/d", "x\n", "aaaa", "", 2 * LIMIT_MB},
    {"PUT", "/v1/datasets/d", "x,y\n", "1,2\n", "", LIMIT_MB * 2 / 5},
    {"POST", "/v1/models/line/predict", "x\n", "1\n", "", LIMIT_MB * 2 / 5},
    {"POST", "/v1/models/line/predict", "[", "[1],", "[1]]", LIMIT_MB * 2 / 5},
};

TEST_EACH(a_compression_bomb_is_refused, G_N_ELEMENTS(bombs))
{
    g_autoptr(GByteArray) bomb = g_byte_array_new();
    const char *piece = bombs[_i].piece;
    append_gzipped(bomb, bombs[_i].start, 1);
    append_gzipped(bomb, repeated_text("", piece, (1 << 20) / strlen(piece)),
                   (size_t)bombs[_i].megabytes);
    append_gzipped(bomb, bombs[_i].end, 1);

    Scene scene = {0};
    begin(&scene);
    expect_status(api_send(scene.daemon, bombs[_i].method, bombs[_i].path,
                           .body = (char *)bomb->data, .length = bomb->len,
                           .headers = {"Content-Encoding: gzip"}),
                  413);
    end(&scene);
}

/* Each fit is small, but the held-out predictions of all are kept. */
TEST(a_search_that_cannot_fit_is_refused_at_once)
{
    Scene scene = {0};
    begin(&scene);
    const char *csv = generated_csv("a,b,y", (size_t)300 * LIMIT_MB, 1, noise_row);
    api_put(scene.daemon, "/v1/datasets/d", csv, 201);
    const char *sixteen = "[2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17]";
    const char *request = test_format("{'algorithm':'decision_tree','dataset':'d','target':'y',"
                                      "'validation':{'folds':2},"
                                      "'search':{'max_depth':%s,'min_samples_leaf':%s}}",
                                      sixteen, sixteen);
    assert_error(api_post(scene.daemon, "/v1/models/m/train", request, 413), "try fewer settings");
    end(&scene);
}

TEST(runaway_jobs_are_refused_or_fail)
{
    Scene scene = {0};
    begin(&scene);
    api_put(scene.daemon, "/v1/datasets/d", generated_csv("a,b,y", 20000, 1, noise_row), 201);
    api_post(scene.daemon,
             "/v1/models/m/"
             "train?algorithm=random_forest&dataset=d&target=y&n_estimators=5000&validation=none&"
             "wait=100",
             NULL, 413);

    /* Each of the 2^26 subsets of these items is frequent. */
    const char *basket = "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z\n";
    const char *mine = "/v1/models/m/train?algorithm=association_rules&format=baskets&wait=100";
    assert_error(api_post(scene.daemon, mine, repeated_text("", basket, 10), 422), "min_support");
    end(&scene);
}

static double metric(Daemon *daemon, const char *name)
{
    const char *line =
        strstr(api_send(daemon, "GET", "/metrics")->text, test_format("\n%s ", name));
    return strtod(line + strlen(name) + 2, NULL);
}

/* A quarter of the limit. Its rows are long as CSV, so a socket cannot hold them. */
static void put_large_dataset(Daemon *daemon)
{
    api_put(daemon, "/v1/datasets/d",
            repeated_text("a,b\n", "1000000.125,2000000.25\n", (LIMIT_MB << 20) / 64), 201);
}

TEST(freed_memory_is_not_hoarded_and_comes_back)
{
    Scene scene = {0};
    begin(&scene);
    size_t idle = resident_bytes(scene.daemon, "VmRSS");
    put_large_dataset(scene.daemon);
    for (int i = 0; i < 4; i++) {
        api_get(scene.daemon, "/v1/datasets/d/rows?limit=1", 200);
        api_post(scene.daemon, "/v1/datasets/d/rows", "a,b\n1,2\n", 200);
    }
    api_delete(scene.daemon, "/v1/datasets/d", 204);
    end(&scene);
    while (!TEST_SANITIZED && resident_bytes(scene.daemon, "VmRSS") > idle + (24 << 20))
        g_usleep(50000);
}

TEST(connections_draw_on_the_budget_and_leave_most_of_it)
{
    enum { LIMIT = 32 << 20 };
    Daemon *daemon = daemon_start("--memory-limit 32M");
    int first = wire_connect(daemon_port(daemon));
    const Reply *reply;
    size_t open = 0;
    do {
        int socket = wire_connect(daemon_port(daemon));
        wire_send(socket, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
        reply = wire_receive(socket);
        ck_assert_uint_le(open++ * (32 << 10), LIMIT / 4);
    } while (reply->status == 200);
    assert_error(expect_status(reply, 503), "memory-limit");

    wire_send(first, "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n");
    const char *name = "\nfitd_memory_used_bytes ";
    ck_assert_double_gt(strtod(strstr(wire_receive(first)->text, name) + strlen(name), NULL),
                        LIMIT / 5.0);
}

TEST_EACH(unread_replies_wait_on_disk, 2)
{
    enum { ROWS = 400000, LIMIT = 48 << 20 };
    int clients = _i ? 12 : 4; /* a stream holds only one segment, so it takes more of them */
    Daemon *daemon = daemon_start("--memory-limit 48M");
    api_put(daemon, "/v1/datasets/d", repeated_text("a,b\n", "1000000.125,2000000.25\n", ROWS),
            201);
    const char *path = "/v1/datasets/d/rows?limit=400000";
    const char *accept = _i ? "Accept: text/csv" : "Accept: application/json";
    int socket = -1;
    for (int i = 0; i < clients; i++) {
        socket = wire_connect(daemon_port(daemon));
        wire_send(socket,
                  test_format("GET %s HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n", path, accept));
        ck_assert(wire_is_readable(socket, 60000));
    }
    ck_assert_double_lt(metric(daemon, "fitd_memory_used_bytes"), LIMIT / 4.0 + (1 << 20));
    const Reply *waited = wire_receive(socket);
    ck_assert_int_eq(waited->status, 200);
    ck_assert_uint_gt(waited->length, ROWS * strlen("1000000.125,2000000.25"));
    ck_assert(g_str_equal(waited->text, api_send(daemon, "GET", path, .headers = {accept})->text));
}

/* A stream that is not read keeps a small table in memory for as long as the test wants. */
TEST(a_passing_shortage_is_to_be_retried)
{
    Daemon *daemon = daemon_start("--memory-limit 32M");
    api_put(daemon, "/v1/datasets/small",
            repeated_text("a,b\n", "1000000.123456789,2000000.123456789\n", 400000), 201);
    api_post(daemon, "/v1/models/m/train?algorithm=pca&n_components=2&wait=60",
             "a,b\n1,2\n2,5\n4,3\n", 201);
    const char *large = repeated_text("a,b\n", "1,2\n", 1350000);
    api_put(daemon, "/v1/datasets/large", large, 201);

    int reader = wire_connect(daemon_port(daemon));
    wire_send(reader, "POST /v1/models/m/transform?dataset=small HTTP/1.1\r\nHost: localhost\r\n"
                      "Content-Length: 0\r\nAccept: text/csv\r\n\r\n");
    ck_assert(wire_is_readable(reader, 60000));
    const char *path = "/v1/datasets/large/histograms";
    const Reply *refusal = api_send(daemon, "GET", path);
    assert_error(expect_status(refusal, 503), "other work");
    ck_assert_str_eq(reply_header(refusal, "Retry-After"), "1");

    for (char unread[1 << 16]; api_send(daemon, "GET", path)->status == 503;)
        while (wire_is_readable(reader, 50))
            ck_assert_int_gt(read(reader, unread, sizeof unread), 0);
    api_get(daemon, path, 200);
}

/* No reader of a table drops these pages, since each body is refused in its first line. */
TEST_EACH(a_body_larger_than_the_limit_does_not_stay_resident, 2)
{
    Scene scene = {0};
    begin(&scene);
    const char *body = repeated_text(_i ? "{\"data\":[\"" : "", "aaaaaaaa", (LIMIT_MB << 20) / 4);
    const Reply *reply = _i ? api_send(scene.daemon, "POST", "/v1/models/m/train", .body = body)
                            : api_send(scene.daemon, "PUT", "/v1/datasets/d", .body = body);
    ck_assert_int_eq(reply->status / 100, 4);
    end(&scene);
}
