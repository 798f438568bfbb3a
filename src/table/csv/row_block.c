#include "row_block.h"

#include "fitd/math/delimited.h"

#include <math.h>

enum { MAX_BLOCK_WIDTH = 2048 }; /* a wider block would not stay in the cache */

static bool may_wait(const ColumnSink *sink)
{
    const CellRule *rule = sink->rule;
    return rule->mode == CELLS_INFER && !rule->notation.missing &&
           rule->notation.decimal != MARK_COMMA;
}

bool row_block_start(RowBlock *block, const TableLayout *layout, RowScan *scan, size_t max_rows,
                     Error *err)
{
    block->layout = layout;
    block->scan = scan;
    if (max_rows < DECIMALS_AT_ONCE || layout->width > MAX_BLOCK_WIDTH ||
        scan_passes_bad_rows(scan) || !delimited_kernels()->beats_plain_loop)
        return true;
    TRY(ARENA_NEW(&block->arena, block->other_sinks, layout->width, err));
    for (size_t c = 0; c < layout->width; c++) {
        uint32_t index = scan->sink_indices[c];
        bool waits = index != NO_CODE && may_wait(&scan->sinks[index]);
        block->other_sinks[c] = waits ? NO_CODE : index;
        block->waiting_columns += waits;
    }
    return block->waiting_columns == 0 ||
           ARENA_NEW(&block->arena, block->cells, DECIMALS_AT_ONCE * layout->width, err);
}

static SpellingFlags flags_of(unsigned traits)
{
    return (traits & DECIMALS_NEGATIVE ? NOT_ONLY_DIGITS : 0) |
           (traits & DECIMALS_NONZERO ? UNITLESS : 0) |
           (traits & DECIMALS_ZERO_PADDED ? ZERO_PADDED : 0) |
           (traits & DECIMALS_AMBIGUOUS ? NOT_ONLY_DIGITS | MAYBE_POINT : 0) |
           (traits & DECIMALS_FRACTION ? NOT_ONLY_DIGITS | CERTAIN_POINT : 0);
}

static bool flush_column(const RowBlock *block, size_t c, Error *err)
{
    const uint32_t *index = &block->scan->sink_indices[c];
    ColumnSink *sink = &block->scan->sinks[*index];
    size_t width = block->layout->width;
    double *values = (double *)sink->cells + block->first_row;
    bool is_full = block->rows == DECIMALS_AT_ONCE;
    DecimalsRead read = is_full
                            ? delimited_kernels()->read_decimals(block->cells + c, width, values)
                            : (DecimalsRead){0};
    sink->type_counts->numbers += read.count;
    sink->type_counts->flags |= flags_of(read.traits);
    for (size_t r = 0; read.count < block->rows && r < block->rows; r++)
        if (!is_full || isnan(values[r]))
            TRY(sinks_put_row(block->scan->sinks, index, block->first_row + r,
                              &block->cells[r * width + c], 1, err));
    return true;
}

bool row_block_flush(RowBlock *block, Error *err)
{
    for (size_t c = 0; block->rows > 0 && c < block->layout->width; c++)
        if (block->other_sinks[c] != block->scan->sink_indices[c])
            TRY(flush_column(block, c, err));
    block->rows = 0;
    return true;
}

static bool put_now(const RowBlock *block, const CsvSplitter *record, size_t row, Error *err)
{
    const RowScan *scan = block->scan;
    size_t width = block->layout->width, given = MIN(record->width, width);
    TRY(sinks_put_row(scan->sinks, scan->sink_indices, row, splitter_cells(record), given, err));
    for (size_t c = given; c < width; c++)
        TRY(sinks_put_row(scan->sinks, &scan->sink_indices[c], row, &(Text){"", 0}, 1, err));
    return true;
}

bool row_block_put(RowBlock *block, const CsvSplitter *record, size_t row, Error *err)
{
    size_t width = block->layout->width;
    if (!block->cells || !record->in_place || record->width < width ||
        record->end - record->at < DECIMAL_PADDING)
        return row_block_flush(block, err) && put_now(block, record, row, err);
    if (block->waiting_columns < width)
        TRY(sinks_put_row(block->scan->sinks, block->other_sinks, row, splitter_cells(record),
                          width, err));
    if (block->rows == 0)
        block->first_row = row;
    memcpy(block->cells + block->rows++ * width, splitter_cells(record), width * sizeof(Text));
    return block->rows < DECIMALS_AT_ONCE || row_block_flush(block, err);
}
