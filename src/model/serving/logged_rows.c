#include "logged_rows.h"

#include "fitd/algo/softmax.h"
#include "model/examples/roles.h"
#include "model/model_private.h"

#include <float.h>

/* What a row's version gave for each class. A later kind is preferred. */
typedef enum { RATED_NOT, RATED_BY_SCORE, RATED_BY_PROBABILITY, RATINGS } Rating;

static const char *const rating_prefixes[RATINGS] = {NULL, "score_", "probability_"};

struct LoggedRows {
    const Model *model;
    size_t rows;

    /* For a regression. Each is NaN where it is missing, and the first where a row is not judged.
     */
    double *predicted_values, *targets;

    /* For classes, with NO_CODE in the same way. */
    uint32_t *predicted, *actual;
    Classes classes;
    uint8_t *ratings;                     /* each row's Rating */
    double *values[RATINGS][MAX_CLASSES]; /* for each row, or NaN; NULL if no row has one */
};

/* An output gains this prefix in the rows of a version that has an input of the same name. */
static const char *output_of(const char *name)
{
    while (g_str_has_prefix(name, "log_"))
        name += strlen("log_");
    return name;
}

bool is_logged_output(const LogSetting *setting, const Column *column)
{
    if (!column->not_feature || column->type == COLUMN_DATE ||
        names_find(setting->key, column->name) != NOT_FOUND)
        return false;
    const char *name = output_of(column->name);
    return g_str_equal(name, "prediction") || g_str_equal(name, "score") ||
           g_str_has_prefix(name, rating_prefixes[RATED_BY_SCORE]) ||
           g_str_has_prefix(name, rating_prefixes[RATED_BY_PROBABILITY]);
}

const Column *logged_column(const Table *log, const char *name)
{
    for (size_t c = 0; c < log->width; c++)
        if (g_str_equal(log->columns[c].name, name))
            return &log->columns[c];
    return NULL;
}

static int compare_name_lengths(gconstpointer a, gconstpointer b)
{
    size_t x = strlen((*(const Column *const *)a)->name);
    size_t y = strlen((*(const Column *const *)b)->name);
    return (x > y) - (x < y);
}

/* The columns of outputs, such that one with a prefix comes after the one that it gave way to. Its
 * cells then replace the other's, which in those rows are inputs. */
static GPtrArray *list_outputs(const LogReading *reading, const Table *log)
{
    GPtrArray *outputs = g_ptr_array_new();
    for (const Column *column = log->columns; column < log->columns + log->width; column++)
        if (is_logged_output(reading->setting, column))
            g_ptr_array_add(outputs, (gpointer)column);
    g_ptr_array_sort(outputs, compare_name_lengths);
    return outputs;
}

/* A column is a category if any version wrote words in it. */
static double number_in(const Column *column, size_t row)
{
    if (column->numbers)
        return column->numbers[row];
    Text cell = column->codes[row] == NO_CODE ? text_of("")
                                              : dictionary_text(column->levels, column->codes[row]);
    double number;
    return number_parse(cell.bytes, cell.length, &number) ? number : NAN;
}

/* Copies a column's numbers in the rows that are judged, over any that are there. It makes `values`
 * if that is NULL. So may the column be. */
static bool overlay(const Column *column, const bool *judged, size_t rows, Arena *arena,
                    double **values, Error *err)
{
    if (!*values) {
        TRY(ARENA_NEW(arena, *values, rows, err));
        for (size_t row = 0; row < rows; row++)
            (*values)[row] = NAN;
    }
    for (size_t row = 0; column && row < rows; row++) {
        double number = judged[row] ? number_in(column, row) : NAN;
        (*values)[row] = isnan(number) ? (*values)[row] : number;
    }
    return true;
}

