#include "fitd/base/budget.h"
#include "support/fitting.h"
#include "support/samples.h"

static const Table *circle(size_t rows)
{
    return table_from(generated_csv("a,b,y", rows, 1, circle_row));
}

TEST(a_search_tries_each_point_and_keeps_the_best)
{
    const Table *table = circle(200);
    Model *model = fit(table, "{'algorithm':'svm','target':'y','params':{'tol':0.01},'search':{'"
                              "kernel':['linear','rbf'],'C':[0.001,10]}}");
    const cJSON *document = document_of(reloaded(model));
    ck_assert_uint_eq(length_at(document, "leaderboard"), 4);
    ck_assert_str_eq(printed_at(document, "leaderboard.0.params"), "{'kernel':'rbf','C':10}");
    ck_assert_str_eq(string_at(document, "scoring"), "auc"); /* it has no probabilities */
    for (int place = 1; place < 4; place++)
        ck_assert_double_le(number_at(document, test_format("leaderboard.%d.score", place)),
                            number_at(document, test_format("leaderboard.%d.score", place - 1)));

    /* A winner that always wins needs no correction, and is the model that its settings give. */
    const cJSON *direct =
        document_of(fit(table, "{'algorithm':'svm','target':'y','params':{'tol':0.01,'C':10}}"));
    ck_assert_str_eq(printed_at(document, "params"), printed_at(direct, "params"));
    ck_assert_str_eq(printed_at(document, "metrics"), printed_at(direct, "metrics"));
}

TEST(a_setting_that_fails_is_named_and_another_wins)
{
    const cJSON *document = document_of(
        fit(circle(200), "{'algorithm':'logistic_regression','target':'y','params':{'solver':'gd'},"
                         "'search':{'learning_rate':[1e6,0.1]}}"));
    assert_near(number_at(document, "params.learning_rate"), 0.1, 0);
    assert_contains(warning_in(document, "skipped_setting"), "overflowed");
}

TEST(a_loss_ranks_from_the_least)
{
    const cJSON *document =
        document_of(fit(circle(200), "{'algorithm':'decision_tree','target':'y','scoring':'log_"
                                     "loss','search':{'min_samples_leaf':[1,25,200]}}"));
    ck_assert_double_lt(number_at(document, "leaderboard.0.score"),
                        number_at(document, "leaderboard.2.score"));
    assert_near(number_at(document, "leaderboard.0.score"),
                number_at(document, "leaderboard.0.metrics.log_loss"), 0);
}

TEST(a_few_sure_misses_do_not_lose_a_deep_tree_its_search)
{
    const cJSON *document = document_of(fit(
        circle(400), "{'algorithm':'decision_tree','target':'y','search':{'max_depth':[1,12]}}"));
    ck_assert_str_eq(string_at(document, "scoring"), "log_loss");
    assert_near(number_at(document, "params.max_depth"), 12, 0);
    double missed = 1 - number_at(document, "leaderboard.0.metrics.accuracy");
    assert_near(number_at(document, "leaderboard.0.score"), missed * log(400), 1e-9);
}

TEST(the_winner_of_a_search_on_noise_scores_about_a_half)
{
    enum { TABLES = 40 };
    double reported = 0, best = 0;
    for (uint64_t seed = 0; seed < TABLES; seed++) {
        const cJSON *document =
            document_of(fit(table_from(generated_csv("a,b,y", 60, seed, noise_row)),
                            "{'algorithm':'svm','target':'y','search':{'C':[0.1,1,10,100],'gamma':["
                            "0.01,0.1,1,10]}}"));
        reported += number_at(document, "metrics.validation.auc") / TABLES;
        best += number_at(document, "leaderboard.0.score") / TABLES;
    }
    assert_near(reported, 0.5, 0.04);
    ck_assert_double_gt(best, reported + 0.04);
}

static void repeated_noise_row(GString *csv, size_t row, Rng *rng)
{
    Rng of_row = rng_stream(rng->state[0], row / 6);
    noise_row(csv, row / 6, &of_row);
}

TEST(the_correction_allows_for_rows_that_share_their_luck)
{
    enum { TABLES = 30 };
    double reported = 0;
    for (uint64_t seed = 0; seed < TABLES; seed++) {
        const Table *table = table_from(generated_csv("a,b,y", 6 * 50, seed, repeated_noise_row));
        const char *request = "{'algorithm':'decision_tree','target':'y','scoring':'auc','search':"
                              "{'max_depth':[1,2,4,8],'min_samples_leaf':[1,18,36,60]}}";
        reported += number_at(document_of(fit(table, request)), "metrics.validation.auc") / TABLES;
    }
    assert_near(reported, 0.5, 0.04);
}

