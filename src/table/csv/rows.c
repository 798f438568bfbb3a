/* One pass over a CSV's rows. A long text is cut into parts at line ends. Each part writes its
 * rows where the line counts before it say, and numbers levels on its own; the parts are then
 * closed up in order, so the result is that of one thread. A cut that falls inside quotes shows as
 * a part that ends inside them, and the pass is then made in one piece. */
#include "fitd/base/pool.h"
#include "fitd/table/limits.h"
#include "table/read/grid.h"
#include "table/read/remedies.h"

enum { MIN_PART_BYTES = 1 << 19, MAX_PARTS = 32 };

/* An empty line that is kept takes one byte to send, and a whole row of cells to hold. */
enum { MAX_EMPTY_LINES = 1000 };

typedef struct {
    Text lines;
    size_t first_row, most_rows;
    Sheet sheet;
    bool torn;
} Part;

typedef struct {
    const Grid *grid;
    Sheet *sheet;
    Part parts[MAX_PARTS];
    size_t count;
    Arena arena;
} Pass;

/* A row takes a line, and a byte for each cell. */
static bool count_span(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                       Error *err G_GNUC_UNUSED)
{
    const Grid *grid = context;
    Span *span = &grid->spans[index];
    size_t unended = index + 1 == grid->span_count;
    size_t lines = count_line_ends(span->lines) + unended;
    size_t empty = grid->body->keeps_blank_rows ? MAX_EMPTY_LINES : 0;
    span->most_rows = MIN(lines, (span->lines.length + unended) / grid->least_width + empty);
    body_release(grid->body, span->lines);
    return true;
}

bool csv_cut(Grid *grid, Error *err)
{
    Text rest = grid->row_lines;
    size_t step = MAX(chunks_of(rest.length, MAX_PARTS), MIN_PART_BYTES);
    TRY(ARENA_NEW(&grid->body->arena, grid->spans, MAX_PARTS, err));
    while (rest.length > 0) {
        const char *cut =
            rest.length > step ? memchr(rest.bytes + step, '\n', rest.length - step) : NULL;
        size_t length = cut ? (size_t)(cut + 1 - rest.bytes) : rest.length;
        grid->spans[grid->span_count++].lines = (Text){rest.bytes, length};
        rest = (Text){rest.bytes + length, rest.length - length};
    }
    TRY(parallel_for(grid->span_count, count_span, grid, err));
    for (size_t i = 0; i < grid->span_count; i++)
        grid->most_rows += grid->spans[i].most_rows;
    return grid->most_rows <= TABLE_MAX_ROWS || refuse_many_rows(err);
}

static bool refuse_ragged(const Grid *grid, const Splitter *record, Error *err)
{
    size_t line = body_line(grid->body, record->start);
    g_autofree char *advice = NULL;
    if (record->width < grid->width &&
        memmem(record->start, (size_t)(record->at - record->start), "，", strlen("，")))
        advice = g_strdup("if a full-width comma (，) stands between cells, make it an ASCII one");
    else if (record->width < grid->width && splitter_done(record))
        advice = g_strdup("fill it out, or add skip_footer=1 if it is a footer");
    else if (record->width < grid->width)
        advice = g_strdup("give each line a cell for every column, empty if need be, or pass over "
                          "a footer with skip_footer");
    else if (line <= MAX_TITLE_LINES)
        advice =
            g_strdup_printf("quote any cell that holds the delimiter, or name another in the "
                            "option delimiter; or if this line is the header, add skip_rows=%zu",
                            line - 1);
    else
        advice = g_strdup("quote any cell that holds the delimiter");
    return fail_at(err, ERR_MALFORMED, line, NULL, "line %zu has %zu cell%s, but %s has %zu; %s%s",
                   line, record->width, record->width == 1 ? "" : "s",
                   grid->header.count > 0 ? "the header" : "the first row", grid->width, advice,
                   line <= MAX_TITLE_LINES ? " (for a basket on each line, add format=baskets)"
                                           : "") ||
           csv_offer_layouts(grid, record, err);
}