static bool read_regression(const GPtrArray *outputs, const Column *target, bool *judged,
                            Arena *arena, LoggedRows *logged, Error *err)
{
    size_t rows = logged->rows;
    TRY(overlay(NULL, judged, rows, arena, &logged->predicted_values, err));
    for (size_t i = 0; i < outputs->len; i++) {
        const Column *column = outputs->pdata[i];
        if (g_str_equal(output_of(column->name), "prediction"))
            TRY(overlay(column, judged, rows, arena, &logged->predicted_values, err));
    }
    return overlay(target, judged, rows, arena, &logged->targets, err);
}

static void note_rating(const double *values, Rating rating, LoggedRows *logged)
{
    for (size_t row = 0; row < logged->rows; row++)
        if (!isnan(values[row]))
            logged->ratings[row] = MAX(logged->ratings[row], rating);
}

/* Reads the probabilities and scores. `margins` receives the single score of two classes. */
static bool read_ratings(const GPtrArray *outputs, const bool *judged, LabelSet *labels,
                         Arena *arena, LoggedRows *logged, double **margins, Error *err)
{
    for (size_t i = 0; i < outputs->len; i++) {
        const Column *column = outputs->pdata[i];
        const char *name = output_of(column->name);
        if (g_str_equal(name, "prediction"))
            continue;
        Rating rating = g_str_has_prefix(name, "score") ? RATED_BY_SCORE : RATED_BY_PROBABILITY;
        double **values = margins;
        if (!g_str_equal(name, "score")) {
            uint32_t class;
            TRY(label_set_find(labels, text_of(name + strlen(rating_prefixes[rating])), &class,
                               err));
            values = &logged->values[rating][class];
        }
        TRY(overlay(column, judged, logged->rows, arena, values, err));
        note_rating(*values, rating, logged);
    }
    return true;
}

/* Rows from elsewhere may give the probability of just one of the model's two classes. */
static bool complete_pairs(const bool *judged, Arena *arena, LoggedRows *logged, Error *err)
{
    double **of_class = logged->values[RATED_BY_PROBABILITY];
    if (logged->model->classes.names.count != 2 || (!of_class[0] && !of_class[1]))
        return true;
    TRY(overlay(NULL, judged, logged->rows, arena, &of_class[0], err) &&
        overlay(NULL, judged, logged->rows, arena, &of_class[1], err));
    for (size_t row = 0; row < logged->rows; row++) {
        bool alone = isnan(of_class[0][row]) != isnan(of_class[1][row]);
        for (size_t c = 2; alone && c < logged->classes.names.count; c++)
            alone = !of_class[c] || isnan(of_class[c][row]);
        size_t absent = isnan(of_class[1][row]) != 0;
        if (alone)
            of_class[absent][row] = 1 - of_class[!absent][row];
    }
    return true;
}

/* A prediction with no probability or score may be a deleted regression's, so it adds no class. */
static bool read_predicted(const Column *column, const bool *judged, LabelSet *labels,
                           LoggedRows *logged, Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *read;
    bool *rated;
    TRY(ARENA_NEW(&arena, read, logged->rows, err) && ARENA_NEW(&arena, rated, logged->rows, err));
    for (size_t row = 0; row < logged->rows; row++)
        rated[row] = logged->ratings[row] != RATED_NOT;
    TRY(label_set_read(labels, column, logged->rows, rated, read, err));
    for (size_t row = 0; row < logged->rows; row++) {
        char digits[NUMBER_TEXT_SIZE];
        if (judged[row] && column_is_present(column, row))
            logged->predicted[row] = rated[row] ? read[row]
                                                : level_index_find(logged->model->classes.index,
                                                                   label_at(column, row, digits));
    }
    return true;
}

/* A single score is that of the second of two classes, and the log does not name them. They are
 * taken to be the model's wherever the prediction is one of those. */
static bool spread_margins(const double *margins, const bool *judged, Arena *arena,
                           LoggedRows *logged, Error *err)
{
    for (size_t class = 0; margins && logged->model->classes.names.count == 2 && class < 2;
         class ++) {
        double **scores = &logged->values[RATED_BY_SCORE][class];
        TRY(overlay(NULL, judged, logged->rows, arena, scores, err));
        for (size_t row = 0; row < logged->rows; row++)
            if (!isnan(margins[row]) && logged->predicted[row] < 2)
                (*scores)[row] = class_output(&margins[row], 1, class);
    }
    return true;
}

