/* Merges runs of small segments in the background, so that a data set that grows a row at a time
 * still has few of them. It reads and writes with no lock that a change needs, and takes the data
 * set's lock only to commit. If a change has touched the run meanwhile, the merge is dropped. */
#pragma once

#include "view.h"

typedef struct Merger Merger;

Merger *merger_new(Service *service);

/* Stops its work soon. Free it only once its pool has ended. */
void merger_stop(Merger *merger);
void merger_free(Merger *merger);

/* Has the data set merged if the view shows that to be worthwhile. */
void merger_notice(Merger *merger, const char *name, const DatasetView *view);

/* Has each data set that an earlier release stored as one blob cut into segments. */
bool merger_convert_blobs(Merger *merger, Error *err);

/* While it is held, no merge is in progress, and so none holds a segment. */
pthread_mutex_t *merger_lock(Merger *merger);
