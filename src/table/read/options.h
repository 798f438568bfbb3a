#pragma once

#include "fitd/table/read.h"
#include "notation.h"

typedef enum { FORMAT_CSV, FORMAT_JSON, FORMAT_NDJSON, FORMAT_BASKETS } Format;

/* Choices and counts are PARAM_UNSET unless the request gave them. */
struct ReadOptions {
    int format;
    const char *charset;
    const char *delimiter;
    int quotes, header; /* 0 or 1 */
    int64_t skip_rows, skip_after_header, skip_footer;
    int decimal;
    int date_order;
    Names missing;
    Names types;
    bool missing_is_stored; /* the words are a data set's, as the request has none */
};

extern const ReadOptions default_read_options;

/* 0 if the request names none. */
bool options_delimiter(const ReadOptions *options, char *out, Error *err);

/* What the options say about notation; the rest is unknown. */
bool options_notation(const ReadOptions *options, Arena *arena, Notation *out, Error *err);

/* Sets types[c] for each of the table's columns that `types=` names. */
bool options_types(const ReadOptions *options, const Table *table, ColumnType *types, Error *err);
