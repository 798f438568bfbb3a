/* Keys, erasure, and data sets of several segments. */
#include "support/folder.h"
#include "support/samples.h"
#include "support/training.h"

static const char rows_path[] = "/v1/datasets/d/rows";

static const char *rows_of(Daemon *daemon)
{
    return printed_at(api_get(daemon, rows_path, 200), "rows");
}

static const cJSON *erase(Daemon *daemon, const char *where, int status)
{
    char *body = g_strdelimit((char *)test_format("{'where':%s}", where), "'", '"');
    return expect_status(api_send(daemon, "DELETE", rows_path, .body = body), status);
}

TEST(a_known_key_updates_only_the_columns_that_its_row_carries)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *reply = api_put(daemon, "/v1/datasets/d?key=ID,on",
                                 "id,on,n,label\n1,2024-01-01,5,\n1,2024-02-01,6,\n", 201);
    ck_assert_str_eq(printed_at(reply, "key"), "['id','on']");
    reply = api_post(daemon, rows_path, "on,id,label\n2024-02-01T00:00Z,1.0,yes\n2024-02-01,2,no\n",
                     200);
    ck_assert(number_at(reply, "added") == 1 && number_at(reply, "updated") == 1);
    api_post(daemon, rows_path,
             "[{'id':1,'on':'2024-02-01','n':null},{'id':2,'on':'2024-02-01','n':9,'label':null},"
             "{'id':1,'on':'2024-01-01','label':'no'}]",
             200);
    ck_assert_str_eq(
        rows_of(daemon),
        "[[1,'2024-01-01',5,'no'],[1,'2024-02-01',null,'yes'],[2,'2024-02-01',9,null]]");
}

TEST(a_key_must_be_whole_and_unique_and_outlasts_an_upload)
{
    Daemon *daemon = daemon_start(NULL);
    assert_error(api_put(daemon, "/v1/datasets/d?key=idd", "id,n\n1,2\n", 422), "\"id\"");
    assert_error(api_put(daemon, "/v1/datasets/d?key=id", "id,n\n1,2\n,3\n", 422), "row 2 has no");
    assert_error(api_put(daemon, "/v1/datasets/d?key=id", "id,n\n1,2\n2,2\n1,3\n", 422),
                 "rows 1 and 3 have the same key (id 1)");
    assert_error(api_put(daemon, "/v1/datasets/d?key=items&format=baskets", "a,b\n", 422),
                 "baskets");
    api_put(daemon, "/v1/datasets/d?key=id", "id,n\n1,2\n", 201);
    assert_error(api_post(daemon, rows_path, "n\n4\n", 422), "\"id\" is absent");
    assert_error(api_post(daemon, rows_path, "[{'id':5},{'n':4}]", 422), "row 2 has no");
    assert_error(api_post(daemon, rows_path, "id,n\n1,3\n1,4\n", 422), "same key");
    assert_error(api_put(daemon, "/v1/datasets/d", "id,n\n1,2\n1,3\n", 422), "keeps its key (id)");
    assert_error(api_put(daemon, "/v1/datasets/d", "n\n2\n", 422), "keeps its key (id)");
    ck_assert_str_eq(rows_of(daemon), "[[1,2]]");

    api_put(daemon, "/v1/datasets/d", "id,n\n7,2\n", 200);
    assert_near(number_at(api_post(daemon, rows_path, "id,n\n7,3\n", 200), "updated"), 1, 0);
    api_put(daemon, "/v1/datasets/d?key=", "id,n\n7,2\n", 200);
    assert_near(number_at(api_post(daemon, rows_path, "id,n\n7,3\n", 200), "added"), 1, 0);
}

