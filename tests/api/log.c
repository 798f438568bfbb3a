#include "log_calls.h"

TEST(the_log_is_off_until_it_is_turned_on)
{
    Daemon *daemon = daemon_start(NULL);
    assert_error(api_put(daemon, MODEL "/log", "{}", 404), "no model");
    assert_error(api_get(daemon, MODEL "/log", 404), "no model");
    train(daemon, "a,b,y", "algorithm=naive_bayes&target=y");
    score(daemon, "1");
    ck_assert_str_eq(printed_at(api_get(daemon, MODEL "/log", 200), "enabled"), "false");
    api_get(daemon, LOG, 404);
    assert_error(api_post(daemon, MODEL "/outcomes", "id,y\n1,in\n", 404), "has no log");
    assert_error(api_put(daemon, MODEL "/log", "{'key':['Y']}", 422), "is the target");
    assert_error(api_put(daemon, MODEL "/log", "{'key':['id','ID']}", 422), "twice");
    assert_error(api_put(daemon, MODEL "/log", "{'keep_days':0}", 422), "keep_days");
    api_put(daemon, MODEL "/log", "{'key':['id']}", 200);
    ck_assert_str_eq(logged(daemon, "id"), "");
}

TEST(a_logged_row_holds_what_was_asked_and_answered)
{
    Daemon *daemon = start_with_key();
    double before = (double)g_get_real_time() / G_USEC_PER_SEC;
    const cJSON *reply = expect_status(api_send(daemon, "POST", MODEL "/predict",
                                                .body = "b,id,a\n0.25,x1,0.5\n,x2,-3\n",
                                                .headers = {"X-Request-Id: order-17"}),
                                       200);
    const cJSON *page = api_get(daemon, LOG "/rows", 200);
    ck_assert_str_eq(printed_at(page, "columns"),
                     "['time','version','caller','request_id','position','id','a','b','prediction',"
                     "'probability_in','probability_out','y','outcome_time']");
    for (size_t r = 0; r < 2; r++) {
        const cJSON *row = json_at(page, test_format("rows.%zu", r));
        g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(string_at(row, "0"), NULL);
        assert_near((double)g_date_time_to_unix(time), before, 30);
        assert_contains(printed_at(page, test_format("rows.%zu", r)),
                        r == 0 ? ",1,null,'order-17',0,'x1',0.5,0.25,"
                               : ",1,null,'order-17',1,'x2',-3,null,");
        ck_assert_str_eq(string_at(row, "8"), string_at(reply, test_format("predictions.%zu", r)));
        ck_assert(number_at(row, "10") == number_at(reply, test_format("probabilities.%zu.1", r)));
    }
    ck_assert_str_eq(logged(daemon, "y"), "null null");
}

#define BATCH "id,a,b\n1,0,0\n2,0.9,0.9\n3,0.1,0.1\n"

static const struct {
    const char *path, *body, *accept, *ids, *positions;
} calls[] = {
    {MODEL "/predict", BATCH, "Accept: text/csv", "1 2 3", "0 1 2"},
    {MODEL "/predict?top=1&keep=id", BATCH, NULL, "1 2 3", "0 1 2"},
    {MODEL "/predict?reasons=1", BATCH, NULL, "1 2 3", "0 1 2"},
    {MODEL "/predict?on_error=skip", "id,a,b\n1,0,0\n2,oops,0\n3,0,0\n", NULL, "1 3", "0 2"},
    {MODEL "/predict?on_error=skip&top=1",
     "[{\"a\":[],\"b\":0},{\"id\":2,\"a\":0,\"b\":0},{\"ID\":3,\"a\":1,\"b\":0}]", NULL, "2 3",
     "1 2"},
    {MODEL "/predict", "[{\"a\":0,\"id\":1,\"b\":0},{\"a\":0,\"b\":0,\"id\":[2]}]", NULL, "1 '[2]'",
     "0 1"},
    {MODEL "/predict", "[{\"a\":0,\"id\":1,\"b\":0},{\"a\":0,\"b\":0,\"Id\":2}]", NULL, "1 2",
     "0 1"},
    {MODEL "/predict?keep=id", "{\"id\":1,\"a\":0,\"b\":0}", NULL, "1", "0"},
    {MODEL "/predict?dataset=d", NULL, NULL, "1 2 3", "0 1 2"},
    {"/v2/models/m/infer",
     "{\"inputs\":[{\"name\":\"a\",\"shape\":[2],\"datatype\":\"FP64\",\"data\":[0,1]},"
     "{\"name\":\"id\",\"shape\":[2],\"datatype\":\"FP32\",\"data\":[7.0,8]},"
     "{\"name\":\"b\",\"shape\":[2],\"datatype\":\"FP64\",\"data\":[0,1]}]}",
     NULL, "7 8", "0 1"},
    {MODEL "/predict?record=false", BATCH, NULL, "", ""},
    {"/v2/models/m/infer?record=false",
     "{\"inputs\":[{\"name\":\"x\",\"shape\":[1,2],\"datatype\":\"FP64\",\"data\":[0,1]}]}", NULL,
     "", ""},
    {MODEL "/explain", BATCH, NULL, "", ""},
    {MODEL "/evaluate", "id,a,b,y\n1,0,0,in\n", NULL, "", ""},
};

