#include "support/daemon.h"

/* Returns the model document. */
static const cJSON *train(Daemon *daemon, const char *options, const char *csv)
{
    const char *path = test_format("/v1/models/m/train?algorithm=svm&target=y&wait=60%s", options);
    return json_at(api_post(daemon, path, csv, 201), "model");
}

static const cJSON *predict(Daemon *daemon, const char *rows)
{
    return api_post(daemon, "/v1/models/m/predict", rows, 200);
}

TEST(a_hard_margin_is_the_widest)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *model = train(daemon, "&kernel=linear&C=1e6&scale=false&validation=none",
                               "x1,x2,y\n3,3,1\n4,3,1\n1,1,-1\n");
    assert_near(number_at(model, "details.coefficients.x1"), 0.5, 1e-12);
    assert_near(number_at(model, "details.coefficients.x2"), 0.5, 1e-12);
    assert_near(number_at(model, "details.intercept"), -2, 1e-12);
    assert_near(number_at(model, "details.n_support"), 2, 0);
    assert_near(number_at(model, "details.margin"), 2 * M_SQRT2, 1e-12);

    const cJSON *reply = predict(daemon, "x1,x2\n4,3\n0,0\n");
    ck_assert_str_eq(printed_at(reply, "predictions"), "[1,-1]");
    assert_near(number_at(reply, "scores.0"), 1.5, 1e-12);
    assert_near(number_at(reply, "scores.1"), -2, 1e-12);
}

TEST(columns_of_very_different_sizes_do_not_hang)
{
    const char *csv = "x,z,y\n1,25e4,A\n2,90e4,A\n3,40e4,B\n4,70e4,A\n5,30e4,B\n6,80e4,B\n";
    Daemon *daemon = daemon_start(NULL);
    const cJSON *model = train(daemon, "&kernel=linear&scale=false&validation=none", csv);
    ck_assert(cJSON_IsTrue(json_at(model, "details.converged")));
    assert_near(number_at(model, "details.coefficients.x"), 1.5, 1e-3);
    assert_near(number_at(model, "details.coefficients.z"), -1e-5, 1e-8);

    /* Sizes this far apart are beyond double precision. */
    model = train(daemon, "&kernel=linear&scale=false&validation=none",
                  "x,z,y\n1,25e12,A\n2,90e12,A\n3,40e12,B\n4,70e12,A\n5,30e12,B\n6,80e12,B\n");
    ck_assert(cJSON_IsFalse(json_at(model, "details.converged")));
    assert_contains(warning_in(model, "not_converged"), "scale=true");

    model = train(daemon, "&kernel=linear", csv);
    ck_assert(cJSON_IsTrue(json_at(model, "details.converged")));
    ck_assert_str_eq(printed_at(predict(daemon, csv), "predictions"), "['A','A','A','B','B','B']");
}

TEST(the_label_is_the_most_probable_class)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "&probability=true", "x,y\n0,A\n1,A\n9,B\n");
    for (int x = -2; x <= 12; x++) {
        const cJSON *reply = predict(daemon, test_format("{'x':%d}", x));
        bool second = number_at(reply, "probabilities.0.1") > number_at(reply, "probabilities.0.0");
        ck_assert_str_eq(string_at(reply, "predictions.0"), second ? "B" : "A");
    }
    ck_assert_str_eq(printed_at(predict(daemon, "x\n0\n1\n9\n"), "predictions"), "['A','A','B']");
}

static const char *const kernels[] = {"linear", "rbf", "poly", "sigmoid"};

TEST(a_scaled_constant_column_has_no_effect)
{
    Daemon *daemon = daemon_start(NULL);
    for (size_t k = 0; k < G_N_ELEMENTS(kernels); k++) {
        train(daemon, test_format("&kernel=%s", kernels[k]), "x,c,y\n1,0.1,A\n2,0.1,A\n5,0.1,B\n");
        const cJSON *reply = predict(daemon, "x,c\n4,0.1\n4,0.2\n");
        assert_near(number_at(reply, "scores.1"), number_at(reply, "scores.0"), 0);
    }
}

TEST_EACH(a_large_offset_changes_nothing, 2)
{
    Daemon *daemon = daemon_start(NULL);
    double scores[2];
    for (int shifted = 0; shifted < 2; shifted++) {
        double at = shifted * 1.7e12;
        train(daemon, test_format("&scale=false&kernel=%s", kernels[_i]),
              test_format("x,y\n%.0f,A\n%.0f,A\n%.0f,B\n%.0f,B\n", at, at + 1, at + 10, at + 11));
        scores[shifted] = number_at(predict(daemon, test_format("{'x':%.0f}", at + 9)), "scores.0");
    }
    ck_assert_double_gt(scores[0], 0.5);
    assert_near(scores[1], scores[0], 1e-12);
}

TEST(an_enormous_input_is_far_from_everything_or_refused)
{
    const char *csv = "x,y\n0,A\n1,A\n8,B\n9,B\n";
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "", csv);
    const cJSON *reply = predict(daemon, "x\n1e6\n1.7e308\n");
    assert_near(number_at(reply, "scores.1"), number_at(reply, "scores.0"), 0);
    train(daemon, "&kernel=poly", csv);
    assert_error(api_post(daemon, "/v1/models/m/predict", "{'x':1e300}", 422), "too large");
}
