#include "fitd/store/backup.h"
#include "fitd/store/datasets.h"
#include "fitd/store/jobs.h"
#include "on_writer.h"
#include "store/blob.h"
#include "store/formats.h"
#include "support/daemon.h"

#include <sys/stat.h>
#include <unistd.h>

/* Bytes that depend on their position, streamed in pieces of one size. */
typedef struct {
    size_t length, piece;
    bool fails_at_end;
} Pattern;

static void fill(char *bytes, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (char)((first + i) % 251);
}

static bool save_pattern(const void *object, Sink sink, Error *err)
{
    const Pattern *pattern = object;
    g_autofree char *bytes = g_malloc(pattern->piece);
    for (size_t at = 0; at < pattern->length; at += pattern->piece) {
        size_t count = MIN(pattern->piece, pattern->length - at);
        fill(bytes, at, count);
        TRY(sink.write(sink.context, bytes, count, err));
    }
    if (pattern->fails_at_end)
        error_set(err, ERR_MEMORY, NULL, 0, NULL, "the saver gave up");
    return !pattern->fails_at_end;
}

static bool check_pattern(Source source, void *object, Error *err)
{
    const Pattern *pattern = object;
    g_autofree char *bytes = g_malloc(pattern->piece), *expected = g_malloc(pattern->piece);
    for (size_t at = 0; at < pattern->length; at += pattern->piece) {
        size_t count = MIN(pattern->piece, pattern->length - at);
        fill(expected, at, count);
        TRY(source.read(source.context, bytes, count, err));
        ck_assert(memcmp(bytes, expected, count) == 0);
    }
    return true;
}

static Store *opened(const char *folder)
{
    Error err;
    Store *store;
    assert_ok(store_open(folder, &store, &err));
    return store;
}

static bool add_dataset(Store *store, const char *name, Pattern pattern, int64_t *id, Error *err)
{
    DatasetRecord record = {.name = name, .profile = "{}", .warnings = "{}"};
    int64_t previous;
    return store_add_generation(store, &record, (Saver){save_pattern, &pattern}, id, &previous,
                                err);
}

static struct stat status_of(const char *folder, const char *file)
{
    struct stat status;
    ck_assert_int_eq(stat(test_format("%s/%s", folder, file), &status), 0);
    return status;
}

static const Pattern patterns[] = {
    {1, 1, false},
    {256 << 10, 1000, false},
    {(256 << 10) + 1, 1 << 20, false},
    {1 << 20, 300001, false},
    {(16 << 20) + 5, 1 << 20, false},
};

TEST_EACH(blobs_come_back_whole_and_no_longer, G_N_ELEMENTS(patterns))
{
    Error err;
    g_autoptr(Store) store = opened(temporary_folder());
    int64_t id;
    assert_ok(add_dataset(store, "d", patterns[_i], &id, &err));
    Pattern reading = {patterns[_i].length, 77777, false};
    assert_ok(store_load_generation(store, id, (Loader){check_pattern, &reading}, &err));
    reading.length++;
    assert_fails(store_load_generation(store, id, (Loader){check_pattern, &reading}, &err),
                 ERR_DAMAGED, "end too soon");
}

TEST(a_blob_that_fails_after_its_first_commit_leaves_nothing)
{
    Error err;
    g_autoptr(Store) store = opened(temporary_folder());
    int64_t id;
    assert_fails(add_dataset(store, "d", (Pattern){17 << 20, 1 << 20, true}, &id, &err), ERR_MEMORY,
                 "gave up");
    ck_assert_int_eq(on_writer(store->datasets, "SELECT count(*) FROM chunks"), 0);
    ck_assert_int_eq(on_writer(store->datasets, "SELECT count(*) FROM datasets"), 0);
}

