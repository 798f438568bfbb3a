/* Segments: runs of a data set's rows, of a few MB at most, which never change. One is written
 * before any generation lists it, and is deleted after none does. */
#pragma once

#include "fitd/store/store.h"

/* A segment's entry in a list. Positions give the order. Each is at least the one before plus that
 * segment's rows, so a segment can be split in place. */
typedef struct {
    int64_t id, position, rows, bytes;
} SegmentRecord;

typedef enum { SEGMENT_MOMENTS, SEGMENT_HASHES, SEGMENT_CELLS, SEGMENT_PARTS } SegmentPart;

/* The segment becomes durable with the commit that lists it. */
bool store_add_segment(Store *store, int64_t id, const char *dataset,
                       const Text parts[SEGMENT_PARTS], Error *err);

/* The loader's source knows its length, and can skip. */
bool store_load_segment(Store *store, int64_t id, SegmentPart part, Loader loader, Error *err);

/* Erases a segment that no generation lists. */
bool store_drop_segment(Store *store, int64_t id, Error *err);

/* These two append to arrays that are not charged to the memory budget, so they never wait for it.
 * The first gives a generation's SegmentRecords in order, with the revision that they belong to.
 * The second gives the id (an int64_t) of each segment that is in no list. */
bool store_list_segments(Store *store, int64_t generation, GArray *out, int64_t *revision,
                         Error *err);
bool store_list_unlisted_segments(Store *store, GArray *out, Error *err);

/* Counts the segments up to `last_id` that were written for a data set and are no longer in it.
 * A blob that an earlier release stored for any data set counts too, once it has lost its name. */
bool store_count_former_segments(Store *store, const char *dataset, int64_t last_id, int64_t *out,
                                 Error *err);

bool store_last_segment_id(Store *store, int64_t *out, Error *err);
