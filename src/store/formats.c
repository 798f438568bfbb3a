/* A released migration is never edited: change a schema by adding one to the end of its list. */
#include "formats.h"

/* A blob is its chunks in order of position. They may be of any length. */
#define CREATE_CHUNKS                                                                              \
    "CREATE TABLE chunks ("                                                                        \
    "  blob INTEGER NOT NULL,"                                                                     \
    "  position INTEGER NOT NULL,"                                                                 \
    "  bytes BLOB NOT NULL,"                                                                       \
    "  UNIQUE (blob, position)"                                                                    \
    ") STRICT;"

/* `expires` is a Unix time. What `id` and `reply` hold depends on the request. */
#define CREATE_IDEMPOTENCY_KEYS                                                                    \
    "CREATE TABLE idempotency_keys ("                                                              \
    "  key TEXT PRIMARY KEY,"                                                                      \
    "  fingerprint TEXT NOT NULL,"                                                                 \
    "  expires INTEGER NOT NULL,"                                                                  \
    "  id INTEGER NOT NULL,"                                                                       \
    "  reply TEXT"                                                                                 \
    ") STRICT;"                                                                                    \
    "CREATE INDEX keys_by_expiry ON idempotency_keys (expires);"

/* Day 0 holds a version's latest rows, and the verdict on them as a few figures. Any other day,
 * from 1970 in UTC, holds that day's rows. `served` is a Unix time. */
#define CREATE_DRIFT                                                                               \
    "CREATE TABLE drift ("                                                                         \
    "  model TEXT NOT NULL,"                                                                       \
    "  version INTEGER NOT NULL,"                                                                  \
    "  day INTEGER NOT NULL,"                                                                      \
    "  served INTEGER NOT NULL,"                                                                   \
    "  row_count INTEGER NOT NULL,"                                                                \
    "  drifted_features INTEGER NOT NULL,"                                                         \
    "  max_psi REAL,"                                                                              \
    "  prediction_psi REAL,"                                                                       \
    "  prediction_drifted INTEGER NOT NULL,"                                                       \
    "  counts BLOB NOT NULL,"                                                                      \
    "  UNIQUE (model, version, day)"                                                               \
    ") STRICT;"                                                                                    \
    "CREATE INDEX drift_by_day ON drift (day);"

