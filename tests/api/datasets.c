#include "support/training.h"

TEST(a_data_set_is_uploaded_read_replaced_and_deleted)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *put = api_put(daemon, "/v1/datasets/d", "x,kind\n1,a\n3,b\n,a\n", 201);
    ck_assert_str_eq(string_at(put, "name"), "d");
    assert_near(number_at(put, "rows"), 3, 0);
    assert_near(number_at(put, "columns.0.mean"), 2, 0);
    assert_near(number_at(put, "columns.0.missing"), 1, 0);
    ck_assert_str_eq(printed_at(put, "columns.1.top.0"), "{'value':'a','count':2}");
    ck_assert(cJSON_Compare(put, api_get(daemon, "/v1/datasets/d", 200), true));

    const cJSON *page = api_get(daemon, "/v1/datasets/d/rows?offset=1&limit=5", 200);
    ck_assert_str_eq(printed_at(page, "rows"), "[[3,'b'],[null,'a']]");
    assert_near(number_at(page, "total"), 3, 0);

    api_put(daemon, "/v1/datasets/d", "[{'z':5}]", 200);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/datasets/d/rows", 200), "rows"), "[[5]]");
    api_delete(daemon, "/v1/datasets/d", 204);
    assert_error(api_get(daemon, "/v1/datasets/d", 404), "no data set \"d\"");
    api_get(daemon, "/v1/datasets/d/rows", 404);
    api_delete(daemon, "/v1/datasets/d", 404);
}

TEST(data_sets_are_listed_by_name_in_pages)
{
    Daemon *daemon = daemon_start(NULL);
    ck_assert_uint_eq(length_at(api_get(daemon, "/v1/datasets", 200), "datasets"), 0);
    for (const char *name = "cab"; *name; name++)
        api_put(daemon, test_format("/v1/datasets/%c", *name), "x\n1\n2\n", 201);
    const cJSON *page = api_get(daemon, "/v1/datasets?limit=1&offset=1", 200);
    ck_assert_uint_eq(length_at(page, "datasets"), 1);
    ck_assert_str_eq(string_at(page, "datasets.0.name"), "b");
    assert_near(number_at(page, "datasets.0.rows"), 2, 0);
    assert_near(number_at(page, "total"), 3, 0);
}

TEST(codes_and_na_are_stored_as_typed)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "code,region,n\n007,NA,1\n07,EU,NA\n7,NA,3\n7,,4\n", 201);
    daemon_restart(daemon);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/datasets/d/rows", 200), "rows"),
                     "[['007','NA',1],['07','EU',null],['7','NA',3],['7',null,4]]");
}

TEST(reading_options_come_from_the_query)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *put = api_put(daemon, "/v1/datasets/d?header=false", "1,2\n3,4\n", 201);
    assert_near(number_at(put, "rows"), 2, 0);
    ck_assert_str_eq(string_at(put, "columns.1.name"), "x1");
}

TEST(histograms_come_in_pages_of_columns)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "x,kind,y\n1,a,0\n3,b,0\n,a,0\n", 201);
    ck_assert_str_eq(
        printed_at(api_get(daemon, "/v1/datasets/d/histograms?offset=1&limit=1", 200), ""),
        "{'name':'d','total':3,'histograms':"
        "[{'column':'kind','values':['a','b'],'counts':[2,1],'other':0}]}");
    ck_assert_uint_eq(
        length_at(api_get(daemon, "/v1/datasets/d/histograms?offset=9", 200), "histograms"), 0);
    api_get(daemon, "/v1/datasets/none/histograms", 404);
}

TEST(the_keys_of_a_request_and_the_read_options_are_described)
{
    const cJSON *listing = api_get(daemon_start(NULL), "/v1/algorithms", 200), *row;
    ck_assert_str_eq(string_at(listing, "request.0.name"), "algorithm");
    ck_assert_str_eq(printed_at(listing, "reading.0.choices"), "['csv','json','ndjson','baskets']");
    cJSON_ArrayForEach (row, json_at(listing, "request"))
        assert_contains(string_at(row, "help"), ".");
    cJSON_ArrayForEach (row, json_at(listing, "reading"))
        assert_contains(string_at(row, "help"), ".");
}