static bool read_classification(const GPtrArray *outputs, const Column *target, bool *judged,
                                Arena *arena, LoggedRows *logged, Error *err)
{
    size_t rows = logged->rows;
    LabelSet *labels;
    double *margins = NULL;
    TRY(label_set_new(&logged->model->classes, arena, &labels, err));
    TRY(ARENA_NEW(arena, logged->ratings, rows, err) &&
        ARENA_NEW(arena, logged->predicted, rows, err) &&
        ARENA_NEW(arena, logged->actual, rows, err));
    memset(logged->predicted, 0xFF, rows * sizeof *logged->predicted); /* NO_CODE */
    memset(logged->actual, 0xFF, rows * sizeof *logged->actual);
    TRY(read_ratings(outputs, judged, labels, arena, logged, &margins, err));
    for (size_t i = 0; i < outputs->len; i++) {
        const Column *column = outputs->pdata[i];
        if (g_str_equal(output_of(column->name), "prediction"))
            TRY(read_predicted(column, judged, labels, logged, err));
    }
    TRY(spread_margins(margins, judged, arena, logged, err));
    for (size_t row = 0; row < rows; row++)
        judged[row] = logged->predicted[row] != NO_CODE;
    TRY(!target || label_set_read(labels, target, rows, judged, logged->actual, err));
    logged->classes = label_set_classes(labels);
    return complete_pairs(judged, arena, logged, err);
}

static void mark_judged(const LogReading *reading, const Table *log, bool *judged)
{
    const Column *versions = logged_column(log, reading->setting->columns.items[LOG_VERSION]);
    for (size_t row = 0; row < log->rows; row++) {
        double version = versions ? number_in(versions, row) : NAN;
        judged[row] = true;
        for (size_t i = 0; i < reading->n_other_versions; i++)
            judged[row] &= version != (double)reading->other_versions[i];
    }
}

bool logged_rows_read(const LogReading *reading, const Table *log, Arena *arena,
                      const LoggedRows **out, Error *err)
{
    LoggedRows *logged;
    bool *judged;
    TRY(ARENA_NEW(arena, logged, 1, err) && ARENA_NEW(arena, judged, log->rows, err));
    logged->model = reading->model;
    logged->rows = log->rows;
    mark_judged(reading, log, judged);
    size_t c;
    bool has_target = table_find(log, model_target(reading->model), NULL, &c, &(Error){0}) &&
                      log->columns[c].type != COLUMN_DATE;
    g_autoptr(GPtrArray) outputs = list_outputs(reading, log);
    TRY((model_task(reading->model) == TASK_REGRESSION ? read_regression : read_classification)(
        outputs, has_target ? &log->columns[c] : NULL, judged, arena, logged, err));
    *out = logged;
    return true;
}

static bool gather_regression(const LoggedRows *logged, const uint32_t *rows, size_t count,
                              Arena *arena, LoggedGroup *out, Error *err)
{
    double *values, *targets, *mean;
    size_t labelled = 0;
    TRY(ARENA_NEW(arena, values, count, err) && ARENA_NEW(arena, targets, count, err) &&
        ARENA_NEW(arena, mean, 1, err));
    for (size_t i = 0; i < count; i++) {
        values[labelled] = logged->predicted_values[rows[i]];
        targets[labelled] = logged->targets[rows[i]];
        labelled += !isnan(values[labelled]) && !isnan(targets[labelled]);
    }
    *mean = labelled > 0 ? weighted_moments(targets, NULL, labelled).mean : NAN;
    out->labelled.predictions = (LabelledPredictions){.rows = labelled,
                                                      .classes = &out->classes,
                                                      .targets = targets,
                                                      .predicted.values = values,
                                                      .value_kind = VALUES_TARGET,
                                                      .outputs = 1};
    out->baseline.prior = mean;
    return true;
}

