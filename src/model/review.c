#include "review.h"

/* A gain over the baseline must be this many standard errors to count. */
#define SIGNIFICANT 2.0

/* A class is rare with less than this part of an even share of the rows. */
#define RARE 0.6

/* Guessing has a recall of 1/k in each of k classes, with a binomial variance. */
static bool labels_beat_guessing(const Training *training, const Tally *tallies)
{
    double classes = 0, reciprocals = 0;
    for (size_t c = 0; c < training->examples.classes.names.count; c++) {
        classes += tallies[c].actual > 0;
        reciprocals += tallies[c].actual > 0 ? 1 / tallies[c].actual : 0;
    }
    double chance = 1 / classes, error = sqrt(chance * (1 - chance) * reciprocals) / classes;
    return training->validation.of[MEASURE_BALANCED_ACCURACY] > chance + SIGNIFICANT * error;
}

/* With no link between features and target, n R² is about chi-squared on one degree at best. */
static bool numbers_beat_the_mean(const Training *training, Scores baseline)
{
    double r2 = training->validation.of[MEASURE_R2], base = baseline.of[MEASURE_R2];
    double explained = 1 - (1 - r2) / (1 - fmin(base, 0));
    return explained * (double)training->held_out->rows > SIGNIFICANT * SIGNIFICANT;
}

static void warn_of_missed_classes(Training *training, const Tally *tallies)
{
    Names classes = training->examples.classes.names;
    double rows = (double)training->held_out->rows;
    for (size_t c = 0; c < classes.count; c++)
        if (tallies[c].actual < RARE * rows / (double)classes.count &&
            2 * tallies[c].right < tallies[c].actual)
            warn(&training->warnings, "rare_class_missed",
                 "class \"%s\" is rare (%.2g%% of rows), and validation found only %.0f of its "
                 "%.0f; "
                 "try class_weight=balanced, or a lower threshold when predicting",
                 classes.items[c], 100 * tallies[c].actual / rows, tallies[c].right,
                 tallies[c].actual);
}

static bool review_scores(Training *training, Error *err)
{
    Scores baseline;
    TRY(scores_of(&training->baseline, false, &baseline, err));
    bool classifies = training->examples.task == TASK_CLASSIFICATION;
    Tally tallies[MAX_CLASSES];
    if (classifies) {
        tally_classes(training->held_out, tallies);
        warn_of_missed_classes(training, tallies);
    }
    Measure measure = classifies ? MEASURE_BALANCED_ACCURACY : MEASURE_R2;
    if (classifies ? !labels_beat_guessing(training, tallies)
                   : !numbers_beat_the_mean(training, baseline))
        warn(&training->warnings, "no_better_than_baseline",
             "the model is not clearly better than the baseline, which always predicts the %s: %s "
             "is "
             "%.3f against %.3f on %zu held-out rows; it needs more telling columns, more rows or "
             "another algorithm",
             classifies ? "commonest class" : "mean", measure_names[measure],
             training->validation.of[measure], baseline.of[measure], training->held_out->rows);
    return true;
}

static void warn_of_shuffled_dates(Training *training)
{
    const Table *features = training->examples.features;
    for (const Column *column = features->columns; column < features->columns + features->width;
         column++) {
        if (column->type != COLUMN_DATE)
            continue;
        warn(&training->warnings, "shuffled_time",
             "the rows have dates but were validated in shuffled order, which lets the model see "
             "the future; if it is to predict later rows, set validation={\"time\":\"%s\"}",
             column->name);
        return;
    }
}

bool review_training(Training *training, Error *err)
{
    TRY(review_leaks(&training->examples, (uint64_t)training->request->keys.seed,
                     &training->warnings, err));
    if (!training->held_out)
        return true;
    if (training->request->validation.method != VALIDATE_TIME)
        warn_of_shuffled_dates(training);
    return review_scores(training, err);
}
