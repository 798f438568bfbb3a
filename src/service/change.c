#include "change.h"

#include "fitd/table/join.h"
#include "parts.h"
#include "preconditions.h"
#include "segment_parts.h"

static void begin(Change *change, const char *name)
{
    GArray *segments = change->view.segments;
    change->name = name;
    change->removed = g_array_new(false, false, sizeof(SegmentRecord));
    change->added = g_array_new(false, false, sizeof(SegmentRecord));
    if (segments->len > 0) {
        SegmentRecord last = view_segment(&change->view, segments->len - 1);
        change->next_position = last.position + last.rows;
    }
}

void change_begin_new(Service *service, const char *name, Change *out)
{
    view_open_empty(service, &out->view);
    begin(out, name);
}

static bool cut_into_segments(const DatasetView *blob, const char *name, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Change) change = {0};
    const DatasetRecord *record;
    TRY(store_find_generation(blob->service->store, blob->generation, &arena, &record, err));
    change_begin_new(blob->service, name, &change);
    change.created = record ? record->created : NULL;
    warnings_extend(&change.view.warnings, &blob->warnings);
    return change_append(&change, blob->whole, err) && change_finish(&change, err) &&
           change_commit(&change, NULL, NULL, NULL, err);
}

bool change_begin(Service *service, const char *name, Change *out, Error *err)
{
    TRY(view_open(service, name, &out->view, err));
    if (out->view.whole) {
        TRY(cut_into_segments(&out->view, name, err));
        view_clear(&out->view);
        TRY(view_open(service, name, &out->view, err));
    }
    begin(out, name);
    return true;
}

void change_clear(Change *change)
{
    Service *service = change->view.service;
    bool has_failed = !change->is_committed && change->view.has_unlisted;
    view_clear(&change->view);

    /* What was written may be what filled the disk. */
    if (has_failed) {
        segments_sweep(service->segments);
        store_shrink_datasets(service->store);
    }
    g_clear_pointer(&change->removed, g_array_unref);
    g_clear_pointer(&change->added, g_array_unref);
    *change = (Change){0};
}

bool write_segment(DatasetView *view, const char *name, const Table *rows, SegmentRecord *out,
                   Error *err)
{
    g_auto(Buffer) moments = {0}, hashes = {0}, cells = {0};
    TRY(segment_encode(rows, view->profile.index, &moments, &hashes, &cells, err));
    const Text parts[SEGMENT_PARTS] = {buffer_text(&moments), buffer_text(&hashes),
                                       buffer_text(&cells)};
    *out = (SegmentRecord){.id = segments_hold_new(view->service->segments, view->held),
                           .rows = (int64_t)rows->rows,
                           .bytes = (int64_t)table_stored_bytes(rows)};
    return store_add_segment(view->service->store, out->id, name, parts, err);
}

typedef struct {
    Change *change;
    const Table *rows;
    int64_t position; /* of the first row */
    size_t pieces;
} Cutting;

/* Rows of very unequal sizes can make a piece too large. It is then halved. */
static bool write_run(const Cutting *cutting, size_t first, size_t count, Error *err)
{
    Change *change = cutting->change;
    g_autoptr(Table) run = NULL;
    TRY(table_slice(cutting->rows, first, count, &run, err));
    if (count > 1 && table_stored_bytes(run) > 2 * segment_max_bytes(run->width)) {
        g_clear_pointer(&run, table_unref);
        return write_run(cutting, first, count / 2, err) &&
               write_run(cutting, first + count / 2, count - count / 2, err);
    }
    SegmentRecord segment;
    TRY(write_segment(&change->view, change->name, run, &segment, err));
    segment.position = cutting->position + (int64_t)first;
    LOCK_SCOPE(&change->lock);
    g_array_append_val(change->added, segment);
    return true;
}

static bool write_piece(void *context, size_t i, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Cutting *cutting = context;
    size_t rows = cutting->rows->rows, first = i * rows / cutting->pieces;
    return write_run(cutting, first, (i + 1) * rows / cutting->pieces - first, err);
}

static bool write_rows(Change *change, const Table *rows, int64_t position, Error *err)
{
    size_t by_size = chunks_of(table_stored_bytes(rows), segment_max_bytes(rows->width));
    Cutting cutting = {change, rows, position,
                       MIN(MAX(by_size, chunks_of(rows->rows, SEGMENT_ROWS)), rows->rows)};
    change->view.has_unlisted = true;
    return parallel_for(cutting.pieces, write_piece, &cutting, err);
}

bool change_append(Change *change, const Table *rows, Error *err)
{
    Profile *profile = &change->view.profile;
    g_autoptr(Table) aligned = NULL;
    TRY(profile_admit(profile, rows, &aligned, err));
    change->is_counted = profile->rows == 0;
    TRY(change->is_counted ? profile_recount(profile, aligned, err)
                           : profile_add(profile, aligned, err));
    TRY(write_rows(change, aligned, change->next_position, err));
    change->next_position += (int64_t)aligned->rows;
    return true;
}

