/* Gathers a few rows, so that the cells of a column whose type is being inferred can be converted
 * together, in vectors. Such a cell is never an error, so it may wait. The other columns' cells are
 * stored at once. */
#pragma once

#include "table/read/layout.h"

typedef struct {
    const TableLayout *layout;
    RowScan *scan;
    Text *cells;            /* row by row; NULL if no column's cells may wait */
    uint32_t *other_sinks;  /* the scan's `sink_indices`, without those whose cells wait */
    size_t waiting_columns; /* how many those are */
    size_t first_row, rows;
    Arena arena;
} RowBlock;

/* `block` starts zeroed. `max_rows` bounds the rows that will be read. */
bool row_block_start(RowBlock *block, const TableLayout *layout, RowScan *scan, size_t max_rows,
                     Error *err);

/* Stores a record's cells, now or at a later flush. Any that it lacks are empty. */
bool row_block_put(RowBlock *block, const CsvSplitter *record, size_t row, Error *err);
bool row_block_flush(RowBlock *block, Error *err);

static inline void row_block_clear(RowBlock *block)
{
    arena_clear(&block->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowBlock, row_block_clear)
