#include "fitd/base/budget.h"
#include "model/training/training.h"
#include "support/fitting.h"

static const char *feature_names(const Model *model)
{
    return test_keep(names_join(schema_names(model_schema(model))), g_free);
}

static const struct {
    const char *name;
    bool is_identifier;
} headers[] = {
    {"id", true},
    {"PassengerId", true},
    {"user_id", true},
    {"Order No.", true},
    {"customerid", true},
    {"Unnamed: 0", true},
    {"", true},
    {"index", true},
    {"paid", false},
    {"price_index", false},
    {"number_of_rooms", false},
    {"casino", false},
};

TEST_EACH(distinct_whole_numbers_are_left_out_under_an_id_like_name, G_N_ELEMENTS(headers))
{
    const Table *table = table_from(test_format("%s,x,y\n7,1,2\n8,2,4\n9,4,7\n", headers[_i].name));
    Model *model = fit(table, "{'algorithm':'linear_regression','target':'y'}");
    ck_assert_uint_eq(schema_names(model_schema(model)).count, headers[_i].is_identifier ? 1 : 2);
    ck_assert((warning_in(document_of(model), "identifier") != NULL) == headers[_i].is_identifier);
}

TEST(a_mostly_distinct_category_is_left_out_unless_listed)
{
    g_autoptr(GString) csv = g_string_new("ticket,shop_id,blank,x,y\n");
    for (int row = 0; row < 60; row++)
        g_string_append_printf(csv, "t%d,%d,,%d,%d\n", row % 40, row % 3, row, 2 * row);
    const Table *table = table_from(csv->str);
    ck_assert_str_eq(feature_names(fit(table, "{'algorithm':'linear_regression','target':'y'}")),
                     "shop_id, x");
    ck_assert_str_eq(
        feature_names(
            fit(table, "{'algorithm':'linear_regression','target':'Y','features':['X','ticket']}")),
        "x, ticket");
}

TEST(classes_sort_as_numbers_and_rows_with_no_target_are_dropped)
{
    const cJSON *document = document_of(fit(table_from("x,y\n1,10\n2,9\n3,\n4,-1\n"),
                                            "{'algorithm':'logistic_regression','target':'y'}"));
    ck_assert_str_eq(printed_at(document, "classes"), "[-1,9,10]");
    assert_near(number_at(document, "rows"), 3, 0);
    assert_contains(warning_in(document, "missing_target"), "1 of 4");
}

static const struct {
    const char *request, *message;
    ErrorKind kind;
} refusals[] = {
    {"{}", "name an algorithm", ERR_INVALID},
    {"{'algorithm':'k-means'}", "did you mean \"kmeans\"", ERR_INVALID},
    {"{'algorithm':'linear_regression'}", "needs a target", ERR_INVALID},
    {"{'algorithm':'pca','whiten':true}", "inside \"params\"", ERR_UNKNOWN_PARAMETER},
    {"{'algorithm':'pca','task':'regression'}", "does not do regression", ERR_INVALID},
    {"{'algorithm':'pca','exclude':['sise']}", "size", ERR_UNKNOWN_COLUMN},
    {"{'algorithm':'pca','features':['size','SIZE']}", "named twice", ERR_INVALID},
    {"{'algorithm':'pca','features':[]}", "no column is left", ERR_INVALID},
    {"{'algorithm':'pca','validation':{'folds':3,'holdout':0.1}}", "just one", ERR_INVALID},
    {"{'algorithm':'pca','validation':{'folds':1}}", "at least 2", ERR_INVALID},
    {"{'algorithm':'linear_regression','target':'size','features':['size']}", "the target",
     ERR_INVALID},
    {"{'algorithm':'linear_regression','target':'size','validation':{'time':'tint'}}",
     "dates or numbers", ERR_INVALID},
    {"{'algorithm':'linear_regression','target':'tint'}", "regression needs numbers", ERR_INVALID},
    {"{'algorithm':'association_rules','params':{'basket_column':'tint','item_column':'TINT'}}",
     "the same column", ERR_INVALID},
    {"{'algorithm':'svm','target':'blank'}", "empty in every row", ERR_INVALID},
    {"{'algorithm':'svm','target':'day'}", "holds dates", ERR_INVALID},
    {"{'algorithm':'logistic_regression','target':'same'}", "only one class", ERR_INVALID},
    {"{'algorithm':'logistic_regression','target':'size'}", "do not look like classes",
     ERR_INVALID},
};

