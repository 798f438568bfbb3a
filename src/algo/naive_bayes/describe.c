/* The details of a model: `likelihoods` is keyed by column, then by class. */
#include "model.h"

/* A column with more levels or words than MAX_LISTED shows each class's most telling ones. */
enum { MAX_LISTED = 100, TELLING = 25 };

typedef struct {
    const Bayes *model;
    const Layout *layout;
    Names classes;
    Writer *out;
} Report;

/* A category's levels or a text's words. */
typedef struct {
    size_t count;
    const char *const *names;
    const double *logs;
} Outcomes;

typedef struct {
    size_t outcome;
    double weight;
} Telling;

static void write_gaussian(const Report *report, size_t j, size_t k)
{
    const Gaussians *gaussians = &report->model->gaussians;
    size_t at = j * gaussians->classes + k;
    double unit = gaussians->units[j], mean = report->layout->moments[j].mean, deviation = 0;
    if (unit != 0) {
        mean = (gaussians->centres[j] + gaussians->means[at]) / unit;
        deviation = 1 / gaussians->sharpness[at] / unit;
    }
    write_object(report->out, report->classes.items[k]);
    write_number(report->out, "mean", mean);
    write_number(report->out, "std", deviation);
    write_end(report->out);
}

/* A multinomial number shows its share of the counts, and a Bernoulli number the chance of yes. */
static void write_number_column(const Report *report, Distribution distribution, size_t j)
{
    size_t classes = report->classes.count;
    size_t row = distribution == NUMBERS_BERNOULLI ? 2 * j + 1 : j;
    write_object(report->out, report->layout->names.items[j]);
    for (size_t k = 0; k < classes; k++) {
        if (distribution == NUMBERS_GAUSSIAN)
            write_gaussian(report, j, k);
        else
            write_number(report->out, report->classes.items[k],
                         exp(report->model->number_logs[row * classes + k]));
    }
    write_end(report->out);
}

/* Keeps the TELLING heaviest in order, the earlier of equals first. */
static void offer(Telling *list, Telling candidate)
{
    size_t at = TELLING;
    for (; at > 0 && list[at - 1].weight < candidate.weight; at--)
        if (at < TELLING)
            list[at] = list[at - 1];
    if (at < TELLING)
        list[at] = candidate;
}

/* An outcome tells of a class by p log(p / q), where p is its likelihood there and q the mean over
 * the classes: its term in the Kullback-Leibler divergence of the class from the mean. */
static bool find_telling(Outcomes outcomes, size_t classes, Arena *arena, Telling **out, Error *err)
{
    Telling *lists;
    double *likelihoods;
    TRY(ARENA_NEW(arena, lists, classes * TELLING, err));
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
            offer(lists + k * TELLING, (Telling){i, likelihoods[k] * (logs[k] - log_mean)});
    }
    *out = lists;
    return true;
}

static void write_outcome(const Report *report, Outcomes outcomes, size_t i, size_t k)
{
    write_number(report->out, outcomes.names[i], exp(outcomes.logs[i * report->classes.count + k]));
}

static bool write_outcomes(const Report *report, size_t first, size_t count, Error *err)
{
    const Layout *layout = report->layout;
    size_t classes = report->classes.count;
    Outcomes outcomes = {count, layout->values + first,
                         report->model->outcome_logs + (first - layout->n_numbers) * classes};
    g_auto(Arena) arena = {0};
    Telling *telling = NULL;
    if (count > MAX_LISTED)
        TRY(find_telling(outcomes, classes, &arena, &telling, err));

    /* "port=Cork" less "=Cork". */
    const char *full = layout->names.items[first];
    g_autofree char *name = g_strndup(full, strlen(full) - strlen(outcomes.names[0]) - 1);
    write_object(report->out, name);
    for (size_t k = 0; k < classes; k++) {
        write_object(report->out, report->classes.items[k]);
        if (telling) {
            for (size_t i = k * TELLING; i < (k + 1) * TELLING && telling[i].weight > 0; i++)
                write_outcome(report, outcomes, telling[i].outcome, k);
        } else {
            for (size_t i = 0; i < count; i++)
                write_outcome(report, outcomes, i, k);
        }
        write_end(report->out);
    }
    write_end(report->out);
    return true;
}

bool bayes_describe(const Estimator *estimator, Writer *out, Error *err)
{
    const Layout *layout = estimator->shape.layout;
    Distribution distribution = ((const BayesParams *)estimator->shape.params)->distribution;
    Report report = {estimator->state, layout, estimator->shape.classes, out};
    write_named_numbers(out, "priors", report.classes, report.model->priors);
    write_object(out, "likelihoods");
    for (size_t j = 0; j < layout->n_numbers; j++)
        if (distribution != NUMBERS_MULTINOMIAL || report.model->is_count[j])
            write_number_column(&report, distribution, j);
    for (size_t c = 0; c < layout->n_categories; c++)
        TRY(write_outcomes(&report, layout->level_starts[c], layout_levels(layout, c), err));
    for (size_t first = layout_first_word(layout), count; first < layout->width; first += count) {
        count = words_of_text(layout, first);
        TRY(write_outcomes(&report, first, count, err));
    }
    write_end(out);
    write_count(out, "vocabulary", layout->n_words);
    return true;
}
