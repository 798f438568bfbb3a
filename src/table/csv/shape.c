/* Detects a CSV whose first lines suggest another layout than the one assumed: a title above the
 * header, cells separated by spaces, or baskets. It also finds the remedies for a refused
 * record. */
#include "csv_reader.h"
#include "table/read/remedies.h"

enum { SENTENCE_WORDS = 4, MAX_UNIT_ROWS = 4 };

/* Whether a record is the real header. `max_filled` and `max_width` are the most cells that any
 * record above it fills and has. */
static bool is_header(const CsvSample *sample, size_t index, size_t max_filled, size_t max_width)
{
    const RecordShape *first = sample->shapes, *shape = first + index, *next = shape + 1;
    bool above_short_lines = shape->width > sample->usual_width && max_filled < sample->usual_width;
    if ((shape->width != sample->usual_width && !above_short_lines) ||
        shape->filled + 1 < shape->width || shape->words == 0)
        return false;
    /* Names may be numbers, such as years, if what lies above is clearly no part of the table. */
    if (shape->filled > 2 * max_width || (shape->filled > max_width && shape->after_blank_line))
        return true;
    bool fuller = shape->filled > max_filled;
    if (fuller && first->filled == 1 && (first->width == 1 || shape->filled > 2))
        return true;
    if (shape->words < shape->filled || next->values == 0)
        return false;
    return fuller || (shape->after_blank_line && next->values == next->filled);
}

/* Baskets have lines of many lengths, or hold only words. */
static bool may_be_baskets(const CsvSample *sample)
{
    size_t values = 0, changes = 0;
    for (size_t i = 0; i < sample->count; i++) {
        values += sample->shapes[i].values;
        changes += i > 0 && sample->shapes[i].width != sample->shapes[i - 1].width;
    }
    return values == 0 || (changes > 2 && changes * 2 >= sample->count);
}

static bool lines_may_be_baskets(const TableLayout *layout)
{
    CsvSample sample;
    sample_lines(layout->lines, layout->dialect, true, &sample);
    return may_be_baskets(&sample);
}

/* Whether no record from `first` on is wider than that one, and most are as wide. */
static bool can_be_header(const CsvSample *sample, size_t first)
{
    size_t width = sample->shapes[first].width, alike = 0;
    for (size_t i = first + 1; i < sample->count; i++) {
        if (sample->shapes[i].filled > width)
            return false;
        alike += sample->shapes[i].width == width;
    }
    return alike * 2 >= sample->count - first;
}

static bool refuse_title(const TableLayout *layout, const CsvSample *sample, size_t header,
                         Error *err)
{
    size_t line = body_line(layout->body, sample->shapes[header].start);
    bool baskets = may_be_baskets(sample);
    bool may_be_row =
        sample->shapes[header + 1].values == 0; /* a row of words cannot lie above numbers */
    return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                   "line %zu looks like the header, and what is above it like a title; add "
                   "skip_rows=%zu to pass over the title, or skip_rows=0 if the first line is the "
                   "header",
                   line, line - 1) ||
           offer(err,
                 remedy_if(!baskets || can_be_header(sample, header),
                           REMEDY("Skip the title", count_option("skip_rows", line - 1))),
                 remedy_if(may_be_row && can_be_header(sample, 0),
                           REMEDY("First line is the header", count_option("skip_rows", 0))),
                 remedy_if(baskets, AS_BASKETS));
}

static bool check_title(const TableLayout *layout, Error *err)
{
    const ReadOptions *options = layout->body->options;
    if (options->skip_rows != PARAM_UNSET || options->header == 0)
        return true;
    CsvSample sample;
    sample_lines(layout->lines, layout->dialect, true, &sample);
    size_t max_filled = 0, max_width = 0;
    for (size_t i = 0; i + 1 < sample.count; i++) {
        const RecordShape *shape = &sample.shapes[i];
        if (i > 0 && is_header(&sample, i, max_filled, max_width))
            return refuse_title(layout, &sample, i, err);
        max_filled = MAX(max_filled, shape->filled);
        max_width = MAX(max_width, shape->width);
    }
    return true;
}

/* How a table of one column would read if spaces separated its cells. */
typedef struct {
    bool numeric; /* most of its cells would be numbers */
    bool even;    /* each line would fill the same columns */
    bool alike;   /* the first line resembles the others too much to be a header */
} SpaceSplit;

