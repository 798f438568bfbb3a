#include "support/daemon.h"

/* Returns the model document. */
static const cJSON *train(Daemon *daemon, const char *options, const char *csv)
{
    const char *path = test_format(
        "/v1/models/m/train?algorithm=linear_regression&target=y&validation=none&wait=30%s",
        options);
    return json_at(api_post(daemon, path, csv, 201), "model");
}

static double predicted(Daemon *daemon, const char *row)
{
    return number_at(api_post(daemon, "/v1/models/m/predict", row, 200), "predictions.0");
}

TEST(collinear_columns_get_modest_coefficients_and_a_warning)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *model =
        train(daemon, "", "c,k,y\n0,273.15,1\n10,283.15,22\n20,293.15,40\n35,308.15,71\n");
    assert_near(predicted(daemon, "{'c':15,'k':288.15}"), 31.018692, 1e-6);
    /* Each takes half of the slope Sxy / Sxx. */
    assert_near(number_at(model, "details.coefficients.c"), 1327.5 / 668.75 / 2, 1e-12);
    assert_near(number_at(model, "details.coefficients.k"), 1327.5 / 668.75 / 2, 1e-12);
    ck_assert_ptr_nonnull(warning_in(model, "collinear"));
    assert_contains(warning_in(model, "collinear"), "c, k");
}

TEST_EACH(a_constant_column_has_no_effect, 2)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, _i ? "&scale=true" : "", "x,c,y\n1,0.1,3\n2,0.1,5\n3,0.1,7\n");
    assert_near(predicted(daemon, "{'x':4,'c':0.2}"), 9, 1e-14);
}

TEST(a_large_offset_does_not_cancel)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *model =
        train(daemon, "", "t,y\n1700000000000,0.1\n1700000000001,0.4\n1700000000010,3.1\n");
    assert_near(number_at(model, "details.coefficients.t"), 0.3, 1e-15);
    assert_near(predicted(daemon, "{'t':1700000000005}"), 1.6, 1e-14);
}

TEST(columns_are_matched_by_name)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "", "w,h,y\n1,1,11\n2,1,12\n1,2,21\n3,5,53\n");
    assert_near(predicted(daemon, "{'h':3,'w':2}"), 32, 1e-13);
}