static double value_at(const LoggedRows *logged, Rating rating, uint32_t class, uint32_t row)
{
    const double *values = logged->values[rating][class];
    return values ? values[row] : NAN;
}

/* A group's classes, as indices into the log's. */
typedef struct {
    uint32_t of_log[MAX_CLASSES], of_group[MAX_CLASSES];
    size_t given, count; /* those that its versions had come first, and then other outcomes */
} GroupClasses;

static void list_classes(const LoggedRows *logged, const uint32_t *rows, size_t count,
                         GroupClasses *out)
{
    bool given[MAX_CLASSES] = {false}, occurs[MAX_CLASSES] = {false}, unrated = false;
    for (const uint32_t *row = rows; row < rows + count; row++) {
        if (logged->predicted[*row] == NO_CODE)
            continue;
        given[logged->predicted[*row]] = true;
        unrated |= logged->ratings[*row] == RATED_NOT;
        if (logged->actual[*row] != NO_CODE)
            occurs[logged->actual[*row]] = true;
    }
    uint32_t n_classes = (uint32_t)logged->classes.names.count;
    out->count = 0;
    for (uint32_t class = 0; class < n_classes; class ++) {
        given[class] |= unrated && class < logged->model->classes.names.count;
        for (const uint32_t *row = rows; !given[class] && row < rows + count; row++)
            given[class] = !isnan(value_at(logged, logged->ratings[*row], class, *row));
        if (given[class])
            out->of_log[out->count++] = class;
    }
    out->given = out->count;
    for (uint32_t class = 0; class < n_classes; class ++)
        if (occurs[class] && !given[class])
            out->of_log[out->count++] = class;
    for (uint32_t c = 0; c < out->count; c++)
        out->of_group[out->of_log[c]] = c;
}

/* The model's positive class if the group has it, else a yes, else the one rarer in training. */
static uint32_t choose_positive(const LoggedRows *logged, const GroupClasses *group)
{
    const Classes *trained = &logged->model->classes;
    double fractions[2];
    if (group->given != 2)
        return 0;
    for (uint32_t c = 0; c < 2; c++)
        if (trained->names.count == 2 && group->of_log[c] == trained->positive)
            return c;
    for (uint32_t c = 0; c < 2; c++) {
        uint32_t class = group->of_log[c];
        for (const char *const *word = PARAM_WORDS("1", "yes", "y", "true"); *word; word++)
            if (text_equal_any_case(text_of(logged->classes.names.items[class]), *word))
                return c;
        fractions[c] = class < trained->names.count ? logged->model->prior[class] : 0;
    }
    return fractions[1] <= fractions[0];
}

static bool name_classes(const LoggedRows *logged, const GroupClasses *group, Arena *arena,
                         LoggedGroup *out, Error *err)
{
    const Classes *all = &logged->classes;
    size_t n_trained = logged->model->classes.names.count;
    Classes *own = &out->classes;
    out->has_model_classes =
        n_trained > 0 && group->given == n_trained && group->of_log[n_trained - 1] < n_trained;
    own->positive = choose_positive(logged, group);
    own->booleans = all->booleans && group->count >= 2 && group->of_log[1] == 1;
    own->names.count = group->count;
    TRY(own->names.items = arena_gather(arena, all->names.items, sizeof(char *), group->of_log,
                                        group->count, err));
    bool are_numbers = all->numbers != NULL;
    for (size_t c = 0; are_numbers && c < group->count; c++)
        are_numbers = !isnan(all->numbers[group->of_log[c]]);
    return !are_numbers || (own->numbers = arena_gather(arena, all->numbers, sizeof(double),
                                                        group->of_log, group->count, err));
}

