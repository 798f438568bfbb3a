#include "support/folder.h"
#include "support/samples.h"
#include "support/training.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int back_up(const char *data_dir, const char *destination, const char **output)
{
    return daemon_run(test_format("backup %s --data-dir %s", destination, data_dir), output);
}

static void assert_backs_up(Daemon *daemon, const char *destination)
{
    const char *output;
    ck_assert_msg(back_up(daemon_folder(daemon), destination, &output) == 0, "%s", output);
}

/* As the manual says to: the backup takes the place of a stopped daemon's folder. */
static Daemon *restored(const char *backup)
{
    Daemon *daemon = daemon_start(NULL);
    const char *folder = daemon_folder(daemon);
    daemon_stop(daemon);
    ck_assert_int_eq(rename(folder, test_format("%s.old", folder)), 0);
    ck_assert_int_eq(rename(backup, folder), 0);
    assert_intact(daemon);
    daemon_restart(daemon);
    return daemon;
}

static unsigned mode_of(const char *folder, const char *file)
{
    struct stat status;
    ck_assert_int_eq(stat(test_format("%s/%s", folder, file), &status), 0);
    return status.st_mode & 0777;
}

static size_t entries_in(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    size_t count = 0;
    while (g_dir_read_name(entries))
        count++;
    return count;
}

TEST_EACH(a_backup_restores_models_aliases_data_sets_and_unfinished_jobs, 3)
{
    enum { RUNNING, STOPPED, KILLED };
    Daemon *daemon = daemon_start(NULL);
    const char *backup = test_format("%s/nightly/monday/", temporary_folder());
    train_line(daemon, "m", 1, "");
    train_line(daemon, "m", 2, "");
    api_put(daemon, "/v1/models/m/aliases/live", "{'version':1}", 200);
    api_put(daemon, "/v1/datasets/d", "x\n7\n8\n", 201);
    const char *endless = submit_endless(daemon, "m"), *queued = submit_line(daemon, "m", 3);
    if (_i == STOPPED)
        daemon_stop(daemon);
    if (_i == KILLED)
        daemon_kill(daemon);
    assert_backs_up(daemon, backup);
    ck_assert_uint_eq(entries_in(backup), 3);
    ck_assert_uint_eq(mode_of(backup, "."), 0700);
    ck_assert_uint_eq(mode_of(backup, "models.db"), 0600);
    ck_assert_uint_eq(mode_of(backup, "datasets.db"), 0600);

    Daemon *copy = restored(backup);
    api_post(copy, test_format("%s/cancel", endless), NULL, 200);
    await_state(copy, queued, "succeeded");
    ck_assert_int_eq(slope_of(copy, "m"), 1);
    ck_assert_int_eq(slope_of(copy, "m@2"), 2);
    ck_assert_int_eq(slope_of(copy, "m@3"), 3);
    ck_assert_str_eq(printed_at(api_get(copy, "/v1/datasets/d/rows", 200), "rows"), "[[7],[8]]");
}

TEST(a_destination_is_found_through_links_as_other_programs_find_it)
{
    Daemon *daemon = daemon_start(NULL);
    const char *disk = temporary_folder(), *empty = test_format("%s/empty", disk);
    const char *link = test_format("%s/link", temporary_folder());
    ck_assert_int_eq(mkdir(empty, 0700), 0);
    ck_assert_int_eq(symlink(empty, link), 0);
    assert_backs_up(daemon, test_format("%s/../beside", link));
    ck_assert_uint_eq(mode_of(disk, "beside/models.db"), 0600);
    assert_backs_up(daemon, link);
    ck_assert_uint_eq(mode_of(empty, "models.db"), 0600);
}

typedef struct {
    Daemon *daemon;
    atomic_bool done;
    atomic_int trained;
} Trainer;

static void *keep_training(void *context)
{
    Trainer *trainer = context;
    while (!trainer->done) {
        api_post(trainer->daemon, "/v1/models/m/train?algorithm=linear_regression&target=y&wait=60",
                 "x,y\n0,0\n1,4\n3,12\n", 201);
        trainer->trained++;
    }
    return NULL;
}

TEST(a_backup_amid_writes_has_all_that_was_acknowledged_before_it)
{
    Trainer trainer = {.daemon = daemon_start(NULL)};
    const char *backup = test_format("%s/copy", temporary_folder());
    pthread_t thread;
    pthread_create(&thread, NULL, keep_training, &trainer);
    while (trainer.trained < 3)
        g_usleep(1000);
    int acknowledged = trainer.trained;
    assert_backs_up(trainer.daemon, backup);
    trainer.done = true;
    pthread_join(thread, NULL);

    Daemon *copy = restored(backup);
    for (int version = 1; version <= acknowledged; version++)
        ck_assert_int_eq(slope_of(copy, test_format("m@%d", version)), 4);
}

TEST(a_restored_job_whose_rows_are_gone_fails_cleanly)
{
    Daemon *daemon = daemon_start(NULL);
    const char *endless = submit_endless(daemon, "m");
    daemon_stop(daemon);
    query_database(daemon, "datasets.db", "DELETE FROM generations");
    daemon_restart(daemon);
    assert_error(await_state(daemon, endless, "failed"), "upload them");
}

TEST(a_backup_overwrites_nothing_and_leaves_nothing_if_it_fails)
{
    Daemon *daemon = daemon_start(NULL);
    const char *folder = daemon_folder(daemon), *parent = temporary_folder(), *output;
    const char *backup = test_format("%s/copy", parent);
    api_put(daemon, "/v1/datasets/d", repeated_text("x\n", "1\n", 200000), 201);

    ck_assert_int_eq(back_up(folder, folder, &output), 1);
    assert_contains(output, "overwrites nothing");
    ck_assert_int_eq(back_up(parent, backup, &output), 1);
    assert_contains(output, "--data-dir");

    ck_assert_int_eq(back_up(folder, test_format("%s/copy", temporary_file("")), &output), 1);
    assert_contains(output, "cannot write the backup");

    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    ck_assert_int_eq(back_up(folder, backup, &output), 1);
    assert_contains(output, "cannot copy");
    ck_assert_uint_eq(entries_in(parent), 0);
}
