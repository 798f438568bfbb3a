/* Measures a CSV's first records, from which its layout is inferred. */
#include "csv_reader.h"

enum { MIN_SAMPLE = 3 }; /* records, however long they are */

static RecordShape shape_of(const CsvSplitter *record, bool count_words)
{
    RecordShape shape = {.start = record->start, .width = record->width};
    TypeCounts type_counts = {0};
    for (size_t i = 0; i < record->width; i++) {
        Text cell = trim_cell(splitter_cell(record, i));
        shape.filled += cell.length > 0;
        if (count_words)
            classify_cell(&type_counts, cell, &(Notation){0}, 1);
    }
    shape.values = type_counts.numbers + type_counts.dates;
    shape.words = type_counts.words;
    shape.has_inner_empty = shape.filled < splitter_filled_width(record);
    return shape;
}

void sample_lines(Text lines, CsvDialect dialect, bool count_words, CsvSample *sample)
{
    g_auto(CsvSplitter) splitter = splitter_start(lines, dialect);
    Error ignored;
    sample->count = sample->usual_width = sample->agreeing = 0;
    while (sample->count < SAMPLE_RECORDS &&
           (sample->count < MIN_SAMPLE || splitter.at - lines.bytes < SAMPLE_BYTES)) {
        const char *previous_end = splitter.at;
        if (!splitter_next_filled(&splitter, &ignored) || splitter.width == 0)
            break;
        RecordShape shape = shape_of(&splitter, count_words);
        shape.after_blank_line = splitter.start != previous_end;
        sample->shapes[sample->count++] = shape;
    }

    for (size_t i = 0; i < sample->count; i++) {
        size_t width = sample->shapes[i].width, agreeing = 0;
        for (size_t j = 0; j < sample->count; j++)
            agreeing += sample->shapes[j].width == width;
        if (width > 1 && agreeing > sample->agreeing) {
            sample->usual_width = width;
            sample->agreeing = agreeing;
        }
    }
}

bool csv_cell_is_word(const CsvSplitter *record, size_t index)
{
    TypeCounts type_counts = {0};
    if (index < record->width)
        classify_cell(&type_counts, trim_cell(splitter_cell(record, index)), &(Notation){0}, 1);
    return type_counts.words > 0;
}
