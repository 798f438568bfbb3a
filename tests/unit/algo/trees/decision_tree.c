#include "fixtures.h"

static double detail(const Model *model, const char *path)
{
    return number_at(json_at(document_of(model), "details"), path);
}

TEST(a_regression_is_pruned_in_the_targets_own_units)
{
    const Table *table = table_from("x,y\n1,0\n2,2\n3,10\n4,10\n");
    assert_near(detail(fit_tree(table, "regression", "'ccp_alpha':0.49"), "leaves"), 3, 0);
    assert_near(detail(fit_tree(table, "regression", "'ccp_alpha':0.5"), "leaves"), 2, 0);
}

TEST(a_large_tree_is_the_same_on_any_number_of_threads)
{
    enum { ROWS = 4000 };
    const Table *table = random_rows(test_keep(g_new(Row, ROWS), g_free), ROWS, 2, 7);
    test_use_threads(1);
    Model *alone = fit_tree(table, "classification", "");
    test_use_threads(3);
    Model *shared = fit_tree(table, "classification", "");
    ck_assert(g_str_equal(string_at(ask(alone, "tree", "{'format':'text'}"), "text"),
                          string_at(ask(shared, "tree", "{'format':'text'}"), "text")));
    assert_near(number_at(document_of(shared), "metrics.training.accuracy"), 1, 0);
}

/* Giving every class the weight 2 changes no split, but makes the search sort every row. */
TEST_EACH(skipping_coarse_bins_changes_no_split, 4)
{
    enum { ROWS = 4000 };
    size_t classes = 2 + _i % 2;
    const Table *table = random_rows(test_keep(g_new(Row, ROWS), g_free), ROWS, classes, _i);
    const char *plain = test_format("'min_samples_leaf':%d", _i < 2 ? 1 : 40);
    const char *doubled =
        test_format("%s,'class_weight':{'0':2,'1':2%s}", plain, classes > 2 ? ",'2':2" : "");
    const cJSON *nodes =
        json_at(ask(fit_tree(table, "classification", plain), "tree", NULL), "nodes");
    const cJSON **expected = nodes_of(fit_tree(table, "classification", doubled)), *node;
    cJSON_ArrayForEach (node, nodes) {
        const cJSON *threshold = cJSON_GetObjectItem(*expected++, "threshold");
        const cJSON *found = cJSON_GetObjectItem(node, "threshold");
        ck_assert(threshold ? cJSON_Compare(found, threshold, true) : !found);
    }
}

TEST(numbers_that_differ_only_in_their_last_bits_are_put_in_order)
{
    enum { ROWS = 600, STRIDE = 257 };
    double x[ROWS], y[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        size_t rank = row * STRIDE % ROWS;
        x[row] = -1e12 + (double)rank;
        y[row] = rank >= 123;
    }
    Model *model = fit_tree(table_from_matrix(x, ROWS, 1, y), "classification", "");
    assert_near(number_at(document_of(model), "details.leaves"), 2, 0);
    assert_near(number_at(nodes_of(model)[0], "threshold"), -1e12 + 122.5, 0);
}

TEST(a_split_of_no_gain_is_made_and_ties_go_by_name)
{
    Model *model =
        fit_tree(table_from("b,a,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"), "classification", "");
    assert_near(detail(model, "leaves"), 4, 0);
    assert_near(detail(model, "importances.b"), 1, 0);
    ck_assert_str_eq(string_at(document_of(model), "details.root.feature"), "a");
}

TEST_EACH(targets_keep_their_digits_at_any_offset_and_scale, 3)
{
    const double offsets[] = {1.7e15, 0, 0}, scales[] = {1, 0x1p1000, 0x1p-1000};
    double x[] = {1, 2, 3, 4, 5, 6}, y[] = {0, 1, 0, 1, 10, 11};
    for (size_t i = 0; i < G_N_ELEMENTS(y); i++)
        y[i] = offsets[_i] + scales[_i] * y[i];
    const Table *table = table_from_matrix(x, G_N_ELEMENTS(x), 1, y);
    const double *values =
        predict(fit_tree(table, "regression", "'max_depth':1"), table)->outputs.values;
    assert_near(values[3], offsets[_i] + scales[_i] * 0.5, 0);
    assert_near(values[4], offsets[_i] + scales[_i] * 10.5, 0);
}

static const char *labels_of(const Model *model, const char *rows)
{
    const Prediction *prediction = predict(model, table_from(rows));
    char *labels = test_keep(g_malloc0(prediction->rows + 1), g_free);
    for (size_t row = 0; row < prediction->rows; row++)
        labels[row] = *model_estimator(model)->shape.classes.items[prediction->outputs.labels[row]];
    return labels;
}

