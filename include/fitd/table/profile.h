/* What is known of a table without its rows: its columns, and a summary of each. A profile follows
 * the table as rows come and go, at a cost that depends on those rows alone. Its size does not grow
 * with the rows. */
#pragma once

#include "fitd/table/read.h"

/* One column of some rows. It is stored as it lies in memory. */
typedef struct {
    double present;                   /* cells that are not missing */
    double min, max, mean, deviation; /* of numbers and dates; NaN if there are too few */
} ColumnMoments;

/* One for each column. */
bool table_moments(const Table *table, Arena *arena, const ColumnMoments **out, Error *err);

typedef struct ColumnSummary ColumnSummary;

/* {0} is a profile with no columns. */
typedef struct {
    Table *headings; /* the columns, with no rows */
    size_t rows;
    Names index;        /* the columns by which rows are found */
    bool index_is_key;  /* every row has its own values there */
    Names not_features; /* the columns that training uses only if it is asked to */
    ColumnSummary *columns;
    Arena arena;
} Profile;

void profile_clear(Profile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Profile, profile_clear)

/* Replaces the index, and adds to the columns that are not features. The names are copied. */
bool profile_set_roles(Profile *profile, Names index, Names not_features, Error *err);

/* Widens the columns to hold the rows, as table_widen does, and gives the rows aligned with them.
 * The other functions take rows that are aligned. */
bool profile_admit(Profile *profile, const Table *rows, Table **aligned, Error *err);

/* Summarises all of the rows again, exactly. */
bool profile_recount(Profile *profile, const Table *all, Error *err);

/* Each changes the count of rows and the counts of values, and leaves the moments. */
bool profile_add(Profile *profile, const Table *rows, Error *err);
bool profile_remove(Profile *profile, const Table *rows, Error *err);
void profile_reset_counts(Profile *profile);

bool profile_is_exact(const Profile *profile);

/* Whether the counts no longer describe the rows, so that they must all be added again. */
bool profile_is_stale(const Profile *profile);

/* Moments cannot be subtracted, so after a removal they are reset and added up again. `width` is
 * how many columns the table had when the moments were taken. */
void profile_add_moments(Profile *profile, const ColumnMoments *moments, size_t width);
void profile_reset_moments(Profile *profile);

/* The headings for printing some of the rows. A column of true and false is boolean in them only if
 * it is in the whole table. */
bool profile_printed_headings(const Profile *profile, Table **out, Error *err);

/* Reads rows that are to join the table. They are read with its types and notation, except that a
 * number column with no value so far takes both from them. They must have every column or, if the
 * table has a key, at least the key's. */
bool profile_read_rows(const Profile *profile, const Upload *upload, Table **out,
                       Warnings *warnings, Error *err);

/* `out` must be {0}; clear it whether or not the loading succeeds. */
bool profile_save(const Profile *profile, Sink sink, Error *err);
bool profile_load(Source source, Profile *out, Error *err);

/* Writes the members `rows`, any `key`, and `columns`: [{name, type, missing, distinct, ...}]. */
void profile_write(const Profile *profile, Writer *out);
