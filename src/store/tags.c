/* The tags of versions. They are read apart from the other columns, since a replica's copy may be
 * too old to have them. */
#include "formats.h"

static void read_tags(SqlRow *row, void *record)
{
    *(const char **)record = row_object(row, 0, UNKNOWN_TAGS);
}

bool tags_read(Transaction *tx, Listing *versions, Arena *arena, Error *err)
{
    VersionRecord *records = versions->records;
    bool has_tags = false;
    TRY(versions->count == 0 || has_history_and_tags(tx, &has_tags, err));
    for (size_t i = 0; i < versions->count; i++) {
        Sql sql = SQL("SELECT tags FROM versions WHERE model = ? AND version = ?",
                      sql_text(records[i].model), sql_int(records[i].version));
        Listing found = {0};
        if (has_tags)
            TRY(sql_list(tx, sql, (RecordType){sizeof(char *), read_tags}, arena, &found, err));
        records[i].tags = found.count > 0 ? *(const char **)found.records : NO_TAGS;
    }
    return true;
}

bool store_find_tags(Store *store, const char *model, int64_t version, Arena *arena,
                     const char **out, Error *err)
{
    g_auto(Transaction) tx = {0};
    VersionRecord record = {.model = model, .version = version};
    TRY(database_read(store->models, &tx, err));
    TRY(tags_read(&tx, &(Listing){&record, 1, 1}, arena, err));
    *out = record.tags;
    return true;
}

bool store_set_tags(Store *store, const char *model, int64_t version, const char *tags,
                    Attribution by, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write(store->models, &tx, err));
    TRY(sql_run(
        &tx,
        SQL("UPDATE versions SET tags = ?1 WHERE model = ?2 AND version = ?3 AND tags != ?1",
            sql_text(tags), sql_text(model), sql_int(version)),
        err));
    if (sqlite3_changes(tx.connection) > 0)
        TRY(event_insert(&tx, &(EventRecord){model, "tagged", version, .by = by}, err));
    return transaction_commit(&tx, err);
}
