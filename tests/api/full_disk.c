/* The daemon runs in a mount namespace of its own, where its folder is a small file system. */
#include "support/samples.h"
#include "support/training.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define WITH_SMALL_DISK                                                                            \
    "unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=48m tmpfs \"$0\" && exec "      \
    "\"$@\"' "

static Daemon *start_on_small_disk(void)
{
    const char *folder = temporary_folder(), *wrapper = test_format("%s/fitd", folder);
    int status;
    if (!g_spawn_command_line_sync(test_format(WITH_SMALL_DISK "%s true", folder), NULL, NULL,
                                   &status, NULL) ||
        status != 0)
        test_skip("a full disk needs a mount namespace, and `unshare` could not make one");
    const char *script = test_format(
        "#!/bin/sh\nmkdir \"$4\"\nexec " WITH_SMALL_DISK "\"$4\" '%s' \"$@\"\n", getenv("FITD"));
    ck_assert(g_file_set_contents(wrapper, script, -1, NULL) && chmod(wrapper, 0700) == 0);
    setenv("FITD", wrapper, true);
    return daemon_start(NULL);
}

static const char *disk_of(const Daemon *daemon)
{
    return test_format("/proc/%d/root%s", daemon_pid(daemon), daemon_folder(daemon));
}

static size_t free_bytes(const Daemon *daemon)
{
    struct statvfs disk;
    ck_assert_int_eq(statvfs(disk_of(daemon), &disk), 0);
    return disk.f_bavail * disk.f_frsize;
}

/* Fills the disk to its last byte, as another program might. */
static void fill_disk(const Daemon *daemon)
{
    static const char block[64 << 10];
    int file = open(test_format("%s/filler", disk_of(daemon)), O_WRONLY | O_CREAT | O_APPEND, 0600);
    while (write(file, block, sizeof block) > 0)
        continue;
    ck_assert_int_eq(errno, ENOSPC);
    close(file);
}

/* Otherwise a checkpoint might free some room after the disk has been filled. */
static void wait_for_empty_wal(const Daemon *daemon, const char *database)
{
    const char *wal = test_format("%s/%s-wal", disk_of(daemon), database);
    for (int waited = 0;; waited++) {
        struct stat status;
        ck_assert_int_eq(stat(wal, &status), 0);
        if (status.st_size == 0)
            return;
        ck_assert_msg(waited < 1000, "%s was never emptied", wal);
        g_usleep(20000);
    }
}

static const char *table_of_megabytes(size_t megabytes)
{
    return repeated_text("x\n", "1\n", (megabytes << 20) / sizeof(double));
}

TEST(uploads_that_fill_the_disk_get_507_and_deleting_makes_room)
{
    Daemon *daemon = start_on_small_disk();
    const char *csv = table_of_megabytes(3);
    train_line(daemon, "m", 2, "");
    const Reply *reply;
    int stored = -1;
    do
        reply = api_send(daemon, "PUT", test_format("/v1/datasets/d%d", ++stored), .body = csv);
    while (reply->status == 201);
    assert_error(expect_status(reply, 507), "disk");
    ck_assert_int_gt(stored, 2);
    ck_assert_int_eq(slope_of(daemon, "m"), 2);
    assert_near(number_at(api_get(daemon, "/v1/datasets", 200), "total"), stored, 0);

    for (int i = 0; i < stored; i++)
        api_delete(daemon, test_format("/v1/datasets/d%d", i), 204);
    ck_assert_uint_gt(free_bytes(daemon), 24 << 20);
    api_put(daemon, "/v1/datasets/again", csv, 201);
    train_line(daemon, "m", 3, "");
}