TEST_EACH(an_unusable_request_is_refused_with_its_cause, G_N_ELEMENTS(refusals))
{
    g_autoptr(GString) csv = g_string_new("size,tint,same,blank,day\n");
    for (int row = 0; row < 30; row++)
        g_string_append_printf(csv, "%d.5,%s,a,,2024-05-01\n", row, row % 2 ? "red" : "blue");
    Model *model;
    Error err;
    assert_fails(try_fit(table_from(csv->str), refusals[_i].request, (Progress){0}, &model, &err),
                 refusals[_i].kind, refusals[_i].message);
}

TEST(a_problem_too_large_for_the_budget_is_refused_before_it_starts)
{
    enum { ROWS = 20000 };
    static double x[ROWS], y[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        x[row] = y[row] = (double)(row % 500);
    const Table *table = table_from_matrix(x, ROWS, 1, y);
    ProgressMonitor monitor = {0};
    Model *model;
    Error err;
    budget_set_limit(32 << 20);
    assert_fails(try_fit(table, "{'algorithm':'logistic_regression','target':'y'}",
                         (Progress){&monitor, 0, 1}, &model, &err),
                 ERR_MEMORY, "on 20000 rows of 1 features would need about");
    ck_assert(!monitor.stage);
}

TEST(a_model_offers_only_the_calls_that_it_answers)
{
    const Table *table = table_from("x,y\n1,a\n2,b\n");
    Model *kernel = fit(table, "{'algorithm':'svm','target':'y'}");
    Error err;
    assert_fails(model_check_call(kernel, CALL_TRANSFORM, &err), ERR_INVALID,
                 "/predict, /explain, /evaluate");
}

TEST(an_inverse_gives_back_numbers_categories_and_word_counts)
{
    const Table *table =
        table_from("c,c=a,note\na,1,up we go now\nb,2,we go go now\nb,4,now we go up\n"
                   "a,3,up up we go\n");
    Model *model = fit(table, "{'algorithm':'pca'}");
    const Prediction *projected = predict(model, table);
    const Table *first =
        table_from_matrix(projected->outputs.values, 1, model_estimator(model)->outputs, NULL);
    g_auto(Writer) json = {0};
    Error err;
    write_object(&json, NULL);
    write_results(model, CALL_INVERSE, first, NULL, &json);
    write_end(&json);
    assert_ok(writer_finish(&json, &err));
    const cJSON *reply = test_json(json.buffer.bytes);
    ck_assert_str_eq(printed_at(reply, "columns"),
                     "['c=a','c','note:go','note:now','note:up','note:we']");
    assert_near(number_at(reply, "rows.0.0"), 1, 1e-12);
    ck_assert_str_eq(string_at(reply, "rows.0.1"), "a");
    assert_near(number_at(reply, "rows.0.4"), 1, 1e-12);
}

TEST(auto_drops_no_algorithm_because_other_work_holds_the_memory)
{
    enum { ROWS = 4000, STEP = 16 << 10 };
    static double x[ROWS], y[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        x[row] = y[row] = (double)(row % 500) / 7;
    const Table *table = table_from_matrix(x, ROWS, 1, y);
    const char *request = "{'algorithm':'auto','target':'y'}";
    budget_set_limit(1 << 30);
    g_autoptr(Training) alone = plan_training(table, request);

    /* Other work leaves more and more free, until there is enough to plan. */
    g_autoptr(Training) crowded = NULL;
    for (size_t free_bytes = STEP; !crowded; free_bytes += STEP) {
        size_t held = budget_unreserved() - budget_used() - free_bytes;
        MemoryAccount account = {0};
        Error err;
        assert_ok(budget_acquire(held, &err));
        budget_charge_to(&account);
        bool planned = try_plan(table, request, &crowded, &err);
        budget_charge_to(NULL);
        budget_release(held);
        ck_assert(planned || (err.kind == ERR_MEMORY && account.crowded_out));
    }
    ck_assert_uint_eq(crowded->selection.candidates.count, alone->selection.candidates.count);
}
