#include "support/folder.h"
#include "support/samples.h"
#include "support/training.h"

#include <sys/stat.h>

static const char *listed(Daemon *daemon, const char *path, const char *list, const char *key)
{
    const cJSON *document = api_get(daemon, path, 200), *entry;
    const char *values = "";
    cJSON_ArrayForEach (entry, json_at(document, list))
        values = test_format("%s%s%s", values, *values ? " " : "", printed_at(entry, key));
    return values;
}

static const char *versions_of_m(Daemon *daemon)
{
    return listed(daemon, "/v1/models/m/versions", "versions", "version");
}

static const char *jobs(Daemon *daemon)
{
    return listed(daemon, "/v1/jobs", "jobs", "id");
}

TEST(by_default_nothing_is_deleted)
{
    Daemon *daemon = daemon_start(NULL);
    for (int slope = 1; slope <= 5; slope++)
        train_line(daemon, "m", slope, "");
    ck_assert_str_eq(versions_of_m(daemon), "1 2 3 4 5");
    ck_assert_str_eq(jobs(daemon), "'5' '4' '3' '2' '1'");
}

TEST(old_versions_go_unless_an_alias_holds_them)
{
    Daemon *daemon = daemon_start("--keep-versions 2");
    train_line(daemon, "other", 9, "&promote=false");
    train_line(daemon, "m", 1, "");
    train_line(daemon, "m", 2, "");
    api_put(daemon, "/v1/models/m/aliases/audited", "{'version':1}", 200);
    for (int slope = 3; slope <= 6; slope++)
        train_line(daemon, "m", slope, "&promote=false");
    ck_assert_str_eq(versions_of_m(daemon), "1 2 5 6");
    api_post(daemon, "/v1/models/m@3/predict", "{'x':1}", 404);
    ck_assert_int_eq(slope_of(daemon, "m"), 2);
    ck_assert_int_eq(slope_of(daemon, "other@1"), 9);

    const Reply *file = api_send(daemon, "GET", "/v1/models/other@1/export");
    expect_status(
        api_send(daemon, "POST", "/v1/models/m/import", .body = file->text, .length = file->length),
        201);
    ck_assert_str_eq(versions_of_m(daemon), "1 6 7");
}

TEST(the_jobs_that_finished_last_are_kept_with_all_that_have_not)
{
    Daemon *daemon = daemon_start("--keep-jobs 2 --threads 2");
    const char *endless = submit_endless(daemon, "slow");
    for (int slope = 1; slope <= 4; slope++)
        train_line(daemon, "m", slope, "");
    ck_assert_str_eq(jobs(daemon), "'5' '4' '1'");
    ck_assert_str_eq(versions_of_m(daemon), "1 2 3 4");
    api_post(daemon, test_format("%s/cancel", endless), NULL, 200);
    ck_assert_str_eq(jobs(daemon), "'5' '1'");
}

TEST(the_job_that_has_just_finished_is_kept_though_the_clock_was_set_back)
{
    Daemon *daemon = daemon_start("--keep-jobs 2");
    train_line(daemon, "m", 1, "");
    train_line(daemon, "m", 2, "");
    daemon_stop(daemon);
    query_database(daemon, "models.db", "UPDATE jobs SET finished = '2999' || substr(finished, 5)");
    daemon_restart(daemon);
    train_line(daemon, "m", 3, "");
    ck_assert_str_eq(jobs(daemon), "'3' '2'");
}

TEST(a_full_queue_answers_429)
{
    Daemon *daemon = daemon_start("--max-queued-jobs 2");
    submit_endless(daemon, "m");
    const char *second = submit_line(daemon, "m", 1);
    assert_error(api_post(daemon, "/v1/models/m/train?algorithm=pca", "x\n1\n2\n", 429),
                 "max-queued-jobs");
    api_post(daemon, test_format("%s/cancel", second), NULL, 200);
    submit_line(daemon, "m", 1);
}

static off_t stored_bytes(Daemon *daemon)
{
    struct stat status;
    daemon_restart(daemon); /* which empties the WAL into the file */
    ck_assert_int_eq(stat(test_format("%s/models.db", daemon_folder(daemon)), &status), 0);
    return status.st_size;
}

TEST(a_pruned_version_gives_its_space_back)
{
    Daemon *daemon = daemon_start("--keep-versions 1");
    api_post(daemon, "/v1/models/m/train?algorithm=random_forest&target=y&validation=none&wait=60",
             generated_csv("a,b,y", 1500, 1, noise_row), 201);
    off_t with_forest = stored_bytes(daemon);
    train_line(daemon, "m", 1, "&promote=true");
    ck_assert_int_lt(stored_bytes(daemon), with_forest / 3);
}
