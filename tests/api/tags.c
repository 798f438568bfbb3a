#include "support/folder.h"
#include "support/training.h"

static const char *tags_at(Daemon *daemon, const char *path, const char *member)
{
    return printed_at(api_get(daemon, path, 200), member);
}

static const struct {
    const char *query, *key, *tags;
} forms[] = {
    {"", "null", "{}"},
    {"&tags=nightly, url:http://a", "['nightly','url:http://a']",
     "{'nightly':'','url':'http://a'}"},
    {"&tags=%7B%22n%22:1.50,%22a:b%22:%22c,d%22%7D", "{'n':1.50,'a:b':'c,d'}",
     "{'n':'1.50','a:b':'c,d'}"},
};

TEST_EACH(training_and_import_take_tags_in_each_form, G_N_ELEMENTS(forms))
{
    Daemon *daemon = daemon_start(NULL);
    const char *tags = forms[_i].tags;
    ck_assert_str_eq(printed_at(train_line(daemon, "m", 1, forms[_i].query), "model.tags"), tags);
    api_post(daemon, "/v1/models/m/train?wait=60",
             test_format("{'algorithm':'pca','data':[[1],[2]],'tags':%s}", forms[_i].key), 201);

    const Reply *file = api_send(daemon, "GET", "/v1/models/m/export");
    const char *path = test_format("/v1/models/m/import?promote=true%s", forms[_i].query);
    const Reply *reply = api_send(daemon, "POST", path, .body = file->text, .length = file->length);
    ck_assert_str_eq(printed_at(expect_status(reply, 201), "tags"), tags);

    daemon_restart(daemon);
    for (int i = 0; i < 3; i++)
        ck_assert_str_eq(
            tags_at(daemon, "/v1/models/m/versions", test_format("versions.%d.tags", i)), tags);
    ck_assert_str_eq(tags_at(daemon, "/v1/models/m@2", "tags"), tags);
    ck_assert_str_eq(tags_at(daemon, "/v1/models", "models.0.tags"), tags);
    ck_assert_str_eq(tags_at(daemon, "/v1/jobs", "jobs.0.model.tags"), tags);
}

TEST(tags_are_replaced_on_one_version_and_stay_text)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "m", 1, "&tags=a");
    train_line(daemon, "m", 2, "&tags=b");
    const char *body = "{\"\\\"},<b>\":\"'); DROP TABLE versions; --\\n销售\"}";
    expect_status(api_send(daemon, "PUT", "/v1/models/m/tags?reason=%22%0A", .body = body), 200);
    const cJSON *tags = json_at(api_get(daemon, "/v1/models/m@2", 200), "tags");
    ck_assert_int_eq(cJSON_GetArraySize(tags), 1);
    ck_assert_str_eq(tags->child->string, "\"},<b>");
    ck_assert_str_eq(tags->child->valuestring, "'); DROP TABLE versions; --\n销售");
    ck_assert_str_eq(string_at(api_get(daemon, "/v1/models/m/history", 200), "events.0.reason"),
                     "\"\n");
    ck_assert_str_eq(tags_at(daemon, "/v1/models/m@1", "tags"), "{'a':''}");

    api_put(daemon, "/v1/models/m@1/tags", "{'tags':{'c':'d'}}", 200);
    ck_assert_str_eq(tags_at(daemon, "/v1/jobs/1", "model.tags"), "{'c':'d'}");
    api_put(daemon, "/v1/models/m@1/tags", "{}", 200);
    ck_assert_str_eq(tags_at(daemon, "/v1/models/m@1", "tags"), "{}");
    api_put(daemon, "/v1/models/m@3/tags", "{}", 404);
    api_put(daemon, "/v1/models/m@none/tags", "{}", 404);
}

static const char *many_tags(int count)
{
    const char *words = "'0'";
    for (int i = 1; i < count; i++)
        words = test_format("%s,'%d'", words, i);
    return test_format("[%s]", words);
}

TEST(tags_beyond_the_limits_are_refused)
{
    Daemon *daemon = daemon_start(NULL);
    const char *path = "/v1/models/m/tags", *largest = test_format("{'%064d':'%0256d'}", 0, 0);
    train_line(daemon, "m", 1, "");
    api_put(daemon, path, many_tags(32), 200);
    api_put(daemon, path, largest, 200);

    assert_error(api_put(daemon, path, many_tags(33), 422), "at most 32");
    assert_error(api_put(daemon, path, test_format("{'%065d':''}", 0), 422), "1 to 64");
    assert_error(api_put(daemon, path, test_format("{'a':'%0257d'}", 0), 422), "at most 256");
    assert_error(api_put(daemon, path, "{'':'a'}", 422), "1 to 64");
    assert_error(api_put(daemon, path, "{'a':null}", 422), "must be a string");
    assert_error(api_put(daemon, path, "['a','a:b']", 422), "twice");
    assert_error(api_put(daemon, path, "[['a']]", 422), "list of words");
    assert_error(api_put(daemon, path, "7", 422), "list of words");
    api_put(daemon, path, "", 400);
    ck_assert_int_ge(api_send(daemon, "PUT", path, .body = "[\"\xff\"]")->status, 400);
    assert_error(api_post(daemon, "/v1/models/m/train?algorithm=pca&tags=a,", "x\n1\n2\n", 422),
                 "1 to 64");
    assert_error(api_post(daemon, "/v1/models/m/train?tags=a", "{'algorithm':'pca'}", 422),
                 "whole request");
    ck_assert_str_eq(tags_at(daemon, "/v1/models/m", "tags"), largest);
}

TEST(damaged_tags_are_null_and_the_check_finds_them)
{
    Daemon *daemon = daemon_start(NULL);
    const char *output;
    train_line(daemon, "m", 1, "&tags=a");
    daemon_stop(daemon);
    query_database(daemon, "models.db", "UPDATE versions SET tags = '{'");
    query_database(daemon, "models.db", "UPDATE history SET number = 9 WHERE number = 2");
    ck_assert_int_eq(daemon_run(test_format("check %s", daemon_folder(daemon)), &output), 1);
    assert_contains(output, "m@1: its tags cannot be read");
    assert_contains(output, "the history of m: it lacks some events");
    daemon_restart(daemon);
    ck_assert_str_eq(tags_at(daemon, "/v1/models/m", "tags"), "null");
    ck_assert_str_eq(tags_at(daemon, "/v1/models", "models.0.tags"), "null");
}
