/* Scans a CSV's rows. A long text is cut into chunks at line ends, which are read in parallel. Each
 * chunk writes its rows at an offset that the earlier chunks' line counts give, and numbers its
 * levels on its own. The chunks are then merged in order, so the result is the same as from one
 * thread.
 *
 * If a cut falls inside a quoted cell, its chunk ends inside quotes. The text is then read again in
 * one piece. So is a text whose bad rows are passed over, since they are numbered in order. */
#include "csv_reader.h"
#include "fitd/base/pool.h"
#include "fitd/math/delimited.h"
#include "row_block.h"
#include "table/read/remedies.h"

enum { MIN_CHUNK_BYTES = 1 << 19, MAX_CHUNKS = 32 };

/* An empty line costs the client one byte and us a whole row of cells, so their number is
 * limited. */
enum { MAX_EMPTY_LINES = 1000 };

/* For the same reason, short lines are filled out to no more than this many cells for each byte. */
enum { MAX_CELLS_PER_BYTE = 64 };

typedef struct {
    Text lines;
    size_t first_row, max_rows;
    RowScan scan;
    bool ended_in_quotes;
} ChunkScan;

typedef struct {
    const TableLayout *layout;
    RowScan *scan;
    ChunkScan chunks[MAX_CHUNKS];
    size_t count;
    Arena arena;
} ParallelScan;

/* Bounds a chunk's rows: each needs a line, and at least one byte for each cell. */
static bool bound_rows(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                       Error *err G_GNUC_UNUSED)
{
    const TableLayout *layout = context;
    CsvChunk *bounds = &layout->chunks[index];
    size_t unended = index + 1 == layout->chunk_count;
    bounds->line_count = delimited_kernels()->count_line_ends(bounds->lines) + unended;
    size_t empty = layout->body->keeps_blank_rows ? MAX_EMPTY_LINES : 0;
    bounds->max_rows =
        MIN(bounds->line_count, (bounds->lines.length + unended) / layout->min_width + empty);
    body_release(layout->body, bounds->lines);
    return true;
}

/* Raises that bound where the rows are short lines, which can have fewer bytes than cells. */
static bool allow_for_short_lines(TableLayout *layout, Error *err)
{
    size_t lines = 0, rows = 0;
    for (size_t i = 0; i < layout->chunk_count; i++) {
        lines += layout->chunks[i].line_count;
        rows += layout->chunks[i].max_rows;
    }
    if (rows == lines || !csv_has_short_rows(layout))
        return true;
    if (lines > layout->row_lines.length * MAX_CELLS_PER_BYTE / layout->min_width + MAX_EMPTY_LINES)
        return fail(err, ERR_TOO_LARGE, NULL,
                    "filling the short lines would make more than the limit of %d cells for each "
                    "byte; give each line its separators",
                    MAX_CELLS_PER_BYTE);
    for (size_t i = 0; i < layout->chunk_count; i++)
        layout->chunks[i].max_rows = layout->chunks[i].line_count;
    return true;
}

bool csv_cut_into_chunks(TableLayout *layout, Error *err)
{
    Text rest = layout->row_lines;
    size_t step = MAX(chunks_of(rest.length, MAX_CHUNKS), MIN_CHUNK_BYTES);
    TRY(ARENA_NEW(&layout->body->arena, layout->chunks, MAX_CHUNKS, err));
    while (rest.length > 0) {
        const char *cut =
            rest.length > step ? memchr(rest.bytes + step, '\n', rest.length - step) : NULL;
        size_t length = cut ? (size_t)(cut + 1 - rest.bytes) : rest.length;
        layout->chunks[layout->chunk_count++].lines = (Text){rest.bytes, length};
        rest = (Text){rest.bytes + length, rest.length - length};
    }
    TRY(parallel_for(layout->chunk_count, bound_rows, layout, err));
    TRY(allow_for_short_lines(layout, err));
    for (size_t i = 0; i < layout->chunk_count; i++)
        layout->max_rows += layout->chunks[i].max_rows;
    return layout->max_rows <= TABLE_MAX_ROWS || refuse_many_rows(err);
}

