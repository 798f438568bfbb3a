/* Questions a CSV whose first lines suggest another shape than the one that it was given: a title
 * above the header, cells between spaces, or baskets. */
#include "sample.h"
#include "table/read/grid.h"
#include "table/read/remedies.h"

enum { SENTENCE_WORDS = 4 };

/* Whether a record is the real header. `fullest` is the most cells that any above it fills. */
static bool is_header(const Sample *sample, size_t index, size_t fullest)
{
    const Shape *first = sample->shapes, *shape = first + index, *next = shape + 1;
    if (shape->width != sample->usual_width || shape->filled + 1 < shape->width ||
        shape->words == 0)
        return false;
    bool fuller = shape->filled > fullest;
    if (fuller && first->filled == 1 && (first->width == 1 || shape->filled > 2))
        return true;
    if (shape->words < shape->filled || next->values == 0)
        return false;
    return fuller || (shape->below_gap && next->values == next->filled);
}

/* Lines of many lengths, or else of words alone. */
static bool may_be_baskets(const Sample *sample)
{
    size_t values = 0, changes = 0;
    for (size_t i = 0; i < sample->count; i++) {
        values += sample->shapes[i].values;
        changes += i > 0 && sample->shapes[i].width != sample->shapes[i - 1].width;
    }
    return values == 0 || (changes > 2 && changes * 2 >= sample->count);
}

bool csv_may_be_baskets(const Grid *grid)
{
    Sample sample;
    sample_lines(grid->lines, grid->dialect, true, &sample);
    return may_be_baskets(&sample);
}

/* Whether no record from `first` on is wider than that one, and most are as wide. */
static bool can_head(const Sample *sample, size_t first)
{
    size_t width = sample->shapes[first].width, alike = 0;
    for (size_t i = first + 1; i < sample->count; i++) {
        TRY(sample->shapes[i].filled <= width);
        alike += sample->shapes[i].width == width;
    }
    return alike * 2 >= sample->count - first;
}

static bool refuse_title(const Grid *grid, const Sample *sample, size_t header, Error *err)
{
    size_t line = body_line(grid->body, sample->shapes[header].start);
    bool baskets = may_be_baskets(sample);
    bool may_be_row = sample->shapes[header + 1].values == 0; /* words cannot be among numbers */
    return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                   "line %zu looks like the header, and what is above it like a title; add "
                   "skip_rows=%zu to pass over the title, or skip_rows=0 if the first line is the "
                   "header",
                   line, line - 1) ||
           offer(err,
                 remedy_if(!baskets || can_head(sample, header),
                           REMEDY("Skip the title", count_option("skip_rows", line - 1))),
                 remedy_if(may_be_row && can_head(sample, 0),
                           REMEDY("First line is the header", count_option("skip_rows", 0))),
                 remedy_if(baskets, AS_BASKETS));
}

static bool check_title(const Grid *grid, Error *err)
{
    const ReadOptions *options = grid->body->options;
    if (options->skip_rows != PARAM_UNSET || options->header == 0)
        return true;
    Sample sample;
    sample_lines(grid->lines, grid->dialect, true, &sample);
    size_t fullest = 0;
    for (size_t i = 0; i + 1 < sample.count; i++) {
        const Shape *shape = &sample.shapes[i];
        if (i > 0 && is_header(&sample, i, fullest))
            return refuse_title(grid, &sample, i, err);
        fullest = MAX(fullest, shape->filled);
    }
    return true;
}

/* How a table of one column would read if spaces separated its cells. */
typedef struct {
    bool numeric; /* most of its cells would be numbers */
    bool even;    /* each line would fill the same columns */
    bool alike;   /* the first line is too much like the others to be their name */
} Spacing;

static Spacing weigh_spacing(const Grid *grid)
{
    Sample whole, split;
    sample_lines(grid->lines, grid->dialect, true, &whole);
    sample_lines(grid->lines, (Dialect){' ', grid->dialect.quotes, .aligned = true}, true, &split);
    if (split.count < 2)
        return (Spacing){0};
    const Shape *first = split.shapes;
    size_t rows = split.count - 1, cells = 0, values = 0, whole_values = 0;
    for (size_t i = 1; i < split.count; i++) {
        cells += split.shapes[i].width;
        values += split.shapes[i].values;
    }
    for (size_t i = 1; i < whole.count; i++)
        whole_values += whole.shapes[i].values; /* such as 31 Jan 2024, or 1 234 */
    bool several = cells * 2 > rows * 3 && whole_values * 2 <= rows;
    bool row_names = *first->start == '"' && split.usual_width == first->width + 1;
    return (Spacing){
        .numeric = several && values * 2 > cells && (first->width > 1 || first->values > 0),
        .even = first->width > 1 && split.agreeing + row_names == split.count,
        .alike = several && first->width > 1 &&
                 (first->width >= SENTENCE_WORDS || first->width * rows * 2 > cells),
    };
}

