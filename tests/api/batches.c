/* Reasons, top rows, bad rows and streamed explanations. */
#include "support/daemon.h"

static Daemon *trained(const char *options, const char *csv)
{
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon, test_format("/v1/models/m/train?target=y&wait=60&algorithm=%s", options), csv,
             201);
    return daemon;
}

/* y = 2 a - 3 b, and 10 more in Oslo. The means of a and b are 2 and 1, and half are in Oslo. */
static Daemon *linear(void)
{
    return trained("linear_regression&task=regression&validation=none",
                   "a,b,port,y\n0,0,Cork,0\n1,2,Cork,-4\n5,1,Cork,7\n"
                   "2,0,Oslo,14\n3,1,Oslo,13\n1,2,Oslo,6\n");
}

static const cJSON *predict(Daemon *daemon, const char *query, const char *rows, int status)
{
    return api_post(daemon, test_format("/v1/models/m/predict?%s", query), rows, status);
}

static const Reply *in_csv(Daemon *daemon, const char *call, const char *rows)
{
    const Reply *reply = api_send(daemon, "POST", test_format("/v1/models/m/%s", call),
                                  .body = rows, .headers = {"Accept: text/csv"});
    expect_status(reply, 200);
    return reply;
}

static char **split(const char *text, const char *separator)
{
    return test_keep(g_strsplit(text, separator, -1), (GDestroyNotify)g_strfreev);
}

static double drift_rows(Daemon *daemon)
{
    return number_at(api_get(daemon, "/v1/models/m/drift", 200), "rows");
}

TEST(reasons_are_the_largest_contributions_with_the_rows_values)
{
    Daemon *daemon = linear();
    const char *rows = "a,b,port\n3,4,Oslo\n,1.5,Cork\n";
    const cJSON *reply = predict(daemon, "reasons=2", rows, 200);
    ck_assert_str_eq(string_at(reply, "explains"), "target");
    ck_assert_uint_eq(length_at(reply, "reasons.0"), 2);
    ck_assert_str_eq(string_at(reply, "reasons.0.0.feature"), "b");
    assert_near(number_at(reply, "reasons.0.0.value"), 4, 0);
    assert_near(number_at(reply, "reasons.0.0.contribution"), -9, 1e-9);
    ck_assert_str_eq(string_at(reply, "reasons.0.1.value"), "Oslo");
    assert_near(number_at(reply, "reasons.0.1.contribution"), 5, 1e-9);
    ck_assert_str_eq(printed_at(predict(daemon, "reasons=9", rows, 200), "reasons.1.2.value"),
                     "null");

    const Reply *csv = in_csv(daemon, "predict?reasons=1", rows);
    char **lines = split(csv->text, "\n");
    ck_assert_str_eq(lines[0], "prediction,reason_1_feature,reason_1_value,reason_1_contribution");
    assert_contains(lines[2], ",port,Cork,");
    assert_near(g_ascii_strtod(split(lines[2], ",")[3], NULL), -5, 1e-9);
    ck_assert_str_eq(reply_header(csv, "Fitd-Explains"), "target");
    assert_error(predict(daemon, "class=a", rows, 422), "add top or reasons");
}

TEST(top_rows_are_ranked_with_ties_in_order_and_all_rows_count_for_drift)
{
    Daemon *daemon = linear();
    g_autoptr(GString) rows = g_string_new("id,a,b,port\n");
    for (int row = 0; row < 300; row++)
        g_string_append_printf(rows, "r%d,%d,0,Cork\n", row, row * 7 % 100);
    const cJSON *reply = predict(daemon, "top=4&keep=id&reasons=1", rows->str, 200);
    ck_assert_str_eq(printed_at(reply, "positions"), "[57,157,257,14]");
    ck_assert_str_eq(printed_at(reply, "kept.id"), "['r57','r157','r257','r14']");
    assert_near(number_at(reply, "predictions.3"), 196, 1e-9);
    assert_near(number_at(reply, "reasons.3.0.value"), 98, 0);
    assert_near(drift_rows(daemon), 300, 0);

    api_put(daemon, "/v1/datasets/d", rows->str, 201);
    char **lines = split(in_csv(daemon, "predict?top=1000&keep=id&dataset=d", NULL)->text, "\n");
    ck_assert_str_eq(lines[0], "id,position,prediction");
    assert_contains(lines[1], "r57,57,");
    assert_contains(lines[300], "r200,200,");
    ck_assert_str_eq(printed_at(predict(daemon, "top=2", "a,b,port\n", 200), "positions"), "[]");
}

