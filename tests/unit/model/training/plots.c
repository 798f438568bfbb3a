#include "base/bundle_private.h"
#include "support/fitting.h"
#include "support/samples.h"

static void mixed_row(GString *csv, size_t row, Rng *rng)
{
    static const char *const words[] = {"plain", "fine", "superb", "old", "new", "used", "boxed"};
    double group = (double)(row % 3);
    g_string_append_printf(csv, "%.4f,%.4f,%c,%s", 1e6 + 4 * group + rng_normal(rng),
                           group * group + rng_normal(rng), (int)('p' + rng_below(rng, 3)),
                           words[row % 3]);
    for (int word = 0; word < 5; word++)
        g_string_append_printf(csv, " %s", words[rng_below(rng, G_N_ELEMENTS(words))]);
}

static const Table *mixed_table(size_t rows)
{
    return table_from(generated_csv("a,b,kind,note", rows, 1, mixed_row));
}

static const cJSON *projection_of(const Table *table, const char *request)
{
    return json_at(plots_of(fit(table, request)), "projection");
}

static double coordinate(const cJSON *projection, const char *list, size_t index, size_t axis)
{
    const cJSON *point = cJSON_GetArrayItem(json_at(projection, list), (int)index);
    return cJSON_GetNumberValue(cJSON_GetArrayItem(point, (int)axis));
}

static size_t cluster_of(const cJSON *projection, size_t index)
{
    return (size_t)cJSON_GetArrayItem(json_at(projection, "clusters"), (int)index)->valueint;
}

TEST_EACH(centres_are_the_means_of_their_points, 2)
{
    enum { ROWS = 200, CLUSTERS = 4 };
    const Table *table = mixed_table(ROWS);
    Model *model = fit(
        table, test_format("{'algorithm':'kmeans','scale':%s,'params':{'n_clusters':4,'tol':0}}",
                           _i ? "true" : "false"));
    const cJSON *map = json_at(plots_of(model), "projection");
    const uint32_t *labels = predict(model, table)->outputs.labels;
    double sums[CLUSTERS][2] = {0}, sizes[CLUSTERS] = {0};
    for (size_t row = 0; row < ROWS; row++) {
        assert_near(cluster_of(map, row), labels[row], 0);
        sizes[labels[row]]++;
        for (size_t axis = 0; axis < 2; axis++)
            sums[labels[row]][axis] += coordinate(map, "points", row, axis);
    }
    for (size_t c = 0; c < CLUSTERS; c++)
        for (size_t axis = 0; axis < 2; axis++)
            assert_near(coordinate(map, "centers", c, axis), sums[c][axis] / sizes[c], 1e-8);
}

TEST(the_map_of_clusters_is_the_pca_of_its_rows)
{
    enum { ROWS = 200 };
    const Table *table = mixed_table(ROWS);
    const cJSON *map = projection_of(table, "{'algorithm':'kmeans'}");
    const cJSON *pca = projection_of(table, "{'algorithm':'pca'}");
    for (size_t axis = 0; axis < 2; axis++) {
        const char *ratio = test_format("explained_variance_ratio.%zu", axis);
        assert_near(number_at(map, ratio), number_at(pca, ratio), 1e-10);
        for (size_t row = 0; row < ROWS; row++)
            assert_near(coordinate(map, "points", row, axis), coordinate(pca, "points", row, axis),
                        1e-7);
    }
}

TEST(the_cosine_map_is_of_directions)
{
    const cJSON *map =
        projection_of(table_from("a,b\n1,0\n50,0\n0,3\n0,7\n-2,0\n"),
                      "{'algorithm':'kmeans','params':{'n_clusters':3,'metric':'cosine'}}");
    double missing[5];
    for (size_t row = 0; row < 5; row++)
        missing[row] = hypot(coordinate(map, "points", row, 0) - coordinate(map, "points", 0, 0),
                             coordinate(map, "points", row, 1) - coordinate(map, "points", 0, 1));
    assert_near(missing[1], 0, 1e-12);
    assert_near(missing[2], G_SQRT2, 1e-12);
    assert_near(missing[4], 2, 1e-12);
}

