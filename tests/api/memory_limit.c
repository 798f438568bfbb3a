/* Work that cannot fit is refused, while another client's predictions go on. */
#include "support/samples.h"
#include "support/training.h"
#include "support/wire.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Sanitizers are slow and take memory of their own, so they get a smaller limit to overrun. */
enum { LIMIT_MB = TEST_SANITIZED ? 32 : 128, MOST_RESIDENT_BYTES = 200000000 };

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

static size_t peak_resident_bytes(const Daemon *daemon)
{
    g_autofree char *status = NULL;
    ck_assert(g_file_get_contents(test_format("/proc/%d/status", daemon_pid(daemon)), &status, NULL,
                                  NULL));
    return strtoul(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL, 10) << 10;
}

static void end(Scene *scene)
{
    scene->done = true;
    pthread_join(scene->predictor, NULL);
    train_line(scene->daemon, "line", 3, "");
    if (!TEST_SANITIZED)
        ck_assert_uint_lt(peak_resident_bytes(scene->daemon), MOST_RESIDENT_BYTES);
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
