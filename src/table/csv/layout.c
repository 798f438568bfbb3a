/* Finds a CSV's delimiter, header and rows, from its first records. `fail(...) || offer(...)`
 * sets an error, adds remedies to it, and is false. */
#include "csv_reader.h"
#include "table/read/remedies.h"
#include "table/workbook/sheet.h"

/* The delimiter that splits most records into equally many cells. One that splits the first record
 * into as many is preferred, and commas lose ties, since they also come in numbers and prose. */
static char find_delimiter(Text lines, bool quotes)
{
    char best = ',';
    size_t best_score = 0;
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        if (!memchr(lines.bytes, *candidate, MIN(lines.length, SAMPLE_BYTES)))
            continue;
        if (*candidate == ',' && best_score == 0 && !memchr(lines.bytes, '|', line_length(lines)))
            break; /* the comma is the default and has no rival, so it needs no sample */
        CsvSample sample;
        sample_lines(lines, (CsvDialect){.delimiter = *candidate, .quotes = quotes}, false,
                     &sample);
        if (sample.agreeing == 0)
            continue;
        size_t first = sample.shapes[0].width;
        bool most_agree = sample.agreeing * 2 > sample.count;
        if (first == 1 && (*candidate == '|' || !most_agree))
            continue;
        size_t fitting = 0; /* lines may leave off their last cells */
        for (size_t i = 0; i < sample.count; i++)
            fitting += sample.shapes[i].width > 1 && sample.shapes[i].width <= first;
        size_t score = first >= sample.usual_width && fitting * 2 > sample.count
                           ? fitting + SAMPLE_RECORDS / 2
                           : sample.agreeing;
        if (score > best_score) {
            best = *candidate;
            best_score = score;
        }
    }
    return best;
}

/* Two spaces in a row may enclose an empty cell, or pad a column. They are padding if the lines
 * differ in their number of cells, but not in their number of non-empty cells. */
static bool are_aligned(Text lines, CsvDialect dialect)
{
    CsvSample sample;
    sample_lines(lines, dialect, false, &sample);
    bool has_inner_empty = false, ragged = false;
    for (const RecordShape *shape = sample.shapes; shape < sample.shapes + sample.count; shape++) {
        if (shape->filled != sample.shapes[0].filled)
            return false;
        has_inner_empty |= shape->has_inner_empty;
        ragged |= shape->width != sample.shapes[0].width;
    }
    return has_inner_empty && ragged;
}

static bool find_dialect(TableLayout *layout, Error *err)
{
    const ReadOptions *options = layout->body->options;
    bool quotes = options->quotes != 0;
    char delimiter, declared = take_sep_line(&layout->lines); /* Excel's "sep=;" */
    TRY(options_delimiter(options, &delimiter, err));
    if (!delimiter)
        delimiter = declared;
    if (!delimiter && layout->body->is_tsv)
        delimiter = '\t';
    layout->delimiter_inferred = !delimiter;
    if (!delimiter)
        delimiter = find_delimiter(layout->lines, quotes);
    layout->dialect = (CsvDialect){.delimiter = delimiter, .quotes = quotes};
    layout->dialect.aligned = delimiter == ' ' && are_aligned(layout->lines, layout->dialect);
    return true;
}

/* R's write.table quotes its names, and puts nothing in the header above the names of the rows. */
static bool omits_row_names(const TableLayout *layout, const CsvSplitter *header)
{
    if (header->width < 2 || header->start[0] != '"' || splitter_done(header) ||
        header->at[0] != '"')
        return false;
    CsvSample sample;
    sample_lines(layout->lines, layout->dialect, false, &sample);
    bool overflows = false;
    for (size_t i = 1; i < sample.count; i++)
        overflows |= sample.shapes[i].filled > header->width;
    return overflows && sample.usual_width == header->width + 1 &&
           sample.agreeing + 1 == sample.count;
}

static bool store_header(TableLayout *layout, const CsvSplitter *record, Error *err)
{
    Arena *arena = &layout->body->arena;
    size_t omitted = omits_row_names(layout, record);
    layout->width += omitted;
    layout->min_width += omitted;
    const char **names;
    TRY(ARENA_NEW(arena, names, layout->width, err));
    for (size_t c = 0; c < layout->width; c++) {
        names[c] = c < omitted ? "" : arena_text(arena, splitter_cell(record, c - omitted), err);
        TRY(names[c]);
    }
    layout->header = (Names){names, layout->width};
    return true;
}

