/* The rows of a batch that cannot be used, and why. Rows are counted from 0, in the input. */
#pragma once

#include "fitd/base/dictionary.h"

/* {0} has no bad rows, and does not skip. */
typedef struct {
    bool skips; /* a bad row is recorded and passed over; otherwise it fails the batch */
    size_t count;
    Buffer codes; /* uint32_t for each row up to the last bad one: its cause, or NO_CODE */
    Dictionary causes;
} RowFaults;

static inline bool skips_bad_rows(const RowFaults *faults)
{
    return faults && faults->skips;
}

/* Whether the input is to blame for an error, and not a lack of memory or a cancellation. */
static inline bool blames_input(const Error *err)
{
    return err->kind != ERR_MEMORY && err->kind != ERR_CANCELLED;
}

/* Takes the error of one row. If bad rows are skipped, records it and succeeds; a row keeps its
 * first cause. Otherwise fails with it, as row_faults_advise does. */
bool row_faults_add(RowFaults *faults, size_t row, Error *err);

/* Adds to the error of one row that it could be skipped, unless `faults` is NULL. Returns false. */
bool row_faults_advise(const RowFaults *faults, Error *err);

/* Adds the remedy to an error that has that advice. It is a step of its own because remedies that
 * would save the row come first. Returns false. */
bool row_faults_offer_skipping(Error *err);

/* NULL for a good row, or if `faults` is NULL. Valid until the next row is added. */
const char *row_faults_cause(const RowFaults *faults, size_t row);

/* Lists the good ones among all the batch's `rows`. */
bool row_faults_list_good(const RowFaults *faults, size_t rows, Arena *arena, uint32_t **out,
                          Error *err);

/* Forgets the bad rows, and leaves `skips` as it is. */
void row_faults_clear(RowFaults *faults);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowFaults, row_faults_clear)
