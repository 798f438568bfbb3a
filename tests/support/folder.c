#include "folder.h"

#include <sqlite3.h>

const char *query_database(Daemon *daemon, const char *file, const char *sql)
{
    sqlite3 *database;
    sqlite3_stmt *statement;
    ck_assert(!sqlite3_open(test_format("%s/%s", daemon_folder(daemon), file), &database));
    ck_assert(!sqlite3_prepare_v2(database, sql, -1, &statement, NULL));
    bool has_row = sqlite3_step(statement) == SQLITE_ROW;
    const char *value = has_row ? test_format("%s", sqlite3_column_text(statement, 0)) : "";
    ck_assert(!sqlite3_finalize(statement));
    sqlite3_close(database);
    return value;
}

void assert_intact(Daemon *daemon)
{
    const char *files[] = {"models.db", "datasets.db"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        ck_assert_str_eq(query_database(daemon, files[i], "PRAGMA integrity_check"), "ok");
        ck_assert_str_eq(query_database(daemon, files[i], "PRAGMA foreign_key_check"), "");
    }
}

bool folder_has_text(Daemon *daemon, const char *text)
{
    g_autoptr(GDir) entries = g_dir_open(daemon_folder(daemon), 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(daemon_folder(daemon), name, NULL), *bytes = NULL;
        size_t length;
        ck_assert(g_file_get_contents(path, &bytes, &length, NULL));
        if (memmem(bytes, length, text, strlen(text)))
            return true;
    }
    return false;
}