TEST_EACH(exactly_the_served_rows_are_logged_and_counted_for_drift, G_N_ELEMENTS(calls))
{
    Daemon *daemon = start_with_key();
    api_put(daemon, "/v1/datasets/d", BATCH, 201);
    expect_status(api_send(daemon, "POST", calls[_i].path, .body = calls[_i].body,
                           .headers = {calls[_i].accept}),
                  200);
    ck_assert_str_eq(logged(daemon, "id"), calls[_i].ids);
    ck_assert_str_eq(logged(daemon, "position"), calls[_i].positions);
    ck_assert(number_at(api_get(daemon, MODEL "/drift", 200), "rows") == log_size(daemon, "rows"));
}

TEST(a_refused_call_and_a_scoring_of_the_log_add_nothing)
{
    Daemon *daemon = start_with_key();
    score(daemon, "1");
    api_post(daemon, MODEL "/predict", "id,a,b\n2,0,0\n3,oops,0\n", 422);
    api_post(daemon, MODEL "/predict?threshold=7", BATCH, 422);
    ck_assert_uint_eq(
        length_at(api_post(daemon, MODEL "/predict?dataset=m@log", NULL, 200), "predictions"), 1);
    ck_assert_str_eq(logged(daemon, "id"), "1");
}

TEST(the_log_has_the_threshold_s_label_also_for_rows_outside_the_top)
{
    Daemon *daemon = start_with_key();
    api_post(daemon, MODEL "/predict?top=1&threshold=1e-300", BATCH, 200);
    const cJSON *reply =
        api_post(daemon, MODEL "/predict?record=false&threshold=1e-300", BATCH, 200);
    const char *label = printed_at(reply, "predictions.0");
    ck_assert_str_eq(logged(daemon, "prediction"), test_format("%s %s %s", label, label, label));
}

static void numbered_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%zu,%.3f,%.3f", row, rng_uniform(rng), rng_uniform(rng));
}

/* The batch is several blocks of a CSV reply, and several chunks of the log's buffers. */
TEST_EACH(a_large_batch_is_logged_whole_and_in_order, 3)
{
    enum { ROWS = 20000 };
    Daemon *daemon = start_with_key();
    expect_status(api_send(daemon, "POST", _i == 2 ? MODEL "/predict?top=3" : MODEL "/predict",
                           .body = generated_csv("id,a,b", ROWS, 2, numbered_row),
                           .headers = {_i == 1 ? "Accept: text/csv" : NULL}),
                  200);
    for (size_t row = 0; row < ROWS; row += 4999) {
        const cJSON *page = api_get(daemon, test_format(LOG "/rows?limit=1&offset=%zu", row), 200);
        ck_assert(number_at(page, "total") == ROWS && number_at(page, "rows.0.4") == (double)row);
        ck_assert(number_at(page, "rows.0.5") == (double)row);
        const cJSON *alone = api_post(
            daemon, MODEL "/predict?record=false",
            test_format("[[%s,%s]]", printed_at(page, "rows.0.6"), printed_at(page, "rows.0.7")),
            200);
        ck_assert(number_at(page, "rows.0.9") == number_at(alone, "probabilities.0.0"));
    }
    ck_assert(counted(daemon, "fitd_log_rows_total") == ROWS);
    ck_assert(counted(daemon, "fitd_log_dropped_rows_total") == 0);
}

