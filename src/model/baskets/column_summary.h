/* What one column's name and cells suggest, in a table that has a row for each basket. */
#pragma once

#include "fitd/table/table.h"

typedef enum {
    NAME_OTHER,
    NAME_ITEM,      /* "Item 1", "product_a" */
    NAME_BASKET,    /* "order", "customer_id" */
    NAME_QUESTION,  /* "Q1", "How was it?" */
    NAME_ATTRIBUTE, /* "year", "Pclass" */
} NameKind;

typedef struct {
    NameKind name;
    uint32_t stem;  /* numbers the names once their digits and lone letters are taken out */
    bool in_series; /* another column has its stem */

    /* Counts of cells, by quantity_of. */
    size_t gaps, zeros, negatives, words;
    double largest;
    bool is_whole; /* no number has a fraction */
    bool is_round; /* every number is a multiple of a quarter */
    bool is_flag;  /* every cell is a gap, 0 or 1 */

    bool is_unique;     /* it has no gap, and no two cells are the same */
    bool is_identifier; /* and it seems to be there to tell the rows apart */
} ColumnSummary;

/* One for each column. Dates count as words. */
bool summarise_columns(const Table *table, Arena *arena, const ColumnSummary **out, Error *err);
