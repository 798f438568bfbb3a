/* Uploads, appends, updates and deletions. change.h says how each is stored. */
#include "change.h"
#include "fitd/base/log.h"
#include "fitd/table/join.h"
#include "fitd/table/keys.h"
#include "fitd/table/where.h"
#include "parts.h"
#include "preconditions.h"
#include "segment_parts.h"

bool datasets_check_writable(const char *name, Error *err)
{
    if (g_str_has_suffix(name, LOG_SUFFIX) || g_str_has_suffix(name, OUTCOMES_SUFFIX))
        return fail(err, ERR_INVALID, NULL,
                    "a model's log takes no rows by this call; post labels to "
                    "/v1/models/NAME/outcomes, or served rows to /v1/models/NAME/log/rows");
    return name_check(name, "data set", err);
}

/* Opens a reply with the profile. It is written before the commit, so that nothing can fail once
 * the change is made. */
static void begin_reply(const Change *change, Writer *out)
{
    write_object(out, NULL);
    write_string(out, "name", change->name);
    profile_write(&change->view.profile, out);
    write_warnings(out, &change->view.warnings);
}

/* Loads the profile of the data set that an upload replaces, if there is one that can be read. */
static bool find_profile(Store *store, const char *name, Profile *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const DatasetRecord *record;
    int64_t generation;
    TRY(store_named_generation(store, name, &generation, err));
    if (!store_find_generation(store, generation, &arena, &record, err))
        return err->kind == ERR_DAMAGED;
    Text summary = record ? record->summary : (Text){0};
    return summary.length == 0 || profile_load(source_from(&summary), out, err) ||
           err->kind == ERR_DAMAGED;
}

static bool set_key(Profile *profile, const Table *table, Names key, Error *err)
{
    if (key.count == 0)
        return true;
    if (table->columns[0].type == COLUMN_BASKET)
        return fail(err, ERR_INVALID, "key", "baskets have no columns to be a key");
    const char **names;
    TRY(ARENA_NEW(&profile->arena, names, key.count, err));
    for (size_t k = 0, c; k < key.count; k++) {
        TRY(table_find(table, key.items[k], "key", &c, err));
        names[k] = table->columns[c].name;
    }
    g_autoptr(KeySet) keys = NULL;
    profile->index_is_key = true;
    return profile_set_roles(profile, (Names){names, key.count}, (Names){0}, err) &&
           key_set_new(table, profile->index, true, &keys, err);
}

/* An upload that names no key keeps the old one. Or else the job that posts late labels would begin
 * to fail, or to add rows where it had updated them. */
static bool keep_key(Change *change, const Table *table, Error *err)
{
    g_auto(Profile) old = {0};
    TRY(find_profile(change->view.service->store, change->name, &old, err));
    if (!old.index_is_key || set_key(&change->view.profile, table, old.index, err))
        return true;
    g_autofree char *key = names_join(old.index);
    if (blames_input(err))
        error_reword(err, "the data set keeps its key (%s) unless you upload with key=, and %s",
                     key, err->message);
    return false;
}

/* The caller holds the data set's lock. */
static bool store_table(Service *service, const char *name, const Dataset *dataset, Names key,
                        Conditional *conditional, bool *replaced, Writer *out, Error *err)
{
    g_auto(Change) change = {.conditional = conditional};
    change_begin_new(service, name, &change);
    TRY(key.items ? set_key(&change.view.profile, dataset->table, key, err)
                  : keep_key(&change, dataset->table, err));
    warnings_extend(&change.view.warnings, &dataset->warnings);
    TRY(change_append(&change, dataset->table, err) && change_finish(&change, err));
    begin_reply(&change, out);
    write_end(out);
    return writer_finish(out, err) && change_commit(&change, NULL, NULL, replaced, err);
}

bool datasets_put(Service *service, const char *name, const Dataset *dataset, Names key,
                  Conditional *conditional, bool *replaced, Writer *out, Error *err)
{
    TRY(datasets_check_writable(name, err));
    LOCK_SCOPE(dataset_lock(service, name));
    TRY(check_preconditions(service, name, conditional, err));
    return store_table(service, name, dataset, key, conditional, replaced, out, err);
}

