/* Finds the columns whose values are names, and not measurements. */
#pragma once

#include "partition.h"

typedef enum {
    KIND_PLAIN,

    /* A row's number, or a customer with six rows. As a feature it only lets a model memorise, and
     * rows that share a value are not independent. */
    KIND_IDENTIFIER,

    /* A store with 200 rows. It is a category, and later rows may bring new values. */
    KIND_GROUP,

    /* A zip code. It is a category, even if it is written as a number. */
    KIND_CODE,
} ColumnKind;

/* Whether nearly every row has a value of its own. */
bool column_is_row_label(const Column *column, size_t rows, bool *out, Error *err);

/* Classifies each column except the target, by its name and its values. `y` may be NULL. If it is
 * given, columns with uninformative names can be classified too. */
bool identifiers_find(const Table *table, size_t target, const double *y, bool are_classes,
                      ColumnKind *kinds, Error *err);
