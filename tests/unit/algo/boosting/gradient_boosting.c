/* Serving, repeatability and refusals. */
#include "algo/boosting/settings.h"
#include "fixtures.h"

static const struct {
    size_t classes;
    const char *params, *quantity;
} variants[] = {
    {0, "", "target"},
    {0, ",'loss':'absolute_error','subsample':0.7", "target"},
    {0, ",'loss':'quantile','quantile':0.8,'extra_trees':true", "target"},
    {0, ",'loss':'poisson','grow_policy':'symmetric'", "log_target"},
    {0, ",'loss':'gamma'", "log_target"},
    {2, ",'class_weight':'balanced','subsample':0.5", "log_odds"},
    {3, ",'grow_policy':'symmetric','extra_trees':true,'subsample':0.8", "logit"},
};

static Model *fit_variant(int index)
{
    return fit_rounds(every_type_table(600, variants[index].classes, 1), 13,
                      variants[index].params);
}

TEST_EACH(explanations_add_up, G_N_ELEMENTS(variants))
{
    const cJSON *reply = assert_explanations_add_up(fit_variant(_i), every_type_table(30, 0, 2));
    ck_assert_str_eq(string_at(reply, "explains"), variants[_i].quantity);
    ck_assert_ptr_null(json_find(reply, "estimated"));
}

TEST_EACH(a_row_has_the_same_bits_alone_and_in_a_batch, G_N_ELEMENTS(variants))
{
    Model *model = fit_variant(_i);
    const Table *table = every_type_table(301, 0, 2);
    size_t outputs = model_estimator(model)->outputs;
    const double *batch = predicted_values(reloaded(model), table);
    for (uint32_t row = 0; row < table->rows; row += 5) {
        g_autoptr(Table) one = NULL;
        Error err;
        assert_ok(table_take(table, &row, 1, &one, &err));
        ck_assert_mem_eq(predicted_values(model, one), batch + row * outputs,
                         outputs * sizeof *batch);
    }
}

static void gappy_row(GString *csv, size_t row, Rng *rng)
{
    size_t kind = rng_below(rng, 6);
    if (row % 7 > 0)
        g_string_append_printf(csv, "%.1f", rng_normal(rng));
    g_string_append_printf(csv, ",%.1f,k%zu,c%zu", rng_normal(rng), kind,
                           rng_below(rng, 2) ? rng_below(rng, 3) : kind % 2 + (row % 7 == 0));
}

/* Without words, a batch goes through QuickScorer if no tree has over 64 leaves. One row never
 * does. */
TEST_EACH_ISA(quickscorer_reaches_the_leaves_that_walks_do)
{
    const Table *table = generated_table("a,b,kind,y", 77, 2, gappy_row);
    for (size_t leaves = 64; leaves <= 65; leaves++) {
        Model *model =
            fit_rounds(generated_table("a,b,kind,y", 900, 1, gappy_row), 3,
                       test_format(",'max_leaf_nodes':%zu,'min_samples_leaf':2", leaves));
        assert_near(number_at(document_of(model), "details.leaves"), 9 * (double)leaves, 0);
        const double *batch = predicted_values(model, table);
        for (uint32_t row = 0; row < table->rows; row++) {
            g_autoptr(Table) one = NULL;
            Error err;
            assert_ok(table_take(table, &row, 1, &one, &err));
            ck_assert_mem_eq(predicted_values(model, one), batch + 3 * (size_t)row,
                             3 * sizeof *batch);
        }
    }
}

/* The fit follows its rows through bins, and prediction through the stored thresholds. */
TEST_EACH(the_last_training_loss_is_that_of_the_served_model, 3)
{
    Model *model =
        fit(every_type_table(600, _i ? _i + 1 : 0, 1),
            test_format("{'algorithm':'gradient_boosting','target':'y','exclude':'shop',"
                        "'validation':'none','params':{'grow_policy':'%s','early_stopping':false,"
                        "'max_iter':30,'subsample':0.6}}",
                        _i == 2 ? "symmetric" : "best_first"));
    const cJSON *metrics = json_at(document_of(model), "metrics.training");
    assert_near(number_at(plots_of(model), "learning_curve.training.29"),
                _i ? number_at(metrics, "log_loss") : pow(number_at(metrics, "rmse"), 2), 1e-9);
}