/* Many tab files quote nothing. In one of those, a cell that opens with a quotation mark would
 * swallow the rows down to the next mark; the sign is that each of its lines is a whole row. */
static bool check_swallowed_rows(const Grid *grid, const Splitter *record, Error *err)
{
    Text rest = {record->start, (size_t)(record->at - record->start)};
    size_t lines = 0;
    for (; rest.length > 0; lines++) {
        Text line = {rest.bytes, line_length(rest)};
        if (line.length == rest.length && lines == 0)
            return true;
        if (count_byte(line, '\t') + 1 != grid->width)
            return true;
        rest = (Text){rest.bytes + line.length, rest.length - line.length};
    }
    return fail(err, ERR_AMBIGUOUS, NULL,
                "a quotation mark joins %zu lines that each look like a row; add quotes=false if "
                "the file does not quote its cells, or quotes=true if it does",
                lines) ||
           offer(err, QUOTES_ARE_TEXT, REMEDY("Quotes enclose cells", flag_option("quotes", true)));
}

/* A word that is refused may show that its row is not one of the table's. */
static bool suspect_row(const Grid *grid, const Splitter *record, size_t row, Error *err)
{
    TRY(err->kind == ERR_INVALID);
    if (row == 0)
        error_reword(err, "%s (to pass over a row of units, add skip_after_header=1)",
                     err->message);
    else if (splitter_filled_width(record) == 1 && grid->width > 1)
        error_reword(err, "%s; for a note under the table, add skip_footer", err->message);
    return csv_offer_layouts(grid, record, err);
}

static bool put_record(const Grid *grid, const Splitter *record, Sheet *sheet, size_t row,
                       Error *err)
{
    size_t given = MIN(record->width, grid->width);
    TRY(slots_put(sheet->slots, sheet->routes, row, splitter_cells(record), given, err));
    for (size_t c = given; c < grid->width; c++)
        TRY(slots_put(sheet->slots, &sheet->routes[c], row, &(Text){"", 0}, 1, err));
    return true;
}

static bool read_record(const Grid *grid, Splitter *record, Part *part, Error *err)
{
    Sheet *sheet = &part->sheet;
    TRY(splitter_next(record, err));
    size_t filled = splitter_filled_width(record);
    if (grid->width == 1) {
        sheet->blank_rows += record->width == 0; /* a lone column's way to leave a cell empty */
    } else if (filled > 0) {
        sheet->last_blank_rows = 0;
    } else if (grid->body->keeps_blank_rows && (record->width > 0 || !grid->double_spaced)) {
        sheet->blank_rows++;
        sheet->last_blank_rows++;
    } else {
        return true;
    }
    if (grid->dialect.delimiter == '\t' && grid->width > 1 &&
        grid->body->options->quotes == PARAM_UNSET)
        TRY(check_swallowed_rows(grid, record, err));
    if (filled > grid->width || (filled > 0 && record->width < grid->least_width))
        return refuse_ragged(grid, record, err);
    if (sheet->rows == part->most_rows)
        return fail(err, ERR_TOO_LARGE, NULL,
                    "there are more empty lines than the limit of %d; remove them, or give each "
                    "its separators",
                    MAX_EMPTY_LINES);
    size_t row = part->first_row + sheet->rows++;
    return put_record(grid, record, sheet, row, err) || suspect_row(grid, record, row, err);
}

static bool read_part(const Grid *grid, Part *part, Error *err)
{
    g_auto(Splitter) record = splitter_over(part->lines, grid->dialect);
    size_t limit = part->sheet.sample > 0 ? part->sheet.sample : SIZE_MAX;
    const char *mark = record.at;
    while (!splitter_done(&record) && part->sheet.rows < limit) {
        if (!read_record(grid, &record, part, err)) {
            part->torn = record.torn;
            return blame_line(err, body_line(grid->body, record.start));
        }
        TRY(body_release_behind(grid->body, &mark, record.at, err));
    }
    body_release(grid->body, (Text){mark, (size_t)(record.at - mark)});
    return true;
}

static bool read_whole(const Grid *grid, Sheet *sheet, Error *err)
{
    Part whole = {.lines = grid->row_lines, .most_rows = grid->most_rows, .sheet = *sheet};
    TRY(read_part(grid, &whole, err));
    *sheet = whole.sheet;
    return true;
}

