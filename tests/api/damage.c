/* Damage in the databases, as replies, `fitd check` and `fitd backup` meet it. */
#include "fitd/base/json.h"
#include "support/folder.h"
#include "support/samples.h"
#include "support/training.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

static int check(const char *folder, const char **output)
{
    return daemon_run(test_format("check %s", folder), output);
}

static Daemon *used_daemon(void)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "m", 1, "");
    train_line(daemon, "m", 2, "");
    api_put(daemon, "/v1/datasets/d", "x\n7\n8\n", 201);
    api_post(daemon, test_format("%s/cancel", submit_endless(daemon, "slow")), NULL, 200);
    return daemon;
}

/* The names in the folder, and the bytes of all but SQLite's index of the WAL. */
static const char *contents_of(const char *folder)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    glob_t found;
    ck_assert_int_eq(glob(test_format("%s/*", folder), 0, NULL, &found), 0);
    for (char **path = found.gl_pathv; *path; path++) {
        Text bytes = g_str_has_suffix(*path, "-shm") ? text_of("") : file_text(*path);
        g_checksum_update(hash, (const guchar *)*path, -1);
        g_checksum_update(hash, (const guchar *)bytes.bytes, (gssize)bytes.length);
    }
    globfree(&found);
    return test_format("%s", g_checksum_get_string(hash));
}

TEST_EACH(a_sound_folder_passes_and_is_not_changed, 2)
{
    Daemon *daemon = used_daemon();
    const char *folder = daemon_folder(daemon), *output;
    ck_assert_int_eq(check(folder, &output), 0);
    (_i == 0 ? daemon_stop : daemon_kill)(daemon);
    const char *before = contents_of(folder);
    ck_assert_int_eq(check(folder, &output), 0);
    assert_contains(output, "versions: 2, data sets: 1");
    ck_assert_str_eq(contents_of(folder), before);
}

TEST(the_folders_of_earlier_releases_pass)
{
    const char *output;
    ck_assert_msg(check("tests/stored/0.1.0", &output) == 0, "%s", output);
    ck_assert_msg(check("tests/stored/0.2.0", &output) == 0, "%s", output);
}

TEST(a_missing_file_fails_unless_the_folder_is_a_replicas)
{
    Daemon *daemon = used_daemon();
    const char *folder = daemon_folder(daemon), *output;
    daemon_stop(daemon);
    ck_assert_int_eq(check(temporary_folder(), &output), 1);
    unlink(test_format("%s/datasets.db", folder));
    ck_assert_int_eq(check(folder, &output), 1);
    unlink(test_format("%s/has-datasets", folder));
    ck_assert_int_eq(check(folder, &output), 0);
}

/* Fails the test unless the backup fails with these words. Returns the copy that it kept. */
static const char *failed_backup(Daemon *daemon, const char *words)
{
    const char *folder = daemon_folder(daemon), *output;
    const char *backup = test_format("%s/copy", temporary_folder());
    ck_assert_int_eq(check(folder, &output), 1);
    assert_contains(output, words);
    ck_assert_int_eq(daemon_run(test_format("backup %s --data-dir %s", backup, folder), &output),
                     1);
    assert_contains(output, words);
    ck_assert(!g_file_test(backup, G_FILE_TEST_EXISTS));
    const char *kept = strstr(output, "kept as ") + strlen("kept as ");
    return test_format("%.*s", (int)strcspn(kept, ","), kept);
}

#define FIRST " WHERE version = 1"
#define CUT(column) column " = substr(" column ", 1, length(" column ") - 2)"

