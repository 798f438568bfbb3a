/* Divides a table's rows by the values of some columns, to score each group. */
#pragma once

#include "fitd/table/table.h"

typedef struct {
    size_t count;
    uint32_t *rows;   /* group after group */
    uint32_t *starts; /* of each group, and the end of the last */
} RowGroups;

/* Letter case does not part values. The groups are in order of the first column, then the second
 * and so on, and missing comes last. With no column, any rows make one group. */
bool row_groups_of(const Column *columns, size_t n_columns, size_t rows, Arena *arena,
                   RowGroups *out, Error *err);
