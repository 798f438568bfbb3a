/* The details of a model: `likelihoods` is keyed by column, then by class. */
#include "model.h"

/* A column with more than MAX_LISTED levels or words shows only the TOP_OUTCOMES most
 * informative for each class. */
enum { MAX_LISTED = 100, TOP_OUTCOMES = 25 };

typedef struct {
    const NaiveBayes *model;
    const Layout *layout;
    Names classes;
    Writer *out;
} BayesWriter;

/* A category's levels or a text's words. */
typedef struct {
    size_t count;
    const char *const *names;
    const double *logs;
} OutcomeTable;

typedef struct {
    size_t outcome;
    double weight;
} RankedOutcome;

static void write_gaussian(const BayesWriter *writer, size_t j, size_t k)
{
    const Gaussians *gaussians = &writer->model->gaussians;
    size_t at = j * gaussians->classes + k;
    double unit = gaussians->units[j], mean = writer->layout->moments[j].mean, deviation = 0;
    if (unit != 0) {
        mean = (gaussians->centres[j] + gaussians->means[at]) / unit;
        deviation = 1 / gaussians->inverse_deviations[at] / unit;
    }
    write_object(writer->out, writer->classes.items[k]);
    write_number(writer->out, "mean", mean);
    write_number(writer->out, "std", deviation);
    write_end(writer->out);
}

/* A multinomial number shows its fraction of the counts, and a Bernoulli number its probability
 * of yes. */
static void write_number_column(const BayesWriter *writer, Distribution distribution, size_t j)
{
    size_t classes = writer->classes.count;
    size_t row = distribution == NUMBERS_BERNOULLI ? 2 * j + 1 : j;
    write_object(writer->out, writer->layout->names.items[j]);
    for (size_t k = 0; k < classes; k++) {
        if (distribution == NUMBERS_GAUSSIAN)
            write_gaussian(writer, j, k);
        else
            write_number(writer->out, writer->classes.items[k],
                         exp(writer->model->number_logs[row * classes + k]));
    }
    write_end(writer->out);
}

/* Inserts the candidate into a list of the TOP_OUTCOMES highest weights, in descending order.
 * Ties keep the earlier outcome first. */
static void insert_ranked(RankedOutcome *list, RankedOutcome candidate)
{
    size_t at = TOP_OUTCOMES;
    for (; at > 0 && list[at - 1].weight < candidate.weight; at--)
        if (at < TOP_OUTCOMES)
            list[at] = list[at - 1];
    if (at < TOP_OUTCOMES)
        list[at] = candidate;
}

/* Finds each class's most informative outcomes. An outcome's weight is p log(p / q), where p is
 * its likelihood in the class and q is the mean over the classes. That is its term in the
 * Kullback-Leibler divergence of the class from the mean. */
static bool find_top_outcomes(OutcomeTable outcomes, size_t classes, Arena *arena,
                              RankedOutcome **out, Error *err)
{
    RankedOutcome *lists;
    double *likelihoods;
    TRY(ARENA_NEW(arena, lists, classes * TOP_OUTCOMES, err));
    TRY(ARENA_NEW(arena, likelihoods, classes, err));
    for (size_t i = 0; i < outcomes.count; i++) {
        const double *logs = outcomes.logs + i * classes;
        memcpy(likelihoods, logs, classes * sizeof *logs);
        dense_kernels()->exp(likelihoods, classes);
        double sum = 0;
        for (size_t k = 0; k < classes; k++)
            sum += likelihoods[k];
        double log_mean = log(sum / (double)classes);
        for (size_t k = 0; k < classes; k++)
            insert_ranked(lists + k * TOP_OUTCOMES,
                          (RankedOutcome){i, likelihoods[k] * (logs[k] - log_mean)});
    }
    *out = lists;
    return true;
}

static void write_outcome(const BayesWriter *writer, OutcomeTable outcomes, size_t i, size_t k)
{
    write_number(writer->out, outcomes.names[i], exp(outcomes.logs[i * writer->classes.count + k]));
}

static bool write_outcomes(const BayesWriter *writer, size_t first, size_t count, Error *err)
{
    const Layout *layout = writer->layout;
    size_t classes = writer->classes.count;
    OutcomeTable outcomes = {count, layout->values + first,
                             writer->model->outcome_logs + (first - layout->n_numbers) * classes};
    g_auto(Arena) arena = {0};
    RankedOutcome *top = NULL;
    if (count > MAX_LISTED)
        TRY(find_top_outcomes(outcomes, classes, &arena, &top, err));

    /* The column's name is "port=Cork" without "=Cork". */
    const char *full = layout->names.items[first];
    g_autofree char *name = g_strndup(full, strlen(full) - strlen(outcomes.names[0]) - 1);
    write_object(writer->out, name);
    for (size_t k = 0; k < classes; k++) {
        write_object(writer->out, writer->classes.items[k]);
        if (top) {
            for (size_t i = k * TOP_OUTCOMES; i < (k + 1) * TOP_OUTCOMES && top[i].weight > 0; i++)
                write_outcome(writer, outcomes, top[i].outcome, k);
        } else {
            for (size_t i = 0; i < count; i++)
                write_outcome(writer, outcomes, i, k);
        }
        write_end(writer->out);
    }
    write_end(writer->out);
    return true;
}

bool bayes_describe(const Estimator *estimator, Writer *out, Error *err)
{
    const Layout *layout = estimator->shape.layout;
    Distribution distribution = ((const BayesParams *)estimator->shape.params)->distribution;
    BayesWriter writer = {estimator->state, layout, estimator->shape.classes, out};
    write_named_numbers(out, "priors", writer.classes, writer.model->priors);
    write_object(out, "likelihoods");
    for (size_t j = 0; j < layout->n_numbers; j++)
        if (distribution != NUMBERS_MULTINOMIAL || writer.model->is_count[j])
            write_number_column(&writer, distribution, j);
    for (size_t c = 0; c < layout->n_categories; c++)
        TRY(write_outcomes(&writer, layout->level_starts[c], layout_levels(layout, c), err));
    for (size_t first = layout_first_word(layout), count; first < layout->width; first += count) {
        count = vocabulary_size(layout, first);
        TRY(write_outcomes(&writer, first, count, err));
    }
    write_end(out);
    write_count(out, "vocabulary", layout->n_words);
    return true;
}
