/* Delimited text, one record at a time, by way of libcsv where its quoting is intricate. */
#pragma once

#include "table/read/body.h"

#include <csv.h>

typedef struct {
    char delimiter;
    bool quotes;
    bool aligned; /* delimiters pad the columns, so a run of them is one and no cell is empty */
} Dialect;

typedef struct {
    const char *start; /* of the current record */
    const char *at, *end;
    size_t width; /* the record's cells; a blank line has none */
    bool torn;    /* the text ended inside quotes */

    Dialect dialect;
    struct csv_parser parser;
    Buffer cells;    /* Text: within the line, or within `unquoted` */
    Buffer unquoted; /* the cells that libcsv gave, end to end */
    Error *err;
    bool failed;
} Splitter;

Splitter splitter_over(Text text, Dialect dialect);

static inline bool splitter_done(const Splitter *splitter)
{
    return splitter->at == splitter->end;
}

/* Reads a record, unless done. An error is about the line at `start`, but does not name it. */
bool splitter_next(Splitter *splitter, Error *err);

/* Passes over blank lines and rows of bare separators. If nothing else is left, the width is 0. */
bool splitter_next_filled(Splitter *splitter, Error *err);

/* They may have spaces around them. */
static inline const Text *splitter_cells(const Splitter *splitter)
{
    return (const Text *)splitter->cells.bytes;
}

static inline Text splitter_cell(const Splitter *splitter, size_t index)
{
    return splitter_cells(splitter)[index];
}

/* The width, less the empty cells at the end. */
size_t splitter_filled_width(const Splitter *splitter);

void splitter_clear(Splitter *splitter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Splitter, splitter_clear)

/* The length of the first line, with its end. */
size_t line_length(Text text);

/* The body, less the lines that skip_rows and skip_footer pass over and blank ones at the end. */
Text wanted_lines(const Body *body);

/* How many of these lines skip_footer counts, up to `cap`. */
size_t footer_length(Text lines, size_t cap);

/* Takes a line such as "sep=;", which tells Excel the delimiter. Returns that, or 0. */
char take_sep_line(Text *lines);