TEST(deleting_returns_space_and_mends_a_full_disk)
{
    Error err;
    const char *folder = temporary_folder();
    g_autoptr(Store) store = opened(folder);
    Pattern pattern = {9 << 20, 1 << 20, false};
    int64_t first, second;
    on_writer(store->datasets, "PRAGMA max_page_count = 400");
    assert_ok(add_dataset(store, "first", pattern, &first, &err));
    assert_fails(add_dataset(store, "second", pattern, &second, &err), ERR_DISK_FULL, "full");
    assert_ok(store_load_generation(store, first, (Loader){check_pattern, &pattern}, &err));
    while (status_of(folder, "datasets.db").st_size <= 9 << 20) /* until the checkpoint */
        g_usleep(5000);

    assert_ok(store_remove_dataset_name(store, "first", &first, &err));
    assert_ok(store_drop_generation(store, first, &err));
    store_shrink_datasets(store);
    ck_assert_int_lt(status_of(folder, "datasets.db").st_size, 1 << 20);
    ck_assert_int_eq(status_of(folder, "datasets.db-wal").st_size, 0);
    assert_ok(add_dataset(store, "second", pattern, &second, &err));
}

TEST(the_folder_is_private_and_has_one_owner)
{
    Error err;
    const char *folder = test_format("%s/made/here", temporary_folder());
    Store *store = opened(folder), *second;
    ck_assert_int_eq(status_of(folder, ".").st_mode & 0777, 0700);
    ck_assert_int_eq(status_of(folder, "models.db").st_mode & 0777, 0600);
    assert_fails(store_open(folder, &second, &err), ERR_CONFLICT, "another fitd");
    store_free(store);
    store_free(opened(folder));
}

TEST(a_file_in_the_folders_place_is_refused)
{
    Error err;
    Store *store;
    assert_fails(store_open(temporary_file(""), &store, &err), ERR_UNAVAILABLE, "Not a directory");
}

static int64_t running_job(Store *store)
{
    Error err;
    int64_t id;
    assert_ok(store_add_job(store, &(JobRecord){.model = "m", .request = "{}"}, &id, &err));
    assert_ok(store_begin_job(store, id, &err));
    return id;
}

static bool succeed(Store *store, int64_t job, int64_t *version, Error *err)
{
    AddedVersion success = {{.model = "m", .task = "regression", .summary = "{}"},
                            .promoted = true};
    TRY(store_add_model_blob(store, (Saver){save_pattern, &patterns[0]}, &success.blob, err));
    return store_succeed_job(store, job, &success, version, err);
}

TEST(version_numbers_outlive_the_model)
{
    Error err;
    g_autoptr(Store) store = opened(temporary_folder());
    int64_t version;
    bool found;
    assert_ok(succeed(store, running_job(store), &version, &err));
    assert_ok(store_delete_model(store, "m", "{}", (Attribution){0}, &found, &err));
    ck_assert(found);
    ck_assert_int_eq(on_writer(store->models, "SELECT count(*) FROM chunks"), 0);
    assert_ok(succeed(store, running_job(store), &version, &err));
    ck_assert_int_eq(version, 2);
}

TEST(a_cancelled_job_makes_no_version_and_its_blob_is_swept)
{
    Error err;
    const char *folder = temporary_folder();
    g_autoptr(Store) store = opened(folder);
    int64_t version, job = running_job(store);
    assert_ok(succeed(store, running_job(store), &version, &err));
    assert_ok(store_abandon_job(store, job, JOB_CANCELLED, "{}", &err));
    assert_fails(succeed(store, job, &version, &err), ERR_CANCELLED, "no longer running");
    ck_assert_int_eq(on_writer(store->models, "SELECT version FROM aliases"), 1);
    ck_assert_int_eq(on_writer(store->models, "SELECT last_version FROM models"), 1);
    ck_assert_int_eq(on_writer(store->models, "SELECT count(*) FROM chunks"), 2);

    store_free(store);
    store = opened(folder);
    ck_assert_int_eq(on_writer(store->models, "SELECT count(*) FROM chunks"), 1);
}

TEST(crashes_use_up_a_jobs_attempts_and_clean_stops_do_not)
{
    Error err;
    g_autoptr(Store) store = opened(temporary_folder());
    g_auto(Arena) arena = {0};
    int64_t id = running_job(store);
    for (int stop = 0; stop < 5; stop++)
        assert_ok(store_requeue_job(store, id, &err) && store_begin_job(store, id, &err));

    for (int crash = 1; crash <= 3; crash++) {
        Listing queue;
        assert_ok(store_recover_jobs(store, 3, "{}", &arena, &queue, &err));
        ck_assert_uint_eq(queue.count, crash < 3);
        assert_ok(store_begin_job(store, id, &err));
    }
    const JobRecord *job;
    assert_ok(store_find_job(store, id, &arena, &job, &err));
    ck_assert_int_eq(job->state, JOB_FAILED);
}

