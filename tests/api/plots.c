#include "support/daemon.h"
#include "support/samples.h"

static const cJSON *train(Daemon *daemon, const char *options)
{
    return api_post(daemon,
                    test_format("/v1/models/m/train?wait=60&dataset=d&algorithm=%s", options), NULL,
                    201);
}

static Daemon *daemon_with_data(void)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", generated_csv("a,b,y", 80, 1, circle_row), 201);
    return daemon;
}

TEST(plots_outlive_the_data_set_a_restart_and_a_move)
{
    Daemon *daemon = daemon_with_data(), *other = daemon_start(NULL);
    train(daemon, "logistic_regression&target=y&positive=out");
    const Reply *plots = api_send(daemon, "GET", "/v1/models/m/plots");
    expect_status(plots, 200);
    ck_assert_str_eq(string_at(plots->json, "model"), "m");
    ck_assert_str_eq(string_at(plots->json, "scored_on"), "validation");
    ck_assert_str_eq(string_at(plots->json, "roc.0.class"), "out");
    ck_assert_str_eq(string_at(plots->json, "effects.0.class"), "out");

    api_delete(daemon, "/v1/datasets/d", 204);
    daemon_restart(daemon);
    ck_assert(g_str_equal(api_send(daemon, "GET", "/v1/models/m@1/plots")->text, plots->text));
    const Reply *file = api_send(daemon, "GET", "/v1/models/m/export");
    expect_status(
        api_send(other, "POST", "/v1/models/m/import", .body = file->text, .length = file->length),
        201);
    ck_assert(g_str_equal(api_send(other, "GET", "/v1/models/m/plots")->text, plots->text));

    api_get(daemon, "/v1/models/m@2/plots", 404);
    api_get(daemon, "/v1/models/m/plots?rows=5", 422);
    api_post(daemon, "/v1/models/m/plots", "{}", 405);
}

TEST(lists_show_each_version_with_its_score)
{
    Daemon *daemon = daemon_with_data();
    const char *score = printed_at(train(daemon, "svm&target=y&scoring=accuracy"), "model.score");
    assert_contains(score, "'metric':'accuracy'");
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/models", 200), "models.0.score"), score);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/models/m/versions", 200), "versions.0.score"),
                     score);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/jobs", 200), "jobs.0.model.score"), score);

    const cJSON *clusters = json_at(train(daemon, "kmeans"), "model.score");
    ck_assert_str_eq(string_at(clusters, "metric"), "silhouette");
    ck_assert(cJSON_IsNull(json_at(clusters, "baseline")));
    ck_assert_ptr_null(json_find(train(daemon, "kmeans&n_clusters=1"), "model.score"));
}
