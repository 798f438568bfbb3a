/* Runs a script of changes over a disk that fails or loses power. The store must then hold just
 * what a faultless run held after the last acknowledged step, or after the step in progress.
 *
 * `make test-disk-faults` sets ALL_DISK_FAULTS, for every failure and 2,000 cuts. */
#include "faulty_disk.h"
#include "fitd/base/log.h"
#include "fitd/store/datasets.h"
#include "fitd/store/jobs.h"
#include "fitd/store/logs.h"
#include "store/formats.h"
#include "store/sql.h"
#include "support/files.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

typedef enum {
    OPEN, /* closing first, if it is open */
    PUT_DATASET,
    DELETE_DATASET,
    DROP_ROWS, /* those that last lost their name */
    ADD_SEGMENT,
    MERGE_SEGMENTS, /* the first two, which are then erased */
    ADD_JOB,
    BEGIN_JOB,
    SUCCEED_JOB,
    PRUNE_JOBS,
    IMPORT,
    SET_ALIAS,
    SET_TAGS,
    SET_LOG,
    DELETE_VERSION,
    DELETE_MODEL,
    IDLE, /* long enough for a checkpoint in the background to begin */
} Action;

typedef struct {
    Action action;
    size_t value; /* kilobytes, or which job or version */
} Step;

/* The larger deletions shrink their files, which ends in a checkpoint and a new WAL. */
static const Step script[] = {
    {OPEN, 0},
    {PUT_DATASET, 1},
    {ADD_JOB, 0},
    {BEGIN_JOB, 1},
    {SUCCEED_JOB, 20},
    {IMPORT, 300},
    {SET_ALIAS, 1},
    {PUT_DATASET, 1100},
    {DROP_ROWS, 0},
    {IMPORT, 1},
    {DELETE_VERSION, 2},
    {ADD_JOB, 0},
    {OPEN, 0},
    {BEGIN_JOB, 2},
    {PUT_DATASET, 40},
    {DROP_ROWS, 0},
    {SUCCEED_JOB, 2},
    {PRUNE_JOBS, 0},
    {ADD_JOB, 0},
    {DELETE_MODEL, 0},
    {DELETE_DATASET, 0},
    {IMPORT, 9},
    {ADD_SEGMENT, 1},
    {ADD_SEGMENT, 70},
    {MERGE_SEGMENTS, 71},
    {ADD_SEGMENT, 2},
    {SET_TAGS, 5},
    {SET_LOG, 0},
    {OPEN, 0},
};

/* Blobs of several transactions, and WALs large enough to be checkpointed as they grow. */
static const Step large_script[] = {
    {OPEN, 0}, {IMPORT, 8500},   {IDLE, 0},      {IMPORT, 1},         {PUT_DATASET, 17000},
    {IDLE, 0}, {PUT_DATASET, 1}, {DROP_ROWS, 0}, {DELETE_VERSION, 1}, {IMPORT, 1},
};

typedef struct {
    const Step *steps;
    size_t count;
    const char *folder, *after_cut;
    const char **states; /* after each number of steps, with no faults */
    size_t operations;   /* in all, with no faults */

    Store *store;
    int64_t job, unnamed;
} Run;

static bool save_noise(const void *object, Sink sink, Error *err)
{
    const Step *step = object;
    Rng rng = rng_stream(step->action, step->value);
    uint64_t kilobyte[128];
    for (size_t done = 0; done < step->value; done++) {
        for (size_t i = 0; i < G_N_ELEMENTS(kilobyte); i++)
            kilobyte[i] = rng_next(&rng);
        TRY(sink.write(sink.context, kilobyte, sizeof kilobyte, err));
    }
    return true;
}

static bool add_version(Run *run, const Step *step, IdempotencyRecord key, Error *err)
{
    AddedVersion success = {{.model = "m", .task = "t", .summary = "{}", .key = key},
                            .promoted = step->value < 100};
    int64_t version;
    TRY(store_add_model_blob(run->store, (Saver){save_noise, step}, &success.blob, err));
    if (step->action == IMPORT ? store_add_version(run->store, &success, &version, err)
                               : store_succeed_job(run->store, run->job, &success, &version, err))
        return true;
    store_discard_model_blob(run->store, success.blob);
    return false;
}