TEST_EACH(a_single_dimension_lies_along_x_in_its_own_units, 3)
{
    const char *unit = (const char *[]){"e0", "e200", "e-200"}[_i];
    double size = g_ascii_strtod(test_format("1%s", unit), NULL);
    const Table *table = table_from(test_format("a\n1%s\n2%s\n9%s\n", unit, unit, unit));
    const cJSON *maps[] = {projection_of(table, "{'algorithm':'kmeans','params':{'n_clusters':2}}"),
                           projection_of(table, "{'algorithm':'pca'}")};
    for (size_t m = 0; m < 2; m++) {
        assert_near(number_at(maps[m], "explained_variance_ratio.0"), 1, 1e-14);
        assert_near(number_at(maps[m], "explained_variance_ratio.1"), 0, 0);
        assert_near(coordinate(maps[m], "points", 2, 0) / size, 5, 1e-13);
        assert_near(coordinate(maps[m], "points", 2, 1), 0, 0);
    }
}

static void outlying_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%.3f,%.3f", rng_normal(rng) + (row % 7001 == 77 ? 1000 : 0),
                           rng_normal(rng));
}

TEST(a_tiny_cluster_is_on_the_map)
{
    const cJSON *map = projection_of(table_from(generated_csv("a,b", 20000, 1, outlying_row)),
                                     "{'algorithm':'kmeans','params':{'n_clusters':2,'n_init':1}}");
    size_t sizes[2] = {0}, count = length_at(map, "points");
    for (size_t i = 0; i < count; i++)
        sizes[cluster_of(map, i)]++;
    ck_assert_uint_eq(count, 1000);
    ck_assert_uint_eq(MIN(sizes[0], sizes[1]), 3);
}

TEST_EACH(projected_points_are_what_transform_gives, 3)
{
    enum { ROWS = 150 };
    static const char *const requests[] = {"{'algorithm':'pca'}",
                                           "{'algorithm':'pca','params':{'whiten':true}}",
                                           "{'algorithm':'kernel_pca'}"};
    const Table *table = mixed_table(ROWS);
    Model *model = fit(table, requests[_i]);
    const cJSON *projection = json_at(plots_of(model), "projection");
    const double *values = predict(model, table)->outputs.values;
    for (size_t row = 0; row < ROWS; row++)
        for (size_t axis = 0; axis < 2; axis++)
            assert_near(coordinate(projection, "points", row, axis),
                        values[row * model_estimator(model)->outputs + axis], 0);
    ck_assert((json_find(projection, "explained_variance_ratio") != NULL) == (_i < 2));
}

TEST_EACH(effects_do_not_depend_on_units, 3)
{
    enum { ROWS = 120, COLUMNS = 25 };
    const char *request =
        test_format("{'target':'y','validation':'none','algorithm':%s}",
                    (const char *[]){"'linear_regression'", "'logistic_regression'",
                                     "'svm','params':{'kernel':'linear'}"}[_i]);
    static double x[ROWS * COLUMNS], stretched[ROWS * COLUMNS], y[ROWS];
    Rng rng = rng_stream(1, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(x); i++) {
        x[i] = rng_normal(&rng);
        stretched[i] = ldexp(x[i], (int)(i % COLUMNS) - 10);
    }
    for (size_t row = 0; row < ROWS; row++)
        y[row] = 3 * x[row * COLUMNS + 24] - 2 * x[row * COLUMNS] + rng_normal(&rng) > 0;
    Model *model = fit(table_from_matrix(stretched, ROWS, COLUMNS, y), request);
    const cJSON *effects = json_at(plots_of(model), "effects.0.features");
    const cJSON *expected = json_at(plots_of(fit(table_from_matrix(x, ROWS, COLUMNS, y), request)),
                                    "effects.0.features");
    const cJSON *coefficients = json_at(document_of(model), "details.coefficients");
    ck_assert_uint_eq(length_at(effects, ""), 20);
    ck_assert_str_eq(string_at(effects, "0.feature"), "x24");
    double last = INFINITY;
    for (const cJSON *a = effects->child, *b = expected->child; a; a = a->next, b = b->next) {
        ck_assert_str_eq(string_at(a, "feature"), string_at(b, "feature"));
        assert_near(number_at(a, "effect"), number_at(b, "effect"), 1e-9);
        assert_near(number_at(a, "coefficient"), number_at(coefficients, string_at(a, "feature")),
                    0);
        ck_assert_double_le(fabs(number_at(a, "effect")), last);
        last = fabs(number_at(a, "effect"));
    }
}

