#include "fitd/store/models.h"

#include "blob.h"
#include "formats.h"

#define SELECT_VERSIONS                                                                            \
    "SELECT model, version, task, target, summary, EXISTS (SELECT 1 FROM aliases AS a WHERE"       \
    "  (a.model, a.version, alias) = (versions.model, versions.version, '" LIVE_ALIAS "'))"        \
    " FROM versions "
#define SELECT_ALIASES "SELECT alias, version, pinned FROM aliases "

#define SET_ALIAS(model, record)                                                                   \
    SQL("REPLACE INTO aliases (model, alias, version, pinned) VALUES (?, ?, ?, ?)",                \
        sql_text(model), sql_text((record).alias), sql_int((record).version),                      \
        sql_int((record).pinned))

static void read_version(SqlRow *row, void *record)
{
    *(VersionRecord *)record = (VersionRecord){
        .model = row_text(row, 0),
        .version = row_integer(row, 1),
        .task = row_text(row, 2),
        .target = row_optional_text(row, 3),
        .summary = row_object(row, 4, DAMAGED_SUMMARY),
        .live = row_integer(row, 5),
    };
}

static void read_alias(SqlRow *row, void *record)
{
    *(AliasRecord *)record = (AliasRecord){
        .alias = row_text(row, 0),
        .version = row_integer(row, 1),
        .pinned = row_integer(row, 2),
    };
}

static const RecordType version_record = {sizeof(VersionRecord), read_version};
static const RecordType alias_record = {sizeof(AliasRecord), read_alias};

bool store_add_model_blob(Store *store, Saver model, int64_t *blob, Error *err)
{
    return blob_write(store->models, model, blob, err);
}

void store_discard_model_blob(Store *store, int64_t blob)
{
    blob_discard(store->models, blob);
}

bool version_insert(Transaction *tx, const VersionRecord *record, int64_t blob, bool promoted,
                    int64_t *version, Error *err)
{
    TRY(sql_integer(tx,
                    SQL("INSERT INTO models (name, last_version) VALUES (?, 1) ON CONFLICT"
                        " DO UPDATE SET last_version = last_version + 1 RETURNING last_version",
                        sql_text(record->model)),
                    version, err));
    TRY(sql_run(tx,
                SQL("INSERT INTO versions (model, version, blob, task, target, summary, created)"
                    " VALUES (?, ?, ?, ?, ?, ?, " SQL_NOW ")",
                    sql_text(record->model), sql_int(*version), sql_int(blob),
                    sql_text(record->task), sql_text(record->target), sql_text(record->summary)),
                err));
    TRY(key_insert(tx, &record->key, *version, err));
    AliasRecord live = {LIVE_ALIAS, *version, false};
    return !promoted || sql_run(tx, SET_ALIAS(record->model, live), err);
}

bool store_add_version(Store *store, const VersionRecord *record, int64_t blob, bool promoted,
                       int64_t *version, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t number;
    TRY(database_write(store->models, &tx, err));
    TRY(version_insert(&tx, record, blob, promoted, &number, err));
    TRY(transaction_commit(&tx, err));
    *version = number;
    return true;
}

bool store_load_version(Store *store, const char *model, int64_t version, Loader loader,
                        int64_t *blob, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t found;
    TRY(database_read(store->models, &tx, err));
    TRY(sql_integer(&tx,
                    SQL("SELECT blob FROM versions WHERE model = ? AND version = ?",
                        sql_text(model), sql_int(version)),
                    &found, err));
    if (found != 0)
        TRY(blob_read(&tx, found, loader, err));
    *blob = found;
    return true;
}

bool store_model_bytes(Store *store, const char *model, int64_t version, const char *alias,
                       int64_t *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    Sql sql = SQL("SELECT count(*) * ?4 FROM versions JOIN chunks USING (blob)"
                  " WHERE model = ?1 AND version = coalesce(nullif(?2, 0),"
                  " (SELECT version FROM aliases WHERE model = ?1 AND alias = ?3))",
                  sql_text(model), sql_int(version), sql_text(alias), sql_int(CHUNK_BYTES));
    return database_read(store->models, &tx, err) && sql_integer(&tx, sql, out, err);
}

bool store_find_version(Store *store, const char *model, int64_t version, Arena *arena,
                        const VersionRecord **out, Error *err)
{
    Sql sql =
        SQL(SELECT_VERSIONS "WHERE model = ? AND version = ?", sql_text(model), sql_int(version));
    return sql_find(store->models, sql, version_record, arena, out, err);
}

