/* Decides when a segment is erased: once no generation lists it and nobody holds it. A reader holds
 * the segments of the list that it read, and a writer holds those that it has yet to list. Holds
 * are counted in memory, and a sweep at the next start erases what a crash left.
 *
 * Invariant: a list is read and held under the lock under which a sweep finds its victims. So a
 * victim can never be held or listed again. */
#pragma once

#include "fitd/base/pool.h"
#include "fitd/store/segments.h"

typedef struct Segments Segments;

/* Sweeps that nobody waits for run in `background`. */
Segments *segments_new(Store *store, Pool *background);
void segments_free(Segments *segments);

/* Call it once on a primary, before anything is written. */
bool segments_start(Segments *segments, Error *err);

/* Each appends the ids that it holds to `held`. The first also fills `list` with SegmentRecords.
 * The second gives an id for a new segment. */
bool segments_hold_list(Segments *segments, int64_t generation, GArray *list, int64_t *revision,
                        GArray *held, Error *err);
int64_t segments_hold_new(Segments *segments, GArray *held);
int64_t segments_last_id(Segments *segments);

/* Empties `held`. It never waits for the disk. `unlisted` says that the caller has left segments in
 * no list. */
void segments_release(Segments *segments, GArray *held, bool unlisted);

/* Erases every segment that is neither listed nor held. A failure is only logged. */
void segments_sweep(Segments *segments);
