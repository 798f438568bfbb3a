#include "scoring.h"

#include "model/decision/decision.h"
#include "model/examples/roles.h"

struct LabelSet {
    const Classes *trained;
    const char *names[MAX_CLASSES];
    double numbers[MAX_CLASSES]; /* NaN where a name is not a number */
    size_t count;
    Dictionary *unseen; /* the labels that training never saw, case-folded */
    Arena *arena;
};

static bool add_label(LabelSet *labels, Text name, Error *err)
{
    if (labels->count == MAX_CLASSES)
        return fail(err, ERR_INVALID, NULL,
                    "with the labels that training never saw, such as \"%.*s\", there are over %d "
                    "classes; check that the target column is the right one",
                    TEXT_EXCERPT(name), MAX_CLASSES);
    size_t label = labels->count++;
    if (!number_parse(name.bytes, name.length, &labels->numbers[label]))
        labels->numbers[label] = NAN;
    return (labels->names[label] = arena_text(labels->arena, name, err));
}

bool label_set_new(const Classes *trained, Arena *arena, LabelSet **out, Error *err)
{
    LabelSet *labels;
    TRY(ARENA_NEW(arena, labels, 1, err));
    labels->trained = trained;
    labels->arena = arena;
    TRY(labels->unseen = dictionary_new(arena, err));
    for (size_t c = 0; c < trained->names.count; c++)
        TRY(add_label(labels, text_of(trained->names.items[c]), err));
    *out = labels;
    return true;
}

bool label_set_find(LabelSet *labels, Text name, uint32_t *out, Error *err)
{
    *out = level_index_find(labels->trained->index, name);
    if (*out != NO_CODE)
        return true;
    g_autofree char *folded = text_fold(name);
    TRY(dictionary_add(labels->unseen, text_of(folded), out, err));
    *out += (uint32_t)labels->trained->names.count;
    return *out < labels->count || add_label(labels, name, err);
}

bool label_set_read(LabelSet *labels, const Column *column, size_t rows, const bool *wanted,
                    uint32_t *of_row, Error *err)
{
    g_auto(Dictionary) spellings = {0};
    g_auto(Buffer) of_spelling = {0};
    for (size_t row = 0; row < rows; row++) {
        of_row[row] = NO_CODE;
        if ((wanted && !wanted[row]) || !column_is_present(column, row))
            continue;
        char digits[NUMBER_TEXT_SIZE];
        Text cell = label_at(column, row, digits);
        uint32_t known = spellings.count, code;
        TRY(dictionary_add(&spellings, cell, &code, err));
        if (code < known)
            of_row[row] = ((const uint32_t *)of_spelling.bytes)[code];
        else
            TRY(label_set_find(labels, cell, &of_row[row], err) &&
                buffer_append(&of_spelling, &of_row[row], sizeof *of_row, err));
    }
    return true;
}

Classes label_set_classes(const LabelSet *labels)
{
    Classes classes = *labels->trained;
    classes.names = (Names){labels->names, labels->count};
    classes.numbers = classes.numbers ? labels->numbers : NULL;
    return classes;
}

bool labelled_rows_score(const LabelledRows *rows, Scores *out, Error *err)
{
    LabelledPredictions all = rows->predictions, rated;
    if (!all.labels || (all.classes->names.count == rows->n_classes && !rows->is_rated))
        return scores_of(&all, true, out, err);
    g_auto(Arena) arena = {0};
    uint32_t *listed;
    size_t count = 0;
    TRY(ARENA_NEW(&arena, listed, all.rows, err));
    for (uint32_t row = 0; row < all.rows; row++)
        if (rows->is_rated ? rows->is_rated[row] : all.labels[row] < rows->n_classes)
            listed[count++] = row;

    Classes known = *all.classes;
    Scores of_rated;
    TRY(predictions_take(&all, listed, count, &arena, &rated, err));
    known.names.count = rows->n_classes;
    rated.classes = &known;
    for (size_t row = 0; row < count; row++) /* a baseline may predict a class beyond these */
        if (rated.predicted.labels[row] >= rows->n_classes)
            rated.predicted.labels[row] = 0;
    all.value_kind = VALUES_SCORES; /* so that no probability is looked up */
    TRY(scores_of(&rated, true, &of_rated, err) && scores_of(&all, false, out, err));
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_needs_sort(metric) || metric_needs_probabilities(metric))
            out->of[metric] = of_rated.of[metric];
    return true;
}

bool labelled_rows_write(const LabelledRows *rows, Baseline baseline, const Recipe *recipe,
                         Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const LabelledPredictions *predictions = &rows->predictions;
    LabelledRows constant = *rows;
    Scores scores, baseline_scores;
    TRY(labelled_rows_score(rows, &scores, err));
    TRY(predictions_allocate(&constant.predictions, MAX(rows->n_classes, 1), &arena, err));
    predictions_fill_baseline(&constant.predictions, (Rows){0, predictions->rows}, baseline.prior);
    for (size_t row = 0; baseline.label != NO_CODE && row < predictions->rows; row++)
        constant.predictions.predicted.labels[row] = baseline.label;
    TRY(labelled_rows_score(&constant, &baseline_scores, err));

    write_object(out, "metrics");
    TRY(metrics_write(predictions, scores, out, err));
    if (recipe)
        write_cost(recipe, predictions, out);
    write_end(out);
    write_object(out, "baseline");
    write_scores(out, predictions->labels ? TASK_CLASSIFICATION : TASK_REGRESSION, baseline_scores);
    write_end(out);
    return true;
}