static const char *const models_migrations[] = {
    CREATE_CHUNKS

    /* A row outlives its model, so that no version number is used twice. */
    "CREATE TABLE models ("
    "  name TEXT PRIMARY KEY,"
    "  last_version INTEGER NOT NULL"
    ") STRICT, WITHOUT ROWID;"

    /* The task, target and summary repeat what the blob holds, for use without loading it. */
    "CREATE TABLE versions ("
    "  model TEXT NOT NULL REFERENCES models,"
    "  version INTEGER NOT NULL,"
    "  blob INTEGER NOT NULL UNIQUE,"
    "  task TEXT NOT NULL,"
    "  target TEXT,"
    "  summary TEXT NOT NULL,"
    "  created TEXT NOT NULL,"
    "  UNIQUE (model, version)"
    ") STRICT;"

    "CREATE TABLE aliases ("
    "  model TEXT NOT NULL,"
    "  alias TEXT NOT NULL,"
    "  version INTEGER NOT NULL,"
    "  pinned INTEGER NOT NULL,"
    "  PRIMARY KEY (model, alias),"
    "  FOREIGN KEY (model, version) REFERENCES versions (model, version)"
    ") STRICT, WITHOUT ROWID;"

    /* A job outlives its version and its generation, so it has no foreign keys. */
    "CREATE TABLE jobs ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  model TEXT NOT NULL,"
    "  state TEXT NOT NULL,"
    "  attempts INTEGER NOT NULL DEFAULT 0,"
    "  generation INTEGER NOT NULL,"
    "  memory INTEGER NOT NULL,"
    "  created TEXT NOT NULL,"
    "  started TEXT,"
    "  finished TEXT,"
    "  version INTEGER,"
    "  promoted INTEGER,"
    "  promotion TEXT,"
    "  error TEXT,"
    "  request TEXT NOT NULL"
    ") STRICT;"
    "CREATE INDEX jobs_by_state ON jobs (state);"
    "CREATE INDEX unfinished_jobs ON jobs (id) WHERE finished IS NULL;"

    /* One row, whose age tells a replica how far behind its copy is. */
    "CREATE TABLE heartbeat ("
    "  id INTEGER PRIMARY KEY CHECK (id = 1),"
    "  unix_microseconds INTEGER NOT NULL"
    ") STRICT;",

    CREATE_IDEMPOTENCY_KEYS

    /* Jobs are numbered as they finish, with no gaps, because the clock may be set back. */
    "ALTER TABLE jobs ADD COLUMN finish_order INTEGER;"
    "UPDATE jobs SET finish_order = place FROM"
    "  (SELECT id, row_number() OVER (ORDER BY finished, id) AS place"
    "   FROM jobs WHERE finished NOT NULL) AS ranked"
    "  WHERE jobs.id = ranked.id;"
    "CREATE INDEX jobs_by_finish_order ON jobs (finish_order);"
    "CREATE TRIGGER number_finished_job AFTER UPDATE OF finished ON jobs"
    "  WHEN old.finished IS NULL AND new.finished NOT NULL BEGIN"
    "  UPDATE jobs SET finish_order = (SELECT coalesce(max(finish_order), 0) + 1 FROM jobs)"
    "  WHERE id = new.id;"
    "END;",

    "ALTER TABLE jobs ADD COLUMN caller TEXT;"
    "ALTER TABLE jobs ADD COLUMN tags TEXT NOT NULL DEFAULT '{}';"
    "ALTER TABLE versions ADD COLUMN tags TEXT NOT NULL DEFAULT '{}';"

    /* An event outlives all that it names, so it has no foreign keys. */
    "CREATE TABLE history ("
    "  model TEXT NOT NULL,"
    "  number INTEGER NOT NULL,"
    "  time TEXT NOT NULL,"
    "  event TEXT NOT NULL,"
    "  version INTEGER,"
    "  caller TEXT,"
    "  reason TEXT,"
    "  job INTEGER,"
    "  alias TEXT,"
    "  previous_version INTEGER,"
    "  UNIQUE (model, number)"
    ") STRICT;"
    "CREATE INDEX history_by_event ON history (event, model, number);"
    "CREATE TRIGGER bound_history AFTER INSERT ON history BEGIN"
    "  DELETE FROM history WHERE model = new.model AND number <= new.number - 10000;"
    "END;"

    /* The events that the stored jobs, versions and aliases imply. Where the time of one is not
     * known, it gets that of the migration. */
    "WITH made AS (SELECT * FROM jobs WHERE state = 'succeeded'),"
    " undated (time, reason) AS (SELECT " SQL_NOW ", 'this happened before the history began'),"
    " events (model, time, step, event, version, reason, job, alias) AS ("
    "  SELECT model, finished, 0, 'trained', version,"
    "   iif(promotion LIKE '%promote=false', promotion, NULL), id, NULL"
    "   FROM made"
    "  UNION ALL SELECT model, finished, 1, iif(promoted, 'promoted', 'refused'), version,"
    "   promotion, id, iif(promoted, 'live', NULL)"
    "   FROM made WHERE promotion NOT LIKE '%promote=false'"
    "  UNION ALL SELECT model, finished, 0, state, NULL,"
    "   iif(json_valid(error), error ->> 'error', NULL), id, NULL"
    "   FROM jobs WHERE state IN ('failed', 'cancelled')"
    "  UNION ALL SELECT model, created, 0, 'added', version,"
    "   'it was imported, or its job was deleted, before the history began', NULL, NULL"
    "   FROM versions WHERE (model, version) NOT IN (SELECT model, version FROM made)"
    "  UNION ALL SELECT model, time, 2, iif(alias = 'live', 'pinned', 'alias_set'), version,"
    "   reason, NULL, alias FROM aliases, undated WHERE pinned"
    "  UNION ALL SELECT model, time, 3, 'deleted', version, reason, NULL, NULL FROM made, undated"
    "   WHERE (model, version) NOT IN (SELECT model, version FROM versions))"
    " INSERT INTO history (model, number, time, event, version, reason, job, alias)"
    " SELECT model, row_number() OVER (PARTITION BY model"
    "   ORDER BY step >= 2, time, job, version, step) AS number,"
    "  time, event, version, reason, job, alias"
    " FROM events WHERE model NOT NULL AND time NOT NULL ORDER BY model, number;",

    /* `setting` is a JSON object. The log's rows are a data set. */
    "CREATE TABLE logs ("
    "  model TEXT PRIMARY KEY,"
    "  setting TEXT NOT NULL"
    ") STRICT, WITHOUT ROWID;",
};

