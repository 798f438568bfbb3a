/* Counts a node's rows by the bands of a number, which is much cheaper than sorting them, and shows
 * that most bands cannot hold the best cut. */
#pragma once

#include "lesson.h"

enum { CENSUS_CLASSES = 8 };

/* A cell counts rows in its high half, and the times that they were drawn in its low half. */
#define ONE_ROW (UINT64_C(1) << 32)

typedef struct {
    unsigned shift;                         /* that merges the bands of the Ranks into these */
    size_t n_bands;                         /* the last holds the missing */
    uint64_t cells[BANDS * CENSUS_CLASSES]; /* by band and class */
    bool contends[BANDS];                   /* may hold the best cut, or border on it */
} Census;

typedef enum {
    SEARCH_NOTHING,    /* no cut gains more than the bar */
    SEARCH_CONTENDERS, /* the census says where to look */
    SEARCH_EVERYTHING,
} Verdict;

Verdict census_take(Census *census, const Lesson *lesson, const Group *group, const Ranks *ranks,
                    double bar);

static inline size_t census_rows(const Census *census, size_t n_classes, size_t band)
{
    uint64_t all = 0;
    for (size_t label = 0; label < n_classes; label++)
        all += census->cells[band * n_classes + label];
    return all >> 32;
}
