/* Converts a cell and stores it in its column. The readers of every format go through this code. */
#pragma once

#include "notation.h"

typedef enum {
    CELLS_SKIP,
    CELLS_INFER,      /* store any number or date, and count the cells of each type */
    CELLS_AS_NUMBERS, /* any other cell is an error */
    CELLS_AS_DATES,   /* any other cell is an error */
    CELLS_AS_LEVELS,  /* categories and text */
    CELLS_VERBATIM,   /* like levels, but with accents and spaces left as they were typed */
} CellMode;

/* How a column's cells are read. */
typedef struct {
    const char *name;
    CellMode mode;
    Notation notation;
    SpellingFlags refused; /* a cell with any of these flags is an error */
    bool unused;           /* the request does not use the column, so no cell in it is an error */
} CellRule;

/* How many of a column's cells look like each type. */
typedef struct {
    size_t numbers, dates, words;
    size_t infinities, months; /* both also count as words */
    MissingMarkers markers;
    SpellingFlags flags;
} TypeCounts;

/* If numbers or dates have more distinct stray words than this, the words cannot all stand for a
 * missing value. */
enum { MAX_STRAYS = 12 };

/* Where a column's cells go. */
typedef struct {
    const CellRule *rule;
    void *cells; /* doubles, or codes into `levels` */
    Dictionary *levels;
    bool *literals;          /* for CELLS_VERBATIM; see Column */
    bool *absent;            /* or NULL; see Column */
    int32_t *offsets;        /* for CELLS_AS_DATES, or NULL to read them all as UTC; see Column */
    TypeCounts *type_counts; /* for CELLS_INFER */
    SpellingFlags flags;     /* of the cells read as numbers or dates */
    unsigned json_types;     /* a bit for each JsonType, other than a number, that a cell came as */
    Dictionary *strays; /* if not NULL, collects words among numbers or dates instead of failing */
} ColumnSink;

static inline bool stores_codes(CellMode mode)
{
    return mode == CELLS_AS_LEVELS || mode == CELLS_VERBATIM;
}

static inline size_t cell_size(CellMode mode)
{
    return stores_codes(mode) ? sizeof(uint32_t) : sizeof(double);
}

/* The rule for a column whose type and notation are known. It refuses ambiguous cells. */
CellRule rule_for(const char *name, ColumnType type, Notation notation);

/* Stores one cell. An error names the column, and the caller adds the line with error_at_line. */
bool sink_put(ColumnSink *sink, size_t row, Text text, Error *err);

/* Stores a row's cells. `sink_indices` has the sink for each cell, or NO_CODE to skip it. */
bool sinks_put_row(ColumnSink *sinks, const uint32_t *sink_indices, size_t row, const Text *cells,
                   size_t count, Error *err);

/* Whether a number can be stored in the sink's array with no checks. */
static inline bool sink_is_plain(const ColumnSink *sink)
{
    return sink->rule->mode == CELLS_AS_NUMBERS && !sink->rule->notation.missing &&
           !sink->rule->notation.time_of_day && !(sink->rule->refused & UNITLESS);
}

/* Prepares a fast path for predictions. For each position in a row, gives the sink's array if a
 * number can be stored there with no checks, or else NULL. The list ends with one more NULL. */
bool sinks_plain_cells(const ColumnSink *sinks, const uint32_t *sink_indices, size_t count,
                       Arena *arena, double ***out, Error *err);

/* Stores a cell that came as a JSON or binary number, to which no notation applies. */
bool sink_put_number(ColumnSink *sink, size_t row, Text spelling, double value, Error *err);

/* Finds or adds the level for a trimmed category or item, after composing its accents. */
bool level_add(Dictionary *levels, Text text, const char *column, uint32_t *code, Error *err);

/* The same for a level that is already in its final form. */
bool level_add_verbatim(Dictionary *levels, Text text, const char *column, uint32_t *code,
                        Error *err);

/* Adds a column's levels to `levels`, and translates `count` of its codes into codes of `levels`.
 * `codes` may be the column's own array. */
bool levels_merge(Dictionary *levels, const Column *column, size_t count, uint32_t *codes,
                  Error *err);

/* Classifies a trimmed cell and counts it `cells` times. Returns its value, or NaN. */
double classify_cell(TypeCounts *type_counts, Text text, const Notation *notation, size_t cells);
void type_counts_add(TypeCounts *type_counts, const TypeCounts *more);

/* Adds the line number to an error that has none. Returns false. */
bool error_at_line(Error *err, size_t line);
bool refuse_long_cell(Error *err);
