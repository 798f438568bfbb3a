#include "support/samples.h"
#include "support/training.h"
#include "support/wire.h"

#include <sys/socket.h>

static const Reply *post_for_csv(Daemon *daemon, const char *path, const char *body)
{
    return api_send(daemon, "POST", path, .body = body, .headers = {"Accept: text/csv"});
}

static const char *csv_of(const Reply *reply)
{
    expect_status(reply, 200);
    ck_assert_str_eq(reply_header(reply, "Content-Type"), "text/csv; charset=utf-8");
    return reply->text;
}

static void train(Daemon *daemon, const char *options, const char *table)
{
    api_post(daemon, test_format("/v1/models/m/train?wait=30&%s", options), table, 201);
}

/* It predicts 1 for an x of 0, and 5 for 9. */
static Daemon *start_with_step(const char *flags)
{
    Daemon *daemon = daemon_start(flags);
    train(daemon, "algorithm=decision_tree&target=y&task=regression", "x,y\n0,1\n9,5\n");
    return daemon;
}

static const char mixed_rows[] = "a,b,c,two,three\n1,2,u,no,p\n2,1,v,no,p\n4,7,u,yes,q\n"
                                 "5,6,v,yes,q\n9,1,u,yes,r\n8,3,v,no,r\n";

static const struct {
    const char *training, *call, *header, *paths;
} shapes[] = {
    {"linear_regression&target=b&task=regression&features=a", "predict", "prediction",
     "predictions.5"},
    {"logistic_regression&target=two&features=a,b", "predict?threshold=0.01",
     "prediction,probability_no,probability_yes",
     "predictions.5 probabilities.5.0 probabilities.5.1"},
    {"svm&target=two&features=a,b", "predict", "prediction,score", "predictions.5 scores.5"},
    {"svm&target=three&features=a,b", "predict", "prediction,score_p,score_q,score_r",
     "predictions.5 scores.5.0 scores.5.1 scores.5.2"},
    {"kmeans&n_clusters=2", "predict", "prediction,distance", "predictions.5 distances.5"},
    {"kmeans&n_clusters=2", "transform", "distance_0,distance_1",
     "projections.5.0 projections.5.1"},
    {"pca&n_components=2", "transform", "pc1,pc2", "projections.5.0 projections.5.1"},
    {"pca&n_components=1&features=a,b,c", "inverse_transform?keep=pc1", "pc1,a,b,c",
     "kept.pc1.5 rows.5.0 rows.5.1 rows.5.2"},
    {"linear_regression&target=b&task=regression&features=a,c", "explain",
     "base,contribution_a,contribution_c,output",
     "explanations.5.base explanations.5.contributions.a explanations.5.contributions.c "
     "explanations.5.output"},
    {"decision_tree&target=three&features=a", "explain?keep=c&class=q",
     "c,class,base,contribution_a,output",
     "kept.c.5 explanations.5.class explanations.5.base explanations.5.contributions.a "
     "explanations.5.output"},
};

TEST_EACH(csv_says_exactly_what_json_does, G_N_ELEMENTS(shapes))
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, test_format("algorithm=%s", shapes[_i].training), mixed_rows);
    const char *path = test_format("/v1/models/m/%s", shapes[_i].call);
    const char *body = strstr(path, "inverse") ? "pc1\n1\n2\n3\n4\n5\n-0.3\n" : mixed_rows;
    const cJSON *json = api_post(daemon, path, body, 200);
    const Reply *reply = post_for_csv(daemon, path, body);
    ck_assert_str_eq(reply_header(reply, "Fitd-Model"), "m");
    ck_assert_str_eq(reply_header(reply, "Fitd-Version"), "1");
    ck_assert_pstr_eq(reply_header(reply, "Fitd-Explains"),
                      cJSON_GetStringValue(json_find(json, "explains")));

    g_auto(GStrv) lines = g_strsplit(csv_of(reply), "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), 8);
    ck_assert_str_eq(lines[0], shapes[_i].header);
    g_auto(GStrv) cells = g_strsplit(lines[6], ",", -1);
    g_auto(GStrv) paths = g_strsplit(shapes[_i].paths, " ", -1);
    ck_assert_uint_eq(g_strv_length(cells), g_strv_length(paths));
    for (size_t c = 0; cells[c]; c++) {
        if (cJSON_IsString(json_at(json, paths[c])))
            ck_assert_str_eq(cells[c], string_at(json, paths[c]));
        else
            assert_near(g_ascii_strtod(cells[c], NULL), number_at(json, paths[c]), 0);
    }
}

