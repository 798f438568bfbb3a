#include "support/fitting.h"
#include "support/samples.h"

static const cJSON *diagnosed(const char *csv, const char *request)
{
    return document_of(fit(table_from(csv), test_format("{'target':'y',%s}", request)));
}

TEST(a_sound_model_draws_no_warning)
{
    const cJSON *model = diagnosed(generated_csv("a,b,y", 300, 1, circle_row), "'algorithm':'svm'");
    ck_assert_str_eq(printed_at(model, "warnings"), "[]");
}

TEST(noise_is_no_better_than_the_baseline)
{
    size_t warned = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        const char *csv = generated_csv("a,b,y", 200, seed, noise_row);
        warned += warning_in(diagnosed(csv, "'algorithm':'logistic_regression'"),
                             "no_better_than_baseline") != NULL;
        warned += warning_in(diagnosed(csv, "'algorithm':'linear_regression'"),
                             "no_better_than_baseline") != NULL;
    }
    ck_assert_uint_ge(warned, 38);
}

static void fraud_row(GString *csv, size_t row, Rng *rng)
{
    bool fraud = row % 20 == 0;
    g_string_append_printf(csv, "%.5f,%s", 1.5 * fraud + rng_normal(rng), fraud ? "fraud" : "fine");
}

TEST(a_rare_class_that_is_mostly_missed_is_named_until_it_is_weighted)
{
    const char *csv = generated_csv("a,y", 1000, 1, fraud_row);
    assert_contains(
        warning_in(diagnosed(csv, "'algorithm':'logistic_regression'"), "rare_class_missed"),
        "\"fraud\" is rare (5%");
    const cJSON *weighted =
        diagnosed(csv, "'algorithm':'logistic_regression','params':{'class_weight':'balanced'}");
    ck_assert_str_eq(printed_at(weighted, "warnings"), "[]");
}

/* The rows are sorted by their target, which must not make `flat` look like a leak. */
static void churn_row(GString *csv, size_t row, Rng *rng)
{
    bool left = row < 60;
    double fair = 3 * left + rng_normal(rng), refund = left * 50 + rng_uniform(rng);
    g_string_append_printf(csv, "1,%.5f,%.5f,%s%zu,%s,%d", fair, refund, left ? "closed" : "open",
                           row % 2, left && row % 4 > 0 ? "7" : "", left);
}

TEST(columns_that_give_a_class_away_are_named)
{
    const cJSON *model =
        diagnosed(generated_csv("flat,fair,refund,status,fee,y", 200, 1, churn_row),
                  "'algorithm':'naive_bayes'");
    ck_assert_uint_eq(length_at(model, "warnings"), 3);
    assert_contains(string_at(model, "warnings.0.message"), "column \"refund\" gives");
    assert_contains(string_at(model, "warnings.1.message"), "column \"status\" gives");
    assert_contains(string_at(model, "warnings.2.message"), "whether column \"fee\" is empty");
}

static void price_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double area = rng_normal(rng), price = 10 + 3 * area + rng_normal(rng);
    g_string_append_printf(csv, "%.5f,%.5f,%.5f", area, exp(price / 5), price);
}

TEST(a_function_of_a_number_target_is_named)
{
    const cJSON *model =
        diagnosed(generated_csv("area,tax,y", 80, 1, price_row), "'algorithm':'linear_regression'");
    ck_assert_uint_eq(length_at(model, "warnings"), 1);
    assert_contains(warning_in(model, "target_leak"), "\"tax\"");
}

static void dated_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "2024-01-%02zu,%.5f", row / 3 + 1, (double)row + rng_normal(rng));
}

TEST(dated_rows_that_are_shuffled_on_request_draw_a_warning)
{
    const char *csv = generated_csv("day,y", 90, 1, dated_row);
    assert_contains(
        warning_in(diagnosed(csv, "'algorithm':'linear_regression','validation':{'folds':5}"),
                   "shuffled_time"),
        "{\"time\":\"day\"}");
    const cJSON *timed =
        diagnosed(csv, "'algorithm':'linear_regression','validation':{'time':'day'}");
    ck_assert_str_eq(printed_at(timed, "warnings"), "[]");
    ck_assert_str_eq(string_at(timed, "metrics.validation.method"), "time");
}