static SpaceSplit measure_spacing(const TableLayout *layout)
{
    CsvSample whole, split;
    sample_lines(layout->lines, layout->dialect, true, &whole);
    sample_lines(layout->lines, (CsvDialect){' ', layout->dialect.quotes, .aligned = true}, true,
                 &split);
    if (split.count < 2)
        return (SpaceSplit){0};
    const RecordShape *first = split.shapes;
    size_t rows = split.count - 1, cells = 0, values = 0, whole_values = 0;
    for (size_t i = 1; i < split.count; i++) {
        cells += split.shapes[i].width;
        values += split.shapes[i].values;
    }
    for (size_t i = 1; i < whole.count; i++)
        whole_values += whole.shapes[i].values; /* such as 31 Jan 2024, or 1 234 */
    bool several = cells * 2 > rows * 3 && whole_values * 2 <= rows;
    bool row_names = *first->start == '"' && split.usual_width == first->width + 1;
    return (SpaceSplit){
        .numeric = several && values * 2 > cells && (first->width > 1 || first->values > 0),
        .even = first->width > 1 && split.agreeing + row_names == split.count,
        .alike = several && first->width > 1 &&
                 (first->width >= SENTENCE_WORDS || first->width * rows * 2 > cells),
    };
}

bool csv_check_spaces(const TableLayout *layout, Warnings *warnings, Error *err)
{
    if (layout->width > 1 || !layout->delimiter_inferred)
        return true;
    SpaceSplit spacing = measure_spacing(layout);
    Remedy as_table = remedy_if(spacing.even, AS_SPACED);
    size_t line = body_line(layout->body, layout->lines.bytes);
    if (spacing.numeric)
        return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                       "the lines hold numbers with only spaces between them; add delimiter=space "
                       "if they are the rows of a table, format=baskets if each lists the items of "
                       "a basket, or delimiter=tab if each is one cell") ||
               offer(err, as_table, AS_BASKETS, AS_ONE_COLUMN);
    if ((spacing.even || spacing.alike) && layout->body->options->header == PARAM_UNSET)
        suggest(warn(warnings, "one_column_assumed",
                     "the table was read as one column, with line %zu as its name; add "
                     "header=false if that line is a row, or delimiter=space or format=baskets if "
                     "spaces separate cells or items",
                     line),
                FIRST_LINE_IS_HEADER, FIRST_LINE_IS_ROW, as_table, AS_BASKETS);
    return true;
}

bool csv_check_shape(const TableLayout *layout, Warnings *warnings, Error *err)
{
    return check_title(layout, err) && csv_check_spaces(layout, warnings, err);
}

static bool has_summary_label(const CsvSplitter *record)
{
    for (size_t i = 0; i < record->width; i++) {
        if (is_summary_label(trim_cell(splitter_cell(record, i))))
            return true;
    }
    return false;
}

/* A record is not a row if it is a summary, a lone phrase, or a note such as "Source: ONS, 2024"
 * that was split at its commas. */
static bool may_be_row(const TableLayout *layout, const CsvSplitter *record,
                       const RecordShape *shape)
{
    Text first = splitter_cell(record, 0);
    if (has_summary_label(record) ||
        (shape->width != layout->width && memmem(first.bytes, first.length, ": ", strlen(": "))))
        return false;
    return layout->width == 1 || shape->filled > 1 || shape->values > 0;
}

/* Whether none of the lines is a row. It is false if there are more lines than the sample
 * covers. */
static bool holds_no_rows(const TableLayout *layout, Text lines, const CsvSample *sample)
{
    g_auto(CsvSplitter) record = splitter_start(lines, layout->dialect);
    Error ignored;
    for (size_t i = 0; i < sample->count; i++)
        if (!splitter_next_filled(&record, &ignored) ||
            may_be_row(layout, &record, &sample->shapes[i]))
            return false;
    return splitter_next_filled(&record, &ignored) && record.width == 0;
}

/* Counts the lines of the footer that starts at this record, or returns 0 if rows seem to follow.
 * `rest` runs from the record to the end, and `below` is a sample of `rest`. */
static size_t footer_from(const TableLayout *layout, const CsvSplitter *record, Text rest,
                          const CsvSample *below)
{
    size_t lines = footer_length(rest, MAX_FOOTER_LINES + 1);
    if (lines > MAX_FOOTER_LINES || record->start == layout->row_lines.bytes)
        return 0;
    return holds_no_rows(layout, rest, below) ? lines : 0;
}

/* Whether the first record has a word where the second has a number or a date. */
static bool has_word_above_value(const TableLayout *layout, const char *upper, const char *lower)
{
    const char *end = layout->lines.bytes + layout->lines.length;
    g_auto(CsvSplitter) above =
        splitter_start((Text){upper, (size_t)(end - upper)}, layout->dialect);
    g_auto(CsvSplitter) below =
        splitter_start((Text){lower, (size_t)(end - lower)}, layout->dialect);
    Error ignored;
    TRY(splitter_next(&above, &ignored) && splitter_next(&below, &ignored));
    for (size_t c = 0; c < below.width; c++)
        if (csv_cell_is_word(&above, c) && !csv_cell_is_word(&below, c) &&
            trim_cell(splitter_cell(&below, c)).length > 0)
            return true;
    return false;
}