bool csv_check_spaces(const Grid *grid, Warnings *warnings, Error *err)
{
    if (grid->width > 1 || !grid->delimiter_found)
        return true;
    Spacing spacing = weigh_spacing(grid);
    Remedy as_table = remedy_if(spacing.even, AS_SPACED);
    size_t line = body_line(grid->body, grid->lines.bytes);
    if (spacing.numeric)
        return fail_at(err, ERR_AMBIGUOUS, line, NULL,
                       "the lines hold numbers with only spaces between them; add delimiter=space "
                       "if they are the rows of a table, format=baskets if each lists the items of "
                       "a basket, or delimiter=tab if each is one cell") ||
               offer(err, as_table, AS_BASKETS, AS_ONE_COLUMN);
    if ((spacing.even || spacing.alike) && grid->body->options->header == PARAM_UNSET)
        suggest(warn(warnings, "one_column_assumed",
                     "the table was read as one column, with line %zu as its name; add "
                     "header=false if that line is a row, or delimiter=space or format=baskets if "
                     "spaces separate cells or items",
                     line),
                FIRST_LINE_IS_HEADER, FIRST_LINE_IS_ROW, as_table, AS_BASKETS);
    return true;
}

bool csv_check_shape(const Grid *grid, Warnings *warnings, Error *err)
{
    return check_title(grid, err) && csv_check_spaces(grid, warnings, err);
}

static bool has_summary_label(const Splitter *record)
{
    for (size_t i = 0; i < record->width; i++) {
        if (is_summary_label(trim_cell(splitter_cell(record, i))))
            return true;
    }
    return false;
}

/* Not a summary, a lone phrase, or a note such as "Source: ONS, 2024" that its commas have split.
 */
static bool may_be_row(const Grid *grid, const Splitter *record, const Shape *shape)
{
    Text first = splitter_cell(record, 0);
    if (has_summary_label(record) ||
        (shape->width != grid->width && memmem(first.bytes, first.length, ": ", strlen(": "))))
        return false;
    return grid->width == 1 || shape->filled > 1 || shape->values > 0;
}

/* Lines that their sample did not reach may be rows. */
static bool holds_no_rows(const Grid *grid, Text lines, const Sample *sample)
{
    g_auto(Splitter) record = splitter_over(lines, grid->dialect);
    Error ignored;
    for (size_t i = 0; i < sample->count; i++)
        TRY(splitter_next_filled(&record, &ignored) &&
            !may_be_row(grid, &record, &sample->shapes[i]));
    return splitter_next_filled(&record, &ignored) && record.width == 0;
}

/* The lines of the footer that the record begins, or 0 if rows seem to go on below it. `rest` runs
 * from the record to the end, and `below` is a sample of that. */
static size_t footer_from(const Grid *grid, const Splitter *record, Text rest, const Sample *below)
{
    size_t lines = footer_length(rest, MAX_FOOTER_LINES + 1);
    if (lines > MAX_FOOTER_LINES || record->start == grid->row_lines.bytes)
        return 0;
    return holds_no_rows(grid, rest, below) ? lines : 0;
}

bool csv_offer_layouts(const Grid *grid, const Splitter *record, Error *err)
{
    const ReadOptions *options = grid->body->options;
    Text rest = {record->start, (size_t)(grid->lines.bytes + grid->lines.length - record->start)};
    Sample below;
    sample_lines(rest, grid->dialect, true, &below);
    TRY(below.count > 0);
    size_t line = body_line(grid->body, record->start);
    bool ragged = err->kind == ERR_MALFORMED, wide = ragged && record->width > grid->width;
    bool words = below.shapes[0].values == 0, baskets = ragged && csv_may_be_baskets(grid);
    bool header = wide && words && line <= MAX_TITLE_LINES && can_head(&below, 0);
    bool units = !wide && words && grid->header.count > 0 && below.count > 1 &&
                 record->start == grid->row_lines.bytes && below.shapes[1].values > 0;
    size_t footer = footer_from(grid, record, rest, &below);
    size_t skip_after_header = (size_t)MAX(options->skip_after_header, 0) + 1;
    size_t skip_footer = (size_t)MAX(options->skip_footer, 0) + footer;
    return offer(
        err, remedy_if(baskets, AS_BASKETS),
        remedy_if(header, REMEDY("Skip the title", count_option("skip_rows", line - 1))),
        remedy_if(units, REMEDY("Skip the row of units",
                                count_option("skip_after_header", skip_after_header))),
        remedy_if(footer > 0, REMEDY("Skip the footer", count_option("skip_footer", skip_footer))),
        remedy_if(wide && !header && grid->width == 1 && grid->dialect.delimiter != '\t',
                  AS_ONE_COLUMN));
}