bool change_replace(Change *change, size_t i, const Table *old, const Table *rows, Error *err)
{
    Profile *profile = &change->view.profile;
    SegmentRecord segment = view_segment(&change->view, i);
    g_autoptr(Table) aligned = NULL;
    if (rows->rows > old->rows)
        return fail(err, ERR_INTERNAL, NULL, "a rewritten segment has gained rows");
    TRY(profile_remove(profile, old, err) && profile_admit(profile, rows, &aligned, err) &&
        profile_add(profile, aligned, err));
    g_array_append_val(change->removed, segment);
    change->is_counted = false;
    return write_rows(change, aligned, segment.position, err);
}

static int by_position(const void *a, const void *b)
{
    int64_t first = ((const SegmentRecord *)a)->position;
    int64_t second = ((const SegmentRecord *)b)->position;
    return (first > second) - (first < second);
}

/* Returns the bytes of the segments that are then listed. */
static size_t edit_list(Change *change)
{
    GArray *list = change->view.segments;
    SegmentRecord *segments = (SegmentRecord *)list->data;
    size_t kept = 0, next = 0, bytes = 0;
    g_array_sort(change->removed, by_position);
    g_array_sort(change->added, by_position);
    for (size_t i = 0; i < list->len; i++) {
        if (next < change->removed->len &&
            segments[i].id == g_array_index(change->removed, SegmentRecord, next).id)
            next++;
        else
            segments[kept++] = segments[i];
    }
    g_array_set_size(list, (guint)kept);
    g_array_append_vals(list, change->added->data, change->added->len);
    g_array_sort(list, by_position);
    for (size_t i = 0; i < list->len; i++)
        bytes += (size_t)view_segment(&change->view, i).bytes;
    return bytes;
}

static bool add_moments(Change *change, const GArray *segments, Error *err)
{
    for (size_t i = 0; i < segments->len; i++) {
        g_auto(Arena) arena = {0};
        const ColumnMoments *moments;
        size_t width;
        TRY(segment_moments(change->view.service->store,
                            g_array_index(segments, SegmentRecord, i).id, &arena, &moments, &width,
                            err));
        profile_add_moments(&change->view.profile, moments, width);
    }
    return true;
}

static bool count_rows(void *profile, size_t i G_GNUC_UNUSED, const Table *rows, Error *err)
{
    return profile_add(profile, rows, err);
}

bool change_finish(Change *change, Error *err)
{
    DatasetView *view = &change->view;
    Profile *profile = &view->profile;
    size_t bytes = edit_list(change);
    if (change->is_counted)
        return true;

    /* A data set that would fit in one segment is cheap to count exactly. A tiny one is always
     * counted again, so that its profile has the very bits that one upload would give. */
    size_t max_bytes = segment_max_bytes(profile->headings->width);
    if (bytes <= (profile_is_exact(profile) ? max_bytes / 32 : max_bytes)) {
        g_autoptr(Table) all = NULL;
        return view_load(view, (DatasetQuery){0}, &all, err) && profile_recount(profile, all, err);
    }
    bool is_stale = profile_is_stale(profile);
    if (is_stale) {
        profile_reset_counts(profile);
        TRY(view_scan(view, (DatasetQuery){0}, count_rows, profile, err));
    }
    if (!is_stale && change->removed->len == 0)
        return add_moments(change, change->added, err);
    profile_reset_moments(profile);
    return add_moments(change, view->segments, err);
}

bool change_commit(Change *change, const IdempotencyClaim *claim, const char *reply, bool *replaced,
                   Error *err)
{
    DatasetView *view = &change->view;
    g_auto(Arena) arena = {0};
    g_auto(Writer) profile = {0};
    write_object(&profile, NULL);
    profile_write(&view->profile, &profile);
    write_end(&profile);
    TRY(writer_finish(&profile, err));
    DatasetRecord record = {.name = change->name,
                            .generation = view->generation,
                            .profile = profile.buffer.bytes,
                            .created = change->created,
                            .key = claim ? key_record(claim, reply) : (IdempotencyRecord){0}};
    TRY(view_describe(view, &arena, &record, err));
    ListEdit edit = {(SegmentRecord *)change->removed->data, (SegmentRecord *)change->added->data,
                     change->removed->len, change->added->len};
    int64_t generation, previous;
    TRY(store_list_generation(view->service->store, &record, edit, &generation, &previous, err));
    change->is_committed = true;
    set_entity_tag(change->conditional, generation, view->generation ? view->revision + 1 : 0);
    view->has_unlisted = previous != 0 || edit.n_removed > 0;

    /* The file is not shrunk, since that would copy the new rows into the old ones' pages. The
     * next upload will reuse those pages. */
    if (previous != 0)
        generations_drop_if_unused(view->service->generations, previous);
    if (replaced)
        *replaced = previous != 0;
    merger_notice(view->service->merger, change->name, view);
    return true;
}
