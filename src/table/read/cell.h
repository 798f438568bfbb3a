/* The one path from a cell to its column, whatever form the table came in. */
#pragma once

#include "notation.h"

typedef enum {
    TAKE_NOTHING,
    TAKE_GUESS,    /* whatever reads as a number or a date, with a census of the cells */
    TAKE_NUMBERS,  /* or fail */
    TAKE_DATES,    /* or fail */
    TAKE_LEVELS,   /* categories and text */
    TAKE_VERBATIM, /* the same, with accents and spaces left as they were typed */
} Take;

/* How a column's cells are read. */
typedef struct {
    const char *name;
    Take take;
    Notation notation;
    Traits refused; /* a cell with one of these is an error */
    bool unused;    /* by the request, so nothing in it is an error */
} Rule;

typedef struct {
    size_t numbers, dates, words;
    size_t infinities, months; /* among the words; 2024-01 is a date only among dates */
    GapMarkers markers;
    Traits traits;
} Census;

/* Where a column's cells go. */
typedef struct {
    const Rule *rule;
    void *cells; /* doubles, or codes into `levels` */
    Dictionary *levels;
    bool *literals;      /* for TAKE_VERBATIM; see Column */
    int32_t *offsets;    /* for TAKE_DATES, or NULL to read them all as UTC; see Column */
    Census *census;      /* for TAKE_GUESS */
    Traits traits;       /* of what TAKE_NUMBERS and TAKE_DATES have read */
    unsigned json_types; /* a bit for each JsonType, other than a number, that a cell came as */
    Dictionary *strays;  /* if not NULL, gathers the first few words that those two would refuse */
} Slot;

static inline bool takes_codes(Take take)
{
    return take == TAKE_LEVELS || take == TAKE_VERBATIM;
}

static inline size_t cell_size(Take take)
{
    return takes_codes(take) ? sizeof(uint32_t) : sizeof(double);
}

/* The rule for a column whose type and notation are known. It refuses what has two readings. */
Rule rule_for(const char *name, ColumnType type, Notation notation);

/* An error names the column; the caller adds the place, with blame_line. */
bool slot_put(Slot *slot, size_t row, Text text, Error *err);

/* The same for a row's cells. `routes` has the slot of each, or NO_CODE to pass over it. */
bool slots_put(Slot *slots, const uint32_t *routes, size_t row, const Text *cells, size_t count,
               Error *err);

/* For each of a row's positions, the cells of its slot if a number needs nothing but storing there,
 * which is the usual case at prediction, or else NULL. One more NULL follows. */
bool slots_plain_cells(const Slot *slots, const uint32_t *routes, size_t count, Arena *arena,
                       double ***out, Error *err);

/* For a cell that came as a number, to which no notation applies. */
bool slot_put_number(Slot *slot, size_t row, Text spelling, double value, Error *err);

/* The code of a trimmed category or item, with its accents composed. */
bool level_add(Dictionary *levels, Text text, const char *column, uint32_t *code, Error *err);

/* Adds a column's levels to `levels`, and writes `count` of its codes in their terms. `codes` may
 * be the column's own. */
bool levels_merge(Dictionary *levels, const Column *column, size_t count, uint32_t *codes,
                  Error *err);

/* Counts a trimmed spelling that `cells` cells share. Returns its value, or NaN. */
double census_count(Census *census, Text text, const Notation *notation, size_t cells);
void census_add(Census *census, const Census *more);

/* Says where the input caused an error. Returns false. */
bool blame_line(Error *err, size_t line);
bool refuse_long_cell(Error *err);
