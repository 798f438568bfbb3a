#include "feature_summary.h"

#include "fitd/table/date.h"
#include "model/model_private.h"

enum { MAX_LEVELS = 50 };

static void write_number_field(const FeatureHistogram *histogram, Moments moments, bool with_range,
                               Writer *out)
{
    write_number(out, "typical", histogram_typical_number(histogram, moments.min, moments.max));
    if (!with_range)
        return;
    write_number(out, "min", moments.min);
    write_number(out, "max", moments.max);
}

static void write_date_field(Moments days, Writer *out)
{
    char text[DATE_TEXT_SIZE];
    date_format_days(floor(days.mean), text);
    write_string(out, "typical", text);
}

static bool is_among(Text level, const Text *levels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(level, levels[i]))
            return true;
    return false;
}

/* The histogram ranks the commonest levels, and the encoder names the rest. */
static void write_category_field(const FeatureHistogram *histogram, const Dictionary *seen,
                                 Writer *out)
{
    Text common[VALUE_BINS];
    size_t ranked = histogram_common_levels(histogram, common), listed = ranked;
    if (ranked > 0)
        write_text(out, "typical", common[0]);
    write_array(out, "levels");
    for (size_t i = 0; i < ranked; i++)
        write_text(out, NULL, common[i]);
    for (uint32_t code = 0; code < seen->count && listed < MAX_LEVELS; code++) {
        Text level = dictionary_text(seen, code);
        if (level.length > 0 && !is_among(level, common, ranked)) {
            write_text(out, NULL, level);
            listed++;
        }
    }
    write_end(out);
}

/* `moments` are of a number, or of a date in days. They and `levels` may be NULL. */
static void write_field(ColumnType type, const FeatureHistogram *histogram, const Moments *moments,
                        const Dictionary *levels, bool with_range, Writer *out)
{
    bool has_values = moments && moments->count > 0;
    if (type == COLUMN_NUMBER && has_values)
        write_number_field(histogram, *moments, with_range, out);
    else if (type == COLUMN_DATE && has_values)
        write_date_field(*moments, out);
    else if (levels)
        write_category_field(histogram, levels, out);
}

/* An algorithm that reads the columns itself imputes nothing and scales nothing. */
static void write_scaling(const Model *model, Affine map, Writer *out)
{
    bool is_used = model_algorithm(model)->input != INPUT_COLUMNS;
    write_number(out, "imputed", is_used ? map.fill : NAN);
    write_number(out, "center", is_used ? map.shift : 0);
    write_number(out, "scale", !is_used ? 1 : map.factor > 0 ? 1 / map.factor : 0);
}

bool feature_summary_write(const Model *model, bool with_ranges, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Layout *layout = encoder_layout(model->pipeline.encoder);
    const Dictionary *const *levels;
    const Moments **moments;
    TRY(model_known_levels(model, &arena, &levels, err));
    TRY(ARENA_NEW(&arena, moments, layout->sources.count, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        moments[layout->source_of[j]] = &layout->moments[j];

    write_array(out, "features");
    for (size_t c = 0; c < layout->sources.count; c++) {
        ColumnType type = schema_type(model_schema(model), c);
        write_object(out, NULL);
        write_string(out, "name", layout->sources.items[c]);
        write_string(out, "type", column_type_names[type]);
        column_write_notation(&schema_headings(model_schema(model))->columns[c], out);
        if (model->histograms)
            write_field(type, &model->histograms[c], moments[c], levels[c], with_ranges, out);
        if (with_ranges && moments[c])
            write_scaling(model, layout->scales[moments[c] - layout->moments], out);
        write_end(out);
    }
    write_end(out);
    return true;
}