TEST(a_batch_that_outgrows_the_memory_is_served_and_each_row_is_counted)
{
    enum { ROWS = 500000 };
    Daemon *daemon = start_logging("--memory-limit 32M", "{}");
    const Reply *reply = api_send(daemon, "POST", MODEL "/predict?top=1",
                                  .body = repeated_text("a,b\n", "1,1\n", ROWS));
    ck_assert_uint_eq(length_at(expect_status(reply, 200), "predictions"), 1);
    double kept = log_size(daemon, "rows"),
           dropped = counted(daemon, "fitd_log_dropped_rows_total");
    ck_assert(kept > 0 && dropped > 0 && kept + dropped == ROWS);
    ck_assert(counted(daemon, "fitd_log_rows_total") == kept);
    score(daemon, "1");
    ck_assert(log_size(daemon, "rows") == kept + 1);
}

enum { CALLERS = 4, CALLS = 25 };

static void *score_repeatedly(void *daemon)
{
    for (int i = 0; i < CALLS; i++)
        api_send(daemon, "POST", MODEL "/predict", .body = BATCH);
    return NULL;
}

TEST(rows_from_many_connections_are_each_logged_once)
{
    Daemon *daemon = start_logging("--http-threads 3", "{'key':['id']}");
    pthread_t callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        pthread_create(&callers[i], NULL, score_repeatedly, daemon);
    post_outcomes(daemon, "id,y\n1,in\n");
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(callers[i], NULL);
    ck_assert(log_size(daemon, "rows") == 3 * CALLERS * CALLS);
    ck_assert(number_at(api_get(daemon, LOG "/rows?where={\"id\":2}", 200), "total") ==
              CALLERS * CALLS);
}

TEST(a_row_without_its_key_is_served_and_logged_with_a_warning)
{
    Daemon *daemon = start_logging(NULL, "{'key':['id','month']}");
    static const char *const bodies[] = {"{" ROW ",'id':1}", "id,a,b\n2,0,0\n", "[[0,0]]",
                                         "{" ROW ",'id':4,'month':null}"};
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        const cJSON *reply = api_post(daemon, MODEL "/predict", bodies[i], 200);
        ck_assert_ptr_nonnull(warning_in(reply, "log_key_missing"));
    }
    ck_assert_ptr_null(
        warning_in(api_post(daemon, MODEL "/predict", "{" ROW ",'id':5,'month':'2026-01'}", 200),
                   "log_key_missing"));
    ck_assert_str_eq(logged(daemon, "id"), "1 2 null 4 5");
    ck_assert_str_eq(logged(daemon, "month"), "null null null null '2026-01'");
}

TEST(keys_that_differ_in_letter_case_are_erased_apart)
{
    Daemon *daemon = start_with_key();
    api_post(daemon, MODEL "/predict", "id,a,b\nBob,0,0\nbob,0,0\nBOB,0,0\n", 200);
    api_delete(daemon, LOG "/rows?where=%7B%22id%22:%22bob%22%7D", 200);
    ck_assert_str_eq(logged(daemon, "id"), "'Bob' 'BOB'");
}