TEST_EACH(deleting_works_on_a_disk_that_something_else_has_filled, 3)
{
    const char *paths[] = {"/v1/datasets/d", "/v1/models/old", "/v1/models/m@1"};
    Daemon *daemon = start_on_small_disk();
    train_line(daemon, "old", 1, "");
    train_line(daemon, "m", 1, "");
    train_line(daemon, "m", 2, "");
    api_put(daemon, "/v1/datasets/d", "x\n1\n2\n4\n", 201);
    const Reply *file = api_send(daemon, "GET", "/v1/models/m/export");

    wait_for_empty_wal(daemon, "models.db");
    wait_for_empty_wal(daemon, "datasets.db");
    fill_disk(daemon);

    api_put(daemon, "/v1/datasets/d", table_of_megabytes(1), 507);
    api_post(daemon, "/v1/models/m/train?algorithm=pca&dataset=d&wait=60", NULL, 507);
    expect_status(
        api_send(daemon, "POST", "/v1/models/m/import", .body = file->text, .length = file->length),
        507);
    ck_assert_int_eq(slope_of(daemon, "m"), 2);
    ck_assert_int_eq(slope_of(daemon, "m@1"), 1);

    /* Deleting nothing must not give up the space that deleting needs. */
    api_delete(daemon, "/v1/datasets/absent", 404);
    api_delete(daemon, "/v1/models/absent", 404);
    fill_disk(daemon);
    api_delete(daemon, paths[_i], 204);
    api_get(daemon, paths[_i], 404);
    train_line(daemon, "m", 3, "");
    ck_assert_int_eq(slope_of(daemon, "m"), 3);
}

TEST(a_job_whose_rows_cannot_be_stored_while_it_runs_fails)
{
    Daemon *daemon = start_on_small_disk();
    fill_disk(daemon);
    const char *filler = test_format("%s/filler", disk_of(daemon));
    struct stat status;
    ck_assert(stat(filler, &status) == 0 && truncate(filler, status.st_size - (2 << 20)) == 0);
    const cJSON *job = expect_status(train_endless_table(daemon, 3, 60), 507);
    ck_assert_str_eq(string_at(job, "state"), "failed");
    ck_assert_int_eq(unlink(filler), 0);
    train_line(daemon, "m", 3, "");
    ck_assert_int_eq(slope_of(daemon, "m"), 3);
}

TEST(on_a_full_disk_the_log_holds_its_rows_and_serving_goes_on)
{
    Daemon *daemon = start_on_small_disk();
    train_line(daemon, "m", 2, "");
    api_put(daemon, "/v1/models/m/log", "{'key':['x']}", 200);
    ck_assert_int_eq(slope_of(daemon, "m"), 2);
    ck_assert(number_at(api_get(daemon, "/v1/models/m/log", 200), "rows") == 1);
    fill_disk(daemon);

    api_post(daemon, "/v1/models/m/predict", repeated_text("x\n", "1\n", 20000), 200);
    ck_assert(number_at(api_get(daemon, "/v1/models/m/log", 200), "rows") == 1);
    api_post(daemon, "/v1/models/m/outcomes", "x,y\n1,2\n", 507);
    ck_assert_int_eq(slope_of(daemon, "m"), 2);
    ck_assert_int_eq(unlink(test_format("%s/filler", disk_of(daemon))), 0);
    ck_assert(number_at(api_get(daemon, "/v1/models/m/log", 200), "rows") == 20002);

    /* Rows that cannot be stored before an erasure must not be stored after it. */
    fill_disk(daemon);
    api_post(daemon, "/v1/models/m/predict", repeated_text("x\n", "1\n", 30000), 200);
    api_delete(daemon, "/v1/datasets/m@log", 204);
    ck_assert(number_at(api_get(daemon, "/v1/models/m/log", 200), "rows") == 0);
    assert_contains(api_send(daemon, "GET", "/metrics")->text,
                    "fitd_log_dropped_rows_total{model=\"m\"} 30000\n");
}

TEST(rows_can_be_erased_from_a_full_disk)
{
    Daemon *daemon = start_on_small_disk();
    api_put(daemon, "/v1/datasets/d", repeated_text("x\n2\n", "1\n", 100000), 201);
    fill_disk(daemon);
    ck_assert_str_eq(printed_at(api_delete(daemon, "/v1/datasets/d/rows?where={\"x\":2}", 200), ""),
                     "{'deleted':1,'rows':100000,'warnings':[]}");
}
