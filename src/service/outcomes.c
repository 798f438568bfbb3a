/* Gives outcomes to logged rows, and adds rows that were served elsewhere. An outcome that matches
 * no row waits in NAME@outcomes, in case its row is still on the way from a replica. */
#include "fitd/model/log_uploads.h"
#include "fitd/table/join.h"
#include "fitd/table/keys.h"
#include "fitd/table/write.h"
#include "parts.h"

/* The columns of this many of an upload's versions are known, besides those that the log has. */
enum { MAX_VERSIONS_READ = 8 };

/* A log's rows or waiting outcomes. A column is NULL if the table lacks it. */
typedef struct {
    const Column *time, *target, *outcome_time;
} OutcomeColumns;

static OutcomeColumns outcome_columns(const ModelLog *log, const Table *table, const char *target)
{
    const char *const *names = log->setting->values.columns.items;
    return (OutcomeColumns){table_find_exact(table, names[LOG_TIME]),
                            table_find_exact(table, target),
                            table_find_exact(table, names[LOG_OUTCOME_TIME])};
}

static bool has_value(const Column *column, size_t row)
{
    return column && column_is_present(column, row);
}

/* When a row got its outcome, or NaN if it has none. A row that came with one got it when served.
 */
static double time_of_outcome(OutcomeColumns columns, size_t row)
{
    if (!has_value(columns.target, row))
        return NAN;
    return (has_value(columns.outcome_time, row) ? columns.outcome_time : columns.time)
        ->numbers[row];
}

/* Copies the target and outcome_time from some rows of `outcomes`, as table_update does. */
static bool copy_outcomes(const Table *rows, const Table *outcomes, OutcomeColumns from,
                          const uint32_t *sources, Table **out, Error *err)
{
    g_autoptr(Table) changes = NULL;
    const size_t columns[] = {(size_t)(from.target - outcomes->columns),
                              (size_t)(from.outcome_time - outcomes->columns)};
    return table_select(outcomes, columns, G_N_ELEMENTS(columns), &changes, err) &&
           table_update(rows, changes, sources, out, err);
}

/* For each row, the last row that has the same key, or NO_CODE if its key lacks a value. */
static bool group_by_key(const ModelLog *log, const Table *rows, Arena *arena, const uint32_t **out,
                         Error *err)
{
    g_autoptr(KeySet) keys = NULL;
    return key_set_new(rows, log_index(&log->setting->values), false, &keys, err) &&
           key_set_match(keys, rows, arena, out, &(size_t){0}, err);
}

static bool rewrite_if_present(const ModelLog *log, const char *dataset,
                               const DatasetRewrite *rewrite, Error *err)
{
    return datasets_rewrite(log->logs->service, dataset, rewrite, err) ||
           err->kind == ERR_NOT_FOUND;
}

/* `flags` is NULL to drop every row that matches. */
static bool drop_matches(void *flags, const Table *segment, const uint32_t *matches,
                         Table **replacement, Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *kept;
    size_t count = 0;
    TRY(ARENA_NEW(&arena, kept, segment->rows, err));
    for (uint32_t r = 0; r < segment->rows; r++)
        if (matches[r] == NO_CODE || (flags && !((const bool *)flags)[matches[r]]))
            kept[count++] = r;
    return count == segment->rows || table_take(segment, kept, count, replacement, err);
}

/* Removes the waiting outcomes for the flagged rows of `keys`, or for all its rows with NULL. */
static bool forget_waiting(const ModelLog *log, const Table *keys, bool *flags, Error *err)
{
    DatasetRewrite rewrite = {.keys = keys, .rewrite = drop_matches, .context = flags};
    return rewrite_if_present(log, log->outcomes, &rewrite, err);
}

/* What the log holds for one key. */
typedef struct {
    bool has_rows, has_open_rows; /* an open row has no outcome yet */
    double last_outcome;          /* its time */
} KeyState;

typedef struct {
    const ModelLog *log;
    const Table *outcomes;
    OutcomeColumns columns;
    KeyState *keys; /* for the last outcome with each key */
    size_t unmatched;
    const char *reply;
} Matching;

static bool survey_segment(void *context, const Table *segment, const uint32_t *matches,
                           Table **replacement G_GNUC_UNUSED, Error *err G_GNUC_UNUSED)
{
    const Matching *matching = context;
    OutcomeColumns logged = outcome_columns(matching->log, segment, matching->columns.target->name);
    for (size_t r = 0; r < segment->rows; r++) {
        if (matches[r] == NO_CODE)
            continue;
        KeyState *key = &matching->keys[matches[r]];
        double time = time_of_outcome(logged, r);
        key->last_outcome = key->has_rows ? fmax(key->last_outcome, time) : time;
        key->has_open_rows |= isnan(time);
        key->has_rows = true;
    }
    return true;
}

