/* Judges counts of rows against the training histograms. */
#include "model/model_private.h"

#define PSI_THRESHOLD 0.2     /* the customary threshold of the PSI */
#define FALSE_ALARM_RATE 0.01 /* the chance that sampling alone flags any column of a model */
/* The count that an empty bin is given, so that its logarithm is finite. */
#define EMPTY_BIN_ROWS 0.5

typedef struct {
    double rows;
    double psi, threshold; /* NaN on fewer than DRIFT_MIN_ROWS */
    bool drifted;
} Drift;

bool model_check_drift(const Model *model, Error *err)
{
    TRY(model_check_trained(model, "drift", err));
    return model->drift ||
           fail(err, ERR_INVALID, NULL,
                "a model of %s is sent no rows to predict or transform, so it has no /drift",
                model_algorithm(model)->name);
}

/* Between samples of n and m rows from one population, the index is about (1/n + 1/m) times a
 * chi-square with bins - 1 degrees of freedom (Yurdakul and Naranjo, 2020). To count as drift, the
 * index must exceed the customary threshold plus the mean of that distribution, and also a bound on
 * its upper tail (Laurent and Massart, 2000). */
static double threshold_of(double bins, double n, double m, size_t columns)
{
    double unit = 1 / n + 1 / m, freedom = bins - 1;
    double log_term = log((double)columns / FALSE_ALARM_RATE);
    double tail = freedom + 2 * sqrt(freedom * log_term) + 2 * log_term;
    return fmax(PSI_THRESHOLD + unit * freedom, unit * tail);
}

static double rows_in_bin(const DriftCounts *counts, size_t bin)
{
    if (counts->total.length > 0)
        return (double)((const uint64_t *)(const void *)counts->total.bytes)[bin];
    const uint32_t *window = (const void *)counts->window.bytes;
    double rows = 0;
    for (size_t at = bin; at < counts->window.length / sizeof *window; at += counts->bins)
        rows += window[at];
    return rows;
}

/* The population stability index: the sum over bins of (p - q) ln(p / q). */
static Drift compare(const DriftCounter *counter, const uint32_t *trained,
                     const DriftCounts *counts, size_t column)
{
    double served[BINS], n = 0, m = 0, psi = 0, bins = 0;
    for (size_t bin = 0; bin < BINS; bin++) {
        served[bin] = rows_in_bin(counts, column * BINS + bin);
        n += trained[bin];
        m += served[bin];
    }
    if (m < DRIFT_MIN_ROWS || n == 0)
        return (Drift){m, NAN, NAN, false};

    for (size_t bin = 0; bin < BINS; bin++) {
        if (trained[bin] == 0 && served[bin] == 0)
            continue;
        double p = fmax(trained[bin], EMPTY_BIN_ROWS) / n;
        double q = fmax(served[bin], EMPTY_BIN_ROWS) / m;
        psi += (p - q) * log(p / q);
        bins++;
    }
    double threshold = threshold_of(bins, n, m, counter->features);
    return (Drift){m, psi, threshold, psi > threshold};
}

static Drift drift_of(const DriftCounter *counter, const DriftCounts *counts, size_t feature)
{
    return compare(counter, counter->trained + feature * BINS, counts, feature);
}

/* The held-out predictions came from the folds' models, which may differ from the final one, as
 * small trees and boosting do. Its predictions of its own rows may be overfitted, as a forest's
 * are. Either alone would raise false alarms, so an alarm against the first is checked against
 * the second. */
static Drift drift_of_prediction(const DriftCounter *counter, const DriftCounts *counts)
{
    size_t column = counter->features;
    Drift held_out = compare(counter, counter->trained + column * BINS, counts, column);
    Drift own = compare(counter, counter->trained + (column + 1) * BINS, counts, column);
    return held_out.drifted && own.psi < held_out.psi ? own : held_out;
}

DriftSummary drift_summarise(const DriftCounter *counter, const DriftCounts *counts)
{
    Drift prediction = drift_of_prediction(counter, counts);
    DriftSummary summary = {
        .max_psi = NAN, .prediction_psi = prediction.psi, .prediction_drifted = prediction.drifted};
    for (size_t c = 0; c < counter->features; c++) {
        Drift drift = drift_of(counter, counts, c);
        summary.rows = (int64_t)drift.rows;
        summary.max_psi = fmax(summary.max_psi, drift.psi);
        summary.drifted_features += drift.drifted;
    }
    return summary;
}

static void write_verdict(Drift drift, Writer *out)
{
    write_number(out, "psi", drift.psi);
    write_number(out, "threshold", drift.threshold);
    write_bool(out, "drifted", drift.drifted);
}

uint64_t model_write_drift(const Model *model, const DriftCounts *counts, Writer *out)
{
    uint64_t rows = (uint64_t)drift_of(model->drift, counts, 0).rows;
    Names names = schema_names(model_schema(model));
    write_count(out, "rows", rows);
    write_array(out, "features");
    for (size_t c = 0; c < names.count; c++) {
        write_object(out, NULL);
        write_string(out, "name", names.items[c]);
        write_verdict(drift_of(model->drift, counts, c), out);
        write_end(out);
    }
    write_end(out);
    if (!model->predictions.counts) {
        write_null(out, "prediction");
        return rows;
    }
    write_object(out, "prediction");
    write_verdict(drift_of_prediction(model->drift, counts), out);
    write_end(out);
    return rows;
}