TEST(deleting_needs_a_where_and_may_leave_an_empty_data_set)
{
    Daemon *daemon = daemon_start(NULL);
    erase(daemon, "{'id':1}", 404);
    api_put(daemon, "/v1/datasets/d?key=id", "id;n;kind;on\n1;1,5;a;2024-01-01\n2;3;b;2024-01-02\n",
            201);
    assert_error(api_delete(daemon, rows_path, 422), "must name the rows");
    assert_error(erase(daemon, "{}", 422), "must name the rows");
    assert_error(erase(daemon, "{'di':1}", 422), "no column");
    expect_status(api_send(daemon, "DELETE", rows_path, .body = "{\"id\":1}"), 422);
    const cJSON *reply = api_delete(daemon, "/v1/datasets/d/rows?where={\"id\":{\"min\":0}}", 200);
    ck_assert(number_at(reply, "deleted") == 2 && number_at(reply, "rows") == 0);

    daemon_restart(daemon);
    ck_assert_str_eq(rows_of(daemon), "[]");
    ck_assert_str_eq(api_send(daemon, "GET", rows_path, .headers = {"Accept: text/csv"})->text,
                     "id,n,kind,on\n");
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/datasets/d", 200), "columns.2.top"), "[]");
    api_get(daemon, "/v1/datasets/d/histograms", 200);
    api_post(daemon, "/v1/models/m/train?algorithm=pca&dataset=d", NULL, 422);
    api_post(daemon, "/v1/models/m/train?algorithm=auto&target=kind&dataset=d", NULL, 422);
    api_post(daemon, rows_path, "id;n\n1;many\n", 422);
    api_post(daemon, rows_path, "id;n\n1;1,250\n", 200);
    ck_assert_str_eq(rows_of(daemon), "[[1,1.25,null,null]]");
}

TEST(booleans_are_printed_alike_on_every_page)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "[{'a':true,'b':true},{'a':false,'b':false}]", 201);
    api_post(daemon, rows_path, "{'a':true,'b':'maybe'}", 200);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/datasets/d/rows?limit=1", 200), "rows"),
                     "[[true,'true']]");
}

TEST(erased_rows_leave_no_byte_in_the_folder)
{
    static const double amount = 987654.321098;
    static const char *const headers[] = {"Idempotency-Key: a", "Idempotency-Key: b"};
    const char *amount_bytes = test_format("%.8s", (const char *)&amount);
    const char *first = "id,name,amount\n1,Zebedee,987654.321098\n2,zebedee,1\n3,Ann,2\n";
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d?key=id", first, 201);
    assert_contains(printed_at(api_put(daemon, "/v1/datasets/d", first, 200), "warnings"),
                    "ebedee");
    for (int n = 4; n < 30; n++)
        api_post(daemon, rows_path, test_format("id,name,amount\n%d,Ann,3\n", n), 200);
    for (size_t i = 0; i < 2; i++)
        expect_status(api_send(daemon, "POST", rows_path, .headers = {headers[i]},
                               .body = i == 0 ? "id,name\n1,Xanthippe\n" : "id,name\n1,Quirinus\n"),
                      200);
    ck_assert(folder_has_text(daemon, "Quirinus") && folder_has_text(daemon, amount_bytes));

    const cJSON *reply = erase(daemon, "{'id':[1,2]}", 200);
    ck_assert_str_eq(printed_at(reply, ""), "{'deleted':2,'rows':27,'warnings':[]}");
    const char *const traces[] = {"ebedee", "Xanthippe", "Quirinus", "987654.32", amount_bytes};
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++)
        ck_assert_msg(!folder_has_text(daemon, traces[i]), "trace %zu remains", i);
    reply = expect_status(api_send(daemon, "POST", rows_path, .headers = {headers[1]},
                                   .body = "id,name\n1,Quirinus\n"),
                          200);
    ck_assert(number_at(reply, "updated") == 1 && number_at(reply, "rows") == 27);

    ck_assert(folder_has_text(daemon, "Ann"));
    api_delete(daemon, "/v1/datasets/d", 204);
    ck_assert(!folder_has_text(daemon, "Ann"));
}

TEST(a_job_that_has_ended_does_not_keep_its_where)
{
    const char *train = "/v1/models/m/train?wait=60";
    static const char request[] =
        "{'dataset':'d','target':'y','features':['x'],'validation':'none',"
        "'algorithm':'logistic_regression','where':{'name':'Zebedee'},%s}";
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d",
            repeated_text("x,y,name\n", "1,a,Zebedee\n2,b,Zebedee\n3,a,Zebedee\n4,b,Ann\n", 20),
            201);
    api_post(daemon, train, test_format(request, "'params':{}"), 201);
    api_post(daemon, "/v1/models/m/train",
             test_format(request, "'params':{'solver':'gd','learning_rate':1e-9,"
                                  "'max_iter':10000000}"),
             202);
    api_delete(daemon, "/v1/models/m", 204);
    daemon_stop(daemon);
    ck_assert_str_eq(query_database(daemon, "models.db",
                                    "SELECT group_concat(state || ' ' || request) FROM jobs"),
                     "succeeded {},cancelled {}");
}

