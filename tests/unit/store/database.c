#include "store/sql.h"
#include "support/daemon.h"

#include "fitd/base/pool.h"

#include <stdatomic.h>
#include <sys/stat.h>

static const char *const steps[] = {
    "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('first')",
    "ALTER TABLE notes ADD COLUMN stars INTEGER NOT NULL DEFAULT 3",
    "UPDATE notes SET stars = stars + 1",
    "UPDATE notes SET stars = 100; INSERT INTO absent VALUES (1)",
};

static bool open_at(const char *folder, size_t version, Database **out, Error *err)
{
    DatabaseFormat *format = test_keep(g_new(DatabaseFormat, 1), g_free);
    *format = (DatabaseFormat){"notes.db", 7, 4096, steps, version, version, NULL, false};
    return database_open(folder, format, out, err);
}

static Database *opened_at(const char *folder, size_t version)
{
    Error err;
    Database *database;
    assert_ok(open_at(folder, version, &database, &err));
    return database;
}

static int64_t integer_of(Database *database, const char *query)
{
    Error err;
    g_auto(Transaction) tx = {0};
    int64_t value;
    assert_ok(database_read(database, &tx, &err) && sql_integer(&tx, SQL(query), &value, &err));
    return value;
}

static GBytes *contents_of(const char *folder)
{
    char *bytes;
    size_t length;
    ck_assert(g_file_get_contents(test_format("%s/notes.db", folder), &bytes, &length, NULL));
    return test_keep(g_bytes_new_take(bytes, length), (GDestroyNotify)g_bytes_unref);
}

TEST(each_migration_runs_once_and_in_order)
{
    const char *folder = temporary_folder();
    database_free(opened_at(folder, 1));
    database_free(opened_at(folder, 3));
    g_autoptr(Database) database = opened_at(folder, 3);
    ck_assert_int_eq(integer_of(database, "SELECT sum(stars) FROM notes"), 4);
    ck_assert_int_eq(integer_of(database, "PRAGMA user_version"), 3);
}

TEST(a_failed_migration_undoes_the_whole_upgrade)
{
    Error err;
    const char *folder = temporary_folder();
    g_autoptr(Database) database = NULL;
    database_free(opened_at(folder, 2));
    assert_fails(open_at(folder, 4, &database, &err), ERR_INTERNAL, "absent");
    database = opened_at(folder, 2);
    ck_assert_int_eq(integer_of(database, "SELECT stars FROM notes"), 3);
}

TEST(newer_and_foreign_files_are_refused_untouched)
{
    Error err;
    const char *folder = temporary_folder();
    Database *database;
    database_free(opened_at(folder, 3));
    GBytes *before = contents_of(folder);

    DatabaseFormat foreign = {"notes.db", 8, 4096, steps, 3, 3, NULL, false};
    assert_fails(open_at(folder, 2, &database, &err), ERR_CONFLICT, "newer fitd");
    assert_fails(database_open(folder, &foreign, &database, &err), ERR_CONFLICT, "is not fitd's");
    ck_assert(g_bytes_equal(before, contents_of(folder)));
}

TEST(a_file_that_is_no_database_is_refused)
{
    Error err;
    const char *folder = temporary_folder();
    Database *database;
    ck_assert(g_file_set_contents(test_format("%s/notes.db", folder), "milk, tea", -1, NULL));
    assert_fails(open_at(folder, 1, &database, &err), ERR_DAMAGED, "notes.db");
}

TEST(a_file_that_may_not_be_written_is_named_with_the_remedy)
{
    Error err;
    const char *folder = temporary_folder();
    g_autoptr(sqlite3) connection = NULL;
    database_free(opened_at(folder, 1));
    const char *path = test_format("%s/notes.db", folder);
    assert_ok(connection_open(path, SQLITE_OPEN_READONLY, &connection, &err));
    assert_fails(connection_run(connection, "DELETE FROM notes", &err), ERR_UNAVAILABLE,
                 "may write to the folder");
    assert_contains(err.message, "notes.db");
}

TEST(the_writer_has_the_durable_settings)
{
    static const struct {
        const char *query;
        int64_t value;
    } settings[] = {
        {"SELECT journal_mode = 'wal' FROM pragma_journal_mode", 1},
        {"PRAGMA synchronous", 2},
        {"PRAGMA secure_delete", 0},
        {"PRAGMA auto_vacuum", 2},
        {"PRAGMA foreign_keys", 1},
    };
    Error err;
    g_autoptr(Database) database = opened_at(temporary_folder(), 1);
    g_auto(Transaction) tx = {0};
    assert_ok(database_write(database, &tx, &err));
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        int64_t value;
        assert_ok(sql_integer(&tx, SQL(settings[i].query), &value, &err));
        ck_assert_msg(value == settings[i].value, "%s is wrong", settings[i].query);
    }
}

TEST(readers_neither_wait_for_a_write_nor_see_it_early)
{
    Error err;
    g_autoptr(Database) database = opened_at(temporary_folder(), 1);
    g_auto(Transaction) tx = {0};
    assert_ok(database_write(database, &tx, &err));
    assert_ok(sql_run(&tx, SQL("INSERT INTO notes VALUES (?)", sql_text("second")), &err));
    ck_assert_int_eq(integer_of(database, "SELECT count(*) FROM notes"), 1);
    assert_ok(transaction_commit(&tx, &err));
    ck_assert_int_eq(integer_of(database, "SELECT count(*) FROM notes"), 2);
}

static int64_t file_bytes(const char *folder, const char *name)
{
    struct stat status;
    ck_assert_int_eq(stat(test_format("%s/%s", folder, name), &status), 0);
    return status.st_size;
}