TEST(the_accept_header_chooses_the_form)
{
    static const struct {
        const char *accept;
        bool csv;
    } cases[] = {
        {"*/*", false},
        {"text/html,application/xml;q=0.9,*/*;q=0.8", false},
        {"image/png", false},
        {"text/csvx", false},
        {"text/csv;q=0", false},
        {"text/*, text/csv; Q=0", false},
        {"text/csv;q=0.5, application/json", false},
        {"text/csv;q=0.5, */*", false},
        {"application/json, text/csv", false},
        {"text/plain;note=\"a\\\",text/csv,\"", false},
        {"TEXT/CSV; charset=utf-8; header=present", true},
        {"text/*", true},
        {"*/*, text/csv", true},
        {"text/csv, application/json", true},
        {"application/json;q=0.2,, text/csv ;q=0.3;", true},
        {"application/json;q=0, */*", true},
    };
    Daemon *daemon = start_with_step(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Reply *reply = api_send(daemon, "POST", "/v1/models/m/predict", .body = "x\n0\n",
                                      .headers = {test_format("Accept: %s", cases[i].accept)});
        ck_assert_int_eq(reply->status, 200);
        ck_assert_msg(!reply->json == cases[i].csv, "%s", cases[i].accept);
    }
}

TEST(formulas_stay_text_and_numbers_stay_numbers)
{
    Daemon *daemon = start_with_step(NULL);
    const char *body = "=n,x\n=1+1,0\n@SUM(A1),0\n-2+3,0\n+A1,0\n-3.5,9\n+1e3,9\n\"-1,5\",9\n"
                       "\"=\"\"a\"\"\",0\n\"a\nb\",0\n\"a;=1\",0\n007,0\n,9\n";
    ck_assert_str_eq(csv_of(post_for_csv(daemon, "/v1/models/m/predict?keep=%3Dn", body)),
                     "'=n,prediction\n'=1+1,1\n'@SUM(A1),1\n'-2+3,1\n'+A1,1\n-3.5,5\n+1e3,5\n"
                     "\"-1,5\",5\n\"'=\"\"a\"\"\",1\n\"a\nb\",1\n\"a;=1\",1\n007,1\n,5\n");

    train(daemon, "algorithm=decision_tree&target=y&promote=true", "x,y\n0,=a\n9,\"b,c\"\n");
    ck_assert_str_eq(csv_of(post_for_csv(daemon, "/v1/models/m/predict", "x\n0\n")),
                     "prediction,probability_=a,\"probability_b,c\"\n'=a,1,0\n");
}

TEST(kept_cells_come_back_as_typed)
{
    Daemon *daemon = start_with_step(NULL);
    const char *path = "/v1/models/m/predict?keep=id,x";
    const char *json = "[{\"id\":9007199254740993,\"x\":0.0},{\"id\":\"7\",\"x\":null},"
                       "{\"id\":7,\"x\":\"9\"},{\"id\":true,\"x\":9}]";
    assert_contains(api_send(daemon, "POST", path, .body = json)->text,
                    "\"kept\":{\"id\":[9007199254740993,\"7\",7,true],\"x\":[0.0,null,\"9\",9]}");
    assert_contains(csv_of(post_for_csv(daemon, path, json)), "\n9007199254740993,0.0,1\n7,,");

    const char *csv = "x,ID\n0,007\n9,9007199254740993\n";
    ck_assert_str_eq(printed_at(api_post(daemon, path, csv, 200), "kept"),
                     "{'id':['007','9007199254740993'],'x':['0','9']}");
    api_put(daemon, "/v1/datasets/d", csv, 201);
    path = "/v1/models/m/predict?keep=id,x&dataset=d";
    ck_assert_str_eq(printed_at(api_post(daemon, path, NULL, 200), "kept"),
                     "{'id':['007','9007199254740993'],'x':[0,9]}");
    ck_assert_str_eq(csv_of(post_for_csv(daemon, path, NULL)),
                     "id,x,prediction\n007,0,1\n9007199254740993,9,5\n");
}

