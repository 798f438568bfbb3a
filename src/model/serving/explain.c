#include "fitd/model/explain.h"

#include "fitd/algo/explainer.h"
#include "fitd/base/cancellation.h"
#include "fitd/base/pool.h"
#include "inquiry.h"
#include "model/model_private.h"

/* Work is in multiply-adds. The most that a request may ask is about half a minute of one core. */
#define MAX_WORK ((size_t)1e11)
enum { WORK_PER_CHUNK = 1 << 20, PRINTING_COST = 300 /* of a column's name and number */ };

enum { TELLING_WORDS = 10 };

static const char *const quantity_names[QUANTITY_COUNT] = {
    [QUANTITY_TARGET] = "target",     [QUANTITY_PROBABILITY] = "probability",
    [QUANTITY_LOG_ODDS] = "log_odds", [QUANTITY_LOGIT] = "logit",
    [QUANTITY_SCORE] = "score",       [QUANTITY_SUMMED_SCORE] = "summed_score",
};

struct Inquiry {
    const Model *model;
    Explainer explainer;
    Features x;
    Prediction prediction;
    Explanation *explanations;
    size_t chunk_rows;
};

/* NO_CODE stands for each row's predicted class. */
static bool choose_class(const Model *model, const char *name, uint32_t *out, Error *err)
{
    const Classes *classes = &model->classes;
    if (!name) {
        *out = classes->names.count > 2 ? NO_CODE : classes->names.count == 2 ? model->positive : 0;
        return true;
    }
    if (classes->names.count == 0)
        return fail(err, ERR_INVALID, "class", "class applies only to a classifier; leave it out");
    size_t label = classes_find(classes, name);
    if (label == NOT_FOUND) {
        g_autofree char *known = names_join(classes->names);
        return fail(err, ERR_INVALID, "class", "the model has no class \"%.*s\"; choose among %s",
                    TEXT_EXCERPT(text_of(name)), known);
    }
    *out = (uint32_t)label;
    return true;
}

static size_t row_cost(const Explainer *explainer)
{
    const Estimator *estimator = explainer->estimator;
    return explainer->row_cost + estimator->row_cost +
           PRINTING_COST * estimator->shape.layout->sources.count;
}

size_t model_explanation_cost(const Model *model, size_t rows)
{
    g_auto(Arena) arena = {0};
    Explainer explainer = {.estimator = model_estimator(model)};
    Error refusal;
    if (!model_algorithm(model)->explain(&explainer, &arena, &refusal))
        return 0;
    size_t cost = size_times(rows, row_cost(&explainer));
    return cost <= MAX_WORK ? cost : 0;
}

static bool check_work(const Explainer *explainer, size_t rows, Error *err)
{
    size_t most_rows = MAX_WORK / row_cost(explainer);
    if (most_rows == 0)
        return fail(err, ERR_INVALID, NULL,
                    "the model is too large to explain even one row in reasonable time; train a "
                    "smaller one");
    return rows <= most_rows ||
           fail(err, ERR_TOO_LARGE, NULL,
                "explaining %zu rows with this model would take too long; send at most %zu at a "
                "time",
                rows, most_rows);
}

static bool make_room(Inquiry *inquiry, uint32_t label, Arena *arena, Error *err)
{
    const Features *x = &inquiry->x;
    size_t sources = x->layout->sources.count;
    bool has_words = inquiry->explainer.weighs_words && x->layout->n_words > 0;
    double *contributions, *words;
    TRY(ARENA_NEW(arena, inquiry->explanations, x->rows, err));
    TRY(ARENA_NEW(arena, contributions, size_times(x->rows, sources), err));
    TRY(ARENA_NEW(arena, words, has_words ? x->words.starts[x->rows] : 0, err));
    for (size_t row = 0; row < x->rows; row++)
        inquiry->explanations[row] = (Explanation){
            .label = label == NO_CODE ? inquiry->prediction.outputs.labels[row] : label,
            .contributions = contributions + row * sources,
            .words = has_words ? words + x->words.starts[row] : NULL,
        };
    return true;
}

static double total_of(const Explanation *explanation, size_t sources)
{
    double sum = 0;
    for (size_t s = 0; s < sources; s++)
        sum += explanation->contributions[s];
    return explanation->base + sum;
}

static bool explain_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Inquiry *inquiry = context;
    const Features *x = &inquiry->x;
    Rows rows = rows_chunk(x->rows, inquiry->chunk_rows, index);
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        Explanation *explanation = &inquiry->explanations[row];
        TRY(inquiry->explainer.explain_row(&inquiry->explainer, x, row, explanation, err));
        if (!isfinite(total_of(explanation, x->layout->sources.count)))
            return fail(err, ERR_INVALID, NULL,
                        "the contributions for row %zu overflow the range of numbers; correct its "
                        "extreme values, or rescale their columns",
                        row + 1);
    }
    return true;
}

/* Where a prediction shows the same quantity, it is that to the bit. */
static double output_of(const Inquiry *inquiry, size_t row)
{
    const Explainer *explainer = &inquiry->explainer;
    const Explanation *explanation = &inquiry->explanations[row];
    const double *values = inquiry->prediction.outputs.values + row * explainer->estimator->outputs;
    switch (explainer->quantity) {
    case QUANTITY_TARGET:
        return values[0];
    case QUANTITY_PROBABILITY:
        return values[explanation->label];
    case QUANTITY_SCORE:
        return explained_sign(explainer, explanation->label) * values[0];
    default:
        return total_of(explanation, inquiry->x.layout->sources.count);
    }
}