TEST_EACH(auto_tries_every_algorithm_that_does_the_task, 2)
{
    Task task = _i == 0 ? TASK_CLASSIFICATION : TASK_REGRESSION;
    const Table *table = circle(150);
    const char *request =
        _i == 0 ? "{'algorithm':'auto','target':'y'}" : "{'algorithm':'auto','target':'a'}";
    const cJSON *document = document_of(reloaded(fit(table, request)));
    const char *leaderboard = printed_at(document, "leaderboard");
    for (size_t a = 0; a < algorithm_count(); a++)
        if (!g_str_equal(algorithm_at(a)->name, "blend")) /* which is listed only if it wins */
            ck_assert((strstr(leaderboard, algorithm_at(a)->name) != NULL) ==
                      algorithm_at(a)->tasks[task]);
    ck_assert_str_eq(string_at(document, "algorithm"),
                     string_at(document, "leaderboard.0.algorithm"));
    ck_assert_ptr_null(warning_in(document, "skipped_algorithm"));

    test_use_threads(1);
    const cJSON *again = document_of(fit(table, request));
    ck_assert_str_eq(printed_at(again, "leaderboard"), leaderboard);
    ck_assert_str_eq(printed_at(again, "metrics"), printed_at(document, "metrics"));
}

static void uneven_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = rng_normal(rng), log_odds = a - 3.4;
    for (int echo = 0; echo < 5; echo++) /* naive Bayes counts the same evidence five times */
        g_string_append_printf(csv, "%.5f,", a + 0.3 * rng_normal(rng));
    g_string_append(csv, rng_uniform(rng) < 1 / (1 + exp(-log_odds)) ? "yes" : "no");
}

TEST(auto_chooses_by_log_loss_where_classes_are_uneven)
{
    const cJSON *document =
        document_of(fit(table_from(generated_csv("a,b,c,d,e,y", 1000, 1, uneven_row)),
                        "{'algorithm':'auto','target':'y'}"));
    ck_assert_str_eq(string_at(document, "scoring"), "log_loss");
    ck_assert_str_eq(string_at(document, "algorithm"), "logistic_regression");
    ck_assert_double_lt(number_at(document, "metrics.validation.log_loss"),
                        number_at(document, "metrics.baseline.log_loss"));
    ck_assert_str_eq(string_at(document, "score.metric"), "auc");
    ck_assert_double_gt(number_at(document, "score.value"), 0.7);
    ck_assert_ptr_null(warning_in(document, "no_better_than_baseline"));
}

TEST(auto_says_what_it_skipped_for_size)
{
    const Table *table = circle(3000);
    budget_set_limit(5 << 20);
    const cJSON *document =
        document_of(fit(table, "{'algorithm':'auto','target':'y','validation':{'holdout':0.2}}"));
    assert_contains(printed_at(document, "warnings"), "auto skipped svm: svm on 3000 rows");
    ck_assert_double_gt(number_at(document, "metrics.validation.accuracy"), 0.9);
}

static void lone_class_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%.5f,%s", rng_normal(rng), row == 0 ? "b" : "a");
}

TEST(a_search_that_cannot_be_validated_trains_its_first_setting)
{
    const cJSON *document =
        document_of(fit(table_from(generated_csv("x,y", 50, 1, lone_class_row)),
                        "{'algorithm':'svm','target':'y','search':{'C':[3,4]}}"));
    assert_near(number_at(document, "params.C"), 3, 0);
    assert_contains(warning_in(document, "small_class"), "class \"b\"");
    assert_contains(warning_in(document, "not_searched"), "the first");
    ck_assert_ptr_null(json_find(document, "leaderboard"));
}

#define FOUR_KEYS(p) "'" p "a':[1],'" p "b':[1],'" p "c':[1],'" p "d':[1],"
#define SIXTEEN_KEYS(p) FOUR_KEYS(p "a") FOUR_KEYS(p "b") FOUR_KEYS(p "c") FOUR_KEYS(p "d")
#define SIXTY_FOUR_KEYS SIXTEEN_KEYS("a") SIXTEEN_KEYS("b") SIXTEEN_KEYS("c") SIXTEEN_KEYS("d")

