#include "support/training.h"

#include <pthread.h>

static const struct {
    const char *query, *body;
} forms[] = {
    {"&algorithm=linear_regression&target=y&exclude=z&alpha=2", "x,z,y\n0,7,0\n1,1,4\n2,5,8\n"},
    {"&algorithm=linear_regression&target=y&features=x&params=%7B%22alpha%22:2%7D",
     "{'columns':['x','y'],'rows':[[0,0],[1,4],[2,8]]}"},
    {"&algorithm=linear_regression&target=y&alpha=2",
     "{'x':0,'y':0}\n{'x':1,'y':4}\n{'x':2,'y':8}"},
    {"&algorithm=linear_regression&target=x1&alpha=2&header=false", "0,0\n1,4\n2,8\n"},
    {"&algorithm=linear_regression&target=y&alpha=2&dataset=d", NULL},
    {"", "{'algorithm':'linear_regression','target':'y','params':{'alpha':2},'dataset':'d'}"},
    {"", "{'data':[{'x':0,'y':0},{'x':1,'y':4},{'x':2,'y':8}],"
         "'algorithm':'linear_regression','target':'y','params':{'alpha':2}}"},
};

TEST_EACH(every_form_of_request_trains_the_same_model, G_N_ELEMENTS(forms))
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "x,y\n0,0\n1,4\n2,8\n", 201);
    const char *path = test_format("/v1/models/m/train?wait=60%s", forms[_i].query);
    const cJSON *job = api_post(daemon, path, forms[_i].body, 201);
    ck_assert_str_eq(string_at(job, "state"), "succeeded");
    ck_assert_uint_eq(length_at(job, "model.features"), 1);
    /* Ridge: Sxy / (Sxx + alpha) = 8 / 4. */
    assert_near(json_at(job, "model.details.coefficients")->child->valuedouble, 2, 1e-12);
}

TEST(a_job_is_accepted_followed_and_listed)
{
    Daemon *daemon = daemon_start(NULL);
    const char *path = submit_line(daemon, "m", 2);
    const cJSON *job = api_get(daemon, test_format("%s?wait=60", path), 200);
    ck_assert_str_eq(path, test_format("/v1/jobs/%s", string_at(job, "id")));
    ck_assert_str_eq(string_at(job, "state"), "succeeded");
    assert_near(number_at(job, "progress"), 1, 0);
    ck_assert(cJSON_IsTrue(json_at(job, "promoted")) && cJSON_IsNull(json_at(job, "error")));
    ck_assert(cJSON_Compare(json_at(job, "model"), api_get(daemon, "/v1/models/m", 200), true));
    assert_error(api_post(daemon, test_format("%s/cancel", path), NULL, 409), "has succeeded");

    train_line(daemon, "n", 3, "");
    const cJSON *all = api_get(daemon, "/v1/jobs", 200);
    assert_near(number_at(all, "total"), 2, 0);
    ck_assert_str_eq(string_at(all, "jobs.0.model.name"), "n");
    ck_assert_uint_eq(length_at(api_get(daemon, "/v1/jobs?model=m", 200), "jobs"), 1);

    api_delete(daemon, "/v1/models/m", 204);
    ck_assert(cJSON_IsTrue(json_at(api_get(daemon, path, 200), "model.deleted")));
}

TEST(a_wait_that_runs_out_returns_the_unfinished_job)
{
    Daemon *daemon = daemon_start(NULL);
    const char *path = submit_endless(daemon, "m");
    await_state(daemon, path, "running");
    const cJSON *job = api_get(daemon, test_format("%s?wait=0.05", path), 200);
    ck_assert_str_eq(string_at(job, "state"), "running");
    job = api_post(daemon, "/v1/models/m/train?algorithm=linear_regression&target=y&wait=0.05",
                   "x,y\n1,2\n2,4\n", 202);
    ck_assert_str_eq(string_at(job, "state"), "queued");
}