static bool next_filled(const TableLayout *layout, CsvSplitter *splitter, Error *err)
{
    return splitter_next_filled(splitter, err) ||
           error_at_line(err, body_line(layout->body, splitter->start));
}

/* A Chinese or Japanese keyboard types these in place of the comma and the semicolon. */
static bool has_wide_marks(Text text)
{
    return memmem(text.bytes, text.length, "，", strlen("，")) ||
           memmem(text.bytes, text.length, "；", strlen("；"));
}

static bool check_full_width_marks(const TableLayout *layout, const CsvSplitter *header, Error *err)
{
    if (layout->body->options->delimiter || !has_wide_marks(text_of(layout->header.items[0])))
        return true;
    Text next = {header->at, line_length((Text){header->at, (size_t)(header->end - header->at)})};
    size_t line = body_line(layout->body, layout->lines.bytes);
    return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                   "line %zu is separated by full-width marks (， or ；), which are not "
                   "delimiters; replace them with ASCII commas, or add skip_rows=%zu if the line "
                   "is a title, or delimiter=tab if the table has one column",
                   line, line) ||
           offer(err,
                 remedy_if(!has_wide_marks(next),
                           REMEDY("Skip the title", count_option("skip_rows", line))),
                 remedy_if(!memchr(next.bytes, layout->dialect.delimiter, next.length),
                           AS_ONE_COLUMN));
}

/* Whether every other line is empty, starting with the first. That happens when a program turns
 * each CR LF into two line ends. */
static bool is_double_spaced(Text lines)
{
    for (size_t i = 0; i < SAMPLE_RECORDS && lines.length > 0; i++) {
        Text line = {lines.bytes, line_length(lines)};
        if ((text_trim(line).length == 0) != (i % 2 == 0))
            return false;
        lines = (Text){lines.bytes + line.length, lines.length - line.length};
    }
    return true;
}

bool csv_open(TableLayout *layout, Error *err)
{
    const UploadBody *body = layout->body;
    bool has_header = body->options->header != 0;
    if (has_header && line_length(body->text) == body->text.length &&
        !strchr("\r\n", body->text.bytes[body->text.length - 1]))
        return fail_at(
                   err, ERR_INVALID, 1, NULL,
                   "the table is one line, so it has a header and no rows; add header=false if "
                   "the line is a row (with curl, use --data-binary, for -d removes line ends)") ||
               offer(err, FIRST_LINE_IS_ROW);
    layout->kind = LAYOUT_CSV;
    layout->lines = unskipped_lines(body);
    layout->dialect.sheet = body->sheet;
    TRY(body->sheet || find_dialect(layout, err));

    g_auto(CsvSplitter) splitter = splitter_start(layout->lines, layout->dialect);
    if (!next_filled(layout, &splitter, err)) {
        (void)csv_check_spaces(layout, NULL, err); /* may replace the error with a likelier cause */
        return false;
    }
    if (splitter.width == 0)
        return fail(err, ERR_INVALID, NULL,
                    "no line holds a cell; check the file, and skip_rows and skip_footer") ||
               offer(err, remedy_if(body->options->skip_rows > 0 || body->options->skip_footer > 0,
                                    REMEDY("Skip no lines", count_option("skip_rows", 0),
                                           count_option("skip_footer", 0))));
    layout->width = splitter.width;
    layout->min_width = splitter_filled_width(&splitter); /* rows may omit the cells after these */
    Text from_first = {splitter.start, (size_t)(splitter.end - splitter.start)};
    layout->row_lines = body->keeps_blank_rows ? layout->lines : from_first;
    layout->lines = from_first; /* unlike `row_lines`, these keep the header */
    layout->double_spaced =
        is_double_spaced((Text){splitter.at, (size_t)(splitter.end - splitter.at)});
    if (has_header) {
        TRY(store_header(layout, &splitter, err));
        TRY(layout->width > 1 || body->sheet || check_full_width_marks(layout, &splitter, err));
        for (int64_t i = 0; i < body->options->skip_after_header && !splitter_done(&splitter); i++)
            TRY(next_filled(layout, &splitter, err));
        layout->row_lines = (Text){splitter.at, (size_t)(splitter.end - splitter.at)};
    }
    if (body->sheet)
        return sheet_count_rows(layout, err);
    return csv_start_short_lines(layout, err) && csv_cut_into_chunks(layout, err);
}