/* A shard has at least 4,096 rows, so even the 80% that a hold-out trains on make three. */
TEST_EACH(the_number_of_threads_changes_no_bit, 3)
{
    static const size_t chosen[] = {0, 1, 6};
    size_t variant = chosen[_i];
    const Table *table = every_type_table(16000, variants[variant].classes, 1);
    const Table *fresh = every_type_table(200, 0, 2);
    const char *request = test_format("{'algorithm':'gradient_boosting','target':'y','validation':"
                                      "{'holdout':0.2},'params':{'max_iter':4%s}}",
                                      variants[variant].params);
    test_use_threads(1);
    Model *alone = fit(table, request);
    test_use_threads(3);
    Model *shared = fit(table, request);
    ck_assert_mem_eq(predicted_values(alone, fresh), predicted_values(shared, fresh),
                     fresh->rows * model_estimator(alone)->outputs * sizeof(double));
    ck_assert_str_eq(printed_at(plots_of(alone), "learning_curve"),
                     printed_at(plots_of(shared), "learning_curve"));
}

TEST_EACH(every_tree_of_a_classifier_can_be_printed, 2)
{
    Model *model = fit_rounds(every_type_table(600, 3, 1), 8, ",'max_features':1");
    bool splits_shop = false;
    for (size_t tree = 0; tree < 24; tree++) {
        const char *params = test_format("{'index':%zu,'format':'%s'}", tree, _i ? "dot" : "text");
        splits_shop |= strstr(string_at(ask(model, "tree", params), "text"), "shop.rate_of_c") != 0;
    }
    ck_assert(splits_shop);
}

static const struct {
    size_t classes;
    const char *params, *words;
} refusals[] = {
    {0, "'loss':'log_loss'", "is not for regression"},
    {2, "'loss':'poisson'", "is not for classification"},
    {0, "'loss':'quantile'", "go together"},
    {0, "'quantile':0.9", "go together"},
    {0, "'loss':'quantile','quantile':1", "between 0 and 1"},
    {0, "'monotonic_cst':{'a':2}", "use 1 to rise"},
    {0, "'monotonic_cst':{'kind':1}", "not a column of numbers"},
    {0, "'monotonic_cst':{'absent':1}", "absent"},
    {3, "'monotonic_cst':{'a':1}", "two classes"},
    {2, "'class_weight':{'c0':0,'c1':0}", "weight 0"},
    {0, "'max_bins':256", "max_bins"},
    {0, "'subsample':0", "subsample"},
};

TEST_EACH(unsuitable_parameters_are_refused_before_the_fit, G_N_ELEMENTS(refusals))
{
    g_autoptr(Training) training = NULL;
    Error err;
    const char *request = test_format(
        "{'algorithm':'gradient_boosting','target':'y','params':{%s}}", refusals[_i].params);
    assert_fails(try_plan(every_type_table(100, refusals[_i].classes, 1), request, &training, &err),
                 ERR_INVALID, refusals[_i].words);
}

TEST_EACH(a_log_link_refuses_targets_that_it_cannot_reach, 2)
{
    g_autoptr(Training) training = NULL;
    Error err;
    const char *request =
        test_format("{'algorithm':'gradient_boosting','target':'y','params':{'loss':'%s'}}",
                    _i ? "gamma" : "poisson");
    const Table *table = table_from(test_format("x,y\n1,%d\n2,1.5\n3,2.5\n", _i - 1));
    assert_fails(try_plan(table, request, &training, &err), ERR_INVALID,
                 _i ? "all above 0" : "never negative");
}

TEST(a_tiny_learning_rate_is_planned_for_the_rounds_that_it_may_run)
{
    const Estimator *fitted = model_estimator(fit_variant(0));
    BoostingParams params = *(const BoostingParams *)fitted->shape.params;
    params.learning_rate = 1e-9;
    params.max_iter = PARAM_UNSET;
    params.early_stopping = EARLY_STOPPING_ON;
    const Algorithm *algorithm;
    Problem problem = {.shape = fitted->shape, .x = {fitted->shape.layout, 600}};
    problem.shape.params = &params;
    size_t bytes;
    Error err;
    assert_ok(algorithm_find("gradient_boosting", &algorithm, &err));
    assert_ok(algorithm->plan(&problem, &bytes, &err));
    ck_assert_uint_lt(bytes, 16 << 20);
}

/* An imported model's parameters are as open to damage as its arrays. */
TEST(a_stored_regression_with_the_log_loss_is_damaged)
{
    Model *model = fit_variant(0);
    const Estimator *fitted = model_estimator(model);
    BoostingParams params = *(const BoostingParams *)fitted->shape.params;
    params.loss = LOSS_LOG;
    Estimator damaged = {fitted->shape, .arrays = fitted->arrays};
    damaged.shape.params = &params;
    Error err;
    assert_fails(model_algorithm(model)->prepare(&damaged, &err), ERR_DAMAGED, "loss");
    arena_clear(&damaged.arena);
}
