#include "fitd/store/backup.h"

#include "blob.h"
#include "fitd/base/json.h"
#include "fitd/base/log.h"
#include "formats.h"
#include "segments.h"
#include "snapshot.h"

typedef struct {
    const BlobChecks *blobs;
    const DatabaseFormat *format;
    Transaction tx;
    CheckCounts counts;
} Checker;

/* One check: a query, and a test that each of its rows must pass. The first column describes the
 * row for the log. */
typedef struct {
    const DatabaseFormat *format; /* NULL for both files */
    size_t since;                 /* the migration that made its table, from 1 */
    const char *query;
    bool (*test)(Checker *checker, sqlite3_stmt *row, Error *err);
} RowCheck;

static const char *text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

/* The test for a query that returns only faults, each described by its second column. */
static bool is_a_fault(Checker *checker G_GNUC_UNUSED, sqlite3_stmt *row, Error *err)
{
    return fail(err, ERR_DAMAGED, NULL, "%s", text_at(row, 1));
}

static bool holds_objects(Checker *checker G_GNUC_UNUSED, sqlite3_stmt *row, Error *err)
{
    for (int column = 1; column < sqlite3_column_count(row); column++)
        if (sqlite3_column_type(row, column) != SQLITE_NULL &&
            !json_check_object(text_of(text_at(row, column)), err))
            return fail(err, err->kind, NULL, "its %s cannot be read (%s)",
                        sqlite3_column_name(row, column), err->message);
    return true;
}

static bool version_loads(Checker *checker, sqlite3_stmt *row, Error *err)
{
    VersionRecord record = {
        .task = text_at(row, 2),
        .target = (const char *)sqlite3_column_text(row, 3),
        .summary = text_at(row, 4),
    };
    Loader check = {checker->blobs->version, &record};
    TRY(blob_read(&checker->tx, sqlite3_column_int64(row, 1), check, err));
    checker->counts.versions++;
    return true;
}

typedef struct {
    const BlobChecks *blobs;
    SegmentPart part;
    size_t rows;
} PartCheck;

static bool check_part(Source bytes, void *context, Error *err)
{
    const PartCheck *check = context;
    return check->blobs->segment(bytes, check->part, check->rows, err);
}

static bool segments_load(Checker *checker, const DatasetRecord *record, Error *err)
{
    g_autoptr(sqlite3_stmt) list = NULL;
    int64_t rows = 0;
    TRY(sql_prepare(&checker->tx,
                    SQL("SELECT segment, row_count FROM segment_lists WHERE generation = ?",
                        sql_int(record->generation)),
                    &list, err));
    for (bool has_row; sql_step(list, &has_row, err);) {
        if (!has_row)
            return rows == record->rows ||
                   fail(err, ERR_DAMAGED, NULL, "its list of segments is damaged");
        PartCheck check = {checker->blobs, 0, (size_t)sqlite3_column_int64(list, 1)};
        rows += (int64_t)check.rows;
        for (; check.part < SEGMENT_PARTS; check.part++)
            TRY(segment_read(&checker->tx, sqlite3_column_int64(list, 0), check.part,
                             (Loader){check_part, &check}, err));
    }
    return false;
}

/* The summary is the last column, unless the file is from before generations had one. */
static bool generation_loads(Checker *checker, sqlite3_stmt *row, Error *err)
{
    DatasetRecord record = {
        .generation = sqlite3_column_int64(row, 1),
        .rows = sqlite3_column_int64(row, 2),
        .columns = sqlite3_column_int64(row, 3),
        .warnings = text_at(row, 4),
    };
    int last = sqlite3_column_count(row) - 1;
    if (sqlite3_column_type(row, last) == SQLITE_BLOB) {
        record.summary.bytes = sqlite3_column_blob(row, last);
        record.summary.length = (size_t)sqlite3_column_bytes(row, last);
        TRY(checker->blobs->summary(&record, err) && segments_load(checker, &record, err));
    } else {
        Loader check = {checker->blobs->generation, &record};
        TRY(blob_read(&checker->tx, record.generation, check, err));
    }
    checker->counts.datasets += sqlite3_column_type(row, 5) != SQLITE_NULL;
    return true;
}

static bool holds_bundle(Checker *checker G_GNUC_UNUSED, sqlite3_stmt *row, Error *err)
{
    Text rest = {sqlite3_column_blob(row, 1), 0};
    rest.length = (size_t)sqlite3_column_bytes(row, 1);
    return bundle_verify(source_from(&rest), err);
}