/* As a front end merges them: lists are joined, objects merged and all else replaced. */
static void merge(cJSON *request, const cJSON *options)
{
    const cJSON *option, *item;
    cJSON_ArrayForEach (option, options) {
        cJSON *old = cJSON_GetObjectItemCaseSensitive(request, option->string);
        if (cJSON_IsObject(old) && cJSON_IsObject(option)) {
            merge(old, option);
        } else if (cJSON_IsArray(old) && cJSON_IsArray(option)) {
            cJSON_ArrayForEach (item, option)
                cJSON_AddItemToArray(old, cJSON_Duplicate(item, true));
        } else {
            cJSON_DeleteItemFromObjectCaseSensitive(request, option->string);
            cJSON_AddItemToObject(request, option->string, cJSON_Duplicate(option, true));
        }
    }
}

static void order_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%zu,%zu,p%zu", row, row / 3, (size_t)rng_below(rng, 5));
}

#define LINEAR "'algorithm':'linear_regression','target':'y'"
#define RARE(algorithm) "a,y", fraud_row, "'target':'y','algorithm':" algorithm, "rare_class_missed"

static const struct {
    const char *header;
    void (*row)(GString *csv, size_t row, Rng *rng);
    const char *request, *code, *options;
} remedied[] = {
    {"area,tax,y", price_row, LINEAR, "target_leak", "{'exclude':['tax']}"},
    {"day,y", dated_row, LINEAR ",'validation':{'folds':3}", "shuffled_time",
     "{'validation':{'time':'day','folds':null}}"},
    {"id,y,b", order_row, LINEAR, "identifier", "{'features':['b','id']}"},
    {"n,a,b", order_row, "'algorithm':'pca','scale':false,'exclude':'a'", "dominant_column",
     "{'scale':true}"},
    {"line_id,order,product", order_row, "'algorithm':'association_rules'", "long_table",
     "{'params':{'basket_column':'order','item_column':'product'}}"},
    {"n,visit_id,page", order_row, "'algorithm':'association_rules'", "long_table",
     "{'params':{'basket_column':'visit_id','item_column':'page'}}"},
    {RARE("'logistic_regression'"), "{'params':{'class_weight':'balanced'}}"},
    {RARE("'logistic_regression','search':{'class_weight':[null]}"), "{'threshold':0.0"},
    {RARE("'naive_bayes'"), "{'threshold':0.0"},
};

TEST_EACH(a_remedy_merged_into_the_request_settles_its_warning, G_N_ELEMENTS(remedied))
{
    size_t rows = remedied[_i].row == fraud_row ? 1000 : 90;
    const Table *table = table_from(generated_csv(remedied[_i].header, rows, 1, remedied[_i].row));
    const cJSON *model = document_of(fit(table, test_format("{%s}", remedied[_i].request)));
    const cJSON *warning = json_at(model, "warnings.0");
    ck_assert_str_eq(string_at(warning, "code"), remedied[_i].code);
    assert_contains(printed_at(warning, "remedies.0.options"), remedied[_i].options);
    g_autoptr(cJSON) again = cJSON_Duplicate(model, true);
    merge(cJSON_GetObjectItem(again, "request"), json_at(warning, "remedies.0.options"));
    model = document_of(fit(table, printed_at(again, "request")));
    ck_assert_ptr_null(warning_in(model, remedied[_i].code));
}

TEST(a_basket_a_row_is_no_long_table)
{
    const Table *table = table_from(generated_csv("order_id,till,product", 90, 1, order_row));
    const cJSON *model = document_of(fit(table, "{'algorithm':'association_rules'}"));
    ck_assert_ptr_null(warning_in(model, "long_table"));
}