bool datasets_reread(Service *service, const char *name, const ReadOptions *options,
                     Conditional *conditional, Writer *out, Error *err)
{
    TRY(datasets_check_writable(name, err));
    LOCK_SCOPE(dataset_lock(service, name));
    g_auto(Dataset) old = {0}, read = {0};
    TRY(check_preconditions(service, name, conditional, err));
    TRY(datasets_open(service, name, &old, err));
    TRY(table_reread(old.table, &old.warnings, options, &read.table, &read.warnings, err));
    dataset_clear(&old); /* so that the commit can drop its segments */
    return store_table(service, name, &read, (Names){0}, conditional, NULL, out, err);
}

bool datasets_add(Service *service, const char *name, const Table *rows, DatasetRoles roles,
                  const IdempotencyClaim *claim, const char *reply, Error *err)
{
    LOCK_SCOPE(dataset_lock(service, name));
    g_auto(Change) change = {0};
    if (!change_begin(service, name, &change, err)) {
        TRY(err->kind == ERR_NOT_FOUND);
        change_clear(&change);
        change_begin_new(service, name, &change);
    }
    TRY(profile_set_roles(&change.view.profile, roles.index, roles.not_features, err));
    return change_append(&change, rows, err) && change_finish(&change, err) &&
           change_commit(&change, claim, reply, NULL, err);
}

/* The rows that a rewrite looks for: by `where` if there are no keys. */
typedef struct {
    const Where *where;
    const KeySet *keys;
    WantedKeys wanted;
} RowSearch;

static bool match_rows(const RowSearch *search, const Table *segment, Arena *arena,
                       const uint32_t **out, size_t *count, Error *err)
{
    if (search->keys)
        return key_set_match(search->keys, segment, arena, out, count, err);
    const bool *flags;
    uint32_t *matches;
    TRY(where_match(search->where, segment, arena, &flags, count, err));
    TRY(ARENA_NEW(arena, matches, segment->rows, err));
    for (size_t r = 0; r < segment->rows; r++)
        matches[r] = flags[r] ? 0 : NO_CODE;
    *out = matches;
    return true;
}

static bool rewrite_segment(Change *change, size_t i, const RowSearch *search,
                            const DatasetRewrite *rewrite, Error *err)
{
    const DatasetView *view = &change->view;
    bool may_hold;
    TRY(search->keys ? segment_may_hold(view->service->store, view_segment(view, i).id,
                                        search->wanted, &may_hold, err)
                     : view_may_match(view, i, search->where, &may_hold, err));
    if (!may_hold)
        return true;
    g_auto(Arena) arena = {0};
    g_autoptr(Table) segment = NULL, replacement = NULL;
    const uint32_t *matches;
    size_t count;
    TRY(view_load_segment(view, i, &segment, err));
    TRY(match_rows(search, segment, &arena, &matches, &count, err));
    TRY(count == 0 || rewrite->rewrite(rewrite->context, segment, matches, &replacement, err));
    return !replacement || change_replace(change, i, segment, replacement, err);
}

static bool rewrite_rows(Change *change, const DatasetRewrite *rewrite, Error *err)
{
    const Profile *profile = &change->view.profile;
    g_auto(Arena) arena = {0};
    g_autoptr(KeySet) keys = NULL;
    g_autoptr(Table) checked = NULL;
    RowSearch search = {.where = rewrite->where, .wanted.index = profile->index};
    if (rewrite->where || !rewrite->keys) {
        TRY(table_where(profile->headings, rewrite->where, &checked, err));
    } else {
        TRY(key_set_new(rewrite->keys, profile->index, profile->index_is_key, &keys, err));
        TRY(key_hashes(rewrite->keys, profile->index, &arena, &search.wanted.hashes,
                       &search.wanted.count, err));
        search.keys = keys;
    }
    for (size_t i = 0; i < change->view.segments->len; i++)
        TRY(rewrite_segment(change, i, &search, rewrite, err));
    return true;
}