TEST(top_goes_by_the_class_asked_for_or_else_the_predicted_one)
{
    Daemon *daemon = trained("logistic_regression&validation=none",
                             "x,y\n0,lo\n1,lo\n2,lo\n4,mid\n5,mid\n6,mid\n8,up\n9,up\n10,up\n");
    const char *rows = "x\n5\n-3\n30\n";
    ck_assert_str_eq(printed_at(predict(daemon, "top=3", rows, 200), "positions"), "[2,1,0]");
    ck_assert_str_eq(printed_at(predict(daemon, "top=3&class=lo", rows, 200), "positions"),
                     "[1,0,2]");
    const cJSON *reply = predict(daemon, "top=1&class=mid&reasons=1", rows, 200);
    const cJSON *explained = api_post(daemon, "/v1/models/m/explain?class=mid", rows, 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "['mid']");
    assert_near(number_at(reply, "reasons.0.0.contribution"),
                number_at(explained, "explanations.0.contributions.x"), 0);
}

#define P "{'id':'p','a':1,'b':0,'port':'Cork'}"
#define R "{'id':'r','a':2,'b':0,'port':'Cork'}"
#define IN_CSV(line) "id,a,b,port\np,1,0,Cork\n" line "\nr,2,0,Cork\n"

/* In each, the second of three rows is bad. */
static const struct {
    const char *rows, *cause, *id;
} bad_rows[] = {
    {IN_CSV("q,one,0,Cork"), "\"one\" in column \"a\"", "'q'"},
    {IN_CSV("q,1"), "has 2 cells", "'q'"},
    {IN_CSV("q,1,0,Cork,more"), "has 5 cells", "'q'"},
    {IN_CSV("q,1,0,\"Cork\"s"), "closing quote", "null"},
    {IN_CSV("q,1e999,0,Cork"), "not a finite number", "'q'"},
    {"[" P ",{'a':'one','b':0,'port':'Cork','id':'q'}," R "]", "\"one\"", "'q'"},
    {"[" P ",{'id':'q','a':1,'port':'Cork'}," R "]", "\"b\" is absent", "'q'"},
    {"[" P ",{'id':'q','a':[1],'b':0,'port':'Cork'}," R "]", "holds a list", "'q'"},
    {"[" P ",7," R "]", "all objects", "null"},
    {"{'rows':[" P ",{'id':'q','a':1e999,'b':0,'port':']'}," R "]}", "below 1.8e308", "'q'"},
    {"{'columns':['id','a','b','port'],'rows':[['p',1,0,'Cork'],['q',1],['r',2,0,'Cork']]}",
     "row 2 has 2 values", "'q'"},
    {P "\n{'id':'q','a':1,\n" R "\n", "malformed on line 3", "'q'"},
    {P "\nnonsense\n" R "\n", "malformed on line 2", "null"},
};

TEST(a_bad_row_is_skipped_only_on_request)
{
    Daemon *daemon = linear();
    for (size_t i = 0; i < G_N_ELEMENTS(bad_rows); i++) {
        const char *rows = test_keep(g_strdelimit(g_strdup(bad_rows[i].rows), "'", '"'), g_free);
        const cJSON *reply =
            predict(daemon, i % 2 ? "on_error=skip&keep=*" : "on_error=skip&keep=id", rows, 200);
        assert_near(number_at(reply, "predictions.0"), 2, 1e-9);
        ck_assert_str_eq(printed_at(reply, "predictions.1"), "null");
        assert_near(number_at(reply, "predictions.2"), 4, 1e-9);
        ck_assert_uint_eq(length_at(reply, "errors"), 3);
        assert_contains(string_at(reply, "errors.1"), bad_rows[i].cause);
        ck_assert_str_eq(printed_at(reply, "errors.2"), "null");
        ck_assert_str_eq(printed_at(reply, "kept.id"), test_format("['p',%s,'r']", bad_rows[i].id));
        assert_near(drift_rows(daemon), 2 * (i + 1), 0);
        const Reply *refusal = api_send(daemon, "POST", "/v1/models/m/predict", .body = rows);
        assert_contains(string_at(refusal->json, "error"), "on_error=skip");
    }
}

TEST(the_first_row_may_be_the_bad_one)
{
    static const char *const batches[] = {
        "[null," P "]",     "[[1],[1,0,'Cork']]", "[7,[1,0,'Cork']]",
        "{'a':[,\n" P "\n", "[1,2]\n" P "\n",
    };
    Daemon *daemon = linear();
    for (size_t i = 0; i < G_N_ELEMENTS(batches); i++) {
        const cJSON *reply = predict(daemon, "on_error=skip", batches[i], 200);
        ck_assert_str_eq(printed_at(reply, "predictions.0"), "null");
        assert_near(number_at(reply, "predictions.1"), 2, 1e-9);
    }
}

