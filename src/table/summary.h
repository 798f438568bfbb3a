/* The counts of one column's values, to which rows can be added and from which they can be removed.
 *
 * Distinct values are counted from a sample: every value whose hash has `shift` leading zeros, with
 * the number of its cells. At first that is every value, and the count is exact. When the sample
 * outgrows its limit, `shift` rises, and each value that then enters or leaves the sample stands
 * for 2^shift.
 *
 * A category also keeps its levels with their counts: all of them, or else the commonest. A count
 * is then never above the truth. So once a value's last row is removed, neither its hash nor its
 * level is saved. */
#pragma once

#include "column.h"
#include "fitd/table/profile.h"

enum { DISTINCT_CAP = 10000 }; /* of numbers and dates */

struct ColumnSummary {
    ColumnMoments moments;
    bool has_had_values;
    bool is_stale;     /* the column's type has changed since it was counted */
    bool is_estimated; /* `distinct` or the levels' counts may be wrong */
    double distinct;

    unsigned shift;
    Buffer slots;         /* the sample's hash table */
    size_t used, sampled; /* its slots in use, and those among them whose count is not 0 */

    bool lacks_levels; /* it has only the commonest */
    Dictionary levels;
    Buffer counts; /* a uint32_t for each level */
};

/* Adds the column's cells with a `sign` of 1, or removes them with -1. `width` is the table's. */
bool summary_change(ColumnSummary *summary, const Column *column, size_t rows, int sign,
                    size_t width, Error *err);

/* Counts the whole column, exactly. */
bool summary_recount(ColumnSummary *summary, const Column *column, size_t rows, size_t width,
                     Error *err);

/* Frees the counts, and leaves those of a column with no rows. */
void summary_reset(ColumnSummary *summary);

/* Whether so many values have left the sample that it says little about the rest. */
bool summary_is_depleted(const ColumnSummary *summary, size_t width);

bool summary_save(const ColumnSummary *summary, Sink sink, Error *err);
bool summary_load(Source source, ColumnSummary *summary, Error *err);

static inline const uint32_t *summary_counts(const ColumnSummary *summary)
{
    return (const uint32_t *)summary->counts.bytes;
}

/* These are in moments.c. */
ColumnMoments column_moments(const Column *column, size_t rows);
void moments_add(ColumnMoments *moments, ColumnMoments more);
#define NO_MOMENTS ((ColumnMoments){0, NAN, NAN, NAN, NAN})
