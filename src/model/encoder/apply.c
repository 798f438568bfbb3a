/* Encodes rows. */
#include "private.h"

bool encoder_apply(const Encoder *encoder, const Table *table, Arena *scratch, Features *x,
                   Warnings *warnings, Error *err)
{
    const Layout *layout = &encoder->layout;
    const double **numbers;
    const uint32_t **codes;
    TRY(ARENA_NEW(scratch, numbers, layout->n_numbers, err));
    TRY(ARENA_NEW(scratch, codes, layout->n_categories, err));

    for (size_t p = 0; p < layout->n_numbers + layout->n_categories; p++) {
        const Part *part = &encoder->parts[p];
        const Column *cells = &table->columns[part->source];
        Column derived;
        if (cells->type == COLUMN_DATE) {
            TRY(part_cells(part->kind, cells, table->rows, scratch, &derived, err));
            cells = &derived;
        }
        if (p < layout->n_numbers) {
            numbers[p] = cells->numbers;
            continue;
        }
        const uint32_t **encoded = &codes[p - layout->n_numbers];
        TRY(levels_encode(part, cells, table->rows, scratch, encoded, err));
        if (warnings)
            check_levels(encoder, part, cells, table->rows, *encoded, warnings);
    }
    Sparse words = {0};
    if (layout->n_words > 0)
        TRY(vocabulary_encode(encoder, table, scratch, &words, err));
    *x = (Features){layout, table->rows, numbers, layout->scales, codes, words};
    if (warnings)
        check_numbers(encoder, table, x, warnings);
    return true;
}
