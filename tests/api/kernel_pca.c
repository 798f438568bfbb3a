#include "support/daemon.h"

/* Returns the model's details. */
static const cJSON *train(Daemon *daemon, const char *options, const char *csv)
{
    const char *path = test_format("/v1/models/m/train?algorithm=kernel_pca&wait=30%s", options);
    return json_at(api_post(daemon, path, csv, 201), "model.details");
}

static const cJSON *transform(Daemon *daemon, const char *rows)
{
    return json_at(api_post(daemon, "/v1/models/m/transform", rows, 200), "projections");
}

static const char *three_rows(double offset)
{
    return test_format("x\n%.0f\n%.0f\n%.0f\n", offset + 1, offset + 2, offset + 6);
}

TEST_EACH(a_zero_eigenvalue_projects_to_zero, 2)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = three_rows(_i * 1.7e12);
    const cJSON *details = train(daemon, "&kernel=linear&scale=false&n_components=2", csv);
    assert_near(number_at(details, "eigenvalues.0"), 14, 1e-13);
    assert_near(number_at(details, "eigenvalues.1"), 0, 0);
    const cJSON *projections = transform(daemon, csv);
    const double expected[] = {-2, -1, 3};
    for (int r = 0; r < 3; r++) {
        assert_near(number_at(projections, test_format("%d.0", r)), expected[r], 1e-13);
        assert_near(number_at(projections, test_format("%d.1", r)), 0, 0);
    }
}

TEST(a_large_offset_does_not_disturb_the_rbf_kernel)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "&scale=false", three_rows(0));
    const char *expected = printed_at(transform(daemon, three_rows(1)), "");
    train(daemon, "&scale=false", three_rows(1.7e12));
    ck_assert_str_eq(printed_at(transform(daemon, three_rows(1.7e12 + 1)), ""), expected);
}

TEST(a_scaled_constant_column_has_no_effect)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "", "x,c\n1,0.1\n2,0.1\n6,0.1\n");
    const cJSON *projections = transform(daemon, "x,c\n5,0.1\n5,0.2\n");
    ck_assert_double_gt(number_at(projections, "0.0"), 0.5);
    ck_assert_str_eq(printed_at(projections, "1"), printed_at(projections, "0"));
}