TEST(cancelling_stops_running_and_queued_jobs_and_makes_no_version)
{
    Daemon *daemon = daemon_start("--threads 1");
    const char *jobs[] = {submit_endless(daemon, "m"), submit_line(daemon, "m", 2)};
    await_state(daemon, jobs[0], "running");
    for (size_t i = G_N_ELEMENTS(jobs); i-- > 0;) {
        const cJSON *job = api_post(daemon, test_format("%s/cancel", jobs[i]), NULL, 200);
        ck_assert_str_eq(string_at(job, "state"), "cancelled");
    }
    api_post(daemon, test_format("%s/cancel", jobs[0]), NULL, 200);
    assert_near(number_at(train_line(daemon, "m", 3, ""), "model.version"), 1, 0);
}

static void *train_and_wait(void *daemon)
{
    return (void *)api_send(daemon, "POST",
                            "/v1/models/m/train?algorithm=linear_regression&target=y&wait=600",
                            .body = "x,y\n1,2\n2,4\n");
}

TEST(deleting_a_model_cancels_its_jobs_and_answers_their_waiters)
{
    Daemon *daemon = daemon_start(NULL);
    const char *running = submit_endless(daemon, "m");
    pthread_t waiter;
    void *reply;
    pthread_create(&waiter, NULL, train_and_wait, daemon);
    while (number_at(api_get(daemon, "/v1/jobs", 200), "total") < 2)
        g_usleep(2000);
    api_delete(daemon, "/v1/models/m", 204);
    pthread_join(waiter, &reply);
    assert_error(expect_status(reply, 409), "model was deleted");
    ck_assert_str_eq(string_at(api_get(daemon, running, 200), "state"), "cancelled");
    api_get(daemon, "/v1/models/m", 404);
}

TEST(a_job_that_fails_gives_its_error_to_the_waiter_and_keeps_it)
{
    Daemon *daemon = daemon_start(NULL);
    const char *path = "/v1/models/m/train?algorithm=association_rules&format=baskets&wait=60";
    g_autoptr(GString) basket = g_string_new(NULL);
    for (int item = 0; item < 40; item++)
        g_string_append_printf(basket, "i%d ", item);
    const Reply *reply = api_send(daemon, "POST", path, .body = basket->str);
    assert_error(expect_status(reply, 422), "max_len");
    const cJSON *job = api_get(daemon, reply_header(reply, "Location"), 200);
    ck_assert_str_eq(string_at(job, "state"), "failed");
    ck_assert_str_eq(string_at(job, "error"), string_at(reply->json, "error"));
    api_get(daemon, "/v1/models/m", 404);
}

TEST(the_jobs_of_one_model_make_versions_in_order)
{
    Daemon *daemon = daemon_start("--threads 4");
    const char *last = NULL;
    for (int slope = 1; slope <= 8; slope++)
        last = submit_line(daemon, "m", slope);
    await_state(daemon, last, "succeeded");
    for (int slope = 1; slope <= 8; slope++)
        ck_assert_int_eq(slope_of(daemon, test_format("m@%d", slope)), slope);
}

TEST(tiny_tables_train_with_a_warning)
{
    static const char *const tables[] = {
        "x,y\n1,a\n2,a\n3,b\n4,b\n5,b\n",
        "x,y\n1,a\n2,a\n3,a\n4,a\n5,a\n6,a\n7,a\n8,a\n9,a\n10,a\n11,a\n12,b\n",
    };
    Daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const cJSON *job =
            api_post(daemon, "/v1/models/m/train?algorithm=logistic_regression&target=y&wait=60",
                     tables[i], 201);
        ck_assert_uint_gt(length_at(job, "model.warnings"), 0);
    }
}

TEST(algorithms_are_listed_with_their_parameters)
{
    const cJSON *list = api_get(daemon_start(NULL), "/v1/algorithms", 200), *algorithm;
    ck_assert_uint_gt(length_at(list, "algorithms"), 0);
    assert_near(number_at(list, "total"), (double)length_at(list, "algorithms"), 0);
    cJSON_ArrayForEach (algorithm, json_at(list, "algorithms")) {
        ck_assert_uint_gt(length_at(algorithm, "tasks"), 0);
        ck_assert_str_ne(string_at(algorithm, "params.0.help"), "");
    }
}
