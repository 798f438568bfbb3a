/* The shape of the trees, and what they learn from each type of column. */
#include "algo/boosting/learner.h"
#include "fixtures.h"
#include "support/mixed_features.h"

static const char *const policies[] = {"best_first", "symmetric"};

static const cJSON *tree_nodes(const Model *model, size_t index)
{
    return json_at(ask(model, "tree", test_format("{'index':%zu}", index)), "nodes");
}

static double rmse_on(const Model *model, const Table *table)
{
    const double *values = predicted_values(model, table), *y = column_numbers(table, "y");
    double total = 0;
    for (size_t row = 0; row < table->rows; row++)
        total += pow(values[row] - y[row], 2);
    return sqrt(total / (double)table->rows);
}

/* On the whole it rises with x0 and falls with x1, but it has waves in both. */
static const Table *wavy_table(bool classify)
{
    enum { ROWS = 1500 };
    double x[ROWS][3], y[ROWS];
    Rng rng = rng_stream(1, 0);
    for (size_t row = 0; row < ROWS; row++) {
        double *at = x[row];
        for (size_t j = 0; j < 3; j++)
            at[j] = rng_uniform(&rng);
        double value = 2 * (at[0] - at[1]) + sin(12 * at[0] * at[2]) + sin(15 * at[1]) +
                       0.3 * rng_normal(&rng);
        y[row] = classify ? value > 0 : exp(value / 3);
        at[0] = row % 20 ? at[0] : NAN;
    }
    return table_from_matrix(x[0], ROWS, 3, y);
}

/* The largest step against the constraint, and the mean step with it, on a grid. */
static void steps_on_grid(const Model *model, double *against, double *along)
{
    enum { SIDE = 60, LAYERS = 3, ROWS = SIDE * SIDE * LAYERS };
    double *x = test_doubles(3 * (size_t)ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        size_t line = row / SIDE, layer = line / SIDE;
        x[3 * row] = (double)(row % SIDE) / (SIDE - 1);
        x[3 * row + 1] = 1 - (double)(line % SIDE) / (SIDE - 1);
        x[3 * row + 2] = 0.1 + 0.4 * (double)layer;
    }
    size_t outputs = model_estimator(model)->outputs;
    const double *last = predicted_values(model, table_from_matrix(x, ROWS, 3, NULL)) + outputs - 1;
    *against = *along = 0;
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t step = 1; step <= SIDE; step *= SIDE) {
            double rise =
                row / step % SIDE ? last[row * outputs] - last[(row - step) * outputs] : 0;
            *against = fmax(*against, -rise);
            *along += rise / ROWS;
        }
    }
}

TEST_EACH(a_monotonic_constraint_holds_everywhere, 8)
{
    static const char *const losses[] = {"log_loss", "squared_error", "absolute_error", "gamma"};
    const Table *table = wavy_table(_i / 2 == 0);
    const char *params =
        test_format(",'learning_rate':0.3,'max_leaf_nodes':20,'grow_policy':'%s','loss':'%s'",
                    policies[_i % 2], losses[_i / 2]);
    double against, along;
    steps_on_grid(fit_rounds(table, 25, params), &against, &along);
    ck_assert_double_gt(against, 0.05);
    steps_on_grid(fit_rounds(table, 25, test_format("%s,'monotonic_cst':{'x0':1,'x1':-1}", params)),
                  &against, &along);
    assert_near(against, 0, 1e-14);
    ck_assert_double_gt(along, 0.01);
}

static const struct {
    const char *params;
    double min_weight, leaves, depth; /* each is reached by some tree; 0 if it is not checked */
} limits[] = {
    {"'min_samples_leaf':40,'max_leaf_nodes':500", .min_weight = 40},
    {"'min_samples_leaf':1,'max_leaf_nodes':7", .leaves = 7},
    {"'min_samples_leaf':1,'max_leaf_nodes':500,'max_depth':3", .leaves = 8, .depth = 3},
};