TEST(a_key_has_one_spelling_and_keeps_its_leading_zeros)
{
    Daemon *daemon = start_with_key();
    static const char *const ids[] = {"7",      "'7'",    "7.0",
                                      "'7.00'", "'007'",  "1.2345E7",
                                      "'12E3'", "'1.10'", "12345678901234567891"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        score(daemon, ids[i]);
    ck_assert_str_eq(logged(daemon, "id"),
                     "7 7 7 7 '007' 12345000 '12E3' '1.10' '12345678901234567891'");
    ck_assert_str_eq(post_outcomes(daemon, "id,y\n7.0,in\n12345678901234567890,in\n1.1,in\n"),
                     "1 matched, 2 not");
    ck_assert_str_eq(post_outcomes(daemon, "[{'id':'007','y':'OUT'},{'id':12345000,'y':'in'}]"),
                     "2 matched, 0 not");
    ck_assert_str_eq(logged(daemon, "y"), "'in' 'in' 'in' 'in' 'out' 'in' null null null");
}

TEST(a_key_may_be_a_feature)
{
    Daemon *daemon = start_logging(NULL, "{'key':['A']}");
    api_post(daemon, MODEL "/predict", BATCH, 200);
    ck_assert_str_eq(post_outcomes(daemon, "a,y\n0.90,out\n"), "1 matched, 0 not");
    ck_assert_str_eq(logged(daemon, "a"), "0 0.9 0.1");
    ck_assert_str_eq(logged(daemon, "y"), "null 'out' null");
}

TEST(without_a_key_the_request_id_and_the_position_identify_a_row)
{
    Daemon *daemon = start_logging(NULL, NULL);
    const Reply *batch = api_send(daemon, "POST", MODEL "/predict", .body = BATCH);
    api_send(daemon, "POST", MODEL "/predict", .body = "[[0,0]]", .headers = {"X-Request-Id: 007"});
    ck_assert_str_eq(post_outcomes(daemon, test_format("request_id,position,y\n%s,1,out\n",
                                                       reply_header(batch, "X-Request-Id"))),
                     "1 matched, 0 not");
    ck_assert_str_eq(post_outcomes(daemon, "request_id,y\n007,in\n"), "1 matched, 0 not");
    ck_assert_str_eq(logged(daemon, "y"), "null 'out' null 'in'");
}

TEST(inputs_keep_their_names_and_later_versions_add_columns)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "Time,prediction,y", "algorithm=naive_bayes&target=y");
    api_put(daemon, MODEL "/log", "{}", 200);
    api_post(daemon, MODEL "/predict", "[[0.5,0.25]]", 200);
    train(daemon, "version,b,y", "algorithm=naive_bayes&target=y");
    api_post(daemon, MODEL "/predict", "[[0.125,0]]", 200);
    ck_assert_str_eq(logged(daemon, "Time"), "0.5 null");
    ck_assert_ptr_null(strstr(logged(daemon, "log_time"), "null"));
    ck_assert_str_eq(logged(daemon, "version"), "1 2");
    ck_assert_str_eq(logged(daemon, "input_version"), "null 0.125");
    assert_contains(logged(daemon, "log_prediction"), "' null");
}

TEST(a_later_version_reads_its_own_input_and_not_the_log_s_column_of_that_name)
{
    Daemon *daemon = start_with_key();
    score(daemon, "1");
    train(daemon, "position,b,y", "algorithm=naive_bayes&target=y");
    assert_error(api_post(daemon, MODEL "/predict?dataset=m@log", NULL, 422),
                 "\"position\" is absent");
    const cJSON *served =
        api_post(daemon, MODEL "/predict", "{'position':0.9,'b':0.2,'id':2}", 200);
    const cJSON *again = api_post(daemon, MODEL "/predict?dataset=m@log", NULL, 200);
    ck_assert_str_eq(printed_at(again, "probabilities.1"), printed_at(served, "probabilities.0"));
}

TEST_EACH(a_target_is_never_taken_for_the_time_of_its_outcome, 2)
{
    const char *target = _i ? "outcome_time" : "case_outcome_time";
    Daemon *daemon = daemon_start(NULL);
    train(daemon, test_format("a,b,%s", target),
          test_format("algorithm=naive_bayes&target=%s", target));
    api_put(daemon, MODEL "/log", "{'key':['id']}", 200);
    score(daemon, "1");
    post_outcomes(daemon, test_format("id,%s\n1,in\n", target));
    assert_near(number_at(api_post(daemon, MODEL "/evaluate?dataset=m@log", NULL, 200), "rows"), 1,
                0);
}

static const struct {
    const char *query, *call, *member, *column;
} kinds[] = {
    {"algorithm=linear_regression&target=b", "predict", "predictions.0", "prediction"},
    {"algorithm=kmeans&n_clusters=2", "predict", "distances.0", "distance"},
    {"algorithm=kmeans&n_clusters=2", "transform", "projections.0.1", "distance_1"},
    {"algorithm=pca&n_components=2", "transform", "projections.0.1", "pc2"},
    {"algorithm=isolation_forest&n_estimators=5", "predict", "scores.0", "score"},
};

