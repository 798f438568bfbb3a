/* libcsv reports no positions and has no limits, so it is given one line at a time, or a slice of a
 * long line. Most lines have no quotes, or quotes that only enclose whole cells. Those lines are
 * split in place, without libcsv. */
#include "splitter.h"

#include "fitd/math/delimited.h"
#include "table/read/remedies.h"
#include "table/workbook/sheet.h"

enum { STRICT = CSV_STRICT | CSV_STRICT_FINI };

/* The text holds no NUL, so making NUL the quote character turns quoting off. */
static char quote_of(CsvDialect dialect)
{
    return dialect.quotes ? '"' : '\0';
}

CsvSplitter splitter_start(Text text, CsvDialect dialect)
{
    CsvSplitter splitter = {
        .start = text.bytes, .at = text.bytes, .end = text.bytes + text.length, .dialect = dialect};
    csv_init(&splitter.parser, STRICT);
    csv_set_delim(&splitter.parser, (unsigned char)dialect.delimiter);
    csv_set_quote(&splitter.parser, (unsigned char)quote_of(dialect));
    csv_set_blk_size(&splitter.parser, SLICE_BYTES);
    csv_set_realloc_func(&splitter.parser, g_realloc);
    csv_set_free_func(&splitter.parser, g_free);
    return splitter;
}

static void keep_cell(void *bytes, size_t length, void *context)
{
    CsvSplitter *splitter = context;
    Text cell = {NULL, length}; /* the pointer is set later, since the buffer may still move */
    splitter->failed |= !buffer_append(&splitter->unquoted, bytes, length, splitter->err) ||
                        !buffer_append(&splitter->cells, &cell, sizeof cell, splitter->err);
    splitter->width++;
}

/* Two things here go beyond csv(3), and tests pin both: the parser's `quoted` field is read, and
 * parsing resumes at the byte that strict mode refused. */
static bool feed(CsvSplitter *splitter, size_t length, Error *err)
{
    struct csv_parser *parser = &splitter->parser;
    const char *end = splitter->at + length;
    for (;;) {
        splitter->at += csv_parse(parser, splitter->at, (size_t)(end - splitter->at), keep_cell,
                                  NULL, splitter);
        if (splitter->at == end)
            break;
        if (parser->quoted)
            return fail(err, ERR_MALFORMED, NULL,
                        "text follows a closing quote; double each quote inside a quoted cell, or "
                        "add quotes=false if the file does not quote its cells") ||
                   offer(err, QUOTES_ARE_TEXT);
        /* A quote within a bare cell, as in 5" pipe, can only be text. */
        csv_set_opts(parser, 0);
        splitter->at += csv_parse(parser, splitter->at, 1, keep_cell, NULL, splitter);
        csv_set_opts(parser, STRICT);
    }
    if (csv_get_buffer_size(parser) > TABLE_MAX_CELL_BYTES + 2 * SLICE_BYTES)
        return refuse_long_cell(err) || offer(err, remedy_if(parser->quoted, QUOTES_ARE_TEXT));
    return !splitter->failed;
}

static bool finish(CsvSplitter *splitter, Error *err)
{
    splitter->ended_in_quotes = csv_fini(&splitter->parser, keep_cell, NULL, splitter) != 0;
    if (splitter->ended_in_quotes)
        return fail(err, ERR_MALFORMED, NULL,
                    "a quote is never closed; close it, or add quotes=false if the file does not "
                    "quote its cells") ||
               offer(err, QUOTES_ARE_TEXT);
    return !splitter->failed;
}

static bool check_width(const CsvSplitter *splitter, Error *err)
{
    return splitter->width <= TABLE_MAX_COLUMNS ||
           fail(err, ERR_TOO_LARGE, NULL,
                "there are more cells than the limit of %d columns; if curl -d joined the lines, "
                "use --data-binary",
                TABLE_MAX_COLUMNS);
}

static bool split_quoted(CsvSplitter *splitter, Error *err)
{
    splitter->unquoted.length = 0;
    splitter->err = err;
    for (bool ended = false; !ended;) {
        Text rest = {splitter->at, (size_t)(splitter->end - splitter->at)};
        TRY(feed(splitter, slice_length(rest), err));
        ended = is_line_end(splitter->at[-1]) && !splitter->parser.quoted;
        if (!ended && splitter_done(splitter)) {
            TRY(finish(splitter, err));
            ended = true;
        }
        TRY(check_width(splitter, err));
    }
    Text *cells = (Text *)splitter->cells.bytes;
    const char *bytes = buffer_text(&splitter->unquoted).bytes;
    for (size_t c = 0; c < splitter->width; bytes += cells[c++].length)
        cells[c].bytes = bytes;
    return true;
}

