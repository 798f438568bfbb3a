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
    uint32_t stem;  /* the code of the name without its digits and single letters */
    bool in_series; /* another column has the same stem */

    /* Counts of cells, by quantity_of. */
    size_t missing, zeros, negatives, words;
    double largest;
    bool is_whole; /* no number has a fraction */
    bool is_round; /* every number is a multiple of a quarter */
    bool is_flag;  /* every cell is missing, 0 or 1 */

    bool is_unique;     /* no cell is missing, and no two are the same */
    bool is_identifier; /* it is unique, and seems to be there to tell the rows apart */
} ColumnSummary;

/* Makes a summary of each column. Dates count as words. */
bool summarise_columns(const Table *table, Arena *arena, const ColumnSummary **out, Error *err);
