#include "fitd/store/models.h"

#include "blob.h"
#include "formats.h"

#define SELECT_VERSIONS                                                                            \
    "SELECT model, version, task, target, summary, EXISTS (SELECT 1 FROM aliases AS a WHERE"       \
    "  (a.model, a.version, alias) = (versions.model, versions.version, '" LIVE_ALIAS "'))"        \
    " FROM versions "
#define SELECT_ALIASES "SELECT alias, version, pinned FROM aliases "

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

static const char *name_of_move(AliasRecord alias, int64_t previous_version)
{
    if (!g_str_equal(alias.alias, LIVE_ALIAS))
        return "alias_set";
    if (alias.version == previous_version)
        return alias.pinned ? "pinned" : "unpinned";
    return alias.version > previous_version ? "promoted" : "rolled_back";
}

static bool alias_set(Transaction *tx, const char *model, AliasRecord alias, Attribution by,
                      int64_t job, Error *err)
{
    int64_t previous;
    TRY(sql_integer(tx,
                    SQL("SELECT version FROM aliases WHERE model = ? AND alias = ?",
                        sql_text(model), sql_text(alias.alias)),
                    &previous, err));
    TRY(sql_run(tx,
                SQL("INSERT INTO aliases (model, alias, version, pinned) VALUES (?1, ?2, ?3, ?4)"
                    " ON CONFLICT DO UPDATE SET version = ?3, pinned = ?4"
                    " WHERE (version, pinned) != (?3, ?4)",
                    sql_text(model), sql_text(alias.alias), sql_int(alias.version),
                    sql_int(alias.pinned)),
                err));
    EventRecord event = {model,       name_of_move(alias, previous), alias.version, by, job,
                         alias.alias, .previous_version = previous};
    return sqlite3_changes(tx->connection) == 0 || event_insert(tx, &event, err);
}

bool version_insert(Transaction *tx, const AddedVersion *added, int64_t job, int64_t *version,
                    Error *err)
{
    const VersionRecord *record = &added->version;
    TRY(sql_integer(tx,
                    SQL("INSERT INTO models (name, last_version) VALUES (?, 1) ON CONFLICT"
                        " DO UPDATE SET last_version = last_version + 1 RETURNING last_version",
                        sql_text(record->model)),
                    version, err));
    TRY(sql_run(tx,
                SQL("INSERT INTO versions (model, version, blob, task, target, summary, tags,"
                    " created) VALUES (?, ?, ?, ?, ?, ?, ?, " SQL_NOW ")",
                    sql_text(record->model), sql_int(*version), sql_int(added->blob),
                    sql_text(record->task), sql_text(record->target), sql_text(record->summary),
                    sql_text(record->tags ? record->tags : NO_TAGS)),
                err));
    TRY(key_insert(tx, &record->key, *version, err));

    /* The reason goes with the promotion or the refusal, if there is one. */
    Attribution decided = {added->caller, added->promotion};
    const char *kind = job ? "trained" : added->origin ? "copied" : "imported";
    bool is_decided = added->promoted || added->refused;
    EventRecord event = {record->model, kind, *version, decided, .job = job};
    if (is_decided || added->origin)
        event.by.reason = added->origin;
    TRY(event_insert(tx, &event, err));
    if (!is_decided)
        return true;
    if (added->promoted)
        return alias_set(tx, record->model, (AliasRecord){LIVE_ALIAS, *version, false}, decided,
                         job, err);
    return event_insert(tx, &(EventRecord){record->model, "refused", *version, decided, .job = job},
                        err);
}

bool store_add_version(Store *store, const AddedVersion *added, int64_t *version, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t number;
    TRY(database_write(store->models, &tx, err));
    TRY(version_insert(&tx, added, 0, &number, err));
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
                    version_record, arena, out, err) &&
           tags_read(&tx, out, arena, err);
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
    TRY(tags_read(&tx, versions, arena, err));
    return sql_list(&tx, SQL(SELECT_ALIASES "WHERE model = ? ORDER BY alias", name), alias_record,
                    arena, aliases, err);
}

bool store_set_alias(Store *store, const char *model, AliasRecord alias, Attribution by, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write(store->models, &tx, err));
    TRY(alias_set(&tx, model, alias, by, 0, err));
    return transaction_commit(&tx, err);
}

bool store_delete_alias(Store *store, const char *model, const char *alias, Attribution by,
                        Error *err)
{
    g_auto(Transaction) tx = {0};
    EventRecord event = {model, "alias_deleted", .by = by, .alias = alias};
    TRY(database_write(store->models, &tx, err));
    TRY(sql_integer(&tx,
                    SQL("DELETE FROM aliases WHERE model = ? AND alias = ? RETURNING version",
                        sql_text(model), sql_text(alias)),
                    &event.previous_version, err));
    TRY(event_insert(&tx, &event, err));
    return transaction_commit(&tx, err);
}

bool store_delete_version(Store *store, const char *model, int64_t version, Attribution by,
                          Error *err)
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
    TRY(event_insert(&tx, &(EventRecord){model, "deleted", version, .by = by}, err));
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

bool store_delete_model(Store *store, const char *model, const char *job_error, Attribution by,
                        bool *found, Error *err)
{
    SqlValue name = sql_text(model);
    const Sql steps[] = {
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
        TRY(jobs_abandon(&tx, "model = ?3", name, JOB_CANCELLED, job_error, err));
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
            TRY(sql_run(&tx, steps[i], err));
        TRY(event_insert(&tx, &(EventRecord){model, "model_deleted", .by = by}, err));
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
