#include "support/daemon.h"

#include <pthread.h>

static const char rows_path[] = "/v1/datasets/d/rows";

static const char *rows_of(Daemon *daemon)
{
    return printed_at(api_get(daemon, rows_path, 200), "rows");
}

TEST(rows_of_any_form_are_read_as_the_data_set_was_and_survive_a_kill)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d?missing=-200", "code;on;n\n007;13/01/2024;1,5\n", 201);
    api_post(daemon, rows_path, "N;Code;on;\n1,250;12;02/03/2024;\n", 200);
    api_post(daemon, rows_path, "{'on':null,'code':'007','n':-200}", 200);
    const cJSON *profile = api_post(daemon, rows_path, "[[8,'04/05/2024',2]]", 200);
    assert_near(number_at(profile, "rows"), 4, 0);
    assert_near(number_at(profile, "columns.0.distinct"), 3, 0);

    daemon_kill(daemon);
    daemon_restart(daemon);
    const cJSON *stored = api_get(daemon, "/v1/datasets/d", 200), *member;
    cJSON_ArrayForEach (member, stored)
        ck_assert(cJSON_Compare(member, json_at(profile, member->string), true));
    ck_assert_uint_eq(length_at(stored, "columns"), 3);
    ck_assert_str_eq(rows_of(daemon), "[['007','2024-01-13',1.5],['12','2024-03-02',1.25],"
                                      "['007',null,null],['8','2024-05-04',2]]");
}

TEST(a_refused_append_changes_nothing)
{
    static const char *const cases[][2] = {
        {"n,kind,extra\n3,c,1\n", "no column \"extra\""},
        {"n,kind,\n3,c,1\n", "no column \"x2\""},
        {"[{'n':3,'kind':'c'},{'n':3,'kind':'c','more':1}]", "no column \"more\""},
        {"n,kind,Kind\n3,c,d\n", "duplicate"},
        {"n\n3\n", "\"kind\" is absent"},
        {"n,kind\n3,c\nmany,d\n", "line 3"},
        {"n,kind\n9007199254740993,c\n", "too long to stay exact"},
        {"kind,n\na,1\nb,2\nc,4\nTotal,7\n", "skip_footer"},
        {"n,kind\n", "no rows"},
        {"{'baskets':[['tea']]}", "baskets"},
    };
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon, rows_path, "n\n1\n", 404);
    api_put(daemon, "/v1/datasets/d", "n,kind\n1,a\n2,b\n", 201);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_error(api_post(daemon, rows_path, cases[i][0], 422), cases[i][1]);
    assert_error(api_post(daemon, "/v1/datasets/d/rows?types=n:text", "n,kind\n3,c\n", 422),
                 "already has the type number");
    ck_assert_str_eq(rows_of(daemon), "[[1,'a'],[2,'b']]");
}

TEST(an_empty_column_takes_its_type_from_the_new_rows)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "n,code,on,never\n1,,,\n", 201);
    api_post(daemon, rows_path, "n,code,on,never\n2,007,01/13/2024,\n", 200);
    api_post(daemon, rows_path, "[[3,8,'02/03/2024','now']]", 200);
    ck_assert_str_eq(rows_of(daemon), "[[1,null,null,null],[2,'007','2024-01-13',null],"
                                      "[3,'8','2024-02-03','now']]");
}

TEST(letter_case_is_treated_as_in_one_upload)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d?types=unit:category", "town,unit\nOslo,Cal\nOslo,cal\n", 201);
    const cJSON *profile = api_post(daemon, rows_path, "town,unit\noslo,CAL\n", 200);
    assert_contains(warning_in(profile, "categories_differ_in_case"), "town");
    ck_assert_str_eq(rows_of(daemon), "[['Oslo','Cal'],['Oslo','cal'],['Oslo','CAL']]");
}

TEST(baskets_are_appended_to_baskets)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d?format=baskets", "tea,jam\nbun\n", 201);
    api_post(daemon, rows_path, "{'baskets':[['egg','tea'],[]]}", 200);
    api_post(daemon, "/v1/datasets/d/rows?format=baskets", "jam,egg\n", 200);
    assert_error(api_post(daemon, rows_path, "items\ntea\n", 422), "format=baskets");
    ck_assert_str_eq(rows_of(daemon), "[[['tea','jam']],[['bun']],[['egg','tea']],[[]],"
                                      "[['jam','egg']]]");
}

static const char *sales(int first, int end)
{
    GString *csv = g_string_new("on,shop,price,sold\n");
    for (int row = first; row < end; row++)
        g_string_append_printf(csv, "2024-%02d-%02d,s%d,%d.5,%d\n", 1 + row / 28, 1 + row % 28,
                               row * row % (3 + row / 40), row * 7 % 11, row * 13 % 101);
    return test_keep(g_string_free(csv, false), g_free);
}

static const cJSON *train_on(Daemon *daemon, const char *name)
{
    const char *request = test_format("{'algorithm':'random_forest','dataset':'%s','target':'sold',"
                                      "'params':{'n_estimators':5}}",
                                      name);
    return api_post(daemon, "/v1/models/m/train?wait=30", request, 201);
}

TEST(two_halves_give_the_same_profile_and_model_as_the_whole)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *whole = api_put(daemon, "/v1/datasets/whole", sales(0, 120), 201);
    api_put(daemon, "/v1/datasets/d", sales(0, 60), 201);
    const cJSON *halves = api_post(daemon, rows_path, sales(60, 120), 200);
    ck_assert_str_eq(printed_at(halves, "columns"), printed_at(whole, "columns"));
    whole = train_on(daemon, "whole");
    halves = train_on(daemon, "d");
    ck_assert_str_eq(printed_at(halves, "model.details"), printed_at(whole, "model.details"));
    ck_assert_str_eq(printed_at(halves, "model.metrics"), printed_at(whole, "model.metrics"));
}

enum { APPENDERS = 4, APPENDS = 8 };

static void *append_ones(void *daemon)
{
    for (int i = 0; i < APPENDS; i++)
        api_send(daemon, "POST", rows_path, .body = "n\n1\n");
    return NULL;
}

TEST_EACH(concurrent_appends_lose_no_row_and_undo_no_delete, 2)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "n\n1\n", 201);
    pthread_t threads[APPENDERS];
    for (size_t t = 0; t < APPENDERS; t++)
        pthread_create(&threads[t], NULL, append_ones, daemon);
    bool deleting = _i == 1;
    if (deleting) {
        api_post(daemon, rows_path, "n\n1\n", 200);
        api_delete(daemon, "/v1/datasets/d", 204);
    }
    for (size_t t = 0; t < APPENDERS; t++)
        pthread_join(threads[t], NULL);
    const cJSON *profile = api_get(daemon, "/v1/datasets/d", deleting ? 404 : 200);
    if (!deleting)
        assert_near(number_at(profile, "rows"), 1 + APPENDERS * APPENDS, 0);
}