static const struct {
    const char *request, *message;
} refusals[] = {
    {"'algorithm':'svm','search':{'C':1}", "a list of values"},
    {"'algorithm':'svm','params':{'C':2},'search':{'C':[1]}", "both set and searched"},
    {"'algorithm':'svm','search':{'C':[]}", "a list of values"},
    {"'algorithm':'svm','search':{'C':[1,-1]}", "C must be"},
    {"'algorithm':'svm','search':{'gama':[1]}", "did you mean \"gamma\""},
    {"'algorithm':'svm','search':{'C':[1,2,3,4,5,6,7],'tol':[1,2,3,4,5,6,7],'coef0':[1,2,3,4,5,6]}",
     "256 combinations"},
    {"'algorithm':'svm','search':{" SIXTY_FOUR_KEYS "'C':[1]}", "over 64 parameters"},
    {"'algorithm':'svm','search':{'C':[1]},'validation':'none'", "by validation"},
    {"'algorithm':'svm','search':{'C':[1]},'scoring':'r2'", "does not measure classification"},
    {"'algorithm':'svm','search':{'C':[1]},'scoring':'log_loss'", "probability=true"},
    {"'algorithm':'svm','promote':'if_better','scoring':'log_loss'", "probability=true"},
    {"'algorithm':'kmeans','search':{'n_clusters':[2]}", "kmeans has none"},
    {"'algorithm':'pca','promote':'if_better'", "pca has none"},
    {"'algorithm':'auto','params':{'C':1}", "auto chooses the parameters"},
};

TEST_EACH(an_unusable_search_is_refused_before_it_starts, G_N_ELEMENTS(refusals))
{
    ProgressMonitor monitor = {0};
    Model *model;
    Error err;
    ck_assert(!try_fit(circle(40), test_format("{'target':'y',%s}", refusals[_i].request),
                       (Progress){&monitor, 0, 1}, &model, &err));
    ck_assert(!monitor.stage);
    assert_contains(err.message, refusals[_i].message);
    ck_assert_uint_eq(error_status(err.kind), 422);
}

static const char *const requests[] = {
    "'algorithm':'auto','scoring':'auc','promote':'if_better'",
    "'algorithm':'svm','params':{'gamma':2},'search':{'C':[0.1,10]},'validation':{'folds':3}",
    "'algorithm':'decision_tree','exclude':['b'],'seed':7",
};

TEST_EACH(the_request_in_a_document_trains_the_same_again, G_N_ELEMENTS(requests))
{
    const Table *table = table_from(generated_csv("a,b,y", 40, 1, circle_row));
    const char *asked = test_format("{'target':'y',%s}", requests[_i]);
    const cJSON *first = document_of(reloaded(fit(table, asked))), *key;
    cJSON_ArrayForEach (key, test_json(asked))
        if (!g_str_equal(key->string, "params")) /* which are spelt out in full */
            ck_assert(cJSON_Compare(key, json_at(json_at(first, "request"), key->string), true));

    const cJSON *second = document_of(fit(table, printed_at(first, "request")));
    ck_assert_str_eq(printed_at(second, "request"), printed_at(first, "request"));
    ck_assert_str_eq(printed_at(second, "params"), printed_at(first, "params"));
    ck_assert_str_eq(printed_at(second, "metrics"), printed_at(first, "metrics"));
}

/* The early rows, which validation by time trains on, have no words. */
static void late_note_row(GString *csv, size_t row, Rng *rng G_GNUC_UNUSED)
{
    g_string_append_printf(csv, "%zu,%s,%zu", row,
                           row < 30 ? "" : test_format("note of day %zu", row), row % 2);
}

TEST(a_fit_that_fails_on_a_part_of_the_rows_is_reported)
{
    const Table *table = table_from(generated_csv("day,note,y", 60, 1, late_note_row));
    const char *keys =
        "'algorithm':'naive_bayes','target':'y','features':'note','validation':{'time':'day'}";
    const cJSON *document = document_of(fit(table, test_format("{%s}", keys)));
    assert_contains(warning_in(document, "not_validated"), "no words");
    ck_assert(cJSON_IsNull(json_at(document, "metrics.validation")));

    Model *model;
    Error err;
    assert_fails(try_fit(table, test_format("{%s,'search':{'alpha':[1,2]}}", keys), (Progress){0},
                         &model, &err),
                 ERR_INVALID, "no setting could be validated");
}
