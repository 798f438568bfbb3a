#include "fixtures.h"

#include "fitd/math/rng.h"

static const cJSON *trained(const Table *table, const char *params)
{
    return document_of(fit(table, request(params)));
}

/* Each blob lies along an axis of its own, and the rows are in order of blob. */
static const Table *blobs(size_t count, size_t rows, double spread)
{
    double *x = test_keep(g_new(double, rows *count), g_free);
    Rng rng = rng_stream(count, 0);
    for (size_t row = 0; row < rows; row++)
        for (size_t j = 0; j < count; j++)
            x[row * count + j] = (row * count / rows == j) + spread * rng_normal(&rng);
    return table_from_matrix(x, rows, count, NULL);
}

TEST_EACH(clear_blobs_are_counted, 3)
{
    const char *params = test_format("'n_clusters':'auto','metric':'%s'", metrics[_i]);
    for (size_t count = 2; count <= 10; count++) {
        const cJSON *document = trained(blobs(count, 15 * count, 0.05), params);
        assert_near(number_at(document, "details.n_clusters"), (double)count, 0);
        ck_assert_uint_eq(length_at(document, "details.candidates"), 11);
        ck_assert_uint_eq(length_at(document, "warnings"), 0);
    }
}

TEST_EACH(each_candidate_is_the_model_that_its_count_gives, 3)
{
    const Table *table = blobs(4, 150, 0.25);
    const char *metric = test_format("'metric':'%s'", metrics[_i]);
    const cJSON *chosen =
        document_of(reloaded(fit(table, request(test_format("%s,'max_clusters':6", metric)))));
    ck_assert_str_eq(string_at(chosen, "params.n_clusters"), "auto");
    assert_near(number_at(chosen, "details.n_clusters"), 4, 0);
    for (int k = 2; k <= 6; k++) {
        const cJSON *asked = trained(table, test_format("%s,'n_clusters':%d", metric, k));
        const cJSON *candidate = json_at(chosen, test_format("details.candidates.%d", k - 2));
        assert_near(number_at(candidate, "k"), k, 0);
        assert_near(number_at(candidate, "inertia"), number_at(asked, "details.inertia"), 0);
        assert_near(number_at(candidate, "silhouette"),
                    number_at(asked, "metrics.training.silhouette"), 0);
        ck_assert_ptr_null(json_find(asked, "details.candidates"));
        if (k == 4)
            ck_assert_str_eq(printed_at(chosen, "details.centers"),
                             printed_at(asked, "details.centers"));
    }
}

TEST(a_large_table_is_sampled_but_its_inertia_covers_all_rows)
{
    const Table *table = blobs(3, 24000, 0.05);
    test_use_threads(3);
    const cJSON *chosen = trained(table, "'max_clusters':4,'n_init':2");
    const cJSON *asked = trained(table, "'n_clusters':3,'n_init':2");
    ck_assert_str_eq(printed_at(chosen, "details.centers"), printed_at(asked, "details.centers"));
    assert_near(number_at(chosen, "details.candidates.1.inertia") /
                    number_at(asked, "details.inertia"),
                1, 2e-3);
    test_use_threads(1);
    ck_assert_str_eq(printed_at(trained(table, "'max_clusters':4,'n_init':2"), "details"),
                     printed_at(chosen, "details"));
}

TEST(a_sample_keeps_its_levels_and_words)
{
    static const char *const topics[] = {"red apples taste sweet", "old cars run slowly",
                                         "deep rivers flow north"};
    g_autoptr(GString) csv = g_string_new("shelf,note\n");
    for (int row = 0; row < 10500; row++)
        g_string_append_printf(csv, "%c,%s a%d b%d\n", 'p' + row % 3, topics[row % 3], row % 101,
                               row % 103);
    const cJSON *document = trained(table_from(test_format("%s", csv->str)),
                                    "'max_clusters':4,'n_init':3,'metric':'cosine'");
    ck_assert_str_eq(printed_at(document, "details.sizes"), "[3500,3500,3500]");
    assert_near(number_at(document, "details.candidates.1.inertia") /
                    number_at(document, "details.inertia"),
                1, 1e-3);
}

TEST(rows_that_the_samples_miss_still_get_a_cluster)
{
    enum { ROWS = 200000 };
    double *x = test_keep(g_new0(double, ROWS), g_free);
    x[5] = 1;
    const cJSON *document =
        trained(table_from_matrix(x, ROWS, 1, NULL), "'n_clusters':'auto','n_init':1");
    ck_assert_str_eq(printed_at(document, "details.candidates"),
                     "[{'k':2,'inertia':0,'silhouette':null}]");
    assert_contains(warning_in(document, "weak_clusters"), "outliers");
}

TEST(the_distinct_rows_limit_the_candidates)
{
    const cJSON *document = trained(table_from("x\n1\n1\n5\n5\n9\n9\n"), "'n_clusters':'auto'");
    ck_assert_uint_eq(length_at(document, "details.candidates"), 2);
    ck_assert_str_eq(printed_at(document, "details.candidates.1"),
                     "{'k':3,'inertia':0,'silhouette':1}");
    ck_assert_uint_eq(length_at(document, "warnings"), 0);

    document = trained(table_from("x\n0\n2\n10\n"), "'n_clusters':'auto'");
    ck_assert_uint_eq(length_at(document, "details.candidates"), 1);
}

TEST(a_doubtful_choice_draws_a_warning)
{
    assert_contains(
        warning_in(trained(blobs(6, 90, 0.05), "'max_clusters':4"), "max_clusters_reached"),
        "raise max_clusters");
    assert_contains(warning_in(trained(blobs(10, 200, 10), "'max_clusters':4"), "weak_clusters"),
                    "no clear groups");
}

TEST(a_choice_that_cannot_be_made_is_refused)
{
    assert_refused("x\n1\n2\n", "'n_clusters':'auto'", "needs 3 rows");
    assert_refused("x\n4\n4\n4\n4\n", "'n_clusters':'auto'", "has 4 and 1");
    assert_refused("x\n1\n2\n3\n", "'n_clusters':'auto','metric':'cosine'", "distinct directions");
    assert_refused("x\n1\n2\n3\n", "'n_clusters':'auto','init':[[1],[3]]", "fix it at 2");
    assert_refused("x\n1\n2\n3\n", "'n_clusters':2.5", "whole number");
}

TEST(choosing_can_be_cancelled)
{
    Error err;
    Model *model;
    Progress progress = {&(ProgressMonitor){.cancelled = true}, 0, 1};
    assert_fails(try_fit(blobs(3, 60, 0.05), request("'max_clusters':5"), progress, &model, &err),
                 ERR_CANCELLED, "cancelled");
}