static bool cells_equal(const Column *a, size_t a_row, const Column *b, size_t b_row)
{
    if (a->type != b->type)
        return false;
    return a->codes ? text_equal(dictionary_text(a->levels, a->codes[a_row]),
                                 dictionary_text(b->levels, b->codes[b_row]))
                    : a->numbers[a_row] == b->numbers[b_row];
}

static bool takes_outcome(const Matching *matching, OutcomeColumns logged, size_t row,
                          uint32_t outcome)
{
    const KeyState *key = &matching->keys[outcome];
    double time = time_of_outcome(logged, row);
    if (key->has_open_rows)
        return isnan(time);
    return time == key->last_outcome &&
           !cells_equal(logged.target, row, matching->columns.target, outcome);
}

static bool label_segment(void *context, const Table *segment, const uint32_t *matches,
                          Table **replacement, Error *err)
{
    const Matching *matching = context;
    OutcomeColumns logged = outcome_columns(matching->log, segment, matching->columns.target->name);
    g_auto(Arena) arena = {0};
    uint32_t *sources;
    bool changes = false;
    TRY(ARENA_NEW(&arena, sources, segment->rows, err));
    for (size_t r = 0; r < segment->rows; r++) {
        bool takes = matches[r] != NO_CODE && takes_outcome(matching, logged, r, matches[r]);
        sources[r] = takes ? matches[r] : NO_CODE;
        changes |= takes;
    }
    return !changes ||
           copy_outcomes(segment, matching->outcomes, matching->columns, sources, replacement, err);
}

static bool give_reply(void *matching, const char **reply, Error *err G_GNUC_UNUSED)
{
    *reply = ((const Matching *)matching)->reply;
    return true;
}

static void warn_of_unmatched(const Table *outcomes, size_t key_width, size_t count, size_t first,
                              Warnings *warnings)
{
    g_auto(Writer) key = {0};
    write_object(&key, NULL);
    for (size_t k = 0; k < key_width; k++)
        column_write_cell(&outcomes->columns[k], first, &key, outcomes->columns[k].name);
    write_end(&key);
    warn(warnings, "outcomes_unmatched",
         "outcomes (%zu) match no logged row, such as that of %.*s; check the keys. Each waits in "
         "case a row that was served earlier has yet to arrive",
         count, TEXT_EXCERPT(buffer_text(&key.buffer)));
}

static bool write_counts(const Matching *matching, const Warnings *warnings, Writer *out,
                         Error *err)
{
    write_object(out, NULL);
    write_string(out, "model", matching->log->model);
    write_count(out, "matched", matching->outcomes->rows - matching->unmatched);
    write_count(out, "unmatched", matching->unmatched);
    write_warnings(out, warnings);
    write_end(out);
    return writer_finish(out, err);
}

/* Counts the unmatched outcomes, and lists those that must wait. */
static bool count_matches(Matching *matching, Table **waiting, Warnings *warnings, Error *err)
{
    const Table *outcomes = matching->outcomes;
    Names index = log_index(&matching->log->setting->values);
    g_auto(Arena) arena = {0};
    const uint32_t *groups;
    uint32_t *listed;
    size_t count = 0, unmatched = 0, first = 0;
    TRY(group_by_key(matching->log, outcomes, &arena, &groups, err));
    TRY(ARENA_NEW(&arena, listed, outcomes->rows, err));
    for (uint32_t r = 0; r < outcomes->rows; r++) {
        if (groups[r] != NO_CODE && matching->keys[groups[r]].has_rows)
            continue;
        if (unmatched++ == 0)
            first = r;
        if (groups[r] == r)
            listed[count++] = r;
    }
    if (unmatched > 0)
        warn_of_unmatched(outcomes, index.count, unmatched, first, warnings);
    matching->unmatched = unmatched;
    return table_take(outcomes, listed, count, waiting, err);
}

