#include "blob.h"

#include "fitd/base/cancellation.h"
#include "fitd/base/log.h"

/* This is small because a quick change, such as moving an alias, has to wait for the transaction
 * in progress. */
enum { CHUNKS_PER_TRANSACTION = 8 };

typedef struct {
    Database *database;
    Transaction tx;
    int64_t blob, position;
    char *buffer; /* the start of the next chunk */
    size_t n_buffered;
} BlobWriter;

static bool put_chunk(BlobWriter *writer, Text bytes, Error *err)
{
    if (!writer->tx.database)
        TRY(database_write_unsynced(writer->database, &writer->tx, err));
    TRY(sql_run(&writer->tx,
                SQL("INSERT INTO chunks (blob, position, bytes) VALUES (?, ?, ?)",
                    sql_int(writer->blob), sql_int(writer->position), sql_blob(bytes)),
                err));
    return ++writer->position % CHUNKS_PER_TRANSACTION != 0 || transaction_commit(&writer->tx, err);
}

static bool write_bytes(void *context, const void *bytes, size_t count, Error *err)
{
    BlobWriter *writer = context;
    for (const char *next = bytes; count > 0;) {
        size_t length = MIN(count, CHUNK_BYTES - writer->n_buffered);
        if (length == CHUNK_BYTES) {
            TRY(put_chunk(writer, (Text){next, length}, err));
        } else {
            memcpy(writer->buffer + writer->n_buffered, next, length);
            writer->n_buffered = (writer->n_buffered + length) % CHUNK_BYTES;
            if (writer->n_buffered == 0)
                TRY(put_chunk(writer, (Text){writer->buffer, CHUNK_BYTES}, err));
        }
        next += length;
        count -= length;
    }
    return true;
}

static bool write_all(BlobWriter *writer, Saver saver, Error *err)
{
    TRY(saver.save(saver.object, (Sink){write_bytes, writer}, err));
    if (writer->n_buffered > 0)
        TRY(put_chunk(writer, (Text){writer->buffer, writer->n_buffered}, err));
    return !writer->tx.database || transaction_commit(&writer->tx, err);
}

int64_t blob_new_id(void)
{
    uint64_t random;
    sqlite3_randomness(sizeof random, &random);
    return (int64_t)(random >> 2) + 1;
}

bool blob_write(Database *database, Saver saver, int64_t *blob, Error *err)
{
    g_autofree char *buffer = g_malloc(CHUNK_BYTES);
    BlobWriter writer = {.database = database, .blob = blob_new_id(), .buffer = buffer};
    if (!write_all(&writer, saver, err)) {
        transaction_clear(&writer.tx);
        blob_discard(database, writer.blob);
        return false;
    }
    *blob = writer.blob;
    return true;
}

typedef struct {
    sqlite3_stmt *chunks;
    Text unread; /* of the current chunk */
} BlobReader;

static bool read_bytes(void *context, void *bytes, size_t count, Error *err)
{
    BlobReader *reader = context;
    for (char *next = bytes; count > 0;) {
        while (reader->unread.length == 0) {
            bool has_row;
            TRY(cancellation_check(err));
            TRY(sql_step(reader->chunks, &has_row, err));
            if (!has_row)
                return fail(err, ERR_DAMAGED, NULL, "the stored bytes end too soon");
            reader->unread.bytes = sqlite3_column_blob(reader->chunks, 0);
            reader->unread.length = (size_t)sqlite3_column_bytes(reader->chunks, 0);
        }
        size_t length = MIN(count, reader->unread.length);
        memcpy(next, reader->unread.bytes, length);
        reader->unread = (Text){reader->unread.bytes + length, reader->unread.length - length};
        next += length;
        count -= length;
    }
    return true;
}

bool blob_read(Transaction *tx, int64_t blob, Loader loader, Error *err)
{
    g_autoptr(sqlite3_stmt) chunks = NULL;
    TRY(sql_prepare(tx,
                    SQL("SELECT bytes FROM chunks WHERE blob = ? ORDER BY position", sql_int(blob)),
                    &chunks, err));
    BlobReader reader = {.chunks = chunks};
    return loader.load((Source){.read = read_bytes, .context = &reader}, loader.out, err);
}

bool blob_delete(Transaction *tx, int64_t blob, Error *err)
{
    return sql_run(tx, SQL("DELETE FROM chunks WHERE blob = ?", sql_int(blob)), err);
}

/* Deletes the chunks that a query lists, a few at a time, since erasing them fills the WAL. */
static bool delete_chunks(Database *database, const char *condition, int64_t blob, Error *err)
{
    /* The query reads the index alone, and none of the chunks. */
    g_autofree char *query = g_strdup_printf(
        "DELETE FROM chunks WHERE rowid IN (SELECT rowid FROM chunks WHERE %s blob NOT IN (%s)"
        " LIMIT %d) RETURNING 1",
        condition, database_format(database)->referenced_blobs,
        database_format(database)->erases ? CHUNKS_PER_TRANSACTION : -1);
    for (int64_t found = 1; found;)
        TRY(sql_delete_unused(database, SQL(query, sql_int(blob)), &found, err));
    return true;
}

bool blob_drop(Database *database, int64_t blob)
{
    Error err;
    if (delete_chunks(database, "blob = ? AND", blob, &err))
        return true;
    log_event(LOG_WARNING, "unused bytes stay until the next start: %s", err.message);
    return false;
}

void blob_discard(Database *database, int64_t blob)
{
    if (blob_drop(database, blob))
        database_shrink(database);
}

bool blob_sweep(Database *database, Error *err)
{
    return delete_chunks(database, "", 0, err);
}
