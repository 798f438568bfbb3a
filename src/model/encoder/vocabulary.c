/* Chooses the words of a text column by document frequency, the number of rows that each is in.
 * Every thread counts into its own WordCounter. Their sum, in order of name, is the same however
 * the cells were divided among the threads. */
#include "private.h"
#include "terms.h"
#include "words.h"

#include "fitd/base/pool.h"

/* The largest vocabulary of a text column, for an algorithm that keeps words sparse and for one
 * that does not. A dense column is costly, so if not all the words fit, a word must also occur in
 * DENSE_MIN_ROWS rows. */
enum { SPARSE_WORDS = 200000, DENSE_WORDS = 500, DENSE_MIN_ROWS = 2 };

typedef struct {
    uint32_t rows;
    uint32_t last_cell;
} Sightings;

typedef struct {
    _Alignas(64) Dictionary words; /* no two threads share a cache line */
    Buffer sightings, folded;
    uint32_t cell, cell_rows; /* the distinct cell being read, and the rows that hold it */
} Census;

typedef struct {
    const Dictionary *cells;
    uint32_t *cell_rows;
    size_t chunk_cells;
    Census *censuses;
} Survey;

static Sightings *sightings_of(const Census *census, uint32_t code)
{
    return (Sightings *)census->sightings.bytes + code;
}

static void census_clear(void *object)
{
    Census *census = object;
    dictionary_clear(&census->words);
    buffer_clear(&census->sightings);
    buffer_clear(&census->folded);
}

/* Finds the codes of at most WORD_BATCH words, giving one to each that is new. */
static bool census_enter(Census *census, const Text *words, size_t count, uint32_t *codes,
                         Error *err)
{
    dictionary_find_all(&census->words, words, count, codes);
    for (size_t i = 0; i < count; i++) {
        if (codes[i] != NO_CODE)
            continue;
        uint32_t known = census->words.count;
        TRY(buffer_reserve(&census->sightings, sizeof(Sightings), err));
        TRY(dictionary_add(&census->words, words[i], &codes[i], err));
        if (codes[i] == known) {
            *sightings_of(census, known) = (Sightings){0, NO_CODE};
            census->sightings.length += sizeof(Sightings);
        }
    }
    return true;
}

static bool sight_words(void *context, const Text *words, size_t count, Error *err)
{
    Census *census = context;
    uint32_t codes[WORD_BATCH];
    TRY(census_enter(census, words, count, codes, err));
    for (size_t i = 0; i < count; i++) {
        Sightings *seen = sightings_of(census, codes[i]);
        seen->rows += seen->last_cell != census->cell ? census->cell_rows : 0;
        seen->last_cell = census->cell;
    }
    return true;
}

static bool survey_chunk(void *context, size_t index, size_t lane, Error *err)
{
    const Survey *survey = context;
    Census *census = &survey->censuses[lane];
    Rows chunk = rows_chunk(survey->cells->count, survey->chunk_cells, index);
    for (census->cell = (uint32_t)chunk.first; census->cell < chunk.first + chunk.count;
         census->cell++) {
        census->cell_rows = survey->cell_rows[census->cell];
        if (census->cell_rows > 0)
            TRY(words_visit(dictionary_text(survey->cells, census->cell), &census->folded,
                            sight_words, census, err));
    }
    return true;
}

/* Empties `part` into `whole`. */
static bool census_merge(Census *whole, Census *part, Error *err)
{
    for (uint32_t first = 0; first < part->words.count; first += WORD_BATCH) {
        Text words[WORD_BATCH];
        uint32_t codes[WORD_BATCH], count = MIN(WORD_BATCH, part->words.count - first);
        for (uint32_t i = 0; i < count; i++)
            words[i] = dictionary_text(&part->words, first + i);
        TRY(census_enter(whole, words, count, codes, err));
        for (uint32_t i = 0; i < count; i++)
            sightings_of(whole, codes[i])->rows += sightings_of(part, first + i)->rows;
    }
    census_clear(part);
    return true;
}

/* Counts the rows that each word is in. A text that many rows share is read once. */
static bool take_census(const Column *column, size_t rows, Arena *arena, const Census **out,
                        Error *err)
{
    Survey survey = {.cells = column->levels, .chunk_cells = text_chunk_cells(column)};
    size_t lanes = parallel_lanes();
    TRY(ARENA_NEW(arena, survey.cell_rows, survey.cells->count, err));
    TRY(ARENA_NEW(arena, survey.censuses, lanes, err));
    for (size_t lane = 0; lane < lanes; lane++)
        arena_adopt(arena, &survey.censuses[lane], census_clear);
    for (size_t row = 0; row < rows; row++)
        if (column->codes[row] != NO_CODE)
            survey.cell_rows[column->codes[row]]++;

    TRY(parallel_for(chunks_of(survey.cells->count, survey.chunk_cells), survey_chunk, &survey,
                     err));
    for (size_t lane = 1; lane < lanes; lane++)
        TRY(census_merge(&survey.censuses[0], &survey.censuses[lane], err));
    *out = &survey.censuses[0];
    return true;
}

/* A document frequency below which no word is among the `max_words` commonest. Most words are that
 * rare, and need not be sorted. */
static uint32_t least_rows_among(const Census *census, size_t most)
{
    enum { COMMON = 255 };
    size_t words_in[COMMON + 1] = {0};
    for (uint32_t code = 0; code < census->words.count; code++)
        words_in[MIN(sightings_of(census, code)->rows, COMMON)]++;
    uint32_t rows = COMMON;
    for (size_t words = words_in[rows]; words < most && rows > 1;)
        words += words_in[--rows];
    return rows;
}

bool vocabulary_fit(const Column *cells, size_t rows, bool sparse, Bundle *arrays, size_t part,
                    Warnings *warnings, Error *err)
{
    g_auto(Arena) arena = {0};
    const Census *census;
    TRY(take_census(cells, rows, &arena, &census, err));
    uint32_t count = census->words.count;
    size_t most = sparse ? SPARSE_WORDS : DENSE_WORDS, candidates = 0;
    uint32_t least_rows = least_rows_among(census, most);
    if (!sparse && count > most)
        least_rows = MAX(least_rows, DENSE_MIN_ROWS);

    Term *terms;
    TRY(ARENA_NEW(&arena, terms, count, err));
    for (uint32_t code = 0; code < count; code++)
        if (sightings_of(census, code)->rows >= least_rows)
            terms[candidates++] = (Term){dictionary_text(&census->words, code).bytes,
                                         sightings_of(census, code)->rows};
    size_t kept = terms_keep_commonest(terms, candidates, most, 1);
    if (kept < count)
        warn(warnings, "rare_words", "only the commonest %zu of the %u words of \"%s\" are used",
             kept, count, cells->name);
    return terms_store(terms, kept, arrays, part_array(part, "words").text, err);
}
