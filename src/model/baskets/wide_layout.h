/* Decides what the cells mean in a wide table, which has a row for each basket.
 *
 *     cells.c            says what one cell may mean
 *     column_summary.c   looks at each column alone
 *     shared_values.c    measures how a group of columns share their values
 *     slots.c            finds the groups whose cells name items
 *     wide_layout.c      decides whether the rest are quantities, and warns of its guesses */
#pragma once

#include "baskets.h"
#include "fitd/table/derive.h"

typedef enum {
    HOLDS_ATTRIBUTE,  /* the item is "column=value", or "column" for a yes */
    HOLDS_QUANTITY,   /* the item is "column", for more than 0 */
    HOLDS_ITEM,       /* the item is "value": the column is a slot */
    HOLDS_ITEM_OR_0,  /* the same, where 0 fills an empty slot */
    HOLDS_IDENTIFIER, /* there is no item */
    HOLDS_LEVEL,      /* the item is "column=value", even for a yes */
} CellMeaning;

static inline bool is_slot(CellMeaning contents)
{
    return contents == HOLDS_ITEM || contents == HOLDS_ITEM_OR_0;
}

/* Columns, and what the cells of each mean. */
typedef struct {
    size_t rows, width;
    const Column *columns;
    const CellMeaning *contents;
} WideTable;

/* Finds the meaning of each column. `warnings` may be NULL. */
bool contents_of_columns(const Table *table, BasketLayout layout, Arena *arena,
                         const CellMeaning **out, Warnings *warnings, Error *err);

/* baskets.c */

/* Like baskets_of, for columns whose meanings are settled. */
bool baskets_of_wide(WideTable table, Arena *arena, BasketList *out, Error *err);

/* cells.c */

/* Whether it stands for an empty cell, as NA does. */
bool is_placeholder(Text text);

/* A number is itself, yes or y is 1, and no, n or a placeholder is 0. Any other word is NaN. */
double quantity_of(Text text);

/* Whether the levels are all yes or no. The letters y and n do not count, because they may be
 * initials of anything. */
bool are_flags(const Dictionary *levels);

/* column_summary.c */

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
} BasketColumn;

/* Makes a summary of each column. Dates count as words. */
bool summarise_columns(const Table *table, Arena *arena, const BasketColumn **out, Error *err);

/* shared_values.c */

/* Rating scales go no higher, and start at 0 or 1. */
enum { MAX_SCALE_TOP = 10 };

typedef struct {
    size_t rows, cells; /* in the sample; placeholders are not counted as cells */
    size_t size;        /* distinct values */
    size_t scale_words; /* distinct values such as "agree"; 0 if there are too many for a scale */
    bool pads_with_0;   /* 0 only ever follows a row's other values, so it is padding */
    size_t zeros;       /* cells that are 0 */
    size_t short_rows;  /* with an empty column */
    size_t rows_with_holes; /* with an empty column before a filled one */
    size_t shared_cells;    /* whose value is in another column too */
    const bool *is_shared;  /* for each column, whether over a tenth of its cells are shared */

    /* The chance that two cells of different rows are equal, in one column and in two. */
    double match_within, match_across;

    /* The pairs of equal cells in a row, and how many independent columns would give. */
    double repeats, expected_repeats;
} SharedValues;

bool shared_values_of(const Table *table, const size_t *columns, size_t count, Arena *arena,
                      SharedValues *out, Error *err);

/* slots.c */

/* For the warning about doubtful groups: a column of one that was taken as slots, and of one that
 * was not. Each is NOT_FOUND if there is none. */
typedef struct {
    size_t taken, rejected;
} SlotDoubts;

/* Sets `contents` for the columns that are slots, and leaves the other entries alone. */
bool find_slots(const Table *table, const BasketColumn *columns, CellMeaning *contents,
                SlotDoubts *doubts, Error *err);
