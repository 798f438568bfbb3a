/* Divides a table's rows by the values of one column, to score each part. */
#pragma once

#include "fitd/table/table.h"

typedef struct {
    size_t count;
    uint32_t *rows;   /* segment after segment */
    uint32_t *starts; /* of each segment, and the end of the last */
} Segments;

/* Letter case does not part values. The segments are in order of value, and missing comes last. */
bool segments_of(const Column *column, size_t rows, Arena *arena, Segments *out, Error *err);