TEST_EACH(trees_reach_their_limits_and_keep_to_them, 2 * G_N_ELEMENTS(limits))
{
    Model *model =
        fit_rounds(wavy_table(false), 10,
                   test_format(",'grow_policy':'%s',%s", policies[_i % 2], limits[_i / 2].params));
    double min_weight = INFINITY, max_leaves = 0, depth = 0;
    for (size_t tree = 0; tree < 10; tree++) {
        double leaves = 0, weight = 0;
        for (const cJSON *node = tree_nodes(model, tree)->child; node; node = node->next) {
            if (length_at(node, "children") > 0)
                continue;
            leaves++;
            weight += number_at(node, "weight");
            min_weight = fmin(min_weight, number_at(node, "weight"));
            depth = fmax(depth, number_at(node, "depth"));
        }
        assert_near(weight, 1500, 0);
        max_leaves = fmax(max_leaves, leaves);
    }
    if (limits[_i / 2].min_weight > 0)
        assert_near(min_weight, limits[_i / 2].min_weight, 0);
    if (limits[_i / 2].leaves > 0)
        assert_near(max_leaves, limits[_i / 2].leaves, 0);
    if (limits[_i / 2].depth > 0)
        assert_near(depth, limits[_i / 2].depth, 0);
}

TEST(each_tree_has_its_own_subsample)
{
    Model *model = fit_rounds(wavy_table(false), 2, ",'subsample':0.4");
    double first = number_at(tree_nodes(model, 0), "0.weight");
    double second = number_at(tree_nodes(model, 1), "0.weight");
    assert_near(first, 600, 60);
    assert_near(second, 600, 60);
    ck_assert(first != second);
}

#define ONE_SPLIT ",'learning_rate':1,'l2_regularization':0,'max_leaf_nodes':2,'min_samples_leaf':1"

TEST_EACH(one_split_sends_missing_values_where_they_belong, 6)
{
    /* The targets of low, high and missing values. */
    static const double targets[][3] = {{1.5, 7.5, 1.5}, {1.5, 7.5, 7.5}, {1.5, 1.5, 7.5}};
    const double *expected = targets[_i / 2];
    double x[90], y[90];
    for (size_t row = 0; row < 90; row++) {
        x[row] = row % 3 == 2 ? NAN : (double)(row % 3 * 100 + row % 7);
        y[row] = expected[row % 3];
    }
    Model *model = fit(table_from_matrix(x, 90, 1, y),
                       test_format("{'algorithm':'gradient_boosting','target':'y','task':"
                                   "'regression','validation':'none','params':{'max_iter':1,"
                                   "'early_stopping':false,'grow_policy':'%s'" ONE_SPLIT "}}",
                                   policies[_i % 2]));
    const double *values =
        predicted_values(model, table_from("[{'x0':-9},{'x0':1e9},{'x0':null}]"));
    for (size_t i = 0; i < 3; i++)
        assert_near(values[i], expected[i], 1e-5);
}

static void scattered_levels_row(GString *csv, size_t row, Rng *rng)
{
    size_t level = row % 63;
    g_string_append_printf(csv, "k%zu,%.4f", level, (level % 3 ? 0 : 10) + 0.01 * rng_normal(rng));
}

TEST_EACH(one_split_takes_any_subset_of_levels, 2)
{
    const Table *table = generated_table("kind,y", 1260, 1, scattered_levels_row);
    Model *model = fit_rounds(table, 1, test_format(ONE_SPLIT ",'grow_policy':'%s'", policies[_i]));
    assert_near(rmse_on(model, table), 0.01, 0.002);
    const cJSON *sides = json_at(tree_nodes(model, 0), "0.categories");
    ck_assert_uint_eq(MIN(length_at(sides, "0"), length_at(sides, "1")), 21);

    /* An unseen level goes with most of the rows. */
    assert_near(predicted_values(model, table_from("[{'kind':'other'}]"))[0], 0, 0.01);
}

static void telling_level_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    size_t level = rng_below(rng, 2000);
    Rng of_level = rng_stream(99, level);
    g_string_append_printf(csv, "k%zu,%.4f", level, 2 * rng_normal(&of_level) + rng_normal(rng));
}

