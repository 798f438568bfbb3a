/* What the three parts of a stored segment hold:
 *
 *     cells      a stored table, with the data set's columns as they were when it was written
 *     moments    a bundle with each column's ColumnMoments
 *     hashes     a HashesHeader, and then the distinct hashes of the rows' index values, in order
 *
 * A data set's columns are never removed or reordered, so a segment's are the first of them. */
#pragma once

#include "fitd/store/segments.h"
#include "fitd/table/profile.h"

/* Bounds a segment, and so the cost of touching one row. */
enum { SEGMENT_ROWS = 1 << 16 };
size_t segment_max_bytes(size_t width);

bool segment_encode(const Table *rows, Names index, Buffer *moments_part, Buffer *hashes_part,
                    Buffer *cells_part, Error *err);

/* The moments live in the arena. */
bool segment_moments(Store *store, int64_t id, Arena *arena, const ColumnMoments **out,
                     size_t *width, Error *err);

/* The key_hashes of the rows that are looked for. */
typedef struct {
    Names index;
    const uint32_t *hashes;
    size_t count;
} WantedKeys;

/* Sets `out` to false only if the segment has none of the keys. */
bool segment_may_hold(Store *store, int64_t id, WantedKeys wanted, bool *out, Error *err);

/* Reads the whole of a part, and fails if it is damaged. */
bool segment_check(Source bytes, SegmentPart part, size_t rows, Error *err);
