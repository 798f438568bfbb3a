/* One page of a list in falling order of score, without sorting the list: it takes time in
 * proportion to the entries pushed, and memory in proportion to the end of the page. */
#pragma once

#include "fitd/base/arena.h"

typedef struct {
    double score; /* not NaN */
    uint32_t index;
} ScoredIndex;

typedef struct {
    size_t total; /* of the entries pushed */
    size_t offset, end;
    ScoredIndex *entries;
    size_t count, capacity;
    double cutoff; /* the score that a further entry must beat */
} TopK;

/* Prepares for a list of at most `max_entries`, of which the page skips `offset` and holds up to
 * `limit`. */
bool top_k_init(TopK *top, size_t max_entries, size_t offset, size_t limit, Arena *arena,
                Error *err);

/* Entries must be pushed in ascending order of index. Equal scores keep that order. */
void top_k_push(TopK *top, uint32_t index, double score);

const ScoredIndex *top_k_page(TopK *top, size_t *count);