static bool refuse_ragged(const TableLayout *layout, const CsvSplitter *record, Error *err)
{
    size_t line = body_line(layout->body, record->start);
    const char *advice =
        "quote any cell that holds the delimiter, or name another in the option delimiter";
    if (record->width < layout->width)
        advice = memmem(record->start, (size_t)(record->at - record->start), "，", strlen("，"))
                     ? "if a full-width comma (，) stands between cells, make it an ASCII one"
                     : "give it a cell for every column";
    return fail_at(err, ERR_MALFORMED, line, NULL, "line %zu has %zu cell%s, but %s has %zu; %s",
                   line, record->width, record->width == 1 ? "" : "s",
                   layout->header.count > 0 ? "the header" : "the first row", layout->width,
                   advice) ||
           csv_offer_layouts(layout, record, err);
}

/* Many tab files quote nothing. In one of those, a cell that opens with a quotation mark would
 * swallow the rows down to the next mark; the sign is that each of its lines is a whole row. */
static bool check_swallowed_rows(const TableLayout *layout, const CsvSplitter *record, Error *err)
{
    Text rest = {record->start, (size_t)(record->at - record->start)};
    size_t lines = 0;
    for (; rest.length > 0; lines++) {
        Text line = {rest.bytes, line_length(rest)};
        if (line.length == rest.length && lines == 0)
            return true;
        if (count_byte(line, '\t') + 1 != layout->width)
            return true;
        rest = (Text){rest.bytes + line.length, rest.length - line.length};
    }
    return fail(err, ERR_AMBIGUOUS, NULL,
                "a quotation mark joins %zu lines that each look like a row; add quotes=false if "
                "the file does not quote its cells, or quotes=true if it does",
                lines) ||
           offer(err, QUOTES_ARE_TEXT, REMEDY("Quotes enclose cells", flag_option("quotes", true)));
}

bool csv_advise_on_row(const TableLayout *layout, const CsvSplitter *record, size_t row, Error *err)
{
    if (err->kind != ERR_INVALID)
        return false;
    if (row == 0)
        error_reword(err, "%s (to pass over a row of units, add skip_after_header=%zu)",
                     err->message,
                     (size_t)MAX(layout->body->options->skip_after_header, 0) +
                         MAX(csv_count_unit_rows(layout), 1));
    else if (splitter_filled_width(record) == 1 && layout->width > 1)
        error_reword(err, "%s; for a note under the table, add skip_footer", err->message);
    return csv_offer_layouts(layout, record, err);
}

/* Unlike refuse_ragged, this does not count the lines above, which would be slow for many rows. */
static bool pass_ragged(const TableLayout *layout, const CsvSplitter *record, RowScan *scan,
                        Error *err)
{
    if (scan->keeps_bad_rows) /* only the first cell is surely in its column */
        TRY(sinks_put_row(scan->sinks, scan->sink_indices, scan->rows, splitter_cells(record), 1,
                          err) ||
            blames_input(err));
    error_set(err, ERR_MALFORMED, NULL, 0, NULL,
              "the line has %zu cell%s, but %s has %zu; give it a cell for every column, and quote "
              "any cell that holds the delimiter%s",
              record->width, record->width == 1 ? "" : "s",
              layout->header.count > 0 ? "the header" : "the first row", layout->width,
              record->width < layout->width
                  ? ", or add short_lines=fill if its last cells are empty"
                  : "");
    return scan_pass_row(scan, err);
}

/* A misplaced quote spoils only its own line. If the record runs on to other lines, there is no
 * telling which of those are rows. */
