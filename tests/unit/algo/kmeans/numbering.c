#include "fixtures.h"

#include "model/encoder/encoder.h"

enum { MAX_ROWS = PREDICT_BLOCK_ROWS };

typedef struct {
    const char *labels; /* a digit for each row */
    const cJSON *details;
} Clustering;

/* `previous` has a digit for each row, or is NULL. */
static Clustering refit(const char *csv, const char *params, const char *previous)
{
    Error err;
    g_autoptr(Recipe) recipe = NULL;
    g_autoptr(Encoder) encoder = NULL;
    g_autoptr(Bundle) arrays = bundle_new();
    g_auto(Arena) arena = {0};
    Problem problem = {0};
    assert_ok(recipe_parse(test_json(request(params)), &recipe, &err));
    assert_ok(encoder_fit(table_from(csv), (EncoderOptions){.input = INPUT_MATRIX}, &encoder,
                          &arena, &problem.x, NULL, &err));
    problem.shape = (ProblemShape){TASK_CLUSTERING, recipe->params, problem.x.layout, {0}};

    size_t rows = problem.x.rows;
    uint32_t clusters[MAX_ROWS];
    problem.previous_clusters = previous ? clusters : NULL;
    for (size_t row = 0; previous && row < rows; row++) {
        clusters[row] = (uint32_t)(previous[row] - '0');
        problem.n_previous_clusters = MAX(problem.n_previous_clusters, clusters[row] + 1);
    }

    const Algorithm *kmeans = recipe->algorithm;
    Estimator estimator = {.shape = problem.shape, .arrays = arrays};
    g_auto(Writer) json = {0};
    assert_ok(kmeans->fit(&problem, arrays, &err) && kmeans->prepare(&estimator, &err));
    Outputs outputs = {clusters, test_doubles(rows * estimator.outputs)};
    assert_ok(kmeans->predict(&estimator, &problem.x, (Rows){0, rows}, outputs, &err));
    write_object(&json, NULL);
    assert_ok(kmeans->describe(&estimator, &json, &err));
    write_end(&json);
    assert_ok(writer_finish(&json, &err));
    arena_clear(&estimator.arena);

    char labels[MAX_ROWS + 1] = "";
    for (size_t row = 0; row < rows; row++)
        labels[row] = (char)('0' + clusters[row]);
    return (Clustering){test_format("%s", labels), test_json(json.buffer.bytes)};
}

/* Groups of 2, 3 and 4 rows, in three directions. */
static const char groups[] = "x,y\n99,1\n101,1\n1,99\n1,100\n1,101\n"
                             "-99,-99\n-101,-101\n-99,-101\n-101,-99\n";

TEST_EACH(every_order_of_numbers_is_kept, 6)
{
    static const char *const orders[] = {"001112222", "002221111", "110002222",
                                         "112220000", "220001111", "221110000"};
    const char *params =
        test_format("'metric':'%s','n_clusters':%s", metrics[_i % 3], _i < 3 ? "3" : "'auto'");
    double inertia = number_at(refit(groups, params, NULL).details, "inertia");
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        Clustering found = refit(groups, params, orders[i]);
        char first = orders[i][0];
        ck_assert_str_eq(found.labels, orders[i]);
        assert_near(number_at(found.details, "inertia"), inertia, 0);
        assert_near(number_at(found.details, test_format("sizes.%c", first)), 2, 0);
        assert_near(number_at(found.details, test_format("profiles.%c.size", first)), 2, 0);
        ck_assert_double_gt(number_at(found.details, test_format("centers.%c.0", first)), 0.9);
        assert_contains(string_at(found.details, test_format("profiles.%c.description", first)),
                        "high x");
    }
}

static const struct {
    const char *previous, *expected;
} changes[] = {
    {"111110000", "221110000"}, /* the larger part of a split keeps the number */
    {"331110022", "221110000"}, /* a number that has gone makes way for one that is free */
    {"220000011", "220001111"}, /* the most rows in all, not each cluster's own favourite */
    {"002220002", "112220000"},
};

TEST_EACH(as_many_rows_as_possible_keep_their_number, G_N_ELEMENTS(changes))
{
    ck_assert_str_eq(refit(groups, "'n_clusters':3", changes[_i].previous).labels,
                     changes[_i].expected);
}

TEST(with_no_number_to_keep_the_order_is_that_of_a_first_training)
{
    ck_assert_str_eq(refit(groups, "'n_clusters':3", "445553333").labels,
                     refit(groups, "'n_clusters':3", NULL).labels);
}

TEST(given_centres_keep_their_order)
{
    ck_assert_str_eq(refit(groups, "'init':[[100,0],[0,100],[-100,-100]]", "221110000").labels,
                     "001112222");
}

/* The medians are 0 and 10, so 5 is as near to one as to the other. */
TEST_EACH(sizes_count_a_tied_row_where_it_is_predicted, 2)
{
    Clustering found = refit("x\n0\n0\n0\n5\n10\n10\n10\n", "'n_clusters':2,'metric':'manhattan'",
                             _i ? "1111000" : "0001111");
    ck_assert_str_eq(found.labels, _i ? "1110000" : "0000111");
    ck_assert_str_eq(printed_at(found.details, "sizes"), "[4,3]");
}

TEST_EACH(zero_rows_do_not_affect_the_numbering, 2)
{
    const char *previous = _i ? "0000010" : "0000001";
    Clustering found = refit("x,y\n0,0\n0,0\n0,0\n0,0\n0,0\n1,0\n0,1\n",
                             "'n_clusters':2,'metric':'cosine'", previous);
    ck_assert_str_eq(found.labels, previous);
    ck_assert_str_eq(printed_at(found.details, "sizes"), "[6,1]");
}