bool store_find_alias(Store *store, const char *model, const char *alias, Arena *arena,
                      const AliasRecord **out, Error *err)
{
    Sql sql = SQL(SELECT_ALIASES "WHERE model = ? AND alias = ?", sql_text(model), sql_text(alias));
    return sql_find(store->models, sql, alias_record, arena, out, err);
}

bool store_list_models(Store *store, NamePatterns patterns, Page page, Arena *arena, Listing *out,
                       Error *err)
{
    Sql sql = SQL(SELECT_VERSIONS
                  "JOIN models ON model = name AND version = coalesce("
                  "  (SELECT version FROM aliases WHERE model = name AND alias = '" LIVE_ALIAS "'),"
                  "  (SELECT max(version) FROM versions WHERE model = name))"
                  " WHERE allows_model(?, name) ORDER BY name LIMIT ? OFFSET ?",
                  sql_text(patterns.models), sql_int(page.limit), sql_int(page.offset));
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->models, &tx, err));
    return sql_page(&tx, sql,
                    SQL("SELECT count(DISTINCT model) FROM versions WHERE allows_model(?, model)",
                        sql_text(patterns.models)),
                    version_record, arena, out, err);
}

bool store_list_versions(Store *store, const char *model, Page page, Arena *arena,
                         Listing *versions, Listing *aliases, Error *err)
{
    SqlValue name = sql_text(model);
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->models, &tx, err));
    TRY(sql_page(&tx,
                 SQL(SELECT_VERSIONS "WHERE model = ? ORDER BY version LIMIT ? OFFSET ?", name,
                     sql_int(page.limit), sql_int(page.offset)),
                 SQL("SELECT count(*) FROM versions WHERE model = ?", name), version_record, arena,
                 versions, err));
    return sql_list(&tx, SQL(SELECT_ALIASES "WHERE model = ? ORDER BY alias", name), alias_record,
                    arena, aliases, err);
}

bool store_set_alias(Store *store, const char *model, AliasRecord alias, Error *err)
{
    return sql_change(store->models, SET_ALIAS(model, alias), err);
}

bool store_delete_alias(Store *store, const char *model, const char *alias, Error *err)
{
    return sql_change(
        store->models,
        SQL("DELETE FROM aliases WHERE model = ? AND alias = ?", sql_text(model), sql_text(alias)),
        err);
}

bool store_delete_version(Store *store, const char *model, int64_t version, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t blob;
    disk_reserve_release(store->reserve);
    TRY(database_write(store->models, &tx, err));
    TRY(sql_integer(&tx,
                    SQL("DELETE FROM versions WHERE model = ? AND version = ? RETURNING blob",
                        sql_text(model), sql_int(version)),
                    &blob, err));
    TRY(blob_delete(&tx, blob, err));
    return transaction_commit(&tx, err);
}

bool store_list_surplus_versions(Store *store, const char *model, size_t keep, Arena *arena,
                                 Listing *out, Error *err)
{
    Sql sql =
        SQL(SELECT_VERSIONS "WHERE model = ?1"
                            " AND version NOT IN (SELECT version FROM aliases WHERE model = ?1)"
                            " AND version NOT IN (SELECT version FROM versions WHERE model = ?1"
                            "                     ORDER BY version DESC LIMIT ?2)",
            sql_text(model), sql_int((int64_t)keep));
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->models, &tx, err));
    return sql_list(&tx, sql, version_record, arena, out, err);
}

bool store_delete_model(Store *store, const char *model, const char *job_error, bool *found,
                        Error *err)
{
    SqlValue name = sql_text(model);
    const Sql steps[] = {
        SQL("UPDATE jobs SET state = 'cancelled', error = ?, finished = " SQL_NOW
            " WHERE model = ? AND finished IS NULL",
            sql_text(job_error), name),
        SQL("DELETE FROM chunks WHERE blob IN (SELECT blob FROM versions WHERE model = ?)", name),
        SQL("DELETE FROM aliases WHERE model = ?", name),
        SQL("DELETE FROM versions WHERE model = ?", name),
    };
    g_auto(Transaction) tx = {0};
    int64_t exists;
    TRY(database_write(store->models, &tx, err));
    TRY(sql_integer(&tx,
                    SQL("SELECT EXISTS (SELECT 1 FROM versions WHERE model = ?1) OR"
                        " EXISTS (SELECT 1 FROM jobs WHERE model = ?1 AND finished IS NULL)",
                        name),
                    &exists, err));
    if (exists) {
        disk_reserve_release(store->reserve);
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
            TRY(sql_run(&tx, steps[i], err));
        TRY(transaction_commit(&tx, err));
    }
    *found = exists;
    return true;
}

void store_shrink_models(Store *store)
{
    database_shrink(store->models);
    disk_reserve_refill(store->reserve);
}