static struct {
    Store *store;
    int64_t job, rows;
} ending;

/* SQLite calls it for each new connection, which lets it act between a backup's two snapshots. */
static int end_job_before_rows_are_read(sqlite3 *connection, char **message G_GNUC_UNUSED,
                                        const struct sqlite3_api_routines *api G_GNUC_UNUSED)
{
    if (ending.job == 0 || sqlite3_db_readonly(connection, "main") != 1 ||
        !g_str_has_suffix(sqlite3_db_filename(connection, "main"), "datasets.db"))
        return SQLITE_OK;
    Error err;
    int64_t version;
    assert_ok(succeed(ending.store, ending.job, &version, &err));
    assert_ok(store_drop_generation(ending.store, ending.rows, &err));
    ending.job = 0;
    return SQLITE_OK;
}

static bool has_a_byte(Source bytes, void *record G_GNUC_UNUSED, Error *err)
{
    return check_pattern(bytes, &(Pattern){1, 1, false}, err);
}

TEST(a_job_that_ends_as_a_backup_begins_is_not_lost)
{
    Error err;
    const char *folder = temporary_folder(), *backup = test_format("%s/copy", temporary_folder());
    g_autoptr(Store) store = ending.store = opened(folder);
    assert_ok(add_dataset(store, NULL, patterns[0], &ending.rows, &err));
    JobRecord job = {.model = "m", .request = "{}", .generation = ending.rows};
    assert_ok(store_add_job(store, &job, &ending.job, &err));
    assert_ok(store_begin_job(store, ending.job, &err));

    sqlite3_auto_extension((void (*)(void))end_job_before_rows_are_read);
    assert_ok(store_backup(folder, backup, &(BlobChecks){.version = has_a_byte}, &err));
    sqlite3_reset_auto_extension();
    g_autoptr(Store) copy = opened(backup);
    ck_assert_int_eq(on_writer(copy->models, "SELECT count(*) FROM versions"), 1);
}

/* A power cut can extend a file without writing its data. */
TEST(a_wal_that_a_crash_left_as_zeros_refuses_no_change)
{
    const char *folder = temporary_folder();
    store_free(opened(folder));
    static const char zeros[4096];
    ck_assert(
        g_file_set_contents(test_format("%s/models.db-wal", folder), zeros, sizeof zeros, NULL));

    Error err;
    int64_t id;
    g_autoptr(Store) store = opened(folder);
    assert_ok(add_dataset(store, "rows", patterns[0], &id, &err));
}

TEST(a_backup_that_loses_its_data_sets_is_not_taken_for_a_replicas_folder)
{
    Error err;
    const char *folder = temporary_folder(), *backup = temporary_folder();
    store_free(opened(folder));
    assert_ok(store_backup(folder, backup, &(BlobChecks){0}, &err));
    ck_assert_int_eq(unlink(test_format("%s/datasets.db", backup)), 0);

    Store *store;
    ck_assert_uint_eq(store_check(backup, &(BlobChecks){0}).faults, 1);
    ck_assert(!store_open(backup, &store, &err));
    ck_assert_int_eq(err.kind, ERR_DAMAGED);
}

/* A commit can report a failure after it has taken effect, and its caller then discards the blob.
 */
TEST(discarding_spares_a_blob_that_is_referenced)
{
    Error err;
    g_autoptr(Store) store = opened(temporary_folder());
    int64_t version, generation;
    assert_ok(succeed(store, running_job(store), &version, &err));
    store_discard_model_blob(store, on_writer(store->models, "SELECT blob FROM versions"));
    ck_assert_int_eq(on_writer(store->models, "SELECT count(*) FROM chunks"), 1);

    assert_ok(add_dataset(store, "d", (Pattern){10, 10, false}, &generation, &err));
    int64_t chunks = on_writer(store->datasets, "SELECT count(*) FROM chunks");
    blob_discard(store->datasets, generation);
    ck_assert_int_eq(on_writer(store->datasets, "SELECT count(*) FROM chunks"), chunks);
}
