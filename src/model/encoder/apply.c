/* Applies a fitted encoder to the rows of a table. */
#include "private.h"

static bool encode_number(const EncoderPart *part, const Table *table, Arena *scratch,
                          const double **out, Error *err)
{
    const Column *cells = &table->columns[part->source];
    Column days;
    if (cells->type == COLUMN_DATE) {
        TRY(part_cells(part->kind, cells, table->rows, scratch, &days, err));
        cells = &days;
    }
    *out = cells->numbers;
    return true;
}

static bool blank_zeros(double within, size_t rows, Arena *scratch, const double **numbers,
                        Error *err)
{
    double *blanked;
    TRY(ARENA_NEW(scratch, blanked, rows, err));
    for (size_t row = 0; row < rows; row++)
        blanked[row] = fabs((*numbers)[row]) <= within ? NAN : (*numbers)[row];
    *numbers = blanked;
    return true;
}

static bool encode_category(const Encoder *encoder, const EncoderPart *part, const Table *table,
                            Arena *scratch, const uint32_t **out, Warnings *warnings, Error *err)
{
    const Column *source = &table->columns[part->source];
    if (is_indicator(part->kind))
        return indicator_encode(part, source, table->rows, scratch, out, err);
    Column cells;
    TRY(part_cells(part->kind, source, table->rows, scratch, &cells, err));
    TRY(levels_encode(part, &cells, table->rows, scratch, out, err));
    if (warnings)
        check_levels(encoder, part, &cells, table->rows, *out, warnings);
    return true;
}

bool encoder_apply(const Encoder *encoder, const Table *table, Arena *scratch, Features *x,
                   Warnings *warnings, Error *err)
{
    const Layout *layout = &encoder->layout;
    const double **numbers;
    const uint32_t **codes;
    TRY(ARENA_NEW(scratch, numbers, layout->n_numbers, err));
    TRY(ARENA_NEW(scratch, codes, layout->n_categories, err));

    for (size_t j = 0; j < layout->n_numbers; j++)
        TRY(encode_number(&encoder->parts[j], table, scratch, &numbers[j], err));
    for (size_t j = 0; layout->missing_within && j < layout->n_numbers; j++)
        if (layout->missing_within[j] > 0)
            TRY(blank_zeros(layout->missing_within[j], table->rows, scratch, &numbers[j], err));
    for (size_t c = 0; c < layout->n_categories; c++)
        TRY(encode_category(encoder, &encoder->parts[layout->n_numbers + c], table, scratch,
                            &codes[c], warnings, err));
    Sparse words = {0};
    if (layout->n_words > 0)
        TRY(vocabulary_encode(encoder, table, scratch, &words, err));
    *x = (Features){layout, table->rows, numbers, layout->scales, codes, words};
    if (warnings)
        check_numbers(encoder, table, x, warnings);
    for (size_t p = layout->n_numbers + layout->n_categories; warnings && p < encoder->n_parts;
         p++) {
        const EncoderPart *part = &encoder->parts[p];
        if (part->separator)
            TRY(check_tags(part, &table->columns[part->source], table->rows, warnings, err));
    }
    return true;
}