TEST(a_level_has_the_deviation_of_its_share)
{
    const cJSON *plots = plots_of(fit(table_from("k,y\na,1\nb,5\nb,5\nb,5\n"),
                                      "{'algorithm':'linear_regression','target':'y'}"));
    ck_assert(cJSON_IsNull(json_at(plots, "effects.0.class")));
    const cJSON *first = json_at(plots, "effects.0.features.0");
    assert_near(number_at(first, "effect") / number_at(first, "coefficient"), sqrt(3.0) / 4, 1e-15);
}

TEST_EACH(of_many_classes_the_commonest_are_drawn, 2)
{
    int n_classes = _i ? 105 : 12;
    g_autoptr(GString) csv = g_string_new("x,y\n");
    for (int c = 0; c < n_classes; c++)
        for (int copy = 0; copy < (c >= 1 && c <= 10 ? 3 : 2); copy++)
            g_string_append_printf(csv, "%d.%d,%d\n", c, copy, c);
    Model *model = fit(table_from(csv->str), "{'algorithm':'logistic_regression','target':'y','"
                                             "task':'classification','validation':'none'}");
    const cJSON *plots = plots_of(model);
    ck_assert_uint_eq(length_at(plots, "roc"), 10);
    ck_assert_uint_eq(length_at(plots, "effects"), 10);
    for (int i = 0; i < 10; i++) {
        assert_near(number_at(plots, test_format("roc.%d.class", i)), i + 1, 0);
        assert_near(number_at(plots, test_format("effects.%d.class", i)), i + 1, 0);
    }
    assert_near(number_at(plots, "effects.0.features.0.coefficient"),
                number_at(document_of(model), "details.coefficients.1.x"), 0);
}

TEST(a_search_draws_its_winner)
{
    Model *model = fit(
        table_from(generated_csv("a,b,y", 100, 1, circle_row)),
        "{'algorithm':'decision_tree','target':'y','search':{'max_depth':[1,6]},'scoring':'auc'}");
    const cJSON *plots = plots_of(model), *document = document_of(model);
    ck_assert_str_eq(string_at(plots, "scored_on"), "validation");
    assert_near(number_at(plots, "roc.0.auc"), number_at(document, "leaderboard.0.score"), 0);
    ck_assert_str_eq(string_at(document, "score.metric"), "auc");
    assert_near(number_at(document, "score.baseline"), 0.5, 0);
}

/* The model's stored form with other plots in its record, or with none for NULL. */
static Source with_plots(const Model *model, const char *plots)
{
    Source source = memory_source(stored_form(model));
    GByteArray *bytes;
    Sink sink = memory_sink(&bytes);
    Error err;
    for (int part = 0; part < 3; part++) {
        g_autoptr(Bundle) bundle = NULL;
        g_autoptr(Bundle) copy = bundle_new();
        assert_ok(bundle_load(source, &bundle, &err));
        for (unsigned i = 0; i < bundle->arrays->len; i++) {
            const Array *array = g_ptr_array_index(bundle->arrays, i);
            if (!g_str_equal(array->name, "plots"))
                bundle_borrow(copy, array->name, array->type, array->items, array->count);
            else if (plots)
                assert_ok(bundle_put_text(copy, "plots", text_of(plots), &err));
        }
        assert_ok(bundle_save(copy, sink, &err));
    }
    return memory_source((Text){(const char *)bytes->data, bytes->len});
}

TEST(a_model_stored_without_plots_opens_and_says_so)
{
    Model *model = fit(mixed_table(20), "{'algorithm':'pca'}");
    g_autoptr(Model) old = NULL;
    Error err;
    assert_ok(model_load(with_plots(model, NULL), &old, &err));
    ck_assert_int_eq(cJSON_GetArraySize(plots_of(old)), 1);
    assert_contains(warning_in(plots_of(old), "no_plots"), "train it again");
}

TEST(stored_plots_must_be_one_object)
{
    static const char *const forged[] = {"",           "[]",       "{\"a\":1},\"b\":{}",
                                         "{\"a\":1} ", "{\"a\":}", "{ }"};
    Model *model = fit(mixed_table(20), "{'algorithm':'pca'}"), *loaded;
    Error err;
    for (size_t i = 0; i < G_N_ELEMENTS(forged); i++)
        assert_fails(model_load(with_plots(model, forged[i]), &loaded, &err), ERR_DAMAGED, "plots");
}