bool datasets_rewrite(Service *service, const char *name, const DatasetRewrite *rewrite, Error *err)
{
    LOCK_SCOPE(dataset_lock(service, name));
    g_auto(Change) change = {0};
    const char *reply = NULL;
    TRY(change_begin(service, name, &change, err) && rewrite_rows(&change, rewrite, err));
    TRY(!rewrite->finish || rewrite->finish(rewrite->context, &reply, err));
    if (change.removed->len == 0 && !(rewrite->claim && rewrite->claim->key))
        return true;
    return change_finish(&change, err) && change_commit(&change, rewrite->claim, reply, NULL, err);
}

/* The rows in which `matches` is NO_CODE. */
static bool take_unmatched(const Table *table, const uint32_t *matches, Table **out, Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *rows;
    size_t count = 0;
    TRY(ARENA_NEW(&arena, rows, table->rows, err));
    for (uint32_t r = 0; r < table->rows; r++)
        if (matches[r] == NO_CODE)
            rows[count++] = r;
    return table_take(table, rows, count, out, err);
}

typedef struct {
    const Table *rows;
    uint32_t *updated; /* for each of them, NO_CODE until its key is found */
} KeyedUpdate;

static bool update_segment(void *context, const Table *segment, const uint32_t *matches,
                           Table **replacement, Error *err)
{
    KeyedUpdate *update = context;
    for (uint32_t r = 0; r < segment->rows; r++)
        if (matches[r] != NO_CODE)
            update->updated[matches[r]] = r;
    return table_update(segment, update->rows, matches, replacement, err);
}

/* Updates the rows whose keys are known, and gives the others. */
static bool update_known_rows(Change *change, const Table *rows, Table **others, Error *err)
{
    if (!change->view.profile.index_is_key) {
        *others = table_ref(rows);
        return true;
    }
    g_auto(Arena) arena = {0};
    KeyedUpdate update = {.rows = rows};
    TRY(ARENA_NEW(&arena, update.updated, rows->rows, err));
    memset(update.updated, 0xFF, rows->rows * sizeof *update.updated);
    DatasetRewrite rewrite = {.keys = rows, .rewrite = update_segment, .context = &update};
    return rewrite_rows(change, &rewrite, err) && take_unmatched(rows, update.updated, others, err);
}

/* An erasure takes the profile out of a stored reply, and today's then stands in for it. */
static bool repeat_reply(Service *service, const char *name, const char *reply, Writer *out,
                         Error *err)
{
    write_object(out, NULL);
    TRY(g_str_has_prefix(reply, "{\"name\"") ||
        datasets_write_members(service, name, NULL, out, err));
    write_raw_members(out, text_of(reply));
    write_end(out);
    return true;
}

bool datasets_append(Service *service, const char *name, const Upload *upload,
                     const IdempotencyClaim *claim, Conditional *conditional, Writer *out,
                     Error *err)
{
    TRY(datasets_check_writable(name, err));
    if (claim->is_repeat)
        return repeat_reply(service, name, claim->reply, out, err);
    LOCK_SCOPE(dataset_lock(service, name));
    g_auto(Change) change = {.conditional = conditional};
    g_autoptr(Table) rows = NULL, added = NULL;
    TRY(check_preconditions(service, name, conditional, err));
    TRY(change_begin(service, name, &change, err));
    TRY(profile_read_rows(&change.view.profile, upload, &rows, &change.view.warnings, err));
    TRY(update_known_rows(&change, rows, &added, err));
    TRY(change_append(&change, added, err) && change_finish(&change, err));
    begin_reply(&change, out);
    write_count(out, "added", added->rows);
    write_count(out, "updated", rows->rows - added->rows);
    write_end(out);
    return writer_finish(out, err) && change_commit(&change, claim, out->buffer.bytes, NULL, err);
}