TEST(a_list_to_keep_that_needs_a_worker_keeps_its_order)
{
    const char *names = "c0", *reversed = "c0", *cells = "0";
    for (int c = 1; c < 100; c++) {
        names = test_format("%s,c%d", names, c);
        reversed = test_format("c%d,%s", c, reversed);
        cells = test_format("%s,%d", cells, c);
    }
    Daemon *daemon = start_with_step(NULL);
    const char *path = test_format("/v1/models/m/predict?keep=%s", reversed);
    const char *body = test_format("%s,x\n%s,9\n", names, cells);
    const cJSON *reply = api_post(daemon, path, body, 200), *column;
    ck_assert_str_eq(printed_at(reply, "predictions"), "[5]");
    int left = 100;
    cJSON_ArrayForEach (column, cJSON_GetObjectItemCaseSensitive(reply, "kept")) {
        ck_assert_str_eq(column->string, test_format("c%d", --left));
        ck_assert_str_eq(cJSON_GetStringValue(column->child), test_format("%d", left));
    }
    ck_assert_int_eq(left, 0);
    assert_error(api_post(daemon, test_format("%s,c7", path), body, 422), "\"c7\" twice");
}

TEST(a_star_keeps_every_column_in_its_order)
{
    static const char *const cases[][2] = {
        {"id,X,note\n007,0.0,\"a,b\"\n", "id,X,note,prediction\n007,0.0,\"a,b\",1\n"},
        {",x,,id,,\nr1,9,,a,,\n", "x0,x,id,prediction\nr1,9,a,5\n"},
        {"[{\"x\":0},{\"b\":true,\"x\":9}]", "x,b,prediction\n0,,1\n9,true,5\n"},
        {"{\"columns\":[\"b\",\"x\"],\"rows\":[[1,9]]}", "b,x,prediction\n1,9,5\n"},
        {"{\"x\":0,\"b\":[1]}", "x,b,prediction\n0,[1],1\n"},
        {"[[9]]", "x0,prediction\n9,5\n"},
        {"x,id\n", "x,id,prediction\n"},
        {"[]", "prediction\n"},
        {"prediction,input_prediction,x\n2,3,0\n",
         "input_input_prediction,input_prediction,x,prediction\n2,3,0,1\n"},
    };
    Daemon *daemon = start_with_step(NULL);
    const char *path = "/v1/models/m/predict?keep=*";
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_str_eq(csv_of(post_for_csv(daemon, path, cases[i][0])), cases[i][1]);
    ck_assert_str_eq(printed_at(api_post(daemon, path, "{'prediction':'a','x':9}", 200), "kept"),
                     "{'prediction':['a'],'x':[9]}");
    api_put(daemon, "/v1/datasets/d", "prediction,x\nb,9\n", 201);
    ck_assert_str_eq(csv_of(post_for_csv(daemon, "/v1/models/m/predict?keep=*&dataset=d", NULL)),
                     "input_prediction,x,prediction\nb,9,5\n");
}

TEST(a_reply_can_be_in_the_inputs_own_dialect)
{
    static const char *const cases[][3] = {
        {"", "x;note\n0,5;\"a;b\"\n", "x;note;prediction\n\"0,5\";\"a;b\";-1,5e-07\n"},
        {"", "x;id\n9;a\n", "x;id;prediction\n9;a;2,5\n"},
        {"", "x;price\n9;1.5\n", "x;price;prediction\n9;1.5;2.5\n"},
        {"&decimal=.", "x;id\n9;a\n", "x;id;prediction\n9;a;2.5\n"},
        {"", "x\tid\n8,5\ta\n", "x\tid\tprediction\n\"8,5\"\ta\t2,5\n"},
        {"", "x|id\n9|\"a|b\"\n", "x|id|prediction\n9|\"a|b\"|2.5\n"},
        {"", "x,id\n\"8,5\",a\n", "x,id,prediction\n\"8,5\",a,\"2,5\"\n"},
        {"", "x\n\"8,5\"\n", "x;prediction\n\"8,5\";2,5\n"},
        {"", "x\n9\n", "x,prediction\n9,2.5\n"},
        {"", "x;id\n", "x;id;prediction\n"},
        {"", "\uFEFFx;é\n9;a\n", "\uFEFFx;é;prediction\n9;a;2,5\n"},
        {"&charset=latin1", "x;\xE9\n9;a\n", "\uFEFFx;é;prediction\n9;a;2,5\n"},
        {"", "{\"x\":9}", "x,prediction\n9,2.5\n"},
    };
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=decision_tree&target=y&task=regression", "x,y\n0,-1.5e-7\n9,2.5\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *path = test_format("/v1/models/m/predict?keep=*&dialect=input%s", cases[i][0]);
        ck_assert_str_eq(csv_of(post_for_csv(daemon, path, cases[i][1])), cases[i][2]);
    }
    ck_assert_str_eq(csv_of(post_for_csv(daemon, "/v1/models/m/predict?keep=*", "x;id\n9;a\n")),
                     "x,id,prediction\n9,a,2.5\n");
}

