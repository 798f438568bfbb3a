#include "training.h"

#include "samples.h"

static const Reply *send_line(Daemon *daemon, const char *model, int slope, const char *options)
{
    const char *path =
        test_format("/v1/models/%s/train?algorithm=linear_regression&target=y&validation=none%s",
                    model, options);
    return api_send(daemon, "POST", path,
                    .body = test_format("x,y\n0,0\n1,%d\n3,%d\n", slope, 3 * slope));
}

const cJSON *train_line(Daemon *daemon, const char *model, int slope, const char *options)
{
    return expect_status(send_line(daemon, model, slope, test_format("&wait=60%s", options)), 201);
}

int slope_of(Daemon *daemon, const char *ref)
{
    const cJSON *reply =
        api_post(daemon, test_format("/v1/models/%s/predict", ref), "{'x':1}", 200);
    return (int)lround(number_at(reply, "predictions.0"));
}

static const char *location_of(const Reply *reply)
{
    expect_status(reply, 202);
    return reply_header(reply, "Location");
}

const char *submit_line(Daemon *daemon, const char *model, int slope)
{
    return location_of(send_line(daemon, model, slope, ""));
}

static const Reply *send_endless(Daemon *daemon, const char *model, size_t rows, double wait)
{
    const char *path =
        test_format("/v1/models/%s/train?algorithm=logistic_regression&target=y&validation=none"
                    "&solver=gd&learning_rate=1e-12&tol=0&max_iter=10000000&wait=%g",
                    model, wait);
    const char *csv = repeated_text("x,y\n", "1,a\n2,b\n3,a\n4,b\n", rows / 4);
    return api_send(daemon, "POST", path, .body = csv);
}

const char *submit_endless(Daemon *daemon, const char *model)
{
    return location_of(send_endless(daemon, model, 8000, 0));
}

const Reply *train_endless_table(Daemon *daemon, size_t megabytes, double wait)
{
    return send_endless(daemon, "m", (megabytes << 20) / (sizeof(double) + sizeof(uint32_t)), wait);
}

const cJSON *await_state(Daemon *daemon, const char *job, const char *state)
{
    for (;; g_usleep(2000)) {
        const cJSON *document = api_get(daemon, job, 200);
        if (g_str_equal(string_at(document, "state"), state))
            return document;
        ck_assert_msg(cJSON_IsNull(json_at(document, "finished")), "%s ended as %s: %s", job,
                      string_at(document, "state"), printed_at(document, "error"));
    }
}