static bool pass_unsplit(const TableLayout *layout, CsvSplitter *record, RowScan *scan, Error *err)
{
    const char *end = record->end;
    const char *next =
        record->start + line_length((Text){record->start, (size_t)(end - record->start)});
    if (err->kind != ERR_MALFORMED || record->at > next || record->ended_in_quotes)
        return false;
    if (!scan_passes_bad_rows(scan))
        return row_faults_advise(scan->faults, err);
    splitter_clear(record);
    *record = splitter_start((Text){next, (size_t)(end - next)}, layout->dialect);
    return scan_pass_row(scan, err);
}

static bool read_record(const TableLayout *layout, CsvSplitter *record, ChunkScan *chunk,
                        RowBlock *block, Error *err)
{
    RowScan *scan = &chunk->scan;
    if (!splitter_next(record, err))
        return pass_unsplit(layout, record, scan, err);
    size_t filled = splitter_filled_width(record);
    if (layout->width == 1) {
        scan->blank_rows +=
            record->width == 0; /* in a single column, a blank line is a missing value */
    } else if (filled > 0) {
        scan->last_blank_rows = 0;
    } else if (layout->body->keeps_blank_rows && (record->width > 0 || !layout->double_spaced)) {
        scan->blank_rows++;
        scan->last_blank_rows++;
    } else {
        return true;
    }
    if (layout->dialect.delimiter == '\t' && layout->width > 1 &&
        layout->body->options->quotes == PARAM_UNSET)
        TRY(check_swallowed_rows(layout, record, err));
    if (filled > layout->width ||
        (filled > 0 && record->width < layout->min_width && !csv_fills_short_line(layout, record)))
        return scan_passes_bad_rows(scan)
                   ? pass_ragged(layout, record, scan, err)
                   : refuse_ragged(layout, record, err) || row_faults_advise(scan->faults, err);
    if (scan->rows == chunk->max_rows)
        return fail(err, ERR_TOO_LARGE, NULL,
                    "there are more empty lines than the limit of %d; remove them, or give each "
                    "its separators",
                    MAX_EMPTY_LINES);
    size_t row = chunk->first_row + scan->rows;
    if (row_block_put(block, record, row, err)) {
        scan->rows++;
        return true;
    }
    if (!scan_blames_row(scan, err))
        return false;
    return scan_passes_bad_rows(scan) ? scan_pass_row(scan, err)
                                      : csv_advise_on_row(layout, record, row, err) ||
                                            row_faults_advise(scan->faults, err);
}

static bool read_chunk(const TableLayout *layout, ChunkScan *chunk, Error *err)
{
    g_auto(CsvSplitter) record = splitter_start(chunk->lines, layout->dialect);
    size_t limit = chunk->scan.sample > 0 ? chunk->scan.sample : SIZE_MAX;
    const char *mark = record.at;
    g_auto(RowBlock) block = {0};
    TRY(row_block_start(&block, layout, &chunk->scan, chunk->max_rows, err));
    while (!splitter_done(&record) && chunk->scan.rows < limit) {
        if (!read_record(layout, &record, chunk, &block, err)) {
            chunk->ended_in_quotes = record.ended_in_quotes;
            return error_at_line(err, body_line(layout->body, record.start));
        }
        TRY(body_release_behind(layout->body, &mark, record.at, err));
    }
    TRY(row_block_flush(&block, err));
    body_release(layout->body, (Text){mark, (size_t)(record.at - mark)});
    return true;
}

static bool read_whole(const TableLayout *layout, RowScan *scan, Error *err)
{
    ChunkScan whole = {.lines = layout->row_lines, .max_rows = layout->max_rows, .scan = *scan};
    TRY(read_chunk(layout, &whole, err));
    *scan = whole.scan;
    return true;
}