static const char *const datasets_migrations[] = {
    CREATE_CHUNKS

    /* A generation's id is that of the blob which holds its cells. */
    "CREATE TABLE generations ("
    "  id INTEGER PRIMARY KEY,"
    "  row_count INTEGER NOT NULL,"
    "  column_count INTEGER NOT NULL,"
    "  created TEXT NOT NULL,"
    "  warnings TEXT NOT NULL,"
    "  profile TEXT"
    ") STRICT;"

    "CREATE TABLE datasets ("
    "  name TEXT PRIMARY KEY,"
    "  generation INTEGER NOT NULL UNIQUE REFERENCES generations"
    ") STRICT, WITHOUT ROWID;",

    CREATE_IDEMPOTENCY_KEYS,

    CREATE_DRIFT,

    /* A generation with a `summary` has its rows in segments, and no blob. formats.h says what the
     * padding is for. */
    "CREATE TABLE padded_generations ("
    "  id INTEGER PRIMARY KEY,"
    "  row_count INTEGER NOT NULL,"
    "  column_count INTEGER NOT NULL,"
    "  created TEXT NOT NULL,"
    "  revision INTEGER NOT NULL,"
    "  padding BLOB NOT NULL,"
    "  warnings TEXT NOT NULL,"
    "  profile TEXT,"
    "  summary BLOB"
    ") STRICT;"
    "INSERT INTO padded_generations SELECT id, row_count, column_count, created, 0, " PADDING ","
    "  warnings, profile, NULL FROM generations;"
    "CREATE TEMP TABLE names AS SELECT * FROM datasets;"
    "DELETE FROM datasets;"
    "DROP TABLE generations;"
    "ALTER TABLE padded_generations RENAME TO generations;"
    "INSERT INTO datasets SELECT * FROM names;"
    "DROP TABLE names;"

    "CREATE TABLE segments ("
    "  id INTEGER PRIMARY KEY,"
    "  dataset TEXT NOT NULL,"
    "  padding BLOB NOT NULL,"
    "  moments BLOB NOT NULL,"
    "  hashes BLOB NOT NULL,"
    "  cells BLOB NOT NULL"
    ") STRICT;"
    "CREATE INDEX segments_by_dataset ON segments (dataset);"

    "CREATE TABLE segment_lists ("
    "  generation INTEGER NOT NULL REFERENCES generations ON DELETE CASCADE,"
    "  position INTEGER NOT NULL,"
    "  segment INTEGER NOT NULL,"
    "  row_count INTEGER NOT NULL,"
    "  bytes INTEGER NOT NULL,"
    "  PRIMARY KEY (generation, position)"
    ") STRICT, WITHOUT ROWID;",
};

static const char *const replica_migrations[] = {
    CREATE_DRIFT

    /* Requests that wait to be posted to the primary, in order of id. `created` is a Unix time. */
    "CREATE TABLE spool ("
    "  id INTEGER PRIMARY KEY,"
    "  created INTEGER NOT NULL,"
    "  row_count INTEGER NOT NULL,"
    "  key TEXT NOT NULL,"
    "  model TEXT NOT NULL,"
    "  path TEXT NOT NULL,"
    "  media_type TEXT NOT NULL,"
    "  body BLOB NOT NULL"
    ") STRICT;",
};

/* Small pages keep the many small commits cheap to replicate. */
const DatabaseFormat models_format = {
    .file = "models.db",
    .application_id = 0x6669744d, /* "fitM" */
    .page_size = 8192,
    .migrations = models_migrations,
    .migration_count = G_N_ELEMENTS(models_migrations),
    .min_migrations_to_read = 1,
    .referenced_blobs = "SELECT blob FROM versions",
};

const DatabaseFormat datasets_format = {
    .file = "datasets.db",
    .application_id = 0x66697444, /* "fitD" */
    .page_size = 32768,
    .erases = true,
    .migrations = datasets_migrations,
    .migration_count = G_N_ELEMENTS(datasets_migrations),
    .referenced_blobs = "SELECT id FROM generations",
};

const DatabaseFormat replica_format = {
    .file = "replica.db",
    .application_id = 0x66697452, /* "fitR" */
    .page_size = 8192,
    .migrations = replica_migrations,
    .migration_count = G_N_ELEMENTS(replica_migrations),
};