bool inquiry_open(const Model *model, const Table *table, const char *class_name, Arena *arena,
                  Inquiry **out, Warnings *warnings, Error *err)
{
    const Pipeline *pipeline = &model->pipeline;
    Inquiry *inquiry;
    uint32_t label;
    TRY(ARENA_NEW(arena, inquiry, 1, err));
    *inquiry = (Inquiry){.model = model, .explainer.estimator = &pipeline->estimator};
    arena_adopt(arena, &inquiry->prediction, (GDestroyNotify)prediction_clear);
    TRY(pipeline->algorithm->explain(&inquiry->explainer, arena, err));
    TRY(choose_class(model, class_name, &label, err));
    TRY(check_work(&inquiry->explainer, table->rows, err));

    TRY(encoder_apply(pipeline->encoder, table, arena, &inquiry->x, warnings, err));
    TRY(pipeline_predict(pipeline, &inquiry->x, (Progress){0}, &inquiry->prediction, err));
    inquiry->chunk_rows = chunks_of(WORK_PER_CHUNK, MAX(inquiry->explainer.row_cost, 1));
    TRY(make_room(inquiry, label, arena, err));
    TRY(parallel_for(chunks_of(table->rows, inquiry->chunk_rows), explain_chunk, inquiry, err));
    *out = inquiry;
    return true;
}

const char *inquiry_quantity(const Inquiry *inquiry)
{
    return quantity_names[inquiry->explainer.quantity];
}

static bool has_class(const Inquiry *inquiry)
{
    return inquiry->model->classes.names.count > 0;
}

bool inquiry_name_columns(const Inquiry *inquiry, Arena *arena, Names *out, Error *err)
{
    Names sources = inquiry->x.layout->sources;
    const char **names;
    size_t count = 0;
    TRY(ARENA_NEW(arena, names, sources.count + 3, err));
    if (has_class(inquiry))
        names[count++] = "class";
    names[count++] = "base";
    for (size_t s = 0; s < sources.count; s++) {
        names[count] = arena_printf(arena, err, "contribution_%s", sources.items[s]);
        TRY(names[count++]);
    }
    names[count++] = "output";
    *out = (Names){names, count};
    return true;
}

Datum inquiry_get(const Inquiry *inquiry, size_t row, size_t column)
{
    const Explanation *explanation = &inquiry->explanations[row];
    size_t base = has_class(inquiry);
    if (column < base)
        return class_datum(inquiry->model, explanation->label);
    if (column == base)
        return (Datum){.number = explanation->base};
    size_t source = column - base - 1;
    return (Datum){.number = source < inquiry->x.layout->sources.count
                                 ? explanation->contributions[source]
                                 : output_of(inquiry, row)};
}

/* Writes the words of one text that move the output most, the strongest first. */
static void write_telling(const char *const *vocabulary, const uint32_t *words,
                          const double *effects, size_t count, Writer *out)
{
    size_t ranked[TELLING_WORDS + 1], kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = kept;
        for (; at > 0 && fabs(effects[ranked[at - 1]]) < fabs(effects[i]); at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = i;
        kept += kept < TELLING_WORDS;
    }
    for (size_t i = 0; i < kept; i++)
        write_number(out, vocabulary[words[ranked[i]]], effects[ranked[i]]);
}

static void write_words(const Features *x, size_t row, const double *effects, Writer *out)
{
    const Layout *layout = x->layout;
    size_t first_word = layout_first_word(layout);
    size_t count = x->words.starts[row + 1] - x->words.starts[row];
    const uint32_t *words = x->words.columns + x->words.starts[row];
    const uint32_t *source_of = layout->source_of + first_word;
    write_object(out, "words");
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && source_of[words[end]] == source_of[words[first]])
            end++;
        write_object(out, layout->sources.items[source_of[words[first]]]);
        write_telling(layout->values + first_word, words + first, effects + first, end - first,
                      out);
        write_end(out);
    }
    write_end(out);
}

static void write_explanation(const Inquiry *inquiry, size_t row, Writer *out)
{
    const Explanation *explanation = &inquiry->explanations[row];
    const Classes *classes = &inquiry->model->classes;
    write_object(out, NULL);
    if (classes->names.count > 0)
        write_class(out, "class", classes, explanation->label);
    write_number(out, "base", explanation->base);
    write_named_numbers(out, "contributions", inquiry->x.layout->sources,
                        explanation->contributions);
    write_number(out, "output", output_of(inquiry, row));
    if (explanation->words)
        write_words(&inquiry->x, row, explanation->words, out);
    write_end(out);
}

bool model_write_explanations(const Model *model, const Table *table, const char *class_name,
                              Writer *out, Warnings *warnings, Error *err)
{
    g_auto(Arena) arena = {0};
    Inquiry *inquiry;
    TRY(inquiry_open(model, table, class_name, &arena, &inquiry, warnings, err));
    write_string(out, "explains", inquiry_quantity(inquiry));
    write_array(out, "explanations");
    for (size_t row = 0; row < table->rows; row++) {
        TRY(cancellation_check(err));
        write_explanation(inquiry, row, out);
    }
    write_end(out);
    return true;
}