/* The claim is stored by the last commit, and the earlier ones do no harm if they are repeated. */
static bool match_outcomes(const ModelLog *log, const Table *outcomes,
                           const IdempotencyClaim *claim, Writer *out, Warnings *warnings,
                           Error *err)
{
    Service *service = log->logs->service;
    Names index = log_index(&log->setting->values);
    g_auto(Arena) arena = {0};
    g_autoptr(Table) waiting = NULL;
    Matching matching = {log, outcomes,
                         .columns =
                             outcome_columns(log, outcomes, outcomes->columns[index.count].name)};
    DatasetRewrite rewrite = {.keys = outcomes, .rewrite = survey_segment, .context = &matching};
    TRY(ARENA_NEW(&arena, matching.keys, outcomes->rows, err));
    TRY(datasets_rewrite(service, log->dataset, &rewrite, err));
    TRY(count_matches(&matching, &waiting, warnings, err));
    /* A warning may quote a key, which an erasure would not find in a stored reply. */
    g_auto(Writer) stored = {0};
    TRY(write_counts(&matching, warnings, out, err) &&
        write_counts(&matching, &(Warnings){0}, &stored, err));
    matching.reply = stored.buffer.bytes;

    TRY(forget_waiting(log, outcomes, NULL, err));
    if (waiting->rows > 0)
        TRY(datasets_add(service, log->outcomes, waiting, (DatasetRoles){.index = index}, NULL,
                         NULL, err));
    rewrite.rewrite = label_segment;
    rewrite.finish = give_reply;
    rewrite.claim = claim;
    return datasets_rewrite(service, log->dataset, &rewrite, err);
}

/* Each call has a time of its own, so that the rows which got a key's last outcome can be told. */
static double next_outcome_time(ModelLog *log)
{
    log->last_outcome = MAX(g_get_real_time() / 1000, log->last_outcome + 1);
    return (double)log->last_outcome / 1000;
}

static bool find_log(Service *service, const char *model, LoadedModel *loaded, ModelLog **out,
                     Error *err)
{
    TRY(log_load_model(service, model, loaded, err));
    *out = logs_find(service->logs, model);
    return *out || no_such_log(model, err);
}

bool prediction_log_add_outcomes(Service *service, const char *model, const Upload *upload,
                                 const IdempotencyClaim *claim, Writer *out, Error *err)
{
    if (claim->is_repeat) {
        write_raw(out, NULL, text_of(claim->reply));
        return true;
    }
    g_auto(LoadedModel) loaded = {0};
    g_auto(Warnings) warnings = {0};
    g_autoptr(Table) outcomes = NULL;
    ModelLog *log;
    TRY(find_log(service, model, &loaded, &log, err));
    LOCK_SCOPE(&log->writing);
    TRY((log->setting || no_such_log(model, err)) && log_flush(log, err));
    TRY(log_read_outcomes(&log->setting->values, loaded.model, upload, next_outcome_time(log),
                          &outcomes, &warnings, err));
    TRY(log_create_if_absent(log, loaded.model, err));
    TRY(match_outcomes(log, outcomes, claim, out, &warnings, err));
    recent_scores_expire(service);
    return true;
}

/* Rows from elsewhere, as they take the outcomes that were waiting for them. */
typedef struct {
    const ModelLog *log;
    const Table *rows;
    OutcomeColumns columns;
    const char *target;
    const uint32_t *groups;
    bool *is_used; /* for the last row with each key: some row has taken its outcome */
    Table *labelled;
    size_t taken;
} Arrival;

static bool take_waiting(void *context, const Table *segment, const uint32_t *matches,
                         Table **replacement G_GNUC_UNUSED, Error *err)
{
    Arrival *arrival = context;
    OutcomeColumns waiting = outcome_columns(arrival->log, segment, arrival->target);
    size_t rows = arrival->rows->rows;
    g_auto(Arena) arena = {0};
    uint32_t *of_group, *sources;
    TRY(ARENA_NEW(&arena, of_group, rows, err) && ARENA_NEW(&arena, sources, rows, err));
    memset(of_group, 0xFF, rows * sizeof *of_group); /* NO_CODE */
    for (uint32_t r = 0; r < segment->rows; r++)
        if (matches[r] != NO_CODE && has_value(waiting.target, r))
            of_group[matches[r]] = r;
    size_t before = arrival->taken;
    for (size_t r = 0; r < rows; r++) {
        uint32_t group = arrival->groups[r], outcome = group == NO_CODE ? NO_CODE : of_group[group];
        bool takes = outcome != NO_CODE && !has_value(arrival->columns.target, r) &&
                     arrival->columns.time->numbers[r] <= time_of_outcome(waiting, outcome);
        sources[r] = takes ? outcome : NO_CODE;
        if (takes)
            arrival->is_used[group] = true;
        arrival->taken += takes;
    }
    if (arrival->taken == before)
        return true;
    g_autoptr(Table) earlier = g_steal_pointer(&arrival->labelled);
    return copy_outcomes(earlier, segment, waiting, sources, &arrival->labelled, err);
}