TEST(a_job_keeps_deleted_rows_until_it_ends)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d",
            repeated_text("x,y,name\n0,a,Zebedee\n", "1,a,\n2,b,\n3,a,\n4,b,\n", 2000), 201);
    const char *job = reply_header(
        api_send(daemon, "POST",
                 "/v1/models/m/train?dataset=d&algorithm=logistic_regression&target=y&features=x"
                 "&validation=none&solver=gd&learning_rate=1e-12&tol=0&max_iter=10000000"),
        "Location");
    ck_assert_ptr_nonnull(warning_in(erase(daemon, "{'x':0}", 200), "erasure_pending"));
    daemon_kill(daemon);
    daemon_restart(daemon);
    await_state(daemon, job, "running");
    ck_assert(folder_has_text(daemon, "Zebedee"));
    api_post(daemon, test_format("%s/cancel", job), NULL, 200);
    while (length_at(erase(daemon, "{'x':0}", 200), "warnings") > 0)
        g_usleep(2000);
    ck_assert(!folder_has_text(daemon, "Zebedee"));
}

enum { MANY = 140000 }; /* three segments */

static const char *many_rows(void)
{
    GString *csv = g_string_new("id,x,kind,code\n");
    for (int n = 0; n < MANY; n++)
        g_string_append_printf(csv, "%d,%d,k%d,c%d\n", n, n * 7 % 1000, n % 9 / 2, n / 4);
    return test_keep(g_string_free(csv, false), g_free);
}

TEST(changes_across_segments_give_the_profile_of_one_upload)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = many_rows();
    api_put(daemon, "/v1/datasets/d?key=id", csv, 201);
    ck_assert(g_str_equal(api_send(daemon, "GET", rows_path, .headers = {"Accept: text/csv"})->text,
                          csv));
    const cJSON *reply =
        api_post(daemon, rows_path, "id,x,kind\n5,-3.5,new\n139999,,k0\n-1,1e6,new\n", 200);
    assert_near(number_at(reply, "updated"), 2, 0);
    assert_near(number_at(erase(daemon, "{'id':{'min':46000,'max':46999}}", 200), "deleted"), 1000,
                0);

    reply = api_get(daemon, "/v1/datasets/d/rows?offset=45999&limit=2", 200);
    ck_assert_str_eq(printed_at(reply, "rows"),
                     "[[45999,993,'k0','c11499'],[47000,0,'k1','c11750']]");
    reply = api_get(daemon, "/v1/datasets/d/rows?where={\"kind\":\"new\"}&offset=1", 200);
    ck_assert_str_eq(printed_at(reply, "rows"), "[[-1,1000000,'new',null]]");
    assert_near(number_at(reply, "total"), 2, 0);

    const cJSON *grown = api_get(daemon, "/v1/datasets/d", 200);
    const cJSON *whole =
        api_put(daemon, "/v1/datasets/whole",
                api_send(daemon, "GET", rows_path, .headers = {"Accept: text/csv"})->text, 201);
    static const char *const numbers[] = {"missing", "distinct", "min", "max", "mean", "std"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(numbers); i++) {
        const char *path = test_format("columns.%zu.%s", i % 2, numbers[i / 2]);
        assert_near(number_at(grown, path), number_at(whole, path), 1e-9);
    }
    ck_assert_str_eq(printed_at(grown, "columns.2"), printed_at(whole, "columns.2"));
    ck_assert_str_eq(printed_at(grown, "columns.3.estimated"), "true");
    assert_near(number_at(grown, "columns.3.distinct"), number_at(whole, "columns.3.distinct"),
                350);
}

static double bytes_written(Daemon *daemon)
{
    g_autofree char *counts = NULL;
    ck_assert(
        g_file_get_contents(test_format("/proc/%d/io", daemon_pid(daemon)), &counts, NULL, NULL));
    return g_ascii_strtod(strstr(counts, "wchar:") + strlen("wchar:"), NULL);
}

TEST(an_append_writes_no_more_to_a_large_data_set)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", repeated_text("x\n", "1\n", 1000000), 201);
    daemon_restart(daemon); /* so that no checkpoint is due */
    double before = bytes_written(daemon);
    api_post(daemon, rows_path, "x\n2\n", 200);
    ck_assert_double_lt(bytes_written(daemon) - before, 1e6); /* of 8 MB */
}