/* Erases what the data set no longer lists. Returns false if some of that must wait. It runs even
 * if nothing was deleted, so that repeating a deletion that a crash cut short completes it. */
static bool erase(Service *service, const char *name)
{
    int64_t last_id = segments_last_id(service->segments), left = 0;
    bool emptied = false;
    Error err;
    pthread_mutex_lock(merger_lock(service->merger));
    segments_sweep(service->segments);
    bool counted = store_count_former_segments(service->store, name, last_id, &left, &err);
    pthread_mutex_unlock(merger_lock(service->merger));
    if (!store_erase_copies(service->store, name, &emptied, &err) || !counted)
        log_event(LOG_WARNING, "copies of rows deleted from %s may remain: %s", name, err.message);
    return counted && left == 0 && emptied;
}

static bool drop_matches(void *store, const Table *segment, const uint32_t *matches,
                         Table **replacement, Error *err)
{
    store_make_room_to_delete(store);
    return take_unmatched(segment, matches, replacement, err);
}

/* Erasing from a log also erases its waiting outcomes, which a refused request must not do. */
static bool prepare_to_erase(Service *service, const char *name, const Where *where,
                             Conditional *conditional, Error *err)
{
    if (conditional && conditional->if_match)
        logs_before_reading(service->logs, name);
    return check_preconditions(service, name, conditional, err) &&
           logs_before_erasing(service->logs, name, where, err);
}

static bool remove_rows(Service *service, const char *name, const Where *where,
                        Conditional *conditional, size_t *deleted, size_t *left, Error *err)
{
    if (!where)
        return fail(err, ERR_INVALID, "where",
                    "where must name the rows to delete, such as {\"customer\":42}; to delete them "
                    "all, delete the data set");
    TRY(prepare_to_erase(service, name, where, conditional, err));
    LOCK_SCOPE(dataset_lock(service, name));
    g_auto(Change) change = {.conditional = conditional};
    TRY(check_preconditions(service, name, conditional, err));
    TRY(change_begin(service, name, &change, err));
    set_entity_tag(conditional, change.view.generation,
                   change.view.revision); /* if no row matches */
    size_t before = change.view.profile.rows;
    DatasetRewrite rewrite = {.where = where, .rewrite = drop_matches, .context = service->store};
    TRY(rewrite_rows(&change, &rewrite, err));
    *left = change.view.profile.rows;
    *deleted = before - *left;
    warnings_clear(&change.view.warnings); /* they quote cells */
    return *deleted == 0 ||
           (change_finish(&change, err) && change_commit(&change, NULL, NULL, NULL, err));
}

bool datasets_delete_rows(Service *service, const char *name, const Where *where, size_t *deleted,
                          size_t *left, Error *err)
{
    TRY(remove_rows(service, name, where, NULL, deleted, left, err));
    if (*deleted > 0)
        erase(service, name);
    return true;
}

bool datasets_erase_rows(Service *service, const char *name, const Where *where,
                         Conditional *conditional, Writer *out, Error *err)
{
    size_t deleted, left;
    g_auto(Warnings) warnings = {0};
    TRY(remove_rows(service, name, where, conditional, &deleted, &left, err));
    if (!erase(service, name))
        warn(&warnings, "erasure_pending",
             "a job, a call or a backup in progress may still have the deleted rows, which leave "
             "the files when it ends; repeat this call until it has no warning");
    write_object(out, NULL);
    write_count(out, "deleted", deleted);
    write_count(out, "rows", left);
    write_warnings(out, &warnings);
    write_end(out);
    return true;
}

bool datasets_delete(Service *service, const char *name, Conditional *conditional, Error *err)
{
    bool found;
    TRY(readable_name_check(name, err) && prepare_to_erase(service, name, NULL, conditional, err));
    LOCK_SCOPE(dataset_lock(service, name));
    TRY(check_preconditions(service, name, conditional, err));
    TRY(generations_remove_name(service->generations, name, &found, err));
    UNLOCK_EARLY();
    if (!found)
        return no_such_dataset(name, err);
    erase(service, name);
    return true;
}