static bool find_waiting(Arrival *arrival, Arena *arena, Error *err)
{
    const ModelLog *log = arrival->log;
    DatasetRewrite rewrite = {.keys = arrival->rows, .rewrite = take_waiting, .context = arrival};
    size_t waiting;
    TRY(datasets_count_rows(log->logs->service, log->outcomes, &waiting, err));
    if (waiting == 0 || !arrival->target)
        return true;
    arrival->columns = outcome_columns(log, arrival->rows, arrival->target);
    return group_by_key(log, arrival->rows, arena, &arrival->groups, err) &&
           ARENA_NEW(arena, arrival->is_used, arrival->rows->rows, err) &&
           rewrite_if_present(log, log->outcomes, &rewrite, err);
}

static bool has_any_value(const Table *rows, const char *name)
{
    size_t c;
    bool has_column = table_find(rows, name, NULL, &c, &(Error){0});
    for (size_t r = 0; has_column && r < rows->rows; r++)
        if (has_value(&rows->columns[c], r))
            return true;
    return false;
}

static bool store_arrived(ModelLog *log, const UploadedRows *uploaded,
                          const IdempotencyClaim *claim, const Warnings *warnings, Writer *out,
                          Error *err)
{
    g_auto(Arena) arena = {0};
    const Table *rows = uploaded->table;
    Arrival arrival = {log, rows, .target = uploaded->target, .labelled = table_ref(rows)};
    bool found = find_waiting(&arrival, &arena, err);
    g_autoptr(Table) labelled = arrival.labelled;
    TRY(found);
    write_object(out, NULL);
    write_string(out, "model", log->model);
    write_count(out, "rows", rows->rows);
    write_count(out, "matched", arrival.taken);
    write_warnings(out, warnings);
    write_end(out);
    TRY(writer_finish(out, err));
    TRY(log_store_rows(log, labelled, uploaded->not_features, claim, out->buffer.bytes, err));
    log->kept += rows->rows;
    if (uploaded->target && has_any_value(labelled, uploaded->target))
        recent_scores_expire(log->logs->service);

    /* The rows are stored, so the call has succeeded. An outcome that stays will expire. */
    if (arrival.taken > 0)
        forget_waiting(log, rows, arrival.is_used, &(Error){0});
    return true;
}

/* Lists the current version, and then those of the upload's rows that still exist. */
static bool load_versions(const ModelLog *log, const LoadedModel *current, const Upload *upload,
                          Arena *arena, const Model **models, size_t *count, Error *err)
{
    int64_t versions[MAX_VERSIONS_READ];
    size_t named;
    TRY(log_read_versions(&log->setting->values, upload, versions, MAX_VERSIONS_READ, &named, err));
    models[0] = current->model;
    *count = 1;
    for (size_t i = 0; i < named; i++) {
        ModelRef ref = model_ref_to_version(log->model, versions[i]);
        LoadedModel loaded = {0};
        if (versions[i] == current->version)
            continue;
        if (!models_load(log->logs->service, &ref, &loaded, err)) {
            TRY(err->kind == ERR_NOT_FOUND);
            continue;
        }
        arena_adopt(arena, loaded.model, (GDestroyNotify)model_unref);
        models[(*count)++] = loaded.model;
    }
    return true;
}

bool prediction_log_add_rows(Service *service, const char *model, const Upload *upload,
                             const IdempotencyClaim *claim, Writer *out, Error *err)
{
    if (claim->is_repeat) {
        write_raw(out, NULL, text_of(claim->reply));
        return true;
    }
    g_auto(Arena) arena = {0};
    g_auto(LoadedModel) loaded = {0};
    g_auto(Warnings) warnings = {0};
    g_autoptr(Table) headings = NULL;
    const Model *models[1 + MAX_VERSIONS_READ];
    size_t model_count;
    UploadedRows uploaded;
    ModelLog *log;
    TRY(find_log(service, model, &loaded, &log, err));
    LOCK_SCOPE(&log->writing);
    TRY(log->setting || no_such_log(model, err));
    if (!log->setting->values.enabled)
        return fail(err, ERR_CONFLICT, NULL,
                    "the log of \"%s\" is turned off; turn it on with PUT /v1/models/%s/log", model,
                    model);
    TRY(log_create_if_absent(log, loaded.model, err));
    TRY(datasets_headings(service, log->dataset, &headings, err));
    TRY(load_versions(log, &loaded, upload, &arena, models, &model_count, err));
    TRY(log_read_rows(&log->setting->values, models, model_count, headings, upload, &arena,
                      &uploaded, &warnings, err));
    arena_adopt(&arena, uploaded.table, (GDestroyNotify)table_unref);
    return store_arrived(log, &uploaded, claim, &warnings, out, err);
}
