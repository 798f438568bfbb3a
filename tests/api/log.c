#include "support/daemon.h"
#include "support/folder.h"
#include "support/samples.h"

#define MODEL "/v1/models/m"
#define LOG "/v1/datasets/m@log"
#define ROW "'a':0.1,'b':0.2"

static void train(Daemon *daemon, const char *header, const char *query)
{
    api_post(daemon, test_format(MODEL "/train?wait=100&validation=none&promote=true&%s", query),
             generated_csv(header, 200, 1, circle_row), 201);
}

static Daemon *start_logging(const char *flags, const char *setting)
{
    Daemon *daemon = daemon_start(flags);
    train(daemon, "a,b,y", "algorithm=naive_bayes&target=y");
    api_put(daemon, MODEL "/log", setting, 200);
    return daemon;
}

static Daemon *start_with_key(void)
{
    return start_logging(NULL, "{'key':['id']}");
}

static size_t column_in(const cJSON *page, const char *name)
{
    for (size_t c = 0; c < length_at(page, "columns"); c++)
        if (g_str_equal(string_at(page, test_format("columns.%zu", c)), name))
            return c;
    ck_abort_msg("%s lacks %s", printed_at(page, "columns"), name);
}

/* A column's cells, as JSON, with a space between them. */
static const char *logged(Daemon *daemon, const char *name)
{
    const cJSON *page = api_get(daemon, LOG "/rows?limit=1000", 200);
    size_t column = column_in(page, name);
    const char *cells = "";
    for (size_t r = 0; r < length_at(page, "rows"); r++)
        cells = test_format("%s%s%s", cells, r > 0 ? " " : "",
                            printed_at(page, test_format("rows.%zu.%zu", r, column)));
    return cells;
}

static double log_size(Daemon *daemon, const char *member)
{
    return number_at(api_get(daemon, MODEL "/log", 200), member);
}

static double counted(Daemon *daemon, const char *family)
{
    const char *sample = test_format("\n%s{model=\"m\"} ", family);
    const char *found = strstr(api_send(daemon, "GET", "/metrics")->text, sample);
    ck_assert_msg(found, "there is no sample of %s", family);
    return g_ascii_strtod(found + strlen(sample), NULL);
}

/* These look at the metrics and the files, which unlike a read of the log commit nothing. */
#define assert_soon(condition)                                                                     \
    for (int waited = 0; !(condition); waited++) {                                                 \
        ck_assert_msg(waited < 1000, "%s never came to hold", #condition);                         \
        g_usleep(20000);                                                                           \
    }

static void score(Daemon *daemon, const char *id)
{
    api_post(daemon, MODEL "/predict", test_format("{" ROW ",'id':%s}", id), 200);
}

static const char *post_outcomes(Daemon *daemon, const char *table)
{
    const cJSON *reply = api_post(daemon, MODEL "/outcomes", table, 200);
    return test_format("%g matched, %g not", number_at(reply, "matched"),
                       number_at(reply, "unmatched"));
}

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

TEST(labels_that_are_posted_to_the_log_are_sent_to_outcomes)
{
    Daemon *daemon = start_with_key();
    assert_error(api_post(daemon, LOG "/rows", "id,y\n1,in\n", 422), "/outcomes");
    assert_error(api_put(daemon, LOG, "id,y\n1,in\n", 422), "/outcomes");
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