static void expect(const LoggedRows *logged, uint32_t row, uint32_t positive, Expectation *sums)
{
    uint32_t predicted = logged->predicted[row];
    double right = value_at(logged, RATED_BY_PROBABILITY, predicted, row);
    if (isnan(right))
        return;
    double chance = fmax(value_at(logged, RATED_BY_PROBABILITY, positive, row), 0);
    sums->rows++;
    sums->correct += right;
    sums->positive.actual += chance;
    sums->positive.predicted += predicted == positive;
    sums->positive.correct += predicted == positive ? chance : 0;
}

/* The best constant prediction, in hindsight: the commonest outcome, and their fractions. */
static bool find_baseline(const LabelledRows *scored, Arena *arena, Baseline *out, Error *err)
{
    const LabelledPredictions *predictions = &scored->predictions;
    double counts[MAX_CLASSES] = {0}, rated = 0, *prior;
    TRY(ARENA_NEW(arena, prior, predictions->classes->names.count, err));
    for (size_t row = 0; row < predictions->rows; row++) {
        counts[predictions->labels[row]]++;
        prior[predictions->labels[row]] += scored->is_rated[row];
        rated += scored->is_rated[row];
    }
    for (size_t c = 0; rated > 0 && c < scored->n_classes; c++)
        prior[c] /= rated;
    *out = (Baseline){prior, index_of_largest(counts, predictions->classes->names.count)};
    return true;
}

/* Scores and probabilities are on different scales. So if any of the rows has probabilities, the
 * others are judged by their predicted class alone. */
static bool gather_labelled(const LoggedRows *logged, const GroupClasses *group,
                            const uint32_t *rows, size_t count, Arena *arena, LoggedGroup *out,
                            Error *err)
{
    Rating rating = RATED_BY_SCORE;
    for (size_t i = 0; i < count; i++)
        rating = MAX(rating, logged->ratings[rows[i]]);
    bool probabilities = rating == RATED_BY_PROBABILITY, *is_rated;
    uint32_t *labels;
    TRY(ARENA_NEW(arena, labels, count, err) && ARENA_NEW(arena, is_rated, count, err));
    LabelledPredictions predictions = {.rows = count,
                                       .classes = &out->classes,
                                       .labels = labels,
                                       .value_kind =
                                           probabilities ? VALUES_PROBABILITIES : VALUES_SCORES};
    TRY(predictions_allocate(&predictions, group->given, arena, err));
    double *value = predictions.predicted.values;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        labels[i] = group->of_group[logged->actual[row]];
        predictions.predicted.labels[i] = group->of_group[logged->predicted[row]];
        is_rated[i] = !isnan(value_at(logged, rating, logged->actual[row], row));
        for (size_t c = 0; c < group->given; c++) /* fmax replaces a missing value */
            *value++ =
                fmax(value_at(logged, rating, group->of_log[c], row), probabilities ? 0 : -DBL_MAX);
    }
    out->labelled = (LabelledRows){predictions, group->given, is_rated};
    return find_baseline(&out->labelled, arena, &out->baseline, err);
}

bool logged_rows_gather(const LoggedRows *logged, const uint32_t *rows, size_t count, Arena *arena,
                        LoggedGroup *out, Error *err)
{
    *out = (LoggedGroup){.baseline.label = NO_CODE};
    if (!logged->predicted)
        return gather_regression(logged, rows, count, arena, out, err);
    GroupClasses group = {0};
    uint32_t *labelled;
    size_t n_labelled = 0;
    list_classes(logged, rows, count, &group);
    TRY(name_classes(logged, &group, arena, out, err) && ARENA_NEW(arena, labelled, count, err));
    for (const uint32_t *row = rows; row < rows + count; row++) {
        if (logged->actual[*row] != NO_CODE)
            labelled[n_labelled++] = *row;
        else if (logged->predicted[*row] != NO_CODE)
            expect(logged, *row, group.of_log[out->classes.positive], &out->expected);
    }
    out->labelled.n_classes = group.given;
    return n_labelled == 0 ||
           gather_labelled(logged, &group, labelled, n_labelled, arena, out, err);
}
