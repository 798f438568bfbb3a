/* Text as word counts. */
#include "private.h"
#include "terms.h"
#include "words.h"

#include <stdlib.h>

/* For each text column: the most words that an algorithm gets if it keeps them sparse, and if not.
 * In the second case a word must also recur, for there each column has a cost. */
enum { SPARSE_WORDS = 200000, DENSE_WORDS = 500, DENSE_LEAST_ROWS = 2 };

static bool visit_cell(const Column *cells, size_t row, WordVisitor visit, void *context,
                       Error *err)
{
    uint32_t code = cells->codes[row];
    return code == NO_CODE ||
           words_visit(dictionary_text(cells->levels, code), visit, context, err);
}

typedef struct {
    uint32_t rows;
    uint32_t last_row;
} Sightings;

typedef struct {
    Dictionary *words;
    Buffer *sightings;
    uint32_t row;
} Census;

static bool sight_word(void *context, Text word, Error *err)
{
    Census *census = context;
    uint32_t known = census->words->count, code;
    TRY(dictionary_add(census->words, word, &code, err));
    if (code == known)
        return buffer_append(census->sightings, &(Sightings){1, census->row}, sizeof(Sightings),
                             err);
    Sightings *seen = (Sightings *)census->sightings->bytes + code;
    seen->rows += seen->last_row != census->row;
    seen->last_row = census->row;
    return true;
}

bool vocabulary_fit(const Column *cells, size_t rows, bool sparse, Bundle *arrays, size_t part,
                    Warnings *warnings, Error *err)
{
    g_auto(Dictionary) words = {0};
    g_auto(Buffer) sightings = {0};
    for (Census census = {&words, &sightings, 0}; census.row < rows; census.row++)
        TRY(visit_cell(cells, census.row, sight_word, &census, err));

    g_auto(Arena) arena = {0};
    Term *terms;
    TRY(ARENA_NEW(&arena, terms, words.count, err));
    for (uint32_t code = 0; code < words.count; code++)
        terms[code] = (Term){dictionary_text(&words, code).bytes,
                             ((const Sightings *)sightings.bytes)[code].rows};
    size_t kept = sparse ? terms_keep_commonest(terms, words.count, SPARSE_WORDS, 1)
                         : terms_keep_commonest(terms, words.count, DENSE_WORDS, DENSE_LEAST_ROWS);
    if (kept < words.count)
        warn(warnings, "rare_words", "only the commonest %zu of the %u words of \"%s\" are used",
             kept, words.count, cells->name);
    return terms_store(terms, kept, arrays, part_array(part, "words").text, err);
}

/* The columns of the known words of one row, once for each occurrence. */
typedef struct {
    const Dictionary *vocabulary;
    uint32_t first_column;
    Buffer *columns;
} Occurrences;

static bool note_word(void *context, Text word, Error *err)
{
    Occurrences *found = context;
    uint32_t code = dictionary_find(found->vocabulary, word), column = found->first_column + code;
    return code == NO_CODE || buffer_append(found->columns, &column, sizeof column, err);
}

static bool find_words(const Encoder *encoder, const Table *table, size_t row, Buffer *found,
                       Error *err)
{
    const Layout *layout = &encoder->layout;
    found->length = 0;
    for (size_t p = layout->n_numbers + layout->n_categories; p < encoder->n_parts; p++) {
        const Part *part = &encoder->parts[p];
        Occurrences occurrences = {part->words, (uint32_t)(part->first - layout_first_word(layout)),
                                   found};
        TRY(visit_cell(&table->columns[part->source], row, note_word, &occurrences, err));
    }
    return true;
}

static int compare_columns(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool append_counts(Buffer *found, Buffer *columns, Buffer *counts, Error *err)
{
    uint32_t *words = (uint32_t *)found->bytes;
    size_t total = found->length / sizeof *words;
    if (total > 1)
        qsort(words, total, sizeof *words, compare_columns);
    for (size_t start = 0, end = 0; start < total; start = end) {
        while (end < total && words[end] == words[start])
            end++;
        double count = (double)(end - start);
        TRY(buffer_append(columns, &words[start], sizeof *words, err));
        TRY(buffer_append(counts, &count, sizeof count, err));
    }
    return true;
}

bool vocabulary_encode(const Encoder *encoder, const Table *table, Arena *scratch, Sparse *out,
                       Error *err)
{
    g_auto(Buffer) found = {0}, columns = {0}, counts = {0};
    uint64_t *starts;
    TRY(ARENA_NEW(scratch, starts, table->rows + 1, err));
    TRY(buffer_reserve(&columns, 0, err) && buffer_reserve(&counts, 0, err));
    for (size_t row = 0; row < table->rows; row++) {
        TRY(find_words(encoder, table, row, &found, err));
        TRY(append_counts(&found, &columns, &counts, err));
        starts[row + 1] = counts.length / sizeof(double);
    }
    *out = (Sparse){starts, buffer_give_to(&columns, scratch), buffer_give_to(&counts, scratch)};
    return true;
}
