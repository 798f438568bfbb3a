#pragma once

#include "fitd/store/segments.h"
#include "sql.h"

/* store_load_segment, in an open transaction. */
bool segment_read(Transaction *tx, int64_t id, SegmentPart part, Loader loader, Error *err);
