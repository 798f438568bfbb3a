/* Chooses the words of a text column by document frequency, the number of rows that each is in.
 * Every thread counts into its own WordCounter. Their sum, in order of name, is the same however
 * the cells were divided among the threads. */
#include "private.h"
#include "terms.h"
#include "words.h"

#include "fitd/base/pool.h"
#include "fitd/table/tags.h"

/* The largest vocabulary of a text column, for an algorithm that keeps words sparse and for one
 * that does not. A dense column is costly, so if not all the words fit, a word must also occur in
 * DENSE_MIN_ROWS rows. */
enum { MAX_SPARSE_WORDS = 200000, MAX_DENSE_WORDS = 500, DENSE_MIN_ROWS = 2 };

typedef struct {
    uint32_t rows;
    uint32_t last_cell;
} WordFrequency;

typedef struct {
    _Alignas(64) Dictionary words; /* no two threads share a cache line */
    Buffer frequencies, folded;
    uint32_t cell, cell_rows; /* the distinct cell being read, and the rows that hold it */
} WordCounter;

typedef struct {
    const Dictionary *cells;
    char separator;
    uint32_t *cell_rows;
    size_t chunk_cells;
    WordCounter *counters;
} VocabularyJob;

static WordFrequency *frequency_of(const WordCounter *counter, uint32_t code)
{
    return (WordFrequency *)counter->frequencies.bytes + code;
}

static void counter_clear(void *object)
{
    WordCounter *counter = object;
    dictionary_clear(&counter->words);
    buffer_clear(&counter->frequencies);
    buffer_clear(&counter->folded);
}

/* Finds the codes of at most WORD_BATCH words, giving one to each that is new. */
static bool counter_add_words(WordCounter *counter, const Text *words, size_t count,
                              uint32_t *codes, Error *err)
{
    dictionary_find_all(&counter->words, words, count, codes);
    for (size_t i = 0; i < count; i++) {
        if (codes[i] != NO_CODE)
            continue;
        uint32_t known = counter->words.count;
        TRY(buffer_reserve(&counter->frequencies, sizeof(WordFrequency), err));
        TRY(dictionary_add(&counter->words, words[i], &codes[i], err));
        if (codes[i] == known) {
            *frequency_of(counter, known) = (WordFrequency){0, NO_CODE};
            counter->frequencies.length += sizeof(WordFrequency);
        }
    }
    return true;
}

static bool count_words(void *context, const Text *words, size_t count, Error *err)
{
    WordCounter *counter = context;
    uint32_t codes[WORD_BATCH];
    TRY(counter_add_words(counter, words, count, codes, err));
    for (size_t i = 0; i < count; i++) {
        WordFrequency *frequency = frequency_of(counter, codes[i]);
        add_copies(&frequency->rows,
                   frequency->last_cell != counter->cell ? counter->cell_rows : 0);
        frequency->last_cell = counter->cell;
    }
    return true;
}

static bool count_chunk(void *context, size_t index, size_t lane, Error *err)
{
    const VocabularyJob *job = context;
    WordCounter *counter = &job->counters[lane];
    Rows chunk = rows_chunk(job->cells->count, job->chunk_cells, index);
    for (counter->cell = (uint32_t)chunk.first; counter->cell < chunk.first + chunk.count;
         counter->cell++) {
        counter->cell_rows = job->cell_rows[counter->cell];
        if (counter->cell_rows > 0)
            TRY(words_visit(dictionary_text(job->cells, counter->cell), job->separator,
                            &counter->folded, count_words, counter, err));
    }
    return true;
}

/* Empties `part` into `whole`. */
static bool counter_merge(WordCounter *whole, WordCounter *part, Error *err)
{
    for (uint32_t first = 0; first < part->words.count; first += WORD_BATCH) {
        Text words[WORD_BATCH];
        uint32_t codes[WORD_BATCH], count = MIN(WORD_BATCH, part->words.count - first);
        for (uint32_t i = 0; i < count; i++)
            words[i] = dictionary_text(&part->words, first + i);
        TRY(counter_add_words(whole, words, count, codes, err));
        for (uint32_t i = 0; i < count; i++)
            add_copies(&frequency_of(whole, codes[i])->rows, frequency_of(part, first + i)->rows);
    }
    counter_clear(part);
    return true;
}

/* Counts the rows that each word is in. A text that many rows share is read once. */
static bool count_frequencies(const Column *column, size_t rows, const double *weights,
                              Arena *arena, const WordCounter **out, Error *err)
{
    VocabularyJob job = {.cells = column->levels,
                         .separator = column_tag_separator(column),
                         .chunk_cells = text_chunk_cells(column)};
    size_t lanes = parallel_lanes();
    TRY(ARENA_NEW(arena, job.cell_rows, job.cells->count, err));
    TRY(ARENA_NEW(arena, job.counters, lanes, err));
    for (size_t lane = 0; lane < lanes; lane++)
        arena_adopt(arena, &job.counters[lane], counter_clear);
    for (size_t row = 0; row < rows; row++)
        if (column->codes[row] != NO_CODE)
            add_copies(&job.cell_rows[column->codes[row]], row_copies(weights, row));

    TRY(parallel_for(chunks_of(job.cells->count, job.chunk_cells), count_chunk, &job, err));
    for (size_t lane = 1; lane < lanes; lane++)
        TRY(counter_merge(&job.counters[0], &job.counters[lane], err));
    *out = &job.counters[0];
    return true;
}

/* A document frequency below which no word is among the `max_words` commonest. Most words are that
 * rare, and need not be sorted. */
static uint32_t min_rows_among(const WordCounter *counter, size_t max_words)
{
    enum { COMMON = 255 };
    size_t words_in[COMMON + 1] = {0};
    for (uint32_t code = 0; code < counter->words.count; code++)
        words_in[MIN(frequency_of(counter, code)->rows, COMMON)]++;
    uint32_t rows = COMMON;
    for (size_t words = words_in[rows]; words < max_words && rows > 1;)
        words += words_in[--rows];
    return rows;
}

bool vocabulary_fit(const Column *cells, size_t rows, const double *weights, bool sparse,
                    Bundle *arrays, size_t part, Warnings *warnings, Error *err)
{
    g_auto(Arena) arena = {0};
    const WordCounter *counter;
    TRY(count_frequencies(cells, rows, weights, &arena, &counter, err));
    uint32_t count = counter->words.count;
    size_t max_words = sparse ? MAX_SPARSE_WORDS : MAX_DENSE_WORDS, candidates = 0;
    uint32_t min_rows = min_rows_among(counter, max_words);
    if (!sparse && count > max_words)
        min_rows = MAX(min_rows, DENSE_MIN_ROWS);

    Term *terms;
    TRY(ARENA_NEW(&arena, terms, count, err));
    for (uint32_t code = 0; code < count; code++)
        if (frequency_of(counter, code)->rows >= min_rows)
            terms[candidates++] = (Term){dictionary_text(&counter->words, code).bytes,
                                         frequency_of(counter, code)->rows};
    size_t kept = terms_keep_commonest(terms, candidates, max_words, 1);
    if (kept < count)
        warn(warnings, "rare_words", "only the commonest %zu of the %u %s of \"%s\" are used", kept,
             count, column_tag_separator(cells) ? "tags" : "words", cells->name);
    return terms_store(terms, kept, arrays, part_array(part, "words").text, err);
}
