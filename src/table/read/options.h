/* The query options of the reader, and their translation into the reader's own terms. */
#pragma once

#include "fitd/table/read.h"
#include "table/cells/notation.h"

typedef enum { FORMAT_CSV, FORMAT_JSON, FORMAT_NDJSON, FORMAT_BASKETS } ReadFormat;
enum { SHORT_LINES_REFUSE, SHORT_LINES_FILL };
enum { ORIENT_COLUMNS, ORIENT_INDEX };

/* Choices and counts are PARAM_UNSET unless the request gave them. */
struct ReadOptions {
    int format;
    const char *sheet;
    const char *charset;
    const char *delimiter;
    int quotes, header; /* 0 or 1 */
    int64_t skip_rows, skip_after_header, skip_footer;
    int short_lines, orient;
    int decimal;
    int date_order;
    int64_t two_digit_year_max;
    Names missing;
    Names types;
    bool missing_is_stored; /* the words are a data set's, as the request has none */
};

extern const ReadOptions default_read_options;

/* Gives the delimiter that the request names, or 0. */
bool options_delimiter(const ReadOptions *options, char *out, Error *err);

/* What the options say about notation; the rest is unknown. */
bool options_notation(const ReadOptions *options, Arena *arena, Notation *out, Error *err);

/* What `types=` gives for a text column that holds tags. */
#define TYPE_TAGS ((ColumnType)(COLUMN_TYPES + 1))

/* Sets types[c] for each of the table's columns that `types=` names. */
bool options_types(const ReadOptions *options, const Table *table, ColumnType *types, Error *err);