TEST(a_write_after_one_ahead_is_durable_and_both_reach_the_file)
{
    enum { BYTES = 9 << 20 };
    Error err;
    const char *folder = temporary_folder();
    g_autoptr(Database) database = opened_at(folder, 1);
    g_auto(Transaction) tx = {0};
    assert_ok(database_write_unsynced(database, &tx, &err));
    assert_ok(sql_run(&tx, SQL("INSERT INTO notes VALUES (zeroblob(?))", sql_int(BYTES)), &err));
    assert_ok(transaction_commit(&tx, &err));

    int64_t synchronous;
    assert_ok(database_write(database, &tx, &err));
    assert_ok(sql_integer(&tx, SQL("PRAGMA synchronous"), &synchronous, &err));
    ck_assert_int_eq(synchronous, 2);
    assert_ok(sql_run(&tx, SQL("INSERT INTO notes VALUES ('last')"), &err));
    assert_ok(transaction_commit(&tx, &err));

    while (file_bytes(folder, "notes.db") < BYTES) /* the test's time limit bounds this */
        g_usleep(5000);
    ck_assert_int_eq(integer_of(database, "SELECT count(*) FROM notes"), 3);
}

static void add_note(Database *database, int64_t bytes)
{
    Error err;
    assert_ok(
        sql_change(database, SQL("INSERT INTO notes VALUES (zeroblob(?))", sql_int(bytes)), &err));
}

TEST(an_idle_database_keeps_nothing_in_its_wal)
{
    const char *folder = temporary_folder();
    g_autoptr(Database) database = opened_at(folder, 1);
    add_note(database, 100000);
    while (file_bytes(folder, "notes.db-wal") > 0) /* the test's time limit bounds this */
        g_usleep(5000);
    ck_assert_int_gt(file_bytes(folder, "notes.db"), 100000);
}

/* Without the pin, the write after a whole checkpoint starts again at the head of the file. */
TEST(no_write_resets_the_wal_whoever_has_checkpointed)
{
    Error err;
    const char *folder = temporary_folder(), *path = test_format("%s/notes.db", folder);
    g_autoptr(Database) database = opened_at(folder, 1);
    g_autoptr(sqlite3) other = NULL;
    assert_ok(connection_open(path, SQLITE_OPEN_READWRITE, &other, &err));
    for (int round = 0; round < 3; round++) {
        add_note(database, 100000);
        assert_ok(connection_run(other, "PRAGMA wal_checkpoint", &err));

        /* Within one turn, so that the idle checkpoint cannot come between the two sizes. */
        g_auto(Transaction) tx = {0};
        assert_ok(database_write(database, &tx, &err));
        int64_t before = file_bytes(folder, "notes.db-wal");
        assert_ok(connection_run(tx.connection, "INSERT INTO notes VALUES (1); COMMIT", &err));
        ck_assert_int_gt(file_bytes(folder, "notes.db-wal"), before);
    }
}

typedef struct {
    Database *database;
    atomic_bool done;
} Readers;

/* Each read begins before the last one ends. */
static void read_without_a_gap(void *context)
{
    Readers *readers = context;
    Transaction reads[2] = {0};
    for (size_t i = 0; !readers->done; i ^= 1) {
        Error err;
        assert_ok(database_read(readers->database, &reads[i], &err));
        assert_ok(sql_run(&reads[i], SQL("SELECT count(*) FROM notes"), &err));
        transaction_clear(&reads[i ^ 1]);
        g_usleep(20000);
    }
    transaction_clear(&reads[0]);
    transaction_clear(&reads[1]);
}

TEST(overlapping_reads_do_not_let_the_wal_grow_without_bound)
{
    enum { NOTE_BYTES = 8 << 20, NOTES = 40, BOUND = (256 << 20) + 2 * NOTE_BYTES };
    const char *folder = temporary_folder();
    g_autoptr(Database) database = opened_at(folder, 1);
    Readers readers = {.database = database};
    g_autoptr(Pool) thread = pool_new("reader", 1, 0);
    pool_submit(thread, read_without_a_gap, &readers);

    int64_t peak = 0;
    for (int note = 0; note < NOTES; note++) {
        Error err;
        g_auto(Transaction) tx = {0};
        assert_ok(database_write_unsynced(database, &tx, &err));
        assert_ok(sql_run(&tx,
                          SQL("REPLACE INTO notes (rowid, text) VALUES (1, zeroblob(?))",
                              sql_int(NOTE_BYTES + note)),
                          &err));
        assert_ok(transaction_commit(&tx, &err));
        int64_t bytes = file_bytes(folder, "notes.db-wal");
        peak = MAX(peak, bytes);
    }
    readers.done = true;
    ck_assert_int_lt(peak, BOUND);
}

TEST_EACH(steady_writes_do_not_put_off_a_checkpoint, 2)
{
    enum { FIRST_BYTES = 100000, MAX_WRITES = 100 };
    const char *folder = temporary_folder();
    g_autoptr(Database) database = opened_at(folder, 1);
    Readers readers = {.database = database, .done = _i == 0};
    g_autoptr(Pool) thread = pool_new("reader", 1, 0);
    pool_submit(thread, read_without_a_gap, &readers);

    add_note(database, FIRST_BYTES);
    int writes = 0;
    for (; writes < MAX_WRITES && file_bytes(folder, "notes.db-wal") >= FIRST_BYTES; writes++) {
        add_note(database, 1);
        g_usleep(100000);
    }
    readers.done = true;
    ck_assert_int_lt(writes, MAX_WRITES);
}