static const struct {
    const char *file, *damage, *named, *path, *shown;
} damages[] = {
    {"models.db",
     "UPDATE chunks SET " CUT("bytes") " WHERE blob = (SELECT blob FROM versions" FIRST ")", "m@1",
     "/v1/models/m@1", "\"damaged\""},
    {"models.db", "UPDATE versions SET " CUT("summary") FIRST, "m@1", "/v1/models/m/versions",
     "\"damaged\":true"},
    {"models.db", "UPDATE versions SET summary = '{\"a\":\"' || x'ff' || '\"}'" FIRST, "m@1",
     "/v1/jobs", "\"damaged\":true"},
    {"models.db", "UPDATE versions SET summary = replace(summary, 'rows', 'rowz')" FIRST, "m@1",
     "/v1/jobs", "rowz"},
    {"models.db", "UPDATE jobs SET " CUT("error"), "job 3", "/v1/jobs/3", "\"code\":\"damaged\""},
    {"models.db", "UPDATE jobs SET state = 'succeedee'" FIRST, "job 1", "/v1/jobs",
     "\"code\":\"damaged\""},
    {"models.db", "INSERT INTO logs VALUES ('m', '{\"enabled\":tr')", "the log of m",
     "/v1/models/m/log", "\"enabled\":false"},
    {"datasets.db", "UPDATE segments SET " CUT("cells"), "the data set d", "/v1/datasets/d/rows",
     "\"damaged\""},
    {"datasets.db", "DELETE FROM segments", "the data set d", "/v1/datasets/d/rows", "\"damaged\""},
    {"datasets.db", "DELETE FROM segment_lists", "list of segments", "/v1/datasets/d/rows",
     "\"damaged\""},
    {"datasets.db", "UPDATE segments SET hashes = x'0000000001000000'", "hashes",
     "/v1/datasets/d/rows", "total"},
    {"datasets.db", "UPDATE generations SET " CUT("summary"), "the data set d",
     "/v1/datasets/d/rows", "\"damaged\""},
    {"datasets.db", "UPDATE generations SET profile = '{ }'", "its profile", "/v1/datasets/d",
     "\"damaged\""},
    {"datasets.db", "UPDATE generations SET " CUT("warnings"), "its warnings", "/v1/datasets/d",
     "\"damaged\""},
};

TEST_EACH(damage_is_named_and_spoils_neither_a_reply_nor_the_rest_of_a_backup,
          G_N_ELEMENTS(damages))
{
    Daemon *daemon = used_daemon();
    daemon_stop(daemon);
    query_database(daemon, damages[_i].file, damages[_i].damage);
    const char *kept = failed_backup(daemon, damages[_i].named), *folder = daemon_folder(daemon);
    ck_assert_int_eq(rename(folder, test_format("%s.old", folder)), 0);
    ck_assert_int_eq(rename(kept, folder), 0);
    daemon_restart(daemon);
    ck_assert_int_eq(slope_of(daemon, "m@2"), 2);
    assert_contains(api_send(daemon, "GET", damages[_i].path)->text, damages[_i].shown);

    const char *paths[] = {"/v1/models", "/v1/models/m/versions", "/v1/jobs",      "/v1/jobs/1",
                           "/v1/jobs/3", "/v1/datasets",          "/v1/datasets/d"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        Error err;
        Text reply = text_trim(text_of(api_send(daemon, "GET", paths[i])->text));
        assert_ok(json_check_object(reply, &err));
    }
}

/* The first page has the header, and the third is the root of a table. */
TEST_EACH(a_damaged_page_is_found_and_both_files_are_still_copied, 2)
{
    enum { PAGE = 8192 };
    Daemon *daemon = used_daemon();
    daemon_stop(daemon);
    const char *path = test_format("%s/models.db", daemon_folder(daemon));
    int file = open(path, O_WRONLY | O_CLOEXEC);
    ck_assert_int_eq(pwrite(file, "damaged!", 8, (off_t)_i * 2 * PAGE), 8);
    close(file);
    const char *kept = failed_backup(daemon, "models.db: "), *output;
    ck_assert_uint_eq(file_text(test_format("%s/models.db", kept)).length, file_text(path).length);
    ck_assert_int_eq(check(kept, &output), 1);
    assert_contains(output, "data sets: 1");
}

TEST(what_is_too_large_to_load_is_not_called_damaged)
{
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon,
             "/v1/models/m/train?algorithm=logistic_regression&target=b&validation=none"
             "&solver=gd&learning_rate=1e-12&tol=0&max_iter=10000000",
             repeated_text("a,b\n", "1.5,0\n2.5,1\n", 1100000), 202);
    daemon_stop(daemon);
    const char *backup = test_format("%s/copy", temporary_folder()), *output;
    const char *commands[] = {
        test_format("backup %s --data-dir %s", backup, daemon_folder(daemon)),
        test_format("check %s", backup),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        ck_assert_int_eq(daemon_run(test_format("%s --memory-limit 32M", commands[i]), &output), 1);
        assert_contains(output, "the rows of a job: not checked");
        ck_assert_msg(!strstr(output, "damaged") && !strstr(output, "faults"), "%s", output);
    }
    ck_assert_int_eq(daemon_run(commands[1], &output), 0);
}
