/* One change to a data set. New segments are written as it goes, and one commit then lists them in
 * place of the old ones, with the new profile. Until then no reader sees them, and a crash leaves
 * only segments for the sweep. The caller holds the data set's lock from start to end.
 *
 *     begin --> append and replace --> finish --> commit
 */
#pragma once

#include "view.h"

/* {0} has not begun. Clear it whether or not it began or was committed. */
typedef struct {
    DatasetView view; /* its profile follows the change, and its list does at change_finish */
    const char *name;
    const char *created;      /* NULL for now */
    Conditional *conditional; /* or NULL; the commit sets its tag */
    GArray *removed, *added;
    int64_t next_position;
    bool is_counted; /* the profile was made from all of the rows */
    bool is_committed;
    pthread_mutex_t lock; /* guards `added` and the holds while segments are written */
} Change;

/* Begins with the data set's rows. One that an earlier release stored as a blob is first cut into
 * segments. */
bool change_begin(Service *service, const char *name, Change *out, Error *err);

/* Begins with no rows and no columns. The commit replaces any data set of the name. */
void change_begin_new(Service *service, const char *name, Change *out);

bool change_append(Change *change, const Table *rows, Error *err);

/* `old` is segment i, as view_load_segment gave it just now. */
bool change_replace(Change *change, size_t i, const Table *old, const Table *rows, Error *err);

/* Brings the view up to date, so that a reply can be made from it. */
bool change_finish(Change *change, Error *err);

/* `claim` and `replaced` may be NULL. */
bool change_commit(Change *change, const IdempotencyClaim *claim, const char *reply, bool *replaced,
                   Error *err);

void change_clear(Change *change);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)

/* Writes the rows as one segment, which the view then holds. Its position is left to the caller. */
bool write_segment(DatasetView *view, const char *name, const Table *rows, SegmentRecord *out,
                   Error *err);
