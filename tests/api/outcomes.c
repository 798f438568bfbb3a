/* Outcomes, and rows that reach the log from elsewhere. */
#include "log_calls.h"

TEST(labels_that_are_posted_to_the_log_are_sent_to_outcomes)
{
    Daemon *daemon = start_with_key();
    assert_error(api_post(daemon, LOG "/rows", "id,y\n1,in\n", 422), "/outcomes");
    assert_error(api_put(daemon, LOG, "id,y\n1,in\n", 422), "/outcomes");
}

TEST(each_scoring_keeps_its_own_outcome_and_only_the_last_is_corrected)
{
    Daemon *daemon = start_with_key();
    score(daemon, "1");
    score(daemon, "1");
    score(daemon, "2");
    post_outcomes(daemon, "id,y\n1,in\n2,in\n");
    score(daemon, "1");
    post_outcomes(daemon, "id,y\n1,out\n");
    ck_assert_str_eq(logged(daemon, "y"), "'in' 'in' 'in' 'out'");

    const char *times = logged(daemon, "outcome_time");
    ck_assert_str_eq(post_outcomes(daemon, "id,y\n1,out\n2,in\n"), "2 matched, 0 not");
    ck_assert_str_eq(logged(daemon, "outcome_time"), times);

    const cJSON *reply =
        api_post(daemon, MODEL "/outcomes", "id,y\n1,in\n1,edge\n2,out\n2,\n", 200);
    assert_contains(warning_in(reply, "unseen_label"), "edge");
    assert_contains(warning_in(reply, "outcomes_missing"), "(1)");
    ck_assert_str_eq(logged(daemon, "y"), "'in' 'in' 'out' 'edge'");
    assert_error(api_post(daemon, MODEL "/outcomes", "id,y\n1,\n", 422), "no row has a value");
    assert_error(api_post(daemon, MODEL "/outcomes", "who,y\n1,in\n", 422), "\"id\"");
}

TEST(a_repeated_upload_changes_nothing)
{
    Daemon *daemon = start_with_key();
    score(daemon, "1");
    Request outcomes = {"POST", MODEL "/outcomes", "id,y\n1,in\n",
                        .headers = {"Idempotency-Key: a"}};
    Request rows = {"POST", MODEL "/log/rows", "time,version,id\n2026-01-01,1,1\n",
                    .headers = {"Idempotency-Key: b"}};
    const char *first = api_request(daemon, &outcomes)->text;
    expect_status(api_request(daemon, &rows), 200);
    daemon_restart(daemon);
    ck_assert(number_at(expect_status(api_request(daemon, &rows), 200), "rows") == 1);
    ck_assert_str_eq(api_request(daemon, &outcomes)->text, first);
    ck_assert_str_eq(logged(daemon, "y"), "'in' null");
}

TEST(an_early_outcome_waits_for_a_row_that_was_served_before_it)
{
    Daemon *daemon = start_with_key();
    const cJSON *reply = api_post(daemon, MODEL "/outcomes", "id,y\n1,out\n2,out\n3,out\n", 200);
    assert_contains(warning_in(reply, "outcomes_unmatched"), "{\"id\":1}");
    ck_assert_str_eq(post_outcomes(daemon, "id,y\n1,in\n"), "0 matched, 1 not");
    ck_assert(log_size(daemon, "waiting_outcomes") == 3);
    daemon_restart(daemon);

    score(daemon, "1");
    ck_assert(log_size(daemon, "rows") == 1);
    reply = api_post(daemon, MODEL "/log/rows",
                     "time,version,id,y\n2020-01-01,1,1.0,\n2020-01-02,1,1,\n2999-01-01,1,2,\n"
                     "2020-01-01,1,3,IN\n",
                     200);
    ck_assert(number_at(reply, "matched") == 2);
    ck_assert_str_eq(logged(daemon, "y"), "null 'in' 'in' null 'in'");
    ck_assert(log_size(daemon, "waiting_outcomes") == 2);
}

TEST_EACH(the_log_s_own_rows_can_be_added_to_it, 2)
{
    Daemon *daemon = start_with_key();
    api_post(daemon, MODEL "/predict", "id,a,b\n007,0.123,\n8,1e-7,2\n", 200);
    post_outcomes(daemon, "id,y\n8,in\n");
    const char *before = api_send(daemon, "GET", LOG "/rows")->text;
    const Reply *copy =
        api_send(daemon, "GET", LOG "/rows", .headers = {_i ? "Accept: text/csv" : NULL});
    api_delete(daemon, LOG, 204);
    expect_status(api_send(daemon, "POST", MODEL "/log/rows", .body = copy->text), 200);
    ck_assert_str_eq(api_send(daemon, "GET", LOG "/rows")->text, before);
}

static const char *const bad_rows[][2] = {
    {"time,version,id,email\n2026-01-01,1,1,x\n", "\"email\""},
    {"version,id\n1,1\n", "\"time\""},
    {"time,version,id\n,1,1\n", "row 1 has no \"time\""},
    {"time,version,id\n2026-01-01,1.5,1\n", "whole number"},
    {"time,version,a\n2026-01-01,1,1\n", "\"id\""},
    {"time,version,id,a\n2026-01-01,1,1,big\n", "big"},
};

TEST(rows_from_elsewhere_are_checked)
{
    Daemon *daemon = start_with_key();
    for (size_t i = 0; i < G_N_ELEMENTS(bad_rows); i++)
        assert_error(api_post(daemon, MODEL "/log/rows", bad_rows[i][0], 422), bad_rows[i][1]);
    ck_assert(log_size(daemon, "rows") == 0);
}

static void labelled_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%zu,", row);
    circle_row(csv, row, rng);
}

TEST(a_challenger_is_judged_and_trained_on_the_rows_that_have_outcomes)
{
    Daemon *daemon = start_with_key();
    const char *traffic = generated_csv("id,a,b,y", 150, 3, labelled_row);
    const char *known = generated_csv("id,a,b,y", 100, 3, labelled_row);
    api_post(daemon, MODEL "/predict", traffic, 200);
    post_outcomes(daemon, known);
    const cJSON *job = api_post(
        daemon, MODEL "/train?wait=100&algorithm=decision_tree&target=y&dataset=m@log", NULL, 201);
    ck_assert(number_at(job, "model.rows") == 100 && length_at(job, "model.features") == 2);
    ck_assert_str_eq(string_at(job, "model.features.0.name"), "a");
    for (int version = 1; version <= 2; version++) {
        const char *path = test_format(MODEL "@%d/evaluate", version);
        ck_assert_str_eq(
            printed_at(api_post(daemon, test_format("%s?dataset=m@log", path), NULL, 200),
                       "metrics"),
            printed_at(api_post(daemon, path, known, 200), "metrics"));
    }
}
