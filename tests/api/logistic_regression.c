#include "support/daemon.h"

#define TRAIN "/v1/models/m/train?wait=60&algorithm=logistic_regression&target=y&validation=none"
#define UNSCALED TRAIN "&scale=false"
#define DESCENT UNSCALED "&solver=gd&C=null&learning_rate=0.1"

static const char *const PREDICT = "/v1/models/m/predict";
static const char *const HOURS = "hours,y\n1,0\n3,0\n5,1\n";

static void assert_second_class(const cJSON *reply, const double *expected, size_t rows,
                                double tolerance)
{
    ck_assert_uint_eq(length_at(reply, "probabilities"), rows);
    for (size_t row = 0; row < rows; row++)
        assert_near(number_at(reply, test_format("probabilities.%zu.1", row)), expected[row],
                    tolerance);
}

TEST(gradient_descent_takes_the_textbook_steps)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *job = api_post(daemon, DESCENT "&max_iter=1", HOURS, 201);
    assert_near(number_at(job, "model.details.intercept"), -0.0166667, 1e-7);
    assert_near(number_at(job, "model.details.coefficients.hours"), 0.0166667, 1e-7);
    ck_assert_str_eq(printed_at(job, "model.details.converged"), "false");

    job = api_post(daemon, DESCENT "&max_iter=100", HOURS, 201);
    assert_near(number_at(job, "model.details.intercept"), -1.5335337, 1e-7);
    assert_near(number_at(job, "model.details.coefficients.hours"), 0.4413792, 1e-7);
    assert_near(number_at(job, "model.details.iterations"), 100, 0);
    assert_second_class(api_post(daemon, PREDICT, "{'hours':4}", 200), (double[]){0.5577371}, 1,
                        1e-7);
}

TEST(given_weights_are_served_as_they_are)
{
    Daemon *daemon = daemon_start(NULL);
    const char *buyers = "age,income,bought\n25,3000,0\n35,4000,0\n45,5000,1\n50,7000,1\n";
    api_put(daemon, "/v1/datasets/buyers", buyers, 201);
    api_post(daemon, "/v1/models/m/train?wait=60",
             "{'algorithm':'logistic_regression','dataset':'buyers','target':'bought',"
             "'scale':false,'validation':'none','params':{'max_iter':0,"
             "'init':{'intercept':-8,'coefficients':{'age':0.1,'income':0.001}}}}",
             201);
    const cJSON *reply = api_post(daemon, PREDICT, buyers, 200);
    assert_second_class(reply, (double[]){0.0758582, 0.3775407, 0.8175745, 0.9820138}, 4, 1e-7);
    ck_assert_str_eq(printed_at(reply, "predictions"), "[0,0,1,1]");
}

TEST(a_large_offset_does_not_stop_the_solver_early)
{
    Daemon *daemon = daemon_start(NULL);
    const char *times = "x,y\n1700000000,0\n1700000001,0\n1700000002,1\n"
                        "1700000003,0\n1700000004,1\n1700000005,1\n";
    const cJSON *job = api_post(daemon, UNSCALED "&C=1", times, 201);
    ck_assert_str_eq(printed_at(job, "model.details.converged"), "true");
    assert_second_class(api_post(daemon, PREDICT, times, 200),
                        (double[]){0.1281, 0.2404, 0.4053, 0.5947, 0.7596, 0.8719}, 6, 5e-5);
}

TEST(a_constant_column_has_no_effect)
{
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon, TRAIN, "x,c,y\n1,0.1,0\n2,0.1,0\n3,0.1,1\n4,0.1,0\n5,0.1,1\n6,0.1,1\n", 201);
    const cJSON *reply = api_post(daemon, PREDICT, "x,c\n5,0.1\n5,0.2\n", 200);
    ck_assert_double_gt(number_at(reply, "probabilities.0.1"), 0.6);
    ck_assert_str_eq(printed_at(reply, "probabilities.0"), printed_at(reply, "probabilities.1"));
}

TEST(a_rate_that_overflows_is_refused_by_name)
{
    Daemon *daemon = daemon_start(NULL);
    assert_error(api_post(daemon, UNSCALED "&solver=gd&learning_rate=1000", HOURS, 422),
                 "lower learning_rate");
    api_get(daemon, "/v1/models/m", 404);
}