TEST(a_queued_job_trains_on_the_rows_it_was_given)
{
    Daemon *daemon = daemon_start("--threads 1");
    const char *blocker = submit_endless(daemon, "other");
    api_put(daemon, "/v1/datasets/d", "x,y\n0,0\n1,4\n2,8\n", 201);
    const cJSON *job =
        api_post(daemon, "/v1/models/m/train",
                 "{'algorithm':'linear_regression','dataset':'d','target':'y'}", 202);
    api_post(daemon, "/v1/datasets/d/rows", "x,y\n3,900\n", 200);
    api_put(daemon, "/v1/datasets/d", "x,y\n0,0\n1,9\n2,18\n", 200);
    api_delete(daemon, "/v1/datasets/d", 204);
    api_post(daemon, test_format("%s/cancel", blocker), NULL, 200);
    await_state(daemon, test_format("/v1/jobs/%s", string_at(job, "id")), "succeeded");
    ck_assert_int_eq(slope_of(daemon, "m"), 4);
}

static const cJSON *patch(Daemon *daemon, const char *query, int status)
{
    return expect_status(api_send(daemon, "PATCH", test_format("/v1/datasets/d?%s", query)),
                         status);
}

static const char *rows_of(Daemon *daemon)
{
    return printed_at(api_get(daemon, "/v1/datasets/d/rows", 200), "rows");
}

static const char *const rereadings[] = {
    "types=floor:category",
    "types=zip:number,floor:text",
    "types=month:date",
    "types=day:number",
    "missing=rent:ask",
    "missing=2,ask",
    "types=rent:number&missing=ask",
    "types=month:tags",
};

TEST_EACH(reading_stored_columns_again_gives_what_an_upload_would, G_N_ELEMENTS(rereadings))
{
    const char *csv = "floor,zip,month,day,rent\n1,0150,2011-12,20240131,700\n"
                      "2,0151,2010-11,20240201,ask\n,0150,2009-10,20240202,900\n"
                      "3,0152,2008-09,20240203,ask\n";
    Daemon *daemon = daemon_start(NULL);
    const cJSON *before = api_put(daemon, "/v1/datasets/d", csv, 201);
    const cJSON *patched = patch(daemon, rereadings[_i], 200);
    const char *rows = rows_of(daemon);
    const cJSON *put = api_put(daemon, test_format("/v1/datasets/d?%s", rereadings[_i]), csv, 200);
    ck_assert_str_ne(printed_at(patched, "columns"), printed_at(before, "columns"));
    ck_assert_str_eq(printed_at(patched, "columns"), printed_at(put, "columns"));
    ck_assert_uint_eq(length_at(patched, "warnings"), length_at(put, "warnings"));
    ck_assert_str_eq(rows, rows_of(daemon));
}

TEST(a_data_set_that_is_read_again_keeps_its_key_notation_and_missing_words)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d?key=id&missing=none", "id;x\n1;1,5\n2;-9\n3;none\n", 201);
    patch(daemon, "missing=x:-9", 200);
    daemon_restart(daemon);
    api_post(daemon, "/v1/datasets/d/rows", "id;x\n1;1,234\n4;none\n5;-9\n", 200);
    ck_assert_str_eq(rows_of(daemon), "[[1,1.234],[2,null],[3,null],[4,null],[5,null]]");
}

TEST(a_refused_change_of_type_changes_nothing)
{
    Daemon *daemon = daemon_start(NULL);
    patch(daemon, "types=x:number", 404);
    api_put(daemon, "/v1/datasets/d", "x,y\n1,1\nask,2\n", 201);
    ck_assert_str_eq(printed_at(patch(daemon, "types=x:number", 422), "remedies.0.options"),
                     "{'missing':['x:ask']}");
    assert_error(patch(daemon, "types=z:number", 422), "\"z\"");
    assert_error(patch(daemon, "header=false", 422), "header");
    assert_error(patch(daemon, "decimal=comma", 422), "nothing would change");
    ck_assert_str_eq(rows_of(daemon), "[['1',1],['ask',2]]");
    api_put(daemon, "/v1/datasets/d?format=baskets", "tea,jam\ntea\n", 200);
    assert_error(patch(daemon, "missing=jam", 422), "baskets");
}