TEST(faults_of_the_whole_table_are_not_skipped)
{
    Daemon *daemon = linear();
    assert_error(predict(daemon, "on_error=skip", "a,port\n1,Cork\n", 422), "\"b\" is absent");
    assert_error(predict(daemon, "on_error=skip", "[" P ",{'a':1", 400), "malformed");
    assert_error(predict(daemon, "on_error=skip", IN_CSV("q,1,0,\"Cork"), 400), "never closed");
    assert_error(predict(daemon, "on_error=skip&keep=key", "[" P "]", 422), "\"key\" is absent");
}

TEST(skipping_works_with_data_sets_overflows_and_every_form_of_reply)
{
    Daemon *daemon = linear();
    const char *rows = IN_CSV("q,one,0,Cork\nbig,1.7e308,-1.7e308,Cork");
    api_put(daemon, "/v1/datasets/d?types=a:category", rows, 201);
    const cJSON *reply = predict(daemon, "dataset=d&on_error=skip&keep=id&reasons=1", NULL, 200);
    ck_assert_str_eq(printed_at(reply, "kept.id"), "['p','q','big','r']");
    assert_contains(string_at(reply, "errors.1"), "\"one\"");
    assert_contains(string_at(reply, "errors.2"), "overflows");
    ck_assert_str_eq(printed_at(reply, "reasons.2"), "null");
    assert_near(number_at(reply, "predictions.3"), 4, 1e-9);
    assert_near(drift_rows(daemon), 2, 0);
    assert_error(predict(daemon, "dataset=d", NULL, 422), "on_error=skip");

    reply = predict(daemon, "on_error=skip&top=9&keep=id", rows, 200);
    ck_assert_str_eq(printed_at(reply, "positions"), "[3,0]");
    ck_assert_str_eq(printed_at(reply, "kept.id"), "['r','p']");
    assert_contains(warning_in(reply, "rows_skipped"), "(2)");
    assert_near(drift_rows(daemon), 4, 0);

    char **lines = split(
        in_csv(daemon, "explain?on_error=skip&keep=id&dialect=input", IN_CSV("q,1"))->text, "\n");
    assert_contains(lines[0], ",output,error");
    assert_contains(lines[2], "q,,,,,,\"the line has 2 cells");
    assert_near(g_ascii_strtod(split(lines[3], ",")[5], NULL), 4, 1e-9);
}

TEST(a_row_that_the_estimator_refuses_is_found_among_the_others)
{
    Daemon *daemon = trained("svm&kernel=poly&validation=none", "x,y\n0,a\n1,a\n4,b\n5,b\n");
    const char *rows = "x\n0\n5\n1e200\n5\n0\n";
    assert_error(predict(daemon, "", rows, 422), "on_error=skip");
    ck_assert_str_eq(printed_at(predict(daemon, "on_error=skip", rows, 200), "predictions"),
                     "['a','b',null,'b','a']");
}

TEST(the_causes_of_many_bad_rows_turn_brief)
{
    enum { ROWS = 16000 };
    Daemon *daemon = linear();
    g_autoptr(GString) rows = g_string_new("a,b,port\n");
    for (int row = 0; row < ROWS; row++)
        g_string_append_printf(rows, "word%d,0,Cork\n", row);
    char **lines = split(in_csv(daemon, "predict?on_error=skip", rows->str)->text, "\n");
    ck_assert_uint_eq(g_strv_length(lines), ROWS + 2);
    assert_contains(lines[1], "word0");
    assert_contains(lines[ROWS], "has no usable value");
}

TEST(explanations_are_streamed_and_do_not_depend_on_their_block)
{
    enum { ROWS = 40000 }; /* more than one block holds */
    Daemon *daemon = linear();
    g_autoptr(GString) rows = g_string_new("a,b,port\n");
    for (int row = 0; row < ROWS; row++)
        g_string_append_printf(rows, "%d,1,Cork\n", row);
    const Reply *reply = in_csv(daemon, "explain", rows->str);
    ck_assert_str_eq(reply_header(reply, "Transfer-Encoding"), "chunked");
    char **alone = split(in_csv(daemon, "explain", "a,b,port\n39999,1,Cork\n")->text, "\n");
    ck_assert(g_str_has_suffix(reply->text, test_format("\n%s\n", alone[1])));

    g_string_truncate(rows, (size_t)(strstr(rows->str, "\n5000,") + 1 - rows->str));
    reply = api_send(daemon, "POST", "/v1/models/m/predict?reasons=1", .body = rows->str);
    ck_assert_str_eq(reply_header(reply, "Transfer-Encoding"), "chunked");
    assert_near(number_at(reply->json, "reasons.4999.0.contribution"), 2 * 4997, 1e-6);
}