#define FROM_GENERATIONS " FROM generations LEFT JOIN datasets ON generation = id"
#define GENERATION_NAME "coalesce('the data set ' || name, 'the rows of a job')"

static const RowCheck checks[] = {
    {NULL, 1,
     "SELECT 'SQLite', integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'",
     is_a_fault},
    {NULL, 1,
     "SELECT 'a row of ' || \"table\", 'it names one that ' || parent || ' lacks'"
     " FROM pragma_foreign_key_check",
     is_a_fault},
    {NULL, 2, "SELECT 'the idempotency key ' || key, reply FROM idempotency_keys", holds_objects},
    {&models_format, 1, "SELECT model || '@' || version, blob, task, target, summary FROM versions",
     version_loads},
    {&models_format, 1,
     "SELECT model || '@' || version, 'its number would be used again'"
     " FROM versions JOIN models ON model = name WHERE version > last_version",
     is_a_fault},
    {&models_format, 1, "SELECT 'job ' || id, request, error FROM jobs", holds_objects},
    {&models_format, 1,
     "SELECT 'job ' || id, 'its state is unknown' FROM jobs NOT INDEXED"
     " WHERE state NOT IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')",
     is_a_fault},
    {&models_format, 3,
     "SELECT model || '@' || version, tags FROM versions"
     " UNION ALL SELECT 'job ' || id, tags FROM jobs",
     holds_objects},
    {&models_format, 3,
     "SELECT 'the history of ' || model, 'it lacks some events' FROM history"
     " GROUP BY model HAVING count(*) != max(number) - min(number) + 1",
     is_a_fault},
    {&models_format, 4, "SELECT 'the log of ' || model, setting FROM logs", holds_objects},
    {&datasets_format, 1,
     "SELECT " GENERATION_NAME
     ", id, row_count, column_count, warnings, name, generations.*" FROM_GENERATIONS,
     generation_loads},
    {&datasets_format, 1, "SELECT " GENERATION_NAME ", profile, warnings" FROM_GENERATIONS,
     holds_objects},
    {&datasets_format, 3, "SELECT 'the drift of ' || model || '@' || version, counts FROM drift",
     holds_bundle},
};

static void report(Checker *checker, const char *subject, const Error *fault)
{
    const char *file = checker->format->file;
    if (fault->kind == ERR_MEMORY) {
        checker->counts.unchecked++;
        log_event(LOG_WARNING, "%s: %s: not checked, since it does not fit in memory-limit", file,
                  subject);
    } else {
        checker->counts.faults++;
        log_event(LOG_ERROR, "%s: %s: %s", file, subject, fault->message);
    }
}

/* Goes on past a row that fails its test, and fails only if the query does. */
static bool run_check(Checker *checker, const RowCheck *check, Error *err)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    TRY(sql_prepare(&checker->tx, SQL(check->query), &rows, err));
    for (bool has_row; sql_step(rows, &has_row, err);) {
        if (!has_row)
            return true;
        if (!check->test(checker, rows, err))
            report(checker, text_at(rows, 0), err);
    }
    return false;
}

static bool check_file(Checker *checker, const char *folder, Error *err)
{
    g_auto(Snapshot) snapshot = {0};
    size_t applied;
    TRY(snapshot_open(folder, checker->format, &snapshot, err));
    TRY(migrations_applied(snapshot.connection, checker->format, &applied, err));
    if (applied == 0)
        return fail(err, ERR_DAMAGED, NULL, "it has no tables");
    checker->tx.connection = snapshot.connection;
    for (const RowCheck *check = checks; check < checks + G_N_ELEMENTS(checks); check++)
        if ((!check->format || check->format == checker->format) && check->since <= applied &&
            !run_check(checker, check, err))
            report(checker, "a table cannot be read", err);
    return snapshot_check_unchanged(&snapshot, err);
}

CheckCounts store_check(const char *folder, const BlobChecks *blob_checks)
{
    g_autofree char *datasets = g_build_filename(folder, datasets_format.file, NULL);
    bool is_replica =
        !g_file_test(datasets, G_FILE_TEST_EXISTS) && !folder_is_marked_complete(folder);
    const DatabaseFormat *const formats[] = {&models_format, is_replica ? NULL : &datasets_format};
    Checker checker = {.blobs = blob_checks};
    Error err;
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && formats[i]; i++) {
        checker.format = formats[i];
        if (!check_file(&checker, folder, &err))
            report(&checker, "the file cannot be checked", &err);
    }
    return checker.counts;
}
