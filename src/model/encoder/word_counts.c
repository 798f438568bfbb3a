/* Text as sparse rows of word counts. Chunks of rows first list their words, which shows where each
 * row will start, and then write their counts in place. */
#include "private.h"
#include "words.h"

#include "fitd/base/pool.h"
#include "fitd/math/sets.h"
#include "fitd/math/sort.h"

#include <stdlib.h>

/* Closes a row in a chunk's list. */
#define END_OF_ROW NO_CODE

typedef struct {
    const Encoder *encoder;
    const Table *table;
    size_t chunk_rows;
    Buffer *lists; /* for each chunk, row by row: the column of every known word, sorted */
    uint64_t *starts;
    uint32_t *columns;
    double *counts;
} WordCountJob;

typedef struct {
    const Dictionary *vocabulary;
    uint32_t first_column;
    Buffer *list;
} WordLookup;

static size_t first_text_part(const Encoder *encoder)
{
    return encoder->layout.n_numbers + encoder->layout.n_categories;
}

static bool list_words(void *context, const Text *words, size_t count, Error *err)
{
    const WordLookup *lookup = context;
    uint32_t codes[WORD_BATCH];
    dictionary_find_all(lookup->vocabulary, words, count, codes);
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (codes[i] != NO_CODE)
            codes[known++] = lookup->first_column + codes[i];
    return buffer_append(lookup->list, codes, known * sizeof *codes, err);
}

/* The sorting kernel for short lists needs distinct keys, so each key carries its position in the
 * low bits. */
static void sort_columns(uint32_t *columns, size_t count, size_t n_words)
{
    enum { POSITION_BITS = 7 };
    if (count > 1 << POSITION_BITS || n_words > UINT32_MAX >> POSITION_BITS) {
        qsort(columns, count, sizeof *columns, compare_u32);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        columns[i] = columns[i] << POSITION_BITS | i;
    set_kernels()->sort(columns, count);
    for (size_t i = 0; i < count; i++)
        columns[i] >>= POSITION_BITS;
}

/* A tag counts once, however often its cell repeats it. The cell's tags begin at byte `start`. */
static void drop_repeats(Buffer *list, size_t start, size_t n_words)
{
    uint32_t *columns = (uint32_t *)(list->bytes + start);
    size_t count = (list->length - start) / sizeof *columns, kept = 1;
    sort_columns(columns, count, n_words);
    for (size_t i = 1; i < count; i++)
        if (columns[i] != columns[kept - 1])
            columns[kept++] = columns[i];
    list->length = start + kept * sizeof *columns;
}

/* Appends the row's words to the list, and stores its number of distinct words in starts[row +
 * 1]. */
static bool list_row(const WordCountJob *job, size_t row, Buffer *list, Buffer *folded, Error *err)
{
    const Encoder *encoder = job->encoder;
    size_t first_word = layout_first_word(&encoder->layout), before = list->length;
    for (size_t p = first_text_part(encoder); p < encoder->n_parts; p++) {
        const EncoderPart *part = &encoder->parts[p];
        const Column *cells = &job->table->columns[part->source];
        WordLookup lookup = {part->words, (uint32_t)(part->first - first_word), list};
        size_t start = list->length;
        if (cells->codes[row] != NO_CODE)
            TRY(words_visit(dictionary_text(cells->levels, cells->codes[row]), part->separator,
                            folded, list_words, &lookup, err));
        if (part->separator && list->length > start)
            drop_repeats(list, start, encoder->layout.n_words);
    }
    size_t count = (list->length - before) / sizeof(uint32_t), distinct = 0;
    TRY(buffer_append(list, &(uint32_t){END_OF_ROW}, sizeof(uint32_t), err));
    uint32_t *columns = (uint32_t *)(list->bytes + before);
    sort_columns(columns, count, encoder->layout.n_words);
    for (size_t i = 0; i < count; i++)
        distinct += columns[i] != columns[i + 1];
    job->starts[row + 1] = distinct;
    return true;
}

static bool list_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const WordCountJob *job = context;
    Rows rows = rows_chunk(job->table->rows, job->chunk_rows, index);
    g_auto(Buffer) list = {0}, folded = {0};
    for (size_t row = rows.first; row < rows.first + rows.count; row++)
        TRY(list_row(job, row, &list, &folded, err));
    job->lists[index] = list;
    list = (Buffer){0};
    return true;
}

static bool count_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                        Error *err G_GNUC_UNUSED)
{
    const WordCountJob *job = context;
    Buffer *list = &job->lists[index];
    const uint32_t *columns = (const uint32_t *)list->bytes;
    uint64_t entry = job->starts[index * job->chunk_rows];
    for (size_t i = 0, repeats = 0; i < list->length / sizeof *columns; i++) {
        if (columns[i] == END_OF_ROW)
            continue;
        repeats++;
        if (columns[i] != columns[i + 1]) {
            job->columns[entry] = columns[i];
            job->counts[entry++] = (double)repeats;
            repeats = 0;
        }
    }
    buffer_clear(list);
    return true;
}

static bool count_words(WordCountJob *job, size_t chunks, Arena *scratch, Error *err)
{
    size_t rows = job->table->rows;
    TRY(parallel_for(chunks, list_chunk, job, err));
    for (size_t row = 0; row < rows; row++)
        job->starts[row + 1] += job->starts[row];
    TRY(ARENA_NEW(scratch, job->columns, job->starts[rows], err));
    TRY(ARENA_NEW(scratch, job->counts, job->starts[rows], err));
    return parallel_for(chunks, count_chunk, job, err);
}

bool vocabulary_encode(const Encoder *encoder, const Table *table, Arena *scratch, Sparse *out,
                       Error *err)
{
    WordCountJob job = {.encoder = encoder, .table = table, .chunk_rows = SIZE_MAX};
    for (size_t p = first_text_part(encoder); p < encoder->n_parts; p++)
        job.chunk_rows =
            MIN(job.chunk_rows, text_chunk_cells(&table->columns[encoder->parts[p].source]));
    size_t chunks = chunks_of(table->rows, job.chunk_rows);
    TRY(ARENA_NEW(scratch, job.starts, table->rows + 1, err));
    TRY(ARENA_NEW(scratch, job.lists, chunks, err));

    bool counted = count_words(&job, chunks, scratch, err);
    for (size_t i = 0; i < chunks; i++)
        buffer_clear(&job.lists[i]);
    if (counted)
        *out = (Sparse){job.starts, job.columns, job.counts};
    return counted;
}