/* Adds the cells of a stretch with no quotes. Any byte may end a cell, so it goes by slices. */
static bool add_bare_cells(CsvSplitter *splitter, const char *start, const char *end, Error *err)
{
    const char *cell = start;
    do {
        Text slice = {start, MIN((size_t)(end - start), SLICE_BYTES)};
        TRY(buffer_reserve(&splitter->cells, (slice.length + SPLIT_SPARE_CELLS) * sizeof(Text),
                           err));
        Text *cells = (Text *)splitter->cells.bytes;
        splitter->width += delimited_kernels()->split(
            slice, splitter->end, splitter->dialect.delimiter, &cell, cells + splitter->width);
        start += slice.length;
        if (start == end)
            cells[splitter->width++] = (Text){cell, (size_t)(end - cell)};
        splitter->cells.length = splitter->width * sizeof(Text);
    } while (start < end);
    return true;
}

/* Splits a line in place. `simple` turns false at a quote that does more than enclose a cell. */
static bool split_in_place(CsvSplitter *splitter, Text line, bool *simple, Error *err)
{
    const char *at = line.bytes, *end = at + line.length, *open;
    char quote = quote_of(splitter->dialect), delimiter = splitter->dialect.delimiter;
    while (end > at && is_line_end(end[-1]))
        end--;
    while ((open = memchr(at, quote, (size_t)(end - at)))) {
        const char *close = memchr(open + 1, quote, (size_t)(end - open - 1));
        *simple = close && (open == at || open[-1] == delimiter) &&
                  (close + 1 == end || close[1] == delimiter);
        if (!*simple)
            return true;
        if (open > at)
            TRY(add_bare_cells(splitter, at, open - 1, err));
        Text cell = {open + 1, (size_t)(close - open - 1)};
        TRY(buffer_append(&splitter->cells, &cell, sizeof cell, err));
        splitter->width++;
        if (close + 1 == end)
            return true;
        at = close + 2;
    }
    return add_bare_cells(splitter, at, end, err);
}

static bool split_record(CsvSplitter *splitter, Error *err)
{
    splitter->start = splitter->at;
    splitter->width = splitter->cells.length = 0;
    /* The window has room for the longest cell and its line end. */
    size_t window = TABLE_MAX_CELL_BYTES + strlen("\r\n");
    Text line = {splitter->at, MIN((size_t)(splitter->end - splitter->at), window)};
    line.length = line_length(line);
    bool simple = line.length < TABLE_MAX_CELL_BYTES;
    if (simple)
        TRY(split_in_place(splitter, line, &simple, err));
    splitter->in_place = simple;
    if (!simple) {
        splitter->width = splitter->cells.length = 0;
        return split_quoted(splitter, err);
    }
    splitter->at += line.length;
    if (splitter->width == 1 && text_trim(line).length == 0)
        splitter->width = 0;
    return check_width(splitter, err);
}

static void drop_empty_cells(CsvSplitter *splitter)
{
    Text *cells = (Text *)splitter->cells.bytes;
    size_t width = 0;
    for (size_t c = 0; c < splitter->width; c++) {
        if (cells[c].length > 0)
            cells[width++] = cells[c];
    }
    splitter->width = width;
}

bool splitter_next(CsvSplitter *splitter, Error *err)
{
    if (splitter->dialect.sheet)
        return sheet_split_row(splitter, err);
    TRY(split_record(splitter, err));
    if (splitter->dialect.aligned)
        drop_empty_cells(splitter);
    return true;
}

bool splitter_next_filled(CsvSplitter *splitter, Error *err)
{
    do
        TRY(splitter_next(splitter, err));
    while (splitter->width > 0 ? splitter_filled_width(splitter) == 0 : !splitter_done(splitter));
    return true;
}

size_t splitter_filled_width(const CsvSplitter *splitter)
{
    size_t width = splitter->width;
    while (width > 0 && trim_cell(splitter_cell(splitter, width - 1)).length == 0)
        width--;
    return width;
}

void splitter_clear(CsvSplitter *splitter)
{
    csv_free(&splitter->parser);
    buffer_clear(&splitter->cells);
    buffer_clear(&splitter->unquoted);
}
