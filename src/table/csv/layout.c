/* Finds a CSV's delimiter, header and rows, from its first records. */
#include "sample.h"
#include "table/read/grid.h"
#include "table/read/remedies.h"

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
            break;
        Sample sample;
        sample_lines(lines, (Dialect){.delimiter = *candidate, .quotes = quotes}, false, &sample);
        if (sample.agreeing == 0)
            continue;
        size_t first = sample.shapes[0].width;
        bool most_agree = sample.agreeing * 2 > sample.count;
        if (first == 1 && (*candidate == '|' || !most_agree))
            continue;
        size_t score =
            sample.agreeing + (most_agree && first == sample.usual_width ? SAMPLE_RECORDS / 2 : 0);
        if (score > best_score) {
            best = *candidate;
            best_score = score;
        }
    }
    return best;
}

/* Two spaces may enclose an empty cell, or pad a column. They pad if the lines would otherwise
 * differ in width, and yet all fill equally many cells. */
static bool are_aligned(Text lines, Dialect dialect)
{
    Sample sample;
    sample_lines(lines, dialect, false, &sample);
    bool holed = false, ragged = false;
    for (const Shape *shape = sample.shapes; shape < sample.shapes + sample.count; shape++) {
        if (shape->filled != sample.shapes[0].filled)
            return false;
        holed |= shape->holed;
        ragged |= shape->width != sample.shapes[0].width;
    }
    return holed && ragged;
}

static bool find_dialect(Grid *grid, Error *err)
{
    const ReadOptions *options = grid->body->options;
    bool quotes = options->quotes != 0;
    char delimiter, declared = take_sep_line(&grid->lines);
    TRY(options_delimiter(options, &delimiter, err));
    if (!delimiter)
        delimiter = declared;
    if (!delimiter && grid->body->is_tabbed)
        delimiter = '\t';
    grid->delimiter_found = !delimiter;
    if (!delimiter)
        delimiter = find_delimiter(grid->lines, quotes);
    grid->dialect = (Dialect){.delimiter = delimiter, .quotes = quotes};
    grid->dialect.aligned = delimiter == ' ' && are_aligned(grid->lines, grid->dialect);
    return true;
}

/* R's write.table quotes its names, and puts nothing in the header above the names of the rows. */
static bool omits_row_names(const Grid *grid, const Splitter *header)
{
    if (header->width < 2 || header->start[0] != '"' || splitter_done(header) ||
        header->at[0] != '"')
        return false;
    Sample sample;
    sample_lines(grid->lines, grid->dialect, false, &sample);
    bool overflows = false;
    for (size_t i = 1; i < sample.count; i++)
        overflows |= sample.shapes[i].filled > header->width;
    return overflows && sample.usual_width == header->width + 1 &&
           sample.agreeing + 1 == sample.count;
}

static bool keep_header(Grid *grid, const Splitter *record, Error *err)
{
    Arena *arena = &grid->body->arena;
    size_t omitted = omits_row_names(grid, record);
    grid->width += omitted;
    grid->least_width += omitted;
    const char **names;
    TRY(ARENA_NEW(arena, names, grid->width, err));
    for (size_t c = 0; c < grid->width; c++) {
        names[c] = c < omitted ? "" : arena_text(arena, splitter_cell(record, c - omitted), err);
        TRY(names[c]);
    }
    grid->header = (Names){names, grid->width};
    return true;
}

static bool next_filled(const Grid *grid, Splitter *splitter, Error *err)
{
    return splitter_next_filled(splitter, err) ||
           blame_line(err, body_line(grid->body, splitter->start));
}

/* A Chinese or Japanese keyboard types these in place of the comma and the semicolon. */
static bool has_wide_marks(Text text)
{
    return memmem(text.bytes, text.length, "，", strlen("，")) ||
           memmem(text.bytes, text.length, "；", strlen("；"));
}

static bool check_lone_name(const Grid *grid, const Splitter *header, Error *err)
{
    if (grid->body->options->delimiter || !has_wide_marks(text_of(grid->header.items[0])))
        return true;
    Text next = {header->at, line_length((Text){header->at, (size_t)(header->end - header->at)})};
    size_t line = body_line(grid->body, grid->lines.bytes);
    return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                   "line %zu is separated by full-width marks (， or ；), which are not "
                   "delimiters; replace them with ASCII commas, or add skip_rows=%zu if the line "
                   "is a title, or delimiter=tab if the table has one column",
                   line, line) ||
           offer(
               err,
               remedy_if(!has_wide_marks(next),
                         REMEDY("Skip the title", count_option("skip_rows", line))),
               remedy_if(!memchr(next.bytes, grid->dialect.delimiter, next.length), AS_ONE_COLUMN));
}

/* Such a file has had each CR LF turned into two line ends. The lines start at an empty one. */
static bool is_double_spaced(Text lines)
{
    for (size_t i = 0; i < SAMPLE_RECORDS && lines.length > 0; i++) {
        Text line = {lines.bytes, line_length(lines)};
        TRY((text_trim(line).length == 0) == (i % 2 == 0));
        lines = (Text){lines.bytes + line.length, lines.length - line.length};
    }
    return true;
}

bool csv_open(Grid *grid, Error *err)
{
    const Body *body = grid->body;
    bool has_header = body->options->header != 0;
    if (has_header && line_length(body->text) == body->text.length &&
        !strchr("\r\n", body->text.bytes[body->text.length - 1]))
        return fail_at(
                   err, ERR_INVALID, 1, NULL,
                   "the table is one line, so it has a header and no rows; add header=false if "
                   "the line is a row (with curl, use --data-binary, for -d removes line ends)") ||
               offer(err, FIRST_LINE_IS_ROW);
    grid->form = GRID_CSV;
    grid->lines = wanted_lines(body);
    TRY(find_dialect(grid, err));

    g_auto(Splitter) splitter = splitter_over(grid->lines, grid->dialect);
    if (!next_filled(grid, &splitter, err)) {
        (void)csv_check_spaces(grid, NULL, err); /* a likelier cause, as in R's "a" "b" */
        return false;
    }
    if (splitter.width == 0)
        return fail(err, ERR_INVALID, NULL,
                    "no line holds a cell; check the file, and skip_rows and skip_footer");
    grid->width = splitter.width;
    grid->least_width = splitter_filled_width(&splitter);
    Text from_first = {splitter.start, (size_t)(splitter.end - splitter.start)};
    grid->row_lines = body->keeps_blank_rows ? grid->lines : from_first;
    grid->lines = from_first;
    grid->double_spaced =
        is_double_spaced((Text){splitter.at, (size_t)(splitter.end - splitter.at)});
    if (has_header) {
        TRY(keep_header(grid, &splitter, err));
        TRY(grid->width > 1 || check_lone_name(grid, &splitter, err));
        for (int64_t i = 0; i < body->options->skip_after_header && !splitter_done(&splitter); i++)
            TRY(next_filled(grid, &splitter, err));
        grid->row_lines = (Text){splitter.at, (size_t)(splitter.end - splitter.at)};
    }
    return csv_cut(grid, err);
}
