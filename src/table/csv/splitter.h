/* Splits delimited text into cells, one record at a time. */
#pragma once

#include "lines.h"

#include <csv.h>

typedef struct {
    char delimiter;
    bool quotes;
    bool aligned;       /* spaces pad the columns, so a run of them is one delimiter */
    const Sheet *sheet; /* if not NULL, the text is its outline */
} CsvDialect;

typedef struct {
    const char *start; /* of the current record */
    const char *at, *end;
    size_t width;         /* the record's cells; a blank line has none */
    bool in_place;        /* the record's cells lie within the text */
    bool ended_in_quotes; /* the text ended inside quotes */

    CsvDialect dialect;
    struct csv_parser parser;
    Buffer cells;    /* Text: within the line, or within `unquoted` */
    Buffer unquoted; /* the cells that libcsv gave, end to end */
    Error *err;
    bool failed;
} CsvSplitter;

CsvSplitter splitter_start(Text text, CsvDialect dialect);

static inline bool splitter_done(const CsvSplitter *splitter)
{
    return splitter->at == splitter->end;
}

/* Reads the next record. An error concerns the line at `start`, and the caller adds its number. */
bool splitter_next(CsvSplitter *splitter, Error *err);

/* Passes over blank lines and rows of bare separators. If nothing else is left, the width is 0. */
bool splitter_next_filled(CsvSplitter *splitter, Error *err);

/* The cells are not trimmed. */
static inline const Text *splitter_cells(const CsvSplitter *splitter)
{
    return (const Text *)splitter->cells.bytes;
}

static inline Text splitter_cell(const CsvSplitter *splitter, size_t index)
{
    return splitter_cells(splitter)[index];
}

/* The width, less the empty cells at the end. */
size_t splitter_filled_width(const CsvSplitter *splitter);

void splitter_clear(CsvSplitter *splitter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsvSplitter, splitter_clear)