/* The part gets slots of its own, over the same cells. */
static bool add_part(Pass *pass, Span span, size_t first_row, Error *err)
{
    Part *part = &pass->parts[pass->count++];
    *part = (Part){.lines = span.lines,
                   .first_row = first_row,
                   .most_rows = span.most_rows,
                   .sheet = *pass->sheet};
    Census *censuses;
    TRY(ARENA_NEW(&pass->arena, part->sheet.slots, part->sheet.count, err));
    TRY(ARENA_NEW(&pass->arena, censuses, part->sheet.count, err));
    for (size_t s = 0; s < part->sheet.count; s++) {
        Slot *slot = &part->sheet.slots[s];
        *slot = pass->sheet->slots[s];
        slot->census = &censuses[s];
        if (takes_codes(slot->rule->take)) {
            slot->levels = dictionary_new(&pass->arena, err);
            TRY(slot->levels);
        }
    }
    return true;
}

static bool run_part(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    Pass *pass = context;
    Part part = pass->parts[index]; /* away from its neighbours' cache lines */
    bool read = read_part(pass->grid, &part, err);
    pass->parts[index] = part;
    return read;
}

static bool join_slot(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Pass *pass = context;
    Slot *whole = &pass->sheet->slots[index];
    Take take = whole->rule->take;
    char *cells = whole->cells, *to = cells;
    for (size_t p = 0; p < pass->count && take != TAKE_NOTHING; p++) {
        const Part *part = &pass->parts[p];
        const Slot *slot = &part->sheet.slots[index];
        const char *from = cells + part->first_row * cell_size(take);
        size_t bytes = part->sheet.rows * cell_size(take);
        if (to != from)
            memmove(to, from, bytes);
        if (to != from && take == TAKE_DATES && whole->offsets)
            memmove(whole->offsets + (size_t)(to - cells) / sizeof(double),
                    whole->offsets + part->first_row, part->sheet.rows * sizeof *whole->offsets);
        if (takes_codes(take)) {
            Column own = {
                .name = whole->rule->name, .codes = (uint32_t *)to, .levels = slot->levels};
            TRY(levels_merge(whole->levels, &own, part->sheet.rows, (uint32_t *)to, err));
            dictionary_clear(slot->levels);
        }
        if (take == TAKE_GUESS)
            census_add(whole->census, slot->census);
        whole->traits |= slot->traits;
        to += bytes;
    }
    return true;
}

static bool read_in_parts(Pass *pass, Error *err)
{
    const Span *spans = pass->grid->spans;
    for (size_t i = 0, row = 0; i < pass->grid->span_count; row += spans[i++].most_rows)
        TRY(add_part(pass, spans[i], row, err));
    if (!parallel_for(pass->count, run_part, pass, err)) {
        bool torn = false;
        for (size_t p = 0; p + 1 < pass->count; p++)
            torn |= pass->parts[p].torn;
        arena_clear(&pass->arena);
        return torn && read_whole(pass->grid, pass->sheet, err);
    }
    for (size_t p = 0; p < pass->count; p++) {
        Sheet *whole = pass->sheet;
        const Sheet *part = &pass->parts[p].sheet;
        if (part->last_blank_rows < part->rows)
            whole->last_blank_rows = 0;
        whole->rows += part->rows;
        whole->blank_rows += part->blank_rows;
        whole->last_blank_rows += part->last_blank_rows;
    }
    return parallel_for(pass->sheet->count, join_slot, pass, err);
}

bool csv_fill(const Grid *grid, Sheet *sheet, Error *err)
{
    if (sheet->sample > 0 || grid->span_count <= 1) {
        TRY(read_whole(grid, sheet, err));
    } else {
        Pass pass = {.grid = grid, .sheet = sheet};
        bool read = read_in_parts(&pass, err);
        arena_clear(&pass.arena);
        TRY(read);
    }
    sheet->rows -= sheet->last_blank_rows;
    sheet->blank_rows -= sheet->last_blank_rows;
    return true;
}
