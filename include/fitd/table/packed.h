/* Rows as bytes, one cell after another. Adding a row costs a few copies and no hashing, so this is
 * the form in which rows are collected before they become a table. It is never stored. */
#pragma once

#include "fitd/table/table.h"

/* For a number column. */
static inline bool pack_number(Buffer *cells, double number, Error *err)
{
    return buffer_append(cells, &number, sizeof number, err);
}

/* For a date column; see Column for the offset. */
static inline bool pack_date(Buffer *cells, double seconds, int32_t offset, Error *err)
{
    return pack_number(cells, seconds, err) && buffer_append(cells, &offset, sizeof offset, err);
}

/* For a column of categories or text. Empty text is a missing value. */
static inline bool pack_text(Buffer *cells, Text text, Error *err)
{
    uint32_t length = (uint32_t)text.length;
    return buffer_append(cells, &length, sizeof length, err) &&
           buffer_append(cells, text.bytes, text.length, err);
}

/* In place of pack_text, for the same text as in the row above. */
static inline bool pack_repeat(Buffer *cells, Error *err)
{
    return buffer_append(cells, &(uint32_t){NO_CODE}, sizeof(uint32_t), err);
}

/* For a column of the same type, which is not baskets. */
bool pack_cell(Buffer *cells, const Column *column, size_t row, Error *err);
bool pack_missing(Buffer *cells, ColumnType type, Error *err);

/* Makes a table of `rows` rows, with the names, types and notations of `headings`. Each part holds
 * whole rows. A number that is not finite becomes a missing value. */
bool table_unpack(const Table *headings, const Text *parts, size_t part_count, size_t rows,
                  Table **out, Error *err);
