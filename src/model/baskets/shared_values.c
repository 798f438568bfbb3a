/* How some columns share their values, measured on a sample of the rows. */
#include "wide_layout.h"

enum { MAX_SAMPLE_CELLS = 200000, MIN_SAMPLE_ROWS = 50 };

#define MIN_SHARED_FRACTION 0.1

static const char scale_word[] =
    "(?i)\\b((dis)?agree|neutral|never|rarely|sometimes|often|always|(dis|un)?satisfied|poor|fair|"
    "good|bad|excellent|low|medium|high|(un)?likely|(un)?important|yes|no|maybe|true|false)\\b";

/* The cells row by row, as codes of one dictionary. */
typedef struct {
    size_t rows, width;
    uint32_t *codes;
    Dictionary *values;
} CellSample;

static bool sample_column(const Column *column, size_t index, CellSample *sample, Error *err)
{
    g_auto(Arena) scratch = {0};
    Column cells = *column;
    TRY(column_categorize(&cells, sample->rows, &scratch, err));
    for (size_t row = 0; row < sample->rows; row++) {
        uint32_t *code = &sample->codes[row * sample->width + index];
        *code = NO_CODE;
        if (cells.codes[row] == NO_CODE)
            continue;
        Text value = dictionary_text(cells.levels, cells.codes[row]);
        TRY(is_placeholder(value) || dictionary_add(sample->values, value, code, err));
    }
    return true;
}

static bool take_sample(const Table *table, const size_t *columns, size_t count, Arena *arena,
                        CellSample *out, Error *err)
{
    CellSample sample = {.rows = MIN(table->rows, MAX(MAX_SAMPLE_CELLS / count, MIN_SAMPLE_ROWS)),
                         .width = count,
                         .values = dictionary_new(arena, err)};
    g_autoptr(Table) selected = NULL;
    g_autoptr(Table) taken = NULL;
    uint32_t *rows;
    TRY(sample.values && ARENA_NEW(arena, sample.codes, sample.rows * count, err));
    TRY(ARENA_NEW(arena, rows, sample.rows, err));
    for (size_t i = 0; i < sample.rows; i++)
        rows[i] = (uint32_t)(i * table->rows / sample.rows);
    TRY(table_select(table, columns, count, &selected, err));
    TRY(table_take(selected, rows, sample.rows, &taken, err));
    for (size_t c = 0; c < count; c++)
        TRY(sample_column(&taken->columns[c], c, &sample, err));
    *out = sample;
    return true;
}

/* If the zeros are padding, empties their cells. */
static bool strip_padding(CellSample *sample, uint32_t zero)
{
    uint32_t *codes = sample->codes;
    size_t cells = sample->rows * sample->width;
    for (size_t i = 0; i < cells; i++) {
        bool first = i % sample->width == 0, last = (i + 1) % sample->width == 0;
        if (codes[i] == zero && (first || (!last && codes[i + 1] != zero)))
            return false;
    }
    for (size_t i = 0; i < cells; i++)
        codes[i] = codes[i] == zero ? NO_CODE : codes[i];
    return true;
}

static double pairs_of(size_t count)
{
    return (double)count * ((double)count - 1) / 2;
}

/* A row or a column of the sample. */
typedef struct {
    const uint32_t *codes;
    size_t length, stride;
} SampleLine;

typedef struct {
    size_t cells, end; /* `end` is just past the last cell */
    size_t shared;     /* cells whose value is also outside the line */
    double equal_pairs;
} LineCounts;

/* `counts` has a zero for each value, and is left so. */
static LineCounts count_line(SampleLine line, const size_t *totals, size_t *counts)
{
    LineCounts found = {0};
    for (size_t i = 0; i < line.length; i++) {
        uint32_t code = line.codes[i * line.stride];
        if (code == NO_CODE)
            continue;
        found.equal_pairs += (double)counts[code]++;
        found.cells++;
        found.end = i + 1;
    }
    for (size_t i = 0; i < line.length; i++) {
        uint32_t code = line.codes[i * line.stride];
        if (code == NO_CODE)
            continue;
        found.shared += counts[code] < totals[code] ? counts[code] : 0;
        counts[code] = 0;
    }
    return found;
}

static void measure_columns(const CellSample *sample, const size_t *totals, size_t *counts,
                            bool *is_shared, SharedValues *out)
{
    double pairs = 0, equal = 0, all_equal = 0;
    for (size_t c = 0; c < sample->width; c++) {
        LineCounts column = count_line((SampleLine){sample->codes + c, sample->rows, sample->width},
                                       totals, counts);
        is_shared[c] = (double)column.shared > MIN_SHARED_FRACTION * (double)column.cells;
        out->cells += column.cells;
        out->shared_cells += column.shared;
        pairs += pairs_of(column.cells);
        equal += column.equal_pairs;
    }
    for (size_t code = 0; code < sample->values->count; code++)
        all_equal += pairs_of(totals[code]);
    out->is_shared = is_shared;
    out->match_within = equal / MAX(pairs, 1);
    out->match_across = (all_equal - equal) / MAX(pairs_of(out->cells) - pairs, 1);
}

static void measure_rows(const CellSample *sample, const size_t *totals, size_t *counts,
                         SharedValues *out)
{
    for (size_t r = 0; r < sample->rows; r++) {
        LineCounts row = count_line(
            (SampleLine){sample->codes + r * sample->width, sample->width, 1}, totals, counts);
        out->short_rows += row.cells < sample->width;
        out->rows_with_holes += row.cells < row.end;
        out->repeats += row.equal_pairs;
        out->expected_repeats += pairs_of(row.cells) * out->match_across;
    }
}

static size_t count_scale_words(const Dictionary *values)
{
    if (values->count > MAX_SCALE_TOP + 1)
        return 0;
    g_autoptr(GRegex) pattern = g_regex_new(scale_word, 0, 0, NULL);
    size_t count = 0;
    for (uint32_t code = 0; code < values->count; code++)
        count += g_regex_match(pattern, dictionary_text(values, code).bytes, 0, NULL) ? 1 : 0;
    return count;
}

bool shared_values_of(const Table *table, const size_t *columns, size_t count, Arena *arena,
                      SharedValues *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    CellSample sample;
    size_t *totals, *counts;
    bool *is_shared;
    TRY(take_sample(table, columns, count, &scratch, &sample, err));
    TRY(ARENA_NEW(&scratch, totals, sample.values->count, err));
    TRY(ARENA_NEW(&scratch, counts, sample.values->count, err));
    TRY(ARENA_NEW(arena, is_shared, count, err));

    uint32_t zero = dictionary_find(sample.values, text_of("0"));
    *out = (SharedValues){.rows = sample.rows,
                          .size = sample.values->count,
                          .scale_words = count_scale_words(sample.values),
                          .pads_with_0 = zero != NO_CODE && strip_padding(&sample, zero)};
    for (size_t i = 0; i < sample.rows * count; i++)
        if (sample.codes[i] != NO_CODE)
            totals[sample.codes[i]]++;
    out->zeros = zero == NO_CODE ? 0 : totals[zero];
    measure_columns(&sample, totals, counts, is_shared, out);
    measure_rows(&sample, totals, counts, out);
    return true;
}
