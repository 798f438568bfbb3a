/* A stored table as it was at one moment: its profile, and its segments, which the view holds.
 * Later changes do not disturb it. */
#pragma once

#include "fitd/service/datasets.h"
#include "fitd/store/datasets.h"
#include "fitd/table/profile.h"

/* {0} is closed. */
struct DatasetView {
    Service *service;
    int64_t generation, revision;
    Profile profile;
    Warnings warnings;
    GArray *segments; /* SegmentRecords, in order */
    GArray *held;
    bool has_unlisted; /* see segments_release */

    /* A generation that is one blob is loaded whole, and stands as one segment. The view then holds
     * the generation. */
    Table *whole;
};

/* Each opens a view that is {0}. Clear it whether or not that succeeds. The first is of no rows and
 * no columns, and the caller of the last must hold the generation. */
void view_open_empty(Service *service, DatasetView *out);
bool view_open(Service *service, const char *name, DatasetView *out, Error *err);
bool view_open_generation(Service *service, int64_t generation, DatasetView *out, Error *err);
void view_clear(DatasetView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DatasetView, view_clear)

static inline SegmentRecord view_segment(const DatasetView *view, size_t i)
{
    return g_array_index(view->segments, SegmentRecord, i);
}

/* Loads all of segment i, with the profile's columns. */
bool view_load_segment(const DatasetView *view, size_t i, Table **out, Error *err);

/* Sets `out` to false only if the ranges of segment i show that none of its rows can match. */
bool view_may_match(const DatasetView *view, size_t i, const Where *where, bool *out, Error *err);

/* Calls `visit` with the selected rows and columns of each segment that has some. */
typedef bool (*SegmentVisitor)(void *context, size_t i, const Table *rows, Error *err);
bool view_scan(const DatasetView *view, DatasetQuery query, SegmentVisitor visit, void *context,
               Error *err);

/* Loads the selected rows and columns as one table. */
bool view_load(const DatasetView *view, DatasetQuery query, Table **out, Error *err);

/* Fills a record's counts, warnings and summary from the view. They live in the arena. */
bool view_describe(const DatasetView *view, Arena *arena, DatasetRecord *record, Error *err);

bool no_such_dataset(const char *name, Error *err);

/* Accepts a data set's name, or one such as NAME@log that belongs to a model. */
bool readable_name_check(const char *name, Error *err);
