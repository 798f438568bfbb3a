/* A line with fewer cells than the header has either left off its last, empty cells, or been
 * damaged: cut off, broken in two, or robbed of a cell in the middle. One line cannot show which.
 * So at the first short line the whole file is surveyed, for the habits of two kinds of writer:
 *
 * - Excel writes blocks of 16 lines, and gives each line as many cells as the block's widest row.
 * - Others never end a line with an empty cell, so that many lines are short.
 *
 * Damage does not imitate the first habit, but it can hide among the second. Rows that a model is
 * to answer are therefore filled only for the first. */
#include "csv_reader.h"
#include "table/read/remedies.h"

#include <pthread.h>

enum {
    EXCEL_BLOCK = 16,
    MIN_SHORT_LINES = 3,
    MAX_ROWS_PER_SHORT_LINE = 20,
};

struct ShortLines {
    pthread_mutex_t lock; /* chunks are read in parallel */
    bool surveyed;
    const char *filled_until; /* a short line that starts before this is filled */
    const char *reported;     /* the first filled line that deserves a warning, or NULL */
};

bool csv_start_short_lines(TableLayout *layout, Error *err)
{
    TRY(ARENA_NEW(&layout->body->arena, layout->short_lines, 1, err));
    *layout->short_lines = (ShortLines){.lock = PTHREAD_MUTEX_INITIALIZER};
    return true;
}

/* A lone phrase is likelier a note or a subheading than a row, unless a row has just two cells. */
static bool is_lone_phrase(const TableLayout *layout, const CsvSplitter *record)
{
    return record->width == 1 && layout->min_width > 2 && csv_cell_is_word(record, 0);
}

bool csv_ends_abruptly(const TableLayout *layout, const CsvSplitter *record)
{
    Text text = layout->body->text;
    return record->at == text.bytes + text.length && !is_line_end(record->at[-1]);
}

/* The evidence for Excel's habit. */
typedef struct {
    const char *start; /* of the current block */
    size_t lines, width, previous_width;
    const char *broken_at; /* the first block that Excel would not have written, or NULL */
} Blocks;

/* A block of one line proves nothing, unless it continues the block before it. */
static void end_block(Blocks *blocks, const TableLayout *layout)
{
    if (!blocks->broken_at && blocks->lines == 1 && blocks->width < layout->min_width &&
        blocks->width != blocks->previous_width)
        blocks->broken_at = blocks->start;
    blocks->previous_width = blocks->width;
    blocks->lines = 0;
}

static void add_to_block(Blocks *blocks, const CsvSplitter *record, size_t width)
{
    if (blocks->lines++ == 0) {
        blocks->start = record->start;
        blocks->width = width;
    } else if (width != blocks->width && !blocks->broken_at) {
        blocks->broken_at = blocks->start;
    }
}

/* The evidence that the writer leaves off every last, empty cell. */
typedef struct {
    size_t rows, short_lines, narrowest;
    bool padded;         /* a line below a short one ends with an empty cell */
    const char *cut_off; /* an unended last line that is narrower than any other, or NULL */
} Trimming;

static void add_to_trimming(Trimming *trimming, const TableLayout *layout,
                            const CsvSplitter *record)
{
    if (record->width < trimming->narrowest && csv_ends_abruptly(layout, record)) {
        trimming->cut_off = record->start;
        return;
    }
    trimming->rows++;
    trimming->short_lines += record->width < layout->min_width;
    trimming->narrowest = MIN(trimming->narrowest, record->width);
    trimming->padded |= trimming->short_lines > 0 && splitter_filled_width(record) < record->width;
}

static bool is_habit(Trimming trimming)
{
    return !trimming.padded && trimming.short_lines >= MIN_SHORT_LINES &&
           trimming.short_lines * MAX_ROWS_PER_SHORT_LINE >= trimming.rows;
}

/* Lines of many lengths are also what baskets look like, but those have no names above numbers. */
static bool has_names_above_values(const TableLayout *layout)
{
    CsvSample sample;
    sample_lines(layout->lines, layout->dialect, true, &sample);
    size_t values = 0;
    for (size_t i = 1; i < sample.count; i++)
        values += sample.shapes[i].values;
    return values > 0 && sample.shapes[0].words > 0;
}

/* Returns the position from which short lines are likelier damage. A record that cannot be split
 * ends the survey; reading the rows will report it. */
static const char *survey(const TableLayout *layout)
{
    g_auto(CsvSplitter) record = splitter_start(layout->lines, layout->dialect);
    Blocks blocks = {0};
    Trimming trimming = {.narrowest = layout->min_width};
    const char *mark = record.at;
    Error ignored;
    for (size_t row = body_line(layout->body, record.at) - 1;
         !splitter_done(&record) && splitter_next(&record, &ignored) &&
         body_release_behind(layout->body, &mark, record.at, &ignored);
         row++) {
        if (row % EXCEL_BLOCK == 0)
            end_block(&blocks, layout);
        if (splitter_filled_width(&record) == 0 || is_lone_phrase(layout, &record))
            continue;
        add_to_block(&blocks, &record, MIN(record.width, layout->min_width));
        add_to_trimming(&trimming, layout, &record);
    }
    end_block(&blocks, layout);
    if (!blocks.broken_at)
        return record.at;
    if (layout->body->keeps_blank_rows || !is_habit(trimming) || !has_names_above_values(layout))
        return blocks.broken_at;
    return trimming.cut_off ? trimming.cut_off : record.at;
}

static const char *filled_until(const TableLayout *layout)
{
    ShortLines *found = layout->short_lines;
    if (!found->surveyed)
        found->filled_until = survey(layout);
    found->surveyed = true;
    return found->filled_until;
}

bool csv_has_short_rows(const TableLayout *layout)
{
    int option = layout->body->options->short_lines;
    if (option != PARAM_UNSET)
        return option == SHORT_LINES_FILL;
    g_auto(CsvSplitter) record = splitter_start(layout->row_lines, layout->dialect);
    Error ignored;
    while (splitter_next_filled(&record, &ignored) && record.width >= layout->min_width)
        continue;
    return record.width > 0 && record.start < filled_until(layout);
}

bool csv_fills_short_line(const TableLayout *layout, const CsvSplitter *record)
{
    int option = layout->body->options->short_lines;
    if (option == SHORT_LINES_REFUSE || (option == PARAM_UNSET && is_lone_phrase(layout, record)))
        return false;
    if (option == SHORT_LINES_FILL && !csv_ends_abruptly(layout, record))
        return true;
    ShortLines *found = layout->short_lines;
    pthread_mutex_lock(&found->lock);
    bool fills = option == SHORT_LINES_FILL || record->start < filled_until(layout);
    if (fills && (!found->reported || record->start < found->reported))
        found->reported = record->start;
    pthread_mutex_unlock(&found->lock);
    return fills;
}

void csv_warn_of_short_lines(const TableLayout *layout, Warnings *warnings)
{
    if (!layout->short_lines || !layout->short_lines->reported)
        return;
    size_t line = body_line(layout->body, layout->short_lines->reported);
    if (layout->body->options->short_lines == SHORT_LINES_FILL)
        warn(warnings, "last_line_filled",
             "line %zu, the last, is short and has no line end, so the file may have been cut off; "
             "the cells that it lacks were read as missing",
             line);
    else
        suggest(warn(warnings, "short_lines_filled",
                     "some lines, from line %zu on, seem to leave off their last, empty cells, "
                     "which were read as missing; short_lines=refuse refuses such lines",
                     line),
                FILL_SHORT_LINES);
}
