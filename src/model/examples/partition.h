/* A table's rows, divided into groups. */
#pragma once

#include "fitd/table/table.h"

/* A group with fewer rows than this is too small to learn its own effect from. */
enum { MANY_ROWS = 20 };

typedef struct {
    uint32_t *of_row; /* from 0, or NO_CODE for a row in none */
    uint32_t *sizes;
    size_t count; /* no group is empty */
} Partition;

/* Rows with equal values share a group, and groups are numbered in order of value. A row with NaN
 * is in none. */
bool partition_by_numbers(const double *numbers, size_t rows, Arena *arena, Partition *out,
                          Error *err);

/* The same for a column of any type but baskets. Levels are numbered in order of their codes. */
bool partition_by_column(const Column *column, size_t rows, Arena *arena, Partition *out,
                         Error *err);

bool partition_by_hashes(const uint64_t *hashes, size_t rows, Arena *arena, Partition *out,
                         Error *err);

/* How many rows are in groups of at least this size. */
size_t partition_rows_in_groups_of(const Partition *partition, size_t size);

/* Whether the values are equal throughout each group; NaN equals NaN. */
bool partition_determines(const Partition *partition, const double *values, size_t rows, bool *out,
                          Error *err);

/* The mean of the values in each group, and their pooled variance about those means. */
bool partition_means(const Partition *partition, const double *values, size_t rows, Arena *arena,
                     double **means, double *variance, Error *err);