static void noise_level_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    size_t level = rng_below(rng, 2000);
    g_string_append_printf(csv, "k%zu,%.4f", level, rng_normal(rng));
}

/* The noise has a deviation of 1. With 8 rows to a level, their plain means would score 1.07. */
TEST_EACH(thousands_of_levels_are_learnt_and_not_overfitted, 2)
{
    RowWriter write_row = _i ? noise_level_row : telling_level_row;
    Model *model = fit(generated_table("kind,y", 16000, 1, write_row),
                       "{'algorithm':'gradient_boosting','target':'y','features':'kind',"
                       "'validation':'none','params':{'early_stopping':false,'max_iter':60,"
                       "'learning_rate':0.1}}");
    assert_near(rmse_on(model, generated_table("kind,y", 8000, 2, write_row)), 1, _i ? 0.03 : 0.12);
}

static void review_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    static const char *const words[] = {"good", "bad", "the", "very", "food", "was", "and", "room"};
    double y = 0.01 * rng_normal(rng);
    for (int i = 0; i < 8; i++) {
        size_t word = rng_below(rng, G_N_ELEMENTS(words));
        g_string_append_printf(csv, "%s%c", words[word], i < 7 ? ' ' : ',');
        y += (word == 0) - (word == 1);
    }
    g_string_append_printf(csv, "%.4f", y);
}

TEST(counts_of_words_are_learnt)
{
    Model *model =
        fit_rounds(generated_table("note,y", 1500, 1, review_row), 100, ",'learning_rate':0.2");
    assert_near(rmse_on(model, generated_table("note,y", 500, 2, review_row)), 0, 0.15);
}

TEST(a_table_with_nothing_to_split_predicts_its_mean)
{
    const Table *table = table_from("x,y\n1,0.5\n2,1.25\n3,4.25\n");
    Model *model = fit_rounds(table, 3, ",'min_samples_leaf':2,'subsample':0.01");
    assert_near(number_at(document_of(model), "details.depth"), 0, 0);
    assert_near(predicted_values(model, table)[0], 2, 0.2);
}

TEST_EACH(summing_on_demand_grows_the_same_trees, 2)
{
    enum { ROWS = 200, TREES = 3 };
    g_auto(Arena) arena = {0};
    MixedFeatures data = mixed_features(ROWS, _i ? 700 : 9, 2, 0);
    Problem problem = {.shape.layout = data.x.layout, .x = data.x};
    LearnerSettings settings = {
        12, 5, 4, 1, 0.4, 0.8, INFINITY, .monotonic = test_doubles(data.x.layout->width)};
    BinnedTable table;
    IntegerWeights weights;
    TreeLearner *kept, *on_demand;
    Error err;
    test_use_threads(3);
    assert_ok(binned_table_new(&data.x, NULL, NULL, 30, (Progress){0}, &arena, &table, &err));
    assert_ok(integer_weights_of(&problem, &arena, &weights, &err));
    assert_ok(tree_learner_new(&table, weights, settings, 1, &arena, &kept, &err));
    settings.sums_on_demand = true;
    assert_ok(tree_learner_new(&table, weights, settings, 1, &arena, &on_demand, &err));

    Rng rng = rng_stream(2, 0);
    for (size_t tree = 0; tree < TREES; tree++) {
        GradientPair pairs[ROWS];
        for (size_t row = 0; row < ROWS; row++)
            pairs[row] = (GradientPair){(float)rng_normal(&rng), 1};
        BoostedTree expected, grown;
        assert_ok(tree_learner_grow(kept, pairs, &expected, &err));
        assert_ok(tree_learner_grow(on_demand, pairs, &grown, &err));
        ck_assert(grown.count == expected.count && grown.count > 5);
        ck_assert_mem_eq(grown.leaf_of_row, expected.leaf_of_row, ROWS * sizeof(uint16_t));
        for (size_t node = 0; node < grown.count; node++)
            assert_near(grown.nodes[node].value, expected.nodes[node].value, 0);
    }
}
