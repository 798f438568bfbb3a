#include "support/daemon.h"

static const char square[] = "x,y\n1,1\n1,3\n3,1\n3,3\n";

static const cJSON *post_training(Daemon *daemon, const char *csv, const char *query, int status)
{
    const char *path = test_format("/v1/models/m/train?algorithm=kmeans&wait=30&%s", query);
    return api_post(daemon, path, csv, status);
}

static const cJSON *train(Daemon *daemon, const char *csv, const char *query)
{
    return json_at(post_training(daemon, csv, query, 201), "model.details");
}

TEST(ties_go_to_the_first_centre)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *details = train(daemon, square, "scale=false&init=[[1,1],[3,3]]");
    assert_near(number_at(details, "centers.0.0"), 5.0 / 3, 0);
    assert_near(number_at(details, "centers.0.1"), 5.0 / 3, 0);
    ck_assert_str_eq(printed_at(details, "centers.1"), "[3,3]");
    assert_near(number_at(details, "inertia"), 16.0 / 3, 1e-14);

    details = train(daemon, square, "scale=false&init=[[1,2],[3,2]]");
    ck_assert_str_eq(printed_at(details, "centers"), "[[1,2],[3,2]]");
    assert_near(number_at(details, "inertia"), 4, 0);

    assert_near(number_at(train(daemon, square, "scale=false&n_clusters=2"), "inertia"), 4, 0);
}

TEST(five_points_fall_into_two_clusters)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *job = api_post(daemon, "/v1/models/m/train?wait=30",
                                "{'algorithm':'kmeans','scale':false,'validation':'none',"
                                "'data':[[2,3],[3,3],[6,6],[8,8],[7,7]],"
                                "'params':{'init':[[2,3],[8,8]]}}",
                                201);
    assert_contains(printed_at(job, "model.params"), "'n_clusters':2,");
    assert_contains(printed_at(job, "model.params"), "'n_init':1,");
    ck_assert_str_eq(printed_at(job, "model.details.centers"), "[[2.5,3],[7,7]]");
    ck_assert_str_eq(printed_at(job, "model.details.sizes"), "[2,3]");
    assert_near(number_at(job, "model.details.inertia"), 4.5, 0);
    assert_near(number_at(job, "model.metrics.training.inertia"), 4.5, 0);

    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", "[[7,3]]", 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "[1]");
    ck_assert_str_eq(printed_at(reply, "distances"), "[4]");
}

TEST(a_large_offset_does_not_cancel)
{
    const char *csv = "t\n1700000000000\n1700000000001\n1700000000010\n1700000000011\n";
    Daemon *daemon = daemon_start(NULL);
    const cJSON *details = train(daemon, csv, "n_clusters=2");
    int low = number_at(details, "centers.0.0") > number_at(details, "centers.1.0");
    assert_near(number_at(details, test_format("centers.%d.0", low)), 1.7e12 + 0.5, 0);
    assert_near(number_at(details, test_format("centers.%d.0", !low)), 1.7e12 + 10.5, 0);
    assert_near(number_at(details, "inertia"), 1, 0);

    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", csv, 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), low ? "[1,1,0,0]" : "[0,0,1,1]");
    assert_near(number_at(reply, "distances.0"), 0.5, 0);
}

TEST(fewer_distinct_rows_than_clusters_are_refused)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *reply = post_training(daemon, "x\n2\n2\n2\n9\n9\n", "n_clusters=3", 422);
    assert_error(reply, "2 distinct rows");
    ck_assert_str_eq(string_at(reply, "field"), "n_clusters");
    api_get(daemon, "/v1/models/m", 404);
}

TEST(a_scaled_constant_has_no_effect)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *details = train(daemon, "x,c\n1,0.1\n2,0.1\n4,0.1\n8,0.1\n9,0.1\n11,0.1\n",
                                 "n_clusters=2&scale=true");
    assert_near(number_at(details, "centers.0.1"), 0.1, 0);
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", "x,c\n3,0.1\n3,0.2\n", 200);
    assert_near(number_at(reply, "distances.1"), number_at(reply, "distances.0"), 0);
}

TEST(the_number_of_clusters_is_chosen_and_each_is_described)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = "x\n1\n2\n3\n21\n22\n23\n71\n72\n73\n";
    const cJSON *details = train(daemon, csv, "n_clusters=auto");
    assert_near(number_at(details, "n_clusters"), 3, 0);
    assert_near(number_at(details, "candidates.1.inertia"), 6, 0);

    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", "[[70]]", 200);
    const char *path = test_format("profiles.%.0f.description", number_at(reply, "predictions.0"));
    ck_assert_str_eq(string_at(details, path), "high x (72 against 32 overall)");
    assert_error(post_training(daemon, csv, "n_clusters=auto&init=[[1],[9]]", 422), "init");
}