size_t csv_count_unit_rows(const TableLayout *layout)
{
    CsvSample rows;
    sample_lines(layout->row_lines, layout->dialect, true, &rows);
    size_t first = 0, count = 0; /* `first` is the first row with a number or a date */
    while (first < rows.count && rows.shapes[first].values == 0)
        first++;
    if (layout->header.count == 0 || first == rows.count)
        return 0;
    while (count < MIN(first, MAX_UNIT_ROWS) &&
           has_word_above_value(layout, rows.shapes[count].start, rows.shapes[first].start))
        count++;
    return count;
}

bool csv_offer_layouts(const TableLayout *layout, const CsvSplitter *record, Error *err)
{
    const ReadOptions *options = layout->body->options;
    Text rest = {record->start,
                 (size_t)(layout->lines.bytes + layout->lines.length - record->start)};
    CsvSample below;
    sample_lines(rest, layout->dialect, true, &below);
    if (below.count == 0)
        return false;
    size_t line = body_line(layout->body, record->start);
    bool ragged = err->kind == ERR_MALFORMED, wide = ragged && record->width > layout->width;
    bool is_short = ragged && !wide, baskets = ragged && lines_may_be_baskets(layout);
    bool names = below.shapes[0].values == 0 ||
                 (below.shapes[0].words > 0 && record->width > 2 * layout->min_width);
    bool header = wide && names && line <= MAX_TITLE_LINES && can_be_header(&below, 0);
    size_t units =
        !wide && record->start == layout->row_lines.bytes ? csv_count_unit_rows(layout) : 0;
    size_t footer = footer_from(layout, record, rest, &below);
    bool cut_off = is_short && footer == 0 && record->start != layout->row_lines.bytes &&
                   csv_ends_abruptly(layout, record);
    size_t skip_after_header = (size_t)MAX(options->skip_after_header, 0) + units;
    size_t skip_footer = (size_t)MAX(options->skip_footer, 0) + footer;
    bool may_fill = is_short && units + footer == 0 &&
                    !has_word_above_value(layout, record->start, layout->row_lines.bytes);
    for (size_t i = 0; baskets && i < below.count; i++)
        may_fill &= below.shapes[i].filled <= layout->width;
    if (header)
        error_reword(err, "%s; if this line is the header, add skip_rows=%zu", err->message,
                     line - 1);
    if (may_fill)
        error_reword(err, "%s; if its last cells are empty, add short_lines=fill", err->message);
    if (ragged && (footer > 0 || cut_off))
        error_reword(err, "%s; if it %s, add skip_footer=%zu", err->message,
                     cut_off ? "was cut off" : "starts a footer", cut_off ? 1 : skip_footer);
    if (baskets)
        error_reword(err, "%s (for a basket on each line, add format=baskets)", err->message);
    return offer(
        err, remedy_if(header, REMEDY("Skip the title", count_option("skip_rows", line - 1))),
        remedy_if(baskets, AS_BASKETS),
        remedy_if(units > 0, REMEDY("Skip the row of units",
                                    count_option("skip_after_header", skip_after_header))),
        remedy_if(footer > 0, REMEDY("Skip the footer", count_option("skip_footer", skip_footer))),
        remedy_if(cut_off,
                  REMEDY("Skip the line that was cut off", count_option("skip_footer", 1))),
        remedy_if(may_fill, FILL_SHORT_LINES),
        remedy_if(wide && !header && layout->width == 1 && layout->dialect.delimiter != '\t',
                  AS_ONE_COLUMN));
}

bool csv_offer_no_header(const TableLayout *layout, Error *err)
{
    CsvSample sample;
    sample_lines(layout->lines, layout->dialect, true, &sample);
    bool names = sample.count > 1 && sample.shapes[0].values == 0 && sample.shapes[1].values > 0;
    size_t above = body_line(layout->body, layout->row_lines.bytes) - 1;
    return offer(err,
                 names ? REMEDY("Number the columns", flag_option("header", false),
                                count_option("skip_rows", above))
                       : FIRST_LINE_IS_ROW,
                 remedy_if(may_be_baskets(&sample), AS_BASKETS));
}

bool csv_offer_header_as_row(const TableLayout *layout, Error *err)
{
    CsvSample sample;
    sample_lines(layout->lines, layout->dialect, true, &sample);
    return offer(err,
                 remedy_if(sample.count == 1 && sample.shapes[0].values > 0, FIRST_LINE_IS_ROW));
}
