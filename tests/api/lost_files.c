/* A data folder that loses files, under a daemon or between its runs. */
#include "support/folder.h"
#include "support/training.h"

#include <stdio.h>

static const char *const train = "/v1/models/m/train?algorithm=linear_regression&target=y";

static void in_folder(Daemon *daemon, const char *command)
{
    const char *argv[] = {"sh", "-ec", command, NULL};
    int status;
    ck_assert(g_spawn_sync(daemon_folder(daemon), (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL,
                           NULL, NULL, NULL, &status, NULL));
    ck_assert_int_eq(status, 0);
}

static Daemon *used_daemon(void)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "m", 2, "");
    api_put(daemon, "/v1/datasets/d", "x,y\n1,2\n2,4\n3,6\n", 201);
    return daemon;
}

static void assert_refuses_changes(Daemon *daemon)
{
    assert_error(api_get(daemon, "/readyz", 503), "deleted, replaced or moved");
    api_post(daemon, train, "x,y\n1,2\n2,4\n3,6\n", 503);
    api_post(daemon, test_format("%s&dataset=d", train), NULL, 503);
    api_put(daemon, "/v1/datasets/e", "x\n1\n", 503);
    api_put(daemon, "/v1/models/m/aliases/old", "{'version':1}", 503);
    api_delete(daemon, "/v1/models/m", 503);
    ck_assert_int_eq(slope_of(daemon, "m@1"), 2);
}

static const char *const losses[] = {
    "rm ./*",
    "cp models.db old; cp old models.db",
    "rm models.db",
    "rm datasets.db",
    "rm models.db-wal",
    "rm datasets.db-shm",
    "cp models.db new; mv new models.db",
};

TEST_EACH(no_change_is_acknowledged_once_a_file_is_lost, G_N_ELEMENTS(losses))
{
    Daemon *daemon = used_daemon();
    in_folder(daemon, losses[_i]);
    assert_refuses_changes(daemon);
}

TEST(nor_is_one_that_would_go_into_a_wal_with_no_header)
{
    Daemon *daemon = used_daemon();
    api_put(daemon, "/v1/datasets/d", "x\n1\n", 200);
    in_folder(daemon, "dd if=/dev/zero of=datasets.db-wal bs=32 count=1 conv=notrunc status=none");
    api_put(daemon, "/v1/datasets/e", "x\n1\n", 503);
    api_get(daemon, "/readyz", 503);
}

TEST(changes_wait_for_a_moved_folder_to_come_back)
{
    Daemon *daemon = used_daemon();
    const char *folder = daemon_folder(daemon), *aside = test_format("%s.aside", folder);
    ck_assert_int_eq(rename(folder, aside), 0);
    assert_refuses_changes(daemon);
    ck_assert_int_eq(rename(aside, folder), 0);
    api_get(daemon, "/readyz", 200);
    api_get(daemon, "/v1/datasets/e", 404);
    ck_assert_int_eq(number_at(train_line(daemon, "m", 3, ""), "model.version"), 2);
}

static const struct {
    const char *loss, *message;
} refused[] = {
    {"rm models.db", "models.db is missing or empty"},
    {": >models.db", "restore it from a backup"},
    {"rm datasets.db", "datasets.db is missing or empty"},
    {": >datasets.db", "delete the file has-datasets"},
    {"rm ./*.db; echo frames >models.db-wal", "its WAL is there"},
};

TEST_EACH(a_folder_that_has_lost_a_file_does_not_start, G_N_ELEMENTS(refused))
{
    Daemon *daemon = used_daemon();
    daemon_stop(daemon);
    in_folder(daemon, refused[_i].loss);
    const char *flags = test_format("--listen 127.0.0.1:0 --data-dir %s", daemon_folder(daemon));
    for (int attempt = 0; attempt < 2; attempt++) {
        const char *output;
        ck_assert_int_eq(daemon_run(flags, &output), 1);
        assert_contains(output, refused[_i].message);
    }
}

static const struct {
    const char *loss;
    int models;
} accepted[] = {
    {"rm datasets.db has-datasets", 1},     /* as after a failover */
    {"rm has-datasets; : >datasets.db", 1}, /* or a crash in its first start */
    {"rm ./*; : >models.db", 0},
    {"rm ./*.db", 0},
};

TEST_EACH(a_folder_that_is_new_or_was_a_replicas_starts, G_N_ELEMENTS(accepted))
{
    Daemon *daemon = used_daemon();
    daemon_stop(daemon);
    in_folder(daemon, accepted[_i].loss);
    daemon_restart(daemon);
    ck_assert_int_eq(number_at(api_get(daemon, "/v1/models", 200), "total"), accepted[_i].models);
    api_put(daemon, "/v1/datasets/d", "x\n1\n", 201);
}
