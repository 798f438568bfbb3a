#include "explain.h"

#include "fitd/base/pool.h"
#include "model/model_private.h"

/* What one thread does for a block, in multiply-adds: about a twentieth of a second. */
enum { LANE_WORK = 150000000 };
enum { MAX_BLOCK_VALUES = 1 << 17 };

enum { MAX_WORDS_SHOWN = 10 };

static const char *const quantity_names[QUANTITY_COUNT] = {
    [QUANTITY_TARGET] = "target",
    [QUANTITY_LOG_TARGET] = "log_target",
    [QUANTITY_SQRT_TARGET] = "sqrt_target",
    [QUANTITY_PROBABILITY] = "probability",
    [QUANTITY_LOG_ODDS] = "log_odds",
    [QUANTITY_LOGIT] = "logit",
    [QUANTITY_SCORE] = "score",
    [QUANTITY_SUMMED_SCORE] = "summed_score",
};

double explanation_cost(const Model *model, double rows)
{
    g_auto(Arena) arena = {0};
    Explainer explainer;
    Error refusal;
    if (!model_explainer(model, &arena, &explainer, &refusal))
        return 0;
    return (double)explainer.setup_cost + rows * (double)explainer.row_cost;
}

bool explanation_block_init(ExplanationBlock *block, const Model *model, uint32_t label,
                            Arena *arena, Error *err)
{
    *block = (ExplanationBlock){.model = model, .label = label};
    arena_adopt(arena, &block->prediction, (GDestroyNotify)prediction_clear);
    return model_explainer(model, arena, &block->explainer, err);
}

static size_t rows_per_lane(const Explainer *explainer)
{
    return chunks_of(LANE_WORK, MAX(explainer->row_cost, 1));
}

/* The rows that a thread explains between two checks for a hang-up. An explainer that works on rows
 * together gets all that it asks for, unless it samples, which is slow for each row. */
static size_t chunk_rows(const Explainer *explainer)
{
    return explainer->explain_rows && !explainer->is_estimated
               ? EXPLAIN_BLOCK_ROWS
               : MIN(rows_per_lane(explainer), EXPLAIN_BLOCK_ROWS);
}

static size_t block_rows(const Explainer *explainer)
{
    const Estimator *estimator = explainer->estimator;
    size_t lanes = parallel_lanes(), chunk = chunk_rows(explainer);
    size_t values = estimator->shape.layout->sources.count + estimator->outputs;
    size_t rows = MIN(rows_per_lane(explainer), chunks_of(MAX_BLOCK_VALUES, values * lanes));
    return lanes * chunks_of(rows, chunk) * chunk;
}

static bool allocate_explanations(ExplanationBlock *block, Error *err)
{
    Prediction *prediction = &block->prediction;
    const Features *x = &prediction->x;
    size_t sources = x->layout->sources.count;
    bool has_words = block->explainer.explains_words && x->layout->n_words > 0;
    double *contributions, *words;
    TRY(ARENA_NEW(&prediction->arena, block->explanations, x->rows, err));
    TRY(ARENA_NEW(&prediction->arena, contributions, x->rows * sources, err));
    TRY(ARENA_NEW(&prediction->arena, words, has_words ? features_word_entries(x) : 0, err));
    for (size_t row = 0; row < x->rows; row++)
        block->explanations[row] = (Explanation){
            .label = block->label == NO_CODE ? prediction->outputs.labels[row] : block->label,
            .contributions = contributions + row * sources,
            .words = has_words ? words + (x->words.starts[row] - x->words.starts[0]) : NULL,
        };
    return true;
}

static bool explain_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const ExplanationBlock *block = context;
    const Features *x = &block->prediction.x;
    Rows rows = rows_chunk(x->rows, chunk_rows(&block->explainer), index);
    return explainer_run(&block->explainer, x, rows, block->explanations + rows.first, err);
}

bool explanation_block_fill(ExplanationBlock *block, const Features *x, size_t first, Error *err)
{
    const Explainer *explainer = &block->explainer;
    block->rows = (Rows){first, MIN(block_rows(explainer), x->rows - first)};
    TRY(model_predict_rows(block->model, x, block->rows, &block->prediction, err));
    TRY(allocate_explanations(block, err));
    return parallel_for(chunks_of(block->rows.count, chunk_rows(explainer)), explain_chunk, block,
                        err);
}

static Names sources_of(const Model *model)
{
    return model_estimator(model)->shape.layout->sources;
}

static double total_of(const Explanation *explanation, size_t sources)
{
    double sum = 0;
    for (size_t s = 0; s < sources; s++)
        sum += explanation->contributions[s];
    return explanation->base + sum;
}

bool explanation_overflows(const ExplanationBlock *block, size_t row)
{
    return !isfinite(total_of(explanation_at(block, row), sources_of(block->model).count));
}

/* The output that a row's contributions add up to. If /predict reports the same quantity, this is
 * exactly its value. */
static double output_of(const ExplanationBlock *block, size_t row)
{
    const Explainer *explainer = &block->explainer;
    const Explanation *explanation = explanation_at(block, row);
    const double *values = block->prediction.outputs.values +
                           (row - block->rows.first) * explainer->estimator->outputs;
    switch (explainer->quantity) {
    case QUANTITY_TARGET:
        return values[0];
    case QUANTITY_PROBABILITY:
        return values[explanation->label];
    case QUANTITY_SCORE:
        return explainer->estimator->shape.classes.count > 0
                   ? class_output(values, explainer->estimator->outputs, explanation->label)
                   : values[0];
    default:
        return total_of(explanation, sources_of(block->model).count);
    }
}

const char *explanation_quantity(const ExplanationBlock *block)
{
    return quantity_names[block->explainer.quantity];
}

bool explanation_name_columns(const Model *model, Arena *arena, Names *out, Error *err)
{
    Names sources = sources_of(model);
    const char **names;
    size_t count = 0;
    TRY(ARENA_NEW(arena, names, sources.count + 3, err));
    if (model->classes.names.count > 0)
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

void explanation_write_csv(const ExplanationBlock *block, size_t row, Writer *out)
{
    const Explanation *explanation = explanation_at(block, row);
    size_t sources = sources_of(block->model).count;
    if (block->model->classes.names.count > 0)
        csv_write_value(out, class_value(block->model, explanation->label));
    csv_write_number(out, explanation->base);
    for (size_t s = 0; s < sources; s++)
        csv_write_number(out, explanation->contributions[s]);
    csv_write_number(out, output_of(block, row));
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

void explanation_write_json(const ExplanationBlock *block, size_t row, Writer *out)
{
    const Explanation *explanation = explanation_at(block, row);
    const Classes *classes = &block->model->classes;
    write_object(out, NULL);
    if (classes->names.count > 0)
        write_class(out, "class", classes, explanation->label);
    write_number(out, "base", explanation->base);
    write_named_numbers(out, "contributions", sources_of(block->model), explanation->contributions);
    write_number(out, "output", output_of(block, row));
    if (explanation->words)
        write_words(&block->prediction.x, row - block->rows.first, explanation->words, out);
    write_end(out);
}