TEST_EACH(every_kind_of_output_is_logged, G_N_ELEMENTS(kinds))
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "a,b,y", kinds[_i].query);
    api_put(daemon, MODEL "/log", "{}", 200);
    const cJSON *reply =
        api_post(daemon, test_format(MODEL "/%s", kinds[_i].call), "{" ROW ",'y':'in'}", 200);
    ck_assert_str_eq(logged(daemon, kinds[_i].column), printed_at(reply, kinds[_i].member));
    ck_assert_str_eq(logged(daemon, "y"), "'in'");
}

TEST(rows_are_committed_unasked_and_at_a_clean_stop)
{
    Daemon *daemon = start_with_key();
    score(daemon, "1");
    assert_soon(counted(daemon, "fitd_log_rows_total") == 1);
    daemon_kill(daemon);
    daemon_restart(daemon);
    score(daemon, "2");
    daemon_restart(daemon);
    ck_assert_str_eq(logged(daemon, "id"), "1 2");
}

TEST(an_erasure_reaches_buffered_rows_and_waiting_outcomes)
{
    Daemon *daemon = start_with_key();
    score(daemon, "'ann-the-stayer'");
    score(daemon, "'bob-the-leaver'");
    api_send(daemon, "POST", MODEL "/outcomes", "id,y\nbob-the-leaver,in\ncat-the-leaver,in\n",
             .headers = {"Idempotency-Key: k"});
    ck_assert(folder_has_text(daemon, "bob-the-leaver") &&
              folder_has_text(daemon, "cat-the-leaver"));
    score(daemon, "'bob-the-leaver'");
    api_delete(daemon, LOG "/rows?where={\"id\":[\"bob-the-leaver\",\"cat-the-leaver\"]}", 200);
    ck_assert(!folder_has_text(daemon, "the-leaver"));
    ck_assert_str_eq(logged(daemon, "id"), "'ann-the-stayer'");
}

TEST(old_rows_expire_and_leave_the_files)
{
    Daemon *daemon = start_with_key();
    api_post(daemon, MODEL "/log/rows", "time,version,id\n2020-01-01,1,served-long-ago\n", 200);
    score(daemon, "1");
    ck_assert(folder_has_text(daemon, "served-long-ago"));
    api_put(daemon, MODEL "/log", "{'key':['id'],'keep_days':30}", 200);
    api_delete(daemon, MODEL "/log", 204);
    assert_soon(log_size(daemon, "rows") == 1 && !folder_has_text(daemon, "served-long-ago"));
    ck_assert_str_eq(logged(daemon, "id"), "1");
}

TEST(rows_are_lost_only_when_erasing_is_asked_for)
{
    Daemon *daemon = start_with_key();
    score(daemon, "1");
    assert_error(api_put(daemon, MODEL "/log", "{'key':['other']}", 409), "identified by id");
    api_delete(daemon, MODEL "/log", 204);
    score(daemon, "2");
    assert_error(api_post(daemon, MODEL "/log/rows", "time,version,id\n2026-01-01,1,3\n", 409),
                 "turned off");
    ck_assert_str_eq(post_outcomes(daemon, "id,y\n1,in\n2,in\n"), "1 matched, 1 not");
    assert_error(api_delete(daemon, MODEL, 409), "erase=true");
    ck_assert_str_eq(logged(daemon, "id"), "1");

    api_delete(daemon, MODEL "/log?erase=true", 204);
    ck_assert(number_at(api_get(daemon, "/v1/datasets", 200), "total") == 0);
    api_put(daemon, MODEL "/log", "{'key':['other']}", 200);
    score(daemon, "4");
    api_delete(daemon, MODEL "?erase=true", 204);
    ck_assert(number_at(api_get(daemon, "/v1/datasets", 200), "total") == 0);
    train(daemon, "a,b,y", "algorithm=naive_bayes&target=y");
    ck_assert_str_eq(printed_at(api_get(daemon, MODEL "/log", 200), "enabled"), "false");
}