/* Each chunk gets its own sinks, which write into the same arrays of cells. */
static bool add_chunk(ParallelScan *job, CsvChunk bounds, size_t first_row, Error *err)
{
    ChunkScan *chunk = &job->chunks[job->count++];
    *chunk = (ChunkScan){.lines = bounds.lines,
                         .first_row = first_row,
                         .max_rows = bounds.max_rows,
                         .scan = *job->scan};
    TypeCounts *column_counts;
    TRY(ARENA_NEW(&job->arena, chunk->scan.sinks, chunk->scan.count, err));
    TRY(ARENA_NEW(&job->arena, column_counts, chunk->scan.count, err));
    for (size_t s = 0; s < chunk->scan.count; s++) {
        ColumnSink *sink = &chunk->scan.sinks[s];
        *sink = job->scan->sinks[s];
        sink->type_counts = &column_counts[s];
        if (stores_codes(sink->rule->mode)) {
            sink->levels = dictionary_new(&job->arena, err);
            TRY(sink->levels);
        }
    }
    return true;
}

static bool run_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    ParallelScan *job = context;
    ChunkScan chunk = job->chunks[index]; /* a local copy avoids false sharing */
    bool read = read_chunk(job->layout, &chunk, err);
    job->chunks[index] = chunk;
    return read;
}

static bool merge_column(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const ParallelScan *job = context;
    ColumnSink *whole = &job->scan->sinks[index];
    CellMode mode = whole->rule->mode;
    char *cells = whole->cells, *to = cells;
    for (size_t p = 0; p < job->count && mode != CELLS_SKIP; p++) {
        const ChunkScan *chunk = &job->chunks[p];
        const ColumnSink *sink = &chunk->scan.sinks[index];
        const char *from = cells + chunk->first_row * cell_size(mode);
        size_t bytes = chunk->scan.rows * cell_size(mode);
        if (to != from)
            memmove(to, from, bytes);
        if (to != from && mode == CELLS_AS_DATES && whole->offsets)
            memmove(whole->offsets + (size_t)(to - cells) / sizeof(double),
                    whole->offsets + chunk->first_row, chunk->scan.rows * sizeof *whole->offsets);
        if (stores_codes(mode)) {
            Column own = {
                .name = whole->rule->name, .codes = (uint32_t *)to, .levels = sink->levels};
            TRY(levels_merge(whole->levels, &own, chunk->scan.rows, (uint32_t *)to, err));
            dictionary_clear(sink->levels);
        }
        if (mode == CELLS_INFER)
            type_counts_add(whole->type_counts, sink->type_counts);
        whole->flags |= sink->flags;
        to += bytes;
    }
    return true;
}

static bool read_in_chunks(ParallelScan *job, Error *err)
{
    const CsvChunk *bounds = job->layout->chunks;
    for (size_t i = 0, row = 0; i < job->layout->chunk_count; row += bounds[i++].max_rows)
        TRY(add_chunk(job, bounds[i], row, err));
    if (!parallel_for(job->count, run_chunk, job, err)) {
        bool ended_in_quotes = false;
        for (size_t p = 0; p + 1 < job->count; p++)
            ended_in_quotes |= job->chunks[p].ended_in_quotes;
        arena_clear(&job->arena);
        return ended_in_quotes && read_whole(job->layout, job->scan, err);
    }
    for (size_t p = 0; p < job->count; p++) {
        RowScan *whole = job->scan;
        const RowScan *chunk = &job->chunks[p].scan;
        if (chunk->last_blank_rows < chunk->rows)
            whole->last_blank_rows = 0;
        whole->rows += chunk->rows;
        whole->blank_rows += chunk->blank_rows;
        whole->last_blank_rows += chunk->last_blank_rows;
    }
    return parallel_for(job->scan->count, merge_column, job, err);
}

bool csv_scan_rows(const TableLayout *layout, RowScan *scan, Error *err)
{
    if (scan->sample > 0 || layout->chunk_count <= 1 || scan_passes_bad_rows(scan)) {
        TRY(read_whole(layout, scan, err));
    } else {
        ParallelScan job = {.layout = layout, .scan = scan};
        bool read = read_in_chunks(&job, err);
        arena_clear(&job.arena);
        TRY(read);
    }
    scan->rows -= scan->last_blank_rows;
    scan->blank_rows -= scan->last_blank_rows;
    return true;
}