/* A step that is tried again writes its segment under a new id, as the service does. */
static bool change_list(Store *store, const Step *step, IdempotencyRecord key, Error *err)
{
    g_auto(Buffer) cells = {0};
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(SegmentRecord));
    DatasetRecord record = {
        .name = "grown", .profile = "{}", .warnings = "{}", .summary = text_of("s"), .key = key};
    SegmentRecord added = {.rows = 1};
    int64_t unused;
    TRY(store_named_generation(store, record.name, &record.generation, err));
    TRY(store_list_segments(store, record.generation, list, &unused, err));
    TRY(store_last_segment_id(store, &added.id, err) && save_noise(step, buffer_sink(&cells), err));
    const Text parts[SEGMENT_PARTS] = {text_of("m"), text_of("h"), buffer_text(&cells)};
    TRY(store_add_segment(store, ++added.id, record.name, parts, err));
    const SegmentRecord *old = (const SegmentRecord *)list->data;
    if (step->action == ADD_SEGMENT) {
        added.position = list->len;
        return store_list_generation(store, &record, (ListEdit){NULL, &added, 0, 1}, &unused,
                                     &unused, err);
    }
    TRY(store_rearrange_dataset(store, record.name, (ListEdit){old, &added, 2, 1}, err));
    for (size_t i = 0; i < 2; i++)
        store_drop_segment(store, old[i].id, &(Error){0});
    store_erase_copies(store, record.name, &(bool){0}, &(Error){0});
    return true;
}

static bool take_step(Run *run, size_t index, Error *err)
{
    const Step *step = &run->steps[index];
    g_autofree char *name = g_strdup_printf("step %zu", index);
    IdempotencyRecord key = {.key = name, .fingerprint = ""};
    Store *store = run->store;
    int64_t value = (int64_t)step->value, id;
    bool found;
    switch (step->action) {
    case OPEN:
        g_clear_pointer(&run->store, store_free);
        return store_open(run->folder, &run->store, err);
    case PUT_DATASET:
        return store_add_generation(
            store, &(DatasetRecord){.name = "d", .profile = "{}", .warnings = "{}", .key = key},
            (Saver){save_noise, step}, &id, &run->unnamed, err);
    case DELETE_DATASET:
        return store_remove_dataset_name(store, "d", &run->unnamed, err);
    case DROP_ROWS:
        TRY(store_drop_generation(store, run->unnamed, err));
        store_shrink_datasets(store);
        return true;
    case ADD_SEGMENT:
    case MERGE_SEGMENTS:
        return change_list(store, step, key, err);
    case ADD_JOB:
        return store_add_job(store, &(JobRecord){.model = "m", .request = "{}", .key = key},
                             &run->job, err);
    case BEGIN_JOB:
        return store_begin_job(store, value, err);
    case SUCCEED_JOB:
        return add_version(run, step, (IdempotencyRecord){0}, err);
    case PRUNE_JOBS:
        return store_prune_jobs(store, 1, err);
    case IMPORT:
        return add_version(run, step, key, err);
    case SET_ALIAS:
        return store_set_alias(store, "m", (AliasRecord){"old", value, true}, (Attribution){0},
                               err);
    case SET_TAGS:
        return store_set_tags(store, "m", value, "{\"a\":\"b\"}", (Attribution){0}, err);
    case SET_LOG:
        return store_set_log(store, (LogRecord){"m", "{\"enabled\":true}"}, (Attribution){0}, err);
    case DELETE_VERSION:
        TRY(store_delete_version(store, "m", value, (Attribution){0}, err));
        store_shrink_models(store);
        return true;
    case DELETE_MODEL:
        return store_delete_model(store, "m", "{}", (Attribution){0}, &found, err);
    default:
        g_usleep(G_USEC_PER_SEC / 5);
        return true;
    }
}

