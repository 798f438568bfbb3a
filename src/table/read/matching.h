/* Matches the columns of an upload with those that a reader wants. */
#pragma once

#include "layout.h"

/* Some columns of the result, and how to find and read each. */
typedef struct {
    Column *columns;
    const CellRule *rules;
    const NameIndex *index;
    bool positional;    /* unnamed columns may stand for them, in order */
    bool optional;      /* an object may lack their keys */
    bool may_be_absent; /* so may the whole table; this needs `of_all_rows` */
    bool adapted;       /* the rules already use the rows' evidence, so ambiguity is final */
    bool of_all_rows;   /* kept columns, in which the rows that were skipped have their places */
} OutputColumns;

/* Unnamed columns stand for the output columns in order. They also match the names x0, x1..., so
 * that a file with no header can be sent just as it was for training. */
bool layout_match_columns(const TableLayout *layout, OutputColumns outputs, const uint32_t **out,
                          Error *err);

/* The names of all the columns in the input. For JSON objects that takes a pass over the rows. */
bool layout_find_names(const TableLayout *layout, Names *out, Error *err);
