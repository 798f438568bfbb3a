#include "fitd/model/explain.h"

#include "explainer.h"
#include "explanation_batch.h"
#include "fitd/base/cancellation.h"
#include "fitd/base/pool.h"
#include "model/model_private.h"

/* Work is in multiply-adds. The most that a request may ask is about half a minute of one core. */
#define MAX_WORK ((size_t)1e11)
enum { PRINTING_COST = 300 /* of a column's name and number */ };

enum { MAX_WORDS_SHOWN = 10 };

static const char *const quantity_names[QUANTITY_COUNT] = {
    [QUANTITY_TARGET] = "target",
    [QUANTITY_LOG_TARGET] = "log_target",
    [QUANTITY_PROBABILITY] = "probability",
    [QUANTITY_LOG_ODDS] = "log_odds",
    [QUANTITY_LOGIT] = "logit",
    [QUANTITY_SCORE] = "score",
    [QUANTITY_SUMMED_SCORE] = "summed_score",
};

struct ExplanationBatch {
    const Model *model;
    Explainer explainer;
    Features x;
    Prediction prediction;
    Explanation *explanations;
    size_t chunk_rows;
};

/* Finds the class to explain. NO_CODE means each row's predicted class. */
static bool choose_class(const Model *model, const char *name, uint32_t *out, Error *err)
{
    const Classes *classes = &model->classes;
    if (!name) {
        *out = classes->names.count > 2    ? NO_CODE
               : classes->names.count == 2 ? classes->positive
                                           : 0;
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
    Explainer explainer;
    Error refusal;
    if (!model_explainer(model, &arena, &explainer, &refusal))
        return 0;
    size_t cost = saturating_mul(rows, row_cost(&explainer));
    return cost <= MAX_WORK ? cost + explainer.setup_cost : 0;
}

static bool check_work(const Explainer *explainer, size_t rows, Error *err)
{
    size_t max_rows = MAX_WORK / row_cost(explainer);
    if (max_rows == 0)
        return fail(err, ERR_INVALID, NULL,
                    "the model is too large to explain even one row in reasonable time; train a "
                    "smaller one");
    return rows <= max_rows ||
           fail(err, ERR_TOO_LARGE, NULL,
                "explaining %zu rows with this model would take too long; send at most %zu at a "
                "time",
                rows, max_rows);
}

static bool allocate_explanations(ExplanationBatch *batch, uint32_t label, Arena *arena, Error *err)
{
    const Features *x = &batch->x;
    size_t sources = x->layout->sources.count;
    bool has_words = batch->explainer.explains_words && x->layout->n_words > 0;
    double *contributions, *words;
    TRY(ARENA_NEW(arena, batch->explanations, x->rows, err));
    TRY(ARENA_NEW(arena, contributions, saturating_mul(x->rows, sources), err));
    TRY(ARENA_NEW(arena, words, has_words ? x->words.starts[x->rows] : 0, err));
    for (size_t row = 0; row < x->rows; row++)
        batch->explanations[row] = (Explanation){
            .label = label == NO_CODE ? batch->prediction.outputs.labels[row] : label,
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
    const ExplanationBatch *batch = context;
    const Features *x = &batch->x;
    Rows rows = rows_chunk(x->rows, batch->chunk_rows, index);
    TRY(explainer_run(&batch->explainer, x, rows, batch->explanations + rows.first, err));
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        const Explanation *explanation = &batch->explanations[row];
        if (!isfinite(total_of(explanation, x->layout->sources.count)))
            return fail(err, ERR_INVALID, NULL,
                        "the contributions for row %zu overflow the range of numbers; correct its "
                        "extreme values, or rescale their columns",
                        row + 1);
    }
    return true;
}

/* The output that a row's contributions add up to. If /predict reports the same quantity, this is
 * exactly its value. */
static double output_of(const ExplanationBatch *batch, size_t row)
{
    const Explainer *explainer = &batch->explainer;
    const Explanation *explanation = &batch->explanations[row];
    const double *values = batch->prediction.outputs.values + row * explainer->estimator->outputs;
    switch (explainer->quantity) {
    case QUANTITY_TARGET:
        return values[0];
    case QUANTITY_PROBABILITY:
        return values[explanation->label];
    case QUANTITY_SCORE:
        return explained_sign(explainer, explanation->label) * values[0];
    default:
        return total_of(explanation, batch->x.layout->sources.count);
    }
}

bool explanation_batch_open(const Model *model, const Table *table, const char *class_name,
                            Arena *arena, ExplanationBatch **out, Warnings *warnings, Error *err)
{
    const Pipeline *pipeline = &model->pipeline;
    ExplanationBatch *batch;
    uint32_t label;
    TRY(ARENA_NEW(arena, batch, 1, err));
    *batch = (ExplanationBatch){.model = model};
    arena_adopt(arena, &batch->prediction, (GDestroyNotify)prediction_clear);
    TRY(model_explainer(model, arena, &batch->explainer, err));
    TRY(choose_class(model, class_name, &label, err));
    TRY(check_work(&batch->explainer, table->rows, err));

    TRY(encoder_apply(pipeline->encoder, table, arena, &batch->x, warnings, err));
    TRY(pipeline_predict(pipeline, &batch->x, (Progress){0}, &batch->prediction, err));
    batch->chunk_rows = EXPLAIN_BLOCK_ROWS;
    TRY(allocate_explanations(batch, label, arena, err));
    TRY(parallel_for(chunks_of(table->rows, batch->chunk_rows), explain_chunk, batch, err));
    *out = batch;
    return true;
}

const char *explanation_batch_quantity(const ExplanationBatch *batch)
{
    return quantity_names[batch->explainer.quantity];
}

static bool has_class(const ExplanationBatch *batch)
{
    return batch->model->classes.names.count > 0;
}

bool explanation_batch_name_columns(const ExplanationBatch *batch, Arena *arena, Names *out,
                                    Error *err)
{
    Names sources = batch->x.layout->sources;
    const char **names;
    size_t count = 0;
    TRY(ARENA_NEW(arena, names, sources.count + 3, err));
    if (has_class(batch))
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

OutputValue explanation_batch_get(const ExplanationBatch *batch, size_t row, size_t column)
{
    const Explanation *explanation = &batch->explanations[row];
    size_t base = has_class(batch);
    if (column < base)
        return class_value(batch->model, explanation->label);
    if (column == base)
        return (OutputValue){.number = explanation->base};
    size_t source = column - base - 1;
    return (OutputValue){.number = source < batch->x.layout->sources.count
                                       ? explanation->contributions[source]
                                       : output_of(batch, row)};
}

/* Writes the words of one text that move the output most, the strongest first. */
static void write_strongest_words(const char *const *vocabulary, const uint32_t *words,
                                  const double *effects, size_t count, Writer *out)
{
    size_t ranked[MAX_WORDS_SHOWN + 1], kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = kept;
        for (; at > 0 && fabs(effects[ranked[at - 1]]) < fabs(effects[i]); at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = i;
        kept += kept < MAX_WORDS_SHOWN;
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
        write_strongest_words(layout->values + first_word, words + first, effects + first,
                              end - first, out);
        write_end(out);
    }
    write_end(out);
}

static void write_explanation(const ExplanationBatch *batch, size_t row, Writer *out)
{
    const Explanation *explanation = &batch->explanations[row];
    const Classes *classes = &batch->model->classes;
    write_object(out, NULL);
    if (classes->names.count > 0)
        write_class(out, "class", classes, explanation->label);
    write_number(out, "base", explanation->base);
    write_named_numbers(out, "contributions", batch->x.layout->sources, explanation->contributions);
    write_number(out, "output", output_of(batch, row));
    if (explanation->words)
        write_words(&batch->x, row, explanation->words, out);
    write_end(out);
}

bool model_write_explanations(const Model *model, const Table *table, const char *class_name,
                              Writer *out, Warnings *warnings, Error *err)
{
    g_auto(Arena) arena = {0};
    ExplanationBatch *batch;
    TRY(explanation_batch_open(model, table, class_name, &arena, &batch, warnings, err));
    write_string(out, "explains", explanation_batch_quantity(batch));
    if (batch->explainer.is_estimated)
        write_bool(out, "estimated", true);
    write_array(out, "explanations");
    for (size_t row = 0; row < table->rows; row++) {
        TRY(cancellation_check(err));
        write_explanation(batch, row, out);
    }
    write_end(out);
    return true;
}