/* Adds a line for each row, with a checksum in the place of a blob. */
static bool describe(Database *database, const char *const *queries, GString *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(database, &tx, err));
    for (; *queries; queries++) {
        g_autoptr(sqlite3_stmt) rows = NULL;
        bool has_row;
        TRY(sql_prepare(&tx, SQL(*queries), &rows, err));
        for (;;) {
            TRY(sql_step(rows, &has_row, err));
            if (!has_row)
                break;
            for (int i = 0; i < sqlite3_column_count(rows); i++) {
                bool is_blob = sqlite3_column_type(rows, i) == SQLITE_BLOB;
                const void *bytes = sqlite3_column_blob(rows, i);
                int length = sqlite3_column_bytes(rows, i);
                if (is_blob)
                    g_string_append_printf(out, "%lx ", crc32(0, bytes, (uInt)length));
                else
                    g_string_append_printf(out, "%.*s ", length, bytes ? (const char *)bytes : "");
            }
            g_string_append_c(out, '\n');
        }
    }
    return true;
}

/* All but the times and the ids of blobs, which differ from run to run. */
static char *state_of(Store *store)
{
    static const char *const of_models[] = {
        "PRAGMA integrity_check",
        "SELECT 'model', * FROM models",
        "SELECT version, bytes FROM versions LEFT JOIN chunks USING (blob) ORDER BY 1, position",
        "SELECT 'alias', * FROM aliases",
        "SELECT 'event', number, event, version, job FROM history ORDER BY number",
        "SELECT 'tags', version, tags FROM versions ORDER BY version",
        "SELECT 'log', * FROM logs",
        "SELECT 'job', id, state, attempts, version, finish_order FROM jobs ORDER BY id",
        "SELECT key, id FROM idempotency_keys ORDER BY key",
        NULL};
    static const char *const of_datasets[] = {
        "PRAGMA integrity_check",
        "SELECT 'rows', name, bytes FROM generations LEFT JOIN datasets ON generation = id"
        " LEFT JOIN chunks ON blob = id ORDER BY name, position",
        "SELECT 'segment', position, cells FROM segment_lists LEFT JOIN segments ON segment = id"
        " ORDER BY position",
        "SELECT key FROM idempotency_keys ORDER BY key", NULL};
    ck_assert_ptr_nonnull(store);
    GString *state = g_string_new("");
    Error err;
    if (!describe(store->models, of_models, state, &err) ||
        !describe(store->datasets, of_datasets, state, &err))
        g_string_append(state, err.message);
    return g_string_free(state, false);
}

static void empty_folder(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
}

static void run_begin(Run *run, Faults faults)
{
    empty_folder(run->folder);
    empty_folder(run->after_cut);
    disk_begin(run->folder, run->after_cut, faults);
}

static void run_end(Run *run)
{
    g_clear_pointer(&run->store, store_free);
    disk_end();
}

static Run run_without_faults(const Step *steps, size_t count)
{
    Run run = {steps, count, temporary_folder(), temporary_folder(),
               .states = test_keep(g_new(const char *, count + 1), g_free)};
    Error err;
    log_set_level(LOG_ERROR);
    run_begin(&run, (Faults){0});
    run.states[0] = "ok \nok \n";
    for (size_t i = 0; i < count; i++) {
        assert_ok(take_step(&run, i, &err));
        run.states[i + 1] = test_keep(state_of(run.store), g_free);
        bool changes_nothing = steps[i].action == OPEN || steps[i].action == IDLE;
        ck_assert_int_eq(g_str_equal(run.states[i], run.states[i + 1]), changes_nothing);
    }
    run.operations = disk_operations();
    run_end(&run);
    return run;
}

/* NULL if the files left by the cut open, and hold the state after `min_steps` steps or after
 * `max_steps`. */
static const char *fault_in_files_after_cut(const Run *run, size_t min_steps, size_t max_steps)
{
    g_autoptr(Store) store = NULL;
    Error err;
    if (!store_open(run->after_cut, &store, &err))
        return test_format("%s", err.message);
    g_autofree char *state = state_of(store);
    if (g_str_equal(state, run->states[min_steps]) || g_str_equal(state, run->states[max_steps]))
        return NULL;
    return test_format("after step %zu it holds\n%.1200s\nand not\n%.1200s", min_steps, state,
                       run->states[min_steps]);
}

