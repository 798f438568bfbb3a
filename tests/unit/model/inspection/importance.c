#include "fitd/model/inspection.h"

#include "support/fitting.h"
#include "support/samples.h"

static const cJSON *importance_of(const Model *model)
{
    g_auto(Writer) out = {0};
    Error err;
    write_object(&out, NULL);
    assert_ok(model_write_importance(model, NULL, 0, SIZE_MAX, &out, &err));
    write_end(&out);
    assert_ok(writer_finish(&out, &err));
    return test_json(out.buffer.bytes);
}

static void one_real_flag(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    bool flag = rng_uniform(rng) < 0.5;
    g_string_append_printf(csv, "%.4f,%s,%.4f,%d", rng_normal(rng), flag ? "yes" : "no",
                           rng_uniform(rng), rng_uniform(rng) < (flag ? 0.75 : 0.25));
}

static const char *const classifiers[] = {
    "'random_forest','params':{'n_estimators':20}",
    "'logistic_regression'",
    "'naive_bayes'",
    "'svm'",
    "'decision_tree','search':{'max_depth':[2,4]}",
    "'gradient_boosting'",
    ("'blend','params':{'members':[{'algorithm':'logistic_regression'},"
     "{'algorithm':'naive_bayes'}]}"),
    "'auto','effort':'quick'",
};

TEST_EACH(a_real_flag_outranks_noise, G_N_ELEMENTS(classifiers))
{
    const Table *table = table_from(generated_csv("n1,flag,n2,y", 600, 1, one_real_flag));
    Model *model = fit(table, test_format("{'target':'y','algorithm':%s}", classifiers[_i]));
    const cJSON *reply = importance_of(reloaded(model));
    ck_assert_str_eq(string_at(reply, "metric"), "auc");
    ck_assert_str_eq(string_at(reply, "features.0.name"), "flag");
    ck_assert_str_eq(printed_at(reply, "features.0.direction"), "{'highest':'yes','lowest':'no'}");
    /* The flag alone has an AUC of 0.75, and nothing is left without it. */
    assert_near(number_at(reply, "features.0.importance"), 0.25, 0.08);
    assert_near(number_at(reply, "features.1.importance"), 0, 0.04);
    ck_assert(number_at(reply, "features.0.std") > 0);
}

static void three_shapes(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = rng_normal(rng), b = rng_normal(rng), c = rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%.4f,%.4f", a, b, c, 3 * a - 2 * b + c * c);
}

/* Swapping a column of variance 1 and coefficient w adds 2 w^2 to the squared error. */
TEST(importance_is_the_fall_in_r2)
{
    const Table *table = table_from(generated_csv("a,b,c,y", 3000, 1, three_shapes));
    const cJSON *reply =
        importance_of(fit(table, "{'algorithm':'linear_regression','target':'y'}"));
    assert_near(number_at(reply, "features.0.importance"), 18.0 / 15, 0.06);
    assert_near(number_at(reply, "features.1.importance"), 8.0 / 15, 0.04);
    assert_near(number_at(reply, "features.2.importance"), 0, 0.005);
}

TEST(a_number_acts_up_or_down_or_both_ways)
{
    const Table *table = table_from(generated_csv("a,b,c,y", 500, 2, three_shapes));
    const cJSON *reply = importance_of(fit(table, "{'algorithm':'gradient_boosting','target':'y','"
                                                  "params':{'max_iter':60,'learning_rate':0.2}}"));
    static const char *const directions[] = {"up", "down", "mixed"};
    for (int i = 0; i < 3; i++) {
        ck_assert_int_eq(*string_at(reply, test_format("features.%d.name", i)), 'a' + i);
        ck_assert_str_eq(string_at(reply, test_format("features.%d.direction", i)), directions[i]);
    }
}

static void text_and_date(GString *csv, size_t row, Rng *rng)
{
    static const char *const words[] = {"one", "more", "day", "with",
                                        "the", "same", "old", "thing"};
    bool urgent = rng_uniform(rng) < 0.5;
    for (int text = 0; text < 2; text++) {
        for (int word = 0; word < 7; word++)
            g_string_append_printf(csv, "%s ", words[rng_below(rng, G_N_ELEMENTS(words))]);
        g_string_append_printf(csv, "%s,", text == 1 && urgent ? "urgent" : "soon");
    }
    g_string_append_printf(csv, "2024-%02zu-%02zu,%d", 1 + row % 12, 1 + row % 28, urgent);
}

TEST(a_text_is_swapped_whole_and_alone)
{
    const Table *table = table_from(generated_csv("title,body,day,y", 300, 1, text_and_date));
    const cJSON *reply =
        importance_of(fit(table, "{'algorithm':'logistic_regression','target':'y'}"));
    ck_assert_str_eq(string_at(reply, "features.0.name"), "body");
    ck_assert(cJSON_IsNull(json_at(reply, "features.0.direction")));
    assert_near(number_at(reply, "features.0.importance"), 0.5, 0.08);
    assert_near(number_at(reply, "features.1.importance"), 0, 0.01);
}

TEST(on_a_wide_table_the_columns_that_matter_are_among_those_tried)
{
    enum { ROWS = 300, COLUMNS = 700 };
    double *x = test_doubles((size_t)ROWS * COLUMNS), y[ROWS];
    Rng rng = rng_stream(1, 0);
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        x[i] = rng_normal(&rng);
    for (size_t row = 0; row < ROWS; row++)
        y[row] = 5 * x[row * COLUMNS + 650] + rng_normal(&rng);
    const cJSON *reply = importance_of(fit(table_from_matrix(x, ROWS, COLUMNS, y),
                                           "{'algorithm':'decision_tree','target':'y','params':{'"
                                           "max_depth':3},'validation':{'holdout':0.3}}"));
    ck_assert_str_eq(string_at(reply, "features.0.name"), "x650");
    ck_assert(cJSON_IsNull(json_at(reply, "features.699.importance")));
}

TEST(importances_ignore_the_thread_count)
{
    const Table *table = table_from(generated_csv("a,b,c,y", 300, 1, three_shapes));
    const char *request = "{'algorithm':'decision_tree','target':'y'}";
    const char *on_two = printed_at(importance_of(fit(table, request)), "");
    test_use_threads(5);
    ck_assert_str_eq(printed_at(importance_of(fit(table, request)), ""), on_two);
}
