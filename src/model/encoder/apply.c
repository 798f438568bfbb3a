/* Encodes rows, and decodes features. */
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
        if (p < layout->n_numbers)
            numbers[p] = cells->numbers;
        else
            TRY(levels_encode(part, cells, table->rows, scratch, &codes[p - layout->n_numbers],
                              warnings, err));
    }
    Sparse words = {0};
    if (layout->n_words > 0)
        TRY(vocabulary_encode(encoder, table, scratch, &words, err));
    *x = (Features){layout, table->rows, numbers, layout->scales, codes, words};
    return true;
}

void encoder_write_decoded_names(const Encoder *encoder, Writer *out, const char *key)
{
    const Layout *layout = &encoder->layout;
    write_array(out, key);
    for (size_t p = 0; p < layout->n_numbers + layout->n_categories; p++)
        write_string(out, NULL, encoder->parts[p].name);
    for (size_t j = layout_first_word(layout); j < layout->width; j++)
        write_string(out, NULL, layout->names.items[j]);
    write_end(out);
}

void encoder_write_decoded(const Encoder *encoder, const double *features, Writer *out)
{
    const Layout *layout = &encoder->layout;
    write_array(out, NULL);
    for (size_t j = 0; j < layout->n_numbers; j++) {
        Affine scale = layout->scales[j];
        write_number(out, NULL, scale.shift + (scale.factor != 0 ? features[j] / scale.factor : 0));
    }
    for (size_t c = 0; c < layout->n_categories; c++) {
        size_t likeliest = layout->level_starts[c];
        for (size_t j = likeliest; j < layout->level_starts[c + 1]; j++)
            likeliest = features[j] > features[likeliest] ? j : likeliest;
        write_string(out, NULL, layout->values[likeliest]);
    }
    for (size_t j = layout_first_word(layout); j < layout->width; j++)
        write_number(out, NULL, features[j]);
    write_end(out);
}