static const char *fault_after_cut(Run *run, uint64_t seed, bool ignores_syncs)
{
    Rng rng = rng_stream(seed, 0);
    Error err;
    run_begin(run, (Faults){.cut_at = 1 + rng_below(&rng, run->operations),
                            .ignores_syncs = ignores_syncs,
                            .seed = seed});

    /* Most operations are writes of blobs, so every fourth cut comes just after a reply instead. */
    size_t last = seed % 4 == 0 ? 1 + rng_below(&rng, run->count) : run->count, done = 0;
    while (done < last && !disk_has_lost_power())
        assert_ok(take_step(run, done++, &err));
    bool was_interrupted = disk_has_lost_power();
    disk_cut_power();
    const char *fault = fault_in_files_after_cut(run, done - (was_interrupted && done > 0), done);
    run_end(run);
    return fault;
}

static bool is_long(void)
{
    return g_getenv("ALL_DISK_FAULTS");
}

/* So that no one test outlasts its time limit. */
#define PARTS (is_long() ? 20U : 1U)

TEST_EACH(a_power_cut_loses_nothing_acknowledged_and_leaves_nothing_half_done, PARTS)
{
    Run run = run_without_faults(script, G_N_ELEMENTS(script));
    size_t cuts = is_long() ? 2000 : TEST_SANITIZED ? 10 : 40;
    for (size_t seed = (size_t)_i; seed < cuts; seed += PARTS) {
        const char *fault = fault_after_cut(&run, seed, false);
        ck_assert_msg(!fault, "seed %zu: %s", seed, fault);
    }
}

TEST_EACH(nor_does_one_amid_large_writes_and_checkpoints, is_long() ? PARTS : 0)
{
    Run run = run_without_faults(large_script, G_N_ELEMENTS(large_script));
    for (size_t seed = (size_t)_i; seed < 60; seed += PARTS) {
        const char *fault = fault_after_cut(&run, seed, false);
        ck_assert_msg(!fault, "seed %zu: %s", seed, fault);
    }
}

TEST(a_disk_that_ignores_syncs_is_found_out)
{
    Run run = run_without_faults(script, G_N_ELEMENTS(script));
    uint64_t seed = 0;
    while (!fault_after_cut(&run, seed, true))
        ck_assert_uint_lt(++seed, 20);
}

/* A refused step must leave no trace, and work when it is tried again. The power is cut either
 * straight after the failure, when a refused commit may yet come back whole, or two steps later. */
static void survive_failure(Run *run, Faults faults)
{
    Error err;
    size_t done = 0;
    bool refused = false;
    run_begin(run, faults);
    while (done < run->count && !refused && disk_operations() < faults.fail_at) {
        refused = !take_step(run, done, &err);
        done += !refused;
    }
    ck_assert_msg(!refused || disk_operations() >= faults.fail_at, "%s", err.message);
    disk_stop_failing();
    if (run->store) {
        g_autofree char *state = state_of(run->store);
        ck_assert_msg(g_str_equal(state, run->states[done]), "operation %zu: %.1500s",
                      faults.fail_at, state);
    }
    if ((faults.fail_at + faults.keeps_failing) % 2 == 0) {
        for (size_t last = MIN(done + 2, run->count); done < last; done++)
            assert_ok(take_step(run, done, &err));
        refused = false;
    }
    disk_cut_power();
    const char *fault = fault_in_files_after_cut(run, done, done + refused);
    ck_assert_msg(!fault, "operation %zu: %s", faults.fail_at, fault);
    run_end(run);
}

TEST_EACH(each_write_and_sync_may_fail, PARTS)
{
    Run run = run_without_faults(script, G_N_ELEMENTS(script));
    size_t stride = is_long() ? PARTS : TEST_SANITIZED ? 151 : 37;
    if (is_long() && _i == 0)
        printf("failing each of %zu operations, once and from then on\n", run.operations);
    for (size_t number = 1 + (size_t)_i; number <= run.operations; number += stride)
        for (int lasts = 0; lasts < 2; lasts++)
            survive_failure(&run, (Faults){.fail_at = number,
                                           .keeps_failing = lasts,
                                           .is_full = number % 3 == 0,
                                           .seed = (uint64_t)lasts});
}
