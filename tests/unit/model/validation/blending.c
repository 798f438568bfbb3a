/* What auto keeps, drops and blends, and how true its score is. */
#include "support/fitting.h"
#include "support/samples.h"

#include <pthread.h>

static Model *fit_auto(const char *csv, const char *more)
{
    return fit(table_from(csv), test_format("{'algorithm':'auto','target':'y'%s}", more));
}

static const cJSON *leaderboard_in(const Model *model)
{
    return json_at(document_of(model), "leaderboard");
}

static void linear_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = rng_normal(rng), b = rng_normal(rng), c = rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%.4f,%.4f", a, b, c, 2 * a - b + c + rng_normal(rng));
}

/* A smooth part, which suits an SVM, and a step, which suits trees. */
static void smooth_and_stepped_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = rng_normal(rng), b = rng_normal(rng), c = rng_normal(rng);
    double y = 2 * sin(a + b) + a * (b - c) + (c > 0 ? 1 : -1) + 0.2 * rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%.4f,%.4f", a, b, c, y);
}

TEST(a_linear_model_is_kept_on_linear_data)
{
    Model *model = fit_auto(generated_csv("a,b,c,y", 400, 1, linear_row), "");
    ck_assert_str_eq(model_algorithm(model)->name, "linear_regression");
}

static double rmse_on(const Model *model, const Table *table)
{
    const double *values = predict(model, table)->outputs.values;
    double total = 0;
    for (size_t row = 0; row < table->rows; row++)
        total += pow(values[row] - table->columns[table->width - 1].numbers[row], 2);
    return sqrt(total / (double)table->rows);
}

TEST(a_blend_is_chosen_where_it_gains_on_new_rows)
{
    const char *csv = generated_csv("a,b,c,y", 400, 1, smooth_and_stepped_row);
    const Table *fresh = table_from(generated_csv("a,b,c,y", 3000, 2, smooth_and_stepped_row));
    Model *blend = fit_auto(csv, "");
    ck_assert_str_eq(model_algorithm(blend)->name, "blend");
    const cJSON *document = document_of(blend), *members = json_at(document, "details.members");
    ck_assert(length_at(members, "") >= 2 && length_at(members, "") <= 4);
    double total = 0;
    for (const cJSON *member = members->child; member; member = member->next)
        total += number_at(member, "weight");
    assert_near(total, 1, 1e-12);

    const cJSON *second = json_at(leaderboard_in(blend), "1");
    Model *single = fit(table_from(csv),
                        test_format("{'algorithm':'%s','target':'y','params':%s}",
                                    string_at(second, "algorithm"), printed_at(second, "params")));
    double rmse = rmse_on(blend, fresh);
    ck_assert_double_lt(rmse, rmse_on(single, fresh));
    ck_assert_double_gt(number_at(document, "metrics.validation.rmse"), 0.9 * rmse);
    assert_near(rmse_on(reloaded(blend), fresh), rmse, 0);
}

TEST(weak_candidates_are_dropped_and_ranked_last)
{
    Model *model = fit_auto(generated_csv("a,b,y", 1000, 1, circle_row), ",'effort':'quick'");
    bool dropped = false, dropped_linear = false;
    for (const cJSON *entry = leaderboard_in(model)->child; entry; entry = entry->next) {
        ck_assert(!dropped || json_find(entry, "dropped"));
        dropped = json_find(entry, "dropped");
        dropped_linear |=
            dropped && g_str_equal(string_at(entry, "algorithm"), "logistic_regression");
    }
    ck_assert(dropped_linear);
    ck_assert_double_gt(number_at(document_of(model), "metrics.validation.accuracy"), 0.9);
}

/* One table's AUC has a standard error of about 0.05. */
TEST(on_noise_the_score_is_that_of_chance)
{
    enum { TABLES = 8 };
    double auc = 0, log_loss = 0;
    for (uint64_t seed = 0; seed < TABLES; seed++) {
        const cJSON *model =
            document_of(fit_auto(generated_csv("a,b,y", 150, seed, noise_row), ""));
        auc += number_at(model, "metrics.validation.auc") / TABLES;
        log_loss += number_at(model, "metrics.validation.log_loss") / TABLES;
    }
    assert_near(auc, 0.5, 0.05);
    ck_assert_double_gt(log_loss, log(2) - 0.005);
}

TEST(more_effort_tries_more_candidates)
{
    static const char *const efforts[] = {"quick", "normal", "thorough"};
    const char *csv = generated_csv("a,b,c,y", 60, 1, linear_row);
    size_t counts[3];
    for (size_t e = 0; e < 3; e++)
        counts[e] =
            length_at(leaderboard_in(fit_auto(csv, test_format(",'effort':'%s'", efforts[e]))), "");
    ck_assert(counts[0] + 1 < counts[1] && counts[1] + 1 < counts[2]);
    ck_assert_uint_eq(length_at(leaderboard_in(fit_auto(csv, "")), ""), counts[1]);
}

TEST(the_number_of_threads_changes_nothing)
{
    const char *csv = generated_csv("a,b,c,y", 120, 1, smooth_and_stepped_row);
    test_use_threads(1);
    const char *alone = printed_at(leaderboard_in(fit_auto(csv, "")), "");
    test_use_threads(4);
    ck_assert_str_eq(printed_at(leaderboard_in(fit_auto(csv, "")), ""), alone);
}

static void *cancel_at_boosting(void *context)
{
    ProgressMonitor *monitor = context;
    while (!monitor->cancelled) {
        const char *stage = monitor->stage;
        if (stage && strstr(stage, "gradient_boosting")) {
            monitor->cancelled = true;
            return (void *)stage;
        }
        g_usleep(200);
    }
    return NULL;
}

TEST(the_stage_names_the_running_candidate)
{
    const Table *table = table_from(generated_csv("a,b,c,y", 20000, 1, smooth_and_stepped_row));
    ProgressMonitor monitor = {0};
    pthread_t watcher;
    void *stage;
    Model *model;
    Error err;
    test_use_threads(1); /* or the second candidate may start before the first has progressed */
    ck_assert_int_eq(pthread_create(&watcher, NULL, cancel_at_boosting, &monitor), 0);
    assert_fails(try_fit(table, "{'algorithm':'auto','target':'y','effort':'quick'}",
                         (Progress){&monitor, 0, 1}, &model, &err),
                 ERR_CANCELLED, "cancelled");
    ck_assert_int_eq(pthread_join(watcher, &stage), 0);
    ck_assert_str_eq(stage, "searching: gradient_boosting (2 of 2)");
    ck_assert(monitor.fraction > 0 && monitor.fraction < 1);
}
