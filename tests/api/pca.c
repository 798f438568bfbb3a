#include "support/daemon.h"
#include "support/samples.h"

/* Returns the model's details. */
static const cJSON *train(Daemon *daemon, const char *options, const char *csv)
{
    const char *path = test_format("/v1/models/m/train?algorithm=pca&wait=30%s", options);
    return json_at(api_post(daemon, path, csv, 201), "model.details");
}

static const cJSON *transform(Daemon *daemon, const char *rows)
{
    return api_post(daemon, "/v1/models/m/transform", rows, 200);
}

/* The textbook's three points, and the same with a large offset. */
TEST_EACH(points_on_a_line_project_and_return, 2)
{
    Daemon *daemon = daemon_start(NULL);
    double offset = _i ? 1.7e12 : 0;
    const char *csv =
        test_format("a,b\n%.0f,2\n%.0f,3\n%.0f,4\n", offset + 1, offset + 2, offset + 3);
    const cJSON *details = train(daemon, "&n_components=1&scale=false&validation=none", csv);
    assert_near(number_at(details, "components.0.0"), M_SQRT1_2, 1e-15);
    assert_near(number_at(details, "components.0.1"), M_SQRT1_2, 1e-15);
    assert_near(number_at(details, "explained_variance.0"), 2, 1e-14);
    assert_near(number_at(details, "explained_variance_ratio.0"), 1, 1e-15);
    assert_near(number_at(details, "mean.0"), offset + 2, 0);

    const cJSON *projected = transform(daemon, csv);
    const cJSON *restored = api_post(daemon, "/v1/models/m/inverse_transform",
                                     printed_at(projected, "projections"), 200);
    for (int r = 0; r < 3; r++) {
        assert_near(number_at(projected, test_format("projections.%d.0", r)), (r - 1) * M_SQRT2,
                    1e-14);
        assert_near(number_at(restored, test_format("rows.%d.0", r)), offset + r + 1, 1e-14);
        assert_near(number_at(restored, test_format("rows.%d.1", r)), r + 2, 1e-14);
    }
}

TEST(a_scaled_constant_column_has_no_effect)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "&scale=true", "x,c\n1,0.1\n2,0.1\n3,0.1\n");
    const cJSON *projected = transform(daemon, "{'x':3,'c':0.2}");
    assert_near(number_at(projected, "projections.0.0"), sqrt(1.5), 1e-14);
    assert_near(number_at(projected, "projections.0.1"), 0, 1e-14);
}

TEST(collinear_columns_whiten_to_zero_and_not_to_noise)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *details =
        train(daemon, "&whiten=true", "c,k\n0,273.15\n10,283.15\n20,293.15\n35,308.15\n");
    assert_near(number_at(details, "explained_variance.1"), 0, 0);
    assert_near(number_at(transform(daemon, "{'c':15,'k':290}"), "projections.0.1"), 0, 0);
}

static void four_columns(GString *csv, size_t row, Rng *rng)
{
    double a = rng_normal(rng), b = rng_normal(rng), c = rng_normal(rng);
    g_string_append_printf(csv, "%.3f,%.3f,%.3f,%zu", 3 * a, a + b, c, row % 3);
}

TEST_EACH(the_plots_give_the_variance_of_the_dropped_components, 2)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = generated_csv("a,b,c,d", 100, 1, four_columns);
    const cJSON *whole = train(daemon, "", csv);
    train(daemon, _i ? "&n_components=1" : "&n_components=0.5", csv);
    const cJSON *dropped =
        json_at(api_get(daemon, "/v1/models/m@2/plots", 200), "projection.dropped_variance_ratio");
    ck_assert_int_eq(cJSON_GetArraySize(dropped), 3);
    for (int k = 0; k < 3; k++)
        assert_near(number_at(dropped, test_format("%d", k)),
                    number_at(whole, test_format("explained_variance_ratio.%d", k + 1)), 1e-12);
}