TEST(a_missing_value_goes_as_in_training_or_else_with_most_rows)
{
    const char *const asked = "[{'x':null},{'x':1},{'x':1e308}]";
    const char *const tables[][2] = {
        {"x,y\n1,A\n2,A\n3,B\n", "AAB"},
        {"x,y\n1,A\n2,B\n3,B\n", "BAB"},
        {"x,y\n1,A\n2,B\n3,B\n4,B\n,A\n", "AAB"},
        {"x,y\n1,A\n2,A\n3,A\n,B\n", "BAA"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        ck_assert_str_eq(labels_of(fit_tree(table_from(tables[i][0]), "classification", ""), asked),
                         tables[i][1]);
}

/* Few levels are served from a mask, and more by a search; past 256, bins take 32 bits. */
TEST_EACH(levels_are_parted_by_one_split_and_an_unseen_one_goes_with_most_rows, 8)
{
    const size_t counts[] = {4, 63, 64, 300}, levels = counts[_i / 2];
    g_autoptr(GString) csv = g_string_new("k,y\n");
    for (size_t row = 0; row < 3 * levels; row++)
        g_string_append_printf(csv, "v%zu,%c\n", row % levels,
                               "AB"[(row % levels % 4 == 1) == _i % 2]);
    Model *model = fit_tree(table_from(csv->str), "classification", "");
    assert_near(detail(model, "leaves"), 2, 0);
    assert_near(number_at(document_of(model), "metrics.training.accuracy"), 1, 0);
    ck_assert_str_eq(labels_of(model, "k\nnew\n"), _i % 2 ? "A" : "B");
}

TEST(small_levels_share_a_branch_to_fill_a_leaf)
{
    const Table *table = table_from("k,y\np,A\np,A\np,A\nq,B\nq,B\nr,C\ns,C\np,A\nq,B\nr,C\n");
    Model *three = fit_tree(table, "classification", "'split':'multiway','min_samples_leaf':0.3");
    ck_assert_str_eq(printed_at(nodes_of(three)[0], "categories"), "[['p'],['q'],['r','s']]");
    Model *two = fit_tree(table, "classification", "'split':'multiway','min_samples_leaf':4");
    ck_assert_str_eq(printed_at(nodes_of(two)[0], "categories"), "[['p'],['q','r','s']]");
    Model *one = fit_tree(table, "classification", "'min_samples_split':11");
    ck_assert_str_eq(string_at(ask(one, "tree", "{'format':'text'}"), "text"),
                     "always: A (40% of 10)\n");
}

TEST(a_class_of_no_weight_is_left_out)
{
    Model *model =
        fit_tree(table_from("x,y\n1,A\n2,B\n5,C\n"), "classification", "'class_weight':{'B':0}");
    assert_near(number_at(nodes_of(model)[0], "threshold"), 3, 0);
    ck_assert_str_eq(labels_of(model, "x\n2\n"), "A");
}

TEST(a_word_is_split_on_by_its_count)
{
    g_autoptr(GString) csv = g_string_new("note,y\n");
    for (int row = 0; row < 60; row++)
        g_string_append_printf(csv, "win %s for you number%d,%c\n", row % 2 ? "win" : "", row,
                               "AB"[row % 2]);
    Model *model = fit_tree(table_from(csv->str), "classification", "");
    ck_assert_str_eq(string_at(ask(model, "tree", "{'format':'text'}"), "text"),
                     "note:win <= 1.5: A (100% of 30)\nnote:win > 1.5: B (100% of 30)\n");
    ck_assert_str_eq(labels_of(model, "note\nwin win win\nnothing known\n"), "BA");
}

TEST(a_fraction_of_the_rows_is_not_lost_to_rounding)
{
    double x[100], y[100];
    for (size_t row = 0; row < 100; row++) {
        x[row] = (double)row;
        y[row] = row < 7;
    }
    Model *model =
        fit_tree(table_from_matrix(x, 100, 1, y), "classification", "'min_samples_leaf':0.07");
    assert_near(number_at(nodes_of(model)[0], "threshold"), 6.5, 0);
}

TEST(levels_too_small_for_two_branches_are_not_split)
{
    const Table *table = table_from("k,y\np,A\nq,B\nr,A\ns,B\n");
    Model *model = fit_tree(table, "classification", "'split':'multiway','min_samples_leaf':2");
    assert_near(detail(model, "leaves"), 1, 0);
}

TEST(a_drawing_shortens_a_long_list_of_levels)
{
    g_autoptr(GString) csv = g_string_new("k,y\n");
    for (int row = 0; row < 90; row++)
        g_string_append_printf(csv, "v%d,%c\n", row % 30, "AB"[row % 2]);
    Model *model = fit_tree(table_from(csv->str), "classification", "");
    assert_contains(string_at(ask(model, "tree", "{'format':'dot'}"), "text"), " and 3 more}");
}