TEST(evaluate_says_that_it_has_no_csv)
{
    const Reply *reply = post_for_csv(start_with_step(NULL), "/v1/models/m/evaluate", "x,y\n0,1\n");
    assert_contains(warning_in(expect_status(reply, 200), "no_csv"), "JSON");
}

TEST(errors_come_as_json_before_any_row)
{
    static const char *const cases[][3] = {
        {"keep=id", "x\n0\n", "\"id\" is absent"}, {"keep=x,x", "x\n0\n", "twice"},
        {"keep=*", "x,a,a\n0,1,2\n", "duplicate"}, {"threshold=0.5", "x\n0\n", "two classes"},
        {"keep=x", "x\n0\noops\n", "line 3"},
    };
    Daemon *daemon = start_with_step(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *path = test_format("/v1/models/m/predict?%s", cases[i][0]);
        assert_error(expect_status(post_for_csv(daemon, path, cases[i][1]), 422), cases[i][2]);
    }
    ck_assert_str_eq(csv_of(post_for_csv(daemon, "/v1/models/m/predict?keep=x", "x\n")),
                     "x,prediction\n");
}

TEST(warnings_travel_in_a_header_of_plain_ascii)
{
    Daemon *daemon = daemon_start("--cors-origins http://app.example");
    train(daemon, "algorithm=naive_bayes&target=two&features=c", mixed_rows);
    const Reply *reply =
        api_send(daemon, "POST", "/v1/models/m/predict", .body = "c\n\"é\r\nSet: 🙂\"\n",
                 .headers = {"Accept: text/csv", "Origin: http://app.example"});
    const char *header = reply_header(reply, "Fitd-Warnings");
    ck_assert(g_str_is_ascii(header));
    g_autoptr(cJSON) warnings = cJSON_Parse(header);
    ck_assert_str_eq(string_at(warnings, "0.code"), "unseen_category");
    assert_contains(string_at(warnings, "0.message"), "\nSet: 🙂");
    assert_contains(reply_header(reply, "Access-Control-Expose-Headers"), "Fitd-Warnings");
}

TEST(a_flood_of_warnings_is_cut_to_fit_a_proxy)
{
    g_autofree char *odd = g_strnfill(60, '\x7F');
    const char *table = "a,b,c,d,e,f,g,h,y\nu,u,u,u,u,u,u,u,p\nv,v,v,v,v,v,v,v,q\n";
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=naive_bayes&target=y", table);
    const char *row = repeated_text("a,b,c,d,e,f,g,h,y\n", test_format("%s,", odd), 8);
    const char *header =
        reply_header(post_for_csv(daemon, "/v1/models/m/predict", row), "Fitd-Warnings");
    const cJSON *warnings = test_json(header);
    ck_assert_uint_lt(strlen(header), 3200);
    ck_assert_str_eq(string_at(warnings, "0.code"), "unseen_category");
    ck_assert(g_str_has_suffix(header, "to see them all\"}]"));
}

static const Reply *get_rows(Daemon *daemon, const char *query)
{
    return api_send(daemon, "GET", test_format("/v1/datasets/d/rows%s", query),
                    .headers = {"Accept: text/csv"});
}

TEST(a_data_set_is_read_as_csv)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d",
            "[{'id':9007199254740993,'on':'13/01/2024','n':-0.1,'@':'=1'},{'id':2}]", 201);
    ck_assert_str_eq(csv_of(get_rows(daemon, "")),
                     "id,on,n,'@\n9007199254740993,2024-01-13,-0.1,'=1\n2,,,\n");
    ck_assert_str_eq(string_at(api_get(daemon, "/v1/datasets/d/rows", 200), "rows.0.0"),
                     "9007199254740993");

    api_put(daemon, "/v1/datasets/d", "[{'n':1},{'n':null},{'n':3}]", 200);
    const Reply *page = get_rows(daemon, "?offset=1&limit=1");
    ck_assert_str_eq(csv_of(page), "n\n\"\"\n");
    ck_assert_str_eq(reply_header(page, "Fitd-Total"), "3");
    ck_assert_str_eq(csv_of(get_rows(daemon, "?offset=9")), "n\n");

    api_put(daemon, "/v1/datasets/d", "{'baskets':[['tea','jam'],['tea']]}", 200);
    ck_assert_str_eq(csv_of(get_rows(daemon, "")), "tea,jam\ntea\n");
}

TEST(a_large_batch_is_streamed_whole_and_in_order)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=decision_tree&target=y&types=note:text",
          "x,c,note,y\n0,u,red hat,p\n0,u,tan hat,q\n0,v,red hat,r\n1,u,red hat,s\n"
          "0,u,red hat,p\n0,u,tan hat,q\n0,v,red hat,r\n1,u,red hat,s\n");
    static const char *const kinds[][2] = {{"0,u,red hat", "p,1,0,0,0"},
                                           {"0,u,tan hat", "q,0,1,0,0"},
                                           {"0,v,red hat", "r,0,0,1,0"},
                                           {"1,u,red hat", "s,0,0,0,1"}};
    g_autoptr(GString) body = g_string_new("id,x,c,note\n");
    g_autoptr(GString) expected =
        g_string_new("id,prediction,probability_p,probability_q,probability_r,probability_s\n");
    for (unsigned row = 0; row < 60000; row++) {
        g_string_append_printf(body, "%u,%s\n", row, kinds[row % 7 % 4][0]);
        g_string_append_printf(expected, "%u,%s\n", row, kinds[row % 7 % 4][1]);
    }
    const Reply *reply = post_for_csv(daemon, "/v1/models/m/predict?keep=id", body->str);
    ck_assert_str_eq(reply_header(reply, "Transfer-Encoding"), "chunked");
    ck_assert(g_str_equal(csv_of(reply), expected->str));
    g_autofree char *tabbed = g_strdelimit(g_strdup(body->str), ",", '\t');
    reply = post_for_csv(daemon, "/v1/models/m/predict?keep=id&dialect=input", tabbed);
    ck_assert(g_str_equal(csv_of(reply), g_strdelimit(expected->str, ",", '\t')));

    api_put(daemon, "/v1/datasets/d", body->str, 201);
    ck_assert(g_str_equal(csv_of(get_rows(daemon, "")), body->str));
}

/* 50 MB of CSV, from a data set of a few kilobytes. */
static void put_repetitive_rows(Daemon *daemon)
{
    g_autofree char *note = g_strnfill(50000, 'n');
    g_autoptr(GString) body = g_string_new("x,note\n");
    for (int row = 0; row < 1000; row++)
        g_string_append_printf(body, "0,%s\n", note);
    api_put(daemon, "/v1/datasets/d", body->str, 201);
}

static int begin_long_download(Daemon *daemon)
{
    int socket = wire_connect(daemon_port(daemon));
    wire_send(socket, "POST /v1/models/m/predict?dataset=d&keep=note HTTP/1.1\r\n"
                      "Host: localhost\r\nAccept: text/csv\r\nConnection: close\r\n\r\n");
    ck_assert(wire_is_readable(socket, 20000));
    return socket;
}

TEST(a_stream_waits_for_its_reader_and_outlives_its_sources)
{
    Daemon *daemon = start_with_step("--http-threads 1 --memory-limit 24M");
    put_repetitive_rows(daemon);
    int patient = begin_long_download(daemon), leaving = begin_long_download(daemon);
    /* This resets the connection. */
    ck_assert_int_eq(connect(leaving, &(struct sockaddr){AF_UNSPEC}, sizeof(struct sockaddr)), 0);
    api_post(daemon, "/v1/models/m/predict", "{'x':0}", 200);
    api_delete(daemon, "/v1/models/m", 204);
    api_delete(daemon, "/v1/datasets/d", 204);

    size_t ones = 0;
    char bytes[1 << 16], previous = 0;
    for (ssize_t count; (count = recv(patient, bytes, sizeof bytes, 0)) > 0;) {
        for (ssize_t i = 0; i < count; previous = bytes[i++])
            ones += previous == '1' && bytes[i] == '\n';
    }
    ck_assert_uint_eq(ones, 1000);
}
